"""One search serves every print that is missing."""

import pytest

from scene.tracking.planar.find import Finder
from tests.support.filming import artwork, card_scene, corners, error, film, pose
from tests.support.media import write_picture

LENS = {"size": (640, 480)}


@pytest.mark.slow
def test_each_of_many_is_found_as_it_comes_and_few_others_are_tried(track, tmp_path, monkeypatch):
    tried, find = [], Finder.find
    monkeypatch.setattr(
        Finder, "find", lambda *given, **keys: tried.append(given[0]) or find(*given, **keys)
    )
    anchors = {
        f"p{n}": {"image": write_picture(tmp_path / f"{n}.png", artwork(n)), "width": 0.2}
        for n in range(12)
    }
    place, shown = pose((0.03, 0, -0.5), (-30, 15, 20)), [7] * 20 + [2] * 20 + [11] * 20
    frames = [film([(artwork(n), 0.2, place)], at, **LENS) for at, n in enumerate(shown)]
    for line, n in zip(track(card_scene(tmp_path, frames, anchors=anchors)), shown, strict=True):
        assert list(line["anchors"]) == [f"p{n}"]
        assert error(line, corners(place, 0.2, 0.15, **LENS), f"p{n}") < 1
    assert 3 <= len(tried) < 30
