"""Places in a decoded picture, against the RGB that the clip was written from."""

import cv2
import numpy as np
import pytest

from scene.app.load.loader import load_project
from scene.media.decode.clips import first_picture
from scene.media.pictures.sampler import PictureSampler
from tests.support.media import write_clip

COARSE = np.random.default_rng(1).uniform(30, 225, (3, 4, 3))
RGB = cv2.resize(COARSE, (200, 120))


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize(
    "options",
    [{}, {"rotation": 90}, {"depth": 10}, {"subsample": False}, {"full": True}, {"aspect": 2}],
    ids=str,
)
def test_it_reads_the_picture_as_it_is_displayed(tmp_path, options, mirror):
    write_clip(tmp_path / "a.mp4", [RGB] * 2, **options)
    (path := tmp_path / "a.yaml").write_text(
        f"background: {{file: a.mp4, mirror: {mirror}}}\nobjects: []"
    )
    asset = load_project(path).backdrop
    shown = np.rot90(RGB) if "rotation" in options else RGB
    shown = cv2.resize(shown[:, :: -1 if mirror else 1].copy(), asset.size)
    sampler = PictureSampler(asset, first_picture(asset.clip))
    pixels = np.random.default_rng(0).integers(8, np.subtract(asset.size, 8), (5, 9, 2))
    due = shown[pixels[..., 1], pixels[..., 0]]
    for level in range(3):
        assert np.abs(255 * sampler.rgb(pixels + 0.5, level) - due).max() < 4 + 2 * level
        luma = due @ (0.2126, 0.7152, 0.0722)
        assert np.abs(255 * sampler.luma(pixels + 0.5, level) - luma).max() < 2 + level
