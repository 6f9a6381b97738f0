"""A clip's transparency is analysed once, and then comes from the cache."""

from unittest.mock import Mock

import pytest

from scene.media.alpha import samples
from scene.system.cache import store
from tests.support.media import disc, gradient, grey, packed, write_clip


def clip(folder, side="right"):
    return write_clip(folder / "a.mp4", [packed(gradient(), disc(), side)] * 3)


@pytest.mark.parametrize("side", ["right", "top"])
def test_a_hit_says_the_same_and_looks_at_no_pixels(probe, tmp_path, monkeypatch, side):
    first = probe(path := clip(tmp_path, side))
    monkeypatch.setattr(samples, "colours", Mock(side_effect=AssertionError))
    assert probe(path) == first and first["alpha"] == side


def test_new_content_and_a_new_matte_file_are_judged_anew(probe, tmp_path):
    assert probe(clip(tmp_path))["alpha"] == "right"
    assert probe(clip(tmp_path, "left"))["alpha"] == "left"
    path = write_clip(tmp_path / "a.mp4", [gradient()] * 3)
    assert probe(path)["alpha"] == "opaque"
    write_clip(tmp_path / "a_alpha.mp4", [grey(disc())] * 3)
    with_matte = probe(path)
    assert with_matte["alpha"] != "opaque" and probe(path) == with_matte


def test_a_damaged_entry_is_a_miss(probe, tmp_path):
    first = probe(path := clip(tmp_path))
    (entry,) = store.folder().glob("verdict-*")
    entry.write_bytes(entry.read_bytes().replace(b"right", b"left "))
    assert probe(path) == first


def test_the_command_lists_and_clears_only_results(cli, probe, tmp_path):
    assert cli("cache").status == 0
    probe(clip(tmp_path))
    (preferences := store.folder().with_name("preferences.json")).write_text("{}")
    assert "verdict" in cli("cache").out
    assert "verdict" not in cli("cache", "--clear").out
    assert not list(store.folder().iterdir()) and preferences.exists()
