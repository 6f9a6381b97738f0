"""Measures frames in order, for footage and for a live camera alike.

The light is measured in every frame. Blur and grain cost more and change less, so they are read now
and then, and the readings round a moment are pooled.
"""

import threading
from collections.abc import Collection, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from scene.model.appearance import Appearance
from scene.model.geometry.transforms import Floats
from scene.model.targets import PlanarTarget

from .blur import Blur, pooled_blur
from .curves import Light
from .edge_blur import read_edges
from .grain import read_grain
from .pictures import Sampler
from .print_blur import PrintBlur
from .print_light import PrintLight
from .printed import PrintView, printed_picture, printed_size
from .room_light import Exposure, RoomLight
from .thumbnail import Thumbnail

_BLUR_SECONDS, _GRAIN_SECONDS = 0.095, 0.16  # between readings
# These are seconds too. The room's readings of focus are rougher than a print's.
_PRINT_POOLING, _ROOM_POOLING, _GRAIN_POOLING = 0.1, 0.4, 0.3
_ROUGH = 3  # the error of a variance, in square pixels
_POOLED = 150  # the most readings on each side of a moment


class Sample(NamedTuple):
    """One frame, with what is known of it."""

    time: float
    interval: float  # the usual seconds between frames, or 0 for a photo
    picture: Sampler
    prints: Mapping[str, PrintView]
    small: Thumbnail | None = None


class _Readings:
    """Rows of numbers in the order of their times. One thread may add while another reads."""

    def __init__(self, spacing: float) -> None:
        self._spacing, self._tried_at = spacing, -np.inf
        self._rows = np.zeros((0, 1))

    def is_due(self, time: float) -> bool:
        """Returns whether to try for a reading now, and if so starts the wait for the next."""
        is_due = time - self._tried_at >= self._spacing
        self._tried_at = time if is_due else self._tried_at
        return is_due

    def add(self, time: float, values: Floats, most: int | None) -> None:
        row = np.append(time, values)[None]
        self._rows = np.concatenate([self._rows[-(most or 0) :], row]) if len(self._rows) else row

    def around(self, time: float) -> tuple[Floats, Floats]:
        rows = self._rows
        at = int(np.searchsorted(rows[:, 0], time))
        near = rows[max(at - _POOLED, 0) : at + _POOLED]
        return near[:, 0], near[:, 1:]


class Meter:
    """Measures the named anchors. A print has its own light and blur, and the rest share the room's.

    Any thread may `read` while one does the rest.
    """

    def __init__(
        self, names: Collection[str], targets: Mapping[str, PlanarTarget], *, is_live: bool
    ) -> None:
        printed = {name: targets[name] for name in sorted(names) if name in targets}
        self.sizes = {name: printed_size(target) for name, target in printed.items()}
        # A book has many pages, and each is prepared only once it is seen.
        self._lights = cache(lambda name: PrintLight(printed_picture(printed[name])))
        self._tiles = cache(lambda name: PrintBlur(printed_picture(printed[name])))
        self._room = RoomLight() if len(printed) < len(names) else None
        self._blurs = {name: _Readings(_BLUR_SECONDS) for name in (*printed, None)}
        self._grain = _Readings(_GRAIN_SECONDS)
        self._lone_grain: Floats | None = None  # from one frame alone, until there is better
        self._reading = threading.Lock()
        self._most = _POOLED if is_live else None

    def prepared(self, sample: Sample) -> Sample:
        return sample._replace(small=Thumbnail(sample.picture)) if self._room else sample

    def see(self, sample: Sample) -> tuple[dict[str, Light], Exposure | None]:
        """Returns the light on each print that shows, and the room's exposure if it is needed."""
        time, interval, picture, prints, small = sample
        noise = self.grain(time)[0]
        lights = {
            name: self._lights(name).see(picture, view, self.blur(name, time, interval), noise)
            for name, view in prints.items()
        }
        exposure = self._room.see(small) if self._room and small else None
        return {name: each for name, each in lights.items() if each}, exposure

    def read(self, sample: Sample, before: Sample | None) -> None:
        """Takes the readings of blur and grain that are due."""
        with self._reading:
            self._read_grain(sample, before)
            self._read_blur(sample, before)

    def _read_grain(self, sample: Sample, before: Sample | None) -> None:
        if not before:
            self._lone_grain = read_grain(sample.picture, None)
        elif self._grain.is_due(sample.time):
            grain = read_grain(sample.picture, before.picture)
            if grain is not None:
                self._grain.add(sample.time, grain, self._most)

    def _read_blur(self, sample: Sample, before: Sample | None) -> None:
        time, interval, picture, prints, small = sample
        for name, readings in self._blurs.items():
            if not (name in prints if name else small) or not readings.is_due(time):
                continue
            expected = self.blur(name, time, interval)
            if name:
                noise = self.grain(time)[0]
                reading = self._tiles(name).read(picture, prints[name], expected, interval, noise)
                knows_motion = bool(prints[name].pose_rate.any())
            else:
                assert small
                earlier, seconds = (before.small, time - before.time) if before else (None, 0)
                reading = read_edges(picture, small, earlier, seconds, expected)
                knows_motion = bool(before)
            if reading:
                # Unknown motion passes for focus, so such a reading serves only until the next.
                reading = reading if knows_motion else reading.known_to(_ROUGH)
                readings.add(time, np.append(*reading), self._most)

    def blur(self, name: str | None, time: float, interval: float) -> Blur:
        is_print = name in self.sizes
        readings = self._blurs[name if is_print else None].around(time)
        return pooled_blur(*readings, time, interval, _PRINT_POOLING if is_print else _ROOM_POOLING)

    def grain(self, time: float) -> Floats:
        times, readings = self._grain.around(time)
        if not len(times):
            return np.zeros(3) if self._lone_grain is None else self._lone_grain
        away = np.abs(times - time)
        weights = np.exp(-0.5 * ((away - away.min()) / _GRAIN_POOLING) ** 2)
        return np.asarray(weights @ readings / weights.sum())

    def appearance(self, name: str, time: float, interval: float, light: Light) -> Appearance:
        """Returns an anchor's appearance at a time, under that light."""
        focus, shutter = self.blur(name, time, interval)
        noise, colour_noise, size = self.grain(time).tolist()
        return Appearance(light.curves, focus, shutter, noise, colour_noise, size, light.saturation)
