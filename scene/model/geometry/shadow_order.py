"""Sorts shadows among the quads: over what lies on their ground, and under all else on it.

The twin is `sortQuads` in export/web/templates/shapes.js.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .draw_order import draw_order
from .quad_cuts import Piece
from .shadow_map import LOW
from .transforms import Floats


@dataclass(frozen=True, eq=False)
class Patch:
    """The part of a ground that has shadows, as it is drawn over the rugs there."""

    matrix: Floats  # from the ground's space to the world
    low: Floats
    high: Floats
    hair: float
    lifted: Floats  # as in `Extents`
    members: Collection[int]  # the numbers of the items on its anchor

    def carries(self, boxes: Floats) -> NDArray[np.bool_]:
        """Says which boxes lie on it, given the matrices from the unit box to the world."""
        own = np.linalg.solve(self.matrix, boxes)
        middles, halves = own[:, :3, 3], np.abs(own[:, :3, :3]).sum(axis=2) / 2
        tops = np.abs(middles[:, 2]) + halves[:, 2]
        sides = np.linalg.norm(own[:, :3, :2], axis=1).max(axis=1)
        lies = tops <= np.minimum(self.hair, LOW * sides)
        # A lifted caster is over its own shadow, and so is what lies on it.
        for low, high, (top,) in (np.split(each, [2, 4]) for each in self.lifted):
            meets = (
                np.abs(middles[:, :2] - (low + high) / 2) < halves[:, :2] + (high - low) / 2
            ).all(axis=1)
            is_smaller = 4 * halves[:, :2].prod(axis=1) <= 1.001 * np.prod(high - low)
            lies &= ~meets | (
                middles[:, 2] + halves[:, 2] < np.where(is_smaller, 0.999, 1.001) * top
            )
        return np.asarray(lies)

    def is_under(self, box: Floats) -> bool:
        """Says whether the middle of a box is above its ground."""
        return bool(np.linalg.solve(self.matrix, box[:, 3])[2] > 0)


def order_with_shadows(
    quads: Floats,
    numbers: Iterable[int],
    patches: Sequence[Patch],
    eye: Floats,
    view_projection: Floats,
) -> list[Piece]:
    """Returns `draw_order` for the quads of the items with those numbers, and the patches.

    Patches are counted on from the quads, and each is one piece. What lies on one is sorted as if it
    were in its plane, so that a figure's feet need no cut.
    """
    if not patches:
        return draw_order(quads, eye, view_projection)
    count = len(quads)
    shapes = np.concatenate([quads * (1, 1, 0, 1), np.empty((len(patches), 4, 4))])
    heights = np.r_[np.zeros(count), np.full(len(patches), np.inf)]
    # The largest quad of a cluster is the one that cuts the others.
    side = np.linalg.norm(quads[:, :3, :2], axis=1).max(initial=0) * 1.05
    for index, patch in enumerate(patches):
        is_member = np.array([number in patch.members for number in numbers], bool)
        lying = np.flatnonzero(patch.carries(shapes[:count]) & is_member)
        own = np.linalg.solve(patch.matrix, shapes[lying])
        heights[lying] = np.round(own[:, 2, 3] / patch.hair, 4)
        own[:, 2] = 0
        shapes[lying] = patch.matrix @ own
        rectangle = np.diag([*np.maximum(patch.high - patch.low, side), 0, 1])
        rectangle[:2, 3] = (patch.low + patch.high) / 2
        shapes[count + index] = patch.matrix @ rectangle
    stacked = np.argsort(heights, kind="stable").tolist()
    order: list[Piece] = []
    for quad, cuts in draw_order(shapes[stacked], eye, view_projection):
        if stacked[quad] < count:
            order.append(Piece(stacked[quad], cuts))
        elif Piece(stacked[quad]) not in order:
            order.append(Piece(stacked[quad]))
    return order
