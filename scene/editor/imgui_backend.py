"""Starts Dear ImGui on the window, and gives it the window's input."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import perf_counter

import pyperclip
from imgui_bundle import ImVec2, imgui

from scene.model.video.alpha_layout import Rect
from scene.render.window.controls import Button, InputEvent
from scene.render.window.window import Window

from . import theme
from .imgui_renderer import ImGuiRenderer

_NOWHERE = (-imgui.FLT_MAX, -imgui.FLT_MAX)
_MOUSE = {"mouse1": 0, "mouse3": 1, "mouse2": 2}
_WHEEL = {"wheel_up": (0, 1), "wheel_down": (0, -1), "wheel_left": (1, 0), "wheel_right": (-1, 0)}
_MODIFIERS = {
    "control": imgui.Key.mod_ctrl,
    "shift": imgui.Key.mod_shift,
    "alt": imgui.Key.mod_alt,
    "meta": imgui.Key.mod_super,
}
# Letters, and keys such as enter and home, have the same names in both libraries.
_KEYS = {
    **imgui.Key.__members__,
    **{f"arrow_{way}": imgui.Key[f"{way}_arrow"] for way in ("left", "right", "up", "down")},
    **_MODIFIERS,
}


class ImGuiBackend:
    """Dear ImGui's connection to the window: its frames, input and clipboard."""

    def __init__(self, window: Window, font: Path | None) -> None:
        self._window = window
        imgui.create_context()
        self.io = imgui.get_io()
        self.renderer = ImGuiRenderer(window)
        self._began_at = perf_counter()
        self.io.set_ini_filename("")
        self.io.config_drag_click_to_input_text = True
        theme.apply(font)
        self._clipboard = ""
        platform = imgui.get_platform_io()
        platform.platform_set_clipboard_text_fn = lambda _, text: self._copy(text)
        platform.platform_get_clipboard_text_fn = lambda _: self._paste()

    @property
    def has_queued_input(self) -> bool:
        """Whether ImGui has input left to handle. It spreads fast typing over several frames."""
        return len(imgui.get_current_context().input_events_queue) > 0

    def begin(self, events: list[InputEvent]) -> None:
        """Passes the events and the window's state to ImGui, and starts a frame."""
        controls = self._window.controls
        self.io.display_size = ImVec2(*self._window.size)
        self.io.display_framebuffer_scale = ImVec2(*[self._window.scale] * 2)
        self.io.mouse_pos = ImVec2(*controls.pointer if controls.is_inside else _NOWHERE)
        self.io.delta_time = max(perf_counter() - self._began_at, 1e-4)
        self._began_at = perf_counter()
        for event in events:
            if isinstance(event, Button):
                self._press(event)
            elif ord(event) < 0x10000:  # Windows sends an emoji in two halves.
                self.io.add_input_character_utf16(ord(event))
            else:
                self.io.add_input_character(ord(event))
        if not events and not self.has_queued_input:
            # Another window may have had a modifier's release.
            for name in _MODIFIERS.keys() - controls.held:
                self.io.add_key_event(_MODIFIERS[name], False)
        imgui.new_frame()

    def end(self, *, is_typing_text: bool) -> None:
        """Ends the frame and draws it. `is_typing_text` turns on the input method."""
        imgui.render()
        self.renderer.paint(imgui.get_draw_data())
        caret = imgui.get_current_context().platform_ime_data
        self._window.compose_at((caret.input_pos.x, caret.input_pos.y) if is_typing_text else None)

    def show(self, visible: bool) -> None:
        if visible != self.renderer.root.is_hidden():
            return
        (self.renderer.root.show if visible else self.renderer.root.hide)()
        self._window.compose_at(None)
        # ImGui hears of no release while it is hidden.
        self.io.clear_events_queue()
        self.io.clear_input_keys()
        self.io.clear_input_mouse()

    def _press(self, button: Button) -> None:
        if button.name in _MOUSE:
            self.io.add_mouse_button_event(_MOUSE[button.name], button.down)
        elif button.name in _WHEEL and button.down:
            self.io.add_mouse_wheel_event(*(way * button.amount for way in _WHEEL[button.name]))
        elif button.name in _KEYS and not button.repeat:
            self.io.add_key_event(_KEYS[button.name], button.down)

    def _copy(self, text: str) -> None:
        self._clipboard = text
        with suppress(pyperclip.PyperclipException):  # Linux needs xclip for the shared one.
            pyperclip.copy(text)

    def _paste(self) -> str:
        with suppress(pyperclip.PyperclipException):
            self._clipboard = pyperclip.paste()
        return self._clipboard


@contextmanager
def panel(name: str, where: Rect, *, scrolls: bool = False, covers: bool = False) -> Iterator[None]:
    """Opens a fixed ImGui window for the block.

    Unless it `covers` the picture, it has no background, because the window's border gives it one.
    """
    kinds = imgui.WindowFlags_
    flags = kinds.no_title_bar.value | kinds.no_resize.value | kinds.no_move.value
    flags |= kinds.no_background.value * (not covers)
    imgui.set_next_window_pos((where.x, where.y))
    imgui.set_next_window_size((where.width, where.height))
    imgui.begin(name, None, flags if scrolls else flags | kinds.no_scrollbar.value)
    yield
    imgui.end()
