"""`alpha: auto` on generated families of packed clips and of decoys."""

import itertools

import cv2
import numpy as np
import pytest

from scene.media.alpha.choose_layout import read_asset
from scene.media.decode.clips import open_clip
from scene.model.schema import Alpha
from tests.support.media import disc, grey, over, packed, write_clip

LOSSY = {"crf": "26", "preset": "veryfast"}
SIDES = ["right", "left", "bottom", "top"]
SIZE = (160, 120)


def texture(seed, size=SIZE, shift=0):
    """Returns noise with the falling spectrum of a photograph."""
    rng = np.random.default_rng(seed)
    wide = (size[0] + 64, size[1])
    layers = [cv2.resize(rng.normal(size=(n, n, 3)), wide) / n**0.45 for n in (3, 7, 17, 41, 97)]
    return np.clip(128 + 75 * sum(layers), 0, 255)[:, shift : shift + size[0]]


def colourless(rgb):
    return grey(rgb.mean(axis=-1))


def matte_of(shape, step, size=SIZE):
    rng = np.random.default_rng(5)
    if shape == "sparks":
        places = rng.uniform(0.1, 0.9, (14, 2)) + step / 150
        return np.max([disc(size, place, 0.025, 0.03) for place in places], axis=0)
    if shape == "smoke":
        return disc(size, radius=0.3, edge=0.35) * texture(3, size, step)[..., 0] / 255
    return disc(size, (0.4 + step / 50, 0.5), 0.3, 0.01 if shape == "hard" else 0.2)


def colour_of(fill, rgb, matte):
    if fill == "premultiplied":
        return over(rgb, matte, 0)
    if fill == "bled":
        return rgb * (cv2.dilate(matte, np.ones((13, 13))) > 0)[..., None]
    return rgb if fill == "whole" else np.where(matte[..., None] > 0, rgb, fill)


def detect(folder, frames):
    return read_asset(open_clip(write_clip(folder / "a.mp4", frames, options=LOSSY)), Alpha())


FAMILY = list(
    itertools.product(
        ["hard", "soft", "sparks", "smoke"], ["premultiplied", 0, 128, 255, "whole", "bled"]
    )
)


@pytest.mark.slow
@pytest.mark.parametrize(("shape", "fill"), FAMILY)
def test_sides_and_fills(tmp_path, shape, fill):
    for seed, side in enumerate(SIDES):
        size = (161, 120) if side == "right" else (160, 121) if side == "top" else SIZE
        mattes = [matte_of(shape, step, size) for step in range(8)]
        frames = [packed(colour_of(fill, texture(seed, size), m), m, side) for m in mattes]
        layout = detect(tmp_path, frames).layout
        assert layout.mode == side
        if shape != "hard":
            assert layout.premultiplied == (fill == "premultiplied")


@pytest.mark.parametrize("fill", ["premultiplied", 0, 128, 255])
@pytest.mark.parametrize("shape", ["hard", "soft"])
def test_colourless_content(tmp_path, shape, fill):
    for seed, side in enumerate(SIDES):
        mattes = [matte_of(shape, step) for step in range(8)]
        frames = [packed(colour_of(fill, colourless(texture(seed)), m), m, side) for m in mattes]
        assert detect(tmp_path, frames).layout.mode == side


def test_a_long_empty_opening(tmp_path):
    matte = matte_of("soft", 0)
    late = packed(over(texture(1), matte, 0), matte, "left")
    assert detect(tmp_path, [late * 0] * 96 + [late] * 4).layout.mode == "left"


def boxed(picture, rows, columns):
    return np.pad(picture, ((rows, rows), (columns, columns), (0, 0)))


def spot(seed, step, shift=0):
    matte = disc(SIZE, (0.45 + step / 100 + shift / 160, 0.5), 0.3, 0.02)
    return over(texture(seed, shift=20 - shift), matte, 0)


DECOYS = {
    "footage": lambda seed, step: texture(seed, shift=step),
    "film": lambda seed, step: colourless(texture(seed, shift=step)),
    "pillarboxed film": lambda seed, step: boxed(colourless(texture(seed, shift=step)), 0, 40),
    "letterboxed": lambda seed, step: boxed(texture(seed, shift=step), 50, 0),
    "dark": lambda seed, step: texture(seed, shift=step) * 0.06,
    "night film": lambda seed, step: np.clip(
        colourless(texture(seed, shift=step)) * 2 - 260, 0, 255
    ),
    "stereo": lambda seed, step: np.hstack([texture(seed, shift=step + s) for s in (0, 4)]),
    "grey stereo": lambda seed, step: colourless(
        np.vstack([texture(seed, shift=step + s) for s in (0, 3)])
    ),
    "stereo on black": lambda seed, step: np.hstack([spot(seed, step), spot(seed, step, 5)]),
    "grey stereo on black": lambda seed, step: colourless(
        np.hstack([spot(seed, step), spot(seed, step, 5)])
    ),
    "colour beside grey": lambda seed, step: np.hstack([texture(seed), colourless(texture(seed))]),
    "colour beside film": lambda seed, step: np.hstack(
        [texture(seed), colourless(texture(seed + 9))]
    ),
    "half black": lambda seed, step: np.hstack([texture(seed, shift=step), texture(seed) * 0]),
    "grey ball in the middle": lambda seed, step: grey(
        disc(SIZE, (0.5, 0.5), 0.2 + step / 80, 0.2)
    ),
    "black": lambda seed, step: texture(seed) * 0,
}


@pytest.mark.parametrize("name", DECOYS)
def test_ordinary_video_stays_opaque(tmp_path, name):
    for seed in range(4):
        asset = detect(tmp_path, [DECOYS[name](seed, step) for step in range(8)])
        assert asset.layout.mode == "opaque"
        if "on black" not in name and name not in ("grey ball in the middle", "night film"):
            assert asset.suggest is None


@pytest.mark.parametrize(
    ("screen", "key"), [((0, 0, 0), "black"), ((10, 220, 40), "chroma"), ((20, 40, 230), "chroma")]
)
def test_keys_are_suggested_but_never_turned_on(tmp_path, screen, key):
    subject = texture(2) * 0.3 + (150, 110, 100)
    asset = detect(tmp_path, [over(subject, matte_of("hard", step), screen) for step in range(8)])
    assert (asset.layout.mode, asset.suggest) == ("opaque", key)
    assert f"alpha: {key}" in asset.notice.worded()


def test_doubt_is_said_and_names_the_setting(tmp_path):
    ramp = np.tile(np.linspace(90, 200, 160), (120, 1))
    asset = detect(tmp_path, [packed(texture(1), ramp, "right")] * 4)
    assert "alpha: right" in asset.notice.worded()
