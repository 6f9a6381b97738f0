"""The text object. Its loader is `app/load/text.py`."""

import re
import unicodedata
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import (
    BeforeValidator,
    Field,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
    field_validator,
)

from scene.model.spelling import suggestion

from .fields import AnyCase, Colour, File, Length
from .objects import SceneObject
from .traits import Flat, Sized

MAX_CHARACTERS = 5000
PLACEHOLDER = re.compile(r"\{([^{}\n]+)\}")  # It shows a counter, if one has that name.
WEIGHTS = {
    "thin": 100,
    "extralight": 200,
    "light": 300,
    "regular": 400,
    "medium": 500,
    "semibold": 600,
    "bold": 700,
    "extrabold": 800,
    "black": 900,
}
_NAME_LENGTH = 24


def _family_or_file(value: Any, as_file: ValidatorFunctionWrapHandler) -> Any:
    if not isinstance(value, str) or not 0 < len(value.strip()) <= 1000:
        raise ValueError("needs the name of one font family, or the path of one font file")
    is_file = re.search(r"[/\\]|\.[a-z][a-z0-9]{2,4}$", value, re.IGNORECASE)
    return as_file(value) if is_file else value.strip()


def _weight(value: Any) -> Any:
    if not isinstance(value, str) or not value[:1].isalpha():
        return value
    word = re.sub(r"[\s_-]", "", value.lower()).replace("normal", "regular")
    if word not in WEIGHTS:
        raise ValueError(f"{value[:60]} is unknown; {suggestion(value[:60], list(WEIGHTS))}")
    return WEIGHTS[word]


def _both_ways(value: Any) -> Any:
    pair = value if isinstance(value, list | tuple) else [value] * 2
    if len(pair) != 2:
        raise ValueError("needs one number or two; write [sides, top and bottom]")
    return pair


FontName = Annotated[
    Path | str,
    get_args(File)[1],
    WrapValidator(_family_or_file),
    WithJsonSchema({"type": "string"}),
]
_Weight = Annotated[
    int,
    Field(ge=1, le=1000),
    BeforeValidator(_weight),
    WithJsonSchema({"anyOf": [{"type": "integer"}, {"enum": list(WEIGHTS)}]}),
]
_Gap = Annotated[float, Field(ge=0, le=1e5)]
_Padding = Annotated[
    tuple[_Gap, _Gap], BeforeValidator(_both_ways), WithJsonSchema({"type": ["number", "array"]})
]
_Align = Annotated[
    Literal["left", "center", "right"],
    BeforeValidator(lambda word: "center" if word == "centre" else word),
    AnyCase,
]


class TextStyle(Sized):
    """Every key that the picture of a text depends on."""

    topic: ClassVar[str] = "Text"

    text: Annotated[str, WithJsonSchema({"type": ["string", "number", "boolean"]})]
    """The words, exactly as typed. They may have several lines, and {name} shows a counter."""
    font: FontName | None = None
    """An installed family, or a .ttf, .otf, .ttc, .woff or .woff2 file. Others fill its gaps."""
    font_size: Length | None = None
    """Metres to the em. When left out, the text is as large as its quad allows."""
    weight: _Weight = 400
    """From `thin` to `black`, or 100 to 900."""
    align: _Align = "center"
    line_height: Annotated[float, Field(ge=0.5, le=5)] = 1.25
    """From one line to the next, in font sizes."""
    color: Colour | None = None
    """The letters' colour. White when left out, or dark on a fill that is nearly white."""
    outline: Colour | None = None
    """The colour of a line round the letters."""
    outline_width: Annotated[float, Field(gt=0, le=0.5)] = 0.06
    """In font sizes."""
    fill: Colour | None = None
    """The colour behind the text, which makes it a button."""
    padding: _Padding | None = None
    """Metres between the text and the quad's edge: one number, or [sides, top and bottom]."""
    radius: _Gap | None = None
    """Of the fill's corners, in metres."""

    @field_validator("text")
    @classmethod
    def _can_be_read(cls, text: str) -> str:
        if len(text) > MAX_CHARACTERS:
            raise ValueError(
                f"it has {len(text):,} characters; keep to {MAX_CHARACTERS:,}, or split it among several objects"
            )
        # JSON writes an emoji as a surrogate pair, which this joins.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        if not text.strip():
            raise ValueError("it is empty; write some words, in quotes if they start with #")
        if odd := re.search("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff]", text):
            raise ValueError(
                f"U+{ord(odd[0]):04X} cannot be drawn; remove it, or put a backslash in single quotes"
            )
        return text


class TextObject(TextStyle, Flat, SceneObject):
    key = "text"

    @property
    def default_name(self) -> str:
        """The first words of the text."""
        words = " ".join(self.text.split())
        shown = "".join(mark for mark in words if unicodedata.category(mark)[0] != "C")
        return shown[:_NAME_LENGTH].strip() or self.key

    @property
    def look(self) -> TextStyle:
        """The keys that the text's picture depends on, without those that only place it."""
        keys = {key: getattr(self, key) for key in TextStyle.model_fields}
        return TextStyle.model_construct(**keys)
