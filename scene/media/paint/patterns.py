"""Makes the program's own pictures: checkerboards, grids, plain colours and placeholders."""

from functools import cache, lru_cache
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from scene.model.video.alpha_layout import Asset, Layout, whole_frame
from scene.model.video.clip import still_clip

_drawings = count()


def checkerboard(size: tuple[int, int], square: int = 16) -> NDArray[np.uint8]:
    columns, rows = (np.arange(side) // square for side in size)
    greys = np.array([[102, 102, 102, 255], [153, 153, 153, 255]], np.uint8)
    return np.take(greys, np.add.outer(rows, columns) % 2, axis=0)


@lru_cache(4)
def checker_asset(size: tuple[int, int]) -> Asset:
    return picture_asset(f"checker {size}", checkerboard(size))


@cache
def placeholder_asset(label: str = "damaged clip") -> Asset:
    """Returns a striped, labelled picture that stands in for what cannot be shown."""
    stripes = np.add.outer(np.arange(288), np.arange(512)) // 32 % 2
    image = Image.fromarray(np.array([[70, 16, 56, 255], [176, 32, 128, 255]], np.uint8)[stripes])
    ImageDraw.Draw(image).text((256, 144), label, "white", ImageFont.load_default(56), "mm")
    return picture_asset(label, np.asarray(image))


def placeholder_print(seed: int) -> Image.Image:
    """Returns a stand-in for missing artwork, with enough detail for the simulator to track."""
    rng = np.random.default_rng(seed)
    image = Image.new("RGB", (640, 448), (70, 16, 56))
    draw = ImageDraw.Draw(image)
    for centre in rng.uniform(0, image.size, (700, 2)):
        shade = rng.uniform(0.1, 1)
        corners = (centre + rng.uniform(-34, 34, (3, 2))).ravel().tolist()
        draw.polygon(corners, (int(255 * shade), int(200 * shade**2), int(220 * shade)))
    font = ImageFont.load_default(64)
    draw.text(
        (320, 224), "missing artwork", "white", font, "mm", stroke_width=8, stroke_fill="black"
    )
    return image


@cache
def grid_asset() -> Asset:
    """Returns a grid of eight cells a side, with the axes through the middle in colour."""
    pixels = np.zeros((1024, 1024, 4), np.uint8)
    for place in np.linspace(1, 1023, 9).astype(int):
        pixels[place - 1 : place + 1] = pixels[:, place - 1 : place + 1] = 80, 255, 200, 220
    pixels[510:514] = 255, 80, 80, 255
    pixels[:, 510:514] = 90, 140, 255, 255
    return picture_asset("grid", pixels)


@lru_cache(256)
def colour_asset(colour: tuple[float, float, float]) -> Asset:
    pixel = np.rint(255 * np.array([[[*colour, 1]]])).astype(np.uint8)
    return picture_asset(f"colour {colour}", pixel)


def drawn_asset(rgba: NDArray[np.uint8]) -> Asset:
    """Wraps freshly painted pixels as an asset, with a unique name so that no other shares its stream."""
    return picture_asset(f"drawing {next(_drawings)}", rgba)


def picture_asset(name: str, rgba: NDArray[np.uint8]) -> Asset:
    """Wraps straight RGBA as an asset.

    `name` must differ for different pixels, because it is what tells textures apart.
    """
    clip = still_clip(Path(name), rgba)
    return Asset(clip, Layout("native", whole_frame(clip), native=True))
