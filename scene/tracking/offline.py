"""Tracks a whole recording, then settles the lens, then solves every pose."""

import time
from collections.abc import Iterable, Iterator
from itertools import groupby

from scene.model.targets import Tracked
from scene.tracking.planar.focal import estimate_lens
from scene.tracking.planar.geometry import Grey
from scene.tracking.planar.pose import solve_run
from scene.tracking.planar.tracker import track_footage

from .setup import Setup


def solve(setup: Setup, greys: Iterable[Grey], count: int) -> list[Tracked]:
    spent = [0.0] * count

    def timed() -> Iterator[Grey]:
        for number, grey in enumerate(greys):
            started = time.perf_counter()
            yield setup.ideal(grey)
            spent[number] = 1000 * (time.perf_counter() - started)

    frames = track_footage(setup.tracker(), timed(), count) if setup.targets else []
    frames += [{} for _ in range(count - len(frames))]
    lens = setup.first_lens
    if not setup.lens_is_known:
        seen = [
            (each, setup.targets[name].size) for frame in frames for name, each in frame.items()
        ]
        lens = estimate_lens(seen, lens)
    full_lens = setup.full_lens(lens)
    planes = setup.planes(full_lens)
    anchors = [dict(planes) for _ in frames]
    for name, target in setup.targets.items():
        for is_seen, numbers in groupby(range(count), lambda number: name in frames[number]):  # noqa: B023
            run = list(numbers) if is_seen else []
            poses = (
                solve_run([frames[number][name] for number in run], target.size, lens)
                if run
                else []
            )
            for number, pose in zip(run, poses, strict=True):
                anchors[number][name] = setup.located(name, pose, frames[number][name])
    return [Tracked(full_lens, *each) for each in zip(anchors, spent, strict=True)]
