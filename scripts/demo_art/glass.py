"""A stained-glass landscape. Its irregular leading gives a tracker corners everywhere."""

import cv2
import numpy as np

from .noise import ridge_line, still_noise
from .paint import Colour, Field, blur, gradient, mix, pixel_grid, resize, smoothstep

LEAD: Colour = (0.05, 0.05, 0.11)
SKY: tuple[tuple[float, Colour], ...] = (
    (0, (1.0, 0.9, 0.55)),
    (170, (1.0, 0.72, 0.3)),
    (290, (0.95, 0.47, 0.4)),
    (410, (0.55, 0.38, 0.75)),
    (560, (0.26, 0.42, 0.8)),
    (800, (0.2, 0.42, 0.72)),
)
MOON_X, MOON_Y, MOON_RADIUS = 215, 360, 108
# Mean row, roughness and colour of each range, farthest first.
RANGES: tuple[tuple[int, int, Colour], ...] = (
    (700, 52, (0.72, 0.8, 0.96)),
    (820, 38, (0.25, 0.56, 0.78)),
    (930, 28, (0.12, 0.6, 0.56)),
    (1040, 18, (0.5, 0.74, 0.42)),
)
# Centre column, half width and the row of the eaves.
TOWERS = ((612, 24, 880), (738, 27, 835), (672, 36, 800), (790, 20, 915), (700, 25, 930))
# Column, row and reach.
STARS = (
    (470, 255, 24),
    (705, 246, 16),
    (792, 282, 30),
    (812, 470, 17),
    (772, 585, 32),
    (700, 622, 15),
    (815, 660, 19),
    (478, 590, 21),
)


def _shards(seed: int, width: int, height: int, count: int) -> Field:
    """Number every pixel by the nearest of `count` scattered points."""
    rng = np.random.default_rng(seed)
    empty = np.ones((height, width), np.uint8)
    empty[rng.integers(height, size=count), rng.integers(width, size=count)] = 0
    _, labels = cv2.distanceTransformWithLabels(empty, cv2.DIST_L2, 5)
    return labels


def _leading(pieces: Field, sigma: float) -> Field:
    seams = (pieces != np.roll(pieces, 1, 0)) | (pieces != np.roll(pieces, 1, 1))
    return smoothstep(0.16, 0.3, blur(seams, sigma) * sigma)


def stained_glass(width: int, height: int) -> Field:
    rng = np.random.default_rng(60)
    # Cut at twice the size so that the leading comes out smooth.
    size = (2 * width, 2 * height)
    x, y = (axis / 2 for axis in pixel_grid(*size))
    from_moon = np.hypot(x - MOON_X, y - MOON_Y)
    colour = gradient(from_moon, SKY)
    region = np.searchsorted((MOON_RADIUS, 175, 290), from_moon)
    pieces = _shards(61, *size, 520)

    def inlay(shape: Field, glass: Colour, cuts: Field | int) -> None:
        colour[shape] = glass
        region[shape] = region.max() + 1
        np.copyto(pieces, cuts, where=shape, casting="unsafe")

    shadow = np.hypot(x - MOON_X - 42, y - MOON_Y + 24) < 88
    inlay(from_moon < MOON_RADIUS, (1.0, 0.98, 0.86), pieces)
    inlay((from_moon < MOON_RADIUS) & shadow, (0.2, 0.24, 0.6), pieces)
    for row, roughness, glass in RANGES:
        skyline = row + roughness * ridge_line(row + 1, size[0], 300)
        inlay(y > skyline, glass, _shards(row, *size, row - 200))
    for centre, half_width, eaves in TOWERS:
        across = abs(x - centre)
        courses = (y - eaves) // 22
        bricks = 50 * courses + (x + courses**2 * 7) // 34
        inlay((across < half_width) & (y > eaves), (0.98, 0.85, 0.64), bricks)
        roof = (y <= eaves) & (y > eaves - 2.3 * (half_width + 9 - across))
        inlay(roof, (0.88, 0.26, 0.2), x > centre + 0.2 * (y - eaves) + 14)
        window = (np.hypot(across, np.minimum(y - eaves - 28, 0)) < 8) & (y < eaves + 52)
        inlay(window, (0.14, 0.14, 0.4), 0)
    for star_x, star_y, reach in STARS:
        inlay(abs(x - star_x) ** 0.6 + abs(y - star_y) ** 0.6 < reach**0.6 * 1.2, (1, 0.95, 0.6), 0)

    piece = (pieces + 997 * region) % 4096
    batches = rng.uniform(0.55, 1.55, (4096, 1)) * rng.uniform(0.9, 1.1, (4096, 3))
    # Thicker glass deepens its colour, where plain darkening would turn the yellows muddy.
    colour **= batches.astype(np.float32)[piece]
    lead = np.maximum(_leading(piece, 1.8), _leading(region, 3.6))
    ripple = 1.05 + 0.035 * still_noise(62, width, height, 40)
    lead = resize(lead, width, height)
    panes = resize(colour, width, height) * (ripple - 0.4 * blur(lead, 4))[..., None]
    return mix(np.clip(panes, 0, 1), LEAD, lead)
