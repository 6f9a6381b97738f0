"""A business card of flat shapes that never repeat, so that it tracks."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .paint import Field

OVERSAMPLE = 3
INK, PAPER = "#14183a", "#f6f1e6"
_LIGHTS = [PAPER, "#ff6b4a", "#ffc233", "#19b5a0"]


def _tile(rng: np.random.Generator, side: int, lights: list[str]) -> Image.Image:
    dark, light = rng.choice([INK, "#1650e8"]), rng.choice(lights)
    ground, figure = rng.permutation([dark, light])
    tile = Image.new("RGB", (side, side), str(ground))
    draw, fill = ImageDraw.Draw(tile), str(figure)
    a, b = (side * rng.uniform(0.15, 0.45, 2)).tolist()
    match rng.integers(5):
        case 0:
            draw.pieslice((-side, -side, side, side), 0, 90, fill)
        case 1:
            draw.polygon([(0, 0), (side, a), (b, side)], fill)
        case 2:
            draw.ellipse((a / 2, a / 2, side - b / 2, side - b / 2), fill)
        case 3:
            draw.rectangle((a, 0, side, side - b), fill)
        case _:
            draw.polygon([(0, side), (2 * a, b / 2), (side, side)], fill)
    return tile.rotate(90 * int(rng.integers(4)))


def mosaic(
    rng: np.random.Generator, across: int, down: int, unit: int, lights: list[str]
) -> Image.Image:
    """Returns so many cells of `unit` pixels, each of one tile or four."""
    card = Image.new("RGB", (across * unit, down * unit))
    for top in range(0, card.height, unit):
        for left in range(0, card.width, unit):
            side = unit // int(rng.choice([1, 2, 2]))
            for y in range(top, top + unit, side):
                for x in range(left, left + unit, side):
                    card.paste(_tile(rng, side, lights), (x, y))
    return card


def render_business_card() -> Field:
    unit = 108 * OVERSAMPLE
    card = mosaic(np.random.default_rng(11), 10, 6, unit, _LIGHTS)
    draw = ImageDraw.Draw(card)
    draw.rectangle((unit, 3.5 * unit, 6 * unit, 5 * unit), PAPER)
    for words, size, down in (
        ("YOUR STUDIO", 0.6, 4.25),
        ("Point your phone at this card", 0.3, 4.7),
    ):
        font = ImageFont.load_default(size * unit)
        draw.text((3.5 * unit, down * unit), words, INK, font, "ms", stroke_width=size * 7)
    return np.asarray(np.asarray(card.reduce(OVERSAMPLE)) / 255)
