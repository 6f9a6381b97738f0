"""A book of fifty pages, each with a 720p clip, its sound and four texts. It asks /proc, so it is for Linux.

Each window is a process of its own, which this module also is: `python -m benchmarks.book SCENE SECONDS`.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest import mock

from scene.app.live.commands import COMMANDS
from scene.app.live.session import Session
from scene.app.load.loader import Loader, parse_background, read_document
from scene.media.decode import webcam
from scene.render.window.window import Window
from scene.tracking.planar.tracker import Tracker

from . import endurance
from .processes import alphastage

PAGES, PRINT_SIZE, SIZE = 50, (800, 600), (1280, 720)
# The reader turns five pages, opens the book much further on, and turns one more.
_READ, _SECONDS_A_PAGE = (1, 2, 3, 4, 5, 6, 37, 38), 2
_WINDOWS = {
    "the simulator": ("pictures", "simulator"),
    "the simulator, from a PDF": ("pdf", "simulator"),
    "footage": ("pictures", "footage.mp4"),
    "a webcam": ("pictures", "webcam"),
    "a plain colour": ("pictures", "#202028"),
    "the editor over a plain colour": ("pictures", "#202028", "editor"),
}


def report(folder: Path, parts: Sequence[str]) -> Iterator[str]:
    folder = folder.resolve() / "book"
    if not (folder / "footage.mp4").exists():
        # A child inherits its parent's peak memory, so the files are made elsewhere.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(_write, folder).result()
    for name, (kind, *settings) in _WINDOWS.items():
        if not parts or any(part in name for part in parts):
            scene = folder / kind / "book.yaml"
            with tempfile.TemporaryDirectory() as cache:
                for state in ("cold", "warm"):
                    yield f"{name}, {state}: {_window(scene, settings, cache)}"
    scene, footage = folder / "pictures" / "book.yaml", ("--background", folder / "footage.mp4")
    commands = {
        "check": (),
        "track": (*footage, "-o", folder / "poses.jsonl"),
        "render": (*footage, "-o", folder / "out.mp4"),
    }
    for name, arguments in commands.items():
        if not parts or name in parts:
            cost = alphastage(name, scene, *arguments)
            yield f"{name}: {cost.cpu:.1f} s of CPU, {cost.megabytes:.0f} MB"


def _write(folder: Path) -> None:
    book, media = (import_module(f"tests.support.{name}") for name in ("book", "media"))
    clip = {"size": SIZE, "frames": 60, "fps": 30, "sound": True, "noise": 6}
    for kind in ("pictures", "pdf"):
        options = {"texts": 4, "print_size": PRINT_SIZE, "pdf": kind == "pdf", "clip": clip}
        book.write_book(folder / kind, PAGES, **options)
    pages = [book.film_page(page, PRINT_SIZE, size=SIZE) for page in _READ]
    frames = [each for each in pages for _ in range(endurance.CAMERA_FPS * _SECONDS_A_PAGE)]
    media.write_clip(folder / "footage.mp4", frames, endurance.CAMERA_FPS, options={"crf": "20"})


def _window(scene: Path, settings: Sequence[str], cache: str) -> str:
    seconds, started = len(_READ) * _SECONDS_A_PAGE, time.time()
    command = [sys.executable, "-m", __name__, *map(str, (scene, seconds, started)), *settings]
    variables = os.environ | {"ALPHASTAGE_CACHE": cache}
    return subprocess.run(
        command, env=variables, check=True, stdout=subprocess.PIPE
    ).stdout.decode()


class _Measured(Session):
    """A session that notes the cost of each tick, and the most that it ever holds."""

    def measure(self, seconds: float, started: float, *, is_editing: bool) -> dict[str, Any]:
        self._started, self._costs, self._pages = started, list[float](), set[str]()
        self._figures: dict[str, float] = {}
        self._opens_editor = is_editing
        ticks = self.run(seconds)["ticks"]
        return self._figures | {
            "ticks a second": ticks / seconds,
            "a tick's CPU time, ms": 1000 * statistics.median(self._costs),
            "pages found": len(self._pages),
        }

    def _tick(self, is_first: bool) -> None:
        before = time.thread_time()
        super()._tick(is_first)
        self._costs.append(time.thread_time() - before)
        figures, process = self._figures, Path("/proc/self")
        if is_first:
            figures["first frame, s"] = time.time() - self._started
            figures["its CPU time, s"] = time.process_time()
            if self._opens_editor:
                self.show_editor(True)
        if present := self.step.timeline.director.present:
            figures.setdefault("first page found, s", time.time() - self._started)
            self._pages |= present
        if len(self._costs) % 10 == 1:
            held = {
                "decoders": sum(
                    each.name.startswith("decode clip") for each in threading.enumerate()
                ),
                "threads": len(list((process / "task").iterdir())),
                "files": len(list((process / "fd").iterdir())),
                "textures": self.window.host.gsg.get_prepared_objects().get_num_prepared_textures(),
                "MB": int((process / "statm").read_text().split()[1])
                * os.sysconf("SC_PAGE_SIZE")
                / 1e6,
            }
            figures |= {name: max(count, figures.get(name, 0)) for name, count in held.items()}


def _main(path: str, seconds: str, started: str, background: str, editor: str = "") -> None:
    footage, plugged = Path(path).parents[1] / "footage.mp4", threading.Event()
    plugged.set()
    backdrop = str(footage) if background == footage.name else background
    loader = Loader(parse_background(backdrop), placeholders=True)
    with (
        closing(Window("book", SIZE)) as window,
        mock.patch.object(webcam, "open_camera", lambda _: endurance.Camera(footage, plugged)),
    ):
        session = _Measured(loader, loader.load(read_document(Path(path))), window, COMMANDS)
        figures = session.measure(float(seconds), float(started), is_editing=bool(editor))
    project = session.open_scene.project
    for finder in Tracker(project.targets_by_anchor).finders.values() if project.is_tracked else ():
        _ = finder.sift, finder.orb  # The next run is warm, however far this one got.
    print(json.dumps({name: round(value, 1) for name, value in figures.items()}), end="")


if __name__ == "__main__":
    _main(*sys.argv[1:])
