"""Measures what stands on each anchor, for the simulator to frame: where it reaches, and how long it plays."""

from collections.abc import Mapping

import numpy as np

from scene.model.geometry.transforms import Floats
from scene.model.lighting import Lighting
from scene.model.project import Project
from scene.model.timing.director import Director
from scene.model.timing.events import Event
from scene.model.timing.keyframes import cycle_length
from scene.model.timing.timeline import Timeline

_LONGEST_SHADOW = 1.2  # in heights of its caster. A low sun's long, faint tail is not framed.


def reaches(
    project: Project, lighting: Lighting, cameras: Mapping[str, Floats]
) -> dict[str, dict[str, Floats]]:
    """Returns the corners of each object's box and shadow over its keyframes and motions, by anchor and name.

    Hidden objects count, since a trigger may show them. `cameras` has, in each anchor's space, the
    poses that its billboards will face.
    """
    lights = {each.anchor: each.matrix[:3, :3] @ each.light for each in lighting.grounds}
    timeline, items = Timeline(project), project.items
    has_billboards = any(item.spec.billboard for item in items)
    occluded = {item.anchor for item in items if item.solid and item.solid.is_occluder}
    sampled: dict[bytes, Floats] = {}
    found: dict[str, dict[str, Floats]] = {name: {} for name in cameras}
    for number, item in enumerate(items):
        is_unseen = not item.visual or item.helper or (item.solid and item.solid.is_occluder)
        if is_unseen or item.anchor is None or item.anchor not in cameras:
            continue
        facing = cameras[item.anchor] if has_billboards else np.eye(4)[None]
        if (key := facing.tobytes()) not in sampled:
            sampled[key] = np.concatenate([timeline.corners_facing(each) for each in facing])
        boxes, up = sampled[key][:, number], project.scene.anchors[item.anchor].up_axis
        boxes = np.concatenate([boxes[:1], boxes[np.any(boxes != boxes[0], axis=(1, 2))]])
        if item.anchor in occluded:  # What lies in a pit shows only through its opening.
            boxes[boxes[..., up].max(axis=1) < 0] = 0
            boxes[..., up] = np.maximum(boxes[..., up], 0)
        if item.shadow and (light := lights.get(item.anchor)) is not None:
            way = np.clip(-light / light[up], -_LONGEST_SHADOW, _LONGEST_SHADOW)
            boxes = np.concatenate([boxes, boxes + np.maximum(boxes[..., [up]], 0) * way], axis=1)
        found[item.anchor][item.name] = boxes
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
