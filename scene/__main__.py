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
    report_swallowed = sys.unraisablehook

    def interrupt(_number: int, frame: FrameType | None) -> None:
        nonlocal was_interrupted
        if _is_importing(frame):
            _interrupt_soon()
        else:
            was_interrupted = True
            raise KeyboardInterrupt

    def swallowed(failure: "sys.UnraisableHookArgs") -> None:
        """Python drops what a finalizer or a weak reference's callback raises."""
        nonlocal was_interrupted
        if failure.exc_type is KeyboardInterrupt:
            was_interrupted = False
            _interrupt_soon()
        else:
            report_swallowed(failure)

    try:
        sys.unraisablehook = swallowed
        if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as it is for a background job
            signal.signal(signal.SIGINT, interrupt)
        from . import cli
        from .system.programs.child import is_a_child, obey_cancelling

        if is_a_child():  # A window that was started in the background hands down an ignored one.
            signal.signal(signal.SIGINT, interrupt)
            obey_cancelling()
        cli.main()
    except KeyboardInterrupt:
        was_interrupted = True
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_REAL, 0)
        if was_interrupted:
            _end_interrupted()
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def _end_interrupted() -> None:
    from .system.files.atomic_write import abandon_drafts

    print(abandon_drafts(), file=sys.stderr, flush=True)
    sys.stdout.flush()
    os._exit(1)  # Python would wait for the threads that are opening clips.


def _interrupt_soon() -> None:
    """As a new press, so that a step which ignores Ctrl-C by then ignores this too."""

    def after_a_pause() -> None:
        time.sleep(_RETRY_SECONDS)
        _thread.interrupt_main()

    if sys.platform == "win32":  # It has no alarms, which can break into a wait.
        _thread.start_new_thread(after_a_pause, ())
    else:
        signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(signal.SIGINT))
        signal.setitimer(signal.ITIMER_REAL, _RETRY_SECONDS)


def _is_importing(frame: FrameType | None) -> bool:
    """Extensions turn an exception in their import into another."""
    while frame:
        if frame.f_code.co_name == "_find_and_load":
            return True
        frame = frame.f_back
    return False


if __name__ == "__main__":
    main()
