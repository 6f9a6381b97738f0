"""Writes the effects that an export ships: our own alpha shader, and users' effects as they were read."""

import json
import re
from dataclasses import replace
from typing import Any

from scene import shaders
from scene.model.effect import (
    DEFAULT_STATES,
    STATE_ENUMS,
    TRANSPARENT_QUEUE,
    Effect,
    Image,
    Pass,
    Source,
)
from scene.model.video.alpha_layout import halves
from scene.model.video.colour import CHANNEL_WEIGHTS
from scene.shaders import es100

from .matching import Grading
from .shadow_effects import casting

_BLENDS = {
    "normal": {},
    "shadow": {},
    "add": {"blendSrc": "ONE", "blendDst": "ONE"},
    "screen": {"blendSrc": "ONE", "blendDst": "ONE_MINUS_SRC_COLOR"},
}
# A run of line comments counts as one, since a licence fills several.
_COMMENTS = re.compile(r"//[^\n]*(?:\n[ \t]*//[^\n]*)*|/\*.*?\*/", re.DOTALL)
_CREDIT = re.compile(r"copyright|©|\blicen[cs]e|版权", re.IGNORECASE)
_TYPES = {
    "vec2": "FLOAT2",
    "vec3": "FLOAT3",
    "vec4": "FLOAT4",
    "mat2": "MAT2",
    "mat3": "MAT3",
    "mat4": "MAT4",
}


def own_effect(
    layout: str,
    blend: str,
    frame: tuple[int, int],
    grading: Grading,
    *,
    framed: bool,
    is_behind: bool = False,
) -> Effect:
    """Returns our alpha shader as an effect, for one layout and blend.

    `layout` is the matte's side, or "opaque" for a texture that is shown as it is, with any alpha
    of its own. The blend "shadow" draws into the shadow map. `framed` adds the crop and the round corners.
    """
    defines = {"COLOUR_RECT": "vec4(0.0, 0.0, 1.0, 1.0)"}
    if layout != "opaque":
        for name, (x, y, width, height) in zip(
            ("COLOUR_RECT", "MATTE_RECT"), halves(2, 2, layout), strict=True
        ):
            defines[name] = f"vec4({x / 2}, {y / 2}, {(x + width) / 2}, {(y + height) / 2})"
        defines["MATTE_WEIGHTS"] = "vec4({}, {}, {}, 0.0)".format(*CHANNEL_WEIGHTS["luma"])
    if blend != "normal":
        defines["SHADOW" if blend == "shadow" else "GLOW"] = "1"
    if framed:
        defines["FRAMED"] = "1"
    defines |= dict.fromkeys(grading.defines, "1")
    head = "".join(f"#define {name} {value}\n" for name, value in defines.items())
    vertex, fragment = (
        f"#version 100\n{shaders.text('phone.vert')}",
        f"#version 100\n{head}{shaders.text('phone.frag')}",
    )
    states = DEFAULT_STATES | {"cullOn": False, "depthWrite": False} | _BLENDS[blend]
    name = ("plain" if layout == "opaque" else f"matte-{layout}") + (
        f"-{blend}" if blend != "normal" else ""
    )
    uniforms: dict[str, tuple[float, ...]] = {"u_frameSize": frame, es100.FADE_UNIFORM: (1,)}
    name += "".join(f"-{each.lower()}" for each in grading.defines)
    uniforms |= grading.uniforms
    if framed:
        name += "-framed"
        uniforms |= {"u_window": (0, 0, 1, 1), "u_corner": (0, 0)}
    if is_behind:
        name += "-behind"
        fragment = es100.with_fade(
            fragment, premultiplied=states["blendSrc"] == "ONE", is_behind=True
        )
    passes = (Pass(Source(vertex), Source(fragment), states),)
    images = {"u_videoMap": Image()}
    effect = Effect(name, TRANSPARENT_QUEUE, passes, uniforms, images, "u_videoMap")
    return casting(effect) if blend == "shadow" else effect


def users_effect(
    effect: Effect, name: str, grading: Grading, *, fades: bool, is_behind: bool = False
) -> Effect:
    """Returns a user's effect with its macros written in, its grade, and its opacity if it `fades`.

    Its comments are left out, but for copyright and licence notices.
    """
    # The engine defines some of these macros too.
    defines = "".join(
        f"#ifndef {name}\n#define {name} {value}\n#endif\n" for name, value in effect.macros.items()
    )

    def prepared(text: str) -> Source:
        text = _COMMENTS.sub(
            lambda found: (
                found[0] if _CREDIT.search(found[0]) else es100.without_comments(found[0])
            ),
            text,
        )
        return Source(es100.for_phone(defines + text, {})[0])

    passes = []
    for each in effect.passes:
        vertex, fragment, states = each
        text = fragment.text
        switches = {"is_behind": is_behind, "is_graded": grading.is_graded}
        switches["is_lit"] = grading.is_lit and each.covers
        if fades or any(switches.values()):
            text = es100.with_fade(text, premultiplied=each.is_premultiplied, **switches)
        if fades or is_behind:
            states = (
                states
                if states["blendOn"]
                else states | {key: DEFAULT_STATES[key] for key in DEFAULT_STATES if "blend" in key}
            )
        passes.append(Pass(prepared(vertex.text), prepared(text), states))
    return replace(
        effect,
        name=name,
        passes=tuple(passes),
        uniforms=effect.uniforms | {es100.FADE_UNIFORM: (1,)} | grading.uniforms,
    )


def js(value: Any) -> str:
    """Returns a JavaScript literal that is also safe inside HTML."""
    return json.dumps(value).replace("<", "\\u003c")


def _template_literal(source: Source) -> str:
    """Returns a shader as a JavaScript template literal."""
    text = source.text
    return "`" + text.replace("\\", "\\\\").replace("`", "\\`").replace("${", "\\${") + "`"


def xr_frame_module(effect: Effect) -> str:
    """Returns the script that registers an effect with XR-Frame."""

    def states(given: dict[str, Any]) -> str:
        # The typings ask for the RGB pair, and the runtime has been seen to read only the other.
        lines = []
        for key, value in given.items():
            written = f"xr.{STATE_ENUMS[key]}.{value}" if key in STATE_ENUMS else js(value)
            names = [key, f"{key}RGB"] if key in ("blendSrc", "blendDst") else [key]
            lines += [
                f"      {name}: {written},\n"
                for name in names
                if (key, value) != ("colorWrite", 15)
            ]
        return "".join(lines)

    code = "\n".join(source.text for each in effect.passes for source in each[:2])
    types = {
        key: _TYPES.get(each.type)
        for key, each in es100.inputs(es100.without_comments(code)).items()
    }
    properties = "".join(
        f"    {{ key: {js(key)}, type: xr.EUniformType.{types.get(key) or 'FLOAT'}, default: {js(value)} }},\n"
        for key, value in effect.uniforms.items()
    )
    images = "".join(
        f"    {{ key: {js(key)}, default: {js(image.default)} }},\n"
        for key, image in effect.images.items()
    )
    passes = ", ".join(
        f'{{\n    lightMode: "ForwardBase",\n    useMaterialRenderStates: true,\n'
        f"    shaders: [{2 * number}, {2 * number + 1}],\n"
        f"    renderStates: {{\n{states(each.states)}    }},\n  }}"
        for number, each in enumerate(effect.passes)
    )
    sources = ",\n".join(_template_literal(source) for each in effect.passes for source in each[:2])
    return (
        "const xr = wx.getXrFrameSystem();\n\n"
        f"xr.registerEffect({js(effect.name)}, (scene) => scene.createEffect({{\n"
        f"  name: {js(effect.name)},\n  properties: [\n{properties}  ],\n  images: [\n{images}  ],\n"
        f"  defaultRenderQueue: {effect.queue},\n  passes: [{passes}],\n  shaders: [{sources}],\n}}));\n\n"
        "module.exports = {};\n"
    )
