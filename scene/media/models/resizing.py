"""Resizes a texture."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image


def resized(pixels: NDArray[np.uint8], size: tuple[int, int], is_smooth: bool) -> NDArray[np.uint8]:
    """Resizes each channel by itself, since a texture's alpha may not be coverage."""
    if pixels.shape[1::-1] == size:
        return pixels
    method = Image.Resampling.BILINEAR if is_smooth else Image.Resampling.NEAREST
    bands = Image.fromarray(pixels).split()
    return np.dstack([np.asarray(band.resize(size, method)) for band in bands])
