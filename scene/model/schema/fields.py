"""The value types of a scene file, and the base class of its sections."""

import re
from pathlib import Path
from typing import Annotated, Any, ClassVar

from PIL import ImageColor
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema

from scene.model.phone_frames import PHONE_FRAMES
from scene.model.source.paths import NotFoundError, locate
from scene.model.spelling import suggestion

from .descriptions import description

MAX_OUTPUT_SIDE = 8192
MAX_SECONDS = 86_400


def parse_colour(value: Any) -> tuple[float, float, float]:
    """Returns the encoded RGB, from 0 to 1, of `#rgb`, `#rrggbb` or a CSS name."""
    text = str(value).strip()
    try:
        channels = ImageColor.getrgb("#" + text if re.fullmatch("[0-9a-fA-F]{6}", text) else text)
    except ValueError:
        raise ValueError(f'{text} is not a colour; write "#rrggbb" or a CSS name') from None
    if channels[3:] not in ((), (255,)):
        raise ValueError(f'{text} is see-through; write a solid colour, "#rrggbb"')
    return channels[0] / 255, channels[1] / 255, channels[2] / 255


def _keyword(value: Any) -> Any:
    return value.strip().lower().replace("_", "-") if isinstance(value, str) else value


def _numbers(*names: str) -> BeforeValidator:
    """Returns a validator that takes one number for each name, as a list or as one string."""

    def check(value: Any) -> Any:
        if isinstance(value, str):
            value = re.split(r"\s*[,x\u00d7]\s*|\s+", value.strip(), flags=re.IGNORECASE)
        if not isinstance(value, list | tuple) or len(value) != len(names):
            raise ValueError(f"needs {len(names)} numbers; write [{', '.join(names)}]")
        return value

    return BeforeValidator(check)


def _uniform(value: Any) -> Any:
    """Expands a single scale factor to three."""
    single = not isinstance(value, list | tuple) and len(str(value).split()) == 1
    return [value] * 3 if single else value


def _phone_frame(value: Any) -> Any:
    if not isinstance(value, str) or not value[:1].isalpha():
        return value
    if _keyword(value) not in PHONE_FRAMES:
        raise ValueError(f"{value} is unknown; {suggestion(value, list(PHONE_FRAMES))}")
    return PHONE_FRAMES[_keyword(value)]


def one_or_more(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def some_of(*names: str) -> tuple[BeforeValidator, WithJsonSchema]:
    """Returns the annotations of a key that takes some of these words, `true` for all or `false`."""

    def check(value: Any) -> list[str]:
        words = [_keyword(str(each)) for each in (value if isinstance(value, list) else [value])]
        if words in (["true"], ["yes"], ["on"]):
            return [*names]
        if words in (["false"], ["no"], ["off"]):
            return []
        for word in (each for each in words if each not in names):
            listed = f"{', '.join(names[:-1])} and {names[-1]}"
            raise ValueError(f"{word} is unknown; write true, or a list of {listed}")
        return [name for name in names if name in words]

    one = {"enum": list(names)}
    forms = [{"type": "boolean"}, one, {"type": "array", "items": one}]
    return BeforeValidator(check), WithJsonSchema({"anyOf": forms})


def _ratio(value: Any) -> Any:
    """Turns a rate such as 30000/1001 into a number."""
    if isinstance(value, str) and (match := re.fullmatch(r"(\d{1,9})/([1-9]\d{0,8})", value)):
        return int(match[1]) / int(match[2])
    return value


def _file(*, sequences: bool) -> BeforeValidator:
    """Returns a validator that finds a file relative to the scene's folder."""

    def find(value: Any, info: ValidationInfo) -> Path:
        if not isinstance(value, str) or not value.strip():
            raise ValueError("needs the path of one file")
        if not info.context:
            return locate(value, Path.cwd(), sequences=sequences)
        # A crowd of objects often names one file.
        found: dict[tuple[str, bool], Path] = info.context.setdefault("found", {})
        if (value, sequences) not in found:
            try:
                found[value, sequences] = locate(value, info.context["folder"], sequences=sequences)
            except NotFoundError as error:
                if (absent := info.context.get("absent")) is None:
                    raise
                found[value, sequences], absent[error.path] = error.path, str(error)
        return found[value, sequences]

    return BeforeValidator(find)


_TEXT = WithJsonSchema({"type": "string"})
_NUMBER = {"type": "number"}

AnyCase = BeforeValidator(_keyword)
Number = Annotated[float, Field(ge=-1e6, le=1e6)]
Length = Annotated[float, Field(gt=0, le=1e5)]
Share = Annotated[float, Field(ge=0, le=1)]
Seconds = Annotated[float, Field(ge=0, le=MAX_SECONDS)]
Duration = Annotated[float, Field(gt=0, le=MAX_SECONDS)]
Gain = Annotated[float, Field(ge=0, le=4)]
Rate = Annotated[float, Field(ge=0.01, le=240), BeforeValidator(_ratio)]
PageNumber = Annotated[int, Field(ge=1, le=100_000)]
Side = Annotated[int, Field(ge=1, le=MAX_OUTPUT_SIDE)]
Vector = Annotated[tuple[Number, Number, Number], _numbers("x", "y", "z")]
FieldOfView = Annotated[float, Field(ge=1, le=170)]
Point = Annotated[tuple[Number, Number], _numbers("x", "y")]
Pick = Annotated[tuple[Seconds, Number, Number], _numbers("seconds", "x", "y")]
Trim = Annotated[tuple[Seconds, Seconds], _numbers("from", "to")]
Extent = Annotated[tuple[Length, Length], _numbers("width", "height")]
Volume = Annotated[tuple[Length, Length, Length], _numbers("width", "height", "depth")]
Margins = Annotated[tuple[Share, Share, Share, Share], _numbers("left", "top", "right", "bottom")]
PixelSize = Annotated[
    tuple[Side, Side],
    _numbers("width", "height"),
    BeforeValidator(_phone_frame),
    WithJsonSchema(
        {"anyOf": [{"type": "array", "items": {"type": "integer"}}, {"enum": list(PHONE_FRAMES)}]}
    ),
]
PixelRect = Annotated[tuple[Number, Number, Length, Length], _numbers("x", "y", "width", "height")]
Scale = Annotated[
    Vector,
    BeforeValidator(_uniform),
    WithJsonSchema(
        {"anyOf": [_NUMBER, {"type": "array", "items": _NUMBER, "minItems": 3, "maxItems": 3}]}
    ),
]
Colour = Annotated[tuple[float, float, float], BeforeValidator(parse_colour), _TEXT]
Stops = Annotated[float, Field(ge=-10, le=10)]
Saturation = Annotated[float, Field(ge=0, le=4)]
Match = Annotated[tuple[str, ...], *some_of("light", "blur", "grain")]
File = Annotated[Path, _file(sequences=False), _TEXT]
ClipFile = Annotated[Path, _file(sequences=True), _TEXT]


class Section(BaseModel):
    """A mapping in a scene file. Its keys match in any letter case."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    # The JSON Schema of the one-word form, for sections that have one.
    short_form: ClassVar[JsonSchemaValue | None] = None

    @classmethod
    def expand(cls, word: str) -> Any:
        """Returns the mapping that the one-word form stands for."""
        return word

    @model_validator(mode="before")
    @classmethod
    def _normalise(cls, value: Any) -> Any:
        if isinstance(value, str):
            return cls.expand(value)
        if isinstance(value, dict):
            return {str(key).lower(): item for key, item in value.items()}
        return value

    @classmethod
    def __get_pydantic_json_schema__(
        cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        schema = handler(core_schema)
        properties = handler.resolve_ref_schema(schema).get("properties", {})
        for name, field in cls.model_fields.items():
            if (key := field.alias or name) in properties and (text := description(cls, name)):
                properties[key]["description"] = text
        return {"anyOf": [cls.short_form, schema]} if cls.short_form else schema
