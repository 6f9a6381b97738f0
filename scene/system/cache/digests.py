"""Digests of values and files that are the same in every run, for the keys of cached results."""

import hashlib
import os
import time
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache, lru_cache
from numbers import Number
from pathlib import Path
from typing import Any

from scene.system.files.sharing import open_shared

_LARGE_BYTES = 20e6  # Reading more takes longer than asking the cache.


def digest(value: object) -> str:
    """Of plain values, arrays, dataclasses and collections of them.

    A path stands for its file's content, and any other object for its `recipe` attribute.
    """
    made = hashlib.sha256()
    for piece in _pieces(value):
        made.update(b"%d:" % len(piece))
        made.update(piece)
    return made.hexdigest()


def file_digest(path: Path) -> str | None:
    """None if it cannot be read. A process reads each version of a file once."""
    try:
        status = path.stat()
        version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return _read(path.absolute(), version) if path.is_file() else None
    except OSError:
        return None


@cache
def code_digest(*packages: str) -> str:
    """Of these parts of our source, or all of it. A checkout changes while its version does not."""
    root, paths = Path(__file__).parents[2], []
    for top in packages or ("",):
        paths.append(root / top)
        for parent, folders, names in os.walk(root / top):
            folders[:] = sorted(set(folders) - {"__pycache__", "assets"})
            paths += [Path(parent, name) for name in sorted(names)]
    return digest(paths)


@lru_cache(16_384)
def _read(path: Path, version: tuple[int, int, int, int]) -> str:
    def read() -> bytes:
        with open_shared(path) as file:
            return hashlib.file_digest(file, "sha256").digest()

    # A file that has just been written may change again within its clock's tick.
    if version[1] < _LARGE_BYTES or time.time_ns() - max(version[2:]) < 3e9:
        return read().hex()
    from .results import cached  # It imports this.

    return cached("digest", (str(path), version), read).hex()


def _pieces(value: Any) -> Iterator[bytes]:
    yield type(value).__name__.encode()
    if value is None or isinstance(value, str | Number | range):
        yield str(value).encode(errors="surrogatepass")
    elif isinstance(value, bytes):
        yield value
    elif isinstance(value, Path):
        yield str(file_digest(value)).encode()
    elif isinstance(value, tuple | list):
        yield b"%d" % len(value)
        for each in value:
            yield from _pieces(each)
    elif isinstance(value, Mapping):
        yield from _pieces(list(value.items()))
    elif is_dataclass(value):
        yield from _pieces([getattr(value, each.name) for each in fields(value)])
    elif hasattr(value, "dtype"):
        yield f"{value.dtype}{value.shape}".encode()
        yield value.tobytes()
    else:
        yield from _pieces(value.recipe)
