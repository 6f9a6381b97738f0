"""Every way to the GPU shows the same frames."""

import sys

import numpy as np
import pytest

from scene.render.video.mapped import Ring
from tests.support.media import (
    barcode,
    disc,
    gradient,
    packed,
    read_barcode,
    write_clip,
    write_native,
    write_picture,
)


def packed_clip(folder, **keys):
    frames = [
        packed(barcode(number, (98, 66)), disc((98, 66), radius=1), "right") for number in range(16)
    ]
    return {"video": write_clip(folder / "a.mp4", frames, **keys), "alpha": "right"}


def native_clip(folder, name, codec, pixel_format):
    frames = [
        np.dstack([gradient(), disc(radius=0.1 + number / 30)]).astype("u1") for number in range(16)
    ]
    return {"video": write_native(folder / name, frames, codec, pixel_format)}


@pytest.mark.parametrize(
    "make",
    [
        packed_clip,
        lambda folder: packed_clip(folder, depth=10),
        lambda folder: native_clip(folder, "a.mov", "png", "rgba"),
        lambda folder: native_clip(folder, "a.webm", "libvpx-vp9", "yuva420p"),
    ],
    ids=["packed", "10-bit", "rgba", "matte plane"],
)
def test_mapped_frames_equal_portable_ones_through_loops_and_seeks(studio, monkeypatch, make):
    entry, uploads, upload = make(studio.folder) | {"height": 1}, [], Ring.upload
    monkeypatch.setattr(
        Ring, "upload", lambda *given: uploads.append(upload(*given)) or uploads[-1]
    )
    times = [number / 10 for number in (*range(40), 3, 4, 30, 2, 2, *range(9))]
    drawn = {}
    monkeypatch.setenv("ALPHASTAGE_KEEP_MB", "0")
    for path in ("planes", "mapped"):
        monkeypatch.setenv("ALPHASTAGE_UPLOAD", path)
        drawn[path] = studio.frames([entry], times)
    assert np.array_equal(drawn["planes"], drawn["mapped"])
    assert sum(uploads) > 20 or sys.platform != "linux"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux maps pixel buffers")
def test_a_clip_that_is_off_screen_is_not_copied_and_returns_on_the_right_frame(
    studio, monkeypatch
):
    copies, stage = [], Ring.stage
    monkeypatch.setenv("ALPHASTAGE_UPLOAD", "mapped")
    monkeypatch.setattr(Ring, "stage", lambda *given: copies.append(1) or stage(*given))
    away = [
        {"time": time, "position": [x, 0, 0], "ease": "step"}
        for time, x in ((0, 0), (0.5, 9), (6, 0))
    ]
    clip = write_clip(studio.folder / "a.mp4", [barcode(number) for number in range(70)])
    entry = {"video": clip, "alpha": "opaque", "height": 1, "keyframes": away}
    frames = studio.frames([entry], [number / 10 for number in range(70)])
    assert [read_barcode(frame) for frame in frames[60:]] == list(range(60, 70))
    assert 0 < len(copies) < 25


@pytest.mark.parametrize("background", ["#204080", "transparent"])
def test_both_ways_of_reading_back_give_the_same_picture(studio, monkeypatch, background):
    entry, drawn = packed_clip(studio.folder) | {"height": 0.7, "rotation": [0, 0, 20]}, []
    for path in ("planes", "mapped"):
        monkeypatch.setenv("ALPHASTAGE_UPLOAD", path)
        drawn.append(studio.draw([entry], size=(97, 63), background=background))
    assert np.array_equal(*drawn) and len(np.unique(drawn[0])) > 50


def test_a_still_stays_bright_when_it_comes_to_need_mipmaps(studio, every_upload):
    white = write_picture(studio.folder / "white.png", np.full((64, 64, 3), 255))
    keys = [{"time": 0, "scale": 1}, {"time": 1, "scale": 0.3}]
    frames = studio.frames([{"image": white, "height": 1, "keyframes": keys}], [0, 1, 0, 0.6])
    assert [frame[32, 48].tolist() for frame in frames] == [[255] * 4] * 4
