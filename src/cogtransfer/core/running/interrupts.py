"""Keep Ctrl-C from crashing the interpreter.

Numba runs a little Python as it returns a named tuple, and dies if an interrupt is raised there.
"""

import _thread
import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def safe_interrupts() -> Iterator[None]:
    """A handler that the caller has set is left alone."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, _interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _interrupt(_number: int, frame: FrameType | None) -> None:
    if all(caller.f_code.co_name != "_numba_unpickle" for caller, _ in traceback.walk_stack(frame)):
        raise KeyboardInterrupt
    threading.Timer(0.01, _thread.interrupt_main).start()
