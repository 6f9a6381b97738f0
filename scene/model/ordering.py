"""Sorts quads back to front, exactly.

Sorting by the distance of the centres puts a big floor over the figure that stands on it. Here two
quads are ordered by which side of the other's plane each lies on, coplanar ones keep file order,
and one that passes through another is cut along it. No depth is written, so nothing can cut a hole
or flicker.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .axes import QUAD_CORNERS, Floats, Triple, cross, triple

MAX_CUTS = 4
# Cutting costs a draw call and some Python for each piece, so a crowd is only sorted.
_MAX_QUADS_TO_CUT = 48
# Planes this close, as a share of the smaller quad's size, are one plane.
_COPLANAR = 2e-5

Mask = NDArray[np.bool_]


class Piece(NamedTuple):
    """The part of a quad where a x + b y + c >= 0 for every cut, in the unit quad's X and Y."""

    quad: int
    cuts: tuple[Triple, ...] = ()


_whole = cache(Piece)


def draw_order(quads: Floats, eye: Floats, view_projection: Floats) -> list[Piece]:
    """The pieces of `quads` (unit quad to world matrices), in the order to draw them."""
    count = len(quads)
    if count < 2:
        return [Piece(index) for index in range(count)]
    planes = _planes_facing(quads, eye)
    sizes = np.linalg.norm(quads[:, :3, 0] - quads[:, :3, 1], axis=1)
    if count > _MAX_QUADS_TO_CUT and _are_parallel(planes):
        return list(map(_whole, _by_layer(planes @ (*eye, 1), sizes)))
    corners = (quads @ QUAD_CORNERS.T).swapaxes(1, 2)
    slack = _COPLANAR * np.minimum.outer(sizes, sizes)
    overlap = _overlap_on_screen(corners, view_projection)
    pieces = list(map(_whole, range(count)))
    before, crossing = _relate(planes, corners, slack, overlap)
    if crossing.any() and count <= _MAX_QUADS_TO_CUT:
        # The smaller quad is the one cut: a floor stays whole under many figures.
        rank = np.argsort(np.argsort(-sizes, kind="stable"))
        blades = crossing & np.greater.outer(rank, rank)
        pieces, corners = _cut(quads, planes, blades)
        owner = np.array([piece.quad for piece in pieces])
        pairs = np.ix_(owner, owner)
        overlap = overlap[pairs] & _overlap_on_screen(corners, view_projection)
        before, _ = _relate(planes[owner], corners, slack[pairs], overlap)
        before &= ~_screened(planes, corners, slack[:, owner])
    depths = corners.mean(axis=1) @ view_projection[3]
    clearances = planes[[piece.quad for piece in pieces]] @ (*eye, 1)
    return [pieces[index] for index in _topological(before, depths, clearances)]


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


def _relate(planes: Floats, corners: Floats, slack: Floats, overlap: Mask) -> tuple[Mask, Mask]:
    """Which must be drawn before which, and which pass through each other."""
    heights = planes @ corners.transpose(1, 2, 0)
    in_front = heights.min(axis=0) >= -slack  # [i, j]: all of j is on the eye's side of i
    behind = heights.max(axis=0) <= slack
    coplanar = in_front & behind
    coplanar |= coplanar.T
    first = in_front | behind.T
    before = (first & ~first.T) | np.triu(coplanar, 1)
    return before & overlap, ~first & ~first.T & overlap


def _screened(planes: Floats, corners: Floats, slack: Floats) -> Mask:
    """[i, j]: some plane has i on the eye's side and j beyond it, so j never hides i.

    Pieces that only touch would otherwise be ordered too, which can close a false cycle.
    """
    heights = planes @ corners.transpose(1, 2, 0)
    in_front, behind = heights.min(axis=0) >= -slack, heights.max(axis=0) <= slack
    return np.asarray((in_front & ~behind).T @ (behind & ~in_front))


def _cut(quads: Floats, planes: Floats, blades: Mask) -> tuple[list[Piece], Floats]:
    pieces, outlines = [], []
    for index, quad in enumerate(quads):
        parts: list[tuple[tuple[Triple, ...], Floats]] = [((), QUAD_CORNERS)]
        for blade in np.flatnonzero(blades[index])[:MAX_CUTS]:
            line = planes[blade] @ quad
            line /= np.hypot(line[0], line[1])
            parts = [
                ((*cuts, triple(side[[0, 1, 3]])), kept)
                for cuts, outline in parts
                for side in (line, -line)
                if len(kept := _clip(outline, side)) >= 3
            ]
        for cuts, outline in parts:
            pieces.append(Piece(index, cuts))
            outlines.append(np.resize(outline, (4 + MAX_CUTS, 4)) @ quad.T)
    return pieces, np.array(outlines)


def _clip(outline: Floats, line: Floats) -> Floats:
    """The part of a convex outline on the positive side of a line."""
    heights = outline @ line
    kept = []
    for index, point in enumerate(outline):
        here, previous = heights[index], heights[index - 1]
        if here * previous < 0:
            kept.append(point + (outline[index - 1] - point) * here / (here - previous))
        if here >= 0:
            kept.append(point)
    return np.array(kept)


def _topological(before: Mask, depths: Floats, clearances: Floats) -> list[int]:
    """`clearances` are the planes' distances from the eye, which order parallel layers exactly."""
    earlier, later = np.nonzero(before)
    for key in (np.zeros(len(depths)), depths, clearances.round(9)):
        guess = np.argsort(-key, kind="stable")
        places = np.argsort(guess)
        if (places[earlier] < places[later]).all():
            return list(guess.tolist())
    waiting = before.sum(axis=0)
    order: list[int] = []
    while len(order) < len(depths):
        ready = np.flatnonzero(waiting == 0)
        if not len(ready):
            # A cycle has no right answer, so its least hidden, farthest member goes first.
            ready = np.lexsort((-depths, np.where(waiting > 0, waiting, np.inf)))[:1]
        order += ready.tolist()
        waiting -= before[ready].sum(axis=0)
        waiting[ready] = -1
    return order
