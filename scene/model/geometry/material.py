"""A metallic-roughness material, and the inputs that it gives `solid.frag` on every platform."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .transforms import Floats

# These are glTF's names for the textures. Each one's sampler is u_NAMEMap, as in XR-Frame.
SLOTS = ("baseColor", "emissive", "normal", "metallicRoughness", "occlusion", "transmission")
UV_SETS = 4  # the most that three.js and XR-Frame read
REPEAT, CLAMP, MIRROR = 10497, 33071, 33648


@dataclass(frozen=True, eq=False)
class TextureImage:
    """The pixels of a texture."""

    rgba: NDArray[np.uint8]  # top row first; sRGB if it holds colour
    is_lossy: bool = False


class Texture(NamedTuple):
    """A picture, and how a material samples it."""

    picture: TextureImage
    uv_set: int = 0
    wrap: tuple[int, int] = (REPEAT, REPEAT)
    is_smooth: bool = True


class GlassPass(IntEnum):
    """One of the draws that make up glass, as `u_pass` in `solid.frag`.

    One blend cannot both multiply each channel by a factor of its own and add to it.
    """

    DEPTH = 1  # writes depth where the glass is mostly opaque
    TINT = 2  # multiplies what is behind by the glass's hue
    FILL = 3  # paints that hue where a transparent picture has nothing to multiply
    SHINE = 4  # darkens what is behind, and adds the glass's own light


@dataclass(frozen=True, eq=False)
class Material:
    """A metallic-roughness material, with linear colours. The defaults are a box's matt paint."""

    colour: tuple[float, ...] = (1, 1, 1, 1)
    emission: tuple[float, ...] = (0, 0, 0)
    metallic: float = 0.0
    roughness: float = 1.0
    specular: float = 0.0  # the strength of the specular reflection where it is not metal
    normal_scale: float = 1.0
    occlusion: float = 1.0
    alpha_mode: str = "OPAQUE"
    cutoff: float = 0.5
    is_two_sided: bool = False
    is_unlit: bool = False
    textures: dict[str, Texture] = field(default_factory=dict)  # by slot
    transmission: float = 0.0  # scaled by the red of its texture
    absorption: tuple[float, ...] = (0, 0, 0)  # an optical depth, scaled by that texture's green

    @property
    def blends(self) -> bool:
        return self.alpha_mode == "BLEND" or self.transmission > 0

    @property
    def glass_passes(self) -> list[tuple[GlassPass, int]]:
        """The draws of glass in order, each with its faces: front (1), back (-1) or both (0)."""
        if not self.transmission:
            return []
        sides = (-1, 1) if self.is_two_sided else (1,)
        depth = [(GlassPass.DEPTH, 0 if self.is_two_sided else 1)] * self._has_opaque_glass
        return depth + [(each, side) for side in sides for each in list(GlassPass)[1:]]

    @property
    def _has_opaque_glass(self) -> bool:
        is_clear = self.transmission * (1 - self.metallic) > 0.5
        return self.transmission > 0 and (not is_clear or "transmission" in self.textures)

    def defines(self, *, is_shadow: bool = False) -> dict[str, int]:
        """Returns the macros that `solid.frag`, or `shadow_solid.frag`, is compiled with for this material."""
        flags = {mode: self.alpha_mode == mode for mode in ("BLEND", "MASK")}
        if not is_shadow:
            flags |= {"GLASS": self.transmission > 0, "GLASS_DEPTH": self._has_opaque_glass}
        flags["UNLIT"] = self.is_unlit
        flags["MATT"] = not (self.metallic or self.specular or self.transmission)
        sets = {f"{slot.upper()}_UV": each.uv_set + 1 for slot, each in self.textures.items()}
        return sets | {name: 1 for name, is_on in flags.items() if is_on}

    def uniforms(self, tint: tuple[float, ...] = (1, 1, 1)) -> dict[str, tuple[float, ...]]:
        """Returns the values of the uniforms of `solid.frag`. `tint` is in sRGB."""
        return {
            "u_baseColor": tuple((np.append(to_linear(tint), 1) * self.colour).tolist()),
            "u_emission": (*self.emission, 0),
            "u_finish": (self.metallic, self.roughness, self.specular, self.cutoff),
            "u_strengths": (self.normal_scale, self.occlusion, 0, 0),
            "u_glass": (*self.absorption, self.transmission),
        }


def to_linear(encoded: ArrayLike) -> Floats:
    """Converts sRGB values to linear light."""
    value = np.asarray(encoded)
    return np.asarray(np.where(value > 0.04045, ((value + 0.055) / 1.055) ** 2.4, value / 12.92))


def to_encoded(linear: Floats) -> Floats:
    """Converts linear light to sRGB values."""
    curve = 1.055 * linear ** (1 / 2.4) - 0.055
    return np.asarray(np.where(linear > 0.0031308, curve, linear * 12.92))
