"""What the panels share while they are drawn: the selection, and the ways to change it."""

from typing import TYPE_CHECKING, Any

import numpy as np

from scene.model.item import Item
from scene.model.source.document import Location
from scene.model.source.operations import Change, remapped
from scene.model.timing.keyframes import Track, folded, last_time

from . import changes
from .gizmo import Mode, Placement
from .ports import Documents, Transport, View

if TYPE_CHECKING:
    from .surface_tool import SurfaceTool


class Context:
    view: View

    def __init__(self, documents: Documents, transport: Transport) -> None:
        self.documents = documents
        self.transport = transport
        self.selection: dict[Location, None] = {}  # a set that knows which came last
        self.mode: Mode = "position"
        self.snap = False
        self.tool: SurfaceTool | None = None
        self.was_refused = False  # the latest edit

    @property
    def selected(self) -> Location | None:
        """The last that was selected, which the handles and the inspector are for."""
        return next(reversed(self.selection), None)

    def select(self, *locations: Location) -> None:
        self.selection = dict.fromkeys(locations)

    @property
    def items(self) -> list[Item]:
        items = self.documents.project.items
        return [item for item in items if item.location in self.selection and not item.helper]

    @property
    def number(self) -> int | None:
        """In the frame on screen, which is a tick behind an edit."""
        number, item = self.view.project.numbers.get(self.selected), self.item
        shown = None if number is None else self.view.project.items[number]
        return number if item and shown and shown.spec.key == item.spec.key else None

    @property
    def item(self) -> Item | None:
        """The selection as the text has it, without any preview."""
        number = self.documents.project.numbers.get(self.selected)
        return None if number is None else self.documents.project.items[number]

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
        """An edit during a repeat goes to the keyframes that are being repeated."""
        time = self.elapsed
        if (item := self.item) and time > (period := last_time(item.spec)) + 1e-3:
            time = folded(time, item.spec.repeat, period)
        return changes.key_time(time, self.view.project.fps)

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
            ground = anchors[item.anchor].up_axis
        position, rotation, scale = (
            np.array(self.value(name), float) for name in ("position", "rotation", "scale")
        )
        return Placement(
            self.view.moment.parents[number], position, rotation, scale, ground, item.default_width
        )

    def edit(self, change: Change, *select: Location) -> None:
        """The selection stays on its objects, unless `select` names places in the new text."""
        self.was_refused = not self.documents.edit(change)
        if not self.was_refused:
            self.select(
                *select or filter(None, (remapped(each, change) for each in self.selection))
            )

    def put(self, location: Location, value: Any) -> None:
        self.edit([(location, value)])

    def preview(self, name: str, value: Any) -> None:
        if item := self.item:
            self.documents.preview(changes.previewed(self.documents.project, item, name, value))

    def set(self, name: str, value: Any, *, keyed: bool = False) -> None:
        if item := self.item:
            self.edit(changes.object_values(item, {name: value}, self.key_time, keyed=keyed))

    def begin_change(self, name: str) -> None:
        """Pauses, so that a keyframe lands on the frame where the change began."""
        if (item := self.item) and Track(item.spec.keyframes, name):
            self.transport.pause()

    def add_key(self, name: str) -> None:
        if self.number is not None:
            self.set(name, self.value(name), keyed=True)

    def duplicate(self) -> None:
        change, copies = changes.duplicate(self.items, self.documents.project)
        self.edit(change, *copies)

    def rename(self, name: str) -> None:
        if item := self.item:
            self.edit(changes.rename(item, self.documents.project, name.strip() or None))

    def delete(self) -> None:
        self.edit(changes.delete(self.items, self.documents.project))
