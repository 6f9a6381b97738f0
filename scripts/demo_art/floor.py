"""The shrine's floor from above: rings of flagstones around a glowing seal."""

import numpy as np

from .noise import still_noise
from .paint import (
    NIGHT,
    TAU,
    Field,
    blur,
    develop,
    edge_fade,
    mix,
    pixel_grid,
    resize,
    smoothstep,
    stroke,
    tint,
)
from .runes import draw_rune
from .stone import CYAN_LIGHT, FIRELIGHT, Lamp, illuminate, masonry

SIZE = 1024
CENTRE = SIZE / 2
COURSE_RADII = (176, 226, 290, 356, 428, 500, 580)
LAMPS = (
    Lamp(CENTRE, CENTRE, 190, CYAN_LIGHT, 0.85),
    Lamp(0.22 * SIZE, CENTRE, 125, FIRELIGHT, 2.2),
    Lamp(0.78 * SIZE, CENTRE, 125, FIRELIGHT, 2.2),
)


def _flagstones(radius: Field, turn: Field) -> Field:
    rng = np.random.default_rng(3)
    course = np.searchsorted(COURSE_RADII, radius)
    blocks = np.zeros_like(course)
    for index, inner_radius in enumerate(COURSE_RADII, start=1):
        lengths = rng.uniform(0.6, 1.5, round(TAU * inner_radius / 78))
        stone = np.searchsorted(np.cumsum(lengths) / lengths.sum(), (turn + rng.random()) % 1)
        blocks = np.where(course == index, 100 * index + stone, blocks)
    return blocks


def _seal() -> Field:
    """The engraving's coverage, drawn at twice the size for clean lines."""
    rng = np.random.default_rng(9)
    mask = np.zeros((2 * SIZE, 2 * SIZE), np.uint8)

    def around(radius: Field | float, turns: Field) -> Field:
        points = radius * np.array([np.cos(TAU * turns), np.sin(TAU * turns)])
        return np.asarray(2 * (points.T + CENTRE))

    circle = np.linspace(0, 1, 240)
    for radius, width in ((164, 6), (156, 2), (124, 4), (112, 1), (48, 3), (40, 1)):
        stroke(mask, around(radius, circle), width)
    for turn in np.arange(36) / 36:
        x, y = around(140, np.array(turn))
        draw_rune(mask, rng, (x, y), 38, TAU * (turn + 0.25), 2)
    for turn in np.arange(96) / 96:
        stroke(mask, around(np.array([112, 118]), np.full(2, turn)))
    stroke(mask, around(112, np.arange(9) * 3 / 8 + 1 / 16), 2)
    return resize(mask, SIZE, SIZE) / 255


def render_floor() -> Field:
    x, y = pixel_grid(SIZE, SIZE)
    x += 0.8 * still_noise(30, SIZE, SIZE, 90, 2.2) - CENTRE
    y += 0.8 * still_noise(31, SIZE, SIZE, 90, 2.2) - CENTRE
    radius = np.hypot(x, y)
    relief, albedo = masonry(_flagstones(radius, np.arctan2(y, x) / TAU), seed=32)
    seal = _seal()
    radiance = albedo * illuminate(relief - 3 * blur(seal, 1.2), LAMPS)
    glow = seal * np.exp(0.35 * still_noise(37, SIZE, SIZE, 80))
    radiance += tint(glow, (0.3, 1.7, 2.2))
    radiance += tint(0.45 * blur(glow, 3) + 0.3 * blur(glow, 14), CYAN_LIGHT)
    # The flat margin spans a whole JPEG block, so the edge decodes to one even colour.
    visible = edge_fade(SIZE, SIZE, 18, 170) * smoothstep(620, 300, radius)
    return mix(NIGHT, develop(radiance), visible)
