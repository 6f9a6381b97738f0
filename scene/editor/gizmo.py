"""The geometry of the move, rotate and scale handles. Each drags exactly one of the scene's values."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from scene.model.geometry.transforms import Floats, rotation_matrix
from scene.model.picking import Eye, Point

Mode = Literal["position", "rotation", "scale"]

FREE = 3  # the handle in the middle
_REACH_PIXELS = 80
_GRAB_PIXELS = 9
_SNAP_DEGREES, _SNAP_SCALE = 15, 0.1


class Placement(NamedTuple):
    """An object as it is now. On a tracked anchor, `parent` changes with every frame."""

    parent: Floats
    position: Floats
    rotation: Floats
    scale: Floats
    ground: int | None  # the axis that sticks out of its anchor, if it is on one
    unit: float  # a length that suits it, for snapping

    @property
    def centre(self) -> Floats:
        return np.asarray(self.parent[:3, :3] @ self.position + self.parent[:3, 3])

    def frame(self, mode: Mode, axis: int) -> Floats:
        """The space whose `axis` a handle works about. R = Ry Rx Rz, so the rings are a gimbal."""
        turns = {"position": (0, 0, 0), "scale": (1, 1, 1)}.get(mode) or (
            (0, 1, 0),
            (0, 0, 0),
            (1, 1, 0),
        )[axis]
        axes = self.parent[:3, :3] @ rotation_matrix(self.rotation * turns)
        return np.asarray(axes / np.maximum(np.linalg.norm(axes, axis=0), 1e-12))


def handles(mode: Mode, placement: Placement, eye: Eye) -> dict[int, Floats]:
    """Each handle as a line through window pixels."""
    centre = placement.centre
    if eye.depth(centre) <= 0 or not np.linalg.det(placement.parent):
        return {}
    reach = _REACH_PIXELS * eye.pixel_size(centre)
    lines = {}
    for axis in range(3):
        frame = placement.frame(mode, axis)
        if mode == "rotation":
            angles = np.linspace(0, 2 * np.pi, 49)[:, None]
            ring = np.cos(angles) * frame[:, axis - 2] + np.sin(angles) * frame[:, axis - 1]
            lines[axis] = eye.to_screen(centre + reach * (0.8 + 0.1 * axis) * ring)
        else:
            line = eye.to_screen(centre + reach * np.outer((0.2, 1), frame[:, axis]))
            # An axis that points at the eye cannot be dragged along.
            if np.linalg.norm(line[1] - line[0]) > 12:
                lines[axis] = line
    return (
        lines if mode == "rotation" else {FREE: eye.to_screen(np.array([centre, centre]))} | lines
    )


def handle_at(lines: dict[int, Floats], pointer: Point) -> int | None:
    distances = {}
    for handle, line in lines.items():
        along, offset = np.diff(line, axis=0), pointer - line[:-1]
        share = np.clip(
            (offset * along).sum(axis=1) / np.maximum((along * along).sum(axis=1), 1e-9), 0, 1
        )
        distances[handle] = np.linalg.norm(offset - share[:, None] * along, axis=1).min()
    nearest = min(distances, key=distances.__getitem__, default=None)
    return nearest if nearest is not None and distances[nearest] < _GRAB_PIXELS else None


@dataclass
class Drag:
    mode: Mode
    handle: int
    start: Floats
    _normal: int = 2
    _grabbed: Floats | None = None
    _turned: float = 0.0

    def value(self, placement: Placement, eye: Eye, pointer: Point, *, snap: bool) -> Floats:
        """The first call is the grab."""
        drag = {"position": self._moved, "rotation": self._rotated, "scale": self._scaled}[
            self.mode
        ]
        value, step = drag(placement, eye, pointer)
        changed = value != self.start
        if snap:
            value = np.where(changed, np.round(value / step) * step, value)
        return np.where(changed, np.round(value, 1 if self.mode == "rotation" else 4), self.start)

    def _moved(self, placement: Placement, eye: Eye, pointer: Point) -> tuple[Floats, float]:
        to_parent = np.linalg.inv(placement.parent)
        origin = to_parent[:3] @ (*eye.position, 1) - self.start
        ray = to_parent[:3, :3] @ eye.direction(pointer)
        ray /= np.linalg.norm(ray)
        if self._grabbed is None:
            slides = placement.ground is not None and abs(ray[placement.ground]) > 0.15
            self._normal = placement.ground or 0 if slides else int(np.abs(ray).argmax())
        if self.handle == FREE:
            depth = -origin[self._normal] / (ray[self._normal] or 1e-9)
            point = (origin + np.clip(depth, 0, 50 * np.linalg.norm(origin)) * ray) * (
                np.arange(3) != self._normal
            )
        else:
            lean = ray[self.handle]
            point = (
                np.eye(3)[self.handle]
                * (origin[self.handle] - lean * (origin @ ray))
                / max(1 - lean**2, 1e-3)
            )
        self._grabbed = point if self._grabbed is None else self._grabbed
        return self.start + (point - self._grabbed), 10.0 ** math.floor(
            math.log10(placement.unit / 4)
        )

    def _rotated(self, placement: Placement, eye: Eye, pointer: Point) -> tuple[Floats, float]:
        frame, axis = placement.frame("rotation", self.handle), self.handle
        toward = eye.position - placement.centre
        facing = frame[:, axis] @ toward / np.linalg.norm(toward)
        offset = (pointer - eye.to_screen(placement.centre)) * (1, -1)
        before = offset if self._grabbed is None else self._grabbed
        self._grabbed = offset
        if abs(facing) > 0.25:
            turn = math.atan2(
                before[0] * offset[1] - before[1] * offset[0], before @ offset
            ) * np.sign(facing)
        else:  # Seen edge on, the ring is pushed along like a wheel.
            rim = (eye.view[:3, :3] @ np.cross(frame[:, axis], toward))[:2]
            turn = (offset - before) @ rim / np.linalg.norm(rim) / _REACH_PIXELS
        self._turned += math.degrees(turn) * np.sign(np.linalg.det(frame))
        return self.start + np.eye(3)[axis] * self._turned, _SNAP_DEGREES

    def _scaled(self, placement: Placement, eye: Eye, pointer: Point) -> tuple[Floats, float]:
        offset = pointer - eye.to_screen(placement.centre)
        self._grabbed = offset if self._grabbed is None else self._grabbed
        if self.handle == FREE:
            factor = 2 ** ((offset - self._grabbed) @ (1, -1) / (1.5 * _REACH_PIXELS))
            return self.start * factor, _SNAP_SCALE
        stretch = max(float(offset @ self._grabbed / (self._grabbed @ self._grabbed)), 0.02)
        return np.where(np.arange(3) == self.handle, self.start * stretch, self.start), _SNAP_SCALE
