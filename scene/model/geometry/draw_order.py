"""Sorts quads back to front, exactly.

Sorting by the distance of the centres puts a big floor over the figure that stands on it. Here two
quads are ordered by which side of the other's plane each lies on, coplanar ones keep file order,
and those that pass through each other or overlap in a ring are cut. No depth is written, so nothing
can cut a hole or flicker.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .quad_cuts import MAX_CORNERS, WHOLE, Outline, Piece, cuts_of, halves
from .transforms import QUAD_CORNERS, Floats, cross, triple

# Cutting costs a draw call and some Python for each piece, so a crowd is only sorted.
_MAX_QUADS_TO_CUT = 48
_MAX_PIECES = 1024
# Planes this close, as a share of the smaller quad's size, are one plane.
_COPLANAR = 2e-5

Mask = NDArray[np.bool_]

_whole = cache(Piece)


class _Part(NamedTuple):
    quad: int
    outline: Outline
    corners: Floats  # in the world, repeated up to MAX_CORNERS


class _Sides(NamedTuple):
    """[i, j]: where all of j lies, as to the plane of i."""

    in_front: Mask  # on the eye's side
    behind: Mask
    coplanar: Mask


def draw_order(quads: Floats, eye: Floats, view_projection: Floats) -> list[Piece]:
    """The pieces of `quads` (unit quad to world matrices), in the order to draw them."""
    count = len(quads)
    if count < 2:
        return [Piece(index) for index in range(count)]
    planes = _planes_facing(quads, eye)
    sizes = np.linalg.norm(quads[:, :3, 0] - quads[:, :3, 1], axis=1)
    clearances = planes @ (*eye, 1)
    if count > _MAX_QUADS_TO_CUT and _are_parallel(planes):
        return list(map(_whole, _by_layer(clearances, sizes)))
    corners = (quads @ QUAD_CORNERS.T).swapaxes(1, 2)
    before, crossing = _relate(_sides(planes, sizes, corners), corners, view_projection)
    depths = corners.mean(axis=1) @ view_projection[3]
    may_cut = count <= _MAX_QUADS_TO_CUT
    order = None if may_cut and crossing.any() else _guessed(before, depths, clearances)
    if order or not may_cut:
        return list(map(_whole, order or _topological(before, depths)))
    padded = np.tile(corners, (1, MAX_CORNERS // 4, 1))
    parts = [_Part(index, WHOLE, each) for index, each in enumerate(padded)]
    ordered = _Cutter(quads, planes, sizes, view_projection).ordered(parts)
    return [Piece(part.quad, cuts_of(part.outline)) for part in ordered]


class _Cutter:
    """A binary space partition, built only among the parts that have no order as they are."""

    def __init__(
        self, quads: Floats, planes: Floats, sizes: Floats, view_projection: Floats
    ) -> None:
        self._quads, self._planes, self._sizes = quads, planes, sizes
        self._view_projection = view_projection
        self._count = len(quads)

    def ordered(self, parts: list[_Part]) -> Iterator[_Part]:
        """`parts` are in file order."""
        if len({part.quad for part in parts}) < 2:
            yield from parts
            return
        owners = [part.quad for part in parts]
        corners = np.array([part.corners for part in parts])
        sides = _sides(self._planes[owners], self._sizes[owners], corners)
        before, crossing = _relate(sides, corners, self._view_projection)
        if self._count >= _MAX_PIECES:
            depths = corners.mean(axis=1) @ self._view_projection[3]
            yield from (parts[index] for index in _topological(before, depths))
            return
        for knot in _knots(before | crossing):
            # The largest quad is the blade: a floor stays whole under many figures.
            blade = max(knot, key=lambda index: self._sizes[owners[index]])
            far, level, near = list[_Part](), list[_Part](), list[_Part]()
            for index in knot:
                if index == blade or sides.coplanar[blade, index]:
                    level.append(parts[index])
                elif sides.in_front[blade, index]:
                    near.append(parts[index])
                elif sides.behind[blade, index]:
                    far.append(parts[index])
                else:
                    beyond, nearer = self._cut(parts[index], self._planes[owners[blade]])
                    far += beyond
                    near += nearer
            yield from (*self.ordered(far), *level, *self.ordered(near))

    def _cut(self, part: _Part, plane: Floats) -> list[list[_Part]]:
        to_world = self._quads[part.quad][:, [0, 1, 3]]

        def placed(outline: Outline) -> _Part:
            points = [(x, y, 1) for x, y, _ in (outline * MAX_CORNERS)[:MAX_CORNERS]]
            return _Part(part.quad, outline, points @ to_world.T)

        both = halves(part.outline, triple(plane @ to_world))
        self._count += sum(map(len, both)) - 1
        return [list(map(placed, half)) for half in both]


def _are_parallel(planes: Floats) -> bool:
    return bool(np.abs(planes[:, :3] @ planes[0, :3]).min() > 1 - 1e-14)


def _by_layer(clearances: Floats, sizes: Floats) -> list[int]:
    """Cards and billboards need no comparison of every pair. `clearances` are from the eye."""
    order = np.argsort(-clearances)
    gaps = -np.diff(clearances[order]) > _COPLANAR * np.minimum(sizes[order[1:]], sizes[order[:-1]])
    return list(order[np.lexsort((order, np.cumsum([False, *gaps.tolist()])))].tolist())


def _planes_facing(quads: Floats, eye: Floats) -> Floats:
    normals = cross(quads[:, :3, 0], quads[:, :3, 1])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    centres = quads[:, :3, 3]
    normals[np.einsum("ij,ij->i", normals, eye - centres) < 0] *= -1
    return np.column_stack([normals, -np.einsum("ij,ij->i", normals, centres)])


def _overlap_on_screen(corners: Floats, view_projection: Floats) -> Mask:
    clip = corners @ view_projection.T
    points = clip[..., :2] / np.maximum(clip[..., 3:], 1e-12)
    unbounded = (clip[..., 3] <= 0).any(axis=1, keepdims=True)
    low = np.where(unbounded, -np.inf, points.min(axis=1))
    high = np.where(unbounded, np.inf, points.max(axis=1))
    reaches = np.less.outer(low[:, 0], high[:, 0]) & np.less.outer(low[:, 1], high[:, 1])
    overlap: Mask = reaches & reaches.T
    np.fill_diagonal(overlap, False)
    return overlap


def _sides(planes: Floats, sizes: Floats, corners: Floats) -> _Sides:
    heights = planes @ corners.transpose(1, 2, 0)
    slack = _COPLANAR * np.minimum.outer(sizes, sizes)
    in_front, behind = heights.min(axis=0) >= -slack, heights.max(axis=0) <= slack
    level = in_front & behind
    return _Sides(in_front, behind, level | level.T)


def _relate(sides: _Sides, corners: Floats, view_projection: Floats) -> tuple[Mask, Mask]:
    """Which must be drawn before which, and which pass through each other."""
    overlap = _overlap_on_screen(corners, view_projection)
    first = sides.in_front | sides.behind.T
    before = (first & ~first.T) | np.triu(sides.coplanar, 1)
    return before & overlap, ~first & ~first.T & overlap


def _knots(before: Mask) -> list[list[int]]:
    """The graph's strongly connected components, in order. Most have one member."""
    reaches = before | np.eye(len(before), dtype=bool)
    for _ in range(len(before).bit_length()):
        steps = reaches.astype(np.float32)
        reaches = steps @ steps > 0
    leaders = (reaches & reaches.T).argmax(axis=1).tolist()
    knots: dict[int, list[int]] = {}
    for index in np.argsort(reaches.sum(axis=0), kind="stable").tolist():
        knots.setdefault(leaders[index], []).append(index)
    return list(knots.values())


def _guessed(before: Mask, depths: Floats, clearances: Floats) -> list[int] | None:
    """`clearances` are the planes' distances from the eye, which order parallel layers exactly."""
    earlier, later = np.nonzero(before)
    for key in (np.zeros(len(depths)), depths, clearances.round(9)):
        guess = np.argsort(-key, kind="stable")
        places = np.argsort(guess)
        if (places[earlier] < places[later]).all():
            return list(guess.tolist())
    return None


def _topological(before: Mask, depths: Floats) -> list[int]:
    waiting = before.sum(axis=0)
    order: list[int] = []
    while len(order) < len(depths):
        ready = np.flatnonzero(waiting == 0)
        if not len(ready):
            # Uncut, a cycle has no right answer, so its least hidden, farthest member goes first.
            ready = np.lexsort((-depths, np.where(waiting > 0, waiting, np.inf)))[:1]
        order += ready.tolist()
        waiting -= before[ready].sum(axis=0)
        waiting[ready] = -1
    return order
