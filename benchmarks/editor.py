"""The editor in a real window: what it adds to a tick, and how soon an edit or a scrub shows."""

import math
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import av
import numpy as np

from scene.app.live.commands import COMMANDS
from scene.app.live.session import Session
from scene.app.load.loader import Loader, read_document
from scene.editor.edits import arranging
from scene.render.window.window import Window

from .editing import crowded_scene

_TICK = 1 / 60


def report(folder: Path) -> Iterator[str]:
    loader = Loader(placeholders=True)
    project = loader.load(read_document(crowded_scene(folder, 100)))
    with closing(Window("benchmark", (1280, 800), 1)) as window:
        session = Session(loader, project, window, COMMANDS)
        session.loop.run = lambda tick, *_: _measure(session, tick, folder, lines)  # type: ignore[method-assign]
        lines: list[str] = []
        session.run(None)
    yield from lines


def _measure(
    session: Session, tick: Callable[[bool], None], folder: Path, lines: list[str]
) -> dict[str, object]:
    def ticks(count: int) -> float:
        spent = []
        for _ in range(count):
            began = time.perf_counter()
            tick(False)
            spent.append(time.perf_counter() - began)
            time.sleep(max(_TICK - spent[-1], 0))
        return 1000 * statistics.mean(spent)

    tick(True)
    session.clock.play()
    editor = session.show_editor(True)
    context = editor.context
    context.select(("objects", 3))
    ticks(30)
    space = editor.picture_space()
    session._picture_space = lambda: space  # type: ignore[method-assign]
    costs: dict[str, list[float]] = {"closed": [], "left alone": [], "in use": []}
    for state in list(costs) * 4:
        editor.show(state != "closed")
        editor._touched_at = math.inf if state == "in use" else 0
        costs[state].append(ticks(60))
    closed, alone, shown = map(statistics.median, costs.values())
    lines.append(
        f"100 objects: {closed:.1f} ms a tick, and the editor adds {alone - closed:.1f} ms, "
        f"or {shown - closed:.1f} ms while the mouse moves"
    )
    editor.show(True)
    edits: dict[str, Callable[[], object]] = {
        "move ten": lambda: context.set_each("position", dict.fromkeys(context.items, (1, 2, 0))),
        "align": lambda: context.align(0, 1),
        "group": context.group,
        "reorder": lambda: context.edit(
            arranging.moved(context.layout, context.items, None, None, 0)[0]
        ),
        "duplicate": context.duplicate,
        "copy and paste": lambda: (context.copy(), context.paste()),  # type: ignore[func-returns-value]
        "add text": lambda: context.add_plain("text"),
        "delete": context.delete,
    }
    for name, edit in edits.items():
        spent = []
        for _ in range(5):
            context.select(*(("objects", at) for at in range(5, 100, 10)))
            began = time.perf_counter()
            edit()
            tick(False)
            spent.append(time.perf_counter() - began)
            session.open_scene.undo()
            ticks(3)
        lines.append(
            f"{name}: drawn after {statistics.median(spent):.3f} s, at worst {max(spent):.3f} s"
        )
    lines.append(_scrubbing(session, tick, folder))
    return {}


def _scrubbing(session: Session, tick: Callable[[bool], None], folder: Path) -> str:
    session.open(read_document(_long_clip(folder / "scrub.mp4")))
    session.clock.pause()
    for _ in range(30):
        tick(False)
        time.sleep(_TICK)
    video, first, exact = session.step.object_streams.items[0].video, [], []
    assert video
    feed = video.feed
    for frame in (410, 130, 580, 40, 330, 240, 490, 200):
        before, began = feed.frame, time.perf_counter()
        session.clock.seek(frame / 30)
        while not feed.frame or feed.frame.number != frame:
            tick(False)
            if before is not None and feed.frame is not before:
                before = None
                first.append(time.perf_counter() - began)
            time.sleep(0.004)
        exact.append(time.perf_counter() - began)
    return (
        f"scrubbing 1080p with a keyframe in 250: a picture after {statistics.median(first):.3f} s "
        f"(at worst {max(first):.3f}), the exact one after {statistics.median(exact):.2f} s (at worst {max(exact):.2f})"
    )


def _long_clip(path: Path) -> Path:
    if not path.exists():
        blocks = (
            np.random.default_rng(0)
            .integers(0, 255, (135, 330, 3), np.uint8)
            .repeat(8, 0)
            .repeat(8, 1)
        )
        with av.open(str(path), "w") as container:
            stream = container.add_stream(
                "libx264", 30, {"preset": "veryfast", "g": "250", "sc_threshold": "0"}
            )
            stream.codec_context.width, stream.codec_context.height = 1920, 1080
            for number in range(600):
                picture = np.ascontiguousarray(blocks[:, number : number + 1920])
                container.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
            container.mux(stream.encode())
    return path
