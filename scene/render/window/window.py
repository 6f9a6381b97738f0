"""The window: shows the stage's picture and collects input. Only this uses ShowBase."""

import math
import os
import sys
from functools import partial
from typing import Any, cast

import numpy as np
from direct.showbase.DirectObject import DirectObject
from direct.showbase.ShowBase import ShowBase
from numpy.typing import NDArray
from panda3d import core

from scene.model.video.alpha_layout import Rect
from scene.render.host import Host, configure
from scene.render.programs import (
    attach_quad,
    blend_state,
    premultiplied_texture,
    program,
    set_inputs,
)
from scene.render.target import flat_scene
from scene.system.log import log

from .controls import Controls

# The editor pastes by itself. On a monitor of another scale, the window keeps its size in points.
_SETTINGS = """
load-display pandagl
depth-bits 0
text-encoding utf8
paste-emit-keystrokes false
dpi-window-resize true
"""
_PANELS, _OVER_PANELS = 100, 1_000_000  # places in the draw order
_SURROUND = (0.05, 0.05, 0.06, 1)
_LARGEST = (1280, 800)
_MARGIN = 12
_CENTRED = -2
_DESKTOP_BARS = 40  # points left at the screen's edge for a title bar or a task bar


class NoDisplayError(Exception):
    """No window can be opened on this machine."""


class Window:
    """The program's one window.

    Places and sizes are in points, of `scale` pixels each, unless they say otherwise.
    """

    def __init__(
        self, name: str, picture_size: tuple[int, int], scale: float | None = None
    ) -> None:
        if sys.platform == "linux" and not os.environ.get("DISPLAY"):
            raise NoDisplayError
        configure()
        core.load_prc_file_data("window", _SETTINGS)
        selection = core.GraphicsPipeSelection.get_global_ptr()
        pipe = selection.make_module_pipe("pandagl")
        if not pipe or not pipe.is_valid():
            raise NoDisplayError
        self._base: Any = ShowBase(windowType="none")
        self._base.pipe = pipe
        properties = core.WindowProperties()
        self._title = f"{name} - alphastage"
        properties.set_title(self._title)
        self._chosen_scale = scale
        self.scale: float = scale or pipe.get_display_zoom()
        properties.set_size(*_opening_size(picture_size, self.scale, _screen(pipe)))
        if sys.platform == "win32":  # Windows itself may put a tall window off the screen.
            properties.set_origin(_CENTRED, _CENTRED)
        if not self._base.openMainWindow(props=properties, type="onscreen", requireWindow=False):
            raise NoDisplayError
        self._window = cast(core.GraphicsWindow, self._base.win)
        self.host = Host(self._window)
        self.overlay_space = Rect(0, 0, *self.size)
        self._close_requested = False
        self.controls = Controls(self._window.get_input_device(0))
        self.dropped: list[str] = []  # dropped files, which only Windows reports
        self._was_in_front = False
        self._trim_showbase()
        if sys.platform == "win32":
            from .input_method import InputMethod
            from .messages import Messages

            handle = self._window.get_window_handle().get_int_handle()
            typed = self._window.get_input_device(0).keystroke
            self._messages = Messages(handle, typed, self.controls.note_click)
            self._input_method = InputMethod(handle)
            self.dropped = self._messages.dropped
        log.info(
            "display scale: %g, going by %s", self.scale, "the setting" if scale else "the system"
        )
        self._picture_region = self._window.make_display_region()
        self._picture_region.set_clear_color(_SURROUND)
        region = self._window.make_display_region()
        region.set_sort(5)
        self._root = flat_scene(region)
        self._picture = self._attach(0, over_checks=True)
        self._overlays: dict[str, tuple[core.NodePath, tuple[int, int], tuple[float, float]]] = {}

    @property
    def size(self) -> tuple[float, float]:
        return self.pixels[0] / self.scale, self.pixels[1] / self.scale

    @property
    def pixels(self) -> tuple[int, int]:
        """The window's size in pixels."""
        return max(self._window.get_x_size(), 1), max(self._window.get_y_size(), 1)

    def in_pixels(self, rect: Rect) -> Rect:
        return Rect(*(round(value * self.scale) for value in rect))

    def poll(self) -> None:
        """Reads the system's events into `controls`."""
        if sys.platform == "win32" and not self._chosen_scale:  # Each monitor has a scale.
            self.scale = self._messages.scale() or self.scale
        self.controls.read(self.scale)
        # taskMgr.step() would take over the handling of Ctrl-C.
        self._base.taskMgr.mgr.poll()
        is_in_front = self._window.get_properties().get_foreground()
        if self._was_in_front and not is_in_front:
            self.controls.release_all()
        self._was_in_front = is_in_front

    @property
    def is_gone(self) -> bool:
        return bool(self._window.is_closed())

    def take_close_request(self) -> bool:
        """Returns whether the user has asked to close the window since the last call, or it has gone."""
        requested, self._close_requested = self._close_requested, False
        return requested or self.is_gone

    def new_layer(self) -> core.NodePath:
        """Returns a node for the editor's panels, which is drawn over the picture and the overlays."""
        layer = self._root.attach_new_node("layer")
        layer.set_bin("fixed", _PANELS)
        return layer

    def set_border(self, colour: tuple[float, ...] | None, inside: Rect) -> None:
        """Fills the window round a rectangle with a colour, or with the usual surround if None.

        Software OpenGL clears far faster than it draws the panels' backgrounds.
        """
        self._window.set_clear_color(core.LColor(*colour or _SURROUND))
        self._picture_region.set_clear_color_active(bool(colour))
        x, y, width, height = np.array(self.in_pixels(inside)) / (self.pixels * 2)
        self._picture_region.set_dimensions(*np.clip([x, x + width, 1 - y - height, 1 - y], 0, 1))

    def compose_at(self, caret: tuple[float, float] | None) -> None:
        """Sets where an input method composes words. With None, letters are hotkeys."""
        if sys.platform == "win32":
            self._input_method.compose_at(caret and self.in_pixels(Rect(*caret, 0, 0)).whole()[:2])

    def set_title(self, name: str, *, modified: bool) -> None:
        if (title := f"{'*' * modified}{name} - alphastage") != self._title:
            self._title = title
            self._window.request_properties(core.WindowProperties(title=title))

    def grow_to(self, size: tuple[int, int]) -> None:
        """Enlarges the window as far as the screen allows, and moves it if it would pass the edge."""
        pipe, now = self._base.pipe, self._window.get_properties()
        origin = now.get_x_origin(), now.get_y_origin()
        least = self.in_pixels(Rect(0, 0, *size)).whole()[2:]
        grown = partial(_grown, bars=round(_DESKTOP_BARS * self.scale))
        (x, width), (y, height) = map(grown, origin, self.pixels, least, _screen(pipe))
        if (width, height) != self.pixels:
            wanted = core.WindowProperties(size=(width, height))
            if (x, y) != origin:
                wanted.set_origin(x, y)
            self._window.request_properties(wanted)

    def present(self, picture: core.Texture, where: Rect, *, exact: bool) -> None:
        """Places the picture and the overlays for the next draw.

        `where` is in pixels. An `exact` picture has that very size, so it needs no filtering.
        """
        sampling = core.SamplerState.FT_nearest if exact else core.SamplerState.FT_linear
        picture.set_minfilter(sampling)
        picture.set_magfilter(sampling)
        set_inputs(self._picture, u_picture=picture, u_target=self._in_clip_space(where))
        for node, size, corner in self._overlays.values():
            set_inputs(node, u_target=self._in_clip_space(self.overlay_rect(size, corner)))

    def overlay_rect(self, size: tuple[int, int], corner: tuple[float, float]) -> Rect:
        """Returns the pixels that an overlay of this size would cover."""
        (width, height), (across, down) = size, corner
        where, margin = self.in_pixels(self.overlay_space), round(_MARGIN * self.scale)
        left = where.x + margin + round((where.width - width - 2 * margin) * across)
        top = where.y + margin + round((where.height - height - 2 * margin) * down)
        return Rect(max(min(left, self.pixels[0] - width), 0), top, width, height)

    def set_overlay(
        self,
        name: str,
        rgba: NDArray[np.uint8] | None,
        corner: tuple[float, float] = (0, 0),
        *,
        over_panels: bool = False,
    ) -> None:
        """Shows a picture, pixel for pixel. `corner` runs from (0, 0), top left, to (1, 1)."""
        if name in self._overlays:
            self._overlays.pop(name)[0].remove_node()
        if rgba is not None:
            node = self._attach(_OVER_PANELS if over_panels else 1, over_checks=False)
            node.set_attrib(blend_state("premultiplied"))
            set_inputs(node, u_picture=premultiplied_texture(rgba))
            self._overlays[name] = node, (rgba.shape[1], rgba.shape[0]), corner

    def close(self) -> None:
        if sys.platform == "win32":
            self._messages.close()
        self._listener.ignore_all()
        self._base.destroy()

    def _attach(self, order: int, *, over_checks: bool) -> core.NodePath:
        node = attach_quad(self._root)
        node.set_bin("fixed", order)
        # Compiling an effect draws once before there is anything to present.
        set_inputs(node, u_picture=core.Texture(), u_target=(0, 0, 0, 0))
        node.set_shader(program(self.host, "screen.vert", "present.frag", {"CHECKS": over_checks}))
        return node

    def _in_clip_space(self, rect: Rect) -> tuple[float, float, float, float]:
        x, y, width, height = np.array(rect) / (self.pixels * 2) * 2
        return x - 1, 1 - y, width, -height

    def _trim_showbase(self) -> None:
        """Leaves ShowBase only the window's events. The session does the drawing and the closing."""
        base = self._base
        base.taskMgr.remove("igLoop")
        base.disableMouse()
        base.cam.node().get_display_region(0).set_active(False)
        base.userExit = self._request_close
        self._window.set_clear_color(_SURROUND)
        self._window.set_clear_depth_active(False)
        self._window.set_close_request_event("close-request")
        self._listener = DirectObject()
        self._listener.accept("close-request", self._request_close)

    def _request_close(self) -> None:
        self._close_requested = True


def letterbox(picture: tuple[int, int], space: Rect) -> Rect:
    """Returns the largest rectangle of the picture's shape in the middle of `space`, in whole pixels."""
    scale = min(space.width / picture[0], space.height / picture[1])
    width, height = (max(round(side * scale), 1) for side in picture)
    left, top = space.x + (space.width - width) // 2, space.y + (space.height - height) // 2
    return Rect(left, top, width, height)


def _grown(start: int, length: int, wanted: int, screen: int, bars: int) -> tuple[int, int]:
    """Returns a window's start and length along one axis, after growing towards `wanted`."""
    if not 0 <= start < screen:  # The window is on another monitor, whose size is unknown.
        return start, max(length, wanted)
    length = max(length, min(wanted, screen - 2 * bars))
    return min(start, max(screen - bars - length, 0)), length


def _screen(pipe: core.GraphicsPipe) -> tuple[int, int]:
    return pipe.get_display_width(), pipe.get_display_height()


def _opening_size(
    picture: tuple[int, int], scale: float, screen: tuple[int, int]
) -> tuple[int, int]:
    """Returns the window's first size in pixels, which suits the picture and fits the screen."""
    room = [
        min(largest * scale, side - 2 * _DESKTOP_BARS * scale if side else math.inf)
        for largest, side in zip(_LARGEST, screen, strict=True)
    ]
    zoom = min(room[0] / picture[0], room[1] / picture[1], max(640 / max(picture), 1) * scale)
    return round(max(picture[0] * zoom, 320 * scale)), round(max(picture[1] * zoom, 200 * scale))
