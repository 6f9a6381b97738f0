"""Finds the layout that a clip declares: VAP's box or JSON file, YYEVA's tag, or our own."""

import base64
import binascii
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from scene.media.decode.containers import is_mp4
from scene.media.decode.file_boxes import top_level_boxes
from scene.model.errors import FileError
from scene.model.video.alpha_layout import SIDES, Layout, Rect, Slots, split_layout
from scene.model.video.clip import Clip, Orientation

from . import vap_yyeva
from .vap_yyeva import MetadataError

MAX_METADATA_BYTES = 16 * 1024 * 1024
_OWN_SOURCE = "the tag that alphastage pack wrote"
_YYEVA_START, _YYEVA_END = "yyeffectmp4json[[", "]]yyeffectmp4json"
_OWN_TAG = re.compile(
    rf"alphastage alpha=({'|'.join(SIDES)}|vap) \w+ (\d{{1,5}})x(\d{{1,5}})"
    r"(?: (\d{1,5})x(\d{1,5})\+(\d{1,5})\+(\d{1,5}))?"
)


@dataclass(frozen=True)
class LayoutMetadata:
    """The layout and slots that a clip declares. `source` says where, in words for the user."""

    layout: Layout
    source: str
    slots: Slots = field(default_factory=Slots)
    is_own_tag: bool = False


def own_tag(layout: str, size: tuple[int, int], matte: Rect) -> str:
    """Returns the comment that `pack` writes. A comment survives remuxing, unlike a box."""
    if layout != "vap":
        return f"alphastage alpha={layout} straight {size[0]}x{size[1]}"
    place = f"{matte.width}x{matte.height}+{matte.x}+{matte.y}"
    return f"alphastage alpha=vap premultiplied {size[0]}x{size[1]} {place}"


def read_metadata(clip: Clip) -> LayoutMetadata | None:
    """Returns what the clip declares, or None. Raises FileError if its metadata is unusable."""
    if clip.reader != "video":
        return None
    try:
        for source, text, is_shared in _documents(clip):
            config = vap_yyeva.parse(text)
            if not is_shared or _describes(config, clip):
                return _scaled_to_clip(config, clip, source)
        return _from_own_tag(clip)
    except MetadataError as error:
        remedy = "export the clip again, or give a side or color_rect and matte_rect under alpha"
        raise FileError(clip.path, f"its metadata is unusable: {error}; {remedy}") from error


def _from_own_tag(clip: Clip) -> LayoutMetadata | None:
    tag = _OWN_TAG.search(clip.tags.get("comment") or clip.tags.get("COMMENT", ""))
    # Tags are copied through edits, so one that no longer fits the frame is ignored.
    is_turned = clip.orientation != Orientation()
    if not tag or is_turned or not _same_shape(int(tag[2]), int(tag[3]), clip):
        return None
    if tag[1] != "vap":
        return LayoutMetadata(split_layout(clip, tag[1]), _OWN_SOURCE, is_own_tag=True)
    width, height, x, y = (int(number or 0) for number in tag.groups()[3:])
    rects = Rect(0, 0, width, height), Rect(x, y, width, height)
    config = vap_yyeva.AnimationConfig("vap", (int(tag[2]), int(tag[3])), None, *rects, Slots())
    return _scaled_to_clip(config, clip, _OWN_SOURCE)


def vap_box(clip_path: Path) -> bytes | None:
    """Returns the JSON in an MP4's `vapc` box, if it has one."""
    with clip_path.open("rb") as file:
        if not is_mp4(file.read(8)):
            return None
        for box in top_level_boxes(file):
            if box.kind == b"vapc":
                file.seek(box.start)
                return _limited(file.read(min(box.end - box.start, MAX_METADATA_BYTES + 1)))
    return None


def inflate_yyeva(tag: str) -> bytes:
    """Returns the JSON in a YYEVA tag, which holds it as base64 of zlib data."""
    encoded, end, _ = tag.partition(_YYEVA_START)[2].partition(_YYEVA_END)
    try:
        inflater = zlib.decompressobj()
        packed = base64.b64decode(encoded.encode("ascii") + b"==")
        text = _limited(inflater.decompress(packed, MAX_METADATA_BYTES + 1))
    except (zlib.error, binascii.Error, UnicodeError) as error:
        raise MetadataError("the YYEVA tag is not base64 of zlib data") from error
    if not end or not inflater.eof:
        raise MetadataError("the YYEVA tag is cut short")
    return text


def make_vap_box(
    colour: Rect, matte: Rect, size: tuple[int, int], frames: int, fps: float
) -> bytes:
    """Returns a whole `vapc` box, to be appended to an MP4."""
    info = {
        "v": 2,
        "f": frames,
        "w": colour.width,
        "h": colour.height,
        "fps": max(round(fps), 1),
        "videoW": size[0],
        "videoH": size[1],
        "aFrame": matte,
        "rgbFrame": colour,
        "isVapx": 0,
        "orien": 0,
    }
    payload = json.dumps({"info": info}, separators=(",", ":")).encode()
    return (len(payload) + 8).to_bytes(4) + b"vapc" + payload


def _documents(clip: Clip) -> Iterator[tuple[str, bytes, bool]]:
    """Yields the JSON texts that may describe the clip, with the most trusted first.

    Each comes as words for where it is, the text, and whether it may belong to another clip.
    """
    if (box := vap_box(clip.path)) is not None:
        yield "its vapc box", box, False
    for value in clip.tags.values():
        if _YYEVA_START in value:
            yield "its YYEVA tag", inflate_yyeva(value), False
    for path in sidecar_files(clip.path):
        yield f"the file {path.name}", _limited(_head(path)), path.name.lower() == "vapc.json"


def sidecar_files(clip: Path) -> list[Path]:
    """Returns the JSON files beside a clip that may describe it."""
    names = [f"{name}.json".lower() for name in (clip.stem, clip.name, "vapc")]
    beside = {path.name.lower(): path for path in clip.parent.glob("*.[jJ][sS][oO][nN]")}
    found = (path for path in filter(None, map(beside.get, names)) if path.is_file())
    # A Lottie animation or an app's settings can have the clip's name too.
    return [path for path in found if b'"rgbFrame"' in _head(path).replace(b"\0", b"")]


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_METADATA_BYTES + 1)


def _limited(data: bytes) -> bytes:
    if len(data) > MAX_METADATA_BYTES:
        raise MetadataError(f"it is larger than {MAX_METADATA_BYTES >> 20} MiB")
    return data


def _describes(config: vap_yyeva.AnimationConfig, clip: Clip) -> bool:
    frames_agree = abs((config.frames or len(clip.times)) - len(clip.times)) <= 2
    return frames_agree and config.size == (clip.width, clip.height)


def _same_shape(width: float, height: float, clip: Clip) -> bool:
    return abs(width * clip.height - height * clip.width) <= 0.01 * height * clip.width


def _scaled_to_clip(config: vap_yyeva.AnimationConfig, clip: Clip, source: str) -> LayoutMetadata:
    """Scales the rectangles to the clip's own pixels, since a CDN may have resized the clip."""
    width, height = config.size or (clip.width, clip.height)
    if abs(width - clip.width) < 16 and abs(height - clip.height) < 16:
        width, height = clip.width, clip.height  # Encoders pad to multiples of 16.
    elif not _same_shape(width, height, clip):
        sizes = f"{width:g}x{height:g}, but the clip is {clip.width}x{clip.height}"
        raise MetadataError(f"{source} describes a frame of {sizes}")
    scale = (clip.width / width, clip.height / height) * 2

    def scaled(rect: Rect) -> Rect:
        return Rect(*(value * factor for value, factor in zip(rect, scale, strict=True)))

    def inside(rect: Rect) -> Rect:
        kept = scaled(rect).within(clip.width, clip.height)
        if not kept or scaled(rect).width > kept.width + 2 or scaled(rect).height > kept.height + 2:
            numbers = ", ".join(f"{value:g}" for value in rect)
            raise MetadataError(f"the rectangle [{numbers}] is not inside the frame")
        return kept

    frames = {
        frame: [slot._replace(target=scaled(slot.target), mask=scaled(slot.mask)) for slot in slots]
        for frame, slots in config.slots.frames.items()
    }
    colour, matte = inside(config.colour), inside(config.matte)
    layout = Layout(config.format, colour, matte, "red", premultiplied=True)
    return LayoutMetadata(layout, source, replace(config.slots, frames=frames))
