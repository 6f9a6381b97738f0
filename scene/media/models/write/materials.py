"""Writes a model's materials. Pictures are encoded anew, so no metadata comes with them."""

import io
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from PIL import Image

from scene.media.models.resizing import resized
from scene.model.geometry.material import Material, Texture, TextureImage

LARGEST_PICTURE = 2048
_NEAREST, _LINEAR, _TRILINEAR = 9728, 9729, 9987


class Lowering(NamedTuple):
    """The longest side and the JPEG quality of a model's pictures, where its file has to be smaller."""

    side: int
    quality: int


def spare_slot(material: Material) -> str:
    """Returns the slot that carries the transmission texture to XR-Frame.

    Its loader drops the textures of extensions. With no slot free, the occlusion map gives way.
    """
    slots = "occlusion", "emissive", "metallicRoughness"
    return next((each for each in slots if each not in material.textures), "occlusion")


class MaterialWriter:
    """Builds the glTF arrays of materials, textures, samplers and images in `parts`.

    `store` adds bytes to the file, and returns the index of their buffer view.
    """

    def __init__(
        self, materials: list[Material], store: Callable[[bytes], int], lowering: Lowering | None
    ) -> None:
        self.parts: dict[str, list[Any]] = {"images": [], "samplers": [], "textures": []}
        self.is_shrunk = False
        self._store, self._lowering = store, lowering
        self._images: dict[tuple[TextureImage, bool, bool], int] = {}
        self.parts["materials"] = [self._material(n, each) for n, each in enumerate(materials)]

    def _material(self, number: int, material: Material) -> dict[str, Any]:
        pbr: dict[str, Any] = {
            "baseColorFactor": [_fraction(each) for each in material.colour],
            "metallicFactor": _fraction(material.metallic),
            "roughnessFactor": _fraction(material.roughness),
        }
        entry: dict[str, Any] = {
            "name": f"material-{number}",
            "pbrMetallicRoughness": pbr,
            "emissiveFactor": [_fraction(each) for each in material.emission],
            "alphaMode": material.alpha_mode,
            "doubleSided": material.is_two_sided,
        }
        entry |= {"alphaCutoff": material.cutoff} if material.alpha_mode == "MASK" else {}
        entry |= {"extensions": {"KHR_materials_unlit": {}}} if material.is_unlit else {}
        holders = {"baseColor": pbr, "metallicRoughness": pbr}
        if material.transmission:
            holders["transmission"] = {"transmissionFactor": material.transmission}
            entry["extensions"] = {"KHR_materials_transmission": holders["transmission"]}
        strengths = {
            "normal": {"scale": material.normal_scale},
            "occlusion": {"strength": _fraction(material.occlusion)},
        }
        for slot, texture in material.textures.items():
            needs_alpha = slot == "baseColor" and material.alpha_mode != "OPAQUE"
            info = {"index": self._texture(texture, needs_alpha), "texCoord": texture.uv_set}
            holders.get(slot, entry)[f"{slot}Texture"] = info | strengths.get(slot, {})
        return entry

    def _texture(self, texture: Texture, needs_alpha: bool) -> int:
        if (key := (texture.picture, needs_alpha, texture.is_smooth)) not in self._images:
            self._images[key] = self._index_of("images", self._image(*key))
        sampler = {
            "magFilter": _LINEAR if texture.is_smooth else _NEAREST,
            "minFilter": _TRILINEAR,
            "wrapS": texture.wrap[0],
            "wrapT": texture.wrap[1],
        }
        entry = {"source": self._images[key], "sampler": self._index_of("samplers", sampler)}
        return self._index_of("textures", entry)

    def _image(self, picture: TextureImage, needs_alpha: bool, is_smooth: bool) -> dict[str, Any]:
        height, width = picture.rgba.shape[:2]
        self.is_shrunk |= max(width, height) > LARGEST_PICTURE
        pixels = picture.rgba if needs_alpha else picture.rgba[..., :3]
        side, quality = self._lowering or (LARGEST_PICTURE, 90)
        size = min(power_of_two(width), side), min(power_of_two(height), side)
        image = Image.fromarray(resized(pixels, size, is_smooth))
        may_lose = picture.is_lossy or self._lowering
        is_photo = may_lose and is_smooth and not needs_alpha and width * height > 64 * 64
        kind = "jpeg" if is_photo else "png"
        image.save(saved := io.BytesIO(), kind, quality=quality, subsampling=0)
        return {"bufferView": self._store(saved.getvalue()), "mimeType": f"image/{kind}"}

    def _index_of(self, kind: str, entry: dict[str, Any]) -> int:
        """Returns the index of an entry in one of the arrays, and adds it there if it is new."""
        if entry not in self.parts[kind]:
            self.parts[kind].append(entry)
        return self.parts[kind].index(entry)


def power_of_two(pixels: int) -> int:
    """Rounds a side to a power of two, since XR-Frame repeats and mipmaps no other textures.

    Small pictures grow more, to stay sharp.
    """
    if pixels & pixels - 1:
        pixels = 2 ** math.ceil(math.log2(pixels * (4 if pixels < 128 else 0.9)))
    return min(pixels, LARGEST_PICTURE)


def _fraction(value: float) -> float:
    return min(max(float(value), 0), 1)
