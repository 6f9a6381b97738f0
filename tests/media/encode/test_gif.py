"""A GIF's palettes."""

import numpy as np
from PIL import Image, ImageSequence

from scene.media.encode import gif
from tests.support.media import assert_close, disc, gradient, write_clip, write_native


def frames_of(path):
    with Image.open(path) as picture:
        return [np.array(each.convert("RGBA")) for each in ImageSequence.Iterator(picture)]


def test_what_stands_still_is_stored_once(cli, tmp_path):
    noise = np.random.default_rng(0).integers(0, 2, (64, 96, 1)) * gradient()
    frames = [
        np.where(disc(centre=(n / 20, 0.5), radius=0.05)[..., None], 255, noise) for n in range(20)
    ]
    clip = write_clip(tmp_path / "a.mp4", frames, subsample=False)
    cli("render", clip, "-o", "all.gif")
    cli("render", clip, "-o", "one.gif", "--duration", 0.1)
    assert (tmp_path / "all.gif").stat().st_size < 4 * (tmp_path / "one.gif").stat().st_size
    for shown, frame in zip(frames_of("all.gif"), frames, strict=True):
        assert_close(shown, frame, 3.5, 24)


def test_colours_that_come_late_get_a_palette_of_their_own(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(gif, "_HELD_BYTES", 1)
    frames = [
        gradient() * tint for tint in ([1, 0, 0], [0, 1, 0], [0, 1, 1], [1, 0, 0], [0.9, 0, 0])
    ]
    cli("render", write_clip(tmp_path / "a.mp4", frames, subsample=False), "-o", "o.gif")
    for shown, frame in zip(frames_of("o.gif"), frames, strict=True):
        assert_close(shown, frame, 3, 24)


def test_a_moving_figure_leaves_no_trail(cli, tmp_path):
    mattes = [(disc(centre=(x, 0.5), radius=0.2) > 127) * 255 for x in (0.2, 0.5, 0.8, 0.5)]
    frames = [np.dstack([gradient(), matte]).astype("u1") for matte in mattes]
    cli("render", write_native(tmp_path / "a.mov", frames, "png", "rgba"), "-o", "o.gif")
    for shown, frame in zip(frames_of("o.gif"), frames, strict=True):
        assert np.array_equal(shown[..., 3], frame[..., 3])
        assert_close(shown[frame[..., 3] > 0], frame[frame[..., 3] > 0], 3, 24)
