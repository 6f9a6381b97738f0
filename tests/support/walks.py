"""Generated walks through the reference room, for the page's own floor tracker."""

from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from scene.app.as_web.node_worker import node_worker
from scene.app.as_web.sensor import simulated_turns
from scene.export.scripts import classic_script
from scene.export.web.tracking import TRACKER
from scene.media.paint.patterns import placeholder_print
from scene.model.geometry.transforms import compose
from scene.model.targets import Artwork
from scene.tracking.phone.targets import prepare_targets
from tests.support.programs import need
from tests.support.reference_room import FOCAL, ReferenceRoom

FPS = 30
HEIGHT = 1.4


FLOOR = {"height": HEIGHT, "tilt": 35}
PRINT_SIZE = 0.8, 0.56


class Shot(NamedTuple):
    """One frame, with its true `room_from_camera` and its focal length in longer sides."""

    time: float
    pose: Any
    grey: Any
    focal: float


@cache
def artwork():
    image = placeholder_print(1)
    return Artwork(np.asarray(image), np.asarray(image.convert("L")), PRINT_SIZE)


@cache
def _room(size, has_print=False):
    return ReferenceRoom(size, artwork() if has_print else None)


def looking(eye, at, time=0.0):
    """Returns `room_from_camera` for a hand that sways as it points a camera."""
    x, y, z = np.subtract(at, eye)
    sway = [np.sin(a * time) + 0.3 * np.sin(b * time) for a, b in ((2.3, 11), (1.9, 9), (1.3, 7))]
    heading = compose(eye, (0, np.degrees(np.arctan2(-x, -z)) + sway[1], 0))
    tilt = compose((0, 0, 0), (np.degrees(np.arctan2(y, np.hypot(x, z))) + sway[0], 0, 0))
    return heading @ tilt @ compose((0, 0, 0), (0, 0, sway[2]))


def eased(time, start, end):
    """Goes smoothly from 0 to 1 between two times."""
    return (1 - np.cos(np.pi * np.clip((time - start) / (end - start), 0, 1))) / 2


def orbit(degrees, seconds, radius=1.7):
    """Returns a walk round the origin, as a function of time."""

    def pose(time):
        angle = np.radians(degrees) * eased(time, 0, seconds)
        eye = radius * np.sin(angle), HEIGHT + 0.015 * np.sin(11 * time), radius * np.cos(angle)
        return looking(eye, (0, 0, 0), time)

    return pose


def picture(pose, size=(640, 360), focal=0.8, number=0, has_print=False):
    """Returns the grey frame of a camera, with `focal` in longer sides."""
    # The room has one focal length in pixels, so its frame is larger or smaller.
    scale = FOCAL / (focal * max(size))
    room = _room(tuple(2 * round(side * scale / 2) for side in size), has_print)
    drawn = room.seen_from(np.linalg.inv(pose), number)
    return cv2.resize(drawn, size, interpolation=cv2.INTER_AREA if scale > 1 else cv2.INTER_LINEAR)


def with_walker(grey, pose, foot, breadth=0.55, focal=0.8):
    """Returns a frame with a patterned figure, 1.8 m tall, that stands at `foot` and faces +Z."""
    height, width = grey.shape
    blots = np.random.default_rng(0).integers(20, 235, (36, round(20 * breadth)), np.uint8)
    figure = cv2.resize(blots, None, fx=10, fy=10, interpolation=cv2.INTER_CUBIC)
    corner = np.add(foot, (-breadth / 2, 1.8 + 0.015 * np.sin(9 * foot[0]), 0))
    room_from_figure = np.array([[1 / 200, 0, 0, 0], [0, -1 / 200, 0, 0], [*corner, 1]]).T
    f = focal * max(width, height)
    lens = np.array([[f, 0, -width / 2], [0, -f, -height / 2], [0, 0, -1]])
    shown = lens @ np.linalg.inv(pose)[:3] @ room_from_figure
    return cv2.warpPerspective(
        figure, shown, (width, height), grey.copy(), 1, cv2.BORDER_TRANSPARENT
    )


def film(walk, seconds, size=(640, 360), focal=0.8, fps=FPS, has_print=False):
    poses = [(time, walk(time)) for time in np.arange(0, seconds, 1 / fps)]
    return [
        Shot(time, pose, picture(pose, size, focal, number, has_print), focal)
        for number, (time, pose) in enumerate(poses)
    ]


def sensed(shots, seed=0):
    return simulated_turns(
        [each.pose[:3, :3] for each in shots], [each.time for each in shots], seed
    )


def on_floor(pose):
    """Returns where a camera's axis meets the floor."""
    return pose[:3, 3] - pose[:3, 2] * pose[1, 3] / pose[1, 2]


def follow(shots, turns, floor=FLOOR, is_kept=None, tap=0, edits=None):
    """Returns the shipped worker's answers, and the point of a tap in the middle of one frame.

    Unless `is_kept` is None, the scene has a print. `edits` has a new floor for some frames.
    """
    need("node")
    prints = [] if is_kept is None else [{"name": "card", "size": PRINT_SIZE, "isKept": is_kept}]
    answers, point = [], None
    with node_worker(classic_script(TRACKER)) as worker:
        worker.send({"setup": {"prints": prints, "floor": floor}})
        if prints:
            data = prepare_targets({"card": artwork()})["card"]
            worker.send({"target": {"name": "card", "bytes": data}})
        for number, ((time, _, grey, _), turn) in enumerate(zip(shots, turns, strict=True)):
            if number in (edits or {}):
                worker.send({"setup": {"prints": prints, "floor": edits[number]}})
            frame = {"pixels": grey.tobytes(), "width": grey.shape[1], "height": grey.shape[0]}
            frame |= {"time": time, "turn": None if turn is None else turn.ravel().tolist()}
            worker.send({"frame": frame})
            answers.append(worker.answer())
            if number == tap and floor:
                point = on_floor(cameras(answers[-1:])[0])
                worker.send({"place": point.tolist()})
    return answers, point


def cameras(answers):
    return np.reshape([each["roomFromCamera"] for each in answers], (-1, 4, 4))


def pixels(camera_from_points, points, focal):
    """Returns where points show, from the middle of a frame whose longer side is 640."""
    local = np.asarray(points) @ camera_from_points[:3, :3].T + camera_from_points[:3, 3]
    return 640 * focal * local[..., :2] / -local[..., 2:]


def drift(shots, answers, point, tap=0):
    """Returns the pixels between the tapped point and the floor's spot that it was on, by frame."""
    spot = on_floor(shots[tap].pose)
    true = [pixels(np.linalg.inv(each.pose), spot, each.focal) for each in shots]
    poses = zip(np.linalg.inv(cameras(answers)), answers, strict=True)
    drawn = [pixels(pose, point, answer["focal"]) for pose, answer in poses]
    return np.linalg.norm(np.subtract(drawn, true), axis=1)
