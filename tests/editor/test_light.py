"""The light's settings in the real window."""

import numpy as np

from tests.editor.test_editor import saved
from tests.editor.test_from_nothing import open_full

SCENE = """
background: "#00ff00"
camera: {position: [0, 3, 0.5]}
light: {elevation: 30}
objects: [{box: [0.4, 0.6, 0.4], position: [0, 0.3, 0], color: red, shadow: true}]
"""


def shadow_side(picture):
    """Returns how many pixels the shadow lies to the right of the box."""
    red, green, blue = picture[:, :780].transpose(2, 0, 1)  # The compass is dark green too.
    shaded, box = (
        (red + blue == 0) & (green > 100) & (green < 190),
        (red > 120) & (green + blue == 0),
    )
    return np.nonzero(shaded)[1].mean() - np.nonzero(box)[1].mean() if shaded.any() else 0


def test_the_azimuth_turns_the_shadow(desktop, tmp_path):
    (path := tmp_path / "s.yaml").write_text(SCENE)
    open_full(desktop, path).shows(lambda picture: shadow_side(picture) < -30)
    desktop.enter("azimuth", "-90")
    desktop.shows(lambda picture: shadow_side(picture) > 30)
    assert saved(desktop, path)["light"] == {"elevation": 30, "azimuth": -90}
