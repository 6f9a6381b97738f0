"""Objects, their keyframes and their triggers."""

from typing import Annotated, Literal, Self, get_args

from pydantic import BeforeValidator, Field, WithJsonSchema, field_validator, model_validator

from .alpha import Alpha, Decoded, EffectUse, Slot
from .fields import (
    AnyCase,
    ClipFile,
    Colour,
    Extent,
    File,
    Length,
    Rate,
    Scale,
    Seconds,
    Section,
    Share,
    Span,
    Vector,
    Volume,
    one_or_more,
)

Blend = Literal["normal", "add", "screen"]
Ease = Literal["linear", "ease-in", "ease-out", "ease-in-out", "step"]
Action = Literal["play", "pause", "toggle", "restart", "show", "hide"]
_EASE_ALIASES = {
    "in": "ease-in",
    "out": "ease-out",
    "in-out": "ease-in-out",
    "ease": "ease-in-out",
    "smooth": "ease-in-out",
}
_Ease = Annotated[Ease, BeforeValidator(lambda word: _EASE_ALIASES.get(str(word), word)), AnyCase]
_Blend = Annotated[
    Blend, BeforeValidator(lambda word: "add" if word == "additive" else word), AnyCase
]


class Key(Section):
    time: Seconds
    """Seconds on the object's clock."""
    ease: _Ease | None = None
    """How the values arrive at this keyframe."""


class Keyframe(Key):
    """An object's values at one moment."""

    position: Vector | None = None
    rotation: Vector | None = None
    scale: Scale | None = None
    opacity: Share | None = None


class Trigger(Section):
    """Something that happens to an object, and what follows from it."""

    when: Annotated[Literal["found", "lost", "tap", "end"], AnyCase]
    """Its anchor is found or lost, it or a child is tapped, or its clip reaches the end."""
    do: Annotated[
        list[Annotated[Action, AnyCase]],
        BeforeValidator(one_or_more),
        WithJsonSchema({"anyOf": [{"enum": list(get_args(Action))}, {"type": "array"}]}),
    ]
    """One action or a list."""
    target: str | None = None
    """The name of the object to act on, with its children. This object when left out."""


class SceneObject(Decoded):
    """A clip, a picture, a prop, or a group that only has children."""

    name: str | None = None
    """Its name in messages and statistics. The file's name when left out."""
    video: ClipFile | None = None
    """A clip, an animated picture, or a numbered sequence such as frames/%04d.png."""
    image: File | None = None
    """A still picture."""
    model: File | None = None
    """A glTF model, .glb or .gltf."""
    animation: str | None = None
    """The model's animation, by name or number, or `none`. The first when left out."""
    box: Volume | None = None
    """A box: [width, height, depth] in metres."""
    plane: Extent | None = None
    """A flat rectangle of one colour: [width, height] in metres."""
    color: Colour = (0.8, 0.8, 0.8)
    """The colour of a box or plane."""
    occluder: bool = False
    """Makes a box, plane or model unseen, yet it hides what is behind it."""
    shadow: Annotated[
        Share,
        BeforeValidator(lambda value: {"true": 0.5, "false": 0}.get(str(value).lower(), value)),
        WithJsonSchema({"type": ["boolean", "number"]}),
    ] = 0
    """A soft shadow on the ground at its bottom edge, from its matte: `true`, or how dark."""
    volume: Annotated[float, Field(ge=0, le=4)] = 1.0
    mute: bool = False
    alpha: Alpha = Alpha()
    effect: EffectUse | None = None
    """An XR-Frame effect that draws the clip or picture, in place of `alpha`."""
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
    """Whether the clip repeats."""
    hold: bool = True
    """Whether a clip that does not repeat keeps its last frame, instead of vanishing."""
    loop_from: Seconds | None = None
    """The time in the clip that it repeats from. What comes before is an intro."""
    start: Seconds = 0
    """Seconds before it appears and its clip starts."""
    trim: Span | None = None
    """[from, to]: the seconds of the clip that are used."""
    speed: Annotated[float, Field(ge=0.05, le=16)] = 1.0
    autoplay: bool = True
    """If not, its clock waits for a `play` trigger."""
    visible: bool = True
    """If not, it is hidden, and its clock waits, until a `show` trigger."""
    billboard: Annotated[bool | Literal["upright"], AnyCase] = False
    """Turns it to face the camera. `upright` turns it about its own Y axis only."""
    anchor: str | None = None
    """The name of the anchor that it is placed on."""
    triggers: list[Trigger] = []
    keyframes: list[Keyframe] = []
    children: list["SceneObject"] = []
    """Objects placed relative to this one."""

    @property
    def default_name(self) -> str:
        path = self.video or self.image or self.model
        return path.stem if path else "box" if self.box else "plane" if self.plane else "group"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if sum(map(bool, (self.video, self.image, self.model, self.box, self.plane))) > 1:
            raise ValueError(
                "an object is one thing; keep one of video, image, model, box and plane"
            )
        if self.effect and (not (self.video or self.image) or self.slots or self.blend != "normal"):
            raise ValueError(
                "an effect draws a video or image and does its own blending; add one, and no slots or blend"
            )
        if self.occluder and not (self.box or self.plane or self.model):
            raise ValueError("an occluder needs a shape; add box, plane or model")
        if self.size and (self.width or self.height):
            raise ValueError("size already gives the width and height; keep one form")
        return self

    @field_validator("trim")
    @classmethod
    def _runs_forward(cls, trim: tuple[float, float] | None) -> tuple[float, float] | None:
        if trim and trim[1] < trim[0] + 0.001:
            raise ValueError("it ends before it starts; write [from, to] in seconds")
        return trim
