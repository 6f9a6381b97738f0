"""Models, boxes, planes and occluders."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scene.media.models.gltf import read_model
from scene.media.models.write.glb import Limits, write_glb
from scene.model.errors import FileError
from tests.support.gltf import Gltf
from tests.support.media import (
    assert_close,
    gradient,
    write_clip,
    write_picture,
)
from tests.support.models import write_model

from .test_stage import centroid

BEHIND = (0x20, 0x40, 0x80)


@pytest.mark.parametrize("name", ["m.glb", "m.gltf"])
def test_a_texture_keeps_its_colours_and_its_way_up(studio, name):
    model = write_model(studio.folder / name, texture=gradient((64, 64)))
    assert_close(
        studio.draw([{"model": model, "height": 1}], size=(64, 64)), gradient((64, 64)), 1, 3
    )


@pytest.mark.parametrize("motion", ["node", "skin", "morph"])
def test_animations_interpolate_and_loop(studio, motion):
    entry = {
        "model": write_model(studio.folder / "m.glb", motion=motion),
        "position": [-0.25, 0, 0],
    }
    frames = studio.frames([entry], [0, 0.25, 1.5], size=(100, 100), background="black")
    assert np.allclose([centroid(frame)[0] for frame in frames], [25, 37.5, 50], atol=0.3)
    still = studio.draw([entry | {"animation": "none"}], 0.5, size=(100, 100), background="black")
    assert centroid(still)[0] == pytest.approx(25, abs=0.3)


def test_a_box_is_lit_from_above_with_smooth_edges_and_leaves_video_alone(studio):
    footage = write_clip(studio.folder / "a.mp4", [gradient()])
    box = {
        "box": [0.3, 0.3, 0.3],
        "color": "#c00000",
        "rotation": [35, 0, 0],
        "position": [0, 0, -0.2],
    }
    picture = studio.draw([box], background=footage).astype(int)
    assert (
        picture[26, 48, 0] > picture[38, 48, 0] + 10 > 90 and not picture[[26, 38], 48, 1:3].any()
    )
    # By the pinhole, it spans rows 22.9 to 42.1.
    assert np.flatnonzero(picture[:, 48, 1] < 40)[[0, -1]].tolist() == [23, 41]
    assert_close(picture[:, :25], gradient()[:, :25])
    reds = studio.draw([box | {"rotation": [0, 0, 20]}], background="black")[..., 0]
    assert ((reds > 20) & (reds < reds[32, 48] - 20)).sum() > 30


def test_solids_and_clips_hide_each_other_by_depth(studio):
    green = {"plane": [1, 1], "color": "lime"}
    boxes = [
        {"box": [0.1] * 3, "color": "red", "position": [x, 0, z]}
        for x, z in ((-0.2, 0.1), (0.2, -0.1))
    ]
    picture = studio.draw([*boxes, green])
    assert picture[32, 32, 0] > 150 and tuple(picture[32, 59, :3]) == (0, 255, 0)
    label = {"plane": [0.05, 0.05], "color": "blue", "position": [-0.2, 0, 0.15]}
    assert tuple(studio.draw([boxes[0], label])[32, 29, :3]) == (0, 0, 255)


@pytest.mark.parametrize("shape", [{"box": [0.4, 2, 0.02]}, {"plane": [0.4, 2]}])
def test_an_occluder_hides_what_is_behind_it_and_shows_the_backdrop(studio, shape):
    photo = write_picture(studio.folder / "a.png", gradient())
    hidden = {"plane": [3, 0.5], "color": "red", "position": [0, 0, -0.1]}
    picture = studio.draw([hidden, shape | {"occluder": True}], background=photo)
    assert_close(picture[:, 38:58], gradient()[:, 38:58], worst=1)
    assert (picture[32, [20, 76], :3] == (255, 0, 0)).all()


@pytest.mark.parametrize("damage", ["cut", "url", "animation"])
def test_bad_models_are_refused(cli, studio, damage):
    model = write_model(studio.folder / ("m.glb" if damage == "cut" else "m.gltf"), motion="node")
    if damage == "cut":
        model.write_bytes(model.read_bytes()[:-40])
    elif damage == "url":
        model.write_text(model.read_text().replace("my%20data.bin", "https://localhost/a.bin"))
    result = cli("check", studio.write([{"model": model, "animation": "slid"}]))
    assert (
        result.status == 2
        and {"cut": "whole glTF", "url": "network", "animation": "slide?"}[damage] in result.err
    )


def with_extensions():
    file = Gltf()
    move = {"offset": [0, 1], "rotation": 1, "scale": [2, 2], "texCoord": 0}
    texture = file.texture(gradient((4, 4)), sampler={"wrapS": 33071})
    texture["extensions"] = {"KHR_texture_transform": move}
    gloss = {"diffuseTexture": texture, "specularGlossinessTexture": texture, "glossinessFactor": 1}
    extensions = {
        "KHR_materials_pbrSpecularGlossiness": gloss | {"specularFactor": [1, 1, 1]},
        "KHR_materials_transmission": {"transmissionFactor": 1},
    }
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": file.accessor([[1, 1, 1]])}}}
    material = {"normalTexture": texture, "emissiveFactor": [0, 0, 0], "extensions": extensions}
    node = file.square(
        material, targets=[{"NORMAL": np.eye(4, 3)}], node={"extensions": instancing}
    )
    file.animate(node, "weights", [0, 1], [0, 1], "STEP")
    return file


@pytest.mark.slow
@settings(max_examples=600)
@given(st.data())
def test_a_model_with_any_value_spoilt_loads_or_is_refused(tmp_path, data):
    motion = data.draw(st.sampled_from(["node", "skin", "morph"]))
    path = write_model(tmp_path / "m.gltf", texture=gradient((4, 4)), motion=motion)
    if data.draw(st.booleans()):
        path = with_extensions().write(path)
    holder = whole = json.loads(path.read_text())
    while True:
        key = data.draw(
            st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder)))
        )
        if (
            not isinstance(holder[key], dict | list)
            or not holder[key]
            or not data.draw(st.integers(0, 4))
        ):
            break
        holder = holder[key]
    holder[key] = data.draw(
        st.sampled_from([None, -1, 0, 1, 99, 0.5, "x", True, [], {}, [[1]], {"a": 1}])
    )
    path.write_text(json.dumps(whole))
    try:
        model = read_model(path)
        assert np.isfinite([model.bounds, model.reach(model.animation(None))]).all()
        write_glb(model, model.animations, Limits(8, 16))
    except FileError as error:
        assert error.path == path


def test_a_far_quad_beside_a_see_through_box_does_not_change_its_order(studio):
    box = {"box": [0.3, 0.3, 0.01], "color": "red", "opacity": 0.5, "position": [0, 0, -0.3]}
    front = {"plane": [0.3, 0.3], "color": "blue", "opacity": 0.5}
    aside = {"plane": [2, 0.1], "rotation": [0, 80, 0], "position": [0.5, 0.4, -0.6]}
    alone = studio.draw([box, front])[32, 48]
    for others in ([aside], [aside | {"position": [-0.5, 0.4, -0.6], "rotation": [0, -80, 0]}]):
        assert (studio.draw([box, front, *others])[32, 48] == alone).all()
