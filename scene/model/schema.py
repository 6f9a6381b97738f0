"""Every key of a scene file. The docstrings become the JSON Schema's descriptions."""

import re
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from .fields import (
    AnyCase,
    ClipFile,
    Colour,
    Duration,
    Extent,
    File,
    Length,
    PixelRect,
    PixelSize,
    Rate,
    Scale,
    Seconds,
    Section,
    Share,
    Vector,
    parse_colour,
)

FORMAT_VERSION = 1

AlphaMode = Literal[
    "auto", "opaque", "native", "right", "left", "bottom", "top", "vap", "yyeva", "black", "chroma"
]  # fmt: skip
Channel = Literal["luma", "red", "green", "blue"]
Blend = Literal["normal", "add", "screen"]
Ease = Literal["linear", "ease-in", "ease-out", "ease-in-out", "step"]
Matrix = Literal["bt601", "bt709", "bt2020"]
Range = Literal["limited", "full"]
FieldOfView = Annotated[float, Field(ge=1, le=170)]

_EASE_ALIASES = {
    "in": "ease-in",
    "out": "ease-out",
    "in-out": "ease-in-out",
    "ease": "ease-in-out",
    "smooth": "ease-in-out",
}
_AutoIsNone = BeforeValidator(lambda value: None if str(value).lower() == "auto" else value)
_Ease = Annotated[Ease, BeforeValidator(lambda word: _EASE_ALIASES.get(str(word), word)), AnyCase]
_Blend = Annotated[
    Blend, BeforeValidator(lambda word: "add" if word == "additive" else word), AnyCase
]


class Alpha(Section):
    """Where a clip's transparency comes from."""

    short_form = {"enum": list(get_args(AlphaMode))}

    mode: Annotated[AlphaMode, AnyCase] = "auto"
    """`auto` reads the metadata, then the pixels. The sides name where the matte is."""
    premultiplied: Annotated[
        bool | None, _AutoIsNone, WithJsonSchema({"enum": ["auto", True, False]})
    ] = None
    """Whether the colour is already multiplied by the matte."""
    channel: Annotated[Channel, AnyCase] | None = None
    """The channel of a packed matte that holds alpha."""
    color_rect: PixelRect | None = None
    """The colour of a packed clip: [x, y, width, height] in stored pixels from the top left."""
    matte_rect: PixelRect | None = None
    """The matte of a packed clip: [x, y, width, height] in stored pixels from the top left."""
    matte: ClipFile | None = None
    """A second file whose brightness is the matte."""
    threshold: Annotated[float, Field(ge=0, le=3)] = 0.1
    """For `black`: clear where R + G + B is below this."""
    softness: Annotated[float, Field(ge=0, le=3)] | None = None
    """For `black` and `chroma`: the width of the edge between clear and solid."""
    color: Annotated[Colour | None, _AutoIsNone] = None
    """For `chroma`: the screen's colour. Found from the clip when left out."""
    tolerance: Annotated[float, Field(ge=0, le=0.9)] | None = None
    """For `chroma`: how far the screen may stray from its colour and stay clear."""
    spill: Share = 1.0
    """For `chroma`: how much of the screen's tint is taken out of the subject."""

    @classmethod
    def expand(cls, word: str) -> Any:
        return {"mode": word}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.matte and self.mode not in ("auto", "native"):
            raise ValueError(f"a matte file cannot be combined with {self.mode}; remove one")
        rects = [rect for rect in (self.color_rect, self.matte_rect) if rect]
        if rects and (self.matte or self.mode in ("opaque", "native", "black", "chroma")):
            raise ValueError("rectangles belong to packed clips; remove them or change the mode")
        if len(rects) == 1 and self.mode == "auto":
            raise ValueError("give both color_rect and matte_rect, or a side as the mode")
        return self


class Slot(Section):
    """What fills a VAP or YYEVA slot."""

    short_form = {"type": "string"}

    image: File | None = None
    """A picture."""
    text: Annotated[str, Field(max_length=500)] | None = None
    """One line of text."""
    color: Colour | None = None
    """The text's colour. The clip's own when left out."""
    font: File | None = None
    """A TrueType or OpenType file. A system font that has the characters when left out."""

    @classmethod
    def expand(cls, word: str) -> Any:
        is_picture = re.search(r"\.(png|jpe?g|webp|avif|gif|bmp|tga|tiff?)$", word, re.IGNORECASE)
        return {"image" if is_picture else "text": word}

    @model_validator(mode="after")
    def _one_filling(self) -> Self:
        if (self.image is None) == (self.text is None):
            raise ValueError("a slot takes either image or text; give exactly one")
        return self


class _Key(Section):
    time: Seconds
    """Seconds on the object's clock."""
    ease: _Ease | None = None
    """How the values arrive at this keyframe."""


class Keyframe(_Key):
    """An object's values at one moment."""

    position: Vector | None = None
    rotation: Vector | None = None
    scale: Scale | None = None
    opacity: Share | None = None


class Decoded(Section):
    """Overrides for a clip whose colour tags are missing or wrong."""

    matrix: Annotated[Matrix, AnyCase] | None = None
    """The YUV matrix. `probe` shows the one that is used without this."""
    range: Annotated[Range, AnyCase] | None = None
    """The YUV range."""


class SceneObject(Decoded):
    """A clip, a picture, or a group that only has children."""

    name: str | None = None
    """Its name in messages and statistics. The file's name when left out."""
    video: ClipFile | None = None
    """A clip, an animated picture, or a numbered sequence such as frames/%04d.png."""
    image: File | None = None
    """A still picture."""
    alpha: Alpha = Alpha()
    blend: _Blend = "normal"
    """`add` and `screen` only ever brighten, for glows."""
    slots: dict[str, Slot] = {}
    """Pictures and text for a VAP or YYEVA clip, by tag."""
    fps: Rate | None = None
    """The rate of a numbered sequence: 30 when left out."""
    width: Length | None = None
    """Metres. The height follows the content unless it is given too."""
    height: Length | None = None
    """Metres. The width follows the content unless it is given too."""
    size: Extent | None = None
    """[width, height] in metres."""
    position: Vector = (0, 0, 0)
    """The centre, in metres: X right, Y up, Z toward the viewer."""
    rotation: Vector = (0, 0, 0)
    """Degrees about X, Y and Z, composed as Ry Rx Rz."""
    scale: Scale = (1, 1, 1)
    """One factor, or one for each axis. Children scale too."""
    opacity: Share = 1.0
    """From 0 to 1. Children fade too."""
    loop: bool = True
    """Whether the clip repeats. If not, its last frame stays."""
    keyframes: list[Keyframe] = []
    children: list["SceneObject"] = []
    """Objects placed relative to this one."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.video and self.image:
            raise ValueError("an object shows one thing; keep either video or image")
        if self.size and (self.width or self.height):
            raise ValueError("size already gives the width and height; keep one form")
        return self


class Output(Section):
    """The picture that is made."""

    size: PixelSize | None = None
    """[width, height] in pixels. The backdrop's size when left out, else 1280x720."""
    fps: Rate | None = None
    """Frames a second. The backdrop footage's rate when left out, else 30."""
    duration: Duration | None = None
    """Seconds. The footage's length when left out, else the longest clip or animation, else 5."""


class Camera(Section):
    """The viewpoint. Without a position, it frames the content."""

    position: Vector | None = None
    """Where the camera stands, in metres."""
    look_at: Vector | None = None
    """The point in the middle of the picture."""
    fov: FieldOfView | None = None
    """The vertical field of view in degrees: 60 when left out."""

    @model_validator(mode="after")
    def _has_a_direction(self) -> Self:
        if self.position is not None and self.position == (self.look_at or (0, 0, 0)):
            raise ValueError("the camera stands on the point it looks at; move position or look_at")
        return self


class Background(Decoded):
    """What is behind the objects."""

    short_form = {"type": "string", "examples": ["#202028", "transparent", "webcam", "webcam:1"]}

    color: Colour = (0x20 / 255, 0x20 / 255, 0x28 / 255)
    """A plain colour."""
    transparent: bool = False
    """Nothing: PNG, WebM and MOV renders keep their alpha."""
    checker: bool = False
    """A checkerboard."""
    file: ClipFile | None = None
    """A photo or footage."""
    webcam: str | None = None
    """A camera's number or name, as the `cameras` command lists them."""

    @classmethod
    def expand(cls, word: str) -> Any:
        if word.strip().lower() in ("transparent", "checker"):
            return {word.strip().lower(): True}
        if camera := re.fullmatch(r"webcam(?::\s*(.+))?", word.strip(), re.IGNORECASE):
            return {"webcam": camera[1] or "0"}
        try:
            parse_colour(word)
        except ValueError:
            if not word.startswith("#"):
                return {"file": word}
        return {"color": word}

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.transparent + self.checker + bool(self.file) + bool(self.webcam) > 1:
            raise ValueError("keep one of transparent, checker, file and webcam")
        return self


def _known_version(value: Any) -> Any:
    if str(value) != str(FORMAT_VERSION):
        raise ValueError(f"this alphastage reads version {FORMAT_VERSION}, not {value}; upgrade it")
    return value


class Scene(Section):
    """An alphastage scene."""

    version: Annotated[int, BeforeValidator(_known_version)] = FORMAT_VERSION
    """The version of the scene format."""
    output: Output = Output()
    camera: Camera = Camera()
    background: Background = Background()
    objects: list[SceneObject] = []
    """Clips, pictures and groups. Coplanar ones stack in this order, the last on top."""
