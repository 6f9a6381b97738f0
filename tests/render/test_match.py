"""Draws with known poses and a known appearance, against a camera that numpy simulates."""

import cv2
import numpy as np
import pytest

import scene
from scene.app.load.tracked_footage import TrackedFootage
from scene.model.appearance import Appearance
from scene.model.geometry.lens import Lens
from scene.model.targets import Located, Tracked
from tests.conftest import ROOT
from tests.support.filming import FOV, artwork, card_scene, corners, pose
from tests.support.gltf import Gltf, glass, pbr
from tests.support.media import assert_close, packed, solid, write_clip, write_picture
from tests.support.models import write_model

SIZE, FPS, GREY = (240, 180), 10, 90
PIXEL = 0.4 / (SIZE[1] / 2 / np.tan(np.radians(FOV) / 2))  # in metres, on a card that is 0.4 m away
DIM = np.linspace((0.05, 0.04, 0.08), (0.6, 0.5, 0.4), 4)


def still(_):
    return pose((0, 0, -0.4), (0, 0, 0))


def sliding(frame):
    return pose((24 * PIXEL * (frame - 1), 0, -0.4), (0, 0, 0))


def swinging(frame):
    return pose((0.012 * (frame - 1), 0.02 * (1 - frame), -0.4), (-40, 10, 7 * frame))


@pytest.fixture
def shoot(tmp_path, monkeypatch):
    """Gives a function that draws objects on a card, over grey footage of three frames."""

    def draw(objects, appearance, path=still, frames=(1,), k1=0, **keys):
        lens = Lens.ideal(SIZE, FOV)
        lens = Lens(lens.size, lens.focal, lens.centre, (k1,) if k1 else ())
        known = [
            Tracked(lens, {"card": Located(path(frame))}, appearances={"card": appearance})
            for frame in range(3)
        ]
        monkeypatch.setattr(TrackedFootage, "_locate", lambda *_: known)
        monkeypatch.setattr("scene.tracking.appearance.footage.with_appearances", lambda *_: known)
        footage = [solid((GREY,) * 3, SIZE)] * 3
        objects = [{"anchor": "card"} | each for each in objects]
        with scene.load(card_scene(tmp_path, footage, objects, **{"match": True} | keys)) as shown:
            pictures = [shown.frame(frame / FPS)[..., :3].astype(float) for frame in frames]
        return pictures if len(frames) > 1 else pictures[0]

    return draw


def filmed(picture, width, path, appearance):
    """Returns what a camera makes of a flat picture in frame 1, from 25 moments at five times the size."""
    large, (rows, columns) = np.multiply(SIZE, 5), picture.shape[:2]
    source = np.float32([[0, 0], [columns, 0], [columns, rows], [0, rows]]) - 0.5
    total = np.zeros((*large[::-1], 3), np.float32)
    for moment in (np.arange(25) - 12) / 25 * appearance.shutter * FPS:
        target = corners(path(1 + moment), width, width * rows / columns, size=SIZE) * 5 - 0.5
        matrix = cv2.getPerspectiveTransform(source, np.float32(target))
        options = {"flags": cv2.INTER_NEAREST, "borderValue": (GREY,) * 3}
        total += cv2.warpPerspective(picture, matrix, large, **options)
    total = cv2.GaussianBlur(total / 25, (0, 0), 5 * appearance.focus + 0.01)
    return cv2.resize(total, SIZE, interpolation=cv2.INTER_AREA)


def spread(row):
    """Returns the standard deviation of the blur of the one edge in a row, less the pixels' own."""
    slope, places = np.diff(row[:, 0]), np.arange(len(row) - 1)
    middle = slope @ places / slope.sum()
    return np.sqrt(max(slope @ (places - middle) ** 2 / slope.sum() - 1 / 6, 0))


def white(kind, folder):
    """Returns a white square of one kind of object, 0.15 m a side and in the card's plane."""
    picture = solid((255, 255, 255), (64, 64))
    if kind == "effect":
        clip = write_clip(folder / "a.mp4", [packed(picture, picture[..., 0], "right")])
        return {"video": clip, "effect": ROOT / "examples/ripple.js", "size": [0.15, 0.15]}
    if kind == "model":
        return {"model": write_model(folder / "a.glb"), "width": 0.15}
    if kind == "cut-out":  # Its edge is inside the quad.
        rgba = np.pad(np.full((128, 128, 4), 255, np.uint8), ((64, 64), (64, 64), (0, 0)))
        return {"image": write_picture(folder / "a.png", rgba), "width": 0.3}
    return {"plane": [0.15, 0.15], "color": "white"}


KINDS = ["plane", "cut-out", "model", "effect"]


@pytest.mark.parametrize("path", [still, swinging])
@pytest.mark.parametrize(("focus", "shutter"), [(0.7, 0.01), (1.6, 0.05), (0.3, 0.09), (4, 0.03)])
def test_a_picture_is_blurred_as_a_camera_would(
    shoot, tmp_path, every_upload, path, focus, shutter
):
    appearance, picture = Appearance(focus=focus, shutter=shutter), artwork(5)
    entry = {"image": write_picture(tmp_path / "a.png", picture), "width": 0.25}
    expected = filmed(picture, 0.25, path, appearance)
    error = np.abs(shoot([entry], appearance, path) - expected).mean()
    sharp = np.abs(filmed(picture, 0.25, path, Appearance()) - expected).mean()
    assert error < (0.65 if every_upload == "reduced" else 0.35) + 0.1 * sharp


def test_a_clip_is_blurred_on_every_path(shoot, tmp_path, every_upload):
    appearance, picture = Appearance(focus=1.5, shutter=0.05), artwork(5)
    clip = write_clip(tmp_path / "a.mp4", [picture] * 2)
    drawn = shoot([{"video": clip, "alpha": "opaque", "width": 0.25}], appearance, swinging)
    assert np.abs(drawn - filmed(picture, 0.25, swinging, appearance)).mean() < 1


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("focus", "shutter"), [(1.2, 0), (3, 0), (0.6, 0.06)])
def test_edges_are_as_wide_as_focus_and_motion_make_them(shoot, tmp_path, kind, focus, shutter):
    picture = shoot([white(kind, tmp_path)], Appearance(focus=focus, shutter=shutter), sliding)
    along = np.hypot(focus, 24 * shutter * FPS / np.sqrt(12))
    assert spread(picture[90, 120:]) == pytest.approx(along, rel=0.12)
    assert spread(picture[90:, 120]) == pytest.approx(focus, rel=0.12, abs=0.2)
    assert_close(picture[90, 120], [255] * 3, worst=1)


@pytest.mark.parametrize("kind", KINDS)
def test_blur_follows_each_objects_own_motion(shoot, tmp_path, kind):
    def moving(pixels, y):
        ends = [{"time": t, "position": [pixels * PIXEL * (t * FPS - 1), y, 0]} for t in (0, 0.2)]
        return white(kind, tmp_path) | {"keyframes": ends, "scale": [1, 0.4, 1]}

    # The upper one keeps up with the camera, and the lower one doubles the card's speed.
    picture = shoot([moving(-24, 0.1), moving(24, -0.1)], Appearance(shutter=0.04), sliding)
    assert spread(picture[44, 120:]) < 0.6
    assert spread(picture[136, 120:]) == pytest.approx(48 * 0.4 / np.sqrt(12), rel=0.12)


def test_nothing_is_smeared_along_a_jump(shoot, tmp_path):
    def cut(frame):
        return pose((0.1 * (frame > 1), 0, -0.4), (0, 0, 0))

    keys = [
        {"time": 0, "position": [0.1, 0, 0]},
        {"time": 0.1, "position": [0] * 3, "ease": "step"},
    ]
    plane, appearance = white("plane", tmp_path), Appearance(shutter=0.05)
    assert spread(shoot([plane], appearance, cut)[90, 120:]) < 0.4
    assert spread(shoot([plane | {"keyframes": keys}], appearance)[90, 120:]) < 0.4


@pytest.mark.parametrize("kind", KINDS)
def test_light_is_taken_after_the_objects_own_grade(shoot, tmp_path, kind):
    curved = np.array([(0.1, 0, 0), (0.5, 0.1, 0.3), (0.7, 0.3, 0.6), (0.8, 0.9, 0.9)])
    picture = shoot([white(kind, tmp_path) | {"tint": "#808080"}], Appearance(curved))
    assert_close(picture[90, 120], 255 * np.array([1, 3, 3, 1]) / 8 @ curved, worst=1.5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [0, 1.2])
def test_grain_is_as_strong_and_as_coarse_as_the_cameras(shoot, tmp_path, kind, size):
    appearance = Appearance(noise=6 / 255, colour_noise=3 / 255, grain_size=size)
    entry = white(kind, tmp_path) | {"tint": "#808080", "scale": 2}
    first, again, second = shoot([entry], appearance, frames=(1, 1.5, 2))
    assert (first == again).all()
    assert_close(first[:, :30], [GREY] * 3, worst=1)
    first, second = first[30:150, 60:180] - 128, second[30:150, 60:180] - 128
    shared = first.mean(axis=2)
    assert abs(first.mean()) < 0.7
    assert shared.std() == pytest.approx(6, rel=0.08)
    assert (first - shared[..., None]).std() == pytest.approx(3, rel=0.15)
    likeness = np.corrcoef(shared[:, 1:].ravel(), shared[:, :-1].ravel())[0, 1]
    assert likeness == pytest.approx(np.exp(-0.25 / size**2) if size else 0, abs=0.1)
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.1


def test_a_lens_warp_leaves_the_blur_and_the_grain_as_measured(shoot, tmp_path):
    appearance = Appearance(focus=1, noise=6 / 255, grain_size=0.5)
    plane = white("plane", tmp_path)
    sharp = shoot([plane], appearance, k1=-0.15, match=["blur"])
    assert spread(sharp[90, 120:]) == pytest.approx(1, rel=0.12)
    noisy = shoot([plane | {"tint": "#808080", "scale": 2}], appearance, k1=-0.15)
    assert noisy[40:140, 70:170].std() == pytest.approx(6, rel=0.12)


def test_blur_grows_with_the_output(shoot, tmp_path):
    picture = shoot([white("plane", tmp_path)], Appearance(focus=1.5), output={"size": [480, 360]})
    assert spread(picture[180, 240:]) == pytest.approx(3, rel=0.12)


@pytest.mark.parametrize("k1", [0, -0.15])
@pytest.mark.parametrize("blend", ["add", "screen"])
def test_glows_are_not_dimmed(shoot, blend, k1):
    glow = np.array([120, 40, 0])
    entry = {"plane": [0.1, 0.1], "color": "#782800", "blend": blend}
    picture = shoot([entry], Appearance(DIM, noise=0.05), k1=k1)
    assert_close(picture[90, 120], GREY + glow * (1 - GREY / 255 * (blend == "screen")), worst=1.5)


def test_what_is_brighter_than_its_matte_is_not_dimmed(shoot, tmp_path):
    frame = packed(solid((100, 100, 100), (64, 64)), np.full((64, 64), 51, np.uint8), "right")
    alpha = {"mode": "right", "premultiplied": True}
    entry = {"video": write_clip(tmp_path / "a.mp4", [frame]), "alpha": alpha}
    assert_close(shoot([entry], Appearance(DIM))[90, 120], 0.8 * GREY + 49 + 51 * DIM[3], worst=2)


@pytest.mark.parametrize("kind", KINDS)
def test_only_what_asks_is_matched(shoot, tmp_path, kind):
    appearance, entry = Appearance(DIM, 2, 0.05, 0.03), white(kind, tmp_path)
    plain = shoot([entry], appearance, sliding, match=False)
    assert_close(plain[90, 120], [255] * 3, worst=0)
    assert (shoot([{"match": False, "children": [entry]}], appearance, sliding) == plain).all()
    lit = shoot([entry | {"match": "light"}], appearance, sliding, match=False)
    assert_close(lit[80:100, 110:130], 255 * DIM[3], worst=1)
    assert spread(lit[90, 120:]) < 0.6


@pytest.mark.parametrize("kind", ["model", "effect"])
@pytest.mark.parametrize("blend", ["normal", "add", "screen"])
def test_the_blurred_layer_keeps_its_place_among_the_rest(shoot, tmp_path, kind, blend):
    def at(x, y, z):
        return {"position": [x, y, z]}

    veil = {"plane": [0.4, 0.03], "color": "#c04020", "opacity": 0.5, "blend": blend}
    objects = [
        {"plane": [0.3, 0.2], "color": "navy", **at(0, 0, -0.02)},
        white(kind, tmp_path) | {"tint": "#40a060", "opacity": 1 if kind == "model" else 0.6},
        veil | at(0, 0.03, 0.02),
        {"box": [0.03, 0.03, 0.01], "color": "yellow", "match": False, **at(-0.07, -0.04, 0.03)},
        {"box": [0.03, 0.03, 0.01], "occluder": True, **at(0.04, -0.04, 0.03)},
    ]
    plain, layered = (shoot(objects, Appearance(), match=each) for each in (False, True))
    assert len(np.unique(plain[::9, ::9].reshape(-1, 3), axis=0)) >= 7
    assert np.abs(layered - plain).mean() < 0.15
    assert np.percentile(np.abs(layered - plain), 99) <= 1


def test_a_smeared_model_shows_what_is_behind_it_and_not_the_backdrop(shoot, tmp_path):
    objects = [
        {"plane": [1, 1], "color": "red", "position": [0, 0, -0.01]},
        white("model", tmp_path),
    ]
    row = shoot(objects, Appearance(shutter=0.08), sliding)[90]
    assert ((row[:, 1] > 40) & (row[:, 1] < 215)).sum() > 20
    assert row[:, 0].min() >= 254


def test_an_effect_that_leaves_its_quad_is_drawn_whole(shoot, tmp_path):
    entry, moved = white("effect", tmp_path), tmp_path / "moved.js"
    moved.write_text(
        entry["effect"].read_text().replace("(a_position, 1.0)", "(2.0 * a_position, 1.0)")
    )
    picture = shoot([entry | {"effect": moved}], Appearance(focus=1))
    assert_close(picture[90, 180], [255] * 3, worst=1)


@pytest.mark.parametrize("k1", [0, -0.15])
def test_matched_glass_still_tints(shoot, tmp_path, k1):
    file = Gltf()
    file.square(glass((1, 0.1, 0.1, 1)), side=0.15)
    pane = {"model": file.write(tmp_path / "glass.glb")}
    plain, layered = (
        shoot([pane], Appearance(), k1=k1, match=each)[90, 120] for each in (False, True)
    )
    assert plain[0] > plain[1] + 40
    assert_close(layered, plain, worst=2)


def test_a_models_own_glow_is_not_dimmed(shoot, tmp_path):
    file = Gltf()
    file.square(pbr((0, 0, 0, 1)) | {"emissiveFactor": [1, 0.5, 0]}, side=0.15)
    picture = shoot([{"model": file.write(tmp_path / "lamp.glb")}], Appearance(DIM))
    assert_close(picture[90, 120, :2], [255, 188], mean=4)


def test_a_hard_shadow_is_as_far_out_of_focus_as_its_caster(shoot):
    caster = {"plane": [0.08, 0.1], "position": [0.1, 0, 0.1], "shadow": 1}
    light = {"azimuth": 90, "elevation": 45, "softness": 0}
    picture = shoot([caster], Appearance(focus=3), light=light)
    assert spread(picture[90, 80:120]) == pytest.approx(3, rel=0.25)


@pytest.mark.parametrize("shape", [{"box": [0.1, 0.1, 0.1]}, {"plane": [0.1, 0.1]}])
def test_a_shadow_stays_off_the_part_of_its_caster_that_is_below_the_card(shoot, shape):
    caster = shape | {"color": "white", "rotation": [90, 0, 0]}
    plain, shaded = (
        shoot(
            [caster | {"shadow": shadow}],
            Appearance(focus=1),
            lambda _: pose((0, 0, -0.4), (-55, 0, 0)),
            light={"azimuth": 170, "elevation": 25},
        )[..., 0]
        for shadow in (0, 1)
    )
    inside = cv2.erode((plain > GREY + 40).astype("u1"), np.ones((7, 7))) > 0
    assert inside[95:].sum() > 300 and np.abs(shaded - plain)[inside].max() <= 2
    assert (shaded < GREY - 30).sum() > 500


def test_the_blurred_layer_leaves_no_trace_of_an_earlier_frame(shoot, tmp_path):
    keys = [{"time": 0, "position": [0.08, 0.05, 0]}, {"time": 0.2, "position": [-0.04, -0.02, 0]}]
    objects = [
        white("model", tmp_path) | {"keyframes": keys},
        {"plane": [0.02, 0.02], "position": [0, 0, 0.01]},
    ]
    appearance = Appearance(focus=2.5, shutter=0.02)
    assert (shoot(objects, appearance, frames=(0, 1))[1] == shoot(objects, appearance)).all()


def test_black_and_white_footage_greys_an_object_before_its_light(shoot):
    entry = {"plane": [0.1, 0.1], "color": "#ff0000"}
    picture = shoot([entry], Appearance(DIM, saturation=0))
    assert_close(picture[90, 120], 255 * (DIM[0] + 0.2126 * (DIM[3] - DIM[0])), worst=2)


@pytest.mark.parametrize(
    ("focus", "shutter"), [(0.4, 0.01), (0.9, 0), (1.5, 0), (0.3, 0.05), (0, 0.1)]
)
def test_mipmaps_are_left_out_only_where_no_tap_reads_them(
    shoot, tmp_path, monkeypatch, focus, shutter
):
    monkeypatch.setenv("ALPHASTAGE_UPLOAD", "reduced")
    entry = {
        "video": write_clip(tmp_path / "a.mp4", [artwork(5)] * 2),
        "alpha": "opaque",
        "width": 0.24,
    }
    spared = shoot([entry], Appearance(focus=focus, shutter=shutter), sliding)
    monkeypatch.setattr("scene.render.drawers.quad_finish.coarsest_texel", lambda *_: 99)
    assert_close(shoot([entry], Appearance(focus=focus, shutter=shutter), sliding), spared, 0.01, 1)
