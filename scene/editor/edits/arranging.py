"""Reorders, groups and lines up objects. One that changes its parent keeps its place in the world."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scene.model.geometry.transforms import Floats, compose
from scene.model.item import Item
from scene.model.project import Project
from scene.model.schema.objects import PictureObject
from scene.model.source.document import Location
from scene.model.source.editing import destination
from scene.model.source.operations import Change, Move
from scene.model.timing.conditions import CONDITIONS

from . import changes, pinning
from .spaces import SceneSpaces, transformed


def outermost(items: Sequence[Item]) -> list[Item]:
    """Returns the items that are not inside another of them. The rest move with their parents."""
    places = {item.location for item in items}
    return [
        item
        for item in items
        if not any(item.location[:at] in places for at in range(2, len(item.location), 2))
    ]


def moved(
    layout: SceneSpaces, items: Sequence[Item], parent: Item | None, anchor: str | None, index: int
) -> tuple[Change, list[Location]]:
    """Returns the change that moves the items in the tree, and their places afterwards.

    They go before child number `index` of `parent`. With no parent, they go before that object of
    the scene, and onto `anchor`.
    """
    place = (*parent.location, "children", index) if parent else ("objects", index)
    items = [
        each
        for each in outermost(items)
        if not each.holds(place) or len(place) == len(each.location)
    ]
    if not items:
        return [], []
    space, anchor = (layout.space(parent), parent.anchor) if parent else (np.eye(4), anchor)
    change = _fixed_names(layout.project, items) + pinning.steadied(layout, items, parent)
    for item in items:
        change += on_anchor(item, layout.project, anchor, is_inherited=bool(parent))
        change += _carried(layout, item, space, anchor, parent.screen if parent else None)
    move = Move([item.location for item in items])
    *way, first = destination(place, move)
    return [*change, (place, move)], [(*way, int(first) + at) for at in range(len(items))]


def _carried(
    layout: SceneSpaces, item: Item, space: Floats, anchor: str | None, screen: str | None
) -> Change:
    """Returns the change that places an item under a parent that has this space, anchor and `screen`."""
    if item.screen or screen:
        return pinning.carried(layout, item, screen, space)
    old = layout.between(item.anchor, anchor) @ layout.parent_space(item)
    return transformed(item, np.linalg.pinv(space) @ old)


def _fixed_names(project: Project, items: Sequence[Item]) -> Change:
    """Writes out the names of namesakes. They are numbered in file order, so a move would swap them."""
    stems = {item.spec.default_name for item in items if not item.spec.name}
    return [
        ((*each.location, "name"), each.name)
        for each in project.items
        if not (each.helper or each.spec.name) and each.spec.default_name in stems - {each.name}
    ]


def on_anchor(
    item: Item, project: Project, anchor: str | None, *, is_inherited: bool = False
) -> Change:
    """Returns the change that puts an item on an anchor, or on none.

    The item keeps its size, which may have come from its old anchor, and loses the triggers whose
    conditions need an anchor that it no longer has.
    """
    change = changes.settings(item.location, {"anchor": None if is_inherited else anchor})
    kind = anchor and project.scene.anchors[anchor].key
    for each in project.items if anchor != item.anchor else ():
        if each.helper or not item.holds(each.location) or (each is not item and each.spec.anchor):
            continue
        if (
            item.anchor
            and not each.screen
            and isinstance(each.spec, PictureObject)
            and not each.spec.has_a_size
            and not each.spec.fit
        ):
            change.append(((*each.location, "width"), each.default_width))
        if idle := [
            at
            for at, trigger in enumerate(each.spec.triggers)
            if CONDITIONS[trigger.when].unmet_need(kind, has_end=True)
        ]:
            places = [()] if len(idle) == len(each.spec.triggers) else [(at,) for at in idle]
            change += [((*each.location, "triggers", *place), None) for place in places]
    return change


def grouped(layout: SceneSpaces, items: Sequence[Item]) -> tuple[Change, Location]:
    """Returns the change that puts the items in a new group, and the group's place.

    The group takes the place in the file of the first item that is not pinned, and stands at the items'
    middle. A group of pinned items is pinned itself if they share a side, and else they keep their pins.
    """
    items = outermost(items)
    first = next((each for each in items if not each.screen), items[0])
    is_apart = first.spec.screen and not all(pinning.joins(each, first.screen) for each in items)
    screen = None if is_apart else first.screen
    above = layout.parent_space(first)
    origins: list[Floats] = [
        layout.between(each.anchor, None if screen else first.anchor) @ layout.space(each)[:, 3]
        for each in items
        if pinning.joins(each, screen)
    ]
    middle = (np.linalg.pinv(above) @ np.mean(origins or [above[:, 3]], axis=0))[:3].round(4)
    position = middle
    if screen and first.spec.screen:
        corners = np.concatenate([layout.corners(each) for each in items])
        position = pinning.position_for(layout, corners, screen).round(4)
    is_inside = screen and not first.spec.screen
    change = pinning.steadied(
        layout, items, layout.project.items[first.parent or 0] if is_inside else None
    )
    for item in items:
        change += on_anchor(item, layout.project, first.anchor, is_inherited=True)
        change += _carried(layout, item, above @ compose(middle), first.anchor, screen)
    keys = {
        "name": changes.free_name("group", [each.name for each in layout.project.items]),
        "anchor": first.spec.anchor,
        "screen": screen and first.spec.screen,
        "position": position.tolist() if position.any() else None,
    }
    move = Move([item.location for item in items], keys)
    return [*change, (first.location, move)], destination(first.location, move)


def ungrouped(layout: SceneSpaces, group: Item) -> tuple[Change, list[Location]]:
    """Returns the change that replaces a group with its children, and their places afterwards.

    The group's own motion, keyframes and triggers are deleted with it.
    """
    project = layout.project
    children = [
        each for each in project.items if each.location[:-2] == group.location and not each.helper
    ]
    parent = None if group.parent is None or group.spec.anchor else project.items[group.parent]
    place = group.location if parent or group.parent is None else (len(project.scene.objects),)
    (*change, (end, move)), places = moved(layout, children, parent, group.anchor, int(place[-1]))
    kept = {each: each.spec.name for each in project.items if not each.helper and each is not group}
    return [
        *changes.follow_names(project, kept),
        *change,
        (end, replace(move, dissolves=True)),
    ], places


def aligned(
    layout: SceneSpaces, items: Sequence[Item], axis: int, side: float
) -> dict[Item, Floats]:
    """Returns positions that line the items up. `side` runs from 0, the axis's low end, to 1."""
    spans = _spans(layout, items, axis)
    low, high = min(each[0] for each in spans.values()), max(each[1] for each in spans.values())
    goal = low + side * (high - low)
    return {
        item: _shifted(layout, item, axis, goal - start - side * (end - start))
        for item, (start, end) in spans.items()
    }


def distributed(layout: SceneSpaces, items: Sequence[Item], axis: int) -> dict[Item, Floats]:
    """Returns positions that leave even gaps along an axis. The outer two items stay."""
    spans = sorted(_spans(layout, items, axis).items(), key=lambda each: sum(each[1]))
    room = spans[-1][1][1] - spans[0][1][0] - sum(end - start for _, (start, end) in spans)
    positions, at = {}, spans[0][1][0]
    for item, (start, end) in spans:
        positions[item] = _shifted(layout, item, axis, at - start)
        at += end - start + room / max(len(spans) - 1, 1)
    return positions


def _spans(
    layout: SceneSpaces, items: Sequence[Item], axis: int
) -> dict[Item, tuple[float, float]]:
    along = {item: layout.corners(item)[:, axis] for item in outermost(items)}
    return {item: (float(each.min()), float(each.max())) for item, each in along.items()}


def _shifted(layout: SceneSpaces, item: Item, axis: int, by: float) -> Floats:
    """Returns an item's position after a move along an axis of its anchor's space."""
    return np.asarray(
        layout.local(item)[:3, 3] + np.linalg.pinv(layout.parent_space(item))[:3, axis] * by
    )
