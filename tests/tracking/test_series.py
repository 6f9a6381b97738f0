"""Another card of the series is not ours, and ours is ours with something in front of it."""

import cv2
import pytest

from tests.support.filming import card_scene, corners, error, film, pose, waving
from tests.support.media import write_picture
from tests.support.series import covered, on_print, series_card

OTHERS = {"name": {"name": 1}, "number": {"number": 48}, "portrait": {"portrait": 1}}


def scene_of(folder, frames, **card):
    image = write_picture(folder / "ours.png", series_card(**card))
    return card_scene(folder, frames, anchors={"card": {"image": image, "width": 0.2}})


def with_cover(frame, by, place, tip):
    return covered(frame, by, on_print(tip, place), on_print((tip[0] - 60, 520), place), 45)


@pytest.mark.slow
@pytest.mark.parametrize("detail", OTHERS)
@pytest.mark.parametrize(("distance", "blur"), [(0.24, 1.0), (0.33, 0.1)])
def test_one_detail_tells_a_card_apart(track, tmp_path, detail, distance, blur):
    is_ours = [False, False, True, True, False, False]
    cards = [series_card() if each else series_card(**OTHERS[detail]) for each in is_ours]
    frames = [film([(card, 0.2, waving(n, distance))], n) for n, card in enumerate(cards)]
    lines = track(scene_of(tmp_path, [cv2.GaussianBlur(each, (0, 0), blur) for each in frames]))
    assert [bool(line["anchors"]) for line in lines] == is_ours


def test_a_portrait_that_runs_to_the_edge_is_not_taken_for_a_hand(track, tmp_path):
    frames = [film([(series_card(portrait=n, bleed=True), 0.2, waving(0, 0.27))]) for n in (1, 0)]
    lines = track(scene_of(tmp_path, frames, bleed=True))
    assert [bool(line["anchors"]) for line in lines] == [False, True]


@pytest.mark.parametrize("by", ["thumb", "hand", "spot", "glare", "shadow"])
def test_ours_is_found_and_held_under(track, tmp_path, by):
    places = [waving(n, 0.28) for n in range(5)]
    tips = (340, 70), (500, 220), (320, 240), (120, 150), (420, 120)
    frames = [
        with_cover(film([(series_card(), 0.2, place)]), by, place, tip)
        for place, tip in zip(places, tips, strict=True)
    ]
    for line, place in zip(track(scene_of(tmp_path, frames)), places, strict=True):
        assert error(line, corners(place, 0.2, 0.12)) < 1


def test_a_thumb_elsewhere_does_not_excuse_another_name(track, tmp_path):
    place = waving(0, 0.28)
    frame = with_cover(film([(series_card(name=2), 0.2, place)]), "thumb", place, (130, 240))
    assert not track(scene_of(tmp_path, [frame]))[0]["anchors"]


@pytest.mark.slow
def test_ours_is_picked_out_from_among_the_series(track, tmp_path):
    lens = {"size": (960, 720)}
    places = [pose((x, y, -0.42), (-15, 0, 0)) for x in (-0.115, 0.115) for y in (-0.08, 0.08)]
    prints = [(series_card(name=3 - n), 0.2, place) for n, place in enumerate(places)]
    (line,) = track(scene_of(tmp_path, [film(prints, **lens)]))
    assert error(line, corners(places[3], 0.2, 0.12, **lens)) < 1
