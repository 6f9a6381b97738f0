"""Runs one MediaPipe model on a part of a picture."""

from typing import NamedTuple

import cv2
import numpy as np

from scene.model.errors import MachineError
from scene.model.geometry.transforms import Floats
from scene.system.cache import model_files
from scene.tracking.locator import Pixels


class Crop(NamedTuple):
    """A rotated part of a picture, in pixels with (0, 0) at the outer corner of the first pixel."""

    x: float
    y: float
    width: float
    angle: float = 0.0  # clockwise, in radians

    @classmethod
    def around(cls, points: Floats, angle: float, margin: float, lift: float = 0) -> "Crop":
        """Returns the square that holds the points, `margin` times as wide, raised by `lift` of their height."""
        axes = cls(0, 0, 1, angle).axes
        turned = points[:, :2] @ axes
        low, high = turned.min(axis=0), turned.max(axis=0)
        x, y = axes @ ((low + high) / 2 - (0, lift * (high[1] - low[1])))
        return cls(float(x), float(y), float(margin * (high - low).max()), angle)

    @property
    def axes(self) -> Floats:
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        return np.array([[cos, -sin], [sin, cos]])

    def to_picture(self, size: tuple[int, int]) -> Floats:
        """Returns the affine matrix from the pixels of a network's input to those of the picture."""
        linear = self.axes * self.width / size[0]
        return np.column_stack([linear, (self.x, self.y) - linear @ size / 2])

    def cut(self, picture: Pixels, size: tuple[int, int]) -> Pixels:
        """Returns this part of a picture, upright and resampled to `size`."""
        matrix = self.to_picture(size)
        # A large crop is supersampled, or noise and aliasing would shake the answer.
        fine = 2 if self.width > 1.7 * size[0] else 1
        matrix[:, :2] /= fine
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        large = size[0] * fine, size[1] * fine
        part = cv2.warpAffine(picture, _for_opencv(matrix), large, None, flags)
        return cv2.resize(part, size, interpolation=cv2.INTER_AREA) if fine > 1 else part

    def paste(self, part: Pixels, size: tuple[int, int]) -> Pixels:
        """Returns an empty picture of `size`, with `part` drawn where this crop is."""
        # The part's edge is repeated, so that a mask stays solid up to the picture's own edge.
        matrix = self.to_picture(part.shape[1::-1])
        matrix[:, 2] -= matrix[:, :2].sum(axis=1)
        padded = cv2.copyMakeBorder(part, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        return cv2.warpAffine(padded, _for_opencv(matrix), size)

    def scaled(self, factor: float) -> "Crop":
        return Crop(self.x * factor, self.y * factor, self.width * factor, self.angle)

    def map_points(self, points: Floats, side: int) -> Floats:
        """Converts points from a square input's pixels to the picture's.

        A third column, depth, is only scaled.
        """
        matrix = self.to_picture((side, side))
        flat = points[..., :2] @ matrix[:, :2].T + matrix[:, 2]
        return np.concatenate([flat, points[..., 2:] * self.width / side], axis=-1)


def _for_opencv(matrix: Floats) -> Floats:
    """Converts an affine matrix to OpenCV's pixels, which count from the middle of the first."""
    return np.column_stack([matrix[:, :2], matrix[:, 2] + matrix[:, :2].sum(axis=1) / 2 - 0.5])


def angle_of(up: Floats) -> float:
    """Returns the angle of the crop in which this direction points up."""
    return float(np.arctan2(up[0], -up[1]))


def sigmoid(logits: Pixels) -> Pixels:
    return np.asarray(1 / (1 + np.exp(-np.clip(logits, -30, 30))))


class Network:
    """One TFLite model, whose input runs from `darkest` to 1. Use it from one thread."""

    def __init__(
        self, name: str, size: tuple[int, int], outputs: list[str], darkest: int = 0
    ) -> None:
        self.size = size
        self._outputs = outputs
        self._darkest = darkest
        path = model_files.path_of(name)
        try:
            # The model is read from memory, since OpenCV cannot open every Windows path.
            self._net = cv2.dnn.readNetFromTFLite(np.fromfile(path, np.uint8))
        except (cv2.error, OSError) as error:
            raise MachineError(f"{path} cannot be read; {model_files.REMEDY}") from error

    def __call__(self, rgb: Pixels, crop: Crop) -> list[Pixels]:
        """Runs the model on a crop, and returns each output as a flat array."""
        mean = (-127.5 * self._darkest,) * 3
        blob = cv2.dnn.blobFromImage(crop.cut(rgb, self.size), (1 - self._darkest) / 255, mean=mean)
        self._net.setInput(blob)
        return [each.ravel() for each in self._net.forward(self._outputs)]


def fit_within(size: tuple[float, float], side: int) -> tuple[int, int]:
    """Returns a size shrunk, if need be, so that its longer side is at most `side`."""
    zoom = min(side / max(size), 1)
    return max(round(size[0] * zoom), 1), max(round(size[1] * zoom), 1)
