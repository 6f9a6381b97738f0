"""A flame made of thin burning sheets, each torn by its own rising turbulence."""

import numpy as np

from .noise import LoopingNoise, sample
from .paint import Colour, Field, bell, blur, edge_fade, gradient, pixel_grid, smoothstep

WIDTH, HEIGHT = 384, 576
BASE_ROW = 540

# Sideways offset, half width and reach of each sheet, in frame heights.
SHEETS = (
    (0.0, 0.15, 0.78),
    (-0.075, 0.11, 0.62),
    (0.08, 0.11, 0.66),
    (-0.02, 0.13, 0.72),
    (0.025, 0.15, 0.52),
    (0.0, 0.18, 0.38),
)
HEAT_COLOURS: tuple[tuple[float, Colour], ...] = (
    (0.0, (0.95, 0.26, 0.03)),
    (0.35, (0.96, 0.27, 0.03)),
    (0.9, (1.0, 0.46, 0.05)),
    (1.7, (1.0, 0.69, 0.14)),
    (2.7, (1.0, 0.88, 0.42)),
    (4.0, (1.0, 0.98, 0.85)),
)


class Flame:
    def __init__(self) -> None:
        column, row = pixel_grid(WIDTH, HEIGHT)
        self._x = (column - WIDTH / 2) / HEIGHT
        self._y = (BASE_ROW - row) / HEIGHT
        self._eddies = [LoopingNoise(seed, 256, 5, 3.1) for seed in (11, 12)]
        self._fuel = LoopingNoise(13, 256, 8, 2.7)
        self._fade = edge_fade(WIDTH, HEIGHT, 8, 44)

    def _heat(self, phase: float) -> Field:
        x, y = self._x, self._y
        height = np.maximum(y, 0)
        sideways, upward = (eddy.at(phase) for eddy in self._eddies)
        fuel = self._fuel.at(phase)
        # Hot gas accelerates, so the noise stretches out as it climbs.
        climb = 0.72 * (y + 0.2) ** 0.7
        sway = 0.03 * height * sample(sideways, 0.25 * x, 0.5 * climb - 2 * phase)
        heat = np.zeros_like(x)
        for index, (offset, half_width, reach) in enumerate(SHEETS):
            u, v = x + 0.37 * index, climb - (3 + index % 2) * phase + 0.23 * index
            push = sample(sideways, u, v) * (0.008 + 0.042 * height) + sway
            lift = sample(upward, u, v) * (0.004 + 0.07 * height)
            rise = (y + lift) / reach
            across = (x + push - offset * (1 - 0.5 * rise)) / half_width
            tongues = sample(fuel, 1.15 * (u + push), 0.5 * (climb + lift) - 2 * phase)
            body = 1 - across**2 - 1.15 * rise + tongues * (0.16 + 0.2 * np.clip(rise, 0, 1))
            body -= 1.5 * smoothstep(0.13, -0.07, y) ** 2
            # A sheet seen edge-on is brightest, which draws the fine lines of real fire.
            rim = 0.65 * bell(body - 0.07, 0.11)
            sheet = smoothstep(-0.04, 0.07, body) * (0.25 + rim + 0.5 * np.maximum(body, 0))
            # Elsewhere the edge dissolves, or the sheets would look cut from paper.
            haze = 0.7 * smoothstep(-0.25, 0.9, body)
            crispness = smoothstep(-1.1, 0.9, sample(upward, u + 0.5, v))
            cooling = 1.1 - 0.6 * np.clip(rise, 0, 1.5)
            heat += (haze + (sheet - haze) * crispness) * cooling
        return np.asarray(heat * smoothstep(-0.035, 0.04, y) * smoothstep(0.92, 0.68, y))

    def layers(self, phase: float) -> tuple[Field, Field]:
        """Straight colour, which is ember orange wherever the flame is clear, and its matte."""
        heat = blur(self._heat(phase), 0.7)
        heat += 0.14 * blur(heat, 7)
        halo = 0.2 * blur(np.minimum(heat, 2), 22)
        matte = (1 - np.exp(-1.9 * heat - halo)) * self._fade
        return gradient(heat, HEAT_COLOURS), matte

    def packed(self, phase: float) -> Field:
        colour, matte = self.layers(phase)
        return np.hstack([colour, np.dstack([matte] * 3)])
