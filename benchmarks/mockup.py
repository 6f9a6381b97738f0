"""What the simulator costs: each frame in each place, and a long book."""

import json
import time
from collections.abc import Iterator
from pathlib import Path

from scene.app.load.loader import load_project
from scene.app.load.tracked_footage import TrackedFootage
from scene.media.paint.patterns import placeholder_print
from scene.model.project import Project

from .processes import ROOT

_SIZES = (960, 540), (1920, 1080), (3840, 2160)
_PAGES = 50


def _project(folder: Path, place: str, anchors: dict[str, dict[str, object]]) -> Project:
    path = folder / "mockup.yaml"
    path.write_text(json.dumps({"background": {"simulator": place}, "anchors": anchors}))
    return load_project(path)


def frames(folder: Path) -> Iterator[str]:
    card: dict[str, object] = {"image": str(ROOT / "assets/card.jpg"), "width": 0.09}
    for place in ("table", "wall", "room"):
        project = _project(folder, place, {"it": {"plane": "floor"} if place == "room" else card})
        for size in _SIZES:
            footage = project.with_output(size=size).backdrop
            film = footage.clip.generate if footage else None
            assert film
            started = time.process_time()
            film(0)
            painted, numbers = time.process_time(), range(0, 360, 12)
            for number in numbers:
                film(number)
            each = 1000 * (time.process_time() - painted) / len(numbers)
            yield f"{place} at {size[0]}x{size[1]}: {each:.0f} ms a frame, {painted - started:.1f} s for the first"


def book(folder: Path) -> Iterator[str]:
    anchors: dict[str, dict[str, object]] = {}
    for page in range(_PAGES):
        placeholder_print(page).save(folder / f"page-{page}.png")
        anchors[f"page {page}"] = {"image": f"page-{page}.png", "width": 0.2}
    project, started = _project(folder, "table", anchors), time.process_time()
    found = {name for frame in TrackedFootage(project).frames for name in frame.anchors}
    spent = time.process_time() - started
    yield f"{len(found)} of {_PAGES} pages found in {project.duration:.0f} s of footage, tracked in {spent:.0f} s"
