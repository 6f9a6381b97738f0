"""What decoders do when they cannot keep up."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scene.app.frame.streams import make_feed
from scene.media.decode.clips import open_clip, read_pictures
from scene.media.decode.scheduler import DecodeScheduler
from scene.model.video.reduction import Reduction
from scene.render.host import headless_host
from tests.support.media import barcode, gradient, write_clip


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_late_frames_that_nothing_refers_to_are_skipped(tmp_path, name):
    options = {"crf": "10", "x264-params": "bframes=3:b-adapt=0:scenecut=0"}
    clip = open_clip(write_clip(tmp_path / name, [barcode(n) for n in range(40)], options=options))
    whole = dict(read_pictures(clip))
    thinned = dict(read_pictures(clip, needed_from=lambda: 30))
    assert set(range(30, 40)) <= thinned.keys()
    assert len(thinned) <= 28
    for number, picture in thinned.items():
        assert np.array_equal(picture.planes[0][:, :96], whole[number].planes[0][:, :96])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize("gop", ["open-gop=0", "open-gop=1", "open-gop=1:b-pyramid=0"])
@pytest.mark.parametrize("codec", ["x264", "x265"])
def test_a_decoder_far_behind_passes_to_a_later_keyframe(tmp_path, codec, gop, name):
    settings = f"bframes=3:b-adapt=0:scenecut=0:keyint=10:min-keyint=10:log-level=0:{gop}"
    frames = [np.roll(gradient(), n, 1) // 2 + barcode(n) // 2 for n in range(80)]
    path = write_clip(
        tmp_path / name, frames, codec=f"lib{codec}", options={f"{codec}-params": settings}
    )
    whole = dict(read_pictures(clip := open_clip(path)))
    for start, lead, pace in ((0, 0, 5), (10, 25, 3), (0, 3, 11)):
        seen = []
        late = partial(
            lambda seen, first, pace: min(first + pace * len(seen), 77), seen, start + lead, pace
        )
        for number, picture in read_pictures(clip, start, 2, late):
            assert np.array_equal(picture.planes[0][:, :96], whole[number].planes[0][:, :96])
            seen.append(number)
        assert seen == sorted(set(seen)) and seen[-3:] == [77, 78, 79]
        assert len(seen) <= 80 // pace + 12


@given(st.sets(st.integers(0, 59)))
def test_a_decoder_that_is_ahead_loses_no_frame(tmp_path, live_at):
    """The player says 0 while it wants every frame, and may change its mind at any."""
    if not (path := tmp_path / "a.mp4").exists():
        settings = "bframes=3:b-adapt=0:scenecut=0:keyint=10"
        write_clip(path, [barcode(n) for n in range(60)], options={"x264-params": settings})
    seen = []
    for number, _ in read_pictures(
        open_clip(path), 0, 1, lambda: len(seen) * (len(seen) in live_at)
    ):
        seen.append(number)
    assert seen == list(range(60))


def test_the_scheduler_goes_by_weight_and_starves_nobody():
    scheduler, served = DecodeScheduler(1), []

    def decode(weight):
        virtual_time = 0.0
        while len(served) < 400:
            virtual_time = scheduler.acquire(virtual_time, weight)
            served.append(weight)
            time.sleep(0.001)
            scheduler.release()

    with ThreadPoolExecutor(9) as pool:
        list(pool.map(decode, [3, 3, 3, 3, 1, 1, 1, 1, 0]))
    assert served.count(3) > 2 * served.count(1) > 100
    assert 0 < served.count(0) < 10


def test_a_clip_weighs_by_its_size_on_screen_and_as_a_small_one_until_it_is_drawn(tmp_path):
    clip = open_clip(write_clip(tmp_path / "a.mp4", [barcode(0)]))
    feed, weights = make_feed(headless_host(), clip), []
    weights.append(feed.weight())
    for side in (64, 640, 4000):
        feed.need("surface", Reduction(None, (side, side // 2)))
        weights.append(feed.weight())
    feed.release("surface")
    assert [*weights, feed.weight()] == [1, 1, 2, 3, 0]
