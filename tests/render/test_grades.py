"""`exposure`, `tint` and `saturation`, against the sRGB formulas."""

import numpy as np
import pytest

from tests.conftest import ROOT
from tests.support.media import assert_close, gradient, packed, write_clip, write_picture
from tests.support.models import write_model

BACK = np.array([0x20, 0x40, 0x80])
GRADE = {"exposure": -0.8, "tint": "#ffc080", "saturation": 0.4}


def graded(levels, exposure=0, tint="#ffffff", saturation=1):
    x = np.asarray(levels, float)[..., :3] / 255
    light = np.where(x <= 0.04045, x / 12.92, ((x + 0.055) / 1.055) ** 2.4) * 2.0**exposure
    light = np.minimum(light, 1)
    x = np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    grey = (x @ (0.2126, 0.7152, 0.0722))[..., None]
    return np.clip(grey + (x - grey) * saturation, 0, 1) * list(bytes.fromhex(tint[1:]))


@pytest.mark.parametrize(
    "grade", [{"exposure": 1}, {"exposure": -3}, {"saturation": 0}, {"saturation": 2}, GRADE]
)
def test_a_picture_is_graded_and_its_twin_is_not(studio, grade):
    image = {"image": write_picture(studio.folder / "a.png", gradient()), "height": 1}
    twins = [image | {"position": [-0.75, 0, 0]} | grade, image | {"position": [0.75, 0, 0]}]
    picture = studio.draw(twins, size=(192, 64))
    assert_close(picture[:, :96, :3], graded(gradient(), **grade), mean=0.5, worst=1.5)
    assert_close(picture[:, 96:, :3], gradient(), mean=0.1, worst=1)


def test_a_clip_is_graded_before_it_is_blended(studio, every_upload):
    frame = packed(gradient(), np.full((64, 96), 128, np.uint8), "right")
    clip = write_clip(studio.folder / "a.mp4", [frame] * 2)
    alpha = {"mode": "right", "premultiplied": False}
    picture = studio.draw([{"video": clip, "alpha": alpha, "height": 1, **GRADE}])
    assert_close(picture[..., :3], (graded(gradient(), **GRADE) + BACK) / 2)


@pytest.mark.parametrize("kind", ["plane", "text", "box", "model", "effect"])
def test_every_kind_takes_its_groups_grade(studio, kind):
    entry = {
        "plane": lambda: {"plane": [1, 1], "color": "#50c878"},
        "text": lambda: {"text": ".", "fill": "#50c878", "size": [1, 0.9]},
        "box": lambda: {"box": [0.5, 0.5, 0.1], "color": "#50c878"},
        "model": lambda: {"model": write_model(studio.folder / "a.glb", colour=(0.1, 0.6, 0.2, 1))},
        "effect": lambda: {
            "video": write_clip(
                studio.folder / "a.mp4",
                [packed(gradient(), np.full((64, 96), 255, np.uint8), "right")],
            ),
            "effect": ROOT / "examples/ripple.js",
        },
    }[kind]()
    plain = studio.draw([entry])[27, 43]
    inner = entry | {"exposure": 0.4, "saturation": 0.8}
    outer = GRADE | {"exposure": -1.2, "saturation": 0.5, "children": [inner]}
    assert np.abs(plain[:3] - BACK).max() > 40
    assert_close(studio.draw([outer])[27, 43, :3], graded(plain, **GRADE), worst=2)


def test_grades_take_keyframes(studio):
    last = {"time": 2, "exposure": -2, "tint": "#ff0080", "saturation": 0}
    keys = [{"time": 0, "exposure": 0, "tint": "white", "saturation": 1}, last]
    entry = {"plane": [2, 2], "color": "#d09050", "keyframes": keys}
    first, middle, end = studio.frames([entry], [0, 1, 2])
    colour = (0xD0, 0x90, 0x50)
    assert_close(first[32, 48, :3], colour, worst=1)
    assert_close(middle[32, 48, :3], graded(colour, -1, "#ff80c0", 0.5), worst=1.5)
    assert_close(end[32, 48, :3], graded(colour, -2, "#ff0080", 0), worst=1.5)
