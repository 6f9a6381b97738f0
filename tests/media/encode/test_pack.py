"""`pack` and `probe`."""

import av
import numpy as np
import pytest
from PIL import Image

from tests.media.decode.test_timing import make_native, native_frame
from tests.support.media import (  # fmt: skip
    assert_close,
    disc,
    gradient,
    over,
    packed,
    read_frames,
    read_sound,
    write_clip,
    write_native,
)

BEHIND = (0x20, 0x40, 0x80)


@pytest.fixture
def source(tmp_path):
    """Straight colour with black under the clear pixels, as compositors export it."""
    colour = gradient() * (disc() > 0)[..., None]
    return write_native(
        tmp_path / "a.mov", [np.dstack([colour, disc()]).astype("u1")] * 4, "qtrle", "argb"
    )


@pytest.mark.parametrize("layout", ["right", "left", "bottom", "top", "vap"])
def test_round_trip(cli, studio, probe, source, layout):
    assert cli("pack", source, "-o", "o.mp4", "--alpha", layout).status == 0
    found = probe("o.mp4")
    assert (found["alpha"], found["phone_problems"], found["matrix_guessed"]) == (layout, [], False)
    assert_close(studio.fill("o.mp4"), over(gradient(), disc(), BEHIND), 2.5, 30)


def test_plain_layouts_are_exact_halves_of_straight_bled_colour(cli, source):
    cli("pack", source, "-o", "o.mp4", "--alpha", "bottom")
    colour, matte = np.split(read_frames("o.mp4")[0], 2)
    assert_close(over(colour, matte[..., 2], BEHIND), over(gradient(), disc(), BEHIND), 2.5, 16)
    just_outside = (disc() == 0) & (disc(radius=0.38) > 0)
    assert_close(colour[just_outside], gradient()[just_outside], 12, 40)


def test_sound_and_uneven_timing_are_kept(cli, tmp_path):
    sound = np.zeros(48_000)
    sound[24_000:24_480] = np.sin(np.arange(480) / 4)
    stamps = [0, 40, 300, 350, 900]
    write_clip(
        tmp_path / "a.mp4", [packed(gradient(), disc(), "left")] * 5, stamps=stamps, sound=sound
    )
    cli("pack", "a.mp4", "-o", "o.mp4")
    with av.open("o.mp4") as container:
        assert [round(frame.time * 1000) for frame in container.decode(video=0)] == stamps
    assert np.argmax(np.abs(read_sound("o.mp4")) > 0.3) == pytest.approx(24_000, abs=48)


def test_a_keyed_source_needs_its_key_named(cli, studio, tmp_path):
    subject = np.array((190, 150, 160))
    write_clip(tmp_path / "a.mp4", [over(subject, disc(edge=0.05), (0, 230, 20))] * 3)
    refused = cli("pack", "a.mp4", "-o", "o.mp4")
    assert refused.status == 2 and "--from chroma" in refused.err
    cli("pack", "a.mp4", "-o", "o.mp4", "--from", "chroma")
    assert_close(studio.fill("o.mp4"), studio.fill("a.mp4", alpha="chroma")[..., :3], 2.5, 30)


def test_it_aims_at_a_size_or_says_that_it_cannot(cli, tmp_path):
    noise = [np.random.default_rng(n).integers(0, 255, (64, 96, 4), dtype="u1") for n in range(30)]
    write_native(tmp_path / "a.mov", noise, "qtrle", "argb")
    assert cli("pack", "a.mov", "-o", "o.mp4", "--max-size", "60kB").status == 0
    size = (tmp_path / "o.mp4").stat().st_size
    assert 45_000 < size <= 60_000 and len(read_frames("o.mp4")) == 30
    assert cli("pack", "a.mov", "-o", "o.mp4", "--max-size", "1kB").status == 2
    assert (tmp_path / "o.mp4").stat().st_size == size


def test_it_never_overwrites_its_input(cli, tmp_path):
    before = write_clip(tmp_path / "a.mp4", [packed(gradient(), disc(), "left")]).read_bytes()
    (tmp_path / "link.mp4").hardlink_to(tmp_path / "a.mp4")
    assert cli("pack", "a.mp4", "-o", "link.mp4").status == 2
    assert (tmp_path / "a.mp4").read_bytes() == before


def test_probe_says_what_stops_a_phone_and_draws_a_sheet(cli, source):
    result = cli("probe", source, "--sheet", "sheet.png")
    assert "native" in result.out and "only H.264" in result.out
    sheet = np.asarray(Image.open("sheet.png")).astype(int)
    assert (np.abs(sheet - gradient()[32, 48]).max(axis=-1) < 4).sum() > 100


@pytest.mark.parametrize("kind", ["libvpx-vp9", "qtrle", "png", "gif", "webp", "avif", "track"])
def test_a_truncated_clip_is_reported(cli, tmp_path, kind):
    clip = make_native(tmp_path, kind, [native_frame(n) for n in range(40)])
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size * 4 // 5])
    result = cli("render", clip, "-o", "o.mp4")
    assert result.status == 2 and "damaged" in result.err


def test_our_tag_survives_a_remux_but_yields_to_the_pixels(cli, probe, source, tmp_path):
    cli("pack", source, "-o", "vap.mp4", "--alpha", "vap")
    data = (tmp_path / "vap.mp4").read_bytes()
    (tmp_path / "vap.mp4").write_bytes(data[: data.index(b"vapc") - 4])
    assert (probe("vap.mp4")["alpha"], probe("vap.mp4")["height"]) == ("vap", 64)
    tags = {"comment": "alphastage alpha=right straight 192x64"}
    assert (
        probe(write_clip(tmp_path / "b.mp4", [packed(gradient(), disc(), "left")], tags=tags))[
            "alpha"
        ]
        == "left"
    )


@pytest.mark.parametrize("side", ["bottom", "left"])
def test_our_tag_decides_between_two_grey_halves(cli, probe, tmp_path, side):
    """The colour is flat white and the matte is rough, so each looks like the other."""
    inside = np.hypot(*np.mgrid[-64:64, -64:64]) < 40
    for number, blocks in enumerate(np.random.default_rng(1).integers(120, 255, (4, 32, 32))):
        planes = [inside * 255] * 3 + [inside * blocks.repeat(4, 0).repeat(4, 1)]
        Image.fromarray(np.dstack(planes).astype(np.uint8)).save(tmp_path / f"{number}.png")
    assert cli("pack", "%d.png", "-o", "grey.mp4", "--alpha", side).status == 0
    assert probe("grey.mp4")["alpha"] == side


def test_tags_that_are_not_utf8_do_no_harm(probe, tmp_path):
    clip = write_clip(tmp_path / "a.mp4", [gradient()], tags={"title": "ABCD"})
    clip.write_bytes(clip.read_bytes().replace(b"ABCD", "火焰".encode("gbk")))
    assert probe(clip)["width"] == 96


@pytest.mark.slow
def test_a_hole_in_a_webm_is_reported(cli, tmp_path):
    noise = [np.random.default_rng(n).integers(0, 255, (64, 96, 4), dtype="u1") for n in range(40)]
    clip = write_native(
        tmp_path / "a.webm", noise, "libvpx", "yuva420p", options={"auto-alt-ref": "0", "g": "5"}
    )
    data = bytearray(clip.read_bytes())
    data[len(data) // 2 : len(data) * 6 // 10] = bytes(len(data) * 6 // 10 - len(data) // 2)
    clip.write_bytes(data)
    assert "damaged" in cli("check", clip).err


def test_an_odd_longest_side_is_not_padded_past(cli, probe, source):
    cli("pack", source, "-o", "o.mp4", "--max-side", 51)
    assert probe("o.mp4")["width"] == 50
