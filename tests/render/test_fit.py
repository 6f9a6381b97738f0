"""`fit`, `crop` and `radius`, against pixels worked out by hand."""

import numpy as np
import pytest
from PIL import Image

from tests.support.filming import artwork
from tests.support.media import write_clip, write_picture
from tests.support.platforms import viewer

BACK = (0x20, 0x40, 0x80)
BANDS = [(255, 0, 0), (0, 255, 0), (255, 255, 0), (255, 255, 255)]
SIZE = (200, 200)


def banded(folder, kind):
    """Twice as wide as it is high, in four upright bands."""
    pixels = np.repeat(np.uint8([BANDS] * 128), 64, axis=1)
    if kind == "image":
        return {"image": write_picture(folder / "a.png", pixels)}
    return {"video": write_clip(folder / "a.mp4", [pixels] * 2), "alpha": "opaque"}


def colours(picture, places):
    palette = np.array([*BANDS, BACK])
    found = [np.abs(palette - picture[y, x, :3]).max(axis=1) for x, y in places]
    assert max(each.min() for each in found) < 12
    return [int(each.argmin()) for each in found]


@pytest.mark.parametrize("kind", ["image", "video"])
@pytest.mark.parametrize(
    ("keys", "across", "top"),
    [
        ({}, [0, 1, 2, 3], 1),
        ({"fit": "cover"}, [1, 1, 2, 2], 1),
        ({"fit": "contain"}, [0, 1, 2, 3], 4),
        ({"crop": [0.5, 0, 0, 0]}, [2, 2, 3, 3], 2),
        ({"crop": [0.25, 0, 0, 0], "fit": "cover"}, [1, 2, 2, 3], 2),
    ],
)
def test_what_shows(studio, kind, keys, across, top):
    entry = banded(studio.folder, kind) | {"size": [1, 1]} | keys
    picture = studio.draw([entry], size=SIZE)
    assert colours(picture, [(25, 100), (75, 100), (125, 100), (175, 100), (75, 20)]) == [
        *across,
        top,
    ]


def test_a_crop_gives_the_quad_its_shape(studio):
    entry = banded(studio.folder, "image") | {"width": 0.4, "crop": [0, 0, 0.75, 0]}
    rows, columns = np.nonzero(studio.draw([entry], size=SIZE)[..., 0] > 150)
    assert (columns.min(), columns.max(), rows.min(), rows.max()) == (60, 139, 20, 179)


def test_on_an_anchor_it_takes_the_size_of_the_print(studio):
    anchors = {"art": {"image": write_picture(studio.folder / "art.png", artwork(1)), "width": 0.8}}
    entry = banded(studio.folder, "image") | {"anchor": "art", "fit": "cover"}
    rows, columns = np.nonzero(
        (studio.draw([entry], size=SIZE, anchors=anchors)[..., :3] != BACK).any(axis=2)
    )
    assert (columns.min(), columns.max(), rows.min(), rows.max()) == (20, 179, 40, 159)


@pytest.mark.parametrize("radius", [0.1, 5])
def test_round_corners_cover_what_circles_do(studio, radius):
    picture = studio.draw(
        [{"plane": [0.8, 0.5], "color": "white", "radius": radius}], size=SIZE, background="black"
    )
    y, x = np.abs(np.mgrid[:1600, :1600] + 0.5 - 800) / 1600
    radius = min(radius, 0.25)
    inside = np.hypot(np.maximum(x - 0.4 + radius, 0), np.maximum(y - 0.25 + radius, 0)) <= radius
    expected = np.asarray(Image.fromarray(np.uint8(255 * inside)).reduce(8), int)
    assert np.abs(picture[..., 0] - expected).max() < 24


@pytest.mark.browser
@pytest.mark.parametrize("platform", ["web", "xr-frame"])
def test_exports_fit_round_and_move_as_we_do(studio, platform):
    picture = banded(studio.folder, "image")
    keys = [{"time": 0, "position": [-0.3, -0.3, 0]}, {"time": 0.5, "position": [0.3, -0.3, 0]}]
    objects = [
        picture | {"size": [0.5, 0.5], "fit": "cover", "radius": 0.15, "position": [-0.2, 0.2, 0]},
        picture | {"width": 0.2, "crop": [0.5, 0, 0, 0.2], "keyframes": keys, "repeat": "pingpong"},
        picture
        | {"width": 0.2, "scale": [2, 1, 1], "rotation": [0, 0, 60], "position": [0.25, 0.2, 0]},
    ]
    objects[2]["motion"] = {"spin": 6, "float": {"amount": 0.05}, "pulse": True}
    ours = studio.draw(objects, 0.9, size=SIZE)[..., :3].astype(int)
    with viewer(platform, studio.folder / platform, SIZE) as theirs:
        wrong = np.abs(theirs(studio.folder / "scene.yaml", 0.9) - ours).max(axis=2)
    assert wrong.mean() < 2.5 and (wrong > 160).mean() < 0.001
