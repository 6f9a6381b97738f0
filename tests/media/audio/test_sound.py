"""Sound in renders and on the (null) sound card."""

import time

import av
import numpy as np
import pytest

from scene.app.frame.event_log import EventLog
from scene.app.live.audio import LiveAudio
from scene.app.live.clock import Clock
from scene.app.load.loader import load_project
from scene.media.audio.mixer import Cursor
from scene.media.audio.sound import RATE
from tests.support.desktop import eventually
from tests.support.media import barcode, read_barcode, read_frames, read_sound, write_clip


def tone(frequency, seconds=1, level=0.3):
    return level * np.sin(2 * np.pi * frequency * np.arange(int(seconds * RATE)) / RATE)


def level(sound, frequency):
    return 2 * abs(np.mean(sound * np.exp(-2j * np.pi * frequency * np.arange(len(sound)) / RATE)))


def onsets(sound):
    loud = np.flatnonzero(np.abs(sound) > 0.2)
    return loud[np.diff(loud, prepend=-RATE) > RATE // 20] / RATE


@pytest.fixture
def beeping(studio):
    """Seven frames, with a beep on frame 3. Its sound runs on past its picture, as AAC does."""
    sound = np.zeros(RATE)
    start = round(3 * 1001 / 30_000 * RATE)
    sound[start : start + 480] = tone(1500, 0.01, 0.8)
    clip = write_clip(
        studio.folder / "beep.mp4", [barcode(n) for n in range(7)], 30_000 / 1001, sound=sound
    )
    return {"video": clip, "height": 1, "alpha": "opaque"}


@pytest.mark.parametrize("suffix", ["mp4", "webm", "mov"])
def test_sound_keeps_to_the_picture_after_thousands_of_loops(cli, studio, beeping, suffix):
    path = studio.write([beeping], output={"fps": "30000/1001"})
    cli("render", path, "-o", f"o.{suffix}", "--start", 1001, "--duration", 1)
    flashes = [
        n * 1001 / 30_000
        for n, frame in enumerate(read_frames(f"o.{suffix}"))
        if read_barcode(frame) == 3
    ]
    assert np.allclose(onsets(read_sound(f"o.{suffix}")), flashes, atol=0.002)


def test_mixing_volume_mute_speed_and_start(cli, studio):
    def singer(frequency, **keys):
        return {
            "video": write_clip(
                studio.folder / f"{frequency}.mp4", [barcode(0)] * 10, sound=tone(frequency)
            ),
            **keys,
        }

    objects = [
        singer(400),
        singer(400),
        singer(700, volume=0.5),
        singer(1100, mute=True),
        singer(900, speed=2),
        singer(2500, start=0.5),
    ]
    cli("render", studio.write(objects), "-o", "o.mov", "--duration", 0.9)
    sound = read_sound("o.mov")
    early, late = sound[4800:19_200], sound[28_800:43_200]
    assert np.allclose(
        [level(early, f) for f in (400, 700, 1100, 900, 1800, 2500)],
        [0.3, 0.15, 0, 0, 0.3, 0],
        atol=0.02,
    )
    assert level(late, 2500) == pytest.approx(0.3, abs=0.03)


def test_a_silent_scene_has_no_sound_track(cli, studio, beeping):
    cli("render", studio.write([beeping | {"mute": True}]), "-o", "o.mp4")
    with av.open("o.mp4") as container:
        assert not container.streams.audio


def test_a_tap_starts_the_sound_at_its_own_time(cli, studio, beeping):
    entry = beeping | {
        "name": "b",
        "autoplay": False,
        "loop": False,
        "triggers": [{"when": "tap", "do": "play"}],
    }
    cli("render", studio.write([entry]), "-o", "o.mov", "--duration", 1, "--tap", "0.41:b")
    assert np.allclose(onsets(read_sound("o.mov")), [0.41 + 3 * 1001 / 30_000], atol=0.001)


@pytest.mark.parametrize("pace", [1, 1.002, 0.998])
def test_live_sound_is_continuous_yet_follows_a_drifting_jittery_clock(pace):
    cursor, rng = Cursor(), np.random.default_rng(0)
    truth = np.arange(8000) * 0.015 * pace
    starts = np.array([cursor.advance(time + rng.uniform(0, 0.012), 720) for time in truth])
    assert np.abs(starts - truth).max() < 0.03
    assert (np.abs(np.diff(starts) - 0.015) > 1e-9).sum() < 25


def test_the_sound_card_hears_the_scene_only_while_it_plays(studio, beeping, monkeypatch):
    monkeypatch.setenv("ALPHASTAGE_SOUND", "null")
    heard, fill = [], LiveAudio._fill
    monkeypatch.setattr(
        LiveAudio, "_fill", lambda self, count: heard.append(fill(self, count)) or heard[-1]
    )
    clock = Clock()
    audio = LiveAudio(clock, EventLog())
    audio.load(load_project(studio.write([beeping])))
    time.sleep(0.3)
    assert heard and not np.concatenate(heard).any() and audio.notice is None
    clock.play()
    eventually(lambda: np.abs(np.concatenate(heard)).max() > 0.5, "the beep")
    audio.close()
