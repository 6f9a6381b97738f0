"""The rule that places what is pinned to the screen. The desktop runs it, and the exports ship its data.

Screen space has its origin at the output's centre, +X right and +Y up, and the shorter side is 1 long.

An object with its own `screen` is a pinned root. It takes its parents' opacity, grade, clock and
anchor, but not their placement. Its parent space is screen space, moved to `Pin.point + Pin.offset`,
and its `position`, keyframes, motions and children work from there as they do in the world. Only then is Z
dropped, so a turn about X or Y foreshortens with no perspective. Pinned items are drawn last, in file order.

An anchor, its own or inherited, only shows, hides and clocks a pinned item. `Item.anchor` is still set,
so whatever places, lights or frames by anchor must leave out the items that have `Item.screen`. Loading has made
sure that these are all flat, with no shadow, billboard, `behind` or `match`.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .geometry.transforms import QUAD_CORNERS, Floats, Viewpoint, compose
from .item import Item
from .schema.traits import Fitted, Sized
from .video.framing import Size

MARGIN = 0.04  # from the output's edge, or from a phone's safe area
# Pinned quads all lie at Z = 0. From this far, what an effect lifts off that plane stays flat too.
_EYE_DISTANCE = 1000.0


class Pin(NamedTuple):
    """Where one pinned root sits."""

    root: int  # its number among the items
    side: tuple[int, int]  # X and Y, each -1, 0 or 1
    fills_screen: bool  # If so, it has no margin, and on a phone it ignores the safe area.
    # The items that give its bounds: itself if it shows anything, and else all that it carries, hidden or not.
    members: list[int]
    # For each member at rest, the matrix from its own space to the root's parent's, less the root's `position`.
    resting: Floats

    def point(self, aspect: float) -> Floats:
        """Returns the X and Y of the pinned place, on a screen of that aspect ratio."""
        return pinned_point(self.side, aspect, 0 if self.fills_screen else MARGIN)

    def corners(self, shapes: Floats) -> Floats:
        """Returns the X and Y of its members' corners at rest, from the root's `position`.

        `shapes` has every item's `Item.shape` as it is now, since a text that shows a counter changes its width.
        """
        corners = QUAD_CORNERS @ (self.resting @ shapes[self.members]).mT
        return corners[..., :2].reshape(-1, 2) if self.members else np.zeros((1, 2))

    def offset(self, shapes: Floats) -> Floats:
        """Returns the X and Y that put its own matching side or corner on the pinned place."""
        return -matching_point(self.corners(shapes), self.side)


def pinned_point(side: tuple[int, int], aspect: float, margin: float = MARGIN) -> Floats:
    """Returns the X and Y of a side's middle, a corner or the centre of the screen, `margin` in from its edge."""
    return np.asarray((np.divide(extent(aspect), 2) - margin) * side)


def matching_point(corners: Floats, side: tuple[int, int]) -> Floats:
    """Returns the X and Y of a side's middle, a corner or the centre of the upright box round some points."""
    low, high = corners[:, :2].min(axis=0), corners[:, :2].max(axis=0)
    return np.asarray((low + high + (high - low) * side) / 2)


def extent(aspect: float) -> Size:
    """Returns the width and height of a screen of that aspect ratio, in shares of its shorter side."""
    return max(aspect, 1), max(1 / aspect, 1)


def side_of(screen: str) -> tuple[int, int]:
    """Returns a value of `screen` as X and Y, each -1, 0 or 1."""
    return ("right" in screen) - ("left" in screen), ("top" in screen) - ("bottom" in screen)


def fills_screen(item: Item) -> bool:
    """Says whether an item is a frame: a pinned root with `fit` and no size, whose box is the whole screen."""
    spec = item.spec
    is_fitted = isinstance(spec, Fitted) and spec.fit
    return bool(spec.screen and is_fitted and isinstance(spec, Sized) and not spec.has_a_size)


def fitted_to_screen(item: Item, aspect: float) -> Item:
    """Returns the item, with its size and window fitted to a screen of that aspect ratio if it is a frame.

    As loaded, a frame is 1 wide and shows all that its `crop` leaves, so an export ships all of that. A phone
    then does what `video.framing.fitted` does, with `extent` as the box.
    """
    is_stale = fills_screen(item) and item.print_size != extent(aspect)
    return replace(item, print_size=extent(aspect)) if is_stale else item


def pins_of(items: Sequence[Item]) -> list[Pin]:
    """Returns the pin of each pinned root, in file order."""
    carried: dict[int, dict[int, Floats]] = {}  # by root, the resting matrix of each of its items
    roots: dict[int | None, int] = {}
    for number, item in enumerate(items):
        spec = item.spec
        if spec.screen:
            roots[number] = number
            carried[number] = {number: compose((0, 0, 0), spec.rotation, spec.scale)}
        elif item.parent is not None and item.screen:
            family = carried[roots.setdefault(number, roots[item.parent])]
            family[number] = family[item.parent] @ compose(spec.position, spec.rotation, spec.scale)
    pins = []
    for root, family in carried.items():
        item = items[root]
        members = [root] if item.visual else [at for at in family if items[at].visual]
        resting = np.array([family[at] for at in members]).reshape(-1, 4, 4)
        pins.append(Pin(root, side_of(item.screen or ""), fills_screen(item), members, resting))
    return pins


def flattened(matrices: Floats) -> Floats:
    """Returns matrices that give the same X and Y to what lies in their XY plane, and put it at Z = 0."""
    flat = matrices.copy()
    flat[..., 2, :] = flat[..., :, 2] = 0, 0, 1, 0
    return flat


@lru_cache(4)
def screen_matrices(aspect: float) -> tuple[Floats, Floats]:
    """Returns the view and the projection whose picture is screen space, on a screen of that aspect ratio."""
    half = np.arctan(extent(aspect)[1] / 2 / _EYE_DISTANCE)
    eye = Viewpoint((0, 0, _EYE_DISTANCE), (0, 0, 0), float(2 * np.degrees(half)))
    return eye.view(), eye.projection(aspect)
