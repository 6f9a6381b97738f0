"""Texts that show counters, against the same texts with their numbers typed in."""

import gc
from contextlib import closing

import numpy as np
import pytest
from panda3d import core

import scene
from scene.app.frame.step import FrameStep
from scene.app.load.loader import load_project
from scene.media.text.painting import TextDrawing
from scene.model.timing.events import Event
from scene.model.video.alpha_layout import Asset
from scene.render.host import headless_host
from scene.render.video.feed import Feed
from tests.support.fonts import bounds
from tests.support.scores import SIZE, VALUES, counting, typed


def live_step(path):
    project = load_project(path)
    return closing(FrameStep(headless_host(), project, project.size, live=True))


@pytest.mark.slow
def test_every_frame_looks_as_the_typed_text_does_in_any_order_and_live(studio):
    expected = {}
    for values in dict.fromkeys(VALUES):
        with scene.load(typed(studio, *values)) as renderer:
            expected[values] = renderer.frame()
    path = counting(studio)
    with scene.load(path) as renderer:
        for time in (2, 0, 29 / 30, 1, 3, 59 / 30):
            assert np.array_equal(renderer.frame(time), expected[VALUES[int(time)]]), time
    with live_step(path) as step:
        for second, values in enumerate(VALUES):
            step.advance(second, wait=False)
            assert np.array_equal(step.stage.pixels()[..., 2::-1], expected[values][..., :3]), (
                second
            )


def test_the_framing_stays_as_the_number_grows(studio):
    objects = [{"text": "{a}", "height": 0.1}, {"plane": [0.1, 0.1], "position": [0, 0.2, 0]}]
    with scene.load(counting(studio, objects, camera=None)) as renderer:
        first, wide = (renderer.frame(time) for time in (0, 2))
    assert np.array_equal(first[: SIZE[1] // 2], wide[: SIZE[1] // 2])
    assert np.ptp(bounds(wide[..., 0] > 250)[::2]) > 8 * np.ptp(bounds(first[..., 0] > 250)[::2])


def test_a_text_that_was_hidden_comes_back_with_the_new_number(studio):
    late = {"text": "{b}", "height": 0.3, "start": 1.5}
    with live_step(counting(studio, [late])) as step:
        for time in (0, 1.2, 1.5):
            step.advance(time, wait=False)
        shown = step.stage.pixels()[..., 2::-1].copy()
    expected = studio.draw([{"text": "-7", "height": 0.3}], size=SIZE, background="#8090a0")
    assert np.array_equal(shown, expected[..., :3])


@pytest.mark.slow
def test_counting_on_holds_no_more_pictures(studio):
    add = [{"when": "tap", "do": "add", "counter": "n"}]
    text = {"name": "t", "text": "{n}", "height": 0.3, "shadow": True, "triggers": add}

    def held():
        gc.collect()
        ours = sum(isinstance(each, Asset | Feed | TextDrawing) for each in gc.get_objects())
        return ours + core.RenderState.get_num_states()

    with live_step(studio.write([text], counters={"n": 100})) as step:
        counts = []
        for tick in range(1, 41):
            step.event_log.add(Event(tick, "tap", "t"))
            step.advance(tick, wait=False)
            step.stage.pixels()
            counts += [held()] if tick % 20 == 0 else []
        assert step.timeline.director.at(40, step.events(40)).counters == {"n": 140}
    assert counts[1] <= counts[0]
