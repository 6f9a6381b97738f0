"""The edits that fix a floor or a wall to the footage. They name spots of the picture, not of a solve."""

import math
from typing import Any

import numpy as np

from scene.model.geometry.surfaces import surface_distance
from scene.model.geometry.transforms import Floats
from scene.model.item import Item
from scene.model.project import Project
from scene.model.schema import PlaneAnchor
from scene.model.source.operations import Change

from . import changes

Pick = list[float]

CHOICES = ("through", "origin", "tilt", "roll", "turn", "time")


def planes_of(project: Project) -> dict[str, PlaneAnchor]:
    return {
        name: each for name, each in project.scene.anchors.items() if isinstance(each, PlaneAnchor)
    }


def pick(seconds: float, pixel: Floats) -> Pick:
    """Returns a spot in the footage as a scene writes it: [seconds, x, y]."""
    # The time is rounded up, so that it stays within its frame.
    return [math.ceil(seconds * 1000) / 1000, *(round(float(each)) for each in pixel)]


def forget(name: str) -> Change:
    """Returns the change that removes the user's choices from a plane, which is then found unaided."""
    return changes.settings(("anchors", name), dict.fromkeys(CHOICES))


def through(name: str, picks: list[Pick]) -> Change:
    """Returns the change that makes a plane pass through picked spots."""
    values = dict.fromkeys([*CHOICES, "points", "size"]) | {"through": picks}
    return changes.settings(("anchors", name), values)


def turned(name: str, anchor: PlaneAnchor, seconds: float, pose: Floats) -> Change:
    """Returns the change that sets a plane's tilt, roll and turn to match a pose.

    `pose` maps the anchor's space to that of the camera at `seconds`.
    """
    up, back = pose[:3, 1], pose[:3, 2]
    ahead = np.array([0, 0, -1]) + np.array([0, 1, 0]) * up[2] * (abs(up[2]) > 0.95)
    facing = up * (ahead @ up) - ahead
    angles = {
        "tilt": max(math.degrees(math.asin(np.clip(up[2], -1, 1))), -80),
        "roll": math.degrees(math.atan2(up[0], up[1])),
        "turn": math.degrees(math.atan2(np.cross(facing, back) @ up, facing @ back)),
    }
    values: dict[str, Any] = {key: round(angle, 1) for key, angle in angles.items()}
    values["time"] = pick(seconds, np.zeros(2))[0] or None
    if len(anchor.through) >= 3:  # Three picks would override the angles.
        values["through"] = [list(anchor.through[0])]
    return changes.settings(("anchors", name), values)


def onto_spot(item: Item, project: Project, plane: str, spot: Pick, scale: Any) -> Change:
    """Returns the change that puts an object on a spot of a floor or a wall.

    The object gets an anchor of its own there, which a later click moves.
    """
    anchors, name = planes_of(project), item.anchor or ""
    others = [each for each in project.items if each.spec.anchor == name and not each.helper]
    is_its_own = name in anchors and len(anchors[name].through) == 1 and others == [item]
    if not is_its_own or len(anchors) == 1:
        name = changes.free_name(f"{item.name}-spot", list(project.scene.anchors))
    # The object's size may have come from its anchor's width.
    width = {"width": item.default_width} if item.default_width != 1 else {}
    entry = {"plane": plane, "through": [spot], **width}
    lift = changes.height_above_base(item, scale) if plane == "floor" else 0
    moved = changes.object_values(item, {"position": (0, lift, 0)}, 0)
    return [(("anchors", name), entry), ((*item.location, "anchor"), name), *moved]


def spot_under(points: Floats, ray: Floats, normal: Floats) -> Floats | None:
    """Returns where a ray meets the surface with this normal among `points`, in camera space."""
    distance = surface_distance(points, ray, normal)
    return None if distance is None else np.asarray(ray * distance / -(ray @ normal))
