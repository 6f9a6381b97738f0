"""Results of slow work, kept in the cache under a digest of everything that they were made from.

An entry carries its own checksum and arrives by rename, so damage is only a miss and processes
need no lock. A cache that cannot be written costs time and nothing else.
"""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import accumulate, pairwise
from pathlib import Path

from scene import __version__
from scene.system.log import log
from scene.system.memory import byte_limit

from .digests import digest
from .folder import cache_folder, remember

_DEFAULT_MEGABYTES = 1000
_CHECKSUM_BYTES = 32


def cached(name: str, recipe: object, make: Callable[[], bytes]) -> bytes:
    """`name` is the kind of result, and `recipe` is anything that `digest` takes."""
    key = key_of(name, recipe)
    if (data := recall(key)) is None:
        data = make()
        if key_of(name, recipe) == key:  # Or a file changed while it was being read.
            keep(key, data)
    return data


def cached_parts(
    name: str, recipe: object, make: Callable[[], Mapping[str, bytes]]
) -> dict[str, bytes]:
    """For a result that is several files."""
    return split(cached(name, recipe, lambda: joined(make())))


def key_of(name: str, recipe: object) -> str:
    return f"{name}-{digest((__version__, recipe))[:40]}"


def recall(key: str) -> bytes | None:
    with suppress(OSError):
        path = folder() / key
        stored = path.read_bytes()
        data = stored[_CHECKSUM_BYTES:]
        if stored[:_CHECKSUM_BYTES] == _checksum(key, data):
            log.info("cache hit: %s", key)
            with suppress(OSError):
                os.utime(path)  # What was used longest ago goes first.
            return data
    log.info("cache miss: %s", key)
    return None


def keep(key: str, data: bytes) -> None:
    most = limit()
    try:
        if len(data) + _CHECKSUM_BYTES <= most:
            remember(folder() / key, _checksum(key, data) + data)
        _trim(most)
    except OSError as error:
        log.info("cache cannot keep %s: %s", key, error)


def joined(parts: Mapping[str, bytes]) -> bytes:
    sizes = json.dumps({name: len(data) for name, data in parts.items()})
    return b"".join([sizes.encode(), b"\n", *parts.values()])


def split(data: bytes) -> dict[str, bytes]:
    start = data.index(b"\n") + 1
    sizes = json.loads(data[:start])
    spans = pairwise(accumulate(sizes.values(), initial=start))
    return {name: data[begin:end] for name, (begin, end) in zip(sizes, spans, strict=True)}


def _checksum(key: str, data: bytes) -> bytes:
    checksum = hashlib.sha256(key.encode())
    checksum.update(data)
    return checksum.digest()


def limit() -> float:
    return byte_limit("ALPHASTAGE_CACHE_MB", _DEFAULT_MEGABYTES)


def folder() -> Path:
    return cache_folder("results")


def sizes() -> Counter[str]:
    """Bytes, by the kind of result."""
    found = Counter[str]()
    for _, size, path in _entries():
        found[Path(path).name.rpartition("-")[0]] += size
    return found


def clear() -> int:
    """Returns the bytes that it freed."""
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
