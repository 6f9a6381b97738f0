"""What the panels share while they are drawn: the selection, and the ways to change it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from imgui_bundle import imgui

from scene.model.item import Item
from scene.model.project import Project
from scene.model.source.document import Location
from scene.model.source.operations import Change, remapped
from scene.model.source.paths import written_path
from scene.model.timing.keyframes import Track, last_time, wrapped_time

from .edits import anchors, arranging, books, changes, clipboard, pinning, timing
from .edits.spaces import SceneSpaces
from .edits.timing import CAMERA, Key
from .panels.dialogs import Dialogs
from .picture.gizmo import Mode, Placement
from .ports import Documents, Transport, View
from .words import tr

_KEYS = "alphastage keyframes"  # the clipboard's text while it stands for copied keyframes
_SCREEN_UNIT = 0.1  # With this, what is pinned snaps to hundredths of the shorter side.
_REMEMBERED = 1000  # the most selections that are kept for undo


class ToolChoice(NamedTuple):
    """What the user has asked a tool in the picture to do."""

    task: Literal["floor", "wall", "three", "grid", "mask"]
    anchor: str = ""  # the plane anchor to change, or empty to place the selected object


class Context:
    """The editor's shared state: the selection, the gizmo's mode, and the edits that act on them.

    Objects and anchors are selected by their locations in the text. `project` is the scene as the
    text has it, and `view.project` is the one on screen, which may be a preview or a tick behind.
    """

    view: View

    def __init__(self, documents: Documents, transport: Transport, dialogs: Dialogs) -> None:
        self.transport, self._dialogs = transport, dialogs
        self.mode: Mode = "position"
        self.snap = self.selects_by_box = self.uses_own_axes = False
        self.shows_grid = True
        self.was_refused = False  # whether the latest edit was refused
        self._copied_keys: list[dict[str, Any]] = []
        self._visuals_cache: tuple[Project | None, dict[Location, None], list[int]] = None, {}, []
        self.use(documents)

    def use(self, documents: Documents) -> None:
        """Switches to another scene, with nothing selected."""
        self.documents = documents
        self.selection: dict[Location, None] = {}  # an ordered set
        self.keys: set[Key] = set()
        self.tool: ToolChoice | None = None
        self._text = documents.text
        self._selections: dict[int, tuple[dict[Location, None], set[Key]]] = {}

    @property
    def project(self) -> Project:
        """The scene as the text has it, without any preview."""
        return self.documents.project

    def written(self, path: Path) -> str:
        """Returns a path as the scene's text would name it."""
        return written_path(path, self.project.document.path.parent)

    def follow_text(self) -> None:
        """Restores the selection that went with the current text, after an undo or a redo."""
        if self._text != self.documents.text:
            self._text = self.documents.text
            self.selection, self.keys = self._selections.get(
                hash(self._text), (self.selection, set())
            )

    def _remember_selection(self) -> None:
        self._selections[hash(self._text)] = dict(self.selection), set(self.keys)
        if len(self._selections) > _REMEMBERED:
            del self._selections[next(iter(self._selections))]

    @property
    def selected(self) -> Location | None:
        """The location that was selected last, which the gizmo and the inspector show."""
        return next(reversed(self.selection), None)

    def select(self, *locations: Location) -> None:
        self.selection, self.keys = dict.fromkeys(locations), set()

    def toggle(self, location: Location) -> None:
        """Adds an object to the selection, or removes it."""
        others = [each for each in self.selection if each != location and each[0] == "objects"]
        self.select(*others, *[location] * (location not in self.selection))

    def select_all(self) -> None:
        tops = (item for item in self.project.items if item.parent is None and not item.helper)
        self.select(*(item.location for item in tops if not self.view.is_shut(item.anchor)))

    @property
    def anchor(self) -> str | None:
        """The name of the selected anchor, if an anchor is selected."""
        names = self.project.scene.anchors
        return next((name for name in names if ("anchors", name) == self.selected), None)

    @property
    def masking(self) -> Location | None:
        """The location of the object whose mask is being edited."""
        return self.selected if self.tool and self.tool.task == "mask" else None

    def is_locked(self, number: int) -> bool:
        """Returns whether an item or one of its ancestors is locked."""
        project = self.view.project
        return any(project.items[each].spec.locked for each in project.lineage(number))

    def selected_visuals(self, project: Project) -> list[int]:
        """Returns the indices of the selected items and their descendants that draw something.

        In a tracked scene, those whose anchor has no known pose are left out.
        """
        if self._visuals_cache[:2] != (project, self.selection):
            numbers = [
                number
                for number, item in enumerate(project.items if self.selection else ())
                if item.visual
                and not item.helper
                and any(
                    item.location[:at] in self.selection
                    for at in range(2, len(item.location) + 1, 2)
                )
            ]
            self._visuals_cache = project, dict(self.selection), numbers
        known, items = {None, *self.view.origins}, project.items
        return [
            at
            for at in self._visuals_cache[2]
            if (not project.is_tracked or items[at].screen or items[at].anchor in known)
            and not self.view.is_shut(items[at].anchor)
        ]

    @property
    def layout(self) -> SceneSpaces:
        """The project with the clocks and anchor poses on screen, for the edits in `arranging`."""
        shown, elapsed = self.view.project, self.view.scene_state.elapsed
        times = {place: float(elapsed[number]) for place, number in shown.numbers.items() if place}
        origins = self.view.origins if shown.is_tracked else {}
        return SceneSpaces(self.project, times, origins, self.view.aspect)

    @property
    def items(self) -> list[Item]:
        """The selected objects, in file order."""
        items = self.project.items
        return [item for item in items if item.location in self.selection and not item.helper]

    @property
    def number(self) -> int | None:
        """The index of the selected item in the frame on screen, which is a tick behind an edit."""
        number, item = self.view.project.numbers.get(self.selected), self.item
        shown = None if number is None else self.view.project.items[number]
        return number if item and shown and shown.spec.key == item.spec.key else None

    @property
    def item(self) -> Item | None:
        """The object that was selected last, as the text has it, without any preview."""
        number = self.project.numbers.get(self.selected)
        return None if number is None else self.project.items[number]

    @property
    def shown(self) -> Item | None:
        """The same object as the frame on screen has it, where one that fills the screen has its size."""
        return None if (number := self.number) is None else self.view.project.items[number]

    def is_waiting(self, number: int) -> bool:
        """Returns whether an item's clock still waits at zero for a trigger."""
        project = self.view.project
        specs = (project.items[each].spec for each in project.lineage(number))
        return self.view.scene_state.elapsed[number] <= 0 and not all(
            spec.autoplay and spec.visible for spec in specs
        )

    def time_of(self, number: int | None) -> float:
        """Returns the time being edited on an item's own clock.

        A clock that waits for a trigger would put every edit on the first keyframe, so the scene's
        time stands in for it.
        """
        if number is None:
            return self.view.time
        if self.is_waiting(number):
            return max(self.view.time - self.view.start_of(self.view.project.items[number]), 0)
        return float(self.view.scene_state.elapsed[number])

    def key_time(self, item: Item | None) -> float:
        """Returns the time of the keyframe that an edit sets. In a repeat, it is among those repeated."""
        time = self.time_of(self.view.project.numbers.get(item.location) if item else None)
        if item and time > (period := last_time(item.spec)) + 1e-3:
            time = wrapped_time(time, item.spec.repeat, period)
        return changes.key_time(time, self.view.project.fps)

    def value(self, name: str) -> Any:
        """Returns a property of the selected object, as it shows at the time being edited."""
        item = self.shown
        assert item
        return changes.current(item, name, self.key_time(item))

    def placement(self, number: int | None) -> Placement | None:
        """Returns an item's placement for the gizmo, or None if it is locked or its anchor is lost."""
        if number is None or self.is_locked(number):
            return None
        item, anchors = self.view.project.items[number], self.view.project.scene.anchors
        if self.view.is_lost(item):
            return None
        ground = anchors[item.anchor].up_axis if item.spec.anchor and item.anchor else None
        position, rotation, scale = (
            np.array(changes.current(item, name, self.time_of(number)), float)
            for name in ("position", "rotation", "scale")
        )
        parent = self.view.scene_state.parents[number]
        if item.screen:
            return Placement(parent, position, rotation, scale, 2, _SCREEN_UNIT, is_flat=True)
        anchor = None if self.uses_own_axes else self.view.origins.get(item.anchor, np.eye(4))
        return Placement(parent, position, rotation, scale, ground, item.default_width, anchor)

    def edit(self, change: Change, *select: Location) -> None:
        """Applies a change as one undo step.

        The selection stays on its objects, unless `select` names locations in the new text.
        """
        self.follow_text()
        self._remember_selection()
        self.was_refused = not self.documents.edit(change)
        if not self.was_refused:
            keys = {key for key in self.keys if remapped(key.location, change) == key.location}
            moved = (remapped(each, change) for each in self.selection)
            self.select(*select or filter(None, moved))
            self._text, self.keys = self.documents.text, set() if select else keys
            self._remember_selection()

    def put(self, location: Location, value: Any) -> None:
        """Sets one value in the text. None removes its key."""
        self.edit([(location, value)])

    def preview(self, name: str, value: Any) -> None:
        """Shows a new value on the selection without editing the text."""
        self.preview_each(name, dict.fromkeys(self._sharing_field(name), value))

    def preview_each(self, name: str, values: Mapping[Item, Any]) -> None:
        values = pinning.with_groups_held(self.project, name, values)
        self.documents.preview(changes.previewed(self.project, name, values))

    def set(self, name: str, value: Any, *, keyed: bool = False) -> None:
        """Sets a property of the selection. With `keyed`, the value goes on a keyframe."""
        self.set_each(name, dict.fromkeys(self._sharing_field(name), value), keyed=keyed)

    def set_each(self, name: str, values: Mapping[Item, Any], *, keyed: bool = False) -> None:
        change: Change = []
        values = values if keyed else pinning.with_groups_held(self.project, name, values)
        for item, value in values.items():
            change += changes.object_values(item, {name: value}, self.key_time(item), keyed=keyed)
        self.edit(change)

    def _sharing_field(self, name: str) -> list[Item]:
        """Returns the selected objects that a field changes: all of the last one's kind.

        A position is set on the last one alone, since they would not share it.
        """
        if not (last := self.item):
            return []
        if name == "position":
            return [last]
        return [each for each in self.items if each.spec.key == last.spec.key]

    def begin_change(self, name: str) -> None:
        """Pauses if the property has keyframes, so that the new one lands where the change began."""
        if (item := self.item) and Track(item.spec.keyframes, name):
            self.transport.pause()

    def add_key(self, name: str) -> None:
        """Sets a keyframe with the property's current value on each selected object."""
        numbers = self.view.project.numbers
        values = {
            item: changes.current(item, name, self.time_of(numbers.get(item.location)))
            for item in self.items
        }
        self.set_each(name, values, keyed=True)

    def duplicate(self) -> None:
        change, copies = changes.duplicate(self.items, self.project)
        self.edit(change, *copies)

    def rename(self, name: str) -> None:
        if item := self.item:
            self.edit(changes.rename(item, self.project, name.strip() or None))

    def delete(self) -> None:
        """Deletes the selected keyframes, or else the selected anchor or objects."""
        project = self.project
        if self.keys:
            self.edit(timing.deleted(project, self.keys))
            self.keys = set()
        elif self.anchor:
            has_objects = any(
                item.anchor == self.anchor and not item.helper for item in project.items
            )
            self.edit(anchors.removed(project, self.anchor))
            if has_objects and not self.was_refused:
                self.documents.say(tr("Its objects are now on no anchor."))
        else:
            self.edit(changes.delete(self.items, project))

    def add(self, entries: list[dict[str, Any]]) -> None:
        """Adds objects on the active anchor, and selects them."""
        change, places = changes.add_objects(self.project, entries, self.active_anchor)
        self.edit(change, *places)

    def add_plain(self, key: str) -> None:
        """Adds a text, plane or box of a size that suits the active anchor."""
        anchor = self.project.scene.anchors.get(self.active_anchor or "")
        self.add([changes.plain_entry(key, anchor.breadth if anchor else 1.0)])

    def add_label(self) -> None:
        """Adds a text that is pinned to the screen. It is on no anchor, so that it always shows."""
        entry = pinning.label_entry(self.project.items)
        self.edit([(place := ("objects", len(self.project.scene.objects)), entry)], place)

    def add_files(self, paths: Sequence[Path]) -> None:
        """Adds files as objects. In a book, it asks whether several are one for each page."""
        entries = [changes.file_entry(path, self.project) for path in books.in_order(paths)]
        if (page := self.view.page) and len(entries) > 1:
            self._dialogs.offer_one_a_page(
                lambda: self.edit(books.one_a_page(self.project, entries, page.anchor)),
                lambda: self.add(entries),
            )
        else:
            self.add(entries)

    def add_anchor(self, stem: str, entry: dict[str, Any]) -> None:
        change, name = anchors.added(self.project, stem, entry, self.items)
        self.edit(change, ("anchors", name))

    def add_plane(self, plane: str) -> None:
        """Adds a floor or a wall as an anchor."""
        self.add_anchor(plane, anchors.plane_entry(self.project, plane))

    @property
    def active_anchor(self) -> str | None:
        """The anchor for new objects: the selection's, or else the first. In a book, its open page."""
        chosen, page = self.anchor or (self.item.anchor if self.item else None), self.view.page
        if page and (not chosen or self.view.is_shut(chosen)):
            return page.anchor
        return chosen or next(iter(self.project.scene.anchors), None)

    def group(self) -> None:
        if self.items:
            self.edit(*arranging.grouped(self.layout, self.items))

    def ungroup(self) -> None:
        if (item := self.item) and not item.spec.key and item.spec.children:
            change, places = arranging.ungrouped(self.layout, item)
            self.edit(change, *places)
        else:
            self.documents.say(tr("Select a group first."))

    def align(self, axis: int, side: float) -> None:
        self.set_each("position", arranging.aligned(self.layout, self.items, axis, side))

    def distribute(self, axis: int) -> None:
        self.set_each("position", arranging.distributed(self.layout, self.items, axis))

    def copy(self) -> None:
        self._copied_keys = timing.values_of(self.project, self.keys)
        if self.keys or self.items:
            text = _KEYS if self.keys else clipboard.text_of(self.project, self.items)
            imgui.set_clipboard_text(text)

    def cut(self) -> None:
        if self.keys or self.items:
            self.copy()
            self.delete()

    def paste(self) -> None:
        project, text = self.project, imgui.get_clipboard_text()
        onto = self.active_anchor if self.view.page else self.anchor
        if text == _KEYS and self._copied_keys:
            owner = self.item.location if self.item else CAMERA
            time = changes.key_time(self.time_of(self.number), project.fps)
            self.edit(timing.pasted(project, owner, self._copied_keys, time))
        elif paths := clipboard.copied_files(text):
            self.add_files(paths)
        elif (pasted := clipboard.pasted_objects(project, text, onto))[1]:
            first = len(project.scene.objects)
            self.edit(pasted[0], *(("objects", first + at) for at in range(pasted[1])))
        else:
            self.documents.say(tr("The clipboard holds no objects, keyframes or files."))
