"""Small image operations on float arrays whose values run from 0 to 1."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Field = NDArray[Any]
Colour = tuple[float, float, float]

TAU = 2 * np.pi
NIGHT: Colour = (0x0B / 255, 0x0D / 255, 0x14 / 255)


def pixel_grid(width: int, height: int) -> tuple[Field, Field]:
    x, y = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    return x, y


def smoothstep(start: float, end: float, value: Field) -> Field:
    """Ease from 0 at `start` to 1 at `end`; `start` may be the larger of the two."""
    t = np.clip((value - start) / (end - start), 0, 1)
    return np.asarray(t * t * (3 - 2 * t))


def bell(distance: Field, width: float) -> Field:
    return np.asarray(np.exp(-np.square(distance / width)))


def blur(image: Field, sigma: float) -> Field:
    return cv2.GaussianBlur(image.astype(np.float32), (0, 0), sigma)


def resize(image: Field, width: int, height: int) -> Field:
    method = cv2.INTER_AREA if width < image.shape[1] else cv2.INTER_CUBIC
    return cv2.resize(image.astype(np.float32), (width, height), interpolation=method)


def tint(amount: Field, colour: Colour) -> Field:
    return amount[..., None] * np.array(colour, np.float32)


def mix(under: ArrayLike, over: ArrayLike, coverage: Field) -> Field:
    weight = coverage[..., None]
    return np.asarray(np.asarray(under) * (1 - weight) + np.asarray(over) * weight)


def gradient(value: Field, stops: Sequence[tuple[float, Colour]]) -> Field:
    positions = [position for position, _ in stops]
    channels = [np.interp(value, positions, [c[index] for _, c in stops]) for index in range(3)]
    return np.stack(channels, axis=-1).astype(np.float32)


def edge_fade(width: int, height: int, clear: float, solid: float) -> Field:
    """0 within `clear` pixels of any edge, rising to 1 at `solid` pixels."""
    x, y = pixel_grid(width, height)
    across = smoothstep(clear, solid, np.minimum(x, width - 1 - x))
    return np.asarray(across * smoothstep(clear, solid, np.minimum(y, height - 1 - y)))


def develop(radiance: Field) -> Field:
    """Roll linear light off like film and gamma-encode it."""
    return np.asarray((1 - np.exp(-np.maximum(radiance, 0))) ** (1 / 2.2))


def stroke(mask: Field, points: ArrayLike, width: int = 1, value: int = 255) -> None:
    """Draw an antialiased polyline with sub-pixel ends into an 8-bit mask."""
    fixed_point = np.round(np.asarray(points) * 16).astype(np.int32)
    cv2.polylines(mask, [fixed_point], False, (value,), width, cv2.LINE_AA, 4)


def to_bytes(image: Field) -> NDArray[np.uint8]:
    return np.asarray(np.clip(image, 0, 1) * 255 + 0.5).astype(np.uint8)
