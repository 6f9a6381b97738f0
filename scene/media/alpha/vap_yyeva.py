"""Parses the JSON of Tencent VAP and YYEVA, the two formats of live-stream gift animations."""

import json
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from scene.model.video.alpha_layout import Rect, SlotFrame, SlotInfo, Slots

_MAX_SLOTS = 256
_Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
_Side = Annotated[float, Field(ge=0, le=16_384)]
_Rect = tuple[_Coordinate, _Coordinate, _Coordinate, _Coordinate]
_YYEVA_FITS: dict[str, Literal["cover", "contain"]] = {
    "aspectFill": "cover",
    "aspectFit": "contain",
}


class MetadataError(ValueError):
    """A clip's metadata is unusable. The message says why."""


class AnimationConfig(NamedTuple):
    """What either format's JSON says of a clip, in the pixels of the frame that it was made for."""

    format: str
    size: tuple[float, float] | None
    frames: int | None
    colour: Rect
    matte: Rect
    slots: Slots


class _Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)


# These records mirror the JSON of the two formats, and keep its spelling of each key.
class _VapInfo(_Record):
    f: int | None = None
    w: _Side = 0
    h: _Side = 0
    videoW: _Side = 0
    videoH: _Side = 0
    rgbFrame: _Rect
    aFrame: _Rect


class _VapSource(_Record):
    srcId: str
    srcType: str = "img"
    srcTag: str = ""
    w: _Side = 0
    h: _Side = 0
    fitType: str = "fitXY"
    color: str = ""
    style: str = ""


class _VapObject(_Record):
    srcId: str
    z: float = 0
    frame: _Rect
    mFrame: _Rect
    mt: int = 0


class _VapFrame(_Record):
    i: int
    obj: Annotated[list[_VapObject], Field(max_length=_MAX_SLOTS)] = []


class _Vap(_Record):
    info: _VapInfo
    src: Annotated[list[_VapSource], Field(max_length=_MAX_SLOTS)] | None = None
    frame: list[_VapFrame] | None = None


class _YyevaDescript(_Record):
    width: _Side = 0
    height: _Side = 0
    rgbFrame: _Rect
    alphaFrame: _Rect


class _YyevaEffect(_Record):
    effectId: str
    effectTag: str = ""
    effectType: str = "img"
    effectWidth: _Side = 0
    effectHeight: _Side = 0
    scaleMode: str | None = None
    fontColor: str | None = None
    fontSize: _Side | None = None


class _YyevaObject(_Record):
    effectId: str
    renderFrame: _Rect
    outputFrame: _Rect


class _YyevaFrame(_Record):
    frameIndex: int
    data: Annotated[list[_YyevaObject], Field(max_length=_MAX_SLOTS)] = []


class _Yyeva(_Record):
    descript: _YyevaDescript
    effect: Annotated[list[_YyevaEffect], Field(max_length=_MAX_SLOTS)] | None = None
    datas: list[_YyevaFrame] | None = None


def parse(text: bytes) -> AnimationConfig:
    """Reads the JSON of either format, or raises MetadataError."""
    try:
        data: Any = json.loads(text.rstrip(b"\0") if text.startswith(b'{"') else text)
    except (ValueError, RecursionError) as error:
        raise MetadataError("it is not valid JSON") from error
    try:
        if isinstance(data, dict) and "descript" in data:
            config = _from_yyeva(_Yyeva.model_validate(data))
        else:
            config = _from_vap(_Vap.model_validate(data))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the top level"
        raise MetadataError(f"{place} is missing, malformed or out of range") from error
    if not (_has_area(config.colour) and _has_area(config.matte)):
        raise MetadataError("its colour or matte rectangle is empty")
    return config


def _from_vap(vap: _Vap) -> AnimationConfig:
    info, sources = vap.info, vap.src or []
    colour = Rect(*info.rgbFrame)
    infos = tuple(
        SlotInfo(
            source.srcTag or source.srcId,
            "text" if source.srcType == "txt" else "image",
            round(source.w),
            round(source.h),
            "cover" if source.fitType == "centerFull" else "stretch",
            source.color,
            bold=source.style == "b",
        )
        for source in sources
    )
    numbers = {source.srcId: number for number, source in enumerate(sources)}
    frames = {
        frame.i: [
            SlotFrame(numbers[each.srcId], Rect(*each.frame), Rect(*each.mFrame), each.mt == 90)
            for each in sorted(frame.obj, key=lambda each: each.z)
            if each.srcId in numbers
        ]
        for frame in vap.frame or []
    }
    size = (info.videoW, info.videoH) if info.videoW and info.videoH else None
    return AnimationConfig("vap", size, info.f, colour, Rect(*info.aFrame), _slots(infos, frames))


def _from_yyeva(yyeva: _Yyeva) -> AnimationConfig:
    descript, effects = yyeva.descript, yyeva.effect or []
    infos = tuple(
        SlotInfo(
            effect.effectTag or effect.effectId,
            "text" if effect.effectType == "txt" else "image",
            round(effect.effectWidth),
            round(effect.effectHeight),
            _YYEVA_FITS.get(effect.scaleMode or "", "stretch"),
            effect.fontColor or "",
            font_size=round(effect.fontSize) if effect.fontSize else None,
        )
        for effect in effects
    )
    numbers = {effect.effectId: number for number, effect in enumerate(effects)}
    frames = {
        frame.frameIndex: [
            SlotFrame(
                numbers[each.effectId], Rect(*each.renderFrame), Rect(*each.outputFrame), False
            )
            for each in frame.data
            if each.effectId in numbers
        ]
        for frame in yyeva.datas or []
    }
    size = (descript.width, descript.height) if descript.width and descript.height else None
    colour, matte = Rect(*descript.rgbFrame), Rect(*descript.alphaFrame)
    return AnimationConfig("yyeva", size, None, colour, matte, _slots(infos, frames))


def _slots(infos: tuple[SlotInfo, ...], frames: dict[int, list[SlotFrame]]) -> Slots:
    drawn = {
        frame: [slot for slot in slots if _has_area(slot.target) and _has_area(slot.mask)]
        for frame, slots in frames.items()
    }
    return Slots(infos, drawn)


def _has_area(rect: Rect) -> bool:
    return rect.width >= 0.5 and rect.height >= 0.5
