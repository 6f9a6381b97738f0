"""Grades in both exports' real runtimes against `render`, and the notes on `match`."""

import json

import numpy as np
import pytest

import scene
from scene.app.load.loader import load_project
from scene.export.bundle import Bundle
from scene.export.media_files import MediaFiles
from scene.system.terminal.progress import silently
from tests.conftest import ROOT
from tests.support.browser import ENGINES
from tests.support.filming import artwork
from tests.support.gltf import Gltf, glass
from tests.support.media import disc, gradient, packed, write_clip, write_picture
from tests.support.models import write_model
from tests.support.platforms import viewer

SIZE = (480, 240)
GRADE = {"exposure": -0.8, "tint": "#ffc080", "saturation": 0.4}
KEYS = [{"time": 0, "exposure": 0, "tint": "white"}, {"time": 2, "exposure": 2, "tint": "#0080ff"}]


def every_kind(folder):
    clip = write_clip(folder / "a.mp4", [packed(gradient(), disc(), "right")] * 2)
    still = write_picture(folder / "a.png", np.dstack([gradient(), disc()]))
    window = Gltf()
    window.ball(glass())
    quads = [
        {"video": clip, "alpha": "right"},
        {"video": clip, "effect": ROOT / "examples/ripple.js"},
        {"image": still, "blend": "add"},
        {"model": write_model(folder / "a.glb", colour=(0.1, 0.6, 0.2, 1))},
        {"model": window.write(folder / "glass.glb")},
    ]
    return [
        *(each | {"width": 0.9} for each in quads),
        {"text": "I", "fill": "#50c878", "color": "red", "size": [0.9, 0.9]},
        {"plane": [0.9, 0.9], "color": "#d09050", "opacity": 0.7},
        {"box": [0.7, 0.7, 0.1], "color": "#50c878"},
    ]


@pytest.mark.browser
@pytest.mark.parametrize(
    ("platform", "engine"), [*(("web", each) for each in ENGINES), ("xr-frame", "chromium")]
)
def test_every_kind_has_its_own_grade_its_groups_and_its_keyframes(studio, platform, engine):
    kinds = every_kind(studio.folder)

    def row(y, group, **own):
        children = [each | own | {"position": [x - 3.5, y, 0]} for x, each in enumerate(kinds)]
        return group | {"children": children}

    objects = [row(1.5, {}), row(0.5, {}, **GRADE), row(-0.5, {"keyframes": KEYS})]
    objects.append(row(-1.5, GRADE, exposure=0.3, saturation=4))
    camera = {"position": [0, 0, 20], "fov": np.degrees(2 * np.arctan(0.1))}
    path = studio.write(objects, size=SIZE, camera=camera, background="#404858")
    with scene.load(path, SIZE) as renderer:
        ours = renderer.frame(1)[..., :3].astype(int)
    with viewer(platform, studio.folder / "phone", SIZE, engine) as picture:
        theirs = picture(path, 1)

    def cells(picture):
        return np.abs(picture).reshape(-1, 60, 8, 60, 3)[:, 15:45, :, 15:45].mean(axis=(1, 3, 4))

    assert cells(ours - theirs).max() < 3
    assert cells(ours[60:] - np.tile(ours[:60], (3, 1, 1))).min() > 5


def bundled(studio, objects, is_web=True, **keys):
    card = {"image": write_picture(studio.folder / "card.png", artwork(1))}
    path = studio.write(objects, **{"anchors": {"card": card}} | keys)
    return Bundle(load_project(path), MediaFiles(studio.folder, silently), is_web=is_web)


PLANE = {"plane": [1, 1], "anchor": "card"}


@pytest.mark.parametrize("is_web", [True, False])
def test_only_what_is_graded_or_lit_has_those_shaders(studio, is_web):
    objects = [PLANE | {"match": False}, PLANE | {"blend": "add"}, {"plane": [1, 1]}, PLANE]
    bundle = bundled(studio, [*objects, PLANE | {"match": "blur", **GRADE}], is_web, match=True)
    texts = [json.dumps(node.effect.passes[0].fragment.text) for node in bundle.nodes.values()]
    assert ["#define LIT" in each for each in texts] == [False, False, False, is_web, False]
    assert ["#define GRADED" in each for each in texts] == [False] * 4 + [True]


@pytest.mark.parametrize(
    ("match", "own", "on_the_web", "in_wechat"),
    [
        (True, {}, "blur and grain", "light, blur and grain"),
        (False, {}, None, None),
        (True, {"match": False}, None, None),
        (False, {"match": ["grain", "light"]}, "grain", "light and grain"),
        ("light", {}, None, "light"),
        ("light", {"blend": "screen"}, None, None),
        (True, {"anchor": None}, None, None),
    ],
)
def test_each_export_lists_what_it_leaves_out_of_match(studio, match, own, on_the_web, in_wechat):
    for is_web, lost in ((True, on_the_web), (False, in_wechat)):
        notes = bundled(studio, [PLANE | own], is_web, match=match).left_out
        assert notes == [f"match: objects do not take on the camera's {lost}"] * bool(lost)


def test_a_floor_that_webxr_may_follow_is_told_of(studio):
    floor = {"anchors": {"card": {"plane": "floor"}}, "match": "light"}
    [note] = bundled(studio, [PLANE], **floor).left_out
    assert "in WebXR" in note and not bundled(studio, [PLANE], **floor | {"match": False}).left_out
