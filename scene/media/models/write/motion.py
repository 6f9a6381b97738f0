"""Keys and placements in the forms that every platform plays alike."""

import numpy as np

from scene.model.geometry.animation import Channel
from scene.model.geometry.mesh import unit
from scene.model.geometry.transforms import Floats

# XR-Frame moves each key to a sixtieth of a second, and misreads a spline's tangents.
_KEY_RATE = 60
_MOST_KEYS = 36_000


def plain_keys(channel: Channel, duration: float) -> tuple[Floats, Floats]:
    """Times from 0 to the end, and values to be joined by straight lines."""
    duration = max(duration, 1 / _KEY_RATE)
    times = np.unique(np.clip([0, *channel.times, duration], 0, duration))
    is_crowded = (np.diff(np.floor(times * _KEY_RATE + 0.5)) == 0).any()
    if channel.interpolation == "CUBICSPLINE" or is_crowded:
        times = np.linspace(0, duration, min(int(duration * _KEY_RATE), _MOST_KEYS) + 1)
    return times, np.array([channel.at(time) for time in times.tolist()])


def held(times: Floats, values: Floats) -> tuple[Floats, Floats]:
    """With each value keyed again just before the next."""
    frames = np.floor(times * _KEY_RATE + 0.5)
    both = np.union1d(frames, frames[1:] - 1)
    return both / _KEY_RATE, values[np.searchsorted(frames, both, "right") - 1]


def rotations(quaternions: Floats) -> Floats:
    return np.where(quaternions.any(axis=-1, keepdims=True), unit(quaternions), (0, 0, 0, 1))


def taken_apart(matrix: Floats) -> dict[str, Floats]:
    scale = np.linalg.norm(matrix[:3, :3], axis=0)
    scale[0] *= -1 if np.linalg.det(matrix[:3, :3]) < 0 else 1
    turn = matrix[:3, :3] / np.where(scale == 0, 1, scale)
    # The nearest quaternion is this form's strongest eigenvector, at any angle.
    form = np.zeros((4, 4))
    form[:3, :3], form[3, 3] = turn + turn.T - np.trace(turn) * np.eye(3), np.trace(turn)
    form[3, :3] = form[:3, 3] = (turn - turn.T)[[2, 0, 1], [1, 2, 0]]
    return {
        "translation": matrix[:3, 3],
        "rotation": np.linalg.eigh(form)[1][:, -1],
        "scale": scale,
    }
