"""numba, set up alike for all the kernels."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])


def _compiler(**options: Any) -> Callable[[Function], Function]:
    def jit(function: Function) -> Function:
        try:
            native = numba.njit(nogil=True, cache=True, **options)(function)
        except RuntimeError:  # no folder for the cache is writable, so each process compiles anew
            native = numba.njit(nogil=True, **options)(function)
        guarded: Any = _uninterrupted()(native)
        guarded._numba_type_ = numba.typeof(native)  # so other compiled functions call it directly
        return cast(Function, guarded)

    return jit


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """numba crashes if Ctrl-C is raised while it hands a result to Python. So the first one is held back."""
    on_main = threading.current_thread() is threading.main_thread()
    if not (on_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler):
        yield
        return

    def restore(*_: object) -> object:
        return signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, restore)
    try:
        yield
    finally:
        if restore() is not restore:  # it has run already, as the handler
            raise KeyboardInterrupt


compiled = _compiler()
# A sum is only vectorised if it may be reordered. Not all of fastmath: an overflow must stay infinite.
reordered = _compiler(fastmath={"reassoc", "contract"})
Real: TypeAlias = np.float32
ZERO, ONE = np.float32(0), np.float32(1)
