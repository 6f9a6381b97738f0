"""Keys an 8-bit clip by looking its colours up, which is far quicker than `unpack`'s floats."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from scene.model.video.alpha_layout import BlackKey, ChromaKey
from scene.model.video.clip import Clip
from scene.model.video.colour import Pixels

from .keying import apply_key
from .rim import mended_rim
from .unpack import rgb_reader
from .unpremultiply import Bytes

# An entry is stored with these bits flipped, so that 0 can mean one that is not filled yet. It is
# white with no alpha, which no key gives.
_FLIPPED = np.uint32(0x00FFFFFF)


class KeyTable:
    """A table from each stored colour to its keyed pixel, filled in as colours are met.

    `encode` turns a row of premultiplied RGBA into four bytes a pixel, with alpha last.
    """

    def __init__(
        self, clip: Clip, key: BlackKey | ChromaKey, encode: Callable[[Pixels], Bytes]
    ) -> None:
        self._clip, self._key, self._encode = clip, key, encode
        self._table = np.zeros(1 << 24, np.uint32)

    def __call__(self, luma: Bytes, cb: Bytes, cr: Bytes) -> Bytes:
        """Returns the keyed picture of three planes of one size."""
        stored = cv2.merge([luma, cb, cr, np.zeros_like(luma)])
        colours = stored.view("<u4")
        entries = self._table.take(colours, mode="clip")
        if not entries.all():
            new = colours[is_new := entries == 0]
            self._fill(np.unique(new))
            entries[is_new] = self._table[new]
        entries ^= _FLIPPED
        if isinstance(self._key, ChromaKey):  # A rim depends on its neighbours, so it is not kept.
            plain = cv2.extractChannel(entries.view(np.uint8), 3) * np.float32(1 / 255)
            places, mended = mended_rim(plain, rgb_reader(self._clip, [luma, cb, cr]), self._key)
            if len(places):
                entries.put(places, self._entries(mended))
        return entries.view(np.uint8)

    def _fill(self, colours: NDArray[np.uint32]) -> None:
        stored = cv2.split(colours.view(np.uint8).reshape(1, -1, 4))[:3]
        rgb = rgb_reader(self._clip, stored)(np.arange(len(colours)))
        self._table[colours] = self._entries(np.column_stack(apply_key(rgb, self._key))) ^ _FLIPPED

    def _entries(self, premultiplied: Pixels) -> NDArray[np.uint32]:
        return self._encode(premultiplied[None]).view("<u4").ravel()
