"""Text in a real window: its sharpness while it plays, and its fields in the editor."""

import numpy as np

from scene.app.load.loader import load_project
from scene.editor.edits import changes
from scene.model.source.editing import edited
from tests.editor.test_editor import open_editor, saved
from tests.support.fonts import bounds, write_font


def test_the_window_sharpens_text_that_has_grown(desktop, studio):
    keys = [{"time": 0, "scale": 0.001}, {"time": 1, "scale": 1}]
    text = {"text": "A", "font": write_font(studio.folder / "blocks.ttf"), "font_size": 40}
    objects = [{"keyframes": keys, "children": [{**text, "position": [12, -14, 0]}]}]
    desktop.open(studio.write(objects, size=(800, 400), background="black"))

    def is_a_sharp_corner(picture):
        red = picture[100:340, 300:, 0]
        return red[102:, 102:].min() > 250 and red[:98].max() == red[:, :98].max() == 0

    desktop.shows(is_a_sharp_corner, "a sharp corner")


def test_add_a_text_type_two_lines_and_make_it_a_button(desktop, tmp_path):
    path = tmp_path / "s.yaml"
    path.write_text("camera: {position: [0, 0, 1]}\nobjects: []\n")
    editing = open_editor(desktop, path)
    editing.press("Text")
    editing.press("text")
    editing.settle()
    editing.key("ctrl+a")
    editing.type("1.10")
    editing.write("yes")
    editing.press("has fill")
    editing.widget("radius")
    editing.shows(lambda picture: (picture[38:-68, 230:-310] == (22, 80, 232)).all(2).sum() > 2000)
    editing.press("font_size")
    editing.type("0.05")
    editing.settle()
    assert saved(editing, path)["objects"] == [
        {"text": "1.10\nyes", "height": 0.2, "fill": "#1650e8", "font_size": 0.05}
    ]
    letters = editing.picture()[200:450, 330:-410].min(axis=2) > 240
    assert np.ptp(bounds(letters)[1::2]) > 20


def test_triggers_follow_a_text_that_is_known_by_its_words(studio):
    trigger = {"when": "tap", "do": "hide", "target": "Old"}
    project = load_project(studio.write([{"text": "Old"}, {"text": "B", "triggers": [trigger]}]))
    document = edited(project.document, changes.reword({project.items[0]: "New\nwords"}, project))
    assert document.data["objects"][0] == {"text": "New\nwords"}
    assert document.data["objects"][1]["triggers"][0]["target"] == "New words"
