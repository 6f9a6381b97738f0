"""Premultiplied colour to straight colour, as files store it."""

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
_TRUSTED = 6


def straighten(premultiplied: Pixels) -> Pixels:
    """Four channels from 0 to 1, alpha last. A glow brighter than its matte gets more alpha."""
    *colours, alpha = cv2.split(premultiplied)
    peak = np.maximum(np.maximum(colours[0], colours[1]), colours[2])
    alpha = np.maximum(alpha, peak - _NOISE)
    scale = (alpha > 0.5 / 255) / np.maximum(alpha, np.float32(1e-6))
    straight = [np.minimum(channel * scale, 1) for channel in colours]
    return np.asarray(cv2.merge([*straight, alpha]), np.float32)


def bled(planes: Sequence[Bytes], alpha: Bytes, black: int = 0, halvings: int = 3) -> list[Bytes]:
    """Spreads colour under the clear pixels near it, so that plain filtering finds no black there.

    Further out it fades to black, which costs no bits and keeps colour away from a packed split.
    """
    if alpha.min() >= _TRUSTED:
        return list(planes)
    results = [np.full_like(alpha, black) for _ in planes]
    x, y, width, height = cv2.boundingRect(alpha)
    # On a fixed grid, so that what stands still is filled the same in every frame.
    cell = 1 << halvings
    near = tuple(
        slice(max(start // cell - 4, 0) * cell, ((start + length) // cell + 5) * cell)
        for start, length in ((y, height), (x, width))
    )
    weights = alpha[near].astype(np.float32)
    total = _spread(weights, halvings) + np.float32(5e-4)
    trust = cv2.convertScaleAbs(alpha[near], alpha=255 / _TRUSTED)
    for plane, result in zip(planes, results, strict=True):
        weighted = np.subtract(plane[near], black, dtype=np.float32)
        weighted *= weights
        fill = cv2.convertScaleAbs(_spread(weighted, halvings) / total, beta=black)
        fill = cv2.resize(fill, trust.shape[::-1], interpolation=cv2.INTER_LINEAR)
        result[near] = cv2.add(
            cv2.multiply(plane[near], trust, scale=1 / 255),
            cv2.multiply(fill, 255 - trust, scale=1 / 255),
        )
    return results


def _spread(weighted: Pixels, halvings: int) -> Pixels:
    """At half the size. What is near counts for far more than what is further."""
    levels: list[NDArray[Any]] = [cv2.pyrDown(weighted)]
    while len(levels) < halvings and min(levels[-1].shape) > 2:
        levels.append(cv2.pyrDown(levels[-1]))
    spread = levels.pop()
    for finer in reversed(levels):
        spread = cv2.scaleAdd(cv2.pyrUp(spread, dstsize=finer.shape[::-1]), 0.05, finer)
    return spread


def bled_rgba(straight: Bytes) -> Bytes:
    *colours, alpha = cv2.split(straight)
    return cv2.merge([*bled(colours, alpha), alpha])


def to_bytes(pixels: Pixels) -> NDArray[np.uint8]:
    return np.asarray(cv2.convertScaleAbs(pixels, alpha=255), np.uint8)


def straight_bytes(drawn: NDArray[Any]) -> NDArray[np.uint8]:
    """From a premultiplied picture of bytes, or of floats that glows may have taken past 1."""
    scale = np.float32(1 / 255 if drawn.dtype == np.uint8 else 1)
    straight = np.zeros(drawn.shape, np.uint8)
    for rows in bands(drawn):
        if drawn[rows].max():
            straight[rows] = to_bytes(straighten(np.minimum(drawn[rows] * scale, 1)))
    return straight
