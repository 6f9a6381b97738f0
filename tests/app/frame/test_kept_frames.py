"""A loop is decoded once, and looks the same as one that is decoded on every pass."""

import gc
from contextlib import closing

import numpy as np
import pytest

from scene.app.frame.step import FrameStep
from scene.app.load.loader import load_project
from scene.media.decode import player
from scene.media.decode.frame_cache import FrameCache
from scene.render.host import headless_host
from scene.render.stage import Stage
from tests.support.media import barcode, disc, packed, read_barcode, write_clip

LENGTH = 12
TIMES = [number / 10 for number in (*range(5 * LENGTH), 3, 40, 17, 2, 2, 9)]


@pytest.fixture
def decoded(monkeypatch):
    numbers, read = [], player.read_pictures

    def counting(*arguments):
        for entry in read(*arguments):
            numbers.append(entry[0])
            yield entry

    monkeypatch.setattr(player, "read_pictures", counting)
    return numbers


def loop(folder, size=(96, 64), **keys):
    frames = [packed(barcode(n, size), disc(size, radius=1), "right") for n in range(LENGTH)]
    return {"video": write_clip(folder / "a.mp4", frames), "alpha": "right", "height": 1, **keys}


@pytest.mark.parametrize("upload", ["", "planes", "reduced"])
@pytest.mark.parametrize("size", [(96, 64), (480, 320)])
def test_later_passes_decode_nothing_and_look_the_same(studio, monkeypatch, decoded, upload, size):
    monkeypatch.setenv("ALPHASTAGE_UPLOAD", upload)
    entry = loop(studio.folder, size)
    kept = studio.frames([entry], TIMES)
    assert [read_barcode(each) for each in kept] == [round(t * 10) % LENGTH for t in TIMES]
    assert len(decoded) <= 2 * LENGTH

    decoded.clear()
    monkeypatch.setenv("ALPHASTAGE_KEEP_MB", "0")
    assert np.array_equal(kept, studio.frames([entry], TIMES))
    assert len(decoded) >= 5 * LENGTH


def test_a_clip_that_grows_after_it_was_kept_is_as_sharp_as_ever(studio, monkeypatch):
    keys = [{"time": 0, "scale": 0.3}, {"time": 3, "scale": 0.3}, {"time": 4, "scale": 1}]
    entry = loop(studio.folder, (480, 320), keyframes=keys)
    kept = studio.frames([entry], TIMES)
    monkeypatch.setenv("ALPHASTAGE_KEEP_MB", "0")
    assert np.array_equal(kept, studio.frames([entry], TIMES))


def test_the_cache_is_shared_and_comes_back(monkeypatch):
    monkeypatch.setenv("ALPHASTAGE_KEEP_MB", "1")
    cache = FrameCache()
    first = cache.reserve("a", range(60), 10_000, loops=True)
    assert cache.reserve("a", range(30), 10_000, loops=True) is first
    assert cache.reserve("b", range(41), 10_000, loops=True) is None
    assert cache.reserve("b", range(1), 10_000, loops=False) is None
    assert cache.reserved_bytes == 600_000
    del first
    gc.collect()
    assert cache.reserve("b", range(100), 10_000, loops=True)


@pytest.mark.parametrize(
    ("live", "megabytes", "loops", "shrinks"),
    [
        (True, 9, True, True),
        (True, 0, True, False),
        (True, 9, False, False),
        (False, 9, True, False),
    ],
)
def test_a_gpu_shrinks_only_the_loops_that_a_window_keeps(
    studio, monkeypatch, live, megabytes, loops, shrinks
):
    monkeypatch.setattr(type(host := headless_host()), "upload", "planes")
    monkeypatch.delenv("ALPHASTAGE_UPLOAD", raising=False)
    monkeypatch.setenv("ALPHASTAGE_KEEP_MB", str(megabytes))
    project = load_project(studio.write([loop(studio.folder, (480, 320), loop=loops)]))
    with closing(FrameStep(host, project, project.size, live=live)) as step:
        assert [read_barcode(step.picture_at(n / 10)) for n in range(LENGTH)] == [*range(LENGTH)]
        assert (not step.object_streams.items[0].video.feed.formats.planes) == shrinks


def test_a_picture_that_has_not_changed_is_not_drawn_again(studio, monkeypatch):
    draws, draw = [], Stage.draw
    monkeypatch.setattr(Stage, "draw", lambda stage: draws.append(draw(stage)))
    keys = [{"time": 0, "opacity": 0}, {"time": 6.99, "opacity": 0}, {"time": 7, "opacity": 1}]
    late = {"plane": [0.1, 0.1], "color": "red", "position": [0.6, 0.4, 0.01], "keyframes": keys}
    times = [number / 20 for number in range(16 * LENGTH)]
    pictures = studio.frames([loop(studio.folder), late], times)
    assert [read_barcode(each) for each in pictures] == [n // 2 % LENGTH for n in range(len(times))]
    assert [tuple(each[6, 87, :3]) == (255, 0, 0) for each in pictures] == [t >= 7 for t in times]
    assert len(draws) == len(times) // 2
