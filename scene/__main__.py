"""The program's entry. It takes charge of Ctrl-C before anything slow is imported."""

import os
import signal
import sys


def main() -> None:
    was_interrupted = False
    report_unraisable = sys.unraisablehook

    def interrupt(*_: object) -> None:
        """Notes the press, because an extension's import may turn it into any other exception."""
        nonlocal was_interrupted
        was_interrupted = True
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
        from .system.programs.child import is_a_child, obey_cancelling

        if is_a_child():  # Cancel must work even if the window is a background job.
            signal.signal(signal.SIGINT, interrupt)
            obey_cancelling()
        cli.main()
    except KeyboardInterrupt:
        was_interrupted = True
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if was_interrupted:
            _exit_interrupted()
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def _exit_interrupted() -> None:
    from .system.files.atomic_write import interruption_message

    print(interruption_message(), file=sys.stderr, flush=True)
    sys.stdout.flush()
    os._exit(1)  # Python would wait for the threads that are opening clips.


if __name__ == "__main__":
    main()
