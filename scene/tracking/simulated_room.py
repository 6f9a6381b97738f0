"""Simulates a handheld camera that walks about a room, to try floors and walls with no webcam."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats, compose
from scene.model.targets import PlanarTarget

from .simulator import FOCAL, FRAMES, SIZE, Planes, arranged, draw_print, paper_size, warp

HEIGHT = 1.4  # the camera's height in the first frame, in metres
_TILT, _HEADING = 20, -18
_PIXELS = 150  # texture pixels for each metre of floor or wall
_BACK, _SIDE, _LENGTH, _CEILING = 2.2, 3.0, 9.0, 3.6
_PAINTS = (
    (190, 84, 60),
    (232, 190, 96),
    (52, 96, 140),
    (70, 140, 120),
    (236, 230, 216),
    (40, 44, 60),
)


class _Panel(NamedTuple):
    """The floor or one wall, with its texture."""

    room_from_texture: Floats  # 4x3, for a texture's (column, row, 1)
    planes: Planes


class RoomSimulator:
    """Films a room whose floor is at Y = 0. The first frame looks at the origin, where the prints lie."""

    def __init__(self, targets: Sequence[PlanarTarget] = (), size: tuple[int, int] = SIZE) -> None:
        self._size = size
        self.lens = Lens.ideal(size).with_focal(FOCAL)
        random, floor = np.random.default_rng(3), _floor()
        centres, _ = arranged([paper_size(target) for target in targets], size)
        for target, centre in zip(targets, centres, strict=True):
            pixel = (np.array([_LENGTH - _SIDE, _BACK]) + centre * (1, -1)) * _PIXELS
            draw_print(floor, target, pixel, _PIXELS)
        x, y, z = np.eye(3) / _PIXELS
        left = _SIDE - _LENGTH
        self._panels = [
            _panel(floor, x, z, (left, 0, -_BACK)),
            _panel(_wall(random), x, -y, (left, _CEILING, -_BACK)),
            _panel(_wall(random) // 10 * 9, z, -y, (_SIDE, _CEILING, -_BACK)),
        ]
        self._noise = np.rint(random.normal(0, 1.5, (size[1] + 64, size[0] + 64))).astype(np.int8)

    def pose(self, frame: float) -> Floats:
        """Returns `camera_from_room` in a frame. Every motion is periodic, so the footage loops."""
        turn = 2 * math.pi * frame / FRAMES
        shake = [
            0.2 * math.sin(n * turn) + 0.1 * math.sin((2 * n + 5) * turn) for n in (11, 17, 13)
        ]
        distance = HEIGHT / math.tan(math.radians(_TILT)) - 0.25 * (1 - math.cos(2 * turn))
        orbit = compose((0, 0, 0), (0, _HEADING + 26 * math.sin(turn), 0))
        place = 0, HEIGHT + 0.012 * math.sin(14 * turn), distance
        angles = np.add((-_TILT, 3 * math.sin(2 * turn), 0), shake)
        return np.linalg.inv(orbit @ compose(place, angles))

    def frame(self, number: int) -> Planes:
        """Returns the Y, U and V planes of a frame."""
        return self.seen_from(self.pose(number), number)

    def seen_from(self, pose: Floats, number: int = 0) -> Planes:
        """Returns the Y, U and V planes that a camera at `pose` sees. `number` varies the noise."""
        (width, height), (cx, cy) = self._size, self.lens.centre
        camera = np.array([[FOCAL, 0, -cx], [0, -FOCAL, -cy], [0, 0, -1]]) @ pose[:3]
        homographies = [camera @ panel.room_from_texture for panel in self._panels]
        planes = []
        for plane, step in enumerate((1, 2, 2)):
            size, shrink = (width // step, height // step), np.diag([1 / step, 1 / step, 1])
            own = [shrink @ each @ np.linalg.inv(shrink) for each in homographies]
            x, y = (np.arange(side, dtype=np.float32) + 0.5 for side in size)
            # From inside a room, the nearest panel is the one that shows. A panel's inverse depth
            # is linear across the picture.
            rows = [np.linalg.inv(each)[2].astype(np.float32) for each in own]
            inv_depths = [a * x + (b * y + c)[:, None] for a, b, c in rows]
            picture, nearest = warp(self._panels[0].planes[plane], own[0], size), inv_depths[0]
            walls = zip(self._panels[1:], own[1:], inv_depths[1:], strict=True)
            for panel, homography, near in walls:
                if (shows := near > nearest).any():
                    np.copyto(picture, warp(panel.planes[plane], homography, size), where=shows)
                    nearest = np.maximum(nearest, near)
            planes.append(picture)
        left, top = number * 37 % 64, number * 23 % 64
        noise = self._noise[top : top + height, left : left + width]
        return cv2.add(planes[0], noise, dtype=cv2.CV_8U), planes[1], planes[2]


def _panel(rgb: NDArray[Any], across: Floats, down: Floats, corner: Sequence[float]) -> _Panel:
    """Makes a panel whose texture starts at `corner`, with one pixel's steps `across` and `down`."""
    y, red, blue = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb))
    matrix = np.vstack([np.column_stack([across, down, corner]), (0, 0, 1)])
    return _Panel(matrix, (cv2.GaussianBlur(y, (0, 0), 0.8), cv2.pyrDown(blue), cv2.pyrDown(red)))


def _floor() -> NDArray[Any]:
    """Paints boards that run away from the camera, blurred lengthwise so far ones do not shimmer."""
    random, side = np.random.default_rng(7), int(_LENGTH * _PIXELS)
    shade = np.empty((side, side), np.float32)
    for left in range(0, side, 27):
        lengths = random.integers(90, 220, 16)
        shade[:, left : left + 27] = np.repeat(random.uniform(0.78, 1.15, 16), lengths)[:side, None]
        shade[:, left] *= 0.7
    grain = random.normal(0, 0.04, (side // 30, side // 4)).astype(np.float32)
    shade = cv2.blur(shade, (1, 5)) + cv2.resize(grain, (side, side), None, 0, 0, cv2.INTER_CUBIC)
    return cv2.merge([cv2.convertScaleAbs(shade, alpha=each) for each in (158, 116, 80)])


def _wall(random: "np.random.Generator") -> NDArray[Any]:
    """Paints a wall with a skirting board and framed pictures."""
    width, height = int(_LENGTH * _PIXELS), int(_CEILING * _PIXELS)
    wall = np.full((height, width, 3), (214, 208, 198), np.uint8)
    wall[-16:], wall[-18:-16] = (240, 238, 232), (170, 164, 156)
    for left in range(25, width - 130, 150):
        across, down = (int(each) for each in random.integers(75, 125, 2))
        bottom = height - int(random.integers(60, 110))
        wall[bottom - down : bottom, left : left + across] = 46, 40, 38
        art = np.full((down - 10, across - 10, 3), _PAINTS[4], np.uint8)
        for _ in range(14):
            corners = random.integers(0, art.shape[1::-1]) + random.integers(-26, 26, (4, 2))
            paint = _PAINTS[random.integers(len(_PAINTS))]
            cv2.fillConvexPoly(art, cv2.convexHull(corners.astype(np.int32)), paint, cv2.LINE_AA)
        wall[bottom - down + 5 : bottom - 5, left + 5 : left + across - 5] = art
    return wall
