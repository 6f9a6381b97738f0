"""Exporting again. `released/` is most of what version 0.1.0 wrote for a red square."""

import json
import shutil
from pathlib import Path

import pytest

from scene.export.xr_frame.users_files import EDITABLE
from tests.export.xr_frame.test_project import export
from tests.support import filming
from tests.support.media import gradient, write_picture

GREEN = [{"plane": [1, 1], "color": "lime"}]
EDITS = {
    "project.config.json": ("touristappid", "wx0123456789abcdef"),
    "settings.js": ("markerScale: 1", "markerScale: 0.7"),
    "pages/index/index.js": ("onLoad() {", "onLoad() {\n    wx.showToast({ title: 'mine' });"),
    "pages/index/index.json": ('"red"', '"我的"'),
    "pages/index/index.wxml": ("/>", "/>\n<text>mine</text>"),
    "components/stage/index.wxml": ('position="0 0 0"', 'position="0 9 0"'),
}


def released(folder, edits):
    shutil.copytree(Path(__file__).with_name("released"), folder)
    for name, (old, new) in edits.items():
        text = (folder / name).read_text("utf-8")
        assert old in text
        (folder / name).write_text(text.replace(old, new), "utf-8", newline="\n")
    return folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_an_untouched_released_folder_becomes_a_fresh_export(studio, cli):
    out = released(studio.folder / "out", {})
    assert "your" not in export(cli, path := studio.write(GREEN)).err
    assert cli("export", path, "--to", "xr-frame", "-o", "fresh").status == 0
    assert contents(out) == contents(studio.folder / "fresh")


def test_an_edited_released_folder_keeps_its_edits(studio, cli):
    before = contents(out := released(studio.folder / "out", EDITS))
    assert "index.wxml.yours" in export(cli, path := studio.write(GREEN)).err
    after = contents(out)
    for name in EDITS.keys() - {"project.config.json", "components/stage/index.wxml"}:
        assert after[name] == before[name]
    config = json.loads(before["project.config.json"]) | {"libVersion": "2.33.0"}
    assert json.loads(after["project.config.json"]) == config
    assert after["components/stage/index.wxml.yours"] == before["components/stage/index.wxml"]
    assert b"<ar-scene" in after["components/stage/index.wxml"]
    assert "your" not in export(cli, path).err
    assert contents(out)["project.config.json"] == after["project.config.json"]


@pytest.mark.browser
@pytest.mark.parametrize("edits", [{}, EDITS], ids=["untouched", "edited"])
def test_a_released_folder_runs_once_updated(phone, studio, edits):
    out = released(phone.folder / f"released-{len(edits)}", edits)
    phone.open(phone.export(studio.write(GREEN), out))
    assert phone.picture()[333, 187].tolist() == [0, 255, 0] and "Save a photo" in phone.text
    assert ("mine" in phone.text) == bool(phone.calls("showToast")) == bool(edits)
    assert not phone.calls("setNavigationBarTitle")


@pytest.mark.parametrize("version", ["3.0.2", "2.100.0", "latest"])
def test_a_newer_library_is_left_alone(version):
    config = f'{{\r\n  "libVersion" : "{version}"\r\n}}'.encode()
    assert EDITABLE["project.config.json"](config) == config


def test_another_scene_changes_none_of_the_users_files(studio, cli):
    export(cli, studio.write([{"image": write_picture(studio.folder / "a.png", gradient())}]))
    out = studio.folder / "out"
    for name in (*EDITABLE, "notes.txt", "components/scene/index.wxml"):
        (out / name).write_text("mine")
    other = filming.card_scene(studio.folder, [gradient()], GREEN, page={"title": "Other"})
    assert "scene/index.wxml.yours" in export(cli, other).err
    after = contents(out)
    mine = {name for name, data in after.items() if data == b"mine"}
    assert mine == {*EDITABLE, "notes.txt", "components/scene/index.wxml.yours"}
    assert not [name for name in after if name.endswith(".new") or name.startswith("assets/a.")]
