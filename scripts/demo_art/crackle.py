"""The sound of a small fire, as one seamless loop."""

import numpy as np

from .paint import Field, bell


def _filtered(signal: Field, response: Field) -> Field:
    """Filter circularly, so whatever rings past the end of the loop arrives at its start."""
    result = np.fft.irfft(np.fft.rfft(signal) * response)
    return np.asarray(result / np.abs(result).max())


def fire_crackle(sample_rate: int, seconds: int) -> Field:
    rng = np.random.default_rng(5)
    count = sample_rate * seconds
    hertz = np.fft.rfftfreq(count, 1 / sample_rate)
    gusts = 1 + 0.6 * _filtered(rng.normal(size=count), bell(hertz, 4))
    roar = _filtered(rng.normal(size=count), hertz / (hertz**2 + 90**2) * bell(hertz, 900))
    hiss = _filtered(rng.normal(size=count), bell(hertz - 3500, 3000))
    sound = gusts * (0.06 * roar + 0.005 * hiss)

    for pitch, pops, level in ((900, 9, 0.2), (2400, 40, 0.2), (5200, 130, 0.1)):
        bursts = np.zeros(count)
        for start in rng.integers(count, size=pops):
            age = np.arange(int(sample_rate * rng.uniform(0.004, 0.03)))
            burst = rng.normal(size=len(age)) * np.exp(-8 * age / len(age))
            bursts[(start + age) % count] += burst * rng.random() ** 3
        sound += level * _filtered(bursts, bell(hertz - pitch, 0.7 * pitch))
    return sound
