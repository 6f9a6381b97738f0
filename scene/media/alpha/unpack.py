"""Turns a decoded picture into RGBA on the CPU, as `shaders/resolve.frag` does on the GPU."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from scene.model.video.alpha_layout import (
    Asset,
    ChromaKey,
    Layout,
    Rect,
    glow_limit,
    matte_weights,
    whole_frame,
)
from scene.model.video.clip import Clip, Orientation, Picture
from scene.model.video.colour import LUMA, RGB_BYTES, Pixels, as_srgb, bands

from .keying import apply_key
from .refine import refined
from .rim import Places, RgbAt, mended_rim
from .unpremultiply import to_bytes


def unpack(asset: Asset, picture: Picture, size: tuple[int, int] | None = None) -> Pixels:
    """Returns the picture as displayed, in premultiplied RGBA from 0 to 1.

    The result has `size`, or else the content's own size.
    """
    clip, layout = asset.clip, asset.layout
    stored, alpha = _stored(clip, picture, layout.colour), alpha_of(asset, picture)
    shape = stored[0].shape[:2]
    if alpha is None:
        alpha = np.broadcast_to(np.float32(1), shape)
    elif alpha.shape != shape:
        alpha = _enlarged_matte(alpha, _brightness(clip, picture, layout.colour))
    rgba = np.zeros((*shape, 4), np.float32)
    may_glow = layout.key or (layout.premultiplied and not layout.hides_junk)
    for rows in bands(rgba):
        if may_glow or alpha[rows].max():
            rgb = _rgb(clip, [plane[rows] for plane in stored])
            cv2.merge(_premultiplied(layout, rgb, alpha[rows]), rgba[rows])
    if isinstance(layout.key, ChromaKey):
        plain = np.asarray(cv2.extractChannel(rgba, 3), np.float32)
        places, mended = mended_rim(plain, rgb_reader(clip, stored), layout.key)
        rgba.reshape(-1, 4)[places] = mended
    rgba, size = oriented(rgba, clip.orientation), size or asset.size
    if clip.is_large_still:  # Its matte tools would take gigabytes at its own size.
        rgba = resized(rgba, size)
    return resized(refined(rgba, asset), size)


def _premultiplied(layout: Layout, rgb: Pixels, alpha: Pixels) -> list[Any]:
    """Returns premultiplied red, green, blue and alpha as four planes.

    They are kept apart because numpy is ten times slower along an axis of three.
    """
    if layout.key:
        rgb, alpha = apply_key(rgb, layout.key)
    colours: list[Any] = list(cv2.split(rgb))
    if not (layout.key or layout.premultiplied):
        colours = [each * alpha for each in colours]
    elif not layout.key and layout.black_level:
        haze = layout.black_level * (1 - alpha)
        colours = [np.maximum(each - haze, 0) for each in colours]
    if layout.premultiplied and layout.hides_junk:
        limit = glow_limit(alpha)
        colours = [np.minimum(each, limit) for each in colours]
    return [*colours, alpha]


def with_slots(
    asset: Asset, fills: dict[int, NDArray[np.uint8]], frame: Pixels, index: int, picture: Picture
) -> Pixels:
    """Returns an unpacked frame with its VAP or YYEVA slots filled, as `shaders/slot.frag` does."""
    clip, size = asset.clip, frame.shape[1::-1]
    across, down = np.divide(size, asset.layout.colour[2:])
    for slot in asset.slots.frames.get(index, []):
        rect = slot.mask.within(clip.width, clip.height)
        if slot.slot not in fills or rect is None:
            continue
        x, y, width, height = np.array(slot.target) * (across, down, across, down)
        whole = max(round(width), 1), max(round(height), 1)
        mask = _matte(clip, picture, replace(asset.layout, matte=rect, grey_matte=False))
        mask = np.ascontiguousarray(np.rot90(mask, -1)) if slot.mask_turned else mask
        filling = fills[slot.slot] / np.float32(255)
        filling[..., :3] *= filling[..., 3:]
        patch = resized(filling, whole) * resized(mask, whole)[..., None]
        layer = cv2.warpAffine(patch, np.array([[1, 0, x], [0, 1, y]]), size)
        frame = layer + frame * (1 - layer[..., 3:])
    return frame


def rect_rgb(clip: Clip, picture: Picture, rect: Rect) -> Pixels:
    """Returns a rectangle of the stored frame as sRGB from 0 to 1, with no alpha applied."""
    return _rgb(clip, _stored(clip, picture, rect))


def rgb_reader(clip: Clip, stored: Sequence[NDArray[Any]]) -> RgbAt:
    """Returns a function that gives the sRGB at some places of stored planes, all of one size."""
    rows = [plane.reshape(1, -1, *plane.shape[2:]) for plane in stored]

    def read(places: Places) -> Pixels:
        if not len(places):
            return np.zeros((0, 3), np.float32)
        return _rgb(clip, [row.take(places, axis=1) for row in rows]).reshape(-1, 3)

    return read


def _rgb(clip: Clip, stored: Sequence[NDArray[Any]]) -> Pixels:
    to_rgb = clip.encoding.to_rgb() if clip.encoding else RGB_BYTES
    rgb: Any = cv2.transform(_merged(stored), to_rgb)
    return as_srgb(np.clip(rgb, 0, 1, out=rgb), clip.primaries, clip.transfer)


def _merged(stored: Sequence[NDArray[Any]]) -> Pixels:
    return np.asarray(cv2.merge([plane.astype(np.float32, copy=False) for plane in stored]))


def _matte(clip: Clip, picture: Picture, layout: Layout) -> Pixels:
    """Returns the alpha in a packed matte. A matte is data, so it is never tone-mapped."""
    assert layout.matte
    weights = matte_weights(clip, layout).astype(np.float32)
    if layout.grey_matte and clip.encoding:
        values = layout.matte.crop(picture.planes[0]) * weights[0]
    else:
        values = _merged(_stored(clip, picture, layout.matte)) @ weights[:3]
    return np.asarray(np.clip(values + weights[3], 0, 1), np.float32)


def _brightness(clip: Clip, picture: Picture, rect: Rect) -> Pixels:
    if clip.encoding is None:
        return _merged(_stored(clip, picture, rect)) @ LUMA / np.float32(255)
    return np.asarray(rect.crop(picture.planes[0]) * np.float32(clip.encoding.to_rgb()[1, 0]))


def _stored(clip: Clip, picture: Picture, rect: Rect) -> list[NDArray[Any]]:
    """Returns Y, U and V, or one plane of RGB, with a sample for every pixel of `rect`."""
    first = rect.crop(picture.planes[0])
    if clip.encoding is None:
        return [cv2.cvtColor(first, cv2.COLOR_RGBA2RGB)]
    across, down = clip.chroma_step
    inner, place = rect.in_chroma(clip.chroma_step)
    to_chroma = np.array(
        [[1 / across, 0, place.x + 0.5 / across - 0.5], [0, 1 / down, place.y + 0.5 / down - 0.5]]
    )
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, first.shape[::-1]
    chroma = [inner.crop(plane).astype(np.float32) for plane in picture.planes[1:]]
    return [first] + [
        cv2.warpAffine(each, to_chroma, size, None, flags, cv2.BORDER_REPLICATE) for each in chroma
    ]


def oriented(pixels: NDArray[Any], turn: Orientation) -> NDArray[Any]:
    """Turns and flips stored pixels to the way that they are displayed."""
    pixels = cv2.transpose(pixels) if turn.transpose else pixels
    if turn.flip_x or turn.flip_y:
        return cv2.flip(pixels, -1 if turn.flip_x and turn.flip_y else int(turn.flip_x))
    return pixels


def resized(pixels: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
    if pixels.shape[1::-1] == size:
        return pixels
    shrinks = size[0] * size[1] < pixels.shape[0] * pixels.shape[1]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def alpha_of(asset: Asset, picture: Picture) -> Pixels | None:
    """Returns the alpha from 0 to 1, or None for an opaque or keyed layout.

    It has its stored size, or the colour's if the layout is cropped.
    """
    clip, layout = asset.clip, asset.layout
    alpha = _stored_alpha(clip, layout, picture)
    if alpha is None or not layout.uncropped:
        return alpha
    left, top, right, bottom = layout.uncropped.whole()
    x, y, width, height = layout.colour
    part, size = Rect(x - left, y - top, width, height), (right - left, bottom - top)
    if alpha.shape[::-1] != size:
        luma = _brightness(clip, picture, layout.colour)
        spare = np.subtract(size, part.whole()[2:])
        luma = np.pad(luma, ((int(part.y), spare[1]), (int(part.x), spare[0])), "edge")
        # Samples that are not wholly in the part repeat its edge, so that none is filtered in.
        for axis, start, length in ((1, part.x, width), (0, part.y, height)):
            count = alpha.shape[axis]
            step = luma.shape[axis] / count
            first, stop = math.ceil(start / step - 1e-6), int((start + length) / step + 1e-6)
            alpha = alpha.take(np.arange(count).clip(first, max(stop - 1, 0)), axis)
        alpha = _enlarged_matte(alpha, luma)
    return part.crop(alpha)


def _stored_alpha(clip: Clip, layout: Layout, picture: Picture) -> Pixels | None:
    if layout.matte:
        return _matte(clip, picture, layout)
    if not layout.native:
        return None
    if picture.matte is None or clip.matte_plane is None:
        return np.asarray(picture.planes[0][:, : clip.width, 3] / np.float32(255))
    plane = clip.matte_plane
    alpha: Pixels = np.subtract(picture.matte[:, : plane.width], plane.clear, dtype=np.float32)
    alpha /= plane.solid - plane.clear
    return np.clip(alpha, 0, 1, out=alpha)


def _enlarged_matte(alpha: Pixels, luma: Pixels) -> Pixels:
    """Upsamples a small matte with a guided filter.

    The result follows the colour's full-size edge wherever matte and brightness rise together.
    """
    small = resized(luma, alpha.shape[::-1])
    moments = np.dstack([alpha, small, alpha * small, small * small])
    mean_alpha, mean_luma, product, square = cv2.split(resized(moments, luma.shape[::-1]))
    slope = (product - mean_alpha * mean_luma) / (square - mean_luma * mean_luma + np.float32(2e-4))
    enlarged: Pixels = np.clip(mean_alpha + np.maximum(slope, 0) * (luma - mean_luma), 0, 1)
    return enlarged


def grey_picture(asset: Asset, picture: Picture, size: tuple[int, int]) -> NDArray[np.uint8]:
    """Returns the brightness of a whole frame as displayed, for the tracker."""
    clip = asset.clip
    plane = picture.first_plane(size[::-1] if clip.orientation.transpose else size)[:, : clip.width]
    if clip.encoding is None:
        plane = cv2.cvtColor(plane, cv2.COLOR_RGBA2GRAY)
    elif clip.encoding.depth > 8:
        plane = cv2.convertScaleAbs(plane, alpha=1 / (1 << clip.encoding.depth - 8))
    return resized(oriented(plane, clip.orientation), size)


def colour_picture(asset: Asset, picture: Picture, size: tuple[int, int]) -> NDArray[np.uint8]:
    """Returns the RGB bytes of a whole frame as displayed, which several locators may share."""
    clip = asset.clip
    stored = (size[1], size[0]) if clip.orientation.transpose else size
    if clip.encoding is None:
        rgba = resized(picture.first_plane(stored)[:, : clip.width], stored)
        rgb = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB)
    elif clip.encoding.depth == 8 and clip.transfer == "sdr":
        luma, *chroma = picture.planes
        chroma_width = -(-clip.width // clip.chroma_step[0])
        planes = luma[:, : clip.width], *(plane[:, :chroma_width] for plane in chroma)
        yuv = cv2.merge([shrunk(plane, stored) for plane in planes])
        rgb = cv2.transform(yuv, 255 * clip.encoding.to_rgb())
    else:
        rgb = to_bytes(resized(rect_rgb(clip, picture, whole_frame(clip)), stored))
    return np.asarray(oriented(rgb, clip.orientation), np.uint8)


def shrunk(plane: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
    """Shrinks a plane to `size` by halves, which OpenCV does fastest, and then by what is left."""
    while (plane.shape[1], plane.shape[0]) != size:
        sides = zip(plane.shape[1::-1], size, strict=True)
        step = [(side + 1) // 2 if side > 2 * wanted else wanted for side, wanted in sides]
        plane = cv2.resize(plane, step, interpolation=cv2.INTER_LINEAR)
    return plane
