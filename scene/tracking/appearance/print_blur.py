"""Measures a print's blur, by comparing the power spectra of its tiles with the artwork's.

Power ignores where the detail lies, so a pose that is a little off, or a print that differs from
its artwork, does not pass for blur. Each tile has a contrast of its own, so neither does the light.
"""

import math
from functools import cache

import cv2
import numpy as np

from scene.model.geometry.transforms import Floats
from scene.tracking.locator import Pixels
from scene.tracking.planar.template import Template

from .blur import Blur, BlurReading
from .pictures import Sampler, centres, level_for, tile_points
from .printed import PrintView

_TILES = 12
_SIDE, _PADDED = 32, 48  # The artwork's tile is larger, so that blur has something to bring in.
_RINGS = np.array([0.03, 0.07, 0.11, 0.16, 0.22, 0.29, 0.37])  # cycles a pixel
_DIRECTIONS = 6
_WIDEST = 2.0  # A blur of more than this sigma is measured in a halved picture.
_HANN = np.sin(np.pi * (np.arange(_SIDE, dtype=np.float32) + 0.5) / _SIDE) ** 2
_OFFSETS = (centres(_SIDE, _SIDE) - _SIDE / 2).reshape(-1, 2).T
_NEAR = np.arange(-3, 4)  # the shifts at which a tile may match


class PrintBlur:
    def __init__(self, rgb: Pixels) -> None:
        self._template = Template(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
        self._views: dict[tuple[int, int], Pixels] = {}

    def read(
        self, picture: Sampler, view: PrintView, expected: Blur, interval: float, noise: float
    ) -> BlurReading | None:
        """Returns what a frame says about its blur, or None if too little of the print shows.

        The artwork is blurred as `expected`, and again as found until that settles.
        """
        blur, reading, tiles = expected, None, None
        for _ in range(5):
            speed = float(np.linalg.norm(view.velocities(np.full((1, 2), 0.5))))
            width = math.sqrt(blur.focus**2 + (speed * blur.shutter) ** 2 / 12)
            level = level_for(2 * width / _WIDEST)
            if not tiles or tiles.level < level:
                tiles = self._tiles(picture, view, level, width) or tiles
            if not tiles or not (reading := tiles.compared(blur, noise)):
                return None
            reading = reading.known_to(0.03 + 0.08 * width**2)
            before, blur = blur, reading.solved(expected, interval)
            change = abs(blur.focus - before.focus) + speed * abs(blur.shutter - before.shutter) / 4
            if change < 0.15 + 0.15 * width:
                break
        return reading

    def _tiles(
        self, picture: Sampler, view: PrintView, level: int, width: float
    ) -> "_Tiles | None":
        template = self._template
        sides = np.linalg.norm(view.jacobians(np.full((1, 2), 0.5))[0], axis=0)
        step = 1 << (level := min(level, level_for(sides.min() / _SIDE)))
        uvs = template.points(math.sqrt(np.prod(sides / template.size)) / step / 2)[:200]
        # Tiles are moved in from the print's rim, where the table bleeds in.
        rim = np.minimum((step * _SIDE / 4 + 2 * width) / (sides + 1e-6), 0.5)
        uvs = np.clip(uvs, rim, 1 - rim)
        uvs = uvs[view.shows(view.pixels(uvs), step * (_SIDE / 2 + 1))][:_TILES]
        if not len(uvs) or sides.min() < 12:
            return None
        pixels, to_uv = view.pixels(uvs), np.linalg.pinv(view.jacobians(uvs) / step)
        middles = np.round(pixels / step)
        seen = picture.luma(tile_points((middles - _SIDE / 2) * step, _SIDE, step), level)
        uvs = uvs + (to_uv @ (middles - pixels / step)[..., None])[..., 0]
        drawn, blurs = zip(*map(self._drawn, uvs, to_uv), strict=True)
        # These are each pixel's distances from the print's sides, in the tile's pixels.
        inward = 0.5 - np.abs(uvs[..., None] + to_uv @ _OFFSETS - 0.5)
        inward = (inward / np.linalg.norm(to_uv, axis=2)[..., None]).min(axis=1)
        inside = np.clip((inward - 1 - 1.5 * width / step) / 6, 0, 1).reshape(-1, _SIDE, _SIDE)
        windows = (inside**2 * (3 - 2 * inside) * np.outer(_HANN, _HANN)).astype(np.float32)
        seen = seen.reshape(windows.shape)
        return _Tiles(level, seen, np.array(drawn), np.array(blurs), windows, view.velocities(uvs))

    def _drawn(self, uv: Floats, to_uv: Floats) -> tuple[Pixels, Floats]:
        """Returns a tile of the artwork, and the covariance of the blur that drawing it has added."""
        full = np.array(self._template.size)
        wanted = 2 ** (np.ceil(-2 * np.log2(np.linalg.norm(to_uv, axis=1) + 1e-9) + 0.3) / 2)
        size = np.clip(wanted.round(), 4, full).astype(int)
        if (key := (int(size[0]), int(size[1]))) not in self._views:
            if len(self._views) > 12:
                self._views.clear()
            grey = self._template.grey.astype(np.float32) / 255
            self._views[key] = cv2.resize(grey, key, interpolation=cv2.INTER_AREA)
        linear = to_uv * size[:, None]
        affine = np.column_stack([linear, uv * size - 0.5 - linear.sum(axis=1) * (_PADDED - 1) / 2])
        flags, sides = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (_PADDED, _PADDED)
        tile = cv2.warpAffine(self._views[key], affine, sides, None, flags, cv2.BORDER_REPLICATE)
        # Shrinking is a box, and sampling a tent. The print is taken to be the full artwork's tents.
        added = np.where(size < full, 1 / 4 / size**2 - 1 / 6 / full**2, 0)
        to_tile = np.linalg.pinv(to_uv)
        return tile, to_tile * added @ to_tile.T - np.eye(2) / 12


class _Tiles:
    """Tiles of a frame at one level, with the same tiles of the artwork."""

    def __init__(
        self,
        level: int,
        seen: Pixels,
        drawn: Pixels,
        blurs: Floats,
        windows: Pixels,
        velocities: Floats,
    ) -> None:
        self.level, self._windows, self._blurs = level, windows, blurs
        self._seen, self._drawn = self._spectra(seen), np.fft.rfft2(drawn)
        self._velocities = velocities / 2**level

    def compared(self, blur: Blur, noise: float) -> BlurReading | None:
        """Returns the equations of the blur, linearised about `blur`."""
        drawn, bands, area = self._blurred(blur), _bands(), 4.0**self.level
        power, drawn_power = (
            np.abs(each.reshape(len(each), -1)) ** 2 for each in (self._seen, drawn)
        )
        seen, due = power @ bands + 1e-12, drawn_power @ bands + 1e-12
        x, y = (each.ravel() for each in _frequencies(_SIDE))
        along = self._velocities @ np.array([x, y])
        falls = [(x * x + y * y) / area, along**2 / 12]
        terms = np.stack([drawn_power * each @ bands / due for each in falls], -1) * -4 * np.pi**2
        # A band counts while the detail that is due in it stands out from noise and compression.
        due *= (seen.sum(axis=1) / due.sum(axis=1))[:, None]
        white = np.outer((self._windows**2).sum(axis=(1, 2)), bands.sum(axis=0))
        grain = noise**2 / area * white
        floor = grain + 0.002**2 * white + 1e-5 * np.outer(seen.sum(axis=1), bands.sum(axis=0))
        weights = self._likeness(drawn)[:, None] / (
            0.03 + (3 * floor / np.minimum(due, 4 * seen)) ** 2
        )
        if (totals := weights.sum(axis=1, keepdims=True) + 1e-9).sum() < 60:
            return None
        misses = np.log(seen / (due + grain))
        misses -= (weights * misses).sum(axis=1, keepdims=True) / totals
        terms -= ((weights[..., None] * terms).sum(axis=1) / totals)[:, None]
        # A tile that disagrees with most, as at a finger's edge, is left out.
        told = (weights * terms[..., 0] ** 2).sum(axis=1) + 1e-9
        says = (weights * terms[..., 0] * misses).sum(axis=1) / told
        apart = np.abs(says - np.median(says[told > 0.1 * told.max()]))
        usual = 3 * np.median(apart[told > 0.1 * told.max()]) + 0.05 * area
        weights /= (1 + (apart / usual) ** 2)[:, None]
        values = misses + terms @ np.square(blur)
        return BlurReading.of(terms.reshape(-1, 2), values.ravel(), weights.ravel())

    def _blurred(self, blur: Blur) -> Pixels:
        """Returns the spectra of the artwork's tiles as a camera with this blur would show them."""
        x, y = (each.ravel() for each in _frequencies(_PADDED))
        spread = np.eye(2) * blur.focus**2 / 4**self.level - self._blurs
        fall = spread.reshape(-1, 4).astype(np.float32) @ np.array([x * x, x * y, x * y, y * y])
        streaks = (self._velocities * blur.shutter).astype(np.float32) @ np.array([x, y])
        passed = np.exp(np.minimum(-2 * np.pi**2 * fall, 1)) * np.sinc(streaks)
        tiles = np.fft.irfft2(self._drawn * passed.reshape(self._drawn.shape))
        middle = slice((_PADDED - _SIDE) // 2, (_PADDED + _SIDE) // 2)
        return self._spectra(tiles[:, middle, middle])

    def _spectra(self, tiles: Pixels) -> Pixels:
        sums = (
            each.sum(axis=(1, 2), keepdims=True) for each in (tiles * self._windows, self._windows)
        )
        return np.fft.rfft2((tiles - next(sums) / (next(sums) + 1e-6)) * self._windows)

    def _likeness(self, drawn: Pixels) -> Floats:
        """Returns from 0 to 1 how surely each tile shows the artwork, and nothing over it."""
        twice = np.where(_frequencies(_SIDE)[0] > 0, 2, 1)
        energies = [(np.abs(each) ** 2 * twice).sum(axis=(1, 2)) for each in (self._seen, drawn)]
        products = np.fft.irfft2(self._seen * drawn.conj())[:, _NEAR][:, :, _NEAR].max(axis=(1, 2))
        correlations = products * _SIDE**2 / np.sqrt(energies[0] * energies[1] + 1e-12)
        return np.asarray(np.clip((correlations - 0.6) / 0.35, 0, 1) ** 2)


@cache
def _frequencies(side: int) -> tuple[Pixels, Pixels]:
    x, y = np.meshgrid(np.fft.rfftfreq(side), np.fft.fftfreq(side))
    return x.astype(np.float32), y.astype(np.float32)


@cache
def _bands() -> Pixels:
    """Returns which of a tile's frequencies are in each band: a part of a ring, in one direction."""
    x, y = (each.ravel() for each in _frequencies(_SIDE))
    ring = np.searchsorted(_RINGS, np.hypot(x, y)) - 1
    direction = np.round(np.arctan2(y, x) / np.pi * _DIRECTIONS) % _DIRECTIONS
    bands = (ring * _DIRECTIONS + direction)[:, None] == np.arange((len(_RINGS) - 1) * _DIRECTIONS)
    return np.asarray(bands[:, bands.any(axis=0)], np.float32)
