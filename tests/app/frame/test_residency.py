"""Only what shows, or is likely to next, holds a decoder or a texture, and no picture suffers for it."""

import threading
from contextlib import closing

import numpy as np
import pytest

import scene
from scene.app.frame import object_streams, residency
from scene.app.frame.step import FrameStep
from scene.app.load.loader import Loader, read_document
from scene.media.decode import player
from scene.model.timing.events import Event
from scene.render.host import headless_host
from tests.conftest import ROOT
from tests.support.book import page_colour, write_book, write_page_clip
from tests.support.desktop import eventually
from tests.support.media import gradient, read_barcode, write_picture

# A page's clip fills this picture, and its texts lie just outside it unless the view is wider.
VIEW = {"camera": {"position": [0, 0, 0.04], "fov": 90}, "output": {"size": [96, 64]}}
WIDER = VIEW | {"camera": {"position": [0, 0, 0.08], "fov": 90}}


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """A slow machine still gets each frame that appears, and what has gone is soon let go."""
    monkeypatch.setattr(object_streams, "_PATIENCE_SECONDS", 20)
    monkeypatch.setattr(residency, "LINGER_TICKS", 3)


def live(path):
    project = Loader(placeholders=True).load(read_document(path))
    return closing(FrameStep(headless_host(), project, project.size, live=True))


def tick(step, time, page=None, times=1):
    """Returns the page and the frame that the window would show."""
    step.page = page and f"p{page}"
    for _ in range(times):
        step.advance(time, wait=False)
    picture = step.stage.pixels()
    return read_barcode(picture, 0.1), read_barcode(picture, 0.9)


def decoding():
    names = (each.name for each in threading.enumerate())
    return sorted(int(name[12:-4]) for name in names if name.startswith("decode clip-"))


def textures(step):
    step.stage.draw()  # Panda3D frees textures as it draws.
    return headless_host().gsg.get_prepared_objects().get_num_prepared_textures()


@pytest.mark.slow
@pytest.mark.parametrize("upload", ["planes", "reduced"])
def test_a_book_holds_the_open_page_and_its_neighbours(tmp_path, monkeypatch, upload):
    monkeypatch.setenv("ALPHASTAGE_UPLOAD", upload)
    with live(write_book(tmp_path, 14, **WIDER)) as step:
        tick(step, 0, 1, times=2)
        assert decoding() == [1, 2]
        counts = []
        for page in range(2, 14):
            tick(step, page, page)
            assert {page - 1, page, page + 1} <= {*decoding()} and len(decoding()) <= 5
            step.advance(page, wait=True)
            tick(step, page, page, times=5)
            assert decoding() == [page - 1, page, page + 1]
            counts.append(textures(step))
        assert max(counts[4:]) <= max(counts[:4])
        counts = step.object_streams.counts()
        assert all(counts[f"clip {page}"]["shown"] for page in range(1, 14))
    assert decoding() == []


def test_a_far_page_shows_at_once_and_goes_on_where_it_was_left(tmp_path):
    with live(write_book(tmp_path, 12, **VIEW)) as step:
        assert tick(step, 0, 1) == (1, 0)
        assert tick(step, 0.65, 9) == (9, 0)
        tick(step, 0.7, 9, times=5)
        assert decoding() == [8, 9, 10]
        assert tick(step, 0.8, 1) == (1, 6)


def test_a_flicker_of_tracking_reopens_nothing(tmp_path, monkeypatch):
    opened, start = [], player.Player.__init__
    monkeypatch.setattr(
        player.Player, "__init__", lambda *given: opened.append(given[1]) or start(*given)
    )
    with live(write_book(tmp_path, 12, **VIEW)) as step:
        for number, page in enumerate([6, 11, 6, 6, 11, 6, 11]):
            assert tick(step, number / 100, page)[0] == page
    assert len(opened) == 6


def test_a_late_frame_is_awaited_with_nothing_rather_than_an_old_one(tmp_path, monkeypatch):
    may_decode, read = threading.Event(), player.read_pictures
    monkeypatch.setattr(player, "read_pictures", lambda *it: may_decode.wait() and read(*it))
    monkeypatch.setenv("ALPHASTAGE_KEEP_MB", "0")
    path = write_book(tmp_path, 8, anchor={"replay": True}, background="black", **VIEW)
    may_decode.set()
    with live(path) as step:
        tick(step, 0, 5)
        eventually(lambda: tick(step, 0.35, 5) == (5, 3))
        may_decode.clear()
        monkeypatch.setattr(object_streams, "_PATIENCE_SECONDS", 0)
        try:
            tick(step, 0.36, 6)
            assert tick(step, 0.37, 5) == (0, 0)
        finally:
            may_decode.set()
        eventually(lambda: tick(step, 0.37, 5) == (5, 0))


def test_what_a_tap_an_end_or_a_start_is_about_to_show_is_ready_before(studio, monkeypatch):
    def clip(number, **keys):
        path = write_page_clip(studio.folder / f"clip-{number}.mp4", number, frames=30)
        return {"name": f"c{number}", "video": path, "alpha": "opaque", "height": 1, **keys}

    def then(when, number):
        return [{"when": when, "do": ["show", "restart"], "target": f"c{number}"}]

    objects = [
        clip(1, triggers=then("tap", 2)),
        clip(2, visible=False, loop=False, hold=False, triggers=then("end", 3)),
        clip(3, visible=False),
        clip(4, start=10),
    ]

    def settle(time):
        tick(step, time, times=5)
        feeds = [step.object_streams.items[number - 1].video.feed for number in decoding()]
        eventually(lambda: tick(step, time) and all(feed.frame for feed in feeds))

    with live(studio.write(objects)) as step:
        settle(0)
        monkeypatch.setattr(object_streams, "_PATIENCE_SECONDS", 0)
        assert decoding() == [1, 2]
        step.event_log.add(Event(1, "tap", "c1"))
        assert tick(step, 1) == (2, 0)
        assert decoding() == [1, 2]
        settle(3)
        assert decoding() == [1, 2, 3]
        assert tick(step, 4) == (3, 0)
        settle(9)
        assert tick(step, 10) == (4, 0)


def test_a_page_whose_clip_has_gone_is_reported_when_it_is_needed(tmp_path):
    with live(write_book(tmp_path, 8, **VIEW)) as step:
        (tmp_path / "clip-7.mp4").unlink()
        tick(step, 0, 1, times=2)
        assert not step.object_streams.failures
        tick(step, 1, 7)
        assert "clip-7.mp4: the file was changed or removed" in str(*step.object_streams.failures)
        assert tick(step, 2, 8) == (8, 0)


@pytest.mark.slow
@pytest.mark.parametrize("upload", ["", "planes", "reduced"])
def test_a_render_is_the_same_after_everything_was_closed_and_opened(studio, monkeypatch, upload):
    monkeypatch.setenv("ALPHASTAGE_UPLOAD", upload)
    clips = [write_page_clip(studio.folder / f"clip-{n}.mp4", n) for n in range(3)]
    key = {"mode": "chroma", "color": "#{:02x}{:02x}{:02x}".format(*page_colour(1)), "feather": 2}
    kinds = [
        {"video": clips[0], "alpha": "opaque", "width": 0.3, "rotation": [-60, 0, 0]},
        {"video": clips[1], "alpha": key, "shadow": True, "width": 0.6, "position": [0, 0.2, 0]},
        {"video": clips[2], "alpha": "opaque", "exposure": -1, "blend": "screen"},
        {"image": write_picture(studio.folder / "still.png", gradient())},
        {"text": "Page", "fill": "teal"},
        {"video": clips[0], "effect": ROOT / "examples/ripple.js"},
    ]
    objects = [each | {"start": at, "end": at + 1} for at, each in enumerate(kinds)]
    above = {"camera": {"position": [0, 0.5, 1], "look_at": [0, 0.1, 0]}}
    times = [at + 0.35 for at in range(len(kinds))]
    alone = [studio.draw(objects, time, **above) for time in times]
    assert len({each.tobytes() for each in alone}) == len(kinds)
    with scene.load(studio.write(objects, **above)) as renderer:
        for at in np.random.default_rng(0).integers(len(kinds), size=30):
            assert np.array_equal(renderer.frame(times[at]), alone[at])
