"""Stores bytes under keys in the cache's `results` folder, within a limit on its size.

An entry carries its own checksum and arrives by rename, so damage is only a miss and processes
need no lock. A cache that cannot be written costs time and nothing else.

The folder may hold the user's files too. An entry starts with a mark that is made from its own
name, and a file without that is never counted or deleted.
"""

import hashlib
import math
import os
import re
import time
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from scene.system.log import log
from scene.system.memory import byte_limit

from .folder import cache_folder, remember

_DEFAULT_MEGABYTES = 1000
_DIGEST_BYTES = 32
_HEADER_BYTES = 2 * _DIGEST_BYTES  # the mark, and then the checksum
_NAME = re.compile(r"(?P<key>(?P<kind>.+)-[0-9a-f]{40})(\.\w+\.draft)?")
_SECONDS_BETWEEN_LISTINGS = 1  # Other processes add entries too.
# By folder: when it was last listed, and no less than the bytes that it has had since from this process.
_totals: dict[Path, tuple[float, int]] = {}


class _File(NamedTuple):
    """A file that is named as an entry or its draft is."""

    used: int
    size: int
    path: str
    key: str
    kind: str


def recall(key: str) -> bytes | None:
    """Returns the bytes that are kept under a key, or None if they are missing or damaged."""
    with suppress(OSError):
        path = folder() / key
        stored = path.read_bytes()
        data = stored[_HEADER_BYTES:]
        if stored[:_HEADER_BYTES] == _header(key, data):
            log.info("cache hit: %s", key)
            with suppress(OSError):
                os.utime(path)  # Trimming drops the oldest modification times first.
            return data
    log.info("cache miss: %s", key)
    return None


def keep(key: str, data: bytes) -> None:
    """Stores bytes under a key from `key_of`, and drops the least recently used beyond the limit."""
    most = limit()
    try:
        if len(data) + _HEADER_BYTES <= most:
            remember(folder() / key, _header(key, data) + data)
        # Listing the folder after each of a book's hundreds of results took longer than making them.
        listed_at, total = _totals.get(folder(), (-math.inf, 0))
        total += len(data) + _HEADER_BYTES
        if total > most or time.monotonic() - listed_at > _SECONDS_BETWEEN_LISTINGS:
            listed_at, total = time.monotonic(), _trim(most)
        _totals[folder()] = listed_at, total
    except OSError as error:
        log.info("cache cannot keep %s: %s", key, error)


def _mark(key: str) -> bytes:
    return hashlib.sha256(f"an entry of alphastage's cache: {key}".encode()).digest()


def _header(key: str, data: bytes) -> bytes:
    checksum = hashlib.sha256(key.encode())
    checksum.update(data)
    return _mark(key) + checksum.digest()


def limit() -> float:
    """Returns the most bytes that all entries together may take."""
    return byte_limit("ALPHASTAGE_CACHE_MB", _DEFAULT_MEGABYTES)


def folder() -> Path:
    return cache_folder("results")


def sizes() -> Counter[str]:
    """Returns the bytes that each kind of result takes."""
    found = Counter[str]()
    for entry in filter(_is_ours, _files()):
        found[entry.kind] += entry.size
    return found


def clear() -> int:
    """Deletes every entry, and returns the number of bytes freed."""
    before = sizes().total()
    _trim(-1)
    return before - sizes().total()


def _files() -> list[_File]:
    files = []
    with suppress(FileNotFoundError, NotADirectoryError):
        for each in os.scandir(folder()):
            if (name := _NAME.fullmatch(each.name)) and each.is_file(follow_symlinks=False):
                with suppress(OSError):  # Another process may be trimming too.
                    used, size = each.stat().st_mtime_ns, each.stat().st_size
                    files.append(_File(used, size, each.path, name["key"], name["kind"]))
    return files


@lru_cache(65_536)
def _is_ours(entry: _File) -> bool:
    """Returns whether a file has our mark, or the checksum that earlier versions started with."""
    with suppress(OSError), Path(entry.path).open("rb") as file:
        start = file.read(_DIGEST_BYTES)
        checksum = hashlib.sha256(entry.key.encode())
        return (
            start == _mark(entry.key)
            or start == hashlib.file_digest(file, lambda: checksum).digest()
        )
    return False


def _trim(most: float) -> int:
    """Deletes the least recently used entries beyond `most` bytes, and returns the bytes that there were."""
    files, total = _files(), 0
    if (before := sum(each.size for each in files)) <= most:
        return before  # No file has to be opened.
    for entry in sorted(filter(_is_ours, files), reverse=True):
        if (total := total + entry.size) > most:
            with suppress(OSError):
                Path(entry.path).unlink()
    return before
