"""Measures on screen how far matched items are smeared, and how far their blur reaches."""

import math
from typing import NamedTuple

import numpy as np

from scene.model.appearance import Appearance
from scene.model.geometry.transforms import Floats

from .frame_state import TOP_ROW_FIRST, FrameState

_LONGEST_SMEAR = 0.15  # of the picture's shorter side


class Blurs(NamedTuple):
    """The blur of some items, at some points of each one's unit quad or box. Lengths are in pixels."""

    sweeps: Floats  # how each shape's matrix changes while the shutter is open
    places: Floats  # [item, point, axis], and far off for a point behind the camera
    depths: Floats  # [item, point]
    smears: Floats  # [item, point, axis]
    lengths: Floats  # each item's focus, its longest smear, and the reach of both beyond an edge


def coarsest_texel(focus: float, smear: float) -> float:
    """Returns a bound, in pixels, on the texels that `blurKernel` in `blur.glsl` asks for."""
    sigma = math.sqrt(focus**2 + 1 / 12)
    return max(sigma / 1.4, math.hypot(smear, 3.5 * sigma) / 20)


def measure_blurs(frame: FrameState, numbers: list[int], points: Floats) -> Blurs:
    shapes = frame.items.shapes[numbers]
    appearances = [frame.appearances.get(at, Appearance()) for at in numbers]
    focus, shutters = np.reshape([(each.focus, each.shutter) for each in appearances], (-1, 2)).T
    speeds = 0 * shapes if frame.velocities is None else frame.velocities[numbers]
    sweeps = speeds * shutters[:, None, None]
    to_clip = TOP_ROW_FIRST @ frame.projection @ frame.view
    clip, change = points @ (to_clip @ shapes).mT, points @ (to_clip @ sweeps).mT
    depths, half = np.maximum(clip[..., 3:], 1e-9), np.divide(frame.size, 2)
    places = clip[..., :2] / depths
    smears = (change[..., :2] - places * change[..., 3:]) / depths * half
    spans, limit = np.hypot(smears[..., :1], smears[..., 1:]), _LONGEST_SMEAR * min(frame.size)
    longest = np.minimum(spans.max(axis=(1, 2)), limit)
    lengths = np.column_stack([focus, longest, 1.5 + 3 * focus + 0.6 * longest])
    smears /= np.maximum(spans / limit, 1)
    return Blurs(sweeps, (places + 1) * half, depths[..., 0], smears, lengths)
