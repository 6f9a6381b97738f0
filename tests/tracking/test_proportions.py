"""Prints that are taller or wider than their artwork."""

import cv2
import numpy as np
import pytest

from tests.support.filming import FOV, artwork, card_scene, corners, error, film, pose, waving

CARD = artwork(1)


def printed(stretch):
    return cv2.resize(CARD, (800, round(600 * stretch)), interpolation=cv2.INTER_CUBIC)


def scales(line, name="card"):
    return np.linalg.norm(np.reshape(line["anchors"][name]["pose"], (4, 4))[:3, :3], axis=0)


@pytest.mark.parametrize("stretch", [0.87, 0.97, 1.03, 1.15])
@pytest.mark.parametrize("camera", [{}, {"fov": FOV}])
def test_the_print_is_fitted_and_the_lens_is_unharmed(track, tmp_path, stretch, camera):
    poses = [waving(2 * n, 0.36) for n in range(8)]
    frames = [film([(printed(stretch), 0.2, place)], n) for n, place in enumerate(poses)]
    lines = track(card_scene(tmp_path, frames, camera=camera))
    assert lines[0]["fov"] == pytest.approx(FOV, abs=1.5)
    assert scales(lines[0]) == pytest.approx([1, stretch, 1], abs=0.005)
    for line, place in zip(lines, poses, strict=True):
        assert error(line, corners(place, 0.2, 0.15 * stretch)) < 0.5


@pytest.mark.parametrize("turn", [(0, 0, 0), (-35, 0, 0), (0, 25, 0), (-20, 25, 40)])
@pytest.mark.parametrize("stretch", [0.9, 1.04])
def test_one_view_is_enough(track, tmp_path, turn, stretch):
    place = pose((0.01, 0, -0.33), turn)
    (line,) = track(card_scene(tmp_path, [film([(printed(stretch), 0.2, place)])]))
    assert error(line, corners(place, 0.2, 0.15 * stretch)) < 1


@pytest.mark.parametrize("fov", [30, 75])
def test_a_true_print_stays_rigid_through_an_unusual_lens(track, tmp_path, fov):
    place = pose((0, 0, -16 / fov), (-35, 0, 0))
    (line,) = track(card_scene(tmp_path, [film([(CARD, 0.2, place)], fov=fov)]))
    assert scales(line) == pytest.approx([1, 1, 1], abs=1e-6)
