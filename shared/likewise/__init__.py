"""Likewise classifies texts and explains each decision by analogy with labelled examples.

The names here and in `likewise.kernels` are the public interface. Every other module is private.
"""

import os

import lazy_loader

# Each library reads its switch when it is imported, and every entry point comes here before that.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

# The names are listed in __init__.pyi, and each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
