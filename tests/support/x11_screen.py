"""A virtual screen of its own for each test, driven with xdotool."""

import os
import signal
import subprocess
import sys

from PIL import ImageGrab

from tests.support.programs import need


class Screen:
    def __init__(self):
        need("xdotool")
        command = [need("Xvfb"), "-displayfd", "1", "-screen", "0", "1400x900x24"]
        self._server = subprocess.Popen(
            [*command, "-nolisten", "tcp", "-noreset"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.display = f":{self._server.stdout.readline().decode().strip()}"
        self.screen_size = 1400, 900

    def start(self, script, arguments, **options):
        self.app = subprocess.Popen([sys.executable, "-c", script, *arguments], **options)

    def find_window(self):
        found = self.xdotool("search", "--onlyvisible", "--name", "alphastage").split()
        self.window = found and found[0]
        return self.window

    def focus(self):
        self.xdotool("windowfocus", self.window)

    def xdotool(self, *arguments):
        command, variables = ["xdotool", *map(str, arguments)], {"DISPLAY": self.display}
        return subprocess.run(
            command, env=os.environ | variables, capture_output=True, text=True
        ).stdout

    def key(self, *names):
        self.xdotool("key", "--delay", 0, *names)

    def write(self, text):
        self.xdotool("type", "--delay", 0, "--", text)

    def point(self, x, y):
        self.xdotool("mousemove", round(x), round(y))

    def click(self, x, y, button=1, held=None):
        down, up = (("keydown", held), ("keyup", held)) if held else ((), ())
        self.xdotool(
            "mousemove", round(x), round(y), *down, "mousedown", button, "mouseup", button, *up
        )

    def drag(self, start, end, button=1):
        self.xdotool(
            "mousemove", *map(round, start), "mousedown", button,
            "mousemove", *map(round, end), "mouseup", button,
        )  # fmt: skip

    def scroll_up(self):
        self.xdotool("click", 4)

    def move_window(self, x, y):
        self.xdotool("windowmove", self.window, x, y)

    def resize_window(self, width, height):
        self.xdotool("windowsize", self.window, width, height)

    def window_box(self):
        """Returns the window's left, top, width and height."""
        lines = self.xdotool("getwindowgeometry", "--shell", self.window).split()
        return [int(line.split("=")[1]) for line in lines[1:5]]

    def grab(self, box):
        return ImageGrab.grab(box, xdisplay=self.display)

    def suspend(self):
        self.app.send_signal(signal.SIGSTOP)
        os.waitpid(self.app.pid, os.WUNTRACED)

    def resume(self):
        self.app.send_signal(signal.SIGCONT)

    def interrupt(self):
        self.app.send_signal(signal.SIGINT)

    def hang_up(self):
        self.app.send_signal(signal.SIGHUP)

    def lose_display(self):
        self._server.terminate()

    def close(self):
        self._server.terminate()
        try:
            self._server.communicate(timeout=5)
        except subprocess.TimeoutExpired:  # An idle Xvfb can sleep through the signal.
            self._server.kill()
            self._server.communicate()
