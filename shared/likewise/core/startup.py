"""Savings for Likewise's own processes, which a user's program must not be made to share."""

import atexit
import gc
import importlib
import sys
from types import SimpleNamespace


def spare_spacy() -> None:
    """spaCy imports torch wherever that is installed, at a cost of seconds and 200 MB, and its whole command
    line for the sake of `spacy.info`. Our pipelines have no use for either."""
    _import_without("thinc.compat", "torch")
    _import_without("spacy", "spacy.cli.info", SimpleNamespace(info=None))


def spare_numba_scipy() -> None:
    """numba likewise imports SciPy's linear algebra, which our kernels do not use."""
    _import_without("numba.np.arraymath", "scipy.linalg")


def _import_without(wanted: str, hidden: str, instead: object = None) -> None:
    if hidden not in sys.modules:
        sys.modules[hidden] = instead  # type: ignore[assignment]
        try:
            importlib.import_module(wanted)
        finally:
            del sys.modules[hidden]


def collect_garbage_rarely() -> None:
    """Imports and trees make many small objects and few cycles. Only for Likewise's own processes."""
    gc.set_threshold(50_000)
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    """It walks the whole heap. But triton, which torch may bring, would print pages about leaks."""
    if "triton" not in sys.modules:
        gc.freeze()
