"""Converts frames to the planes that a packed clip stores: straight colour in YUV, and alpha.

`unpack` can read any clip, but in floats it costs more than x264 does. So a clip that is straight
already keeps its bytes, and a key is worked out only once for each colour, but for the subject's rim.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

import cv2
import numpy as np

from scene.media.alpha.key_table import KeyTable
from scene.media.alpha.reduce import chroma_within, full_planes
from scene.media.alpha.unpack import alpha_of, oriented, resized
from scene.media.alpha.unpremultiply import Bytes, bled, straight_bytes, to_bytes
from scene.model.geometry.transforms import Floats
from scene.model.video.alpha_layout import Asset
from scene.model.video.clip import MattePlane, Picture
from scene.model.video.colour import RGB_BYTES, SRGB, Encoding, Pixels

BLACK, NEUTRAL = 16, 128


class Yuva(NamedTuple):
    """A frame as four planes of bytes. All cover one area, but chroma may be subsampled."""

    luma: Bytes
    cb: Bytes
    cr: Bytes
    alpha: Bytes

    @classmethod
    def of(cls, rgba: Bytes, encoding: Encoding) -> "Yuva":
        rgb = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB)
        luma, cb, cr = cv2.split(cv2.transform(rgb, _conversion(RGB_BYTES, encoding)))
        return cls(luma, cb, cr, cv2.extractChannel(rgba, 3))

    def subsampled(self, size: tuple[int, int], *, is_straight: bool) -> "Yuva":
        """Returns the frame as 4:2:0 at `size`. An odd side has its edge repeated."""
        width, height = size
        if width % 2 or height % 2:
            planes = [*self._resized(self[:3], size, is_straight), resized(self.alpha, size)]
            padded = Yuva(*(np.pad(p, ((0, height % 2), (0, width % 2)), "edge") for p in planes))
            return padded.subsampled(padded.luma.shape[::-1], is_straight=is_straight)
        half, alpha = (width // 2, height // 2), resized(self.alpha, size)
        (luma,) = self._resized(self[:1], size, is_straight)
        cb, cr = self._resized(self[1:3], half, is_straight)
        if is_straight:
            (luma,) = bled([luma], alpha, BLACK)
            cb, cr = bled([cb, cr], resized(alpha, half), NEUTRAL, step=2)
        return Yuva(luma, cb, cr, alpha)

    def _resized(
        self, planes: tuple[Bytes, ...], size: tuple[int, int], is_straight: bool
    ) -> list[Bytes]:
        """Resizes colour planes.

        Straight colour is weighted by alpha, to keep what is under the clear pixels out of the
        edge.
        """
        own = planes[0].shape[::-1]
        if own == size or not is_straight or self.alpha.min() == 255:
            return [resized(plane, size) for plane in planes]
        alpha = resized(self.alpha, own).astype(np.uint16)
        total = resized(alpha * 255, size)
        sums = (resized(alpha * plane, size) for plane in planes)
        return [cv2.divide(each, total, scale=255).astype(np.uint8) for each in sums]


def direct_reader(asset: Asset, encoding: Encoding) -> Callable[[Picture], Yuva] | None:
    """Returns a fast converter for the clip's pictures, or None if the clip needs `unpack`.

    The converter gives a frame at its stored size, turned as it is displayed.
    """
    clip, layout = asset.clip, asset.layout
    plane = clip.matte_plane if layout.native else layout.matte
    is_plain = not layout.premultiplied and clip.primaries == SRGB and clip.transfer == "sdr"
    matted = layout.uncropped or layout.colour
    has_full_matte = not plane or (plane.width, plane.height) == matted[2:]
    read: Callable[[Picture], Yuva]
    if asset.tools:
        return None
    if layout.key and clip.encoding and clip.encoding.depth == 8:
        read = partial(_keyed, asset, KeyTable(clip, layout.key, partial(_encoded, encoding)))
    elif not layout.key and is_plain and has_full_matte:
        read = partial(_stored, asset, encoding)
    else:
        return None
    return lambda picture: Yuva(*(oriented(each, clip.orientation) for each in read(picture)))


def _stored(asset: Asset, encoding: Encoding, picture: Picture) -> Yuva:
    """Takes the planes of a straight clip as they are, and converts only their YUV encoding."""
    clip, rect = asset.clip, asset.layout.colour
    luma = rect.crop(picture.planes[0])
    if asset.layout.native and clip.matte_plane == MattePlane(clip.width, clip.height, 0, 255):
        alpha = rect.crop(cast(Bytes, picture.matte))
    else:
        matte = alpha_of(asset, picture)
        alpha = np.full(luma.shape[:2], 255, np.uint8) if matte is None else to_bytes(matte)
    if not clip.encoding:
        return Yuva.of(luma, encoding)._replace(alpha=alpha)
    cb, cr = (chroma_within(plane, clip.chroma_step, rect) for plane in picture.planes[1:])
    if replace(clip.encoding, guessed=False) != encoding:
        # Chroma is enlarged by its nearest sample, so that halving it again gives the same values.
        full = (cv2.resize(p, luma.shape[::-1], None, 0, 0, cv2.INTER_NEAREST) for p in (cb, cr))
        matrix = _conversion(clip.encoding.to_rgb(), encoding)
        converted = cv2.transform(cv2.merge([luma, *full]), matrix)
        luma, *chroma = cv2.split(cv2.convertScaleAbs(converted))
        cb, cr = (resized(each, cb.shape[::-1]) for each in chroma)
    return Yuva(luma, cb, cr, alpha)


def _conversion(to_rgb: Floats, encoding: Encoding) -> Floats:
    """Returns the affine matrix from values that `to_rgb` decodes to values in `encoding`."""
    wanted, given = (np.vstack([each, (0, 0, 0, 1)]) for each in (encoding.to_rgb(), to_rgb))
    return np.linalg.solve(wanted, given)[:3]


def _encoded(encoding: Encoding, premultiplied: Pixels) -> Bytes:
    return cv2.merge(Yuva.of(straight_bytes(premultiplied), encoding))


def _keyed(asset: Asset, table: KeyTable, picture: Picture) -> Yuva:
    return Yuva(*cv2.split(table(*full_planes(asset, picture))))
