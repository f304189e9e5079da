"""Savings for Likewise's own processes, which a user's program must not be made to share."""

import atexit
import gc
import sys


def collect_garbage_rarely() -> None:
    """Imports and trees make many small objects and few cycles. Only for Likewise's own processes."""
    gc.set_threshold(50_000)
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    """It walks the whole heap. But triton, which torch may bring, would print pages about leaks."""
    if "triton" not in sys.modules:
        gc.freeze()
