"""Tracks the window's footage from start to end on a thread, while the window goes on."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

from scene.app.load.tracked_footage import TrackedFootage
from scene.model.errors import InputError
from scene.model.project import Project
from scene.system.right_of_way import take_quick_turns
from scene.system.worker import Worker

_T = TypeVar("_T")


class _Unwanted(Exception):
    pass


class Solving:
    def __init__(self, project: Project) -> None:
        self.share: float | None = None  # None until it turns out not to be in the cache
        self._result: TrackedFootage | None = None
        take_quick_turns()
        self._worker = Worker("solving", lambda: self._solve(project))
        self._worker.start()

    def result(self, patience: float = 0) -> TrackedFootage | None:
        """It is worth some seconds' patience only if it comes from the cache."""
        worker = self._worker
        with worker.changed:
            worker.changed.wait_for(lambda: worker.has_ended or self.share is not None, patience)
        worker.check()
        return self._result

    def close(self) -> None:
        self._worker.close(patience=0.5)

    def _solve(self, project: Project) -> None:
        # Damaged footage is reported by its player.
        with suppress(_Unwanted, InputError):
            self._result = TrackedFootage(project, self._progress)

    def _progress(self, steps: Iterable[_T], total: int, label: str) -> Iterator[_T]:
        for number, step in enumerate(steps):
            with self._worker.changed:
                self.share = number / total
                self._worker.changed.notify_all()
            if self._worker.is_stopping:
                raise _Unwanted
            yield step
