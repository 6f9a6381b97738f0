"""Works out what each matched item takes on from the camera in one frame, and how it moves meanwhile."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from scene.model.appearance import Appearance
from scene.model.geometry.transforms import Floats
from scene.model.project import Project
from scene.model.targets import Tracked
from scene.model.timing.director import ClockStates
from scene.model.timing.timeline import Timeline

from .camera import FrameCamera

_INSTANT = 0.001  # seconds
# A motion has jumped if it is this many times as fast on one side of a frame as on the other, and
# also faster by this many radians a second.
_JUMP = 3, 0.5


class Neighbour(NamedTuple):
    """A frame of the backdrop just before or after the one that is showing."""

    seconds: float  # negative for the one before
    tracked: Tracked


def appearances(project: Project, tracked: Tracked, scale: float) -> dict[int, Appearance]:
    """Returns each matched item's appearance by its number, with `scale` output pixels for each of the backdrop's."""
    shown = {name: each.resized(scale) for name, each in tracked.appearances.items()}
    only = cache(lambda anchor, parts: shown[anchor].only(parts))
    return {
        number: only(item.anchor, item.matches)
        for number, item in enumerate(project.items)
        if item.matches and item.visual and not item.helper and item.anchor in shown
    }


def velocities(
    timeline: Timeline,
    clocks: ClockStates,
    camera: FrameCamera,
    shapes: Floats,
    tracked: Tracked,
    neighbours: Sequence[Neighbour],
) -> Floats:
    """Returns how fast each of `shapes` changes, by its own animation and its anchor's motion together.

    It is the mean of the speeds just before and just after, unless one of them is a jump, as at a
    cut, a `step` keyframe or the end of a loop. Nothing is smeared along a jump.
    """
    world_from_camera, now = camera.viewpoint.camera_to_world(), _poses(tracked)
    sides = []
    for step in (-_INSTANT, _INSTANT):
        origins = dict(camera.origins)
        # The neighbour on this side wins. The other stands in where it lacks an anchor.
        for seconds, then in neighbours[:: 1 if step > 0 else -1]:
            for name, pose in _poses(then).items():
                if name in now:
                    moved = now[name] + (pose - now[name]) * step / seconds
                    origins[name] = world_from_camera @ moved
        elapsed = np.add(clocks.elapsed, np.multiply(clocks.running, step)).tolist()
        state = timeline.at(clocks._replace(elapsed=elapsed), origins, world_from_camera)
        sides.append((state.shapes - shapes) / step)
    distances = np.linalg.norm(shapes[:, :, 3] - world_from_camera[:, 3], axis=1)
    speeds = np.linalg.norm(sides, axis=(2, 3))
    is_smooth = (speeds <= _JUMP[0] * speeds[::-1] + _JUMP[1] * distances)[..., None, None]
    return np.asarray((is_smooth * sides).sum(axis=0) / is_smooth.sum(axis=0))


def _poses(tracked: Tracked) -> Mapping[str, Floats]:
    return {name: each.pose for name, each in tracked.anchors.items()} | dict(tracked.carried)
