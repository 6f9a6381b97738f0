"""Reads a glTF primitive, compressed or not, as plain triangles."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scene.model.geometry.mesh import Primitive, unit
from scene.model.geometry.transforms import Floats

from . import normals
from .container import GltfFile
from .materials import Materials
from .structure import MalformedError

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
Columns = dict[str, NDArray[Any]]


def read_primitive(
    file: GltfFile, materials: Materials, source: dict[str, Any]
) -> Primitive | None:
    """Returns a primitive as triangles, or None if it is made of points or lines or is empty."""
    mode = source.get("mode", _TRIANGLES)
    if mode not in (_TRIANGLES, _STRIP, _FAN) or "POSITION" not in source["attributes"]:
        return None
    columns, triangles = _geometry(file, source, mode)
    count = len(columns["POSITION"])
    if not len(triangles):
        return None
    if not 0 <= triangles.min() <= triangles.max() < count:
        raise MalformedError("a triangle names a vertex that is not there")

    def column(name: str, width: int, given: Columns = columns) -> Floats:
        values = given[name].reshape(count, width) if name in given else np.zeros((count, width))
        return np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)

    colours = None
    if "COLOR_0" in columns:
        colours = np.ones((count, 4), np.float32)
        width = 4 if columns["COLOR_0"].shape[1] == 4 else 3
        colours[:, :width] = column("COLOR_0", width)
    is_clear = colours is not None and bool(colours[:, 3].min() < 1)
    material, mappings = materials.get(source.get("material"), is_clear)
    targets = [
        {name: file.accessor(each[name]) for name in ("POSITION", "NORMAL") if name in each}
        for each in source.get("targets", [])
    ]
    morphs = np.array([column("POSITION", 3, each) for each in targets]) if targets else None
    morph_normals = None
    if any("NORMAL" in each for each in targets):
        morph_normals = np.array([column("NORMAL", 3, each) for each in targets])
    normal_map = material.textures.get("normal")
    primitive = Primitive(
        columns["POSITION"].astype(np.float32).reshape(count, 3),
        triangles,
        unit(column("NORMAL", 3)),
        material,
        tuple(each.apply(column(f"TEXCOORD_{each.source}", 2)) for each in mappings),
        colours,
        column("TANGENT", 4) if normal_map and {"TANGENT", "NORMAL"} <= columns.keys() else None,
        *_influences(columns, count),
        morphs,
        morph_normals,
    )
    if not primitive.normals.any():
        primitive = normals.with_flat_normals(primitive)
    if normal_map and primitive.tangents is None:
        tangents = normals.tangents(primitive, primitive.uvs[normal_map.uv_set])
        primitive = replace(primitive, tangents=tangents)
    return primitive


def _geometry(file: GltfFile, source: dict[str, Any], mode: int) -> tuple[Columns, NDArray[Any]]:
    """Returns the vertex attributes by name, and the indices as a flat list of triangles."""
    decoded: Columns = {}
    order = None
    if draco := source.get("extensions", {}).get("KHR_draco_mesh_compression"):
        decoded, order = _draco(bytes(file.view(draco["bufferView"])), draco["attributes"])
    columns = {
        name: file.accessor(index, decoded.get(name))
        for name, index in source["attributes"].items()
    }
    if order is not None:
        return columns, order
    if "indices" in source:
        order = file.accessor(source["indices"]).ravel().astype(np.int64)
    else:
        order = np.arange(len(columns["POSITION"]))
    if mode == _TRIANGLES:
        return columns, order[: len(order) // 3 * 3]
    at = np.arange(len(order) - 2)
    corners = [at, at + 1 + at % 2, at + 2 - at % 2] if mode == _STRIP else [0 * at, at + 1, at + 2]
    return columns, order[np.column_stack(corners)].ravel()


def _draco(data: bytes, ids: dict[str, int]) -> tuple[Columns, NDArray[Any]]:
    import DracoPy  # type: ignore[import-not-found, import-untyped, unused-ignore]

    try:
        mesh = DracoPy.decode(data)
        if not isinstance(mesh, DracoPy.DracoMesh):
            raise ValueError
        found = {each["unique_id"]: each["data"] for each in mesh.attributes}
        columns = {name: np.asarray(found[number]) for name, number in ids.items()}
    except (DracoPy.FileTypeException, ValueError, LookupError, RuntimeError) as error:
        raise MalformedError("its Draco data is damaged") from error
    return columns, np.asarray(mesh.faces, np.int64).ravel()


def _influences(columns: Columns, count: int) -> tuple[NDArray[Any] | None, Floats | None]:
    """Returns the strongest joints of each vertex, and weights that sum to 1."""
    sets = [n for n in range(len(columns)) if {f"JOINTS_{n}", f"WEIGHTS_{n}"} <= columns.keys()]
    if not sets:
        return None, None
    joints, weights = (
        np.hstack([columns[f"{name}_{n}"].reshape(count, 4) for n in sets])
        for name in ("JOINTS", "WEIGHTS")
    )
    weights = np.maximum(np.nan_to_num(weights.astype(np.float32), posinf=0), 0)
    weights[~weights.any(axis=1), 0] = 1
    most = 8 if np.count_nonzero(weights, axis=1).max() > 4 else 4
    order = np.argsort(-weights, axis=1, kind="stable")[:, :most]
    joints, weights = (np.take_along_axis(each, order, 1) for each in (joints, weights))
    # Some exporters fill the unused slots with a joint that does not exist.
    used = np.where(weights > 0, joints, 0).astype(np.uint16)
    return used, weights / weights.sum(axis=1, keepdims=True)
