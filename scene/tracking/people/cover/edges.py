"""Gives a mask a soft edge that follows the picture's own and does not flicker."""

import cv2
import numpy as np

from scene.tracking.locator import Pixels


def guided_filter(mask: Pixels, grey: Pixels, radius: int) -> Pixels:
    """Fits a mask's edge to a grey picture's own. Both come as bytes, and the result is floats."""
    side = (2 * radius + 1,) * 2
    guide, values = grey.astype(np.float32), mask.astype(np.float32)
    mean_guide, mean = cv2.blur(guide, side), cv2.blur(values, side)
    variance = cv2.sqrBoxFilter(guide, -1, side) - mean_guide**2
    slope = (cv2.blur(guide * values, side) - mean_guide * mean) / (variance + 60)
    fitted = cv2.blur(slope, side) * guide + cv2.blur(mean - slope * mean_guide, side)
    return np.asarray(fitted)


def with_contrast(mask: Pixels) -> Pixels:
    """Doubles a mask's contrast, so that nearly clear becomes clear and nearly solid becomes solid."""
    return cv2.addWeighted(mask, 2, mask, 0, -127, dtype=cv2.CV_8U)


class TemporalFilter:
    """Averages a mask over time wherever the picture stands still, so that it neither flickers nor trails."""

    def __init__(self) -> None:
        self._last: tuple[Pixels, Pixels] | None = None

    def __call__(self, mask: Pixels, grey: Pixels) -> Pixels:
        filtered = mask.astype(np.float32)
        if self._last:
            old, old_grey = self._last
            motion = cv2.blur(cv2.absdiff(grey, old_grey), (7, 7)).astype(np.float32)
            filtered = old + (filtered - old) * np.clip(motion / 5 - 0.1, 0.2, 1)
        self._last = filtered, grey
        return with_contrast(filtered)
