"""Says how each kind of file gives up quality for size, as a ladder of settings.

A ladder is a function of the loss, which all of an export's files share. At 0 it gives the usual
settings, and each further 1 about halves a clip. Sounds and targets give way more slowly, and every
ladder ends where the file would no longer do its job.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_Size = tuple[int, int]

BEST_JPEG = 92
# The floors of the longer side, in pixels.
_SMALLEST_CLIP, _SMALLEST_STILL, _SMALLEST_TEXTURE = 192, 256, 256
# On real clips, this much CRF halves the bytes, and a step down in size saves as much as 3 of it.
_CRF_PER_HALVING, _CLIP_STEP, _CRF_PER_STEP = 5.5, 0.8, 3
# A picture's bytes go with this power of its sides, since a smaller one has more detail in a pixel.
PICTURE_POWER = 1.7
# A picture is halved this many times for each 1 of loss, since its faults stay still to be seen.
_PACE = 0.8
# A JPEG's size at each quality, as a share of its size at 92.
_JPEG_QUALITIES, _JPEG_SHARES = (50, 60, 70, 80, 85, 88, 92), (0.35, 0.4, 0.48, 0.61, 0.72, 0.81, 1)


class Quality(NamedTuple):
    """The settings of one file."""

    share: float  # a guess at its size, as a share of that with no loss
    size: _Size = (0, 0)
    crf: float = 0
    jpeg: int = BEST_JPEG  # It sets a PNG's colour depth too. A clip's is for its first frame.
    bit_rate: int = 0

    def __str__(self) -> str:
        if self.bit_rate:
            return f"{self.bit_rate // 1000} kbit/s"
        grade = f"CRF {self.crf:g}" if self.crf else f"quality {self.jpeg}"
        return f"{self.size[0]}x{self.size[1]} at {grade}"


Ladder = Callable[[float], Quality]


def clip_quality(size: _Size, loss: float) -> Quality:
    """Raises the CRF to 28.5. Each time it gets there, the clip loses a fifth of its sides.

    Past that CRF, blocks show and a matte's edge rings, so only the smallest size goes on to 34.
    Sizes come in steps because a slight shrinking blurs. Each starts again from CRF 23, so that
    the steps overlap in bytes whatever the content.
    """
    crf = 20 + _CRF_PER_HALVING * loss
    most = max(math.floor(math.log(_SMALLEST_CLIP / max(size), _CLIP_STEP)), 0)
    if steps := min(max(math.ceil((crf - 28.5) / _CRF_PER_STEP), 0), most):
        crf = _along(crf - _CRF_PER_STEP * steps, (25.5, 28.5, 34), (23, 28.5, 34))
    crf = round(min(crf, 34), 1)
    # Each half of an effect's frame needs even sides too.
    width, height = (min(4 * math.ceil(side * _CLIP_STEP**steps / 4), side) for side in size)
    share = 2 ** ((20 - crf - _CRF_PER_STEP * steps) / _CRF_PER_HALVING)
    return Quality(share, (width, height), crf, round(_along(share, (0.4, 0.7, 1), (55, 70, 92))))


def still_quality(size: _Size, loss: float) -> Quality:
    """Lowers a JPEG's quality to 70, then its sides, and at its smallest size the quality to 50."""
    return _picture(size, _SMALLEST_STILL / max(size), loss, least=50)


def target_quality(size: _Size, shortest: int, loss: float) -> Quality:
    """Keeps a print's picture at a quality of 70 or more, and its shorter side at `shortest`."""
    return _picture(size, max(shortest / min(size), _SMALLEST_CLIP / max(size)), loss, least=70)


def text_quality(size: _Size, loss: float) -> Quality:
    """Halves a text's sides, once and only when the rest has lost much, so that it stays legible."""
    if loss < 2 or min(size) < 64:
        return Quality(1, size)
    return Quality(0.45, _scaled(size, 0.5))


def sound_quality(loss: float) -> Quality:
    rate = max(round(128 * 2 ** (-loss / 2)), 32)
    return Quality(rate / 128, bit_rate=1000 * rate)


def model_quality(side: int, loss: float) -> Quality:
    """Lowers the quality of a model's textures, and halves the largest whenever that has reached 60.

    Their sides have to stay powers of two.
    """
    most = max(round(math.log2(side / _SMALLEST_TEXTURE)), 0)
    halvings = min(int(_PACE * loss / PICTURE_POWER), most)
    jpeg = _jpeg_for(_PACE * loss - halvings * PICTURE_POWER, least=60)
    share = 2 ** (-halvings * PICTURE_POWER) * _along(jpeg, _JPEG_QUALITIES, _JPEG_SHARES)
    return Quality(share, (side >> halvings,) * 2, jpeg=jpeg)


def _picture(size: _Size, smallest: float, loss: float, *, least: int) -> Quality:
    at_70 = -math.log2(_along(70, _JPEG_QUALITIES, _JPEG_SHARES))
    scale = max(min(2 ** ((at_70 - _PACE * loss) / PICTURE_POWER), 1), min(smallest, 1))
    jpeg = _jpeg_for(_PACE * loss + PICTURE_POWER * math.log2(scale), least=least)
    share = _along(jpeg, _JPEG_QUALITIES, _JPEG_SHARES) * scale**PICTURE_POWER
    return Quality(share, _scaled(size, scale), jpeg=jpeg)


def _jpeg_for(halvings: float, *, least: int) -> int:
    return max(round(_along(2**-halvings, _JPEG_SHARES, _JPEG_QUALITIES)), least)


def _scaled(size: _Size, scale: float) -> _Size:
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def _along(at: float, places: tuple[float, ...], values: tuple[float, ...]) -> float:
    return float(np.interp(at, places, values))
