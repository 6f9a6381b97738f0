"""Stills so large that they are held as a preview."""

import numpy as np
import pytest
from PIL import Image, ImageOps

import scene
from scene.media.pictures import stills
from tests.support.media import assert_close, disc, gradient, over

BEHIND = (0x20, 0x40, 0x80)


@pytest.fixture(autouse=True)
def decodes(monkeypatch):
    """A 384x256 picture counts as large here. Lists the sizes that are decoded."""
    sizes, real = [], stills._rgba

    def noting(*arguments):
        sizes.append((pixels := real(*arguments)).shape[1::-1])
        return pixels

    monkeypatch.setattr(stills, "_PREVIEW_PIXELS", 30_000)
    monkeypatch.setattr(stills, "_BAND_PIXELS", 5000)
    monkeypatch.setattr(stills, "_rgba", noting)
    return sizes


def enlarged(pixels):
    return np.repeat(np.repeat(pixels, 4, 0), 4, 1).astype("u1")


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
def test_a_small_output_reads_only_the_preview(studio, tmp_path, decodes, every_upload, name):
    exif = Image.Exif()
    exif[0x0112] = 6  # The camera was on its side.
    Image.fromarray(np.rot90(enlarged(gradient()))).save(tmp_path / name, quality=98, exif=exif)
    assert_close(studio.draw([], background=name, camera=None), gradient(), 1.5, 8)
    assert decodes == [(192, 128)]


def test_at_its_own_size_it_has_every_pixel_even_if_the_file_has_gone(studio, tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (255, 383, 3), dtype="u1")
    Image.fromarray(noise).save(tmp_path / "a.png")
    (tmp_path / "s.yaml").write_text("background: {file: a.png, mirror: true}", encoding="utf-8")
    with scene.load(tmp_path / "s.yaml") as renderer:
        (tmp_path / "a.png").unlink()
        assert_close(renderer.frame(), noise[:, ::-1], 0.1, 1)


@pytest.mark.parametrize("background", ["#204080", "transparent"])
def test_what_is_under_its_clear_pixels_stays_out(studio, tmp_path, background):
    junk = np.where(disc()[..., None] > 0, gradient(), (255, 0, 255))
    Image.fromarray(enlarged(np.dstack([junk, disc()]))).save(tmp_path / "a.png")
    drawn = studio.draw([{"image": "a.png", "height": 1}], background=background)
    assert_close(
        over(drawn[..., :3], drawn[..., 3], BEHIND), over(gradient(), disc(), BEHIND), 1, 24
    )


@pytest.mark.parametrize("orientation", range(10))
@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_a_large_still_comes_the_way_up_that_pillow_turns_it(tmp_path, name, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    noise = np.random.default_rng(0).integers(0, 256, (201, 303, 3), dtype="u1")
    Image.fromarray(noise).save(tmp_path / name, exif=exif)
    upright = ImageOps.exif_transpose(Image.open(tmp_path / name)).convert("RGBA")
    clip = stills.open_still(tmp_path / name)
    assert (clip.width, clip.height) == upright.size
    assert np.array_equal(clip.picture.planes[0], upright)
    assert np.array_equal(stills.load_picture(tmp_path / name), upright)
    if name == "a.png":
        assert np.array_equal(clip.picture.planes.preview, upright.reduce(2))
