"""Loops, seeks, reloads, tracks and unplugs the camera in the real window, and fails if anything grows.

It asks /proc and glibc, so it is for Linux. With no desktop, run it under xvfb-run.
"""

import os

from scene.system.threads.policy import apply_thread_policy

apply_thread_policy()
os.environ.setdefault("ALPHASTAGE_SOUND", "null")

import ctypes
import errno
import itertools
import json
import random
import shutil
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, redirect_stderr
from pathlib import Path
from typing import Any, NamedTuple, Self
from unittest import mock

import av
import click
import cv2
import numpy as np

from scene.app.live.commands import COMMANDS
from scene.app.live.session import Session
from scene.app.load.artwork import load_artwork
from scene.app.load.loader import Loader, read_document
from scene.media.audio.sound import RATE
from scene.media.decode import webcam
from scene.media.encode.encoder import Encoder, h264
from scene.media.models.write.glb import write_glb
from scene.model.geometry.body import head_model
from scene.render.window.window import NoDisplayError, Window
from scene.tracking.simulator.film import Simulator
from scene.tracking.simulator.paths import Orbit
from scene.tracking.simulator.plan import FilmPlan, Print, Spread

ROOT = Path(__file__).parent.parent
CARD = ROOT / "assets" / "card.jpg"
CARD_WIDTH = 0.09
FPS = 30
CLIP_FRAMES = 10
CLIP_SIZE = (320, 120)
CAMERA_SIZE = (480, 270)
CAMERA_FPS = 15
# Shaders, fonts and the allocator's arenas are all made during the first cycles.
WARM_UP = 2
STEADY_TICKS = 8
PATIENCE = 30


class Sample(NamedTuple):
    resident_mb: float
    heap_mb: float
    threads: int
    files: int
    textures: int
    buffers: int


# Resident memory moves in steps of up to 32 MB as malloc keeps what was freed, so the heap in use is
# the finer check.
ALLOWED = Sample(resident_mb=40, heap_mb=4, threads=0, files=0, textures=0, buffers=0)
# For the first dozen cycles malloc's arenas are still filling, and the heap may take one more step.
SHORT_RUN = 30
ALLOWED_IN_A_SHORT_RUN = ALLOWED._replace(resident_mb=150, heap_mb=12)


class Heap(ctypes.Structure):
    """glibc's struct mallinfo2."""

    _fields_ = [
        ("_before", ctypes.c_size_t * 4),
        ("mapped", ctypes.c_size_t),
        ("_between", ctypes.c_size_t * 2),
        ("in_use", ctypes.c_size_t),
        ("_after", ctypes.c_size_t * 2),
    ]


class Camera:
    """Stands in for the container that FFmpeg opens on a device, and plays a file through it."""

    def __init__(self, path: Path, plugged: threading.Event) -> None:
        if not plugged.is_set():
            raise webcam.CameraMissingError("plug one in")
        self._plugged = plugged
        self._container = av.open(str(path))
        self.streams = self._container.streams

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    def decode(self, video: int) -> Iterator[av.VideoFrame]:
        while True:
            for frame in self._container.decode(video=video):
                time.sleep(1 / CAMERA_FPS)
                if not self._plugged.is_set():
                    raise OSError(errno.ENODEV, "No such device")
                yield frame
            self._container.seek(0)


def write_clip(path: Path, pictures: Iterable[Any], size: tuple[int, int], sound: bool) -> None:
    encoder = Encoder(path, h264(preset="ultrafast", g="5"), size, FPS, sound=sound)
    for number, picture in enumerate(pictures):
        encoder.add_picture(av.VideoFrame.from_ndarray(cv2.resize(picture, size), "gray"), number)
        encoder.add_sound(np.full((RATE // FPS, 2), 0.01, np.float32))
    encoder.finish()


def write_files(folder: Path) -> None:
    rng = np.random.default_rng(0)
    for name in ("steady", "guest", "master"):
        clouds = rng.integers(60, 255, (CLIP_FRAMES, 6, 16), np.uint8)
        write_clip(folder / f"{name}.mp4", clouds, CLIP_SIZE, sound=True)
    shutil.copy(folder / "master.mp4", folder / "exported.mp4")
    for source in (CARD, ROOT / "assets/music.mp3", ROOT / "examples/ripple.js"):
        shutil.copy(source, folder)
    (folder / "head.glb").write_bytes(write_glb(head_model(), []).data)
    card, path = (
        Print(load_artwork(CARD, CARD_WIDTH, strict=False)),
        Orbit(False, 48, distance=0.16),
    )
    filming = Simulator(FilmPlan("table", (960, 540), (Spread((card,), path),)))
    there_and_back = (filming.frame(abs(number))[0] for number in range(-10, 10))
    write_clip(folder / "camera.mp4", there_and_back, CAMERA_SIZE, sound=False)


def scene_text(cycle: int, *, has_guests: bool) -> str:
    """Returns the scene with or without its guests.

    The guests need decoders, sounds, textures, buffers and trackers that the other version frees.
    """
    clip = {"anchor": "card", "alpha": "right", "width": 0.08, "position": [0, 0, 0.01]}
    objects: list[dict[str, Any]] = [
        {**clip, "name": "steady", "video": "steady.mp4", "rotation": [0, 0, cycle % 360]},
        {**clip, "name": "exported", "video": "exported.mp4", "rotation": [90, 0, 0]},
    ]
    anchors: dict[str, Any] = {"card": {"image": CARD.name, "width": CARD_WIDTH}}
    if has_guests:
        anchors |= {"ground": {"plane": "floor"}, "me": {"face": "nose"}, "it": {"hand": "palm"}}
        objects += [
            {"anchor": "card", "text": f"Cycle {cycle} \u4f60\u597d", "behind": "people"},
            {"anchor": "card", "model": "head.glb", "scale": 0.1, "motion": "spin"},
            {"anchor": "card", "image": CARD.name, "width": 0.02, "effect": "ripple.js"},
            {"audio": "music.mp3"},
            {**clip, "name": "guest", "video": "guest.mp4", "rotation": [90, 0, 0], "shadow": True},
            {"anchor": "card", "image": CARD.name, "width": 0.01},
            {"anchor": "card", "box": [0.02, 0.02, 0.01 + cycle / 1e5]},
        ]
    return json.dumps({"background": "webcam:0", "anchors": anchors, "objects": objects}, indent=1)


def until(condition: Callable[[], object], what: str) -> Iterator[None]:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise click.ClickException(f"Gave up waiting for {what}.")
        yield


class Endurance(Session):
    """A session that takes one step of its script after each tick, and waits for the step's effect."""

    def __init__(
        self, path: Path, window: Window, plugged: threading.Event, goes_on: Callable[[int], bool]
    ) -> None:
        loader = Loader(placeholders=True)
        super().__init__(loader, loader.load(read_document(path)), window, COMMANDS)
        self.samples: list[Sample] = []
        self._heap = ctypes.CFUNCTYPE(Heap)(("mallinfo2", ctypes.CDLL(None)))
        self._path = path
        self._plugged = plugged
        self._random = random.Random(0)
        self._script = self._cycles(goes_on)
        # The readout keeps the panel of messages up, whose texture would otherwise come and go.
        self.stats.is_shown = True

    def _tick(self, is_first: bool) -> None:
        super()._tick(is_first)
        next(self._script, None)

    def _cycles(self, goes_on: Callable[[int], bool]) -> Iterator[None]:
        for cycle in itertools.takewhile(goes_on, itertools.count()):
            yield from self._lose_and_find_the_camera()
            yield from self._reload(scene_text(cycle, has_guests=True))
            self.show_editor(True)
            yield from self._seek()
            self.show_editor(False)
            yield from self._overwrite_a_clip()
            yield from self._reload(scene_text(cycle, has_guests=False))
            yield from self._show_frames(CLIP_FRAMES + 1)
            yield from self._sample_at_rest()
        self.loop.stop()

    def _lose_and_find_the_camera(self) -> Iterator[None]:
        step = self.step
        self._plugged.clear()
        yield from until(lambda: "not found" in (step.backdrop.problem or ""), "the camera to go")
        plugged_at = time.monotonic()
        self._plugged.set()
        yield from until(lambda: step.backdrop.captured_at > plugged_at, "the camera's picture")
        yield from until(lambda: step.tracking and step.tracking.tracked.anchors, "the card")

    def _reload(self, text: str) -> Iterator[None]:
        self._path.write_text(text, encoding="utf-8")
        yield from until(lambda: self.step.project.document.text == text, "the edited scene")

    def _seek(self) -> Iterator[None]:
        for _ in range(3):
            self.clock.seek(self._random.uniform(0, 600))
            yield from self._show_frames(2)

    def _overwrite_a_clip(self) -> Iterator[None]:
        def asset() -> object:
            return next(item.asset for item in self.step.project.items if item.name == "exported")

        before = asset()
        shutil.copy(self._path.with_name("master.mp4"), self._path.with_name("exported.mp4"))
        yield from until(lambda: asset() is not before, "the overwritten clip")

    def _show_frames(self, count: int) -> Iterator[None]:
        def shown(name: str) -> int:
            return self.step.object_streams.counts()[name]["shown"]

        wanted = {name: shown(name) + count for name in self.step.object_streams.counts()}
        yield from until(lambda: all(shown(name) >= wanted[name] for name in wanted), "frames")

    def _sample_at_rest(self) -> Iterator[None]:
        """Samples while paused, as a playing decoder closes its file and threads each time round."""
        self.clock.pause()
        self.clock.seek(0)
        counts: list[object] = []

        def is_steady() -> bool:
            counts.append(self._sample()[2:])
            return counts[-STEADY_TICKS:] == [counts[-1]] * STEADY_TICKS

        yield from until(is_steady, "the counts to settle")
        self.samples.append(self._sample())
        self.clock.play()

    def _sample(self) -> Sample:
        host, process = self.window.host, Path("/proc/self")
        pages = int((process / "statm").read_text().split()[1])
        heap = self._heap()
        return Sample(
            pages * os.sysconf("SC_PAGE_SIZE") / 1e6,
            (heap.mapped + heap.in_use) / 1e6,
            len(list((process / "task").iterdir())),
            len(list((process / "fd").iterdir())),
            host.gsg.get_prepared_objects().get_num_prepared_textures(),
            host.engine.get_num_windows(),
        )


def grown(samples: Sequence[Sample]) -> list[str]:
    """Returns the measures that stay above the first third's median for the whole of the last third."""
    third = max(len(samples) // 3, 2)  # One sample may catch a texture on its way out.
    allowance = ALLOWED_IN_A_SHORT_RUN if len(samples) < SHORT_RUN else ALLOWED
    return [
        name
        for name, allowed, *values in zip(Sample._fields, allowance, *samples, strict=True)
        if min(values[-third:]) > statistics.median_high(values[:third]) + allowed
    ]


def table(samples: Sequence[Sample]) -> Iterator[str]:
    yield f"{'cycle':>6}" + "".join(f"{name:>13}" for name in Sample._fields)
    for index in np.unique(np.linspace(0, len(samples) - 1, 11).round().astype(int)):
        values = "".join(f"{round(value, 1):>13}" for value in samples[index])
        yield f"{index + WARM_UP + 1:>6}{values}"


@contextmanager
def quietly(log: Path) -> Iterator[None]:
    """Shows the window's messages only on a failure, which includes a thread's exception."""
    try:
        with log.open("w", encoding="utf-8") as file, redirect_stderr(file):
            yield
    except click.ClickException:
        click.echo(log.read_text(encoding="utf-8")[-1000:], err=True)
        raise
    if report := log.read_text(encoding="utf-8").partition("Traceback")[2]:
        raise click.ClickException(f"A thread failed {report[:3000]}")


@click.command(help=__doc__)
@click.option("--minutes", default=20.0, show_default=True)
@click.option("--cycles", type=click.IntRange(WARM_UP + 2), help="Count cycles instead of minutes.")
def main(minutes: float, cycles: int | None) -> None:
    deadline, plugged = time.monotonic() + 60 * minutes, threading.Event()

    def goes_on(cycle: int) -> bool:
        return cycle < cycles if cycles else cycle < WARM_UP + 2 or time.monotonic() < deadline

    try:
        window = Window("endurance", CAMERA_SIZE)
    except NoDisplayError as error:
        raise click.ClickException("There is no display; run this under xvfb-run.") from error
    with (
        closing(window),
        tempfile.TemporaryDirectory() as folder,
        mock.patch.multiple(
            webcam,
            open_camera=lambda _: Camera(Path(folder, "camera.mp4"), plugged),
            RETRY_SECONDS=0.05,
        ),
    ):
        write_files(Path(folder))
        path = Path(folder, "scene.yaml")
        path.write_text(scene_text(0, has_guests=False), encoding="utf-8")
        live = Endurance(path, window, plugged, goes_on)
        with quietly(Path(folder, "messages.txt")):
            figures = live.run(None)
        click.echo(
            f"{window.host.renderer}: {len(live.samples)} cycles, "
            f"{figures['ticks']} ticks, {figures['seconds']:.0f} s"
        )
    samples = live.samples[WARM_UP:]
    if len(samples) < 2:
        raise click.ClickException("It was stopped too early to tell.")
    click.echo("\n".join(table(samples)))
    if names := grown(samples):
        raise click.ClickException(f"These grew: {', '.join(names)}.")
    click.echo("Nothing grew.")


if __name__ == "__main__":
    main()
