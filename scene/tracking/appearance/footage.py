"""Gives the anchors their appearances in every frame of a whole footage."""

import io
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from scene.model.appearance import Appearance
from scene.model.geometry.transforms import Floats
from scene.model.targets import Tracked
from scene.tracking.locator import Setup

from .curves import Light, smoothed
from .meter import Meter, Sample
from .pictures import Sampler
from .printed import PrintView
from .reference import reference_of, relative_light


def with_appearances(
    setup: Setup, names: Collection[str], pictures: Iterable[Sampler], frames: Sequence[Tracked]
) -> list[Tracked]:
    """Returns the frames with the named anchors' appearances, each from when it is first seen."""
    seen = {name: [name in each.anchors for each in frames] for name in sorted(names)}
    firsts = {name: each.index(True) for name, each in seen.items() if any(each)}
    if not firsts:
        return list(frames)

    def make() -> bytes:
        tables = [
            [np.append(each.light, each[1:]) for each in appearances]
            for appearances in _measured(setup, firsts, pictures, frames)
        ]
        np.savez(file := io.BytesIO(), *tables)
        return file.getvalue()

    prints = {name: setup.targets[name] for name in firsts if name in setup.targets}
    poses = [
        [each.anchors[name].pose for each in frames if name in each.anchors] for name in prints
    ]
    lenses = list(dict.fromkeys(each.lens for each in frames)) if prints else None
    settings = firsts, prints, [np.array(each) for each in (*poses, *map(seen.get, prints))], lenses
    stored = np.load(io.BytesIO(setup.cached("appearance", settings, make)))
    found: list[dict[str, Appearance]] = [{} for _ in frames]
    for (name, first), table in zip(firsts.items(), stored.values(), strict=True):
        for own, row in zip(found[first:], table, strict=True):
            own[name] = Appearance(row[:12].reshape(4, 3), *row[12:].tolist())
    return [replace(each, appearances=own) for each, own in zip(frames, found, strict=True)]


def _measured(
    setup: Setup, firsts: dict[str, int], pictures: Iterable[Sampler], frames: Sequence[Tracked]
) -> Iterator[list[Appearance]]:
    """Yields each anchor's appearances, from its first frame to the footage's last."""
    assert setup.times
    times, interval = setup.times.starts, (len(frames) > 1) / setup.times.fps
    meter, before = Meter(firsts, setup.targets, is_live=False), None
    lights: dict[str, dict[int, Light]] = {name: {} for name in firsts}  # by frame
    exposures = {}
    for number, (frame, picture) in enumerate(zip(frames, pictures, strict=False)):
        prints = {
            name: PrintView(
                frame.lens, size, frame.anchors[name].pose, _rate(frames, times, number, name)
            )
            for name, size in meter.sizes.items()
            if name in frame.anchors
        }
        sample = meter.prepared(Sample(times[number], interval, picture, prints))
        meter.read(sample, before)
        found, exposure = meter.see(sample)
        for name, light in found.items():
            lights[name][number] = light
        if exposure:
            exposures[number] = exposure
        before = sample
    for name, first in firsts.items():
        own = lights[name]
        if name not in meter.sizes:
            since = {number: each for number, each in exposures.items() if number >= first}
            reference = reference_of([*since.values()])
            own = {number: relative_light(each, reference) for number, each in since.items()}
        steady = smoothed([*own.values()] or [Light()])
        # A frame with no light of its own keeps the last one.
        held = np.maximum(np.searchsorted([*own], np.arange(first, len(frames)), "right") - 1, 0)
        yield [
            meter.appearance(name, time, interval, steady[at])
            for time, at in zip(times[first:], held, strict=True)
        ]


def _rate(frames: Sequence[Tracked], times: Sequence[float], number: int, name: str) -> Floats:
    """Returns how a print's pose changes in a second, by the frames on both sides that have it."""
    near = range(max(number - 1, 0), min(number + 2, len(frames)))
    seen = [each for each in near if name in frames[each].anchors]
    change = frames[seen[-1]].anchors[name].pose - frames[seen[0]].anchors[name].pose
    return np.asarray(change / max(times[seen[-1]] - times[seen[0]], 1e-6))
