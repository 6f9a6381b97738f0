"""Reads a glTF model's geometry and animation, and gathers its materials for the renderer.

panda3d-gltf would do this, but it leaves out the animation of nodes without a skin, does not
interpolate between keys, and needs Panda3D, which `check` and `export` must not start.
"""

import base64
import copy
import io
import json
import struct
import urllib.parse
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from scene.model.errors import FileError
from scene.model.geometry.mesh import Animation, Channel, Model, Node, Primitive, Skin, rest_values
from scene.model.source.paths import locate
from scene.model.video.clip import file_signature

from .structure import MalformedError, check_structure

_MAX_BYTES = 512 * 1024 * 1024
_MAX_ELEMENTS = 20_000_000
_MAX_NODES = 20_000
_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_UNSUPPORTED = {
    "KHR_draco_mesh_compression",
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
    "KHR_texture_basisu",
}
_TRIANGLES, _STRIP, _FAN = 4, 5, 6


def read_model(path: Path) -> Model:
    try:
        model = GltfFile(path).model()
        if not np.isfinite(model.bounds).all():
            raise ValueError
        for animation in model.animations:
            model.pose(animation, animation.duration / 2)
    except MalformedError as error:
        raise FileError(path, f"{error}; export it again as .glb") from error
    except (ValueError, LookupError, OSError, RecursionError) as error:
        raise FileError(
            path, "this is not a whole glTF 2 model with a mesh; export it again as .glb"
        ) from error
    return model


class GltfFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._files = {path: file_signature(path)}
        raw, self._binary = self._read(path), b""
        if raw.startswith(b"glTF"):
            end = 20 + int.from_bytes(raw[12:16], "little")
            raw, self._binary = raw[20:end], raw[end + 8 :]
        self.data: dict[str, Any] = json.loads(raw)
        check_structure(self.data)
        if needed := _UNSUPPORTED.intersection(self.data.get("extensionsRequired", [])):
            raise FileError(path, f"it needs {needed.pop()}; export it again without compression")
        self.buffers = [
            self._fetch(each["uri"]) if "uri" in each else self._binary
            for each in self.data.get("buffers", [])
        ]

    def image_bytes(self, image: dict[str, Any]) -> bytes:
        return (
            self._fetch(image["uri"]) if "uri" in image else bytes(self._view(image["bufferView"]))
        )

    def as_glb(self) -> bytes:
        """The same model as one file, with a name on every animation."""
        data, binary = copy.deepcopy(self.data), bytearray()

        def append(part: bytes) -> int:
            start = len(binary)
            binary.extend(part + bytes(-len(part) % 4))
            return start

        offsets = [append(buffer) for buffer in self.buffers]
        for view in data["bufferViews"]:
            view |= {"buffer": 0, "byteOffset": offsets[view["buffer"]] + view.get("byteOffset", 0)}
        for image in (image for image in data.get("images", []) if "uri" in image):
            content = self._fetch(image.pop("uri"))
            with Image.open(io.BytesIO(content)) as picture:
                image |= {
                    "bufferView": len(data["bufferViews"]),
                    "mimeType": picture.get_format_mimetype(),
                }
            data["bufferViews"].append(
                {"buffer": 0, "byteOffset": append(content), "byteLength": len(content)}
            )
        for number, animation in enumerate(data.get("animations", [])):
            animation.setdefault("name", str(number))
        text = json.dumps(data | {"buffers": [{"byteLength": len(binary)}]}).encode()
        text += b" " * (-len(text) % 4)
        head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(binary), len(text), b"JSON")
        return head + text + struct.pack("<I4s", len(binary), b"BIN") + binary

    def model(self) -> Model:
        nodes = self.data["nodes"]
        children = {child for node in nodes for child in node.get("children", [])}
        scenes = self.data.get("scenes") or [
            {"nodes": [n for n in range(len(nodes)) if n not in children]}
        ]
        order: list[tuple[int, int | None]] = [
            (root, None) for root in scenes[self.data.get("scene", 0)]["nodes"]
        ]
        for place, (index, _) in enumerate(order):
            order += [(child, place) for child in nodes[index].get("children", [])]
            if len(order) > _MAX_NODES:
                raise FileError(
                    self._path, f"it has a loop or more than {_MAX_NODES} nodes; simplify it"
                )
        places = {index: place for place, (index, _) in enumerate(order)}
        meshes = [
            tuple(filter(None, map(self._primitive, mesh["primitives"])))
            for mesh in self.data["meshes"]
        ]
        built = [self._node(nodes[index], parent, meshes, places) for index, parent in order]
        animations = [
            self._animation(each, number, places)
            for number, each in enumerate(self.data.get("animations", []))
        ]
        materials = self._materials()
        return Model(built, animations, materials, tuple(self._files), tuple(self._files.values()))

    def _node(
        self,
        node: dict[str, Any],
        parent: int | None,
        meshes: list[tuple[Primitive, ...]],
        places: dict[int, int],
    ) -> Node:
        mesh = self.data["meshes"][node["mesh"]] if "mesh" in node else {}
        rest = rest_values(**({"weights": mesh.get("weights", ())} | node))
        matrix = np.reshape(np.array(node["matrix"], float), (4, 4)).T if "matrix" in node else None
        skin = None
        if "skin" in node:
            source = self.data["skins"][node["skin"]]
            binds = (
                self._accessor(source["inverseBindMatrices"])
                if "inverseBindMatrices" in source
                else np.eye(4)
            )
            skin = Skin(
                [places[joint] for joint in source["joints"]],
                binds.reshape(-1, 4, 4).swapaxes(1, 2),
            )
        return Node(parent, rest, matrix, meshes[node["mesh"]] if mesh else (), skin)

    def _primitive(self, source: dict[str, Any]) -> Primitive | None:
        mode = source.get("mode", _TRIANGLES)
        if mode not in (_TRIANGLES, _STRIP, _FAN) or "POSITION" not in source["attributes"]:
            return None
        columns = {name: self._accessor(index) for name, index in source["attributes"].items()}
        positions = columns["POSITION"].astype(np.float32).reshape(-1, 3)
        order = (
            self._accessor(source["indices"]).ravel()
            if "indices" in source
            else np.arange(len(positions))
        )
        if mode != _TRIANGLES:
            odd = np.arange(len(order) - 2) % 2
            at = np.arange(len(order) - 2)
            order = order[
                np.column_stack(
                    [at, at + 1 + odd, at + 2 - odd] if mode == _STRIP else [0 * at, at + 1, at + 2]
                )
            ].ravel()
        if order.max() >= len(positions) or any(
            len(column) != len(positions) for column in columns.values()
        ):
            raise ValueError
        material = source.get("material")
        texture = (
            {}
            if material is None
            else self.data["materials"][material]
            .get("pbrMetallicRoughness", {})
            .get("baseColorTexture", {})
        )
        targets = [
            self._accessor(each["POSITION"]) if "POSITION" in each else 0 * positions
            for each in source.get("targets", [])
        ]
        return Primitive(
            positions,
            order[: len(order) // 3 * 3],
            columns.get("NORMAL"),
            columns.get(f"TEXCOORD_{texture.get('texCoord', 0)}"),
            columns.get("COLOR_0"),
            material,
            columns.get("JOINTS_0"),
            columns.get("WEIGHTS_0"),
            np.array(targets, np.float32) if targets else None,
        )

    def _animation(self, source: dict[str, Any], number: int, places: dict[int, int]) -> Animation:
        channels = []
        for channel in source["channels"]:
            sampler, target = source["samplers"][channel["sampler"]], channel["target"]
            if target.get("node") in places:
                times = self._accessor(sampler["input"]).ravel().tolist()
                kind = sampler.get("interpolation", "LINEAR")
                values = self._accessor(sampler["output"]).reshape(
                    len(times), 3 if kind == "CUBICSPLINE" else 1, -1
                )
                values = np.broadcast_to(values.astype(float), (len(times), 3, values.shape[2]))
                channels.append(
                    Channel(places[target["node"]], target["path"], kind, times, values)
                )
        return Animation(
            str(source.get("name", number)),
            max((each.times[-1] for each in channels), default=0),
            channels,
        )

    def _materials(self) -> dict[str, Any]:
        """With every picture checked and embedded, so that the renderer opens no file."""
        images = []
        for image in self.data.get("images", []):
            data = self.image_bytes(image)
            with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP")) as picture:
                if picture.format != "JPEG" or picture.mode != "RGB":
                    picture.convert("RGBA").save(saved := io.BytesIO(), "PNG", compress_level=0)
                    data = saved.getvalue()
            kind = "png" if data.startswith(b"\x89PNG") else "jpeg"
            images.append({"uri": f"data:image/{kind};base64,{base64.b64encode(data).decode()}"})
        textures = [
            each.get("extensions", {}).get("EXT_texture_webp", {}) | each
            for each in self.data.get("textures", [])
        ]
        return {"images": images, "textures": textures} | {
            key: self.data.get(key, []) for key in ("samplers", "materials")
        }

    def _accessor(self, index: int) -> NDArray[Any]:
        accessor = self.data["accessors"][index]
        kind, width = np.dtype(_TYPES[accessor["componentType"]]), _WIDTHS[accessor["type"]]
        if not 0 < accessor["count"] <= _MAX_ELEMENTS:
            raise ValueError
        values = np.zeros((accessor["count"], width), kind)
        if "bufferView" in accessor:
            values[:] = self._array(accessor, kind, values.shape)
        if sparse := accessor.get("sparse"):
            places = self._array(
                sparse["indices"],
                np.dtype(_TYPES[sparse["indices"]["componentType"]]),
                (sparse["count"], 1),
            )
            values[places[:, 0]] = self._array(sparse["values"], kind, (sparse["count"], width))
        return (
            np.maximum(values / np.float32(np.iinfo(kind).max), -1)
            if accessor.get("normalized")
            else values
        )

    def _array(
        self, source: dict[str, Any], kind: np.dtype[Any], shape: tuple[int, ...]
    ) -> NDArray[Any]:
        stride = (
            self.data["bufferViews"][source["bufferView"]].get("byteStride")
            or kind.itemsize * shape[1]
        )
        view, start = self._view(source["bufferView"]), source.get("byteOffset", 0)
        if not shape[0] or start + stride * (shape[0] - 1) + kind.itemsize * shape[1] > len(view):
            raise ValueError
        return np.ndarray(shape, kind, view, start, (stride, kind.itemsize))

    def _view(self, index: int) -> memoryview:
        view = self.data["bufferViews"][index]
        return memoryview(self.buffers[view["buffer"]])[view.get("byteOffset", 0) :][
            : view["byteLength"]
        ]

    def _fetch(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        try:
            path = locate(urllib.parse.unquote(uri), self._path.parent)
        except ValueError as error:
            raise FileError(self._path, str(error)) from error
        self._files[path] = file_signature(path)
        return self._read(path)

    def _read(self, path: Path) -> bytes:
        if path.stat().st_size > _MAX_BYTES:
            raise FileError(path, f"it is larger than {_MAX_BYTES >> 20} MiB; simplify it")
        return path.read_bytes()
