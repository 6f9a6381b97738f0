"""Defines a solved shot, and converts a footage's shots to and from the bytes that the cache keeps."""

import io
from typing import NamedTuple

import numpy as np

from scene.model.geometry.transforms import Floats

from .floor.structure import Structure
from .solve.camera import ORIGIN, Indices, Intrinsics, Pose

SOLVED, PLAIN, ZOOM, UNSURE = range(4)
REASONS = {
    PLAIN: "the picture shows too little detail",
    ZOOM: "the lens zooms",
    UNSURE: "the camera's motion cannot be told for sure",
}


class Shot(NamedTuple):
    """The camera's pose in each frame of one unbroken shot.

    With no `structure`, the camera stands still.
    """

    frames: Indices
    rotations: Floats
    centres: Floats
    intrinsics: Intrinsics
    structure: Structure | None = None

    def pose_at(self, frame: int) -> Pose:
        """Returns the pose in the nearest solved frame."""
        row = int(np.abs(self.frames - frame).argmin())
        return Pose(self.rotations[row], self.centres[row])


def still_shot(first: int, last: int, intrinsics: Intrinsics) -> Shot:
    rotations, centres = (np.array([part] * (last - first)) for part in ORIGIN)
    return Shot(np.arange(first, last), rotations, centres, intrinsics)


class Solve(NamedTuple):
    """All the shots of a footage."""

    shots: list[Shot]
    faults: Indices  # for each frame: SOLVED, or why it is not

    def to_bytes(self) -> bytes:
        arrays = {"faults": self.faults}
        for number, shot in enumerate(self.shots):
            parts = [*shot[:3], np.array(shot.intrinsics), *(shot.structure or ())]
            arrays |= {f"{number} {at}": part for at, part in enumerate(parts)}
        np.savez(file := io.BytesIO(), allow_pickle=False, **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Solve":
        arrays = np.load(io.BytesIO(data))
        shots: list[Shot] = []
        while f"{len(shots)} 0" in arrays:
            names = (f"{len(shots)} {at}" for at in range(4 + len(Structure._fields)))
            stored = (arrays[each] for each in names if each in arrays)
            frames, rotations, centres, lens, *rest = stored
            structure = Structure(*rest) if rest else None
            shots.append(Shot(frames, rotations, centres, Intrinsics(*lens.tolist()), structure))
        return cls(shots, arrays["faults"])
