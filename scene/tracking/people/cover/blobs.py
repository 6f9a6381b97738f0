"""Tells the parts of a rectified print that something covers from those that only look odd."""

import cv2
import numpy as np

from scene.tracking.locator import Pixels

from .masks import closed, dilated, eroded, labelled, opened

_THINNEST = 2  # half a finger's width, in pixels
_SMALLEST, _LARGE = 0.003, 0.05  # shares of the print
_SKIN_DETAIL = 3


def covering_blobs(
    flat: Pixels, expected: Pixels, anomaly: Pixels, inner: Pixels, is_young: bool
) -> Pixels:
    """Returns a mask of the blobs that reach in from the print's edge and hide its artwork.

    `anomaly` is 1 where the colour is just too far from the expected, and `inner` is what is in
    view. `is_young` says that the artwork's own faults have not been learned yet.
    """
    likely = closed((anomaly > 0.6).view(np.uint8), 2)
    thick = opened(likely, _THINNEST)
    if not thick.any():
        return thick
    # A finger falls apart where it crosses its own colour in the artwork, so near blobs are joined.
    count, labels = labelled(dilated(thick, 4))
    labels *= thick
    middles = labels * eroded(thick, 2)

    def total(values: Pixels, parts: Pixels = labels) -> Pixels:
        return np.bincount(parts.ravel(), values.ravel(), count)

    areas = total(thick)
    depths = cv2.distanceTransform(np.pad(inner, 1), cv2.DIST_L1, 3)[1:-1, 1:-1]
    is_kept = (total(depths <= 3) > 4) & (areas > _SMALLEST * labels.size)
    is_kept &= total(anomaly > 1.5) > areas / 4
    # Glare or a colour cast is not a cover, because the artwork's own lines still show through it.
    greys = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (flat, expected))
    seen, due = (cv2.Laplacian(each, -1) for each in greys)
    norms = np.sqrt(total(seen**2, middles) * total(due**2, middles))
    is_kept &= total(seen * due, middles) <= 0.5 * norms
    # Artwork that was photographed has some of its surroundings along its edges, so a blob there
    # must have the colour of skin.
    red, green, blue = cv2.split(flat)
    is_skin = total((red > 1.08 * green) & (red > 1.08 * blue)) > areas / 2
    is_kept &= is_skin | (total(depths > min(labels.shape) / 6) > areas / 10)
    if is_young:
        has_less_detail = total(np.abs(seen) - np.maximum(np.abs(due), _SKIN_DETAIL), middles) < 0
        is_kept &= has_less_detail | (areas > _LARGE * labels.size)
    covered: Pixels = closed(255 * is_kept[labels].view(np.uint8), 2)
    outlines, _ = cv2.findContours(covered, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(covered, outlines, -1, (255,), cv2.FILLED)
    return np.asarray(covered | (dilated(covered, 3) & ~inner))
