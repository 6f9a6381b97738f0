"""Writes the models and boxes of an export, each once, as plain GLB files."""

from collections import defaultdict
from functools import cache, partial
from typing import Any, NamedTuple

from scene import shaders
from scene.media.models.write.glb import GlbFile, Limits, write_glb
from scene.media.models.write.materials import Lowering, power_of_two
from scene.model.geometry.animation import Animation
from scene.model.geometry.mesh import Model

from .bundle import Bundle, Node, template
from .media_files import MediaFiles, slug
from .quality import Quality, model_quality


class ModelFile(NamedTuple):
    name: str
    document: dict[str, Any]  # its JSON


def write_models(
    bundle: Bundle, limits: Limits | None = None
) -> tuple[dict[int, ModelFile], list[str]]:
    """Writes the files. Returns each solid's by its node's number, and what could not be carried."""
    users: dict[Model, list[Node]] = defaultdict(list)
    for node in bundle.nodes.values():
        if node.item.solid:
            users[node.item.solid.model].append(node)
    files: dict[int, ModelFile] = {}
    losses = []
    for model, nodes in users.items():
        solids = [node.item.solid for node in nodes if node.item.solid]
        played = [each for each in model.animations if any(s.animation is each for s in solids)]
        stem = slug(nodes[0].name) if solids[0].source else "box"
        path, number = bundle.media.folder / f"{stem}.glb", 1
        while path.exists():
            path = path.with_stem(f"{stem}-{(number := number + 1)}")
        written = _write(bundle.media, path.stem, model, played, limits)
        files |= {node.number: ModelFile(path.name, written.document) for node in nodes}
        losses += [f"{nodes[0].item.name}: {each}" for each in written.losses]
    return files, losses


def _write(
    media: MediaFiles, stem: str, model: Model, played: list[Animation], limits: Limits | None
) -> GlbFile:
    """Writes a model's file. To fit, only its textures are lowered."""
    pictures = (each.picture.rgba for paint in model.materials for each in paint.textures.values())
    side = max((power_of_two(max(each.shape[:2])) for each in pictures), default=1)

    @cache
    def glb(quality: Quality) -> GlbFile:
        lowering = Lowering(quality.size[0], quality.jpeg) if quality.share < 1 else None
        return write_glb(model, played, limits, lowering)

    ladder = partial(model_quality, side)
    return glb(media.fitted(stem, "model", ladder, lambda each: {".glb": glb(each).data})[0])


def solid_vertex_shader(platform: str, *, is_shadow: bool) -> str:
    """Returns the platform's vertex shader for solids, with the part that it shares with the desktop."""
    return template("solid.vert", platform).replace(
        '#include "solid.glsl"', shaders.text("shadow_solid.glsl" if is_shadow else "solid.glsl")
    )
