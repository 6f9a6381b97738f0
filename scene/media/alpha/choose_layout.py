"""Settles how a clip is read: the scene's settings first, then metadata, then the pixels."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from weakref import WeakValueDictionary

from scene.media.decode.clips import open_clip, with_matte
from scene.media.decode.video import open_video
from scene.media.recipes import clip_recipe
from scene.model.errors import FileError
from scene.model.schema import Alpha, Background, Decoded
from scene.model.video.alpha_layout import (
    SIDES,
    Asset,
    BlackKey,
    Layout,
    LayoutNotice,
    Rect,
    Slots,
    split_layout,
    whole_frame,
)
from scene.model.video.clip import Clip, Picture
from scene.model.video.colour import LUMA, Pixels
from scene.system.cache.digests import code_digest
from scene.system.cache.results import cached

from . import detect, keying, premultiplied, samples
from .analysis import AlphaAnalysis
from .metadata import LayoutMetadata, read_metadata

# These formats define their alpha as straight, so the pixels get no say.
_ALWAYS_STRAIGHT = ("png", "apng", "gif", "webp", "avif", "bmp", "tiff", "heif", "svg")
_MATTE_SUFFIXES = ("_alpha", "-alpha", ".alpha", "_matte", "-matte")


def with_overrides(clip: Clip, settings: Decoded) -> Clip:
    """Returns the clip with the YUV matrix and range that the scene sets, if it sets any."""
    encoding = clip.encoding
    if encoding and settings.matrix:
        encoding = replace(encoding, matrix=settings.matrix, guessed=False)
    if encoding and settings.range:
        encoding = replace(encoding, full_range=settings.range == "full")
    return clip if encoding == clip.encoding else replace(clip, encoding=encoding)


def opaque_asset(clip: Clip) -> Asset:
    return Asset(clip, Layout("opaque", whole_frame(clip)))


# A clip keeps the same asset while that is in use, so that its surface outlasts a reload.
_whole_assets = WeakValueDictionary[Clip, Asset]()


def whole_asset(clip: Clip) -> Asset:
    """Returns the clip as a phone's texture holds it: the whole frame, never unpacked.

    A still keeps its alpha, and its colour is left untouched.
    """
    has_alpha = clip.has_alpha and len(clip.times) == 1
    layout = Layout("opaque", whole_frame(clip), native=has_alpha, premultiplied=has_alpha)
    return _whole_assets.setdefault(clip, Asset(clip, layout))


def backdrop_asset(clip: Clip, settings: Background) -> Asset:
    """Returns the clip as a backdrop, with the scene's colour overrides and mirroring."""
    clip = with_overrides(clip, settings)
    if settings.mirror:
        clip = replace(clip, orientation=clip.orientation.mirrored())
    # A see-through backdrop shows the background colour, not whatever lies under its clear pixels.
    return Asset(clip, Layout("opaque", whole_frame(clip), native=clip.has_alpha))


def read_asset(clip: Clip, alpha: Alpha, *, may_be_packed: bool = True) -> Asset:
    """Returns the clip with the layout that says where its transparency comes from.

    `may_be_packed` is off for `image:` objects, where `auto` means the picture's own alpha.
    """
    asset = _LayoutChooser(clip, alpha, may_be_packed).asset()
    layout = asset.layout
    if alpha.channel:
        layout = replace(layout, channel=alpha.channel)
    if alpha.premultiplied is not None and (layout.matte or layout.native):
        layout = replace(layout, premultiplied=alpha.premultiplied, hides_junk=False)
    return replace(asset, layout=layout)


class _LayoutChooser:
    """Chooses the layout of one clip, and decodes sample frames only if that needs them."""

    def __init__(self, clip: Clip, alpha: Alpha, may_be_packed: bool) -> None:
        if alpha.matte:
            clip = with_matte(clip, open_clip(alpha.matte, clip.times.fps))
        self.clip = clip
        self.alpha = alpha
        self._may_be_packed = may_be_packed
        self._matte: int | None = None

    @cached_property
    def pictures(self) -> list[Picture]:
        return samples.sample_pictures(self.clip)

    @cached_property
    def rgb(self) -> Pixels:
        return samples.colours(self.clip, self.pictures, whole_frame(self.clip))

    @cached_property
    def metadata(self) -> LayoutMetadata | None:
        is_asked = self.alpha.mode in ("auto", "vap", "yyeva") and not self.alpha.matte
        has_rects = self.alpha.color_rect and self.alpha.matte_rect
        return read_metadata(self.clip) if is_asked and not has_rects else None

    @cached_property
    def _possible_mattes(self) -> list[int | Path]:
        """The clip's other video tracks, and the files beside it that are named as its matte."""
        path, suffixes = self.clip.path, _MATTE_SUFFIXES if self.clip.reader == "video" else ()
        files = (Path(path.parent, path.stem + suffix + path.suffix) for suffix in suffixes)
        return [*self.clip.other_streams[:3], *filter(Path.is_file, files)]

    def asset(self) -> Asset:
        """Returns the asset, with its analysis from the cache where possible.

        Analysis decodes some frames, which is most of the time that opening a clip takes.
        """
        clip = self.clip
        if clip.picture or self.alpha.mode in ("opaque", "person"):
            return self._choose()
        metadata = self.metadata
        mattes = [(each, getattr(each, "name", None)) for each in self._possible_mattes]
        settings = self.alpha.model_dump(exclude={"matte"}), self._may_be_packed
        declaration = metadata and (metadata.layout, metadata.source, metadata.is_own_tag)
        code = code_digest()
        recipe = clip_recipe(clip), settings, declaration, mattes, code
        found = AlphaAnalysis.from_bytes(cached("verdict", recipe, self._analyse))
        if found.matte is not None:
            clip = with_matte(clip, self._open_matte(self._possible_mattes[found.matte]))
        if clip.encoding and found.matrix and found.matrix != clip.encoding.matrix:
            clip = replace(clip, encoding=replace(clip.encoding, matrix=found.matrix))
        slots = metadata.slots if metadata and found.has_slots else Slots()
        return Asset(clip, found.layout, slots, found.evidence, found.suggest, found.notice)

    def _analyse(self) -> bytes:
        asset = self._choose()
        matrix = asset.clip.encoding.matrix if asset.clip.encoding else None
        has_slots = asset.slots != Slots()
        return AlphaAnalysis(
            asset.layout,
            asset.evidence,
            asset.suggest,
            asset.notice,
            matrix,
            self._matte,
            has_slots,
        ).to_bytes()

    def _open_matte(self, matte: int | Path) -> Clip:
        return open_clip(matte) if isinstance(matte, Path) else open_video(self.clip.path, matte)

    def _choose(self) -> Asset:
        clip, alpha, mode = self.clip, self.alpha, self.alpha.mode
        if mode == "opaque":
            return opaque_asset(clip)
        if mode == "person":
            return Asset(clip, Layout(mode, whole_frame(clip)))
        if mode in SIDES:
            if min(clip.width, clip.height) < 2:
                raise FileError(clip.path, "it is too small to have halves; use alpha: auto")
            return self._packed(self._with_rects(split_layout(clip, mode)))
        if alpha.color_rect and alpha.matte_rect:
            layout = Layout("rects" if mode == "auto" else mode, whole_frame(clip), channel="red")
            return self._packed(self._with_rects(layout))
        if mode in ("black", "chroma"):
            return Asset(clip, self._keyed())
        if not self._may_be_packed and mode == "auto":
            return self._native("its own alpha") if clip.has_alpha else opaque_asset(clip)
        metadata = self.metadata
        if mode in ("vap", "yyeva") and (not metadata or metadata.layout.mode != mode):
            remedy = f"put its JSON beside it as {clip.path.stem}.json, or use alpha: auto"
            raise FileError(clip.path, f"it has no {mode.upper()} metadata; {remedy}")
        if metadata and metadata.is_own_tag:
            # An editor may have flipped the picture and kept the tag.
            split = detect.find_split(clip, self.pictures)
            is_elsewhere = split and split.contradicts(metadata.layout.mode)
            if is_elsewhere or self._tinted_share(metadata.layout) > 0.02:
                metadata = None
        return self._from_metadata(metadata) if metadata else self._from_pixels()

    def _from_metadata(self, metadata: LayoutMetadata) -> Asset:
        clip = self.clip
        if clip.encoding and clip.encoding.guessed and metadata.layout.mode in ("vap", "yyeva"):
            # Both formats' tools convert with FFmpeg's default matrix and write no tag.
            clip = replace(clip, encoding=replace(clip.encoding, matrix="bt601"))
        evidence: tuple[str, ...] = (f"the layout is declared by {metadata.source}",)
        layout = self._with_matte_kind(self._with_rects(metadata.layout))
        if layout.premultiplied and premultiplied.filled_share(*self._halves(layout)) > 0.5:
            layout = replace(layout, premultiplied=False)
            evidence += ("there is colour under the clear pixels, so it is straight",)
        return Asset(clip, replace(layout, hides_junk=True), metadata.slots, evidence)

    def _with_matte_kind(self, layout: Layout) -> Layout:
        """Adds to the layout whether its matte is pure grey, and the levels of a raw one."""
        assert layout.matte
        levels = samples.raw_levels(self.clip, self.pictures, layout.matte)
        return replace(layout, grey_matte=self._tinted_share(layout) < 0.001, matte_levels=levels)

    def _halves(self, layout: Layout) -> tuple[Pixels, Pixels]:
        """Samples the colour and the alpha of a packed layout on one grid."""
        assert layout.matte
        colour = samples.colours(self.clip, self.pictures, layout.colour)
        grid = samples.grid_over(layout.colour)
        return colour, samples.matte_colours(self.clip, self.pictures, layout.matte, grid) @ LUMA

    def _tinted_share(self, layout: Layout) -> float:
        """Returns the share of the matte that is not grey."""
        assert layout.matte
        rgb = samples.matte_colours(self.clip, self.pictures, layout.matte)
        return float((samples.saturation(rgb) > 0.04).mean())

    def _from_pixels(self) -> Asset:
        """Chooses for a clip with no metadata: its own alpha, else a packed matte, else opaque."""
        source = "the matte file" if self.alpha.matte else f"its {self.clip.codec} alpha channel"
        if not self.clip.has_alpha and (found := self._separate_matte()):
            self.clip, source = with_matte(self.clip, found[0]), found[1]
        clip = self.clip
        if self.alpha.mode == "native" or self.alpha.matte:
            if not clip.has_alpha:
                raise FileError(clip.path, "it has no alpha channel; use alpha: auto")
            return self._native(source)
        if clip.has_alpha and samples.native_alphas(clip, self.pictures).min() < 0.98:
            return self._native(source)
        split = detect.find_split(clip, self.pictures)
        if split and split.strength > 0.5:
            asset = self._packed(split_layout(clip, split.side), split.evidence)
            notice = LayoutNotice(
                "it looks packed, so it is drawn with {}; set that to confirm, or {} if it is ordinary video",
                (split.side, "opaque"),
            )
            return asset if split.strength > 1 else replace(asset, notice=notice)
        # Frames that were not sampled may still be clear, so an alpha channel stays in use.
        layout = Layout("opaque", whole_frame(clip), native=clip.has_alpha)
        evidence = f"no metadata, and no matte or clear pixel at {len(self.pictures)} moments"
        if split:
            notice = LayoutNotice(
                f"it is drawn opaque; if its {split.side} half is a matte, set {{}}", (split.side,)
            )
            return Asset(clip, layout, evidence=(evidence,), notice=notice)
        if detect.has_small_matte(self.rgb):
            notice = LayoutNotice(
                "it is drawn opaque, but looks like a VAP or YYEVA clip that lost its metadata; "
                "use the original file, or give color_rect and matte_rect under `alpha`"
            )
            return Asset(clip, layout, evidence=(evidence,), notice=notice)
        if suggested := keying.suggest_key(self.rgb):
            key, reason = suggested
            notice = LayoutNotice(f"it is drawn opaque; {reason}, so try {{}}", (key,))
            return Asset(clip, layout, evidence=(evidence, reason), suggest=key, notice=notice)
        return Asset(clip, layout, evidence=(evidence,))

    def _separate_matte(self) -> tuple[Clip, str] | None:
        """Finds a grey track, or a grey file named after the clip, of the same shape and length.

        Returns that matte, and words that say where it is.
        """
        for number, source in enumerate(self._possible_mattes):
            is_a_file = isinstance(source, Path)
            with suppress(*[] if is_a_file else [FileError]):
                if self._is_matte(matte := self._open_matte(source)):
                    self._matte = number
                    beside = f"the grey file {matte.path.name} beside it"
                    return matte, beside if is_a_file else "its second, grey video track"
        return None

    def _is_matte(self, other: Clip) -> bool:
        clip = self.clip
        same_shape = abs(other.width * clip.height / (other.height * clip.width) - 1) < 0.02
        if not same_shape or abs(len(other.times) - len(clip.times)) > 1:
            return False
        rgb = samples.colours(other, samples.sample_pictures(other), whole_frame(other))
        return bool((samples.saturation(rgb) > 0.09).mean() < 0.001 and rgb.min() < 0.03)

    def _native(self, source: str) -> Asset:
        clip = self.clip
        layout = Layout("native", whole_frame(clip), native=True)
        asset = Asset(clip, layout, evidence=(f"transparency comes from {source}",))
        if clip.codec in _ALWAYS_STRAIGHT and not clip.matte_clip:
            reason = f"{clip.codec} alpha is straight by definition"
            return replace(asset, evidence=(*asset.evidence, reason))
        return self._with_alpha_mode(asset, self.rgb, samples.native_alphas(clip, self.pictures))

    def _packed(self, layout: Layout, *evidence: str) -> Asset:
        asset = Asset(self.clip, self._with_matte_kind(layout), evidence=evidence)
        return self._with_alpha_mode(asset, *self._halves(layout))

    def _with_alpha_mode(self, asset: Asset, colour: Pixels, alpha: Pixels) -> Asset:
        """Adds to the asset whether the sampled colour is premultiplied, and its black level."""
        # Browsers take WebM for straight, so only bright edges that fade say otherwise.
        is_webm = asset.layout.native and self.clip.codec in ("vp8", "vp9")
        # The players that put the matte on the left take premultiplied colour.
        answer, reason = premultiplied.is_premultiplied(
            colour, alpha, usually=asset.layout.mode == "left", min_brightness=0.3 if is_webm else 0
        )
        level = premultiplied.black_level(colour, alpha)
        layout = replace(asset.layout, premultiplied=answer, black_level=level, hides_junk=True)
        return replace(asset, layout=layout, evidence=(*asset.evidence, reason))

    def _with_rects(self, layout: Layout) -> Layout:
        colour, matte = self._rect("color_rect"), self._rect("matte_rect")
        return replace(layout, colour=colour or layout.colour, matte=matte or layout.matte)

    def _rect(self, key: str) -> Rect | None:
        if (given := getattr(self.alpha, key)) is None:
            return None
        clip = self.clip
        kept = Rect(*given).within(clip.width, clip.height)
        if not kept or kept.whole() != Rect(*given).whole():
            frame = f"{clip.width}x{clip.height}"
            raise FileError(clip.path, f"{key} reaches outside the {frame} frame; make it smaller")
        return kept

    def _keyed(self) -> Layout:
        alpha, frame = self.alpha, whole_frame(self.clip)
        if alpha.mode == "black":
            return Layout("black", frame, key=BlackKey(alpha.threshold, alpha.softness or 0))
        colour = alpha.color or keying.find_screen_colour(self.rgb)
        if colour is None or max(colour) - min(colour) < 0.05:
            reason = "there is no coloured screen to key; set a vivid `color` under alpha"
            raise FileError(self.clip.path, f"{reason}, or use alpha: black")
        key = keying.fit_chroma_key(self.rgb, colour, alpha.tolerance, alpha.softness, alpha.spill)
        return Layout("chroma", frame, key=key)
