"""What `match` adds to a live tick and to a render, at 720p."""

import json
import os
import shutil
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from scene.app.frame.step import FrameStep
from scene.app.live.clock import Clock
from scene.app.live.loop import Loop
from scene.app.load.loader import load_project
from scene.render import gl
from scene.render.host import headless_host

from .processes import ROOT, alphastage

_ASSETS = ROOT / "assets"
_CARD = {"card": {"image": _ASSETS / "business-card.jpg", "width": 0.09}}
_FLAME = {"video": _ASSETS / "flame.mp4", "height": 0.05, "billboard": True}
_SCENES = {
    "a standing clip": [{**_FLAME, "position": [0, 0, 0.02]}],
    "an opaque clip that covers the card": [
        {"video": _ASSETS / "sparks.mp4", "alpha": "opaque", "fit": "cover"}
    ],
    "a clip and a box": [
        {**_FLAME, "position": [0.02, 0, 0.02]},
        {"box": [0.02] * 3, "position": [-0.02, 0, 0.01]},
    ],
}


def report(folder: Path, rounds: int = 3) -> Iterator[str]:
    """Yields a line for each scene, over the simulator's footage of a card as a file."""
    footage, path = folder.absolute() / "card-720p.mp4", folder / "match.yaml"

    def write(**keys: object) -> Path:
        path.write_text(json.dumps({"anchors": _CARD, **keys}, default=str), encoding="utf-8")
        return path

    output = {"size": [1280, 720], "duration": 6}
    alphastage("render", write(background="simulator", output=output), "-o", footage)
    for name, objects in _SCENES.items():
        costs: tuple[list[list[float]], ...] = [], []
        for _ in range(rounds):
            for match in (False, True):
                card = [{"anchor": "card", "children": objects}]
                write(background=footage, match=match, objects=card)
                shutil.rmtree(os.environ["ALPHASTAGE_CACHE"], ignore_errors=True)
                cold, warm = (alphastage("render", path, "-o", folder / "m.mp4") for _ in "12")
                costs[match].append([_tick(path), cold.seconds, warm.seconds])
        plain, matched = ([*map(statistics.median, zip(*each, strict=True))] for each in costs)
        yield (
            f"{name}: a tick takes {plain[0]:.1f} ms, and {matched[0]:.1f} with match; a first render "
            f"takes {matched[1] / plain[1]:.2f} times as long, and a later one {matched[2] / plain[2]:.2f}"
        )


def _tick(path: Path) -> float:
    """Returns the mean milliseconds of the live ticks that draw, until the GPU has finished."""
    clock, loop, costs = Clock(), Loop(), list[float]()
    project = load_project(path)
    with closing(FrameStep(headless_host(), project, project.size, live=True)) as step:

        def tick(is_first: bool) -> None:
            started, now = time.perf_counter(), clock.now()
            step.advance(now, wait=is_first)
            draws = step.stage.has_changed
            step.stage.draw()
            gl.load(is_egl=headless_host().is_egl).Finish()
            if now > 5.5:
                loop.stop()
            elif draws and now > 1.5:
                costs.append(1000 * (time.perf_counter() - started))

        loop.run(tick, clock, step, None)
    return statistics.mean(costs)
