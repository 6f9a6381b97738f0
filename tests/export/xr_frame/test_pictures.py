"""What the real runtime draws of an export, against what we draw."""

import re
import shutil
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import scene
from scene.app.load.loader import load_project
from scene.app.render_job import open_step
from scene.model.video.colour import hex_colour
from tests.conftest import ROOT
from tests.support.media import disc, gradient, solid, write_picture

pytestmark = pytest.mark.browser

SIZE = (640, 360)
TIME = 1.02  # within a frame of every clip, not between two
EXAMPLES = [
    "scene.yaml",
    *(f"examples/{path.name}" for path in sorted(ROOT.glob("examples/*.yaml"))),
]


def rendered(path, size=SIZE):
    with scene.load(path, size) as renderer:
        return renderer.frame(TIME)[..., :3].astype(int)


def error(phone, name, ours, theirs, behind):
    """The mean over the frame, and over the pixels that either draws."""
    Image.fromarray(np.hstack([ours, theirs]).astype("u1")).save(phone.folder / f"{name}.png")
    drawn = (np.abs([ours - behind, theirs - behind]) > 2).any(axis=(0, 3))
    difference = np.abs(ours - theirs)
    whole, part = difference.mean(), difference[drawn].mean() if drawn.any() else 0
    print(f"\n{name}: {whole:.2f} levels, and {part:.2f} over the {drawn.mean():.0%} that is drawn")
    return whole, part


def compare_plain(phone, path, name):
    colour = load_project(path).scene.background.color
    phone.open(phone.export(path), SIZE, TIME)
    # The export replaces a photo and a transparent background by the plain colour.
    plain = re.sub(r"(?m)^background:.*", f'background: "{hex_colour(colour)}"', path.read_text())
    path.write_text(plain)
    return error(phone, name, rendered(path), phone.picture(), np.multiply(colour, 255))


def compare_tracked(phone, path, name):
    """The fake VisionKit gives the pose that our own tracker found in the simulator's picture."""
    project = load_project(path).with_output(size=SIZE)
    with closing(open_step(project)) as step:
        ours = step.picture_at(TIME)[..., [2, 1, 0]].astype(int)
        camera, elapsed = step.camera, max(step.scene_state.elapsed, default=0)
        step.load(replace(project, items=[]))
        behind = step.picture_at(TIME)[..., [2, 1, 0]].astype(int)
    phone.open(phone.export(path), SIZE, 0)
    phone.look_from(camera.view, np.degrees(2 * np.arctan(1 / camera.projection[1, 1])))
    phone.find("card", camera.origins["card"], project.targets_by_anchor["card"].size[0])
    assert phone.ask("stageScreen.data.phase") == "showing"
    phone.wait(elapsed)
    # That build cannot draw the camera's picture, so it is put in from how much black and white show.
    layers = []
    for level in (0, 1):
        colour = [level, level, level, 1]
        phone.do(f"inner().component.stage.view.camera.setData({{clearColor: {colour}}})")
        layers.append(phone.picture())
    return error(phone, name, ours, layers[0] + (layers[1] - layers[0]) / 255 * behind, behind)


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_looks_as_it_renders(phone, tmp_path, name):
    for folder in ("assets", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "scene.yaml", tmp_path)
    path = tmp_path / name
    compare = compare_tracked if load_project(path).is_tracked else compare_plain
    whole, drawn = compare(phone, path, path.stem)
    assert whole < 4 and drawn < 8


def test_what_has_no_anchor_is_not_mirrored_and_follows_the_cameras_keys(phone, tmp_path):
    write_picture(tmp_path / "a.png", gradient())
    shutil.copy(ROOT / "assets/card.jpg", tmp_path)
    (path := tmp_path / "a.yaml").write_text("""
background: simulator
anchors: {card: {image: card.jpg, width: 0.09}}
camera: {keyframes: [{time: 0, position: [0, 0, 2]}, {time: 1, position: [1, 0.5, 2]}]}
objects:
  - {image: a.png, width: 0.8, position: [-0.6, 0.3, 0]}
  - {image: a.png, width: 0.5, position: [0.7, 0, 0], billboard: true}
  - {box: [0.3, 0.3, 0.3], color: "#c08040", position: [0, -0.4, 0]}
""")
    assert compare_tracked(phone, path, "unanchored")[1] < 4


def test_shadows_fall_on_a_tracked_print_and_its_box_is_lit_from_their_side(phone, tmp_path):
    shutil.copy(ROOT / "assets/card.jpg", tmp_path)
    (path := tmp_path / "a.yaml").write_text("""
background: simulator
anchors: {card: {image: card.jpg, width: 0.09}}
light: {azimuth: -110, elevation: 35}
objects:
  - {plane: [0.08, 0.05], color: white, anchor: card, position: [0, 0, 0.001]}
  - {box: [0.02, 0.02, 0.02], anchor: card, position: [-0.025, 0.01, 0.01], shadow: 1}
  - {plane: [0.02, 0.02], anchor: card, position: [-0.02, -0.01, 0.02], billboard: true, shadow: 1}
  - {box: [0.2, 0.2, 0.2], position: [0.7, 0.4, 0], rotation: [0, 30, 0], shadow: 1}
  - {plane: [0.1, 0.1], position: [-0.7, -0.4, 0]}
""")
    assert compare_tracked(phone, path, "shadows")[1] < 4


def test_billboards_shadows_and_a_keyed_field_of_view(phone, studio):
    # XR-Frame has a texture of its own called white.
    picture = {"image": write_picture(studio.folder / "white.png", np.dstack([gradient(), disc()]))}
    keys = [{"time": 0, "rotation": [0, 0, 0]}, {"time": 2, "rotation": [20, 90, 40]}]
    children = [
        picture | {"width": 0.6, "position": [-0.5, 0, 0], "billboard": True, "scale": [1, 2, 1]},
        picture
        | {"width": 0.6, "position": [0.2, 0, 0], "billboard": "upright", "motion": "float"},
    ]
    objects = [
        {"keyframes": keys, "scale": 1.2, "position": [-0.4, 0.3, 0], "children": children},
        picture | {"width": 1, "position": [0.9, 0, 0], "billboard": "upright", "shadow": 0.9},
    ]
    views = [{"time": 0, "fov": 70}, {"time": 1, "fov": 40, "position": [1, 1.5, 2.5]}]
    path = studio.write(objects, size=SIZE, background="#c0c0c0", camera={"keyframes": views})
    assert compare_plain(phone, path, "billboards")[1] < 3


def test_a_camera_that_looks_straight_down(phone, studio):
    picture = write_picture(studio.folder / "a.png", gradient())
    objects = [{"image": picture, "width": 1, "rotation": [-90, 0, 0]}]
    path = studio.write(objects, size=SIZE, camera={"position": [0, 2, 0]})
    assert compare_plain(phone, path, "down")[1] < 4


def test_a_portrait_screen_keeps_the_sides(phone, studio):
    edges = [{"plane": [0.1, 0.5], "color": "red", "position": [x, 0, 0]} for x in (-0.7, 0.7)]
    phone.open(phone.export(studio.write(edges)), (300, 600), 0)
    is_red = phone.picture()[300, :, 0] > 200
    assert is_red[1:19].all() and is_red[-19:-1].all() and not is_red[22:-22].any()


def test_a_still_is_filtered(phone, studio):
    stripes = solid((0, 0, 0), (6, 6))
    stripes[:, ::2] = 255
    entry = {"image": write_picture(studio.folder / "a.png", stripes), "height": 1}
    phone.open(phone.export(studio.write([entry])), (300, 200), 0)
    assert len(set(phone.picture()[100, 60:240, 0])) > 30
