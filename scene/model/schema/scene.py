"""The top level of a scene."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from .alpha import Decoded
from .anchors import Anchor
from .counters import Counters
from .export import Export
from .fields import (
    AnyCase,
    ClipFile,
    Colour,
    Duration,
    FieldOfView,
    File,
    Gain,
    Match,
    PageNumber,
    PixelSize,
    Rate,
    Seconds,
    Section,
    Vector,
    parse_colour,
)
from .keyframes import Key, Repeat
from .light import Light
from .objects import SceneObject
from .page import Page

FORMAT_VERSION = 1
SIMULATOR_KEYS = "distance", "angle", "photo", "prints"


class Output(Section):
    """The picture that is made."""

    size: PixelSize | None = None
    """[width, height] in pixels. The backdrop's size when left out, else 1280x720."""
    fps: Rate | None = None
    """Frames a second. The backdrop footage's rate when left out, else 30."""
    duration: Duration | None = None
    """Seconds. The footage's length when left out, else the longest clip or animation, else 5."""
    show_taps: bool = False
    """A render draws a touch mark where each of the scene's `taps` lands."""


class CameraKeyframe(Key):
    """The camera's values at one moment of the scene."""

    position: Vector | None = None
    look_at: Vector | None = None
    fov: FieldOfView | None = None


class Camera(Section):
    """The viewpoint. Without a position, it frames the content."""

    position: Vector | None = None
    """Where the camera stands, in metres."""
    look_at: Vector | None = None
    """The point in the middle of the picture."""
    fov: FieldOfView | None = None
    """Vertical, in degrees: 60 when left out. With no position, it is the backdrop's lens too."""
    calibration: File | None = None
    """The backdrop's lens, as `calibrate` or OpenCV saved it."""
    keyframes: list[CameraKeyframe] = []
    repeat: Repeat = "once"
    """Whether its keyframes start again, or run back, after the last."""

    @model_validator(mode="after")
    def _has_a_direction(self) -> Self:
        if self.position is not None and self.position == (self.look_at or (0, 0, 0)):
            raise ValueError("the camera stands on the point it looks at; move position or look_at")
        return self


def _surface(value: Any) -> Any:
    """Reads the `simulator` key, for which `true` means the table and `false` no simulator."""
    word = str(value).lower()
    if word in ("false", "no", "off", "0", "f", "n", "none"):
        return None
    return "table" if word in ("true", "yes", "on", "1", "t", "y") else value


class Background(Decoded):
    """What is behind the objects."""

    short_form = {
        "type": "string",
        "examples": ["#202028", "transparent", "webcam", "webcam:1", "simulator:wall"],
    }

    color: Colour = (0x20 / 255, 0x20 / 255, 0x28 / 255)
    """A plain colour."""
    transparent: bool = False
    """Nothing: PNG, WebM and MOV renders keep their alpha."""
    checker: bool = False
    """A checkerboard."""
    file: ClipFile | None = None
    """A photo or footage."""
    page: PageNumber | None = None
    """Which page of a PDF, counted from 1. The first when left out."""
    webcam: str | None = None
    """A camera's number or name, as the `cameras` command lists them."""
    simulator: Annotated[
        Literal["table", "wall", "room"] | None,
        AnyCase,
        BeforeValidator(_surface),
        WithJsonSchema({"enum": ["table", "wall", "room", True, False]}),
    ] = None
    """A simulated handheld camera that films the anchors, on a `table`, on a `wall` or in a `room`."""
    distance: Annotated[float, Field(ge=0.01, le=1000)] | None = None
    """Metres from the simulated camera to the print or the plane's origin. It frames the design when left out."""
    angle: Annotated[float, Field(ge=10, le=90)] | None = None
    """Degrees between the simulated camera's view and the table, wall or floor. 90 is square on."""
    photo: File | None = None
    """Your own photo of a table or a wall, for the simulator to put the prints on."""
    prints: Annotated[Literal["together", "in-turn"], AnyCase] | None = None
    """How the simulator shows prints. When left out, a PDF's pages and more than three prints come in turn."""
    mirror: bool = False
    """Flips the backdrop left to right, as a mirror would. Objects stay on their anchors."""
    volume: Gain = 1.0
    """Of the footage's own sound."""
    mute: bool = False

    @property
    def is_a_place(self) -> bool:
        """Whether the background shows a real or simulated place, in which anchors can be found."""
        return bool(self.file or self.webcam or self.simulator)

    @classmethod
    def expand(cls, word: str) -> Any:
        if word.strip().lower() in ("transparent", "checker", "simulator"):
            return {word.strip().lower(): True}
        if place := re.fullmatch(r"simulator[:\s]\s*(\w+)", word.strip(), re.IGNORECASE):
            return {"simulator": place[1]}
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
        kinds = self.transparent, self.checker, self.simulator, self.file, self.webcam
        if sum(map(bool, kinds)) > 1:
            raise ValueError("keep one of transparent, checker, simulator, file and webcam")
        for key in SIMULATOR_KEYS:
            if getattr(self, key) and not self.simulator:
                remedy = "write file for a plain backdrop" if key == "photo" else "remove it"
                raise ValueError(f"{key} is for the simulator; add simulator: table, or {remedy}")
        if self.photo and self.simulator == "room":
            raise ValueError("photo is of a table or a wall; for a room, write {file: PHOTO} alone")
        if self.page and not self.file:
            raise ValueError("only a PDF has pages; remove `page`")
        return self


class Tap(Section):
    """A tap that `render` acts out."""

    time: Seconds
    object: str
    """The name of the object that is tapped."""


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
    match: Match = ()
    """Anchored objects take on the camera's light, blur and grain. A list asks for only some."""
    light: Light = Light()
    page: Page = Page()
    export: Export = Export()
    anchors: dict[str, Anchor] = {}
    """Things in the backdrop that objects can be fixed to, by name."""
    counters: Counters = {}
    """Whole numbers by name, which triggers change and test. A text shows one as {name}."""
    objects: list[SceneObject] = []
    """Clips, pictures and groups. Coplanar ones stack in this order, the last on top."""
    taps: list[Tap] = []
    """Taps for offline renders. In the window, click instead."""

    def counter_named(self, name: str) -> str | None:
        """Returns a counter's name as it is declared, given in any letter case, or None."""
        return next((each for each in self.counters if each.lower() == name.lower()), None)
