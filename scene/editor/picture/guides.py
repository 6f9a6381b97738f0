"""Aids that are drawn over the picture, and so never reach a render: the grid, the axes and prompts."""

import math

import numpy as np
from imgui_bundle import ImVec2, imgui

from scene.editor.ports import View
from scene.model.geometry.transforms import Floats, Viewpoint, triple
from scene.model.picking import Point, ScreenCamera
from scene.model.schema import PlaneAnchor
from scene.model.video.alpha_layout import Rect

AXIS_COLOURS = 0xFF5050F0, 0xFF60D060, 0xFFF09050  # ABGR
_GRID, _PAPER = 0xFFC0C0C0, 0xE0181414
_NARROWEST = 200  # the narrowest picture that has room for the axis widget
_CELLS = 10  # the grid's cells on each side of the origin
_WIDGET_REACH, _WIDGET_MARGIN, _KNOB = 26, 44, 8


def banner(where: Rect, text: str, down: float = 0) -> None:
    """Draws centred text on a dark ground, at the top of `where` or the fraction `down` below it."""
    size, canvas = imgui.calc_text_size(text), imgui.get_background_draw_list()
    left = where.x + (where.width - size.x) / 2
    corner = ImVec2(left, where.y + 12 + down * (where.height - size.y))
    canvas.add_rect_filled(corner - ImVec2(10, 6), corner + size + ImVec2(10, 6), _PAPER, 4)
    canvas.add_text(corner, 0xFFFFFFFF, text)


def segments(eye: ScreenCamera, ends: Floats, colour: int, width: float = 1) -> None:
    """Draws line segments, cut off behind the eye. `ends` is (segment, 2, 3) in the world."""
    depths = -(ends @ eye.view[2, :3] + eye.view[2, 3])
    near = 0.02 * max(float(depths.max(initial=0)), 1e-9)
    ends, depths = ends[depths.max(axis=1) > near], depths[depths.max(axis=1) > near]
    shares = np.maximum(near - depths, 0) / np.maximum(depths[:, ::-1] - depths, 1e-12)
    canvas = imgui.get_background_draw_list()
    for start, end in eye.to_screen(ends + shares[..., None] * (ends[:, ::-1] - ends)).tolist():
        canvas.add_line(start, end, colour, width)


def ground_grid(view: View, anchor: str | None) -> None:
    """Draws a grid on an anchor's surface, or on the world's ground if `anchor` is None."""
    project = view.project
    is_a_plane = isinstance(project.scene.anchors.get(anchor or ""), PlaneAnchor)
    if project.is_tracked and not (anchor in view.found and is_a_plane):
        return  # A print is its own guide, and a room with no floor has no ground.
    space = view.origins.get(anchor, np.eye(4)) if anchor else np.eye(4)
    along = 3 - project.scene.anchors[anchor].up_axis if anchor else 2
    cell = 10.0 ** math.floor(math.log10(max(math.dist(view.eye.position, space[:3, 3]), 1e-3) / 2))
    # Seen edge on, the grid's lines would add up to a bright one.
    toward = view.eye.position - space[:3, 3]
    height = abs(float(toward @ space[:3, 3 - along]))
    fade = min(height / max(float(np.linalg.norm(toward)), 1e-9) / 0.25, 1)
    if fade < 0.05:
        return
    steps, rim = np.arange(-_CELLS, _CELLS + 1) * cell, np.array([-1, 1]) * _CELLS * cell
    colour = _faded(_GRID, (0.4 if project.is_tracked else 0.16) * fade)
    for first, second in ((0, along), (along, 0)):
        middles = space[:3, 3] + steps[:, None, None] * space[:3, first]
        ends = middles + rim[:, None] * space[:3, second]
        segments(view.eye, ends[steps != 0], colour)
        segments(view.eye, ends[steps == 0], _faded(AXIS_COLOURS[second], 0.4 * fade))


def _faded(colour: int, alpha: float) -> int:
    return colour & 0xFFFFFF | round(255 * alpha) << 24


def _knobs(view: View, anchor: str | None) -> tuple[Floats, Floats]:
    """Returns the axis widget's centre, and the offset of each axis's tip, with its depth."""
    x, y, width, _ = view.eye.where
    space = view.origins.get(anchor, np.eye(4)) if anchor else np.eye(4)
    axes = (view.eye.view @ space)[:3, :3].T * (1, -1, 1)
    middle = np.array([x + width - _WIDGET_MARGIN, y + _WIDGET_MARGIN])
    lengths = np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-9)
    return middle, axes / lengths * _WIDGET_REACH


def axis_widget(view: View, anchor: str | None) -> None:
    """Draws the axes of an anchor or of the world in the picture's top right corner."""
    if view.eye.where.width < _NARROWEST:
        return
    canvas, (middle, axes) = imgui.get_background_draw_list(), _knobs(view, anchor)
    canvas.add_circle_filled(middle.tolist(), _WIDGET_REACH + _KNOB + 2, 0x50000000)
    for axis in np.argsort(axes[:, 2]).tolist():
        tip, letter = ImVec2(*(middle + axes[axis, :2])), "XYZ"[axis]
        canvas.add_line(middle.tolist(), tip, _faded(AXIS_COLOURS[axis], 0.9), 2)
        canvas.add_circle_filled(tip, _KNOB, _faded(AXIS_COLOURS[axis], 0.9))
        canvas.add_text(tip - imgui.calc_text_size(letter) * 0.5, 0xFF101010, letter)


def view_from_knob(view: View, pointer: Point) -> Viewpoint | None:
    """Returns the view along the axis whose knob is under the pointer, if any."""
    middle, axes = _knobs(view, None)
    gaps, old = np.linalg.norm(middle + axes[:, :2] - pointer, axis=1), view.viewpoint
    if gaps.min() > _KNOB or view.project.is_tracked or view.eye.where.width < _NARROWEST:
        return None
    position = np.eye(3)[gaps.argmin()] * old.distance + old.look_at
    return Viewpoint(triple(position), old.look_at, old.fov)
