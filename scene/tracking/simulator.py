"""Simulates a handheld camera that films prints on a table or wall, with no printer or webcam."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats, compose
from scene.model.targets import Artwork, PlanarTarget, outline_of
from scene.model.video.colour import Encoding
from scene.tracking.planar.markers import marker_cells

from .planar import geometry

SIZE = (960, 540)
FPS = 30
FRAMES = 360
ENCODING = Encoding("bt601", full_range=True)
FOCAL = 606.4  # pixels: 48 degrees across 540
# The table's or wall's texture has this side, in pixels about as large as the frame's.
_TABLE_SIDE = 2100
_PAINTED = 1050  # Wood and plaster are soft, so they are painted at this size and enlarged.
_REACH = 0.94  # the share of the frame that the prints stay within
_GAP = 0.15  # the gap between prints, as a share of the longest side of any

Planes = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]
_Layout = tuple[list[Floats], tuple[float, float]]  # the prints' centres, and the extent of all


def frame_size(output: tuple[int, int] | None) -> tuple[int, int]:
    """Returns a frame size in the output's own shape, so that no print is cropped away."""
    shape = output or SIZE
    width, height = (max(2 * round(SIZE[0] * side / max(shape) / 2), 240) for side in shape)
    return width, height


class Simulator:
    """Films prints that lie in the XY plane, round the origin.

    `difficulty` adds distance, shake, blur and noise.
    """

    def __init__(
        self,
        targets: Sequence[PlanarTarget],
        difficulty: float = 0.0,
        *,
        on_wall: bool = False,
        size: tuple[int, int] = SIZE,
    ) -> None:
        self._difficulty, self._on_wall, self._size = difficulty, on_wall, size
        self.lens = Lens.ideal(size).with_focal(FOCAL)
        self.centres, extent = arranged([paper_size(target) for target in targets], size)
        self._distance = self._nearest_distance(extent) * (1 + 1.5 * difficulty)
        self._scale = FOCAL / self._nearest_distance(extent)
        table = cv2.resize((_plaster if on_wall else _wood)(_PAINTED), (_TABLE_SIDE, _TABLE_SIDE))
        for target, centre in zip(targets, self.centres, strict=True):
            draw_print(table, target, _TABLE_SIDE / 2 + centre * (1, -1) * self._scale, self._scale)
        y, red, blue = cv2.split(cv2.cvtColor(table, cv2.COLOR_RGB2YCrCb))
        luma = cv2.GaussianBlur(y, (0, 0), 0.6 + 0.9 * difficulty)
        self._table = luma, cv2.pyrDown(blue), cv2.pyrDown(red)
        grain = np.random.default_rng(1).normal(0, 2 + 5 * difficulty, (size[1] + 64, size[0] + 64))
        self._noise = np.rint(grain).astype(np.int8)

    def pose(self, frame: float) -> Floats:
        """Returns `camera_from_table` in a frame. A wall has the same axes as a table."""
        return self._pose(frame, self._distance)

    def _pose(self, frame: float, distance: float) -> Floats:
        """Returns the pose at a given distance. Every motion is periodic, so the footage loops."""
        turn = 2 * math.pi * frame / FRAMES
        waves = [math.sin(n * turn + n) + 0.5 * math.sin((2 * n + 5) * turn) for n in (11, 17, 13)]
        shake = (1 + 5 * self._difficulty) * np.array(waves)
        swing, nod = math.sin(turn), math.sin(2 * turn + 1)
        if self._on_wall:
            orbit, headroom = compose((0, 0, 0), (5 * nod, 24 * swing, 0)), 0.0
        else:
            # The camera aims above the prints, where whatever stands on them will be.
            tilt = compose((0, 0, 0), (42 + 7 * nod, 0, 0))
            orbit = compose((0, 0, 0), (0, 0, 16 * swing)) @ tilt
            headroom = 0.045
        distance *= 1 - 0.03 * math.cos(2 * turn)
        hand = compose((0, headroom * distance, distance), shake * (0.22, 0.22, 0.4))
        return np.linalg.inv(orbit @ hand)

    def _nearest_distance(self, extent: tuple[float, float]) -> float:
        """Returns the nearest distance from which the prints stay in view in every frame."""
        corners, middle = outline_of(extent), np.array(self.lens.centre)
        near, far = 0.3 * max(extent), 12 * max(extent)
        poses = np.array([self._pose(frame, 1) for frame in range(0, FRAMES, 15)])
        for _ in range(10):
            distance = math.sqrt(near * far)
            backward = (distance - 1) * poses[:, None, :, 3] * (1, 1, 1, 0)
            seen = self.lens.project(corners @ poses.mT + backward)
            is_inside = (np.abs(seen - middle) <= _REACH * middle).all()
            near, far = (near, distance) if is_inside else (distance, far)
        return far

    def frame(self, number: int) -> Planes:
        """Returns the Y, U and V planes of a frame."""
        frame_from_table = self._homography(number)
        middle = np.full(2, _TABLE_SIDE / 2)
        later = geometry.apply(self._homography(number + 0.5), middle)
        trail = later - geometry.apply(frame_from_table, middle)
        width, height = self._size
        luma = warp(self._table[0], frame_from_table, self._size)
        if (length := math.hypot(*trail)) > 1.5:
            luma = cv2.filter2D(luma, -1, _motion_blur_kernel(trail, length))
        x, y = number * 37 % 64, number * 23 % 64
        luma = cv2.add(luma, self._noise[y : y + height, x : x + width], dtype=cv2.CV_8U)
        half = geometry.scaling(0.5, 0.5) @ frame_from_table @ geometry.scaling(2, 2)
        blue, red = (warp(plane, half, (width // 2, height // 2)) for plane in self._table[1:])
        return luma, blue, red

    def _homography(self, frame: float) -> Floats:
        """Returns the homography from the table's pixels to the frame's."""
        pixels = _TABLE_SIDE / 2 + (geometry.UNIT_SQUARE - 0.5) * min(self._size) / 2
        flat = (pixels - _TABLE_SIDE / 2) / self._scale * (1, -1)
        points = np.column_stack([flat, np.zeros(4), np.ones(4)])
        return geometry.fit_homography(pixels, self.lens.project(points @ self.pose(frame).T))


def paper_size(target: PlanarTarget) -> tuple[float, float]:
    """Returns a print's size in metres, including the white border that a marker needs."""
    if isinstance(target, Artwork):
        return target.size
    side = target.size[0] * (1 + 2 / len(marker_cells(target.dictionary, target.number)))
    return side, side


def arranged(sizes: list[tuple[float, float]], view: tuple[int, int]) -> _Layout:
    """Sets prints out in the rows that show them largest, and returns their centres and extent."""
    if not sizes:
        return [], (1, 1)
    options = [_in_rows(sizes, columns) for columns in range(len(sizes), 0, -1)]
    return min(options, key=lambda each: max(each[1][0] / view[0], each[1][1] / view[1]))


def _in_rows(sizes: list[tuple[float, float]], columns: int) -> _Layout:
    gap = _GAP * max(map(max, sizes))
    centres, widest, top = [], 0.0, 0.0
    for first in range(0, len(sizes), columns):
        widths, heights = np.transpose(sizes[first : first + columns])
        rights = np.cumsum(widths + gap) - gap
        centres += [(x, top - max(heights) / 2) for x in rights - widths / 2 - rights[-1] / 2]
        widest, top = max(widest, rights[-1]), top - max(heights) - gap
    height = -top - gap
    return [np.array([x, y + height / 2]) for x, y in centres], (widest, height)


def warp(plane: NDArray[Any], homography: Floats, size: tuple[int, int]) -> NDArray[Any]:
    """Warps a plane by a homography whose pixel centres are at halves, as ours are."""
    to_centres = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    matrix = np.linalg.inv(to_centres) @ homography @ to_centres
    return cv2.warpPerspective(plane, matrix, size, borderMode=cv2.BORDER_REPLICATE)


def _motion_blur_kernel(trail: Floats, length: float) -> NDArray[Any]:
    side = int(length) + 2 | 1
    kernel = np.zeros((side, side), np.float32)
    places = np.rint(side // 2 + np.linspace(-0.5, 0.5, 32)[:, None] * trail).astype(int)
    np.add.at(kernel, (places[:, 1], places[:, 0]), 1 / 32)
    return kernel


def _wood(side: int) -> NDArray[Any]:
    rng = np.random.default_rng(7)
    octaves = (9, 2, 0.05), (70, 4, 0.05), (330, 14, 0.04)
    noises = (rng.normal(0, weight, shape).astype(np.float32) for *shape, weight in octaves)
    grain = sum(cv2.resize(each, (side, side), interpolation=cv2.INTER_CUBIC) for each in noises)
    y, x = np.ogrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    seams = 1 - 0.45 * (np.arange(side) % (side // 7) < 2)[:, None]
    light = np.clip(1.25 - 1.3 * np.sqrt(x * x + y * y, dtype=np.float32), 0, 1) ** 0.8
    return _tinted((1 + grain) * seams.astype(np.float32) * light, (128, 88, 58), (14, 12, 14))


def _plaster(side: int) -> NDArray[Any]:
    rng = np.random.default_rng(7)
    noises = rng.normal(0, 0.012, (8, 8)), rng.normal(0, 0.014, (260, 260))
    grain = sum(cv2.resize(each, (side, side), interpolation=cv2.INTER_CUBIC) for each in noises)
    y, x = np.ogrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    # The light is even along the border, because the border's pixels are repeated outward.
    light = np.clip(1.1 - 1.3 * np.hypot(x, y + 0.1), 0, 1)
    return _tinted(0.55 + (0.45 + 1.5 * grain) * light, (206, 200, 190), (0, 0, 0))


def _tinted(shade: Floats, colour: tuple[int, ...], black: tuple[int, ...]) -> NDArray[Any]:
    channels = (shade * gain + lift for gain, lift in zip(colour, black, strict=True))
    return cv2.merge([np.clip(each, 0, 255).astype(np.uint8) for each in channels])


def draw_print(table: NDArray[Any], target: PlanarTarget, centre: Floats, scale: float) -> None:
    """Draws a print and its shadow into a texture. `scale` is pixels for each metre."""
    if isinstance(target, Artwork):
        picture = target.rgb
    else:
        cells = np.pad(marker_cells(target.dictionary, target.number), 1, constant_values=255)
        picture = np.dstack([np.kron(cells, np.ones((24, 24), np.uint8))] * 3)
    width, height = (side * scale for side in paper_size(target))
    # Only the part of the texture that the print and its shadow reach is worked on.
    reach = np.array([width, height]) / 2 + 24
    left, top = np.maximum(centre - reach, 0).astype(int)
    right, bottom = (centre + reach).astype(int)
    table, (x, y) = table[top:bottom, left:right], centre - (left, top)
    columns, rows = max(round(width), 1), max(round(height), 1)
    small = cv2.resize(picture, (columns, rows), interpolation=cv2.INTER_AREA)
    across, down = width / columns, height / rows
    shift = x - width / 2 + across / 2 - 0.5, y - height / 2 + down / 2 - 0.5
    place = np.column_stack([np.diag([across, down]), shift])
    size = table.shape[1], table.shape[0]
    cover = cv2.warpAffine(np.ones(small.shape[:2], np.float32), place, size)[..., None]
    shadow = np.roll(cv2.GaussianBlur(cover, (0, 0), 4), 3, axis=0)[..., None]
    ink = cv2.warpAffine(small, place, size, borderMode=cv2.BORDER_REPLICATE) * 0.86 + 14
    table[:] = table * (1 - 0.5 * shadow) * (1 - cover) + ink * cover
