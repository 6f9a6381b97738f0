"""Face and hand anchors, with the real models, on drawn people whose points are known."""

import json
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scene.model.geometry.transforms import angles_of
from scene.tracking.people.body.faces import Faces
from scene.tracking.people.body.follower import Follower
from scene.tracking.people.body.live import LiveFollower
from scene.tracking.people.body.poses import smoothed
from tests.support import filming
from tests.support.desktop import eventually
from tests.support.media import write_clip, write_picture
from tests.support.people import hand, person, room

pytestmark = pytest.mark.usefixtures("models")
FOCAL = 512  # of the usual lens, at 640 pixels


def filmed(studio, pictures, mirror=False):
    path = (
        write_clip(studio.folder / "a.mp4", pictures)
        if len(pictures) > 1
        else write_picture(studio.folder / "a.png", pictures[0])
    )
    return {
        "background": {"file": path, "mirror": mirror},
        "size": pictures[0].shape[1::-1],
        "camera": None,
    }


def track(cli, studio, pictures, anchors, mirror=False):
    result = cli(
        "track",
        studio.write([], anchors=anchors, **filmed(studio, pictures, mirror)),
        "-o",
        "t.jsonl",
    )
    assert result.status == 0, result.err
    return [
        json.loads(line)["anchors"] for line in (studio.folder / "t.jsonl").read_text().splitlines()
    ]


def pose(found):
    return np.reshape(found["pose"], (4, 4))


def in_mirror(point, mirror):
    return (640 - point[0], point[1]) if mirror else point


@pytest.mark.parametrize("mirror", [False, True])
def test_a_faces_points_axes_and_distance(cli, studio, mirror):
    picture, _, points = person(room(), (320, 220), 900, angle=20)
    [found] = track(cli, studio, [picture], {name: {"face": name} for name in points}, mirror)
    for name, point in points.items():
        assert found[name]["point"] == pytest.approx(in_mirror(point, mirror), abs=9), name
    assert pose(found["eyes"])[2, 3] == pytest.approx(-FOCAL / 900, rel=0.08)
    pitch, yaw, roll = angles_of(pose(found["nose"])[:3, :3], (0, 0, 0))
    assert roll == pytest.approx(20 if mirror else -20, abs=2.5) and max(abs(pitch), abs(yaw)) < 12


@pytest.mark.parametrize("mirror", [False, True])
def test_two_hands_by_their_own_sides(cli, studio, mirror):
    picture, _, right = hand(room(), (170, 360), 1000, -15, "right")
    picture, _, left = hand(picture, (480, 380), 1000, 10, "left")
    sides = {"right": right, "left": left}
    anchors = {f"{side} {name}": {"hand": name, "side": side} for side in sides for name in right}
    [found] = track(cli, studio, [picture], anchors, mirror)
    for name, anchor in anchors.items():
        assert found[name]["point"] == pytest.approx(
            in_mirror(sides[anchor["side"]][anchor["hand"]], mirror), abs=18
        ), name
        toward_the_eye = -pose(found[name])[:3, 3] / np.linalg.norm(pose(found[name])[:3, 3])
        assert pose(found[name])[:3, 2] @ toward_the_eye > 0.9 and pose(found[name])[1, 1] > 0.85
    assert pose(found["left palm"])[2, 3] == pytest.approx(-FOCAL / 1000, rel=0.12)


def test_two_faces_keep_their_anchors_when_one_leaves(cli, studio):
    second = person(room(), (470, 200), 650)[0]
    both = person(second, (160, 200), 600)[0]
    anchors = {"a": {"face": "nose"}, "b": {"face": "nose"}, "chin": {"face": "chin", "number": 2}}
    frames = track(cli, studio, [both] * 3 + [room()] + [second] * 3, anchors)
    assert [sorted(each) for each in frames] == [["a", "b", "chin"]] * 3 + [[]] + [
        ["b", "chin"]
    ] * 3
    assert [frames[0][name]["point"][0] for name in anchors] == pytest.approx(
        [160, 470, 470], abs=5
    )
    assert frames[-1]["b"]["point"][0] == pytest.approx(470, abs=5)


@pytest.mark.slow
def test_a_face_that_is_hidden_for_a_moment_is_not_swapped_for_a_bystanders(cli, studio):
    bystander = person(room(), (500, 200), 520)[0]
    both = person(bystander, (160, 200), 650)[0]
    frames = track(
        cli,
        studio,
        [both] * 3 + [bystander] * 4 + [both] * 6 + [bystander] * 20,
        {"me": {"face": "nose"}},
    )
    places = [each["me"]["point"][0] if each else 0 for each in frames]
    assert places[:13] == pytest.approx([160] * 3 + [0] * 4 + [160] * 6, abs=5)
    assert places[-1] == pytest.approx(500, abs=5)


@pytest.mark.parametrize("step", [(0, -35), (0, 40), (55, 0), (-35, -35)])
def test_a_quick_face_is_not_slid_off(step):
    follower = Follower(Faces(), 1)
    [before] = follower.step(np.uint8(person(room(), (320, 220), 650)[0]))
    follower.step(np.uint8(person(room(), (320 + step[0], 220 + step[1]), 650)[0]))
    [after] = follower.shapes
    assert after.number == before.number
    assert np.abs((after.points - before.points)[:, :2] - step).mean() < 1


@pytest.mark.slow
def test_two_right_hands_beside_a_left_one_keep_their_anchors(cli, studio):
    left = hand(room(), (320, 380), 700, 0, "left")[0]
    second, _, points = hand(left, (530, 380), 700, 0, "right")
    both = hand(second, (110, 380), 700, 0, "right")[0]
    anchors = {name: {"hand": "palm", "side": "right"} for name in "ab"}
    frames = track(cli, studio, [both] * 20 + [second] * 3, anchors)
    assert [sorted(each) for each in frames] == [["a", "b"]] * 20 + [["b"]] * 3
    assert frames[-1]["b"]["point"] == pytest.approx(points["palm"], abs=18)


def test_a_misspelt_kind_is_named(cli, studio):
    assert (
        "fase is unknown; did you mean face?"
        in cli("check", studio.write([], anchors={"a": {"fase": "nose"}})).err
    )


def test_a_face_of_60_pixels_is_found_at_720p_and_none_in_a_room(cli, studio):
    anchors = {"me": {"face": "nose"}, "palm": {"hand": "palm"}}
    picture, _, points = person(room((1280, 720)), (900, 410), 60 / 0.15)
    [found] = track(cli, studio, [picture], anchors)
    assert list(found) == ["me"] and found["me"]["point"] == pytest.approx(points["nose"], abs=3)
    assert track(cli, studio, [room(), filming.artwork(1, (640, 480))], anchors) == [{}, {}]


@pytest.mark.slow
def test_a_face_is_steady_at_rest_and_does_not_trail(cli, studio):
    noise, still = np.random.default_rng(0), person(room(), (200, 200))[0]
    shifts = [0] * 14 + [12 * step for step in range(1, 9)]
    pictures = [
        np.clip(np.roll(still, each, 1) + noise.normal(0, 4, still.shape), 0, 255).astype(np.uint8)
        for each in shifts
    ]
    frames = [each["me"] for each in track(cli, studio, pictures, {"me": {"face": "nose"}})]
    turns = np.array([angles_of(pose(each)[:3, :3], (0, 0, 0)) for each in frames[3:14]])
    assert np.linalg.norm(np.diff(turns, axis=0), axis=1).mean() < 0.2
    places = np.array([each["point"][0] for each in frames]) - shifts
    assert np.ptp(places[3:14]) < 0.5 and np.ptp(places) < 3


@given(st.floats(0.01, 20), st.floats(0.1, 5))
def test_steadying_is_never_far_behind(speed, jitter):
    value = np.zeros(1)
    for step in range(1, 40):
        value = smoothed(value, np.array([speed * step]), jitter)
        assert 0 <= speed * step - value[0] <= jitter / 2 + 1e-9


def test_the_head_hides_what_is_behind_it_but_not_what_is_on_it(studio):
    picture = person(room(), (320, 220))[0]
    objects = [
        {"plane": [0.5, 0.03], "color": "lime", "anchor": "me", "position": [0, 0, -0.2]},
        {"plane": [0.05, 0.02], "color": "blue", "anchor": "chin"},
    ]
    anchors = {"me": {"face": "eyes"}, "chin": {"face": "chin"}}
    drawn = studio.draw(objects, anchors=anchors, **filmed(studio, [picture]))[..., :3]
    green = (drawn == (0, 255, 0)).all(axis=2).any(axis=0)
    assert green[200] and green[440] and not green[285:355].any()
    assert (drawn == (0, 0, 255)).all(axis=2).sum() > 0.8 * 45 * 18


@pytest.mark.parametrize("gesture", ["mouth-open", "pinch"])
def test_a_gesture_fires_its_trigger_once(studio, gesture):
    if gesture == "pinch":
        anchor, pictures = (
            {"hand": "palm"},
            [hand(room(), (300, 380), pinches=each)[0] for each in (False, True)],
        )
    else:
        anchor, pictures = (
            {"face": "nose"},
            [person(room(), (320, 200), mouth=each)[0] for each in (0, 0.04)],
        )
    lamp = {"plane": [0.04, 0.04], "color": "lime", "anchor": "a", "visible": False}
    lamp["triggers"] = [{"when": gesture, "do": "switch"}]
    footage = filmed(studio, [pictures[each] for each in (0, 0, 1, 1, 1, 0, 0, 1, 1)])
    frames = studio.frames([lamp], [0.1, 0.3, 0.4, 0.6, 0.8], anchors={"a": anchor}, **footage)
    assert [(each[..., :3] == (0, 255, 0)).all(axis=2).any() for each in frames] == [0, 1, 1, 1, 0]


def test_a_gesture_on_the_wrong_anchor_is_a_mistake(cli, studio):
    entry = {"box": [1, 1, 1], "anchor": "a", "triggers": [{"when": "pinch", "do": "hide"}]}
    result = cli("check", studio.write([entry], anchors={"a": {"face": "Left Ear"}}))
    assert result.status == 2 and "needs a hand anchor" in result.err


def test_a_stalled_model_neither_holds_the_picture_nor_trails_it():
    goes = threading.Event()

    class Stalling(Follower):
        def follow(self, rgb):
            if self.shapes:
                goes.wait()
            super().follow(rgb)

    still, _, points = person(room(), (200, 200))
    follower = LiveFollower(lambda: Stalling(Faces(), 1), lambda: None)
    try:
        eventually(lambda: follower.shapes(still))
        for shift in range(10, 101, 10):
            [shape] = follower.shapes(np.roll(still, shift, 1))
        assert shape.points[1, :2] == pytest.approx(points["nose"] + (100, 0), abs=6)
    finally:
        goes.set()
        follower.close()
