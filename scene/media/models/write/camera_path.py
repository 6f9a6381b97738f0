"""Writes a tracked camera as a glTF animation, for Blender and the like."""

import base64
import json
import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats

from .glb import GltfBuilder, glb_bytes
from .motion import decompose


class CameraKey(NamedTuple):
    """The camera's pose and lens at one time."""

    time: float
    matrix: Floats  # camera to anchor
    lens: Lens


def camera_path_file(keys: Sequence[CameraKey], *, binary: bool) -> bytes:
    """Returns the bytes of a .glb or .gltf file in which a camera follows the keys.

    glTF cannot animate a lens, so each shot that has its own lens gets its own camera.
    """
    gltf = GltfBuilder()
    channels: list[Any] = []
    samplers: list[Any] = []
    for number, (lens, run) in enumerate(groupby(keys, lambda key: key.lens)):
        shot = list(run)
        poses = [decompose(key.matrix) for key in shot]
        positions, rotations = (
            np.array([each[path] for each in poses]) for path in ("translation", "rotation")
        )
        # Each quaternion takes the sign nearer the last, or interpolation would go the long way.
        signs = np.where((rotations[1:] * rotations[:-1]).sum(axis=1) < 0, -1, 1)
        rotations[1:] *= np.cumprod(signs)[:, None]
        view = {
            "yfov": math.radians(lens.fov),
            "aspectRatio": lens.size[0] / lens.size[1],
            "znear": 0.01,
        }
        gltf.add("cameras", {"type": "perspective", "perspective": view})
        rest = {"translation": positions[0].tolist(), "rotation": rotations[0].tolist()}
        gltf.add("nodes", {"name": f"camera-{number + 1}", "camera": number, **rest})
        times = gltf.accessor(
            np.array([[key.time] for key in shot], float), "times", with_bounds=True
        )
        for path, values in (("translation", positions), ("rotation", rotations)):
            channels.append({"sampler": len(samplers), "target": {"node": number, "path": path}})
            output = gltf.accessor(values, path, with_bounds=True)
            samplers.append({"input": times, "output": output})
    buffer: dict[str, Any] = {"byteLength": len(gltf.binary)}
    document = {
        "asset": {"version": "2.0", "generator": "alphastage"},
        "scene": 0,
        "scenes": [{"nodes": list(range(len(gltf.parts["nodes"])))}],
        "animations": [{"name": "path", "channels": channels, "samplers": samplers}],
        "buffers": [buffer],
        **gltf.parts,
    }
    if binary:
        return glb_bytes(document, gltf.binary)
    buffer["uri"] = "data:application/octet-stream;base64," + base64.b64encode(gltf.binary).decode()
    return json.dumps(document).encode()
