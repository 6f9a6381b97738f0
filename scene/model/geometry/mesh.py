"""A 3D model as arrays, and its pose at any time."""

import bisect
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .transforms import BOX_CORNERS, Floats


@dataclass(frozen=True, eq=False)
class Primitive:
    positions: Floats
    triangles: NDArray[Any]
    normals: Floats | None = None  # without them it is shaded flat
    uvs: Floats | None = None
    colours: Floats | None = None
    material: int | None = None
    joints: NDArray[Any] | None = None
    weights: Floats | None = None
    morphs: Floats | None = None  # [target, vertex, axis]


class Skin(NamedTuple):
    joints: list[int]
    inverse_binds: Floats


@dataclass(frozen=True)
class Node:
    """`rest` has translation, rotation (x, y, z, w), scale and morph weights."""

    parent: int | None
    rest: dict[str, Floats]
    matrix: Floats | None = None
    primitives: tuple[Primitive, ...] = ()
    skin: Skin | None = None


class Channel(NamedTuple):
    node: int
    path: str
    interpolation: str
    times: list[float]
    values: Floats  # [key, 3, component]: in-tangent, value and out-tangent

    def at(self, time: float) -> Floats:
        after = bisect.bisect_right(self.times, time)
        _, start, leaving = self.values[max(after - 1, 0)]
        if after in (0, len(self.times)) or self.interpolation == "STEP":
            return np.asarray(start)
        arriving, end, _ = self.values[after]
        span = self.times[after] - self.times[after - 1]
        t = (time - self.times[after - 1]) / span
        if self.interpolation == "CUBICSPLINE":
            eased = t * t * (3 - 2 * t)
            return np.asarray(
                start
                + (end - start) * eased
                + span * t * (t - 1) * (leaving * (t - 1) + arriving * t)
            )
        if self.path == "rotation":
            end = end if start @ end >= 0 else -end
            if (angle := np.arccos(min(start @ end, 1))) > 1e-4:
                return np.asarray(
                    (start * np.sin((1 - t) * angle) + end * np.sin(t * angle)) / np.sin(angle)
                )
        return np.asarray(start + (end - start) * t)


class Animation(NamedTuple):
    name: str
    duration: float
    channels: list[Channel]


class Posed(NamedTuple):
    primitive: Primitive
    matrix: Floats
    deformed: tuple[Floats, Floats | None] | None  # positions and normals, if skinned or morphed


@dataclass(frozen=True, eq=False)
class Model:
    nodes: list[Node]  # parents first
    animations: list[Animation] = field(default_factory=list)
    materials: dict[str, Any] = field(default_factory=dict)  # that part of the glTF, self-contained
    files: tuple[Path, ...] = ()
    signatures: tuple[tuple[int, int], ...] = ()

    def animation(self, wanted: str | None) -> Animation | None:
        names = [(each.name, str(number)) for number, each in enumerate(self.animations)]
        return next(
            (
                each
                for each, own in zip(self.animations, names, strict=True)
                if wanted in (None, *own)
            ),
            None,
        )

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        parts = [
            (deformed[0] if deformed else primitive.positions) @ matrix[:3, :3].T + matrix[:3, 3]
            for primitive, matrix, deformed in self.pose(None, 0)
        ]
        points = np.concatenate(parts)
        return points.min(axis=0), points.max(axis=0)

    def pose(self, animation: Animation | None, time: float) -> list[Posed]:
        values = [dict(node.rest) for node in self.nodes]
        for channel in animation.channels if animation else ():
            values[channel.node][channel.path] = channel.at(time)
        worlds: list[Floats] = []
        for node, own in zip(self.nodes, values, strict=True):
            local = _matrix(own) if node.matrix is None else node.matrix
            worlds.append(local if node.parent is None else worlds[node.parent] @ local)
        return [
            _posed(primitive, node, world, own["weights"], worlds)
            for node, world, own in zip(self.nodes, worlds, values, strict=True)
            for primitive in node.primitives
        ]


def _matrix(values: dict[str, Floats]) -> Floats:
    x, y, z, w = values["rotation"] / max(float(np.linalg.norm(values["rotation"])), 1e-12)
    turn = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) + 2 * w * turn + 2 * turn @ turn) * values["scale"]
    matrix[:3, 3] = values["translation"]
    return matrix


def _posed(
    primitive: Primitive, node: Node, world: Floats, morphing: Floats, worlds: list[Floats]
) -> Posed:
    positions, normals = primitive.positions, primitive.normals
    if primitive.morphs is not None:
        count = min(len(morphing), len(primitive.morphs))
        positions = positions + np.tensordot(morphing[:count], primitive.morphs[:count], 1)
    if node.skin is None or primitive.joints is None or primitive.weights is None:
        return Posed(primitive, world, None if primitive.morphs is None else (positions, normals))
    joints = (np.array([worlds[joint] for joint in node.skin.joints]) @ node.skin.inverse_binds)[
        :, :3
    ]
    blended = np.einsum(
        "vk,vkij->vij", primitive.weights, joints.astype(np.float32)[primitive.joints]
    )
    positions = np.einsum("vij,vj->vi", blended[..., :3], positions) + blended[..., 3]
    normals = None if normals is None else np.einsum("vij,vj->vi", blended[..., :3], normals)
    return Posed(primitive, np.eye(4), (positions, normals))


def rest_values(**given: Any) -> dict[str, Floats]:
    values = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1), "weights": ()}
    return {key: np.array(given.get(key, default), float) for key, default in values.items()}


@cache
def unit_box() -> Model:
    faces = np.array(
        [[0, 3, 2, 1], [4, 5, 6, 7], [0, 1, 5, 4], [3, 7, 6, 2], [0, 4, 7, 3], [1, 2, 6, 5]]
    )
    box = Primitive(BOX_CORNERS[:, :3], faces[:, [0, 1, 2, 0, 2, 3]].ravel())
    return Model([Node(None, rest_values(), primitives=(box,))])
