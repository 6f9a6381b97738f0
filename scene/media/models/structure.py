"""The types of the parts of a glTF file that are read, so that a wrong one is named at the door."""

import math
from typing import Any

# A list holds any number of its entry, and the key "*" stands for every key. `int` is not negative.
_TEXTURE = {"index": int, "texCoord": int, "extensions": {"*": {}}}
_PLACE = {"bufferView": int, "byteOffset": int, "componentType": int}
_GLTF = {
    "extensionsRequired": [str],
    "scene": int,
    "scenes": [{"nodes": [int]}],
    "nodes": [
        {
            **dict.fromkeys(("mesh", "skin"), int),
            **dict.fromkeys(("matrix", "translation", "rotation", "scale", "weights"), (float,)),
            "children": [int],
        }
    ],
    "meshes": [
        {
            "weights": [float],
            "primitives": [
                {
                    **dict.fromkeys(("mode", "indices", "material"), int),
                    "attributes": {"*": int},
                    "targets": [{"*": int}],
                }
            ],
        }
    ],
    "skins": [{"joints": [int], "inverseBindMatrices": int}],
    "animations": [
        {
            "channels": [{"sampler": int, "target": {"node": int, "path": str}}],
            "samplers": [{"input": int, "output": int, "interpolation": str}],
        }
    ],
    "accessors": [
        {
            **_PLACE,
            "count": int,
            "type": str,
            "sparse": {"count": int, "indices": _PLACE, "values": _PLACE},
        }
    ],
    "bufferViews": [dict.fromkeys(("buffer", "byteOffset", "byteLength", "byteStride"), int)],
    "buffers": [{"uri": str}],
    "images": [{"uri": str, "bufferView": int}],
    "samplers": [{}],
    "textures": [{"source": int, "sampler": int, "extensions": {"*": {}}}],
    "materials": [
        {"pbrMetallicRoughness": {"baseColorTexture": _TEXTURE}, "extensions": {"*": {}}}
    ],
}


class MalformedError(ValueError):
    """Names the place in the file."""


def check_structure(value: Any, shape: Any = _GLTF, place: str = "") -> None:
    if isinstance(shape, dict) and isinstance(value, dict):
        for key, part in value.items():
            if (inner := shape.get(key, shape.get("*"))) is not None:
                check_structure(part, inner, f"{place}.{key}")
    elif isinstance(shape, list | tuple) and isinstance(value, list):
        for number, part in enumerate(value):
            check_structure(part, shape[0], f"{place}[{number}]")
    elif not _fits(value, shape):
        raise MalformedError(f"{place[1:80] or 'its top level'} has the wrong kind of value")


def _fits(value: Any, shape: Any) -> bool:
    if shape is float:
        return type(value) in (int, float) and abs(value) < math.inf
    return type(value) is shape and (shape is not int or 0 <= value < 2**40)
