"""The one way to run a thread. Whatever goes wrong on it reaches its owner."""

import atexit
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from scene.system.log import log

_T = TypeVar("_T")
# Windows delivers Ctrl-C only between waits.
_WAIT_SECONDS = 0.2


class Worker:
    """A thread that can be asked to stop, and that hands its exception to its owner.

    `changed` guards what the thread and its owner share. Several workers may share one.
    `on_failure` wakes an owner that would otherwise not come to `check`.
    """

    def __init__(
        self,
        name: str,
        work: Callable[[], object],
        changed: threading.Condition | None = None,
        on_failure: Callable[[], object] = bool,
    ) -> None:
        self.changed = changed or threading.Condition()
        self._on_failure = on_failure
        self.is_stopping = self.has_ended = False
        self.failure: BaseException | None = None
        # A daemon, because a driver can block in a read that nothing interrupts.
        self._thread = threading.Thread(target=self._run, args=[work], name=name, daemon=True)  # noqa: TID251

    def start(self) -> None:
        self._thread.start()
        # A thread that is inside a decoder when Python exits aborts the process.
        atexit.register(self.close)

    def rest(self, seconds: float | None = None, until: Callable[[], object] = bool) -> bool:
        """Waits for `seconds`, `until` or a stop, and returns whether the thread should go on.

        The thread itself calls this.
        """
        with self.changed:
            self.changed.wait_for(lambda: self.is_stopping or until(), seconds)
        return not self.is_stopping

    def check(self) -> None:
        """Raises the exception that ended the thread, if any. The owner calls this."""
        if self.failure:
            raise self.failure

    def wait_for(self, is_done: Callable[[], object]) -> None:
        """Makes the owner wait until `is_done` or the thread's end. Raises the thread's exception."""
        with self.changed:
            while not is_done():
                self.check()
                if self.has_ended:
                    return
                self.changed.wait(_WAIT_SECONDS)

    def stop(self) -> None:
        """Asks the thread to end, without waiting for it."""
        with self.changed:
            self.is_stopping = True
            self.changed.notify_all()

    def close(self, timeout: float | None = 2) -> None:
        """Stops the thread, and waits up to `timeout` seconds for it. None waits without limit."""
        self.stop()
        self._thread.join(timeout)
        self.failure = None  # The failure's traceback would keep the owner alive.
        atexit.unregister(self.close)

    def _run(self, work: Callable[[], object]) -> None:
        try:
            work()
        except BaseException as error:
            log.info("the thread failed", exc_info=True)
            self.failure = error
            self._on_failure()
        with self.changed:
            self.has_ended = True
            self.changed.notify_all()


class JobQueue(Generic[_T]):
    """A worker that is handed jobs in order, of which at most `length` wait."""

    def __init__(self, name: str, work: Callable[[Iterator[_T]], object], length: int) -> None:
        self._jobs: deque[_T] = deque()
        self._length = length
        self._is_complete = False
        self.worker = Worker(name, lambda: work(self._taken()))
        self.worker.start()

    @property
    def is_full(self) -> bool:
        return len(self._jobs) >= self._length

    def put(self, job: _T) -> None:
        """Adds a job, after waiting for room. Raises the worker's failure."""
        self.worker.wait_for(lambda: not self.is_full)
        self.worker.check()
        with self.worker.changed:
            self._jobs.append(job)
            self.worker.changed.notify_all()

    def finish(self) -> None:
        """Waits until every job is done. Raises the worker's failure."""
        with self.worker.changed:
            self._is_complete = True
            self.worker.changed.notify_all()
        self.worker.wait_for(lambda: False)

    def close(self) -> None:
        """Drops the queued jobs, and waits only for the one that is running."""
        self.worker.close(timeout=None)

    def _taken(self) -> Iterator[_T]:
        while self.worker.rest(until=lambda: self._jobs or self._is_complete) and self._jobs:
            with self.worker.changed:
                job = self._jobs.popleft()
                self.worker.changed.notify_all()
            yield job
