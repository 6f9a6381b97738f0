"""Shrinks a frame to the size at which the room's light and motion are followed."""

from typing import Any

import cv2
import numpy as np

from scene.model.geometry.transforms import Floats
from scene.model.video.colour import LUMA
from scene.tracking.locator import Pixels

from .pictures import Sampler, centres, level_for

_SIDE = 160
_FLOW_STEPS = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03


class Thumbnail:
    """A small frame. Its points are OpenCV's, with (0, 0) at the centre of the first pixel."""

    def __init__(self, picture: Sampler) -> None:
        self.zoom = max(picture.size) / _SIDE  # backdrop pixels in one of its own
        self.size = np.maximum(np.divide(picture.size, self.zoom).astype(int), 16)
        self.rgb = picture.rgb(centres(*self.size) * np.float32(self.zoom), level_for(self.zoom))
        self.grey = cv2.GaussianBlur(cv2.transform(self.rgb, LUMA[None]), (3, 3), 0.7)
        # Dividing by the surroundings leaves what no change of exposure alters.
        around = cv2.blur(self.grey, (9, 9)) + 0.02
        self.detail = cv2.convertScaleAbs((self.grey + 0.02) / around, alpha=128)
        brightest = self.rgb[::3, ::3].reshape(-1, 3).T.copy().max(axis=0)
        self.highlights = float(np.sort(brightest)[-len(brightest) // 50])

    def followed(self, detail: Pixels, points: Floats, guesses: Floats) -> Floats:
        """Returns where the points of an earlier thumbnail's `detail` are in this one."""
        start: Any = np.array(points, np.float32)
        end: Any = np.array(guesses, np.float32)
        found = cv2.calcOpticalFlowPyrLK(
            detail, self.detail, start, end, winSize=(9, 9), maxLevel=2, criteria=_FLOW_STEPS,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )  # fmt: skip
        return np.asarray(found[0])

    def holds(self, points: Floats, margin: float) -> Pixels:
        return np.asarray(((points >= margin) & (points <= self.size - 1 - margin)).all(axis=1))


def sampled(picture: Pixels, points: Floats) -> Pixels:
    """Returns a picture's values at rows of points."""
    places: Any = np.asarray(points, np.float32)
    none: Any = None
    return cv2.remap(picture, places, none, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
