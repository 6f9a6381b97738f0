"""The simulated camera: the prints fill its view, stay in it, and can be tracked."""

from pathlib import Path

import numpy as np
import pytest

from scene.app.load.anchors import load_artwork
from scene.app.load.loader import load_project
from scene.model.errors import InputError
from scene.model.targets import MarkerCode, outline_of
from scene.tracking.planar import geometry
from scene.tracking.planar.tracker import Tracker
from scene.tracking.simulator import FRAMES, Simulator

CARD = Path(__file__).parents[2] / "assets/card.jpg"
SHAPES = [(960, 540), (540, 960)]


def corners(camera, target, centre, frame):
    outline = outline_of(target.size) + np.array([*centre, 0, 0])
    return camera.lens.project(outline @ camera.pose(frame).T)


@pytest.mark.slow
@pytest.mark.parametrize("size", SHAPES)
@pytest.mark.parametrize("on_wall", [False, True])
def test_a_print_fills_the_view_and_is_found_where_it_is(on_wall, size):
    card = load_artwork(CARD, 0.09, strict=False)
    camera, tracker = Simulator([card], on_wall=on_wall, size=size), Tracker({"card": card})
    for frame in (0, 90, 250):
        truth = corners(camera, card, (0, 0), frame)
        assert (np.ptp(truth, axis=0) / size).max() > (
            0.7 if on_wall else 0.5
        )  # A table leaves headroom.
        lock = tracker.search(geometry.Pyramid(camera.frame(frame)[0]), ["card"], thorough=True)[
            "card"
        ]
        found = geometry.apply(lock.observation.homography, geometry.UNIT_SQUARE)
        assert np.abs(found - truth).max() < 2


@pytest.mark.parametrize("seed", range(4))
def test_any_prints_stay_whole_in_view_and_apart(seed):
    rng, size = np.random.default_rng(seed), SHAPES[seed % 2]
    sides = rng.uniform(0.03, 0.3, rng.integers(2, 7))
    targets = [MarkerCode("6x6_250", at, (side, side)) for at, side in enumerate(sides)]
    camera = Simulator(targets, on_wall=seed > 1, size=size)
    placed = list(zip(targets, camera.centres, strict=True))
    seen = np.array([corners(camera, *each, n) for each in placed for n in range(0, FRAMES, 7)])
    assert ((seen > 0) & (seen < size)).all()
    for at, (one, here) in enumerate(placed):
        for other, there in placed[:at]:
            assert np.abs(here - there).max() > (one.size[0] + other.size[0]) / 2


def test_a_wall_is_seen_upright_and_a_table_from_above():
    marker = [MarkerCode("6x6_250", 1, (0.1, 0.1))]
    wall, table = (Simulator(marker, on_wall=each) for each in (True, False))
    for frame in range(0, FRAMES, 20):
        assert wall.pose(frame)[1, 1] > 0.99 > 0.85 > table.pose(frame)[1, 1]


def scene(folder, background):
    path = folder / "scene.yaml"
    path.write_text(f"background: {background}\nanchors: {{tag: {{marker: 1}}}}\n")
    return load_project(path)


@pytest.mark.parametrize(
    ("written", "surface"),
    [
        ("simulator", "table"),
        ("{simulator: true}", "table"),
        ("{simulator: false}", None),
        ("{simulator: Wall}", "wall"),
        ("simulator:wall", "wall"),
    ],
)
def test_every_spelling(tmp_path, written, surface):
    assert scene(tmp_path, written).scene.background.simulator == surface


def test_an_unknown_surface_names_the_right_one(tmp_path):
    with pytest.raises(InputError, match=r":1: simulator: wal is unknown; did you mean wall"):
        scene(tmp_path, "{simulator: wal}")


def test_the_footage_takes_the_shape_of_the_output(tmp_path):
    project = scene(tmp_path, "simulator")
    assert project.size == (960, 540)
    assert project.with_output(fps=10).backdrop is project.backdrop
    assert project.with_output(size=(720, 1280)).backdrop.size == (540, 960)
