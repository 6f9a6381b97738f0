"""Per-clip time, triggers, billboards and the animated camera."""

import numpy as np
import pytest
from PIL import Image

from tests.support.media import barcode, read_barcode, solid, write_clip, write_picture


@pytest.fixture
def counter(studio):
    clip = write_clip(studio.folder / "count.mp4", [barcode(n) for n in range(20)])
    return {"name": "count", "video": clip, "height": 1, "alpha": "opaque"}


def numbers(studio, objects, times, **keys):
    frames = studio.frames(objects, times, background="red", **keys)
    return [None if frame[32, 90, 0] > 200 else read_barcode(frame) for frame in frames]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"start": 1}, [None, None, 0, 9, 15, 3]),
        ({"trim": [0.5, 1.2]}, [5, 10, 8, 10, 9, 10]),
        ({"speed": 2}, [0, 10, 0, 18, 10, 6]),
        ({"loop_from": 1.5}, [0, 5, 10, 19, 15, 18]),
        ({"loop": False, "trim": [0, 1.5]}, [0, 5, 10, 14, 14, 14]),
        ({"loop": False, "hold": False}, [0, 5, 10, 19, None, None]),
        ({"trim": [0.2, 1], "loop_from": 0.6, "speed": 0.5, "start": 0.5}, [None, 2, 4, 9, 8, 8]),
    ],
)
def test_clip_timing(studio, counter, keys, expected):
    assert numbers(studio, [counter | keys], [0, 0.5, 1, 1.9, 2.5, 3.3]) == expected


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"triggers": [{"when": "tap", "do": "restart"}]}, [4, 3, 1]),
        ({"triggers": [{"when": "tap", "do": "toggle"}]}, [4, 5, 6]),
        ({"autoplay": False, "triggers": [{"when": "tap", "do": "play"}]}, [0, 3, 11]),
        ({"triggers": [{"when": "tap", "do": "hide"}]}, [4, None, None]),
    ],
)
def test_taps_give_the_same_frames_in_any_order(studio, counter, keys, expected):
    taps = [{"time": time, "object": "count"} for time in (0.5, 1.5)]
    assert (
        numbers(studio, [counter | keys], [0.4, 0.8, 1.6, 0.8, 0.4], taps=taps)
        == expected + expected[1::-1]
    )


def test_one_clips_end_hands_over_to_another_and_back(studio, counter):
    def handing(name, other):
        return [
            {"when": "end", "do": "hide"},
            {"when": "end", "do": ["show", "restart"], "target": other},
        ]

    first = counter | {"name": "a", "trim": [0, 0.5], "loop": False, "triggers": handing("a", "b")}
    second = counter | {
        "name": "b",
        "trim": [1, 2],
        "loop": False,
        "visible": False,
        "triggers": handing("b", "a"),
    }
    assert numbers(studio, [first, second], [0.4, 0.5, 1.4, 1.5, 150.7]) == [4, 10, 19, 0, 12]


def test_found_triggers_fire_over_a_plain_colour(studio, counter):
    entry = counter | {
        "anchor": "m",
        "visible": False,
        "triggers": [{"when": "found", "do": "show"}],
    }
    assert numbers(studio, [entry], [0.3], anchors={"m": {"marker": 0}}) == [3]


def test_a_tap_from_the_command_line_reaches_the_parent(cli, studio, counter):
    group = {"triggers": [{"when": "tap", "do": "restart"}], "children": [counter]}
    cli("render", studio.write([group]), "-o", "o.png", "--time", 1, "--tap", "0.7:count")
    assert read_barcode(np.asarray(Image.open("o.png"))) == 3
    assert (
        "did you mean count?" in cli("render", "scene.yaml", "-o", "o.png", "--tap", "1:cuont").err
    )


def test_billboards_face_a_camera_that_is_keyframed_round_them(studio):
    red = write_picture(studio.folder / "red.png", solid((255, 0, 0)))
    keyframes = [{"time": 0, "position": [0, 0, 0.5]}, {"time": 1, "position": [0.5, 0, 0]}]
    areas = {}
    for billboard in (False, True, "upright"):
        entry = {"image": red, "width": 0.5, "billboard": billboard}
        frames = studio.frames([entry], [0, 1], camera={"fov": 90, "keyframes": keyframes})
        areas[billboard] = [(frame[..., 0] > 128).sum() for frame in frames]
    assert areas == {False: [1024, 0], True: [1024, 1024], "upright": [1024, 1024]}


def test_phone_frames_name_an_output_size(cli, studio):
    assert "1080x1920" in cli("check", studio.write([], size="Phone-Portrait")).out
