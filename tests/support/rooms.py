"""Footage of the reference room from cameras of a test's choosing, and what `track` makes of it."""

import json
from functools import cache

import cv2
import numpy as np

from scene.app.load.loader import load_project
from scene.app.load.tracked_footage import TrackedFootage
from scene.model.geometry.transforms import compose
from tests.support.filming import artwork
from tests.support.media import grey, write_clip
from tests.support.reference_room import ReferenceRoom

SIZE = 640, 360
FPS = 15
FLOOR = {"plane": "floor", "camera_height": 1.4}
BACK_WALL = -2.2


@cache
def room():
    return ReferenceRoom(SIZE)


def camera(place, turn=(-20, 0, 0)):
    """Returns `camera_from_room` for a camera at this place."""
    return np.linalg.inv(compose(place, turn))


def walk(count=24, start=0.0, frames_a_metre=24):
    """Returns cameras that go sideways and a little forward, turning and swaying as a hand does."""
    steps = start + np.arange(count) / frames_a_metre
    return [
        camera(
            (t - 0.5, 1.4 + 0.03 * np.sin(9 * t), 3.2 - 0.3 * t),
            (-20 + 2 * np.sin(7 * t), 22 * t - 8, 3 * np.sin(5 * t) + 2),
        )
        for t in steps
    ]


def filmed(poses, place=None):
    return [(place or room()).seen_from(pose, at) for at, pose in enumerate(poses)]


def shown(poses, points):
    """Returns the pixels at which each camera shows points of the room, as (camera, point, 2)."""
    points = np.column_stack([points, np.ones(len(points))])
    return room().lens.project(np.array([points @ pose.T for pose in poses]))


def with_poster(poses, place):
    """Films the room with artwork 1 lying on its floor, 1 m wide."""
    pictures, art = filmed(poses), cv2.cvtColor(artwork(1), cv2.COLOR_RGB2GRAY)
    corners = np.array([[-1, 0, -1], [1, 0, -1], [1, 0, 1], [-1, 0, 1]]) * (0.5, 0, 0.375)
    source = np.float32([[0, 0], [320, 0], [320, 240], [0, 240]]) - 0.5
    for picture, quad in zip(pictures, shown(poses, corners + place), strict=True):
        matrix = cv2.getPerspectiveTransform(source, np.float32(quad - 0.5))
        cv2.warpPerspective(art, matrix, SIZE, picture, borderMode=cv2.BORDER_TRANSPARENT)
    return pictures


def write_scene(folder, pictures, anchors=None, objects=(), **keys):
    write_clip(folder / "room.mp4", [grey(each) for each in pictures], FPS)
    scene = {
        "background": "room.mp4",
        "anchors": anchors or {"ground": FLOOR},
        "objects": list(objects),
        **keys,
    }
    (folder / "room.yaml").write_text(json.dumps(scene))
    return folder / "room.yaml"


def with_anchors(path, **anchors):
    path.write_text(json.dumps(json.loads(path.read_text()) | {"anchors": anchors}))
    return path


def track(path):
    return TrackedFootage(load_project(path))


def in_room(tracked, pose, name="ground"):
    """Returns `room_from_anchor`, from the true camera and the anchor's tracked pose."""
    return np.linalg.inv(pose) @ tracked.anchors[name].pose


def slide(frames, poses, name="ground", axis=1):
    """Returns the most pixels that a spot of the plane strays from what it covered at first."""
    held = [
        (each, pose)
        for each, pose in zip(frames, poses, strict=True)
        if each and name in each.anchors
    ]
    spots = np.array([[x, y, 0, 1.0] for x in (-0.4, 0, 0.4) for y in (-0.3, 0, 0.3)])
    spots = spots[:, [0, 2, 1, 3]] if axis == 1 else spots
    drawn = np.array([each.lens.project(spots @ each.anchors[name].pose.T) for each, _ in held])
    first = np.linalg.inv(held[0][1])
    rays, eye = room().lens.rays(drawn[0]) @ first[:3, :3].T, first[:3, 3]
    level = 0 if axis == 1 else BACK_WALL
    truth = shown(
        [pose for _, pose in held], eye + rays * (level - eye[axis]) / rays[:, axis : axis + 1]
    )
    is_inside = ((truth > 0) & (truth < SIZE)).all(axis=2)
    assert is_inside.mean() > 0.5
    return np.linalg.norm(drawn - truth, axis=2)[is_inside].max()


def degrees(first, second):
    return np.degrees(np.arccos(np.clip(np.dot(first, second), -1, 1)))
