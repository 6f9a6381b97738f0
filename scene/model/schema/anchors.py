"""Defines the kinds of anchor. Each has a locator in `tracking/locators.py`."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, WithJsonSchema, field_validator, model_validator

from scene.model.geometry.body import FACE_POINTS, FACE_WIDTH, HAND_POINTS, PALM_WIDTH, BodyPoint
from scene.model.geometry.transforms import is_convex_clockwise
from scene.model.spelling import suggestion
from scene.model.targets import DICTIONARIES, MarkerCode

from .fields import AnyCase, Extent, File, Length, PageNumber, Pick, Point, Seconds, some_of
from .kinds import Family

_NO_RECTANGLE = "points and size describe a rectangle on a plane; add plane and points"


def _dictionary(value: Any) -> str:
    name = str(value).strip().lower().replace("-", "_").removeprefix("dict_")
    aliases = {key.removeprefix("apriltag_"): key for key in DICTIONARIES if "tag" in key}
    aliases["original"] = "aruco_original"
    name = aliases.get(name.removeprefix("tag"), name)
    if name not in DICTIONARIES:
        raise ValueError(f"{value} is unknown; {suggestion(name, list(DICTIONARIES))}")
    return name


class Anchor(Family):
    """A printed picture, a marker, the floor, a wall, a face or a hand."""

    kinds = {}
    is_tracked_in_exports: ClassVar[bool] = False

    width: Length | None = None
    """Metres across the picture, the marker's black square or the four points. 1 when left out."""
    grid: bool = False
    """Draws a grid on it, to check it by."""
    wait: bool = True
    """Whether its objects' clocks wait until it is first found."""
    replay: bool = False
    """Whether its objects start again each time it is found, instead of going on."""
    pause_when_lost: bool = True
    """Its objects' clocks stop while it is lost."""
    hide_when_lost: bool = True
    """If not, its objects stay in the room where it was last seen."""
    grace: Annotated[float, Field(ge=0, le=60)] = 0.3
    """Seconds that it may be unseen before it counts as lost."""

    @property
    def breadth(self) -> float:
        """The anchor's width in metres, which is also the default width of a quad on it."""
        return self.width or 1.0

    @property
    def printed(self) -> Path | MarkerCode | None:
        """What is printed for the camera to find: the file of some artwork, a marker, or nothing."""
        return None

    @property
    def up_axis(self) -> int:
        """The axis that points out of the anchor's surface: 1 for Y, 2 for Z."""
        return 2

    @property
    def needs_the_room(self) -> bool:
        """Whether the camera's own motion has to be tracked for this anchor."""
        return False

    @property
    def grid_cell(self) -> float:
        """The side of one cell of the anchor's grid, in metres."""
        return self.breadth / 4

    @property
    def label(self) -> str:
        """The name of the anchor's kind, as messages give it."""
        return self.key

    @property
    def settings(self) -> tuple[str, ...]:
        """The keys that the editor offers for placing the anchor."""
        return ("width",)

    @classmethod
    def refuse_mixtures(cls, keys: list[str], idle: dict[str, Any]) -> None:
        if len(keys) != 1:
            *others, last = cls.kinds
            kinds = f"{', '.join(others)} and {last}"
            raise ValueError(f"an anchor is one of {kinds}; give exactly one")
        if idle.keys() & {"points", "size"}:
            raise ValueError(_NO_RECTANGLE)


class PrintAnchor(Anchor):
    """What pictures and markers share."""

    @property
    def needs_the_room(self) -> bool:
        return not self.hide_when_lost


class PictureAnchor(PrintAnchor):
    key = "image"
    is_tracked_in_exports = True

    image: File
    """The artwork that was printed."""
    page: PageNumber | None = None
    """Which page of a PDF, counted from 1. The first when left out."""

    @property
    def printed(self) -> Path:
        return self.image


class MarkerAnchor(PrintAnchor):
    key = "marker"

    marker: Annotated[int, Field(ge=0)]
    """The number of an ArUco or AprilTag marker."""
    dictionary: Annotated[
        str, BeforeValidator(_dictionary), WithJsonSchema({"enum": list(DICTIONARIES)})
    ] = "6x6_250"
    """The marker's family."""

    @property
    def printed(self) -> MarkerCode:
        return MarkerCode(self.dictionary, self.marker, (self.breadth, self.breadth))

    @model_validator(mode="after")
    def _is_in_its_dictionary(self) -> Self:
        if self.marker >= (count := DICTIONARIES[self.dictionary]):
            raise ValueError(f"{self.dictionary} has no marker {self.marker}; use 0 to {count - 1}")
        return self


class PlaneAnchor(Anchor):
    key = "plane"

    plane: Annotated[Literal["floor", "wall"], AnyCase]
    """A surface of the room, which stays where it is when the camera moves."""
    camera_height: Length = 1.5
    """For a plane: metres from the floor up to the lens, in the first frame."""
    tilt: Annotated[float, Field(ge=-80, le=90)] = 0
    """For a plane: degrees that the camera looks down. Found from moving footage when left out."""
    roll: Annotated[float, Field(ge=-180, le=180)] = 0
    """With `tilt`: degrees that the camera leans to its left."""
    turn: Annotated[float, Field(ge=-180, le=180)] = 0
    """For a plane: degrees that it is turned about the upright, from facing the camera."""
    time: Seconds = 0
    """For a plane: the moment of the footage that tilt, roll, turn and points describe."""
    distance: Length | None = None
    """For a plane: metres along the floor to the origin. Where the camera looks when left out."""
    points: Annotated[list[Point], Field(min_length=4, max_length=4)] | None = None
    """For a plane: a rectangle's corners in backdrop pixels, clockwise from the far or top left."""
    size: Extent | None = None
    """For four points: the rectangle's two sides in metres, if both are known."""
    through: Annotated[list[Pick], Field(max_length=60)] = []
    """For a plane: spots on it, as [seconds, x, y] in the backdrop. Three also give its slope."""
    origin: Pick | None = None
    """For a plane: where its origin is seen, as [seconds, x, y] in the backdrop."""
    still: bool = False
    """For a plane: the camera does not move, whatever the picture seems to do."""
    movable: Annotated[list[str], *some_of("drag", "turn", "resize")] = []
    """For a floor: lets a web page's visitor drag, turn and resize what stands on it. A list allows only some."""
    grace: Annotated[float, Field(ge=0, le=60)] = 0
    """Seconds that it may be unseen before it counts as lost."""

    @property
    def breadth(self) -> float:
        return self.size[0] if self.size else super().breadth

    @property
    def up_axis(self) -> int:
        return 1 if self.plane == "floor" else 2

    @property
    def grid_cell(self) -> float:
        return super().grid_cell if self.points else 1.0

    @property
    def needs_the_room(self) -> bool:
        return not self.still

    def gives(self, *keys: str) -> bool:
        """Returns whether the scene sets any of these keys, rather than leaving them out."""
        return not self.model_fields_set.isdisjoint(keys)

    @property
    def label(self) -> str:
        return self.plane

    @property
    def settings(self) -> tuple[str, ...]:
        return super().settings if self.points else ("camera_height", "tilt")

    @field_validator("points")
    @classmethod
    def _run_clockwise(cls, points: list[Any] | None) -> list[Any] | None:
        if points and not is_convex_clockwise(np.array(points)):
            raise ValueError(
                "these are not a rectangle's corners; list them clockwise from the top left"
            )
        return points

    @model_validator(mode="after")
    def _size_has_points(self) -> Self:
        if self.size and not self.points:
            raise ValueError(_NO_RECTANGLE)
        return self


def _point_name(value: Any) -> str:
    return str(value).strip().lower().replace(" ", "_").replace("-", "_").replace("little", "pinky")


class BodyAnchor(Anchor):
    """What faces and hands share."""

    gesture: ClassVar[str]

    number: Annotated[int, Field(ge=1, le=2)] | None = None
    """Which of two faces or hands. When left out, a second anchor at the same point takes the second."""

    @property
    def point(self) -> BodyPoint:
        return (FACE_POINTS | HAND_POINTS)[getattr(self, self.key)]

    @property
    def own_side(self) -> str | None:
        """The person's own left or right, if the anchor asks for one of them."""
        return None

    @property
    def settings(self) -> tuple[str, ...]:
        return (self.key,)


class FaceAnchor(BodyAnchor):
    key, gesture = "face", "mouth-open"

    face: Annotated[
        Literal["nose", "forehead", "eyes", "mouth", "chin", "left_ear", "right_ear"],
        BeforeValidator(_point_name),
    ]
    """A point of a face. +Y is up the face, and +Z out of it."""

    @property
    def breadth(self) -> float:
        return self.width or FACE_WIDTH


class HandAnchor(BodyAnchor):
    key, gesture = "hand", "pinch"

    hand: Annotated[
        Literal["palm", "wrist", "thumb_tip", "index_tip", "middle_tip", "ring_tip", "pinky_tip"],
        BeforeValidator(_point_name),
    ]
    """A point of a hand. +Y is toward the fingers, and +Z out of the palm."""
    side: Annotated[Literal["left", "right"], AnyCase] | None = None
    """For a hand: the person's own left or right. Whichever is held up when left out."""

    @property
    def breadth(self) -> float:
        return self.width or PALM_WIDTH

    @property
    def own_side(self) -> str | None:
        return self.side

    @property
    def settings(self) -> tuple[str, ...]:
        return "hand", "side"


def body_numbers(anchors: Mapping[str, Anchor]) -> dict[str, int]:
    """Returns, for each face or hand anchor, whether it follows the first (1) or the second (2)."""
    seen, numbers = Counter[object](), {}
    for name, anchor in anchors.items():
        if isinstance(anchor, BodyAnchor):
            seen[kind := (anchor.point, anchor.own_side)] += anchor.number is None
            numbers[name] = anchor.number or min(seen[kind], 2)
    return numbers
