"""Puts objects on the screen and takes them off it, where metres and shares have to be exchanged."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from scene.editor.words import tr
from scene.model.geometry.transforms import Floats, compose
from scene.model.item import Item
from scene.model.project import Project
from scene.model.schema.traits import Sized
from scene.model.screen import fills_screen, matching_point, pinned_point, side_of
from scene.model.source.document import Location
from scene.model.source.operations import Change
from scene.model.timing.keyframes import Track

from . import changes
from .spaces import SceneSpaces, rescaled, transformed

# An object as wide as its anchor is this wide on the screen, in shares.
_ANCHOR_WIDTH = 0.5
# Whatever comes to the screen or leaves it is kept between these sizes, in its anchor's widths.
_SIZES = 0.25, 1.5
WORLD_KEYS = ("billboard", "shadow", "behind", "match")
_LABEL_SIDES = ("top", "bottom", "top-left", "top-right", "bottom-left", "bottom-right", "center")


def label_entry(items: Sequence[Item]) -> dict[str, Any]:
    """Returns the keys of a new label, at the first of the least used places."""
    used: list[str | None] = [item.spec.screen for item in items if not fills_screen(item)]
    side = min(_LABEL_SIDES, key=used.count)
    return {"text": tr("Label"), "screen": side, "height": 0.1, "fill": "#1650e8"}


def pinned(layout: SceneSpaces, item: Item, screen: str | None) -> Change:
    """Returns the change that sets or clears an item's `screen`, and puts it right at its new place."""
    project = layout.project
    parent = None if item.parent is None else project.items[item.parent]
    stays_pinned = bool(screen or (parent and parent.screen))
    keys = {"screen": screen} | ({"anchor": None} if stays_pinned and not screen else {})
    change = changes.settings(item.location, keys)
    if stays_pinned == bool(item.screen) and (screen or not fills_screen(item)):
        return change + _centred(item, 1, 0)
    anchor = project.scene.anchors.get(item.anchor or "")
    width = _ANCHOR_WIDTH if stays_pinned else anchor.breadth if anchor else 1
    stands = bool(anchor and anchor.up_axis == 1 and item.is_root and not stays_pinned)
    return change + _converted(layout, item, width, stands=stands)


def joins(item: Item, screen: str | None) -> bool:
    """Says whether an item can keep its place on every screen, as a part of what is pinned at `screen`."""
    return item.screen == screen and not fills_screen(item)


def carried(layout: SceneSpaces, item: Item, screen: str | None, space: Floats) -> Change:
    """Returns the change for an item that gets another parent, when either of them is pinned.

    `screen` and `space` are the new parent's. What is on the screen keeps its place, with a pin of its
    own if need be, and what is not comes to its new parent's middle.
    """
    if not item.screen:
        scale = float(np.linalg.norm(space[:3, :2], axis=0).max()) or 1
        return _converted(layout, item, _ANCHOR_WIDTH / scale)
    if joins(item, screen):
        moved = transformed(item, np.linalg.pinv(space) @ layout.parent_space(item))
        return moved + changes.settings(item.location, {"screen": None})
    if item.spec.screen:
        return []
    own = layout.corners_of([item]) if item.visual else layout.corners(item)
    shift = position_for(layout, own, item.screen) - layout.space(item)[:3, 3]
    moved = transformed(item, compose(shift) @ layout.parent_space(item))
    return moved + changes.settings(item.location, {"screen": item.screen})


def position_for(layout: SceneSpaces, corners: Floats, screen: str) -> Floats:
    """Returns the `position` that leaves these corners where they are, once they are pinned at `screen`."""
    side = side_of(screen)
    return np.append(matching_point(corners, side) - pinned_point(side, layout.aspect), 0)


def steadied(layout: SceneSpaces, items: Sequence[Item], parent: Item | None) -> Change:
    """Returns the change that keeps pinned groups still, when moving `items` to `parent` alters their bounds."""
    project = layout.project
    change: Change = []
    leaving = [each for item in items if item.screen for each in layout.family(item)]
    coming = [each for each in leaving if parent and joins(each, parent.screen)]
    for root in (project.items[number] for number in project.pins):
        if root.visual or root in leaving:
            continue
        before = layout.family(root)
        after = [each for each in before if each not in leaving] + coming * (parent in before)
        old, new = layout.corners(root), layout.corners_of(after)
        if len(new):
            side = side_of(root.screen or "")
            change += transformed(
                root, compose((*matching_point(new, side) - matching_point(old, side), 0))
            )
    return change


def with_groups_held(project: Project, name: str, values: Mapping[Item, Any]) -> Mapping[Item, Any]:
    """Adds to new positions those that keep pinned groups still while their children move.

    A group's side is its outermost child's, so that child alone would stay and push the others away.
    """
    if name != "position" or not any(item.screen and not item.spec.screen for item in values):
        return values
    moved, held = changes.previewed(project, name, values).pins, dict(values)
    shapes = np.array([item.shape for item in project.items])
    for number, pin in project.pins.items():
        root, shift = project.items[number], pin.offset(shapes) - moved[number].offset(shapes)
        if shift.round(4).any() and not Track(root.spec.keyframes, name):
            held[root] = np.add(values.get(root, root.spec.position), (*shift, 0)).tolist()
    return held


def _converted(layout: SceneSpaces, item: Item, width: float, *, stands: bool = False) -> Change:
    """Returns the change that takes an item between the world and the screen, upright and at the origin.

    `width` is an anchor's width in the item's new units. If it `stands`, its bottom edge is at the origin.
    """
    corners = layout.corners(item) @ np.linalg.pinv(layout.parent_space(item)[:3, :3]).T
    old_width = _ANCHOR_WIDTH if item.screen else item.default_width
    side = float(np.ptp(corners, axis=0).max()) or old_width
    factor = float(f"{np.clip(side / old_width, *_SIZES) * width / side:.2g}")
    values: dict[Location, Any] = {}
    for each in layout.family(item):
        values |= rescaled(layout.project, each, factor)
        values |= changes.settings(each.location, _size_of(each, factor))
        if not item.screen:
            values |= _flattened(each)
    lift = changes.height_above_base(item, item.spec.scale) * factor * stands
    return [*(values | dict(_centred(item, factor, lift))).items()]


def _size_of(item: Item, factor: float) -> dict[str, Any]:
    """Returns the keys that scale an item whose size came from its anchor or from the screen."""
    spec = item.spec
    if not isinstance(spec, Sized) or spec.has_a_size or getattr(spec, "font_size", None):
        return {}
    size = np.round(np.multiply(item.size, factor), 4).tolist()
    return {"size": size} if getattr(spec, "fit", None) else {"width": size[0]}


def _flattened(item: Item) -> Change:
    """Returns the change that turns an item to face the screen, and removes the keys that need the world."""
    change = changes.settings(item.location, dict.fromkeys(WORLD_KEYS))
    if any(item.spec.rotation[:2]):
        roll = item.spec.rotation[2]
        change.append(((*item.location, "rotation"), [0, 0, roll] if roll else None))
    for at, key in enumerate(item.spec.keyframes):
        if key.rotation and key.rotation[0]:  # A keyed turn about Y is a spin, which stays.
            change.append(((*item.location, "keyframes", at, "rotation"), [0, *key.rotation[1:]]))
    return change


def _centred(item: Item, factor: float, lift: float) -> Change:
    """Returns the change that puts an item `lift` above the origin. Its keyframes, scaled, then end there."""
    keys = [(at, key) for at, key in enumerate(item.spec.keyframes) if key.position]
    rest = np.array([0, lift, 0])
    change: Change = [((*item.location, "position"), rest.round(4).tolist() if lift else None)]
    for at, key in keys:
        last = max((each for _, each in keys), key=lambda each: each.time)
        place = rest + factor * (np.array(key.position) - last.position)
        change.append(((*item.location, "keyframes", at, "position"), place.round(4).tolist()))
    return change
