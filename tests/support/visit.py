"""A visit to a web export, on a stand-in for a phone.

A test's scripts can set and read these, before the page opens or while it runs:

- `lens.shows`: a CSS colour, or the name of a picture or a clip in the studio's folder.
- `lens.size`: the size to which the camera stretches it. `lens.source` is its element.
- `lens.play(shots)` shows the tracker each `{name, angles}` in turn: a picture, and the sensor's reading.
- `lens.tracked()` waits for the next frame that the tracker is given, and returns it.
- `refusal`: the name of the error with which the camera is refused.
- `lens.hold()` keeps the camera's prompt open until `lens.answer()`.
- `lens.asked` and `lens.streams`: the constraints that the page sent, and the streams that it got.
- `canShare`: whether there is a share sheet.
"""

import base64
import os
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from scene.cli import run

PHONE = (390, 700)
chromium_only = pytest.mark.parametrize("engine", ["chromium"])
# A test that expects the page to log errors keeps them in `logged`.
QUIET = "logged = []; console.error = (text) => logged.push(text)"
_IS_FOUND = "!alphastage.stage.site.scene.tracked || alphastage.stage.timeline.present.size > 0"
STAND_IN = Path(__file__).with_name("phone.js").read_text("utf-8")


class Visit:
    """The host serves the studio's folder, in which the export is `site`."""

    def __init__(self, page, studio, engine, test):
        self.page, self.host, self.studio, self.engine = page, page.host, studio, engine
        self.site, self._test = studio.folder / "site", test

    def export(self, objects, **keys):
        path = self.studio.write(objects, **keys)
        assert run(["export", str(path), "--to", "web", "--vendor", "-o", str(self.site)]) == 0

    def open(self, *scripts, query=""):
        """Opens the site. The scripts run before its own, also after a reload."""
        self.host.scripts = [STAND_IN, *scripts]
        self.page.go(f"site/{query}")

    def reaches(self, state):
        """Waits for a state of the page, and returns the words that show."""
        self.page.until(f"document.body?.dataset.state == '{state}'")
        if state == "playing":  # A timer can report this before a frame has placed the anchors.
            self.page.until(_IS_FOUND)
        self.shot(state)
        return self.page.value("document.body.innerText")

    def settles(self):
        """Waits until a picture that the camera takes after now has been tracked, and shows."""
        self.page.value("""(async () => {
            const now = performance.now(), tick = () => new Promise(requestAnimationFrame);
            while (!(alphastage.frames.held?.picture.time > now + 50)) await tick();
            await tick(); await tick(); })()""")

    def shot(self, label):
        """Keeps a picture of the page, if ALPHASTAGE_PAGE_SHOTS names a folder."""
        if folder := os.environ.get("ALPHASTAGE_PAGE_SHOTS"):
            name = re.sub(r"\W+", "-", f"{self._test.removeprefix('test_')} {label}")
            Image.fromarray(self.page.picture()).save(Path(folder, f"{name}.png"))

    def saved(self):
        """Waits for the next file that the page gives away, with `how`, `name`, `type` and `data`."""
        file = self.page.until("saved.shift()")
        return SimpleNamespace(**file | {"data": base64.b64decode(file["data"])})


def red(picture):
    """Returns the x and y of each pure red pixel."""
    return np.argwhere((picture == (255, 0, 0)).all(axis=2))[:, ::-1]
