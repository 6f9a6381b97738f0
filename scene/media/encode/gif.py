"""Gives a GIF's frames their palettes.

Only frames that use the file's first palette can leave out what has not changed, which is most of a
GIF's size. So that palette is made from as many frames as memory allows, and kept while it fits.
"""

from typing import Any, cast

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

Bytes = NDArray[np.uint8]

_HELD_BYTES = 150e6
_COLOURS = 255  # The palette's last entry is kept for clear pixels.
_SAMPLES = 150_000
_BITS = 6  # the bits of each channel that index the table of nearest colours
_BAYER = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]]) // 2 - 2
_FAR = 24**2  # the squared distance from its nearest colour at which a pixel looks wrong
_MOST_FAR = 0.004  # the share of wrong pixels allowed, beyond what the palette's own frames had


class _Palette:
    """Up to 255 colours that suit some pictures, with a lookup table for the nearest."""

    def __init__(self, pictures: list[Bytes]) -> None:
        step = max(int(np.sqrt(len(pictures) * pictures[0].size / 4 / _SAMPLES)), 1)
        grids = [each[at % step :: step, at * 3 % step :: step] for at, each in enumerate(pictures)]
        samples = np.concatenate([grid.reshape(-1, 4) for grid in grids])
        samples = np.concatenate([samples[samples[:, 3] > 127, :3], pictures[0][0, :1, :3]])
        strip = Image.fromarray(samples[None])
        made = strip.quantize(_COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=0)
        colours = np.reshape(made.getpalette() or [], (-1, 3))[:_COLOURS].astype(np.float32)
        for _ in range(4):  # K-means moves each colour to the mean of its pixels.
            nearest = _nearest(part := samples[:: len(samples) // 20_000 + 1], colours)[0]
            counts = np.bincount(nearest, minlength=len(colours))[:, None]
            sums = np.column_stack([np.bincount(nearest, each, len(colours)) for each in part.T])
            means = sums / np.maximum(counts, 1)
            colours = np.where(counts, means, colours).round().astype(np.float32)
        self._colours = colours
        self.argb = np.zeros((256, 4), np.uint8)
        self.argb[: len(colours)] = np.column_stack([np.full(len(colours), 255), colours[:, ::-1]])
        self.argb[len(colours) : _COLOURS] = self.argb[0]
        self._table = np.full(1 << 16 + _BITS, _COLOURS, np.uint8)
        self._usual = self._far_share(samples)

    def fits(self, bgra: Bytes) -> bool:
        """Tells whether the palette suits this picture nearly as well as those it was made from."""
        samples = bgra.reshape(-1, 4)[:: bgra.size // 8000 | 1]
        return self._far_share(samples[samples[:, 3] > 127, :3]) <= 3 * self._usual + _MOST_FAR

    def indices(self, bgra: Bytes, dither: NDArray[np.int8], *, alpha: bool) -> Bytes:
        """Dithers the picture, and returns each pixel's index in the palette."""
        cells = cv2.add(bgra, dither, dtype=cv2.CV_8U).view("<u4")[..., 0]
        cells >>= 8 - _BITS
        cells &= 0x3F3F3F
        indices = self._table.take(cells, mode="clip")
        if (is_new := indices == _COLOURS).any():
            fresh = np.unique(new := cells[is_new])
            middles = (fresh[:, None] >> np.arange(3) * 8 & 0x3F) * 4
            self._table[fresh] = _nearest(middles, self._colours)[0]
            indices[is_new] = self._table[new]
        if alpha:
            indices[bgra[..., 3] < 128] = _COLOURS
        return np.asarray(indices)

    def _far_share(self, samples: Bytes) -> float:
        samples = samples[:: len(samples) // 4000 + 1]
        return float((_nearest(samples, self._colours)[1] > _FAR).mean()) if len(samples) else 0


def _nearest(
    pixels: NDArray[np.integer], colours: NDArray[np.float32]
) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Returns the index of each pixel's nearest colour, and the squared distance to it."""
    values = pixels.astype(np.float32)
    scores = (colours**2).sum(axis=1) - 2 * values @ colours.T
    best = scores.argmin(axis=1)
    return best, scores[np.arange(len(best)), best] + (values**2).sum(axis=1)


class Quantiser:
    """Turns BGRA pictures into paletted frames. The earliest wait for the first palette."""

    def __init__(self, *, alpha: bool) -> None:
        self._alpha = alpha
        self._held: list[Bytes] = []
        self._first: _Palette | None = None
        self._last: _Palette | None = None
        self._was_first = True

    def add(self, bgra: Bytes) -> list[av.VideoFrame]:
        """Takes a picture, and returns the frames that are ready."""
        self._held.append(bgra)
        return self.flush() if self._first or len(self._held) * bgra.nbytes > _HELD_BYTES else []

    def flush(self) -> list[av.VideoFrame]:
        """Returns the frames of all the pictures that are held back."""
        held, self._held, frames = self._held, [], []
        if held and not self._first:
            self._first = self._last = _Palette(held)
            height, width = held[0].shape[:2]
            pattern = np.tile(_BAYER, (height // 4 + 1, width // 4 + 1))[:height, :width]
            self._dither = np.dstack([pattern] * 3 + [0 * pattern]).astype(np.int8)
        for bgra in held:
            known = (each for each in (self._first, self._last) if each and each.fits(bgra))
            palette = next(known, None) or _Palette([bgra])
            self._last = self._last if palette is self._first else palette
            indices = palette.indices(bgra, self._dither, alpha=self._alpha)
            argb = palette.argb.copy()
            # After a frame with another palette, the clear entry is altered so that the palette
            # seems new. Otherwise the encoder would compare these indices with that frame's.
            argb[_COLOURS, 1] = not self._was_first
            self._was_first = palette is self._first
            frames.append(av.VideoFrame.from_ndarray(cast(Any, (indices, argb)), "pal8"))
        return frames
