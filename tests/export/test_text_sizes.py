"""A text's picture has the pixels that a phone can show of it, and few more."""

import pytest
from PIL import Image

from tests.support.filming import artwork
from tests.support.media import write_picture

GROWING = [{"time": 0, "scale": 1}, {"time": 1, "scale": 4}]
NEARING = [{"time": 0, "position": [0, 0, 0]}, {"time": 1, "position": [0, 0, 3]}]


def test_pictures_follow_the_print_the_camera_and_the_keyframes(studio, cli):
    art = write_picture(studio.folder / "a.png", artwork(1))
    anchors = {"page": {"image": art, "width": 0.2}, "mural": {"image": art, "width": 6}}
    # These are the pixels across, on a screen of 1080 by 1920.
    cases = {
        "label": ({"anchor": "page", "width": 0.02}, 0.02 / 0.2 * 1080 * 1.5),
        "heading": ({"anchor": "page", "width": 0.18}, 0.18 / 0.2 * 1080 * 1.5),
        "growing": ({"anchor": "page", "width": 0.02, "keyframes": GROWING}, 0.4 * 1080 * 1.5),
        "plaque": ({"anchor": "mural", "width": 0.3}, 0.3 * 1536),  # from 1 m
        "far": ({"width": 0.2}, 0.2 / 4 * 1663 * 1.5),  # 1920 rows span 60 degrees.
        "nearing": ({"width": 0.2, "keyframes": NEARING}, 0.2 * 1663 * 1.5),
    }
    objects = [{"name": name, "text": "Some words", **keys} for name, (keys, _) in cases.items()]
    objects.append({"plane": [0.1, 1], "anchor": "mural"})
    path = studio.write(objects, anchors=anchors, camera={"position": [0, 0, 4], "fov": 60})
    assert cli("export", path, "--to", "xr-frame", "-o", "out").status == 0
    for name, (_, needed) in cases.items():
        width, height = Image.open(studio.folder / f"out/assets/{name}.png").size
        assert 0.85 * needed < width < 2 * needed, name
        assert width.bit_count() == height.bit_count() == 1
        assert height == pytest.approx(max(width / 5, 32), rel=0.7)
