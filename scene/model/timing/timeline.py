"""Places every item, as a pure function of the project, the objects' clocks and the anchors."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scene.model.geometry.transforms import (
    BOX_CORNERS,
    Floats,
    Viewpoint,
    compose,
    cross,
    framing,
    triple,
)
from scene.model.item import Item
from scene.model.project import Project
from scene.model.schema.keyframes import GRADES
from scene.model.screen import flattened
from scene.model.video.clip import TIME_EPSILON

from .director import ClockStates, Director
from .keyframes import Track
from .motion import offset

DEFAULT_FOV = 60.0
_SIDE_MARGIN = 1.05
_UP = np.array([0.0, 1, 0])
ANIMATED = ("position", "rotation", "scale", "opacity", *GRADES)
_SCALARS = ("opacity", "exposure", "saturation")
# The matrices that objects are placed from, by an anchor's name, or by None for the world.
Origins = Mapping[str | None, Floats]


@dataclass(frozen=True)
class SceneState:
    """The state of every item, in the project's order. A pinned item's world is screen space."""

    parents: Floats  # from the space of each item's position to the world
    worlds: Floats  # from each object to the world
    shapes: Floats  # from the unit quad or box to the world
    opacities: Floats  # 0 while an item is not showing
    elapsed: Floats  # the seconds on each item's clock
    # The factors of each item's grade, its ancestors' included: R, G, B, saturation and light.
    grades: Floats


class Timeline:
    """Turns the director's clocks into matrices and opacities, and gives the scene's camera."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.director = Director(project)
        items = project.items
        self._clock_of = np.array(self.director.clock_of, int)
        self._rest = {
            name: np.array([getattr(item.spec, name) for item in items], float).reshape(
                (len(items),) if name in _SCALARS else (len(items), 3)
            )
            for name in ANIMATED
        }
        self._tracks = [
            (index, name, track)
            for index, item in enumerate(items)
            for name in ANIMATED
            if (track := Track(item.spec.keyframes, name, item.spec.repeat))
        ]
        self._moving = np.array([bool(item.waves) for item in items], bool)
        keys, repeat = project.scene.camera.keyframes, project.scene.camera.repeat
        self._camera_tracks = {
            name: Track(keys, name, repeat) for name in ("position", "look_at", "fov")
        }
        self._shapes = np.array([item.shape for item in items]).reshape(-1, 4, 4)
        self._lifetimes = np.array([item.lifetime for item in items]).reshape(-1, 2) - TIME_EPSILON
        self._roots: dict[str | None, list[int]] = {}
        for index, item in enumerate(items):
            if item.is_root and not item.screen:
                self._roots.setdefault(item.anchor, []).append(index)
        self._unanchored = np.array([not (item.anchor or item.screen) for item in items], bool)
        self._pinned = np.flatnonzero([bool(item.screen) for item in items])
        self._pin_places: tuple[object, Floats] = None, np.zeros(0)
        depths = np.array([len(list(project.lineage(index))) for index in range(len(items))])
        self._by_depth = [np.flatnonzero(depths == depth) for depth in sorted(set(depths))]
        self._parents = np.array([item.parent or 0 for item in items], int)
        self._follows = np.array([not item.is_root for item in items], bool)
        self._billboards = [
            (turn, np.array([item.spec.billboard == kind for item in items], bool))
            for kind, turn in ((True, _facing), ("upright", _facing_upright))
        ]
        self._locals = self._local_matrices(self._rest)
        self._grades = self._graded(self._rest)
        self._has_keyed_grades = any(name in GRADES for _, name, _ in self._tracks)
        self._framings: dict[tuple[float, float, bool], Viewpoint] = {}
        self._points: dict[bool, Floats] = {}
        self._narrowest: dict[float | None, float] = {}

    def at(
        self,
        clock_states: ClockStates,
        origins: Origins | None = None,
        camera: Floats | None = None,
        aspect: float | None = None,
    ) -> SceneState:
        """Returns the state of every item at those clocks.

        Anchors that `origins` leaves out rest at the origin. `camera` is the matrix from the camera
        to the world, which billboards face. `aspect` is the screen's, and the output's when left out.
        """
        elapsed = np.array(clock_states.elapsed, float)[self._clock_of]
        values, local = self._rest, self._locals
        if self._tracks:
            values = {name: rest.copy() for name, rest in self._rest.items()}
            for index, name, track in self._tracks:
                values[name][index] = track.at(elapsed[index])
            local = self._local_matrices(values)
        parents = np.tile(np.eye(4), (len(local), 1, 1))
        for anchor, matrix in (origins or {}).items():
            if anchor is not None:
                parents[self._roots.get(anchor, [])] = matrix
        shapes = self._shapes.copy() if self._project.counting else self._shapes
        for index, counting in self._project.counting.items():
            shapes[index, [0, 1], [0, 1]] = counting.at(clock_states.counters).size
        if pins := self._project.pins:
            parents[[*pins], :2, 3] = self._pinned_places(shapes, aspect)
        worlds = np.empty_like(parents)
        opacities = values["opacity"] * self.are_showing(clock_states)
        for depth, members in enumerate(self._by_depth):
            if depth:
                following = members[self._follows[members]]
                parents[following] = worlds[self._parents[following]]
                opacities[members] *= opacities[self._parents[members]]
            worlds[members] = parents[members] @ local[members]
            if camera is not None:
                for turn, applies in self._billboards:
                    if len(chosen := members[applies[members]]):
                        worlds[chosen, :3, :3] = turn(worlds[chosen], camera)
            if len(chosen := members[self._moving[members]]):
                worlds[chosen] = worlds[chosen] @ self._motions(chosen, elapsed, values["scale"])
        # The world's own origin is a warp for the lens. It comes last, so that it resizes no billboard.
        if origins and None in origins:
            for matrices in (parents, worlds):
                matrices[self._unanchored] = origins[None] @ matrices[self._unanchored]
        grades = self._graded(values) if self._has_keyed_grades else self._grades
        shapes = worlds @ shapes
        if pins:
            shapes[self._pinned] = flattened(shapes[self._pinned])
        return SceneState(parents, worlds, shapes, opacities, elapsed, grades)

    def are_showing(self, clock_states: ClockStates, within: float = 0) -> NDArray[np.bool_]:
        """Says whether each item's clock lets it show, now or `within` so many seconds if nothing changes."""
        first = last = np.array(clock_states.elapsed, float)[self._clock_of]
        if within:
            last = first + within * np.array(clock_states.running, bool)[self._clock_of]
        is_alive = (last >= self._lifetimes[:, 0]) & (first < self._lifetimes[:, 1])
        return np.asarray(is_alive & np.array(clock_states.showing, bool)[self._clock_of])

    def viewpoint(self, time: float, aspect: float, lens_fov: float | None = None) -> Viewpoint:
        """Returns the scene's camera, or one that frames everywhere that the objects ever reach.

        This is the one rule of framing. The exports sample it over the shapes of screens.
        """
        if lens_fov and self._project.is_on_the_web:  # A page frames by the lens that was exported.
            lens_fov = self._project.backdrop_lens.cropped(aspect).fov
        camera, given = self._project.scene.camera, self._given_camera(time, lens_fov)
        if camera.position is not None or self._camera_tracks["position"]:
            widening = max(self._narrowest_aspect(aspect, lens_fov) / aspect, 1)
            return given.widened(widening) if widening > 1 else given
        points = self._framed_points(lens_fov is not None)
        key = camera.fov or lens_fov or DEFAULT_FOV, aspect, lens_fov is not None
        if key not in self._framings:
            self._framings = {key: framing(points, key[0], aspect, camera.look_at)}
        framed = self._framings[key]
        look_at = given.look_at if self._camera_tracks["look_at"] else framed.look_at
        return Viewpoint(framed.position, look_at, given.fov)

    def reach(self, chosen: Callable[[Item], object]) -> Floats:
        """Returns the eight corners of each chosen object, sampled over their keyframes and motions."""
        items = self._project.items
        in_world = (at for at, it in enumerate(items) if it.visual and not (it.helper or it.screen))
        numbers = [at for at in in_world if chosen(items[at])]
        if not numbers:
            return np.zeros((0, 3))
        boxes = self.corners[:, numbers]
        moved = boxes[1:][(boxes[1:] != boxes[0]).any(axis=(2, 3))]
        # Framing reads one axis at a time, which is several times as fast in this order.
        return np.asfortranarray(np.concatenate([boxes[0], moved]).reshape(-1, 3))

    def _pinned_places(self, shapes: Floats, aspect: float | None) -> Floats:
        """Returns the origin of each pinned root's parent space, which moves only with these arguments."""
        aspect = aspect or self._project.aspect
        if self._pin_places[0] != (key := (shapes[self._pinned].tobytes(), aspect)):
            pins = self._project.pins.values()
            self._pin_places = (
                key,
                np.array([pin.point(aspect) + pin.offset(shapes) for pin in pins]),
            )
        return self._pin_places[1]

    def _given_camera(self, time: float, lens_fov: float | None) -> Viewpoint:
        position, look_at, fov = (
            track.at(time) if track else getattr(self._project.scene.camera, name)
            for name, track in self._camera_tracks.items()
        )
        position, look_at = ((0, 0, 0) if each is None else each for each in (position, look_at))
        return Viewpoint(triple(position), triple(look_at), float(fov or lens_fov or DEFAULT_FOV))

    def _framed_points(self, tracked: bool) -> Floats:
        """Returns the corners of what the scene's camera places, which a tracked anchor's objects are not."""
        if tracked not in self._points:
            self._points[tracked] = self.reach(lambda item: not (tracked and item.anchor))
        return self._points[tracked]

    def _narrowest_aspect(self, aspect: float, lens_fov: float | None) -> float:
        """Returns the narrowest screen on which a phone loses no object that the scene's own frame shows."""
        designed = self._project.designed_aspect
        if not designed or aspect >= designed:
            return 0
        if lens_fov not in self._narrowest:
            boxes, needed = self._framed_points(lens_fov is not None).reshape(-1, 8, 3), 0.0
            keyed = [time for track in self._camera_tracks.values() for time in track.times]
            for time in {*keyed, *np.linspace(0, max(keyed, default=0), 16)}:
                needed = max(needed, self._given_camera(time, lens_fov).aspect_for(boxes, designed))
            self._narrowest[lens_fov] = min(_SIDE_MARGIN * needed, designed)
        return self._narrowest[lens_fov]

    def _local_matrices(self, values: dict[str, Floats]) -> Floats:
        """Returns each item's matrix in its parent's space, without the scale if it has a motion.

        `_motions` applies that scale inside the motion, so a stretched object spins without shearing.
        """
        scales = np.where(self._moving[:, None], 1, values["scale"])
        return compose(values["position"], values["rotation"], scales)

    def _graded(self, values: dict[str, Floats]) -> Floats:
        grades = np.column_stack([values["tint"], values["saturation"], 2 ** values["exposure"]])
        for members in self._by_depth[1:]:
            grades[members] *= grades[self._parents[members]]
        return grades

    def _motions(self, numbers: NDArray[np.intp], elapsed: Floats, scales: Floats) -> Floats:
        items = self._project.items
        lift, turn, growth = np.transpose(
            [offset(items[at].waves, elapsed[at] - items[at].delay) for at in numbers.tolist()]
        )[..., None]
        return compose(lift * _UP, turn * _UP, growth * scales[numbers])

    @cached_property
    def corners(self) -> Floats:
        """The eight corners of each item's reach, at times that cover its keyframes and motions."""
        return self.corners_facing(None)

    def worlds_at(self, elapsed: float, camera: Floats | None = None) -> Floats:
        """Returns each item's matrix to the world, if every clock reads `elapsed`."""
        count = len(self.director.clocks)
        return self.at(ClockStates([elapsed] * count, [], [True] * count), camera=camera).worlds

    def corners_facing(self, camera: Floats | None) -> Floats:
        """Returns `corners`, with billboards turned to a camera. Anchors rest at the origin."""
        items = self._project.items
        keyed = sorted({time for _, _, track in self._tracks for time in track.times})
        # Between keyframes, a turning quad can reach further than at either of them.
        between = np.linspace(0, keyed[-1], 16).tolist() if keyed else [0.0]
        cycles = {(item.delay, wave.period) for item in items for wave in item.waves.values()}
        between += [
            start + period * at / 8 for start, period in sorted(cycles)[:16] for at in range(1, 9)
        ]
        boxes = np.array([item.extent for item in items]) @ BOX_CORNERS.T
        worlds = (
            self.worlds_at(time, camera) for time in {*keyed[:: len(keyed) // 64 + 1], *between}
        )
        return np.array([(world @ boxes).swapaxes(1, 2)[..., :3] for world in worlds])


def _facing(worlds: Floats, camera: Floats) -> Floats:
    """Returns the camera's axes, at each object's own scale."""
    return np.asarray(camera[:3, :3] * np.linalg.norm(worlds[:, :3, :3], axis=1, keepdims=True))


def _facing_upright(worlds: Floats, camera: Floats) -> Floats:
    """Returns each object's axes, turned about its own Y so that +Z is toward the camera."""
    axes = worlds[:, :3, :3]
    scales = np.linalg.norm(axes, axis=1, keepdims=True)
    up = axes[..., 1] / np.maximum(scales[..., 1], 1e-12)
    right = cross(up, camera[:3, 3] - worlds[:, :3, 3])
    lengths = np.linalg.norm(right, axis=1, keepdims=True)
    right /= np.maximum(lengths, 1e-9)
    turned = np.stack([right, up, cross(right, up)], axis=2) * scales
    return np.where(lengths[..., None] > 1e-9, turned, axes)
