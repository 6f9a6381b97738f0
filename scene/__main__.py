"""The program's entry. It takes charge of Ctrl-C before anything slow is imported."""

import _thread
import os
import signal
import sys
import time
from types import FrameType

_RETRY_SECONDS = 0.02


def main() -> None:
    was_interrupted = False

    def interrupt(_number: int, frame: FrameType | None) -> None:
        nonlocal was_interrupted
        if _would_be_lost(frame):
            if sys.platform == "win32":  # It has no alarms.
                _thread.start_new_thread(_interrupt_soon, ())
            else:
                signal.signal(signal.SIGALRM, interrupt)
                signal.setitimer(signal.ITIMER_REAL, _RETRY_SECONDS)
            return
        was_interrupted = True
        raise KeyboardInterrupt

    try:
        if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as it is for a background job
            signal.signal(signal.SIGINT, interrupt)
        from . import cli

        cli.main()
    except KeyboardInterrupt:
        print("Interrupted. No file was replaced.", file=sys.stderr)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_REAL, 0)
        if was_interrupted:
            # Drafts are gone by now, and Python would wait for the threads that are opening clips.
            sys.stdout.flush()
            os._exit(1)


def _interrupt_soon() -> None:
    time.sleep(_RETRY_SECONDS)
    _thread.interrupt_main()


def _would_be_lost(frame: FrameType | None) -> bool:
    """Extensions turn an exception in their import into another, and finalizers swallow it."""
    while frame:
        if frame.f_code.co_name in ("_find_and_load", "__del__"):
            return True
        frame = frame.f_back
    return False


if __name__ == "__main__":
    main()
