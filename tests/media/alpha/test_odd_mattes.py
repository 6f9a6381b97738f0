"""Mattes that are never black or are bare luma, and colour that a matte must hide."""

import json

import av
import cv2
import numpy as np
import pytest

from tests.support.media import (
    assert_close,
    disc,
    gradient,
    grey,
    over,
    packed,
    read_frames,
    write_clip,
    yuv_planes,
)

from .test_detect import LOSSY, SIDES, SIZE, colourless, detect, matte_of, texture


def cartoon(seed, step):
    """Returns flat shapes with hard edges, and their matte."""
    rng = np.random.default_rng(seed)
    picture, matte = np.zeros((SIZE[1], SIZE[0], 3), np.uint8), np.zeros(SIZE[::-1], np.uint8)
    for x, y, radius in rng.integers((20, 20, 6), (130, 100, 22), (6, 3)).tolist():
        cv2.circle(
            picture, (x + step, y), radius, rng.integers(0, 256, 3).tolist(), -1, cv2.LINE_AA
        )
        cv2.circle(matte, (x + step, y), radius, 255, -1, cv2.LINE_AA)
    return picture.astype(float), matte.astype(float)


@pytest.mark.parametrize("ground", ["black", "night sky", "vignette"])
@pytest.mark.parametrize("shape", ["cartoon", "hard", "soft", "sparks"])
def test_a_matte_that_is_never_black(tmp_path, shape, ground):
    for seed, side in enumerate(SIDES):
        dim = 0.3 + 0.15 * seed - (ground == "vignette") * disc(SIZE, radius=0.4, edge=0.9) / 1500
        behind = gradient(SIZE) * (0.1, 0.15, 0.3) * (ground == "night sky")
        frames = []
        for step in range(8):
            matte = matte_of(shape, step)
            colour, matte = (
                cartoon(seed, step)
                if shape == "cartoon"
                else (over(texture(seed), matte, 0), matte)
            )
            frames.append(
                packed(
                    colour + behind * (1 - matte[..., None] / 255),
                    matte + (255 - matte) * dim,
                    side,
                )
            )
        assert detect(tmp_path, frames).layout.mode == side


def depth_map(seed, step):
    ramp = np.linspace(40, 150, SIZE[1])[:, None]
    picture, matte = cartoon(seed, step)
    return np.hstack([picture + over(0, matte, texture(seed)), grey(np.maximum(ramp, matte * 0.8))])


def cartoon_beside_its_grey(seed, step):
    picture, matte = cartoon(seed, step)
    picture += over(0, matte, (90, 140, 230))
    return np.hstack([picture, colourless(picture)])


def slide(seed, step):
    panel = np.full(SIZE[::-1], 90 + 40 * seed, np.uint8)
    for row in range(3):
        cv2.putText(panel, "Agenda", (15, 35 + 30 * row), cv2.FONT_HERSHEY_SIMPLEX, 0.9, 255, 4)
    return np.hstack([texture(seed, shift=step), grey(panel)])


@pytest.mark.parametrize("decoy", [depth_map, cartoon_beside_its_grey, slide])
def test_other_grey_halves_stay_opaque(tmp_path, decoy):
    for seed in range(4):
        asset = detect(tmp_path, [decoy(seed, step) for step in range(8)])
        # A depth map is just like the matte of something see-through, so it gets a notice.
        assert asset.layout.mode == "opaque" or (decoy is depth_map and asset.notice)


@pytest.mark.parametrize(
    ("side", "chroma", "levels"),
    [("bottom", 0, (0, 255)), ("right", 0, (16, 235)), ("left", 128, (0, 255))],
)
def test_a_matte_that_is_the_bare_luma_plane(
    studio, cli, probe, every_upload, side, chroma, levels
):
    matte, path = disc(edge=0.3), studio.folder / "a.mp4"
    own = [levels[0] + matte * (levels[1] - levels[0]) / 255, *[np.full((32, 48), chroma)] * 2]
    colour = yuv_planes(gradient(), "bt601")
    planes = [
        packed(a[..., None], b[..., None], side).round() for a, b in zip(colour, own, strict=True)
    ]
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 10, {"crf": "8"})
        stream.height, stream.width = planes[0].shape[:2]
        stored = (
            np.concatenate([each.ravel() for each in planes]).astype("u1").reshape(-1, stream.width)
        )
        for frame in [av.VideoFrame.from_ndarray(stored, "yuv420p") for _ in range(3)] + [None]:
            container.mux(stream.encode(frame))
    assert probe(path)["alpha"] == side
    for alpha in ("auto", side):
        assert_close(
            studio.fill(path, alpha=alpha), over(gradient(), matte, (0x20, 0x40, 0x80)), 1.2, 9
        )
    cli("pack", path, "-o", "o.mp4")
    assert_close(read_frames("o.mp4")[0][:, 96:], grey(matte), 1.5, 12)


@pytest.mark.parametrize("junk", [np.s_[2:9, 2:14], np.s_[:, :16]], ids=["a mark", "a wide band"])
def test_junk_under_a_clear_matte_is_hidden_while_the_glow_stays(studio, cli, every_upload, junk):
    matte = disc(radius=0.25, edge=0.25)
    glow = np.minimum(over(np.array([255.0, 120, 30]), matte * 1.15, 0), 255)
    stored = glow.copy()
    stored[junk] = 255, 40, 40
    clip = write_clip(studio.folder / "a.mp4", [packed(stored, matte, "left")] * 4, options=LOSSY)
    cli("pack", clip, "-o", "o.mp4")
    for path in (clip, "o.mp4"):
        frame = studio.fill(path, background="black")
        assert frame[junk][..., :3].max() <= 5
        assert_close(frame[:, 20:], glow[:, 20:], 2.5, 30)
    assert studio.fill(clip, alpha={"premultiplied": True}, background="black")[5, 5, 0] > 200


def test_a_vap_clip_that_is_filled_under_its_matte(studio, every_upload):
    matte = disc(edge=0.1)
    clip = write_clip(studio.folder / "a.mp4", [packed(gradient(), matte, "right")] * 3)
    info = {"rgbFrame": [0, 0, 96, 64], "aFrame": [96, 0, 96, 64]}
    (studio.folder / "a.json").write_text(json.dumps({"info": info}))
    assert_close(studio.fill(clip), over(gradient(), matte, (0x20, 0x40, 0x80)))
