"""Turns a scene's objects into items: names them, loads each by its kind, and adds their shadows."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from scene.model.item import Item
from scene.model.project import numbered, walk
from scene.model.schema import Scene, SceneObject, TextObject
from scene.model.source.document import Document, Location, value_at
from scene.model.spelling import suggestion
from scene.model.targets import PlanarTarget
from scene.model.timing.conditions import CONDITIONS

from .file_cache import FileCache
from .missing import load_what_is_there
from .objects import LOADERS
from .pinned import check_pinned, note_unplaced
from .problems import Problems
from .shadows import darkness_of, shadow_items
from .text import load_text
from .unused_keys import report_empty_mask, report_lost_alpha, report_unused_keys


def load_items(
    scene: Scene, targets: Mapping[str, PlanarTarget], cache: FileCache, problems: Problems
) -> list[Item]:
    """Returns the scene's items in file order, and then their shadows."""
    sizes = {name: getattr(anchor, "size", None) for name, anchor in scene.anchors.items()}
    sizes |= {name: target.size for name, target in targets.items()}
    items = [
        item if item.screen else replace(item, print_size=sizes.get(item.anchor or ""))
        for item in _named(scene, problems)
    ]
    report_unused_keys(scene, items, problems)
    loaders = LOADERS | {TextObject: partial(load_text, scene)}  # A text reads its counters.
    items = [load_what_is_there(loaders[type(item.spec)], item, cache, problems) for item in items]
    for item in items:
        report_lost_alpha(item, problems)
        report_empty_mask(item, problems)
    _check_references(scene, items, problems)
    check_pinned(items, problems)
    note_unplaced(scene, items, problems)
    return items + shadow_items(scene, items, problems)


def _named(scene: Scene, problems: Problems) -> list[Item]:
    """Returns the items, each with a name of its own and its anchor."""
    objects = list(walk(scene.objects))
    numbers = {location: number for number, (location, _) in enumerate(objects)}
    anchors = {name.lower(): name for name in scene.anchors}
    names = numbered(spec.name or spec.default_name for _, spec in objects)
    items: list[Item] = []
    for (location, spec), name in zip(objects, names, strict=True):
        parent = numbers.get(location[:-2])
        above = None if parent is None else items[parent]
        anchor = above.anchor if above else None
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
        delay = spec.start + (above.delay if above else 0)
        until = math.inf if spec.end is None else delay - spec.start + spec.end
        screen = spec.screen or (above.screen if above else None)
        is_behind = spec.behind == "people" or bool(above and above.is_behind)
        inherited = above.matches if above else scene.match
        matches = inherited if spec.match is None else spec.match
        width = scene.anchors[anchor].breadth if anchor and not screen else 1.0
        items.append(
            Item(
                name,
                spec,
                location,
                parent,
                anchor=anchor,
                default_width=width,
                delay=delay,
                until=min(until, above.until) if above else until,
                screen=screen,
                is_behind=is_behind and not screen,
                shadow=0 if screen else darkness_of(spec, above),
                matches=() if screen else matches,
                is_graded=spec.is_graded or bool(above and above.is_graded),
            )
        )
    return items


def _has_its_kind(item: Item, document: Document) -> bool:
    """Returns False for an unnamed object whose file's key was dropped as a mistake."""
    written = (value_at(document.data, (*item.location, key)) for key in SceneObject.kinds if key)
    return bool(item.spec.key or item.spec.name) or not any(written)


def _check_references(scene: Scene, items: list[Item], problems: Problems) -> None:
    """Reports the taps and triggers that name an unknown object, or whose needs are not met."""
    names = [item.name for item in items]
    # An object that lost its file to a mistake has lost the name that came from it too.
    are_names_whole = all(_has_its_kind(item, problems.document) for item in items)
    for number, tap in enumerate(scene.taps):
        if are_names_whole and tap.object not in names:
            problems.add(
                ("taps", number),
                f"object: {tap.object} is unknown; {suggestion(tap.object, names[:30])}",
            )
    for item in items:
        is_damaged = (item.quad and not item.asset) or item.spec.key == "audio" or problems.missing
        kind, has_end = (
            item.anchor and scene.anchors[item.anchor].key,
            item.has_an_end or is_damaged,
        )
        for number, trigger in enumerate(item.spec.triggers):
            place = (*item.location, "triggers", number)
            for target in (
                each for each in trigger.target if are_names_whole and each not in names
            ):
                remedy = suggestion(target, names[:30])
                problems.add((*place, "target"), f"target: {target} is unknown; {remedy}")
            _check_counter(scene, trigger.counter, (*place, "counter"), problems)
            if guard := trigger.guard:
                _check_counter(scene, guard.counter, (*place, "if", "counter"), problems)
            if problems.mistakes:
                continue  # What the trigger needs may have been left out as faulty.
            if need := CONDITIONS[trigger.when].unmet_need(kind, has_end=bool(has_end)):
                problems.add(place, f"when: {trigger.when} {need}")


def _check_counter(scene: Scene, name: str | None, place: Location, problems: Problems) -> None:
    # A counter with a mistake of its own is missing here, and has been reported.
    if (
        name is None
        or scene.counter_named(name)
        or ("counters", name.lower()) in problems.document.lines
    ):
        return
    declare = f"add counters: {{{name}: 0}} to the scene"
    remedy = suggestion(name, list(scene.counters)[:30]) if scene.counters else declare
    problems.add(place, f"counter: {name} is unknown; {remedy}")
