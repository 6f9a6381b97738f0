"""Puts keys and node transforms in the forms that every platform plays alike."""

import numpy as np

from scene.model.geometry.animation import Channel
from scene.model.geometry.mesh import unit
from scene.model.geometry.transforms import Floats

# XR-Frame moves each key to a sixtieth of a second, and misreads a spline's tangents.
_KEY_RATE = 60
_MOST_KEYS = 36_000


def linear_keys(channel: Channel, duration: float) -> tuple[Floats, Floats]:
    """Returns a channel's times from 0 to the end, and values that can be interpolated linearly."""
    duration = max(duration, 1 / _KEY_RATE)
    times = np.unique(np.clip([0, *channel.times, duration], 0, duration))
    is_crowded = (np.diff(np.floor(times * _KEY_RATE + 0.5)) == 0).any()
    if channel.interpolation == "CUBICSPLINE" or is_crowded:
        times = np.linspace(0, duration, min(int(duration * _KEY_RATE), _MOST_KEYS) + 1)
    return times, np.array([channel.at(time) for time in times.tolist()])


def stepped_keys(times: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Imitates step interpolation with linear keys, repeating each value just before the next."""
    frames = np.floor(times * _KEY_RATE + 0.5)
    both = np.union1d(frames, frames[1:] - 1)
    return both / _KEY_RATE, values[np.searchsorted(frames, both, "right") - 1]


def unit_quaternions(quaternions: Floats) -> Floats:
    """Normalises the quaternions, and replaces any of zero length with the identity."""
    return np.where(quaternions.any(axis=-1, keepdims=True), unit(quaternions), (0, 0, 0, 1))


def decompose(matrix: Floats) -> dict[str, Floats]:
    """Splits a matrix into glTF's translation, rotation and scale."""
    scale = np.linalg.norm(matrix[:3, :3], axis=0)
    scale[0] *= -1 if np.linalg.det(matrix[:3, :3]) < 0 else 1
    rotation = matrix[:3, :3] / np.where(scale == 0, 1, scale)
    # The nearest quaternion is this matrix's dominant eigenvector, which is stable at any angle.
    symmetric = np.zeros((4, 4))
    symmetric[:3, :3] = rotation + rotation.T - np.trace(rotation) * np.eye(3)
    symmetric[3, 3] = np.trace(rotation)
    symmetric[3, :3] = symmetric[:3, 3] = (rotation - rotation.T)[[2, 0, 1], [1, 2, 0]]
    return {
        "translation": matrix[:3, 3],
        "rotation": np.linalg.eigh(symmetric)[1][:, -1],
        "scale": scale,
    }
