"""An XR-Frame effect as data."""

import re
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
# XR-Frame binds these plain colours to an image that is given no texture.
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
_USUAL_PLACE = re.compile(
    r"gl_Position\s*=\s*(u_projection\s*\*\s*u_view|u_vp)\s*\*\s*u_world\s*\*\s*"
    r"vec4\s*\(\s*a_position\s*,\s*1\.0*\s*\)\s*;"
)


class Source(NamedTuple):
    """GLSL, and the file and line that each of its lines was written on."""

    text: str
    origins: tuple[tuple[Path, int], ...] = ()

    def mistake(self, line: int, message: str) -> Mistake:
        """Returns a mistake at the origin of one line of the GLSL. `line` counts from 0."""
        origins = self.origins or ((Path("effect"), 1),)
        return Mistake(*origins[min(max(line, 0), len(origins) - 1)], message)


class Program(NamedTuple):
    """The complete vertex and fragment shaders that a compiler gets."""

    vertex: str
    fragment: str


class ShaderDiagnostic(NamedTuple):
    """A compiler's first error."""

    is_vertex: bool
    line: int | None  # the line in the compiled text, from 1, or None for a linker's error
    reason: str


class Pass(NamedTuple):
    """One draw of an effect: its two shaders and its render states."""

    vertex: Source
    fragment: Source
    states: dict[str, Any]  # every render state, with enums by name

    @property
    def is_premultiplied(self) -> bool:
        return bool(self.states["blendOn"] and self.states["blendSrc"] == "ONE")

    @property
    def covers(self) -> bool:
        """Whether it is laid over what is behind it, rather than brightening or tinting that."""
        source, behind = self.states["blendSrc"], self.states["blendDst"]
        is_over = source in ("ONE", "SRC_ALPHA") and behind in ("ZERO", "ONE_MINUS_SRC_ALPHA")
        return is_over or not self.states["blendOn"]

    @property
    def adds(self) -> bool:
        """Whether it only adds its light to what is behind it."""
        return not self.covers and self.states["blendDst"] == "ONE"

    def mistake(
        self, diagnostic: ShaderDiagnostic, heads: tuple[int, int], failure: str
    ) -> Mistake:
        """Returns a compiler's error as a mistake at the line where the user wrote that GLSL.

        `heads` are the numbers of lines that were put before each shader's first. `failure`
        completes "the shader does not".
        """
        source = self.vertex if diagnostic.is_vertex else self.fragment
        head = heads[0] if diagnostic.is_vertex else heads[1]
        reason = diagnostic.reason.rstrip(". ")
        message = f"the shader does not {failure}: {reason}; correct the GLSL"
        if diagnostic.line is not None:
            return source.mistake(diagnostic.line - head - 1, message)
        # A linker names what the two shaders disagree on.
        for name in re.findall(r"[`'\"](\w+)", diagnostic.reason) + diagnostic.reason.split():
            declaration = rf"\b(?:uniform|varying|attribute)\s[^;/]*\b({re.escape(name)})\s*[,;[]"
            for each in (source, self.vertex):
                if found := re.search(declaration, each.text):
                    return each.mistake(each.text.count("\n", 0, found.start(1)), message)
        return source.mistake(0, message)


class Image(NamedTuple):
    """A texture input of an effect: its default, and the macro that binding a texture defines."""

    default: str = "white"
    macro: str | None = None


@dataclass(frozen=True, eq=False)
class Effect:
    """An XR-Frame effect, with a scene's uniforms and textures in place."""

    name: str
    queue: int
    passes: tuple[Pass, ...]
    uniforms: dict[str, tuple[float, ...]]
    images: dict[str, Image]
    video_key: str | None  # the image that gets the object's own clip
    macros: dict[str, str] = field(default_factory=dict)
    textures: dict[str, NDArray[np.uint8]] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    signatures: tuple[tuple[int, int], ...] = ()
    faults: tuple[Mistake, ...] = ()  # notices, which do not stop it from being drawn

    @property
    def moves_vertices(self) -> bool:
        """Whether it may draw outside its quad, because its vertex shader is not the usual one."""
        texts = (_USUAL_PLACE.sub("", each.vertex.text) for each in self.passes)
        return any("gl_Position" in text for text in texts)
