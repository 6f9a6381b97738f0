"""Finishes a shot offline: adjusts all of it once more, and fits every one of its frames."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from .adjust import adjust
from .atlas import Atlas
from .camera import Pose, Sightings, between
from .jobs import outcome_of
from .mapper import FEWEST_POINTS, WIDEST, Mapper

_FRAMES_AT_ONCE = 60


def with_speeds(frames: Mapping[int, Sightings], number: int) -> Sightings:
    """Returns a frame's observations, with speeds measured from the frames before and after it."""
    seen = frames[number]
    moved, steps = np.zeros(seen.pixels.shape), np.zeros((len(seen.ids), 1))
    for step in (-1, 1):
        if other := frames.get(number + step):
            own, others = seen.shared_with(other)
            moved[own] += step * (other.pixels[others] - seen.pixels[own])
            steps[own] += 1
    return seen._replace(speeds=moved / np.maximum(steps, 1))


def windows(count: int, length: int) -> Iterator[tuple[int, int]]:
    """Yields ranges of keyframes that cover them all, and overlap by a quarter or more."""
    parts = 1 + max(-(-(count - length) // (length * 3 // 4)), 0)
    for first in np.linspace(0, max(count - length, 0), parts).astype(int).tolist():
        yield first, min(first + length, count)


def polish(
    mapper: Mapper, frames: Mapping[int, Sightings], tie: Callable[[], object] = bool
) -> None:
    """Adjusts the whole map in three rounds.

    `close_loops` may add observations, once the first round has taken most of the drift out.
    """
    for keyframe in mapper.atlas.keyframes:
        keyframe.sightings = with_speeds(frames, keyframe.frame)
    _adjust_all(mapper, 2, 3)
    tie()
    _adjust_all(mapper, 3, 4)
    _adjust_all(mapper, 1.5, 10)


def _adjust_all(mapper: Mapper, loosening: float, steps: int) -> None:
    atlas, count = mapper.atlas, len(mapper.atlas.keyframes)
    for first, last in windows(count, WIDEST):
        excerpt = atlas.excerpt(first, last, 20, 3 if count > 5 else 2)
        if len(excerpt.ids) < FEWEST_POINTS or last < 2:
            continue
        freedom = mapper.prior.freedom(
            excerpt, atlas.tolerance, turning=atlas.is_turning, optics=not first
        )
        bundle = adjust(excerpt.bundle, freedom, loosening * atlas.tolerance, steps, 5e-4)
        outcome = outcome_of(excerpt, bundle, turning=atlas.is_turning)
        atlas.take(outcome.excerpt)
        atlas.noise = outcome.noise
        atlas.judge(outcome.excerpt.ids, outcome.bad, outcome.doubtful)


def every_pose(atlas: Atlas, frames: Mapping[int, Sightings]) -> dict[int, Pose]:
    """Returns the pose of each frame that enough points agree on."""
    poses: dict[int, Pose] = {}
    numbers, keys = sorted(frames), [keyframe.frame for keyframe in atlas.keyframes]
    for start in range(0, len(numbers), _FRAMES_AT_ONCE):
        batch = numbers[start : start + _FRAMES_AT_ONCE]
        seen = [with_speeds(frames, number) for number in batch]
        seen = [each.only(atlas.usable(each.ids)) for each in seen]
        places = np.interp(batch, keys, np.arange(len(keys)))
        guesses = [
            between(atlas.pose(int(at)), atlas.pose(int(np.ceil(at))), at % 1) for at in places
        ]
        bundle, errors = atlas.fit(guesses, seen)
        agreeing = np.bincount(bundle.camera_of, errors < 3 * atlas.tolerance + 1, len(batch))
        for at in np.flatnonzero(agreeing >= FEWEST_POINTS).tolist():
            poses[batch[at]] = bundle.pose(at)
    return poses
