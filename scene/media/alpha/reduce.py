"""Shrinks a frame to premultiplied BGRA, for software OpenGL. See `model/video/reduction.py`."""

import math
from dataclasses import replace

import cv2
import numpy as np

from scene.model.video.alpha_layout import Asset, BlackKey, ChromaKey, Rect, glow_limit
from scene.model.video.clip import Clip, Picture
from scene.model.video.reduction import Reduced, Reduction
from scene.system.memory import weak_cache

from .key_table import KeyTable
from .refine import refined
from .unpack import oriented, resized, shrunk
from .unpremultiply import Bytes, to_bytes

_GLOW_LIMITS = np.rint(255 * np.minimum(glow_limit(np.linspace(0, 1, 256)), 1)).astype(np.uint8)


def reduced(picture: Picture, reduction: Reduction) -> Reduced:
    """Unpacks a picture into premultiplied BGRA, at the size that `reduction` asks for."""
    asset, size = reduction
    if not asset.tools:
        return _unrefined(picture, asset, size)
    # A choke must see the source's own pixels, to take out a speck at any size on screen.
    is_exact = asset.tools.reach and not asset.clip.is_large_still
    pixels = _unrefined(picture, asset, asset.pixels if is_exact else size).pixels
    bgra = shrunk(refined(pixels, asset), size)
    return Reduced(bgra, _bounds(bgra))


def _unrefined(picture: Picture, asset: Asset, shown: tuple[int, int]) -> Reduced:
    clip, layout = asset.clip, asset.layout
    size = (shown[1], shown[0]) if clip.orientation.transpose else shown
    if not clip.encoding:
        bgra = _from_rgba(picture.first_plane(size), size, has_alpha=layout.native)
        return Reduced(oriented(bgra, clip.orientation), (0, 0, 1, 1))
    luma, matte = layout.colour.crop(picture.planes[0]), _matte(asset, picture)
    if isinstance(layout.key, BlackKey):
        bgra = shrunk(_black_keyed(_bgra(clip, picture, layout.colour, luma), layout.key), size)
    elif layout.key:
        bgra = shrunk(_key_table(clip, layout.key)(*full_planes(asset, picture)), size)
    elif matte is None:
        bgra = _bgra(clip, picture, layout.colour, shrunk(luma, size))
    else:
        weights, solid = matte
        small = shrunk(weights, size)
        if not layout.premultiplied and small is not weights:
            # The luma is weighted by alpha, so that what is under the clear pixels stays out of the edge.
            weighted = shrunk(cv2.multiply(luma, weights, scale=1 / solid), size)
            luma = cv2.divide(weighted, small, scale=solid)
        small = cv2.convertScaleAbs(small, alpha=255 / solid)
        bgra = _bgra(clip, picture, layout.colour, shrunk(luma, size))
        cv2.insertChannel(small, bgra, 3)
        if not layout.premultiplied:
            bgra = cv2.cvtColor(bgra, cv2.COLOR_RGBA2mRGBA)
        elif layout.black_level:
            haze = cv2.convertScaleAbs(255 - small, alpha=layout.black_level)
            bgra = cv2.subtract(bgra, cv2.merge([haze, haze, haze, np.zeros_like(haze)]))
        if layout.premultiplied and layout.hides_junk:
            limit = cv2.LUT(small, _GLOW_LIMITS)
            bgra = cv2.min(bgra, cv2.merge([limit, limit, limit, small]))
    bgra = oriented(bgra, clip.orientation)
    return Reduced(bgra, _bounds(bgra) if layout.key or matte else (0, 0, 1, 1))


def _from_rgba(rgba: Bytes, size: tuple[int, int], *, has_alpha: bool) -> Bytes:
    weighted = cv2.cvtColor(rgba, cv2.COLOR_RGBA2mRGBA) if has_alpha else rgba
    bgra: Bytes = cv2.cvtColor(shrunk(weighted, size), cv2.COLOR_RGBA2BGRA)
    if not has_alpha:
        bgra[..., 3] = 255
    return bgra


def _matte(asset: Asset, picture: Picture) -> tuple[Bytes, int] | None:
    """Returns the alpha plane and its value for solid. Scaling that to 255 is cheaper once it is small."""
    clip, layout = asset.clip, asset.layout
    if layout.matte and clip.encoding:
        stored = layout.matte.crop(picture.planes[0])
        clear, solid = layout.matte_levels or ((0, 255) if clip.encoding.full_range else (16, 235))
    elif layout.native and clip.matte_plane and picture.matte is not None:
        stored = picture.matte[:, : clip.matte_plane.width]
        clear, solid = clip.matte_plane.clear, clip.matte_plane.solid
    else:
        return None
    if solid > 255:
        gain = 255 / (solid - clear)
        return cv2.addWeighted(stored, gain, stored, 0, -clear * gain, dtype=cv2.CV_8U), 255
    weights = cv2.subtract(stored, np.full(4, float(clear)))
    return cv2.threshold(weights, solid - clear, 0, cv2.THRESH_TRUNC, weights)[1], solid - clear


def _bgra(clip: Clip, picture: Picture, rect: Rect, luma: Bytes) -> Bytes:
    assert clip.encoding
    size = luma.shape[1], luma.shape[0]
    chroma = [chroma_within(plane, clip.chroma_step, rect) for plane in picture.planes[1:]]
    yuv = cv2.merge([luma, *(shrunk(plane, size) for plane in chroma)])
    bgr = cv2.transform(yuv, 255 * clip.encoding.to_rgb()[::-1])
    return cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA)


def full_planes(asset: Asset, picture: Picture) -> list[Bytes]:
    """Returns the Y, U and V of the content, each with a sample for every pixel."""
    rect, step = asset.layout.colour, asset.clip.chroma_step
    luma = rect.crop(picture.planes[0])
    chroma = (chroma_within(plane, step, rect) for plane in picture.planes[1:])
    return [luma, *(resized(each, luma.shape[::-1]) for each in chroma)]


@weak_cache
def _key_table(clip: Clip, key: ChromaKey) -> KeyTable:
    """Returns the table of a clip's key. It holds a copy of the clip, so that both can be freed."""
    return KeyTable(replace(clip), key, lambda rgba: to_bytes(rgba.take([2, 1, 0, 3], axis=2)))


def chroma_within(plane: Bytes, step: tuple[int, int], rect: Rect) -> Bytes:
    """Returns the chroma samples that cover exactly the area of `rect`."""
    inner, place = rect.in_chroma(step)
    samples = inner.crop(plane)
    if place == (0, 0, inner.width, inner.height):
        return samples
    # An odd edge runs through a sample, so the rest are brought to full size and the edge repeated.
    full = cv2.resize(samples, None, fx=step[0], fy=step[1], interpolation=cv2.INTER_LINEAR)
    padded = np.pad(full, max(step), "edge")
    corner = place.x * step[0] + max(step), place.y * step[1] + max(step)
    return Rect(*corner, rect.width, rect.height).crop(padded)


def _black_keyed(bgra: Bytes, key: BlackKey) -> Bytes:
    total = cv2.transform(bgra.astype(np.uint16), np.array([[1.0, 1, 1, 0]]))
    solid = (total >= math.ceil(key.threshold * 255 - 1e-6)).view(np.uint8)
    return cv2.copyTo(bgra, solid, np.zeros_like(bgra))


def _bounds(bgra: Bytes) -> tuple[float, float, float, float]:
    """Returns the UVs round all that is visible, so that the clear margin need not be drawn."""
    height, width = bgra.shape[:2]
    _, visible = cv2.threshold(bgra.reshape(height, -1), 1, 255, cv2.THRESH_BINARY)
    x, y, across, down = cv2.boundingRect(visible)
    left, right = (x // 4 - 1) / width, ((x + across + 3) // 4 + 1) / width
    top, bottom = (y - 1) / height, (y + down + 1) / height
    return max(left, 0), max(top, 0), min(right, 1), min(bottom, 1)
