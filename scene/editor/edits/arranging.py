"""Reorders, groups and lines up objects. One that changes its parent keeps its place in the world."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from scene.model.geometry.transforms import (
    BOX_CORNERS,
    QUAD_CORNERS,
    Floats,
    angles_of,
    compose,
    nearest_rotation,
    rotation_matrix,
)
from scene.model.item import Item
from scene.model.project import Project
from scene.model.schema.objects import PictureObject
from scene.model.source.document import Location
from scene.model.source.editing import destination
from scene.model.source.operations import Change, Move
from scene.model.timing.conditions import CONDITIONS
from scene.model.timing.keyframes import Track

from . import changes

_PLACEMENT = {"position": (0, 0, 0), "rotation": (0, 0, 0), "scale": (1, 1, 1)}


class SceneSpaces(NamedTuple):
    """The scene as it stands now, without the sway of motions and billboards."""

    project: Project
    elapsed: Mapping[Location, float]
    origins: Mapping[str | None, Floats]  # of the anchors whose places are known

    def local(self, item: Item) -> Floats:
        """Returns the matrix from an item's own space to its parent's."""
        elapsed = self.elapsed.get(item.location, 0)
        return compose(*(changes.current(item, name, elapsed) for name in _PLACEMENT))

    def parent_space(self, item: Item) -> Floats:
        """Returns the matrix from the space of an item's position to its anchor's."""
        if item.parent is None or item.spec.anchor:
            return np.eye(4)
        return self.space(self.project.items[item.parent])

    def space(self, item: Item) -> Floats:
        """Returns the matrix from an item's own space to its anchor's."""
        return self.parent_space(item) @ self.local(item)

    def between(self, old: str | None, new: str | None) -> Floats:
        """Returns the matrix from one anchor's space to another's, or the identity if one is unseen."""
        if old and new and old in self.origins and new in self.origins:
            return np.asarray(np.linalg.solve(self.origins[new], self.origins[old]))
        return np.eye(4)

    def corners(self, item: Item) -> Floats:
        """Returns the corners of an item and of its children, in its anchor's space."""
        items = self.project.items
        family = [each for each in items if item.holds(each.location)]
        parts = [
            (QUAD_CORNERS if each.is_flat else BOX_CORNERS) @ (self.space(each) @ each.shape).T
            for each in family
            if each.visual and not each.helper and each.anchor == item.anchor
        ]
        return np.concatenate(parts or [self.space(item)[None, :, 3]])[:, :3]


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
    change = _pinned_names(layout.project, items)
    for item in items:
        old = layout.between(item.anchor, anchor) @ layout.parent_space(item)
        change += _transformed(item, np.linalg.pinv(space) @ old)
        change += on_anchor(item, layout.project, anchor, is_inherited=bool(parent))
    move = Move([item.location for item in items])
    *way, first = destination(place, move)
    return [*change, (place, move)], [(*way, int(first) + at) for at in range(len(items))]


def _pinned_names(project: Project, items: Sequence[Item]) -> Change:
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

    The group takes the first item's place in the file, and stands at the items' middle.
    """
    first, *_ = items = outermost(items)
    above = layout.parent_space(first)
    spaces = [
        np.linalg.pinv(above)
        @ layout.between(each.anchor, first.anchor)
        @ layout.parent_space(each)
        for each in items
    ]
    middle = np.mean(
        [space @ layout.local(each)[:, 3] for each, space in zip(items, spaces, strict=True)],
        axis=0,
    )[:3].round(4)
    change: Change = []
    for item, space in zip(items, spaces, strict=True):
        change += _transformed(item, compose(-middle) @ space)
        change += on_anchor(item, layout.project, first.anchor, is_inherited=True)
    name = changes.free_name("group", [each.name for each in layout.project.items])
    keys = {
        "name": name,
        "anchor": first.spec.anchor,
        "position": middle.tolist() if middle.any() else None,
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


def _transformed(item: Item, matrix: Floats) -> Change:
    """Returns the change that applies a matrix to an item's placement and to its keyframes.

    An item cannot shear, so a stretch that would shear it is kept as nearly as can be.
    """
    if np.allclose(matrix, np.eye(4), atol=1e-7):
        return []
    turn = nearest_rotation(matrix[:3, :3])
    stretch = np.linalg.norm(matrix[:3, :3] @ rotation_matrix(item.spec.rotation), axis=0)

    def new(name: str, value: Any) -> Any:
        if name == "position":
            return matrix[:3] @ (*value, 1)
        return (
            angles_of(turn @ rotation_matrix(value), value)
            if name == "rotation"
            else stretch * value
        )

    change: Change = []
    for name, default in _PLACEMENT.items():
        owners = [
            ((*item.location, "keyframes", at), key) for at, key in enumerate(item.spec.keyframes)
        ]
        for place, owner in (
            owners if Track(item.spec.keyframes, name) else [(item.location, item.spec)]
        ):
            old = getattr(owner, name)
            if old is not None and not np.allclose(
                value := new(name, old).round(4), old, atol=1e-6
            ):
                is_default = owner is item.spec and np.allclose(value, default)
                change.append(((*place, name), None if is_default else changes.tidy(name, value)))
    return change
