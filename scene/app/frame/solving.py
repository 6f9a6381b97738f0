"""Tracks the window's footage from start to end on a thread, while the window goes on."""

from contextlib import suppress

from scene.app.load.tracked_footage import TrackedFootage
from scene.model.errors import InputError
from scene.model.project import Project
from scene.system.terminal.progress import Cancelled, cancellable
from scene.system.threads.worker import Worker


class Solving:
    """Solves the newest project that it is asked for.

    An edit does not interrupt a solve, whose result goes to the cache and serves the next one.
    """

    def __init__(self) -> None:
        self.share: float | None = None  # None until it turns out not to be in the cache
        self._wanted: Project | None = None
        self._answered: Project | None = None
        self._result: TrackedFootage | None = None
        self._worker = Worker("solving", self._work)
        self._worker.start()

    def ask(self, project: Project) -> None:
        with self._worker.changed:
            self._wanted = project
            self._worker.changed.notify_all()

    def result(self, patience: float = 0) -> TrackedFootage | None:
        """Returns the solve if it is ready. It waits `patience` seconds only for one from the cache."""
        worker = self._worker
        with worker.changed:
            worker.changed.wait_for(
                lambda: self._answered is self._wanted or self.share is not None or worker.failure,
                patience,
            )
            worker.check()
            return self._result if self._answered is self._wanted else None

    def close(self) -> None:
        self._worker.close(timeout=0.5)

    def _work(self) -> None:
        progress = cancellable(self._tell, lambda: not self._worker.is_stopping)
        while self._worker.rest(until=lambda: self._answered is not self._wanted):
            project, result = self._wanted, None
            assert project
            with suppress(Cancelled, InputError):  # Damaged footage is reported by its player.
                result = TrackedFootage(project, progress)
            with self._worker.changed:
                self._answered, self._result, self.share = project, result, None
                self._worker.changed.notify_all()

    def _tell(self, share: float) -> None:
        with self._worker.changed:
            self.share = share
            self._worker.changed.notify_all()
