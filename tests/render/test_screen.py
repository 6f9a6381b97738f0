"""What is pinned to the screen lands on the pixels that the rule gives, whatever the camera does."""

from contextlib import closing

import numpy as np
import pytest

import scene
from scene.app.frame.step import FrameStep
from scene.app.load.loader import load_project
from scene.model.picking import ScreenCamera, pick
from scene.model.video.alpha_layout import Rect
from scene.render.host import headless_host
from tests.conftest import ROOT
from tests.support.filming import artwork, card_scene, film, pose
from tests.support.media import (
    assert_close,
    barcode,
    disc,
    gradient,
    packed,
    solid,
    write_clip,
    write_picture,
)
from tests.support.projects import LENS

WIDE, TALL = (300, 200), (200, 350)
RED = {"plane": [0.3, 0.1], "color": "#ff0000"}
PLACES = [
    ["top-left", "top", "top-right"],
    ["left", "center", "right"],
    ["bottom-left", "bottom", "bottom-right"],
]
RIPPLE = {"file": ROOT / "examples/ripple.js", "uniforms": {"u_ripple": 0}}


def box_of(picture, colour=(255, 0, 0)):
    """Returns the left, top, right and bottom of the pixels of a colour, or None."""
    rows, columns = np.nonzero(np.abs(picture[..., :3].astype(int) - colour).max(axis=2) < 40)
    return (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1) if len(rows) else None


@pytest.mark.parametrize("size", [WIDE, TALL])
def test_each_of_the_nine_places(studio, size):
    cells = [(row, column) for row in range(3) for column in range(3)]
    objects = [
        {"plane": [0.3, 0.1], "color": f"#{127 * r:02x}{127 * c:02x}ff", "screen": PLACES[r][c]}
        for r, c in cells
    ]
    expected = np.zeros((size[1], size[0], 3))
    for row, column in cells:  # Each is 60 by 20 pixels, and 8 from the edge.
        left = (8, size[0] // 2 - 30, size[0] - 68)[column]
        top = (8, size[1] // 2 - 10, size[1] - 28)[row]
        expected[top : top + 20, left : left + 60] = 127 * row, 127 * column, 255
    assert_close(studio.draw(objects, size=size, background="black"), expected, 0.05, 2)


@pytest.mark.parametrize(
    ("keys", "box"),
    [
        ({"position": [0.1, -0.2, 0]}, (28, 48, 88, 68)),
        ({"position": [0, 0, 5000]}, (8, 8, 68, 28)),
        ({"scale": 2}, (8, 8, 128, 48)),
        ({"rotation": [0, 0, 90]}, (8, 8, 28, 68)),
        ({"rotation": [0, 60, 0]}, (8, 8, 38, 28)),
        ({"keyframes": [{"time": 0, "scale": 0.4, "position": [0.5, 0, 0]}]}, (126, 14, 150, 22)),
        ({"children": [{"plane": [1, 1], "color": "blue", "opacity": 0.1}]}, (8, 8, 68, 28)),
    ],
)
def test_its_own_corner_rests_on_the_pin(studio, keys, box):
    assert box_of(studio.draw([RED | {"screen": "top-left"} | keys], size=WIDE)) == box


def test_a_groups_bounds_hold_its_hidden_children_but_not_those_with_a_pin(studio):
    children = [
        RED | {"position": [3, 1, 0]},
        {"plane": [0.1, 0.1], "position": [3.3, 0.9, 0], "visible": False},
        {"plane": [0.1, 0.1], "color": "#00ff00", "screen": "top-left"},
    ]
    group = {"screen": "bottom-right", "scale": 2, "children": children}
    picture = studio.draw([group], size=WIDE)
    assert box_of(picture) == (92, 112, 212, 152)
    assert box_of(picture, (0, 255, 0)) == (8, 8, 28, 28)


def test_a_pinned_child_takes_its_parents_opacity_but_not_its_place(studio):
    parent = {"position": [1, 2, 3], "rotation": [0, 70, 0], "opacity": 0.5, "shadow": True}
    objects = [parent | {"children": [RED | {"screen": "top"}]}]
    picture = studio.draw(objects, size=WIDE, background="black")
    assert box_of(picture, (128, 0, 0)) == (120, 8, 180, 28)


@pytest.mark.parametrize(
    ("keys", "size", "red", "green"),
    [
        ({"fit": "stretch"}, TALL, (0, 0, 50, 350), (50, 0, 200, 350)),
        ({"fit": "cover"}, WIDE, (0, 0, 50, 200), (50, 0, 300, 200)),
        ({"fit": "cover"}, TALL, None, (0, 0, 200, 350)),
        ({"fit": "contain"}, TALL, (0, 125, 50, 225), (50, 125, 200, 225)),
        ({"fit": "contain", "screen": "bottom"}, TALL, (0, 250, 50, 350), (50, 250, 200, 350)),
        ({}, WIDE, (50, 50, 100, 150), (100, 50, 250, 150)),
    ],
)
def test_fit_with_no_size_fills_any_output(studio, keys, size, red, green):
    pixels = solid((0, 255, 0), (800, 400))
    pixels[:, :200] = 255, 0, 0
    entry = {"image": write_picture(studio.folder / "a.png", pixels), "screen": "center"} | keys
    with scene.load(studio.write([entry]), size) as renderer:
        picture = renderer.frame()
    assert box_of(picture) == (red and pytest.approx(red, abs=1))
    assert box_of(picture, (0, 255, 0)) == pytest.approx(green, abs=1)


def test_a_frame_follows_a_resize(studio):
    still = write_picture(studio.folder / "a.png", solid((255, 0, 0)))
    project = load_project(studio.write([{"image": still, "screen": "top", "fit": "cover"}]))
    with closing(FrameStep(headless_host(), project, project.size)) as step:
        step.picture_at(0)
        step.stage.resize((40, 120))
        assert box_of(step.picture_at(0), (0, 0, 255)) == (0, 0, 40, 120)  # It is BGRA.


@pytest.mark.parametrize("background", ["#204080", "transparent"])
def test_it_looks_as_the_same_quads_do_before_the_camera(studio, every_upload, background):
    clip = write_clip(studio.folder / "a.mp4", [packed(gradient(), disc(), "right")] * 2)
    still = write_picture(studio.folder / "a.png", gradient())
    objects = [
        {"image": still, "crop": [0.1, 0, 0.2, 0], "radius": 0.2, "exposure": -1},
        {"video": clip, "alpha": "right", "mask": [[0, 0], [1, 0], [0.4, 1]], "tint": "orange"},
        {"video": clip, "alpha": "right", "effect": RIPPLE, "width": 0.5, "opacity": 0.7},
        {"plane": [0.3, 0.8], "color": "#402000", "blend": "add", "rotation": [0, 0, 20]},
        {"text": "Sharp", "height": 0.3, "fill": "#1650e8", "position": [0.1, -0.3, 0]},
    ]
    keys = {"size": WIDE, "background": background}
    layered = [  # In the world, depth has to order the effect among the others.
        each | {"position": [*each.get("position", (0, 0))[:2], 1e-5 * at]}
        for at, each in enumerate(objects)
    ]
    pinned = studio.draw([each | {"screen": "center"} for each in objects], **keys)
    # A pixel that is all but clear may have any colour.
    pictures = pinned, studio.draw(layered, **keys)
    assert_close(*(each * (each[..., 3:] / 255) for each in pictures), 0.1, 12)


def test_it_is_over_everything_in_file_order(studio):
    green = write_clip(
        studio.folder / "a.mp4",
        [np.hstack([solid(each, (64, 64)) for each in ((0, 255, 0), (255,) * 3)])],
    )
    pinned = [
        {"plane": [0.8, 0.8], "color": "#ff0000", "position": [0, 0, 9]},
        {"video": green, "alpha": "right", "effect": RIPPLE, "width": 0.6},
        {"plane": [0.4, 0.4], "color": "#0000ff", "position": [0, 0, -9]},
        {"video": green, "alpha": "right", "effect": RIPPLE, "width": 0.2},
    ]
    nearer = [{"box": [1, 1, 0.9]}, {"box": [0.1, 0.1, 0.95], "occluder": True}]
    picture = studio.draw([*(each | {"screen": "center"} for each in pinned), *nearer], size=WIDE)
    colours = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 255, 0)]
    assert_close(picture[100, [80, 100, 120, 140]], colours, 3, 6)


def test_a_text_that_is_drawn_anew_stays_under_what_follows_it(studio):
    text = {"text": "Under", "fill": "#00ff00", "size": [0.3, 0.1], "screen": "top-left"}
    picture = studio.draw([text, RED | {"screen": "top-left"}], size=WIDE)
    assert (picture[8:28, 8:68, :3] == (255, 0, 0)).all()


def test_it_takes_no_part_in_framing_or_in_shadows(studio):
    world = [{"plane": [0.2, 0.2], "color": "white", "shadow": True, "position": [0, 0.1, 0]}]
    pinned = RED | {"screen": "center", "position": [9, 0.05, 0], "rotation": [-90, 0, 0]}
    alone, beside = (studio.draw(world + more, camera=None) for more in ([], [pinned]))
    assert np.array_equal(alone, beside)


@pytest.mark.slow
def test_with_an_anchor_it_shows_while_that_is_seen_and_no_lens_or_match_reaches_it(tmp_path):
    lens = LENS.replace("160", "480").replace("96", "360").replace("[0, 0, 0,", "[-0.2, 0, 0,")
    (tmp_path / "lens.yml").write_text(
        lens.replace("90, 0, 80, 0, 90, 48", "370, 0, 240, 0, 370, 180")
    )
    seen = film([(artwork(1), 0.2, pose((0, 0, -0.4), (-15, 10, 0)))]) // 2
    objects = [RED | {"anchor": "card", "screen": "bottom-right", "plane": [0.5, 0.2]}]
    keys = {"camera": {"calibration": "lens.yml"}, "match": True}
    path = card_scene(tmp_path, [film([])] * 3 + [seen] * 3, objects, **keys)
    with scene.load(path, (300, 200)) as renderer:
        before, during = renderer.frame(0), renderer.frame(4 / renderer.fps)
    assert box_of(before) is None and box_of(during) == (192, 152, 292, 192)
    assert (during[152:192, 192:292, :3] == (255, 0, 0)).all()


def test_a_number_that_grows_keeps_the_pinned_side_still(studio):
    score = {"name": "it", "text": "{n}", "fill": "#ff0000", "radius": 0, "height": 0.2}
    score |= {
        "screen": "top-right",
        "triggers": [{"when": "tap", "do": "set", "counter": "n", "value": 1000}],
    }
    keys = {"size": WIDE, "counters": {"n": 1}, "taps": [{"time": 1, "object": "it"}]}
    short, long = map(box_of, studio.frames([score], [0, 2], **keys))
    assert short[1:] == long[1:] == (8, 292, 48) and long[0] < short[0] - 20


def test_only_a_change_draws_it_again(studio):
    clip = write_clip(studio.folder / "a.mp4", [barcode(number) for number in range(2)], fps=1)
    objects = [{"video": clip, "alpha": "opaque", "screen": "top"}, RED | {"screen": "left"}]
    project = load_project(studio.write(objects))
    with closing(FrameStep(headless_host(), project, project.size)) as step:
        first, same, other = (step.picture_at(time) for time in (0, 0.5, 1))
        assert first is same and not np.array_equal(first, other)


def test_it_takes_taps_first_but_not_where_it_is_clear(studio):
    ring = np.dstack([solid((255, 0, 0), (96, 64)), 255 * (disc() < 0.5)]).astype(np.uint8)
    objects = [
        {"image": write_picture(studio.folder / "a.png", ring), "screen": "center", "fit": "cover"},
        RED | {"screen": "top-left", "position": [0, 0, -3]},
        {"plane": [1, 1], "position": [0, 0, 0.49]},
    ]
    project = load_project(studio.write(objects, size=WIDE))
    with closing(FrameStep(headless_host(), project, project.size)) as step:
        step.picture_at(0)
        eye = ScreenCamera(step.camera.view, step.camera.projection, Rect(0, 0, *WIDE))
        given = step.project, step.scene_state, eye
        spots = (290, 190), (20, 20), (150, 100)
        assert [pick(*given, at, step.object_streams.alpha_at) for at in spots] == [0, 1, 2]


def test_a_scripted_tap_is_marked_on_it(studio):
    button = {"name": "it", "plane": [0.4, 0.4], "color": "#000080", "screen": "bottom-left"}
    keys = {"size": WIDE, "taps": [{"time": 1, "object": "it"}], "output": {"show_taps": True}}
    rows, columns = np.nonzero(studio.draw([button], 1, **keys)[..., 0] > 100)
    assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx((48, 152), abs=0.5)
