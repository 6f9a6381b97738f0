"""One search serves every print that is missing."""

import threading
from contextlib import closing

import pytest

from scene.model.geometry.lens import Lens
from scene.model.targets import Artwork
from scene.tracking.live import LiveTracker
from scene.tracking.locator import Setup
from scene.tracking.planar import find, live, tracker
from scene.tracking.planar.find import Finder
from scene.tracking.planar.geometry import Pyramid
from scene.tracking.planar.locator import PlanarLocator
from tests.support.book import film_page
from tests.support.desktop import eventually
from tests.support.filming import SIZE, artwork, card_scene, corners, error, film, pose
from tests.support.media import write_picture
from tests.tracking.test_live import grey

LENS = {"size": (640, 480)}


@pytest.mark.slow
def test_each_of_many_is_found_as_it_comes_and_few_others_are_tried(track, tmp_path, monkeypatch):
    tried, finding = [], Finder.find
    monkeypatch.setattr(
        Finder, "find", lambda *given, **keys: tried.append(given[0]) or finding(*given, **keys)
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


def book(pages):
    pictures = {f"p{page}": artwork(page) for page in range(1, pages + 1)}
    return {name: Artwork(each, grey(each), (0.2, 0.15)) for name, each in pictures.items()}


@pytest.mark.slow
def test_the_first_page_is_found_while_the_rest_are_prepared_and_closing_stops_that(monkeypatch):
    monkeypatch.setattr(live, "_PREPARING_SECONDS", 0)
    prepared, cached = [], find.cached
    monkeypatch.setattr(find, "cached", lambda *given: prepared.append(1) or cached(*given))
    locator = PlanarLocator(Setup({}, book(50), Lens.ideal(SIZE)))
    with closing(LiveTracker([locator], lambda frame, _: frame)) as tracking:
        tracking.submit(grey(film_page(1)))
        tracked = eventually(lambda: (it := tracking.newest()) and it[1].anchors and it[1])
        assert [*tracked.anchors] == ["p1"] and tracked.progress.endswith("of 50.")
    assert len(prepared) < 50 and "search" not in [each.name for each in threading.enumerate()]


def test_a_dim_search_takes_a_book_in_turns_and_always_tries_the_pages_beside_the_last(monkeypatch):
    tried, tracking = [], tracker.Tracker(book(20))
    monkeypatch.setattr(
        tracker, "find_dim", lambda finders, *_, **__: tried.append({*finders}) or []
    )
    tracking.last_centres = {"p3": (0, 0), "p12": (0, 0)}
    for _ in range(5):
        tracking.search(Pyramid(grey(film_page(None) / 8)), tracking.missing, thorough=False)
    assert all({"p11", "p12", "p13"} <= each and len(each) <= 9 for each in tried)
    assert set().union(*tried) == set(tracking.missing)
