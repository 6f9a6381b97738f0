"""A picture that is built up frame by frame equals one that is drawn afresh."""

from contextlib import closing

import numpy as np
import pytest

from scene.app.frame.step import FrameStep
from scene.app.load.loader import load_project
from scene.render.host import headless_host
from scene.render.layer_cache import LayerCache
from tests.conftest import ROOT
from tests.support.media import barcode, gradient, write_clip, write_picture


def random_scene(studio, random):
    """Objects of every kind, each of which changes one thing for a short while."""
    clip = write_clip(studio.folder / "a.mp4", [barcode(number) for number in range(40)])
    still = write_picture(studio.folder / "a.png", gradient())
    kinds = [
        {"video": clip, "alpha": "opaque", "width": 0.4},
        {"video": clip, "alpha": "black", "width": 0.5, "loop": False, "trim": [0, 1]},
        {"image": still, "width": 0.6},
        {"image": still, "width": 0.3, "shadow": True},
        {"plane": [0.5, 0.3], "color": "orange", "blend": "add"},
        {"text": "Hello", "height": 0.2},
        {"box": [0.2, 0.2, 0.2], "color": "teal"},
        {"video": clip, "effect": ROOT / "examples/ripple.js", "width": 0.3},
    ]
    changes = [
        ("opacity", 1, 0.4),
        ("scale", 1, 0.3),
        ("rotation", [0, 0, 0], [20, 50, 0]),
        ("position", [0, 0, -0.2], [3, 0, -0.2]),
    ]

    def keyframes(name, before, after):
        start = random.uniform(1, 3)
        return [{"time": start, name: before}, {"time": start + 0.3, name: after}]

    objects = [
        kinds[random.integers(8 if random.integers(4) == 0 else 6)]
        | {"position": random.uniform(-0.3, 0.1, 3).tolist()}
        | {"keyframes": keyframes(*changes[random.integers(4)])}
        for _ in range(4)
    ]
    camera = {"fov": 90, "keyframes": keyframes("position", [0, 0, 0.5], [0.1, 0, 0.6])}
    background = [still, "#204080", "transparent"][random.integers(3)]
    return load_project(studio.write(objects, background=background, camera=camera))


@pytest.mark.parametrize("seed", range(8))
def test_each_frame_equals_a_fresh_draw(studio, seed):
    project = random_scene(studio, np.random.default_rng(seed))
    with closing(FrameStep(headless_host(), project, project.size)) as step:
        pictures = [step.picture_at(number / 10) for number in range(40)]
    for number in range(12, 40, 3):
        with closing(FrameStep(headless_host(), project, project.size)) as step:
            assert np.array_equal(pictures[number], step.picture_at(number / 10))


def test_a_resize_and_the_matte_view_reach_layers_that_were_cached(studio, monkeypatch):
    cached, cache = [], LayerCache._cache
    monkeypatch.setattr(
        LayerCache, "_cache", lambda *given: cached.append(given[1]) or cache(*given)
    )
    clip = write_clip(studio.folder / "a.mp4", [barcode(number) for number in range(60)])
    objects = [{"plane": [1, 1], "color": "red"}, {"video": clip, "alpha": "opaque", "width": 0.2}]
    project = load_project(studio.write(objects))
    with closing(FrameStep(headless_host(), project, project.size)) as step:

        def left_of_centre(first):
            pictures = [step.picture_at((first + number) / 10) for number in range(12)]
            assert len(cached[-1]) == 1
            return {tuple(each[8, 20, 2::-1]) for each in pictures}

        assert left_of_centre(0) == {(255, 0, 0)}
        step.show_matte = True
        assert left_of_centre(12) == {(255, 255, 255)}
        step.stage.resize((160, 64))
        assert left_of_centre(24) == {(32, 64, 128)}


def test_a_clip_that_is_off_screen_causes_no_draw(studio):
    clip = write_clip(studio.folder / "a.mp4", [barcode(number) for number in range(5)])
    project = load_project(studio.write([{"video": clip, "position": [9, 0, 0]}]))
    with closing(FrameStep(headless_host(), project, project.size)) as step:
        step.picture_at(0)
        step.advance(0.2, wait=True)
        assert not step.stage.has_changed
