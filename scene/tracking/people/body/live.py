"""Runs a follower on a thread of its own, and moves its answers to the newest picture by optical flow.

A slow model then neither sets the camera's rate nor trails the picture.
"""

import time
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from scene.system.threads.worker import Worker
from scene.tracking.locator import Pixels

from .flow import FlowPicture, flow_picture, propagated
from .follower import Follower
from .parts import Shape

_FLOW_STEPS = 3
_REMEMBERED = 30  # pictures
_RESTING_SECONDS = 0.1  # A picture that stays this long is a photo or a paused clip.
_SEARCHING_SHARE = 0.4
_LONGEST_REST = 0.3  # seconds


class LiveFollower:
    """A follower that runs beside the camera.

    `share` is the part of one core that it may use for every two shapes. A picture waits up to
    `patience` seconds for its own answer.
    """

    def __init__(
        self,
        make: Callable[[], Follower],
        look_again: Callable[[], None],
        share: float = 1,
        patience: float = 0,
    ) -> None:
        self._make = make
        self._look_again = look_again
        self._share, self._patience = share, patience
        self._count = 0
        self._waiting: tuple[int, Pixels] | None = None
        self._answer: tuple[int, list[Shape]] | None = None
        self._shapes: list[Shape] = []
        self._greys: deque[FlowPicture] = deque(maxlen=_REMEMBERED)
        self._worker = Worker("people", self._work)
        self._worker.start()

    def shapes(self, rgb: Pixels | None) -> list[Shape]:
        """Returns the shapes in this picture, or in the last one if `rgb` is None."""
        worker, steps = self._worker, int(rgb is not None)
        if rgb is not None:
            with worker.changed:
                self._count += 1
                self._waiting = self._count, rgb
                worker.changed.notify_all()
            self._greys.append(flow_picture(rgb))
        with worker.changed:
            patience = self._patience * bool(self._shapes)
            worker.changed.wait_for(
                lambda: self._answer and self._answer[0] == self._count, patience
            )
            worker.check()
            if self._answer:
                (number, self._shapes), self._answer = self._answer, None
                steps = self._count - number
        steps = min(steps, len(self._greys) - 1)
        route = (
            np.linspace(-steps - 1, -1, min(steps, _FLOW_STEPS) + 1).round().astype(int).tolist()
        )
        for before, after in pairwise(route):
            pair = self._greys[before], self._greys[after]
            self._shapes = [propagated(each, *pair) for each in self._shapes]
        return self._shapes

    def close(self) -> None:
        self._worker.close()

    def _work(self) -> None:
        worker, follower = self._worker, self._make()
        while worker.rest(until=lambda: self._waiting):
            with worker.changed:
                assert self._waiting
                (number, rgb), self._waiting = self._waiting, None
            started = time.thread_time()
            # A search of a group is long, so each person shows as soon as they are found.
            follower.on_found = partial(self._publish, number, follower)
            follower.step(rgb)
            follower.on_found = lambda: None  # That cycle would keep its networks after closing.
            self._publish(number, follower)
            most = 1 if follower.shapes else _SEARCHING_SHARE
            share = min(self._share * max(len(follower.shapes) / 2, 1), most)
            spent = time.thread_time() - started
            # A long search must not leave those who are in view unfollowed for long.
            longest = max(_LONGEST_REST, 2 * spent) if follower.shapes else np.inf
            worker.rest(min(spent * (1 / share - 1), longest))
            if worker.rest(_RESTING_SECONDS, until=lambda: self._waiting) and not self._waiting:
                follower.settle(rgb)
                self._publish(number, follower)
                self._look_again()

    def _publish(self, number: int, follower: Follower) -> None:
        with self._worker.changed:
            self._answer = number, list(follower.shapes)
            self._worker.changed.notify_all()
