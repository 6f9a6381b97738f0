"""Whole pictures that come round again, as they do when loops play before a still camera."""

from collections.abc import Hashable

from scene.media.decode.kept import Budget, Shelf
from scene.media.encode.writer import Drawn
from scene.model.video.clip import Picture
from scene.render.stage import Stage


class Repeats:
    """`count` is how many pictures pass before they repeat, or 0 if they do not."""

    def __init__(self, budget: Budget, count: int) -> None:
        self._budget, self._count = budget, count
        self._arrangement: object = None
        self._numbers: dict[Hashable, int] = {}
        self._shelf: Shelf | None = None
        self._last: tuple[Hashable, Drawn] | None = None

    def picture_of(self, stage: Stage) -> Drawn:
        """Of a stage that has been composed."""
        arrangement, frames = stage.contents
        is_steady = arrangement == self._arrangement
        if not is_steady:
            self._arrangement, self._numbers, self._shelf, self._last = arrangement, {}, None, None
        if self._last and self._last[0] == frames:
            return self._last[1]
        if self._shelf and frames in self._numbers:
            return self._shelf.pictures[self._numbers[frames]].planes[0]
        stage.draw()
        self._last = frames, (drawn := stage.target.read())
        if is_steady and len(self._numbers) < self._count:
            every = range(self._count)
            self._shelf = self._shelf or self._budget.book(
                object(), every, drawn.nbytes, loops=False
            )
            if self._shelf:
                number = self._numbers[frames] = len(self._numbers)
                self._shelf.pictures[number] = Picture((drawn,))
        return drawn
