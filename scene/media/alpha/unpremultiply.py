"""Converts premultiplied colour to straight colour, which is what files store."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from scene.model.video.colour import Pixels, bands

Bytes = NDArray[Any]

# Compression alone lifts premultiplied colour this far over its alpha.
_NOISE = 8 / 255
# Under this alpha, a pixel's colour is mostly rounding error.
_MIN_ALPHA = 6


def unpremultiply(premultiplied: Pixels) -> Pixels:
    """Divides colour by alpha, in four channels from 0 to 1 with alpha last.

    A glow that is brighter than its matte gets more alpha, so that its light is kept.
    """
    *colours, alpha = cv2.split(premultiplied)
    peak = np.maximum(np.maximum(colours[0], colours[1]), colours[2])
    alpha = np.maximum(alpha, peak - _NOISE)
    scale = (alpha > 0.5 / 255) / np.maximum(alpha, np.float32(1e-6))
    straight = [np.minimum(channel * scale, 1) for channel in colours]
    return np.asarray(cv2.merge([*straight, alpha]), np.float32)


def bled(planes: Sequence[Bytes], alpha: Bytes, black: int = 0, step: int = 1) -> list[Bytes]:
    """Spreads colour under the clear pixels near it, so that plain filtering finds no black there.

    Further out the colour fades to black, which costs no bits and keeps it away from the split of a
    packed frame. `step` is 2 for subsampled chroma, which then fades where its luma does.
    """
    if alpha.min() >= _MIN_ALPHA:
        return list(planes)
    results = [np.full_like(alpha, black) for _ in planes]
    x, y, width, height = cv2.boundingRect(alpha)
    # The region snaps to a fixed grid, so that what stands still is filled the same in every frame.
    cell = 8 // step
    near = tuple(
        slice(max(start // cell - 4, 0) * cell, ((start + length) // cell + 5) * cell)
        for start, length in ((y, height), (x, width))
    )
    weights = alpha[near].astype(np.uint16)
    total = _pyramid_blur(weights * 255, step)
    offset, scale = total * np.float32(black / 255), 255 / (total + np.float32(0.1))
    trust = cv2.convertScaleAbs(alpha[near], alpha=255 / _MIN_ALPHA)
    for plane, result in zip(planes, results, strict=True):
        sums = _pyramid_blur(weights * plane[near], step)
        fill = cv2.convertScaleAbs((sums - offset) * scale, beta=black)
        fill = cv2.resize(fill, trust.shape[::-1], interpolation=cv2.INTER_LINEAR)
        result[near] = cv2.add(
            cv2.multiply(plane[near], trust, scale=1 / 255),
            cv2.multiply(fill, 255 - trust, scale=1 / 255),
        )
    return results


def _pyramid_blur(weighted: NDArray[np.uint16], step: int) -> Pixels:
    """Blurs a plane with an image pyramid, and returns it at half the picture's size.

    Near pixels count for far more than distant ones.
    """
    half = cv2.resize(weighted, [(side * step + 1) // 2 for side in weighted.shape[::-1]])
    levels: list[NDArray[Any]] = [cv2.GaussianBlur(half.astype(np.float32), (3, 3), 0)]
    while len(levels) < 3 and min(levels[-1].shape) > 2:
        levels.append(cv2.pyrDown(levels[-1]))
    spread = levels.pop()
    for finer in reversed(levels):
        spread = cv2.scaleAdd(cv2.pyrUp(spread, dstsize=finer.shape[::-1]), 0.05, finer)
    return spread


def bled_rgba(straight: Bytes) -> Bytes:
    """Returns straight RGBA bytes with their colour spread under the clear pixels near it."""
    *colours, alpha = cv2.split(straight)
    return cv2.merge([*bled(colours, alpha), alpha])


def to_bytes(pixels: Pixels) -> NDArray[np.uint8]:
    """Scales floats from 0 to 1 to bytes."""
    return np.asarray(cv2.convertScaleAbs(pixels, alpha=255), np.uint8)


def straight_bytes(drawn: NDArray[Any]) -> NDArray[np.uint8]:
    """Converts a premultiplied picture to straight bytes.

    `drawn` holds bytes, or floats that glows may have taken past 1.
    """
    scale = np.float32(1 / 255 if drawn.dtype == np.uint8 else 1)
    straight = np.zeros(drawn.shape, np.uint8)
    for rows in bands(drawn):
        if drawn[rows].max():
            straight[rows] = to_bytes(unpremultiply(np.minimum(drawn[rows] * scale, 1)))
    return straight
