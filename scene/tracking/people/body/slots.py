"""Says which face or hand is the first, and which the second."""

from collections.abc import Callable

from .parts import Shape


class SlotAssigner:
    """Puts faces or hands in `count` numbered slots.

    Each keeps its slot while it is seen, except that an only slot goes to a far more prominent one.
    """

    def __init__(self, count: int, prominence: Callable[[Shape], float]) -> None:
        self._numbers = [-1] * count  # the number of the shape that last had each slot
        self._prominence = prominence
        self._best = 0.0  # the recent prominence of whatever has an only slot

    def __call__(self, shapes: list[Shape]) -> list[Shape | None]:
        seen = {each.number: each for each in shapes}
        slots = self._numbers
        if len(slots) == 1:
            self._contest(shapes)
        else:
            for shape in sorted(shapes, key=lambda each: each.points[0, 0]):
                free = [at for at, number in enumerate(slots) if number not in seen]
                if free and shape.number not in slots:
                    slots[free[0]] = shape.number
        return [seen.get(each) for each in slots]

    def _contest(self, shapes: list[Shape]) -> None:
        self._best *= 0.93
        scores = {
            each.number: self._prominence(each) * (1.6 if each.number in self._numbers else 1)
            for each in shapes
        }
        best = max(scores, key=scores.__getitem__, default=None)
        # The decaying threshold keeps an idle hand from replacing one that is lost for a moment.
        if best is not None and (best in self._numbers or scores[best] >= self._best / 2.5):
            self._numbers[0], self._best = best, scores[best]
