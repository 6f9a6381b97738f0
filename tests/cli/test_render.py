"""`render`, and `SCENE` with no display."""

import json
import subprocess
import sys

import av
import numpy as np
import pytest
from PIL import Image

from tests.conftest import ROOT
from tests.support.media import (  # fmt: skip
    assert_close,
    barcode,
    disc,
    gradient,
    over,
    packed,
    read_barcode,
    read_frames,
    write_clip,
    write_picture,
)


@pytest.fixture
def counting(studio):
    clip = write_clip(studio.folder / "count.mp4", [barcode(n) for n in range(20)])
    return studio.write([{"video": clip, "height": 1, "alpha": "opaque"}])


@pytest.mark.parametrize("suffix", ["mp4", "webm", "mov", "gif"])
def test_start_duration_and_rate(cli, counting, suffix):
    result = cli(
        "render", counting, "-o", f"o.{suffix}", "--start", 1.5, "--duration", 0.8, "--fps", 5
    )
    assert result.status == 0 and "4/4" in result.err
    assert [read_barcode(frame) for frame in read_frames(f"o.{suffix}")] == [15, 17, 19, 1]
    with av.open(f"o.{suffix}") as container:
        assert container.duration == pytest.approx(800_000, abs=2000)


@pytest.mark.parametrize("suffix", ["mp4", "webm", "mov"])
def test_colours_survive_and_are_tagged(cli, studio, suffix):
    picture = write_picture(studio.folder / "a.png", gradient())
    cli("render", studio.write([], background=picture), "-o", f"o.{suffix}", "--duration", 0.1)
    with av.open(f"o.{suffix}") as container:
        frame = next(container.decode(video=0))
    assert (frame.colorspace, frame.color_range) == (1, 1)
    assert_close(read_frames(f"o.{suffix}")[0], gradient(), 2, 12)


@pytest.mark.parametrize("name", ["o.png", "o.webm", "o.mov"])
def test_transparent_outputs_keep_straight_alpha(cli, studio, name):
    picture = write_picture(studio.folder / "a.png", np.dstack([gradient(), disc()]))
    path = studio.write([{"image": picture, "height": 1}], background="transparent")
    assert cli("render", path, "-o", name, "--duration", 0.1).status == 0
    rgba = read_frames(name, "rgba")[0]
    assert_close(over(rgba[..., :3], rgba[..., 3], 255), over(gradient(), disc(), 255), 1.5, 16)


def test_sequences_are_numbered_from_zero_and_adjoining_ranges_join(cli, counting, tmp_path):
    cli("render", counting, "-o", "all/%04d.png", "--duration", 0.4)
    cli("render", counting, "-o", "late/%04d.png", "--start", 0.2, "--duration", 0.2)
    whole, late = (sorted((tmp_path / name).iterdir()) for name in ("all", "late"))
    assert [path.name for path in whole] == [f"{n:04d}.png" for n in range(12)]
    assert [path.read_bytes() for path in whole[6:]] == [path.read_bytes() for path in late]


def test_footage_sets_the_size_rate_and_length(cli, tmp_path):
    write_clip(tmp_path / "f.mp4", [barcode(n, (160, 90)) for n in range(7)], 24)
    (tmp_path / "s.yaml").write_text("background: f.mp4")
    cli("render", "s.yaml", "-o", "o.mp4")
    frames = read_frames("o.mp4")
    assert frames[0].shape == (90, 160, 3)
    assert [read_barcode(frame) for frame in frames] == list(range(7))


def test_one_picture_at_a_time_and_size(cli, counting):
    cli("render", counting, "-o", "o.png", "--time", 1.3, "--size", "192x128")
    picture = np.asarray(Image.open("o.png"))
    assert (picture.shape, read_barcode(picture)) == ((128, 192, 3), 13)


def test_an_odd_size_still_makes_a_playable_mp4(cli, counting):
    assert (
        "even" in cli("render", counting, "-o", "o.mp4", "--size", "97x65", "--duration", 0.1).err
    )
    assert read_frames("o.mp4")[0].shape == (66, 98, 3)


@pytest.mark.parametrize(
    "arguments",
    [
        ("-o", "count.mp4"),
        ("-o", "o.avi"),
        ("-o", "o.mp4", "--fps", "nan"),
        ("-o", "o.mp4", "--size", "9x99999"),
    ],
)
def test_bad_arguments_change_nothing(cli, counting, tmp_path, arguments):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert cli("render", counting, *arguments).status == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_clip_that_breaks_midway_leaves_the_old_output(cli, studio, tmp_path):
    noise = [np.random.default_rng(n).integers(0, 255, (64, 96, 3)) for n in range(40)]
    clip = write_clip(tmp_path / "a.mp4", noise, options={"crf": "20"})
    data = bytearray(clip.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 9000] = bytes(9000)
    clip.write_bytes(data)
    path = studio.write([{"video": clip, "alpha": "opaque"}])
    (tmp_path / "o.mp4").write_text("old")
    for result in (cli("render", path, "-o", "o.mp4"), cli("check", path)):
        assert result.status == 2 and "a.mp4: the clip is damaged" in result.err
    assert sorted(each.name for each in tmp_path.iterdir()) == ["a.mp4", "o.mp4", "scene.yaml"]
    assert (tmp_path / "o.mp4").read_text() == "old"


def test_with_no_display_it_renders_and_says_so(cli, counting, tmp_path):
    result = cli(counting, "--exit-after", 0.5, "--stats", "s.json")
    assert result.status == 0 and "no display" in result.err
    assert len(read_frames("out/scene.mp4")) == 15
    assert json.loads((tmp_path / "s.json").read_text())["clips"] == {
        "count": {"shown": 5, "dropped": 0}
    }
    assert cli(counting, "--webcam").status == 2


def test_commands_that_do_not_draw_never_import_panda3d(counting):
    folder = counting.parent
    script = f"""
import sys
from scene.cli import run
for command in (["check"], ["probe"], ["pack", "-o", {str(folder / "o.mp4")!r}]):
    assert run([*command, {str(counting)!r}]) == 0
assert "panda3d" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=False).returncode == 0


def test_webcam_may_come_before_the_scene(cli, studio):
    path = studio.write([])
    before, after = cli("--webcam", path), cli(path, "--webcam")
    assert before == after and "a webcam is live" in before.err
    assert "name a scene" in cli("--webcam", "1").err


@pytest.mark.parametrize(
    ("stamps", "rate"),
    [
        ([round(n * 1000 / 30) for n in (*range(20), *range(20, 60, 2))], 30),
        ([round(n * 1000 / 30) for n in (*range(10), 60, 120, 180)], 30),
        ([*range(0, 400, 40), 1013, 1053, 1093, 2500], 25),
    ],
    ids=["low light", "a screen recording", "off any grid"],
)
def test_variable_rate_footage_renders_at_its_nominal_rate(cli, studio, stamps, rate):
    frames = [barcode(number) for number in range(len(stamps))]
    footage = write_clip(studio.folder / "a.mp4", frames, rate, stamps=stamps)
    path = studio.write([], background=footage)
    assert f" {rate} fps" in cli("check", path).out
    cli("render", path, "-o", "o.mp4")
    assert set(map(read_barcode, read_frames("o.mp4"))) == set(range(len(stamps)))


def test_a_bare_clip_is_converted_at_its_own_size_rate_and_length(cli, tmp_path):
    matte = disc((70, 110), radius=0.33)
    clip = write_clip(tmp_path / "a.mp4", [packed(gradient((70, 110)), matte, "right")] * 7, 12)
    assert cli("render", clip, "-o", "out/%d.png").status == 0
    assert len(list((tmp_path / "out").iterdir())) == 7
    frame = np.asarray(Image.open("out/6.png"))
    assert_close(frame[..., 3:], matte[..., None], 0.6, 2)
    assert_close(frame[matte > 128], gradient((70, 110))[matte > 128])
    cli("render", clip, "-o", "half.png", "--size", "100x55")
    assert np.flatnonzero(np.asarray(Image.open("half.png"))[27, :, 3] > 100)[[0, -1]].tolist() == [
        33,
        66,
    ]


def test_the_drafts_of_a_killed_command_are_cleared_and_a_running_ones_are_not(
    cli, counting, tmp_path
):
    script = "import sys, pathlib; from scene.system.files.atomic_write import staged\n"
    script += (
        "with staged(pathlib.Path(sys.argv[1])) as draft: draft.touch(); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": ROOT}
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path / "out" / "a.png"], **pipes
    ) as other:
        other.stdout.readline()
        assert cli("export", counting, "--to", "xr-frame", "-o", "out").status == 0
        assert list(tmp_path.glob("out/.alphastage-*/draft/*"))
        other.kill()
    assert cli("export", counting, "--to", "xr-frame", "-o", "out").status == 0
    assert [path.name for path in tmp_path.glob("out/.alphastage-*")] == [".alphastage-export.json"]


def test_hashes_number_a_sequence_and_a_lone_picture_says_that_it_is_one(cli, counting, tmp_path):
    assert cli("render", counting, "-o", "f/a_####.png", "--fps", 10, "--duration", 0.2).status == 0
    assert sorted(each.name for each in (tmp_path / "f").iterdir()) == ["a_0000.png", "a_0001.png"]
    assert "%04d.png" in cli("render", counting, "-o", "take #2.png", "--duration", 1).err
    assert (tmp_path / "take #2.png").exists()


def test_an_mp4_too_large_for_phones_is_said_to_be(cli, counting):
    for size, is_told in (("4096x16", False), ("4100x16", True)):
        result = cli("render", counting, "-o", "o.mp4", "--size", size, "--duration", 0.01)
        assert ("Phones cannot play" in result.err) == is_told
