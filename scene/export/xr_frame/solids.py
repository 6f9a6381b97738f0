"""Builds the effects that draw models and boxes in XR-Frame, and the data for solids.js."""

from dataclasses import replace
from typing import Any

import numpy as np

from scene import shaders
from scene.export.bundle import Node
from scene.export.shadow_effects import CAST_UNIFORMS
from scene.export.solids import ModelFile, solid_vertex_shader
from scene.media.models.write.glb import Limits
from scene.media.models.write.materials import spare_slot
from scene.model.effect import DEFAULT_STATES, TRANSPARENT_QUEUE, Effect, Image, Pass, Source
from scene.model.geometry.material import SLOTS, GlassPass, Material

# Morph targets are vertex attributes in XR-Frame, and phones have 16 of those.
LIMITS = Limits(targets=8, attributes=16)
# The shader culls, since XR-Frame's own culling does not allow for mirrors.
_STATES = DEFAULT_STATES | {"cullOn": False}
_FACES = {1: {"ONE_SIDED": 1}, -1: {"BACK_ONLY": 1}, 0: {}}
_FRAGMENTS = {False: "solid.frag", True: "shadow_solid.frag"}
_GLASS_STATES: dict[GlassPass, dict[str, Any]] = {
    GlassPass.DEPTH: {"blendSrc": "ONE"},
    GlassPass.TINT: {"blendSrc": "ZERO", "blendDst": "SRC_COLOR", "depthWrite": False},
    GlassPass.SHINE: {"blendSrc": "ONE", "depthWrite": False},
}


class Solids:
    """The effects of an export's solids.

    XR-Frame tells shaders apart only by its own macros, so each set of our macros is an effect.
    """

    def __init__(self) -> None:
        self.effects: dict[str, Effect] = {}
        self._names: dict[str, str] = {}

    def data(self, node: Node, file: ModelFile) -> dict[str, Any]:
        """Returns the `SolidData` of solids.js for one solid, and adds the effects that it needs.

        A kind is a material on one layout of vertices. `nodes` has each primitive's kind.
        """
        solid = node.item.solid
        assert solid
        kinds: list[dict[str, Any]] = []

        def kind_of(primitive: dict[str, Any]) -> int:
            material = solid.model.materials[primitive["material"]]
            slots = {slot: slot for slot in material.textures}  # the loader's, by ours
            if "transmission" in slots:
                slots["transmission"] = spare = spare_slot(material)
                slots.pop(spare, None)
                material = replace(
                    material, textures={key: material.textures[key] for key in slots}
                )
            if solid.is_occluder:
                material = replace(material, transmission=0, is_two_sided=True)
            targets = enumerate(primitive.get("targets", []))
            flags = [
                *(f"HAS_{name}" for name in primitive["attributes"]),
                *(f"MORPHS_{name}_{number}" for number, target in targets for name in target),
            ]
            kind = {
                "material": primitive["material"],
                "effect": self._effect(material, dict.fromkeys(flags, 1), node),
                "uniforms": material.uniforms(solid.colour),
                "maps": {f"u_{ours}Map": f"u_{theirs}Map" for ours, theirs in slots.items()},
                "blends": material.blends,
                "glass": material.transmission > 0,
            }
            if kind not in kinds:
                kinds.append(kind)
            return kinds.index(kind)

        meshes = [list(map(kind_of, mesh["primitives"])) for mesh in file.document["meshes"]]
        nodes = {n["name"]: meshes[n["mesh"]] for n in file.document["nodes"] if "mesh" in n}
        queue = TRANSPARENT_QUEUE + node.rank
        return {
            "occluder": solid.is_occluder,
            "shadow": node.item.is_shadow,
            "queue": queue,
            "kinds": kinds,
            "nodes": nodes,
        }

    def _effect(self, material: Material, flags: dict[str, int], node: Node) -> str:
        grading, is_shadow = node.grading, node.item.is_shadow
        defines = material.defines(is_shadow=is_shadow) | flags | grading.defines
        # XR-Frame's picture is never transparent, so glass needs no fill.
        draws = [
            (_head(defines | _FACES[side] | {"u_pass": kind}), _GLASS_STATES[kind])
            for kind, side in material.glass_passes
            if kind != GlassPass.FILL
        ] or [(_head(defines | _FACES[0 if material.is_two_sided else 1]), {})]
        if is_shadow:  # Its depth test keeps the darkest.
            draws = [(_head(defines | {"SHADOW": 1}), {"blendOn": False})]
        if (head := "".join(each for each, _ in draws)) not in self._names:
            name = self._names[head] = f"solid_{len(self._names)}"
            vertex, fragment = _vertex_shader(is_shadow), shaders.text(_FRAGMENTS[is_shadow])
            passes = tuple(
                Pass(Source(own + vertex), Source(own + fragment), _STATES | states)
                for own, states in draws
            )
            uniforms = Material().uniforms() | {"u_opacity": (1,)} | grading.uniforms
            uniforms |= (
                CAST_UNIFORMS if is_shadow else {"u_toLight": tuple(np.eye(4).ravel().tolist())}
            )
            images = {f"u_{slot}Map": Image() for slot in SLOTS}
            self.effects[name] = Effect(name, 1000, passes, uniforms, images, None)
        return self._names[head]


def _head(defines: dict[str, int]) -> str:
    lines = "".join(f"#define {key} {value:d}\n" for key, value in sorted(defines.items()))
    return f"#version 100\nprecision highp float;\n{lines}"


def _vertex_shader(is_shadow: bool) -> str:
    return solid_vertex_shader("xr_frame", is_shadow=is_shadow).replace(
        '#include "morphs"', _morphs()
    )


def _morphs() -> str:
    """Returns the GLSL that applies the morph targets which a primitive has."""
    attributes = steps = ""
    for number in range(LIMITS.targets):
        weight = f"u_morphWeights[{number // 4}].{'xyzw'[number % 4]}"
        for name in ("position", "normal"):
            test, target = f"#ifdef MORPHS_{name.upper()}_{number}", f"a_morph_{number}_{name}"
            attributes += f"{test}\nattribute vec3 {target};\n#endif\n"
            steps += f"{test}\n    {name} += {target} * {weight};\n#endif\n"
    return (
        f"uniform vec4 u_morphWeights[8];\n{attributes}"
        f"void morph(inout vec3 position, inout vec3 normal) {{\n{steps}}}"
    )
