"""`track`, against poses that are known exactly."""

import json

import cv2
import numpy as np
import pytest

from .filming import FOV, artwork, card_scene, corners, film, marker_print, pose, waving
from .media import solid, write_picture

CARD = artwork(1)


@pytest.fixture
def track(cli, tmp_path):
    def run(path):
        result = cli("track", path, "-o", "t.jsonl")
        assert result.status == 0, result.err
        return [json.loads(line) for line in (tmp_path / "t.jsonl").read_text().splitlines()]

    return run


def error(line, truth, name="card"):
    return np.sqrt(((np.array(line["anchors"][name]["corners"]) - truth) ** 2).sum(axis=1).mean())


def tilt_error(line, placement, name="card"):
    normal = np.reshape(line["anchors"][name]["pose"], (4, 4))[:3, 2]
    return np.degrees(np.arccos(min(normal @ placement[:3, 2], 1)))


@pytest.mark.parametrize(("fov", "size"), [(38, (480, 360)), (75, (360, 480))])
def test_corners_pose_and_lens_with_nothing_given(track, tmp_path, fov, size):
    poses = [waving(step, 0.5 if fov < 50 else 0.3) for step in range(16)]
    lines = track(
        card_scene(tmp_path, [film([(CARD, 0.2, p)], n, size, fov) for n, p in enumerate(poses)])
    )
    assert [(line["frame"], line["time"]) for line in lines] == [(n, n / 10) for n in range(16)]
    assert lines[0]["fov"] == pytest.approx(fov, abs=1)
    for line, placement in zip(lines, poses, strict=True):
        assert error(line, corners(placement, 0.2, 0.15, fov=fov, size=size)) < 0.3
        assert np.allclose(
            np.reshape(line["anchors"]["card"]["pose"], (4, 4)), placement, atol=0.012
        )


def test_it_is_still_at_rest(track, tmp_path):
    lines = track(card_scene(tmp_path, [film([(CARD, 0.2, waving(0))], n) for n in range(12)]))
    assert np.std([line["anchors"]["card"]["corners"] for line in lines], axis=0).max() < 0.05


@pytest.mark.parametrize("turn", [(-35, 15, 0), (0, 0, 0)])
def test_a_target_that_recedes_or_faces_the_camera_does_not_flip(track, tmp_path, turn):
    poses = [pose((0.02, 0, -distance), turn) for distance in np.geomspace(0.5, 2.2, 30)]
    frames = [film([(CARD, 0.2, p)], n) for n, p in enumerate(poses)]
    lines = track(card_scene(tmp_path, frames, camera={"fov": FOV}))
    assert max(map(tilt_error, lines, poses)) < 12


def test_glare_and_a_hand_do_not_move_it(track, tmp_path):
    frames = [film([(CARD, 0.2, waving(n))], n) for n in range(12)]
    y, x = np.mgrid[:360, :480]
    for number, frame in enumerate(frames):
        frame += 230 * np.exp(-((x - 280) ** 2 + (y - 150) ** 2) / 1500)[..., None]
        frame[170:, : 150 + 8 * number] = 190, 140, 120
    lines = track(card_scene(tmp_path, [np.minimum(frame, 255) for frame in frames]))
    assert max(error(line, corners(waving(n), 0.2, 0.15)) for n, line in enumerate(lines)) < 1


def test_an_anchor_is_absent_exactly_while_it_is_gone(track, tmp_path):
    places = [waving(0, x=-0.1)] * 3 + [None] * 14 + [waving(9, x=0.12)] * 6
    frames = [
        film([(CARD, 0.2, place)] if place is not None else [(artwork(2), 0.2, waving(0))])
        for place in places
    ]
    assert [bool(line["anchors"]) for line in track(card_scene(tmp_path, frames))] == [
        p is not None for p in places
    ]


def test_pictures_and_markers_together(track, tmp_path):
    places = {
        name: pose((x, y, -0.55), (-25, 15, 10))
        for name, x, y in (
            ("card", -0.15, 0.1),
            ("b", 0.15, 0.1),
            ("aruco", -0.12, -0.13),
            ("april", 0.12, -0.13),
        )
    }
    prints = [
        (CARD, 0.2, places["card"]),
        (artwork(2), 0.2, places["b"]),
        (marker_print(cv2.aruco.DICT_6X6_250, 23), 0.125, places["aruco"]),
        (marker_print(cv2.aruco.DICT_APRILTAG_36h11, 5), 0.125, places["april"]),
    ]
    anchors = {
        "card": {"image": "card.png", "width": 0.2},
        "b": {"image": write_picture(tmp_path / "b.png", artwork(2)), "width": 0.2},
        "aruco": {"marker": 23, "width": 0.1},
        "april": {"marker": 5, "dictionary": "APRILTAG_36h11", "width": 0.1},
        "other": {"marker": 24, "width": 0.1},
    }
    for line in track(card_scene(tmp_path, [film(prints, n) for n in range(3)], anchors=anchors)):
        assert line["anchors"].keys() == places.keys()
        for name, place in places.items():
            size = (0.2, 0.15) if name in ("card", "b") else (0.1, 0.1)
            assert (
                error(line, corners(place, *size), name) < 0.4 and tilt_error(line, place, name) < 3
            )


@pytest.mark.parametrize("kind", ["picture", "marker"])
@pytest.mark.parametrize("mirrored_by", ["the camera", "the scene"])
def test_a_mirrored_view(track, tmp_path, mirrored_by, kind):
    picture, width = (
        (CARD, 0.2) if kind == "picture" else (marker_print(cv2.aruco.DICT_6X6_250, 7), 0.25)
    )
    frames = [film([(picture, width, waving(n))], n) for n in range(3)]
    keys = {} if kind == "picture" else {"anchors": {"card": {"marker": 7, "width": 0.2}}}
    if mirrored_by == "the scene":
        path = card_scene(tmp_path, frames, background={"file": "take.mp4", "mirror": True}, **keys)
    else:
        path = card_scene(tmp_path, [frame[:, ::-1] for frame in frames], **keys)
    line = track(path)[2]
    assert (
        error(
            line, corners(waving(2), 0.2, 0.15 if kind == "picture" else 0.2) * (-1, 1) + (480, 0)
        )
        < 0.5
    )
    assert tilt_error(line, np.diag([-1, 1, 1, 1]) @ waving(2)) < 3


@pytest.mark.parametrize(
    ("anchor", "objects", "words"),
    [
        ({"image": "blank.png"}, [], "blank"),
        ({"image": "tiny.png"}, [], "too small"),
        ({"image": None, "marker": 3, "dictionary": "6x6_25"}, [], "did you mean 6x6_250?"),
        ({"image": None, "marker": 250}, [], "use 0 to 249"),
        ({}, [{"image": "card.png", "anchor": "crad"}], "did you mean card?"),
        (
            {"image": None, "plane": "floor", "points": [[0, 0], [9, 9], [9, 0], [0, 9]]},
            [],
            "clockwise",
        ),
    ],
)
def test_bad_anchors(cli, tmp_path, anchor, objects, words):
    write_picture(tmp_path / "blank.png", solid((250, 250, 250), (500, 500)))
    write_picture(tmp_path / "tiny.png", artwork(1, (20, 20)))
    result = cli("check", card_scene(tmp_path, [film([])], objects, anchor))
    assert result.status == 2 and words in result.err and result.err.count("\n") == 1
