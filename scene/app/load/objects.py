"""Holds one loader for each kind of object, which gives an item its `visual` and its `sound`."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scene.media.alpha.choose_layout import read_asset, with_overrides
from scene.media.audio.sound import open_sound
from scene.media.decode.clips import open_clip
from scene.media.models.gltf import read_model
from scene.media.paint.patterns import colour_asset
from scene.media.paint.slot_fills import fill_slots
from scene.media.pictures.stills import notices_of, open_still
from scene.model.effect import Effect
from scene.model.errors import FileError, InputError
from scene.model.geometry.mesh import unit_box
from scene.model.item import Item, ItemSound, QuadVisual, SolidVisual
from scene.model.refining import refined_item
from scene.model.schema import (
    AudioObject,
    BoxObject,
    GroupObject,
    ImageObject,
    ModelObject,
    PlaneObject,
    SceneObject,
    VideoObject,
)
from scene.model.schema.objects import PictureObject
from scene.model.schema.traits import Sounding
from scene.model.spelling import suggestion
from scene.model.timing.playback import Playback
from scene.model.video.alpha_layout import Asset
from scene.model.video.clip import FrameTimes, SoundTrack

from .file_cache import FileCache
from .pages import at_page
from .people import known_cut_out
from .problems import Problems


def start_opening(specs: list[SceneObject], cache: FileCache) -> None:
    """Starts opening the objects' files in parallel. Clips take longest, so they go first."""
    for spec in specs:
        if isinstance(spec, VideoObject):
            _opening_video(spec, cache)
    for spec in specs:
        if isinstance(spec, ImageObject):
            _opening_image(spec, cache)
        elif isinstance(spec, AudioObject):
            _opening_audio(spec, cache)


def _load_video(item: Item, spec: VideoObject, cache: FileCache, problems: Problems) -> Item:
    quad = _picture_quad(item, spec, _opening_video(spec, cache), cache, problems)
    if not quad.asset:
        return replace(item, visual=quad)
    clip = quad.asset.clip
    playback = _playback(item, spec, clip.times, problems)
    track = clip.sound if spec.volume and not spec.mute else None
    quad = replace(quad, playback=playback, holds=spec.hold)
    sound = ItemSound(track, playback, spec.volume, until=item.until) if track else None
    return refined_item(replace(item, visual=quad, sound=sound))


def _load_image(item: Item, spec: ImageObject, cache: FileCache, problems: Problems) -> Item:
    quad = _picture_quad(item, spec, _opening_image(spec, cache), cache, problems)
    return refined_item(replace(item, visual=quad))


def _load_audio(item: Item, spec: AudioObject, cache: FileCache, problems: Problems) -> Item:
    with problems.at(item.source_location):
        track = _opening_audio(spec, cache).result()
        playback = _playback(item, spec, FrameTimes([0], track.duration, 1), problems)
        volume = 0 if spec.mute else spec.volume
        sound = ItemSound(track, playback, volume, spec.fade_in, spec.fade_out, item.until)
        return replace(item, sound=sound)
    return item


def _load_model(item: Item, spec: ModelObject, cache: FileCache, problems: Problems) -> Item:
    with problems.at(item.source_location):
        key = "model", cache.signature(spec.model)
        model = cache.get_with_its_files(spec.model, key, partial(read_model, spec.model))
        if model.omissions and not spec.occluder:
            lacks = f"it is drawn without {', '.join(model.omissions[:8])}"
            notice = FileError(spec.model, f"{lacks}; for that look, render it to a video")
            problems.note_once(model, item.source_location, notice)
        animation = model.animation(spec.animation)
        if spec.animation and spec.animation.lower() != "none" and not animation:
            remedy = suggestion(spec.animation, [*(each.name for each in model.animations), "none"])
            message = f"animation: {spec.animation} is unknown; {remedy}"
            problems.add((*item.location, "animation"), message)
        solid = SolidVisual(
            model, spec.model, (1, 1, 1), spec.occluder, animation, spec.speed, spec.loop
        )
        return replace(item, visual=solid)
    return item


def _load_box(item: Item, spec: BoxObject | PlaneObject, *_: object) -> Item:
    return replace(item, visual=SolidVisual(unit_box(), None, spec.color, spec.occluder))


def _load_plane(item: Item, spec: PlaneObject, *_: object) -> Item:
    if spec.occluder:
        return _load_box(item, spec)
    quad = QuadVisual(colour_asset(spec.color), blend=spec.blend)
    return replace(item, visual=quad)


LOADERS: dict[type[SceneObject], Callable[[Item, Any, FileCache, Problems], Item]] = {
    GroupObject: lambda item, *_: item,
    VideoObject: _load_video,
    ImageObject: _load_image,
    AudioObject: _load_audio,
    ModelObject: _load_model,
    BoxObject: _load_box,
    PlaneObject: _load_plane,
}


def _opening_video(spec: VideoObject, cache: FileCache) -> Future[Asset]:
    def read() -> Asset:
        return read_asset(with_overrides(open_clip(spec.video, spec.fps), spec), alpha)

    alpha = spec.alpha.for_reading
    files = cache.signature(spec.video, alpha.matte)
    key = "video", files, alpha, spec.matrix, spec.range, spec.fps
    return cache.start(spec.video, key, read)


def _opening_image(spec: ImageObject, cache: FileCache) -> Future[Asset]:
    def read() -> Asset:
        return read_asset(open_still(spec.image, spec.page), alpha, may_be_packed=False)

    alpha = spec.alpha.for_reading
    key = "image", cache.signature(spec.image, alpha.matte), alpha, spec.page
    return cache.start(spec.image, key, read)


def _opening_audio(spec: AudioObject, cache: FileCache) -> Future[SoundTrack]:
    key = "audio", cache.signature(spec.audio)
    return cache.start(spec.audio, key, partial(open_sound, spec.audio))


def _picture_quad(
    item: Item, spec: PictureObject, opening: Future[Asset], cache: FileCache, problems: Problems
) -> QuadVisual:
    """Waits for a clip or a still, and returns its quad, which has no asset if opening failed."""
    with problems.at(item.source_location), at_page(problems, item.location):
        asset = known_cut_out(opening.result())
        if asset.notice and not spec.effect:
            notice = FileError(asset.clip.path, asset.notice.worded())
            problems.note_once(asset, item.source_location, notice)
        for notice in notices_of(asset.clip):
            problems.note_once(str(notice), item.source_location, notice)
        fills = _fills(item, spec, asset, cache, problems)
        effect = _effect(item, spec, cache, problems)
        return QuadVisual(asset, blend=spec.blend, fills=fills, effect=effect)
    return QuadVisual(None, blend=spec.blend)


def _playback(item: Item, spec: Sounding, times: FrameTimes, problems: Problems) -> Playback:
    """Returns how a clip or a sound plays, and reports a trim or a loop point past its end."""
    start, end = spec.trim or (0.0, None)
    loop_from = (start if spec.loop_from is None else spec.loop_from) if spec.loop else None
    playback = Playback(times, start, end, loop_from, delay=item.delay, speed=spec.speed)
    for key, time in (("trim", start), ("loop_from", loop_from or 0)):
        if time > playback.end - 0.001:
            reason = f"{time:g} s is not before the end at {playback.end:.4g} s"
            problems.add((*item.location, key), f"{key}: {reason}; make it earlier")
            break
    return playback


def _effect(item: Item, spec: PictureObject, cache: FileCache, problems: Problems) -> Effect | None:
    """Reads an object's effect. Returns None if it has none, or if the effect has a mistake."""
    if not (use := spec.effect):
        return None
    from scene.effects.reader import read_effect  # Most scenes need no JavaScript parser.

    with problems.at((*item.location, "effect")):
        key = repr(use), cache.signature(use.file, *use.textures.values())
        effect = cache.get_with_its_files(use.file, key, partial(read_effect, use))
        problems.notices += effect.faults
        return effect
    return None


def _fills(
    item: Item, spec: PictureObject, asset: Asset, cache: FileCache, problems: Problems
) -> dict[int, NDArray[np.uint8]]:
    """Returns the pictures that the scene puts in a VAP or YYEVA clip's slots, by slot number."""
    fills: dict[int, NDArray[np.uint8]] = {}
    for tag, slot in spec.slots.items():
        location = (*item.location, "slots", tag)
        key = asset, tag, slot, cache.signature(slot.image, slot.font)
        with problems.at(location), at_page(problems, location):
            try:
                painting = partial(fill_slots, asset, tag, slot)
                fills |= cache.start(f"slot {tag}", key, painting).result()
            except ValueError as error:
                raise InputError(problems.document.mistake(location, f"{tag}: {error}")) from error
    return fills
