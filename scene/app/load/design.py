"""Measures what stands on each anchor, for the simulator to frame: where it reaches, and how long it plays."""

import math
from collections.abc import Mapping

import numpy as np

from scene.model.geometry.transforms import Floats
from scene.model.lighting import azimuth
from scene.model.project import Project
from scene.model.timing.director import Director
from scene.model.timing.events import Event
from scene.model.timing.keyframes import cycle_length
from scene.model.timing.timeline import Timeline

_LONGEST_SHADOW = 0.7  # in heights of its caster. A low sun's long, faint tail is not framed.


def shadow_of(project: Project, anchor: str | None) -> tuple[float, float]:
    """Returns how far the light throws a shadow along an anchor's surface, for a height of 1.

    The second number is away from the viewer, or up a print.
    """
    turn = math.radians(azimuth(project.scene, anchor))
    length = 1 / math.tan(math.radians(project.scene.light.elevation))
    return -length * math.sin(turn), length * math.cos(turn)


def reaches(project: Project, cameras: Mapping[str, Floats]) -> dict[str, dict[str, Floats]]:
    """Returns the corners of each object's box over its keyframes and motions, by anchor and name.

    Hidden objects count, since a trigger may show them. Each has room for a shadow, so that turning
    one on does not move the camera. `cameras` has the poses that billboards will face, by anchor.
    """
    ways = {}
    for name in cameras:
        x, y = shadow_of(project, name)
        x, y = np.multiply((x, y), min(_LONGEST_SHADOW / max(math.hypot(x, y), 1e-9), 1))
        ways[name] = (x, -1, -y) if project.scene.anchors[name].up_axis == 1 else (x, y, -1)
    timeline, items = Timeline(project), project.items
    has_billboards = any(item.spec.billboard for item in items)
    occluded = {item.anchor for item in items if item.solid and item.solid.is_occluder}
    sampled: dict[bytes, Floats] = {}
    found: dict[str, dict[str, Floats]] = {name: {} for name in cameras}
    for number, item in enumerate(items):
        is_unseen = not item.visual or item.helper or (item.solid and item.solid.is_occluder)
        if is_unseen or item.screen or item.anchor is None or item.anchor not in cameras:
            continue
        facing = cameras[item.anchor] if has_billboards else np.eye(4)[None]
        if (key := facing.tobytes()) not in sampled:
            sampled[key] = np.concatenate([timeline.corners_facing(each) for each in facing])
        boxes, up = sampled[key][:, number], project.scene.anchors[item.anchor].up_axis
        boxes = np.concatenate([boxes[:1], boxes[np.any(boxes != boxes[0], axis=(1, 2))]])
        if item.anchor in occluded:  # What lies in a pit shows only through its opening.
            boxes[boxes[..., up].max(axis=1) < 0] = 0
            boxes[..., up] = np.maximum(boxes[..., up], 0)
        shadows = boxes + np.maximum(boxes[..., [up]], 0) * ways[item.anchor]
        found[item.anchor][item.name] = np.concatenate([boxes, shadows], axis=1)
    return found


def play_times(project: Project, longest: float) -> dict[str | None, float]:
    """Returns the seconds, from when each anchor is found, until all that starts by itself has played once."""
    director, items = Director(project), project.items
    ends = {at: max(item.end, item.delay, cycle_length(item.spec)) for at, item in enumerate(items)}
    times: dict[str | None, float] = {}
    events = [Event(0, "found", name) for name in project.scene.anchors]
    for start, until, clocks in director.spans(0, longest, events):
        for number, end in list(ends.items()):
            clock, anchor = director.clock_of[number], items[number].anchor
            if clocks.running[clock]:
                over = start + end - clocks.elapsed[clock]
                times[anchor] = max(times.get(anchor, 0), min(over, until))
                if over <= until:
                    del ends[number]
    return times
