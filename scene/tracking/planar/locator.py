"""Locates printed pictures and markers."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice

from scene.model.targets import Located, Tracked
from scene.tracking.locator import LiveLocator, Locator, PictureRequest, Setup

from .footage import track_footage
from .geometry import Grey
from .live import LivePlanar
from .solve.pose import solve_run
from .solve.proportions import fit_lens, stretched
from .stored import from_bytes, to_bytes
from .tracker import Tracker
from .working_lens import WorkingLens


class PlanarLocator(Locator):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._working = WorkingLens(setup.lens)
        self.request = PictureRequest(self._working.size)

    def follow(self, look_again: Callable[[], None]) -> LiveLocator:
        return LivePlanar(self.setup, self._working, look_again)

    def locate_all(self, pictures: Iterable[Grey], known: Sequence[Tracked]) -> list[Tracked]:
        setup, names = self.setup, list(self.setup.targets)

        def make() -> bytes:
            return to_bytes(self._tracked(pictures, len(known)), names)

        settings = list(setup.targets.values()), setup.lens, setup.lens_is_known
        return from_bytes(self.cached("prints", settings, make), setup.targets, setup.lens)

    def _tracked(self, pictures: Iterable[Grey], count: int) -> list[Tracked]:
        """Tracks the whole footage, then fits the lens and the stretches, then solves every pose."""
        setup, working = self.setup, self._working
        spent = [0.0] * count

        def timed() -> Iterator[Grey]:
            for number, grey in enumerate(pictures):
                started = time.perf_counter()
                yield working.undistorted(grey)
                spent[number] = 1000 * (time.perf_counter() - started)

        frames, greys = [], timed()
        for length, names in setup.turns or [(count, list(setup.targets))]:
            tracker = Tracker(
                {name: setup.targets[name] for name in names}, mirrored=setup.mirrored
            )
            frames += track_footage(tracker, islice(greys, length), length)
        next(greys, None)  # This times the last frame, and ends the progress bar.
        frames += [{} for _ in range(count - len(frames))]
        sizes = {name: target.size for name, target in setup.targets.items()}
        seen = {name: [frame[name] for frame in frames if name in frame] for name in sizes}
        lens, stretches = fit_lens(seen, sizes, working.initial, lens_is_known=setup.lens_is_known)
        anchors: list[dict[str, Located]] = [{} for _ in frames]
        for name, size in sizes.items():
            stretch = stretches.get(name, 1.0)
            for is_seen, numbers in groupby(range(count), lambda number: name in frames[number]):  # noqa: B023
                run = {number: frames[number][name] for number in numbers if is_seen}
                poses = solve_run(list(run.values()), stretched(size, stretch), lens) if run else []
                for (number, observation), pose in zip(run.items(), poses, strict=True):
                    anchors[number][name] = working.located(size, stretch, pose, observation)
        return [Tracked(working.full(lens), *each) for each in zip(anchors, spent, strict=True)]
