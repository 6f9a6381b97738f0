"""Marks files as in use by a running program. The system drops the mark however the program ends."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def claimed(lock: Path) -> Iterator[bool]:
    """Whether it was free. If so, it is ours for the length of the block."""
    from filelock import FileLock  # It takes a while to import.

    claim = FileLock(lock, timeout=0, thread_local=False)
    try:
        # Its Timeout is an OSError too. Some network drives have no locks.
        with suppress(OSError, NotImplementedError):
            claim.acquire()
        yield claim.is_locked
    finally:
        claim.release()
