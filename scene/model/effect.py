"""An XR-Frame effect as data."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .errors import Mistake

# From this queue on, XR-Frame draws far to near, as transparency needs.
TRANSPARENT_QUEUE = 2500

_FACTORS = (
    "ZERO ONE SRC_COLOR ONE_MINUS_SRC_COLOR SRC_ALPHA ONE_MINUS_SRC_ALPHA DST_ALPHA ONE_MINUS_DST_ALPHA "
    "DST_COLOR ONE_MINUS_DST_COLOR SRC_ALPHA_SATURATE CONSTANT_COLOR ONE_MINUS_CONSTANT_COLOR"
)
ENUMS = {
    name: {word: number for number, word in enumerate(words.split(), first)}
    for name, first, words in (
        ("EBlendFactor", 0, _FACTORS),
        ("EBlendEquation", 0, "FUNC_ADD FUNC_SUBTRACT FUNC_REVERSE_SUBTRACT MIN MAX"),
        ("ECullMode", 0, "NONE FRONT BACK"),
        ("ECompareFunc", 1, "LESS LEQUAL EQUAL GEQUAL GREATER NOTEQUAL NEVER ALWAYS"),
        ("EUniformType", 0, "FLOAT FLOAT2 FLOAT3 FLOAT4 MAT2 MAT3 MAT4 SAMPLER"),
    )
}
STATE_ENUMS = {
    **dict.fromkeys(("blendSrc", "blendDst", "blendSrcAlpha", "blendDstAlpha"), "EBlendFactor"),
    "blendFunc": "EBlendEquation",
    "cullFace": "ECullMode",
    "depthTestComp": "ECompareFunc",
}
DEFAULT_STATES: dict[str, Any] = {
    "blendOn": True,
    "blendSrc": "SRC_ALPHA",
    "blendDst": "ONE_MINUS_SRC_ALPHA",
    "blendSrcAlpha": "ONE",
    "blendDstAlpha": "ONE_MINUS_SRC_ALPHA",
    "blendFunc": "FUNC_ADD",
    "cullOn": True,
    "cullFace": "FRONT",
    "depthWrite": True,
    "depthTestOn": True,
    "depthTestComp": "LEQUAL",
    "colorWrite": 15,
}
# What XR-Frame binds to an image that is given none.
NAMED_TEXTURES = {
    "white": (255, 255, 255, 255),
    "black": (0, 0, 0, 255),
    "transparent": (0, 0, 0, 0),
    "red": (255, 0, 0, 255),
    "green": (0, 255, 0, 255),
    "blue": (0, 0, 255, 255),
    "yellow": (255, 255, 0, 255),
    "normal": (128, 128, 255, 255),
}


class Source(NamedTuple):
    """GLSL, and the file and line that each of its lines was written on."""

    text: str
    origins: tuple[tuple[Path, int], ...] = ()

    def mistake(self, line: int, message: str) -> Mistake:
        """`line` counts from 0."""
        origins = self.origins or ((Path("effect"), 1),)
        return Mistake(*origins[min(max(line, 0), len(origins) - 1)], message)


class Pass(NamedTuple):
    vertex: Source
    fragment: Source
    states: dict[str, Any]  # complete, with enums by name

    @property
    def is_premultiplied(self) -> bool:
        return bool(self.states["blendOn"] and self.states["blendSrc"] == "ONE")


class Image(NamedTuple):
    default: str = "white"
    macro: str | None = None


@dataclass(frozen=True, eq=False)
class Effect:
    """With a scene's uniforms and textures in place."""

    name: str
    queue: int
    passes: tuple[Pass, ...]
    uniforms: dict[str, tuple[float, ...]]
    images: dict[str, Image]
    video_key: str | None
    macros: tuple[str, ...] = ()
    textures: dict[str, NDArray[np.uint8]] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    signatures: tuple[tuple[int, int], ...] = ()
    faults: tuple[Mistake, ...] = ()
