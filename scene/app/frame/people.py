"""Crops and undistorts the backdrop's masks of people, so that they line up with the content layer."""

from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from scene.model.geometry.lens import Lens
from scene.model.targets import Mask


@lru_cache(2)
def as_drawn(mask: Mask, lens: Lens, aspect: float, overscan: float) -> NDArray[np.uint8]:
    """Returns a mask undistorted by `lens`, and cropped as a content layer with that overscan is."""
    pixels = mask()
    places = _places(lens.resized((pixels.shape[1], pixels.shape[0])), aspect, overscan)
    return np.asarray(
        cv2.remap(
            pixels,
            places[..., 0],
            places[..., 1],
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        ),
        np.uint8,
    )


@lru_cache(2)
def _places(lens: Lens, aspect: float, overscan: float) -> NDArray[Any]:
    """Returns, for each pixel of the content layer, where it lies in the mask."""
    shown = lens.cropped(aspect)
    counts = [max(round(side), 1) for side in shown.size]
    shares = np.dstack(np.meshgrid(*((np.arange(count) + 0.5) / count for count in counts)))
    ideal = ((shares - 0.5) * overscan + 0.5) * shown.size
    return np.asarray(
        lens.distort((ideal - shown.centre) / shown.focal) * lens.focal + lens.centre - 0.5,
        np.float32,
    )
