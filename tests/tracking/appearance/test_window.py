"""Appearances as the window has them: from a webcam, from footage, and as `match` is switched."""

import itertools
import json
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from scene.app.frame.step import FrameStep
from scene.app.load.loader import Loader, read_document
from scene.media.decode.clips import read_pictures
from scene.render.host import headless_host
from scene.tracking.planar.locator import PlanarLocator
from scene.tracking.world import locator as world
from tests.support.desktop import eventually
from tests.support.media import write_picture
from tests.support.takes import COLOURS, FPS, Take, artwork, encoded_gain, lit, room

DIM = encoded_gain(np.array([0.7, 0.6, 0.5]), 0.05)
CARD = Take(
    artwork("colourful", 1), lambda _: DIM, lambda _: 1.5, frames=4, size=(384, 288), noise=4
)
CARD = replace(CARD, path=lambda _: (0, 0), crf=10)


def counted(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(1) or real(*given))
    return calls


def shown_at(step, seconds):
    step.advance(seconds, wait=True, jumped=True)
    return step.tracking and step.tracking.tracked


@pytest.mark.parametrize("source", ["webcam", "paused footage", "photo"])
def test_switching_match_on_measures_a_print_without_tracking_anew(tmp_path, monkeypatch, source):
    path, loader = CARD.write(tmp_path, match=False), Loader()
    keys, clip = json.loads(path.read_text()), loader.load(read_document(path)).backdrop.clip

    def camera():
        for _, picture in itertools.cycle([*read_pictures(clip)]):
            time.sleep(1 / FPS)
            yield clip, picture

    def loaded(match):
        path.write_text(json.dumps(keys | {"match": match}))
        return loader.load(read_document(path))

    if source == "webcam":
        keys["background"] = {"webcam": 0}
        monkeypatch.setattr("scene.app.frame.backdrop.device_source", lambda _: camera)
    elif source == "photo":
        keys["background"] = str(write_picture(tmp_path / "photo.png", CARD.filmed(0).round()))
    starts = counted(monkeypatch, PlanarLocator, "follow")
    with closing(FrameStep(headless_host(), loaded(False), CARD.size, live=True)) as step:
        eventually(lambda: (tracked := shown_at(step, 0)) and tracked.anchors)
        assert not shown_at(step, 0).appearances
        step.load(loaded(True))
        found = eventually(lambda: shown_at(step, 0).appearances.get("a"))
        assert 255 * np.abs(lit(found, COLOURS) - DIM(COLOURS)).max() < 6
        assert (found.focus, 255 * found.noise) == pytest.approx((1.5, 4), rel=0.25)
        step.load(loaded(False))
        eventually(lambda: not shown_at(step, 0).appearances)
    assert len(starts) == 1


def test_switching_match_on_keeps_a_floors_solve(tmp_path, monkeypatch):
    take = Take(
        room(1), lambda frame: encoded_gain(max(1 - frame / 30, 0.6)), frames=16, size=(384, 288)
    )
    take = replace(take, span=3, tilt=0, path=lambda frame: (0.8 + frame / 200, 0))
    path, loader = take.write(tmp_path, {"plane": "floor", "tilt": 40}, match=False), Loader()
    solves = counted(monkeypatch, world, "solve_footage")
    project = loader.load(read_document(path))
    with closing(FrameStep(headless_host(), project, take.size, live=True)) as step:
        eventually(lambda: shown_at(step, 0) and solves and not step.backdrop.news)
        path.write_text(json.dumps(json.loads(path.read_text()) | {"match": True}))
        step.load(loader.load(read_document(path)))

        def is_dimmed():
            tracked = shown_at(step, 14.5 / FPS)
            found = tracked and tracked.appearances.get("a")
            return found and 255 * np.abs(lit(found, COLOURS) - 0.6 * COLOURS).max() < 6

        eventually(is_dimmed)
    assert len(solves) == 1
