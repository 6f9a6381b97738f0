"""Remembers what was made from files, so that loading a scene again reads only what changed."""

import os
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, TypeVar

from scene.model.errors import InputError
from scene.model.source.paths import sequence_files
from scene.model.video.clip import file_signature


class _MadeOfFiles(Protocol):
    @property
    def files(self) -> tuple[Path, ...]: ...

    @property
    def signatures(self) -> tuple[Hashable, ...]: ...


_T = TypeVar("_T")
_M = TypeVar("_M", bound=_MadeOfFiles)


class FileCache:
    def __init__(self) -> None:
        self._known: dict[Hashable, Future[Any]] = {}
        self._used: set[Hashable] = set()
        self._pool: ThreadPoolExecutor | None = None

    @contextmanager
    def loading(self) -> Iterator[None]:
        """What a successful load did not ask for is forgotten."""
        self._pool, self._used = ThreadPoolExecutor(min(os.cpu_count() or 1, 8), "open"), set()
        try:
            yield
            self._known = {key: self._known[key] for key in self._used}
        finally:
            self._pool.shutdown(wait=False, cancel_futures=True)
            self._known = {key: job for key, job in self._known.items() if not job.cancelled()}

    def start(self, key: Hashable, make: Callable[[], _T]) -> Future[_T]:
        assert self._pool
        if key not in self._known:
            self._known[key] = self._pool.submit(make)
        self._used.add(key)
        return self._known[key]

    def get_with_its_files(self, key: Hashable, make: Callable[[], _M]) -> _M:
        """For a file that names others, which can change while it does not."""
        try:
            made = self.start(key, make).result()
            if made.signatures != tuple(map(file_signature, made.files)):
                del self._known[key]
                made = self.start(key, make).result()
        except InputError:
            del self._known[key]  # The mistake may be in one of the others.
            raise
        return made


def signature(*paths: Path | None) -> Hashable:
    """Changes when any of the files does."""
    try:
        files = [file for path in paths if path for file in sequence_files(path).values() or [path]]
    except (OSError, ValueError):
        return paths  # Loading it says what is wrong.
    return paths, tuple(map(file_signature, files))
