"""Lock files, which mark data as in use. The system releases one however its program ends."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def try_lock(lock: Path) -> Iterator[bool]:
    """Yields whether the lock was acquired, without waiting, and holds it for the block."""
    from filelock import FileLock  # filelock takes a while to import.

    file_lock = FileLock(lock, timeout=0, thread_local=False)
    try:
        # filelock's Timeout is an OSError too. Some network drives have no locks.
        with suppress(OSError, NotImplementedError):
            file_lock.acquire()
        yield file_lock.is_locked
    finally:
        file_lock.release()
