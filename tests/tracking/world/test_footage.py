"""Whole footage of a room whose cameras are known, through `track` and `render`."""

import json
import runpy
import struct

import cv2
import numpy as np
import pytest

from scene.app.load.artwork import load_artwork
from scene.media.models.container import GltfFile
from scene.model.geometry.transforms import compose
from tests.conftest import ROOT
from tests.support.media import read_frames
from tests.support.reference_room import ReferenceRoom
from tests.support.rooms import (
    BACK_WALL,
    FLOOR,
    FPS,
    SIZE,
    camera,
    degrees,
    filmed,
    in_room,
    room,
    shown,
    slide,
    track,
    walk,
    with_anchors,
    write_scene,
)

WALK = walk()
DISC = {"plane": [0.3, 0.3], "color": "lime", "anchor": "ground", "rotation": [-90, 0, 0]}


@pytest.fixture(scope="module")
def pictures():
    return filmed(WALK)


@pytest.fixture(scope="module")
def solved_walk(tmp_path_factory, pictures):
    folder = tmp_path_factory.mktemp("walk")
    return folder, write_scene(folder, pictures, objects=[DISC]).read_text()


@pytest.fixture
def path(solved_walk, monkeypatch):
    """Gives the walk's scene with a cache that these tests share, so that it is solved once."""
    folder, text = solved_walk
    monkeypatch.setenv("ALPHASTAGE_CACHE", str(folder / "cache"))
    (folder / "room.yaml").write_text(text)
    return folder / "room.yaml"


def pick(frame, point):
    return [frame / FPS, *shown([WALK[frame]], [point])[0, 0].tolist()]


def with_people(pictures, first=20, second=530):
    """Draws two people with busy clothes, who cross in opposite directions."""
    clothes = cv2.resize(np.random.default_rng(1).integers(20, 235, (40, 14), np.uint8), (100, 300))
    for number, picture in enumerate(each.copy() for each in pictures):
        for left in (first + 9 * number, second - 7 * number):
            picture[60:, left : left + 100] = clothes
        yield picture


def green_middle(picture):
    y, x = np.nonzero((picture[..., 1] > 200) & (picture[..., 0] < 80))
    return np.array([x.mean(), y.mean()]) + 0.5 if len(x) else None


@pytest.mark.slow
def test_the_floor_is_found_level_at_its_height_and_stays_put(path):
    footage = track(path)
    place = in_room(footage.frames[-1], WALK[-1])
    assert slide(footage.frames, WALK) < 1 and not footage.notices()
    assert degrees(place[:3, 1], (0, 1, 0)) < 1 and abs(place[1, 3]) < 0.04
    assert footage.frames[0].lens.fov == pytest.approx(room().lens.fov, abs=1)
    assert footage.frames[0].lens.project(
        footage.frames[0].anchors["ground"].pose[:3, 3]
    ) == pytest.approx((320, 180))


@pytest.mark.slow
def test_render_draws_on_the_true_floor(path, cli):
    assert cli("render", path, "-o", "o.mov").status == 0
    first = np.linalg.inv(WALK[0])
    spot = first[:3, 3] - first[:3, 2] * first[1, 3] / first[1, 2]
    drawn = [green_middle(each) for each in read_frames("o.mov")]
    assert np.abs(drawn - shown(WALK, [spot])[:, 0]).max() < 1.5


def test_a_second_solve_comes_from_the_cache_and_is_the_same(path, cli, monkeypatch):
    assert cli("track", path, "-o", "a.jsonl").status == 0
    monkeypatch.setattr("scene.tracking.world.locator.solve_footage", None)
    assert cli("track", path, "-o", "b.jsonl").status == 0
    with open("a.jsonl") as first, open("b.jsonl") as second:  # noqa: PTH123
        lines = list(first)
        assert lines == list(second) and abs(json.loads(lines[0])["k1"]) < 0.02


def test_camera_height_is_the_scale(path):
    frames = track(with_anchors(path, ground={"plane": "floor", "camera_height": 0.7})).frames
    first, last = (
        np.linalg.inv(each.anchors["ground"].pose)[:3, 3] for each in (frames[0], frames[-1])
    )
    travel = np.linalg.norm(np.linalg.inv(WALK[0])[:3, 3] - np.linalg.inv(WALK[-1])[:3, 3])
    assert first[1] == pytest.approx(0.7) and np.linalg.norm(last - first) == pytest.approx(
        travel / 2, rel=0.03
    )


def test_a_given_tilt_is_obeyed_at_its_time(path):
    anchor = FLOOR | {"tilt": 31, "roll": 4, "time": 1}
    pose = track(with_anchors(path, ground=anchor)).frames[FPS].anchors["ground"].pose
    assert np.allclose(pose[:3, 1], compose((0, 0, 0), (-31, 0, 4))[1, :3])


def test_picks_name_the_same_spots_in_any_solve(path):
    spots = [(-0.9, 0, 0.3), (0.3, 0, 0.6), (-0.2, 0, -1.2)]
    anchor = FLOOR | {
        "through": [pick(*each) for each in zip((2, 10, 20), spots, strict=True)],
        "origin": pick(15, (0.1, 0, -0.4)),
    }
    with_anchors(path, ground=anchor)
    for lens in ({}, {"fov": room().lens.fov}):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"camera": lens}))
        place = in_room(track(path).frames[0], WALK[0])
        assert place[:3, 3] == pytest.approx((0.1, 0, -0.4), abs=0.12)
        assert degrees(place[:3, 1], (0, 1, 0)) < 2


def test_four_points_give_the_floor_and_its_scale(path):
    corners = shown(WALK[:1], [(-0.8, 0, -0.8), (0.4, 0, -0.8), (0.4, 0, 0.2), (-0.8, 0, 0.2)])[0]
    frames = track(
        with_anchors(path, ground={"plane": "floor", "points": corners.tolist(), "size": [1.2, 1]})
    ).frames
    assert slide(frames, WALK) < 2.5
    assert in_room(frames[-1], WALK[-1])[:3, 3] == pytest.approx((-0.2, 0, -0.3), abs=0.1)


@pytest.mark.parametrize("keys", [{}, {"through": [pick(12, (-0.5, 0.6, BACK_WALL))]}])
def test_a_wall_shares_the_floors_scale(path, keys):
    frames = track(with_anchors(path, ground=FLOOR, wall={"plane": "wall", **keys})).frames
    place = in_room(frames[5], WALK[5], "wall")
    assert degrees(place[:3, 2], (0, 0, 1)) < 3 and degrees(place[:3, 1], (0, 1, 0)) < 1.5
    assert place[2, 3] == pytest.approx(BACK_WALL, abs=0.2) and slide(frames, WALK, "wall", 2) < 1.5


@pytest.mark.parametrize("name", ["path.glb", "path.GLTF"])
def test_the_path_as_gltf(path, cli, tmp_path, name):
    assert cli("track", path, "-o", name).status == 0
    container = GltfFile(tmp_path / name)
    data = (tmp_path / name).read_bytes()
    document = json.loads(
        data[20 : 20 + struct.unpack_from("<I", data, 12)[0]] if name.endswith("glb") else data
    )
    samplers = document["animations"][0]["samplers"]
    places, (x, y, z, w) = (
        container.accessor(samplers[0]["output"]),
        container.accessor(samplers[1]["output"])[-1],
    )
    last = np.linalg.inv(track(path).frames[-1].anchors["ground"].pose)
    assert container.accessor(samplers[0]["input"]).ravel() == pytest.approx(
        np.arange(len(WALK)) / FPS, abs=1e-3
    )
    assert places[-1] == pytest.approx(last[:3, 3], abs=1e-5)
    assert (2 * (x * z + y * w), 2 * (y * z - x * w)) == pytest.approx(last[:2, 2], abs=1e-5)
    assert np.degrees(document["cameras"][0]["perspective"]["yfov"]) == pytest.approx(
        room().lens.fov, abs=1
    )


@pytest.mark.slow
def test_people_crossing_do_not_move_the_floor(tmp_path, pictures):
    frames = track(write_scene(tmp_path, list(with_people(pictures)))).frames
    assert all(each.anchors for each in frames) and slide(frames, WALK) < 2


@pytest.mark.slow
def test_a_pan_with_people_keeps_the_camera_in_one_place(tmp_path):
    poses = [camera((0, 1.4, 3), (-15 + np.sin(at / 3), at - 12, 0)) for at in range(24)]
    frames = track(write_scene(tmp_path, list(with_people(filmed(poses))))).frames
    centres = [np.linalg.inv(each.anchors["ground"].pose)[:3, 3] for each in frames]
    assert slide(frames, poses) < 1 and np.ptp(centres, axis=0).max() < 1e-6


@pytest.mark.slow
def test_a_blackout_is_named_and_hidden_and_the_floor_comes_back(tmp_path, pictures, cli):
    dark = [each * 0 if 12 <= at < 18 else each for at, each in enumerate(pictures)]
    path = write_scene(tmp_path, dark, objects=[DISC])
    result = cli("render", path, "-o", "o.mov")
    assert "from 0.80 to 1.20 s the picture shows too little detail" in result.err
    assert [green_middle(each) is None for each in read_frames("o.mov")] == [
        12 <= at < 18 for at in range(24)
    ]
    assert slide(track(path).frames, WALK) < 1.5


@pytest.mark.slow
def test_a_cut_starts_a_new_shot(tmp_path, pictures):
    other = [camera((0, 1.4, 4 + at / 25), (-25, -80 - at / 2, 0)) for at in range(20)]
    footage = track(write_scene(tmp_path, pictures + filmed(other)))
    assert slide(footage.frames[:24], WALK) < 1.5 and slide(footage.frames[24:], other) < 2.5
    assert sum("a new shot starts at 1.60 s" in each.message for each in footage.notices()) == 1


@pytest.mark.slow
@pytest.mark.parametrize("on_a_tripod", [True, False])
def test_a_zoom_is_named_and_hidden(tmp_path, on_a_tripod):
    poses = walk(48, -0.4) if not on_a_tripod else WALK[:1] * 48
    zooms = 1.5 ** np.clip((np.arange(48) - 16) / 14, 0, 1)
    zoomed = [
        cv2.warpAffine(each, cv2.getRotationMatrix2D((319.5, 179.5), 0, zoom), SIZE)
        for each, zoom in zip(filmed(poses), zooms, strict=True)
    ]
    footage = track(write_scene(tmp_path, zoomed))
    assert not any(each.anchors for each in footage.frames[20:27])
    assert "the lens zooms" in footage.notices()[0].message
    assert footage.frames[3].anchors and footage.frames[-3].anchors


def test_a_blank_wall_is_named_and_hidden(tmp_path):
    random = np.random.default_rng(0)
    blank = [np.uint8(180 + at + random.normal(0, 1.5, SIZE[::-1])) for at in range(15)]
    footage = track(write_scene(tmp_path, blank))
    assert not any(each.anchors for each in footage.frames)
    assert "from 0.00 to 1.00 s" in footage.notices()[0].message


@pytest.mark.parametrize("case", ["people", "presenter", "fade", "told"])
def test_a_still_camera_is_placed_by_its_numbers(tmp_path, pictures, case):
    still = filmed(WALK[:1] * 20)
    footage = {
        "people": list(with_people(still)),
        "presenter": list(with_people([still[0] * 0 + 150] * 20, 230, 330)),
        "fade": [np.uint8(each * min(at / 8, 1)) for at, each in enumerate(still)],
        "told": pictures,
    }[case]
    anchor = FLOOR | {"distance": 4} | ({"still": True} if case == "told" else {})
    for each in track(write_scene(tmp_path, footage, {"ground": anchor})).frames:
        assert np.allclose(each.anchors["ground"].pose, compose((0, -1.4, -4)))


@pytest.mark.slow
def test_a_print_gives_the_scale_and_its_objects_stay_when_it_leaves(tmp_path, cli):
    card = ROOT / "assets/card.jpg"
    with_card = ReferenceRoom(SIZE, load_artwork(card, 0.8, False))
    poses = [camera((at / 22, 2, 1.7), (-50, 3 * np.sin(at / 4), 0)) for at in range(44)]
    anchors = {
        "card": {"image": str(card), "width": 0.8, "hide_when_lost": False},
        "ground": {"plane": "floor"},
    }
    disc = DISC | {
        "anchor": "card",
        "rotation": [0, 0, 0],
        "position": [1.6, 0, 0],
        "plane": [0.1, 0.1],
    }
    path = write_scene(tmp_path, filmed(poses, with_card), anchors, [disc])
    frames = track(path).frames
    assert "card" in frames[0].anchors and "card" not in frames[-1].anchors
    assert np.linalg.inv(frames[0].anchors["ground"].pose)[1, 3] == pytest.approx(2, rel=0.04)
    assert cli("render", path, "-o", "o.mov").status == 0
    assert green_middle(read_frames("o.mov")[-1]) == pytest.approx(
        shown(poses[-1:], [(1.6, 0, 0)])[0, 0], abs=5
    )


@pytest.mark.slow
def test_real_footage(corpus, tmp_path):
    clip = corpus / "world/kitchen_a.mp4"
    (path := tmp_path / "s.yaml").write_text(
        json.dumps({"background": str(clip), "anchors": {"ground": FLOOR}})
    )
    frames = track(path).frames
    solve = {
        "poses": [np.linalg.inv(each.anchors["ground"].pose).ravel() for each in frames],
        "fov": frames[0].lens.fov,
        "k1": frames[0].lens.distortion[0],
        "plane": {"normal": [0, 1, 0], "point": [0, 0, 0]},
    }
    score = runpy.run_path(str(corpus / "world/score.py"))["score"]
    scores = score(json.loads(clip.with_suffix(".json").read_text()), solve)
    assert (
        scores["slide"] < 1.2
        and abs(scores["fov"]) < 1.5
        and scores["up"] < 2
        and scores["height"] < 5
    )
