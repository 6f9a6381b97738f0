"""The CPU time of an edit: from the operations to a stage that is ready to draw."""

import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from scene.app.frame.step import FrameStep
from scene.app.live.open_scene import OpenScene
from scene.app.load.loader import Loader, read_document
from scene.editor.edits import changes
from scene.render.host import headless_host

from .processes import ROOT

_ENTRY = """\
  - name: object {number}  # a comment
    {kind}: {path}
    width: 0.1
    position: [{x:.2f}, {y:.2f}, {z:.2f}]
    rotation: [0, 0, {number}]
"""


def crowded_scene(folder: Path, count: int) -> Path:
    sources = [("video", "flame.mp4"), ("image", "card.jpg"), ("image", "brazier.png")]
    entries = [
        _ENTRY.format(
            number=n,
            kind=kind,
            path=ROOT / "assets" / name,
            x=n % 50 / 8,
            y=n // 50 / 8,
            z=n % 7 / 9,
        )
        for n, (kind, name) in zip(range(count), sources * count, strict=False)
    ]
    (path := folder / "editing.yaml").write_text("objects:\n" + "".join(entries), encoding="utf-8")
    return path


def moves(folder: Path, count: int) -> Iterator[str]:
    path, loader = crowded_scene(folder, count), Loader()
    with (
        closing(OpenScene(loader, loader.load(read_document(path)), lambda *_: None)) as opened,
        closing(FrameStep(headless_host(), opened.project, (1280, 720), live=True)) as step,
    ):
        step.picture_at(0)
        for moved in (1, 10):
            edits, shows = [], []
            for turn in range(7):
                started = time.process_time()
                items = opened.project.items[:: count // moved]
                place = {"position": (moved, turn, 0)}
                assert opened.edit(
                    [op for item in items for op in changes.object_values(item, place, 0)]
                )
                edits.append(time.process_time() - started)
                step.load(opened.project)
                step.advance(0, wait=True)
                shows.append(time.process_time() - started)
                step.stage.draw()
            edit, show = map(statistics.median, (edits, shows))
            yield f"{count} objects, moving {moved}: {edit:.3f} s to edit and load, {show:.3f} s until ready to draw"
