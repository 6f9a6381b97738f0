"""Scenes that have objects pinned to the screen, and where those are in a picture."""

import random

import numpy as np

from tests.conftest import ROOT

from .media import disc, gradient, solid, write_clip, write_picture

PLACES = {
    "top-left": (255, 0, 0),
    "top": (0, 255, 0),
    "top-right": (0, 0, 255),
    "left": (255, 255, 0),
    "center": (255, 0, 255),
    "right": (0, 255, 255),
    "bottom-left": (255, 128, 0),
    "bottom": (128, 0, 255),
    "bottom-right": (0, 128, 64),
}
SIDES = "left", "top", "right", "bottom"
_SIZE = np.array([0.22, 0.12])


def nine(**keys):
    """Returns a plane of its own colour for each place."""
    return [
        {"name": place, "plane": _SIZE.tolist(), "screen": place, **keys}
        | {"color": "#{:02x}{:02x}{:02x}".format(*colour)}
        for place, colour in PLACES.items()
    ]


def box_of(picture, colour):
    """Returns the left, top, right and bottom of the pixels of that colour, or None."""
    points = np.argwhere((picture == colour).all(axis=2))[:, ::-1]
    return np.array([*points.min(axis=0), *points.max(axis=0) + 1]) if len(points) else None


def expected_box(place, size, insets):
    """Returns where one of `nine` belongs, given the pixels that are taken at each of `SIDES`."""
    margin, extent = 0.04 * min(size), _SIZE * min(size)
    corner = (size - extent) / 2
    for axis in range(2):
        if SIDES[axis] in place:
            corner[axis] = insets[axis] + margin
        elif SIDES[axis + 2] in place:
            corner[axis] = size[axis] - insets[axis + 2] - margin - extent[axis]
    return np.array([*corner, *corner + extent])


def assert_nine_are_placed(picture, insets, clear_of=()):
    """Checks that each is whole and in its place, and that none meets any of those DOM rectangles."""
    for place, colour in PLACES.items():
        box = box_of(picture, colour)
        wanted = expected_box(place, picture.shape[1::-1], insets)
        assert box is not None and np.abs(box - wanted).max() <= 1.5, (place, box, wanted)
        for other in clear_of:
            low, high = np.array([other[side] for side in SIDES]).reshape(2, 2)
            assert (high <= box[:2]).any() or (low >= box[2:]).any(), (place, box, other)


def every_kind(studio, seed):
    """Writes a plain scene with each thing that a pinned quad can do, and a frame that the seed chooses."""
    chance = random.Random(seed)
    picture = write_picture(studio.folder / "a.png", np.dstack([gradient(), disc()]))
    rim = write_picture(studio.folder / "rim.png", np.dstack([gradient(), 255 - disc()]))
    frames = [solid((90 + 10 * each, 120, 200 - 10 * each)) for each in range(10)]
    clip = write_clip(studio.folder / "a.mp4", frames)
    keys = [
        {"time": 0, "position": [0, 0, 0], "opacity": 0.4},
        {"time": 1, "position": [0.03, 0.05, 0], "rotation": [30, 40, 25], "opacity": 1},
    ]
    plane = {"plane": [0.2, 0.12], "color": "teal"}
    # The later child is over the earlier, although it is further away.
    pair = [
        plane | {"position": [0, 0, 0.3]},
        plane | {"color": "orange", "position": [0.1, 0.05, -2]},
    ]
    counts = {"when": "start", "do": "set", "counter": "n", "value": 1234}  # This widens its text.
    effect = {"file": str(ROOT / "examples" / "ripple.js")}
    pinned = [
        {"text": "No. {n}", "fill": "#803090", "height": 0.09, "triggers": [counts]},
        {"video": clip, "alpha": "opaque", "width": 0.22, "radius": 0.03, "exposure": -0.5},
        {"image": picture, "width": 0.25, "motion": "pulse", "crop": [0.1, 0, 0, 0.2]},
        plane | {"blend": "add", "rotation": [0, 0, 20]},
        plane | {"keyframes": keys},
        {"children": pair, "scale": [0.7, 1.3, 1], "rotation": [0, 20, 30]},
        plane | {"motion": "spin", "children": [{"text": "Go", "height": 0.06}]},
        {"children": [plane, plane | {"visible": False, "position": [0.05, -0.05, 0]}]},
        {"image": rim, "width": 0.2, "effect": effect},
    ]
    for entry, place in zip(pinned, chance.sample([*PLACES], 9), strict=True):
        entry["screen"] = place
    fit, place = [("cover", "center"), ("contain", "top-left"), ("stretch", "bottom")][seed % 3]
    frame = {"image": rim, "screen": place, "fit": fit, "radius": 0.1, "crop": [0.05, 0, 0, 0]}
    # A pinned child takes its parent's opacity, and not its placement.
    parent = {"position": [1, 2, 3], "opacity": 0.7, "children": [frame]}
    world = [
        {"box": [0.5, 0.5, 0.5], "color": "#4070e0", "rotation": [20, 30, 0], "shadow": True},
        {"box": [3, 0.05, 0.1], "occluder": True, "position": [0, 0, 1]},
    ]
    camera = {"position": [0, 0.3, 1.5], "fov": 60}
    return studio.write([parent, *pinned, *world], size=None, camera=camera, counters={"n": 0})
