"""A chroma key's edge has the subject's own colour, against composites whose truth is known."""

import numpy as np
import pytest

from scene.media.alpha.choose_layout import read_asset
from scene.media.alpha.unpack import unpack
from scene.media.decode.clips import first_picture, open_clip
from scene.media.encode.yuva import direct_reader
from scene.model.schema import Alpha
from scene.model.video.colour import Encoding
from tests.media.encode.test_yuva import premultiplied
from tests.shaders.test_twins import assert_twins
from tests.support import screens
from tests.support.media import disc, over, write_clip


def drawn(studio, path, size):
    picture = studio.fill(path, alpha="chroma", size=size, background="transparent") / 255
    return np.dstack([picture[..., :3] * picture[..., 3:], picture[..., 3]])


@pytest.mark.slow
@pytest.mark.parametrize(("screen", "is_linear"), [("green", False), ("blue", True)])
def test_edges_keep_the_subjects_colour_in_a_render_and_in_what_is_packed(
    studio, screen, is_linear
):
    path = studio.folder / "a.mp4"
    colour, alpha = screens.filmed(path, screen, is_linear=is_linear, seed=1)
    picture = drawn(studio, path, alpha.shape[::-1])
    tint, edge, inside = screens.errors(picture, colour, alpha)
    # By its colour alone, the mean tint of each kind of edge is from 20 to 52.
    assert tint[:3].max() < 17 and tint[:3].mean() < 7 and tint[3].mean() < 24
    assert edge[0].mean() < 15 and inside.max() < 3.5
    asset = read_asset(open_clip(path), Alpha(mode="chroma"))
    frame = first_picture(asset.clip)
    unpacked = unpack(asset, frame)
    assert_twins(unpacked, picture, 0.2, 4, 0.002)
    stored = premultiplied(direct_reader(asset, Encoding())(frame), asset.size)
    assert_twins(unpacked, stored, 0.3, 8, 0.002)


@pytest.mark.parametrize(
    ("band", "middle", "width"),
    [
        ((120, 115, 45), (215, 35, 35), 12),  # Olive is what red and green would mix to.
        ((245, 215, 30), (215, 35, 35), 6),
        ((10, 10, 10), (245, 215, 30), 6),
    ],
)
def test_a_band_of_another_colour_along_the_edge_stays(studio, band, middle, width):
    outer, inner = (disc((96, 96), radius=each / 96, edge=1 / 96) for each in (40, 40 - width))
    frame = over(over(np.array(middle), inner, band), outer, screens.SCREENS["green"])
    picture = drawn(studio, write_clip(studio.folder / "a.mp4", [frame] * 2), (96, 96))
    distance = np.hypot(*np.mgrid[:96, :96] - 47.5)
    shown = 255 * picture[abs(distance - 40 + width / 2) < width / 2 - 2.4]
    assert np.abs(shown - (*band, 255)).mean(axis=0).max() < 8
