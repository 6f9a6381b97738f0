"""A printable trading card whose detail is asymmetric and never repeats, for feature tracking."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .brazier import render_brazier
from .flame import Flame
from .glass import LEAD, stained_glass
from .hologram import CENTRE_X, CENTRE_Y, RADIUS, Hologram
from .noise import still_noise
from .paint import Colour, Field, blur, mix, pixel_grid, resize, smoothstep, tint
from .runes import draw_rune

WIDTH, HEIGHT = 900, 1200
BORDER = 54
GOLD: Colour = (1.0, 0.8, 0.36)
PARCHMENT: Colour = (0.97, 0.9, 0.74)
ENAMELS: tuple[Colour, ...] = ((0.66, 0.15, 0.13), (0.05, 0.38, 0.46), (0.13, 0.14, 0.38))


def _place(card: Field, colour: Field, matte: Field, left: int, top: int, halo: float) -> None:
    """Composite over a dark halo that lifts the subject off the busy glass."""
    area = card[top : top + matte.shape[0], left : left + matte.shape[1]]
    backing = smoothstep(0.1, 0.4, blur(matte, halo))
    area[:] = mix(mix(area, LEAD, 0.9 * backing), colour, matte)


def _add_subjects(card: Field) -> None:
    colour, matte = Hologram().layers(0.02)
    x, y = pixel_grid(*matte.shape)
    left, top = 350, 215
    disc = smoothstep(RADIUS + 9, RADIUS + 7, np.hypot(x - CENTRE_X, y - CENTRE_Y))
    area = card[top : top + len(matte), left : left + len(matte)]
    area[:] = mix(area, (0.03, 0.07, 0.2), disc)
    _place(card, colour, matte, left, top, halo=2)

    colour, matte = Flame().layers(0.4)
    _place(card, resize(colour, 288, 432), resize(matte, 288, 432), 116, 425, halo=5)
    brazier = np.pad(resize(render_brazier(), 214, 320), ((10, 10), (10, 10), (0, 0)))
    _place(card, np.clip(1.45 * brazier[..., :3], 0, 1), brazier[..., 3], 143, 808, halo=3)


def _add_border(card: Field) -> Field:
    rng = np.random.default_rng(70)
    x, y = pixel_grid(WIDTH, HEIGHT)
    inset = np.minimum(np.minimum(x, WIDTH - 1 - x), np.minimum(y, HEIGHT - 1 - y))
    paper = tint(1 + 0.025 * still_noise(71, WIDTH, HEIGHT, 90), PARCHMENT)
    card = mix(card, paper, inset < BORDER)
    near, far_x, far_y = BORDER // 2 + 1, WIDTH - BORDER // 2 - 2, HEIGHT - BORDER // 2 - 2
    centres = [(int(c), row) for c in np.linspace(near, far_x, 21) for row in (near, far_y)]
    centres += [(c, int(row)) for row in np.linspace(near, far_y, 28)[1:-1] for c in (near, far_x)]
    dark_ink, light_ink = np.zeros((2, HEIGHT, WIDTH), np.uint8)
    for column, row in centres:
        enamelled = rng.random() < 0.42
        if enamelled:
            card[row - 19 : row + 20, column - 18 : column + 19] = ENAMELS[rng.integers(3)]
        draw_rune(light_ink if enamelled else dark_ink, rng, (column, row), 27, width=2)
    card = mix(mix(card, PARCHMENT, light_ink / 255), LEAD, dark_ink / 255)
    return mix(card, LEAD, (abs(inset - BORDER - 1) < 4) | (inset < 4))


def _add_plaque(
    card: Field, text: str, centre: tuple[int, int], font_size: int, weight: int
) -> Field:
    font = ImageFont.load_default(font_size)
    x, y = pixel_grid(WIDTH, HEIGHT)
    across, down = abs(x - centre[0]), abs(y - centre[1])
    half_height = 0.45 * font_size + 17
    half_width = font.getlength(text) / 2 + half_height
    outside = np.maximum(down - half_height, (across + 0.5 * down - half_width) / 1.12)
    for depth, colour in ((4, LEAD), (0, GOLD), (-5, (0.09, 0.09, 0.25))):
        card = mix(card, colour, smoothstep(depth + 1, depth - 1, outside))
    letters = Image.new("L", (WIDTH, HEIGHT))
    ImageDraw.Draw(letters).text(centre, text, 255, font, anchor="mm", stroke_width=weight)
    gilding = mix((1.0, 0.98, 0.86), GOLD, smoothstep(-0.3, 0.25, (y - centre[1]) / font_size))
    return mix(card, gilding, np.asarray(letters) / 255)


def render_card() -> Field:
    card = stained_glass(WIDTH, HEIGHT)
    _add_subjects(card)
    card = _add_plaque(_add_border(card), "ALPHASTAGE", (WIDTH // 2, 140), 102, weight=2)
    return _add_plaque(card, "VII · KEEPER OF THE FLAME", (605, 1098), 28, weight=0)
