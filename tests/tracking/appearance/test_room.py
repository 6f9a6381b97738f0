"""The light, blur and grain of anchors that have no print, as on a floor or a face."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from scene.media.alpha.choose_layout import backdrop_asset
from scene.media.pictures.sampler import PictureSampler
from scene.model.geometry.lens import Lens
from scene.model.schema import Background
from scene.model.targets import Artwork, Located, Tracked
from scene.model.video.clip import FrameTimes, still_clip
from scene.tracking.appearance.footage import with_appearances
from scene.tracking.appearance.live import LiveAppearances
from scene.tracking.locator import Setup
from tests.support.filming import pose
from tests.support.takes import COLOURS, FPS, Take, artwork, encoded_gain, linear_gain, lit, room

LENS = Lens.ideal((320, 240))
SEEN = Tracked(LENS, {"a": Located(np.eye(4))})
WALL, OTHER = (cv2.resize(room(seed), (1200, 450), interpolation=cv2.INTER_AREA) for seed in (1, 2))
AS_IT_IS = encoded_gain(1)


def view(x, light=AS_IT_IS, wall=WALL):
    return 255 * light(wall[100:340, round(x) :][:, :320] / 255)


def samplers(frames):
    rng = np.random.default_rng(0)
    for frame in frames:
        noisy = np.clip(frame + rng.normal(0, 1.5, frame.shape[:2])[..., None], 0, 255)
        clip = still_clip(
            Path("frame"), cv2.cvtColor(noisy.round().astype("u1"), cv2.COLOR_RGB2RGBA)
        )
        yield PictureSampler(backdrop_asset(clip, Background()), clip.picture)


def offline(frames, first=0):
    setup = Setup({}, {}, LENS, times=FrameTimes.regular(len(frames), FPS))
    known = [Tracked(LENS)] * first + [SEEN] * (len(frames) - first)
    found = with_appearances(setup, {"a"}, samplers(frames), known)
    return [each.appearances["a"] for each in found[first:]]


def live(frames):
    meter = LiveAppearances(Setup({}, {}, LENS), {"a"})
    found = [meter.measured(each, at / FPS, SEEN) for at, each in enumerate(samplers(frames))]
    meter.close()
    return [each.appearances["a"] for each in found]


def worst(found, lights):
    pairs = zip(found, lights, strict=True)
    return 255 * max(np.abs(lit(each, COLOURS) - light(COLOURS)).max() for each, light in pairs)


@pytest.mark.parametrize("measure", [offline, live])
def test_exposure_and_white_balance_are_followed_through_a_pan_onto_darker_things(measure):
    places = 850 * np.sin(np.linspace(0, np.pi, 70)) ** 2
    lights = [linear_gain(1 - frame / 100 * np.array([0.7, 0.9, 1])) for frame in range(70)]
    assert worst(measure([*map(view, places, lights)]), lights) < 6


@pytest.mark.parametrize("measure", [offline, live])
def test_a_lamp_that_is_switched_off_is_followed_in_that_very_frame(measure):
    lights = [encoded_gain(0.15 if 4 <= frame < 9 else 1) for frame in range(12)]
    assert worst(measure([view(3 * at, each) for at, each in enumerate(lights)]), lights) < 6


def test_someone_who_covers_most_of_the_picture_changes_nothing():
    frames = [view(0) for _ in range(40)]
    for at, frame in enumerate(frames):
        left, right = max(14 * at - 220, 0), min(14 * at, 320)
        frame[:, left:right] = np.roll(view(0, encoded_gain(0.7 - at / 100), OTHER), 14 * at, 1)[
            :, left:right
        ]
    found = offline(frames)
    assert worst(found, [AS_IT_IS] * 40) < 3
    assert 255 * np.abs(np.diff([each.light for each in found], axis=0)).max() < 1


def test_a_cut_starts_afresh_and_a_cut_back_finds_the_old_light():
    dim = encoded_gain(0.6)
    frames = [view(0)] * 3 + [view(0, dim)] * 3 + [view(0, wall=OTHER)] * 3 + [view(5, dim)] * 3
    assert worst(offline(frames), [AS_IT_IS] * 3 + [dim] * 3 + [AS_IT_IS] * 3 + [dim] * 3) < 6


def test_a_dissolve_leaves_the_light_as_it_was():
    shares = np.clip(np.arange(-2, 22) / 16, 0, 1)
    found = offline([view(0) * (1 - each) + view(0, wall=OTHER) * each for each in shares])
    assert worst(found[-3:], [AS_IT_IS] * 3) < 6


def test_the_reference_is_the_anchors_first_moment():
    lights = [encoded_gain(each) for each in (1, 1, 0.8, 0.8, 0.8, 0.6, 0.6)]
    found = offline([view(0, each) for each in lights], first=3)
    assert worst(found, [AS_IT_IS] * 2 + [encoded_gain(0.75)] * 2) < 6


def test_a_fade_in_does_not_blow_objects_out():
    lights = [encoded_gain(min(frame / 10, 1)) for frame in range(24)]
    frames = [view(0, each) for each in lights]
    assert worst(offline(frames), lights) < 6
    assert worst(live(frames)[-5:], [AS_IT_IS] * 5) < 6


@pytest.mark.parametrize(("focus", "shutter"), [(1.2, 0.9), (2.0, 0.5)])
def test_blur_and_grain_come_from_the_footage_itself(focus, shutter):
    take = Take(room(3), focus=lambda _: focus, shutter=shutter, noise=4, span=3, tilt=0)
    take = replace(take, size=(480, 360), path=lambda frame: (0.6 + 0.08 * np.sin(frame / 3), 0))
    found = offline([take.filmed(frame) for frame in range(14)])[7]
    due = focus, shutter, np.hypot(4, 1.5)
    assert (found.focus, found.shutter * FPS, 255 * found.noise) == pytest.approx(due, rel=0.25)


def test_once_a_live_picture_has_settled_more_light_is_followed():
    gains = [0.2, 0.4, 0.6, *[0.8] * 35, 1]
    found = live([view(0, encoded_gain(each)) for each in gains])
    assert worst(found[-2:], [AS_IT_IS, encoded_gain(1.25)]) < 6


def test_a_photo_keeps_the_light_and_has_its_focus():
    take = Take(room(3), focus=lambda _: 2, shutter=0, span=3, tilt=0, size=(480, 360))
    [found] = offline([take.filmed(0)])
    assert worst([found], [AS_IT_IS]) < 0.01
    assert (found.focus, found.shutter) == pytest.approx((2, 0), rel=0.25)


@pytest.mark.parametrize("seed", range(4))
def test_wild_poses_and_pictures_give_sound_appearances(seed):
    """A tracker may be wrong for a frame, with a print edge on, behind the camera or not there."""
    rng = np.random.default_rng(seed)
    rgb = cv2.resize(artwork("colourful", seed), rng.choice([20, 200, 900], 2).tolist())
    setup = Setup(
        {}, {"a": Artwork(rgb, rgb[..., 0], (0.2, 0.1))}, LENS, times=FrameTimes.regular(25, 10)
    )
    poses = [
        pose(
            (*rng.normal(0, 0.05, 2), -rng.choice([0, 0.02, 0.3, 0.3, 9])),
            rng.choice([0, 0, 30, 90], 3),
        )
        for _ in range(25)
    ]
    known = [Tracked(LENS, dict.fromkeys("ab", Located(each))) for each in poses]
    frames = [view(rng.uniform(0, 800), encoded_gain(rng.choice([0, 0.3, 1, 9]))) for _ in poses]
    for frame in with_appearances(setup, {"a", "b"}, samplers(frames), known):
        for each in frame.appearances.values():
            assert (np.diff(each.light, axis=0) > -1e-9).all()
            assert min(each[1:]) >= 0 and each.focus < 30 and each.shutter <= 0.1


@pytest.mark.parametrize("size", [(40, 8), (17, 900), (300, 200)])
@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_picture_of_any_shape_changes_nothing(size, level):
    found = offline([np.full((size[1], size[0], 3), level, float)] * 4)
    assert worst(found, [AS_IT_IS] * 4) < 6
    assert np.isfinite([each[1:] for each in found]).all()
