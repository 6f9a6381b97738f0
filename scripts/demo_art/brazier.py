"""A bronze fire bowl, shaded as a turned profile lit by the fire above it."""

import numpy as np

from .noise import still_noise
from .paint import Field, bell, blur, develop, mix, pixel_grid, resize, smoothstep, tint

WIDTH, HEIGHT = 256, 384
OVERSAMPLE = 3

# Row, half height and radius of each rounded moulding.
BEADS = (
    (7, 7.5, 125),
    (43, 3.5, 112),
    (108, 6, 40),
    (126, 5, 27),
    (186, 4, 24),
    (205, 16, 31),
    (224, 4, 24),
    (310, 5, 29),
    (357, 6, 69),
    (374, 11, 82),
)


def _radius(row: Field) -> Field:
    bowl = 117 * np.sqrt(np.maximum(1 - (row / 106) ** 2, 0))
    stem = np.interp(row, (100, 125, 150, 185, 228, 290, 312), (34, 20, 13, 15, 18, 13, 18))
    foot = (row > 310) * (19 + 50 * np.clip((row - 310) / 46, 0, 1) ** 2.2)
    radius = np.maximum.reduce([bowl, stem, foot, 80.0 * (row > 374)])
    for centre, half_height, reach in BEADS:
        bulge = np.sqrt(np.maximum(half_height**2 - (row - centre) ** 2, 0))
        radius = np.maximum(radius, (bulge > 0) * (reach - half_height + bulge))
    return np.asarray(radius)


def _chasing(angle: Field, row: Field) -> Field:
    """Raised ornament: a frieze of lozenges, petals under the bowl and flutes lower down."""
    lozenge = abs((angle * 4.5) % 1 - 0.5) * 2 + abs(row - 27) / 11
    frieze = (bell(lozenge - 0.85, 0.16) + bell(lozenge, 0.3)) * (abs(row - 27) < 12)
    ribs = np.abs(np.cos(angle * 9)) ** 0.7
    petals = ribs * smoothstep(0, 7, row - 58 + 11 * ribs) * smoothstep(104, 90, row)
    flutes = np.abs(np.cos(angle * 6)) * (bell(row - 205, 11) + bell(row - 338, 11))
    return np.asarray(1.5 * frieze + 3.6 * petals + 1.6 * flutes)


def render_brazier() -> Field:
    """Straight RGBA; the colour runs on past the outline so filtering leaves no fringe."""
    width, height = WIDTH * OVERSAMPLE, HEIGHT * OVERSAMPLE
    column, row = (axis / OVERSAMPLE for axis in pixel_grid(width, height))
    x, radius = column - WIDTH / 2, _radius(row)
    side = np.clip(x / radius, -0.995, 0.995)
    ornament = _chasing(np.arcsin(side), row)
    relief = blur(ornament + 0.09 * still_noise(50, width, height, 34, 2.2), 1.3)
    slope_y, slope_x = np.gradient(relief * OVERSAMPLE)
    flare = np.clip(np.gradient(blur(radius, 1.5), axis=0) * OVERSAMPLE, -3, 3)
    normal = np.dstack([side - slope_x, flare + slope_y, np.sqrt(1 - side**2)])
    normal /= np.linalg.norm(normal, axis=-1, keepdims=True)

    def facing(*direction: float) -> Field:
        return np.asarray(np.maximum(normal @ np.array(direction) / np.linalg.norm(direction), 0))

    crevice = np.clip(0.07 * (blur(radius, 9) - radius) + blur(ornament, 7) - ornament, 0, 1)
    tarnish = still_noise(51, width, height, 110, 1.3)
    patina = 0.7 * smoothstep(0.6, 2.4, tarnish + 2 * crevice)
    bronze = mix((0.62, 0.25, 0.07), (0.1, 0.17, 0.14), patina)
    sheen = 0.018 + 0.4 * facing(0, 1, 0.35) ** 2 + 1.9 * facing(-0.2, 0.65, 0.75) ** 14
    sheen += 0.6 * facing(-0.45, -0.25, 0.9) ** 28 + 0.07 * facing(0.2, -0.8, 0.6) ** 5
    radiance = bronze * sheen[..., None] + tint(facing(-0.2, 0.6, 0.8) ** 60, (0.8, 0.55, 0.25))
    # Both sides get the cool rim, so the cut-out suits either side of the hologram.
    radiance += tint(facing(1, 0, 0.2) ** 9 + facing(-1, 0, 0.2) ** 9, (0.015, 0.06, 0.09))
    bowl_shadow = 1 - 0.72 * bell(row - 128, 42)
    exposure = bowl_shadow * (1 - 0.75 * crevice) * (1.1 - row / 620) * np.exp(0.12 * tarnish)
    radiance = radiance * exposure[..., None] + tint(bell(row, 3.5), (1.6, 0.6, 0.12))
    return resize(np.dstack([develop(radiance), abs(x) < radius]), WIDTH, HEIGHT)
