"""Draws the simulator's paper: loose prints with their shadows, and a book whose pages turn."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from scene.model.geometry.transforms import Floats
from scene.model.targets import Artwork, PlanarTarget
from scene.tracking.planar.markers import marker_cells

from .warping import Pixels, draw_sprite, plane

_WHITE, _BLACK = 245, 3  # the levels at which the camera records bare paper and solid ink
_LONGEST = 4096  # the most texels along a sheet
_SHADOW = 0.035  # how far a sheet's shadow reaches, as a share of its longer side
_STRIPS = 20  # A turning page bends as this many flat strips.
_COVER = (58, 66, 84)


class Sheet(NamedTuple):
    """A premultiplied picture of some paper, and the `plane` of its texels round the paper's middle."""

    rgba: Pixels
    matrix: Floats

    def draw(self, picture: Pixels, camera: Floats, x: float, y: float, opacity: float = 1) -> None:
        moved = self.matrix + np.outer((x, y, 0, 0), (0, 0, 1))
        draw_sprite(picture, self.rgba, camera @ moved, opacity)


def paper_size(target: PlanarTarget) -> tuple[float, float]:
    """Returns a print's size in metres, including the white border that a marker needs."""
    if isinstance(target, Artwork):
        return target.size
    side = target.size[0] * (1 + 2 / len(marker_cells(target.dictionary, target.number)))
    return side, side


def printed(target: PlanarTarget, texels: Floats, shadow: tuple[float, float] | None) -> Sheet:
    """Returns a print with so many texels across and down. `shadow` is as in `FilmPlan`, or None for none."""
    if isinstance(target, Artwork):
        return _sheet(target.rgb, target.size, texels, shadow)
    cells = np.pad(marker_cells(target.dictionary, target.number), 1, constant_values=255)
    enlarged = np.kron(
        cells, np.ones((min(int(texels.max()), _LONGEST) // len(cells) + 1,) * 2, np.uint8)
    )
    return _sheet(cv2.cvtColor(enlarged, cv2.COLOR_GRAY2RGB), paper_size(target), texels, shadow)


def _sheet(
    rgb: Pixels, size: tuple[float, float], texels: Floats, shadow: tuple[float, float] | None
) -> Sheet:
    columns, rows = np.clip(texels, 8, _LONGEST).astype(int).tolist()
    # Each axis is resized by itself, since one may shrink while the other grows.
    for shape in ((columns, len(rgb)), (columns, rows)):
        grows = shape[0] * shape[1] > rgb.shape[0] * rgb.shape[1]
        rgb = cv2.resize(rgb, shape, interpolation=cv2.INTER_CUBIC if grows else cv2.INTER_AREA)
    ink = cv2.convertScaleAbs(rgb, alpha=(_WHITE - _BLACK) / 255, beta=_BLACK)
    steps, reach = np.divide(size, (columns, rows)), _SHADOW * max(size) * (shadow is not None)
    x, y = (np.minimum(reach / steps, _LONGEST // 8).astype(int) + 2).tolist()
    rgba = np.zeros((rows + 2 * y, columns + 2 * x, 4), np.uint8)
    if shadow is not None:
        xs = (np.arange(columns + 2 * x) + 0.5 - x) * steps[0] - size[0] / 2
        ys = size[1] / 2 - (np.arange(rows + 2 * y) + 0.5 - y) * steps[1]
        thrown = 0.16 * reach * np.clip(shadow, -1.5, 1.5)
        across, down = (
            0.5 + 0.5 * np.tanh((side / 2 - np.abs(places - shift)) / (0.25 * reach))
            for places, side, shift in zip((xs, ys), size, thrown, strict=True)
        )
        rgba[..., 3] = np.outer(110 * down.astype(np.float32), across.astype(np.float32))
    rgba[y:-y, x:-x] = cv2.cvtColor(ink, cv2.COLOR_RGB2RGBA)
    corner = -size[0] / 2 - x * steps[0], size[1] / 2 + y * steps[1], 0
    # The blur is the lens's. It also keeps the far side of the sheet from shimmering.
    soft = cv2.GaussianBlur(rgba, (3, 3), 0.55)
    return Sheet(soft, plane(corner, (steps[0], 0, 0), (0, -steps[1], 0)))


class Book:
    """An open book, whose right-hand page lies at the origin. The backs of its pages are blank."""

    def __init__(
        self, size: tuple[float, float], texels: Floats, shadow: tuple[float, float]
    ) -> None:
        self._width, (columns, rows) = size[0], np.clip(texels / 2, 64, 1024).astype(int)
        from_spine = np.linspace(0, 1, columns)[None, :, None]
        shade = 0.97 - 0.2 * np.exp(-from_spine / 0.025) - 0.08 * np.exp(-from_spine / 0.2)
        blank = np.repeat(shade * (255, 252, 244), rows, axis=0).astype(np.uint8)
        self._back = _sheet(blank, size, texels / 2, None)
        spread: Pixels = np.hstack([blank[:, ::-1], blank])
        # The edges of the other pages show at both sides, and the cover all round.
        for level in (214, 236, 200, 226):
            edge = max(columns // 250, 1)
            spread = cv2.copyMakeBorder(
                spread, 0, 0, edge, edge, 0, value=(level, level, level - 8)
            )
        x, y = (
            max(round(0.018 * max(size) * n / side), 1)
            for n, side in zip((columns, rows), size, strict=True)
        )
        spread = cv2.copyMakeBorder(spread, y, y, x, x, cv2.BORDER_CONSTANT, value=_COVER)
        whole = np.array(spread.shape[1::-1])
        width, height = whole / (columns, rows) * size
        self._open = _sheet(spread, (width, height), 2 * whole, shadow)

    def draw(self, picture: Pixels, camera: Floats) -> None:
        self._open.draw(picture, camera, -self._width / 2, 0)

    def draw_turning(
        self, picture: Pixels, camera: Floats, eye: Floats, page: Sheet, share: float
    ) -> None:
        """Draws a page that is this share of the way over. Its outer edge leads, as if lifted by it."""
        lead = np.clip(1.3 * share - 0.3 * np.linspace(1, 0, _STRIPS), 0, 1)
        angles = math.pi * lead * lead * (3 - 2 * lead)
        ways = np.column_stack([np.cos(angles), np.zeros(_STRIPS), np.sin(angles)])
        width = self._width / _STRIPS
        starts = (np.cumsum(ways, axis=0) - ways) * width - (self._width / 2, 0, 0)
        for strip in np.argsort(-np.linalg.norm(starts + ways * width / 2 - eye, axis=1)).tolist():
            (cos, _, sin), start = ways[strip], starts[strip]
            sheet = page if (eye - start) @ (-sin, 0, cos) > 0 else self._back
            step, left = sheet.matrix[0, 0], sheet.matrix[0, 2]
            flat = strip * width - self._width / 2
            # Strips overlap, so that their soft edges leave no seams.
            first = max(int((flat - left) / step) - 3, 0)
            part = sheet.rgba[:, first : int((flat + width - left) / step) + 4]
            corner = start + ways[strip] * (left + first * step - flat) + (0, sheet.matrix[1, 2], 0)
            matrix = plane(corner, ways[strip] * step, sheet.matrix[:3, 1])
            lit = cv2.multiply(part, (*[1 - 0.16 * sin] * 3, 1))
            draw_sprite(picture, lit, camera @ matrix)
