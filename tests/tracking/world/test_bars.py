"""Bars round the picture, and plain things at its edge that are not bars."""

import json
from contextlib import closing
from functools import cache

import cv2
import numpy as np
import pytest

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import compose
from scene.model.schema import PlaneAnchor
from scene.model.targets import Located, Tracked, outline_of
from scene.tracking.locator import Setup
from scene.tracking.world.bars import WHOLE, BarSurvey
from scene.tracking.world.floor.prints import with_lens
from scene.tracking.world.live import LiveWorld
from tests.support.desktop import eventually
from tests.support.reference_room import ReferenceRoom, stroll
from tests.support.rooms import FLOOR, degrees, filmed, in_room, room, track, walk, write_scene

WALK = walk()


@cache
def pictures():
    return filmed(WALK)


def framed(picture, box, level, size=(640, 360)):
    """Returns the middle of a picture in a box, on a ground of this grey level."""
    left, top, right, bottom = box
    x, y = (640 - right + left) // 2, (360 - bottom + top) // 2
    whole = np.full(size[::-1], level, np.uint8)
    whole[top:bottom, left:right] = picture[y : y + bottom - top, x : x + right - left]
    return whole


def surveyed(frames):
    survey = BarSurvey()
    list(survey.until_bars(frames))
    return [(np.multiply(box, (640, 360) * 2).round().tolist(), n) for box, n in survey.runs()]


@pytest.mark.parametrize(
    ("box", "level"),
    [
        ((218, 0, 422, 360), 0),
        ((0, 46, 640, 314), 255),
        ((100, 40, 500, 300), 70),
        ((0, 70, 640, 360), 235),
    ],
)
def test_noisy_bars_with_a_logo_and_a_caption_are_found(box, level):
    frames = [framed(each, box, level) for each in pictures()[:14]]
    for number, frame in enumerate(frames):
        cv2.rectangle(frame, (6, 6), (70, 30), 150, -1)
        cv2.putText(frame, f"Caption number {number}", (200, 345), 0, 0.9, 255 - level, 2)
        frame[:] = cv2.imdecode(cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 60])[1], 0)
    assert surveyed(frames) == [(pytest.approx(box, abs=1), 14)]


def test_bars_within_bars_and_bars_in_one_shot_only():
    inner = [framed(each, (0, 50, 640, 310), 0) for each in pictures()]
    frames = [*pictures()[:7], *(framed(each, (90, 0, 550, 360), 255) for each in inner)]
    assert surveyed(frames + pictures()[:5]) == [
        ([0, 0, 640, 360], 7),
        ([90, 50, 550, 310], 24),
        ([0, 0, 640, 360], 5),
    ]


@pytest.mark.slow
def test_a_wall_whose_foot_stands_still_for_a_moment_is_no_bar():
    room = ReferenceRoom((540, 960))
    frames = (room.seen_from(stroll(number), number) for number in range(80, 124))
    shrunk = [cv2.resize(each, (360, 640), interpolation=cv2.INTER_AREA) for each in frames]
    assert surveyed(shrunk) == [([0, 0, 640, 360], 44)]


@pytest.mark.parametrize("sway", [0, 1])
def test_a_plain_sky_is_no_bar(sway):
    frames = []
    for number in range(20):
        frame = np.roll(pictures()[0], 5 * number, axis=1)
        frame[:100] = 220
        frames.append(np.roll(frame, sway * number, axis=0)[20:])
    survey = BarSurvey()
    assert len(list(survey.until_bars(frames))) == 20 and survey.runs() == [(WHOLE, 20)]


@pytest.mark.slow
def test_footage_in_uneven_bars_has_the_floor_and_lens_of_the_bare_picture(tmp_path):
    size, focal = (1100, 600), room().lens.focal[1]
    frames = [framed(each, (60, 200, 700, 560), 255, size) for each in pictures()]
    footage = track(write_scene(tmp_path, frames))
    place, line = in_room(footage.frames[-1], WALK[-1]), json.loads(next(footage.json_lines()))
    assert degrees(place[:3, 1], (0, 1, 0)) < 1 and abs(place[1, 3]) < 0.04
    assert line["fov"] == pytest.approx(np.degrees(2 * np.arctan(300 / focal)), abs=1.5)
    assert line["center"] == pytest.approx((380, 380), abs=2) and not footage.notices()


def test_a_still_camera_in_bars_has_the_usual_lens_of_the_bare_picture(tmp_path):
    frames = [framed(pictures()[0], (218, 0, 422, 360), 0)] * 6
    lens = track(write_scene(tmp_path, frames)).frames[0].lens
    assert lens.fov == pytest.approx(Lens.ideal((204, 360)).fov)


@pytest.mark.slow
def test_a_webcam_in_bars_is_followed():
    poses, lens = walk(80, 0, 70), Lens.ideal((1000, 600))
    with closing(LiveWorld(Setup({"ground": PlaneAnchor(**FLOOR)}, {}, lens))) as world:
        for picture in filmed(poses):
            whole = framed(picture, (180, 120, 820, 480), 0, lens.size)
            small = cv2.resize(whole, (640, 384), interpolation=cv2.INTER_AREA)
            tracked = world.locate(small, Tracked(lens))
            eventually(lambda: not world._is_busy or world._done)
    assert degrees(in_room(tracked, poses[-1])[:3, 1], (0, 1, 0)) < 4.5
    assert tracked.lens.focal[1] == pytest.approx(room().lens.focal[1], rel=0.1)


def test_a_print_keeps_its_pixels_under_a_lens_with_another_centre():
    old, new = Lens.ideal((640, 360)), Lens((640, 360), (400, 400), (250, 220))
    located = Located(compose((0.1, 0.05, -1), (-40, 20, 5)), outline_of((0.3, 0.2)))
    assert with_lens(located, old, new).corners(new) == pytest.approx(located.corners(old))
