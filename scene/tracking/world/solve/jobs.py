"""Runs the adjustments that keep a map right.

Each reads only its submap, so any thread can run it.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scene.model.geometry.transforms import Floats, nearest_rotation

from .adjust import MOVE, TURN, Freedom, adjust, robust_cost
from .atlas import Excerpt
from .bundle import Bundle, Points, Projection, errors_of
from .camera import Flags, Optics, lengths
from .restarts import Verdict, judge, mended, only_turning


class LensPrior(NamedTuple):
    """What is believed about the lens before the room is solved."""

    optics: Optics
    is_known: bool = False
    may_distort: bool = True
    firmness: float = 6  # the weight of the prior on the focal length

    def freedom(
        self,
        excerpt: Excerpt,
        tolerance: float,
        *,
        turning: bool,
        optics: bool,
        young: bool = False,
    ) -> Freedom:
        """Returns what an adjustment of a submap may change.

        `intrinsics` lets the lens change too.
        """
        is_free = optics and not self.is_known
        # The prior on k1 grows with the observations, since errors of blur and skew do not average
        # out, and k1 would absorb them.
        k1 = 500 + 4 * len(excerpt.bundle.camera_of) * tolerance**2
        lens = (self.firmness + 54 * young) * is_free, k1 * (is_free and self.may_distort)
        camera = TURN if turning else TURN + MOVE
        return Freedom(
            excerpt.held, camera, self.optics, (*lens, 30.0 * optics, 30.0 * optics), young
        )


class Outcome(NamedTuple):
    """An adjusted submap, with flags for its points that do not fit."""

    excerpt: Excerpt
    is_turning: bool
    noise: float
    bad: Flags
    doubtful: Flags
    verdict: Verdict | None = None
    is_wide: bool = False


class AdjustmentJob(NamedTuple):
    """One bundle adjustment: a local one of the newest keyframes, or a global one of many."""

    excerpt: Excerpt
    prior: LensPrior
    tolerance: float
    is_turning: bool
    is_young: bool
    is_wide: bool
    gap: float  # the drift in pixels that a loop closure has to take up

    def __call__(self) -> Outcome:
        return self._wide() if self.is_wide else self._local()

    def _local(self) -> Outcome:
        bundle = self._adjusted(self.excerpt.bundle, self.is_turning, 1, 2)
        newest = errors_of(bundle)[bundle.spans[-2] :]
        is_strained = (newest > 2 * self.tolerance).sum() > 0.2 * len(
            newest
        ) and not self.is_turning
        if is_strained and (verdict := judge(bundle, self.tolerance, self._freedom(False))):
            bundle = self._better(bundle, bundle, verdict)
        return outcome_of(self.excerpt, bundle, turning=self.is_turning, strict=not self.is_young)

    def _wide(self) -> Outcome:
        start, turning = self.excerpt.bundle, self.is_turning
        verdict = judge(start, self.tolerance, self._freedom(False)) if self.is_young else None
        bundle = start
        if verdict and not verdict.is_turning:
            turning = False
        elif verdict and not verdict.first and not turning and self._is_whole:
            bundle, turning = only_turning(bundle, self.tolerance, self._freedom(True)), True
        bundle = self._adjusted(bundle, turning, 3, 5 if self.is_young else 3)
        if verdict:
            bundle = self._better(bundle, start, verdict)
        if self._is_whole and not turning:
            bundle = _aligned_with(bundle, start)
        outcome = outcome_of(self.excerpt, bundle, turning=turning, strict=not self.is_young)
        return outcome._replace(verdict=verdict, is_wide=True)

    def _better(self, bundle: Bundle, judged: Bundle, verdict: Verdict) -> Bundle:
        """Returns the better of `bundle` and the best restart, which so far has won only on a sample."""
        if not verdict.better or verdict.is_turning:
            return bundle
        rival = self._adjusted(mended(judged, verdict, self.excerpt.held), False, 4, 4)
        return min(
            bundle,
            rival,
            key=lambda each: robust_cost(Projection(each).squares, self.tolerance, each.shares),
        )

    @property
    def _is_whole(self) -> bool:
        return bool(self.excerpt.keyframes[-1] == len(self.excerpt.keyframes) - 1)

    def _freedom(self, turning: bool) -> Freedom:
        optics = self.is_wide and self._is_whole
        return self.prior.freedom(
            self.excerpt, self.tolerance, turning=turning, optics=optics, young=self.is_young
        )

    def _adjusted(self, bundle: Bundle, turning: bool, loose: int, tight: int) -> Bundle:
        freedom = self._freedom(turning)
        bundle = adjust(bundle, freedom, 3 * self.tolerance + self.gap, loose, 0.02)
        return adjust(bundle, freedom, self.tolerance, tight, 0.005)


def outcome_of(excerpt: Excerpt, bundle: Bundle, *, turning: bool, strict: bool = True) -> Outcome:
    """Measures an adjusted bundle's noise, and flags the points that do not fit."""
    errors = errors_of(bundle)
    views = bundle.sums(errors >= 0)
    # A point fits its first two observations whatever it is, so only those with more count.
    telling = errors[views[bundle.sightings.ids] > 2]
    # This estimates what the median would be with no people about, who may have half of the points.
    noise = 1.7 * float(np.percentile(telling, 28)) if len(telling) > 50 else 0.3
    is_doubtful = bundle.sums(errors > 4 * noise + 0.5) > 0.3 * views
    # While a map is initialising, a point that does not fit may be the sign that the map is wrong.
    is_bad = is_doubtful if strict else bundle.sums(errors > 4 * noise + 5) > 0.3 * views
    return Outcome(excerpt._replace(bundle=bundle), turning, noise, is_bad, is_doubtful)


def _aligned_with(bundle: Bundle, other: Bundle) -> Bundle:
    """Returns the bundle moved and scaled so that its best-known points lie where `other` has them.

    Pictures fix neither scale nor position, so an adjustment would otherwise let both drift.
    """
    old, new = other.points, bundle.points
    doubt = (old.variance + new.variance) / (old.nearness * new.nearness + 1e-9) ** 2
    best = np.argsort(doubt)[: len(doubt) // 3]
    best = best[(old.nearness[best] > 0) & (new.nearness[best] > 0)]
    if len(best) < 10:
        return bundle
    before, after = (each.only(best).places for each in (old, new))
    # The cameras count too, since any error is seen from them.
    before, after = np.vstack([before, other.centres]), np.vstack([after, bundle.centres])
    weights = np.ones(len(before))
    for _ in range(3):
        middles = [np.average(each, 0, weights) for each in (before, after)]
        goal, offsets = before - middles[0], after - middles[1]
        turn = nearest_rotation((offsets.T * weights) @ goal)
        factor = np.sqrt(weights @ (goal**2).sum(1) / (weights @ (offsets**2).sum(1)))
        misses = lengths(goal - factor * offsets @ turn)
        weights = 1 / (1 + (misses / (np.median(misses) + 1e-9)) ** 2)

    def moved(places: Floats) -> Floats:
        return np.asarray(middles[0] + factor * (places - middles[1]) @ turn)

    points = Points(
        moved(new.origins), new.directions @ turn, new.nearness / factor, new.variance / factor**2
    )
    return replace(
        bundle, rotations=bundle.rotations @ turn, centres=moved(bundle.centres), points=points
    )
