"""Keeping torch out of Likewise's own processes that parse. A user's program must not be made to share it."""

import importlib
import importlib.metadata
import sys

from likewise.text.downloads import PARSER_SHA256


def keep_torch_from_spacy() -> None:
    """spaCy's thinc imports torch wherever that is installed, which takes seconds and 500 MB.

    Our pipelines do not use it. Any other that is installed may, and a model may ask for it at any time.
    """
    ours = {name.partition("-")[0] for name in PARSER_SHA256}
    if "torch" in sys.modules or importlib.metadata.entry_points(group="spacy_models").names - ours:
        return
    sys.modules["torch"] = None  # type: ignore[assignment]  # so that importing it fails
    try:
        importlib.import_module("thinc.compat")
    finally:
        del sys.modules["torch"]
