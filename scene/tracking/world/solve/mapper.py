"""Fits each frame to the map, chooses keyframes, and says which adjustment is due."""

import numpy as np

from scene.model.geometry.transforms import Floats, nearest_rotation

from .camera import ORIGIN, Flags, Indices, Observations, Pose, cell_counts, cells_of, lengths
from .jobs import AdjustmentJob, AdjustmentResult, LensPrior
from .world_map import WorldMap

FEWEST_POINTS = 10
MAX_WINDOW = 100  # the most keyframes in one adjustment, which keeps the time linear in the length
_LOCAL = 6
_TRUSTED_PARALLAX = 12  # pixels


class Mapper:
    """Builds a map from the observations of one frame after another."""

    def __init__(self, prior: LensPrior) -> None:
        self.prior = prior
        self.world = WorldMap(prior.intrinsics)
        self.pose = ORIGIN
        self.global_count = 0
        self._last: Observations | None = None
        self._adjusted = 1
        self._next_global = 2
        self._agreements = 0
        self._last_global = 0
        # These are old points that were found again away from their predicted pixels, and that gap.
        self._waiting: Indices = np.zeros(0, np.intp)
        self._gap, self._gap_at = 0.0, 0

    @property
    def is_young(self) -> bool:
        """Whether the map is still unconfirmed: solving it again from scratch has not yet given the same
        answer three times running, with enough parallax."""
        return self._agreements < 3

    def locate(
        self, seen: Observations, guess: Pose | None = None, fewest: int = FEWEST_POINTS
    ) -> Flags | None:
        """Fits `pose` to a frame, and returns which observations agree with it, or None if too few do."""
        world = self.world
        is_usable = world.usable(seen.ids) & ~np.isin(seen.ids, self._waiting)
        if is_usable.sum() < FEWEST_POINTS:
            return None
        guess = guess or self._predicted(seen)
        bundle, errors = world.fit([guess], [seen.only(is_usable)], by_area=self.is_young)
        # Until depths are known, parallax looks like error.
        fits = errors < 3 * world.tolerance + (12 if self.is_young else 1.5)
        trust = world.trust(seen.ids[is_usable])
        if fits.sum() < fewest or trust @ fits < 0.3 * trust.sum():
            return None
        self.pose, self._last = bundle.pose(0), seen
        is_usable[is_usable] = fits
        return is_usable

    def wants_keyframe(self, frame: int, seen: Observations) -> bool:
        last = self.world.keyframes[-1]
        own, others = seen.shared_with(last.observations)
        if len(own) < max(0.62 * len(last.observations.ids), 3 * FEWEST_POINTS):
            return len(own) < 0.9 * len(last.observations.ids) or frame - last.frame >= 6
        moved = np.percentile(lengths(seen.pixels[own] - last.observations.pixels[others]), 60)
        return bool(moved > 80 or (moved > 3 and frame - last.frame >= 6))

    def add_keyframe(self, frame: int, seen: Observations) -> None:
        self.world.add(frame, self.pose, seen)
        self._last = seen

    def add_replayed_keyframe(self, frame: int, seen: Observations) -> None:
        """Adds a keyframe that was recorded for another map, whose observations may close a loop."""
        world = self.world
        before = world.keyframes[-1].observations.ids if world.keyframes else seen.ids
        old = seen.only(world.usable(seen.ids) & ~np.isin(seen.ids, before))
        if len(old.ids) >= FEWEST_POINTS:
            due = world.intrinsics.pixels(world.points(old.ids).seen_from(self.pose))
            self.accepts(old.ids, min(float(np.median(lengths(due - old.pixels))), 50))
        self.add_keyframe(frame, seen)

    def accepts(self, ids: Indices, gap: float) -> bool:
        """Returns whether old points may be tracked again, `gap` pixels from where the map predicts them."""
        count = len(self.world.keyframes)
        if gap < 1 + 2 * self.world.tolerance:
            return True
        # Closing a gap takes a global adjustment, and the points stay out of each frame's fit until
        # then.
        if len(self._waiting) or count - self._last_global < min(count, MAX_WINDOW) // 7:
            return False
        self._waiting, self._gap, self._gap_at = ids, gap, count
        return True

    def next_job(self) -> AdjustmentJob | None:
        """Returns the adjustment that new keyframes call for, if there is one."""
        world, count = self.world, len(self.world.keyframes)
        if count <= self._adjusted:
            return None
        # The gap waits until a keyframe has those points.
        gap = self._gap if count > self._gap_at else 0
        is_global = count >= self._next_global or bool(gap)
        first = count - MAX_WINDOW if is_global else min(count - _LOCAL, self._adjusted)
        submap = world.submap(max(first, 0), count, 20 if is_global else 6)
        self._adjusted = count
        if len(submap.ids) < FEWEST_POINTS:
            return None
        self._gap -= gap
        if is_global:
            interval = min(count // (4 if self.is_young else 2), MAX_WINDOW // 2)
            self._next_global = count + 1 + interval
            self._last_global = count
        return AdjustmentJob(
            submap, self.prior, world.tolerance, world.is_panning, self.is_young, is_global, gap
        )

    def finish(self, result: AdjustmentResult) -> None:
        """Stores an adjustment's result, and refits the keyframes that were added while it ran."""
        world, last = self.world, int(result.submap.keyframes[-1])
        later = [world.pose(each) for each in range(last, len(world.keyframes))]
        world.store(result.submap)
        world.is_panning, world.noise = result.is_panning, result.noise
        if result.is_global:
            self._waiting = self._waiting if self._gap else self._waiting[:0]
            self.global_count += 1
        world.mark_outliers(result.submap.ids, result.outliers, result.suspects)
        for number, pose in enumerate(later[1:], last + 1):
            world.refit(number, _moved_with(pose, later[number - last - 1], world.pose(number - 1)))
        self.pose = _moved_with(self.pose, later[-1], world.pose(-1))
        if (restart := result.restart) and self.is_young and not result.is_panning:
            is_firm = restart.parallax > _TRUSTED_PARALLAX and restart.degrees < 1
            self._agreements = self._agreements + 1 if is_firm else 0

    def _predicted(self, seen: Observations) -> Pose:
        """Returns the last pose, rotated by as much as the picture has turned since."""
        assert self._last
        own, others = seen.shared_with(self._last)
        if len(own) < FEWEST_POINTS:
            return self.pose
        intrinsics = self.world.intrinsics
        after = intrinsics.rays(seen.pixels[own])
        before = intrinsics.rays(self._last.pixels[others])
        weights = self.world.trust(seen.ids[own]) / cell_counts(cells_of(seen.pixels[own]))
        misses: Floats = np.zeros(len(own))
        for _ in range(3):
            near = weights / (1 + (misses / (np.median(misses) + 1e-4)) ** 2)
            turn = nearest_rotation((after * near[:, None]).T @ before)
            misses = lengths(after - before @ turn.T)
        return Pose(turn @ self.pose.rotation, self.pose.centre)


def _moved_with(pose: Pose, old: Pose, new: Pose) -> Pose:
    """Returns `pose` moved along with a keyframe that has gone from `old` to `new`."""
    turn = old.rotation.T @ new.rotation
    # The rotation is made orthonormal again, or its rounding error would triple with every
    # keyframe.
    rotation = nearest_rotation(pose.rotation @ turn)
    return Pose(rotation, new.centre + (pose.centre - old.centre) @ turn)
