"""A failure on any thread reaches its owner, and never hangs it."""

import time
from contextlib import closing

import numpy as np
import pytest

from scene.app.live.open_scene import OpenScene
from scene.app.load.loader import Loader, read_document
from scene.media.audio.sound import silence
from scene.media.audio.speaker import Speaker
from scene.media.decode.webcam import Webcam
from scene.media.encode.encoder import Encoder
from scene.media.encode.recorder import Recorder
from scene.system.threads.worker import JobQueue, Worker
from tests.support.desktop import eventually
from tests.support.media import read_frames


def fail(*_):
    raise ZeroDivisionError


def raises_soon(ask):
    with pytest.raises(ZeroDivisionError):
        eventually(lambda: ask() and False)


def test_waiting_for_a_thread_that_failed_raises():
    with closing(Worker("test", fail)) as worker, pytest.raises(ZeroDivisionError):
        worker.start()
        worker.wait_for(lambda: False)


def test_jobs_are_done_in_order_before_finish_returns():
    done = []
    with closing(JobQueue("test", done.extend, 2)) as jobs:
        for number in range(50):
            jobs.put(number)
        jobs.finish()
        assert done == list(range(50))


def test_a_full_queue_does_not_hang_on_a_dead_thread():
    with closing(JobQueue("test", fail, 1)) as jobs, pytest.raises(ZeroDivisionError):
        for number in range(5):
            jobs.put(number)


def test_a_recorder_that_meets_a_bug_closes_and_keeps_what_it_had(tmp_path, monkeypatch):
    add, calls = Encoder.add_picture, iter(range(1000))
    monkeypatch.setattr(
        Encoder, "add_picture", lambda *given: (add if next(calls) < 40 else fail)(*given)
    )
    recorder, started = Recorder(tmp_path / "a.mp4", (64, 48), 30, sound=False), time.perf_counter()
    for number in range(80):
        recorder.add(
            np.zeros((48, 64, 4), np.uint8), started + number / 30, lambda _, count: silence(count)
        )
    recorder.close()
    assert "ZeroDivisionError" in str(recorder.failure)
    assert len(read_frames(tmp_path / "a.mp4")) >= 30


def test_the_webcam_hands_over_a_bug():
    with closing(Webcam("0", fail)) as webcam:
        raises_soon(webcam.newest)


def test_the_watcher_hands_over_a_bug(studio, monkeypatch):
    loader, path = Loader(), studio.write([{"box": [1, 1, 1]}])
    with closing(OpenScene(loader, loader.load(read_document(path)), lambda *_: None)) as opened:
        monkeypatch.setattr(loader, "load", fail)
        studio.write([])
        raises_soon(opened.poll)


def test_the_sound_card_hands_over_a_bug(monkeypatch):
    monkeypatch.setenv("ALPHASTAGE_SOUND", "null")
    with closing(Speaker(fail)) as speaker:
        raises_soon(speaker.check)
