"""Says what a print shows, and where its points are in a frame."""

from typing import NamedTuple

import cv2
import numpy as np

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats
from scene.model.targets import Artwork, PlanarTarget
from scene.tracking.locator import Pixels
from scene.tracking.planar.markers import Marker

_STEP = 1e-3


def printed_picture(target: PlanarTarget) -> Pixels:
    """Returns the RGB bytes of a print.

    A marker's ink and paper stand for black and white, as an artwork's do. So an object's black is
    as dark as the ink appears, and its white as light as the paper.
    """
    if isinstance(target, Artwork):
        return target.rgb
    return cv2.cvtColor(Marker(target.dictionary, target.number).template.grey, cv2.COLOR_GRAY2RGB)


def printed_size(target: PlanarTarget) -> Floats:
    """Returns the size of `printed_picture` in metres."""
    inset = 0 if isinstance(target, Artwork) else Marker(target.dictionary, target.number).inset
    return np.asarray(np.divide(target.size, 1 - 2 * inset))


class PrintView(NamedTuple):
    """A print in one frame. Its points are UVs, from its top left."""

    lens: Lens
    size: Floats
    pose: Floats
    pose_rate: Floats  # the pose's change in a second

    def pixels(self, uvs: Floats, seconds: float = 0) -> Floats:
        """Returns where points are in the frame, or would be so many seconds later."""
        pose = (self.pose + seconds * self.pose_rate)[:3]
        axes = pose[:, :2] * self.size * (1, -1)
        return self.lens.project((uvs - 0.5) @ axes.T + pose[:, 3])

    def jacobians(self, uvs: Floats) -> Floats:
        """Returns the pixels moved for each unit of U and V, as [point, pixel axis, UV axis]."""
        pixels = self.pixels(uvs[:, None] + np.array([(0, 0), (_STEP, 0), (0, _STEP)]))
        return np.asarray((pixels[:, 1:] - pixels[:, :1]).swapaxes(1, 2) / _STEP)

    def velocities(self, uvs: Floats) -> Floats:
        """Returns the points' motion, in pixels a second."""
        return np.asarray((self.pixels(uvs, _STEP) - self.pixels(uvs)) / _STEP)

    def shows(self, pixels: Floats, margin: float) -> Pixels:
        """Returns which pixels are in the frame, by at least `margin`."""
        (width, height), x, y = self.lens.size, pixels[..., 0], pixels[..., 1]
        return (x > margin) & (y > margin) & (x < width - margin) & (y < height - margin)
