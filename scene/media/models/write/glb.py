"""Writes a model as a plain GLB, from its arrays and its credit, so nothing else of its file comes along.

The output keeps to what XR-Frame loads: no sparse or normalised accessors, no weights on
nodes, no compression, and at most one key in each sixtieth of a second.
"""

import json
import re
import struct
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scene.media.models.container import TYPES, WIDTHS
from scene.model.geometry.animation import Animation
from scene.model.geometry.material import Material
from scene.model.geometry.mesh import PLACEMENT, Model, Node, Primitive, Skin, unit
from scene.model.geometry.transforms import Floats

from .materials import LARGEST_PICTURE, Lowering, MaterialWriter, spare_slot
from .motion import decompose, linear_keys, stepped_keys, unit_quaternions

_CODES = {np.dtype(kind): code for code, kind in TYPES.items()}
_SHAPES = {width: name for name, width in WIDTHS.items()}


class GlbFile(NamedTuple):
    """A written GLB, its JSON, and a sentence for each thing that it could not keep."""

    data: bytes
    document: dict[str, Any]
    losses: list[str]


class Limits(NamedTuple):
    """XR-Frame's limits on morph targets, and on the vertex attributes that hold them.

    XR-Frame has no step interpolation either, so a model with limits gets linear keys instead.
    """

    targets: int
    attributes: int


def write_glb(
    model: Model,
    animations: Sequence[Animation],
    limits: Limits | None = None,
    lowering: Lowering | None = None,
) -> GlbFile:
    """Writes a model with these of its animations.

    Nodes and materials are named by their place in the model: node-0, material-0.
    """
    return _ModelWriter(model, animations, limits).write(lowering)


def glb_bytes(document: dict[str, Any], binary: bytes | bytearray) -> bytes:
    """Joins the JSON and the binary chunk into a GLB file."""
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(binary), len(text), b"JSON")
    return head + text + struct.pack("<I4s", len(binary), b"BIN") + binary


def animation_name(model: Model, animation: Animation) -> str:
    """Returns the animation's name, or a numbered one if that is shared or could hold a path."""
    is_alone = sum(each.name == animation.name for each in model.animations) == 1
    is_plain = re.fullmatch(r"(?!animation-)[\w |-]+", animation.name)
    number = model.animations.index(animation)
    return animation.name if is_alone and is_plain else f"animation-{number}"


class GltfBuilder:
    """Collects a glTF file's top-level arrays in `parts`, and its one buffer in `binary`."""

    def __init__(self) -> None:
        self.binary = bytearray()
        self.parts: dict[str, list[Any]] = {}
        self._indices: dict[Hashable, int] = {}  # the index of each entry that may be shared

    def accessor(self, values: NDArray[Any], use: str, *, with_bounds: bool = False) -> int:
        """Stores the values, and returns the index of their accessor.

        Primitives often share their vertices, and channels their times, so equal arrays with the
        same `use` are stored once.
        """
        values = values.astype("<f4") if values.dtype.kind == "f" else values
        if (key := (use, values.shape, data := values.tobytes())) not in self._indices:
            accessor = {
                "bufferView": self.store(data),
                "componentType": _CODES[values.dtype],
                "count": len(values),
                "type": _SHAPES[values.shape[1]],
            }
            if with_bounds:
                accessor |= {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
            self._indices[key] = self.add("accessors", accessor)
        return self._indices[key]

    def store(self, data: bytes) -> int:
        """Appends bytes to the buffer, and returns the index of their buffer view."""
        view = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)}
        self.binary += data + bytes(-len(data) % 4)
        return self.add("bufferViews", view)

    def add(self, kind: str, entry: dict[str, Any]) -> int:
        """Appends an entry to one of the arrays, and returns its index."""
        self.parts.setdefault(kind, []).append(entry)
        return len(self.parts[kind]) - 1


class _ModelWriter(GltfBuilder):
    """Writes one model as a GLB."""

    def __init__(
        self, model: Model, animations: Sequence[Animation], limits: Limits | None
    ) -> None:
        super().__init__()
        self._model, self._animations, self._limits = model, animations, limits
        self._losses: list[str] = []
        self._material_numbers = {each: n for n, each in enumerate(model.materials)}
        self._morphing: dict[int, list[Floats]] = {}  # every keyed weight, by node
        for channel in (each for animation in animations for each in animation.channels):
            for column, place in enumerate(channel.nodes if channel.path == "weights" else ()):
                self._morphing.setdefault(place, []).append(channel.values[:, 1, column])
        self._targets: dict[int, list[int]] = {}  # the morph targets written, by node

    def write(self, lowering: Lowering | None) -> GlbFile:
        model = self._model
        nodes = [self._node(place, node) for place, node in enumerate(model.nodes)]
        roots: list[int] = []
        for place, node in enumerate(model.nodes):
            above = roots if node.parent is None else nodes[node.parent].setdefault("children", [])
            above.append(place)
        for animation in self._animations:
            self._animation(animation)
        materials = MaterialWriter([*map(self._material, model.materials)], self.store, lowering)
        if materials.is_shrunk:
            self._losses.append(f"its textures are shrunk to {LARGEST_PICTURE} pixels for phones")
        used = {
            name for each in materials.parts["materials"] for name in each.get("extensions", ())
        }
        data = {
            **model.credit,
            "asset": {"version": "2.0"} | model.credit.get("asset", {}),
            "extensionsUsed": sorted({*used, *model.credit.get("extensions", ())}),
            "scene": 0,
            "scenes": [{"nodes": roots}],
            "nodes": nodes,
            "buffers": [{"byteLength": len(self.binary)}],
            **self.parts,
            **materials.parts,
        }
        kept = {key: value for key, value in data.items() if value != []}
        return GlbFile(glb_bytes(kept, self.binary), kept, list(dict.fromkeys(self._losses)))

    def _material(self, material: Material) -> Material:
        """Returns the material with its textures in the slots that the platform loads."""
        if not self._limits or "transmission" not in material.textures:
            return material
        textures, slot = dict(material.textures), spare_slot(material)
        if slot in textures:
            self._losses.append("the occlusion map of its glass is left out")
        textures[slot] = textures.pop("transmission")
        return replace(material, textures=textures)

    def _node(self, place: int, node: Node) -> dict[str, Any]:
        placement = node.rest if node.matrix is None else decompose(node.matrix)
        placement = placement | {"rotation": unit_quaternions(placement["rotation"])}
        entry: dict[str, Any] = {"name": f"node-{place}"}
        for path, default in PLACEMENT.items():
            entry |= {path: placement[path].tolist()} if any(placement[path] != default) else {}
        if not node.primitives:
            return entry
        skin = node.skin if any(each.joints is not None for each in node.primitives) else None
        if skin:
            entry["skin"] = self._skin(skin)
        targets = self._targets[place] = self._moving_targets(place, node)
        key = node.primitives, node.rest["weights"].tobytes(), tuple(targets), bool(skin)
        if key not in self._indices:
            rest = np.append(node.rest["weights"], np.zeros(max(targets, default=0) + 1))
            weights = {"weights": rest[targets].tolist()} if targets else {}
            # A target that never moves is baked into the vertices.
            rest[targets] = 0
            parts = [self._primitive(each, rest, targets, bool(skin)) for each in node.primitives]
            self._indices[key] = self.add("meshes", {"primitives": parts} | weights)
        return entry | {"mesh": self._indices[key]}

    def _moving_targets(self, place: int, node: Node) -> list[int]:
        """Returns the node's animated morph targets, or those that move most if not all fit."""
        morphs = [each.morphs for each in node.primitives if each.morphs is not None]
        if place not in self._morphing or len(morphs) < len(node.primitives):
            return []
        keyed = self._morphing[place]
        count = min(*map(len, morphs), *(each.shape[1] for each in keyed))
        rest = np.append(node.rest["weights"], np.zeros(count))[:count]
        swings = np.abs(np.concatenate([each[:, :count] for each in keyed]) - rest).max(axis=0)
        moves = swings * sum(np.abs(each[:count]).sum(axis=(1, 2)) for each in morphs)
        targets: list[int] = np.argsort(-moves)[: np.count_nonzero(moves)].tolist()
        if self._limits:
            taken = max(len(_columns(each, bool(node.skin))) for each in node.primitives)
            if len(targets) > (room := min(self._limits.targets, self._limits.attributes - taken)):
                self._losses.append(f"only its {room} largest morph targets move")
                targets = targets[:room]
        return sorted(targets)

    def _primitive(
        self, primitive: Primitive, still: Floats, targets: list[int], is_skinned: bool
    ) -> dict[str, Any]:
        positions, normals = primitive.morphed(still)
        columns = _columns(primitive, is_skinned)
        columns |= {"POSITION": positions, "NORMAL": _directions(normals)}
        kind = "<u2" if len(positions) < 65535 else "<u4"
        entry: dict[str, Any] = {
            "attributes": self._attributes(columns),
            "indices": self.accessor(primitive.triangles.astype(kind)[:, None], "indices"),
            "material": self._material_numbers[primitive.material],
        }
        if targets and primitive.morphs is not None:
            morphs = {"POSITION": primitive.morphs}
            fits = not self._limits or len(columns) + 2 * len(targets) <= self._limits.attributes
            if primitive.morph_normals is not None and fits:
                morphs["NORMAL"] = primitive.morph_normals
            entry["targets"] = [
                self._attributes({name: each[number] for name, each in morphs.items()})
                for number in targets
            ]
        return entry

    def _skin(self, skin: Skin) -> int:
        if skin not in self._indices:
            binds = self.accessor(skin.inverse_binds.swapaxes(1, 2).reshape(-1, 16), "binds")
            entry = {"joints": skin.joints, "inverseBindMatrices": binds}
            self._indices[skin] = self.add("skins", entry)
        return self._indices[skin]

    def _animation(self, animation: Animation) -> None:
        samplers: list[dict[str, Any]] = []
        channels = []
        for channel in animation.channels:
            times, values = linear_keys(channel, animation.duration)
            kind = "STEP" if channel.interpolation == "STEP" else "LINEAR"
            if kind == "STEP" and self._limits:
                kind, (times, values) = "LINEAR", stepped_keys(times, values)
            keys = self.accessor(times[:, None], "times", with_bounds=True)
            for place, own in zip(channel.nodes, values.swapaxes(0, 1), strict=True):
                if channel.path == "weights":
                    own = own[:, self._targets.get(place, [])].reshape(-1, 1)
                elif self._model.nodes[place].matrix is not None:
                    continue
                if len(own):
                    target = {"node": place, "path": channel.path}
                    channels.append({"sampler": len(samplers), "target": target})
                    own = unit_quaternions(own) if channel.path == "rotation" else own
                    output = self.accessor(own, channel.path)
                    samplers.append({"input": keys, "output": output, "interpolation": kind})
        if channels:
            name = animation_name(self._model, animation)
            self.add("animations", {"name": name, "samplers": samplers, "channels": channels})

    def _attributes(self, columns: dict[str, NDArray[Any]]) -> dict[str, int]:
        return {
            name: self.accessor(each, name, with_bounds=name == "POSITION")
            for name, each in columns.items()
        }


def _columns(primitive: Primitive, is_skinned: bool) -> dict[str, NDArray[Any]]:
    columns = {"POSITION": primitive.positions, "NORMAL": primitive.normals}
    columns |= {f"TEXCOORD_{number}": each for number, each in enumerate(primitive.uvs)}
    if primitive.colours is not None:
        columns["COLOR_0"] = primitive.colours
    if primitive.tangents is not None:
        columns["TANGENT"] = primitive.tangents
    if is_skinned and primitive.joints is not None and primitive.weights is not None:
        for at in range(0, primitive.joints.shape[1], 4):
            columns[f"JOINTS_{at // 4}"] = primitive.joints[:, at : at + 4]
            columns[f"WEIGHTS_{at // 4}"] = primitive.weights[:, at : at + 4]
    return columns


def _directions(vectors: Floats) -> Floats:
    """Normalises the vectors, and replaces any of zero length with +Z."""
    return np.where(vectors.any(axis=-1, keepdims=True), unit(vectors), (0, 0, 1))
