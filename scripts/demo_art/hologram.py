"""A projected globe with orbit rings, standing on a cone of light."""

import numpy as np

from .noise import LoopingNoise, sample, still_noise
from .paint import (
    TAU,
    Colour,
    Field,
    bell,
    blur,
    edge_fade,
    gradient,
    pixel_grid,
    smoothstep,
    stroke,
)

SIZE = 512
CENTRE_X, CENTRE_Y, RADIUS = 256, 208, 146
EMITTER_ROW = 478
AXIS_ROLL, AXIS_PITCH = 0.3, 0.32

# Radius, flattening, roll and satellite laps per loop.
ORBITS = ((222, 0.24, -0.27, 1), (190, 0.36, 0.52, -1))
LIGHT_COLOURS: tuple[tuple[float, Colour], ...] = (
    (0.15, (0.03, 0.6, 0.95)),
    (0.7, (0.1, 0.84, 1.0)),
    (1.3, (0.45, 0.97, 1.0)),
    (2.3, (0.92, 1.0, 1.0)),
)


def _surface_maps() -> tuple[Field, Field]:
    """Land and grid lines for half the globe: repeating it lets a loop be a calm half turn."""
    x, y = pixel_grid(SIZE, SIZE)
    elevation = still_noise(8, SIZE, SIZE, 290, 1.95) - 2 * smoothstep(170, 256, abs(y - 256))
    land = smoothstep(0.22, 0.3, elevation)
    coast = np.hypot(*np.gradient(blur(land, 1.1))) * 3
    dots = bell(np.hypot(x % 8 - 4, y % 8 - 4), 2.1)
    terrain = land * (0.3 + 0.16 * np.minimum(elevation, 2) + 0.4 * dots) + coast
    cities = np.zeros_like(land)
    rng = np.random.default_rng(2)
    cities[rng.integers(90, 420, 70), rng.integers(8, 504, 70)] = 75
    spacing = SIZE / 12
    meridians = bell(x % (2 * spacing) - spacing, 1.2)
    parallels = bell((y + spacing / 2) % spacing - spacing / 2, 1.0)
    return terrain + blur(cities * land, 2), np.maximum(meridians, parallels)


class Hologram:
    def __init__(self) -> None:
        self._column, self._row = pixel_grid(SIZE, SIZE)
        self._x = (self._column - CENTRE_X) / RADIUS
        self._y = (self._row - CENTRE_Y) / RADIUS
        self._distance = np.hypot(self._x, self._y)
        self._inside = smoothstep(1.005, 0.99, self._distance)
        self._depth = np.sqrt(np.maximum(1 - self._distance**2, 0))
        terrain, grid = _surface_maps()
        self._near_map = (terrain + 0.36 * grid).astype(np.float32)
        self._far_map = blur(0.07 * terrain + 0.14 * grid, 2)
        self._rays = LoopingNoise(4, 128, 8, 2.0)
        self._fade = edge_fade(SIZE, SIZE, 8, 26)

    def _hemisphere(self, surface: Field, depth: Field, phase: float) -> Field:
        x = self._x * np.cos(AXIS_ROLL) + self._y * np.sin(AXIS_ROLL)
        y = self._y * np.cos(AXIS_ROLL) - self._x * np.sin(AXIS_ROLL)
        south = y * np.cos(AXIS_PITCH) - depth * np.sin(AXIS_PITCH)
        forward = depth * np.cos(AXIS_PITCH) + y * np.sin(AXIS_PITCH)
        latitude = np.arcsin(np.clip(south, -1, 1))
        return sample(surface, np.arctan2(x, forward) / np.pi - phase, latitude / np.pi + 0.5)

    def _globe(self, phase: float) -> Field:
        surface = self._hemisphere(self._near_map, self._depth, phase)
        surface += self._hemisphere(self._far_map, -self._depth, phase)
        # Fading the map at the limb hides the aliasing where it is most compressed.
        surface *= smoothstep(0.05, 0.4, self._depth)
        fresnel = 0.09 + 1.25 * (1 - self._depth) ** 2.6
        sweep = 1 + 0.9 * bell(self._y - 1.5 + 3 * phase, 0.09)
        aura = 0.4 * np.exp(-np.abs(self._distance - 1) * 15)
        return np.asarray((surface + fresnel) * sweep * self._inside + aura)

    def _orbits(self, phase: float) -> Field:
        light = np.zeros((SIZE, SIZE), np.float32)
        for radius, flattening, roll, laps in ORBITS:
            x = RADIUS * (self._x * np.cos(roll) + self._y * np.sin(roll))
            y = RADIUS * (self._y * np.cos(roll) - self._x * np.sin(roll)) / flattening
            reach = np.hypot(x, y) + 1e-3
            # Dividing by the slope keeps the line equally thick all round the ellipse.
            gap = (reach - radius) * reach / (np.hypot(x, y / flattening) + 1e-3)
            turn = np.arctan2(y, x) / TAU
            behind = (phase + 0.3 - laps * turn) % 1
            ring = bell(gap, 1.1) * (0.7 + 2.2 * np.exp(-9 * behind))
            ticks = smoothstep(-0.3, 0.3, np.sin(TAU * (60 * turn + 5 * laps * phase)))
            ring += 0.42 * ticks * bell(reach - radius + 11, 3.5)
            angle = TAU * laps * (phase + 0.3)
            offset = np.hypot(x - radius * np.cos(angle), (y - radius * np.sin(angle)) * flattening)
            ring += 4 * bell(offset, 4) + 0.6 * bell(offset, 11)
            light += ring * np.where(y < 0, 1 - 0.85 * self._inside, 1)
        return light

    def _projector(self, phase: float) -> Field:
        x, above = self._column - CENTRE_X, EMITTER_ROW - self._row
        slope = x / np.maximum(above + 14, 1)
        rays = 1 + 0.33 * sample(self._rays.at(phase), slope * 0.9, above * 1e-4)
        cone = smoothstep(0.64, 0.5, abs(slope)) * smoothstep(-4, 6, above) * rays
        cone *= 0.6 * np.exp(-np.abs(above) / 85) * (1 - 0.9 * self._inside)
        dial = np.zeros((SIZE, SIZE), np.uint8)
        for radius, arcs, direction in ((38, 2, 1), (62, 3, -1), (88, 8, 1)):
            for arc in range(arcs):
                angle = TAU * (arc + np.linspace(0, 0.78, 30) + direction * phase) / arcs
                outline = np.column_stack([np.cos(angle), 0.17 * np.sin(angle)])
                stroke(dial, radius * outline + (CENTRE_X, EMITTER_ROW))
        lens = 2.6 * bell(np.hypot(x, above * 4), 20)
        return np.asarray(cone + lens + dial / 255)

    def layers(self, phase: float) -> tuple[Field, Field]:
        """Straight colour, which is deep cyan wherever the image is clear, and its matte."""
        scanlines = 1 + 0.14 * np.sin(TAU * self._row / 4)
        light = self._globe(phase) * scanlines + self._orbits(phase) + self._projector(phase)
        light += 0.22 * blur(light, 7)
        matte = (1 - np.exp(-1.35 * light)) * self._fade
        # Softer colour costs far fewer bits, and the matte already carries the fine detail.
        return gradient(blur(light, 1.1), LIGHT_COLOURS), matte

    def packed(self, phase: float) -> Field:
        colour, matte = self.layers(phase)
        return np.vstack([colour, np.dstack([matte] * 3)])
