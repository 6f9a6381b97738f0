"""Selecting and dragging in the picture, and the outline and handles that are drawn over it."""

import math

import numpy as np
from imgui_bundle import ImVec2, imgui

from scene.model.geometry.transforms import BOX_CORNERS, QUAD_CORNERS, Floats, compose
from scene.model.picking import Point, pick
from scene.render.window.controls import Button

from . import gizmo
from .context import Context
from .gizmo import FREE, Drag

_COLOURS = {0: 0xFF5050F0, 1: 0xFF60D060, 2: 0xFFF09050, FREE: 0xFFF0F0F0}  # ABGR
_ACTIVE, _OUTLINE = 0xFF40E0FF, 0xC030A0FF
_SLOP_PIXELS = 4
_BOX_PATH = [0, 1, 2, 3, 0, 4, 5, 1, 5, 6, 2, 6, 7, 3, 7, 4]


class Viewport:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._drag: Drag | None = None
        self._pressed_at: Point = (0, 0)
        self._value: Floats | None = None

    @property
    def is_dragging(self) -> bool:
        return self._drag is not None

    def press(self, pointer: Point) -> bool:
        """Whether it took the press. If not, the view may orbit."""
        context, view = self._context, self._context.view
        placement = context.placement()
        lines = gizmo.handles(context.mode, placement, view.eye) if placement else {}
        mode, handle = context.mode, gizmo.handle_at(lines, pointer)
        if handle is None:
            number = pick(view.project, view.moment, view.eye, pointer, view.alpha_at)
            if number is None:
                return False
            was_selected = number == context.number
            context.select(view.project.items[number].location)
            # Only what is already selected moves, so a scene that fills the view can be orbited.
            if not was_selected or mode != "position":
                return False
            handle = FREE
        if placement := context.placement():
            context.begin_change(mode)
            self._drag = Drag(mode, handle, getattr(placement, mode))
            self._drag.value(placement, view.eye, pointer, snap=False)
            self._pressed_at, self._value = pointer, None
        return True

    def click(self, pointer: Point) -> None:
        view = self._context.view
        if pick(view.project, view.moment, view.eye, pointer, view.alpha_at) is None:
            self._context.select()

    def move(self, pointer: Point, held: frozenset[str]) -> None:
        context = self._context
        has_moved = self._value is not None or math.dist(pointer, self._pressed_at) > _SLOP_PIXELS
        if self._drag and has_moved and (placement := context.placement()):
            value = self._drag.value(
                placement, context.view.eye, pointer, snap=context.snap != ("control" in held)
            )
            if self._value is None or (value != self._value).any():
                self._value = value
                context.preview(self._drag.mode, value)

    def release(self, button: Button) -> None:
        """Any other button cancels, as in Blender."""
        drag, self._drag = self._drag, None
        self._context.documents.preview(None)
        if drag and self._value is not None and button.name == "mouse1":
            self._context.set(drag.mode, self._value.tolist())

    def draw(self, pointer: Point) -> None:
        context, eye = self._context, self._context.view.eye
        number, placement = context.number, context.placement()
        if number is None or placement is None:
            return
        canvas = imgui.get_background_draw_list()
        item = context.view.project.items[number]
        path = BOX_CORNERS[_BOX_PATH] if item.solid else QUAD_CORNERS[[0, 1, 2, 3, 0]]
        shape = context.view.moment.shapes[number]
        if context.is_held and item.spec.keyframes:
            local = compose(placement.position, placement.rotation, placement.scale)
            shape = placement.parent @ local @ item.shape
        outline = (path @ shape.T)[:, :3]
        if item.visual and min(map(eye.depth, outline)) > 0:
            _line(canvas, eye.to_screen(outline), _OUTLINE, 1.5)
        lines = gizmo.handles(context.mode, placement, eye)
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
                points = tip + 2 * along, np.add(tip, (-y, x)), np.add(tip, (y, -x))
                canvas.add_triangle_filled(
                    ImVec2(*points[0]), ImVec2(*points[1]), ImVec2(*points[2]), colour
                )


def _line(canvas: imgui.ImDrawList, points: Floats, colour: int, width: float) -> None:
    for start, end in zip(points.tolist(), points[1:].tolist(), strict=False):
        canvas.add_line(start, end, colour, width)
