"""The window's side of `serve`: the code to scan, and what the phones say."""

import math
from collections.abc import Iterable, Iterator
from typing import TypeVar

from scene.app.serve.preview import Preview
from scene.model.errors import InputError, MachineError
from scene.model.project import Project
from scene.render.window.window import Window

from .hud import Hud

_T = TypeVar("_T")
_MODULE_POINTS = 4
_LINE_SECONDS = 8  # A phone's line is renewed sooner than this.


class Phone:
    """The preview on phones, with its QR code and messages in the window."""

    def __init__(self, window: Window, hud: Hud) -> None:
        self._window = window
        self._hud = hud
        self._preview: Preview | None = None
        self._drawn: tuple[str, int] | None = None
        self._progress_text: str | None = None

    @property
    def is_on(self) -> bool:
        return self._preview is not None

    def toggle(self, project: Project) -> None:
        if self._preview:
            self._stop("Stopped serving.")
        else:
            self._preview = Preview(project, progress=self._steps)
            self._hud.say("phone", "Preparing the scene for phones (W stops).", math.inf)

    def show(self, project: Project) -> None:
        """Sends a project to the phones, if the preview is on."""
        if self._preview:
            self._preview.show(project)

    def poll(self) -> None:
        """Shows the preview's news, and its QR code once the address is known."""
        if not (preview := self._preview):
            return
        try:
            news = preview.news()
        except (InputError, MachineError, OSError) as error:
            self._stop(f"Cannot serve: {error}", 15)
            return
        for topic, text in news:
            seconds = {"mistake": math.inf, "sent": 2}.get(topic, _LINE_SECONDS)
            self._hud.say(f"phone {topic}", text, seconds, echo=topic != "sent")
        self._hud.say("phone packing", self._progress_text, 1, echo=False)
        scale = round(_MODULE_POINTS * self._window.scale)
        if preview.address and self._drawn != (preview.address, scale):
            from scene.app.serve.qr_code import as_picture

            self._drawn = preview.address, scale
            self._window.set_overlay("phone", as_picture(*self._drawn), (1, 0))
            lines = ["Scan the code with a phone on the same network (W stops).", preview.address]
            self._hud.say("phone", "\n".join([*lines, *preview.advice]), 20)

    def close(self) -> None:
        if self._preview:
            self._preview.close()

    def _stop(self, message: str, seconds: float = 3) -> None:
        assert self._preview
        self._preview.stop()
        self._preview = self._drawn = None
        self._window.set_overlay("phone", None)
        self._hud.say("phone mistake", None)
        self._hud.say("phone", message, seconds)

    def _steps(self, steps: Iterable[_T], total: int, label: str) -> Iterator[_T]:
        """Yields the steps while noting their progress. This runs on the preview's thread."""
        try:
            for done, step in enumerate(steps):
                percent = 10 * (10 * done // total)
                self._progress_text = f"{label.capitalize()} a clip for phones: {percent}%"
                yield step
        finally:
            self._progress_text = None
