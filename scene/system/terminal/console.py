"""Windows' console: time to finish when it is closed, and colours."""

import ctypes
import msvcrt
import signal
import sys
import time
from functools import cache

assert sys.platform == "win32"

_CTRL_CLOSE_EVENT = 2
_VIRTUAL_TERMINAL_PROCESSING = 4


def _on_event(event: int) -> bool:
    if event != _CTRL_CLOSE_EVENT or not callable(signal.getsignal(signal.SIGBREAK)):
        return False
    signal.raise_signal(signal.SIGBREAK)
    time.sleep(60)
    return True


@cache
def delay_console_close() -> object:
    """Gives the program time to finish when its console is closed.

    Windows ends a process as soon as its handler returns, or after five seconds. Python's handler
    returns before SIGBREAK is acted on, so ours waits. The cache keeps the returned handler alive.
    """
    handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(_on_event)
    ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
    return handler


def allow_escapes() -> bool:
    """Turns on colour codes for standard error, and returns whether that worked.

    A classic console obeys them only if asked.
    """
    kernel, mode = ctypes.windll.kernel32, ctypes.c_ulong()
    handle = ctypes.c_void_p(msvcrt.get_osfhandle(sys.stderr.fileno()))
    return bool(
        kernel.GetConsoleMode(handle, ctypes.byref(mode))
        and kernel.SetConsoleMode(handle, mode.value | _VIRTUAL_TERMINAL_PROCESSING)
    )
