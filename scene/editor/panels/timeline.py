"""The bottom panel: the playhead, and a row for each object with its bar and its keyframes."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Literal

from imgui_bundle import ImVec2, imgui

from scene.editor import theme
from scene.editor.context import Context
from scene.editor.edits import timing
from scene.editor.edits.timing import CAMERA, Key
from scene.editor.words import tr
from scene.model.item import Item
from scene.model.source.document import Location
from scene.model.timing.keyframes import EASES

from . import widgets

_TRACK, _TICK, _HEAD = 0xFF2A2422, 0xFF988E88, 0xFFFFB060  # ABGR
_KEY, _CHOSEN = 0xFF40C0FF, 0xFFFFFFFF
_BARS = {"video": 0xB07840, "audio": 0x60984A}
_PLAIN_BAR = 0x786A62
_RULER, _GRIP, _KEY_RADIUS = 24, 7, 6
_SLOP_PIXELS = 3
_CLOSEST = 400  # the largest zoom
_PAGE_MARGIN = 0.6  # the seconds on either side of a page, which take in half of its turn


@dataclass
class _Drag:
    """A drag of the selected keyframes, an object's bar, or one end of that bar."""

    part: Literal["keys", "bar", "start", "end", "until"]
    item: Item | None
    pressed_at: float
    by: float = 0  # seconds


class Timeline:
    """The transport buttons, the ruler, and the rows of bars and keyframes."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._zoom, self._first = 1.0, 0.0  # `_first` is the time at the left end.
        self._left = self._width = 1.0
        self._drag: _Drag | None = None
        self._page_span: tuple[float, float] | None = None

    def draw(self, rows: list[Item], names_width: float) -> None:
        self._controls()
        corner = imgui.get_cursor_screen_pos()
        self._left = corner.x + names_width
        self._width = max(imgui.get_content_region_avail().x - names_width - 3 * theme.GAP, 1)
        self._follow_page()
        self._follow_wheel()
        self._ruler(corner.y)
        if imgui.get_content_region_avail().y >= theme.ROW:
            self._rows(rows)

    @property
    def _span(self) -> float:
        """The seconds that the width of the timeline shows."""
        return self._context.view.project.duration / self._zoom

    def _x(self, time: float) -> float:
        return self._left + (time - self._first) / self._span * self._width

    def _time(self, x: float) -> float:
        return self._first + (x - self._left) / self._width * self._span

    def _controls(self) -> None:
        context, view = self._context, self._context.view
        widgets.buttons(view.menu("transport"))
        imgui.same_line(0, 2 * theme.GAP)
        imgui.text_unformatted(f"{view.time:.2f} s")
        imgui.same_line(190)
        imgui.text_disabled(f"{tr('frame')} {int(view.time * view.project.fps + 1e-6)}")
        imgui.same_line(264)
        imgui.text_disabled(self._clock_note())
        imgui.same_line(max(imgui.get_window_width() - 248, 272))
        imgui.begin_child("duration", (176, theme.ROW))
        put = partial(context.put, ("output", "duration"))
        widgets.numbers("duration", view.project.duration, put, 0.02, (0.04, 86_400))
        imgui.end_child()
        for name, factor in (("Zoom out", 0.5), ("Zoom in", 2)):
            if widgets.button(
                name, "or Ctrl and the wheel", beside=True, icon=theme.ICONS[name], flat=True
            ):
                self._zoom_by(factor, view.time)

    def _clock_note(self) -> str:
        """Returns a note, which is empty unless the selected object's clock differs from the scene's."""
        context, number = self._context, self._context.number
        if number is None or not context.item or not context.item.spec.keyframes:
            return ""
        if context.is_waiting(number):
            return tr("Its clock waits for a trigger.")
        own = context.time_of(number)
        return f"{tr('Its own clock')}: {own:.2f} s" if abs(own - context.view.time) > 1e-3 else ""

    def _zoom_by(self, factor: float, about: float) -> None:
        share = min(max((about - self._first) / self._span, 0), 1)
        self._zoom = min(max(self._zoom * factor, 1), _CLOSEST)
        self._first = about - share * self._span

    def _follow_page(self) -> None:
        """Zooms to the time for which the simulator shows the open page, but not under a drag."""
        view = self._context.view
        span = view.page.span if view.page else None
        if span != self._page_span and not imgui.is_any_item_active():
            self._page_span = span
            start, end = span or (0, view.project.duration)
            margin = _PAGE_MARGIN * bool(span)
            self._zoom = max(view.project.duration / (end - start + 2 * margin), 1)
            self._first = start - margin

    def _follow_wheel(self) -> None:
        """Zooms and scrolls with the wheel, or else keeps the playhead in view."""
        io, time = imgui.get_io(), self._context.view.time
        if imgui.is_window_hovered(imgui.HoveredFlags_.child_windows.value):
            if io.key_ctrl and io.mouse_wheel:
                self._zoom_by(1.3**io.mouse_wheel, self._time(io.mouse_pos.x))
            self._first -= (io.mouse_wheel_h + io.mouse_wheel * io.key_shift) * self._span / 10
        elif not self._drag and not 0 <= time - self._first <= self._span:
            self._first = time - self._span / 20
        self._first = min(max(self._first, 0), self._context.view.project.duration - self._span)

    def _ruler(self, top: float) -> None:
        context, view, canvas = self._context, self._context.view, imgui.get_window_draw_list()
        imgui.set_cursor_screen_pos((self._left, top))
        widgets.area("scrub", self._width, _RULER)
        if imgui.is_item_active():
            fps = view.project.fps
            last = max(math.ceil(view.project.duration * fps - 1e-3) - 1, 0)
            frame = min(max(int(self._time(imgui.get_mouse_pos().x) * fps), 0), last)
            context.transport.pause()
            if abs(frame / fps - view.time) > 1e-9:
                context.transport.seek(frame / fps)
        low, high = ImVec2(self._left, top), ImVec2(self._left + self._width, top + _RULER)
        canvas.add_rect_filled(low, high, _TRACK)
        canvas.push_clip_rect(low, high, True)
        steps = (0.01, 0.05, 0.1, 0.5, 1, 5, 10, 60, 600)
        step = next((each for each in steps if each / self._span * self._width > 55), 7200)
        for number in range(int(self._first / step), math.ceil((self._first + self._span) / step)):
            x = self._x(number * step)
            canvas.add_line((x, top + _RULER / 2), (x, top + _RULER), _TICK)
            canvas.add_text((x + theme.GAP, top + 2), _TICK, f"{round(number * step, 2):g}")
        canvas.add_line((self._x(view.time), top), (self._x(view.time), high.y), _HEAD, 2)
        canvas.pop_clip_rect()

    def _rows(self, items: list[Item]) -> None:
        context = self._context
        camera: list[Item | None] = [None] if context.project.scene.camera.keyframes else []
        rows = [*camera, *items]
        imgui.begin_child("rows", (0, 0))
        top, canvas = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
        height = max(len(rows) * theme.ROW, imgui.get_content_region_avail().y)
        widgets.area("tracks", self._left + self._width - top.x, height)
        pointer = imgui.get_mouse_pos()
        under = int((pointer.y - top.y) // theme.ROW) if imgui.is_item_hovered() else -1
        if 0 <= under < len(rows):
            self._point_at(rows[under], pointer.x)
        elif imgui.is_item_activated():
            context.keys = set()
        self._follow_drag(pointer.x)
        for number in widgets.rows_in_view(len(rows)):
            self._row(rows[number], top + ImVec2(0, number * theme.ROW))
        if self._left <= (x := self._x(context.view.time)) <= self._left + self._width:
            bottom = top.y + imgui.get_scroll_y() + imgui.get_window_height()
            canvas.add_line((x, top.y), (x, bottom), _HEAD, 2)
        self._key_menu()
        imgui.end_child()

    def _offset(self, item: Item | None) -> float:
        """Returns the scene time at which an item's clock read zero."""
        context = self._context
        number = context.view.project.numbers.get(item.location) if item else None
        elapsed = context.time_of(number)
        if elapsed > 0 or not item:
            return context.view.time - elapsed
        return context.view.start_of(item)

    def _keys(self, item: Item | None) -> dict[Key, float]:
        """Returns the keyframes of an item, or of the camera if None, with their scene times."""
        owner: Location = item.location if item else CAMERA
        keyframes = item.spec.keyframes if item else self._context.project.scene.camera.keyframes
        offset = self._offset(item) if keyframes else 0
        return {Key(owner, at): key.time + offset for at, key in enumerate(keyframes)}

    def _bar(self, item: Item) -> tuple[float, float]:
        """Returns the start and end of an item's bar: one pass of its clip, or else to the scene's end."""
        offset = self._offset(item)
        end = offset + item.end if _can_trim(item) else self._context.view.project.duration
        return offset + item.delay, end if _can_trim(item) else min(end, offset + item.until)

    def _point_at(self, item: Item | None, x: float) -> None:
        """Handles a click on a row: selects what is under the pointer, and starts a drag or a menu."""
        context, keys = self._context, self._keys(item)
        key = min(keys, key=lambda each: abs(self._x(keys[each]) - x), default=None)
        key = key if key and abs(self._x(keys[key]) - x) <= _KEY_RADIUS + 1 else None
        part: Literal["keys", "bar", "start", "end", "until"] | None = "keys" if key else None
        if item and not key and not item.spec.locked and x >= self._left:
            start, end = map(self._x, self._bar(item))
            part = "bar" if start - _GRIP < x < end + _GRIP else None
            if _can_trim(item) and min(abs(x - start), abs(x - end)) < _GRIP:
                part = "start" if abs(x - start) < abs(x - end) else "end"
            if item.spec.end and abs(x - self._x(self._offset(item) + item.until)) < _GRIP:
                part = "until"
        if not (imgui.is_mouse_clicked(0) or imgui.is_mouse_clicked(1)):
            return
        io = imgui.get_io()
        if not key or key not in context.keys:
            kept = context.keys if key and (io.key_shift or io.key_ctrl) else set()
            context.select(*[item.location] if item else [])
            context.keys = kept | {key} if key else set()
        if imgui.is_mouse_clicked(1) and key:
            imgui.open_popup("keys")
        elif part and imgui.is_mouse_clicked(0):
            self._drag = _Drag(part, item, x)
            if key and imgui.is_mouse_double_clicked(0):
                context.transport.pause()
                context.transport.seek(keys[key] + 1e-4)

    def _follow_drag(self, x: float) -> None:
        """Updates the drag, and makes its edit when the button is released."""
        context, drag, project = self._context, self._drag, self._context.project
        if not drag:
            return
        if drag.by or abs(x - drag.pressed_at) > _SLOP_PIXELS:
            seconds = self._time(x) - self._time(drag.pressed_at)
            drag.by = round(seconds * project.fps) / project.fps
        if imgui.is_mouse_down(0):
            return
        self._drag = None
        if not drag.by or (drag.item and drag.item not in project.items):
            return
        if drag.part == "keys":
            context.edit(timing.shifted(project, context.keys, drag.by))
        elif drag.item and drag.part == "bar":
            context.edit(timing.slid(project, drag.item, drag.by))
        elif drag.item and drag.part == "start":
            context.edit(timing.trimmed(drag.item, drag.by, 0))
        elif drag.item and drag.part == "until":
            context.edit(timing.ended(drag.item, drag.by))
        elif drag.item:
            context.edit(timing.trimmed(drag.item, 0, drag.by))

    def _row(self, item: Item | None, corner: ImVec2) -> None:
        context, canvas, drag = self._context, imgui.get_window_draw_list(), self._drag
        right, bottom = self._left + self._width, corner.y + theme.ROW
        if item and item.location in context.selection:
            canvas.add_rect_filled(corner, (right, bottom), theme.packed(theme.RAISED))
        indent = theme.GAP + 6 * (len(item.location) - 2 if item else 0)
        icon = theme.ICONS.get(item.spec.key if item else "camera", "")
        canvas.add_text(corner + ImVec2(indent, 3), _TICK, icon)
        name = item.name if item else tr("Camera")
        widgets.clipped_text(
            corner + ImVec2(indent + 22, 3), self._left - theme.GAP, 0xFFE8E4E0, name
        )
        is_dragged = drag and (drag.item is item or drag.part == "keys")
        moves: dict[str, float] = {drag.part: drag.by} if drag and is_dragged else {}
        if item:
            start, end = (
                time + moves.get("bar", 0) + moves.get(part, 0)
                for time, part in zip(self._bar(item), ("start", "end"), strict=True)
            )
            colour = _BARS.get(item.spec.key, _PLAIN_BAR)
            goes_on = item.visual or (item.playback and item.playback.repeats)
            last = (
                self._offset(item) + item.lifetime[1] + moves.get("bar", 0) + moves.get("until", 0)
            )
            parts = (
                (
                    start,
                    min(end, last) if "until" in moves else end,
                    0xFF if _can_trim(item) else 0x90,
                ),
                (end, last if goes_on else end, 0x48),
            )
            for since, until, alpha in parts:
                # Bars are square, since software OpenGL is slow at the slivers of a long round one.
                if (low := max(self._x(since), self._left)) < (high := min(self._x(until), right)):
                    canvas.add_rect_filled(
                        (low, corner.y + 3), (high, bottom - 3), alpha << 24 | colour
                    )
        for key, time in self._keys(item).items():
            x = self._x(time + moves.get("bar", 0) + moves.get("keys", 0) * (key in context.keys))
            if self._left - 1 <= x <= right + 1:
                ink = _CHOSEN if key in context.keys else _KEY
                canvas.add_ngon_filled((x, corner.y + theme.ROW / 2), _KEY_RADIUS, ink, 4)

    def _key_menu(self) -> None:
        if not imgui.begin_popup("keys"):
            return
        context = self._context
        now = {timing.keyframe(context.project, key).ease or "linear" for key in context.keys}
        for ease in EASES:
            if widgets.menu_item(ease, is_on=now == {ease}):
                context.edit(timing.eased(context.keys, ease))
        imgui.separator()
        items = context.view.menu("context")
        widgets.menu_items([each for each in items if each.label in ("Copy", "Paste", "Delete")])
        imgui.end_popup()


def _can_trim(item: Item) -> bool:
    return bool(item.end and item.playback and hasattr(item.spec, "trim"))
