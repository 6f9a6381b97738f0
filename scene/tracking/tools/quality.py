"""Scores a picture as a target before it goes to print, and shows where it is weak."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from scene.model.geometry.transforms import Floats
from scene.tracking.planar.find import sift_features
from scene.tracking.planar.geometry import Grey
from scene.tracking.planar.template import corner_strength

MIN_SIDE = 48
# A print at arm's length is about this many pixels across in a webcam.
_SEEN_AT = 240
_CELLS = 8
# A patch with this gradient, in grey levels a pixel, tracks firmly in a noisy picture.
_FIRM = 5.0


@dataclass(frozen=True)
class Quality:
    """How well a picture will track. Each measure runs from 0 to 1."""

    detail: float
    spread: float
    repetition: float
    cells: Floats  # the strength of each part of the picture

    @property
    def score(self) -> int:
        return round(100 * math.sqrt(self.detail * self.spread) * (1 - self.repetition**2))

    @property
    def verdict(self) -> str:
        return "good" if self.score >= 60 else "fair" if self.score >= 25 else "poor"


def unusable(grey: Grey) -> str | None:
    """Returns why a picture cannot be tracked at all, or None if it can."""
    if min(grey.shape) < MIN_SIDE:
        size = f"{grey.shape[1]}x{grey.shape[0]}"
        return f"at {size} it is too small to track; use the artwork at 480 pixels or more"
    if (corner_strength(_as_seen(grey)) > 1.5).mean() < 0.002:
        remedy = "use artwork with detail and contrast"
        if np.median(grey) == 255:
            background = "any transparency was taken as white, so add the print's background"
            remedy = f"{background}, or {remedy}"
        return f"it is blank, with nothing to track; {remedy}"
    return None


def assess(grey: Grey) -> Quality:
    """Measures how much detail a picture has, how evenly that is spread, and how much repeats."""
    seen = _as_seen(grey)
    strength = np.minimum(corner_strength(seen) / _FIRM, 1)
    parts = [np.array_split(band, _CELLS, axis=1) for band in np.array_split(strength, _CELLS)]
    strongest = [[np.percentile(part, 90) if part.size else 0 for part in row] for row in parts]
    cells = np.array(strongest)
    found = sift_features(cv2.resize(seen, None, fx=1.5, fy=1.5), 600)
    repetition = 0.0
    if len(found.points) > 1:
        apart = np.linalg.norm(found.points[:, None] - found.points, axis=2) > 0.06 * _SEEN_AT
        similarity = found.descriptors @ found.descriptors.T * apart
        repetition = float((similarity.max(axis=1) > 0.96).mean())
    best_cells = np.sort(cells, axis=None)[-len(cells) * 2 :]
    amount = min(len(found.points) / 300, 1) ** 0.5 * float(best_cells.mean())
    return Quality(amount, float(np.minimum(cells / 0.6, 1).mean()), repetition, cells)


def size_problems(size: tuple[int, int], codec: str) -> list[str]:
    """Returns those of XR-Frame's rules for 2D markers that a picture breaks."""
    rules = {
        "XR-Frame takes only JPG and PNG": codec not in ("jpeg", "mpo", "png"),
        "XR-Frame wants at least 480 pixels a side": min(size) < 480,
        "XR-Frame wants at most 1920 pixels a side": max(size) > 1920,
        "XR-Frame wants a shape between 1:1 and 16:9": max(size) / min(size) > 16 / 9 + 0.005,
    }
    return [rule for rule, is_broken in rules.items() if is_broken]


def weakness_map(rgb: Grey, quality: Quality) -> Grey:
    """Returns the picture, tinted red where there is little to track."""
    scale = min(900 / max(rgb.shape), 1)
    small = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    weak = cv2.resize(np.clip(1 - quality.cells / 0.6, 0, 1), small.shape[1::-1])[..., None] * 0.7
    return np.asarray(small * (1 - weak) + np.array([235, 30, 40]) * weak, np.uint8)


def _as_seen(grey: Grey) -> Grey:
    scale = _SEEN_AT / np.sqrt(grey.size)
    size = [max(round(side * scale), 1) for side in grey.shape[::-1]]
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
