"""Fits each frame to the map, chooses keyframes, and says which adjustment is due."""

import numpy as np

from scene.model.geometry.transforms import Floats, nearest_rotation

from .atlas import Atlas
from .camera import (
    ORIGIN,
    Flags,
    Indices,
    Pose,
    Sightings,
    cells_of,
    crowding,
    lengths,
)
from .jobs import AdjustmentJob, LensPrior, Outcome

FEWEST_POINTS = 10
WIDEST = 100  # the most keyframes in one adjustment, which keeps the time linear in the length
_LOCAL = 6
_TRUSTED_PARALLAX = 12  # pixels


class Mapper:
    """Builds a map from the observations of one frame after another."""

    def __init__(self, prior: LensPrior) -> None:
        self.prior = prior
        self.atlas = Atlas(prior.optics)
        self.pose = ORIGIN
        self.widenings = 0
        self._last: Sightings | None = None
        self._adjusted = 1
        self._next_wide = 2
        self._agreements = 0
        self._last_wide = 0
        # These are old points that were found again away from their predicted pixels, and that gap.
        self._waiting: Indices = np.zeros(0, np.intp)
        self._gap, self._gap_at = 0.0, 0

    @property
    def is_young(self) -> bool:
        """Whether the map has yet to agree with its restarts three times running, with enough parallax."""
        return self._agreements < 3

    def locate(
        self, seen: Sightings, guess: Pose | None = None, fewest: int = FEWEST_POINTS
    ) -> Flags | None:
        """Fits `pose` to a frame, and returns which observations agree with it, or None if too few do."""
        atlas = self.atlas
        is_usable = atlas.usable(seen.ids) & ~np.isin(seen.ids, self._waiting)
        if is_usable.sum() < FEWEST_POINTS:
            return None
        bundle, errors = atlas.fit(
            [guess or self._predicted(seen)], [seen.only(is_usable)], by_area=self.is_young
        )
        # Until depths are known, parallax looks like error.
        fits = errors < 3 * atlas.tolerance + (12 if self.is_young else 1.5)
        trust = atlas.trust(seen.ids[is_usable])
        if fits.sum() < fewest or trust @ fits < 0.3 * trust.sum():
            return None
        self.pose, self._last = bundle.pose(0), seen
        is_usable[is_usable] = fits
        return is_usable

    def wants_keyframe(self, frame: int, seen: Sightings) -> bool:
        last = self.atlas.keyframes[-1]
        own, others = seen.shared_with(last.sightings)
        if len(own) < max(0.62 * len(last.sightings.ids), 3 * FEWEST_POINTS):
            return len(own) < 0.9 * len(last.sightings.ids) or frame - last.frame >= 6
        moved = np.percentile(lengths(seen.pixels[own] - last.sightings.pixels[others]), 60)
        return bool(moved > 80 or (moved > 3 and frame - last.frame >= 6))

    def add_keyframe(self, frame: int, seen: Sightings) -> None:
        self.atlas.add(frame, self.pose, seen)
        self._last = seen

    def add_replayed_keyframe(self, frame: int, seen: Sightings) -> None:
        """Adds a keyframe that was recorded for another map, whose observations may close a loop."""
        atlas = self.atlas
        before = atlas.keyframes[-1].sightings.ids if atlas.keyframes else seen.ids
        old = seen.only(atlas.usable(seen.ids) & ~np.isin(seen.ids, before))
        if len(old.ids) >= FEWEST_POINTS:
            due = atlas.optics.pixels(atlas.points(old.ids).seen_from(self.pose))
            self.accepts(old.ids, min(float(np.median(lengths(due - old.pixels))), 50))
        self.add_keyframe(frame, seen)

    def accepts(self, ids: Indices, gap: float) -> bool:
        """Returns whether old points may be tracked again, `gap` pixels from where the map predicts them."""
        count = len(self.atlas.keyframes)
        if gap < 1 + 2 * self.atlas.tolerance:
            return True
        # Closing a gap takes a global adjustment, and the points stay out of each frame's fit until
        # then.
        if len(self._waiting) or count - self._last_wide < min(count, WIDEST) // 7:
            return False
        self._waiting, self._gap, self._gap_at = ids, gap, count
        return True

    def next_job(self) -> AdjustmentJob | None:
        """Returns the adjustment that new keyframes call for, if there is one."""
        atlas, count = self.atlas, len(self.atlas.keyframes)
        if count <= self._adjusted:
            return None
        # The gap waits until a keyframe has those points.
        gap = self._gap if count > self._gap_at else 0
        is_wide = count >= self._next_wide or bool(gap)
        first = count - WIDEST if is_wide else min(count - _LOCAL, self._adjusted)
        excerpt = atlas.excerpt(max(first, 0), count, 20 if is_wide else 6)
        self._adjusted = count
        if len(excerpt.ids) < FEWEST_POINTS:
            return None
        self._gap -= gap
        if is_wide:
            self._next_wide = count + 1 + min(count // (4 if self.is_young else 2), WIDEST // 2)
            self._last_wide = count
        return AdjustmentJob(
            excerpt, self.prior, atlas.tolerance, atlas.is_turning, self.is_young, is_wide, gap
        )

    def finish(self, outcome: Outcome) -> None:
        """Stores an adjustment's result, and refits the keyframes that were added while it ran."""
        atlas, last = self.atlas, int(outcome.excerpt.keyframes[-1])
        later = [atlas.pose(each) for each in range(last, len(atlas.keyframes))]
        atlas.take(outcome.excerpt)
        atlas.is_turning, atlas.noise = outcome.is_turning, outcome.noise
        if outcome.is_wide:
            self._waiting = self._waiting if self._gap else self._waiting[:0]
            self.widenings += 1
        atlas.judge(outcome.excerpt.ids, outcome.bad, outcome.doubtful)
        for number, pose in enumerate(later[1:], last + 1):
            atlas.refit(number, _carried(pose, later[number - last - 1], atlas.pose(number - 1)))
        self.pose = _carried(self.pose, later[-1], atlas.pose(-1))
        if (verdict := outcome.verdict) and self.is_young and not outcome.is_turning:
            is_firm = verdict.parallax > _TRUSTED_PARALLAX and verdict.degrees < 1
            self._agreements = self._agreements + 1 if is_firm else 0

    def _predicted(self, seen: Sightings) -> Pose:
        """Returns the last pose, rotated by as much as the picture has turned since."""
        assert self._last
        own, others = seen.shared_with(self._last)
        if len(own) < FEWEST_POINTS:
            return self.pose
        optics = self.atlas.optics
        after, before = optics.rays(seen.pixels[own]), optics.rays(self._last.pixels[others])
        weights = self.atlas.trust(seen.ids[own]) / crowding(cells_of(seen.pixels[own]))
        misses: Floats = np.zeros(len(own))
        for _ in range(3):
            near = weights / (1 + (misses / (np.median(misses) + 1e-4)) ** 2)
            turn = nearest_rotation((after * near[:, None]).T @ before)
            misses = lengths(after - before @ turn.T)
        return Pose(turn @ self.pose.rotation, self.pose.centre)


def _carried(pose: Pose, old: Pose, new: Pose) -> Pose:
    """Returns `pose` moved along with a keyframe that has gone from `old` to `new`."""
    turn = old.rotation.T @ new.rotation
    # The rotation is made orthonormal again, or its rounding error would triple with every
    # keyframe.
    rotation = nearest_rotation(pose.rotation @ turn)
    return Pose(rotation, new.centre + (pose.centre - old.centre) @ turn)
