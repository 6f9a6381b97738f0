"""The child's side of a command that the window runs: reporting progress, and being cancelled."""

import _thread
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from scene.system.threads.worker import Worker

_T = TypeVar("_T")

# This variable names a file that the window creates to cancel the command, because Windows has no
# signal that one child alone would get.
CANCEL = "ALPHASTAGE_CANCEL_FILE"
PROGRESS = "\x1eprogress"


def is_a_child() -> bool:
    """Returns whether the window started this process."""
    return CANCEL in os.environ


def watch_for_cancel() -> None:
    """Starts a thread that turns the window's request to cancel into a Ctrl-C.

    The command then cleans up as usual, so no half-written output is left.
    """
    path = Path(os.environ[CANCEL])

    def watch() -> None:
        while worker.rest(0.1):
            with suppress(OSError):
                path.unlink()  # Each request removes the file, so that Stop can be pressed again.
                _thread.interrupt_main()

    worker = Worker("cancel", watch)
    worker.start()


def report_progress(steps: Iterable[_T], total: int, label: str) -> Iterator[_T]:
    """Yields the steps, and prints a line of progress for the window before each."""
    for done, step in enumerate(steps):
        print(PROGRESS, label, done / max(total, 1), file=sys.stderr, flush=True)
        yield step
