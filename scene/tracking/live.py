"""Tracks a live picture, with a worker for each locator."""

import threading
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from operator import or_
from typing import Generic, TypeVar

from scene.model.targets import Tracked
from scene.system.threads.worker import Worker

from .locator import Locator, PictureRequest, Pixels

_T = TypeVar("_T")
_Convert = Callable[[_T, PictureRequest], Pixels]
_Finish = Callable[[_T, Tracked], Tracked]


class _LocatorThread(Generic[_T]):
    """The thread of one locator, which takes the newest picture and then passes it to `next`."""

    def __init__(
        self, locator: Locator, convert: _Convert[_T], changed: threading.Condition
    ) -> None:
        self.next: _LocatorThread[_T] | None = None
        self.finish: _Finish[_T] | None = None
        self.newest: tuple[_T, Tracked] | None = None
        self._request = locator.request
        self._convert = convert
        self._waiting: tuple[_T, Tracked] | None = None
        self._looks_again = False
        self.worker = Worker(type(locator).__name__, self._work, changed)
        self._live = locator.follow(self.look_again)
        self.worker.start()

    def submit(self, picture: _T, known: Tracked) -> None:
        with self.worker.changed:
            self._waiting = picture, known
            self.worker.changed.notify_all()

    def close(self) -> None:
        self.worker.close()
        self._live.close()
        # The locator calls back here, and that cycle would keep its models until a full collection.
        del self._live

    def look_again(self) -> None:
        with self.worker.changed:
            self._looks_again = True
            self.worker.changed.notify_all()

    def _work(self) -> None:
        last, live = None, self._live
        while self.worker.rest(until=lambda: self._waiting or self._looks_again):
            with self.worker.changed:
                fresh, self._waiting, self._looks_again = self._waiting, None, False
            if not (last := fresh or last):
                continue
            picture, known = last
            pixels = self._convert(picture, self._request) if fresh and self._request else None
            found = known | live.locate(pixels, known)
            if finish := self.finish:
                found = finish(picture, found)
            with self.worker.changed:
                self.newest = picture, found
                self.worker.changed.notify_all()
            if self.next:
                self.next.submit(picture, found)


class LiveTracker(Generic[_T]):
    """Runs the locators on live pictures.

    The locators that hold the picture run in a chain, each given what those before it found. The
    others run beside the chain, and may fall behind it.
    """

    def __init__(self, locators: list[Locator], convert: _Convert[_T]) -> None:
        self._changed = threading.Condition()
        self._blank = Tracked(locators[0].setup.lens)
        self._submitted: tuple[_T, Tracked] | None = None
        chained = [each for each in locators if each.holds_picture]
        beside = [each for each in locators if not each.holds_picture]
        self._holding = [_LocatorThread(each, convert, self._changed) for each in chained]
        self._independent = [_LocatorThread(each, convert, self._changed) for each in beside]
        for thread, after in pairwise(self._holding):
            thread.next = after

    def submit(self, picture: _T) -> None:
        """Hands over a new picture, which replaces one that is still waiting."""
        self._submitted = picture, self._blank
        for thread in self._holding[:1]:
            thread.submit(picture, self._blank)
        held = self._held()
        for thread in self._independent:
            thread.submit(picture, Tracked(held[1].lens) if held else self._blank)

    def finish_with(self, finish: _Finish[_T] | None) -> None:
        """Has the chain's last thread pass what is found in each picture through `finish`.

        It may change at any time, and the locators lose nothing by that.
        """
        last = (self._holding or self._independent)[-1]
        last.finish = finish
        last.look_again()

    def newest(self, *, wait: bool = False) -> tuple[_T, Tracked] | None:
        """Returns the newest picture that has passed the chain, with what was found in that picture.

        The newest findings of the other locators are merged in. `wait` waits up to five seconds for
        a first picture.
        """
        workers = [thread.worker for thread in self._holding + self._independent]
        with self._changed:
            self._changed.wait_for(
                lambda: not wait or self._held() or any(each.failure for each in workers), 5
            )
        for worker in workers:
            worker.check()
        if not (held := self._held()):
            return None
        parts = [thread.newest[1] for thread in self._independent if thread.newest]
        return held[0], reduce(or_, [*parts, held[1]] if self._holding else [held[1], *parts])

    def close(self) -> None:
        for thread in self._holding + self._independent:
            thread.close()

    def _held(self) -> tuple[_T, Tracked] | None:
        return self._holding[-1].newest if self._holding else self._submitted
