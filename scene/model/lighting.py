"""Settles a scene's light: the surface that each shadow falls on, and the side that solids are lit from."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .effect import TRANSPARENT_QUEUE
from .geometry.shadow_map import LOW, Ground
from .geometry.transforms import BOX_CORNERS, Floats, compose, cross
from .item import Item
from .project import Project
from .schema import Anchor, Scene
from .schema.anchors import BodyAnchor
from .timing.timeline import SceneState, Timeline

# A floor is lit from the viewer's right, and a print or a wall from its top right.
_FLOOR_AZIMUTH, _PRINT_AZIMUTH = 40.0, 140.0
# At softness 1, a shadow's blur is this share of its distance from the caster, as a standard deviation.
_SPREAD = 0.12
# What is within this share of an anchor's width from its surface lies on it.
_HAIR = 0.025
# A figure may be sunk into a floor by this share of its height, and still stand on it.
_SUNK = 0.75
# What is above the others' ground by more than this share of its height hovers over that.
_HOVERING = 0.5
# A rug may be this many hairs below its ground.
_DEEPEST_RUG = 4
_MOST_LEVELS = 16
_SUN = np.array([0.358, 0.717, 0.598])  # SUN in solid.frag
_LEVEL = compose((0, 0, 0), (-90, 0, 0))


def azimuth(scene: Scene, anchor: str | None) -> float:
    """Returns the degrees round an anchor's surface that its light comes from."""
    if scene.light.azimuth is not None:
        return scene.light.azimuth
    return _FLOOR_AZIMUTH if not anchor or _is_level(scene.anchors[anchor]) else _PRINT_AZIMUTH


class Lighting:
    """The grounds of a project's shadows, and the turn of its solids' environment."""

    def __init__(self, project: Project) -> None:
        self._project = project
        items, scene = project.items, project.scene
        shadows: dict[str | None, list[int]] = defaultdict(list)
        for number, item in enumerate(items):
            if item.is_shadow:
                shadows[item.anchor].append(number)
        is_given = "light" in scene.model_fields_set
        lit = [(number, item) for number, item in enumerate(items) if not item.screen]
        # The parent's space of these items is their anchor's.
        self.roots = {it.anchor: at for at, it in lit if it.is_root}
        self.members: dict[str | None, set[int]] = defaultdict(set)
        for number, item in lit:
            self.members[item.anchor].add(number)
        self.grounds: list[Ground] = []
        # By anchor, the rotation from its space to the one in which `solid.frag` has its sun.
        self.turns: dict[str | None, Floats] = {}
        if not (shadows or is_given):
            return
        spread = _SPREAD * scene.light.softness
        for name in self.roots if is_given else shadows:
            anchor = scene.anchors[name] if name else None
            axes = _LEVEL if _is_level(anchor) else np.eye(4)
            turn, rise = math.radians(azimuth(scene, name)), math.radians(scene.light.elevation)
            side = np.array([math.cos(turn), math.sin(turn), 0])
            light = np.array([side[1] * math.cos(rise), -side[0] * math.cos(rise), math.sin(rise)])
            sun = _basis(_SUN, cross(_LEVEL[:3, 2], _SUN))
            self.turns[name] = sun @ (axes @ _basis(light, side)).T
            if anchor and name in shadows:
                hair = _HAIR * anchor.breadth
                matrix = axes @ compose((0, 0, self._slab_top(name, axes, hair)))
                self.grounds.append(Ground(name, matrix, light, spread, hair, shadows[name]))
            elif name in shadows:
                for height, hair, numbers in self._levels(shadows[name]):
                    matrix = compose((0, height, 0)) @ axes
                    self.grounds.append(Ground(None, matrix, light, spread, hair, numbers))
        self.grounds = [
            each._replace(rugs=self._rugs(each), is_painted=self._is_painted(each))
            for each in self.grounds
        ]
        self.resize(items)

    def to_light(self, anchor: str | None, state: SceneState) -> Floats:
        """Returns `u_toLight` for the solids on an anchor."""
        if anchor not in self.turns:
            return np.eye(4)
        return self.turns[anchor] @ np.linalg.inv(state.parents[self.roots[anchor]])

    def resize(self, items: Sequence[Item]) -> None:
        """Notes each item's `extent`, which a counter changes for its text. The grounds stay."""
        self.extents = np.array([item.extent for item in items] if self.grounds else [])

    @cached_property
    def start(self) -> SceneState:
        """Where everything is at the start, once it has popped in."""
        return self._timeline.at(self._timeline.director.at(0, []))

    @cached_property
    def _timeline(self) -> Timeline:
        return Timeline(_without_pop_in(self._project))

    def _slab_top(self, name: str | None, axes: Floats, hair: float) -> float:
        """Returns the top of any thin solid that lies on an anchor, whose depth would hide shadows under it."""
        tops = [0.0]
        for number in self.members[name]:
            item = self._project.items[number]
            is_early = item.effect and item.effect.queue < TRANSPARENT_QUEUE
            if not item.shadow and (is_early or (item.solid and not item.solid.is_occluder)):
                corners = axes.T @ self.start.worlds[number] @ item.extent @ BOX_CORNERS.T
                if (top := corners[2].max()) <= min(hair, LOW * np.ptp(corners[:2], axis=1).min()):
                    tops.append(float(top))
        return max(tops)

    def _rugs(self, ground: Ground) -> tuple[int, ...]:
        """Returns the level quads, and the solids, whose top is ever at a ground. Glows take no shadow."""
        heights = self._timeline.corners @ ground.matrix[:3, 2] - ground.matrix[:3, 3].sum()
        rugs = []
        for number in sorted(self.members[ground.anchor]):
            item, own = self._project.items[number], heights[:, number]
            is_glow = item.quad and item.quad.blend in ("add", "screen")
            if item.helper or not item.visual or is_glow or (item.solid and item.solid.is_occluder):
                continue
            tops = own.max(axis=1)
            lowest = own.min(axis=1) if item.is_flat else tops
            if ((tops <= ground.hair) & (lowest >= -_DEEPEST_RUG * ground.hair)).any():
                rugs.append(number)
        return tuple(rugs)

    def _is_painted(self, ground: Ground) -> bool:
        """Says whether a ground with no anchor is in a picture of a place, which stands behind its casters."""
        if ground.anchor:
            return False
        corners, items = self._timeline.corners[0], self._project.items
        casters, height = corners[ground.shadows], ground.matrix[1, 3]
        return any(
            items[number].quad
            and not items[number].shadow
            and corners[number, :, 2].max() < casters[..., 2].min()
            and corners[number, :, 1].min() < height - ground.hair
            and np.ptp(corners[number, :, 0]) > np.ptp(casters[..., 0], axis=1).max()
            for number in self.members[None]
        )

    def _levels(self, shadows: list[int]) -> list[tuple[float, float, list[int]]]:
        """Returns the grounds of what has no anchor: each one's height, its hair and its shadows.

        A figure's ground is the floor under it. With none, `_open_ground` finds one.
        """
        project, corners = self._project, self._timeline.corners
        figures: dict[int, list[int]] = defaultdict(list)
        for number in shadows:
            *_, outermost = (at for at in project.lineage(number) if project.items[at].shadow)
            figures[outermost].append(number)
        floors = [
            _Floor(box[:, 1].max(), box.min(axis=0), box.max(axis=0), number)
            for number, box in enumerate(corners[0])
            if _is_a_floor(project, number, corners[:, number])
        ]
        found: list[tuple[float, float, list[int]]] = []
        for numbers in sorted(figures.values(), key=lambda each: corners[:, each, :, 1].min()):
            own, first = corners[:, numbers], corners[0, numbers].reshape(-1, 3)
            feet, middle = own[..., 1].min(), first.mean(axis=0)
            sides = np.ptp(own, axis=(1, 2)).max(axis=0)
            casters = {project.items[number].parent for number in numbers}
            under = [
                floor.height
                for floor in floors
                if floor.number not in casters and floor.is_under(middle, feet + _SUNK * sides[1])
            ]
            lowest = min((height for height, _, _ in found), default=None)
            height = float(max(under, default=_open_ground(feet, sides, lowest)))
            found.append((height, _HAIR * float(sides.max()), numbers))
            if not under:  # What hovers over a figure shares its ground.
                floors.append(_Floor(height, middle - sides.max() / 2, middle + sides.max() / 2))
        return _merged(sorted(found))


class _Floor(NamedTuple):
    """A level rectangle that figures with no anchor can stand on."""

    height: float
    low: Floats
    high: Floats
    number: int | None = None  # its item's

    def is_under(self, point: Floats, highest: float) -> bool:
        return bool(
            self.height <= highest and ((self.low <= point) & (point <= self.high))[::2].all()
        )


def _open_ground(feet: float, sides: Floats, lowest: float | None) -> float:
    """Returns the height of the ground for a caster with no floor under it.

    `feet` is the lowest that it ever comes, and `lowest` the lowest ground of the casters below it.
    """
    height = sides[1]
    if lowest is not None:
        return lowest if feet - lowest > _HOVERING * height else feet
    # A figure may stand anywhere, so only a wide thing that is far above Y = 0 is taken to hover.
    return 0 if feet > height and height <= 1.001 * sides[::2].max() else feet


def _is_level(anchor: Anchor | None) -> bool:
    """Says whether an anchor's light is reckoned from its XZ plane. A face or a hand has no surface."""
    return not anchor or isinstance(anchor, BodyAnchor) or anchor.up_axis == 1


def _is_a_floor(project: Project, number: int, corners: Floats) -> bool:
    """Says whether an item with no anchor is a level quad or box that keeps its height."""
    item, heights = project.items[number], corners[..., 1]
    is_elsewhere = item.anchor or item.screen
    if is_elsewhere or item.helper or not item.visual or (item.solid and item.solid.source):
        return False
    is_on_top = heights > heights.max() - 1e-3 * np.ptp(corners[0], axis=0).max()
    return bool((is_on_top.sum(axis=1) >= (8 if item.is_flat else 4)).all())


def _merged(levels: list[tuple[float, float, list[int]]]) -> list[tuple[float, float, list[int]]]:
    """Joins each level to the one below if that is within a hair, so that their shadows do not add up."""
    reach = 1
    while True:
        merged = levels[:1]
        for height, hair, numbers in levels[1:]:
            below, widest, others = merged[-1]
            if height - below <= reach * max(hair, widest, 1e-9):
                merged[-1] = below, max(hair, widest), others + numbers
            else:
                merged.append((height, hair, numbers))
        if len(merged) <= _MOST_LEVELS:
            return merged
        reach *= 2


def _without_pop_in(project: Project) -> Project:
    """Returns the project without `pop-in`, whose overshoot is not where a figure's feet rest."""
    items = list(project.items)
    for number, item in enumerate(items):
        if item.spec.motion.pop_in:
            motion = item.spec.motion.model_copy(update={"pop_in": None})
            items[number] = replace(item, spec=item.spec.model_copy(update={"motion": motion}))
    return replace(project, items=items)


def _basis(first: Floats, second: Floats) -> Floats:
    """Returns the rotation whose first two columns are along these, which are square to each other."""
    axes, matrix = np.column_stack([first, second, cross(first, second)]), np.eye(4)
    matrix[:3, :3] = axes / np.linalg.norm(axes, axis=0)
    return matrix
