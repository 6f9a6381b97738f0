"""Copies, series and proportions, as the window tracks them."""

from contextlib import closing

import cv2
import numpy as np
import pytest

from scene.model.geometry.lens import Lens
from scene.model.targets import Artwork
from scene.tracking.live import LiveTracker
from scene.tracking.locator import Setup
from scene.tracking.planar.locator import PlanarLocator
from tests.support.desktop import eventually
from tests.support.filming import SIZE, artwork, corners, film, pose, waving
from tests.support.series import series_card


def grey(picture):
    return cv2.cvtColor(picture.astype(np.uint8), cv2.COLOR_RGB2GRAY)


def live(picture, names):
    target = Artwork(picture, grey(picture), (0.2, 0.2 * picture.shape[0] / picture.shape[1]))
    setup = Setup({}, dict.fromkeys(names, target), Lens.ideal(SIZE))
    return closing(LiveTracker([PlanarLocator(setup)], lambda frame, _: frame))


def settles(tracker, prints, wanted, *, still=False):
    """Shows the prints until the anchors have just the `wanted` corners."""
    frame = grey(film(prints))
    tracker.submit(frame)

    def has_settled():
        if not (newest := tracker.newest()) or newest[0] is not frame:
            return False
        seen = {name: each.corners(newest[1].lens) for name, each in newest[1].anchors.items()}
        if seen.keys() == wanted.keys() and all(
            np.abs(seen[name] - wanted[name]).max() < 1 for name in seen
        ):
            return True
        if not still:
            tracker.submit(frame)
        return False

    return eventually(has_settled, f"the anchors {list(wanted)} to settle")


def test_a_twin_shares_a_print_until_it_has_had_its_own():
    card = artwork(1)
    places = [pose((x, 0, -0.5), (-25, 10, 0)) for x in (0.13, -0.13)]
    first, second = ((card, 0.2, place) for place in places)
    right, left = (corners(place, 0.2, 0.15) for place in places)
    with live(card, "ab") as tracker:
        assert settles(tracker, [first], {"a": right, "b": right})
        assert settles(tracker, [first, second], {"a": right, "b": left})
        assert settles(tracker, [first], {"a": right})
        assert settles(tracker, [second], {"b": left})


def test_a_card_that_is_swapped_for_another_of_its_series_is_let_go():
    place = waving(0, 0.27)
    with live(series_card(), "a") as tracker:
        assert settles(tracker, [(series_card(), 0.2, place)], {"a": corners(place, 0.2, 0.12)})
        assert settles(tracker, [(series_card(name=1), 0.2, place)], {})


@pytest.mark.slow
def test_a_stretched_print_is_fitted_in_a_photo_and_in_a_stream():
    card, place = artwork(1), waving(0, 0.35)
    prints, wanted = [(cv2.resize(card, (320, 264)), 0.2, place)], corners(place, 0.2, 0.165)
    for still in (True, False):
        with live(card, "a") as tracker:
            assert settles(tracker, prints, {"a": wanted}, still=still)
