"""What the panels share while they are drawn: the selection, and the ways to change it."""

from typing import Any

import numpy as np

from scene.model.project import Item
from scene.model.source.document import Location
from scene.model.timing.keyframes import Track

from . import changes
from .changes import Change
from .gizmo import Mode, Placement
from .ports import Documents, Transport, View


class Context:
    view: View

    def __init__(self, documents: Documents, transport: Transport) -> None:
        self.documents = documents
        self.transport = transport
        self.selected: Location | None = None
        self.mode: Mode = "position"
        self.snap = False
        self.was_refused = False  # the latest edit

    @property
    def number(self) -> int | None:
        items = enumerate(self.view.project.items)
        return next(
            (at for at, item in items if item.location == self.selected and not item.helper), None
        )

    @property
    def item(self) -> Item | None:
        """The selection as the text has it, without any preview."""
        items = self.documents.project.items
        return next(
            (item for item in items if item.location == self.selected and not item.helper), None
        )

    @property
    def is_held(self) -> bool:
        """Whether the selection's clock still waits at zero for a trigger."""
        number, project = self.number, self.view.project
        if number is None or self.view.moment.elapsed[number] > 0:
            return False
        specs = (project.items[each].spec for each in project.lineage(number))
        return not all(spec.autoplay and spec.visible for spec in specs)

    @property
    def elapsed(self) -> float:
        """The time being edited. A held clock would put every edit on the first keyframe."""
        if (number := self.number) is None or self.is_held:
            return self.view.time
        return float(self.view.moment.elapsed[number])

    @property
    def key_time(self) -> float:
        return changes.key_time(self.elapsed, self.view.project.fps)

    def value(self, name: str) -> Any:
        """Of the selection, as it shows now."""
        assert self.number is not None
        return changes.current(self.view.project.items[self.number], name, self.elapsed)

    def placement(self) -> Placement | None:
        if (number := self.number) is None:
            return None
        item, anchors = self.view.project.items[number], self.view.project.scene.anchors
        if item.anchor and self.view.project.is_tracked and item.anchor not in self.view.found:
            return None
        ground = None
        if item.spec.anchor and item.anchor:
            ground = 1 if anchors[item.anchor].plane == "floor" else 2
        position, rotation, scale = (
            np.array(self.value(name), float) for name in ("position", "rotation", "scale")
        )
        return Placement(
            self.view.moment.parents[number], position, rotation, scale, ground, item.default_width
        )

    def edit(self, change: Change, select: Location | None = None) -> None:
        self.was_refused = not self.documents.edit(change)
        if select and not self.was_refused:
            self.selected = select

    def put(self, location: Location, value: Any) -> None:
        self.edit(changes.setting(location, value))

    def preview(self, name: str, value: Any) -> None:
        if item := self.item:
            self.documents.preview(changes.previewed(self.documents.project, item, name, value))

    def set(self, name: str, value: Any, *, keyed: bool = False) -> None:
        if item := self.item:
            self.edit(changes.object_value(item, name, value, self.key_time, keyed=keyed))

    def begin_change(self, name: str) -> None:
        """Pauses, so that a keyframe lands on the frame where the change began."""
        if (item := self.item) and Track(item.spec.keyframes, name):
            self.transport.pause()

    def add_key(self, name: str) -> None:
        if self.number is not None:
            self.set(name, self.value(name), keyed=True)

    def duplicate(self) -> None:
        if item := self.item:
            self.edit(*changes.duplicate(item, self.documents.project))

    def rename(self, name: str) -> None:
        if item := self.item:
            self.edit(changes.rename(item, self.documents.project, name.strip() or None))

    def delete(self) -> None:
        project = self.documents.project
        if (item := self.item) and self.documents.edit(changes.delete(item, project)):
            self.selected = None
