"""Whole jobs with the mouse and the keyboard, in the editor as it first opens."""

import os
import shutil
import sys

import numpy as np
import pytest

from tests.conftest import ROOT
from tests.editor.test_editor import data, saved
from tests.support.desktop import FULL_WIDGET_MAP, eventually
from tests.support.media import read_frames, solid, write_clip

CARD = """\
background: simulator
anchors:
  card: {image: card.jpg, width: 0.09}
objects:
  - name: group
    anchor: card
    position: [-0.01, -0.0075, 0]
    children:
      - video: hologram.mp4
        height: 0.04
        motion: float
        position: [0.01, 0.0075, 0]
      - text: Website
        height: 0.018
        fill: "#1650e8"
        position: [-0.01, -0.0075, 0]
        triggers:
          - {when: tap, do: open, url: "https://example.org"}
  - audio: music.mp3
    anchor: card
    fade_in: 1
"""
THREE = """\
output: {size: [660, 472], duration: 10, fps: 10}
camera: {position: [0, 0, 2.36], fov: 90}
objects:
  - {name: a, plane: [0.6, 0.6], color: red, position: [-2, 0.5, 0]}
  - {name: b, plane: [0.6, 0.6], color: lime, position: [-1, -0.5, 0]}
  - {name: c, plane: [0.6, 0.6], color: blue, position: [2, 0, 0]}
"""


def open_full(desktop, *arguments, prelude="", height=700):
    desktop.open(*arguments, prelude=FULL_WIDGET_MAP + prelude)
    if arguments:
        desktop.key("Tab")
    desktop.settle()
    desktop.resize_window(1200, height)
    desktop.settle()
    return desktop


def spot(x, y):
    """In THREE, where a metre is 100 pixels."""
    return 560 + 100 * x, 274 - 100 * y


def middle_of(desktop, label):
    desktop.settle()
    return np.reshape(desktop.widget(label), (2, 2)).mean(axis=0)


def on_track(desktop, row, time):
    desktop.settle()
    left, _, right, _ = desktop.widget("scrub")
    return left + (right - left) * time / 10, desktop.widget("tracks")[1] + 22 * row + 11


@pytest.fixture
def path(tmp_path):
    (tmp_path / "s.yaml").write_text(THREE)
    return tmp_path / "s.yaml"


def test_the_business_card_from_the_start_screen(desktop, tmp_path):
    shutil.copy(ROOT / "assets/business-card.jpg", tmp_path / "card.jpg")
    for name in ("hologram.mp4", "music.mp3"):
        shutil.copy(ROOT / "assets" / name, tmp_path)
    open_full(desktop, height=860).press("Empty scene")
    for label in ("Add a print", "card.jpg"):
        desktop.press(label)
    desktop.enter("width", "0.09")
    for label in ("Add file", "hologram.mp4"):
        desktop.press(label)
    desktop.enter("height", "0.04")
    for label in ("Look", "Motion", "float"):
        desktop.press(label)
    desktop.choose("Add", "Text")
    desktop.press("text")
    desktop.settle()
    desktop.key("ctrl+a")
    desktop.write("Website")
    for label in ("has fill", "Text section"):
        desktop.press(label)
    desktop.enter("position", "-0.02", 0, 3)
    desktop.enter("position", "-0.015", 1, 3)
    for label in ("Placement", "Look", "Add a trigger", "do", "open"):
        desktop.press(label)
    desktop.enter("url", "https://example.org")
    desktop.press("card")
    for label in ("Add file", "music.mp3", "Fade in", "card"):
        desktop.press(label)
    desktop.press("Website")
    desktop.click(*middle_of(desktop, "hologram"), held="ctrl")
    desktop.choose("Arrange", "Group")
    desktop.choose("File", "Save")
    desktop.widget("Cancel")
    desktop.settle()
    desktop.type("job")
    eventually((tmp_path / "job.yaml").exists)
    assert (tmp_path / "job.yaml").read_text() == CARD
    desktop.choose("File", "New")
    desktop.press("job.yaml")
    desktop.widget("Website")


def test_a_template_opens_in_a_new_folder(desktop, tmp_path):
    open_full(desktop).press("Poster")
    desktop.press("OK###confirm")
    desktop.widget("Get tickets")
    assert (tmp_path / "poster/assets/flame.mp4").exists()


def test_a_new_file_is_an_empty_scene(desktop, tmp_path):
    desktop.open("new.yaml", prelude=FULL_WIDGET_MAP)
    desktop.press("Box")
    desktop.key("ctrl+s")
    eventually((tmp_path / "new.yaml").exists)
    assert (tmp_path / "new.yaml").read_text() == "objects:\n  - box: [0.5, 0.5, 0.5]\n"


def test_several_are_boxed_moved_lined_up_and_copied_and_undo_selects_them_again(desktop, path):
    open_full(desktop, path).press("Select")
    desktop.drag(spot(-2.8, 1.5), spot(0, -1.5))
    desktop.settle()
    desktop.drag(spot(-2.2, 0.3), spot(-2.2, 1.3))
    assert [each["position"][1] for each in saved(desktop, path)["objects"]] == pytest.approx(
        [1.5, 0.5, 0], abs=0.02
    )
    desktop.click(*spot(2, 0), held="shift")
    desktop.choose("Arrange", "Distribute across")
    desktop.choose("Arrange", "Align bottom")
    assert [each["position"][:2] for each in saved(desktop, path)["objects"]] == [
        [-2, 0],
        [0, 0],
        [2, 0],
    ]
    desktop.key("x", "ctrl+z", "ctrl+c", "ctrl+v")
    assert [each["name"] for each in saved(desktop, path)["objects"]] == [
        "a",
        "b",
        "c",
        "a-2",
        "b-2",
        "c-2",
    ]


def test_the_list_reparents_reorders_hides_and_locks(desktop, path):
    open_full(desktop, path).drag(middle_of(desktop, "c"), middle_of(desktop, "a"))
    desktop.drag(middle_of(desktop, "b"), middle_of(desktop, "a") - (0, 9))
    first, second = saved(desktop, path)["objects"]
    assert (first["name"], second["children"][0]["position"]) == ("b", [4, -0.5, 0])
    desktop.press("hide b")
    x, y = (round(each) for each in spot(-1.2, -0.7))
    desktop.shows(lambda picture: 80 < picture[y, x, 1] < 140, "a ghost")
    desktop.press("c")
    desktop.shows(lambda picture: picture[y, x, 1] < 70, "no ghost")
    desktop.press("lock c")
    desktop.drag(spot(2.2, -0.2), spot(2.2, -0.8))
    desktop.key("0")
    desktop.click(*middle_of(desktop, "b"), button=3)
    desktop.press("Delete")
    [only] = saved(desktop, path)["objects"]
    assert (only["children"][0]["locked"], only["children"][0]["position"]) == (True, [4, -0.5, 0])


def test_bars_slide_and_trim_and_keys_move_ease_copy_and_go(desktop, path):
    write_clip(path.parent / "a.mp4", [solid((255, 0, 0))] * 40)
    keys = "[{time: 6, opacity: 0}, {time: 7, opacity: 1}]"
    path.write_text(
        THREE.replace("plane: [0.6, 0.6], color: red", "video: a.mp4").replace(
            "color: lime", f"keyframes: {keys}"
        )
    )
    open_full(desktop, path).key("space", "Home")
    desktop.drag(on_track(desktop, 0, 2), on_track(desktop, 0, 3))
    desktop.drag(on_track(desktop, 0, 5), on_track(desktop, 0, 4))
    desktop.drag(on_track(desktop, 1, 7), on_track(desktop, 1, 8))
    desktop.click(*on_track(desktop, 1, 8), button=3)
    desktop.press("ease-in")
    desktop.settle()
    desktop.key("ctrl+c", "ctrl+v")
    desktop.click(*on_track(desktop, 1, 6))
    desktop.settle()
    desktop.key("Delete")
    desktop.enter("duration", "12")
    scene = saved(desktop, path)
    clip, faded, _ = scene["objects"]
    assert (clip["start"], scene["output"]["duration"]) == (1, 12) and clip[
        "trim"
    ] == pytest.approx([0, 3], abs=1e-3)
    assert faded["keyframes"] == [
        {"time": each, "opacity": 1, "ease": "ease-in"} for each in (8, 0)
    ]


def test_a_render_shows_no_aids_and_a_long_one_is_cancelled(desktop, path):
    path.write_text(THREE.replace("duration: 10", "duration: 0.5"))
    open_full(desktop, path).press("a")
    desktop.choose("File", "Render")
    desktop.press("OK###confirm")
    eventually(lambda: "Wrote" in desktop.errors, "the render")
    picture = read_frames(path.with_suffix(".mp4"))[0][..., :3]
    assert np.ptp(picture[:130].reshape(-1, 3), axis=0).max() < 6 and picture[186, 130, 0] > 240
    desktop.enter("duration", "9000")
    desktop.choose("File", "Render")
    for label in ("Save and go on", "OK###confirm", "Replace it"):
        desktop.press(label)
    eventually(
        lambda: (
            len(list(path.parent.glob("*s*mp4*"))) > 1
            or any(each.is_dir() for each in path.parent.iterdir())
        )
    )
    desktop.press("Stop")
    eventually(lambda: "Cancelled" in desktop.errors, "the end")
    assert len(read_frames(path.with_suffix(".mp4"))) == 5 and not any(
        each.name.startswith(".") for each in path.parent.iterdir()
    )


def test_a_panel_keeps_the_size_that_it_was_dragged_to(desktop, path):
    open_full(desktop, path)
    desktop.drag(middle_of(desktop, "left edge"), (323, 200))
    desktop.settle()
    desktop.key("q")
    desktop.finish()
    (path.parent / "widgets.json").unlink()
    assert open_full(desktop, path).widget("left edge")[0] == pytest.approx(320, abs=2)


@pytest.mark.skipif(
    sys.platform != "linux", reason="only here is the dialog a program that can be stood in for"
)
def test_the_systems_dialog_is_used_where_there_is_one(desktop, path):
    (zenity := path.parent / "zenity").write_text(f"#!/bin/sh\necho '{ROOT / 'assets/card.jpg'}'\n")
    zenity.chmod(0o755)
    prelude = f"\ndel os.environ['ALPHASTAGE_DIALOGS']\nos.environ['PATH'] = {str(path.parent) + os.pathsep!r} + os.environ['PATH']"
    open_full(desktop, path, prelude=prelude).press("Add file")
    desktop.widget("card")
    assert data(path) != saved(desktop, path)


def test_typing_while_a_menu_is_open_fires_no_hotkeys(desktop, path):
    open_full(desktop, path).press("a")
    desktop.press("Edit menu")
    desktop.key("x")
    desktop.settle()
    desktop.key("Escape")
    desktop.settle()
    desktop.key("shift+d")
    assert len(saved(desktop, path)["objects"]) == 4
