"""Defines what the trackers look for, and the records of what they found."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scene.model.appearance import Appearance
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


class StoredPicture:
    """RGB pixels that are kept as their file. `recipe` stands for them in a cache's key."""

    def __init__(self, recipe: object, decode: Callable[[], NDArray[np.uint8]]) -> None:
        self.recipe, self.decode = recipe, decode


@dataclass(frozen=True, eq=False)
class Artwork:
    """The picture that was printed, and the size of the print."""

    colours: NDArray[np.uint8] | StoredPicture  # Few of a book's pages are ever needed in colour.
    grey: NDArray[np.uint8]
    size: tuple[float, float]  # metres

    @property
    def rgb(self) -> NDArray[np.uint8]:
        """The picture as printed on white paper."""
        return self.colours.decode() if isinstance(self.colours, StoredPicture) else self.colours


@dataclass(frozen=True)
class MarkerCode:
    """An ArUco or AprilTag marker, and the size of its black square in metres."""

    dictionary: str
    number: int
    size: tuple[float, float]


PlanarTarget = Artwork | MarkerCode
# A mask covers the whole backdrop, at any resolution. It is a function, so that the masks of
# footage can stay compressed until they are needed.
Mask = Callable[[], NDArray[np.uint8]]


class Located(NamedTuple):
    """Where one anchor is in one frame."""

    pose: Floats  # camera from anchor
    outline: Floats | None = None  # the four corners in the anchor's space, if it is a rectangle
    inliers: Floats = np.zeros((0, 2))  # the points that support the pose, in backdrop pixels
    gesture: str | None = None  # the gesture that a face or a hand is making

    def corners(self, lens: Lens) -> Floats | None:
        """Returns the outline's corners in backdrop pixels, or None if there is no outline."""
        return None if self.outline is None else lens.project(self.outline @ self.pose.T)


@dataclass(frozen=True)
class Tracked:
    """What the locators found in one frame of the backdrop."""

    lens: Lens
    anchors: Mapping[str, Located] = field(default_factory=dict)
    milliseconds: float = 0.0
    world_from_camera: Floats | None = None
    people: Mask | None = None
    # The poses of prints that are out of view, by the room's tracking.
    carried: Mapping[str, Floats] = field(default_factory=dict)
    points: Callable[[], Floats] | None = None  # the room's measured points, in camera space
    advice: str | None = None  # a hint for whoever holds a live camera
    over_prints: Mask | None = None  # the people and fingers in front of what is on a print
    hands: Sequence[Floats] = ()  # each hand's joints, in backdrop widths
    doubts: Sequence[tuple[str, str]] = ()  # live, the anchors that are only guessed, and why
    # How each matched anchor looks, from when it is first seen. One that is lost keeps an entry.
    appearances: Mapping[str, Appearance] = field(default_factory=dict)
    progress: str | None = None  # live, the work that is left before every anchor can be found

    def __or__(self, later: "Tracked") -> "Tracked":
        """Merges in what a later locator found, which wins where both have an answer."""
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
            later.doubts or self.doubts,
            {**self.appearances, **later.appearances},
            later.progress or self.progress,
        )


def outline_of(size: tuple[float, float]) -> Floats:
    """Returns the corners of a rectangle of this size round the origin, as homogeneous points."""
    return np.asarray(QUAD_CORNERS * (*size, 1, 1))


class TrackingState(NamedTuple):
    """The state of the anchors in the picture that is showing."""

    tracked: Tracked
    poses: dict[str, Floats]  # each anchor's last known pose, even if it is lost
    present: set[str] | None  # the anchors seen within their grace; None unless live
