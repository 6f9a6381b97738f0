"""Text in both exports, in real Chromium."""

import numpy as np
import pytest
from PIL import Image

import scene
from tests.support.fonts import covered, write_font
from tests.support.platforms import viewer

SIZE = (600, 400)
HOSTILE = '</script>"{{x}}`${1}\n<img src=x>\u2028\\'


@pytest.mark.browser
@pytest.mark.parametrize("platform", ["web", "xr-frame"])
def test_an_export_looks_like_the_desktop_and_takes_a_tap_between_letters(studio, platform):
    font = write_font(studio.folder / "blocks.ttf")
    tap = [{"when": "tap", "do": "hide"}]
    objects = [
        {"text": "AB", "font": font, "font_size": 0.2, "color": "#ff8000", "triggers": tap},
        {"text": "Visit us", "fill": "#1650e8", "height": 0.2, "position": [-0.4, 0.35, 0]},
        {"text": HOSTILE, "outline": "red", "height": 0.3, "position": [0.3, 0.33, 0]},
        {"text": "Small print stays even", "width": 0.4, "position": [0, -0.3, 0]},
    ]
    path = studio.write(objects, size=SIZE, background="black")
    with scene.load(path) as renderer:
        desktop = renderer.frame()[..., :3].astype(int)
    with viewer(platform, studio.folder / "site", SIZE) as picture:
        shown, tapped = picture(path).astype(int), picture.tapped(300, 200)
    letters = covered(SIZE, [(236, 172, 284, 228), (316, 172, 364, 228)])[..., None] * (255, 128, 0)
    assert np.abs(shown - letters)[150:250].max() < 115 and tapped[150:250].max() == 0
    assert np.abs(shown - desktop).mean() < 1.5
    assert np.abs(shown - desktop)[300:].max() < 90


@pytest.mark.parametrize("platform", ["web", "xr-frame"])
def test_an_export_ships_lossless_pictures_and_neither_fonts_nor_markup(studio, cli, platform):
    font = write_font(studio.folder / "blocks.ttf")
    objects = [{"text": HOSTILE}, {"text": "AB", "font": font, "fill": "blue", "radius": 0}]
    out = studio.folder / "out"
    result = cli("export", studio.write(objects), "--to", platform, "-o", out)
    assert result.status == 0 and "shrunk" not in result.out + result.err
    files = [path for path in out.rglob("*") if path.is_file()]
    assert not {path.suffix for path in files} & {".ttf", ".otf", ".woff", ".woff2", ".jpg"}
    for path in files:
        assert b'</script>"' not in path.read_bytes()
        assert path.suffix != ".wxml" or b"{{x}}" not in path.read_bytes()
    button = np.asarray(Image.open(next(out.rglob("ab.png"))))
    assert button.shape == (1024, 2048, 4) and button[..., 2:].min() == 255
    assert ((button[512, :, 0] > 0) & (button[512, :, 0] < 255)).sum() <= 4
