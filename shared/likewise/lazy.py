"""Work that is put off or avoided, so that nobody pays for what they do not need."""

import atexit
import gc
import importlib
import sys
from collections.abc import Callable
from typing import Any


def exports(package: str, modules: dict[str, str]) -> Callable[[str], Any]:
    """A module-level `__getattr__` that takes each name from its module within `package`."""

    def get(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{package}.{modules[name]}"), name)

    return get


def spare_spacy_torch() -> None:
    """spaCy imports torch wherever that is installed, at a cost of seconds and 200 MB, though our pipeline
    has no use for it. Only for Likewise's own processes: a user's program may want spaCy with torch."""
    if "torch" not in sys.modules:
        sys.modules["torch"] = None  # type: ignore[assignment]
        try:
            importlib.import_module("thinc.compat")
        finally:
            del sys.modules["torch"]


def collect_garbage_rarely() -> None:
    """Imports and trees make many small objects and few cycles. Only for Likewise's own processes."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # or the interpreter would walk the whole heap on its way out
