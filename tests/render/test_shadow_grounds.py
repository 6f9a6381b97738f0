"""The ground that a shadow falls on when its caster has no anchor."""

import numpy as np
import pytest

from tests.render.test_shadows import FIGURE, LYING, RED, hovering
from tests.support.shadows import Table, assert_traced

JUMPS = {
    "keyframes": [
        {"time": 0, "position": [0.2, 0.1, 0.2]},
        {"time": 1, "position": [0.2, 0.5, 0.2]},
    ]
}


@pytest.mark.parametrize(
    ("entries", "ground", "risen"),
    [
        ([FIGURE | {"position": [0.2, 0.7, 0.2]}], 0.3, 0),
        ([FIGURE | {"motion": "pop-in"}], 0, 0),
        ([FIGURE | {"position": [0.2, 0.1, 0.2]} | JUMPS], -0.3, 0.4),
        ([FIGURE | {"motion": {"float": {"amount": 0.1, "period": 4}}}], -0.1, 0.1),
        ([FIGURE, {"plane": [4, 4], "color": "white", "position": [0, -0.3, 0]} | LYING], -0.3, 0),
        ([FIGURE, FIGURE | {"position": [0.1, 0.41, 0.3]}], 0, 0),
        ([FIGURE, RED | {"plane": [0.6, 0.2], "position": [0.2, 1.1, 0.2]}], 0, 0),
    ],
    ids=["raised", "popping in", "jumping", "floating", "over a floor", "two", "with a title"],
)
def test_a_figure_with_no_anchor_keeps_its_ground(studio, entries, ground, risen):
    table, (first, *others) = Table(), entries
    picture = studio.draw(entries, 1, **table.keys | {"anchors": None})
    now = first | {"position": np.add(first["position"], [0, risen, 0])}
    assert_traced(picture, table.traced([now, *others], ground))


def test_figures_on_two_levels_each_have_their_own(studio):
    table, upper = Table(), FIGURE | {"position": [-0.6, 0.7, 0.5]}
    figure = FIGURE | {"position": [0.9, 0.4, 0.2]}
    picture = studio.draw([figure, upper], **table.keys | {"anchors": None})
    assert_traced(picture, table.traced([figure]) + table.traced([upper], 0.3))


LOGO = RED | {"plane": [0.6, 0.3], "position": [0.9, 0.7, 0.3]}
CLEAR_FLOOR = {"plane": [1, 1], "opacity": 0, "position": [0.9, 0.55, 0.3]} | LYING


@pytest.mark.parametrize(
    ("entries", "ground"),
    [
        ([LOGO], 0),
        ([LOGO, FIGURE | {"position": [-0.5, 0, 0.2]}], -0.4),
        ([hovering(0.9, 0.3), FIGURE | {"position": [-0.5, 0, 0.2]}], -0.4),
        ([LOGO, CLEAR_FLOOR], 0.55),
        ([FIGURE | {"plane": [0.3, 0.4], "position": [0.2, 0.8, 0.2]}], 0.6),
    ],
    ids=["alone", "beside a figure", "lying", "on a clear floor", "a lone figure does not"],
)
def test_what_hovers_with_no_anchor_casts_onto_the_scenes_ground(studio, entries, ground):
    picture = studio.draw(entries, **Table().keys | {"anchors": None})
    assert_traced(picture, Table().traced(entries, ground), least=50)


def test_it_shows_on_a_picture_of_a_place_behind_the_figure(studio):
    table, place = Table(), {"plane": [9, 40], "color": "white", "position": [0, 0, -0.6]}
    picture = studio.draw([place, FIGURE], **table.keys | {"anchors": None})
    assert_traced(picture, table.traced([FIGURE]))
