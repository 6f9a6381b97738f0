"""Cuts the people out of a whole clip, with more care than a webcam has time for."""

from collections.abc import Iterable, Iterator
from itertools import islice

import cv2
import numpy as np

from scene.tracking.locator import Pixels
from scene.tracking.people.body.follower import Follower, follow_footage
from scene.tracking.people.body.parts import Shape

from .bodies import Bodies, outline
from .edges import TemporalFilter, guided_filter
from .masks import dilated, labelled, opened
from .plate import CleanPlate
from .selfie import Selfie

SIDE = 960
_MOST_PEOPLE = 3
_AHEAD = 60  # The background is also learned from up to this many frames ahead.


def cut_out(pictures: Iterable[Pixels], size: tuple[int, int]) -> Iterator[Pixels]:
    """Yields a matte for each picture."""
    plate, temporal = CleanPlate(size), TemporalFilter()
    follower = Follower(Bodies(only_far=False), _MOST_PEOPLE, (3, 20))
    seen = _rough_masks(follow_footage(follower, pictures), size)
    while part := list(islice(seen, _AHEAD)):
        for rgb, rough in part[::-1] if len(part) > 1 else ():
            plate.refine(rgb, rough)
        for rgb, rough in part:
            grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
            yield temporal(guided_filter(plate.refine(rgb, rough), grey, 2), grey)


def _rough_masks(
    seen: Iterable[tuple[Pixels, list[Shape]]], size: tuple[int, int]
) -> Iterator[tuple[Pixels, Pixels]]:
    """Yields each picture with a rough mask, blended from two models.

    The body model knows limbs best, and the selfie model heads and shoulders.
    """
    selfie, last = Selfie(), np.zeros(size[::-1], np.float32)
    for rgb, bodies in seen:
        posed = outline(bodies, size)
        near = selfie(rgb, cv2.max(posed, last))
        if bodies:
            share = np.float32(0 if any(each.is_far for each in bodies) else 0.55)
            last = _others(near, posed)
            near = cv2.max(posed + (near - posed) * share, last)
        else:
            last = near
        yield rgb, cv2.convertScaleAbs(near, alpha=255)


def _others(near: Pixels, posed: Pixels) -> Pixels:
    """Returns the large parts of the selfie mask that no followed body accounts for."""
    apart = ((near > 0.8) & (posed < 0.5)).view(np.uint8)
    count, labels = labelled(opened(apart, max(near.shape) / 80))
    is_kept = (np.bincount(labels.ravel()) > 0.4 * float(posed.sum())) & (np.arange(count) > 0)
    return np.asarray(near * dilated(is_kept[labels].view(np.uint8), max(near.shape) / 60))
