"""Handles in the picture that move, add and delete the points of the selected object's mask."""

from typing import NamedTuple

import numpy as np
from imgui_bundle import ImVec2, imgui

from scene.editor.context import Context, ToolChoice
from scene.editor.words import tr
from scene.model.geometry.transforms import QUAD_CORNERS, Floats
from scene.model.item import Item
from scene.model.picking import Point, ScreenCamera
from scene.model.schema.traits import MOST_MASK_POINTS, Textured
from scene.model.video.outline import is_inside
from scene.render.window.controls import Button

from .guides import banner, segments

_LINE, _ACTIVE, _SHADE, _FRAME = 0xFF40E0FF, 0xFFFFFFFF, 0xA0000000, 0x9030A0FF  # ABGR
_REACH_PIXELS, _SLOP_PIXELS, _HANDLE_PIXELS = 9, 3, 4
_DECIMALS = 4
_START = ((0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9))


def starting_mask(item: Item) -> list[list[float]]:
    """Returns a rectangle a little inside what the item shows."""
    points = [item.framing.in_picture(u, v) for u, v in _START]
    return list(np.round(points, _DECIMALS).tolist())


class _Grip(NamedTuple):
    """What the pointer holds: some points of a mask, which may have one more than the text's."""

    points: Floats
    held: list[int]


class MaskTool:
    """The tool that edits a mask. While chosen, it gets the clicks. Each drag is one edit."""

    def __init__(self, context: Context, choice: ToolChoice) -> None:
        self.choice = choice
        self._context, self._location = context, context.selected
        self._grip: _Grip | None = None
        self._pressed_at: Point = (0, 0)
        self._moved: Floats | None = None
        self._chosen: int | None = None  # the point that was touched last

    @property
    def is_dragging(self) -> bool:
        return self._grip is not None

    @property
    def has_a_subject(self) -> bool:
        """Whether its object is still selected, and still has a mask."""
        return self._context.selected == self._location and len(self._points) > 0

    @property
    def _points(self) -> Floats:
        """The mask as the text has it."""
        item = self._context.item
        return np.array(item.spec.mask if item and isinstance(item.spec, Textured) else ())

    def press(self, pointer: Point, held: frozenset[str]) -> None:
        self._grip, self._pressed_at, self._moved = self._under(pointer), pointer, None
        self._chosen = self._grip.held[0] if self._grip and len(self._grip.held) == 1 else None

    def move(self, pointer: Point) -> None:
        context, grip = self._context, self._grip
        is_a_click = np.hypot(*np.subtract(pointer, self._pressed_at)) <= _SLOP_PIXELS
        if not (grip and context.item) or (is_a_click and self._moved is None):
            return
        start, end = self._in_picture(self._pressed_at), self._in_picture(pointer)
        if start is None or end is None:
            return
        # Points stop at the picture's border, where an edge is then exactly on it.
        points, held = grip.points.copy(), grip.points[grip.held]
        least, most = np.minimum(-held.min(axis=0), 0), np.maximum(1 - held.max(axis=0), 0)
        points[grip.held] = np.round(held + np.clip(end - start, least, most), _DECIMALS) + 0.0
        if self._moved is None or (points != self._moved).any():
            self._moved = points
            context.preview_each("mask", {context.item: tuple(map(tuple, points.tolist()))})

    def release(self, button: Button) -> None:
        """Ends a drag. The left button commits it, and any other cancels it."""
        grip, moved, self._grip, self._moved = self._grip, self._moved, None, None
        self._context.documents.preview(None)
        if grip and button.name == "mouse1":
            self._write(grip.points if moved is None else moved)
        else:
            self._chosen = None

    def handle_button(self, button: Button, pointer: Point) -> bool:
        """Deletes a point on a right click or the Delete key. Returns whether it took the button."""
        if button.chord == "enter":
            self._context.tool = None
            return True
        is_a_key = button.chord in ("delete", "backspace", "x")
        if not (is_a_key or button.name == "mouse3"):
            return False
        points, index = self._points, self._point_under(pointer)
        index = self._chosen if index is None and is_a_key else index
        if index is not None and len(points) == 3:
            self._context.documents.say(tr("A mask needs three points."))
        elif index is not None and index < len(points):
            self._chosen = None
            self._write(np.delete(points, index, axis=0))
        return is_a_key or index is not None  # A key that misses must not delete the object.

    def draw(self, pointer: Point) -> None:
        view, canvas = self._context.view, imgui.get_background_draw_list()
        if not self.has_a_subject or (shape := self._shape()) is None:
            banner(view.eye.where, tr("Go to a time when it is in view, to edit its mask."))
            return
        prompt = tr("Drag a point, or an edge to add one. Right-click deletes one. Esc ends.")
        banner(view.eye.where, prompt)  # The handles go over it.
        grip = self._grip or self._under(pointer)
        points = self._points if not self._grip else self._grip.points
        points = points if self._moved is None else self._moved
        segments(self._eye, _closed((QUAD_CORNERS @ shape.T)[:, :3]), _FRAME)
        for colour, width in ((_SHADE, 3.5), (_LINE, 1.5)):
            segments(self._eye, _closed(self._in_world(points)), colour, width)
        is_new = bool(grip and len(grip.points) > len(points))
        active = grip.held if grip and not is_new and len(grip.held) == 1 else [self._chosen]
        for index, spot in enumerate(self._on_screen(points)):
            if np.isfinite(spot).all():
                for colour, size in ((_SHADE, 1), (_ACTIVE if index in active else _LINE, 0)):
                    half = _HANDLE_PIXELS + size + (index in active)
                    canvas.add_rect_filled(ImVec2(*spot - half), ImVec2(*spot + half), colour)
        if grip and is_new:
            spot = self._on_screen(grip.points[grip.held])[0]
            canvas.add_circle(ImVec2(*spot), _HANDLE_PIXELS + 1, _ACTIVE, 0, 2)

    def _write(self, points: Floats) -> None:
        if self._location and not np.array_equal(points, self._points):
            self._context.put((*self._location, "mask"), points.tolist())

    def _under(self, pointer: Point) -> _Grip | None:
        """Returns what a press here would hold: a point, a new one on an edge, or the whole mask."""
        points = self._points
        if not len(points) or (spot := self._in_picture(pointer)) is None:
            return None
        if (index := self._point_under(pointer)) is not None:
            return _Grip(points, [index])
        # The nearest spot on screen is traced back, since perspective moves an edge's middle.
        starts = self._on_screen(points)
        steps = np.roll(starts, -1, axis=0) - starts
        along = ((pointer - starts) * steps).sum(axis=1) / np.maximum((steps**2).sum(axis=1), 1e-9)
        nearest = starts + along.clip(0, 1)[:, None] * steps
        edge = _closest(nearest, pointer) if len(points) < MOST_MASK_POINTS else None
        if edge is not None and (new := self._in_picture(tuple(nearest[edge]))) is not None:
            return _Grip(
                np.insert(points, edge + 1, new.round(_DECIMALS) + 0.0, axis=0), [edge + 1]
            )
        return _Grip(points, [*range(len(points))]) if is_inside(points.tolist(), *spot) else None

    def _point_under(self, pointer: Point) -> int | None:
        is_shown = len(self._points) and self._shape() is not None
        return _closest(self._on_screen(self._points), pointer) if is_shown else None

    @property
    def _eye(self) -> ScreenCamera:
        return self._context.view.eye.seeing(self._context.item)

    def _shape(self) -> Floats | None:
        """Returns the matrix from the unit quad to the world, unless the object is out of view."""
        view, number = self._context.view, self._context.number
        if number is None or view.is_lost(view.project.items[number]):
            return None
        shape: Floats = view.scene_state.shapes[number]
        return shape if np.linalg.det(shape) else None

    def _in_world(self, points: Floats) -> Floats:
        item, shape = self._context.shown, self._shape()
        assert item and shape is not None
        u, v = item.framing.on_quad(*points.T)
        return np.asarray(np.column_stack([u - 0.5, 0.5 - v]) @ shape[:3, :2].T + shape[:3, 3])

    def _on_screen(self, points: Floats) -> Floats:
        """Returns the window's pixels for points of the picture, or NaN for one behind the eye."""
        eye, places = self._eye, self._in_world(points)
        is_ahead = np.array([eye.depth(each) > 0 for each in places])
        return np.where(is_ahead[:, None], eye.to_screen(places), np.nan)

    def _in_picture(self, pointer: Point) -> Floats | None:
        """Returns the shares of the content that are under the pointer, if its ray meets the plane."""
        item, eye = self._context.shown, self._eye
        if not item or (shape := self._shape()) is None:
            return None
        start = np.linalg.solve(shape, (*eye.position, 1))
        step = np.linalg.solve(shape, (*eye.direction(pointer), 0))
        if start[2] * step[2] >= 0:
            return None
        x, y = (start - step * start[2] / step[2])[:2]
        return np.array(item.framing.in_picture(x + 0.5, 0.5 - y))


def _closed(points: Floats) -> Floats:
    """Returns a polygon's edges, each as its two ends."""
    return np.stack([points, np.roll(points, -1, axis=0)], axis=1)


def _closest(spots: Floats, pointer: Point) -> int | None:
    """Returns the index of the spot that is nearest the pointer, if it is within reach."""
    gaps = np.nan_to_num(np.linalg.norm(spots - pointer, axis=1), nan=np.inf)
    return int(gaps.argmin()) if gaps.min() <= _REACH_PIXELS else None
