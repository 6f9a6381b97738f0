"""The light, blur and grain of prints, in footage that was filmed with known ones."""

import json
from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import pytest

from scene.app.load.loader import load_project
from scene.app.load.tracked_footage import TrackedFootage, setup_of
from scene.media.decode.clips import read_pictures
from scene.media.pictures.sampler import PictureSampler
from scene.system.cache import store
from scene.tracking.appearance.live import LiveAppearances
from tests.support.media import write_picture
from tests.support.takes import (
    COLOURS,
    FPS,
    MARKER,
    Take,
    artwork,
    encoded_gain,
    linear_gain,
    lit,
    table_noise,
)

WARM = linear_gain(np.array([0.7, 0.55, 0.4]))
PLAIN = Take(artwork("colourful", 1), lambda _: WARM, frames=9, size=(384, 288), span=0.6, crf=10)


def measured(path):
    return [each.appearances.get("a") for each in TrackedFootage(load_project(path)).frames]


def colour_errors(take, appearances):
    due = [take.light(frame)(COLOURS) for frame in range(take.frames)]
    return 255 * np.abs(np.subtract([lit(each, COLOURS) for each in appearances], due)).max(
        axis=(1, 2)
    )


def fingers(rgb, frame):
    return cv2.rectangle(rgb, (0, 110), (90 + 12 * frame, 210), (0.75, 0.55, 0.45), -1)


def shadow(rgb, frame):
    return rgb * np.interp(np.arange(384) - 8 * frame, (90, 115), (0.55, 1)).astype("f4")[:, None]


def glare(rgb, frame):
    y, x = np.mgrid[:288, :384].astype("f4")
    return rgb + 0.4 * np.exp(-((x - 120 - 14 * frame) ** 2 + (y - 130) ** 2) / 2500)[..., None]


CASES = {
    "lifted blacks, soft and noisy": {
        "light": lambda _: encoded_gain(np.array([0.6, 0.65, 0.75]), 0.12),
        "focus": lambda _: 2.0,
        "noise": 5,
    },
    "blown out": {"light": lambda _: encoded_gain(1.4)},
    "switched off, then on": {"light": lambda frame: linear_gain(0.1 if 3 <= frame < 6 else 0.9)},
    "flickering": {"light": lambda frame: encoded_gain(0.75 + 0.07 * (frame % 2))},
    "racking": {"focus": lambda frame: 1 + frame / 8},
    "one hue": {"picture": artwork("one hue", 2)},
    "dark artwork": {"picture": artwork("dark", 3)},
    "through a lens": {"k1": -0.2},
    "partly out of view": {"span": 0.8, "path": lambda frame: (0.3 + frame / 100, -0.25)},
    "fingers": {"over": fingers},
    "a shadow": {"over": shadow},
    "glare": {"over": glare},
}


@pytest.mark.parametrize("changes", CASES.values(), ids=CASES)
def test_colour_and_focus_are_measured(tmp_path, changes):
    take = replace(PLAIN, **changes)
    found = measured(take.write(tmp_path))
    assert colour_errors(take, found).max() < 6
    due = [take.focus(frame) for frame in range(take.frames)]
    assert [each.focus for each in found] == pytest.approx(due, rel=0.25)


@pytest.mark.parametrize("shutter", [0.25, 0.8])
def test_motion_blur_is_told_from_focus_in_a_mirror(tmp_path, shutter):
    take = replace(PLAIN, shutter=shutter, span=0.5, path=lambda frame: (0.04 * frame - 0.16, 0))
    found = measured(take.write(tmp_path, mirror=True))
    assert colour_errors(take, found).max() < 6
    assert (found[4].focus, found[4].shutter * FPS) == pytest.approx((1, shutter), rel=0.25)


def test_a_marker_is_a_known_picture_too(tmp_path):
    # Its only two tones are both clipped for a while.
    harsh, soft = encoded_gain(1.02, -0.01), encoded_gain(np.array([0.75, 0.7, 0.6]), 0.1)
    take = replace(PLAIN, picture=artwork("marker", 0), span=0.35)
    take.light = lambda frame: harsh if 3 <= frame < 6 else soft
    found = measured(take.write(tmp_path, {"marker": MARKER, "width": 0.16}))
    assert colour_errors(take, found).max() < 6
    assert found[4].focus == pytest.approx(1, rel=0.25)


@pytest.mark.parametrize("size", [0, 1])
def test_steady_footage_has_its_grain_and_a_steady_light(tmp_path, size):
    take = replace(PLAIN, noise=5, grain_size=size, path=lambda _: (0, 0), crf=18)
    found = measured(take.write(tmp_path))
    assert 255 * found[4].noise == pytest.approx(table_noise(tmp_path / "take.mp4"), rel=0.25)
    assert found[4].grain_size == pytest.approx(max(size, 0.3), rel=0.25)
    assert found[4].colour_noise < 0.2 * found[4].noise
    assert found[4].shutter * FPS == pytest.approx(0.5, abs=0.05)  # Nothing moves to tell it.
    assert 255 * np.abs(np.diff([lit(each, COLOURS) for each in found], axis=0)).max() < 0.5


def test_texture_that_fills_the_frame_is_not_grain(tmp_path):
    take = replace(PLAIN, picture=artwork("fine", 4), span=1.4, tilt=5, noise=0)
    assert 255 * measured(take.write(tmp_path))[4].noise < 1.5


def test_black_and_white_footage_makes_objects_grey(tmp_path):
    luma, light = np.float32([0.2126, 0.7152, 0.0722]), encoded_gain(0.8, 0.05)
    take = replace(PLAIN, light=lambda _: light, over=lambda rgb, _: np.dstack([rgb @ luma] * 3))
    found = measured(take.write(tmp_path))[4]
    assert 255 * np.abs(lit(found, COLOURS) - (light(COLOURS) @ luma)[:, None]).max() < 6


def test_a_photo_has_light_and_focus_but_no_shutter(tmp_path):
    take = replace(PLAIN, frames=1, shutter=0, focus=lambda _: 1.5)
    photo = write_picture(tmp_path / "photo.png", take.filmed(0).round())
    [found] = measured(take.write(tmp_path, background=str(photo)))
    assert colour_errors(take, [found]) < 6
    assert (found.focus, found.shutter, 255 * found.noise) == pytest.approx((1.5, 0, 2), rel=0.25)


def test_live_prints_take_turns_and_all_follow_the_light(tmp_path):
    take = replace(PLAIN, light=lambda frame: encoded_gain(0.9 if frame < 4 else 0.5))
    project = load_project(take.write(tmp_path, match=False))
    asset, setup = project.backdrop, setup_of(project)
    setup = replace(setup, targets=dict.fromkeys("abcde", setup.targets["a"]))
    frames = zip(read_pictures(asset.clip), TrackedFootage(project).frames, strict=True)
    with closing(LiveAppearances(setup, set("abcde"))) as meter:
        for (frame, picture), known in frames:
            known = replace(known, anchors=dict.fromkeys("abcde", known.anchors["a"]))
            found = meter.measured(PictureSampler(asset, picture), frame / FPS, known).appearances
            if frame not in (4, 5):
                errors = [
                    lit(found[name], COLOURS) - take.light(frame)(COLOURS) for name in "abcde"
                ]
                assert 255 * np.abs(errors).max() < 6


def test_an_appearance_starts_when_the_print_is_seen_and_is_held_once_it_is_lost(tmp_path):
    take = replace(PLAIN, path=lambda frame: (0 if 2 <= frame < 6 else 3, 0), shutter=0)
    take.light = lambda frame: WARM if frame < 6 else encoded_gain(1)
    found = measured(take.write(tmp_path))
    assert found[:2] == [None, None]
    assert 255 * np.abs(lit(found[8], COLOURS) - WARM(COLOURS)).max() < 6


def test_switching_match_on_measures_once_and_tracks_nothing_again(tmp_path):
    def entries():
        return {path.name.rpartition("-")[0]: path.name for path in store.folder().iterdir()}

    path = PLAIN.write(tmp_path, match=False)
    assert measured(path) == [None] * PLAIN.frames
    before = entries()
    path.write_text(json.dumps(json.loads(path.read_text()) | {"match": True}))
    first, after = measured(path), entries()
    assert after.keys() - before.keys() == {"appearance"} and after["prints"] == before["prints"]
    np.testing.assert_equal(measured(path), first)
    (store.folder() / after["appearance"]).unlink()
    np.testing.assert_equal(measured(path), first)


def test_burnt_out_paper_is_told_by_the_edges_of_its_ink(tmp_path):
    def camera(rgb, _):  # A lens mixes the light before the sensor clips it.
        return bright(cv2.GaussianBlur(rgb, (0, 0), 1.2)).astype("f4")

    bright, words = linear_gain(1.5), artwork("lettering", 3)
    take = Take(words, lambda _: linear_gain(1), focus=lambda _: 0, over=camera, frames=9, crf=10)
    found = measured(take.write(tmp_path))
    assert colour_errors(replace(take, light=lambda _: bright), found).max() < 10


def test_wood_in_a_photo_is_not_grain(tmp_path):
    take, rng = replace(PLAIN, frames=1, shutter=0), np.random.default_rng(0)
    wood = cv2.resize(rng.normal(0, 6, (140, 12)), (384, 288), interpolation=cv2.INTER_CUBIC)
    photo = write_picture(tmp_path / "photo.png", (take.filmed(0) + wood[..., None]).round())
    [found] = measured(take.write(tmp_path, background=str(photo)))
    assert 255 * found.noise == pytest.approx(2, rel=0.25)
