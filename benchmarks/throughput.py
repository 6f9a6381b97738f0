"""A new frame from every clip on every tick: us, Panda3D's MovieTexture, and decoding alone."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import av

from scene.app.frame.step import FrameStep
from scene.app.load.loader import load_project
from scene.media.decode.clips import decoder_threads, read_pictures
from scene.model.timing.timeline import Timeline
from scene.render.host import headless_host

from .clips import FPS, FRAMES, OUTPUT, grid_scene, read_barcodes
from .movie_stage import MovieStage

_WARM_UP = 12


class Rate(NamedTuple):
    ticks: float  # a second
    cpu: float  # milliseconds a tick, of all threads
    main: float  # of the drawing thread alone

    def __str__(self) -> str:
        return f"{self.ticks:.1f} ({self.cpu:.0f} ms of CPU a tick, {self.main:.0f} on the main thread)"


def _timed(ticks: int, work: Callable[[], object]) -> Rate:
    clocks = time.perf_counter, time.process_time, time.thread_time
    started = [clock() for clock in clocks]
    work()
    wall, cpu, main = (
        1000 * (clock() - at) / ticks for clock, at in zip(clocks, started, strict=True)
    )
    return Rate(1000 / wall, cpu, main)


def _rate(ticks: int, show: Callable[[int], object]) -> Rate:
    for tick in range(_WARM_UP):
        show(tick)
    return _timed(ticks, lambda: deque(map(show, range(_WARM_UP, _WARM_UP + ticks)), 0))


def ours(clips: list[Path], ticks: int) -> Rate:
    """Every tick is read back, and every clip's barcode checked."""
    project = load_project(grid_scene(clips, clips[0].with_name("grid.yaml")))
    with closing(FrameStep(headless_host(), project, OUTPUT, span=0)) as step:

        def show(tick: int) -> None:
            seen = read_barcodes(step.picture_at(tick / FPS), len(clips))
            if seen != [tick % FRAMES] * len(clips):
                raise AssertionError(f"tick {tick} showed frames {seen}")

        return _rate(ticks, show)


def movie_texture(clips: list[Path], ticks: int) -> Rate:
    """MovieTexture does not wait for its frame, so a tick ends when the barcodes are right."""
    project = load_project(grid_scene(clips, clips[0].with_name("grid.yaml")))
    stage = MovieStage(headless_host(), clips, Timeline(project))

    def show(tick: int) -> None:
        stage.seek((tick % FRAMES + 0.5) / FPS)
        deadline = time.perf_counter() + 20
        while read_barcodes(stage.draw(), len(clips)) != [tick % FRAMES] * len(clips):
            if time.perf_counter() > deadline:
                raise AssertionError(f"MovieTexture never showed frame {tick}")

    # It never shows a clip's last few frames, so it is spared the loop point.
    return _rate(min(ticks, FRAMES - 2 * _WARM_UP), show)


def decoding(clips: list[Path], ticks: int) -> Rate:
    """Times decoding alone, with the same threads as ours."""

    def decode(path: Path) -> None:
        left = ticks
        while left:
            with av.open(str(path)) as container:
                stream = container.streams.video[0]
                stream.thread_count, stream.thread_type = decoder_threads(len(clips)), "AUTO"
                left -= sum(1 for _ in zip(range(left), container.decode(stream), strict=False))

    with ThreadPoolExecutor(len(clips)) as pool:
        return _timed(ticks, lambda: list(pool.map(decode, clips)))


def real(path: Path, ticks: int = 90) -> tuple[float, float]:
    """The rates of reading a clip's frames alone, and of drawing each into the output, with none kept."""
    project = load_project(path).with_output(size=OUTPUT)
    clip = next(item.asset.clip for item in project.items if item.asset)
    started = time.perf_counter()
    with closing(read_pictures(clip, 0, decoder_threads(1))) as pictures:
        reading = sum(1 for _ in islice(pictures, ticks)) / (time.perf_counter() - started)
    with closing(FrameStep(headless_host(), project, OUTPUT, span=0)) as step:
        return reading, _rate(ticks, lambda tick: step.picture_at(tick / clip.times.fps)).ticks
