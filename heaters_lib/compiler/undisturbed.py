"""Keep two of Python's interruptions out of a compilation.

Searching its millions of objects for garbage would take a sixth of its time. And a Ctrl-C that lands in
one of LLVM's callbacks is lost, or leaves a lock held.
"""

import gc
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_handlers: list[Callable[..., Any]] = []  # the one that Ctrl-C would have called
_presses: list[tuple[Any, ...]] = []


@contextmanager
def undisturbed() -> Iterator[None]:
    """Numba's lock admits one thread at a time, though compilations may lie within each other."""
    with ExitStack() as afterwards:
        handler, is_main = (
            signal.getsignal(signal.SIGINT),
            threading.current_thread() is threading.main_thread(),
        )
        if is_main and callable(handler) and handler is not _note:
            _handlers[:] = [handler]
            afterwards.callback(heed_ctrl_c)
            afterwards.callback(signal.signal, signal.SIGINT, handler)
            signal.signal(signal.SIGINT, _note)
        if gc.isenabled():
            afterwards.callback(gc.enable)
            gc.disable()
        yield


def heed_ctrl_c() -> None:
    """For the moments at which it is safe to stop."""
    if _presses:
        press = _presses[-1]
        _presses.clear()
        _handlers[0](*press)


def _note(*press: Any) -> None:
    _presses.append(press)
