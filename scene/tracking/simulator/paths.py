"""The ways in which the simulated camera moves.

Poses are in the surface's space: prints lie in XY, and Z points out of the table, wall or floor.
Every motion is periodic in `turn`, which runs through 2π in one loop of the footage.
"""

import math
from dataclasses import dataclass

import numpy as np

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats, Triple, compose

FOCAL = 0.6317  # in longer sides of the picture: 48 degrees across the shorter side of 16:9
EYE_HEIGHT = 1.4  # in metres
HEADING = -18  # the degrees by which a walk starts to one side of the room
SURFACE_FROM_ROOM = compose((0, 0, 0), (90, 0, 0))  # A room has Y up.
TURNS = np.linspace(0, 2 * math.pi, 48, endpoint=False)  # enough moments to stand for a loop


def lens_for(size: tuple[int, int]) -> Lens:
    return Lens.ideal(size).with_focal(FOCAL * max(size))


@dataclass(frozen=True)
class Orbit:
    """A camera that sways about a point over a table or a floor, or in front of a wall."""

    on_wall: bool
    angle: float  # the degrees between the line of sight and the surface
    sway: float = 1.0  # the share of the usual motion
    pivot: Triple = (0, 0, 0)
    distance: float = 1.0

    def poses(self, turns: Floats) -> Floats:
        """Returns `surface_from_camera` at each of these turns."""
        swing, nod = self.sway * np.sin(turns), self.sway * np.sin(2 * turns + 1)
        slant, steepness = 90 - self.angle, math.sin(math.radians(self.angle))
        if self.on_wall:
            orbit = _turned(5 * nod, 20 * steepness**2 * swing - slant, 0)
        else:
            # Seen from straight above, a swing round the table would only roll the picture.
            share = min(slant / 42, 1)
            orbit = _turned(0, 0, 14 * share * swing) @ _turned(slant + 6 * steepness * nod, 0, 0)
            orbit = orbit @ _turned(0, 12 * (1 - share) * swing, 0)
        orbit[:, :3, 3] = self.pivot
        hand = _turned(*(_shake(turns) * 0.22))
        hand[:, 2, 3] = self.distance * (1 - 0.03 * self.sway * np.cos(2 * turns))
        return np.asarray(orbit @ hand)


@dataclass(frozen=True)
class Walk:
    """A camera at eye height, which walks to and fro round the origin of a room's floor."""

    reach: float  # the metres along the floor to the origin, at first
    angle: float  # the degrees that it looks down

    def poses(self, turns: Floats) -> Floats:
        """Returns `surface_from_camera` at each of these turns."""
        swing = 26 * min(4.5 / self.reach, 1)  # A wider circle is walked no faster.
        x, y, z = 0.2 * _shake(turns)
        hand = _turned(x - self.angle, y + 3 * np.sin(2 * turns), z)
        hand[:, 1, 3] = EYE_HEIGHT + 0.012 * np.sin(14 * turns)
        hand[:, 2, 3] = self.reach - min(0.065 * self.reach, 0.25) * (1 - np.cos(2 * turns))
        return SURFACE_FROM_ROOM @ _turned(0, HEADING + swing * np.sin(turns), 0) @ hand


Path = Orbit | Walk


def _shake(turns: Floats) -> Floats:
    """Returns a hand's tremor about three axes, as three rows."""
    return np.array([np.sin(n * turns) + 0.5 * np.sin((2 * n + 5) * turns) for n in (11, 17, 13)])


def _turned(*degrees: Floats | float) -> Floats:
    angles = np.column_stack(np.broadcast_arrays(*degrees))
    return compose(np.zeros(angles.shape), angles)
