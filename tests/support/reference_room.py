"""A grey room for the trackers' tests and benchmarks.

Their limits and figures hold for these very pixels, so it is apart from the simulator, whose art may change.
"""

import math

import cv2
import numpy as np

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import compose
from scene.tracking.simulator.warping import plane, projection, warp

FOCAL = 606.4  # in pixels, whatever the size
_PIXELS = 150  # texels for each metre
_BACK, _SIDE, _LENGTH, _CEILING = 2.2, 3.0, 9.0, 3.6
_PAINTS = (190, 84, 60), (232, 190, 96), (52, 96, 140), (70, 140, 120), (236, 230, 216), (40, 44, 60)  # fmt: skip


class ReferenceRoom:
    """A floor at Y = 0 and two walls. Artwork lies at the origin."""

    def __init__(self, size, artwork=None):
        self._size, self.lens = size, Lens.ideal(size).with_focal(FOCAL)
        random, floor = np.random.default_rng(3), _floor()
        if artwork:
            _lay(floor, artwork)
        x, y, z = np.eye(3) / _PIXELS
        left = _SIDE - _LENGTH
        self._planes = [
            plane((left, 0, -_BACK), x, z),
            plane((left, _CEILING, -_BACK), x, -y),
            plane((_SIDE, _CEILING, -_BACK), z, -y),
        ]
        self._greys = [
            cv2.GaussianBlur(cv2.cvtColor(each, cv2.COLOR_RGB2YCrCb)[..., 0], (0, 0), 0.8)
            for each in (floor, _wall(random), _wall(random) // 10 * 9)
        ]
        self._noise = np.rint(random.normal(0, 1.5, (size[1] + 64, size[0] + 64))).astype(np.int8)

    def seen_from(self, pose, number=0):
        """Returns the picture of a camera at `camera_from_room`. `number` varies the noise."""
        x, y = (np.arange(side, dtype=np.float32) + 0.5 for side in self._size)
        picture = nearest = None
        for matrix, grey in zip(self._planes, self._greys, strict=True):
            inverse = np.linalg.inv(projection(self.lens, pose) @ matrix)
            # From inside a room, the nearest plane shows. Its inverse depth is linear in the picture.
            a, b, c = inverse[2].astype(np.float32)
            near = a * x + (b * y + c)[:, None]
            if picture is None:
                picture, nearest = warp(grey, inverse, self._size, cv2.BORDER_REPLICATE), near
            elif (shows := near > nearest).any():
                np.copyto(
                    picture, warp(grey, inverse, self._size, cv2.BORDER_REPLICATE), where=shows
                )
                nearest = np.maximum(nearest, near)
        noise = self._noise[number * 23 % 64 :, number * 37 % 64 :][: len(y), : len(x)]
        return cv2.add(picture, noise, dtype=cv2.CV_8U)


def stroll(frame):
    """Returns `camera_from_room` in a frame of a 360-frame walk to and fro round the origin."""
    turn = 2 * math.pi * frame / 360
    shake = [0.2 * math.sin(n * turn) + 0.1 * math.sin((2 * n + 5) * turn) for n in (11, 17, 13)]
    distance = 1.4 / math.tan(math.radians(20)) - 0.25 * (1 - math.cos(2 * turn))
    orbit = compose((0, 0, 0), (0, 26 * math.sin(turn) - 18, 0))
    place = 0, 1.4 + 0.012 * math.sin(14 * turn), distance
    return np.linalg.inv(orbit @ compose(place, np.add((-20, 3 * math.sin(2 * turn), 0), shake)))


def _lay(floor, artwork):
    size = np.multiply(artwork.size, _PIXELS)
    small = cv2.resize(artwork.rgb, [round(side) for side in size], interpolation=cv2.INTER_AREA)
    steps, centre = size / small.shape[1::-1], np.array([_LENGTH - _SIDE, _BACK]) * _PIXELS
    place = np.column_stack([np.diag(steps), centre - size / 2 + steps / 2 - 0.5])
    cover = cv2.warpAffine(np.ones(small.shape[:2], np.float32), place, floor.shape[:2])[..., None]
    shadow = np.roll(cv2.GaussianBlur(cover, (0, 0), 4), 3, axis=0)[..., None]
    ink = cv2.warpAffine(small, place, floor.shape[:2], borderMode=cv2.BORDER_REPLICATE) * 0.86 + 14
    floor[:] = floor * (1 - 0.5 * shadow) * (1 - cover) + ink * cover


def _floor():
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


def _wall(random):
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
