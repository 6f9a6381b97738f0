"""Which quads overlap on screen, and which of each such pair lies behind the other."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .transforms import Floats

# Planes this close, as a share of the smaller quad's size, are one plane.
COPLANAR = 2e-5

Indices = NDArray[np.intp]
Pairs = tuple[Indices, Indices]


class Relations(NamedTuple):
    before: Pairs  # the first of each pair is drawn before the second
    crossing: Pairs  # each reaches through the other's plane


def relate(planes: Floats, sizes: Floats, corners: Floats, view_projection: Floats) -> Relations:
    """`planes` face the eye, and `corners` are [polygon, corner, XYZW], in file order."""
    one, other = _overlapping(corners, view_projection)
    slack = COPLANAR * np.minimum(sizes[one], sizes[other])
    low, high = _reach(planes, corners, np.concatenate([one, other]), np.concatenate([other, one]))
    in_front, behind = low.reshape(2, -1) >= -slack, high.reshape(2, -1) <= slack
    level = (in_front & behind).any(axis=0)
    first, last = in_front[0] | behind[1], in_front[1] | behind[0]
    ahead, after, crossing = (first & ~last) | level, last & ~first, ~(first | last)
    return Relations(
        (np.concatenate([one[ahead], other[after]]), np.concatenate([other[ahead], one[after]])),
        (one[crossing], other[crossing]),
    )


def screen_bounds(corners: Floats, view_projection: Floats) -> tuple[Floats, Floats]:
    """The low and high ends of each polygon, as [axis, polygon]."""
    clip = view_projection @ corners.transpose(1, 2, 0)
    points = clip[:, :2] / np.maximum(clip[:, 3:], 1e-12)
    unbounded = (clip[:, 3] <= 0).any(axis=0)
    low = np.where(unbounded, -np.inf, points.min(axis=0))
    high = np.where(unbounded, np.inf, points.max(axis=0))
    return low, high


def _overlapping(corners: Floats, view_projection: Floats) -> Pairs:
    """The broad phase: a sweep across the screen's bounding boxes. The lower index comes first."""
    low, high = screen_bounds(corners, view_projection)
    order = np.argsort(low[0])
    (left, bottom), (right, top) = low[:, order], high[:, order]
    places = np.arange(len(order))
    # Each box meets the run of later ones that start before it ends.
    runs = np.maximum(np.searchsorted(left, right) - places - 1, 0)
    one = np.repeat(places, runs)
    other = np.arange(len(one)) - np.repeat(np.cumsum(runs) - runs - places - 1, runs)
    meets = (bottom[one] < top[other]) & (bottom[other] < top[one])
    one, other = order[one[meets]], order[other[meets]]
    return np.minimum(one, other), np.maximum(one, other)


def _reach(planes: Floats, corners: Floats, under: Indices, over: Indices) -> tuple[Floats, Floats]:
    """The lowest and highest corner of each polygon in `over`, above the plane in `under`."""
    if len(under) * 8 < len(planes) ** 2:
        heights = np.einsum("pk,pck->cp", planes[under], corners[over], order="C")
        return heights.min(axis=0), heights.max(axis=0)
    # In a pile, one product of all with all is cheaper than gathering the pairs.
    heights, places = planes @ corners.transpose(1, 2, 0), under * len(planes) + over
    return heights.min(axis=0).take(places), heights.max(axis=0).take(places)
