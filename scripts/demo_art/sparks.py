"""Rising sparks for a hard black key: every pixel is either bright or pure black."""

import numpy as np

from .paint import TAU, Colour, Field, blur, gradient, resize, smoothstep, stroke

SIZE = 512
OVERSAMPLE = 3
SPARK_COUNT = 140
STREAK_POINTS = 6

# Black is coded below video black. It still decodes to 0, and the headroom swallows the ringing
# and chroma bleed that a hard key would otherwise show as a dark fringe.
BLACK_LUMA = 2

# A redder gold would bleed enough chroma into the neighbouring black to pass the key.
CORE_COLOURS: tuple[tuple[float, Colour], ...] = (
    (0.25, (0.96, 0.77, 0.28)),
    (0.6, (1.0, 0.84, 0.35)),
    (0.95, (1.0, 0.96, 0.7)),
)


class Sparks:
    def __init__(self) -> None:
        self._traits = np.random.default_rng(21).random((9, SPARK_COUNT, 1))

    def _streaks(self, phase: float) -> tuple[Field, Field]:
        """Points along each spark's recent path, head first, and its width at each point."""
        birth, speed, reach, spread, curl, start, size, flutter, twinkle = self._traits
        lives_per_loop = np.where(speed > 0.45, 2, 1)
        head_age = (birth + lives_per_loop * phase) % 1
        tail = np.linspace(0, 1, STREAK_POINTS)
        age = np.maximum(head_age - tail * lives_per_loop * (0.007 + 0.007 * size), 0)
        swirl = TAU * (start + (0.35 + 0.75 * curl) * age)
        swirl_radius = (40 + 180 * age**0.8) * (0.2 + 0.8 * spread)
        wobble = TAU * (flutter + (2 + 2 * twinkle) * age)
        x = SIZE / 2 + swirl_radius * np.cos(swirl) + 13 * age * np.sin(wobble)
        y = 488 - (300 + 150 * reach) * (1 - (1 - age) ** 1.1)
        y += 0.16 * swirl_radius * np.sin(swirl) + 8 * age * np.cos(wobble)
        life = smoothstep(0, 0.07, head_age) * smoothstep(1, 0.7, head_age)
        pulse = 1 + 0.2 * np.sin(TAU * (7 * head_age + twinkle))
        width = (2.2 + 2.4 * size**3) * life * pulse * (1 - 0.6 * tail)
        return np.stack([x, y], axis=-1), width

    def frame(self, phase: float) -> Field:
        mask = np.zeros((SIZE * OVERSAMPLE, SIZE * OVERSAMPLE), np.uint8)
        for points, widths in zip(*self._streaks(phase), strict=True):
            for index in range(STREAK_POINTS - 1):
                thickness = round(widths[index] * OVERSAMPLE) - 1
                if thickness > 0:
                    stroke(mask, points[index : index + 2] * OVERSAMPLE, thickness)
        lit = resize(mask, SIZE, SIZE) > 140
        return np.asarray(gradient(blur(lit, 1.3), CORE_COLOURS) * lit[..., None])
