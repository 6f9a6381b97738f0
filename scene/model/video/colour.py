"""How a clip's stored numbers become encoded sRGB."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from scene.model.geometry.transforms import Floats

Pixels = NDArray[np.float32]

# The weights of red and blue in luma.
_LUMA_WEIGHTS = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}

CHANNEL_WEIGHTS = {
    "luma": (0.299, 0.587, 0.114),
    "red": (1.0, 0.0, 0.0),
    "green": (0.0, 1.0, 0.0),
    "blue": (0.0, 0.0, 1.0),
}
LUMA = np.array(CHANNEL_WEIGHTS["luma"], np.float32)


@dataclass(frozen=True)
class Encoding:
    """The colour tags of a YUV clip, or the guesses that stand in for them."""

    matrix: str = "bt709"
    full_range: bool = False
    depth: int = 8
    transfer: Literal["sdr", "hlg", "pq"] = "sdr"
    guessed: bool = False

    def to_rgb(self) -> Floats:
        """The 3x4 matrix from stored (Y, U, V, 1) to RGB from 0 to 1."""
        red, blue = _LUMA_WEIGHTS[self.matrix]
        green = 1 - red - blue
        step = 1 << (self.depth - 8)
        peak = (1 << self.depth) - 1
        black, white, swing = (
            (0, peak, peak) if self.full_range else np.array([16, 235, 224]) * step
        )
        linear = np.array(
            [
                [1, 0, 2 * (1 - red)],
                [1, -2 * blue * (1 - blue) / green, -2 * red * (1 - red) / green],
                [1, 2 * (1 - blue), 0],
            ]
        ) / np.array([white - black, swing, swing])
        return np.column_stack([linear, -linear @ np.array([black, 128 * step, 128 * step])])


_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)
_REFERENCE_WHITE_NITS = 203
_KNEE = 0.6


def tone_map(rgb: Pixels, transfer: str) -> Pixels:
    """BT.2100 signal to sRGB. `shaders/tonemap.glsl` is the same curve on the GPU."""
    if transfer == "pq":
        root = rgb ** (1 / 78.84375)
        ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        nits = 10_000 * ratio ** (1 / 0.1593017578125)
    else:
        bright = (np.exp((rgb - 0.55991073) / 0.17883277) + 0.28466892) / 12
        scene = np.where(rgb <= 0.5, rgb * rgb / 3, bright)
        nits = 1000 * scene * ((scene @ np.array([0.2627, 0.678, 0.0593])) ** 0.2)[..., None]
    light = np.maximum(nits @ _BT2020_TO_BT709.T / _REFERENCE_WHITE_NITS, 0)
    # Highlights roll off by their brightest channel, which keeps their hue.
    peak = np.maximum(light.max(axis=-1, keepdims=True), _KNEE)
    excess = peak - _KNEE
    light *= (_KNEE + excess / (1 + excess / (1 - _KNEE))) / peak
    return np.asarray(light ** (1 / 2.2), np.float32)


def hex_colour(colour: Sequence[float]) -> str:
    return "#" + bytes(round(channel * 255) for channel in colour).hex()
