"""The order of quads and of their pieces, checked along rays from the eye."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scene.model.geometry.draw_order import draw_order
from scene.model.geometry.transforms import Viewpoint, compose

triples = lambda limit: st.tuples(*[st.floats(-limit, limit)] * 3)  # noqa: E731


def assert_drawn_once_and_far_to_near(quads, among=None):
    """Checks that every quad is drawn once, and the first `among` of them, or all, far to near."""
    camera = Viewpoint((0.3, 0.2, 3), (0, 0, 0), 60)
    eye = np.array(camera.position)
    rays = np.random.default_rng(0).uniform(-0.6, 0.6, (2000, 3)) * (1, 1, 0) - eye
    order = draw_order(quads, eye, camera.projection(1) @ camera.view())
    last, drawn = np.full(len(rays), np.inf), np.zeros((len(quads), len(rays)))
    inside = np.zeros_like(drawn, bool)
    for quad, cuts in order:
        to_quad = np.linalg.inv(quads[quad])
        start, along = to_quad[:3] @ (*eye, 1), rays @ to_quad[:3, :3].T
        steep = abs(along[:, 2]) > 1e-3
        depth = -start[2] / np.where(steep, along[:, 2], 1)
        points = start[:2] + depth[:, None] * along[:, :2]
        hit = inside[quad] = steep & (abs(points) < 0.5).all(axis=1)
        for cut in cuts:
            hit = hit & (points @ cut[:2] + cut[2] > 0)
        assert len(cuts) <= 4
        if among is None or quad < among:
            assert (depth[hit] <= last[hit] + 1e-3).all()
            last[hit] = depth[hit]
        drawn[quad] += hit
    assert np.array_equal(drawn, inside)
    return order


@given(st.lists(st.tuples(triples(0.6), triples(180)), min_size=2, max_size=10))
def test_along_any_ray_pieces_are_drawn_far_to_near(placements):
    assert_drawn_once_and_far_to_near(np.array([compose(*each) for each in placements]))


@pytest.mark.parametrize("count", [3, 6, 12])
@pytest.mark.parametrize("spread", [0, 0.2])
def test_many_quads_through_each_other_are_drawn_far_to_near(count, spread):
    for rng in map(np.random.default_rng, range(4)):
        places, turns = rng.uniform(-1, 1, (2, count, 3))
        assert_drawn_once_and_far_to_near(np.array(list(map(compose, spread * places, 90 * turns))))


def test_three_sticks_that_each_lie_on_the_next_are_drawn_far_to_near():
    stick = compose((0, 0.2, 0), (0, 12, 0)) @ np.diag([1, 0.1, 1, 1])
    sticks = np.array([compose((0, 0, 0), (0, 0, turn)) @ stick for turn in (0, 120, 240)])
    assert len(assert_drawn_once_and_far_to_near(sticks)) > 3


def test_a_floor_stays_whole_under_figures_that_cross_it_and_each_other():
    floor = compose((0, -0.3, 0), (-90, 0, 0)) @ np.diag([4, 4, 1, 1])
    figures = [compose((0, 0, 0), (0, turn, 0)) for turn in (30, -30)]
    order = assert_drawn_once_and_far_to_near(np.array([*figures, floor]))
    assert [cuts for quad, cuts in order if quad == 2] == [()]


def scattered(rng, count, centre, spread, size):
    places, turns = rng.uniform(-1, 1, (2, count, 3))
    return compose(centre + spread * places, 90 * turns, np.full((count, 3), size))


@pytest.mark.parametrize(("count", "size"), [(49, 0.4), (300, 0.15), (1999, 0.05)])
def test_a_crowd_that_crosses_a_floor_and_itself_is_drawn_far_to_near(count, size):
    floor = compose((0, -0.3, 0), (-70, 0, 0), (3, 3, 1))
    crowd = scattered(np.random.default_rng(count), count, (0, 0, 0), 0.6, size)
    assert_drawn_once_and_far_to_near(np.array([*crowd, floor]))


@pytest.mark.slow
def test_a_long_chain_of_crossing_quads_is_drawn_far_to_near():
    links = [
        compose((n / 1000 - 0.6, 0, 0), (0, 40 - n % 2 * 80, 0), (0.004, 1, 1)) for n in range(1200)
    ]
    assert_drawn_once_and_far_to_near(np.array(links))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("depth", [-1, 0, 1])
def test_a_tangle_too_dense_to_cut_spoils_no_other_cluster(seed, depth):
    rng = np.random.default_rng(seed)
    floor = compose((0, 0, 0), (-90, 0, 0), (5, 5, 1))
    cluster = scattered(rng, 8, (-0.35, 0, 0), 0.05, 0.4)
    tangle = scattered(rng, 150, (0.45, 0, depth), 0.03, 0.4)
    order = assert_drawn_once_and_far_to_near(np.array([floor, *cluster, *tangle]), among=9)
    assert len(order) < 6000


def test_a_pile_in_which_everything_crosses_is_cut_along_the_floor_and_within_its_budget():
    floor = compose((0, 0, 0), (-90, 0, 0), (5, 5, 1))
    pile = scattered(np.random.default_rng(0), 800, (0, 0, 0), 0.1, 0.4)
    camera = Viewpoint((0, 1, 2), (0, 0, 0), 60)
    order = draw_order(np.array([floor, *pile]), (0, 1, 2), camera.projection(1) @ camera.view())
    # The budget is four pieces a quad, and the last split can double that.
    assert len(order) < 8 * 800
    at = order.index((0, ()))
    below, above = order[:at], order[at + 1 :]
    for pieces, side in ((below, -1), (above, 1)):
        for quad, cuts in pieces:
            points = np.random.default_rng(quad).uniform(-0.5, 0.5, (20, 2))
            for cut in cuts:
                points = points[points @ cut[:2] + cut[2] > 0]
            heights = points @ pile[quad - 1, 1, :2] + pile[quad - 1, 1, 3]
            assert (side * heights > -1e-4).all()
    assert sum(piece.area for piece in order) == pytest.approx(801)


@given(triples(180), st.floats(-1, 3), st.randoms(use_true_random=True))
def test_a_crowd_of_parallel_cards_is_drawn_far_to_near_and_then_in_file_order(turn, eye_z, random):
    depths = [random.randrange(12) / 10 for _ in range(60)]
    group = compose((3, -2, 5), turn)
    cards = [
        compose(
            (random.random(), random.random(), z), (0, random.choice([0, 180]), random.random())
        )
        for z in depths
    ]
    eye = (group @ (0, 0, eye_z, 1))[:3]
    camera = Viewpoint(tuple(eye), (3, -2, 4.9), 60)
    order = draw_order(group @ cards, eye, camera.projection(1) @ camera.view())
    for side in (1, -1):
        drawn = [quad for quad, _ in order if side * (depths[quad] - eye_z) > 1e-3]
        assert drawn == sorted(drawn, key=lambda quad: (-side * depths[quad], quad))
    assert sorted(quad for quad, _ in order) == list(range(60))


def test_three_quads_through_one_point_are_drawn_far_to_near():
    turns = (6, 0, 0), (0, 6, 1), (0, 0, 0)
    assert_drawn_once_and_far_to_near(np.array([compose((0, 0, 0.5), turn) for turn in turns]))
