"""Drives the real window, with real mouse and key events."""

import json
import os
import sys
import time
from contextlib import contextmanager, suppress

import numpy as np

from tests.conftest import ROOT

if sys.platform == "win32":
    from tests.support.windows_screen import Screen
else:
    from tests.support.x11_screen import Screen

PATIENCE = 20


def eventually(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.03)
    return result


def environment(display):
    paths = filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])
    variables = {"DISPLAY": display, "PYTHONPATH": os.pathsep.join(paths)}
    return {
        **os.environ,
        **variables,
        "PYTHONIOENCODING": "utf-8",
        "ALPHASTAGE_DIALOGS": "own",
        "ALPHASTAGE_LANGUAGE": "en",
    }


class Desktop(Screen):
    """The program under test, on a screen with keys and a mouse. Places are in the window's pixels."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.app = None

    def open(self, *arguments, prelude="", scale=1):
        """Starts the program, and waits for its window.

        `prelude` is Python that runs first, to stand in for hardware. A `scale` of None is the
        display's.
        """
        script = f"{prelude}\nfrom scene.cli import main\nmain()"
        arguments = [*map(str, arguments), *(["--scale", str(scale)] if scale else [])]
        with (self.folder / "stderr.txt").open("w") as log:
            self.start(
                script, arguments, cwd=self.folder, env=environment(self.display), stderr=log
            )

        def window():
            assert self.app.poll() is None, self.errors
            return self.find_window()

        eventually(window, "the window")
        self.place_window(0, 0)
        self.focus()
        self.point(5, 5)

    def place_window(self, x, y):
        self.move_window(x, y)
        eventually(lambda: self.window_box()[:2] == [x, y], "the window to move")

    @property
    def errors(self):
        return (self.folder / "stderr.txt").read_text(encoding="utf-8", errors="replace")

    @contextmanager
    def stalled(self):
        """Suspends the program, so that all input during the block reaches it in one tick."""
        self.suspend()
        yield
        self.resume()

    def type(self, text):
        self.write(text)
        self.key("Return")

    def widgets(self):
        """Returns the last frame's widgets by label. The prelude has to be WIDGET_MAP."""

        def read():
            # Windows refuses to open a file while it is being replaced.
            with suppress(FileNotFoundError, PermissionError):
                return json.loads((self.folder / "widgets.json").read_bytes())

        return eventually(read, f"the editor; {self.errors}")

    def widget(self, label):
        """Waits for a widget, and returns its left, top, right and bottom."""
        try:
            return eventually(lambda: self.widgets().get(label), label)
        except AssertionError as error:
            error.add_note(f"It shows {list(self.widgets())}, and said: {self.errors}")
            raise

    def settle(self):
        """Waits until the editor has acted on all input, and a new dialog has found its size."""
        read_by = self.widget("frames")[0] + 2

        def is_settled():
            drawn, last_busy = self.widget("frames")
            return drawn >= max(read_by, last_busy) + 3

        eventually(is_settled, "the editor to settle")

    def press(self, label):
        self.widget(label)
        self.settle()
        left, top, right, bottom = self.widget(label)
        self.click(left + max(8, (right - left > 150) * 70), (top + bottom) / 2)

    def choose(self, menu, label):
        self.press(f"{menu} menu")
        self.press(label)

    def enter(self, label, text, column=0, columns=1):
        """Types into a field, or into one `column` of a field with several numbers."""
        self.settle()
        left, top, right, bottom = self.widget(label)
        self.click(left + (right - left) * (column + 0.5) / columns, (top + bottom) / 2)
        self.type(text)

    def picture(self):
        left, top, width, height = self.window_box()
        return np.asarray(self.grab((left, top, left + width, top + height))).astype(int)

    def shows(self, condition, what="the picture"):
        eventually(lambda: condition(self.picture()), f"{what}; stderr: {self.errors}")

    def finish(self):
        status = self.app.wait(PATIENCE)
        assert "Traceback" not in self.errors, self.errors
        return status

    def close(self):
        if self.app:
            self.app.kill()
            self.app.wait()
        super().close()


# This runs in the program under test, and keeps a file of where each of the editor's widgets is.
FULL_WIDGET_MAP = """
import contextlib, json, os
from imgui_bundle import imgui
from scene.editor import imgui_backend
from scene.editor.panels import widgets
places, in_menus = {}, []
def noting(owner, name, label_at):
    original = getattr(owner, name)
    def noted(*arguments, **keywords):
        result = original(*arguments, **keywords)
        low, high = imgui.get_item_rect_min(), imgui.get_item_rect_max()
        label = arguments[label_at]
        if label in places and (name == "section" or places[label] in in_menus):
            label += " " + name
        places[label] = [low.x, low.y, high.x, high.y]
        in_menus.extend([places[label]] * (name == "menu_item"))
        return result
    setattr(owner, name, noted)
for name in ("button", "section",
             "numbers", "whole", "text", "lines", "check", "choice", "choices", "menu_item"):
    noting(widgets, name, 0)
noting(widgets, "entry", 1)
noting(imgui, "invisible_button", 0)
def titling(label, original=widgets.menu_title):
    is_open = original(label)
    if not is_open:
        low, high = imgui.get_item_rect_min(), imgui.get_item_rect_max()
        places[label + " menu"] = [low.x, low.y, high.x, high.y]
    return is_open
widgets.menu_title = titling
end = imgui_backend.ImGuiBackend.end
frames = [0, 0]
def ending(self, **keys):
    end(self, **keys)
    frames[0] += 1
    if self.has_queued_input or self._window.controls._waiting:
        frames[1] = frames[0]
    places["frames"] = frames
    with open("widgets.tmp", "w") as file:
        json.dump(places, file)
    with contextlib.suppress(PermissionError):  # On Windows, while the test is reading it.
        os.replace("widgets.tmp", "widgets.json")
    places.clear()
    in_menus.clear()
imgui_backend.ImGuiBackend.end = ending
"""
# This also makes the timeline as low as it goes, which leaves the picture 660x594 in 1200x700.
WIDGET_MAP = (
    FULL_WIDGET_MAP + "from scene.system.cache.preferences import prefer\nprefer(bottom=68)\n"
)
