"""Every clip shows exactly the frame that is due. The frames carry their number as a barcode."""

import threading
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import scene
from scene.media.decode import player as player_module
from scene.media.decode.clips import open_clip
from scene.media.decode.planner import QUEUE_LENGTH
from scene.media.decode.player import Player
from scene.model.timing.playback import Playback
from scene.model.video.clip import FrameTimes
from tests.support.desktop import eventually
from tests.support.media import barcode, grey, read_barcode, write_clip, write_native, write_picture

WITH_B_FRAMES = {"crf": "18", "g": "8", "bf": "3", "x264-params": "b-adapt=0:open-gop=1:scenecut=0"}


def shown(studio, clip, times, **keys):
    entry = {"video": clip, "height": 1, "alpha": "opaque", **keys}
    return [read_barcode(frame) for frame in studio.frames([entry], times)]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi"])
def test_loops_and_seeks_are_exact_in_every_container(studio, suffix):
    clip = write_clip(
        studio.folder / f"a.{suffix}", [barcode(n) for n in range(30)], 30, options=WITH_B_FRAMES
    )
    numbers = [*range(65), 7, 29, 15, 16, 0, 23, 30 * 1000 + 14, 9]
    assert shown(studio, clip, [n / 30 for n in numbers]) == [n % 30 for n in numbers]


def test_variable_rate_with_a_late_start(studio):
    stamps = [5000, 5040, 5050, 5300, 5310, 5700]
    clip = write_clip(studio.folder / "a.mp4", [barcode(n) for n in range(6)], stamps=stamps)
    times = [0, 0.039, 0.04, 0.05, 0.299, 0.3, 0.31, 0.699, 0.7]
    assert shown(studio, clip, times) == [0, 0, 1, 2, 2, 3, 4, 4, 5]


def test_a_clip_that_does_not_loop_holds_its_last_frame(studio):
    clip = write_clip(studio.folder / "a.mp4", [barcode(n) for n in range(5)])
    assert shown(studio, clip, [0.4, 0.5, 7, 0.1], loop=False) == [4, 4, 4, 1]


@given(st.integers(2, 400), st.sampled_from(["24", "30000/1001", "60"]), st.integers(0, 2_000_000))
def test_loops_never_drift(count, rate, tick):
    fps = Fraction(rate)
    playback = Playback(FrameTimes.regular(count, float(fps)))
    assert playback.position_at(tick / 30) == int(Fraction(tick, 30) * fps)


def native_frame(number):
    alpha = np.full((64, 96, 1), 255, np.uint8)
    alpha[:16] = barcode(number)[:16, :, :1]
    colour = barcode(number)
    colour[:16] = 255
    return np.dstack([colour, alpha])


def make_native(folder, kind, frames):
    if kind in ("webp", "avif", "gif", "png"):
        first, *rest = map(Image.fromarray, frames)
        extra = {"disposal": 2} if kind == "gif" else {}
        first.save(folder / f"a.{kind}", save_all=True, append_images=rest, duration=100, **extra)
        return folder / f"a.{kind}"
    if kind == "sequence":
        for number, frame in enumerate(frames, 95):
            write_picture(folder / f"火_{number}.png", frame)
        return folder / "火_%d.png"
    colours, mattes = [f[..., :3] for f in frames], [grey(f[..., 3]) for f in frames]
    if kind == "track":
        return write_clip(folder / "a.mp4", colours, second=mattes, options=WITH_B_FRAMES)
    if kind == "file":
        write_clip(folder / "a_alpha.mp4", mattes)
        return write_clip(folder / "a.mp4", colours, options=WITH_B_FRAMES)
    suffix, pixel_format, options = {
        "libvpx": ("webm", "yuva420p", {"auto-alt-ref": "0", "g": "5"}),
        "libvpx-vp9": ("webm", "yuva420p", {"g": "5"}),
        "prores_ks": ("mov", "yuva444p10le", {}),
        "qtrle": ("mov", "argb", {}),
        "hap": ("mov", "rgba", {"format": "hap_alpha"}),
    }[kind]
    return write_native(folder / f"a.{suffix}", frames, kind, pixel_format, options=options)


@pytest.mark.parametrize(
    "kind",
    [
        "libvpx",
        "libvpx-vp9",
        "prores_ks",
        "qtrle",
        "png",
        "gif",
        "webp",
        "avif",
        "sequence",
        "track",
        "file",
    ],
)
def test_native_alpha_loops_and_seeks_exactly(studio, kind):
    clip = make_native(studio.folder, kind, [native_frame(n) for n in range(12)])
    entry = {"video": clip, "height": 1, **({"fps": 10} if kind == "sequence" else {})}
    numbers = [0, 1, 11, 12, 13, 7, 3, 34]
    frames = studio.frames([entry], [n / 10 for n in numbers], background="transparent")
    assert [read_barcode(frame) for frame in frames] == [n % 12 for n in numbers]
    assert [read_barcode(grey(frame[..., 3]), 0.1) for frame in frames] == [n % 12 for n in numbers]


def decoders():
    return [thread for thread in threading.enumerate() if thread.name.startswith("decode")]


def test_objects_share_a_decoder_which_ends_with_the_scene(studio):
    clip = write_clip(studio.folder / "a.mp4", [barcode(n) for n in range(5)])
    objects = [{"video": clip, "alpha": alpha} for alpha in ["opaque", "black", "right"] * 5]
    with scene.load(studio.write(objects)) as renderer:
        renderer.frame(0.2)
        assert len(decoders()) == 1
    assert not decoders()


def test_a_stalled_decoder_never_blocks_and_its_lost_frames_are_counted(tmp_path, monkeypatch):
    clip = open_clip(write_clip(tmp_path / "a.mp4", [barcode(n) for n in range(40)]))
    gate, decoded = threading.Event(), []
    read_pictures = player_module.read_pictures

    def stalling(*arguments):
        for index, picture in read_pictures(*arguments):
            if index == 1:
                gate.wait(20)
            decoded.append(index)
            yield index, picture

    monkeypatch.setattr(player_module, "read_pictures", stalling)
    player = Player(clip, Playback(clip.times))
    player.request(0)
    assert player.take(wait=True).number == 0
    for position in range(1, 11):
        player.request(position)
        assert player.take(wait=False).number == 0
    gate.set()
    assert player.take(wait=True).number == 10
    assert player.counts() == {"shown": 2, "dropped": 9}
    eventually(lambda: max(decoded) >= 10 + QUEUE_LENGTH + 1)
    player.close()
    assert max(decoded) == 10 + QUEUE_LENGTH + 1


@pytest.mark.parametrize("movflags", ["faststart", "frag_keyframe+empty_moov"])
def test_a_clip_that_is_reopened_without_a_probe_keeps_its_b_frames_in_order(studio, movflags):
    options = {"crf": "12", "g": "12", "x264-params": "bframes=3:b-adapt=0:b-pyramid=normal"}
    frames = [barcode(number) for number in range(30)]
    clip = write_clip(
        studio.folder / "a.mp4", frames, options=options, container_options={"movflags": movflags}
    )
    wanted = [*range(33), 14, 13, 25, 1]
    drawn = studio.frames([{"video": clip, "height": 1, "alpha": "opaque"}], np.divide(wanted, 10))
    assert [read_barcode(frame) for frame in drawn] == [number % 30 for number in wanted]


def test_intra_refresh_seeks_exactly(studio):
    options = {"crf": "18", "x264-params": "intra-refresh=1:keyint=10:scenecut=0:bframes=0"}
    clip = write_clip(studio.folder / "a.mp4", [barcode(n) for n in range(40)], options=options)
    assert shown(studio, clip, [3.1, 1.2, 2.0]) == [31, 12, 20]


def test_a_gap_in_rounded_timestamps_does_not_make_the_rest_late(studio):
    slots = [n for n in range(30) if n != 20]
    stamps = [round(n * 1000 / 30) for n in slots]
    clip = write_clip(studio.folder / "a.mkv", [barcode(n) for n in slots], 30, stamps=stamps)
    assert shown(studio, clip, np.arange(18, 24) / 30) == [18, 19, 19, 21, 22, 23]


def test_a_bare_h264_stream_plays(studio):
    path = write_clip(
        studio.folder / "a.h264", [barcode(number) for number in range(12)], options={"g": "4"}
    )
    frames = studio.frames([{"video": path, "height": 1, "alpha": "opaque"}], [0, 0.95, 0.35])
    assert [read_barcode(each) for each in frames] == [0, 9, 3]
