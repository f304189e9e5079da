"""From labelled examples to a model folder."""

import importlib.util
import os

from likewise.core.errors import LikewiseError

# torch reads it when it is imported. Otherwise its threads spin while they wait for each other, and training
# beside a busy process takes many times as long.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

if not all(importlib.util.find_spec(name) for name in ("torch", "onnxscript", "transformers")):
    raise LikewiseError("Training needs the `train` extra. In Likewise's checkout: pip install '.[train]'")
