"""What the tracker looks for, and where it found it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import QUAD_CORNERS, Floats

# OpenCV's dictionaries, and the number of markers in each.
DICTIONARIES = {
    **{f"{n}x{n}_{count}": count for n in (4, 5, 6, 7) for count in (50, 100, 250, 1000)},
    "aruco_original": 1024,
    "aruco_mip_36h12": 250,
    "apriltag_16h5": 30,
    "apriltag_25h9": 35,
    "apriltag_36h10": 2320,
    "apriltag_36h11": 587,
}


@dataclass(frozen=True, eq=False)
class Artwork:
    rgb: NDArray[np.uint8]  # as printed on white paper
    grey: NDArray[np.uint8]
    size: tuple[float, float]  # metres


@dataclass(frozen=True)
class MarkerCode:
    dictionary: str
    number: int
    size: tuple[float, float]


PlanarTarget = Artwork | MarkerCode
# Over the whole backdrop, at any size. Those of footage stay compressed until they are asked for.
Mask = Callable[[], NDArray[np.uint8]]


class Located(NamedTuple):
    pose: Floats  # anchor to camera
    outline: Floats | None = None  # its four corners in its own space, if it is a rectangle
    inliers: Floats = np.zeros((0, 2))  # backdrop pixels
    gesture: str | None = None  # that a face or a hand is making

    def corners(self, lens: Lens) -> Floats | None:
        return None if self.outline is None else lens.project(self.outline @ self.pose.T)


@dataclass(frozen=True)
class Tracked:
    """What is known about one backdrop frame."""

    lens: Lens
    anchors: Mapping[str, Located] = field(default_factory=dict)
    milliseconds: float = 0.0
    world_from_camera: Floats | None = None
    people: Mask | None = None
    carried: Mapping[str, Floats] = field(default_factory=dict)  # poses of prints out of sight
    points: Callable[[], Floats] | None = None  # of the room, in camera space
    advice: str | None = None  # for whoever holds a live camera
    over_prints: Mask | None = None  # the people and fingers in front of what is on a print
    hands: Sequence[Floats] = ()  # their joints, in backdrop widths

    def __or__(self, later: "Tracked") -> "Tracked":
        """With what another locator has found."""
        return Tracked(
            later.lens,
            {**self.anchors, **later.anchors},
            self.milliseconds + later.milliseconds,
            self.world_from_camera if later.world_from_camera is None else later.world_from_camera,
            later.people or self.people,
            {**self.carried, **later.carried},
            later.points or self.points,
            later.advice or self.advice,
            later.over_prints or self.over_prints,
            later.hands or self.hands,
        )


def outline_of(size: tuple[float, float]) -> Floats:
    return np.asarray(QUAD_CORNERS * (*size, 1, 1))


class TrackingState(NamedTuple):
    """The anchors in the picture that is showing."""

    tracked: Tracked
    poses: dict[str, Floats]  # the last known, also of anchors that are lost
    present: set[str] | None  # live only: those seen within their grace
