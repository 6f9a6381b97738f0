"""Holds plain operations on masks, which are arrays of bytes."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from scene.tracking.locator import Pixels

Bytes = NDArray[np.uint8]


def _disc(radius: float) -> Pixels:
    """Returns a round structuring element, or a square for a large radius, which is far quicker."""
    side = 2 * max(round(radius), 1) + 1
    shape = cv2.MORPH_ELLIPSE if side < 9 else cv2.MORPH_RECT
    return cv2.getStructuringElement(shape, (side, side))


def dilated(mask: Pixels, radius: float) -> Bytes:
    return cast(Bytes, cv2.dilate(mask, _disc(radius)))


def eroded(mask: Pixels, radius: float) -> Bytes:
    return cast(Bytes, cv2.erode(mask, _disc(radius)))


def opened(mask: Pixels, radius: float) -> Bytes:
    """Removes the slivers of a mask that are thinner than twice the radius."""
    return dilated(eroded(mask, radius), radius)


def closed(mask: Pixels, radius: float) -> Bytes:
    """Fills the cracks in a mask that are thinner than twice the radius."""
    return eroded(dilated(mask, radius), radius)


def thresholded(values: Pixels, level: float) -> Bytes:
    return cast(Bytes, cv2.threshold(values, level, 255, cv2.THRESH_BINARY)[1])


def labelled(mask: Pixels) -> tuple[int, Pixels]:
    """Returns the number of connected components and their labels, of which 0 is the background."""
    return cv2.connectedComponents(mask)


def largest_channel(rgb: Pixels) -> Pixels:
    red, green, blue = cv2.split(rgb)
    return cv2.max(cv2.max(red, green), blue)


def to_png(mask: Pixels) -> bytes:
    return cv2.imencode(".png", mask)[1].tobytes()


def from_png(data: bytes) -> Pixels:
    return np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE))
