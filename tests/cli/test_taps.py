"""A render marks where its taps land, and tells of those that nobody could make."""

import numpy as np
import pytest
from PIL import Image

from tests.support.media import write_picture

SIZE = 300, 200
SHOWN = {"show_taps": True}
TAP = [{"time": 1, "object": "it"}]
SQUARE = {"name": "it", "plane": [0.4, 0.4], "color": "#000080"}

pytestmark = pytest.mark.slow


def mark_in(picture):
    """Returns the middle of the mark, which is all that has any red, or None."""
    rows, columns = np.nonzero(picture[..., 0] > 100)
    return np.array([columns.mean(), rows.mean()]) + 0.5 if len(rows) else None


def marks(studio, objects, times, output=SHOWN):
    return [*map(mark_in, studio.frames(objects, times, size=SIZE, taps=TAP, output=output))]


def test_a_mark_follows_its_object_and_only_when_asked_for(studio):
    keys = [{"time": 0, "position": [-0.5, 0, 0]}, {"time": 2, "position": [0.5, 0.2, 0]}]
    moving = [SQUARE | {"keyframes": keys}]
    before, down, after, gone = marks(studio, moving, [0.7, 0.95, 1.2, 1.5])
    assert before is None and gone is None
    assert down == pytest.approx((145, 81), abs=0.5) and after == pytest.approx((170, 76), abs=0.5)
    assert marks(studio, moving, [1], {}) == [None]


def test_a_mark_is_where_a_tap_would_hit(studio):
    ring = np.zeros((64, 64, 4), np.uint8)
    distances = np.hypot(*np.mgrid[-31.5:32, -31.5:32])
    ring[(distances > 16) & (distances < 31)] = 0, 0, 128, 255
    picture = {"image": write_picture(studio.folder / "ring.png", ring), "width": 0.8}
    cover = {"plane": [1, 1], "color": "black", "position": [-0.35, 0, 0.001]}
    (mark,) = marks(studio, [{"name": "it", "children": [picture]}, cover], [1])
    assert 40 < np.hypot(*(mark - (150, 100))) < 78 and mark[0] > 180


def test_ranges_agree_on_a_button_that_its_tap_hides(studio, cli):
    button = SQUARE | {"triggers": [{"when": "tap", "do": "hide"}]}
    path = studio.write([button], size=SIZE, output={"fps": 10})
    tapping = "--tap", "1:it", "--show-taps"
    whole = cli("render", path, "-o", "all/%02d.png", "--duration", 1.4, *tapping)
    assert whole.status == 0 and "nobody" not in whole.err
    assert cli("render", path, "-o", "one.png", "--time", 1.2, *tapping).status == 0
    alone, within = (np.asarray(Image.open(name)) for name in ("one.png", "all/12.png"))
    assert (alone == within).all() and mark_in(alone) == pytest.approx((150, 100), abs=0.5)


@pytest.mark.parametrize("keys", [{"visible": False}, {"position": [3, 0, 0]}, {"start": 2}])
def test_a_tap_on_what_does_not_show_is_told(studio, cli, keys):
    path = studio.write([SQUARE | keys], size=SIZE, taps=TAP)
    result = cli("render", path, "-o", "one.png", "--time", 1)
    assert (
        result.status == 0 and "at 1 s, it is hidden, covered or out of the picture" in result.err
    )
