"""The named points of a face and a hand, and an average adult's measurements, in metres."""

from functools import cache
from typing import NamedTuple

import numpy as np

from .material import Material
from .mesh import Model, Node, Primitive, rest_values
from .transforms import Triple


class BodyPoint(NamedTuple):
    """A named point of a face or a hand."""

    landmarks: tuple[int, ...]  # the MediaPipe landmarks whose mean is the point
    rest: Triple  # its position in the head's or the right hand's own space

    def seen(self, *, mirrored: bool) -> "BodyPoint":
        """Returns the point as the picture shows it. In a mirror, the models swap the ears."""
        x, y, z = self.rest
        landmarks = tuple({234: 454, 454: 234}.get(each, each) for each in self.landmarks)
        return BodyPoint(landmarks, (-x, y, z)) if mirrored else self


# Left and right are the person's own.
FACE_POINTS = {
    "nose": BodyPoint((1,), (0, -0.011, 0.075)),
    "forehead": BodyPoint((10,), (0, 0.083, 0.045)),
    "eyes": BodyPoint((168,), (0, 0.033, 0.052)),
    "mouth": BodyPoint((13, 14), (0, -0.043, 0.053)),
    "chin": BodyPoint((152,), (0, -0.094, 0.043)),
    "left_ear": BodyPoint((454,), (0.077, 0.007, -0.024)),
    "right_ear": BodyPoint((234,), (-0.077, 0.007, -0.024)),
}
HAND_POINTS = {
    "palm": BodyPoint((0, 5, 9, 13, 17), (0, 0.07, 0)),
    "wrist": BodyPoint((0,), (0, 0, 0)),
    "thumb_tip": BodyPoint((4,), (0.085, 0.1, 0)),
    "index_tip": BodyPoint((8,), (0.035, 0.175, 0)),
    "middle_tip": BodyPoint((12,), (0, 0.185, 0)),
    "ring_tip": BodyPoint((16,), (-0.027, 0.172, 0)),
    "pinky_tip": BodyPoint((20,), (-0.055, 0.145, 0)),
}
FACE_WIDTH, PALM_WIDTH, PALM_LENGTH = 0.155, 0.085, 0.093
HEAD_MIDDLE = (0, 0.015, -0.045)
# The head ends just behind every named point, so that what lies on the face shows.
HEAD_SIZE = (0.148, 0.22, 0.17)
# A gesture begins past the first number and ends past the second. The numbers are the gap between
# the lips in face widths, and the gap between thumb and forefinger in palm lengths.
GESTURE_LIMITS = {"mouth-open": (0.15, 0.08), "pinch": (0.37, 0.55)}


def is_gesturing(gesture: str, measure: float, *, was: bool) -> bool:
    """Returns whether a gesture is being made. `was` is the last answer, for hysteresis."""
    begins, ends = GESTURE_LIMITS[gesture]
    return (measure - (ends if was else begins)) * (begins - ends) > 0


@cache
def head_model() -> Model:
    """Returns an ellipsoid of the size of an average head."""
    rings, segments = 20, 40
    down, around = np.meshgrid(
        np.linspace(0, np.pi, rings + 1), np.linspace(0, 2 * np.pi, segments + 1), indexing="ij"
    )
    ball = np.dstack(
        [np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)]
    ).reshape(-1, 3)
    corners = (np.arange(rings)[:, None] * (segments + 1) + np.arange(segments)).ravel()
    triangles = (corners[:, None] + [0, segments + 1, 1, 1, segments + 1, segments + 2]).ravel()
    head = Primitive(ball * HEAD_SIZE / 2, triangles, ball, Material())
    return Model([Node(None, rest_values({}), primitives=(head,))])
