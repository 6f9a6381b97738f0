"""`collect`: the copy draws the same without the originals, and nobody's work is replaced."""

import errno
import json
import os
import random
import re
import shutil
import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import pytest

import scene
from scene.app.collect import destination, job
from scene.app.load.loader import load_project
from scene.model.source.paths import folded
from tests.support.gltf import glb_parts
from tests.support.media import disc, gradient, grey, solid, write_clip, write_picture
from tests.support.models import write_model
from tests.support.projects import strewn_project

posix_only = pytest.mark.skipif(os.name == "nt", reason="Windows cannot make such files")


def drawn(path):
    with scene.load(path) as renderer:
        return np.array([renderer.frame(time) for time in (0, 0.1, 0.25)])


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


@pytest.fixture
def small(tmp_path):
    (tmp_path / "job").mkdir()
    write_picture(tmp_path / "a.png", solid((255, 0, 0)))
    (tmp_path / "job/s.yaml").write_text("objects: [{image: ../a.png}]\n")
    return tmp_path / "job/s.yaml"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sent", "sent.zip"])
def test_the_copy_stands_alone_and_draws_the_same(cli, tmp_path, name):
    path = strewn_project(home := tmp_path / "alice")
    before, text = drawn(path), path.read_bytes()
    assert cli("collect", path, "-o", name).status == 0
    shutil.rmtree(home)
    if name.endswith(".zip"):
        with zipfile.ZipFile(name) as archive:
            archive.extractall("sent")
    folder = (tmp_path / "sent").rename(tmp_path / "elsewhere")
    assert np.array_equal(drawn(folder / "名片.yaml"), before)
    assert (folder / "art/logo.png").is_file() and (folder / "art/gold.js").is_file()
    assert not any(each.is_symlink() for each in folder.rglob("*"))
    for place, data in contents(folder).items():
        assert not re.search(b"alice|stock|shared.{1,3}lib", place.encode() + (data or b"")), place
    # But for the paths it is the same, byte for byte: BOM, line ends, comments, quotes and aliases.
    paths = re.compile(rb"(\.\./stock|files)[^\s,}']*")
    assert paths.sub(b"", (folder / "名片.yaml").read_bytes()) == paths.sub(b"", text)
    again = tmp_path / "again"
    scene.collect(folder / "名片.yaml", again)
    ours = {destination.MANIFEST: None}
    assert contents(again) | ours == contents(folder) | ours


@posix_only
@pytest.mark.parametrize("seed", range(12))
def test_awkward_names_stay_apart_and_become_legal(tmp_path, seed):
    rng = random.Random(seed)
    stems = [
        "a",
        "A",
        "caf\u00e9",
        "cafe\u0301",
        "a:b",
        "a?b",
        "a_b",
        "con",
        "NUL",
        "图",
        "#1",
        "~x",
    ]
    folders = ["job", "job/art", "job/Art", "job/files", "job/aux", "job/end.", "one", "two/art"]
    objects = []
    for number in range(14):
        file = tmp_path / rng.choice(folders) / f"{rng.choice(stems)}.png"
        file.parent.mkdir(parents=True, exist_ok=True)
        write_picture(file, solid((number, 0, 0)))
        written = rng.choice([str(file), "./" + os.path.relpath(file, tmp_path / "job")])
        objects.append({"image": written})
    (tmp_path / "job").mkdir(exist_ok=True)
    (path := tmp_path / "job/s.yaml").write_text(json.dumps({"objects": objects}))
    taps = [{"time": 0, "object": item.name} for item in load_project(path).items]
    path.write_text(json.dumps({"objects": objects, "taps": taps}))
    scene.collect(path, tmp_path / "out")

    def seen(path):
        return [(each.name, each.spec.image.read_bytes()) for each in load_project(path).items]

    assert seen(tmp_path / "out/s.yaml") == seen(path)
    names = list(contents(tmp_path / "out"))
    assert len({folded(name) for name in names}) == len(names)
    for part in (part for name in names for part in name.split("/")):
        assert not re.search(r"[:?]|\.$|^(con|nul|aux)(\.|$)", part, re.IGNORECASE)
        assert unicodedata.is_normalized("NFC", part)


@posix_only
def test_renamed_clips_keep_their_mattes_and_frames(tmp_path):
    write_clip(tmp_path / "con.mp4", [gradient()] * 3)
    write_clip(tmp_path / "con_alpha.mp4", [grey(disc())] * 3)
    for number in (1, 2):
        for stem in ("take:", "e\u0301"):
            write_picture(tmp_path / f"{stem}{number}.png", solid((80 * number, len(stem), 0)))
    clips = ["con.mp4", "take:%d.png", "e\u0301*.png"]
    objects = [{"video": each, "position": [at, 0, 0]} for at, each in enumerate(clips)]
    (path := tmp_path / "s.yaml").write_text(
        json.dumps({"output": {"size": [96, 32]}, "objects": objects})
    )
    scene.collect(path, tmp_path / "out")
    assert (tmp_path / "out/_con_alpha.mp4").is_file()
    assert np.array_equal(drawn(tmp_path / "out/s.yaml"), drawn(path))


def test_a_glb_finds_an_image_outside_itself(small, tmp_path):
    write_model(model := tmp_path / "job/m.glb", texture=solid((0, 0, 0)))
    raw = model.read_bytes()
    end = 20 + int.from_bytes(raw[12:16], "little")
    text = json.dumps(json.loads(raw[20:end]) | {"images": [{"uri": "../a.png"}]}).encode()
    model.write_bytes(raw[:12] + len(text).to_bytes(4, "little") + b"JSON" + text + raw[end:])
    small.write_text("output: {size: [32, 32]}\nobjects: [{model: m.glb}]\n", encoding="utf-16")
    before = drawn(small)
    scene.collect(small, tmp_path / "out")
    (tmp_path / "a.png").unlink()
    assert glb_parts(tmp_path / "out/m.glb")[0]["images"] == [{"uri": "files/a.png"}]
    assert np.array_equal(drawn(tmp_path / "out/s.yaml"), before)


def test_what_the_program_draws_needs_no_file(small, tmp_path, monkeypatch):
    small.write_text(
        "background: simulator\nanchors: {tag: {marker: 1, grid: true}}\nobjects: [{plane: [1, 1]}]\n"
    )
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    assert scene.collect(small, ".").files == 1
    assert Path("s.yaml").read_bytes() == small.read_bytes()


def test_a_bare_clip_gets_a_scene(small, tmp_path):
    assert scene.collect(tmp_path / "a.png", tmp_path / "out")[:2] == ("a.yaml", 2)


@pytest.mark.parametrize("name", ["out", "out.zip"])
def test_only_the_same_scene_may_collect_again(cli, small, tmp_path, name):
    assert cli("collect", small, "-o", name).status == 0
    small.write_text("objects: [{box: [1, 1, 1]}]\n")
    assert cli("collect", small, "-o", name).status == 0
    names = zipfile.Path(name).iterdir() if "." in name else Path(name).iterdir()
    assert {each.name for each in names} == {"s.yaml", destination.MANIFEST}
    other = shutil.copy(small, tmp_path / "s.yaml")
    before, result = contents(tmp_path), cli("collect", other, "-o", name)
    assert result.status == 2 and "another scene" in result.err and contents(tmp_path) == before


@pytest.mark.parametrize("changed", ["s.yaml", "files/notes.txt"])
def test_a_collection_that_was_worked_in_is_kept(cli, small, tmp_path, changed):
    cli("collect", small, "-o", "out")
    (tmp_path / "out" / changed).write_text("mine")
    before, result = contents(tmp_path), cli("collect", small, "-o", "out")
    assert result.status == 2 and changed in result.err and contents(tmp_path) == before


@pytest.mark.parametrize("output", ["job", ".", "a.png", "theirs", "theirs.zip", "text.zip"])
def test_other_work_is_refused(cli, small, tmp_path, output):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/s.yaml").write_text("mine")
    (tmp_path / "text.zip").write_text("mine")
    shutil.make_archive("theirs", "zip", "theirs")
    before = contents(tmp_path)
    assert cli("collect", small, "-o", output).status == 2
    assert contents(tmp_path) == before


@pytest.mark.parametrize("output", ["new/deep", "new/deep.zip", "out"])
@pytest.mark.parametrize("fault", ["full disk", "bad copy"])
def test_a_failure_leaves_nothing(cli, small, tmp_path, monkeypatch, output, fault):
    def copy(_source, target):
        target.write_bytes(b"half")
        if fault == "full disk":
            raise OSError(errno.ENOSPC, "No space left on device")

    cli("collect", small, "-o", "out")
    before = contents(tmp_path)
    monkeypatch.setattr(job.shutil, "copyfile", copy)
    assert cli("collect", small, "-o", output).status == 1
    assert contents(tmp_path) == before


@pytest.mark.parametrize("failing", range(6))
def test_a_swap_that_fails_is_taken_back(cli, small, tmp_path, monkeypatch, failing):
    calls = iter(range(99))

    def move(old, new):
        if next(calls) == failing:
            raise PermissionError(errno.EACCES, "it is open in another program")
        old.replace(new)

    cli("collect", small, "-o", "out")
    small.write_text("objects: [{image: ../a.png, width: 2}]\n")
    before = contents(tmp_path)
    monkeypatch.setattr(destination, "move_over", move)
    assert cli("collect", small, "-o", "out").status == 1
    assert contents(tmp_path) == before
