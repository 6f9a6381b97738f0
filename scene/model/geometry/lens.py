"""The real camera's lens, in backdrop pixels with (0, 0) at the picture's top left corner."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .transforms import Floats, perspective

# This gives about 64 degrees across the longer side, between a webcam and a phone filming.
_USUAL_FOCAL = 0.8


@dataclass(frozen=True)
class Lens:
    """A camera's intrinsics: picture size, focal length, principal point and distortion."""

    size: tuple[float, float]
    focal: tuple[float, float]
    centre: tuple[float, float]
    distortion: tuple[float, ...] = ()  # OpenCV's k1, k2, p1, p2, k3, k4, k5, k6

    @classmethod
    def ideal(cls, size: tuple[float, float], fov: float | None = None) -> "Lens":
        """Returns a lens with no distortion, and this vertical field of view or a usual one."""
        focal = size[1] / 2 / math.tan(math.radians(fov) / 2) if fov else _USUAL_FOCAL * max(size)
        return cls(size, (focal, focal), (size[0] / 2, size[1] / 2))

    @property
    def fov(self) -> float:
        return math.degrees(2 * math.atan(self.size[1] / 2 / self.focal[1]))

    def with_focal(self, focal: float) -> "Lens":
        return replace(self, focal=(focal, focal))

    def resized(self, size: tuple[float, float]) -> "Lens":
        x, y = size[0] / self.size[0], size[1] / self.size[1]
        focal, centre = ((a * x, b * y) for a, b in (self.focal, self.centre))
        return Lens(size, focal, centre, self.distortion)

    def mirrored(self) -> "Lens":
        distortion = tuple(-k if at == 3 else k for at, k in enumerate(self.distortion))
        centre = self.size[0] - self.centre[0], self.centre[1]
        return replace(self, centre=centre, distortion=distortion)

    def cropped(self, aspect: float) -> "Lens":
        """Returns the lens of the largest centred crop that has this aspect ratio."""
        width, height = self.size
        kept = min(width, height * aspect), min(height, width / aspect)
        centre = self.centre[0] - (width - kept[0]) / 2, self.centre[1] - (height - kept[1]) / 2
        return replace(self, size=kept, centre=centre)

    def projection(self, near: float) -> Floats:
        """Returns an OpenGL projection matrix, which leaves out the distortion."""
        matrix = perspective(90, 1, near)
        (width, height), (x, y) = self.size, self.centre
        matrix[0, :3] = 2 * self.focal[0] / width, 0, 1 - 2 * x / width
        matrix[1, :3] = 0, 2 * self.focal[1] / height, 2 * y / height - 1
        return matrix

    def project(self, points: Floats) -> Floats:
        """Projects points from camera space to backdrop pixels."""
        rays = points[..., :2] * (1, -1) / np.maximum(-points[..., 2:3], 1e-9)
        return np.asarray(self.distort(rays) * self.focal + self.centre)

    def rays(self, pixels: Floats) -> Floats:
        """Returns the points in camera space, at a depth of 1, that these pixels show."""
        flat = (self.undistort(pixels) - self.centre) / self.focal
        return np.concatenate([flat * (1, -1), -np.ones((*flat.shape[:-1], 1))], axis=-1)

    def distort(self, rays: Floats) -> Floats:
        """Applies OpenCV's distortion model to normalised image coordinates."""
        if not self.distortion:
            return rays
        k1, k2, p1, p2, k3, k4, k5, k6 = (*self.distortion, *[0.0] * 8)[:8]
        x, y = rays[..., 0], rays[..., 1]
        r = x * x + y * y
        radial = (1 + r * (k1 + r * (k2 + r * k3))) / (1 + r * (k4 + r * (k5 + r * k6)))
        across = x * radial + 2 * p1 * x * y + p2 * (r + 2 * x * x)
        return np.stack([across, y * radial + p1 * (r + 2 * y * y) + 2 * p2 * x * y], axis=-1)

    def undistort(self, pixels: Floats) -> Floats:
        """Returns where these pixels would be if the lens had no distortion."""
        seen = (pixels - self.centre) / self.focal
        rays = seen
        for _ in range(30 if self.distortion else 0):
            rays = np.clip(rays + 0.8 * (seen - self.distort(rays)), -4, 4)
        return np.asarray(rays * self.focal + self.centre)
