"""A handheld camera that moves round prints on a table, for trying AR with no printer or webcam."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats, compose
from scene.model.targets import Artwork, Target
from scene.model.video.colour import Encoding
from scene.tracking.planar.markers import marker_cells

from .planar import geometry

SIZE = (960, 540)
FPS = 30
FRAMES = 360
FOV = 48.0
ENCODING = Encoding("bt601", full_range=True)
_PRINT_PIXELS = 420
_ROOM = 2.6  # the table's side, in widths of the row of prints

Planes = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]


class Simulator:
    """The prints lie in a row in the XY plane. `difficulty` adds distance, shake and noise."""

    def __init__(self, targets: Sequence[Target], difficulty: float = 0.0) -> None:
        self._difficulty = difficulty
        self.lens = Lens.ideal(SIZE, FOV)
        gap = 0.35 * max((target.size[0] for target in targets), default=0)
        edges = np.cumsum([0.0] + [target.size[0] + gap for target in targets])
        self._extent = max(edges[-1] - gap, *(target.size[1] for target in targets), 1e-3)
        self.centres = [
            edge + t.size[0] / 2 - (edges[-1] - gap) / 2
            for edge, t in zip(edges, targets, strict=False)
        ]
        self._scale = _PRINT_PIXELS / self._extent
        side = round(_ROOM * _PRINT_PIXELS)
        table = _wood(side)
        for target, centre in zip(targets, self.centres, strict=True):
            _lay(table, target, side / 2 + centre * self._scale, side / 2, self._scale)
        y, red, blue = cv2.split(cv2.cvtColor(table, cv2.COLOR_RGB2YCrCb))
        self._table = (
            cv2.GaussianBlur(y, (0, 0), 0.6 + 0.9 * difficulty),
            cv2.pyrDown(blue),
            cv2.pyrDown(red),
        )
        grain = np.random.default_rng(1).normal(0, 2 + 5 * difficulty, (SIZE[1] + 64, SIZE[0] + 64))
        self._noise = np.rint(grain).astype(np.int8)

    def pose(self, frame: float) -> Floats:
        """Table to camera. Every motion is periodic, so the take loops without a cut."""
        turn = 2 * math.pi * frame / FRAMES
        shake = (1 + 5 * self._difficulty) * np.array(
            [math.sin(n * turn + n) + 0.5 * math.sin((2 * n + 5) * turn) for n in (11, 17, 13)]
        )
        round_table = compose((0, 0, 0), (0, 0, 38 * math.sin(turn)))
        lean = compose((0, 0, 0), (47 + 12 * math.sin(2 * turn + 1), 0, 0))
        distance = self._extent * (1.85 + 0.15 * math.cos(turn)) * (1 + 1.5 * self._difficulty)
        hand = compose((0, 0.17 * self._extent, distance), shake * (0.22, 0.22, 0.4))
        return np.linalg.inv(round_table @ lean @ hand)

    def frame(self, number: int) -> Planes:
        """Y, U and V."""
        to_frame = self._homography(number)
        middle = np.full(2, self._table[0].shape[0] / 2)
        trail = geometry.apply(self._homography(number + 0.5), middle) - geometry.apply(
            to_frame, middle
        )
        luma = _warp(self._table[0], to_frame, SIZE)
        if (length := math.hypot(*trail)) > 1.5:
            luma = cv2.filter2D(luma, -1, _streak(trail, length))
        x, y = number * 37 % 64, number * 23 % 64
        luma = cv2.add(luma, self._noise[y : y + SIZE[1], x : x + SIZE[0]], dtype=cv2.CV_8U)
        half = geometry.scaling(0.5, 0.5) @ to_frame @ geometry.scaling(2, 2)
        blue, red = (_warp(plane, half, (SIZE[0] // 2, SIZE[1] // 2)) for plane in self._table[1:])
        return luma, blue, red

    def _homography(self, frame: float) -> Floats:
        """From the table's pixels to the frame's."""
        side = self._table[0].shape[0]
        pixels = side / 2 + (geometry.UNIT_SQUARE - 0.5) * _PRINT_PIXELS
        flat = (pixels - side / 2) / self._scale * (1, -1)
        points = np.column_stack([flat, np.zeros(4), np.ones(4)])
        return geometry.through(pixels, self.lens.project(points @ self.pose(frame).T))


def _warp(plane: NDArray[Any], homography: Floats, size: tuple[int, int]) -> NDArray[Any]:
    to_centres = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    matrix = np.linalg.inv(to_centres) @ homography @ to_centres
    return cv2.warpPerspective(plane, matrix, size, borderMode=cv2.BORDER_REPLICATE)


def _streak(trail: Floats, length: float) -> NDArray[Any]:
    side = int(length) + 2 | 1
    kernel = np.zeros((side, side), np.float32)
    places = np.rint(side // 2 + np.linspace(-0.5, 0.5, 32)[:, None] * trail).astype(int)
    np.add.at(kernel, (places[:, 1], places[:, 0]), 1 / 32)
    return kernel


def _wood(side: int) -> NDArray[Any]:
    rng = np.random.default_rng(7)
    grain = sum(
        cv2.resize(rng.normal(0, 1, (rows, columns)), (side, side), None, 0, 0, cv2.INTER_CUBIC)
        * weight
        for rows, columns, weight in ((9, 2, 0.05), (70, 4, 0.05), (330, 14, 0.04))
    )
    y, x = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    seams = 1 - 0.45 * (np.arange(side) % (side // 7) < 2)[:, None]
    light = np.clip(1.25 - 1.3 * np.hypot(x, y), 0, 1) ** 0.8
    shade = ((1 + grain) * seams * light)[..., None]
    return np.asarray(np.clip(shade * (128, 88, 58) + (14, 12, 14), 0, 255), np.uint8)


def _lay(table: NDArray[Any], target: Target, x: float, y: float, scale: float) -> None:
    if isinstance(target, Artwork):
        picture, border = target.rgb, 0.0
    else:
        cells = np.pad(marker_cells(target.dictionary, target.number), 1, constant_values=255)
        picture = np.dstack([np.kron(cells, np.ones((24, 24), np.uint8))] * 3)
        border = 2 / (len(cells) - 2)
    width, height = (side * (1 + border) * scale for side in target.size)
    small = cv2.resize(
        picture, (max(round(width), 1), max(round(height), 1)), interpolation=cv2.INTER_AREA
    )
    across, down = width / small.shape[1], height / small.shape[0]
    place = np.array(
        [[across, 0, x - width / 2 + across / 2 - 0.5], [0, down, y - height / 2 + down / 2 - 0.5]]
    )
    size = table.shape[1], table.shape[0]
    cover = cv2.warpAffine(np.ones(small.shape[:2], np.float32), place, size)[..., None]
    shadow = np.roll(cv2.GaussianBlur(cover, (0, 0), 4), 3, axis=0)[..., None]
    ink = cv2.warpAffine(small, place, size, borderMode=cv2.BORDER_REPLICATE) * 0.86 + 14
    table[:] = table * (1 - 0.5 * shadow) * (1 - cover) + ink * cover
