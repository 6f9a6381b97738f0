"""An export that uses the cache is the one that would have been made without it."""

import shutil
from unittest.mock import Mock

import pytest

from scene.app.load import loader
from scene.export import media_files, tap_shapes
from scene.system.cache.folder import cache_folder
from tests.conftest import ROOT
from tests.support.media import disc, gradient, grey, packed, solid, write_clip, write_picture


@pytest.fixture
def export(cli, studio):
    def files(platform="web"):
        shutil.rmtree(folder := studio.folder / "out", ignore_errors=True)
        result = cli("export", "scene.yaml", "--to", platform, "-o", folder)
        assert result.status == 0, result.err
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    return files


@pytest.fixture
def objects(studio):
    frames = [packed(gradient(), disc(radius=0.1 * n + 0.1), "right") for n in range(4)]
    clip = write_clip(studio.folder / "a.mp4", frames)
    return [
        {"video": clip, "alpha": "right", "triggers": [{"when": "tap", "do": "hide"}]},
        {"image": write_picture(studio.folder / "b.png", solid((255, 0, 0)))},
        {"text": "Hi", "size": [1, 0.1]},
        {"audio": ROOT / "assets/music.mp3", "trim": [0, 0.2]},
    ]


@pytest.mark.parametrize("platform", ["web", "xr-frame"])
def test_a_move_makes_no_media_and_no_change_loads_nothing(
    platform, export, studio, objects, monkeypatch
):
    studio.write(objects)
    first = export(platform)
    for owner, name in (
        (media_files, "_packed"),
        (media_files, "_saved"),
        (media_files, "write_sound"),
        (tap_shapes, "_find_masks"),
    ):
        monkeypatch.setattr(owner, name, Mock(side_effect=AssertionError(name)))
    studio.write([objects[0] | {"position": [1, 0, 0]}, *objects[1:]])
    assert export(platform) != first
    studio.write(objects)
    assert export(platform) == first
    monkeypatch.setattr(loader, "Loader", Mock(side_effect=AssertionError))
    assert export(platform) == first


@pytest.mark.slow
def test_each_change_gives_what_an_empty_cache_gives(export, studio, objects, monkeypatch):
    def changed(number, **keys):
        return lambda: studio.write([objects[number] | keys])

    changes = [
        changed(0),
        changed(0, trim=[0.1, 0.3]),
        changed(0, speed=2),
        changed(0, alpha="left"),
        changed(0, crop=[0, 0, 0.5, 0.5]),
        changed(1),
        lambda: write_picture(objects[1]["image"], solid((0, 255, 0))),
        changed(2),
        changed(2, color="red"),
        changed(2, weight="bold"),
        changed(3),
        changed(3, volume=0.5),
        lambda: studio.write([{"video": write_clip(studio.folder / "c.mp4", [gradient()] * 2)}]),
        lambda: write_clip(studio.folder / "c_alpha.mp4", [grey(disc())] * 2),
    ]
    before = None
    for number, change in enumerate(changes):
        change()
        with monkeypatch.context() as patch:
            patch.setenv("ALPHASTAGE_CACHE_MB", "0")
            patch.setenv("ALPHASTAGE_CACHE", str(cache_folder("empty")))
            fresh = export()
        assert export() == fresh != before, number
        before = fresh


def test_a_cached_export_keeps_edits_and_repeats_its_notices(cli, studio):
    studio.write([{"plane": [1, 1], "name": "a"}], taps=[{"time": 1, "object": "a"}])
    command = "export", "scene.yaml", "--to", "web", "-o", "out"
    first = cli(*command)
    (page := studio.folder / "out/index.html").write_text("mine")
    assert cli(*command).err == first.err and "scripted taps" in first.err
    assert page.read_text() == "mine"
