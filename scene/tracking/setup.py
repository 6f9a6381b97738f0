"""What the offline and the live tracker share: the lens, the working size and the planes."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats
from scene.model.schema import Anchor
from scene.model.targets import Located, Target, outline_of
from scene.tracking.planar.geometry import Grey, Sighting
from scene.tracking.planar.tracker import Tracker

from .fixed_planes import lens_from_points, locate_plane

_MAX_SIDE = 1920

# Following is quickest on one thread, and leaves the other cores to drawing and searching.
cv2.setNumThreads(1)


class Setup:
    """Tracking is done at `working_size`, on pictures with the lens's distortion taken out."""

    def __init__(
        self,
        anchors: Mapping[str, Anchor],
        targets: Mapping[str, Target],
        size: tuple[int, int],
        lens: Lens | None,
        *,
        mirrored: bool = False,
    ) -> None:
        self.targets = targets
        self.size = size
        self._anchors = anchors
        self._mirrored = mirrored
        shrink = max(max(size) / _MAX_SIDE, 1)
        self.working_size = round(size[0] / shrink), round(size[1] / shrink)
        self.lens_is_known = lens is not None
        by_points = next((anchor for anchor in anchors.values() if anchor.points), None)
        lens = lens or (
            lens_from_points(by_points, Lens.ideal(size)) if by_points else Lens.ideal(size)
        )
        self._lens = lens.resized(self.working_size)
        self.first_lens = replace(self._lens, distortion=())

    def tracker(self) -> Tracker:
        return Tracker(self.targets, mirrored=self._mirrored)

    def ideal(self, grey: Grey) -> Grey:
        if not self._lens.distortion:
            return grey
        return cv2.remap(grey, self._maps[0], self._maps[1], cv2.INTER_LINEAR)

    def full_lens(self, working: Lens) -> Lens:
        return replace(working.resized(self.size), distortion=self._lens.distortion)

    def planes(self, lens: Lens) -> dict[str, Located]:
        return {
            name: locate_plane(anchor, lens)
            for name, anchor in self._anchors.items()
            if anchor.plane
        }

    def located(self, name: str, pose: Floats, sighting: Sighting) -> Located:
        lens = self._lens
        rays = (sighting.inliers.astype(float) - lens.centre) / lens.focal
        inliers = (lens.distort(rays) * lens.focal + lens.centre) * self.size[0] / lens.size[0]
        return Located(pose, outline_of(self.targets[name].size), inliers.astype(np.float32))

    @cached_property
    def _maps(self) -> tuple[Any, Any]:
        lens = self._lens
        pixels = np.dstack(np.meshgrid(*(np.arange(side) + 0.5 for side in self.working_size)))
        seen = lens.distort((pixels - lens.centre) / lens.focal) * lens.focal + lens.centre - 0.5
        x, y = cv2.split(seen.astype(np.float32))
        return cv2.convertMaps(x, y, cv2.CV_16SC2)
