"""Turns any transparent source into packed H.264 that phones play."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise, takewhile
from pathlib import Path

import av
import cv2
import numpy as np

from scene.media.alpha.metadata import make_vap_box, own_tag
from scene.media.alpha.unpack import unpack
from scene.media.alpha.unpremultiply import straight_bytes, to_bytes
from scene.media.audio.sound import RATE, Sound
from scene.media.decode.clips import read_pictures
from scene.media.decode.containers import open_container
from scene.media.decode.frames import plane_array
from scene.media.report.phone_limits import phones_decode
from scene.model.errors import FileError
from scene.model.timing.playback import Playback
from scene.model.video.alpha_layout import Asset, Rect, halves
from scene.model.video.clip import FrameTimes, Picture
from scene.model.video.colour import Encoding, Pixels
from scene.system.files.atomic_write import staged
from scene.system.terminal.progress import Progress, silently

from .encoder import Encoder, Recipe, exact_rate, h264
from .writer import even
from .yuva import BLACK, NEUTRAL, Yuva, direct_reader

DEFAULT_CRF = 16
_VAP_GAP = 4
_SIZE_ATTEMPTS = 4
_MIN_BIT_RATE = 12_000

# Changes a premultiplied frame before it is packed.
Retouch = Callable[[Pixels, int, Picture], Pixels]


@dataclass(frozen=True)
class Plan:
    """Where everything goes in the packed frame."""

    layout: str  # a side, "vap", or "opaque" for no matte
    content: tuple[int, int]
    frame: tuple[int, int]
    colour: Rect
    matte: Rect | None


def plan(size: tuple[int, int], layout: str, longest: int | None = None) -> Plan:
    """The largest frame, up to the content's own size, that phones decode."""
    # Rounded down, since an odd side is padded.
    scale = min(longest // 2 * 2 / max(size), 1) if longest else 1.0
    while True:
        content = max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)
        made = _arrange(content, layout)
        if phones_decode(made.frame):
            return made
        scale *= 0.995


def _arrange(content: tuple[int, int], layout: str) -> Plan:
    # Even halves keep any chroma sample from spanning the split.
    width, height = even(content)
    if layout == "opaque":
        return Plan(layout, content, (width, height), Rect(0, 0, width, height), None)
    if layout != "vap":
        frame = (2 * width, height) if layout in ("right", "left") else (width, 2 * height)
        return Plan(layout, content, frame, *halves(*frame, layout))
    x, y = (width + _VAP_GAP, 0) if width < height else (0, height + _VAP_GAP)
    frame = -(-(x + width) // 16) * 16, -(-(y + height) // 16) * 16
    return Plan(layout, content, frame, Rect(0, 0, *content), Rect(x, y, *content))


def packed_frame(content: Yuva, made: Plan) -> av.VideoFrame:
    """`content` is subsampled, and has even sides."""
    frame = av.VideoFrame(*made.frame, "yuv420p")
    luma, blue, red = (plane_array(plane, 8) for plane in frame.planes)
    luma[:], blue[:], red[:] = BLACK, NEUTRAL, NEUTRAL
    parts = [(luma, made.colour, content.luma, 1)]
    parts += [(blue, made.colour, content.blue, 2), (red, made.colour, content.red, 2)]
    if made.matte:
        matte = cv2.convertScaleAbs(content.alpha, alpha=219 / 255, beta=BLACK)
        parts.append((luma, made.matte, matte, 1))
    for plane, rect, pixels, step in parts:
        left, top = (each // step for each in rect.whole()[:2])
        if made.layout == "vap":
            # The edge is repeated into the gap, so that filtering finds nothing else there.
            pixels = np.pad(pixels, (0, 2 // step), "edge")
        place = plane[top : top + pixels.shape[0], left : left + pixels.shape[1]]
        place[:] = pixels[: place.shape[0], : place.shape[1]]
    return frame


@dataclass(frozen=True)
class Packer:
    asset: Asset
    plan: Plan
    crf: float = DEFAULT_CRF
    max_bytes: int | None = None
    progress: Progress = silently
    retouch: Retouch | None = None
    cut: Playback | None = None  # its trim and speed are baked in
    volume: float = 1.0

    @cached_property
    def _playback(self) -> Playback:
        return self.cut or Playback(self.asset.clip.times)

    @cached_property
    def _times(self) -> FrameTimes:
        times, cut = self.asset.clip.times, self._playback
        starts = [
            max(each - cut.start, 0) / cut.speed for each in times.starts[cut.first : cut.last + 1]
        ]
        return (
            FrameTimes(starts, (cut.end - cut.start) / cut.speed, times.fps * cut.speed)
            if self.cut
            else times
        )

    def write(self, output: Path) -> None:
        clip = self.asset.clip
        with (
            staged(output) as draft,
            closing(Sound(clip.sound)) if clip.sound and self.volume else nullcontext() as sound,
        ):
            recipe = self._recipe(crf=f"{self.crf:g}")
            if self.max_bytes is None:
                self._encode(draft, recipe, self._frames(), sound, "packing")
                return
            # Unpacking is the slow part, so it is done once, into a lossless file.
            master = draft.with_name("master.mp4")
            lossless = replace(recipe, options={"qp": "0", "preset": "ultrafast"})
            self._encode(master, lossless, self._frames(), None, "unpacking")
            self._encode(draft, recipe, _decoded(master), sound, "packing")
            budget = 0.97 * self.max_bytes * 8 / self._times.duration
            sound_rate = int(np.clip(budget / 8, 32_000, 128_000)) if sound else 0
            rate = budget - sound_rate
            for _ in range(_SIZE_ATTEMPTS):
                if draft.stat().st_size <= self.max_bytes or rate < _MIN_BIT_RATE:
                    break
                for stage in ("pass1", "pass2"):
                    log = str(draft.with_name("x264.log"))
                    recipe = self._recipe(b=str(int(rate)), flags=f"+{stage}", stats=log)
                    recipe = replace(recipe, sound_bit_rate=sound_rate)
                    self._encode(draft, recipe, _decoded(master), sound, f"fitting ({stage})")
                rate -= (draft.stat().st_size - 0.96 * self.max_bytes) * 8 / self._times.duration
            if draft.stat().st_size > self.max_bytes:
                reason = f"the clip does not fit in {self.max_bytes} bytes"
                raise FileError(output, f"{reason}; allow more, or shrink it with --max-side")

    def _recipe(self, **rate: str) -> Recipe:
        keyframes = str(max(round(2 * self._times.fps), 1))
        # Without this, the same frames do not always give the same file on a CPU with AVX-512.
        steady = {"x264-params": "cpu-independent=1"}
        recipe = h264(preset="medium", profile="high", g=keyframes, **steady, **rate)
        return replace(recipe, matrix=self._matrix)

    @property
    def _matrix(self) -> str:
        """VAP's own tool writes BT.601, so that is what its players are tested with."""
        return "bt601" if self.plan.layout == "vap" else "bt709"

    def _frames(self) -> Iterator[av.VideoFrame]:
        # The plain layouts hold straight colour, and VAP premultiplied, as its players expect.
        is_straight, encoding = self.plan.layout != "vap", Encoding(self._matrix)
        direct = direct_reader(self.asset, encoding) if is_straight and not self.retouch else None

        def unpacked(index: int, picture: Picture) -> Yuva:
            pixels = unpack(self.asset, picture, self.plan.content)
            pixels = self.retouch(pixels, index, picture) if self.retouch else pixels
            return Yuva.of(straight_bytes(pixels) if is_straight else to_bytes(pixels), encoding)

        def convert(index: int, picture: Picture) -> av.VideoFrame:
            content = direct(picture) if direct else unpacked(index, picture)
            content = content.subsampled(self.plan.content, is_straight=is_straight)
            frame = packed_frame(content, self.plan)
            frame.pts = stamps[index - cut.first]
            return frame

        stamps, cut = _stamps(self._times)[1], self._playback
        workers = min(os.cpu_count() or 1, 4)
        jobs: deque[Future[av.VideoFrame]] = deque()
        source = read_pictures(self.asset.clip, cut.first)
        with ThreadPoolExecutor(workers) as pool, closing(source):
            for index, picture in takewhile(lambda each: each[0] <= cut.last, source):
                if index >= cut.first:
                    jobs.append(pool.submit(convert, index, picture))
                if len(jobs) > workers:
                    yield jobs.popleft().result()
            yield from (job.result() for job in jobs)

    def _encode(
        self,
        path: Path,
        recipe: Recipe,
        frames: Iterable[av.VideoFrame],
        sound: Sound | None,
        label: str,
    ) -> None:
        made, times = self.plan, self._times
        tick, stamps = _stamps(times)
        ends = dict(pairwise(stamps))
        comment = own_tag(made.layout, made.frame, made.matte) if made.matte else None
        encoder = Encoder(
            path, recipe, made.frame, times.fps, sound=bool(sound), tick=tick, comment=comment
        )
        heard, cut = 0, self._playback
        try:
            for frame in self.progress(frames, len(times), label):
                stamp = round((frame.pts or 0) * (frame.time_base or tick) / tick)
                encoder.add_picture(frame, stamp, ends[stamp] - stamp)
                if sound:
                    until = round(ends[stamp] * tick * RATE)
                    time = cut.start + heard / RATE * cut.speed
                    samples = sound.play(time, until - heard, cut.speed) * self.volume
                    encoder.add_sound(np.clip(samples, -1, 1))
                    heard = until
            encoder.finish()
        finally:
            encoder.abandon()
        if made.layout == "vap" and made.matte:
            with path.open("ab") as file:
                file.write(make_vap_box(made.colour, made.matte, made.frame, len(times), times.fps))


def _stamps(times: FrameTimes) -> tuple[Fraction, list[int]]:
    """A time base, and in it each frame's start and then the end."""
    if np.allclose(times.starts, np.arange(len(times)) / times.fps, 0, 1e-6):
        return 1 / exact_rate(times.fps), list(range(len(times) + 1))
    # Rounded down, so that no frame starts later than it did.
    ticks = np.floor(np.array([*times.starts, times.duration]) * 90_000 + 1e-4).astype(int)
    steps = np.arange(len(ticks))
    return Fraction(1, 90_000), (np.maximum.accumulate(ticks - steps) + steps).tolist()


def _decoded(path: Path) -> Iterator[av.VideoFrame]:
    with open_container(path) as container:
        yield from container.decode(video=0)
