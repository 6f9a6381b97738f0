"""What is drawn on anchors, and when."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image

import scene
from scene.app.live.view_modes import ViewModes
from scene.app.load.loader import load_project
from scene.model.geometry.calibration import read_calibration
from tests.support.filming import (
    FOV,
    SIZE,
    artwork,
    card_scene,
    corners,
    film,
    pose,
    project,
    waving,
)
from tests.support.media import barcode, read_barcode, solid, write_clip, write_picture

CARD = artwork(1)
FACING = pose((0, 0, -0.35), (0, 0, 0))


def pure(picture):
    return (picture[..., 0] > 240) & (picture[..., 1] < 15) & (picture[..., 2] > 240)


def mask_of(points, size=SIZE):
    mask = np.zeros((size[1] * 8, size[0] * 8), np.uint8)
    cv2.fillPoly(mask, [np.rint(np.asarray(points) * 8 - 0.5).astype(np.int32)], 255)
    return cv2.resize(mask, size, interpolation=cv2.INTER_AREA)


def assert_covers(picture, points, size=SIZE):
    mask = mask_of(points, size)
    assert pure(picture)[cv2.erode(mask, np.ones((3, 3))) == 255].all()
    assert not pure(picture)[mask < 100].any()


@pytest.fixture
def magenta(tmp_path):
    return write_picture(tmp_path / "magenta.png", solid((255, 0, 255), (40, 30)))


def frames_of(path, times, **keys):
    with scene.load(path, **keys) as renderer:
        return [renderer.frame(time) for time in times]


@pytest.mark.slow
def test_quads_lie_on_the_print_and_stand_out_of_it(tmp_path, magenta):
    frames = [film([(CARD, 0.2, waving(n))], n) for n in range(8)]
    lying = card_scene(tmp_path, frames, [{"image": magenta, "anchor": "card"}])
    for number, picture in zip((0, 7), frames_of(lying, (0, 0.7)), strict=True):
        assert_covers(picture, corners(waving(number), 0.2, 0.15))
    cropped = frames_of(lying, [0], size=(360, 360))[0]
    assert_covers(cropped, corners(waving(0), 0.2, 0.15) - (60, 0), (360, 360))
    entry = {
        "image": magenta,
        "anchor": "card",
        "size": [0.1, 0.1],
        "rotation": [90, 0, 0],
        "position": [0, 0, 0.05],
    }
    outline = project([[-0.05, 0, 0.1], [0.05, 0, 0.1], [0.05, 0, 0], [-0.05, 0, 0]], waving(3))
    assert_covers(frames_of(card_scene(tmp_path, frames, [entry]), [0.3])[0], outline)


def test_a_quad_as_large_as_the_artwork_covers_a_stretched_print(tmp_path, magenta):
    frames = [film([(cv2.resize(CARD, (320, 264)), 0.2, waving(0))])]
    path = card_scene(tmp_path, frames, [{"image": magenta, "anchor": "card"}])
    assert_covers(frames_of(path, [0])[0], corners(waving(0), 0.2, 0.165))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("anchor", "expected"),
    [
        ({}, [None, 0, 4, 6, None, 11]),
        ({"replay": True}, [None, 0, 4, 6, None, 1]),
        ({"pause_when_lost": False, "hide_when_lost": False}, [None, 0, 4, 6, 12, 15]),
        ({"wait": False, "grace": 0}, [None, 3, None, 8, None, 10]),
    ],
)
def test_objects_wait_ride_out_a_dropout_and_pause(tmp_path, anchor, expected):
    seen = [int(mark) for mark in "00011110110000000111"]
    clip = write_clip(tmp_path / "count.mp4", [barcode(n) for n in range(40)])
    entry = {"video": clip, "alpha": "opaque", "anchor": "card", "width": 1}
    path = card_scene(
        tmp_path, [film([(CARD, 0.2, FACING)] * is_seen) for is_seen in seen], [entry], anchor
    )
    scene_data = json.loads(path.read_text())
    scene_data["camera"] = {"fov": FOV}
    scene_data["objects"][0]["size"] = [0.35 * 2 * np.tan(np.radians(FOV / 2)) * 4 / 3, 1]
    del scene_data["objects"][0]["width"]
    path.write_text(json.dumps(scene_data))
    pictures = frames_of(path, [0.25, 0.35, 0.75, 0.95, 1.55, 1.85])
    assert [read_barcode(p) if p[5, -5, :3].max() < 5 else None for p in pictures] == expected


def test_over_a_colour_anchors_rest_at_the_origin(studio, magenta):
    anchors = {"tag": {"marker": 1, "width": 0.5}}
    picture = studio.draw([{"image": magenta, "anchor": "tag"}], anchors=anchors)
    assert pure(picture).sum() == 32 * 24 and pure(picture)[20:44, 32:64].all()


def test_a_render_says_when_an_anchor_is_never_found(cli, tmp_path, magenta):
    result = cli(
        "render",
        card_scene(tmp_path, [film([])] * 2, [{"image": magenta, "anchor": "card"}]),
        "-o",
        "o.png",
    )
    assert result.status == 0 and "card was never found" in result.err
    assert not pure(np.asarray(Image.open("o.png"))).any()


@pytest.mark.parametrize("by", ["height", "points and size", "points and width"])
def test_a_figure_stands_on_the_floor_at_true_size(tmp_path, magenta, by):
    camera = pose((0, 1.4, 4), (-15, 0, 0))
    turn = pose((0, 0, 0), (0, 0 if by == "height" else 30, 0))
    floor = np.linalg.inv(camera) @ turn
    rug = project([[-1, 0, -0.75], [1, 0, -0.75], [1, 0, 0.75], [-1, 0, 0.75]], floor).tolist()
    anchor = {
        "height": {"camera_height": 1.4, "tilt": 15, "distance": 4},
        "points and size": {"points": rug, "size": [2, 1.5]},
        "points and width": {"points": rug, "width": 2},
    }[by]
    data = {
        "background": str(write_picture(tmp_path / "room.png", film([]))),
        "camera": {"fov": FOV} if by == "height" else {},
        "anchors": {"floor": {"plane": "floor", **anchor}},
        "objects": [
            {"image": str(magenta), "anchor": "floor", "size": [0.5, 1.7], "position": [0, 0.85, 0]}
        ],
    }
    (tmp_path / "s.yaml").write_text(json.dumps(data))
    figure = project([[-0.25, 1.7, 0], [0.25, 1.7, 0], [0.25, 0, 0], [-0.25, 0, 0]], floor)
    assert_covers(frames_of(tmp_path / "s.yaml", [0])[0], figure)


MATRIX = np.array([[370.0, 0, 245], [0, 370, 176], [0, 0, 1]])
BARREL = np.array([-0.25, 0.06, 0, 0, 0])


def distorted(frame):
    """An ideal picture as the lens of MATRIX and BARREL would show it."""
    pixels = np.dstack(np.meshgrid(np.arange(480.0), np.arange(360.0))).reshape(-1, 1, 2)
    rays = cv2.undistortPoints(pixels, MATRIX, BARREL).reshape(360, 480, 2)
    focal = 180 / np.tan(np.radians(FOV / 2))
    return cv2.remap(
        frame.astype("f4"), (rays * focal + (239.5, 179.5)).astype("f4"), None, cv2.INTER_LINEAR
    )


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
def test_with_opencvs_calibration_the_overlay_bends_with_the_lens(tmp_path, magenta, suffix):
    storage = cv2.FileStorage(str(tmp_path / f"lens.{suffix}"), cv2.FILE_STORAGE_WRITE)
    for key, value in {
        "image_width": 480,
        "image_height": 360,
        "camera_matrix": MATRIX,
        "distortion_coefficients": BARREL[None],
    }.items():
        storage.write(key, value)
    storage.release()
    place = pose((0.05, 0.03, -0.27), (-15, 10, 0))
    frames = [distorted(film([(CARD, 0.2, place)]))]
    path = card_scene(
        tmp_path,
        frames,
        [{"image": magenta, "anchor": "card"}],
        camera={"calibration": f"lens.{suffix}"},
    )
    mask = distorted(mask_of(corners(place, 0.2, 0.15)))
    drawn = pure(frames_of(path, [0])[0])
    assert drawn[cv2.erode(mask, np.ones((3, 3))) > 254].all() and not drawn[mask < 60].any()


@pytest.mark.slow
def test_calibrate_recovers_the_lens_and_refuses_another_aspect(cli, tmp_path):
    board = np.kron(
        np.pad(np.indices((7, 10)).sum(axis=0) % 2, 1, constant_values=1), np.full((40, 40), 255)
    )
    board = cv2.cvtColor(board.astype("u1"), cv2.COLOR_GRAY2RGB)
    rng = np.random.default_rng(3)
    (tmp_path / "照片").mkdir()
    for number in range(12):
        place = pose((*rng.uniform(-1, 1, 2) * (0.09, 0.05), -0.4), rng.uniform(-30, 30, 3))
        write_picture(tmp_path / "照片" / f"{number}.PNG", distorted(film([(board, 0.24, place)])))
    assert cli("calibrate", "照片", "-o", "lens.yml").status == 0
    lens = read_calibration(tmp_path / "lens.yml")
    assert np.allclose([*lens.focal, *lens.centre], [370, 370, 245.5, 176.5], atol=3)
    assert lens.distortion[0] == pytest.approx(-0.25, abs=0.02)
    assert cv2.FileStorage("lens.yml", cv2.FILE_STORAGE_READ).getNode(
        "camera_matrix"
    ).mat().shape == (3, 3)
    for name, start in (("lens.json", "{"), ("lens.XML", "<?xml")):
        assert cli("calibrate", "照片", "-o", name).status == 0
        assert (tmp_path / name).read_text().startswith(start)
        same = read_calibration(tmp_path / name)
        assert np.allclose(
            *([*each.focal, *each.centre, *each.distortion] for each in (same, lens))
        )
    assert json.loads((tmp_path / "lens.json").read_text())["image_width"] == 480
    result = cli(
        "check", card_scene(tmp_path, [film([])[:270]], camera={"calibration": "lens.yml"})
    )
    assert result.status == 2 and "another aspect" in result.err
    assert "--board" in cli("calibrate", "card.png", "-o", "other.yml").err


def test_a_plain_ground_shows_what_stands_on_a_print_from_the_side(tmp_path, magenta):
    entry = {"image": magenta, "anchor": "card", "size": [0.1, 0.1], "rotation": [90, 0, 0]}
    loaded = load_project(card_scene(tmp_path, [film([])] * 2, [entry]))
    with scene.Renderer(
        ViewModes(background=ViewModes().next_background(loaded)).apply(loaded)
    ) as renderer:
        assert pure(renderer.frame()).mean() > 0.01


def test_live_the_overlay_never_trails_its_frame(desktop, tmp_path, magenta):
    """The card is ringed in green, and the quad is just large enough to hide the ring."""
    ring = solid((0, 255, 0), (340, 260))
    frames = [
        film([(ring, 0.2125, waving(n)), (CARD, 0.2, waving(n))], n) for n in np.arange(19) * 2
    ]
    entry = {"image": magenta, "anchor": "card", "size": [0.22, 0.17]}
    # With a grace, a busy machine that loses the card would rightly keep its last pose.
    desktop.open(card_scene(tmp_path, frames, [entry], {"grace": 0}, fps=20))
    desktop.shows(lambda picture: pure(picture).any(), "the overlay")
    places = []

    def check(picture):
        if pure(picture).any():
            places.append(int(np.nonzero(pure(picture))[1].mean()))
            assert ((picture[..., 1] > 190) & (picture[..., [0, 2]].max(axis=-1) < 50)).sum() < 20
        return len(places) >= 25 and len(set(places)) > 3

    desktop.shows(check, "the overlay in several places")
