"""A clip with sound and a trigger, played and recorded in a real window."""

import av
import numpy as np
import pytest

from tests.app.test_endurance import alphastage
from tests.editor.test_editor import SPACE, open_editor
from tests.media.audio.test_sound import level, tone
from tests.support.desktop import eventually
from tests.support.media import barcode, read_barcode, read_frames, read_sound, write_clip


@pytest.fixture
def singing(studio):
    clip = write_clip(
        studio.folder / "count.mp4", [barcode(n) for n in range(100)], sound=tone(600, 10)
    )
    triggers = [{"when": "tap", "do": "hide"}]
    entry = {"video": clip, "size": [0.5, 1], "alpha": "opaque", "triggers": triggers}
    return studio.write([entry], size=(240, 480), output={"fps": 10})


# Every tick takes a quarter of a second on the program's clock, however fast the machine is.
SLOW_DRAWING = """
import itertools, time
from scene.app.frame.step import FrameStep
from scene.app.live.capture import Capture
moments, now = itertools.count(1.25, 0.25), 1.0
time.perf_counter = lambda: now
def drawn(capture, *arguments, original=Capture.after_draw, **keywords):
    global now
    original(capture, *arguments, **keywords)
    queue = capture._recorder._jobs
    queue.worker.wait_for(lambda: not queue._jobs)
    now = next(moments)
def advancing(*arguments, original=FrameStep.advance, **keywords):
    return original(*arguments, **keywords | {"wait": True})
Capture.after_draw, FrameStep.advance = drawn, advancing
"""


def test_a_recording_keeps_real_time_and_sound_when_drawing_is_slow(desktop, singing, tmp_path):
    arguments = singing, "--record", "take.mp4", "--exit-after", 3
    result = alphastage(tmp_path, *arguments, prelude=SLOW_DRAWING, display=desktop.display)
    assert result.returncode == 0 and result.stderr.count("no sound card") <= 1, result.stderr
    shown = np.array([read_barcode(frame) for frame in read_frames(tmp_path / "take.mp4")])
    assert len(shown) >= 30 and len(set(shown)) < 16
    assert abs(np.ptp(shown[-20:]) - 19) <= 5
    assert level(read_sound(tmp_path / "take.mp4")[72_000:120_000], 600) == pytest.approx(
        0.3, abs=0.03
    )


def test_a_take_has_no_editor_overwrites_nothing_and_survives_a_kill(
    desktop, singing, tmp_path, cli
):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "scene-001.mp4").write_text("earlier")
    assert cli(singing, "--record", "out/scene-001.mp4").status == 2

    def frame(picture):
        return read_barcode(picture[SPACE][:, 147:413], 0.3)

    open_editor(desktop, singing).key("space", "Home", "c")
    eventually((tmp_path / "out" / "scene-002.mp4").exists, "the recording")
    desktop.shows(lambda picture: frame(picture) == 0, "the start")
    desktop.key("space")
    desktop.shows(lambda picture: 35 < frame(picture) < 90, "three seconds")
    desktop.app.kill()
    desktop.app.wait()
    frames = read_frames(tmp_path / "out" / "scene-002.mp4")
    assert frames[0].shape == (480, 240, 3) and read_barcode(frames[-1]) >= 25
    with av.open(str(tmp_path / "out" / "scene-002.mp4")) as container:
        assert container.streams.audio
    assert (tmp_path / "out" / "scene-001.mp4").read_text() == "earlier"


def test_a_click_taps(desktop, singing):
    desktop.open(singing)
    desktop.shows(lambda picture: picture[200, 300].max() < 5 < picture.max())
    desktop.click(160, 200)
    desktop.shows(lambda picture: tuple(picture[200, 300]) == (0x20, 0x40, 0x80), "it to hide")
