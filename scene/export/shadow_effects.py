"""The effects that draw shadows on a phone: into the shadow map, through its blur and onto a ground."""

from dataclasses import replace
from typing import Any

from scene import shaders
from scene.model.effect import DEFAULT_STATES, TRANSPARENT_QUEUE, Effect, Image, Pass, Source

MAP_SIDE = 1024
_HEAD = "#version 100\nprecision highp float;\n"
_FLAT = DEFAULT_STATES | {"cullOn": False, "depthWrite": False}
_OFFSCREEN = _FLAT | {"depthTestOn": False}
CAST_UNIFORMS: dict[str, tuple[float, ...]] = {
    "u_toMap": (0,) * 16,
    "u_cast": (0,) * 4,
    "u_cameraBlur": (0,),
    "u_within": (0, 0, MAP_SIDE, MAP_SIDE),
}


def casting(effect: Effect) -> Effect:
    """Returns our alpha effect, which has `SHADOW` defined, as one that draws into the shadow map.

    XR-Frame's WebGL 1 cannot blend by MAX. A subtraction stops at zero, so adding again does the same.
    """
    vertex = Source(_HEAD + shaders.text("shadow_quad.vert"))
    states = _OFFSCREEN | {"blendSrc": "ONE", "blendDst": "ONE"}
    passes = tuple(
        Pass(vertex, effect.passes[0].fragment, states | {"blendFunc": name})
        for name in ("FUNC_REVERSE_SUBTRACT", "FUNC_ADD")
    )
    uniforms = effect.uniforms | CAST_UNIFORMS | {"u_mapSize": (MAP_SIDE, MAP_SIDE)}
    return replace(effect, passes=passes, uniforms=uniforms)


def blur_effect(*, doubles: bool) -> Effect:
    uniforms = {"u_used": (1, 1), "u_step": (0,) * 4}
    return _effect("blur", "DOUBLING" * doubles, _OFFSCREEN | {"blendOn": False}, uniforms)


def patch_effect(*, is_behind: bool) -> Effect:
    rugs = {"u_rugs": (0,) * 16, "u_rugHeights": (0,) * 4, "u_onRugs": (0,)}
    uniforms = {"u_patch": (-0.5, -0.5, 1, 1), "u_tile": (0,) * 4, **rugs}
    return _effect("patch", "BEHIND" * is_behind, _FLAT, uniforms)


def _effect(kind: str, macro: str, states: dict[str, Any], uniforms: dict[str, Any]) -> Effect:
    head = _HEAD + f"#define {macro} 1\n" * bool(macro)
    vertex, fragment = (Source(head + shaders.text(f"shadow_{kind}.{each}")) for each in _HALVES)
    name = "-".join(filter(None, ("shadow", kind, macro.lower())))
    images = dict.fromkeys(("u_own", "u_source"), Image("black"))
    return Effect(
        name, TRANSPARENT_QUEUE, (Pass(vertex, fragment, states),), uniforms, images, None
    )


_HALVES = "vert", "frag"
