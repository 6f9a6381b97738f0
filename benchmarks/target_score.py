"""Whether `target`'s score predicts tracking: artwork is spoilt in several ways, and then filmed."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from scene.media.pictures.stills import load_on_paper
from scene.model.targets import Artwork, outline_of
from scene.tracking.planar import geometry
from scene.tracking.planar.geometry import UNIT_SQUARE, Grey, Pyramid
from scene.tracking.planar.tracker import Tracker
from scene.tracking.simulator.film import Simulator
from scene.tracking.simulator.framing import framed_orbit
from scene.tracking.simulator.paths import Orbit, lens_for
from scene.tracking.simulator.plan import FilmPlan, Print, Spread
from scene.tracking.tools import quality

_VIEWS = 8
_SIZE = 960, 540


def _variants(rgb: Grey) -> Iterator[Grey]:
    mean, (height, width) = rgb.mean(), rgb.shape[:2]
    yield rgb
    for contrast in (0.35, 0.12):
        yield np.asarray(mean + (rgb - mean) * contrast, np.uint8)
    yield cv2.GaussianBlur(rgb, (0, 0), width / 45)
    patch = np.full_like(rgb, mean)
    patch[: height // 3, : width // 3] = rgb[
        height // 3 : height // 3 * 2, width // 3 : width // 3 * 2
    ]
    yield patch
    yield np.tile(rgb[height // 3 :, width // 3 :][: height // 6, : width // 6], (6, 6, 1))


def _success(artwork: Artwork) -> float:
    """Returns the share of views, from easy to hard, in which artwork is detected within 3 px."""
    tracker, hits = Tracker({"a": artwork}), []
    prints, random = (Print(artwork),), np.random.default_rng(1)
    nearest, _ = framed_orbit(Orbit(False, 48), lens_for(_SIZE), prints, {}, None)
    for difficulty in (0.0, 0.3, 0.6):
        path = replace(nearest, distance=nearest.distance * (1 + 1.5 * difficulty))
        plan = FilmPlan("table", _SIZE, (Spread(prints, path),))
        camera = Simulator(plan)
        for number in range(0, plan.count, plan.count // _VIEWS):
            grey = cv2.GaussianBlur(camera.frame(number)[0], (0, 0), 0.4 + 0.9 * difficulty)
            grey = cv2.add(grey, random.normal(0, 1 + 5 * difficulty, grey.shape), dtype=cv2.CV_8U)
            track = tracker.search(Pyramid(grey), ["a"], thorough=True).get("a")
            pose = camera.pose(number / plan.rate)
            truth = camera.lens.project(outline_of(artwork.size) @ pose.T)
            hits.append(
                bool(
                    track
                    and np.abs(
                        geometry.apply(track.observation.homography, UNIT_SQUARE) - truth
                    ).max()
                    < 3
                )
            )
    return float(np.mean(hits))


def predictiveness(pictures: list[Path]) -> Iterator[str]:
    rows = []
    for path in pictures:
        for rgb in _variants(np.asarray(load_on_paper(path))):
            grey = np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8)
            rows.append(
                (quality.assess(grey), _success(Artwork(rgb, grey, (1, len(grey) / grey.shape[1]))))
            )
    table = np.array([(found.score, success) for found, success in rows])
    ranks = (table[:, None] > table).sum(axis=1) + (table[:, None] == table).sum(axis=1) / 2
    yield f"target score against views found, {len(rows)} pictures: Spearman {np.corrcoef(ranks.T)[0, 1]:.2f}"
    for verdict in ("good", "fair", "poor"):
        if shares := [success for found, success in rows if found.verdict == verdict]:
            yield f"  {len(shares)} rated {verdict}: found in {np.mean(shares):.0%} of views"
