"""Drives the real window under Xvfb, with real mouse and key events."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
from PIL import ImageGrab

from tests.conftest import ROOT

PATIENCE = 20


def eventually(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.03)
    return result


def environment(display):
    paths = filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])
    return {**os.environ, "DISPLAY": display, "PYTHONPATH": os.pathsep.join(paths)}


class Desktop:
    def __init__(self, folder):
        self.folder = folder
        command = [
            "Xvfb",
            "-displayfd",
            "1",
            "-screen",
            "0",
            "1400x900x24",
            "-nolisten",
            "tcp",
            "-noreset",
        ]
        self._server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.display = f":{self._server.stdout.readline().decode().strip()}"
        self._environment = environment(self.display)
        self.app = None

    def open(self, *arguments, prelude=""):
        """`prelude` is Python that runs first, to stand in for hardware."""
        script = f"{prelude}\nfrom scene.cli import main\nmain()"
        with (self.folder / "stderr.txt").open("w") as log:
            command = [sys.executable, "-c", script, *map(str, arguments)]
            self.app = subprocess.Popen(command, cwd=self.folder, env=self._environment, stderr=log)

        def window():
            assert self.app.poll() is None, self.errors
            return self.xdotool("search", "--onlyvisible", "--name", "alphastage")

        self.window = eventually(window, "the window").split()[0]
        self.xdotool("windowmove", self.window, 0, 0, "windowfocus", self.window, "mousemove", 5, 5)

    @property
    def errors(self):
        return (self.folder / "stderr.txt").read_text()

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(command, env=self._environment, capture_output=True, text=True).stdout

    def key(self, *names):
        self.xdotool("key", "--delay", 60, *names)

    def click(self, x, y, button=1):
        self.xdotool("mousemove", round(x), round(y), "mousedown", button, "mouseup", button)

    def drag(self, start, end, button=1):
        self.xdotool(
            "mousemove", *map(round, start), "mousedown", button,
            "mousemove", *map(round, end), "mouseup", button,
        )  # fmt: skip

    @contextmanager
    def stalled(self):
        """Whatever is done meanwhile reaches the program in one tick."""
        self.app.send_signal(signal.SIGSTOP)
        os.waitpid(self.app.pid, os.WUNTRACED)
        yield
        self.app.send_signal(signal.SIGCONT)

    def type(self, text):
        self.xdotool("type", "--delay", 60, text)
        self.key("Return")

    def widget(self, label):
        """Its left, top, right and bottom. Needs WIDGET_MAP as the prelude."""
        path = self.folder / "widgets.json"
        return eventually(
            lambda: path.exists() and json.loads(path.read_text()).get(label),
            f"{label}; {self.errors}",
        )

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
        left, top, _, bottom = self.widget(label)
        self.click(left + 8, (top + bottom) / 2)

    def picture(self):
        size = self.xdotool("getwindowgeometry", self.window).split("Geometry:")[1].split()[0]
        box = (0, 0, *map(int, size.split("x")))
        return np.asarray(ImageGrab.grab(box, xdisplay=self.display)).astype(int)

    def shows(self, condition, what="the picture"):
        eventually(lambda: condition(self.picture()), f"{what}; stderr: {self.errors}")

    def lose_display(self):
        self._server.terminate()

    def finish(self):
        status = self.app.wait(PATIENCE)
        assert "Traceback" not in self.errors, self.errors
        return status

    def close(self):
        if self.app:
            self.app.kill()
            self.app.wait()
        self._server.terminate()
        self._server.communicate()


# Runs in the program under test, and keeps a file of where each of the editor's widgets is.
WIDGET_MAP = """
import json, os
from imgui_bundle import imgui
from scene.editor import toolkit
from scene.editor.panels import widgets
places = {}
def noting(owner, name, label_at):
    original = getattr(owner, name)
    def noted(*arguments, **keywords):
        result = original(*arguments, **keywords)
        low, high = imgui.get_item_rect_min(), imgui.get_item_rect_max()
        places[arguments[label_at]] = [low.x, low.y, high.x, high.y]
        return result
    setattr(owner, name, noted)
for name in ("button", "section", "numbers", "text", "lines", "check", "choice"):
    noting(widgets, name, 0)
noting(widgets, "entry", 1)
noting(imgui, "invisible_button", 0)
end = toolkit.Toolkit.end
frames = [0, 0]
def ending(self, **keys):
    end(self, **keys)
    frames[0] += 1
    if self.has_queued_input or self._window.controls._waiting:
        frames[1] = frames[0]
    places["frames"] = frames
    with open("widgets.tmp", "w") as file:
        json.dump(places, file)
    os.replace("widgets.tmp", "widgets.json")
    places.clear()
toolkit.Toolkit.end = ending
"""
