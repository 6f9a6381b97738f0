"""Writes a static A-Frame site, with MindAR if the scene has picture anchors."""

from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any

from scene import shaders
from scene.export.bundle import Bundle, Node, numbers, template, write_texts
from scene.export.effect_writer import js, web_entry
from scene.export.solids import ModelFile, solid_vertex_shader, write_models
from scene.model.errors import MachineError
from scene.model.video.colour import hex_colour

from . import mindar, npm

# MindAR matches at about this size, and takes much longer to compile a larger picture.
_TARGET_SIDE = 800


def write(
    bundle: Bundle, root: Path, *, vendor: bool, announce: Callable[[str], None]
) -> list[str]:
    """Returns what it could not carry."""
    scene = bundle.project.scene
    models, notes = write_models(bundle)
    libraries = [npm.AFRAME, npm.MINDAR] if bundle.targets else [npm.AFRAME]
    scripts = [
        f"lib/{library.script.rpartition('/')[2]}" if vendor else library.url
        for library in libraries
    ]
    for library, script in zip(libraries if vendor else (), scripts, strict=False):
        (root / "lib").mkdir(exist_ok=True)
        (root / script).write_bytes(npm.read(library, library.script, announce))
        (root / "lib" / f"{library.name}-LICENSE").write_bytes(
            npm.read(library, "LICENSE", announce)
        )
    pictures = [
        bundle.media.target(name, artwork, 1, _TARGET_SIDE)
        for name, artwork in bundle.targets.items()
    ]
    compiled = None
    if pictures:
        try:
            data = mindar.compile_targets(
                [bundle.media.folder / name for name in pictures], announce
            )
            (root / (compiled := "assets/targets.mind")).write_bytes(data)
        except MachineError as error:
            notes.append(
                f"the target was not compiled ({error}), so the page compiles it on first load, which is slow"
            )
    shapes = "".join(f"  {js(_shape(node, models))},\n" for node in bundle.nodes.values())
    targets = {"compiled": compiled, "pictures": [f"assets/{name}" for name in pictures]}
    effects = "".join(map(web_entry, bundle.effects.values()))
    is_clear = bundle.targets or scene.background.transparent
    fields = {
        "TITLE": escape(bundle.project.stem),
        "LIBRARIES": "\n  ".join(f'<script src="{script}"></script>' for script in scripts),
        "BACKGROUND": "transparent" if is_clear else hex_colour(scene.background.color),
        "TRACKING": f'\n    mindar-image="autoStart: false; maxTrack: {len(pictures)}"'
        if pictures
        else "",
        "VIDEOS": "\n  ".join(_video(number, node) for number, node in enumerate(bundle.players)),
        "ENTITIES": "\n    ".join(_entities(bundle)),
    }
    # In one pass, so that a title that looks like a field stays text.
    page = "".join(
        fields[part] if number % 2 else part
        for number, part in enumerate(template("index.html", "web").split("@@"))
    )
    texts = {
        "index.html": page,
        "scene-data.js": f"const SCENE = {bundle.data()};\n\nconst SHAPES = [\n{shapes}];\n\n"
        f"const TARGETS = {js(targets)};\n",
        "effects.js": f"// GLSL ES 1.00 with XR-Frame's names.\nconst EFFECTS = {{\n{effects}}};\n",
        "director.js": template("director.js") + template("picking.js"),
        # In one file, so that an index.html that its user has edited still loads all of it.
        "shapes.js": template("shapes.js", "web") + template("solids.js", "web") + _solid_shaders(),
        "app.js": template("app.js", "web") + template("sounds.js", "web"),
    }
    write_texts(root, texts)
    return notes


def _solid_shaders() -> str:
    sources = {
        "vertexShader": solid_vertex_shader("web"),
        "fragmentShader": shaders.text("solid.frag"),
    }
    return f"\nconst SOLID_SHADERS = {js(sources)};\n"


def _video(number: int, node: Node) -> str:
    assert node.surface
    files = f'src="assets/{node.surface.name}" poster="assets/{node.surface.placeholder}"'
    classes = "clip sound" if node.item.sound else "clip"
    return f'<video id="player-{number}" class="{classes}" {files} preload="auto" muted playsinline></video>'


def _shape(node: Node, models: dict[int, ModelFile]) -> dict[str, Any] | None:
    item = node.item
    if node.surface and node.effect:
        textures = {key: f"assets/{name}" for key, name in node.textures.items()}
        if node.effect.video_key:
            textures[node.effect.video_key] = (
                f"assets/{node.surface.placeholder or node.surface.name}"
            )
        return {
            "effect": node.effect.name,
            "size": item.size,
            "uniforms": node.uniforms,
            "videoKey": node.effect.video_key,
            "textures": textures,
        }
    if not item.solid:
        return None
    return {
        "model": f"assets/{models[node.number].name}",
        "materials": [
            {"defines": each.defines(), "uniforms": each.uniforms(item.solid.colour)}
            for each in item.solid.model.materials
        ],
        "scale": item.model_matrix.diagonal()[:3].tolist(),
        "occluder": item.solid.is_occluder,
    }


def _entity(attributes: str, children: list[str]) -> list[str]:
    if not children:
        return [f"<a-entity {attributes}></a-entity>"]
    return [f"<a-entity {attributes}>", *(f"  {line}" for line in children), "</a-entity>"]


def _entities(bundle: Bundle) -> list[str]:
    def tree(nodes: list[Node]) -> list[str]:
        lines = []
        for node in nodes:
            placement = " ".join(
                f'{key}="{value}"' for key, value in bundle.placement(node).items()
            )
            inside = tree(node.children)
            inside = _entity(f'id="motion-{node.number}"', inside) if node.item.waves else inside
            lines += _entity(
                f'id="{node.id}" data-name="{escape(node.item.name)}" {placement}',
                inside,
            )
        return lines

    lines = []
    for number, (name, artwork) in enumerate(bundle.targets.items()):
        metres = _entity(f'scale="{numbers([1 / artwork.size[0]] * 3)}"', tree(bundle.roots[name]))
        lines += _entity(
            f'id="target-{number}" mindar-image-target="targetIndex: {number}"', metres
        )
    return lines + _entity('id="world"', tree(bundle.roots[None]))
