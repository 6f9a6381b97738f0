"""The effect that draws models and boxes in XR-Frame, and what solids.js is told of each."""

from typing import Any

from scene import shaders
from scene.export.bundle import Node, template
from scene.export.solids import ModelFile, material_data
from scene.media.models.glb import MorphLimit
from scene.model.effect import DEFAULT_STATES, TRANSPARENT_QUEUE, Effect, Image, Pass, Source
from scene.model.geometry.material import SLOTS, Material

# Morph targets are vertex attributes there, and phones have 16 of those.
MORPH_LIMIT = MorphLimit(targets=8, attributes=16)


def solid_effect() -> Effect:
    vertex = template("solid.vert", "xr_frame").replace('#include "morphs"', _morphs())
    vertex = vertex.replace('#include "solid.glsl"', shaders.text("solid.glsl"))
    sources = (
        Source(f"#version 100\nprecision highp float;\n{text}")
        for text in (vertex, shaders.text("solid.frag"))
    )
    # The shader culls, since XR-Frame's own culling does not allow for mirrors.
    passes = (Pass(next(sources), next(sources), DEFAULT_STATES | {"cullOn": False}),)
    uniforms = Material().uniforms() | {"u_opacity": (1,)}
    return Effect("solid", 1000, passes, uniforms, {f"u_{s}Map": Image() for s in SLOTS}, None)


def solid_data(node: Node, file: ModelFile) -> dict[str, Any]:
    """A kind is a material on one layout of vertices. `nodes` has the kind of each primitive."""
    assert node.item.solid
    is_occluder, materials = node.item.solid.is_occluder, material_data(node)
    kinds: list[dict[str, Any]] = []

    def kind_of(primitive: dict[str, Any]) -> int:
        number, targets = primitive["material"], primitive.get("targets", [])
        material = materials[number] | {"material": number}
        is_two_sided = file.document["materials"][number]["doubleSided"]
        flags = [
            *(f"HAS_{name}" for name in primitive["attributes"]),
            *(f"MORPHS_{name}_{n}" for n, target in enumerate(targets) for name in target),
            *([] if is_two_sided or is_occluder else ["ONE_SIDED"]),
        ]
        kind = material | {"defines": material["defines"] | dict.fromkeys(flags, True)}
        if kind not in kinds:
            kinds.append(kind)
        return kinds.index(kind)

    meshes = [list(map(kind_of, mesh["primitives"])) for mesh in file.document["meshes"]]
    nodes = {
        each["name"]: meshes[each["mesh"]] for each in file.document["nodes"] if "mesh" in each
    }
    queue = TRANSPARENT_QUEUE + node.rank
    return {"occluder": is_occluder, "queue": queue, "kinds": kinds, "nodes": nodes}


def _morphs() -> str:
    attributes = steps = ""
    for number in range(MORPH_LIMIT.targets):
        weight = f"u_morphWeights[{number // 4}].{'xyzw'[number % 4]}"
        for name in ("position", "normal"):
            test, target = f"#ifdef MORPHS_{name.upper()}_{number}", f"a_morph_{number}_{name}"
            attributes += f"{test}\nattribute vec3 {target};\n#endif\n"
            steps += f"{test}\n    {name} += {target} * {weight};\n#endif\n"
    return (
        f"uniform vec4 u_morphWeights[8];\n{attributes}"
        f"void morph(inout vec3 position, inout vec3 normal) {{\n{steps}}}"
    )
