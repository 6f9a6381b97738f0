"""The simulator in the editor: its settings, and a view that holds still through edits."""

import numpy as np

from tests.editor.test_editor import saved
from tests.editor.test_from_nothing import open_full

SCENE = """\
background: simulator
anchors:
  tag: {marker: 1, width: 0.1}
objects:
  - {name: dot, plane: [0.02, 0.02], color: red, anchor: tag, position: [0, -0.08, 0]}
"""
BLUE = "  - {plane: [0.02, 0.02], color: blue, anchor: tag}\n"


def paper(picture):
    """Returns the number of white pixels in the picture, between the panels."""
    return np.count_nonzero(picture[100:450, 300:850].min(axis=2) > 232)


def test_the_view_waits_for_reframe_and_takes_its_settings(desktop, tmp_path):
    (path := tmp_path / "scene.yaml").write_text(SCENE)
    open_full(desktop, path, height=900)
    desktop.key("space", "Home")
    desktop.settle()
    near = paper(desktop.picture())
    path.write_text(SCENE.replace("-0.08", "-0.2") + BLUE)
    desktop.shows(lambda picture: (picture[100:450, 300:850] == (0, 0, 255)).all(axis=2).any())
    assert near > 3000 and paper(desktop.picture()) > 0.8 * near
    desktop.press("Reframe")
    desktop.shows(lambda picture: 0 < paper(picture) < 0.6 * near, "a wider view")
    desktop.enter("angle", "70")
    assert saved(desktop, path)["background"] == {"simulator": "table", "angle": 70}
