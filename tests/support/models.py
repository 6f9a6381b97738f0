"""Writes small glTF models."""

import base64
import io
import json

import numpy as np
from PIL import Image

SQUARE = np.array([[-1, 1, 0], [1, 1, 0], [1, -1, 0], [-1, -1, 0]]) * 0.125


def write_model(path, *, texture=None, colour=(1, 1, 1, 1), motion=None, unlit=True):
    """Writes a square, 0.25 m a side.

    `motion` slides it 0.5 m right in a second, by node, skin or morph.
    """
    blob, views, accessors = bytearray(), [], []

    def accessor(values, kind, dtype="f4", **extra):
        values = np.array(values, dtype)
        views.append({"buffer": 0, "byteOffset": len(blob), "byteLength": values.nbytes})
        blob.extend(values.tobytes() + bytes(-values.nbytes % 4))
        code = {"f4": 5126, "u2": 5123}[dtype]
        accessors.append(
            {
                "bufferView": len(views) - 1,
                "componentType": code,
                "count": len(values),
                "type": kind,
                **extra,
            }
        )
        return len(accessors) - 1

    attributes = {
        "POSITION": accessor(
            SQUARE, "VEC3", min=SQUARE.min(0).tolist(), max=SQUARE.max(0).tolist()
        ),
        "NORMAL": accessor([[0, 0, 1]] * 4, "VEC3"),
        "TEXCOORD_0": accessor(
            [[0, 0], [65535, 0], [65535, 65535], [0, 65535]], "VEC2", "u2", normalized=True
        ),
    }
    primitive = {
        "attributes": attributes,
        "indices": accessor([0, 3, 2, 0, 2, 1], "SCALAR", "u2"),
        "material": 0,
    }
    material = {"pbrMetallicRoughness": {"baseColorFactor": colour, "metallicFactor": 0}}
    data = {"asset": {"version": "2.0"}, "scenes": [{"nodes": [0, 1]}], "nodes": [{"mesh": 0}, {}]}
    if unlit:
        material["extensions"], data["extensionsUsed"] = (
            {"KHR_materials_unlit": {}},
            ["KHR_materials_unlit"],
        )
    if texture is not None:
        Image.fromarray(texture.astype("u1")).save(png := io.BytesIO(), "PNG")
        data["images"] = [
            {"uri": "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()}
        ]
        data["textures"], material["pbrMetallicRoughness"]["baseColorTexture"] = (
            [{"source": 0}],
            {"index": 0},
        )
    if motion:
        target, output = (
            {"node": int(motion == "skin"), "path": "translation"},
            accessor([[0, 0, 0], [0.5, 0, 0]], "VEC3"),
        )
        if motion == "skin":
            attributes["JOINTS_0"], attributes["WEIGHTS_0"] = (
                accessor([[0] * 4] * 4, "VEC4", "u2"),
                accessor([[1, 0, 0, 0]] * 4, "VEC4"),
            )
            data["skins"], data["nodes"][0]["skin"] = [{"joints": [1]}], 0
        elif motion == "morph":
            primitive["targets"] = [{"POSITION": accessor([[0.5, 0, 0]] * 4, "VEC3")}]
            target, output = {"node": 0, "path": "weights"}, accessor([0, 1], "SCALAR")
        sampler = {"input": accessor([0, 1], "SCALAR", min=[0], max=[1]), "output": output}
        data["animations"] = [
            {"name": "slide", "samplers": [sampler], "channels": [{"sampler": 0, "target": target}]}
        ]
    data |= {
        "meshes": [{"primitives": [primitive]}],
        "materials": [material],
        "accessors": accessors,
        "bufferViews": views,
    }
    data["buffers"] = [{"byteLength": len(blob)}]
    if path.suffix == ".gltf":
        data["buffers"][0]["uri"] = "my%20data.bin"
        path.with_name("my data.bin").write_bytes(blob)
        path.write_text(json.dumps(data))
        return path
    text = json.dumps(data).encode()
    text += b" " * (-len(text) % 4)
    chunks = (
        len(text).to_bytes(4, "little")
        + b"JSON"
        + text
        + len(blob).to_bytes(4, "little")
        + b"BIN\0"
        + blob
    )
    path.write_bytes(b"glTF\2\0\0\0" + (len(chunks) + 12).to_bytes(4, "little") + chunks)
    return path
