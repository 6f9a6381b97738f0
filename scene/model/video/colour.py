"""How a clip's stored numbers become encoded sRGB."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from scene.model.geometry.material import to_encoded, to_linear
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
RGB_BYTES = np.eye(3, 4) / 255  # the counterpart of `Encoding.to_rgb` for 8-bit RGB


@dataclass(frozen=True)
class Encoding:
    """The colour tags of a YUV clip, or the guesses that stand in for them."""

    matrix: str = "bt709"
    full_range: bool = False
    depth: int = 8
    transfer: Literal["sdr", "hlg", "pq"] = "sdr"
    guessed: bool = False

    @cache  # noqa: B019
    def to_rgb(self) -> Floats:
        """Returns the 3x4 matrix from stored (Y, U, V, 1) to RGB from 0 to 1."""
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


# The x and y of red, green, blue and white.
Primaries = tuple[float, ...]
_D65 = 0.3127, 0.329
SRGB: Primaries = (0.64, 0.33, 0.3, 0.6, 0.15, 0.06, *_D65)
ADOBE_RGB: Primaries = (0.64, 0.33, 0.21, 0.71, 0.15, 0.06, *_D65)
BT2020: Primaries = (0.708, 0.292, 0.17, 0.797, 0.131, 0.046, *_D65)
_P3 = 0.68, 0.32, 0.265, 0.69, 0.15, 0.06
# The keys are the codes of ITU-T H.273. Players ignore SD video's primaries, which are near sRGB.
TAGGED_PRIMARIES = {9: BT2020, 11: (*_P3, 0.314, 0.351), 12: (*_P3, *_D65)}
TAGGED_TRANSFERS: dict[int, Literal["pq", "hlg"]] = {16: "pq", 18: "hlg"}
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)
_REFERENCE_WHITE_NITS = 203
_KNEE = 0.6
_BAND_PIXELS = 40_000


@cache
def gamut_matrix(primaries: Primaries) -> Pixels:
    """Returns the matrix from linear light in these primaries to linear sRGB. White stays white."""

    def to_cones(places: Primaries) -> Floats:
        x, y = np.reshape(places, (4, 2)).T
        cones = _BRADFORD @ np.array([x, y, 1 - x - y])
        return np.asarray(cones[:, :3] * np.linalg.solve(cones[:, :3], cones[:, 3]) / cones[:, 3:])

    return np.linalg.solve(to_cones(SRGB), to_cones(primaries)).astype(np.float32)


def encoded_light(light: Floats) -> Pixels:
    """Converts linear light to sRGB values, clipped to the range from 0 to 1."""
    return to_encoded(np.clip(light, 0, 1))


def as_srgb(rgb: Pixels, primaries: Primaries, transfer: str) -> Pixels:
    """Converts wide-gamut or HDR colour to sRGB. `shaders/colour.glsl` does the same on the GPU."""
    if transfer != "sdr":
        return _tone_map(rgb, primaries, transfer)
    return rgb if primaries == SRGB else encoded_light(to_linear(rgb) @ gamut_matrix(primaries).T)


def _tone_map(rgb: Pixels, primaries: Primaries, transfer: str) -> Pixels:
    if transfer == "pq":
        root = rgb ** (1 / 78.84375)
        ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        nits = 10_000 * ratio ** (1 / 0.1593017578125)
    else:
        bright = (np.exp((rgb - 0.55991073) / 0.17883277) + 0.28466892) / 12
        scene = np.where(rgb <= 0.5, rgb * rgb / 3, bright)
        nits = 1000 * scene * ((scene @ np.array([0.2627, 0.678, 0.0593])) ** 0.2)[..., None]
    light = np.maximum(nits @ gamut_matrix(primaries).T / _REFERENCE_WHITE_NITS, 0)
    # Highlights roll off by their brightest channel, which keeps their hue.
    peak = np.maximum(light.max(axis=-1, keepdims=True), _KNEE)
    excess = peak - _KNEE
    light *= (_KNEE + excess / (1 + excess / (1 - _KNEE))) / peak
    return np.asarray(light ** (1 / 2.2), np.float32)


def hex_colour(colour: Sequence[float]) -> str:
    return "#" + bytes(round(channel * 255) for channel in colour).hex()


def bands(picture: NDArray[Any]) -> list[slice]:
    """Returns slices of rows whose floats fit the CPU's cache, which doubles arithmetic's speed."""
    rows = _BAND_PIXELS // picture.shape[1] + 1
    return [slice(top, top + rows) for top in range(0, len(picture), rows)]
