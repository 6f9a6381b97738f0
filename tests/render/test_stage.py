"""Where quads land, in what order, and how their edges look."""

import itertools
import math

import numpy as np
import pytest
from PIL import Image

from scene.model.geometry.transforms import rotation_matrix
from tests.support.media import assert_close, gradient, grey, over, solid, write_clip, write_picture

pytestmark = pytest.mark.usefixtures("every_upload")

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)


@pytest.fixture
def card(studio):
    def make(colour, alpha=255, **keys):
        path = studio.folder / f"{colour}{alpha}.png"
        return {"image": write_picture(path, solid((*colour, alpha))), **keys}

    return make


def centroid(picture):
    weights = picture[..., 0].astype(float)
    y, x = np.mgrid[: weights.shape[0], : weights.shape[1]] + 0.5
    return np.array([(weights * x).sum(), (weights * y).sum()]) / weights.sum()


def test_rotation_matches_the_matrix_measured_in_xr_frame():
    columns = [
        (0.77334, 0.60402, -0.19263),
        (-0.42567, 0.71985, 0.54829),
        (0.46985, -0.34202, 0.8138),
    ]
    assert np.allclose(rotation_matrix((20, 30, 40)).T, columns, atol=1e-5)


def test_children_move_turn_scale_and_fade_with_their_parent(studio, card):
    child = card(RED, width=0.05, position=[0.1, 0, 0], opacity=0.8)
    parent = {"position": [0.2, -0.1, 0], "rotation": [0, 0, 90], "scale": 2, "opacity": 0.5}
    picture = studio.draw([{**parent, "children": [child]}], size=(200, 200), background="black")
    assert np.allclose(centroid(picture), (140, 80), atol=0.05)
    assert picture[..., 0].sum() / (255 * 0.4) == pytest.approx(20 * 20, rel=0.02)


def test_a_turned_quad_is_seen_mirrored_from_behind(studio):
    picture = write_picture(studio.folder / "a.png", gradient())
    drawn = studio.draw([{"image": picture, "height": 1, "rotation": [0, 180, 0]}])
    assert_close(drawn, gradient()[:, ::-1], worst=1)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_far_quads_show_through_near_ones_in_any_file_order(studio, card, order):
    layers = [
        card(c, 128, width=3, position=[0, 0, z])
        for c, z in ((RED, -0.2), (GREEN, -0.1), (BLUE, 0))
    ]
    expected = over(BLUE, 128, over(GREEN, 128, over(RED, 128, 0)))
    assert_close(studio.draw([layers[n] for n in order], background="black")[32, 48], expected)


@pytest.mark.parametrize("yaw", [0, 35, 70, 150, 215])
def test_coplanar_quads_stack_in_file_order_from_every_side(studio, card, yaw):
    children = [card(RED, position=[0.2, 0, 0]), card(GREEN, position=[-0.2, 0, 0])]
    picture = studio.draw([{"rotation": [10, yaw, 0], "scale": 0.5, "children": children}])
    assert (picture[29:35, 47:49, :3] == GREEN).all()


def test_a_figure_stands_on_a_floor_whose_centre_is_nearer(studio, card):
    figure = card(RED, width=0.5, position=[0, 0.25, -1.5])
    floor = card(GREEN, width=6, rotation=[-90, 0, 0])
    camera = {"position": [0, 2, 2], "look_at": [0, 0.25, -1.5]}
    assert tuple(studio.draw([figure, floor], camera=camera)[32, 48, :3]) == RED


def test_quads_that_cross_each_hide_half_of_the_other(studio, card):
    pair = [
        card(RED, 200, rotation=[0, 30, 0], width=0.5),
        card(GREEN, 200, rotation=[0, -30, 0], width=0.5),
    ]
    picture = studio.draw(pair, background="black")
    assert_close(picture[32, 40:48], [over(RED, 200, over(GREEN, 200, 0))] * 8)
    assert_close(picture[32, 48:56], [over(GREEN, 200, over(RED, 200, 0))] * 8)


@pytest.mark.parametrize("seed", range(3))
def test_adding_quads_leaves_the_pixels_of_the_others(studio, card, seed):
    rng = np.random.default_rng(seed)

    def cards(colours, centre, spread, width):
        return [
            card(
                colour,
                200,
                width=width,
                position=(centre + rng.uniform(-spread, spread, 3)).tolist(),
                rotation=rng.uniform(-60, 60, 3).tolist(),
            )
            for colour in colours
        ]

    camera = {"position": [0, 0, 3], "fov": 20}
    own = cards([RED, GREEN, BLUE] * 2, (-0.4, 0, 0), 0.05, 0.5)
    alone = studio.draw(own, camera=camera)
    added = cards([RED] * 100, (0.5, 0, 0), 0.25, 0.1)
    together = studio.draw([*added[:50], *own, *added[50:]], camera=camera)
    assert_close(together[:, :50], alone[:, :50], worst=1)


def test_eight_crossing_quads_blend_in_the_order_of_their_depth(studio, card):
    rng = np.random.default_rng(5)
    colours = [tuple(each) for each in rng.integers(0, 256, (8, 3)).tolist()]
    places, turns = rng.uniform(-0.03, 0.03, (8, 3)), rng.uniform(-35, 35, (8, 3))
    objects = [
        card(colour, 150, size=[3, 3], position=place.tolist(), rotation=turn.tolist())
        for colour, place, turn in zip(colours, places, turns, strict=True)
    ]
    camera = {"position": [0, 0, 3], "fov": 20}
    picture = studio.draw(objects, size=(48, 48), camera=camera, background="black")
    reach = (np.arange(48) - 23.5) / 24 * math.tan(math.radians(10))
    rays = np.dstack([*np.meshgrid(reach, -reach), -np.ones((48, 48))])
    normals = np.array([rotation_matrix(turn)[:, 2] for turn in turns])
    depths = ((places - (0, 0, 3)) * normals).sum(axis=1) / (rays @ normals.T)
    expected = np.zeros((48, 48, 3))
    for layer in np.moveaxis(np.argsort(-depths), 2, 0):
        expected += (np.array(colours)[layer] - expected) * 150 / 255
    # A pixel's centre can lie on a cut.
    assert (np.abs(picture[..., :3] - expected).max(axis=2) > 3).mean() < 0.005


def test_edges_are_antialiased(studio, card):
    angle = math.radians(20)
    picture = studio.draw(
        [card(RED, width=0.5, rotation=[0, 0, 20])], size=(64, 64), background="black"
    )
    y, x = (np.mgrid[:512, :512] + 0.5) / 512 - 0.5
    across, up = (
        x * math.cos(angle) - y * math.sin(angle),
        x * math.sin(angle) + y * math.cos(angle),
    )
    covered = (np.maximum(abs(across), abs(up)) < 0.25).reshape(64, 8, 64, 8).mean(axis=(1, 3))
    assert np.abs(picture[..., 0] - 255 * covered).max() < 26


@pytest.mark.parametrize("kind", ["image", "video"])
@pytest.mark.parametrize(
    ("width", "tilt"), [(0.8, 0), (0.5, 0), (0.35, 0), (0.28, 0), (0.23, 0), (0.15, 0), (0.5, 70)]
)
def test_fine_detail_does_not_shimmer_when_far_or_tilted(studio, kind, width, tilt):
    pattern = grey(np.pad(np.indices((120, 120)).sum(axis=0) % 2 * 255, 4, constant_values=128))
    path = studio.folder / ("a.png" if kind == "image" else "a.mp4")
    write_picture(path, pattern) if kind == "image" else write_clip(path, [pattern])
    drift = [{"time": 0, "position": [0, 0, -0.001]}, {"time": 1, "position": [0.02, 0.02, -0.001]}]
    entry = {
        kind: path,
        "alpha": "opaque",
        "width": width,
        "rotation": [tilt, 0, 0],
        "keyframes": drift,
    }
    frames = studio.frames([entry], np.linspace(0, 1, 5), size=(64, 64), background="#808080")
    # An unfiltered checkerboard swings by 127 levels. A box of three pixels leaves a ninth of that.
    assert np.abs(np.array(frames)[..., :3] - 127.5).max() < 22


def test_the_default_camera_frames_everything(studio, card):
    objects = [card(RED, position=[30, 5, -2], width=4), card(RED, position=[36, 9, 1], width=2)]
    lit = studio.draw(objects, camera=None, background="black")[..., 0] > 0
    rows = np.flatnonzero(lit.any(axis=1))
    assert not (lit[0].any() or lit[-1].any() or lit[:, 0].any() or lit[:, -1].any())
    assert rows[-1] - rows[0] > 0.6 * 64


def test_keyframes_skip_what_they_leave_out_and_ease(studio, card):
    keyframes = [
        {"time": 0, "position": [-0.4, 0, 0]},
        {"time": 1, "opacity": 0.5},
        {"time": 2, "position": [0.4, 0, 0]},
        {"time": 4, "position": [0, 0, 0], "ease": "ease-in"},
    ]
    entry = card(RED, width=0.1, keyframes=keyframes)
    frames = studio.frames([entry], [0.5, 1, 3, 9], size=(100, 100), background="black")
    assert np.allclose([centroid(frame)[0] for frame in frames], [30, 50, 80, 50], atol=0.05)


def test_a_backdrop_obeys_exif_and_is_cropped_evenly(studio):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = write_picture(studio.folder / "a.png", np.rot90(gradient()), exif=exif)
    assert_close(studio.draw([], background=photo, size=(48, 64)), gradient()[:, 24:72], worst=1)


def test_unchanging_layers_are_drawn_again_once_they_change(studio, card):
    fade = [{"time": 2, "opacity": 1}, {"time": 3, "opacity": 0}]
    slide = [{"time": 0, "position": [-0.5, 0, 0]}, {"time": 4, "position": [0.5, 0, 0]}]
    objects = [card(RED, 128, keyframes=fade), card(GREEN, 128, width=0.3, keyframes=slide)]
    times = np.arange(40) / 10
    in_sequence = studio.frames(objects, times)
    for number in (15, 25, 39):
        assert np.array_equal(in_sequence[number], studio.draw(objects, times[number]))


@pytest.mark.parametrize("tilt", [0, 60, 84])
def test_a_clip_that_runs_into_the_distance_keeps_its_colour(studio, tilt):
    clip = write_clip(studio.folder / "a.mp4", [solid(c, (256, 256)) for c in (RED, GREEN)])
    entry = {
        "video": clip,
        "alpha": "opaque",
        "size": [4, 4],
        "rotation": [-tilt, 0, 0],
        "position": [0, 0, -1.6],
    }
    for picture, colour in zip(studio.frames([entry], [0, 0.1]), (RED, GREEN), strict=True):
        assert_close(picture[31:36, 40:56], np.broadcast_to(colour, (5, 16, 3)))
