"""Applies choke, feather and mask on the CPU, as `shaders/matte.frag` does on the GPU."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from scene.model.video.alpha_layout import Asset
from scene.model.video.colour import Pixels
from scene.model.video.framing import Framing
from scene.model.video.matte_filters import Blur, Offsets, Refiner
from scene.system.memory import weak_cache

# A matte is one plane of floats. A picture has four channels, of bytes or of floats.
Image = NDArray[Any]
_UNSEEN = 1e-3  # the largest change of alpha that is not worth making


def refined(pixels: Image, asset: Asset) -> Image:
    """Returns a whole premultiplied picture, as displayed, with the asset's matte tools applied."""
    if not asset.tools:
        return pixels
    height, width = pixels.shape[:2]
    shown = Framing(asset.tools.window).pixels((width, height))
    result = _refiner(asset, (width, height))(shown.crop(pixels))
    if result.shape == pixels.shape:
        return result
    # Filtering reads a little past the quad's edge.
    left, top, right, bottom = shown.whole()
    return cv2.copyMakeBorder(
        result, top, height - bottom, left, width - right, cv2.BORDER_REPLICATE
    )


@weak_cache
def _refiner(asset: Asset, size: tuple[int, int]) -> Refiner[Image]:
    return Refiner(_Filters(), asset, size)


class _Filters:
    """The `Filters` of `model/video/matte_filters.py`, in OpenCV."""

    def matte(self, alpha: Pixels) -> Image:
        return alpha

    def extreme(
        self, image: Image, offsets: Offsets, share: float, *, grows: bool, is_framed: bool
    ) -> Image:
        alpha, reach = _alpha(image), np.max(offsets)
        kernel = np.zeros((2 * reach + 1,) * 2, np.uint8)
        kernel[*(np.transpose(offsets) + reach)[::-1]] = 1
        border = cv2.BORDER_CONSTANT if is_framed else cv2.BORDER_REPLICATE
        morph = cv2.dilate if grows else cv2.erode
        moved = morph(alpha, kernel, borderType=border, borderValue=(0,))
        return moved if share == 1 else cv2.addWeighted(moved, share, alpha, 1 - share, 0)

    def blurred(self, image: Image, blur: Blur) -> Image:
        result, cell = np.zeros(image.shape, np.float32), 2**blur.halvings
        # Only what is visible is blurred, within whole cells so that the result is the same.
        x, y, width, height = cv2.boundingRect((_channel(image) > 0).view(np.uint8))
        margin = len(blur.weights) // 2 + 2
        near = tuple(
            slice(max(start // cell - margin, 0) * cell, ((start + side) // cell + margin) * cell)
            for start, side in ((y, height), (x, width))
        )
        small = image[near].astype(np.float32, copy=False) if blur.halvings else image[near]
        rows, columns = small.shape[:2]
        for _ in range(blur.halvings):
            odd_row, odd_column = (side % 2 for side in small.shape[:2])
            small = cv2.copyMakeBorder(small, 0, odd_row, 0, odd_column, cv2.BORDER_REPLICATE)
            small = cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        weights = np.array(blur.weights, np.float32)
        small = cv2.sepFilter2D(
            small, cv2.CV_32F, weights / _solid(image), weights, borderType=cv2.BORDER_REPLICATE
        )
        if blur.halvings:
            small = cv2.resize(small, None, fx=cell, fy=cell, interpolation=cv2.INTER_LINEAR)
        result[near] = small[:rows, :columns]
        return result

    def with_alpha(self, picture: Image, matte: Image, fill: Image) -> Image:
        before, after = _alpha(picture), _alpha(matte)
        places = np.flatnonzero(cv2.absdiff(before, after) > _UNSEEN)
        old, new = before.take(places), after.take(places)
        result, solid = picture.copy(), _solid(picture)
        pixels = result.reshape(-1, 4)
        kept = np.divide(np.minimum(new, old), old, out=np.ones_like(old), where=old > 0)
        changed = pixels.take(places, axis=0) * kept[:, None]
        if fill is not picture:
            colour = fill.reshape(-1, 4).take(places, axis=0)
            colour /= np.maximum(colour[:, 3:], 1e-7)
            changed += np.minimum(colour, 1) * (np.maximum(new - old, 0) * solid)[:, None]
        pixels[places] = np.minimum(changed if solid == 1 else changed + 0.5, solid)
        return result

    def multiplied(self, image: Image, matte: Image) -> Image:
        if image.ndim == 2:
            return cv2.multiply(image, matte)
        if image.dtype == np.uint8:
            matte = cv2.convertScaleAbs(matte, alpha=255)
        return cv2.multiply(image, cv2.merge([matte] * 4), scale=1 / _solid(image))


def _solid(image: Image) -> int:
    return 255 if image.dtype == np.uint8 else 1


def _channel(image: Image) -> Image:
    return image if image.ndim == 2 else cv2.extractChannel(image, 3)


def _alpha(image: Image) -> Pixels:
    alpha = _channel(image)
    return alpha * np.float32(1 / 255) if alpha.dtype == np.uint8 else alpha
