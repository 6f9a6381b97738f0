"""Works out how a page shows an AR scene to a visitor whose camera is off."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from scene.export.bundle import Bundle
from scene.export.screens import half_of, screen_track
from scene.model.geometry.transforms import Floats, compose, framing
from scene.model.timing.timeline import DEFAULT_FOV

# What stands on a print is seen from this far toward the print's bottom edge, and not edge on.
_STANDING_TILT = -55


def previews(bundle: Bundle) -> list[dict[str, Any]]:
    """Returns the `Preview`s of site.js. Prints come one at a time, as a visitor would meet them."""
    groups = [[name] for name in bundle.targets]
    if rest := [*bundle.bodies, *bundle.floors]:
        groups.append(rest)
    return [_preview(bundle, names) for names in groups] or [{"anchors": []}]


def _preview(bundle: Bundle, names: list[str]) -> dict[str, Any]:
    # With no person to be seen, a head would only cut a hole in what is behind it.
    hidden = [node.number for node in bundle.nodes.values() if node.item.is_head]
    if not bundle.project.is_tracked:
        return {"anchors": names, "hidden": hidden}
    if names[0] not in bundle.floors:
        return _framed(bundle, names) | {"hidden": hidden}
    screens = screen_track(lambda aspect: (1, half_of(bundle.lens_fov(aspect) or DEFAULT_FOV)))
    poses = {name: compose((0, 0, 1)) @ pose for name, pose in bundle.project.floor_poses.items()}
    return _placed(poses, screens) | {"hidden": hidden}


def matrix_data(matrix: Floats) -> list[float]:
    """Returns a matrix column by column, as three.js reads it."""
    return list(matrix.T.round(7).ravel().tolist())


def _framed(bundle: Bundle, names: list[str]) -> dict[str, Any]:
    """Returns a preview that the objects of these anchors fill."""
    mirrored = bundle.project.scene.background.mirror
    rests = {name: each.point.seen(mirrored=mirrored).rest for name, each in bundle.bodies.items()}
    reach = {
        name: bundle.timeline.reach(partial(lambda own, item: item.anchor == own, name))
        + rests.get(name, 0)
        for name in names
    }
    points = np.concatenate([*reach.values()])
    points = points if len(points) else np.zeros((1, 3))
    sides = np.ptp(points, axis=0)
    stands = bool(bundle.targets) and sides[2] > 0.3 * sides.max()
    turn = compose((0, 0, 0), (_STANDING_TILT * stands, 0, 0))
    points = points @ turn[:3, :3].T
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    screens = screen_track(
        lambda aspect: (framing(points, DEFAULT_FOV, aspect).distance, half_of(DEFAULT_FOV))
    )
    poses = {name: compose(-middle) @ turn @ compose(rests.get(name, (0, 0, 0))) for name in names}
    return _placed(poses, screens)


def _placed(poses: Mapping[str, Floats], screens: list[list[Any]]) -> dict[str, Any]:
    placed = {"poses": [*map(matrix_data, poses.values())], "screens": screens}
    return {"anchors": [*poses], "placed": placed}
