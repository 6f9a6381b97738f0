"""The things in a backdrop that objects are fixed to."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from scene.model.targets import DICTIONARIES

from .fields import AnyCase, Extent, File, Length, Point, Section, suggestion


def _dictionary(value: Any) -> str:
    name = str(value).strip().lower().replace("-", "_").removeprefix("dict_")
    aliases = {
        "original": "aruco_original",
        **{key[9:]: key for key in DICTIONARIES if "tag" in key},
    }
    name = aliases.get(name.removeprefix("tag"), name)
    if name not in DICTIONARIES:
        raise ValueError(f"{value} is unknown; {suggestion(name, list(DICTIONARIES))}")
    return name


class Anchor(Section):
    """A printed picture, a marker, or the floor or a wall of a camera that stands still."""

    image: File | None = None
    """The artwork that was printed."""
    marker: Annotated[int, Field(ge=0)] | None = None
    """The number of an ArUco or AprilTag marker."""
    dictionary: Annotated[
        str, BeforeValidator(_dictionary), WithJsonSchema({"enum": list(DICTIONARIES)})
    ] = "6x6_250"
    """The marker's family."""
    width: Length | None = None
    """Metres across the picture, the marker's black square or the four points. 1 when left out."""
    plane: Annotated[Literal["floor", "wall"], AnyCase] | None = None
    """A surface that is placed by numbers instead of being tracked."""
    camera_height: Length = 1.5
    """For a plane: metres from the floor up to the lens."""
    tilt: Annotated[float, Field(ge=-80, le=90)] = 0
    """For a plane: degrees that the camera looks down."""
    distance: Length | None = None
    """For a plane: metres along the floor to the origin. Where the camera looks when left out."""
    points: Annotated[list[Point], Field(min_length=4, max_length=4)] | None = None
    """For a plane: a rectangle's corners in backdrop pixels, clockwise from the far or top left."""
    size: Extent | None = None
    """For four points: the rectangle's two sides in metres, if both are known."""
    grid: bool = False
    """Draws a grid on it, to check it by."""
    wait: bool = True
    """Whether its objects' clocks wait until it is first found."""
    replay: bool = False
    """Whether its objects start again each time it is found, instead of going on."""
    pause_when_lost: bool = True
    hide_when_lost: bool = True
    """If not, its objects stay where it was last seen."""
    grace: Annotated[float, Field(ge=0, le=60)] = 0.3
    """Seconds that it may be unseen before it counts as lost."""

    @property
    def breadth(self) -> float:
        return self.size[0] if self.size else self.width or 1.0

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(kind is not None for kind in (self.image, self.marker, self.plane)) != 1:
            raise ValueError("an anchor is one of image, marker and plane; give exactly one")
        if self.marker is not None and self.marker >= (count := DICTIONARIES[self.dictionary]):
            raise ValueError(f"{self.dictionary} has no marker {self.marker}; use 0 to {count - 1}")
        if (self.points or self.size) and not (self.plane and self.points):
            raise ValueError(
                "points and size describe a rectangle on a plane; add plane and points"
            )
        return self
