"""Marks files as in use by a running program. The system drops the mark however the program ends."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def try_lock(lock: Path) -> Iterator[bool]:
    """Whether it was free. If so, it is ours for the length of the block."""
    from filelock import FileLock  # It takes a while to import.

    file_lock = FileLock(lock, timeout=0, thread_local=False)
    try:
        # Its Timeout is an OSError too. Some network drives have no locks.
        with suppress(OSError, NotImplementedError):
            file_lock.acquire()
        yield file_lock.is_locked
    finally:
        file_lock.release()
