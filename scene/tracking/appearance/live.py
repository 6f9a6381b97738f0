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
_MOST_PRINTS = 2  # in one picture
_USUAL_INTERVAL = 1 / 30


class LiveAppearances:
    """Measures the light in the very picture, and leaves blur and grain to a worker of its own."""

    def __init__(self, setup: Setup, names: Collection[str]) -> None:
        self._setup, self._names = setup, names
        self._meter = Meter(names, setup.targets, is_live=True)
        times = setup.times
        self._interval = (len(times) > 1) / times.fps if times else _USUAL_INTERVAL
        self._stamp = -math.inf
        self._now: Sample | None = None
        self._before: Sample | None = None
        self._references: dict[str, LiveReference] = {}
        self._lights: dict[str, Light] = {}
        self._lit_at: dict[str, float] = {}
        self._appearances: dict[str, Appearance] = {}
        self._jobs = JobQueue[tuple[Sample, Sample | None]]("matching", self._read, 1)

    def measured(self, picture: Sampler, stamp: float, known: Tracked) -> Tracked:
        """Returns what is known of a picture, with the appearances. `stamp` is its time in seconds.

        The same picture may come again, once more has been found in it.
        """
        self._jobs.worker.check()
        names = self._appearances.keys() | known.anchors.keys() & self._names
        has_new = len(names) > len(self._appearances)
        if stamp != self._stamp or has_new:
            sample = self._now = self._meter.prepared(self._sample(picture, stamp, known))
            if has_new:  # A still or paused picture would never show what the worker finds.
                self._meter.read(sample, self._before)
            elif not self._jobs.is_full:
                self._jobs.put((sample, self._before))
            self._follow_light(sample, names)
            self._appearances = {
                name: self._meter.appearance(
                    name, sample.time, self._interval, self._lights.get(name, Light())
                )
                for name in names
            }
        return replace(known, appearances=self._appearances)

    def close(self) -> None:
        self._jobs.close()

    def _sample(self, picture: Sampler, stamp: float, known: Tracked) -> Sample:
        """Returns a picture on a clock that never goes back, and notes the one before it."""
        gap, self._stamp, time = stamp - self._stamp, stamp, self._now.time if self._now else 0
        if gap:
            self._before = self._now if 0 < gap < _LONGEST_GAP else None
            time += gap if self._before else _LONGEST_GAP
        if gap and self._before and not self._setup.times:
            # A camera slows down in dim light, and a busy tracker skips frames.
            self._interval += (gap - self._interval) * (0.1 if gap < self._interval else 0.03)
        prints, before = {}, self._before
        for name in self._meter.sizes.keys() & known.anchors.keys():
            pose = known.anchors[name].pose
            rate = np.zeros_like(pose)
            if before and name in before.prints:
                rate = (pose - before.prints[name].pose) / (time - before.time)
            prints[name] = PrintView(known.lens, self._meter.sizes[name], pose, rate)
        return Sample(time, self._interval, picture, prints)

    def _follow_light(self, sample: Sample, names: Collection[str]) -> None:
        # The picture waits for this, so many prints take turns.
        waiting = sorted(sample.prints, key=lambda name: (self._lit_at.get(name, -1), name))
        turn = waiting[: max(_MOST_PRINTS, len(sample.prints.keys() - self._lit_at.keys()))]
        self._lit_at |= dict.fromkeys(turn, sample.time)
        lights, now = self._meter.see(
            sample._replace(prints={name: sample.prints[name] for name in turn})
        )
        for name in names - self._meter.sizes.keys():
            assert now
            reference = self._references.setdefault(name, LiveReference(now))
            lights[name] = relative_light(now, reference(now))
        for name, light in lights.items():
            self._lights[name] = followed(self._lights.get(name, light), light)

    def _read(self, jobs: Iterator[tuple[Sample, Sample | None]]) -> None:
        for sample, before in jobs:
            self._meter.read(sample, before)
