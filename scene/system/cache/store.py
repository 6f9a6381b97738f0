"""Stores bytes under keys in the cache's `results` folder, within a limit on its size.

An entry carries its own checksum and arrives by rename, so damage is only a miss and processes
need no lock. A cache that cannot be written costs time and nothing else.
"""

import hashlib
import os
from collections import Counter
from contextlib import suppress
from pathlib import Path

from scene.system.log import log
from scene.system.memory import byte_limit

from .folder import cache_folder, remember

_DEFAULT_MEGABYTES = 1000
_CHECKSUM_BYTES = 32


def recall(key: str) -> bytes | None:
    """Returns the bytes that are kept under a key, or None if they are missing or damaged."""
    with suppress(OSError):
        path = folder() / key
        stored = path.read_bytes()
        data = stored[_CHECKSUM_BYTES:]
        if stored[:_CHECKSUM_BYTES] == _checksum(key, data):
            log.info("cache hit: %s", key)
            with suppress(OSError):
                os.utime(path)  # Trimming drops the oldest modification times first.
            return data
    log.info("cache miss: %s", key)
    return None


def keep(key: str, data: bytes) -> None:
    """Stores bytes under a key, and drops the least recently used entries beyond the limit."""
    most = limit()
    try:
        if len(data) + _CHECKSUM_BYTES <= most:
            remember(folder() / key, _checksum(key, data) + data)
        _trim(most)
    except OSError as error:
        log.info("cache cannot keep %s: %s", key, error)


def _checksum(key: str, data: bytes) -> bytes:
    checksum = hashlib.sha256(key.encode())
    checksum.update(data)
    return checksum.digest()


def limit() -> float:
    """Returns the most bytes that all entries together may take."""
    return byte_limit("ALPHASTAGE_CACHE_MB", _DEFAULT_MEGABYTES)


def folder() -> Path:
    return cache_folder("results")


def sizes() -> Counter[str]:
    """Returns the bytes that each kind of result takes."""
    found = Counter[str]()
    for _, size, path in _entries():
        found[Path(path).name.rpartition("-")[0]] += size
    return found


def clear() -> int:
    """Deletes every entry, and returns the number of bytes freed."""
    before = sizes().total()
    _trim(-1)
    return before - sizes().total()


def _entries() -> list[tuple[int, int, str]]:
    entries = []
    for entry in os.scandir(folder()):
        with suppress(OSError):  # Another process may be trimming too.
            entries.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
    return entries


def _trim(most: float) -> None:
    total = 0
    for _, size, path in sorted(_entries(), reverse=True):
        if (total := total + size) > most:
            with suppress(OSError):
                Path(path).unlink()
