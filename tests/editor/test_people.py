"""People in the real window."""

import numpy as np

from tests.conftest import MODELS
from tests.editor.test_editor import saved
from tests.editor.test_from_nothing import open_full
from tests.support.media import write_picture
from tests.support.people import person, room
from tests.tracking.people.test_cover import presenter

# Stands in for the child process that downloads.
COPYING = """
import os, shutil
from scene.app.live import people
people.People.get_models = lambda _: shutil.copytree({!r}, os.environ["ALPHASTAGE_MODELS"])
"""


def green(picture):
    return (np.abs(picture[..., :3].astype(int) - (0, 255, 0)).max(axis=2) < 20).sum()


def test_a_face_is_added_and_shows_once_the_offered_models_are_there(
    models, no_models, desktop, tmp_path
):
    write_picture(tmp_path / "a.png", person(room(), (320, 200))[0])
    path = tmp_path / "s.yaml"
    path.write_text(
        "background: a.png\nobjects:\n  - {name: dot, plane: [0.05, 0.05], color: lime}\n"
    )
    open_full(desktop, path, prelude=COPYING.format(str(MODELS))).choose("Add", "Add a face")
    desktop.widget("Get the models")
    desktop.shows(lambda picture: not green(picture))
    desktop.press("Get the models")
    desktop.shows(lambda picture: 1200 < green(picture) < 3500)
    for label in ("face", "chin", "dot", "Placement", "behind", "people"):
        desktop.press(label)
    data = saved(desktop, path)
    assert (
        data["anchors"] == {"face": {"face": "chin"}} and data["objects"][0]["behind"] == "people"
    )


def test_the_window_cuts_out_while_it_plays(models, desktop, studio):
    entry = {"video": presenter(studio.folder)[0], "alpha": "person", "height": 1}
    desktop.open(studio.write([entry], (320, 240), "lime"))
    desktop.shows(lambda picture: 0.5 < green(picture) / picture[..., 0].size < 0.85)
