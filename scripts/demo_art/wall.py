"""The shrine's back wall: three pointed arches open onto mountains under the stars."""

import numpy as np

from .noise import ridge_line, still_noise
from .paint import (
    NIGHT,
    Field,
    bell,
    blur,
    develop,
    gradient,
    mix,
    pixel_grid,
    smoothstep,
    tint,
)
from .stone import CYAN_LIGHT, FIRELIGHT, Lamp, illuminate, masonry

WIDTH, HEIGHT = 1536, 768
SILL_ROW = 624
COURSE_HEIGHT = 48
SURROUND = 44
# Centre column, half width and the row where the curve springs.
ARCHES = ((368, 104, 336), (768, 150, 288), (1168, 104, 336))
LAMPS = (
    Lamp(0.2 * WIDTH, 640, 220, FIRELIGHT, 1.9),
    Lamp(0.8 * WIDTH, 640, 220, FIRELIGHT, 1.9),
    Lamp(0.5 * WIDTH, 510, 290, CYAN_LIGHT, 1.0),
)


def _night_sky(x: Field, y: Field) -> Field:
    rng = np.random.default_rng(40)
    sky = gradient(
        y, ((80, (0.02, 0.03, 0.1)), (360, (0.05, 0.08, 0.21)), (540, (0.15, 0.22, 0.38)))
    )
    band = bell(y - 300 + 0.27 * (x - 700), 105)
    clouds = np.exp(0.45 * still_noise(41, WIDTH, HEIGHT, 220, 1.5))
    sky += tint(band * clouds, (0.085, 0.055, 0.13))
    for chance, sigma, power in ((0.006, 0.55, 1.1), (0.0005, 0.8, 5), (0.00005, 1.3, 18)):
        stars = (rng.random(x.shape) < chance * (0.5 + band)) * rng.random(x.shape) ** 2
        sky += tint(power * blur(stars, sigma), (0.85, 0.92, 1.0))

    moon = np.hypot(x - 1190, y - 305)
    crescent = smoothstep(29, 27, moon) * smoothstep(25, 29, np.hypot(x - 1179, y - 298))
    sky += tint(0.85 * crescent + 0.2 * np.exp(-moon / 55), (0.9, 0.94, 1.0))

    crags = still_noise(42, WIDTH, HEIGHT, 60)
    ranges = ((500, (0.085, 0.125, 0.25)), (545, (0.05, 0.08, 0.17)), (588, (0.025, 0.04, 0.09)))
    for row, colour in ranges:
        below = y - row - 19 * ridge_line(row, WIDTH, 110)
        rock = tint(1 + 0.05 * crags + 0.6 * smoothstep(5, 80, below), colour)
        sky = mix(sky, rock, smoothstep(-1, 1, below))
    return sky


def _courses(x: Field, y: Field) -> Field:
    rng = np.random.default_rng(43)
    course = (np.maximum(y, 0) // COURSE_HEIGHT).astype(int)
    blocks = np.zeros_like(course)
    for index in range(course.max() + 1):
        joints = np.cumsum(rng.uniform(62, 135, 30)) - 100
        blocks[course == index] = 40 * index + np.searchsorted(joints, x[course == index])
    return blocks


def render_wall() -> Field:
    column, row = pixel_grid(WIDTH, HEIGHT)
    x = column + 0.9 * still_noise(44, WIDTH, HEIGHT, 90, 2.1)
    y = row + 0.9 * still_noise(45, WIDTH, HEIGHT, 90, 2.1)
    blocks = _courses(x, y)
    opening, dressed, reveal = np.zeros((3, HEIGHT, WIDTH))
    for index, (centre, half_width, spring) in enumerate(ARCHES):
        # Each side is an arc struck from beyond the centre line, which points the arch.
        across, above = abs(x - centre) + 0.35 * half_width, np.maximum(spring - y, 0)
        outside = np.hypot(across, above) - 1.35 * half_width
        along = np.where(y < spring, -np.arctan2(above, across) * 1.9 * half_width, y - spring)
        stone = 1000 * (index + 1) + 100 * (x > centre) + (along // COURSE_HEIGHT).astype(int)
        surround = (outside < SURROUND) & (y < SILL_ROW)
        capital = (abs(y - spring - 12) < 13) & (outside < SURROUND + 10)
        sill = (abs(y - SILL_ROW - 13) < 14) & (abs(x - centre) < half_width + SURROUND + 14)
        blocks = np.where(surround, stone + 300 * (outside < 0), blocks)
        blocks = np.where(capital, 900 + index, np.where(sill, 910 + index, blocks))
        dressed += (surround | capital | sill) + 0.5 * (capital | sill)
        reveal += surround * smoothstep(1, -1, outside)
        opening += smoothstep(-15, -17, outside) * smoothstep(SILL_ROW, SILL_ROW - 2, y)

    relief, albedo = masonry(blocks, seed=46)
    contact_shadow = 1 - 1.5 * np.clip(blur(dressed, 11) - dressed, 0, 0.5)
    shade = contact_shadow * (0.75 + 0.5 * dressed) * (1 - 0.65 * reveal)
    shade *= 1 - 0.6 * smoothstep(HEIGHT - 50, HEIGHT, row)
    radiance = albedo * shade[..., None] * illuminate(relief + 6 * blur(dressed, 2), LAMPS)
    picture = mix(develop(radiance), _night_sky(column, row), opening)
    # The flat margin spans a whole JPEG block, so the edge decodes to one even colour.
    visible = smoothstep(18, 270, np.minimum(column, WIDTH - 1 - column)) * smoothstep(18, 190, row)
    return mix(NIGHT, picture, visible)
