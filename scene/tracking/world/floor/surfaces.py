"""Finds an anchor's plane in a shot, by the user's choices first and then by the picture."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scene.model.geometry.lens import Lens
from scene.model.geometry.surfaces import spot, surface_distance
from scene.model.geometry.transforms import Floats, rotation_matrix, rotations_by
from scene.model.schema import PlaneAnchor
from scene.tracking.world.shot import Shot
from scene.tracking.world.solve.camera import Pose, lengths, unit
from scene.tracking.world.working_view import FLIP

from .layers import Layer, layers
from .rectangles import locate_rectangle

_FEWEST_POINTS = 12
_WALL_TURNS = np.radians(np.arange(-80, 81, 2.0))


class Surface(NamedTuple):
    """A plane in the map. Its distance is None if no points measure it."""

    normal: Floats
    distance: float | None = None  # from the first camera, in the map's units


class PickRay(NamedTuple):
    """The ray through a pixel that the user picked, in the map's axes."""

    frame: int
    eye: Floats  # the camera's centre relative to the first camera's, in the map's units
    ray: Floats


@dataclass(frozen=True)
class PlaneFinder:
    """Finds planes and directions in one solved shot."""

    shot: Shot
    lens: Lens
    frame_at: Callable[[float], int | None]  # the frame at a time; None if that is in another shot

    @property
    def first(self) -> Pose:
        return Pose(self.shot.rotations[0], self.shot.centres[0])

    def camera_for(self, anchor: PlaneAnchor) -> Pose | None:
        """Returns the camera at the anchor's `time`, which its angles and points describe."""
        frame = self.frame_at(anchor.time) if self.shot.structure else 0
        return None if frame is None else self.shot.pose_at(frame)

    def pick_rays(self, picks: Iterable[tuple[float, float, float]]) -> list[PickRay]:
        """Returns a ray for each pick of (seconds, x, y) that falls in this shot."""
        found = []
        for seconds, *pixel in picks:
            if (frame := self.frame_at(seconds)) is not None:
                rotation, centre = self.shot.pose_at(frame)
                ray = FLIP * self.lens.rays(np.array(pixel)) @ rotation
                found.append(PickRay(frame, centre - self.first.centre, ray))
        return found

    def points_round(self, line: PickRay) -> Floats:
        """Returns the points that are in view in a pick's frame, relative to that frame's camera."""
        if not (structure := self.shot.structure):
            return np.zeros((0, 3))
        in_view = structure.points[structure.seen_near(line.frame)]
        return np.asarray(in_view - self.first.centre - line.eye)

    def given_up(self, anchor: PlaneAnchor) -> Floats | None:
        """Returns the up that the anchor's own keys give, or None if it has to be estimated."""
        camera = self.camera_for(anchor)
        if anchor.plane == "floor" and (picked := self._through_three(anchor)):
            return picked.normal
        if camera and anchor.points:
            axes = locate_rectangle(anchor, self.lens)[0][:3, :3]
            return np.asarray(FLIP * axes[:, 2 if anchor.plane == "floor" else 1] @ camera.rotation)
        if camera and (anchor.gives("tilt", "roll") or not self.shot.structure):
            up_in_camera = rotation_matrix((-anchor.tilt, 0, anchor.roll))[1]
            return np.asarray(FLIP * up_in_camera @ camera.rotation)
        return None

    def facing(self, anchor: PlaneAnchor, up: Floats) -> Floats:
        """Returns the level direction toward the camera, turned by the anchor's `turn`."""
        _, down, forward = (self.camera_for(anchor) or self.first).rotation
        # When the camera looks straight down, only the top of the picture says where ahead is.
        ahead = forward + down * (forward @ up) * (abs(forward @ up) > 0.95)
        back = -unit(ahead - up * (ahead @ up))
        return np.asarray(rotations_by(up * np.radians(anchor.turn)) @ back)

    def surface(self, anchor: PlaneAnchor, up: Floats, held: Surface | None) -> Surface:
        """Returns an anchor's surface.

        It stays on the layer that it `held` before, while that is full enough.
        """
        if picked := self._through_three(anchor):
            return picked
        lines, camera = self.pick_rays(anchor.through), self.camera_for(anchor)
        normal = up if anchor.plane == "floor" else self.facing(anchor, up)
        if camera and anchor.points:
            normal = FLIP * locate_rectangle(anchor, self.lens)[0][:3, 2] @ camera.rotation
            corners = np.array(anchor.points)
            inside = (3 * corners + corners.mean(axis=0)) / 4
            lines = lines or self.pick_rays((anchor.time, x, y) for x, y in inside)
        elif anchor.plane == "wall" and not (camera and anchor.gives("turn")):
            normal = self._wall_normal(normal, up, lines)
        distances = [
            distance - line.eye @ normal
            for line in lines
            if (distance := surface_distance(self.points_round(line), line.ray, normal))
        ]
        if distances:
            return Surface(normal, float(np.median(distances)))
        layer = self.fullest_layer(normal, near=held.distance if held else None)
        return Surface(normal, layer.distance if layer else None)

    def fullest_layer(
        self, normal: Floats, line: PickRay | None = None, near: float | None = None
    ) -> Layer | None:
        """Returns the fullest layer across `normal`, preferring one at about the distance `near`.

        The points along `line`, or else in the middle of the first picture, count most.
        """
        structure = self.shot.structure
        if not structure or len(structure.points) < _FEWEST_POINTS:
            return None
        eye, ray = (line.eye, unit(line.ray)) if line else (np.zeros(3), self.first.rotation[2])
        points = structure.points - self.first.centre - eye
        nearness = np.exp(-((lengths(unit(points) - ray) / (0.12 if line else 0.35)) ** 2))
        weights = structure.weights() * (nearness + (0.01 if line else 0.3))
        found = layers(points, weights, normal, 3 if near else 1)
        same = [each for each in found if near and abs(each.distance / near - 1) < 0.1]
        return next((each for each in same + found if each.share > found[0].share / 2.5), None)

    def _wall_normal(self, facing: Floats, up: Floats, lines: list[PickRay]) -> Floats:
        def fullness(normal: Floats) -> float:
            layer = self.fullest_layer(normal, lines[0] if lines else None)
            return (layer.share if layer else 1e-6) * (2 + float(normal @ facing))

        best = max(rotations_by(up * _WALL_TURNS[:, None]) @ facing, key=fullness)
        return np.asarray(max(rotations_by(up * _WALL_TURNS[:, None] / 50) @ best, key=fullness))

    def _through_three(self, anchor: PlaneAnchor) -> Surface | None:
        """Returns the plane through the anchor's picks, if three or more of them land on measured points."""
        lines = self.pick_rays(anchor.through)
        ends = [(line, spot(self.points_round(line), line.ray)) for line in lines]
        spots = np.array([line.eye + end for line, end in ends if end is not None])
        if len(spots) < 3:
            return None
        middle = spots.mean(axis=0)
        _, spreads, axes = np.linalg.svd(spots - middle)
        if spreads[1] < 0.05 * spreads[0] + 1e-9:
            return None  # The picks are in a row, which gives no slope.
        normal = axes[2] * np.sign(axes[2] @ (ends[0][0].eye - middle))
        return Surface(normal, float(-middle @ normal))
