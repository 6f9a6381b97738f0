"""Starts Dear ImGui on the window, and draws it when we say rather than on Panda3D's schedule."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import pyperclip
from direct.showbase.MessengerGlobal import messenger
from imgui_bundle import ImVec2, imgui
from p3dimgui.backend import ImGuiBackend

from scene.model.video.alpha_layout import Rect
from scene.render.window.controls import Stroke
from scene.render.window.window import Window

_POINTS = 16
_NOWHERE = (-imgui.FLT_MAX, -imgui.FLT_MAX)
_TASK = SimpleNamespace(cont=None)


class Toolkit:
    def __init__(self, window: Window, font: Path | None) -> None:
        self._window = window
        self._backend = ImGuiBackend()
        self._backend.window = None  # It would ask where the pointer is now, not where it clicked.
        self._begin = window.take_task("imgui-new-frame")
        self._end = window.take_task("imgui-render-frame")
        self.io = imgui.get_io()
        self.io.set_ini_filename("")
        self.io.config_drag_click_to_input_text = True
        if font:
            self.io.font_default = self.io.fonts.add_font_from_file_ttf(str(font), _POINTS)
        self._clipboard = ""
        platform = imgui.get_platform_io()
        platform.platform_set_clipboard_text_fn = lambda _, text: self._copy(text)
        platform.platform_get_clipboard_text_fn = lambda _: self._paste()
        style = imgui.get_style()
        style.frame_rounding, style.window_border_size = 3, 0
        style.set_color_(imgui.Col_.window_bg.value, (0.11, 0.11, 0.13, 1))
        style.set_color_(imgui.Col_.header.value, (0.22, 0.24, 0.3, 1))
        style.set_color_(imgui.Col_.frame_bg.value, (0.18, 0.19, 0.23, 1))
        style.set_color_(imgui.Col_.button.value, (0.24, 0.27, 0.34, 1))
        style.set_color_(imgui.Col_.modal_window_dim_bg.value, (0, 0, 0, 0))

    @property
    def has_queued_input(self) -> bool:
        """imgui spreads fast typing over several frames."""
        return len(imgui.get_current_context().input_events_queue) > 0

    def begin(self, strokes: list[Stroke]) -> None:
        controls = self._window.controls
        self.io.display_size = ImVec2(*self._window.size)
        self.io.mouse_pos = ImVec2(*controls.pointer if controls.is_inside else _NOWHERE)
        for stroke in strokes:
            if isinstance(stroke, str):
                self.io.add_input_character(ord(stroke))
            elif not stroke.repeat:
                messenger.send("buttonDown" if stroke.down else "buttonUp", [stroke.name])
        self._begin(_TASK)

    def end(self) -> None:
        self._end(_TASK)

    def show(self, visible: bool) -> None:
        (self._backend.show if visible else self._backend.hide)()
        # It hears of no release while it is hidden.
        self.io.clear_events_queue()
        self.io.clear_input_keys()
        self.io.clear_input_mouse()

    def _copy(self, text: str) -> None:
        self._clipboard = text
        with suppress(pyperclip.PyperclipException):  # Linux needs xclip for the shared one.
            pyperclip.copy(text)

    def _paste(self) -> str:
        with suppress(pyperclip.PyperclipException):
            self._clipboard = pyperclip.paste()
        return self._clipboard


@contextmanager
def panel(name: str, where: Rect, *, scrolls: bool = False) -> Iterator[None]:
    kinds = imgui.WindowFlags_
    flags = kinds.no_title_bar.value | kinds.no_resize.value | kinds.no_move.value
    imgui.set_next_window_pos((where.x, where.y))
    imgui.set_next_window_size((where.width, where.height))
    imgui.begin(name, None, flags if scrolls else flags | kinds.no_scrollbar.value)
    yield
    imgui.end()
