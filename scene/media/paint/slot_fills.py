"""Draws what a scene puts into a VAP or YYEVA slot."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps

from scene.media.pictures.stills import load_picture
from scene.model.errors import FileError
from scene.model.schema import Slot
from scene.model.schema.fields import parse_colour, suggestion
from scene.model.video.alpha_layout import Asset, SlotInfo

from . import fonts

_MAX_SIDE = 2048


def fill_slots(asset: Asset, tag: str, slot: Slot) -> dict[int, NDArray[np.uint8]]:
    """Straight RGBA for every slot with this tag. Raises ValueError if it cannot be drawn."""
    infos = asset.slots.infos
    numbers = [number for number, info in enumerate(infos) if _plain(info.tag) == _plain(tag)]
    if not infos:
        raise ValueError(f"{asset.clip.path.name} has no slots; remove this one")
    if not numbers:
        raise ValueError(f"there is no such slot; {suggestion(tag, [info.tag for info in infos])}")
    return {number: _draw(infos[number], _size(asset, number), slot) for number in numbers}


def _plain(tag: str) -> str:
    """VAP's tags are often in brackets, which YAML would read as a list."""
    return tag.strip("[] ").lower()


def _size(asset: Asset, number: int) -> tuple[int, int]:
    info = asset.slots.infos[number]
    size: tuple[float, float] = info.width, info.height
    if not all(size):
        frames = asset.slots.frames.values()
        targets = [slot.target[2:] for slots in frames for slot in slots if slot.slot == number]
        size = max(targets, default=(1, 1))
    shrink = min(_MAX_SIDE / max(size), 1)
    return max(round(size[0] * shrink), 1), max(round(size[1] * shrink), 1)


def _draw(info: SlotInfo, size: tuple[int, int], slot: Slot) -> NDArray[np.uint8]:
    if slot.image is None:
        return np.asarray(_text(info, size, slot))
    picture = Image.fromarray(load_picture(slot.image))
    if info.fit == "cover":
        return np.asarray(ImageOps.fit(picture, size))
    return np.asarray(
        ImageOps.pad(picture, size) if info.fit == "contain" else picture.resize(size)
    )


def _text(info: SlotInfo, size: tuple[int, int], slot: Slot) -> Image.Image:
    text = " ".join((slot.text or "").split())
    path = slot.font or fonts.find_font(text, bold=info.bold)
    try:
        missing = fonts.missing_characters(path, text)
    except OSError as error:
        raise FileError(path or "", "this is not a font; name a .ttf, .otf or .ttc file") from error
    if missing:
        raise ValueError(f"no font has {missing}; {fonts.INSTALL_HINT}, or name one with `font:`")
    colour = slot.color or (1.0, 1.0, 1.0)
    with suppress(ValueError):
        colour = slot.color or parse_colour(info.colour)
    width, height = size
    points = max(min(info.font_size or height, height * 0.8), 1)
    points *= min(0.96 * width / max(fonts.load_font(path, points).getlength(text), 1), 1)
    mask = Image.new("L", size)
    font = fonts.load_font(path, max(points, 1))
    embolden = points / 50 if info.bold and path is None else 0
    ImageDraw.Draw(mask).text((width / 2, height / 2), text, 255, font, "mm", stroke_width=embolden)
    image = Image.new("RGB", size, tuple(round(channel * 255) for channel in colour))
    image.putalpha(mask)
    return image
