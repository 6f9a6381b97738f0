"""`--max-size`, and the scene's `export` section."""

import json
import random
from functools import partial

import numpy as np
import pytest
from PIL import Image

import scene
from scene.export import quality
from scene.export.fitting import Fitter
from scene.media.models.gltf import read_model
from scene.model.byte_sizes import parse_size, written_size
from tests.export.xr_frame.test_updating import contents
from tests.support import filming
from tests.support.media import disc, packed, read_frames, read_sound, write_clip, write_picture
from tests.support.models import write_model

HOSTED = "--to", "xr-frame", "--base-url", "https://a.test"


def grain(seed, size=(320, 240)):
    """A picture with detail at every scale, which is heavy at any size."""
    noise = np.random.default_rng(seed).integers(0, 50, (size[1], size[0], 1), np.uint8)
    return filming.artwork(seed, size)[..., :3] // 5 * 4 + noise


def taken(folder):
    return sum(len(data) for name, data in contents(folder).items() if not name.endswith(".gz"))


@pytest.fixture
def heavy(studio):
    frames = [packed(np.roll(grain(n % 3), 5 * n, 1), disc((320, 240)), "right") for n in range(8)]
    tone = np.sin(np.arange(38_400) / 20) / 2
    clip = write_clip(studio.folder / "a.mp4", frames, sound=tone)
    still = write_picture(studio.folder / "b.png", grain(4, (800, 600)))
    return [{"video": clip, "alpha": "right"}, {"image": still}, {"text": "Hi"}]


@pytest.mark.parametrize(
    ("text", "size"),
    [("2MB", 2e6), ("1.5 mb", 1.5e6), ("800kB", 8e5), ("2M", 2e6), ("2MiB", 2**21), (30000, 3e4)],
)
def test_sizes_are_read_as_people_write_them(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("text", ["2", "", "-2MB", "1,5MB", "2 megs", "1e9", "nan"])
def test_anything_else_is_no_size(text, cli, studio):
    result = cli("export", studio.write([]), "--to", "web", "-o", "out", f"--max-size={text}")
    assert result.status == 2 and "such as 800kB" in result.err


@pytest.mark.parametrize("seed", range(30))
def test_files_that_defy_the_guesses_land_close_under_in_few_encodes(seed):
    rng, fitter, encodes = random.Random(seed), Fitter(), []

    def make(number, size, slope, at):
        encodes.append(number)
        return {".bin": bytes(round(size * (0.02 + 0.98 * at.share**slope)))}

    ladders = [partial(quality.clip_quality, (1280, 720))]
    others = quality.still_quality, quality.text_quality, quality.clip_quality
    ladders += [partial(rng.choice(others), (1024, 512)) for _ in range(rng.choice([0, 3, 20]))]
    sizes = [10**6, *(round(10 ** rng.uniform(3, 5.5)) for _ in ladders[1:])]
    files = [
        fitter.file(str(n), "", ladder, partial(make, n, sizes[n], rng.uniform(0.7, 1.3)))
        for n, ladder in enumerate(ladders)
    ]
    room = round(sum(sizes) * rng.uniform(0.25, 0.98))
    assert fitter.save(sum(sizes) - room)
    assert 0.95 * room <= sum(each.size for each in files) <= room
    assert max(map(encodes.count, encodes)) <= 4


@pytest.mark.parametrize("target", [("--to", "web"), HOSTED], ids=["web", "xr-frame"])
def test_a_scene_is_lowered_until_it_fits_and_no_further(target, heavy, studio, cli):
    path, folder = studio.write(heavy), studio.folder
    assert cli("export", path, *target, "-o", "plain").status == 0
    whole = taken(folder / "plain")
    same = cli("export", path, *target, "-o", "same", "--max-size", whole + 10**6)
    assert contents(folder / "same") == contents(folder / "plain") and "Lowered" not in same.err
    media = sum(each.stat().st_size for each in folder.glob("plain/[ac]*/*.*"))
    # Libraries that are left to a CDN count too.
    site = contents(folder / "plain").get("scene.json", '{"files": {}}')
    remote = sum(each["bytes"] for each in json.loads(site)["files"].values() if "url" in each)
    limit = whole - media * 2 // 3
    result = cli("export", path, *target, "-o", "out", "--max-size", limit + remote)
    assert limit - media // 50 <= taken(folder / "out") <= limit
    assert "Lowered a.mp4 to" in result.err and "b.jpg to" in (folder / "out/README.md").read_text()
    [clip], [first], [text] = (
        [*folder.glob(f"out/*/{name}")] for name in ("a.*mp4", "a-first.*", "[th]*.png")
    )
    line = next(each for each in result.err.splitlines() if each.startswith("Lowered a.mp4"))
    assert line.endswith(f" to {written_size(clip.stat().st_size)}.")
    assert Image.open(first).size == read_frames(clip)[0].shape[1::-1]
    assert text.read_bytes() == next(folder.glob(f"plain/*/{text.name}")).read_bytes()


def test_what_cannot_fit_says_how_small_it_gets_and_that_size_works(heavy, studio, cli):
    model = write_model(studio.folder / "m.gltf", texture=grain(5, (512, 512)))
    card = {"image": write_picture(studio.folder / "c.png", grain(6, (1200, 900))), "width": 1}
    command = "export", studio.write([*heavy, {"model": model}], anchors={"card": card}), *HOSTED
    result, out = cli(*command, "-o", "out", "--max-size", "100kB"), studio.folder / "out"
    assert result.status == 2 and "Largest: cdn/" in result.err and not out.exists()
    least = result.err.split("allow ")[1].split()[0]
    assert cli(*command, "-o", "out", "--max-size", least).status == 0
    assert 0.9 * parse_size(least) < taken(out) <= parse_size(least)
    # At its smallest, each file still does its job.
    assert min(Image.open(next(out.glob("cdn/target-card.*"))).size) >= 480
    sound = read_sound(next(out.glob("cdn/*.m4a")))
    assert np.abs(sound[4000:30_000]).max() == pytest.approx(0.5, abs=0.06)
    lowered = read_model(next(out.glob("cdn/*.glb"))).materials[0].textures["baseColor"]
    assert lowered.picture.rgba.shape[:2] == (256, 256)
    matte = {"size": [1.5, 1], "tint": "black"}
    ours, theirs = (
        studio.draw([{"video": clip, "alpha": side, **matte}], 0.35, background="white")[..., 0]
        for clip, side in ((heavy[0]["video"], "right"), (next(out.glob("cdn/*.mp4")), "bottom"))
    )
    assert ours.min() == 0 and np.abs(ours.astype(int) - theirs).mean() < 2


def test_a_site_under_a_limit_meant_for_wechat_is_told_what_works(studio, cli):
    card = {"image": write_picture(studio.folder / "c.png", grain(6)), "width": 1}
    objects = [{"plane": [1, 1], "anchor": "card"}]
    path = studio.write(objects, anchors={"card": card}, export={"max_size": "500kB"})
    command = "export", path, "--to", "web", "-o", "out"
    told = cli(*command).err
    assert "--max-size none" in told and "fit_package" in told and "objects" not in told
    assert cli(*command, "--max-size", "none").status == 0
    target = (studio.folder / "out/assets/target-card.bin").stat().st_size
    assert f"{written_size(target)} is the prints' targets" in told


def test_the_scene_holds_the_settings_and_options_override_them(heavy, studio, cli):
    path = studio.write(heavy, export={"base_url": "https://a.test/x/", "max_size": "300 kB"})
    out = studio.folder / "out"
    done = scene.export_to("xr-frame", path, out)
    assert done.lowered and done.size == taken(out) <= 300_000 and not any(map(bool, done.notices))
    assert not [line for line in done.left_out if "export" in line]
    assert b"https://a.test/x/a." in contents(out)["components/scene/index.wxml"]
    result = cli("export", path, "--to", "xr-frame", "-o", out, "--base-url=none", "--max-size=2M")
    assert result.status == 0 and taken(out) > 400_000 and not (out / "cdn").exists()
    assert cli("export", path, "--to", "web", "-o", "site", "--max-size", "none").status == 0
    assert not any(b"a.test" in data for data in contents(studio.folder / "site").values())
    refused = cli("export", path, "--to", "web", "-o", "site", "--base-url", "https://a.test")
    assert refused.status == 2 and "upload all of it" in refused.err


def test_mistakes_in_the_section_have_their_lines(studio, cli):
    (path := studio.folder / "s.yaml").write_text(
        "export:\n  base_url: http://a.test\n  max_size: 2\n"
    )
    errors = cli("check", path).err.splitlines()
    assert (
        ":2: " in errors[0] and "HTTPS" in errors[0] and ":3: " in errors[1] and "2MB" in errors[1]
    )
