"""The live path, given each frame only once its mapper has caught up, so that no test is timed."""

from contextlib import closing

import numpy as np
import pytest

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import compose
from scene.model.schema import PlaneAnchor
from scene.model.targets import Tracked
from scene.tracking.locator import Setup
from scene.tracking.world import live
from tests.support.desktop import eventually
from tests.support.rooms import FLOOR, SIZE, camera, degrees, filmed, in_room, slide, walk

LENS = Lens.ideal(SIZE)


@pytest.fixture
def follow():
    with closing(live.LiveWorld(Setup({"ground": PlaneAnchor(**FLOOR)}, {}, LENS))) as world:

        def each(picture):
            tracked = world.locate(picture, Tracked(LENS))
            eventually(lambda: not world._is_busy or world._done)
            return tracked

        yield lambda pictures: list(map(each, pictures))


@pytest.mark.slow
def test_it_starts_by_the_numbers_finds_the_floor_and_finds_it_again(follow):
    poses = walk(120, 0, 80)
    pictures = filmed(poses)
    waiting = follow(pictures[:1] * 3)[-1]
    assert waiting.advice == live.MOVE
    assert np.allclose(waiting.anchors["ground"].pose, compose((0, -1.4, -6)))
    before = follow(pictures[:90])
    assert (
        before[-1].advice is None
        and degrees(in_room(before[-1], poses[89])[:3, 1], (0, 1, 0)) < 4.5
    )
    dark = follow([pictures[0] * 0] * 15)
    assert not dark[-1].anchors and dark[-1].advice == live.PLAIN
    elsewhere = follow(filmed([camera((0, 1.4, 5), (-25, -85, 0))] * 3))
    assert not elsewhere[-1].anchors and elsewhere[-1].advice == live.LOST
    after = follow(pictures[105:])
    assert after[2].anchors and slide(before[70:] + after, poses[70:90] + poses[105:]) < 6


def test_a_room_that_stays_lost_is_started_anew(follow, monkeypatch):
    monkeypatch.setattr(live, "_MAX_LOST_FRAMES", 4)
    follow(filmed(walk(8)))
    found = follow(filmed([camera((0, 1.4, 5), (-25, -85, 0))] * 10))
    assert not found[1].anchors and found[-1].anchors


def test_a_failure_of_the_mapper_reaches_the_caller(monkeypatch):
    monkeypatch.setattr("scene.tracking.world.solve.jobs.AdjustmentJob.__call__", lambda _: 1 / 0)
    world = live.LiveWorld(Setup({"ground": PlaneAnchor(**FLOOR)}, {}, LENS))
    with closing(world), pytest.raises(ZeroDivisionError):
        for picture in filmed(walk(40, 0, 80)):
            world.locate(picture, Tracked(LENS))
        eventually(lambda: not world.locate(None, Tracked(LENS)), "the failure")
