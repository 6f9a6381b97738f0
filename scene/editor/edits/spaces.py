"""The spaces that objects are placed in, and the changes that carry an object from one to another."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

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
from scene.model.source.document import Location, value_at
from scene.model.source.operations import Change
from scene.model.timing.keyframes import Track

from . import changes

_PLACEMENT = {"position": (0, 0, 0), "rotation": (0, 0, 0), "scale": (1, 1, 1)}
_LENGTHS = ("position", "width", "height", "size", "radius", "box", "plane", "font_size", "padding")


@dataclass(frozen=True)
class SceneSpaces:
    """The scene as it stands now, without the sway of motions and billboards.

    For a pinned item, screen space takes the place of its anchor's.
    """

    project: Project
    elapsed: Mapping[Location, float]
    origins: Mapping[str | None, Floats]  # of the anchors whose places are known
    aspect: float = 1.0  # the screen's

    def local(self, item: Item) -> Floats:
        """Returns the matrix from an item's own space to its parent's."""
        elapsed = self.elapsed.get(item.location, 0)
        return compose(*(changes.current(item, name, elapsed) for name in _PLACEMENT))

    def parent_space(self, item: Item) -> Floats:
        """Returns the matrix from the space of an item's position to its anchor's."""
        if item.spec.screen:
            pin = self.project.pins[self.project.numbers[item.location]]
            return compose((*pin.point(self.aspect) + pin.offset(self._shapes), 0))
        return np.eye(4) if item.is_root else self.space(self.project.items[item.parent or 0])

    def space(self, item: Item) -> Floats:
        """Returns the matrix from an item's own space to its anchor's."""
        return self.parent_space(item) @ self.local(item)

    def between(self, old: str | None, new: str | None) -> Floats:
        """Returns the matrix from one anchor's space to another's, or the identity if one is unseen."""
        if old and new and old in self.origins and new in self.origins:
            return np.asarray(np.linalg.solve(self.origins[new], self.origins[old]))
        return np.eye(4)

    def family(self, item: Item) -> list[Item]:
        """Returns an item and its descendants, less those that have another anchor or a pin of their own."""
        items, found = self.project.items, {item: None}
        for each in items:
            is_child = each.parent is not None and items[each.parent] in found
            if is_child and each.anchor == item.anchor and not (each.helper or each.spec.screen):
                found[each] = None
        return [*found]

    def corners(self, item: Item) -> Floats:
        """Returns the corners of an item's `family`, or else its origin, in its anchor's space."""
        corners = self.corners_of(self.family(item))
        return corners if len(corners) else self.space(item)[None, :3, 3]

    def corners_of(self, items: Sequence[Item]) -> Floats:
        """Returns the corners of these items alone, in their anchor's space."""
        parts = [
            (QUAD_CORNERS if each.is_flat else BOX_CORNERS) @ (self.space(each) @ each.shape).T
            for each in items
            if each.visual
        ]
        return np.concatenate([np.zeros((0, 4)), *parts])[:, :3]

    @cached_property
    def _shapes(self) -> Floats:
        return np.array([item.shape for item in self.project.items])


def rescaled(project: Project, item: Item, factor: float) -> Change:
    """Returns the change that multiplies each length that one item has in the text."""
    places: list[Location] = [*((key,) for key in _LENGTHS), ("motion", "float", "amount")]
    places += [("keyframes", at, "position") for at in range(len(item.spec.keyframes))]
    change: Change = []
    for place in places:
        old = value_at(project.document.data, (*item.location, *place))
        with suppress(ValueError):  # The value may be a word.
            if isinstance(old, str | list) and (new := np.array(old, float) * factor).any():
                change.append(((*item.location, *place), new.round(5).tolist()))
    return change


def transformed(item: Item, matrix: Floats) -> Change:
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
