"""Long runs, and what goes wrong in them: vanishing clips and full disks."""

import subprocess
import sys
import time
from contextlib import closing, contextmanager

import numpy as np
import pytest

from scene.app.frame.step import FrameStep
from scene.app.live.open_scene import OpenScene
from scene.app.load.loader import Loader, read_document
from scene.media.audio.mixer import Mixer, SoundLibrary
from scene.media.audio.sound import silence
from scene.media.decode.clips import open_clip
from scene.media.decode.player import Player
from scene.media.encode.recorder import Recorder
from scene.model.timing.playback import Playback
from scene.render.host import headless_host
from tests.support.desktop import PATIENCE, environment, eventually
from tests.support.media import (
    barcode,
    disc,
    gradient,
    packed,
    read_barcode,
    read_frames,
    read_sound,
    write_clip,
)

limits_files = pytest.mark.skipif(
    sys.platform == "win32", reason="Windows cannot limit a file's size"
)
linux_benchmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads /proc")

HUM = 0.3 * np.sin(np.arange(96_000) / 10)

NOISY_CAMERA = """
import av
from scene.media.decode import webcam
source = "color=gray:96x64:rate=30,noise=alls=60:allf=t,realtime"
webcam.open_camera = lambda _: av.open(source, format="lavfi")
"""


# Tests that run as a shell's background job would otherwise inherit an ignored SIGINT.
AS_IN_A_TERMINAL = "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
if sys.platform == "win32":  # There os.kill ends the process, whatever the signal.
    AS_IN_A_TERMINAL += "import os\nos.kill = lambda _, number: signal.raise_signal(number)\n"


def alphastage(folder, *arguments, prelude="", display="", module="scene"):
    """Runs to its end in a process of its own. `prelude` is Python that runs first."""
    script = f"{AS_IN_A_TERMINAL}{prelude}\nimport runpy\nrunpy.run_module({module!r}, run_name='__main__')"
    result = subprocess.run(
        [sys.executable, "-B", "-c", script, *map(str, arguments)],
        cwd=folder,
        env=environment(display),
        capture_output=True,
        encoding="utf-8",
        timeout=6 * PATIENCE,
    )
    assert "Traceback" not in result.stderr, result.stderr
    return result


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def noise(seed, count=60):
    return list(np.random.default_rng(seed).integers(0, 255, (count, 64, 96, 3)))


@pytest.fixture
def counting(studio):
    clip = write_clip(studio.folder / "count.mp4", [barcode(n) for n in range(20)], sound=HUM)
    return studio.write([{"video": clip, "height": 1, "alpha": "opaque"}])


@linux_benchmark
def test_nothing_grows_in_a_short_run(desktop, tmp_path):
    result = alphastage(
        tmp_path, "--cycles", 6, display=desktop.display, module="benchmarks.endurance"
    )
    assert result.returncode == 0 and "6 cycles" in result.stdout, result.stdout + result.stderr


@linux_benchmark
def test_the_verdict_tells_a_leak_from_a_passing_peak():
    from benchmarks.endurance import Sample, grown

    flat = [Sample(500, 80, 16, 14, 5, 2)] * 9
    assert grown([*flat, Sample(600, 99, 18, 15, 6, 3)]) == []
    leaking = [Sample(500 + 2 * n, 80 + n, 16 + n, 14 + n, 5 + n, 2 + n) for n in range(40)]
    assert grown(leaking) == list(Sample._fields)
    assert grown(leaking[:4]) == ["threads", "files", "textures", "buffers"]


def test_a_seek_back_before_the_last_seek_was_shown_does_not_freeze_the_clip(counting):
    clip = open_clip(counting.with_name("count.mp4"))
    with closing(Player(clip, Playback(clip.times))) as player:
        player.request(0)
        player.take(wait=True)
        player.request(1013, jumped=True)
        eventually(lambda: player._planner.is_full and player._planner._queue[-1].position > 1013)
        player.request(507, jumped=True)
        assert player.take(wait=True).number == 7


def test_a_sound_that_is_playing_outlives_its_file_and_its_place_in_the_library(counting):
    sounds = SoundLibrary()
    mixer = Mixer(Loader().load(read_document(counting)), sounds)
    mixer.mix(0, 480, [])
    counting.with_name("count.mp4").unlink()
    sounds.keep_only([])
    assert mixer.mix(0.5, 4800, []).max() > 0.25


def delete(clip):
    clip.unlink()


def overwrite(clip):
    """In place, and with frames at the same offsets, so that an open decoder reads on happily."""
    other = write_clip(clip.with_name("other.avi"), noise(1), codec="rawvideo", options={})
    with clip.open("r+b") as file:
        file.write(other.read_bytes())
    other.unlink()


def truncate(clip):
    clip.write_bytes(b"")


@pytest.mark.parametrize("mishap", [delete, overwrite, truncate])
def test_a_render_stops_when_its_clip_changes(cli, studio, tmp_path, monkeypatch, mishap):
    clip = write_clip(tmp_path / "a.avi", noise(0), codec="rawvideo", options={})
    path = studio.write([{"video": clip, "alpha": "opaque"}], output={"fps": 10})
    (tmp_path / "o.mp4").write_text("earlier")
    draw = FrameStep.picture_at

    def drawing(step, moment):
        if moment == 0.5:
            mishap(clip)
        return draw(step, moment)

    monkeypatch.setattr(FrameStep, "picture_at", drawing)
    result = cli("render", path, "-o", "o.mp4", "--duration", 4)
    assert result.status == 2 and "a.avi: the file was changed or removed" in result.err
    assert (tmp_path / "o.mp4").read_text() == "earlier" and not list(tmp_path.glob(".*"))


def test_a_render_stops_when_its_clip_changes_before_it_is_heard(cli, counting, monkeypatch):
    get = SoundLibrary.get
    silent = write_clip(counting.with_name("silent.mp4"), [barcode(0)] * 20)

    def getting(cache, clip):
        silent.replace(clip.path)
        return get(cache, clip)

    monkeypatch.setattr(SoundLibrary, "get", getting)
    result = cli("render", counting, "-o", "o.mp4")
    assert result.status == 2 and "count.mp4: the file was changed or removed" in result.err


def test_a_clip_that_is_deleted_live_is_reported_and_its_successor_plays(counting, tmp_path):
    loader, said = Loader(placeholders=True), {}
    project = loader.load(read_document(counting))
    with (
        closing(OpenScene(loader, project, lambda topic, text, _: said.update({topic: text}))) as w,
        closing(FrameStep(headless_host(), project, project.size, live=True)) as step,
    ):
        assert read_barcode(step.picture_at(0.3)) == 3
        (tmp_path / "count.mp4").unlink()
        step.picture_at(2.3)
        assert "count.mp4: the file was changed or removed" in str(*step.object_streams.failures)
        eventually(lambda: w.poll() or "file not found" in (said.get("newly missing") or ""))
        write_clip(tmp_path / "count.mp4", [barcode(100 + n) for n in range(20)])
        eventually(lambda: w.poll() or said["missing"] is None)
        step.load(w.project)
        assert read_barcode(step.picture_at(2.4)) == 104


def test_a_clip_that_is_moved_away_and_back_plays_again(counting):
    loader, clip = Loader(placeholders=True), counting.with_name("count.mp4")
    project = loader.load(read_document(counting))
    with closing(FrameStep(headless_host(), project, project.size, live=True)) as step:
        away = clip.rename(clip.with_name("away.mp4"))
        step.picture_at(0.3)
        assert step.object_streams.failures
        away.rename(clip)
        step.load(loader.load(read_document(counting)))
        assert read_barcode(step.picture_at(0.4)) == 4


def full_at(size):
    """As on a full disk, a file cannot grow, yet what it holds can be written over."""
    return f"import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))\n"


@contextmanager
def files_limited_to(size):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.slow
@pytest.mark.parametrize("output", ["o.mp4", "o.webm", "%04d.png"])
@limits_files
def test_a_full_disk_during_a_render_keeps_the_earlier_output(studio, tmp_path, output):
    clip = write_clip(tmp_path / "a.mp4", noise(0, 10))
    path = studio.write([{"video": clip, "height": 1, "alpha": "opaque"}])
    (tmp_path / output.replace("%04d", "0000")).write_text("earlier")
    before = contents(tmp_path)
    result = alphastage(tmp_path, "render", path, "-o", output, prelude=full_at(8000))
    assert result.returncode == 1
    assert f"{output} was not written (File too large); nothing was replaced" in result.stderr
    assert contents(tmp_path) == before


@limits_files
def test_a_full_disk_during_a_save_keeps_the_file_and_the_changes(counting, tmp_path):
    loader, said = Loader(), []
    project = loader.load(read_document(counting))
    before = contents(tmp_path)
    with closing(OpenScene(loader, project, lambda _, text, __: said.append(text))) as open_scene:
        assert open_scene.edit([(("background",), "#ffffff")])
        with files_limited_to(20):
            saved = open_scene.save()
        assert not saved and "scene.yaml was not written (File too large)" in said[-1]
        assert open_scene.is_modified and contents(tmp_path) == before
        assert open_scene.save() and "#ffffff" in counting.read_text()


EDITED = """
from scene.app.live.open_scene import OpenScene
OpenScene.poll = lambda self: self.edit([(("background",), "#fedcba")])
"""


@limits_files
def test_unsaved_changes_that_the_disk_cannot_take_are_printed(desktop, studio, tmp_path):
    arguments, prelude = (studio.write([]), "--exit-after", 0.1), EDITED + full_at(20)
    result = alphastage(tmp_path, *arguments, prelude=prelude, display=desktop.display)
    assert "could not be kept (File too large)" in result.stderr and "#fedcba" in result.stderr


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can have no display")
def test_a_full_disk_ends_a_recording_that_still_plays(studio, tmp_path):
    arguments = studio.write([]), "--webcam", "--record", "take.mp4"
    result = alphastage(tmp_path, *arguments, prelude=NOISY_CAMERA + full_at(150_000))
    assert result.returncode == 1 and "The recording stopped (File too large)" in result.stderr
    assert len(read_frames(tmp_path / "take.mp4")) >= 15


@pytest.mark.slow
@limits_files
def test_a_recording_plays_wherever_the_disk_fills(tmp_path):
    def record(name, limit):
        recorder = Recorder(tmp_path / name, (96, 64), 10, sound=True)
        with files_limited_to(limit):
            for number, picture in enumerate(noise(0, 14)):
                bgra = np.dstack([picture, picture[..., 0]]).astype(np.uint8)
                recorder.add(bgra, started + number / 10, lambda _, count: silence(count))
            recorder.close()
        return recorder

    started = time.perf_counter() + 3600  # so that closing adds no frames, however slow this is
    size = record("whole.mp4", 10**9).path.stat().st_size
    for limit in (*range(size // 2, size, size // 12), size - 900, size - 1):
        recorder = record(f"{limit}.mp4", limit)
        assert "has what came before" in str(recorder.failure)
        assert len(read_frames(recorder.path)) >= 5 and open_clip(recorder.path).audio
    recorder = record("none.mp4", 2000)
    assert "Nothing was recorded" in str(recorder.failure) and not recorder.path.exists()


@pytest.mark.slow
def test_adjoining_ranges_give_the_frames_and_sound_of_one_render(
    cli, studio, tmp_path, every_upload
):
    """The cuts fall between keyframes, in the second time round a loop, and after a tap."""
    frames = [packed(gradient(), disc(centre=(0.3 + n / 30, 0.5)), "right") for n in range(12)]
    options = {"g": "5", "bf": "2", "crf": "20"}
    clip = write_clip(tmp_path / "a.mp4", frames, 24, options=options, sound=HUM[:24_000])
    moving = [{"time": 0, "position": [-0.3, 0, 0]}, {"time": 1.2, "position": [0.3, 0, -3]}]
    common = {"video": clip, "alpha": "right", "height": 0.6}
    objects = [
        {**common, "name": "far", "keyframes": moving, "loop_from": 0.2, "shadow": True},
        {
            **common,
            "name": "late",
            "position": [-0.5, 0.2, 0],
            "visible": False,
            "triggers": [{"when": "tap", "do": "show"}],
        },
        {"box": [0.2, 0.2, 0.2], "position": [0.4, -0.3, -0.2]},
    ]
    path = studio.write(objects, taps=[{"time": 0.3, "object": "late"}])

    def render(first, last):
        start, duration = (f"{count * 1001}/30000" for count in (first, last - first))
        times = "--fps", "30000/1001", "--start", start, "--duration", duration
        assert cli("render", path, "-o", "o.mov", *times).status == 0
        return np.array(read_frames("o.mov")), read_sound("o.mov")

    pictures, sound = render(0, 36)
    parts = [render(*cut) for cut in ((0, 7), (7, 23), (23, 36))]
    assert len({picture.tobytes() for picture in pictures}) == 36 and sound.max() > 0.25
    assert np.array_equal(np.concatenate([part[0] for part in parts]), pictures)
    assert np.array_equal(np.concatenate([part[1] for part in parts]), sound)
