"""Turns a specular-glossiness material into a metallic-roughness one."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scene.model.geometry.material import Material, Texture, TextureImage, to_encoded, to_linear
from scene.model.geometry.transforms import Floats

from .resizing import resized

_F0 = 0.04  # the reflectance of a dielectric, seen head on
_LINEAR = to_linear(np.arange(256) / 255).astype(np.float32)
_ROWS_AT_ONCE = 64


def from_gloss(material: Material, specular: tuple[float, ...], glossiness: float) -> Material:
    """Returns the metallic-roughness material that looks most like a specular-glossiness one.

    `material` has the diffuse colour as its base, and may have a `specularGlossiness` slot.
    """
    textures = dict(material.textures)
    diffuse, gloss_map = textures.get("baseColor"), textures.pop("specularGlossiness", None)
    tint, reflects = np.clip(material.colour[:3], 0, 1), np.clip(specular, 0, 1)
    material = replace(
        material,
        metallic=0,
        roughness=1 - glossiness,
        specular=min(reflects.max() / _F0, 1),
        textures=textures,
    )
    if not gloss_map:
        # One specular colour for a whole picture says how it shines, not which parts are metal.
        if diffuse:
            return material
        base, metallic = _solve(tint, reflects)
        return replace(material, colour=(*base.tolist(), material.colour[3]), metallic=metallic[0])
    # Textures with different UV sets cannot be combined.
    finds_metal = not diffuse or diffuse.uv_set == gloss_map.uv_set
    pictures = [each.picture for each in (gloss_map, diffuse if finds_metal else None) if each]
    shape = max(each.rgba.shape for each in pictures)
    gloss = _resized(gloss_map, shape)
    metal_rough = np.full(shape, 255, np.uint8)
    metal_rough[..., 1] = np.rint(255 - gloss[..., 3] * np.float32(np.clip(glossiness, 0, 1)))
    is_lossy = any(each.is_lossy for each in pictures)
    textures["metallicRoughness"] = gloss_map._replace(picture=TextureImage(metal_rough, is_lossy))
    if not finds_metal:
        return replace(material, roughness=1)
    colours = _resized(diffuse, shape).copy() if diffuse else np.full(shape, 255, np.uint8)
    for top in range(0, shape[0], _ROWS_AT_ONCE):
        rows = slice(top, top + _ROWS_AT_ONCE)
        base, metallic = _solve(_planes(colours[rows], tint), _planes(gloss[rows], reflects))
        colours[rows, :, :3] = np.moveaxis(np.rint(255 * to_encoded(base)), 0, -1)
        metal_rough[rows, :, 2] = np.rint(255 * metallic[0])
    textures["baseColor"] = (diffuse or gloss_map)._replace(picture=TextureImage(colours, is_lossy))
    return replace(material, colour=(1, 1, 1, material.colour[3]), metallic=1, roughness=1)


def _solve(diffuse: Floats, specular: Floats) -> tuple[Floats, Floats]:
    """Returns the base colour and metalness that scatter and reflect as much light as these do.

    The first axis of each array is the channel.
    """
    scattered, reflected = diffuse.max(axis=0, keepdims=True), specular.max(axis=0, keepdims=True)
    # With base b and metalness m: scattered = b (1 - m), and reflected = F0 (1 - m) + b m.
    middle = scattered + reflected - 2 * _F0
    root = np.sqrt(np.maximum(middle**2 + 4 * _F0 * (reflected - _F0), 0))
    metallic = np.clip((root - middle) / (2 * _F0), 0, 1) * (reflected > _F0)
    # Converters leave specular at white on painted surfaces, which would turn them into mirrors.
    metallic = metallic * np.clip(1.5 - 4 * scattered, 0, 1)
    base = diffuse * (1 - metallic**2) + np.maximum(diffuse, specular) * metallic**2
    return base, metallic


def _planes(rgba: NDArray[np.uint8], factor: Floats) -> Floats:
    """Returns the linear red, green and blue planes of a texture, each times its factor."""
    return np.stack([(_LINEAR * np.float32(factor[each]))[rgba[..., each]] for each in range(3)])


def _resized(texture: Texture, shape: tuple[int, ...]) -> NDArray[Any]:
    return resized(texture.picture.rgba, (shape[1], shape[0]), texture.is_smooth)
