"""A book's pages and sounds are made ready only as they are needed."""

import threading
from unittest.mock import Mock

import numpy as np

from scene.app.frame.event_log import EventLog
from scene.app.live.audio import LiveAudio
from scene.app.live.clock import Clock
from scene.app.load.loader import load_project
from scene.media.audio import mixer
from scene.media.audio.sound import RATE
from scene.media.pictures import stills
from scene.model.timing.events import Event
from tests.support.book import page_pitch, write_book
from tests.support.desktop import eventually
from tests.support.filming import artwork


def test_a_pdfs_pages_are_drawn_once_and_then_only_for_their_colours(tmp_path, monkeypatch):
    drawn, draw = [], stills.draw_pdf
    monkeypatch.setattr(stills, "draw_pdf", lambda *it: drawn.append(it[1]) or draw(*it))
    monkeypatch.setattr("scene.media.pictures.pdf.SIDE", 320)
    path = write_book(tmp_path, 7, texts=0, pdf=True)
    first, second = (load_project(path).targets_by_anchor for _ in range(2))
    assert sorted(drawn) == [*range(1, 8)]
    assert all(np.array_equal(first[name].grey, second[name].grey) for name in first)
    (tmp_path / "book.pdf").unlink()
    assert np.abs(second["p1"].rgb - artwork(1).astype(float)).mean() < 6  # It is a JPEG.


def test_the_open_page_is_heard_alone_and_before_the_rest_are_decoded(tmp_path, monkeypatch):
    may_decode, decoded, decode = threading.Semaphore(0), [], mixer.Sound

    def slowly(track):
        may_decode.acquire()
        decoded.append(track.path.name)
        return decode(track)

    monkeypatch.setattr(mixer, "Sound", slowly)
    monkeypatch.setattr("scene.app.live.audio.Speaker", Mock())
    clock, log = Clock(), EventLog()
    audio = LiveAudio(clock, log)
    log.add(Event(0, "found", "p5"))
    audio.load(load_project(write_book(tmp_path, 6, texts=0, clip={"sound": True})))
    clock.play()
    try:
        assert not audio._fill(RATE // 10).any()
        may_decode.release(2)
        eventually(lambda: audio._fill(480).any())
        heard = audio._fill(RATE // 10)[:, 0]
        assert 10 * np.abs(np.fft.rfft(heard)).argmax() == page_pitch(5)
        assert "clip-5.mp4" in decoded[:2] and len(decoded) <= 2
    finally:
        may_decode.release(6)
        audio.close()
