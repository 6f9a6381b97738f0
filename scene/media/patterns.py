"""Pictures that the program draws itself."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from scene.model.clip import still_clip
from scene.model.layout import Asset, Layout, whole_frame

from .fonts import load_font


def checkerboard(size: tuple[int, int], square: int = 16) -> NDArray[np.uint8]:
    columns, rows = (np.arange(side) // square for side in size)
    greys = np.array([[102, 102, 102, 255], [153, 153, 153, 255]], np.uint8)
    return np.take(greys, np.add.outer(rows, columns) % 2, axis=0)


@cache
def checker_asset(size: tuple[int, int]) -> Asset:
    return _asset(f"checker {size}", checkerboard(size))


@cache
def placeholder_asset() -> Asset:
    """Stands in for a damaged clip."""
    stripes = np.add.outer(np.arange(288), np.arange(512)) // 32 % 2
    image = Image.fromarray(np.array([[70, 16, 56, 255], [176, 32, 128, 255]], np.uint8)[stripes])
    ImageDraw.Draw(image).text((256, 144), "damaged clip", "white", load_font(None, 56), "mm")
    return _asset("placeholder", np.asarray(image))


def _asset(name: str, pixels: NDArray[np.uint8]) -> Asset:
    clip = still_clip(Path(name), pixels, has_alpha=False)
    return Asset(clip, Layout("opaque", whole_frame(clip)))
