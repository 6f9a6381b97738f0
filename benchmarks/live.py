"""The live loop without a window: dropped frames, and what a tick costs."""

import json
import math
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from scene.app.frame.step import FrameStep
from scene.app.live.clock import Clock
from scene.app.live.loop import Loop
from scene.app.load.loader import load_project
from scene.render import gl
from scene.render.host import headless_host

from .clips import FPS, FRAMES, OUTPUT, grid_scene, lengthened, read_barcodes


def playing(clips: list[Path], seconds: float, *, loops: bool, decoding: float = 0) -> str:
    """A tick lasts until the GPU has drawn it. It is then read back, to see which frames it shows."""
    clips = clips if loops else [lengthened(each, seconds + 2) for each in clips]
    project = load_project(grid_scene(clips, clips[0].with_name("grid.yaml")))
    clock, times, costs, seen = Clock(), list[float](), list[float](), list[list[int]]()
    warm_up = math.inf if loops else 1
    with closing(FrameStep(headless_host(), project, OUTPUT, live=True)) as step:
        loop, cache = Loop(), step.object_streams.cache

        def tick(is_first: bool) -> None:
            nonlocal warm_up
            started, now = time.perf_counter(), clock.now()
            step.advance(now, wait=is_first)
            step.stage.draw()
            gl.load(is_egl=headless_host().is_egl).Finish()
            entries = cache.entries.values()
            if now > FRAMES / FPS and all(
                len(each.frames) >= len(each.reserved) for each in entries
            ):
                warm_up = min(warm_up, now)
            if now > warm_up + seconds:
                loop.stop()
            elif now > warm_up:
                times.append(now)
                costs.append(1000 * (time.perf_counter() - started))
                seen.append(read_barcodes(step.stage.target.read(), len(clips)))

        loop.run(tick, clock, step, None)
        kept = cache.reserved_bytes
    steps = np.diff(seen, axis=0) % FRAMES
    # Counted from the clock, so that a clip that stands still drops its frames too.
    due = len(clips) * (int(times[-1] * FPS) - int(times[0] * FPS))
    dropped = max(due - np.count_nonzero(steps), np.maximum(steps - 1, 0).sum())
    rates = np.count_nonzero(steps, axis=0) / seconds
    share = (
        f"the first passes took {warm_up:.0f} s; "
        if loops
        else f"{rates.sum() / decoding:.0%} of decoding alone, {rates.min():.1f} to {rates.max():.1f} a second each; "
    )
    return (
        f"{len(costs) / seconds:.1f} ticks a second, 99% under {np.percentile(costs, 99):.1f} ms; "
        f"{dropped} of {due} frames dropped ({100 * dropped / due:.2f}%); {share}{kept / 1e6:.0f} MB kept"
    )


def crowd(clip: Path, count: int = 200, ticks: int = 120) -> dict[str, float]:
    """Milliseconds of Python a tick for objects that share one clip, outside Panda3D's own draw."""

    def cards(turn: float = 0, **more: object) -> list[dict[str, object]]:
        return [
            {
                "video": str(clip.absolute()),
                "alpha": "right",
                "width": 0.1,
                "position": [n % 20 / 10 - 1, n // 20 / 10 - 0.5, -n / 1000],
                "rotation": [0, turn * (n % 7 - 3), 0],
                **more,
            }
            for n in range(count)
        ]

    def moving(z: float) -> dict[str, object]:
        keyframes = [{"time": 0, "position": [0, 0, z]}, {"time": 9, "position": [0.5, 0.25, z]}]
        return {"position": [0, 0, z], "keyframes": keyframes}

    still = {"position": [0, 0, 2]}
    scenes = {
        "still": (still, cards()),
        "the camera moves": (moving(2), cards()),
        "they all move": (still, [{**moving(0), "children": cards()}]),
        "billboards, and the camera moves": (moving(2), cards(billboard=True)),
        "each turned its own way, and the camera moves": (moving(2), cards(15)),
    }
    figures = {}
    for name, (camera, objects) in scenes.items():
        path = clip.with_name("crowd.yaml")
        path.write_text(json.dumps({"camera": camera, "objects": objects}), encoding="utf-8")
        with closing(FrameStep(headless_host(), load_project(path), OUTPUT)) as step:
            costs = []
            for tick in range(ticks):
                started = time.thread_time()
                step.advance(tick / FPS, wait=True)
                costs.append(time.thread_time() - started)
                step.stage.draw()
        figures[name] = 1000 * float(np.median(costs))
    return figures
