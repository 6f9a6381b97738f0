"""Sorts quads back to front, exactly.

Sorting by the distance of the centres puts a big floor over the figure that stands on it. Here two
quads are ordered by which side of the other's plane each lies on, and coplanar ones keep file
order. Quads that pass through each other or overlap in a cycle form a cluster, which is cut into
pieces. No depth is written, so nothing can cut a hole or flicker.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from .components import strong_components
from .quad_cuts import MAX_CORNERS, WHOLE, Outline, Piece, cuts_of, halves
from .quad_pairs import COPLANAR, Pairs, relate
from .transforms import QUAD_CORNERS, Floats, cross

# Each piece costs a draw call and some Python, so a cluster has a budget of pieces, and past that
# it is only sorted. The budget counts the cluster's own quads, so it takes nothing from another.
_MIN_BUDGET, _BUDGET_PER_POLYGON = 1024, 4

_whole = cache(Piece)


class _Polygon(NamedTuple):
    """A quad, or a convex part of one."""

    quad: int
    outline: Outline


# Polygons, in file order, that have no back-to-front order until they are cut.
_Cluster = list[_Polygon]


def draw_order(quads: Floats, eye: Floats, view_projection: Floats) -> list[Piece]:
    """Returns the pieces of the quads in the order to draw them.

    `quads` are matrices from the unit quad to the world, in file order.
    """
    count = len(quads)
    if count < 2:
        return [Piece(index) for index in range(count)]
    planes = _planes_facing(quads, eye)
    sizes = np.linalg.norm(quads[:, :3, 0] - quads[:, :3, 1], axis=1)
    eye_distances = planes @ (*eye, 1)
    if _are_parallel(planes):
        return list(map(_whole, _parallel_order(eye_distances, sizes)))
    corners = (quads @ QUAD_CORNERS.T).swapaxes(1, 2)
    before, crossing = relate(planes, sizes, corners, view_projection)
    depths = quads[:, :, 3] @ view_projection[3]
    if not len(crossing[0]) and (order := _simple_order(before, depths, eye_distances)):
        return list(map(_whole, order))
    partition, pieces = _Partition(quads, planes, sizes, view_projection), []
    for members in strong_components(count, before, crossing):
        if len(members) == 1:
            pieces.append(_whole(members[0]))
        else:
            polygons = partition.back_to_front([_Polygon(index, WHOLE) for index in members])
            pieces += [Piece(quad, cuts_of(outline)) for quad, outline in polygons]
    return pieces


class _Partition:
    """A binary space partition, which is built only within clusters."""

    def __init__(
        self, quads: Floats, planes: Floats, sizes: Floats, view_projection: Floats
    ) -> None:
        self._to_world, self._planes, self._sizes = quads[:, :, [0, 1, 3]], planes, sizes
        self._view_projection = view_projection
        self._size_of: list[float] = sizes.tolist()
        self._piece_counts = [1] * len(quads)

    def back_to_front(self, cluster: _Cluster) -> Iterator[_Polygon]:
        """Cuts a cluster until it has an order or its budget is spent, and yields its polygons."""
        # This is a stack, because a long chain of quads would be too deep for recursion.
        waiting: list[_Polygon | _Cluster] = [cluster]
        while waiting:
            if isinstance(each := waiting.pop(), _Polygon):
                yield each
                continue
            splitter = self._splitter(each)
            spent = sum(self._piece_counts[quad] for quad, _ in each if quad != splitter)
            if spent > max(_MIN_BUDGET, _BUDGET_PER_POLYGON * len(each)):
                yield from self._sorted(each)
                continue
            far, coplanar, near = self._split(each, splitter)
            waiting += reversed([*self._clustered(far), *coplanar, *self._clustered(near)])

    def _splitter(self, cluster: _Cluster) -> int:
        """Returns the quad whose plane is to be the splitting plane.

        The largest quad is chosen, so that a floor stays whole under many figures. Of several
        that are about as large, the middle one is chosen, so that a row of quads is halved.
        """
        largest = max(self._size_of[quad] for quad, _ in cluster)
        large = [quad for quad, _ in cluster if self._size_of[quad] >= 0.99 * largest]
        return large[(len(large) - 1) // 2]

    def _split(self, cluster: _Cluster, splitter: int) -> list[list[_Polygon]]:
        """Returns what lies beyond the splitting plane, in it, and on the eye's side of it."""
        far, coplanar, near = list[_Polygon](), list[_Polygon](), list[_Polygon]()
        lines = self._planes[splitter] @ self._to_world[[quad for quad, _ in cluster]]
        for polygon, (a, b, c) in zip(cluster, lines.tolist(), strict=True):
            heights = [a * x + b * y + c for x, y, _ in polygon.outline]
            slack = COPLANAR * min(self._size_of[splitter], self._size_of[polygon.quad])
            in_front, behind = min(heights) >= -slack, max(heights) <= slack
            if polygon.quad == splitter or (in_front and behind):
                coplanar.append(polygon)
            elif in_front or behind:
                (near if in_front else far).append(polygon)
            else:
                beyond, nearer = halves(polygon.outline, (a, b, c))
                self._piece_counts[polygon.quad] += len(beyond) + len(nearer) - 1
                far += [_Polygon(polygon.quad, outline) for outline in beyond]
                near += [_Polygon(polygon.quad, outline) for outline in nearer]
        return [far, coplanar, near]

    def _clustered(self, polygons: list[_Polygon]) -> list[_Polygon | _Cluster]:
        """Returns the polygons back to front, with those that still have no order in clusters."""
        if len({quad for quad, _ in polygons}) < 2:
            return [*polygons]
        if len(polygons) <= 3:  # Comparing so few costs more than a needless cut.
            return [polygons]
        relations = self._relations(polygons, self._corners(polygons))
        return [
            [polygons[index] for index in members] if len(members) > 1 else polygons[members[0]]
            for members in strong_components(len(polygons), *relations)
        ]

    def _sorted(self, cluster: _Cluster) -> Iterator[_Polygon]:
        """Orders a cluster without cutting. A cycle has no right order, so it goes by distance."""
        corners = self._corners(cluster)
        distances = (corners.mean(axis=1) @ -self._view_projection[3]).tolist()
        for cycle in strong_components(len(cluster), self._relations(cluster, corners)[0]):
            yield from (cluster[index] for index in sorted(cycle, key=distances.__getitem__))

    def _relations(self, polygons: list[_Polygon], corners: Floats) -> tuple[Pairs, Pairs]:
        quads = [quad for quad, _ in polygons]
        return relate(self._planes[quads], self._sizes[quads], corners, self._view_projection)

    def _corners(self, polygons: list[_Polygon]) -> Floats:
        """Returns each polygon's corners in the world, repeated until there are MAX_CORNERS."""
        points = [[(x, y, 1) for x, y, _ in (each.outline * 3)[:MAX_CORNERS]] for each in polygons]
        to_world = self._to_world[[quad for quad, _ in polygons]]
        corners: Floats = np.array(points) @ to_world.swapaxes(1, 2)
        return corners


def _are_parallel(planes: Floats) -> bool:
    return bool(np.abs(planes[:, :3] @ planes[0, :3]).min() > 1 - 1e-14)


def _parallel_order(eye_distances: Floats, sizes: Floats) -> list[int]:
    """Sorts parallel quads, such as billboards, by distance alone, without comparing pairs."""
    order = np.argsort(-eye_distances)
    slack = COPLANAR * np.minimum(sizes[order[1:]], sizes[order[:-1]])
    gaps = -np.diff(eye_distances[order]) > slack
    return list(order[np.lexsort((order, np.cumsum([False, *gaps.tolist()])))].tolist())


def _planes_facing(quads: Floats, eye: Floats) -> Floats:
    """Returns each quad's plane as (a, b, c, d), with a unit normal on the eye's side."""
    normals = cross(quads[:, :3, 0], quads[:, :3, 1])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    centres = quads[:, :3, 3]
    normals[np.einsum("ij,ij->i", normals, eye - centres) < 0] *= -1
    return np.column_stack([normals, -np.einsum("ij,ij->i", normals, centres)])


def _simple_order(before: Pairs, depths: Floats, eye_distances: Floats) -> list[int] | None:
    """Returns the first of three cheap orders that agrees with every pair in `before`, if any does.

    The three are file order, the depth of the centres, and the planes' distances from the eye,
    which order parallel layers exactly.
    """
    earlier, later = before
    for key in (np.zeros(len(depths)), depths, eye_distances.round(9)):
        guess = np.argsort(-key, kind="stable")
        places = np.argsort(guess)
        if (places[earlier] < places[later]).all():
            return list(guess.tolist())
    return None
