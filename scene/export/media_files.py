"""Writes the media of an export in the forms that phones play, by way of the cache."""

import io
import math
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from scene.media.alpha.choose_layout import whole_asset
from scene.media.alpha.refine import refined
from scene.media.alpha.unpack import resized, unpack, with_slots
from scene.media.alpha.unpremultiply import bled_rgba, straight_bytes, to_bytes
from scene.media.decode.clips import first_picture, open_clip, read_pictures
from scene.media.encode.pack import Packer, PackGeometry, pack_geometry
from scene.media.encode.sound_file import write_sound
from scene.media.encode.yuva import Yuva
from scene.media.recipes import artwork_recipe, asset_recipe
from scene.media.report.phone_limits import fastest_rate
from scene.model.drawing import Drawing
from scene.model.item import Item
from scene.model.targets import Artwork
from scene.model.video.alpha_layout import Asset, Rect
from scene.model.video.clip import Picture
from scene.model.video.colour import Pixels
from scene.model.video.framing import WHOLE, Framing
from scene.system.cache.results import cached_parts
from scene.system.terminal.progress import Progress

from .fitting import Fitter, Parts
from .masked_source import SourceMask, needs_masking
from .quality import (
    BEST_JPEG,
    Ladder,
    Quality,
    clip_quality,
    sound_quality,
    still_quality,
    target_quality,
    text_quality,
)
from .shown import Concealer, cropped, shipped_cut, shown_frames, without_faint
from .tools import tools

_LARGEST_TEXTURE = 2048
# This is about the longer side of a phone's view in AR, and a phone decodes several such clips at once.
_LARGEST_CLIP = 1280

_FRAMES_BETWEEN_CHECKS = 30


class MediaFile(NamedTuple):
    """One written clip, picture or sound."""

    name: str  # the file's name
    layout: str  # the matte's side, or "opaque"
    frame: tuple[int, int]  # the size in pixels, with the matte
    placeholder: str | None = None  # the name of the picture of a clip's first frame
    window: Rect = WHOLE.window  # where its quad's edges are in it, which may be within a pixel


class MediaFiles:
    """The writer of an export's media folder.

    Each file is written once, under a plain ASCII name that needs no escaping anywhere. A clip's
    sound is a file of its own, since iOS plays one audible video at a time. `fitter` gives each
    file's quality. `check` is told the files' sizes as they grow, and may raise to end the export.
    """

    def __init__(
        self,
        folder: Path,
        progress: Progress,
        fitter: Fitter | None = None,
        check: Callable[[Mapping[str, int]], None] | None = None,
    ) -> None:
        self.folder = folder
        self.shrunk: list[str] = []
        self._progress, self._fitter, self._check = progress, fitter or Fitter(), check
        self._sizes: dict[str, int] = {}
        self._written: dict[Hashable, MediaFile] = {}
        self._stems: set[str] = set()
        self._sound_stems: set[str] = set()  # A clip and its sound share a stem.
        folder.mkdir(parents=True, exist_ok=True)

    def texture_file(
        self, name: str, item: Item, framing: Framing, fps: float, pixels: tuple[int, int] | None
    ) -> MediaFile:
        """Writes what an item shows of its clip or picture, and nothing more of it.

        The window, trim, speed, keys and slots are baked in. `fps` is the scene's. `pixels` are as many
        as a screen can show of it, which is known for a text and for what is pinned.
        """
        assert item.quad and item.asset
        if item.quad.counting:  # The phone paints its picture.
            return MediaFile(self.texture("clear", np.zeros((1, 1, 4), np.uint8)), "opaque", (1, 1))
        playback, fills = item.quad.playback, item.quad.fills
        if item.asset.size == (1, 1) and not item.quad.drawing:
            framing, pixels = WHOLE, None  # A plain colour has nothing to hide.
        key = (
            item.asset,
            bool(item.effect),
            framing,
            playback and (playback.start, playback.loop_from is None, shipped_cut(playback).key),
            tuple(map(id, fills.values())),
            pixels,
        )
        if key in self._written:
            return self._written[key]
        asset = whole_asset(item.asset.clip) if item.effect else item.asset
        asset, framing = cropped(asset, framing)
        stem, recipe = _reserved(name, self._stems), (asset_recipe(asset), fills, framing)
        useful = _useful_side(asset, pixels, has_effect=bool(item.effect))
        if (drawing := item.quad.drawing) and pixels:
            written = self._drawing(stem, drawing, *_fitted(pixels, _LARGEST_TEXTURE))
            size = asset.size
        elif not playback or len(asset.clip.times) == 1:
            size = _fitted(asset.size, min(useful, _LARGEST_TEXTURE))
            ladder, still = partial(still_quality, size), partial(_still, item, asset, framing)
            quality, [file] = self._lowerable(
                stem, "still", (recipe, bool(item.effect)), ladder, still
            )
            written = MediaFile(file, "opaque", quality.size)
        else:
            made = _geometry(asset, useful, has_effect=bool(item.effect))
            size, cut = made.content, shown_frames(playback, fastest_rate(made.frame), fps)
            is_plain = not (fills or needs_masking(asset, framing))
            read = None if is_plain else partial(_filled, asset, fills, SourceMask(asset, framing))
            retouch = partial(_concealed, Concealer(asset, framing))
            progress = partial(self._checked, f"{stem}.mp4") if self._check else self._progress
            packer = Packer(asset, made, progress=progress, read=read, retouch=retouch, cut=cut)
            quality, (file, first) = self._lowerable(
                stem,
                "clip",
                (recipe, made.layout, cut, playback.lead),
                partial(clip_quality, size),
                partial(_packed, packer, self.folder / f"{stem}.mp4", playback.lead),
            )
            frame = pack_geometry(quality.size, made.layout).frame
            written = MediaFile(file, made.layout, frame, first)
        if size[0] < asset.size[0] and not (pixels and max(size) >= useful):
            self.shrunk.append(f"{item.name}: it is shrunk to {size[0]}x{size[1]} for phones")
        self._written[key] = written._replace(window=framing.window)
        return self._written[key]

    def sound(self, name: str, item: Item) -> str:
        """Writes an item's sound, and returns the file's name.

        The fades are left to the script, since a loop may have them only once.
        """
        assert item.sound
        track, playback, volume = item.sound.track, item.sound.playback, item.sound.volume
        cut = shipped_cut(playback).key, playback.loop_from
        if (key := (track, cut, volume)) not in self._written:
            stem = _reserved(name, self._sound_stems)

            def encode(quality: Quality) -> Parts:
                path = self.folder / f"{stem}.m4a"
                write_sound(path, track, playback, volume, quality.bit_rate)
                return {".m4a": path.read_bytes()}

            recipe = track.path, track.start_time, track.duration, cut, volume
            _, [file] = self._lowerable(stem, "sound", recipe, sound_quality, encode)
            self._written[key] = MediaFile(file, "", (0, 0))
        return self._written[key].name

    def picture(self, name: str, rgba: NDArray[np.uint8]) -> str:
        """Writes a picture as a JPEG if it is large and opaque, and returns the file's name."""
        return self._write(_reserved(name, self._stems), "picture", rgba, partial(_cleared, rgba))[
            0
        ]

    def texture(self, name: str, rgba: NDArray[np.uint8]) -> str:
        """Writes an effect's texture without loss, and returns the file's name."""
        if (key := (rgba.shape, rgba.tobytes())) not in self._written:
            [file] = self._write(
                _reserved(name, self._stems),
                "texture",
                rgba,
                lambda: _saved(rgba),
            )
            self._written[key] = MediaFile(file, "opaque", (rgba.shape[1], rgba.shape[0]))
        return self._written[key].name

    def target(self, name: str, artwork: Artwork, smallest: int, largest: int) -> str:
        """Writes a print's artwork with its sides within those limits, and returns the file's name."""
        sides = artwork.rgb.shape[1::-1]
        scale = min(max(smallest / min(sides), 1), largest / max(sides))
        size = max(round(sides[0] * scale), 1), max(round(sides[1] * scale), 1)

        def resize(quality: Quality) -> Parts:
            picture = Image.fromarray(artwork.rgb).resize(quality.size, Image.Resampling.LANCZOS)
            return _jpeg(np.asarray(picture), quality.jpeg, has_whole_chroma=False)

        stem, ladder = (
            _reserved(f"target-{name}", self._stems),
            partial(target_quality, size, smallest),
        )
        return self._lowerable(stem, "target", artwork_recipe(artwork), ladder, resize)[1][0]

    def reserve(self, name: str) -> str:
        """Returns a stem that no other file has, for one that the caller writes."""
        return _reserved(name, self._stems)

    def fitted(
        self, stem: str, kind: str, ladder: Ladder, make: Callable[[Quality], Parts]
    ) -> tuple[Quality, list[str]]:
        """Writes the files that `make` gives at the fitter's quality. Returns that, and their names."""
        file = self._fitter.file(stem, kind, ladder, make)
        return file.quality, self._put(stem, file.parts)

    def _drawing(self, stem: str, drawing: Drawing, across: int, down: int) -> MediaFile:
        """Writes a drawing as a PNG, since a JPEG rings round letters."""

        def draw(quality: Quality) -> Parts:
            return _saved(drawing.draw(quality.size))

        ladder = partial(text_quality, (across, down))
        quality, [name] = self._lowerable(stem, "text", drawing, ladder, draw)
        return MediaFile(name, "opaque", quality.size)

    def _lowerable(
        self, stem: str, kind: str, recipe: object, ladder: Ladder, make: Callable[[Quality], Parts]
    ) -> tuple[Quality, list[str]]:
        """Does what `fitted` does, by way of the cache."""

        def cached(quality: Quality) -> Parts:
            return cached_parts(kind, (tools(), recipe, quality), partial(make, quality))

        return self.fitted(stem, kind, ladder, cached)

    def _write(self, stem: str, kind: str, recipe: object, make: Callable[[], Parts]) -> list[str]:
        """Writes the files that `make` gives, or their cached copies, and returns their names.

        `recipe` must hold everything that `make` depends on.
        """
        return self._put(stem, cached_parts(kind, (tools(), recipe), make))

    def _put(self, stem: str, parts: Parts) -> list[str]:
        for ending, data in parts.items():
            (self.folder / f"{stem}{ending}").write_bytes(data)
            self._sizes[f"{stem}{ending}"] = len(data)
        if self._check:
            self._check(self._sizes)
        return [f"{stem}{ending}" for ending in parts]

    def _checked(self, name: str, steps: Iterable[Any], total: int, label: str) -> Iterator[Any]:
        """Shows a clip's progress, and has its draft checked, since a long one takes minutes."""
        for number, step in enumerate(self._progress(steps, total, label), 1):
            if self._check and not number % _FRAMES_BETWEEN_CHECKS:
                drafts = self.folder.glob("*/**/*.mp4")
                self._check(self._sizes | {name: sum(each.stat().st_size for each in drafts)})
            yield step


def _reserved(name: str, taken: set[str]) -> str:
    """Returns a stem for a file's name that is not yet taken, and takes it."""
    stem = first = slug(name)
    for number in range(2, len(taken) + 2):
        stem = f"{first}-{number}" if {stem, f"{stem}-first"} & taken else stem
    taken |= {stem, f"{stem}-first"}
    return stem


def _useful_side(asset: Asset, pixels: tuple[int, int] | None, *, has_effect: bool) -> int:
    """Returns the even longer side that gives an asset those pixels. An effect's frame usually holds a matte too."""
    scale = np.divide(pixels, asset.size).max() * (1 + has_effect) if pixels else 1
    return 2 * math.ceil(max(asset.size) * scale / 2)


def _geometry(asset: Asset, useful: int, *, has_effect: bool) -> PackGeometry:
    """Returns the layout of a clip's frame. An effect's usually holds a matte too, so it is larger."""
    width, height = asset.size
    is_solid = has_effect or not asset.has_alpha
    side = "opaque" if is_solid else "right" if width <= height else "bottom"
    made = pack_geometry(asset.size, side, min(useful, _LARGEST_CLIP * (1 + has_effect)))
    # The clip is stretched to even sides, not padded, so that its halves are exactly the content.
    return replace(made, content=(int(made.colour.width), int(made.colour.height)))


def _filled(
    asset: Asset,
    fills: dict[int, NDArray[np.uint8]],
    mask: SourceMask,
    index: int,
    picture: Picture,
    size: tuple[int, int],
) -> Pixels:
    """Returns a frame with its slots filled.

    A cropped or masked frame is filled at its own size, so that no filter reaches a slot's part that is cut off.
    """
    picture = mask(picture)
    if not fills:
        return unpack(asset, picture, size)
    is_cut = asset.tools or asset.layout.uncropped
    frame = unpack(replace(asset, tools=None), picture, asset.pixels if is_cut else size)
    frame = mask.over_slots(with_slots(asset, fills, frame, index, picture))
    return resized(refined(frame, asset), size)


def _concealed(conceal: Concealer, frame: Yuva) -> Yuva:
    return Yuva(*map(conceal, frame._replace(alpha=without_faint(frame.alpha))))


def _still(item: Item, asset: Asset, framing: Framing, quality: Quality) -> Parts:
    assert item.quad
    mask = SourceMask(asset, framing)
    pixels = _filled(asset, item.quad.fills, mask, 0, first_picture(asset.clip), quality.size)
    if item.effect:  # Its shader may read the colour under any alpha.
        return _picture(to_bytes(pixels), quality.jpeg)
    return _cleared(Concealer(asset, framing)(straight_bytes(pixels)), quality.jpeg)


def _cleared(rgba: NDArray[np.uint8], jpeg: int = BEST_JPEG) -> Parts:
    """Returns the file of a straight picture, without the colour that its clear pixels hide."""
    return _picture(bled_rgba(np.dstack([rgba[..., :3], without_faint(rgba[..., 3])])), jpeg)


def _packed(packer: Packer, path: Path, lead: float, quality: Quality) -> Parts:
    """Returns the packed clip, and a picture of the frame that it opens on."""
    geometry = pack_geometry(quality.size, packer.geometry.layout)
    replace(packer, geometry=geometry, crf=quality.crf).write(path)
    packed = open_clip(path)
    opening = packed.times.index_at(lead)
    with closing(read_pictures(packed, opening)) as pictures:
        picture = next(each for index, each in pictures if index >= opening)
    first = _picture(to_bytes(unpack(whole_asset(packed), picture)), quality.jpeg)
    return {".mp4": path.read_bytes()} | {f"-first{ending}": data for ending, data in first.items()}


def _picture(rgba: NDArray[np.uint8], jpeg: int) -> Parts:
    """Returns a JPEG of that quality, or a PNG whose colours keep from eight bits down to six."""
    if rgba[..., 3].min() == 255 and rgba.size > 64 * 64 * 4:
        return _jpeg(rgba[..., :3], jpeg, has_whole_chroma=True)
    if jpeg < BEST_JPEG:
        step = np.interp(jpeg, (70, BEST_JPEG), (4, 1))
        levels = np.minimum((np.arange(256) / step).round() * step, 255).round().astype(np.uint8)
        rgba = np.dstack([levels[rgba[..., :3]], rgba[..., 3]])
    return _saved(rgba)


def _jpeg(rgb: NDArray[np.uint8], quality: int, *, has_whole_chroma: bool) -> Parts:
    """Returns a JPEG with optimised tables, which Pillow fails to write for a picture full of noise."""
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    if has_whole_chroma:
        options += [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    return {".jpg": cv2.imencode(".jpg", rgb[..., ::-1], options)[1].tobytes()}


def _saved(rgba: NDArray[np.uint8]) -> Parts:
    Image.fromarray(rgba).save(file := io.BytesIO(), "PNG")
    return {".png": file.getvalue()}


def slug(name: str) -> str:
    """Returns a name in lowercase ASCII that is safe as a file's name and as an asset's id."""
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:40]
    # Windows keeps some names for devices, and XR-Frame reads a leading video- itself.
    is_reserved = re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d|video-.*|", plain)
    return f"item-{plain}".rstrip("-") if is_reserved else plain


def _fitted(size: tuple[int, int], largest: int) -> tuple[int, int]:
    scale = min(largest / max(size), 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)
