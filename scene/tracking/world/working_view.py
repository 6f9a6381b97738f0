"""Converts between the backdrop and the solver, which works at one size on undistorted pixels."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats

from .solve.camera import Intrinsics, Pose

_SIDE = 640
# These signs convert between the solver's camera space and the scene's.
FLIP = np.array([1.0, -1, -1])


class WorkingView:
    """The backdrop's lens at the size that the room is tracked at."""

    def __init__(self, lens: Lens) -> None:
        self._full = lens
        shrink = max(lens.size) / _SIDE
        self.size = max(round(lens.size[0] / shrink), 32), max(round(lens.size[1] / shrink), 32)
        self._lens = lens.resized(self.size)
        self._squared = np.array([self._lens.focal[1] / self._lens.focal[0], 1])
        self.intrinsics = Intrinsics(self._lens.focal[1])

    def centred(self, pixels: NDArray[Any]) -> Floats:
        """Converts OpenCV's pixels at the working size to undistorted ones that count from the centre."""
        return np.asarray((self._lens.undistort(pixels + 0.5) - self._lens.centre) * self._squared)

    def uncentred(self, pixels: Floats) -> Floats:
        lens = self._lens
        return np.asarray(lens.distort(pixels / lens.focal[1]) * lens.focal + lens.centre - 0.5)

    def lens(self, intrinsics: Intrinsics) -> Lens:
        """Returns the lens with these intrinsics, at the backdrop's size."""
        full, factor = self._full, intrinsics.focal / self.intrinsics.focal
        focal = full.focal[0] * factor, full.focal[1] * factor
        distortion = (intrinsics.k1,) if intrinsics.k1 else full.distortion
        return replace(full, focal=focal, distortion=distortion)


def camera_from_room(camera: Pose, start: Floats, scale: float) -> Floats:
    """Returns the scene camera's view matrix.

    The room is the map in metres, with its origin at `start`.
    """
    matrix = np.eye(4)
    matrix[:3, :3] = FLIP[:, None] * camera.rotation
    matrix[:3, 3] = matrix[:3, :3] @ (start - camera.centre) * scale
    return matrix
