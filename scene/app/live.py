"""The window's loop. It never waits for a decoder or a camera, except for the first frame."""

import math
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from scene.media.staging import claim_numbered
from scene.media.writer import save_png
from scene.model.layout import Rect
from scene.model.project import Project
from scene.render.window import Window, letterbox

from .clock import Clock
from .debug import tracking_readout
from .hud import Hud
from .inspection import Inspection
from .navigation import Navigation
from .step import FrameStep

TICK_SECONDS = 1 / 60
_MOUSE_HELP = [("drag", "orbit"), ("right drag", "pan (or Shift and drag)"), ("wheel", "zoom")]


class Live:
    def __init__(self, project: Project, window: Window) -> None:
        self.project = project
        self.window = window
        self.clock = Clock()
        self.hud = Hud(window)
        self.navigation = Navigation()
        self.inspection = Inspection()
        self.step = FrameStep(window.host, project, window.size, live=True)
        self._running = True
        self._wants_screenshot = False
        self.keys: dict[str, tuple[str, str, Callable[[], object]]] = {
            "0": ("0", "back to the scene's camera", self.navigation.reset),
            "space": ("Space", "pause or play", self.clock.toggle),
            "arrow_left": ("Left", "one frame back", lambda: self.clock.step(-1, self.project.fps)),
            "arrow_right": ("Right", "one frame on", lambda: self.clock.step(1, self.project.fps)),
            "home": ("Home", "restart", lambda: self.clock.seek(0)),
            "b": ("B", "dark, light or checkered background", self._next_background),
            "m": ("M", "the matte alone", self._toggle_matte),
            "v": ("V", "the raw video frame", self._toggle_raw),
            "d": ("D", "tracking overlay", self._toggle_debug),
            "p": ("P", "screenshot into out/", self._ask_for_screenshot),
            "h": ("H", "this help", self._toggle_help),
            "q": ("Q", "quit", self.stop),
        }

    def run(self, exit_after: float | None) -> dict[str, Any]:
        """Returns the statistics of the run."""
        with ExitStack() as stack:
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, lambda *_: self.stop()))
            stack.enter_context(closing(self.step))
            self.hud.say("hint", "Drag to orbit. Press H for help.", 6, echo=False)
            self.hud.say("notices", "\n".join(map(str, self.project.notices)) or None, 20)
            self._tick(wait=True)
            self.clock.play()
            started, ticks = time.perf_counter(), 0
            due = started
            while self._running and time.perf_counter() - started < (exit_after or math.inf):
                due = max(due + TICK_SECONDS, time.perf_counter())
                time.sleep(max(due - time.perf_counter(), 0))
                self._tick(wait=False)
                ticks += 1
            seconds = time.perf_counter() - started
            return {"ticks": ticks, "seconds": seconds, "clips": self.step.cast.counts()}

    def stop(self) -> None:
        self._running = False

    def _tick(self, *, wait: bool) -> None:
        if not wait:
            self._read_input()
        where, size = self._frame()
        shooting, self._wants_screenshot = self._wants_screenshot, False
        self.step.stage.resize(self.step.size if shooting else size)
        self.step.advance(
            self.clock.now(),
            wait=wait or shooting,
            jumped=self.clock.take_jump(),
            free=self.navigation.viewpoint,
        )
        while self.step.cast.failures:
            failure = self.step.cast.failures.pop()
            self.hud.say(str(failure), str(failure), math.inf)
        self.hud.say("camera", self.step.backdrop.problem)
        sight = self.step.sight if self.step.debug else None
        self.hud.say("tracking", tracking_readout(sight) if sight else None, echo=False)
        self.hud.refresh(self.window.size[0])
        self.window.present(self.step.stage.target.texture, where, exact=not shooting)
        self.step.stage.draw()
        if shooting:
            self._save_screenshot()

    def _frame(self) -> tuple[Rect, tuple[int, int]]:
        where = letterbox(self.step.size, Rect(0, 0, *self.window.size))
        return where, (int(where.width), int(where.height))

    def _read_input(self) -> None:
        buttons, pointer = self.window.poll(), self.window.pointer
        self.navigation.move(pointer, self._frame()[0].height, self.step.shot.viewpoint)
        for button in buttons:
            self.navigation.press(button, pointer, self.step.shot.viewpoint)
            name = {"escape": "q", "f1": "h"}.get(button.name, button.name)
            if button.down and name in self.keys and (not button.repeat or "arrow" in name):
                self.keys[name][2]()
        if self.window.close_requested:
            self.stop()

    def _show(self) -> None:
        self.step.load(self.inspection.apply(self.project))

    def _next_background(self) -> None:
        self.inspection.next_background(self.project)
        self._show()

    def _toggle_raw(self) -> None:
        self.inspection.raw = not self.inspection.raw
        self.step.stage.show_matte = False
        self._show()

    def _toggle_matte(self) -> None:
        if self.inspection.raw:
            self._toggle_raw()
        self.step.stage.show_matte = not self.step.stage.show_matte

    def _toggle_debug(self) -> None:
        self.step.debug = not self.step.debug

    def _toggle_help(self) -> None:
        rows = _MOUSE_HELP + [(label, text) for label, text, _ in self.keys.values()]
        self.hud.help = None if self.hud.help else rows
        self.hud.say("hint", None)

    def _ask_for_screenshot(self) -> None:
        self._wants_screenshot = True

    def _save_screenshot(self) -> None:
        try:
            path = claim_numbered(Path("out"), self.project.stem, ".png")
            alpha = self.step.project.scene.background.transparent
            save_png(path, self.step.stage.target.read(), alpha=alpha)
            self.hud.say("saved", f"Saved {path}")
        except OSError as error:
            self.hud.say("saved", f"The screenshot was not saved: {error.strerror}.", 10)
