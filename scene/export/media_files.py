"""Writes the media of an export in the forms that phones play."""

import math
import re
from collections.abc import Hashable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from scene.media.alpha.choose_layout import whole_asset
from scene.media.alpha.unpack import unpack, with_slots
from scene.media.alpha.unpremultiply import bleed, straighten, to_bytes
from scene.media.decode.clips import first_picture, open_clip, read_pictures
from scene.media.encode.pack import Packer, plan
from scene.media.encode.sound_file import write_sound
from scene.model.drawing import Drawing, pixels_for
from scene.model.item import Item
from scene.model.targets import Artwork
from scene.model.timing.playback import Playback
from scene.system.progress import Progress

_CRF = 20
_LARGEST_TEXTURE = 2048
# About the longer side of a phone's view in AR, and several clips of it decode at once.
_LARGEST_CLIP = 1280


class MediaFile(NamedTuple):
    name: str  # of the file
    layout: str  # a side, or "opaque"
    frame: tuple[int, int]
    placeholder: str | None = None  # a clip's first frame


class MediaFiles:
    """Each file is written once, under a plain ASCII name that needs no escaping anywhere.

    With `silent_clips`, a clip's sound is a file of its own.
    """

    def __init__(self, folder: Path, progress: Progress, *, silent_clips: bool = False) -> None:
        self.silent_clips = silent_clips
        self.folder = folder
        self.shrunk: list[str] = []
        self._progress = progress
        self._written: dict[Hashable, MediaFile] = {}
        self._stems: set[str] = set()
        folder.mkdir(parents=True, exist_ok=True)

    def surface(self, item: Item) -> MediaFile:
        """Trim, speed, volume, keys and slots are baked in, since phones cannot do them."""
        assert item.quad and item.asset
        playback, fills = item.quad.playback, item.quad.fills
        asset = whole_asset(item.asset.clip) if item.effect else item.asset
        cut = playback and shipped_cut(playback)
        volume = item.sound.volume if item.sound and not self.silent_clips else 0
        key = (
            item.asset,
            bool(item.effect),
            min(_largest_clip(item), max(asset.size)),
            playback and (playback.start, cut and cut.key),
            volume,
            tuple(map(id, fills.values())),
        )
        if key in self._written:
            return self._written[key]
        stem = self._stem(item.spec.default_name)
        if drawing := item.quad.drawing:
            written = self._drawing(stem, drawing)
            size = asset.size
        elif not playback or len(asset.clip.times) == 1:
            size = _fitted(asset.size, _LARGEST_TEXTURE)
            picture = first_picture(asset.clip)
            pixels = with_slots(asset, fills, unpack(asset, picture, size), 0, picture)
            rgba = to_bytes(pixels if item.effect else bleed(straighten(pixels)))
            written = MediaFile(self._picture(stem, rgba), "opaque", size)
        else:
            layout = asset.layout
            is_solid = item.effect or not (layout.matte or layout.native or layout.key)
            made = plan(
                asset.size,
                "opaque" if is_solid else "right" if asset.size[0] <= asset.size[1] else "bottom",
                _largest_clip(item),
            )
            # Stretched to even sides rather than padded, so that the halves are exactly the content.
            made = replace(made, content=(int(made.colour.width), int(made.colour.height)))
            size = made.content
            retouch = partial(with_slots, asset, fills) if fills else None
            path = self.folder / f"{stem}.mp4"
            Packer(asset, made, _CRF, None, self._progress, retouch, cut, volume).write(path)
            packed = open_clip(path)
            opening = packed.times.index_at(playback.lead)
            with closing(read_pictures(packed, opening)) as pictures:
                picture = next(each for index, each in pictures if index >= opening)
            first = to_bytes(unpack(whole_asset(packed), picture))
            written = MediaFile(
                path.name, made.layout, made.frame, self._picture(f"{stem}-first", first)
            )
        if size[0] < asset.size[0]:
            self.shrunk.append(f"{item.name}: it is shrunk to {size[0]}x{size[1]} for phones")
        self._written[key] = written
        return written

    def sound(self, item: Item) -> str:
        """Its fades are left to the script, since a loop may have them only once."""
        assert item.sound
        cut = shipped_cut(item.sound.playback)
        if (key := (item.sound.track, cut.key, item.sound.volume)) not in self._written:
            path = self.folder / f"{self._stem(item.spec.default_name)}.m4a"
            write_sound(path, item.sound.track, cut, item.sound.volume)
            self._written[key] = MediaFile(path.name, "", (0, 0))
        return self._written[key].name

    def picture(self, name: str, rgba: NDArray[np.uint8]) -> str:
        return self._picture(self._stem(name), rgba)

    def texture(self, name: str, rgba: NDArray[np.uint8]) -> str:
        if (key := (rgba.shape, rgba.tobytes())) not in self._written:
            Image.fromarray(rgba).save(path := self.folder / f"{self._stem(name)}.png")
            self._written[key] = MediaFile(path.name, "opaque", (rgba.shape[1], rgba.shape[0]))
        return self._written[key].name

    def target(self, name: str, artwork: Artwork, smallest: int, largest: int) -> str:
        picture = Image.fromarray(artwork.rgb)
        scale = min(max(smallest / min(picture.size), 1), largest / max(picture.size))
        size = max(round(picture.width * scale), 1), max(round(picture.height * scale), 1)
        picture.resize(size, Image.Resampling.LANCZOS).save(
            path := self.folder / f"{self._stem(f'target-{name}')}.jpg", quality=92
        )
        return path.name

    def _drawing(self, stem: str, drawing: Drawing) -> MediaFile:
        """Never a JPEG, which rings round letters. XR-Frame mipmaps only powers of two."""
        across, down = (1 << round(math.log2(n)) for n in pixels_for(drawing, _LARGEST_TEXTURE))
        Image.fromarray(drawing.draw((across, down))).save(path := self.folder / f"{stem}.png")
        return MediaFile(path.name, "opaque", (across, down))

    def _picture(self, stem: str, rgba: NDArray[np.uint8]) -> str:
        is_photo = rgba[..., 3].min() == 255 and rgba.size > 64 * 64 * 4
        path = self.folder / f"{stem}.{'jpg' if is_photo else 'png'}"
        Image.fromarray(rgba[..., :3] if is_photo else rgba).save(path, quality=92, subsampling=0)
        return path.name

    def _stem(self, name: str) -> str:
        stem = first = slug(name)
        for number in range(2, len(self._stems) + 2):
            stem = f"{first}-{number}" if {stem, f"{stem}-first"} & self._stems else stem
        self._stems |= {stem, f"{stem}-first"}
        return stem


def _largest_clip(item: Item) -> int:
    """An effect's frame usually holds a matte too, and a crop shows only part of one."""
    return round(_LARGEST_CLIP * (2 if item.effect else 1) / max(item.framing.window[2:]))


def shipped_cut(playback: Playback) -> Playback:
    """One pass over all of the clip that is ever played."""
    start = playback.start - playback.lead * playback.speed
    return Playback(playback.times, start, playback.end, None, speed=playback.speed)


def slug(name: str) -> str:
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:40]
    # Windows keeps some names for devices, and XR-Frame reads a leading video- itself.
    is_reserved = re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d|video-.*|", plain)
    return f"item-{plain}".rstrip("-") if is_reserved else plain


def _fitted(size: tuple[int, int], largest: int) -> tuple[int, int]:
    scale = min(largest / max(size), 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)
