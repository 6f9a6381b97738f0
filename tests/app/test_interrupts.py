"""Ctrl-C, at each moment of a command, leaves no output half written."""

import signal

import pytest

from tests.app.test_endurance import alphastage, contents, counting  # noqa: F401
from tests.support.media import read_frames, read_sound


def ctrl_c_at(module, owner, name, call=1):
    return f"""
import itertools, os, {module}
def interrupting(*arguments, original={owner}.{name}, calls=itertools.count(1), **keywords):
    if next(calls) == {call}:
        os.kill(os.getpid(), {signal.SIGINT.value})
    return original(*arguments, **keywords)
{owner}.{name} = interrupting
"""


def ctrl_c_importing(module):
    """Some extensions, NumPy's among them, turn whatever stops their import into an ImportError."""
    return f"""
import os, sys, time
class Finder:
    def find_spec(name, *_):
        if name == {module!r}:
            try:
                os.kill(os.getpid(), {signal.SIGINT.value})
                while True:
                    time.sleep(0.01)
            except KeyboardInterrupt:
                raise ImportError(name) from None
sys.meta_path.insert(0, Finder)
"""


# Panda3D's native module makes enums as it starts, and crashes if that raises.
INSIDE_PANDA = f"""
import enum, os, sys
def making(*arguments, original=enum.EnumType._create_, **keywords):
    if sys._getframe(1).f_code.co_name == "_call_with_frames_removed":
        os.kill(os.getpid(), {signal.SIGINT.value})
    return original(*arguments, **keywords)
enum.EnumType._create_ = making
"""
STUCK_LOADING = f"""
import os, threading, av
av.open = lambda *_, **__: (os.kill(os.getpid(), {signal.SIGINT.value}), threading.Event().wait())
"""
MOMENTS = {
    "starting": ctrl_c_importing("click"),
    "importing": ctrl_c_importing("numpy"),
    "inside an extension": INSIDE_PANDA,
    "loading": STUCK_LOADING,
    "drawing": ctrl_c_at("scene.app.frame.step", "scene.app.frame.step.FrameStep", "picture_at", 9),
    "finishing": ctrl_c_at(
        "scene.media.encode.encoder", "scene.media.encode.encoder.Encoder", "finish"
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("moment", MOMENTS)
def test_ctrl_c_during_a_render_changes_nothing(counting, tmp_path, moment):  # noqa: F811
    (tmp_path / "o.mp4").write_text("earlier")
    before = contents(tmp_path)
    result = alphastage(tmp_path, "render", counting, "-o", "o.mp4", prelude=MOMENTS[moment])
    assert result.returncode == 1 and "Interrupted. No file was replaced." in result.stderr
    assert contents(tmp_path) == before


@pytest.mark.slow
def test_ctrl_c_never_leaves_half_of_a_sequence(counting, tmp_path):  # noqa: F811
    prelude = ctrl_c_at("pathlib", "pathlib.Path", "replace", 3)
    arguments = "render", counting, "-o", "o/%04d.png", "--duration", 0.2
    assert alphastage(tmp_path, *arguments, prelude=prelude).returncode == 0
    assert set(contents(tmp_path / "o")) == {tmp_path / f"o/{n:04d}.png" for n in range(6)}


@pytest.mark.slow
def test_ctrl_c_never_leaves_half_of_an_export(studio, tmp_path):
    arguments = "export", studio.write([{"box": [1, 1, 1]}]), "--to", "xr-frame", "-o"
    assert alphastage(tmp_path, *arguments, "whole").returncode == 0
    alphastage(
        tmp_path, *arguments, "cut", prelude=ctrl_c_at("pathlib", "pathlib.Path", "replace", 3)
    )
    whole, cut = ([*contents(tmp_path / name).values()] for name in ("whole", "cut"))
    assert len(whole) > 10 and set(whole) == set(cut)


def test_ctrl_c_in_the_window_finishes_the_recording(desktop, counting, tmp_path):  # noqa: F811
    prelude = ctrl_c_at(
        "scene.media.encode.recorder", "scene.media.encode.recorder.Recorder", "add", 12
    )
    arguments = counting, "--record", "take.mp4"
    result = alphastage(tmp_path, *arguments, prelude=prelude, display=desktop.display)
    assert result.returncode == 0 and "Saved take.mp4" in result.stderr
    assert len(read_frames(tmp_path / "take.mp4")) >= 12
    assert read_sound(tmp_path / "take.mp4").max() > 0.25
