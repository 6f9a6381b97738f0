"""Finds and measures hands."""

import numpy as np

from scene.model.geometry.body import PALM_LENGTH
from scene.model.geometry.transforms import nearest_rotation
from scene.tracking.locator import Pixels
from scene.tracking.people.network import Crop, Network, angle_of

from .detector import Detector, windows
from .parts import AnchoredPart, PoseEstimate, Shape

_SIDE = 224
_UP_TO_THE_MIDDLE_JOINTS = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]
_KNUCKLES = [5, 9, 13, 17]
# These are the metres from the wrist to the middle of the knuckles, and across the knuckles.
_LENGTH, _BREADTH = 0.089, 0.062


class Hands(AnchoredPart):
    middle = 0, 0.05, 0
    gesture, jitter = "pinch", (9.0, 0.15, 0.001)

    def __init__(self) -> None:
        outputs = ["Identity", "Identity_1", "Identity_2"]
        self._detect = Detector(Network("palm_detection_full", (192, 192), outputs[:2]))
        self._joints = Network("hand_landmark_full", (_SIDE, _SIDE), outputs)

    def search(self, rgb: Pixels, attempt: int) -> list[Crop]:
        size = rgb.shape[1], rgb.shape[0]
        whole, closer = windows(size, max(size), 0), windows(size, 0.6 * max(size), 0.3)
        # Detection is slow, so attempts alternate between the whole picture and each of its parts
        # in turn.
        window = closer[attempt // 2 % len(closer)] if attempt % 2 else whole[0]
        crops = []
        for each in self._detect(rgb, window):
            angle = angle_of(each.points[2] - each.points[0])
            middle = each.middle + each.width / 2 * np.array([np.sin(angle), -np.cos(angle)])
            crops.append(Crop(middle[0], middle[1], 2.6 * each.width, angle))
        return crops

    def measure(self, rgb: Pixels, crop: Crop, *, is_new: bool) -> Shape | None:
        points, presence, is_right = self._joints(rgb, crop)
        if presence[0] < (0.9 if is_new else 0.5):
            return None
        joints = crop.map_points(points.reshape(-1, 3).astype(float), _SIDE)
        return Shape(joints, float(is_right[0]))

    @staticmethod
    def crop_of(shape: Shape) -> Crop:
        points = shape.points
        angle = angle_of(points[[5, 9, 9, 13]].mean(axis=0) - points[0])
        return Crop.around(points[_UP_TO_THE_MIDDLE_JOINTS], angle, 2.0, 0.1)

    @staticmethod
    def estimate(shape: Shape) -> PoseEstimate:
        points = shape.points * (1, -1, -1)
        up = (points[_KNUCKLES].mean(axis=0) - points[0]) / _LENGTH
        across = (points[5] - points[17]) / _BREADTH * (1 if shape.is_right > 0.5 else -1)
        # Depths are the least certain, so the side that is less foreshortened gives the scale.
        scale = float(np.linalg.norm(np.column_stack([across[:2], up[:2]]), 2))
        up = up / np.linalg.norm(up)
        across = across - up * (across @ up)
        across /= np.linalg.norm(across)
        turn = nearest_rotation(np.column_stack([across, up, np.cross(across, up)]))
        gap, reach = np.linalg.norm(points[[4, 0]] - points[8], axis=1) / scale / PALM_LENGTH
        # The thumb and forefinger meet in a fist too, but near the wrist.
        return PoseEstimate(turn, scale, float(gap + 3 * max(1.05 - reach, 0)))
