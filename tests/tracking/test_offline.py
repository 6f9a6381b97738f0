"""`track`, against poses that are known exactly."""

import json

import cv2
import numpy as np
import pytest

from scene.model.geometry.lens import Lens
from scene.model.schema import Anchor, PictureAnchor
from scene.model.schema.fields import File
from scene.tracking.locators import LOCATORS
from scene.tracking.planar.markers import Marker
from tests.support.filming import (
    FOV,
    SIZE,
    artwork,
    business_card,
    card_scene,
    corners,
    error,
    film,
    marker_print,
    pose,
    waving,
)
from tests.support.media import solid, write_picture

CARD = artwork(1)


def tilt_error(line, placement, name="card"):
    normal = np.reshape(line["anchors"][name]["pose"], (4, 4))[:3, 2]
    return np.degrees(np.arccos(min(normal @ placement[:3, 2], 1)))


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize("turn", [(-35, 15, 0), (0, 0, 0)])
def test_a_target_that_recedes_or_faces_the_camera_does_not_flip(track, tmp_path, turn):
    poses = [pose((0.02, 0, -distance), turn) for distance in np.geomspace(0.5, 2.2, 30)]
    frames = [film([(CARD, 0.2, p)], n) for n, p in enumerate(poses)]
    lines = track(card_scene(tmp_path, frames, camera={"fov": FOV}))
    assert max(map(tilt_error, lines, poses)) < 12


@pytest.mark.slow
def test_glare_and_a_hand_do_not_move_it(track, tmp_path):
    frames = [film([(CARD, 0.2, waving(n))], n) for n in range(12)]
    y, x = np.mgrid[:360, :480]
    for number, frame in enumerate(frames):
        frame += 230 * np.exp(-((x - 280) ** 2 + (y - 150) ** 2) / 1500)[..., None]
        frame[170:, : 150 + 8 * number] = 190, 140, 120
    lines = track(card_scene(tmp_path, [np.minimum(frame, 255) for frame in frames]))
    assert max(error(line, corners(waving(n), 0.2, 0.15)) for n, line in enumerate(lines)) < 1


@pytest.mark.slow
def test_an_anchor_is_absent_exactly_while_it_is_gone(track, tmp_path):
    places = [waving(0, x=-0.1)] * 3 + [None] * 14 + [waving(9, x=0.12)] * 6
    frames = [
        film([(CARD, 0.2, place)] if place is not None else [(artwork(2), 0.2, waving(0))])
        for place in places
    ]
    assert [bool(line["anchors"]) for line in track(card_scene(tmp_path, frames))] == [
        p is not None for p in places
    ]


def series(folder, shared, **seeds):
    return {
        name: {
            "image": write_picture(folder / f"{name}.png", business_card(seed, shared)),
            "width": 0.2,
        }
        for name, seed in seeds.items()
    }


@pytest.mark.slow
@pytest.mark.parametrize(("shared", "distance"), [(1, 0.3), (1, 0.5), (2, 0.4)])
def test_another_card_of_the_series_is_neither_found_nor_followed(
    track, tmp_path, shared, distance
):
    seeds = [2, 2, 1, 1, 3, 3]
    frames = [
        film([(business_card(seed, shared), 0.2, waving(n, distance))], n)
        for n, seed in enumerate(seeds)
    ]
    lines = track(card_scene(tmp_path, frames, anchors=series(tmp_path, shared, jane=1)))
    assert [bool(line["anchors"]) for line in lines] == [seed == 1 for seed in seeds]


@pytest.mark.slow
@pytest.mark.parametrize("shared", [1, 5])
def test_one_print_satisfies_one_anchor(track, tmp_path, shared):
    shown = ["bob"] * 3 + ["jane"] * 6
    cards = {"jane": business_card(1, shared), "bob": business_card(2, shared)}
    frames = [film([(cards[name], 0.2, waving(n, 0.35))], n) for n, name in enumerate(shown)]
    lines = track(card_scene(tmp_path, frames, anchors=series(tmp_path, shared, jane=1, bob=2)))
    assert [list(line["anchors"]) for line in lines] == [[name] for name in shown]


@pytest.mark.slow
def test_overlapping_cards_of_a_series_and_twin_anchors_are_all_seen(track, tmp_path):
    places = {
        "jane": pose((-0.06, 0.04, -0.4), (-20, 10, 0)),
        "bob": pose((0.06, -0.04, -0.4), (-20, 10, 0)),
    }
    prints = [(business_card(1), 0.2, places["jane"]), (business_card(2), 0.2, places["bob"])]
    anchors = series(tmp_path, 1, jane=1, bob=2, twin=2)
    for line in track(card_scene(tmp_path, [film(prints, n) for n in range(3)], anchors=anchors)):
        for name, place in (places | {"twin": places["bob"]}).items():
            assert error(line, corners(place, 0.2, 0.14), name) < 1


@pytest.mark.parametrize("hidden_by", ["a hand", "the frame's edge"])
def test_half_a_card_of_text_is_enough(track, tmp_path, hidden_by):
    poses = [waving(n, 0.35, x=0 if hidden_by == "a hand" else 0.22) for n in range(5)]
    frames = [film([(business_card(1), 0.2, place)], n) for n, place in enumerate(poses)]
    for frame in frames if hidden_by == "a hand" else []:
        frame[170:] = 190, 140, 120
    anchors = series(tmp_path, 1, jane=1)
    lines = track(card_scene(tmp_path, frames, anchors=anchors, camera={"fov": FOV}))
    for line, place in zip(lines, poses, strict=True):
        assert error(line, corners(place, 0.2, 0.14), "jane") < 1


def test_a_marker_is_measured_at_the_same_points_every_time():
    """A marker's corners tie, so any rounding that depends on memory addresses reorders them."""
    ballast, orders = [], set()
    for size in range(1, 25):
        ballast.append(np.empty(1000 * size + 4 * size, np.uint8))
        template = Marker("aruco_original", 101).template
        orders.add(b"".join(template.points(0.5**level).tobytes() for level in range(4)))
    assert len(orders) == 1


def test_small_imperfect_markers_leave_the_lens_near_the_usual(cli, tmp_path):
    """The markers are printed a little out of square, which a wrong lens would partly explain."""
    prints = [
        (
            cv2.resize(marker_print(cv2.aruco.DICT_6X6_250, n), (320, 328)),
            0.06,
            pose((x, y, -0.45), (-12, 5, 0)),
        )
        for n, (x, y) in enumerate([(-0.1, 0.06), (0.1, 0.06), (-0.1, -0.06), (0.1, -0.06)])
    ]
    anchors = {f"m{n}": {"marker": n, "width": 0.048} for n in range(4)}
    frames = [film(prints, n) for n in range(6)]
    result = cli("track", card_scene(tmp_path, frames, anchors=anchors), "-o", "t.jsonl")
    line = json.loads((tmp_path / "t.jsonl").read_text().splitlines()[0])
    assert line["anchors"].keys() == anchors.keys() and "an estimate" in result.out
    assert line["fov"] == pytest.approx(Lens.ideal(SIZE).fov, abs=5)
    given = card_scene(tmp_path, frames, anchors=anchors, camera={"fov": FOV})
    assert "52.0 degrees high." in cli("track", given, "-o", "t.jsonl").out


@pytest.mark.slow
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


def test_a_new_kind_of_anchor_says_where_its_artwork_is(track, tmp_path, monkeypatch):
    monkeypatch.setattr(Anchor, "kinds", dict(Anchor.kinds))

    class PosterAnchor(Anchor):
        key = "poster"
        poster: File

        @property
        def printed(self):
            return self.poster

    monkeypatch.setitem(LOCATORS, PosterAnchor, LOCATORS[PictureAnchor])
    path = card_scene(tmp_path, [film([(CARD, 0.2, waving(0))])] * 2)
    path.write_text(path.read_text().replace('"image"', '"poster"'))
    assert error(track(path)[0], corners(waving(0), 0.2, 0.15)) < 0.5
