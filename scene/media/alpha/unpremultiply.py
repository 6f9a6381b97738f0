"""Premultiplied colour to straight colour, as files store it."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from scene.model.video.colour import Pixels

# Compression alone lifts premultiplied colour this far over its alpha.
_NOISE = 8 / 255


def straighten(premultiplied: Pixels) -> Pixels:
    """Four channels from 0 to 1, alpha last. A glow brighter than its matte gets more alpha."""
    *colours, alpha = cv2.split(premultiplied)
    peak = np.maximum(np.maximum(colours[0], colours[1]), colours[2])
    alpha = np.maximum(alpha, peak - _NOISE)
    scale = (alpha > 0.5 / 255) / np.maximum(alpha, np.float32(1e-6))
    straight = [np.minimum(channel * scale, 1) for channel in colours]
    return np.asarray(cv2.merge([*straight, alpha]), np.float32)


def bleed(straight: Pixels) -> Pixels:
    """Spreads colour under the clear pixels near it, so that plain filtering finds no black there.

    Further out it fades to black, which costs no bits and keeps colour away from a packed split.
    """
    alpha = straight[..., 3:]
    weighted = straight * alpha
    weighted[..., 3:] = alpha
    levels: list[NDArray[Any]] = [weighted]
    while len(levels) < 4 and min(levels[-1].shape[:2]) > 2:
        levels.append(cv2.pyrDown(levels[-1]))
    spread = levels.pop()
    while len(levels) > 1:
        finer = levels.pop()
        spread = finer + 0.05 * cv2.pyrUp(spread, dstsize=finer.shape[1::-1])
    spread = spread / (spread[..., 3:] + np.float32(2e-6))
    fill = cv2.resize(spread, straight.shape[1::-1], interpolation=cv2.INTER_LINEAR)
    # The colour of a nearly clear pixel is mostly rounding error.
    trust = np.minimum(alpha * np.float32(255 / 6), 1)
    result: Pixels = fill + (straight - fill) * trust
    result[..., 3:] = alpha
    return result


def to_bytes(pixels: Pixels) -> NDArray[np.uint8]:
    return np.asarray(cv2.convertScaleAbs(pixels, alpha=255), np.uint8)


def straight_bytes(drawn: NDArray[Any], *, bled: bool = False) -> NDArray[np.uint8]:
    """From a premultiplied picture of bytes, or of floats that glows may have taken past 1."""
    scale = np.float32(1 / 255 if drawn.dtype == np.uint8 else 1)
    straight = straighten(np.minimum(drawn * scale, 1))
    return to_bytes(bleed(straight) if bled else straight)
