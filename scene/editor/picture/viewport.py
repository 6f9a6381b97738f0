"""Selecting and dragging in the picture, and the outline and handles that are drawn over it."""

import math
from dataclasses import replace

import numpy as np
from imgui_bundle import ImVec2, imgui

from scene.editor.context import Context
from scene.editor.edits.arranging import outermost
from scene.editor.words import tr
from scene.model.geometry.transforms import BOX_CORNERS, QUAD_CORNERS, Floats, compose
from scene.model.item import Item
from scene.model.picking import Point, ScreenCamera, pick
from scene.model.screen import MARGIN, extent, fills_screen
from scene.model.source.document import Location
from scene.render.window.controls import Button

from . import gizmo, guides, snapping
from .gizmo import FREE, Drag

_COLOURS = dict(enumerate(guides.AXIS_COLOURS)) | {FREE: 0xFFF0F0F0}  # ABGR
_ACTIVE, _OUTLINE, _OTHERS, _SNAPPED = 0xFF40E0FF, 0xC030A0FF, 0x9030A0FF, 0xFFFF60E0
_SLOP_PIXELS = 4
_BOX_PATH = [0, 1, 2, 3, 0, 4, 5, 1, 5, 6, 2, 6, 7, 3, 7, 4]
_MOST_OUTLINES = 100
_NO_LINES = np.zeros((0, 2, 3))


class Viewport:
    """The editor's picture, in which objects are picked, boxed and dragged by their gizmo."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._drag: Drag | None = None
        self._pressed_at: Point = (0, 0)
        self._starts: dict[Item, Floats] = {}  # the first values of the others that move along
        self._values: dict[Item, Floats] = {}
        self._corners: Floats | None = (
            None  # those of an object that is dragged on a print or the screen
        )
        # A pinned object's middle moves as it turns or grows, so its drag goes by where it began.
        self._held: gizmo.Placement | None = None
        self._snap_lines: Floats = _NO_LINES
        self._box_end: Point | None = None

    @property
    def is_dragging(self) -> bool:
        return self._drag is not None or self._box_end is not None

    @property
    def _eye(self) -> ScreenCamera:
        """The camera that the selected object is drawn with."""
        return self._context.view.eye.seeing(self._context.item)

    def picked(self, pointer: Point) -> int | None:
        """Returns the index of the unlocked item that is visible under the pointer."""
        context, view = self._context, self._context.view
        opacities = view.scene_state.opacities.copy()
        for at, item in enumerate(view.project.items):
            if item.visual and context.is_locked(at):
                opacities[at] = 0
        unlocked = replace(view.scene_state, opacities=opacities)
        return pick(view.project, unlocked, view.eye, pointer, view.alpha_at)

    def press(self, pointer: Point, held: frozenset[str]) -> bool:
        """Handles a press of the left button, and returns whether it did. If not, the view may orbit."""
        context, view = self._context, self._context.view
        if self._eye is view.eye and (viewpoint := guides.view_from_knob(view, pointer)):
            view.set_viewpoint(viewpoint)
            return True
        self._pressed_at, self._values = pointer, {}
        placement = context.placement(context.number)
        lines = gizmo.handles(context.mode, placement, self._eye) if placement else {}
        handle = gizmo.handle_at(lines, pointer)
        if handle is None:
            number = self.picked(pointer)
            # Only what is already selected moves, so a scene that fills the view can be orbited.
            if number not in context.selected_visuals(view.project) or context.mode != "position":
                if context.selects_by_box or "control" in held or view.project.is_tracked:
                    self._box_end = pointer
                return self._box_end is not None
            handle = FREE
        if placement:
            self._begin(Drag(context.mode, handle, getattr(placement, context.mode)), placement)
        return bool(placement)

    def click(self, pointer: Point, held: frozenset[str]) -> None:
        context, number = self._context, self.picked(pointer)
        place = None if number is None else context.view.project.items[number].location
        if not held & {"shift", "control", "meta"}:
            context.select(*filter(None, [place]))
        elif place:
            context.toggle(place)

    def move(self, pointer: Point, held: frozenset[str]) -> None:
        """Continues a drag, and previews its result."""
        context, drag, item = self._context, self._drag, self._context.item
        self._box_end = self._box_end and pointer
        has_moved = self._values or math.dist(pointer, self._pressed_at) > _SLOP_PIXELS
        if not (drag and has_moved and item and (own := context.placement(context.number))):
            return
        snap = context.snap != ("control" in held)
        value = drag.value(self._held or own, self._eye, pointer, snap=snap)
        value = value if snap else self._snapped_to_edges(item, own, value)
        if item in self._values and (value == self._values[item]).all():
            return
        self._values = {item: value}
        for other, start in self._starts.items():
            if placement := context.placement(context.view.project.numbers.get(other.location)):
                self._values[other] = drag.applied_to(value, own, placement, start)
        context.preview_each(drag.mode, self._values)

    def release(self, button: Button) -> None:
        """Ends a drag. The left button commits it, and any other cancels it, as in Blender."""
        drag, end, context = self._drag, self._box_end, self._context
        self._drag, self._box_end, self._snap_lines = None, None, _NO_LINES
        context.documents.preview(None)
        if button.name != "mouse1":
            return
        if drag and self._values:
            values = {item: value.tolist() for item, value in self._values.items()}
            context.set_each(drag.mode, values)
        elif end and math.dist(end, self._pressed_at) > _SLOP_PIXELS:
            context.select(*self._within(self._pressed_at, end))
        elif end or (drag and drag.handle == FREE and self.picked(self._pressed_at) is not None):
            self.click(self._pressed_at, button.held)

    def _begin(self, drag: Drag, placement: gizmo.Placement) -> None:
        context, item = self._context, self._context.item
        assert item
        context.begin_change(drag.mode)
        self._drag, numbers = drag, context.view.project.numbers
        self._held = placement if item.screen else None
        drag.value(placement, self._eye, self._pressed_at, snap=False)
        related = (
            each
            for each in outermost(context.items)
            if not each.holds(item.location) and bool(each.screen) == bool(item.screen)
        )
        others = {each: context.placement(numbers.get(each.location)) for each in related}
        self._starts = {each: getattr(own, drag.mode) for each, own in others.items() if own}
        prints = context.view.project.targets_by_anchor
        has_edges = not fills_screen(item) if item.screen else item.anchor in prints
        is_snapped = has_edges and drag.mode == "position"
        self._corners = context.layout.corners(item) if is_snapped else None

    def _snapped_to_edges(self, item: Item, own: gizmo.Placement, value: Floats) -> Floats:
        """Returns a dragged position, snapped to the edges and middle of the item's print or the screen."""
        view = self._context.view
        size, anchor = item.print_size, view.origins.get(item.anchor, np.eye(4))
        if item.screen:
            width, height = extent(view.aspect)
            size, anchor = (width - 2 * MARGIN, height - 2 * MARGIN), np.eye(4)
        if self._corners is None or not self._drag or not size:
            return value
        to_print = np.linalg.solve(anchor, own.parent)[:3, :3]
        moved = to_print @ (value - self._drag.start)
        pixel = self._eye.pixel_size(own.centre)
        shift, lines = snapping.snap_offset(self._corners, moved, size, pixel)
        self._snap_lines = lines @ anchor[:3, :3].T + anchor[:3, 3]
        return np.asarray(np.round(value + np.linalg.pinv(to_print) @ shift, 4))

    def _within(self, first: Point, second: Point) -> list[Location]:
        """Returns the visible, unlocked objects whose middles are in the box between two corners."""
        context, view = self._context, self._context.view
        low, high = np.sort([first, second], axis=0)
        middles = view.scene_state.shapes[:, :3, 3]
        pinned = [at for at, item in enumerate(view.project.items) if item.screen]
        spots = view.eye.to_screen(middles)
        spots[pinned] = view.eye.of_screen.to_screen(middles[pinned])
        is_inside = ((spots >= low) & (spots <= high)).all(axis=1)
        return [
            item.location
            for at in np.flatnonzero(is_inside & (view.scene_state.opacities > 0.02)).tolist()
            if (item := view.project.items[at]).visual
            and not item.helper
            and not context.is_locked(at)
            and view.eye.seeing(item).depth(middles[at]) > 0
        ]

    def draw(self, pointer: Point) -> None:
        context, view, canvas = self._context, self._context.view, imgui.get_background_draw_list()
        x, y, width, height = view.eye.where
        active = context.active_anchor
        anchor = active if active in view.project.scene.anchors else None
        canvas.push_clip_rect(ImVec2(x, y), ImVec2(x + width, y + height))
        if context.shows_grid:
            guides.ground_grid(view, anchor)
        if len(self._snap_lines):
            guides.segments(self._eye, self._snap_lines, _SNAPPED, 1.5)
        canvas.pop_clip_rect()
        if self._eye is view.eye:  # The world's axes would only hide a pinned object.
            guides.axis_widget(view, anchor if view.project.is_tracked else None)
        if not view.project.scene.objects:
            prompt = tr("Add a clip, a picture or text from the Add menu, or paste a file.")
            if not view.project.scene.anchors:
                prompt = tr(
                    "Start with Add a print or Add a floor,\nor add a clip, a picture or text."
                )
            guides.banner(view.eye.where, prompt, 0.3)
        if self._box_end:
            low, high = np.sort([self._pressed_at, self._box_end], axis=0).tolist()
            canvas.add_rect_filled(low, high, 0x2030A0FF)
            canvas.add_rect(low, high, _OUTLINE)
        self._draw_outlines()
        if placement := context.placement(context.number):
            self._draw_handles(placement, pointer)

    def _draw_outlines(self) -> None:
        context, view = self._context, self._context.view
        for number in context.selected_visuals(view.project)[:_MOST_OUTLINES]:
            item, shape = view.project.items[number], view.scene_state.shapes[number]
            if view.is_lost(item):
                continue
            is_waiting = item.spec.keyframes and context.is_waiting(number)
            if is_waiting and (held := context.placement(number)):
                shape = held.parent @ compose(held.position, held.rotation, held.scale) @ item.shape
            corners = QUAD_CORNERS[[0, 1, 2, 3, 0]] if item.is_flat else BOX_CORNERS[_BOX_PATH]
            path, eye = (corners @ shape.T)[:, :3], view.eye.seeing(item)
            if (path @ eye.view[2, :3] + eye.view[2, 3]).max() < 0:
                colour = _OUTLINE if number == context.number else _OTHERS
                _line(imgui.get_background_draw_list(), eye.to_screen(path), colour, 1.5)

    def _draw_handles(self, placement: gizmo.Placement, pointer: Point) -> None:
        context, canvas = self._context, imgui.get_background_draw_list()
        lines = gizmo.handles(context.mode, placement, self._eye)
        active = self._drag.handle if self._drag else gizmo.handle_at(lines, pointer)
        for handle, line in lines.items():
            colour, tip = _ACTIVE if handle == active else _COLOURS[handle], line[-1]
            _line(canvas, line, 0x90000000, 5)
            _line(canvas, line, colour, 3)
            if handle == FREE:
                canvas.add_circle(ImVec2(*tip), 7, colour, 0, 2)
            elif context.mode == "scale":
                canvas.add_rect_filled(ImVec2(*(tip - 5)), ImVec2(*(tip + 5)), colour)
            elif context.mode == "position":
                x, y = along = (tip - line[0]) / np.linalg.norm(tip - line[0]) * 6
                point, left, right = (tip + np.array([2 * along, (-y, x), (y, -x)])).tolist()
                canvas.add_triangle_filled(point, left, right, colour)


def _line(canvas: imgui.ImDrawList, points: Floats, colour: int, width: float) -> None:
    canvas.add_polyline(points.tolist(), colour, 0, width)
