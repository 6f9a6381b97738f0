"""The program's entry. It takes charge of Ctrl-C before anything slow is imported."""

import os
import signal
import sys
from types import FrameType

from .system import interruption


def main() -> None:
    """Runs the command line. Ctrl-C ends it with one line and status 1, never with a traceback."""
    was_interrupted = False
    report_unraisable = sys.unraisablehook

    def interrupt(_number: int, frame: FrameType | None) -> None:
        nonlocal was_interrupted
        if _is_loading_extension(frame):  # An exception there can crash Panda3D.
            _exit_interrupted()
        was_interrupted = True  # A library may turn the exception into another.
        raise KeyboardInterrupt

    def on_unraisable(failure: "sys.UnraisableHookArgs") -> None:
        """Forgets a press that landed in a finalizer, where Python drops it. The next one counts."""
        nonlocal was_interrupted
        if failure.exc_type is KeyboardInterrupt:
            was_interrupted = False
        else:
            report_unraisable(failure)

    try:
        sys.unraisablehook = on_unraisable
        if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # A background job ignores Ctrl-C.
            signal.signal(signal.SIGINT, interrupt)
        from . import cli
        from .system.programs.child import is_a_child, watch_for_cancel

        if is_a_child():  # Cancel must work even if the window is a background job.
            signal.signal(signal.SIGINT, interrupt)
            watch_for_cancel()
        cli.main()
    except KeyboardInterrupt:
        was_interrupted = True
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if was_interrupted:
            _exit_interrupted()
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def _exit_interrupted() -> None:
    print(interruption.message, file=sys.stderr, flush=True)
    sys.stdout.flush()
    os._exit(1)  # Python would wait for the threads that are opening clips.


def _is_loading_extension(frame: FrameType | None) -> bool:
    """Returns whether a native module's start-up code is on the stack."""
    while frame and not frame.f_code.co_qualname.startswith("ExtensionFileLoader."):
        frame = frame.f_back
    return frame is not None


if __name__ == "__main__":
    main()
