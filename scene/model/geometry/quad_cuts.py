"""Convex parts of the unit quad, and how a line cuts one in two."""

import math
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import NamedTuple

from .transforms import QUAD_CORNERS, Triple

MAX_CUTS = 4  # the number of cuts that `coverage.glsl` takes
MAX_CORNERS = 4 + MAX_CUTS


class Piece(NamedTuple):
    """The part of a quad where a x + b y + c >= 0 for every cut, in the unit quad's X and Y."""

    quad: int
    cuts: tuple[Triple, ...] = ()

    @property
    def area(self) -> float:
        return sum(b.x * a.y - a.x * b.y for a, b in _sides(clipped(self.cuts))) / 2


class Corner(NamedTuple):
    """A corner of an outline, in the unit quad's X and Y."""

    x: float
    y: float
    cut: Triple | None = None  # the line to the next corner, or None along the quad's own edge


Outline = list[Corner]

WHOLE: Outline = [Corner(x, y) for x, y in QUAD_CORNERS[:, :2].tolist()]


def clipped(lines: Iterable[Triple]) -> Outline:
    """Returns the part of the unit quad that is on the positive side of all these lines."""
    return reduce(_clip, lines, WHOLE)


def cuts_of(outline: Outline) -> tuple[Triple, ...]:
    return tuple(corner.cut for corner in outline if corner.cut)


def halves(outline: Outline, line: Triple) -> tuple[list[Outline], list[Outline]]:
    """Returns the parts of an outline on the line's negative side and on its positive side."""
    length = math.hypot(line[0], line[1])
    a, b, c = (each / length for each in line)
    return _drawable(_clip(outline, (-a, -b, -c))), _drawable(_clip(outline, (a, b, c)))


def _drawable(outline: Outline) -> list[Outline]:
    """Splits an outline along a diagonal if it has more cuts than the shader takes."""
    starts = [corner for corner in outline if corner.cut]
    if len(starts) <= MAX_CUTS:
        return [outline] if len(outline) >= 3 else []
    start, end = starts[0], starts[2]
    a, b = start.y - end.y, end.x - start.x
    line = a, b, -a * start.x - b * start.y
    turned = outline[outline.index(start) :] + outline[: outline.index(start)]
    at = turned.index(end)
    # The outline runs clockwise, so the corners up to `end` are on the positive side.
    return [
        [*turned[:at], end._replace(cut=line)],
        [*turned[at:], start._replace(cut=(-a, -b, -line[2]))],
    ]


def _clip(outline: Outline, line: Triple) -> Outline:
    """Returns the part of an outline on the line's positive side."""
    heights = [line[0] * x + line[1] * y + line[2] for x, y, _ in outline]
    kept = []
    for index, (here, height) in enumerate(zip(outline, heights, strict=True)):
        last, last_height = outline[index - 1], heights[index - 1]
        if (height > 0) != (last_height > 0):
            share = last_height / (last_height - height)
            x, y = last.x + (here.x - last.x) * share, last.y + (here.y - last.y) * share
            kept.append(Corner(x, y, last.cut if height > 0 else line))
        if height > 0:
            kept.append(here)
    # Many planes through one point leave sides of no length, whose ends give no diagonal.
    return [start for start, end in _sides(kept) if math.dist(start[:2], end[:2]) > 1e-7]


def _sides(outline: Outline) -> Iterator[tuple[Corner, Corner]]:
    return zip(outline, outline[1:] + outline[:1], strict=True)
