"""Gives each anchor its face or hand, and a pose that is steady at rest and does not trail."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from scene.model.geometry.body import is_gesturing
from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats, nearest_rotation
from scene.model.schema.anchors import BodyAnchor, body_numbers
from scene.model.targets import Located
from scene.tracking.locator import Setup

from .parts import AnchoredPart, PoseEstimate, Shape
from .slots import SlotAssigner

_LEAST_GAIN = 0.03


def smoothed(old: Floats, new: Floats, jitter: float) -> Floats:
    """Filters a value, with a gain that grows with the change.

    Changes well below `jitter` are averaged away, and the result is never more than half of
    `jitter` behind.
    """
    size = float(np.sum((new - old) ** 2)) / jitter**2
    return np.asarray(old + (new - old) * max(size / (1 + size), _LEAST_GAIN))


@dataclass
class _Followed:
    """The filtered state of one face or hand."""

    estimate: PoseEstimate
    is_gesturing: bool = False
    pixels: dict[str, Floats] = field(default_factory=dict)


class Poses:
    """Turns the shapes of each picture into the poses of the anchors."""

    def __init__(self, part: type[AnchoredPart], setup: Setup, size: tuple[int, int]) -> None:
        """Sets up the anchors of one part. `size` is that of the pictures that the shapes are in."""
        self._part, self._size, self._mirrored = part, size, setup.mirrored
        self._anchors: Mapping[str, BodyAnchor] = setup.anchors
        self._numbers = body_numbers(self._anchors)
        counts = dict[str | None, int]()
        for name, number in self._numbers.items():
            side = self._anchors[name].own_side
            counts[side] = max(counts.get(side, 0), number)
        self._slots = {side: SlotAssigner(most, self._prominence) for side, most in counts.items()}
        self._followed: dict[int, _Followed] = {}

    def __call__(self, shapes: list[Shape], lens: Lens) -> dict[str, Located]:
        self._followed = {each.number: self._follow(each) for each in shapes}
        assigned = {side: slots(self._of_side(side, shapes)) for side, slots in self._slots.items()}
        chosen = {
            name: assigned[anchor.own_side][self._numbers[name] - 1]
            for name, anchor in self._anchors.items()
        }
        return {name: self._located(name, shape, lens) for name, shape in chosen.items() if shape}

    def _follow(self, shape: Shape) -> _Followed:
        new, (degrees, share, _) = self._part.estimate(shape), self._part.jitter
        followed = self._followed.get(shape.number) or _Followed(new)
        # Two rotation matrices differ by √2 times the angle between them.
        jitter = np.radians(degrees) * np.sqrt(2)
        turn = nearest_rotation(smoothed(followed.estimate.rotation, new.rotation, jitter))
        scale = float(np.exp(smoothed(np.log(followed.estimate.scale), np.log(new.scale), share)))
        followed.estimate = PoseEstimate(turn, scale, new.gap)
        followed.is_gesturing = is_gesturing(self._part.gesture, new.gap, was=followed.is_gesturing)
        return followed

    def _prominence(self, shape: Shape) -> float:
        """Scores how prominent a shape is.

        A raised hand beats one that hangs at the picture's edge.
        """
        places, estimate = shape.points[:, :2] / self._size, self._followed[shape.number].estimate
        inside = float(((places > 0) & (places < 1)).all(axis=1).mean())
        upright, raised = 2 + estimate.rotation[1, 1], 2 - places[:, 1].mean()
        return float(inside**2 * upright * raised * estimate.scale)

    def _of_side(self, side: str | None, shapes: list[Shape]) -> list[Shape]:
        sign = 1 if (side == "right") != self._mirrored else -1
        return [each for each in shapes if not side or sign * (each.is_right - 0.5) > 0]

    def _located(self, name: str, shape: Shape, lens: Lens) -> Located:
        point = self._anchors[name].point.seen(mirrored=self._mirrored)
        followed = self._followed[shape.number]
        zoom = lens.size[0] / self._size[0]
        turn, scale, _ = followed.estimate
        seen = shape.points[list(point.landmarks), :2].mean(axis=0)
        last = followed.pixels.get(name, seen)
        pixel = followed.pixels[name] = smoothed(last, seen, self._part.jitter[2] * scale)
        ray = lens.rays(pixel * zoom)
        nearer = turn[2] @ np.subtract(point.rest, self._part.middle)
        pose = np.eye(4)
        pose[:3, :3] = _looking_along(lens.rays(shape.points[:, :2].mean(axis=0) * zoom)) @ turn
        pose[:3, 3] = ray * max(lens.focal[0] / (scale * zoom) - nearer, 0.02)
        marks = shape.points[:: max(len(shape.points) // 60, 1), :2] * zoom
        return Located(pose, None, marks, self._part.gesture if followed.is_gesturing else None)


def _looking_along(ray: Floats) -> Floats:
    """Returns the rotation of a camera that is turned to look along a ray.

    The models see what is off the middle of the picture as such a camera would.
    """
    back = -ray / np.linalg.norm(ray)
    right = np.array([back[2], 0, -back[0]]) / np.hypot(back[0], back[2])
    return np.column_stack([right, np.cross(back, right), back])
