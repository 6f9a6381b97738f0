"""Drawing a mask, and setting choke and feather, with the mouse."""

import numpy as np
import pytest
from PIL import Image

from tests.editor.test_editor import data, open_editor, saved
from tests.support.desktop import eventually
from tests.support.media import solid, write_picture

SCENE = """\
output: {size: [660, 594]}
camera: {position: [0, 0, 1], fov: 90}
background: black
objects:
  - image: red.png   # the subject
    size: [1.2, 1.2]
    crop: [0.2, 0, 0, 0]
    rotation: [0, 40, 0]
"""


def in_window(u, v):
    """Projects shares of the content, by the scene's own numbers."""
    x, y = 1.2 * ((u - 0.2) / 0.8 - 0.5), 1.2 * (0.5 - v)
    depth = 1 + x * np.sin(np.radians(40))
    return 560 + 297 * x * np.cos(np.radians(40)) / depth, 335 - 297 * y / depth


def has_red(level, u, v):
    x, y = map(round, in_window(u, v))
    return lambda picture: abs(np.median(picture[y - 2 : y + 3, x - 2 : x + 3, 0]) - level) < 8


def mask_of(desktop, path):
    desktop.settle()
    return np.array(saved(desktop, path)["objects"][0]["mask"])


@pytest.fixture
def path(tmp_path):
    write_picture(tmp_path / "red.png", solid((255, 0, 0), (200, 200)))
    (path := tmp_path / "scene.yaml").write_text(SCENE)
    return path


@pytest.fixture
def editing(desktop, path):
    open_editor(desktop, path)
    desktop.resize_window(1200, 700)
    desktop.shows(has_red(255, 0.24, 0.3))
    desktop.click(*in_window(0.4, 0.7))
    desktop.press("Placement")  # Folding it away brings the look into view.
    return desktop


def test_points_are_dragged_added_and_deleted_in_perspective(editing, path):
    editing.press("Add a mask")
    editing.shows(has_red(64, 0.24, 0.3), "what is cut off, faintly")
    start = np.array([[0.28, 0.1], [0.92, 0.1], [0.92, 0.9], [0.28, 0.9]])
    editing.drag(in_window(*start[1]), in_window(0.7, 0.3))
    editing.settle()
    editing.drag(in_window(0.6, 0.9), in_window(0.6, 0.6))
    editing.shows(has_red(64, 0.6, 0.8), "the notch")
    edited = [start[0], (0.7, 0.3), start[2], (0.6, 0.6), start[3]]
    assert mask_of(editing, path) == pytest.approx(np.array(edited), abs=0.012)
    assert path.read_text().startswith(SCENE + "    mask: [[0.28, 0.1], [0.")

    editing.click(*in_window(*start[2]), button=3)
    assert len(mask_of(editing, path)) == 4
    editing.key("ctrl+z", "ctrl+z", "ctrl+z")
    assert mask_of(editing, path) == pytest.approx(start)
    editing.point(*in_window(*start[0]))
    editing.settle()
    for _ in range(2):  # The second finds only three points.
        editing.key("Delete")
        editing.settle()
    assert mask_of(editing, path) == pytest.approx(start[1:])

    editing.key("p")
    shot = path.parent / "out/scene-001.png"
    eventually(lambda: shot.exists() and shot.read_bytes()[-8:-4] == b"IEND", "a whole screenshot")
    x, y = np.subtract(in_window(0.3, 0.3), (230, 38))
    assert np.asarray(Image.open(shot))[int(y), int(x), 0] == 0
    editing.key("Escape")
    editing.shows(has_red(0, 0.3, 0.3), "the mask, with nothing faint")
    editing.press("Remove mask")
    editing.settle()
    saved(editing, path)
    assert path.read_text() == SCENE


def test_choke_and_feather_are_in_the_inspector(editing, path):
    editing.enter("choke", "20")
    editing.shows(has_red(0, 0.24, 0.3), "the choke")
    editing.enter("feather", "3")
    editing.enter("choke", "0")
    editing.shows(has_red(255, 0.24, 0.3), "no choke")
    saved(editing, path)
    assert data(path)["objects"][0]["alpha"] == {"feather": 3}
