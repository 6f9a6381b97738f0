"""Sound in renders and on the (null) sound card."""

import av
import numpy as np
import pytest

from scene.app.frame.event_log import EventLog
from scene.app.live.audio import LiveAudio
from scene.app.live.clock import Clock
from scene.app.load.loader import load_project
from scene.media.audio.mixer import DriftCorrector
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
    cursor, rng = DriftCorrector(), np.random.default_rng(0)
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
    eventually(lambda: sum(map(len, heard)) >= 0.3 * RATE, "more sound than the clip has")
    assert not np.concatenate(heard).any() and audio.notice is None
    clock.play()
    eventually(lambda: np.abs(np.concatenate(heard)).max() > 0.5, "the beep")
    audio.close()


def write_tracks(path, *tracks, start=0):
    """Writes a second of video, with tracks of (layout, rate, samples, is the default)."""
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", 10, {"preset": "ultrafast"})
        video.width = video.height = 16
        streams = [
            container.add_stream("aac", rate, layout=layout) for layout, rate, _, _ in tracks
        ]
        for stream, (*_, is_default) in zip(streams, tracks, strict=True):
            stream.disposition = av.stream.Disposition.default.value * is_default
        for number in range(10):
            frame = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), "u1"), "rgb24")
            frame.pts = 10 * start + number
            container.mux(video.encode(frame))
        container.mux(video.encode(None))
        for stream, (layout, rate, channels, _) in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(np.array(channels, "f4"), "fltp", layout)
            frame.sample_rate, frame.pts = rate, start * rate
            container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def heard(cli, path):
    result = cli("render", path, "-o", "o.mov")
    assert result.status == 0, result.err
    return read_sound("o.mov")


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_the_default_track_plays(cli, tmp_path, name):
    tracks = ("stereo", RATE, [tone(300)] * 2, False), ("mono", RATE, [tone(700)], True)
    sound = heard(cli, write_tracks(tmp_path / name, *tracks))
    assert level(sound, 700) == pytest.approx(0.3, abs=0.03) and level(sound, 300) < 0.01


def test_surround_is_mixed_down_at_its_usual_level(cli, tmp_path):
    channels = [tone(frequency, level=0.2) for frequency in (300, 400, 500, 60, 700, 800)]
    sound = heard(cli, write_tracks(tmp_path / "a.mp4", ("5.1", RATE, channels, True)))
    left = [level(sound, frequency) for frequency in (300, 400, 500, 700, 800)]
    assert np.allclose(left, np.array([1, 0, 0.707, 0.707, 0]) * 0.2, atol=0.015)


@pytest.mark.parametrize("start", [2, 1], ids=["one clock", "the clock restarts"])
def test_sound_goes_on_through_a_change_of_channels_and_rate(cli, tmp_path, start):
    first = write_tracks(tmp_path / "a.ts", ("stereo", RATE, [tone(300)] * 2, True), start=1)
    second = write_tracks(
        tmp_path / "b.ts", ("mono", RATE // 2, [tone(700)[::2]], True), start=start
    )
    (tmp_path / "joined.ts").write_bytes(first.read_bytes() + second.read_bytes())
    sound = heard(cli, tmp_path / "joined.ts")
    assert level(sound[4800:43_200], 300) > 0.27 and level(sound[55_200:91_200], 700) > 0.27
