"""Gives the anchors their appearances in a live picture."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from scene.model.appearance import Appearance
from scene.model.geometry.transforms import Floats
from scene.model.targets import Tracked
from scene.system.threads.worker import JobQueue
from scene.tracking.locator import Setup

from .curves import steadied
from .meter import Meter, Sample
from .pictures import Sampler
from .printed import PrintView
from .reference import LiveReference, relative_light

_LONGEST_GAP = 0.5  # Frames further apart than this, or out of order, come from a seek.
_USUAL_INTERVAL = 1 / 30


class LiveAppearances:
    """Measures the light in the very picture, and leaves blur and grain to a worker of its own."""

    def __init__(self, setup: Setup, names: Collection[str]) -> None:
        self._setup, self._names = setup, names
        self._meter: Meter | None = None
        times = setup.times
        self._interval = (len(times) > 1) / times.fps if times else _USUAL_INTERVAL
        self._last: Sample | None = None
        self._stamp = 0.0
        self._references: dict[str, LiveReference] = {}
        self._lights: dict[str, Floats] = {}
        self._seen: set[str] = set()
        self._jobs = JobQueue[tuple[Meter, Sample, Sample | None]]("matching", _read, 1)

    def measured(self, picture: Sampler, stamp: float, known: Tracked) -> Tracked:
        """Returns what is known of a picture, with the appearances. `stamp` is its time in seconds."""
        self._jobs.worker.check()
        # Preparing the artwork takes a moment, which this thread can spare and the window's cannot.
        meter = self._meter = self._meter or Meter(self._names, self._setup.targets, is_live=True)
        gap, self._stamp = stamp - self._stamp, stamp
        before = self._last if 0 < gap < _LONGEST_GAP else None
        if before and not self._setup.times:
            # A camera slows down in dim light, and a busy tracker skips frames.
            self._interval += (gap - self._interval) * (0.3 if gap < self._interval else 0.02)
        prints = {
            name: PrintView(known.lens, size, known.anchors[name].pose, np.zeros((4, 4)))
            for name, size in meter.sizes.items()
            if name in known.anchors
        }
        for name in prints.keys() & before.prints if before else ():
            assert before
            rate = (prints[name].pose - before.prints[name].pose) / gap
            prints[name] = prints[name]._replace(pose_rate=rate)
        time = self._last.time + (gap if before else _LONGEST_GAP) if self._last else 0
        self._last = sample = meter.prepared(Sample(time, self._interval, picture, prints))
        self._seen |= known.anchors.keys() & self._names
        if not self._interval or gap == 0:
            meter.read(sample, None)  # No later picture may come to show what the worker finds.
        elif not self._jobs.is_full:
            self._jobs.put((meter, sample, before))
        meter.see(sample)
        return replace(
            known, appearances={name: self._of(name, meter, time) for name in self._seen}
        )

    def close(self) -> None:
        self._jobs.close()

    def _of(self, name: str, meter: Meter, time: float) -> Appearance:
        appearance = meter.appearance(name, time, self._interval)
        if own := meter.lights.get(name):
            return appearance._replace(light=own.light)
        now = meter.exposure
        assert now
        light = relative_light(now, self._references.setdefault(name, LiveReference(now))(now))
        self._lights[name] = steadied(self._lights.get(name, light), light)
        return appearance._replace(light=self._lights[name])


def _read(jobs: Iterator[tuple[Meter, Sample, Sample | None]]) -> None:
    for meter, sample, before in jobs:
        meter.read(sample, before)
