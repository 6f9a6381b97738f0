"""Every command and the Python API, on a small input and on one ten times its size, as whole processes."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from . import inputs
from .processes import ROOT, Cost, alphastage, run

_API = """
import scene, sys
with scene.load(sys.argv[1]) as renderer:
    for number in range(int(sys.argv[2])):
        renderer.frame(number / 30)
"""


def report(folder: Path, only: tuple[str, ...]) -> Iterator[str]:
    """Times each command, which starts from an empty cache, and is then run again."""
    yield "| seconds, first and again (MB) | small | ten times | \n| --- | --- | --- |"
    sizes = [_cases(folder.absolute() / f"commands-{times}", times) for times in (1, 10)]
    for name in (each for each in sizes[0] if not only or each.startswith(only)):
        cells = []
        for cases in sizes:
            shutil.rmtree(Path(os.environ["ALPHASTAGE_CACHE"], "results"), ignore_errors=True)
            first, again = cases[name](), cases[name]()
            cells.append(f"{first.seconds:.1f}, {again.seconds:.1f} ({first.megabytes:.0f})")
        yield f"| {name} | {' | '.join(cells)} |"


def _cases(folder: Path, times: int) -> dict[str, Callable[[], Cost]]:
    made, out = inputs.Inputs(folder, times), folder / "out"

    def command(*words: object, to: str = "") -> Callable[[], Cost]:
        def go() -> Cost:
            shutil.rmtree(out, ignore_errors=True)
            given = [each() if callable(each) else each for each in words]
            return alphastage(*given, *["-o", out / to] * bool(to))

        return go

    def scene(name: str, **keys: Callable[[], object]) -> Callable[[], Path]:
        def write() -> Path:
            path = folder / f"{name}.yaml"
            path.write_text(
                json.dumps({key: each() for key, each in keys.items()}, default=str),
                encoding="utf-8",
            )
            return path

        return write

    clips = scene("clips", objects=lambda: [{"video": made.packed()}])
    card = {"card": {"image": ROOT / "assets/card.jpg"}}
    prints = scene(
        "prints",
        background=made.desk,
        anchors=lambda: card,
        objects=lambda: [{"text": "A", "anchor": "card"}],
    )
    room = scene("room", background=made.room, anchors=lambda: {"ground": {"plane": "floor"}})
    face = scene("face", background=made.person, anchors=lambda: {"me": {"face": "nose"}})
    behind = scene(
        "behind", background=made.person, objects=lambda: [{"text": "A", "behind": "people"}]
    )
    texts = scene(
        "texts",
        objects=lambda: [
            {"text": f"Line {n} \u4f60\u597d", "position": [n % 5, n // 5 / 3, 0]}
            for n in range(10 * times)
        ],
    )
    return {
        "new": command("new", "business-card", out),
        "probe": command("probe", made.packed),
        "check": command("check", clips),
        "render to mp4": command("render", clips, to="o.mp4"),
        "render to WebM": command("render", made.packed, to="o.webm"),
        "render to GIF": command("render", clips, "--size", "640x360", to="o.gif"),
        "render to PNGs": command("render", made.packed, to="%03d.png"),
        "render a still of texts": command("render", texts, to="o.png"),
        "render a still of tracked footage": command("render", prints, to="o.png"),
        "render behind people": command("render", behind, to="o.mp4"),
        "track a print": command("track", prints, to="o.jsonl"),
        "track the room": command("track", room, to="o.jsonl"),
        "track a face": command("track", face, to="o.jsonl"),
        "pack a WebM": command("pack", made.webm, to="o.mp4"),
        "pack a green screen": command("pack", made.green, "--from", "chroma", to="o.mp4"),
        "pack a person": command("pack", made.person, "--from", "person", to="o.mp4"),
        "target": command("target", made.artwork),
        "marker": command("marker", 7, to="o.pdf"),
        "calibrate": command("calibrate", made.boards, to="lens.yml"),
        "collect": command("collect", clips, to="job.zip"),
        "export to XR-Frame": command("export", clips, "--to", "xr-frame", to="x"),
        "export to the web": command("export", clips, "--to", "web", to="w"),
        "serve, until it is ready": lambda: _until_served(clips()),
        "the API, every frame": lambda: run(sys.executable, "-c", _API, clips(), made.frames),
        "schema": command("schema"),
        "cameras": command("cameras"),
        "cache": command("cache"),
        "doctor": command("doctor"),
    }


def _until_served(scene: Path) -> Cost:
    started, words = (
        time.perf_counter(),
        [sys.executable, ROOT / "main.py", "serve", scene, "--host", "127.0.0.1", "--port", "0"],
    )
    with subprocess.Popen(
        list(map(str, words)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdout and process.stdout.readline()
        seconds = time.perf_counter() - started
        process.terminate()
        return Cost.of(seconds, os.wait4(process.pid, 0)[2])
