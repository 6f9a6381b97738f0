"""Turns a scene's objects into items, opening their files side by side."""

from concurrent.futures import Future
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from scene.media.alpha.choose_layout import read_asset, with_overrides
from scene.media.decode.clips import open_clip
from scene.media.decode.stills import open_still
from scene.media.gltf import read_model
from scene.media.paint.patterns import colour_asset
from scene.media.paint.slot_fills import fill_slots
from scene.model.errors import FileError, InputError
from scene.model.geometry.mesh import unit_box
from scene.model.project import Item, numbered, walk
from scene.model.schema import Scene, SceneObject
from scene.model.schema.fields import suggestion
from scene.model.video.alpha_layout import Asset

from .file_cache import FileCache, signature
from .problems import Problems

_SHARED_WITH_SHADOW = ("video", "loop", "hold", "loop_from", "trim", "speed")


def load_items(scene: Scene, cache: FileCache, problems: Problems) -> list[Item]:
    items = _named(scene, problems)
    for item in items:
        if item.spec.video:  # Clips take longest, so they go first.
            _start_opening(item.spec, cache)
    jobs = [_start_opening(item.spec, cache) for item in items]
    doubted: set[Asset] = set()
    for number, (item, job) in enumerate(zip(items, jobs, strict=True)):
        if job is None:
            items[number] = _with_prop(item, cache, problems)
            continue
        place = (*item.location, "video" if item.spec.video else "image")
        items[number] = replace(item, damaged=True)
        with problems.at(place):
            asset = job.result()
            if asset.doubt and asset not in doubted and not item.spec.effect:
                doubted.add(asset)
                doubt = FileError(asset.clip.path, asset.doubt)
                problems.notices.append(problems.document.file_mistake(place, doubt))
            items[number] = replace(item, asset=asset, fills=_fills(item, asset, cache, problems))
            _check_times(items[number], problems)
            items[number] = _with_effect(items[number], cache, problems)
    return items


def shadow_items(items: list[Item]) -> list[Item]:
    """Each shadow is a child of its quad that shows the same frames."""
    shadows = []
    for number, item in enumerate(items):
        if item.spec.shadow and item.asset:
            kept = {key: getattr(item.spec, key) for key in _SHARED_WITH_SHADOW}
            spec = SceneObject().model_copy(
                update=kept | {"opacity": item.spec.shadow, "size": item.size}
            )
            name = f"shadow of {item.name}"
            plain = replace(item, fills={}, effect=None, helper=True, is_shadow=True)
            shadows.append(replace(plain, name=name, spec=spec, parent=number))
    return shadows


def _with_effect(item: Item, cache: FileCache, problems: Problems) -> Item:
    if not (use := item.spec.effect):
        return item
    from scene.effects.reader import read_effect  # Most scenes need no JavaScript parser.

    with problems.at((*item.location, "effect")):
        key = repr(use), signature(use.file, *use.textures.values())
        effect = cache.get_with_its_files(key, partial(read_effect, use))
        problems.notices += [fault for fault in effect.faults if fault not in problems.notices]
        return replace(item, effect=effect)
    return item


def _with_prop(item: Item, cache: FileCache, problems: Problems) -> Item:
    spec = item.spec
    if spec.box or (spec.plane and spec.occluder):
        return replace(item, model=unit_box())
    if spec.plane:
        return replace(item, asset=colour_asset(spec.color))
    if path := spec.model:
        with problems.at((*item.location, "model")):
            key = "model", signature(path)
            model = cache.get_with_its_files(key, partial(read_model, path))
            if (
                spec.animation
                and spec.animation.lower() != "none"
                and not model.animation(spec.animation)
            ):
                remedy = suggestion(
                    spec.animation, [*(each.name for each in model.animations), "none"]
                )
                problems.add(
                    (*item.location, "animation"),
                    f"animation: {spec.animation} is unknown; {remedy}",
                )
                return item
            return replace(item, model=model)
    return item


def _named(scene: Scene, problems: Problems) -> list[Item]:
    """The items, each with a name of its own and its anchor."""
    objects = list(walk(scene.objects))
    numbers = {location: number for number, (location, _) in enumerate(objects)}
    anchors = {name.lower(): name for name in scene.anchors}
    names = numbered(spec.name or spec.default_name for _, spec in objects)
    items: list[Item] = []
    for (location, spec), name in zip(objects, names, strict=True):
        parent = numbers.get(location[:-2])
        anchor = None if parent is None else items[parent].anchor
        if spec.anchor:
            anchor = anchors.get(spec.anchor.lower())
            # An anchor with a mistake of its own is missing here, and has been reported.
            if anchor is None and ("anchors", spec.anchor.lower()) not in problems.document.lines:
                remedy = (
                    suggestion(spec.anchor, list(scene.anchors))
                    if anchors
                    else "add it under anchors"
                )
                problems.add((*location, "anchor"), f"anchor: {spec.anchor} is unknown; {remedy}")
        delay = spec.start + (0 if parent is None else items[parent].delay)
        width = scene.anchors[anchor].breadth if anchor else 1.0
        items.append(
            Item(name, spec, location, parent, anchor=anchor, default_width=width, delay=delay)
        )
    _check_references(scene, items, problems)
    return items


def _check_references(scene: Scene, items: list[Item], problems: Problems) -> None:
    names = [item.name for item in items]
    for number, tap in enumerate(scene.taps):
        if tap.object not in names:
            problems.add(
                ("taps", number),
                f"object: {tap.object} is unknown; {suggestion(tap.object, names[:30])}",
            )
    for item in items:
        for number, trigger in enumerate(item.spec.triggers):
            place = (*item.location, "triggers", number)
            if trigger.target is not None and trigger.target not in names:
                remedy = suggestion(trigger.target, names[:30])
                problems.add((*place, "target"), f"target: {trigger.target} is unknown; {remedy}")
            if trigger.when in ("found", "lost") and not item.anchor and not problems.mistakes:
                problems.add(place, f"when: {trigger.when} needs an anchor; put the object on one")
            if trigger.when == "end" and not item.spec.video and not problems.mistakes:
                problems.add(place, "when: end needs a clip; put the trigger on the video object")


def _check_times(item: Item, problems: Problems) -> None:
    if playback := item.playback():
        for key, time in (("trim", playback.start), ("loop_from", playback.loop_from or 0)):
            if time > playback.end - 0.001:
                message = f"{key}: {time:g} s is not before the end at {playback.end:.4g} s; make it earlier"
                problems.add((*item.location, key), message)
                return


def _start_opening(spec: SceneObject, cache: FileCache) -> Future[Asset] | None:
    if not spec.video and not spec.image:
        return None
    files = signature(spec.video, spec.image, spec.alpha.matte)
    return cache.start((files, spec.alpha, spec.matrix, spec.range, spec.fps), partial(_open, spec))


def _open(spec: SceneObject) -> Asset:
    if spec.image:
        return read_asset(open_still(spec.image), spec.alpha, may_be_packed=False)
    assert spec.video
    return read_asset(with_overrides(open_clip(spec.video, spec.fps), spec), spec.alpha)


def _fills(
    item: Item, asset: Asset, cache: FileCache, problems: Problems
) -> dict[int, NDArray[np.uint8]]:
    fills: dict[int, NDArray[np.uint8]] = {}
    for tag, slot in item.spec.slots.items():
        location = (*item.location, "slots", tag)
        key = asset, tag, slot, signature(slot.image, slot.font)
        with problems.at(location):
            try:
                fills |= cache.start(key, partial(fill_slots, asset, tag, slot)).result()
            except ValueError as error:
                raise InputError(problems.document.mistake(location, f"{tag}: {error}")) from error
    return fills
