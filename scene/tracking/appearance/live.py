"""Gives the anchors their appearances in a live picture."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from scene.model.appearance import Appearance
from scene.model.targets import Tracked
from scene.system.threads.worker import JobQueue
from scene.tracking.locator import Setup

from .curves import Light, followed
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
        self._stamp = -math.inf
        self._now: Sample | None = None
        self._before: Sample | None = None
        self._references: dict[str, LiveReference] = {}
        self._lights: dict[str, Light] = {}
        self._appearances: dict[str, Appearance] = {}
        self._jobs = JobQueue[tuple[Meter, Sample, Sample | None]]("matching", _read, 1)

    def measured(self, picture: Sampler, stamp: float, known: Tracked) -> Tracked:
        """Returns what is known of a picture, with the appearances. `stamp` is its time in seconds.

        The same picture may come again, once more has been found in it.
        """
        self._jobs.worker.check()
        # Preparing the artwork takes a moment, which this thread can spare and the window's cannot.
        meter = self._meter = self._meter or Meter(self._names, self._setup.targets, is_live=True)
        names = self._appearances.keys() | known.anchors.keys() & self._names
        has_new = len(names) > len(self._appearances)
        if stamp != self._stamp or has_new:
            sample = self._now = meter.prepared(self._sample(meter, picture, stamp, known))
            if has_new:  # A still or paused picture would never show what the worker finds.
                meter.read(sample, self._before)
            elif not self._jobs.is_full:
                self._jobs.put((meter, sample, self._before))
            self._follow_light(meter, sample, names)
            self._appearances = {
                name: meter.appearance(
                    name, sample.time, self._interval, self._lights.get(name, Light())
                )
                for name in names
            }
        return replace(known, appearances=self._appearances)

    def close(self) -> None:
        self._jobs.close()

    def _sample(self, meter: Meter, picture: Sampler, stamp: float, known: Tracked) -> Sample:
        """Returns a picture on a clock that never goes back, and notes the one before it."""
        gap, self._stamp, time = stamp - self._stamp, stamp, self._now.time if self._now else 0
        if gap:
            self._before = self._now if 0 < gap < _LONGEST_GAP else None
            time += gap if self._before else _LONGEST_GAP
        if gap and self._before and not self._setup.times:
            # A camera slows down in dim light, and a busy tracker skips frames.
            self._interval += (gap - self._interval) * (0.1 if gap < self._interval else 0.03)
        prints, before = {}, self._before
        for name in meter.sizes.keys() & known.anchors.keys():
            pose = known.anchors[name].pose
            rate = np.zeros_like(pose)
            if before and name in before.prints:
                rate = (pose - before.prints[name].pose) / (time - before.time)
            prints[name] = PrintView(known.lens, meter.sizes[name], pose, rate)
        return Sample(time, self._interval, picture, prints)

    def _follow_light(self, meter: Meter, sample: Sample, names: Collection[str]) -> None:
        lights, now = meter.see(sample)
        for name in names - meter.sizes.keys():
            assert now
            reference = self._references.setdefault(name, LiveReference(now))
            lights[name] = relative_light(now, reference(now))
        for name, light in lights.items():
            self._lights[name] = followed(self._lights.get(name, light), light)


def _read(jobs: Iterator[tuple[Meter, Sample, Sample | None]]) -> None:
    for meter, sample, before in jobs:
        meter.read(sample, before)
