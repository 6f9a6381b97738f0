"""Anchors that name one picture or marker."""

import cv2
import numpy as np
import pytest
from PIL import Image

from tests.support.filming import artwork, card_scene, corners, error, film, marker_print, pose
from tests.support.media import write_picture

CARD = artwork(1)
LENS = {"size": (640, 480)}
# The print and its width, its anchor, and that anchor's size.
KINDS = {
    "picture": (CARD, 0.2, {"image": "card.png", "width": 0.2}, (0.2, 0.15)),
    "marker": (
        marker_print(cv2.aruco.DICT_6X6_250, 7),
        0.15,
        {"marker": 7, "width": 0.12},
        (0.12, 0.12),
    ),
}


def at(x, y=0.0, distance=0.62):
    return pose((x, y, -distance), (-20, 8, 0))


def assert_tracks(track, folder, kind, takes, names="ab", unsure=()):
    """Films `takes`, which has each frame's places by anchor. Later prints lie on top."""
    picture, width, anchor, size = KINDS[kind]
    frames = [
        film([(picture, width, place) for place in take.values()], n, **LENS)
        for n, take in enumerate(takes)
    ]
    lines = track(card_scene(folder, frames, anchors=dict.fromkeys(names, anchor)))
    for number, (line, take) in enumerate(zip(lines, takes, strict=True)):
        assert number in unsure or line["anchors"].keys() == take.keys(), number
        for name in line["anchors"]:
            limit = 6 if number in unsure else 1
            assert error(line, corners(take[name], *size, **LENS), name) < limit, (number, name)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("count", [2, 3, 4])
def test_each_takes_a_copy_from_left_to_right(track, tmp_path, kind, count):
    places = [at(-0.2, 0.1), at(-0.1, -0.1), at(0.08, 0.1), at(0.2, -0.1)]
    take = dict(zip("abcd", places[:count], strict=False))
    assert_tracks(track, tmp_path, kind, [take] * 2, take)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_copies_come_and_go_and_keep_their_names(track, tmp_path, kind):
    places = {"a": at(0.15), "b": at(-0.15)}
    shown = ["a"] * 3 + ["ab"] * 3 + ["b"] * 13 + [""] * 12 + ["b"] * 2 + ["ab"] * 3
    assert_tracks(track, tmp_path, kind, [{name: places[name] for name in each} for each in shown])


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("apart", [0.0, 0.08, 0.18])
@pytest.mark.parametrize("order", ["ab", "ba"])
def test_copies_cross_and_keep_their_names(track, tmp_path, kind, apart, order):
    xs = np.linspace(-0.2, 0.2, 21)
    takes = [{"a": at(x, apart / 2), "b": at(-x, -apart / 2)} for x in xs]
    takes = [{name: take[name] for name in order} for take in takes]
    assert_tracks(track, tmp_path, kind, takes, unsure=range(5, 16) if apart < 0.1 else ())


@pytest.mark.parametrize("kind", KINDS)
def test_anchors_with_no_copy_of_their_own_share_the_first(track, tmp_path, kind):
    picture, width, anchor, size = KINDS[kind]
    frames = [film([(picture, width, at(x)) for x in (-0.15, 0.15)], n, **LENS) for n in range(2)]
    for line in track(card_scene(tmp_path, frames, anchors=dict.fromkeys("abc", anchor))):
        for name, x in {"a": -0.15, "b": 0.15, "c": -0.15}.items():
            assert error(line, corners(at(x), *size, **LENS), name) < 1


def test_a_picture_saved_again_is_the_same_picture_in_a_photo(track, tmp_path):
    Image.fromarray(CARD).resize((480, 360)).save(tmp_path / "again.jpg", quality=70)
    photo = film([(CARD, 0.2, at(x)) for x in (-0.15, 0.15)], **LENS)
    anchors = {"a": {"image": "card.png"}, "b": {"image": "again.jpg"}}
    background = write_picture(tmp_path / "photo.png", photo)
    (line,) = track(card_scene(tmp_path, [photo], anchors=anchors, background=background))
    for name, x in {"a": -0.15, "b": 0.15}.items():
        assert error(line, corners(at(x), 0.2, 0.15, **LENS), name) < 1
