"""Mixins for the keys that several kinds of object share. `topic` is their inspector section."""

from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, WithJsonSchema, field_validator, model_validator

from scene.model.geometry.transforms import Triple
from scene.model.video.alpha_layout import Polygon

from .alpha import Alpha, EffectUse, Slot
from .fields import (
    AnyCase,
    Colour,
    Extent,
    Gain,
    Length,
    Margins,
    Point,
    Seconds,
    Section,
    Share,
    Trim,
)

Blend = Literal["normal", "add", "screen"]
MOST_MASK_POINTS = 256
EFFECT_MISUSE = (
    "an effect draws a video or image and does its own blending; add one, and no slots or blend"
)


class Sized(Section):
    topic: ClassVar[str] = "Placement"

    width: Length | None = None
    """Metres. The height follows the content unless it is given too."""
    height: Length | None = None
    """Metres. The width follows the content unless it is given too."""
    size: Extent | None = None
    """A fixed width and height in metres, whatever the content's shape."""

    @property
    def has_a_size(self) -> bool:
        return bool(self.size or self.width or self.height)

    def measured(self, natural: Triple) -> Triple:
        """Returns the size of flat content. A side that is not given follows its aspect ratio."""
        across, down, _ = natural
        width, height = self.size or (self.width, self.height)
        width = width or (height * across / down if height else across)
        return width, height or width * down / across, 0

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.size and (self.width or self.height):
            raise ValueError("size already gives the width and height; keep one form")
        return self


class Fitted(Section):
    topic: ClassVar[str] = "Placement"

    fit: Annotated[Literal["stretch", "cover", "contain"], AnyCase] | None = None
    """How the content fills a size of another shape. With no size, it fills its anchor's print."""
    crop: Margins | None = None
    """[left, top, right, bottom]: the share that is cut from each side."""

    @field_validator("crop")
    @classmethod
    def _leaves_something(cls, crop: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if crop and max(crop[0] + crop[2], crop[1] + crop[3]) > 0.999:
            raise ValueError("nothing is left; each number is the share that is cut from one side")
        return crop


class Rounded(Section):
    topic: ClassVar[str] = "Placement"

    radius: Annotated[float, Field(ge=0, le=1e5)] = 0
    """The radius of its corners, in metres. A large one gives round ends, or a disc."""


class Coloured(Section):
    color: Colour = (0.8, 0.8, 0.8)
    """The colour of a box or plane."""


class Occluding(Section):
    occluder: bool = False
    """Makes a box, plane or model unseen, yet it hides what is behind it."""


class Casting(Section):
    shadow: Annotated[
        Share,
        BeforeValidator(lambda value: {"true": 0.5, "false": 0}.get(str(value).lower(), value)),
        WithJsonSchema({"type": ["boolean", "number"]}),
    ] = 0
    """How dark a shadow it casts on its anchor's surface or the ground, from 0 to 1. A group's is its children's."""


# The keys of every object that is drawn as a quad.
class Flat(Casting):
    blend: Annotated[
        Blend, BeforeValidator(lambda word: "add" if word == "additive" else word), AnyCase
    ] = "normal"
    """`add` and `screen` only ever brighten, for glows."""


# The keys of a quad that shows a clip or a still.
class Textured(Flat):
    alpha: Alpha = Alpha()
    """Where its transparency comes from. `auto` finds that out; `black` and `chroma` key it."""
    mask: tuple[Point, ...] = ()
    """A polygon, [[x, y], ...], in shares of the content from its top left. All outside it is clear."""
    effect: EffectUse | None = None
    """An XR-Frame effect that draws the clip or picture, in place of `alpha`."""
    slots: dict[str, Slot] = {}
    """Pictures and text for a VAP or YYEVA clip, by tag."""

    @field_validator("mask", mode="before")
    @classmethod
    def _is_points(cls, mask: object) -> object:
        if not isinstance(mask, list | tuple):
            raise ValueError("needs points, [[x, y], ...]; for a file, write alpha: {matte: FILE}")
        return mask

    @field_validator("mask")
    @classmethod
    def _encloses_something(cls, mask: Polygon) -> Polygon:
        if mask and not 3 <= len(mask) <= MOST_MASK_POINTS:
            raise ValueError(f"needs 3 to {MOST_MASK_POINTS} points; write [[x, y], [x, y], ...]")
        if any(not -1 <= share <= 2 for point in mask for share in point):
            raise ValueError("a point is far outside the picture; write shares of it, from 0 to 1")
        if mask and np.linalg.matrix_rank(np.subtract(mask, mask[0]), 1e-9) < 2:
            raise ValueError("its points are on one line, so nothing is left; move one")
        return mask

    @model_validator(mode="after")
    def _effect_alone(self) -> Self:
        if self.effect and (self.slots or self.blend != "normal"):
            raise ValueError(EFFECT_MISUSE)
        if self.effect and (self.mask or self.alpha.choke or self.alpha.feather):
            raise ValueError(
                "an effect gets the whole frame, with no mask, choke or feather; remove it, or "
                "bake them in with `alphastage pack` and unpack that clip in the shader"
            )
        return self


# The keys of everything that plays: clips, sounds and animated models.
class Moving(Section):
    topic: ClassVar[str] = "Time and sound"

    speed: Annotated[float, Field(ge=0.05, le=16)] = 1.0
    """2 plays twice as fast."""
    loop: bool = True
    """Whether the clip repeats."""


# The keys that clips and sounds share.
class Sounding(Moving):
    trim: Trim | None = None
    """[from, to]: the seconds of the clip that are used."""
    loop_from: Seconds | None = None
    """The time in the clip that it repeats from. What comes before is an intro."""
    volume: Gain = 1.0
    mute: bool = False

    @field_validator("trim")
    @classmethod
    def _runs_forward(cls, trim: tuple[float, float] | None) -> tuple[float, float] | None:
        if trim and trim[1] < trim[0] + 0.001:
            raise ValueError("it ends before it starts; write [from, to] in seconds")
        return trim


# The playback keys of a clip.
class Played(Sounding):
    topic: ClassVar[str] = "Time and sound"

    hold: bool = True
    """Whether a clip that does not repeat keeps its last frame, instead of vanishing."""
