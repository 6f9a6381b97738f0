"""Finds the least loss of quality at which an export's media fit in so many bytes, in few encodes.

Each file's size at every loss is predicted from its ladder and from the encodes so far. The file
that is furthest from the loss that would fit is encoded next, so one that takes little is left alone.
"""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from scene.model.byte_sizes import written_size
from scene.model.geometry.transforms import Floats

from .quality import PICTURE_POWER, Ladder, Quality

# The contents of files, by what follows the stem in their names.
Parts = dict[str, bytes]

# A step is 1.4% of a clip's size, and the last is below the end of every ladder.
_LOSSES = np.arange(0, 9, 0.02).tolist()
# These are shares of the room. Landing closer would take another encode.
_AIM, _CLOSE_ENOUGH = 0.975, 0.95


def _covariance(these: Floats, those: Floats) -> Floats:
    """Returns how alike the errors of two guesses are: a wrong slope, and a random walk from no loss."""
    lengths = np.linalg.norm(these, axis=1)[:, None] + np.linalg.norm(those, axis=1)
    apart = np.linalg.norm(these[:, None] - those, axis=2)
    return np.asarray(these @ those.T + 0.1 * (lengths - apart))


class Lowerable:
    """A clip, picture, sound or model that can be made at any step of its ladder."""

    def __init__(self, stem: str, ladder: Ladder, make: Callable[[Quality], Parts]) -> None:
        self._ladder, self._make = ladder, make
        self.quality = self._best = ladder(0)
        self.parts = self._best_parts = make(self._best)
        self._stem = stem
        self.size = self.full_size = sum(map(len, self.parts.values()))
        self._sizes = {self._best: self.size}  # of each encode so far

    def __str__(self) -> str:
        """Says how it was lowered. The sizes are of the file that is named, without a clip's first frame."""
        (ending, data), best = next(iter(self.parts.items())), next(iter(self._best_parts.values()))
        sizes = f"from {written_size(len(best))} to {written_size(len(data))}"
        return f"{self._stem}{ending} to {self.quality}, {sizes}"

    @cached_property
    def _steps(self) -> list[Quality]:
        return [*map(self._ladder, _LOSSES)]

    @cached_property
    def predicted(self) -> Floats:
        """The bytes at each loss, which are exact where it has been encoded.

        Content decides how much a smaller picture saves, and how much coarser coding does. So the
        ladder's guesses are corrected along both, by Gaussian process regression on the encodes.
        """
        known, wanted = self._places([*self._sizes]), self._places(self._steps)
        errors = np.log(np.divide([*self._sizes.values()], self.full_size)) - known.sum(axis=1)
        weights = np.linalg.lstsq(_covariance(known, known), errors, rcond=None)[0]
        sizes = self.full_size * np.exp(wanted.sum(axis=1) + _covariance(wanted, known) @ weights)
        return np.array([*map(self._sizes.get, self._steps, sizes.round())])

    def _places(self, qualities: list[Quality]) -> Floats:
        """Returns the logarithms of what each is guessed to save by its size, and by all else."""
        areas = np.array([math.prod(each.size) or 1 for each in (self._best, *qualities)])
        by_size = PICTURE_POWER / 2 * np.log(areas[1:] / areas[0])
        return np.column_stack([by_size, np.log([each.share for each in qualities]) - by_size])

    def move_to(self, step: int) -> None:
        quality = self._steps[step]
        parts = self._make(quality)
        size = sum(map(len, parts.values()))
        # Flat artwork can grow as it is shrunk, since its edges become soft.
        if size >= self.full_size:
            self.quality, self.parts, self.size = self._best, self._best_parts, self.full_size
        else:
            self.quality, self.parts, self.size = quality, parts, size
        self._sizes[quality] = self.size
        del self.predicted


class Fitter:
    """Holds the quality of each of an export's media, from one writing of the export to the next."""

    def __init__(self) -> None:
        self._files: dict[tuple[str, str], Lowerable] = {}

    def file(
        self, stem: str, kind: str, ladder: Ladder, make: Callable[[Quality], Parts]
    ) -> Lowerable:
        """Returns a file at the quality that it has been given, which at first is the best."""
        if (stem, kind) not in self._files:
            self._files[stem, kind] = Lowerable(stem, ladder, make)
        return self._files[stem, kind]

    def save(self, excess: int) -> bool:
        """Lowers the files by at least `excess` bytes, or as far as they go. Says whether any changed."""
        files = [*self._files.values()]
        before = sum(each.size for each in files)
        room, free = before - excess, files.copy()
        while free and not _CLOSE_ENOUGH * room <= (total := sum(f.size for f in files)) <= room:
            totals = total + np.sum([each.predicted - each.size for each in free], axis=0)
            step = next(iter(np.flatnonzero(totals <= _AIM * room).tolist()), len(_LOSSES) - 1)
            furthest = free[np.argmax([abs(each.predicted[step] - each.size) for each in free])]
            if furthest.predicted[step] != furthest.size:
                furthest.move_to(step)
            elif total > room or step == 0:
                break
            else:
                # A ladder has a wide step here. That file stays, and the others share what it left.
                free.pop(np.argmax([each.predicted[step - 1] - each.size for each in free]))
        return sum(each.size for each in files) != before

    def lowered(self) -> list[str]:
        """Returns a line for each file that was lowered, from the largest saving to the smallest."""
        files = sorted(self._files.values(), key=lambda each: each.size - each.full_size)
        return [str(each) for each in files if each.size < each.full_size]
