"""The three prints of a stamp hunt. Each has shapes of its own, so that no two look alike."""

import numpy as np
from PIL import ImageDraw, ImageFont

from .business_card import INK, OVERSAMPLE, PAPER, mosaic
from .paint import Field

_CELLS, _CELL = 6, 80
_COLOURS = "#ff6b4a", "#19b5a0", "#ffc233"


def render_stamp(number: int) -> Field:
    unit = _CELL * OVERSAMPLE
    card = mosaic(
        np.random.default_rng(20 + number), _CELLS, _CELLS, unit, [PAPER, _COLOURS[number - 1]]
    )
    draw, middle = ImageDraw.Draw(card), card.width / 2
    draw.circle((middle, middle), 0.9 * unit, PAPER, INK, unit // 10)
    font = ImageFont.load_default(1.3 * unit)
    draw.text((middle, middle), str(number), INK, font, "mm", stroke_width=unit / 24)
    return np.asarray(np.asarray(card.reduce(OVERSAMPLE)) / 255)
