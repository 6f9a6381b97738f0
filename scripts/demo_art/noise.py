"""Noise built in the frequency domain, so it tiles in space and loops in time for free."""

import cv2
import numpy as np

from .paint import TAU, Field


class LoopingNoise:
    """A square tile of unit-variance noise that churns and repeats when `phase` reaches 1.

    `cycles` is the size of the largest features, in cycles per tile. A higher `falloff`
    leaves less fine detail.
    """

    def __init__(self, seed: int, size: int, cycles: float, falloff: float) -> None:
        rng = np.random.default_rng(seed)
        frequency = size * np.hypot(np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size))
        amplitude = frequency / (frequency**2 + cycles**2) ** ((falloff + 1) / 2)
        self._spectrum = amplitude * np.exp(1j * TAU * rng.random(frequency.shape))
        self._spectrum /= np.fft.irfft2(self._spectrum).std()
        # Whole turns keep the loop seamless; small eddies turn over faster than large ones.
        self._turns = np.round(rng.normal(size=frequency.shape) * 1.6 * np.sqrt(frequency))

    def at(self, phase: float) -> Field:
        spectrum = self._spectrum * np.exp(1j * TAU * phase * self._turns)
        return np.fft.irfft2(spectrum).astype(np.float32)


def still_noise(seed: int, width: int, height: int, feature: float, falloff: float = 1.6) -> Field:
    """Unit-variance noise whose largest features are about `feature` pixels across."""
    size = max(width, height)
    return LoopingNoise(seed, size, size / feature, falloff).at(0)[:height, :width]


def sample(tile: Field, u: Field, v: Field) -> Field:
    """Look up a repeating tile at coordinates measured in tiles."""
    columns = (u * tile.shape[1]).astype(np.float32)
    rows = (v * tile.shape[0]).astype(np.float32)
    return cv2.remap(tile, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def ridge_line(seed: int, width: int, feature: float) -> Field:
    """A jagged unit-variance profile for a mountain skyline."""
    rng = np.random.default_rng(seed)
    profile = np.zeros(width)
    for octave in range(6):
        knots = rng.normal(size=int(width / feature * 2**octave) + 2)
        positions = np.linspace(0, len(knots) - 1, width)
        profile += np.interp(positions, np.arange(len(knots)), knots) / 2.1**octave
    return np.asarray((profile - profile.mean()) / profile.std())
