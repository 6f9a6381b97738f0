"""What `pack` stores without unpacking shows the picture that `unpack` gives."""

import cv2
import numpy as np
import pytest

from scene.media.alpha.unpack import unpack
from scene.media.alpha.unpremultiply import bled
from scene.media.encode.yuva import Yuva, direct_reader
from scene.model.video.colour import Encoding
from tests.shaders.test_twins import ENCODINGS, KEYS, TURNS, assert_twins, make


def premultiplied(planes, size):
    """Converts the planes to premultiplied RGBA by BT.709's own formulas."""
    luma = (planes.luma - 16.0) / 219
    blue, red = ((cv2.resize(each, luma.shape[::-1]) - 128.0) / 224 for each in planes[1:3])
    rgb = np.dstack(
        [luma + 1.5748 * red, luma - 0.1873 * blue - 0.4681 * red, luma + 1.8556 * blue]
    )
    alpha = planes.alpha[..., None] / 255
    return np.dstack([np.clip(rgb, 0, 1) * alpha, alpha])[: size[1], : size[0]]


@pytest.mark.parametrize("encoding", ["rgba", "601", "709", "709 full", "10 bits"])
@pytest.mark.parametrize("name", ["opaque", "native", "right", "top", "odd rects", *KEYS])
def test_direct_planes_show_what_unpack_does(name, encoding):
    for turn in TURNS:
        asset, picture = make(name, ENCODINGS.get(encoding, Encoding()), turn)
        read = direct_reader(asset, Encoding())
        assert bool(read) == (name not in KEYS or encoding not in ("rgba", "10 bits"))
        for _ in range(2 * bool(read)):  # The second time, a key's colours are known.
            assert_twins(
                premultiplied(read(picture), asset.size), unpack(asset, picture), 0.8, 8, 0.01
            )


@pytest.mark.parametrize("size", [(64, 48), (32, 24), (41, 31), (40, 29)])
def test_what_is_under_clear_pixels_reaches_no_edge_at_any_size(size):
    rgba = np.full((48, 64, 4), (255, 0, 255, 0), np.uint8)
    rgba[11:35, 13:45] = (40, 200, 90, 255)
    planes = Yuva.of(rgba, Encoding()).subsampled(size, is_straight=True)
    shown = premultiplied(planes, size)
    assert planes.cb.shape == ((size[1] + 1) // 2, (size[0] + 1) // 2)
    assert shown[..., 3].mean() == pytest.approx(0.25, abs=0.005)
    assert np.abs(255 * shown[..., :3] - shown[..., 3:] * (40, 200, 90)).max() < 3


@pytest.mark.parametrize("level", [4, 20, 255])
def test_bled_colour_is_whole_beside_a_figure_and_black_far_from_it(level):
    alpha = np.zeros((99, 201), np.uint8)
    alpha[40:60, 150:170] = level
    (plane,) = bled([np.where(alpha, 200, 255).astype(np.uint8)], alpha, 16)
    assert np.abs(plane[38:62, 148:172] - 200.0).max() <= 6
    assert (plane[:, :120] == 16).all() and plane.max() <= 206
