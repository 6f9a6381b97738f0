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

from .knots import knots
from .quad_cuts import MAX_CORNERS, WHOLE, Outline, Piece, cuts_of, halves
from .quad_pairs import COPLANAR, Pairs, relate
from .transforms import QUAD_CORNERS, Floats, cross

# In a knot of this many parts, a blade is chosen to halve it.
_CROWD = 32
# Cutting costs a draw call and some Python for each piece. A knot is only sorted once its own quads
# are in more pieces than both of these allow, so no knot spends what another needs.
_PIECES_A_KNOT, _PIECES_A_QUAD = 1024, 4
# With more crossings than this, only a floor or a wall is worth cutting along.
_HOPELESS = 10_000

_whole = cache(Piece)


class _Part(NamedTuple):
    quad: int
    outline: Outline


class _Knot(NamedTuple):
    """Parts that have no order as they are, in file order."""

    parts: list[_Part]
    crossings: int = 0


def draw_order(quads: Floats, eye: Floats, view_projection: Floats) -> list[Piece]:
    """The pieces of `quads` (unit quad to world matrices), in the order to draw them."""
    count = len(quads)
    if count < 2:
        return [Piece(index) for index in range(count)]
    planes = _planes_facing(quads, eye)
    sizes = np.linalg.norm(quads[:, :3, 0] - quads[:, :3, 1], axis=1)
    clearances = planes @ (*eye, 1)
    if _are_parallel(planes):
        return list(map(_whole, _by_layer(clearances, sizes)))
    corners = (quads @ QUAD_CORNERS.T).swapaxes(1, 2)
    before, crossing = relate(planes, sizes, corners, view_projection)
    depths = quads[:, :, 3] @ view_projection[3]
    if not len(crossing[0]) and (order := _guessed(before, depths, clearances)):
        return list(map(_whole, order))
    cutter, pieces = _Cutter(quads, planes, sizes, view_projection), []
    for knot, crossings in _counted_knots(count, before, crossing):
        if len(knot) == 1:
            pieces.append(_whole(knot[0]))
        else:
            parts = cutter.untied(_Knot([_Part(index, WHOLE) for index in knot], crossings))
            pieces += [Piece(quad, cuts_of(outline)) for quad, outline in parts]
    return pieces


def _counted_knots(count: int, before: Pairs, crossing: Pairs) -> list[tuple[list[int], int]]:
    each_has = np.bincount(crossing[0], minlength=count).tolist()
    return [(knot, sum(each_has[at] for at in knot)) for knot in knots(count, before, crossing)]


class _Cutter:
    """A binary space partition, built only among the parts that have no order as they are."""

    def __init__(
        self, quads: Floats, planes: Floats, sizes: Floats, view_projection: Floats
    ) -> None:
        self._to_world, self._planes, self._sizes = quads[:, :, [0, 1, 3]], planes, sizes
        self._view_projection = view_projection
        self._size_of: list[float] = sizes.tolist()
        self._pieces = [1] * len(quads)

    def untied(self, knot: _Knot) -> Iterator[_Part]:
        # A stack, because a long chain of quads would be too deep for recursion.
        waiting: list[_Part | _Knot] = [knot]
        while waiting:
            if isinstance(each := waiting.pop(), _Part):
                yield each
                continue
            blade = self._blade(each.parts)
            spent = sum(self._pieces[quad] for quad, _ in each.parts if quad != blade)
            if spent > max(_PIECES_A_KNOT, _PIECES_A_QUAD * len(each.parts)) or (
                each.crossings > _HOPELESS
                and self._size_of[blade]
                < 2 * np.median(self._sizes[[quad for quad, _ in each.parts]])
            ):
                yield from self._sorted(each.parts)
                continue
            far, level, near = self._split(each.parts, blade)
            waiting += reversed([*self._grouped(far), *level, *self._grouped(near)])

    def _blade(self, parts: list[_Part]) -> int:
        """The largest quad, so that a floor stays whole under many figures."""
        owners = [part.quad for part in parts]
        if len(parts) < _CROWD:
            return max(owners, key=self._size_of.__getitem__)
        # Of many that are alike, the middle one halves the work.
        centres, sizes = self._to_world[owners, :3, 2], self._sizes[owners]
        distances = np.linalg.norm(centres - np.median(centres, axis=0), axis=1)
        return owners[int(np.where(sizes >= 0.7 * sizes.max(), distances, np.inf).argmin())]

    def _split(self, parts: list[_Part], blade: int) -> list[list[_Part]]:
        """What lies beyond the blade's plane, in it, and on the eye's side."""
        far, level, near = list[_Part](), list[_Part](), list[_Part]()
        lines = self._planes[blade] @ self._to_world[[part.quad for part in parts]]
        for part, (a, b, c) in zip(parts, lines.tolist(), strict=True):
            heights = [a * x + b * y + c for x, y, _ in part.outline]
            slack = COPLANAR * min(self._size_of[blade], self._size_of[part.quad])
            in_front, behind = min(heights) >= -slack, max(heights) <= slack
            if part.quad == blade or (in_front and behind):
                level.append(part)
            elif in_front or behind:
                (near if in_front else far).append(part)
            else:
                beyond, nearer = halves(part.outline, (a, b, c))
                self._pieces[part.quad] += len(beyond) + len(nearer) - 1
                far += [_Part(part.quad, outline) for outline in beyond]
                near += [_Part(part.quad, outline) for outline in nearer]
        return [far, level, near]

    def _grouped(self, parts: list[_Part]) -> list[_Part | _Knot]:
        if len({part.quad for part in parts}) < 2:
            return [*parts]
        if len(parts) <= 3:  # Comparing so few costs more than a needless cut.
            return [_Knot(parts)]
        return [
            _Knot([parts[index] for index in knot], crossings) if len(knot) > 1 else parts[knot[0]]
            for knot, crossings in _counted_knots(
                len(parts), *self._relations(parts, self._corners(parts))
            )
        ]

    def _sorted(self, parts: list[_Part]) -> Iterator[_Part]:
        """Uncut, a ring has no right answer, so its farthest member goes first."""
        corners = self._corners(parts)
        distances = (corners.mean(axis=1) @ -self._view_projection[3]).tolist()
        for ring in knots(len(parts), self._relations(parts, corners)[0]):
            yield from (parts[index] for index in sorted(ring, key=distances.__getitem__))

    def _relations(self, parts: list[_Part], corners: Floats) -> tuple[Pairs, Pairs]:
        owners = [part.quad for part in parts]
        return relate(self._planes[owners], self._sizes[owners], corners, self._view_projection)

    def _corners(self, parts: list[_Part]) -> Floats:
        """In the world, repeated up to MAX_CORNERS."""
        points = [[(x, y, 1) for x, y, _ in (each.outline * 3)[:MAX_CORNERS]] for each in parts]
        to_world = self._to_world[[part.quad for part in parts]]
        corners: Floats = np.array(points) @ to_world.swapaxes(1, 2)
        return corners


def _are_parallel(planes: Floats) -> bool:
    return bool(np.abs(planes[:, :3] @ planes[0, :3]).min() > 1 - 1e-14)


def _by_layer(clearances: Floats, sizes: Floats) -> list[int]:
    """Cards and billboards need no comparison of every pair. `clearances` are from the eye."""
    order = np.argsort(-clearances)
    gaps = -np.diff(clearances[order]) > COPLANAR * np.minimum(sizes[order[1:]], sizes[order[:-1]])
    return list(order[np.lexsort((order, np.cumsum([False, *gaps.tolist()])))].tolist())


def _planes_facing(quads: Floats, eye: Floats) -> Floats:
    normals = cross(quads[:, :3, 0], quads[:, :3, 1])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    centres = quads[:, :3, 3]
    normals[np.einsum("ij,ij->i", normals, eye - centres) < 0] *= -1
    return np.column_stack([normals, -np.einsum("ij,ij->i", normals, centres)])


def _guessed(before: Pairs, depths: Floats, clearances: Floats) -> list[int] | None:
    """`clearances` are the planes' distances from the eye, which order parallel layers exactly."""
    earlier, later = before
    for key in (np.zeros(len(depths)), depths, clearances.round(9)):
        guess = np.argsort(-key, kind="stable")
        places = np.argsort(guess)
        if (places[earlier] < places[later]).all():
            return list(guess.tolist())
    return None
