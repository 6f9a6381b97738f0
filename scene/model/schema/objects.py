"""The kinds of object. Each has a loader in `app/load/objects.py`."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, ValidationInfo, field_validator, model_validator

from scene.model.geometry.transforms import Triple
from scene.model.source.paths import PICTURE_SUFFIXES

from .alpha import Decoded
from .fields import (
    AnyCase,
    ClipFile,
    Colour,
    Extent,
    File,
    Match,
    PageNumber,
    Rate,
    Saturation,
    Scale,
    Seconds,
    Share,
    Stops,
    Vector,
    Volume,
)
from .keyframes import GRADES, Keyframe, Repeat
from .kinds import Family
from .motion import Motion
from .traits import (
    EFFECT_MISUSE,
    Casting,
    Coloured,
    Fitted,
    Flat,
    Moving,
    Occluding,
    Played,
    Rounded,
    Sized,
    Sounding,
    Textured,
)
from .triggers import Trigger

_FALSE = ("false", "no", "off", "0", "f", "n")
PAGED_SUFFIXES = (".pdf", ".ai")
SHORTEST_LIFE = 0.01  # seconds from `start` to `end`

ScreenSide = Annotated[
    Literal[
        "center",
        "top",
        "bottom",
        "left",
        "right",
        "top-left",
        "top-right",
        "bottom-left",
        "bottom-right",
    ],
    BeforeValidator(lambda word: "center" if word == "centre" else word),
    AnyCase,
]


class SceneObject(Family):
    """A clip, a picture, text, a sound, a prop, or a group that only has children."""

    kinds = {}
    # The editor adds a kind from a file with one of its `suffixes`, or from a row of the Add menu. Such a
    # row writes `starter` under the key, scaled to suit the scene.
    suffixes: ClassVar[tuple[str, ...]] = ()
    starter: ClassVar[tuple[float, ...]] = ()

    name: str | None = None
    """Its name in messages and statistics. The file's name when left out."""
    position: Vector = (0, 0, 0)
    """The centre, in metres: X right, Y up, Z toward the viewer."""
    rotation: Vector = (0, 0, 0)
    """Degrees about X, Y and Z, composed as Ry Rx Rz."""
    scale: Scale = (1, 1, 1)
    """One factor, or one for each axis. Children scale too."""
    opacity: Share = 1.0
    """From 0 to 1. Children fade too."""
    exposure: Stops = 0
    """Stops of light: 1 doubles it, and -1 halves it. Children take it too."""
    tint: Colour = (1, 1, 1)
    """A colour that it and its children are multiplied by."""
    saturation: Saturation = 1.0
    """0 is grey, and 1 leaves it as it is. Children take it too."""
    match: Match | None = None
    """What it and its children take on of the camera's light, blur and grain. The scene's when left out."""
    start: Seconds = 0
    """Seconds before it appears and its clip starts."""
    end: Seconds | None = None
    """When it vanishes and falls silent, with its children, counted as `start` is."""
    visible: bool = True
    """If not, it is hidden, and its clock waits, until a `show` trigger."""
    autoplay: bool = True
    """If not, its clock waits for a `play` trigger."""
    billboard: Annotated[bool | Literal["upright"], AnyCase] = False
    """Turns it to face the camera. `upright` turns it about its own Y axis only."""
    anchor: str | None = None
    """The name of the anchor that it is placed on."""
    screen: ScreenSide | None = None
    """Pins it to the screen, over everything. Its sizes and position are then shares of the shorter side."""
    behind: Annotated[Literal["nothing", "people"], AnyCase] = "nothing"
    """With `people`, the people, hands and fingers in the backdrop cover it and its children."""
    locked: bool = False
    """The editor does not select it in the picture, or move it."""
    triggers: list[Trigger] = []
    keyframes: list[Keyframe] = []
    repeat: Repeat = "once"
    """Whether its keyframes start again, or run back, after the last."""
    motion: Motion = Motion()
    children: list["SceneObject"] = []
    """Objects placed relative to this one."""

    @field_validator("end")
    @classmethod
    def _follows_its_start(cls, end: float | None, info: ValidationInfo) -> float | None:
        if end is not None and end - (start := info.data.get("start", 0)) < 0.999 * SHORTEST_LIFE:
            raise ValueError(f"it is not after the start at {start:g} s; make it later")
        return end

    @property
    def default_name(self) -> str:
        source = getattr(self, self.key, None)
        return source.stem if isinstance(source, Path) else self.key or "group"

    @property
    def is_graded(self) -> bool:
        """Whether it ever has an exposure, a tint or a saturation of its own."""
        is_keyed = any(getattr(key, name) is not None for key in self.keyframes for name in GRADES)
        return is_keyed or (self.exposure, self.tint, self.saturation) != (0, (1, 1, 1), 1)

    def measured(self, natural: Triple) -> Triple:
        """Returns the width, height and depth in metres, given the content's natural size."""
        return natural

    @classmethod
    def refuse_mixtures(cls, keys: list[str], idle: dict[str, Any]) -> None:
        if len(keys) > 1:
            *others, last = filter(None, cls.kinds)
            raise ValueError(f"an object is one thing; keep one of {', '.join(others)} and {last}")
        if "effect" in idle:
            raise ValueError(EFFECT_MISUSE)
        if str(idle.get("occluder", False)).lower() not in _FALSE:
            raise ValueError("an occluder needs a shape; add box, plane or model")


class GroupObject(Casting, SceneObject):
    key = ""


class PictureObject(Textured, Fitted, Rounded, Sized, SceneObject):
    """What clips and stills share."""

    @model_validator(mode="after")
    def _effect_is_whole(self) -> Self:
        if self.effect and (self.fit == "cover" or self.crop or self.radius):
            raise ValueError("an effect draws its whole frame; use no cover, crop or radius")
        return self


class VideoObject(Played, Decoded, PictureObject):
    key = "video"
    suffixes = (
        ".mp4",
        ".m4v",
        ".mov",
        ".webm",
        ".mkv",
        ".avi",
        ".3gp",
        ".gif",
        ".apng",
        ".webp",
        ".avif",
    )

    video: ClipFile
    """A clip, an animated picture, or a numbered sequence such as frames/%04d.png."""
    fps: Rate | None = None
    """The rate of a numbered sequence: 30 when left out."""


class ImageObject(PictureObject):
    key = "image"
    suffixes = (*PICTURE_SUFFIXES, ".heif", ".svg", ".svgz", *PAGED_SUFFIXES)

    image: File
    """A still picture."""
    page: PageNumber | None = None
    """Which page of a PDF, counted from 1. The first when left out."""


class AudioObject(Sounding, SceneObject):
    key = "audio"
    suffixes = (
        ".mp3",
        ".m4a",
        ".aac",
        ".wav",
        ".ogg",
        ".opus",
        ".flac",
        ".aif",
        ".aiff",
        ".amr",
        ".caf",
        ".wma",
    )
    topic: ClassVar[str] = "Time and sound"

    audio: File
    """Music or a sound: MP3, AAC, WAV, Ogg or FLAC, or the sound of a clip."""
    fade_in: Seconds = 0
    """Seconds that it takes to rise from silence."""
    fade_out: Seconds = 0
    """Seconds that it takes to fall silent at its end. A loop then fades in again too."""


class ModelObject(Moving, Occluding, Casting, Sized, SceneObject):
    key = "model"
    suffixes = (".glb", ".gltf")

    model: File
    """A glTF model, .glb or .gltf."""
    animation: str | None = None
    """The model's animation, by name or number, or `none`. The first when left out."""

    def measured(self, natural: Triple) -> Triple:
        wanted = zip(self.size or (self.width, self.height), natural, strict=False)
        factor = min((length / own for length, own in wanted if length), default=1.0)
        return natural[0] * factor, natural[1] * factor, natural[2] * factor


class BoxObject(Coloured, Occluding, Casting, SceneObject):
    key = "box"
    starter = (0.5, 0.5, 0.5)
    topic: ClassVar[str] = "Placement"

    box: Volume
    """A box: [width, height, depth] in metres."""

    def measured(self, natural: Triple) -> Triple:
        return self.box


class PlaneObject(Coloured, Occluding, Rounded, Flat, SceneObject):
    key = "plane"
    starter = (1, 1)
    topic: ClassVar[str] = "Placement"

    plane: Extent
    """A flat rectangle of one colour: [width, height] in metres."""
    size: Extent | None = None
    """[width, height] in metres."""

    def measured(self, natural: Triple) -> Triple:
        return *(self.size or self.plane), 1e-6
