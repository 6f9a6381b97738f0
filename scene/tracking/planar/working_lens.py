"""Converts between the backdrop and the smaller, undistorted pictures that prints are tracked in."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats
from scene.model.targets import Located, outline_of

from .geometry import Grey, Observation

_MAX_SIDE = 1920


class WorkingLens:
    """The backdrop's lens at the working size. `initial` is that lens without its distortion."""

    def __init__(self, lens: Lens) -> None:
        self._full_size = lens.size
        shrink = max(max(lens.size) / _MAX_SIDE, 1)
        self.size = round(lens.size[0] / shrink), round(lens.size[1] / shrink)
        self._lens = lens.resized(self.size)
        self.initial = replace(self._lens, distortion=())

    def undistorted(self, grey: Grey) -> Grey:
        if not self._lens.distortion:
            return grey
        return cv2.remap(grey, self._maps[0], self._maps[1], cv2.INTER_LINEAR)

    def full(self, working: Lens) -> Lens:
        """Returns a working lens at the backdrop's size, with the distortion put back."""
        return replace(working.resized(self._full_size), distortion=self._lens.distortion)

    def located(
        self, size: tuple[float, float], stretch: float, pose: Floats, observation: Observation
    ) -> Located:
        """Returns a print's pose and inliers in the backdrop's terms.

        The pose includes the print's stretch, so that what fits the artwork fits the print.
        """
        lens = self._lens
        rays = (observation.inliers.astype(float) - lens.centre) / lens.focal
        pixels = lens.distort(rays) * lens.focal + lens.centre
        inliers = pixels * self._full_size[0] / lens.size[0]
        return Located(pose * (1, stretch, 1, 1), outline_of(size), inliers.astype(np.float32))

    @cached_property
    def _maps(self) -> tuple[Any, Any]:
        lens = self._lens
        pixels = np.dstack(np.meshgrid(*(np.arange(side) + 0.5 for side in self.size)))
        seen = lens.distort((pixels - lens.centre) / lens.focal) * lens.focal + lens.centre - 0.5
        x, y = cv2.split(seen.astype(np.float32))
        return cv2.convertMaps(x, y, cv2.CV_16SC2)
