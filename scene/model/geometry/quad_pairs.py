"""Which quads overlap on screen, and which of each such pair lies behind the other."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .transforms import Floats

# Planes this close, as a share of the smaller quad's size, are one plane.
COPLANAR = 2e-5
# A pile has millions of pairs, so they are compared this many at a time, which bounds the memory.
_BATCH = 20_000

Indices = NDArray[np.integer]
Pairs = tuple[Indices, Indices]


class Relations(NamedTuple):
    """The pairs of polygons that overlap on screen, as two arrays of indices each."""

    before: Pairs  # pairs whose first is drawn before the second
    crossing: Pairs  # pairs in which each reaches through the other's plane


def relate(planes: Floats, sizes: Floats, corners: Floats, view_projection: Floats) -> Relations:
    """Finds the polygons that overlap on screen, and which of each pair is drawn first.

    `planes` face the eye, and `corners` are [polygon, corner, XYZW]. Both are in file order.
    """
    low, high = screen_bounds(corners, view_projection)
    order = np.argsort(low[0]).astype(np.int32)
    planes, sizes, corners = planes[order], sizes[order], corners[order]
    found = []
    for one, other in _overlapping(low[:, order], high[:, order]):
        slack = COPLANAR * np.minimum(sizes[one], sizes[other])
        other_in_front, other_behind = _sides(planes, corners, one, other, slack)
        one_in_front, one_behind = _sides(planes, corners, other, one, slack)
        one, other = order[one], order[other]
        coplanar = (other_in_front & other_behind) | (one_in_front & one_behind)
        first, last = other_in_front | one_behind, one_in_front | other_behind
        is_first = np.where(coplanar, one < other, first)
        ordered, crossing = coplanar | (first != last), ~(first | last)
        earlier, later = np.where(is_first, one, other), np.where(is_first, other, one)
        found.append((earlier[ordered], later[ordered], one[crossing], other[crossing]))
    earlier, later, one, other = map(np.concatenate, zip(*found, strict=True))
    return Relations((earlier, later), (one, other))


def screen_bounds(corners: Floats, view_projection: Floats) -> tuple[Floats, Floats]:
    """Returns the low and high corners of each polygon's box on screen, as [axis, polygon].

    A polygon that reaches behind the camera gets an infinite box.
    """
    clip = view_projection @ corners.transpose(1, 2, 0)
    points = clip[:, :2] / np.maximum(clip[:, 3:], 1e-12)
    unbounded = (clip[:, 3] <= 0).any(axis=0)
    low = np.where(unbounded, -np.inf, points.min(axis=0))
    high = np.where(unbounded, np.inf, points.max(axis=0))
    return low, high


def _overlapping(low: Floats, high: Floats) -> Iterator[Pairs]:
    """Yields batches of the pairs of boxes that overlap. The boxes are sorted by left side."""
    (left, bottom), (right, top) = low, high
    places = np.arange(len(left))
    # Each box meets the run of later ones that start before it ends.
    runs = np.maximum(np.searchsorted(left, right) - places - 1, 0)
    for batch in np.split(places, np.flatnonzero(np.diff(np.cumsum(runs) // _BATCH)) + 1):
        lengths = runs[batch]
        one = np.repeat(batch, lengths)
        other = np.arange(len(one)) - np.repeat(np.cumsum(lengths) - lengths - batch - 1, lengths)
        meets = (bottom[one] < top[other]) & (bottom[other] < top[one])
        yield one[meets], other[meets]


def _sides(
    planes: Floats, corners: Floats, under: Indices, over: Indices, slack: Floats
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Returns whether each polygon is wholly in front of a plane, and whether wholly behind it.

    `over` holds the indices of the polygons, and `under` that of the plane for each.
    """
    if not len(under) or len(under) * 8 < np.ptp(under) * np.ptp(over):
        heights = np.einsum("pk,pck->cp", planes[under], corners[over], order="C")
        return heights.min(axis=0) >= -slack, heights.max(axis=0) <= slack
    # Where most quads overlap, as puffs of smoke do, one matrix product is cheaper than a gather.
    row, column = under.min(), over.min()
    heights = planes[row : under.max() + 1] @ corners[column : over.max() + 1].transpose(1, 2, 0)
    places = (under - row) * heights.shape[2] + (over - column)
    return heights.min(axis=0).take(places) >= -slack, heights.max(axis=0).take(places) <= slack
