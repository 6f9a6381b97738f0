"""The tutorial's steps, pressed as it names them."""

import shutil

from tests.conftest import ROOT
from tests.editor.test_editor import data
from tests.editor.test_from_nothing import open_full
from tests.support.desktop import eventually


def test_the_tutorial_builds_the_scene_that_it_shows(desktop, tmp_path):
    shutil.copy(ROOT / "assets/flame.mp4", tmp_path)
    for name in ("card.jpg", "desk.jpg"):
        shutil.copy(ROOT / "assets/card.jpg", tmp_path / name)
    open_full(desktop, height=880).press("Empty scene")
    for label in ("Photo or footage", "desk.jpg", "Add a print", "card.jpg"):
        desktop.press(label)
    desktop.enter("width", "0.09")
    desktop.choose("Add", "Add file")
    desktop.press("flame.mp4")
    desktop.enter("width", "0.054")
    for label in ("Stand up", "Placement", "Fade in", "Look", "Add a trigger", "Scene"):
        desktop.press(label)
    for label in ("shape", "phone-portrait"):
        desktop.press(label)
    desktop.key("ctrl+s")
    desktop.widget("Cancel")
    desktop.settle()
    desktop.type("fire")
    eventually((tmp_path / "fire.yaml").exists)

    shown = (ROOT / "docs/tutorial.md").read_text("utf-8").split("```yaml\n")[1].split("```")[0]
    shown = shown.replace("assets/", "").replace("out/desk.mp4", "desk.jpg")
    (tmp_path / "shown.yaml").write_text(shown)
    assert data(tmp_path / "fire.yaml") == data(tmp_path / "shown.yaml")
