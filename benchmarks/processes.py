"""Whole processes, as a user starts them: their time and their peak memory. Needs `wait4`."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from .clips import OUTPUT, grid_scene, make_clips

ROOT = Path(__file__).parent.parent
# The clock starts once the first frame has been drawn and the sound card is open.
_TO_FIRST_FRAME = """
import os
from scene.__main__ import main
from scene.app.live.clock import Clock
Clock.play = lambda _: os._exit(0)
main()
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    cpu: float  # seconds

    @classmethod
    def of(cls, seconds: float, usage: Any) -> "Cost":
        unit = 1 if sys.platform == "darwin" else 1024
        return cls(seconds, usage.ru_maxrss * unit / 1e6, usage.ru_utime + usage.ru_stime)


def run(*command: object) -> Cost:
    started = time.perf_counter()
    with subprocess.Popen(
        [str(word) for word in command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise ChildProcessError(f"{command} failed")
    return Cost.of(time.perf_counter() - started, usage)


def alphastage(*arguments: object) -> Cost:
    return run(sys.executable, ROOT / "main.py", *arguments)


def startup() -> Iterator[str]:
    for name in ("scene.yaml", "examples/card.yaml"):
        times = sorted(
            run(sys.executable, "-c", _TO_FIRST_FRAME, ROOT / name).seconds for _ in range(9)
        )
        yield f"the first frame of {name}: {times[4]:.2f} s ({times[0]:.2f} to {times[-1]:.2f})"
    yield f"--help: {statistics.median(alphastage('--help').seconds for _ in range(9)):.2f} s"


def camera(folder: Path) -> str:
    """720p footage of the card stands in for a camera, and is tracked live."""
    footage, scene, stats = (folder / name for name in ("camera.mp4", "camera.yaml", "camera.json"))
    if not footage.exists():
        size = f"{OUTPUT[0]}x{OUTPUT[1]}"
        alphastage(
            "render",
            ROOT / "examples/empty-card.yaml",
            "-o",
            footage,
            "--size",
            size,
            "--duration",
            6,
        )
    clip = make_clips(folder, 1, OUTPUT)[0]
    data = {
        "background": footage.name,
        "anchors": {"card": {"image": str(ROOT / "assets/card.jpg"), "width": 0.09}},
        "objects": [{"name": "clip", "video": clip.name, "alpha": "right", "anchor": "card"}],
    }
    scene.write_text(json.dumps(data), encoding="utf-8")
    alphastage(scene, "--exit-after", 6, "--stats", stats)
    figures = json.loads(stats.read_text(encoding="utf-8"))
    seconds, backdrop = figures["seconds"], figures["backdrop"]
    return (
        f"{figures['ticks'] / seconds:.1f} ticks, {backdrop['shown'] / seconds:.1f} camera pictures and "
        f"{figures['clips']['clip']['shown'] / seconds:.1f} clip frames a second; "
        f"{backdrop['latency_ms']:.0f} ms from capture to drawn"
    )


def scaling(folder: Path, counts: tuple[int, ...]) -> Iterator[str]:
    """Times `render` of 2 s for each count, and of ten times as long for the first."""
    # A child inherits its parent's peak memory, so the clips are made elsewhere.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(make_clips, folder, max(counts)).result()
    for count, seconds in (*((count, 2) for count in counts), (counts[0], 20)):
        scene = grid_scene(make_clips(folder, count), folder / "grid.yaml")
        cost = alphastage("render", scene, "-o", folder / "grid.mp4", "--duration", seconds)
        yield f"{count} clips for {seconds} s: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB"
