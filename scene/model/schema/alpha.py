"""The sections that say how a clip is read: its alpha, slots, effect and colour tags."""

import re
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from .fields import (
    AnyCase,
    ClipFile,
    Colour,
    File,
    Number,
    PageNumber,
    PixelRect,
    Section,
    Share,
    one_or_more,
)

AlphaMode = Literal[
    "auto", "opaque", "native", "right", "left", "bottom", "top", "vap", "yyeva", "black", "chroma", "person"
]  # fmt: skip
Channel = Literal["luma", "red", "green", "blue"]
Matrix = Literal["bt601", "bt709", "bt2020"]
Range = Literal["limited", "full"]
_AutoIsNone = BeforeValidator(lambda value: None if str(value).lower() == "auto" else value)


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
    choke: Annotated[float, Field(ge=-100, le=100)] = 0
    """Shrinks the matte by so many of the source's pixels. A negative number spreads it."""
    feather: Annotated[float, Field(ge=0, le=250)] = 0
    """Softens the matte's edge, by so many of the source's pixels to each side."""

    @classmethod
    def expand(cls, word: str) -> Any:
        return {"mode": word}

    @property
    def for_reading(self) -> Self:
        """These settings without choke and feather, which have no say in how a clip is read."""
        return self.model_copy(update={"choke": 0, "feather": 0})

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.matte and self.mode not in ("auto", "native"):
            raise ValueError(f"a matte file cannot be combined with {self.mode}; remove one")
        rects = [rect for rect in (self.color_rect, self.matte_rect) if rect]
        if rects and (self.matte or self.mode in ("opaque", "native", "black", "chroma", "person")):
            raise ValueError("rectangles belong to packed clips; remove them or change the mode")
        if len(rects) == 1 and self.mode == "auto":
            raise ValueError("give both color_rect and matte_rect, or a side as the mode")
        return self


class Slot(Section):
    """What fills a VAP or YYEVA slot."""

    short_form = {"type": "string"}

    image: File | None = None
    """A picture."""
    page: PageNumber | None = None
    """Which page of a PDF, counted from 1. The first when left out."""
    text: Annotated[str, Field(max_length=500)] | None = None
    """One line of text."""
    color: Colour | None = None
    """The text's colour. The clip's own when left out."""
    font: File | None = None
    """A TrueType or OpenType file. A system font that has the characters when left out."""

    @classmethod
    def expand(cls, word: str) -> Any:
        is_picture = re.search(
            r"\.(png|jpe?g|webp|avif|gif|bmp|tga|tiff?|hei[cf]|svgz?|pdf)$", word, re.IGNORECASE
        )
        return {"image" if is_picture else "text": word}

    @model_validator(mode="after")
    def _one_filling(self) -> Self:
        if (self.image is None) == (self.text is None):
            raise ValueError("a slot takes either image or text; give exactly one")
        if self.page and not self.image:
            raise ValueError("only a PDF has pages; remove `page`")
        return self


class EffectUse(Section):
    """An XR-Frame effect, and what to give it."""

    short_form = {"type": "string"}

    file: File
    """A .js or .ts file with a createEffect definition."""
    name: str | None = None
    """Which one, if the file has several: its name, or its number from 1."""
    uniforms: dict[
        str,
        Annotated[
            list[Number],
            BeforeValidator(one_or_more),
            WithJsonSchema({"type": ["number", "array"]}),
        ],
    ] = {}
    """Values for its properties."""
    textures: dict[str, File] = {}
    """Pictures for its further images."""
    video: str | None = None
    """The image that gets the object's own clip: u_videoMap, u_baseColorMap or the first."""

    @classmethod
    def expand(cls, word: str) -> Any:
        return {"file": word}


class Decoded(Section):
    """Overrides for a clip whose colour tags are missing or wrong."""

    matrix: Annotated[Matrix, AnyCase] | None = None
    """The YUV matrix. `probe` shows the one that is used without this."""
    range: Annotated[Range, AnyCase] | None = None
    """The YUV range."""
