"""Finds and outlines whole people, whom the selfie model misses when they are far or stretch out."""

import numpy as np

from scene.tracking.locator import Pixels
from scene.tracking.people.body.detector import windows
from scene.tracking.people.body.faces import Faces
from scene.tracking.people.body.parts import Part, Shape
from scene.tracking.people.network import Crop, Network, angle_of, sigmoid

_SIDE = 256
_HIPS, _REACH = 33, 34  # the landmarks that the model gives for its next crop
_KNEES, _VISIBILITY = [25, 26], 3
_NEAR = 1.9  # the crop's width, in picture heights, for someone seen from the knees up


class Bodies(Part):
    """Finds whole bodies.

    OpenCV cannot load this model's detector, so it starts from faces and guesses.
    """

    nearest = 0.08

    def __init__(self, *, only_far: bool) -> None:
        self._only_far = only_far
        self._faces = Faces()
        outputs = ["Identity", "Identity_1", "Identity_2"]
        self._pose = Network("pose_landmark_full", (_SIDE, _SIDE), outputs)

    def search(self, rgb: Pixels, attempt: int) -> list[Crop]:
        height, width = rgb.shape[:2]
        # The hips are about three face crops below a face's middle.
        faces = self._faces.search(rgb, 0)
        crops = [Crop(each.x, each.y + 2.7 * each.width, 8.5 * each.width) for each in faces]
        squares = windows((width, height), height, 0.7)
        guesses = [each._replace(width=1.2 * height) for each in squares]
        guesses.sort(key=lambda each: abs(each.x - width / 2))
        crops += guesses if not attempt else [guesses[attempt % len(guesses)]]
        return [each for each in crops if not self._only_far or each.width < _NEAR * height]

    def measure(self, rgb: Pixels, crop: Crop, *, is_new: bool) -> Shape | None:
        values, presence, mask = self._pose(rgb, crop)
        if presence[0] < (0.97 if is_new else 0.5):
            return None
        points = crop.map_points(values.reshape(-1, 5)[:, :3].astype(float), _SIDE)
        is_far = bool(values.reshape(-1, 5)[_KNEES, _VISIBILITY].max() > 1)
        shape = Shape(points, mask=(crop, sigmoid(mask).reshape(_SIDE, _SIDE)), is_far=is_far)
        if is_far:
            return shape
        # The model sees a near body in much furniture, so a new one has to show its face.
        head = Crop(points[0, 0], points[0, 1], 0.35 * crop.width, crop.angle)
        return None if self._only_far or (is_new and not self._faces.is_in(rgb, head)) else shape

    def is_same(self, first: Shape, second: Shape) -> bool:
        """Returns whether two shapes are one body, as they are if the first's nose is within the second.

        The model also sees a shrunken body within a near one.
        """
        assert second.mask
        crop, mask = second.mask
        x, y = ((first.points[0, :2] - crop[:2]) @ crop.axes / crop.width + 0.5) * _SIDE
        is_within = min(x, y) >= 0 and max(x, y) < _SIDE and mask[int(y), int(x)] > 0.5
        return bool(is_within) or super().is_same(first, second)

    @staticmethod
    def crop_of(shape: Shape) -> Crop:
        hips, reach = shape.points[[_HIPS, _REACH], :2]
        width = 2.5 * float(np.linalg.norm(reach - hips))
        return Crop(hips[0], hips[1], width, angle_of(reach - hips))


def outline(shapes: list[Shape], size: tuple[int, int], factor: float = 1) -> Pixels:
    """Returns the union of the bodies' masks at `size`, which is `factor` times their pictures' size."""
    masks = (each.mask[0].scaled(factor).paste(each.mask[1], size) for each in shapes if each.mask)
    return np.asarray(np.maximum.reduce([np.zeros(size[::-1], np.float32), *masks]))
