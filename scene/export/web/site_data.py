"""Builds the part of `scene.json` that says what to draw. templates/site.js declares its type."""

from typing import Any

from scene import shaders
from scene.export.bundle import Bundle, Node
from scene.export.director_data import director_data
from scene.export.page import page_data
from scene.export.solids import ModelFile, solid_vertex_shader
from scene.model.effect import Effect
from scene.model.video.colour import hex_colour

from .previews import matrix_data, previews


def site_data(bundle: Bundle, models: dict[int, ModelFile]) -> dict[str, Any]:
    nodes = list(bundle.nodes.values())
    under = {child.number: node.number for node in nodes for child in node.children}
    shapes = [_shape(node, models) for node in nodes]
    site: dict[str, Any] = {
        "page": page_data(bundle),
        "background": _background(bundle),
        "scene": director_data(bundle),
        "nodes": [
            {
                "under": under.get(node.number),
                "placement": _placement(bundle, node),
                "shape": shape and shape | {"mask": node.mask},
            }
            for node, shape in zip(nodes, shapes, strict=True)
        ],
        "clips": [
            f"assets/{node.texture_file.name}" for node in bundle.players if node.texture_file
        ],
        "effects": {name: _effect(effect) for name, effect in bundle.effects.items()},
        "previews": previews(bundle),
    }
    if models:
        vertex = solid_vertex_shader("web", is_shadow=False)
        fragment = shaders.text("cover.glsl") + shaders.text("solid.frag")
        site["solidShaders"] = {"vertexShader": vertex, "fragmentShader": fragment}
    if any(node.item.solid and node.item.is_shadow for node in nodes):
        vertex = solid_vertex_shader("web", is_shadow=True)
        fragment = shaders.text("shadow_solid.frag")
        site["shadowShaders"] = {"vertexShader": vertex, "fragmentShader": fragment}
    if bundle.floors:
        offsets = [matrix_data(bundle.ground_from_floor(name)) for name in bundle.floors]
        site["floor"] = {
            "offsets": dict(zip(bundle.floors, offsets, strict=True)),
            "movable": {
                name: floor.movable for name, floor in bundle.floors.items() if floor.movable
            },
        }
    if seen := [*bundle.targets, *bundle.bodies]:
        site["graces"] = {name: bundle.project.scene.anchors[name].grace for name in seen}
    if bundle.tracked or bundle.shows_camera:
        is_mirror = bundle.project.scene.background.mirror and not bundle.tracked
        site["facing"] = "user" if bundle.bodies or is_mirror else "environment"
    return site


def _background(bundle: Bundle) -> str:
    background = bundle.project.scene.background
    if background.transparent or background.checker:
        return "checker" if background.checker else "none"
    return hex_colour(background.color)


def _placement(bundle: Bundle, node: Node) -> dict[str, list[float]]:
    return {key: list(map(float, text.split())) for key, text in bundle.placement(node).items()}


def _effect(effect: Effect) -> dict[str, Any]:
    head = "#version 100\n"  # three.js writes its own version line.
    return {
        "queue": effect.queue,
        "uniforms": effect.uniforms,
        "images": {key: image.default for key, image in effect.images.items()},
        "passes": [
            {
                "states": each.states,
                "vertex": each.vertex.text.removeprefix(head),
                "fragment": each.fragment.text.removeprefix(head),
            }
            for each in effect.passes
        ],
    }


def _shape(node: Node, models: dict[int, ModelFile]) -> dict[str, Any] | None:
    item = node.item
    if node.texture_file and node.effect:
        textures = dict(node.textures)
        if node.effect.video_key:
            textures[node.effect.video_key] = (
                node.texture_file.placeholder or node.texture_file.name
            )
        return {
            "effect": node.effect.name,
            "size": node.size,
            "uniforms": node.uniforms,
            "videoKey": node.effect.video_key,
            "textures": {key: f"assets/{name}" for key, name in textures.items()},
        }
    if not item.solid:
        return None
    return {
        "model": f"assets/{models[node.number].name}",
        "materials": [
            {
                "defines": each.defines(is_shadow=item.is_shadow) | node.grading.defines,
                "uniforms": each.uniforms(item.solid.colour),
            }
            for each in item.solid.model.materials
        ],
        "uniforms": node.grading.uniforms,
        "scale": item.model_matrix.diagonal()[:3].tolist(),
        "occluder": item.solid.is_occluder,
    }
