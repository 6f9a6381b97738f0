"""Defines a solved shot, and converts a footage's shots to and from the bytes that the cache keeps."""

import io
from typing import NamedTuple

import numpy as np

from scene.model.geometry.transforms import Floats

from .floor.survey import Survey
from .solve.camera import ORIGIN, Indices, Optics, Pose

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
    optics: Optics
    survey: Survey | None = None

    def pose_at(self, frame: int) -> Pose:
        """Returns the pose in the nearest solved frame."""
        row = int(np.abs(self.frames - frame).argmin())
        return Pose(self.rotations[row], self.centres[row])


def still_shot(first: int, last: int, optics: Optics) -> Shot:
    rotations, centres = (np.array([part] * (last - first)) for part in ORIGIN)
    return Shot(np.arange(first, last), rotations, centres, optics)


class Solve(NamedTuple):
    """All the shots of a footage."""

    shots: list[Shot]
    faults: Indices  # for each frame: SOLVED, or why it is not

    def to_bytes(self) -> bytes:
        arrays = {"faults": self.faults}
        for number, shot in enumerate(self.shots):
            parts = [*shot[:3], np.array(shot.optics), *(shot.survey or ())]
            arrays |= {f"{number} {at}": part for at, part in enumerate(parts)}
        np.savez(file := io.BytesIO(), allow_pickle=False, **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Solve":
        arrays = np.load(io.BytesIO(data))
        shots: list[Shot] = []
        while f"{len(shots)} 0" in arrays:
            names = (f"{len(shots)} {at}" for at in range(4 + len(Survey._fields)))
            frames, rotations, centres, optics, *rest = (
                arrays[each] for each in names if each in arrays
            )
            survey = Survey(*rest) if rest else None
            shots.append(Shot(frames, rotations, centres, Optics(*optics.tolist()), survey))
        return cls(shots, arrays["faults"])
