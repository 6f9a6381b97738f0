"""Chooses where the simulated camera stands, so that prints and designs stay in view all the time."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats, compose, cross, triple
from scene.model.targets import outline_of

from .paper import paper_size
from .paths import EYE_HEIGHT, HEADING, SURFACE_FROM_ROOM, TURNS, Orbit, Path, Walk
from .plan import Print

# A design has, for each object's name, the corners of its box and its shadow at each of some moments.
Design = Mapping[str, Floats]
_T = TypeVar("_T")

_FILL = 0.93  # the share of the picture's width and height that a design may take
_ROOM_FILL = 0.88  # A floor is placed less exactly than a print.
_SMALLEST_PRINT = 54  # the side of a square print that is still tracked steadily, of 960 pixels
_GAP = 0.15  # the gap between prints, as a share of the longest side of any
_USUAL_TILT, _WALL_TILT, _LOWEST_TILT = 20.0, 4.0, -12.0
_NEAREST, _WALL_REACH, _FARTHEST = 0.8, 3.0, 25.0  # in metres along the floor


def points_of(design: Design) -> Floats:
    """Returns a design's corners or, if they are many, only the outermost."""
    points = np.concatenate([np.zeros((0, 3)), *(each.reshape(-1, 3) for each in design.values())])
    if len(points) < 6000:
        return points
    directions = np.random.default_rng(0).normal(size=(600, 3)) / (np.ptp(points, axis=0) + 1e-9)
    return np.asarray(points[np.unique([(points @ each).argmax() for each in directions])])


def outlines(prints: Sequence[Print]) -> Floats:
    """Returns the four corners of each print's paper."""
    corners = [outline_of(paper_size(target))[:, :3] + (*centre, 0) for target, centre in prints]
    return np.reshape(corners, (-1, 4, 3))


def arranged(extents: Sequence[Floats], aspect: float) -> list[tuple[float, float]]:
    """Sets prints out in the rows that show them largest, and returns their centres.

    Each extent is the lowest and the highest X and Y of a print with its design.
    """
    sizes = np.reshape([high - low for low, high in extents], (-1, 2))
    options = [_in_rows(sizes, columns) for columns in range(len(sizes), 0, -1)]
    cells, _ = min(options, key=lambda each: max(each[1] / (aspect, 1)), default=([], None))
    middles = (cell - extent.mean(axis=0) for cell, extent in zip(cells, extents, strict=True))
    return [(float(x), float(y)) for x, y in middles]


def _in_rows(sizes: Floats, columns: int) -> tuple[list[Floats], Floats]:
    gap = _GAP * sizes.max()
    centres, widest, top = [], 0.0, 0.0
    for first in range(0, len(sizes), columns):
        widths, heights = sizes[first : first + columns].T
        rights = np.cumsum(widths + gap) - gap
        centres += [(x, top - max(heights) / 2) for x in rights - widths / 2 - rights[-1] / 2]
        widest, top = max(widest, rights[-1]), top - max(heights) - gap
    height = -top - gap
    return [np.array([x, y + height / 2]) for x, y in centres], np.array([widest, height])


def framed_orbit(
    orbit: Orbit, lens: Lens, prints: Sequence[Print], design: Design, distance: float | None
) -> tuple[Orbit, list[str]]:
    """Returns the nearest orbit that shows prints and their design, and the objects that it cuts.

    It stays near enough for the prints to be tracked, unless `distance` says how far it is from them.
    """
    paper = outlines(prints)
    bare = paper.reshape(-1, 3) if prints else outline_of((0.3, 0.2))[:, :3]
    if not design and not orbit.on_wall:  # Something will be stood on a bare print.
        bare = np.vstack([bare, (0, 0, 0.6 * np.ptp(bare, axis=0).max())])
    enough = min(0.7 * trackability(_fitted(orbit, lens, bare), lens, paper), 1)

    def attempt(part: Design) -> Orbit | None:
        fitted = _fitted(orbit, lens, np.concatenate([bare, points_of(part)]))
        if distance:
            return fitted if _moved(fitted, distance).distance >= fitted.distance else None
        return fitted if trackability(fitted, lens, paper) >= enough else None

    found, cut = _as_much_as_fits(design, attempt, float(np.abs(bare).max()))
    found = found or _fitted(orbit, lens, bare)
    return (_moved(found, distance), []) if distance else (found, cut)


def _fitted(orbit: Orbit, lens: Lens, points: Floats) -> Orbit:
    """Returns the orbit with the pivot and the least distance that hold these points."""
    poses = replace(orbit, pivot=(0, 0, 0), distance=1).poses(TURNS)
    slopes = _FILL * np.divide(lens.size, lens.focal) / 2
    sides = np.column_stack([[1, -1, 0, 0], [0, 0, 1, -1], np.repeat(slopes, 2)])
    normals = sides @ poses[:, :3, :3].mT  # those of the view's four sides, in each pose
    furthest = (normals @ points.T).max(axis=2)
    widening = (normals * poses[:, None, :3, 3]).sum(axis=2)
    pivot, across = (points.min(axis=0) + points.max(axis=0)) / 2, poses[:, :3, :2].mean(axis=0)
    for _ in range(8):
        # Each side of the picture needs some distance. The pivot moves until opposite sides agree.
        needs = ((furthest - normals @ pivot) / widening).max(axis=0)
        pivot = pivot + across @ ((needs[::2] - needs[1::2]) * slopes / 2)
    distance = ((furthest - normals @ pivot) / widening).max()
    return replace(orbit, pivot=triple(pivot), distance=float(distance))


def _moved(orbit: Orbit, distance: float) -> Orbit:
    """Returns the orbit with its camera moved along its line of sight, to so far from the origin."""
    back = replace(orbit, sway=0).poses(np.zeros(1))[0, :3, 2]
    if (shrink := distance / np.linalg.norm(orbit.pivot + back * orbit.distance)) < 1:
        # Its aim comes in too, or it would pass the print by.
        return replace(
            orbit,
            pivot=triple(shrink * np.array(orbit.pivot)),
            distance=float(shrink * orbit.distance),
        )
    past = float(back @ orbit.pivot)
    return replace(
        orbit, distance=math.sqrt(distance**2 - math.hypot(*orbit.pivot) ** 2 + past**2) - past
    )


def framed_walk(
    lens: Lens,
    prints: Sequence[Print],
    on_floor: Design,
    on_wall: Design | None,
    depth: float,
    *,
    reach: float | None = None,
    tilt: float | None = None,
) -> tuple[Walk, list[str]]:
    """Returns the walk, nearest to the usual one, that shows a room's designs, and the objects that it cuts.

    A wall's design is in its anchor's space, whose origin is where the camera first looks at the
    back wall. That is `depth` behind the floor's origin. `reach` and `tilt` are the user's own.
    """
    paper, has_wall = outlines(prints), on_wall is not None
    walks = list(_walks(has_wall, bool(depth), bool(prints), reach, tilt))
    walks = [each for each in walks if trackability(each, lens, paper) >= 1] or walks
    cameras = [np.linalg.inv(walk.poses(TURNS)) for walk in walks[:1]]
    slopes = _ROOM_FILL * np.divide(lens.size, lens.focal) / 2

    def attempt(part: Design) -> Walk | None:
        hung = points_of({name: part[name] for name in part if name in (on_wall or {})})
        standing = points_of({name: part[name] for name in part if name in on_floor})
        for number, walk in enumerate(walks):
            if number == len(cameras):
                cameras.append(np.linalg.inv(walk.poses(TURNS)))
            height = EYE_HEIGHT - wall_distance(walk, depth) * math.tan(math.radians(walk.angle))
            origin = -depth * math.tan(math.radians(HEADING)), height, -depth
            on_its_wall = (hung + origin) @ SURFACE_FROM_ROOM[:3, :3].T
            seen = _seen(cameras[number], np.concatenate([standing, on_its_wall, *paper]))
            if (np.abs(seen[..., :2]) <= -seen[..., 2:] * slopes).all():
                return walk
        return None

    found, cut = _as_much_as_fits({**on_floor, **(on_wall or {})}, attempt, 0.5)
    return found or walks[0], [] if reach or tilt else cut


def wall_distance(walk: Walk, depth: float) -> float:
    """Returns the metres along the floor from a walk's first camera to the back wall, straight ahead."""
    return walk.reach + depth / math.cos(math.radians(HEADING))


def surface_from_floor(scale: float) -> Floats:
    """Returns the matrix from a floor's anchor, which faces the first camera of a walk."""
    return SURFACE_FROM_ROOM @ compose((0, 0, 0), (0, HEADING, 0), (scale,) * 3)


def _walks(
    has_wall: bool, has_floor: bool, may_come_nearer: bool, reach: float | None, tilt: float | None
) -> Iterator[Walk]:
    """Yields the walks to choose from, the most usual first."""
    usual = EYE_HEIGHT / math.tan(math.radians(tilt or _USUAL_TILT)) if has_floor else _WALL_REACH
    reaches = [usual * 1.1**step for step in sorted(range(-16 * may_come_nearer, 24), key=abs)]
    reaches = [usual, *(each for each in reaches[1:] if _NEAREST <= each <= _FARTHEST)]
    for each in [reach or usual] if reach or tilt else reaches:
        # A wall's origin is where the camera looks, and a steep view would put it under the floor.
        steepest = _WALL_TILT if has_wall else math.degrees(math.atan(EYE_HEIGHT / each))
        tilts = [tilt] if tilt else np.arange(steepest, _LOWEST_TILT, -3.0).tolist()[:8]
        yield from (Walk(each, angle) for angle in tilts)


def _as_much_as_fits(
    design: Design, attempt: Callable[[Design], _T | None], least: float
) -> tuple[_T | None, list[str]]:
    """Returns what `attempt` makes of the largest part of a design that it takes, and what is left out.

    The part lies within some distance of the origin, which is at least `least`.
    """
    if found := attempt(design):
        return found, []
    reaches = {name: np.abs(boxes).max(axis=(1, 2)) for name, boxes in design.items()}

    def within(radius: float) -> Design:
        # An object that leaves counts only where it is nearest, so that it does not shrink the rest.
        part = {}
        for name, boxes in design.items():
            nearest = boxes[[reaches[name].argmin()]]
            if reaches[name].max() <= radius:
                part[name] = boxes
            elif (nearest.min(axis=1) < radius).all() and (nearest.max(axis=1) > -radius).all():
                part[name] = np.clip(nearest, -radius, radius)
        return part

    low, high = least / 4, max((float(each.max()) for each in reaches.values()), default=least)
    for _ in range(10):
        radius = math.sqrt(low * high)
        if fitting := attempt(within(radius)):
            found, low = fitting, radius
        else:
            high = radius
    return found, [name for name, reach in reaches.items() if reach.max() > low]


def trackability(path: Path, lens: Lens, paper: Floats) -> float:
    """Returns how large the smallest print ever is, where 1 is just enough to be tracked steadily."""
    if not len(paper):
        return 1
    seen = _seen(np.linalg.inv(path.poses(TURNS[::4])), paper.reshape(-1, 3))
    corners = (seen / np.maximum(-seen[..., 2:], 1e-9)).reshape(-1, 4, 3) * lens.focal[0]
    if (np.abs(corners[..., :2]) > np.divide(lens.size, 2)).any() and isinstance(path, Walk):
        return 0  # A walk does not aim at prints.
    areas = cross(corners[:, 3] - corners[:, 1], corners[:, 2] - corners[:, 0])[:, 2] / 2
    # The tracker works at up to 1920 pixels, where a print's jitter is also easier to see.
    side = max(lens.size)
    needed = _SMALLEST_PRINT * math.sqrt(min(side, 1920) / 960) * max(side / 1920, 1)
    return math.sqrt(max(areas.min(), 0)) / needed


def _seen(cameras: Floats, points: Floats) -> Floats:
    return np.asarray(points @ cameras[:, :3, :3].mT + cameras[:, None, :3, 3])
