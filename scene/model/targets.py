"""What the tracker looks for, and where it found it."""

from collections.abc import Callable, Mapping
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


Target = Artwork | MarkerCode


class Located(NamedTuple):
    pose: Floats  # anchor to camera
    outline: Floats | None = None  # its four corners in its own space, if it is a rectangle
    inliers: Floats = np.zeros((0, 2))  # backdrop pixels

    def corners(self, lens: Lens) -> Floats | None:
        return None if self.outline is None else lens.project(self.outline @ self.pose.T)


@dataclass(frozen=True)
class Tracked:
    """What is known about one backdrop frame."""

    lens: Lens
    anchors: Mapping[str, Located] = field(default_factory=dict)
    milliseconds: float = 0.0
    world_from_camera: Floats | None = None
    people: NDArray[np.uint8] | None = None  # a mask over the whole backdrop, at any size
    carried: Mapping[str, Floats] = field(default_factory=dict)  # poses of prints out of sight
    points: Callable[[], Floats] | None = None  # of the room, in camera space
    advice: str | None = None  # for whoever holds a live camera

    def __or__(self, later: "Tracked") -> "Tracked":
        """With what another locator has found."""
        return Tracked(
            later.lens,
            {**self.anchors, **later.anchors},
            self.milliseconds + later.milliseconds,
            self.world_from_camera if later.world_from_camera is None else later.world_from_camera,
            self.people if later.people is None else later.people,
            {**self.carried, **later.carried},
            later.points or self.points,
            later.advice or self.advice,
        )


def outline_of(size: tuple[float, float]) -> Floats:
    return np.asarray(QUAD_CORNERS * (*size, 1, 1))


class Sight(NamedTuple):
    """The anchors in the picture that is showing."""

    tracked: Tracked
    poses: dict[str, Floats]  # the last known, also of anchors that are lost
    present: set[str] | None  # live only: those seen within their grace
