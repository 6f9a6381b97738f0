"""Finishes a shot offline: adjusts all of it once more, and fits every one of its frames."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from .adjust import adjust
from .camera import Observations, Pose, interpolated
from .jobs import result_of
from .mapper import FEWEST_POINTS, MAX_WINDOW, Mapper
from .world_map import WorldMap

_FRAMES_AT_ONCE = 60


def with_speeds(frames: Mapping[int, Observations], number: int) -> Observations:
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


def refine_map(
    mapper: Mapper, frames: Mapping[int, Observations], close_loops: Callable[[], object] = bool
) -> None:
    """Adjusts the whole map in three rounds.

    `close_loops` may add observations, once the first round has taken most of the drift out.
    """
    for keyframe in mapper.world.keyframes:
        keyframe.observations = with_speeds(frames, keyframe.frame)
    _adjust_all(mapper, 2, 3)
    close_loops()
    _adjust_all(mapper, 3, 4)
    _adjust_all(mapper, 1.5, 10)


def _adjust_all(mapper: Mapper, loosening: float, steps: int) -> None:
    world, count = mapper.world, len(mapper.world.keyframes)
    for first, last in windows(count, MAX_WINDOW):
        submap = world.submap(first, last, 20, 3 if count > 5 else 2)
        if len(submap.ids) < FEWEST_POINTS or last < 2:
            continue
        unknowns = mapper.prior.unknowns(
            submap, world.tolerance, panning=world.is_panning, intrinsics=not first
        )
        bundle = adjust(submap.bundle, unknowns, loosening * world.tolerance, steps, 5e-4)
        result = result_of(submap, bundle, panning=world.is_panning)
        world.store(result.submap)
        world.noise = result.noise
        world.mark_outliers(result.submap.ids, result.outliers, result.suspects)


def every_pose(world: WorldMap, frames: Mapping[int, Observations]) -> dict[int, Pose]:
    """Returns the pose of each frame that enough points agree on."""
    poses: dict[int, Pose] = {}
    numbers, keys = sorted(frames), [keyframe.frame for keyframe in world.keyframes]
    for start in range(0, len(numbers), _FRAMES_AT_ONCE):
        batch = numbers[start : start + _FRAMES_AT_ONCE]
        seen = [with_speeds(frames, number) for number in batch]
        seen = [each.only(world.usable(each.ids)) for each in seen]
        places = np.interp(batch, keys, np.arange(len(keys)))
        guesses = [
            interpolated(world.pose(int(at)), world.pose(int(np.ceil(at))), at % 1) for at in places
        ]
        bundle, errors = world.fit(guesses, seen)
        agreeing = np.bincount(bundle.camera_of, errors < 3 * world.tolerance + 1, len(batch))
        for at in np.flatnonzero(agreeing >= FEWEST_POINTS).tolist():
            poses[batch[at]] = bundle.pose(at)
    return poses
