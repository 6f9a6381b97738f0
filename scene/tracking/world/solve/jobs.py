"""The adjustments that keep a map right. Each reads only its excerpt, so any thread can run it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .adjust import MOVE, TURN, Freedom, adjust, robust_cost
from .atlas import Excerpt
from .bundle import Bundle, Projection, errors_of
from .camera import Indices, Optics
from .restarts import Verdict, judge, mended, only_turning


class LensPrior(NamedTuple):
    optics: Optics
    is_known: bool = False
    may_distort: bool = True

    def freedom(self, held: int, *, turning: bool, optics: bool) -> Freedom:
        is_free = optics and not self.is_known
        lens = 6.0 * is_free, 500.0 * (is_free and self.may_distort)
        camera = TURN if turning else TURN + MOVE
        return Freedom(held, camera, self.optics, (*lens, 30.0 * optics, 30.0 * optics))


class Outcome(NamedTuple):
    excerpt: Excerpt
    is_turning: bool
    noise: float
    bad: Indices
    verdict: Verdict | None = None
    is_wide: bool = False


class Job(NamedTuple):
    excerpt: Excerpt
    prior: LensPrior
    tolerance: float
    is_turning: bool
    is_young: bool
    is_wide: bool
    gap: float  # pixels, of a return to an earlier place

    def __call__(self) -> Outcome:
        return self._wide() if self.is_wide else self._local()

    def _local(self) -> Outcome:
        bundle = self._adjusted(self.excerpt.bundle, self.is_turning, 1, 2)
        newest = errors_of(bundle)[bundle.spans[-2] :]
        verdict = None
        if not self.is_turning and (newest > 2 * self.tolerance).sum() > 0.15 * len(newest):
            bundle, verdict = self._judged(bundle)
        outcome = outcome_of(
            self.excerpt, bundle, turning=self.is_turning, strict=not self.is_young
        )
        return outcome._replace(verdict=verdict if verdict and verdict.better else None)

    def _wide(self) -> Outcome:
        bundle, turning = self.excerpt.bundle, self.is_turning
        verdict = judge(bundle, self.tolerance, self._freedom(False))
        if verdict and not verdict.is_turning:
            if verdict.better and (self.is_young or verdict.gain > 1.3):
                bundle = mended(bundle, verdict, self.excerpt.held)
            turning = False
        elif verdict and self.is_young and not verdict.first and not turning and self._is_whole:
            bundle, turning = only_turning(bundle, self.tolerance, self._freedom(True)), True
        adjusted = self._adjusted(bundle, turning, 3, 6 if self.is_young else 3)
        if self._is_whole and not turning:
            adjusted = _scaled_like(adjusted, bundle)
        outcome = outcome_of(self.excerpt, adjusted, turning=turning, strict=not self.is_young)
        return outcome._replace(verdict=verdict, is_wide=True)

    def _judged(self, bundle: Bundle) -> tuple[Bundle, Verdict | None]:
        verdict = judge(bundle, self.tolerance, self._freedom(False))
        if not verdict or not verdict.better or verdict.is_turning:
            return bundle, None
        rival = self._adjusted(mended(bundle, verdict, self.excerpt.held), False, 3, 3)
        costs = [robust_cost(Projection(each).squares, self.tolerance) for each in (bundle, rival)]
        return (rival if costs[1] < costs[0] else bundle), verdict

    @property
    def _is_whole(self) -> bool:
        return bool(self.excerpt.keyframes[-1] == len(self.excerpt.keyframes) - 1)

    def _freedom(self, turning: bool) -> Freedom:
        optics = self.is_wide and self._is_whole
        return self.prior.freedom(self.excerpt.held, turning=turning, optics=optics)

    def _adjusted(self, bundle: Bundle, turning: bool, loose: int, tight: int) -> Bundle:
        freedom = self._freedom(turning)
        bundle = adjust(bundle, freedom, 3 * self.tolerance + self.gap, loose, 0.02)
        return adjust(bundle, freedom, self.tolerance, tight, 0.005)


def outcome_of(excerpt: Excerpt, bundle: Bundle, *, turning: bool, strict: bool = True) -> Outcome:
    errors = errors_of(bundle)
    views = bundle.sums(errors >= 0)
    # A point fits its first two sightings whatever it is.
    telling = errors[views[bundle.sightings.ids] > 2]
    noise = float(np.median(telling)) if len(telling) > 50 else 0.3
    # In a young map, what does not fit may be the sign that the map is wrong.
    is_bad = bundle.sums(errors > 4 * noise + (0.5 if strict else 5)) > 0.3 * views
    return Outcome(excerpt._replace(bundle=bundle), turning, noise, excerpt.ids[is_bad])


def _scaled_like(bundle: Bundle, other: Bundle) -> Bundle:
    """Pictures do not fix the scale, so it is kept by the points that were known best."""
    old, new, first = other.points, bundle.points, bundle.centres[0]
    best = np.argsort(old.variance / (old.nearness**2 + 1e-9))[: max(len(old.nearness) // 4, 1)]
    factor = float(np.median((new.nearness[best] + 1e-6) / (old.nearness[best] + 1e-6)))
    factor = min(max(factor, 0.2), 5)
    points = new._replace(
        origins=first + (new.origins - first) * factor,
        nearness=new.nearness / factor,
        variance=new.variance / factor**2,
    )
    return replace(bundle, centres=first + (bundle.centres - first) * factor, points=points)
