"""The geometry of the move, rotate and scale handles. Each drags exactly one of the scene's values."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from scene.model.geometry.transforms import (
    Floats,
    angles_of,
    nearest_rotation,
    rotation_matrix,
    rotations_by,
)
from scene.model.picking import Point, ScreenCamera

Mode = Literal["position", "rotation", "scale"]

FREE = 3  # the handle in the middle
_REACH_PIXELS = 80
_GRAB_PIXELS = 9
_SNAP_DEGREES, _SNAP_SCALE = 15, 0.1


class Placement(NamedTuple):
    """An object's current transform. On a tracked anchor, `parent` changes with every frame."""

    parent: Floats
    position: Floats
    rotation: Floats
    scale: Floats
    ground: int | None  # the axis that sticks out of its anchor, if it is on one
    unit: float  # a length that suits it, for snapping
    anchor: Floats | None = None  # the space whose axes the rings have, or None for its own
    is_flat: bool = False  # whether it is on the screen, where Z neither moves nor scales anything

    @property
    def centre(self) -> Floats:
        """The object's position in the world."""
        return np.asarray(self.parent[:3, :3] @ self.position + self.parent[:3, 3])

    def frame(self, mode: Mode) -> Floats:
        """Returns the handles' axes in the world, as columns."""
        axes = self.parent[:3, :3]
        if mode == "rotation":
            own = nearest_rotation(axes) @ rotation_matrix(self.rotation)
            return own if self.anchor is None else nearest_rotation(self.anchor[:3, :3])
        axes = axes @ rotation_matrix(self.rotation) if mode == "scale" else axes
        return np.asarray(axes / np.maximum(np.linalg.norm(axes, axis=0), 1e-12))


def handles(mode: Mode, placement: Placement, eye: ScreenCamera) -> dict[int, Floats]:
    """Returns each handle as a polyline in the window, by its axis or FREE."""
    centre = placement.centre
    if eye.depth(centre) <= 0 or not np.linalg.det(placement.parent):
        return {}
    reach = _REACH_PIXELS * eye.pixel_size(centre)
    frame, lines = placement.frame(mode), {}
    for axis in range(3):
        if placement.is_flat and (axis == 2) != (mode == "rotation"):
            continue
        if mode == "rotation":
            angles = np.linspace(0, 2 * np.pi, 49)[:, None]
            ring = np.cos(angles) * frame[:, axis - 2] + np.sin(angles) * frame[:, axis - 1]
            lines[axis] = eye.to_screen(centre + reach * (0.8 + 0.1 * axis) * ring)
        else:
            line = eye.to_screen(centre + reach * np.outer((0.2, 1), frame[:, axis]))
            # An axis that points at the eye cannot be dragged along.
            if np.linalg.norm(line[1] - line[0]) > 12:
                lines[axis] = line
    middle = {} if mode == "rotation" else {FREE: eye.to_screen(np.array([centre, centre]))}
    return middle | lines


def handle_at(lines: dict[int, Floats], pointer: Point) -> int | None:
    """Returns the handle nearest to the pointer, if one is within reach."""
    distances = {}
    for handle, line in lines.items():
        along, offset = np.diff(line, axis=0), pointer - line[:-1]
        squares = np.maximum((along * along).sum(axis=1), 1e-9)
        share = np.clip((offset * along).sum(axis=1) / squares, 0, 1)
        distances[handle] = np.linalg.norm(offset - share[:, None] * along, axis=1).min()
    nearest = min(distances, key=distances.__getitem__, default=None)
    return nearest if nearest is not None and distances[nearest] < _GRAB_PIXELS else None


@dataclass
class Drag:
    """A drag of one handle. `start` is the dragged property's value when it began."""

    mode: Mode
    handle: int
    start: Floats
    _normal: int = 2
    _grabbed: Floats | None = None
    _turned: float = 0.0
    _axis: Floats | None = None  # the ring's axis when it was grabbed, in the parent's space

    def value(
        self, placement: Placement, eye: ScreenCamera, pointer: Point, *, snap: bool
    ) -> Floats:
        """Returns the property's value with the pointer here. The first call marks the grab."""
        if self.mode == "rotation":
            self._turned += self._turn(placement, eye, pointer)
            snapped = round(self._turned / _SNAP_DEGREES) * _SNAP_DEGREES
            return self._turned_by(snapped if snap else self._turned)
        drag = self._moved if self.mode == "position" else self._scaled
        value, step = drag(placement, eye, pointer)
        changed = value != self.start
        if snap:
            value = np.where(changed, np.round(value / step) * step, value)
        return np.where(changed, np.round(value, 4), self.start)

    def applied_to(self, value: Floats, own: Placement, other: Placement, start: Floats) -> Floats:
        """Returns the result of the same change on another selected object, whose value was `start`."""
        if self.mode == "scale":
            return np.asarray(np.round(start * value / np.where(self.start, self.start, 1), 4))
        to_other = np.linalg.pinv(other.parent[:3, :3]) @ own.parent[:3, :3]
        if self.mode == "position":
            return np.asarray(np.round(start + to_other @ (value - self.start), 4))
        axes = nearest_rotation(to_other)
        turn = rotation_matrix(value) @ rotation_matrix(self.start).T
        return angles_of(axes @ turn @ axes.T @ rotation_matrix(start), start).round(1)

    def _turned_by(self, degrees: float) -> Floats:
        """Returns the Euler angles after a turn. Small steps keep them from wrapping round at 180 degrees."""
        assert self._axis is not None
        first, angles = rotation_matrix(self.start), self.start
        for step in np.linspace(0, math.radians(degrees), int(abs(degrees) / 60) + 2)[1:]:
            angles = angles_of(rotations_by(self._axis * step) @ first, angles)
        return angles.round(1)

    def _moved(
        self, placement: Placement, eye: ScreenCamera, pointer: Point
    ) -> tuple[Floats, float]:
        """Returns the dragged position, and the step that it snaps to."""
        to_parent = np.linalg.inv(placement.parent)
        origin = to_parent[:3] @ (*eye.position, 1) - self.start
        ray = to_parent[:3, :3] @ eye.direction(pointer)
        ray /= np.linalg.norm(ray)
        if self._grabbed is None:
            slides = placement.ground is not None and abs(ray[placement.ground]) > 0.15
            self._normal = placement.ground or 0 if slides else int(np.abs(ray).argmax())
        if self.handle == FREE:
            depth = -origin[self._normal] / (ray[self._normal] or 1e-9)
            point = origin + np.clip(depth, 0, 50 * np.linalg.norm(origin)) * ray
            point[self._normal] = 0
        else:
            lean = ray[self.handle]
            along = (origin[self.handle] - lean * (origin @ ray)) / max(1 - lean**2, 1e-3)
            point = np.eye(3)[self.handle] * along
        self._grabbed = point if self._grabbed is None else self._grabbed
        step = 10.0 ** math.floor(math.log10(placement.unit / 4))
        return self.start + (point - self._grabbed), step

    def _turn(self, placement: Placement, eye: ScreenCamera, pointer: Point) -> float:
        """Returns the degrees that the ring has turned since the last call."""
        frame, axis = placement.frame("rotation"), self.handle
        if self._axis is None:
            self._axis = nearest_rotation(placement.parent[:3, :3]).T @ frame[:, axis]
        toward = eye.position - placement.centre
        facing = frame[:, axis] @ toward / np.linalg.norm(toward)
        offset = (pointer - eye.to_screen(placement.centre)) * (1, -1)
        before = offset if self._grabbed is None else self._grabbed
        self._grabbed = offset
        if abs(facing) > 0.25:
            cross = before[0] * offset[1] - before[1] * offset[0]
            turn = math.atan2(cross, before @ offset) * np.sign(facing)
        else:  # Seen edge on, the ring is pushed along like a wheel.
            rim = (eye.view[:3, :3] @ np.cross(frame[:, axis], toward))[:2]
            turn = (offset - before) @ rim / np.linalg.norm(rim) / _REACH_PIXELS
        return math.degrees(turn)

    def _scaled(
        self, placement: Placement, eye: ScreenCamera, pointer: Point
    ) -> tuple[Floats, float]:
        """Returns the dragged scale, and the step that it snaps to."""
        offset = pointer - eye.to_screen(placement.centre)
        self._grabbed = offset if self._grabbed is None else self._grabbed
        if self.handle == FREE:
            factor = 2 ** ((offset - self._grabbed) @ (1, -1) / (1.5 * _REACH_PIXELS))
            return self.start * factor, _SNAP_SCALE
        stretch = max(float(offset @ self._grabbed / (self._grabbed @ self._grabbed)), 0.02)
        return np.where(np.arange(3) == self.handle, self.start * stretch, self.start), _SNAP_SCALE
