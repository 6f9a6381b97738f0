"""Detects artwork anywhere in a frame, while it is not being tracked.

ORB takes about as long as tracking does and finds an easy view. SIFT takes five to twenty times
that and finds nearly any.
"""

import io
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np

from scene.model.geometry.transforms import Floats
from scene.system.cache.digests import code_digest
from scene.system.cache.results import cached

from . import geometry
from .align import align
from .copies import is_one_print
from .geometry import Grey, Observation, Pyramid
from .template import Template

# These are the frame's longer side in a quick search and in a thorough one, which sees smaller targets.
QUICK, THOROUGH = 560, 1280
_ORB_SIDE = 720
# Each view is the artwork's longer side, its squash across and down, and a number of features.
_VIEWS = ((640, 1, 1, 700), (400, 0.5, 1, 300), (400, 1, 0.5, 300), (200, 1, 1, 300))
_DIAGONAL_FEATURES = 250
_MIN_MATCHES = 6
_MAX_MISMATCH = 0.25
_MAX_PRINTS = 12
# This many matches that fit no single homography may belong to several prints.
_CROWD = 40


class Features(NamedTuple):
    """Keypoints and their descriptors, which are compared by their dot product."""

    points: Floats
    descriptors: Floats  # unit length
    min_similarity: float = 0.8  # the least dot product that can be a match

    @property
    def kind(self) -> str:
        """The name of the `Finder`'s features that these can be matched with."""
        return "sift" if self.descriptors.shape[1] == 128 else "orb"

    def mirrored(self) -> "Features":
        """Returns SIFT features as the mirrored picture would give them, at the same points."""
        return Features(self.points, mirrored_sift(self.descriptors))


def mirrored_sift(descriptors: Floats) -> Floats:
    """Returns SIFT descriptors with their grid of histograms flipped, and their directions reversed."""
    return descriptors.reshape(-1, 4, 4, 8)[:, ::-1, :, -np.arange(8)].reshape(-1, 128)


def root_sift(descriptors: Floats) -> Floats:
    """Returns RootSIFT descriptors, which match better and let one matrix product compare everything."""
    return np.asarray(np.sqrt(descriptors / np.maximum(descriptors.sum(axis=1, keepdims=True), 1)))


def sift_features(grey: Grey, limit: int, mask: Grey | None = None) -> Features:
    sift: Any = cv2.SIFT.create(limit, 3, 0.02)
    keypoints, descriptors = sift.detectAndCompute(grey, mask)
    if descriptors is None:
        return Features(np.zeros((0, 2)), np.zeros((0, 128), np.float32))
    return Features(np.array([each.pt for each in keypoints]) + 0.25, root_sift(descriptors))


def orb_features(grey: Grey, limit: int, mask: Grey | None = None) -> Features:
    """Returns ORB features, with their bits as unit vectors so that they match as SIFT's do."""
    orb: Any = cv2.ORB.create(limit, 1.3, 4, 16, 0, 2, cv2.ORB_HARRIS_SCORE, 21, 14)
    keypoints, bits = orb.detectAndCompute(grey, mask)
    signs = np.zeros((0, 256)) if bits is None else np.unpackbits(bits, axis=1) - np.float32(0.5)
    points = np.array([each.pt for each in keypoints]).reshape(-1, 2) + 0.5
    return Features(points, np.asarray(signs / 8, np.float32), 0.55)


def frame_orb_features(frame: Pyramid, *, mirrored: bool) -> Features:
    """Returns a frame's ORB features.

    `mirrored` describes them as if the frame were flipped back.
    """
    level = int(max(frame.size) > 1.4 * _ORB_SIDE)
    grey = frame.level(level)
    found = orb_features(cv2.flip(grey, 1) if mirrored else grey, 700)
    if mirrored:
        found.points[:, 0] = grey.shape[1] - found.points[:, 0]
    return found._replace(points=(found.points - 0.5) * 2**level + 0.5)


def frame_sift_features(frame: Pyramid, side: int) -> Features:
    """Returns a frame's SIFT features, detected with its longer side shrunk to at most `side`."""
    scale = min(side / max(frame.size), 1)
    small = cv2.resize(frame.level(0), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    found = sift_features(cv2.normalize(small, small, 0, 255, cv2.NORM_MINMAX), 3 * side)
    return Features(found.points / scale, found.descriptors)


_Detect = Callable[[Grey, int, Grey], Features]


class Finder:
    """Detects one artwork in frames, by matching features and then aligning."""

    def __init__(self, template: Template) -> None:
        self._template = template

    @cached_property
    def sift(self) -> Features:
        """The artwork's SIFT features in several squashed views, since SIFT copes with only 50° of tilt."""
        views = [(side, np.diag([x, y]), limit) for side, x, y, limit in _VIEWS]
        for shear in (-0.28, 0.28):
            views.append((400, np.array([[0.72, shear], [shear, 0.72]]), _DIAGONAL_FEATURES))
        return self._extract(sift_features, views)

    @cached_property
    def orb(self) -> Features:
        """The artwork's ORB features, at two sizes and three squashes."""
        squashes = np.eye(2), np.diag([0.65, 1]), np.diag([1, 0.65])
        views = [(side, squash, 220) for side in (170, 380) for squash in squashes]
        return self._extract(orb_features, views)

    def _extract(self, detect: _Detect, views: list[tuple[int, Floats, int]]) -> Features:
        """Returns the features of all the views, with their points as UVs, from the cache if it has them."""

        def extract() -> bytes:
            grey = cv2.normalize(artwork, artwork.copy(), 0, 255, cv2.NORM_MINMAX)
            found = (_view_features(detect, grey, *view) for view in views)
            points, descriptors, minima = zip(*found, strict=True)
            file = io.BytesIO()
            np.savez(file, np.concatenate(points), np.concatenate(descriptors), minima[0])
            return file.getvalue()

        artwork = self._template.grey
        recipe = artwork, detect.__name__, code_digest(), cv2.__version__
        stored = np.load(io.BytesIO(cached("target", recipe, extract)))
        points, descriptors, min_similarity = stored.values()
        return Features(points, descriptors, float(min_similarity))

    def find(
        self, frame: Pyramid, seen: Features, known: Sequence[Observation], *, mirrored: bool
    ) -> Iterator[Observation]:
        """Yields each print that aligns with the artwork, other than those that are `known`."""
        uvs, pixels, ratios = self._matches(seen)
        prints = list(known)
        for _ in range(_MAX_PRINTS):
            free = np.ones(len(pixels), bool)
            for each in prints:
                free &= ~geometry.encloses(each.homography, pixels)
            best = None
            for guess, matches in _hypotheses(uvs[free], pixels[free], ratios[free]):
                found = self._aligned(frame, guess, matches, mirrored=mirrored)
                if not found or any(is_one_print(found, each) for each in prints):
                    continue
                # A print of another design is excluded from later rounds too, but first the other
                # hypotheses may fit it better.
                best = found
                if found.mismatch_ratio <= _MAX_MISMATCH:
                    yield found
                    break
            if not best:
                return
            prints.append(best)

    def _aligned(
        self, frame: Pyramid, guess: Floats, matches: int, *, mirrored: bool
    ) -> Observation | None:
        """Aligns a hypothesis with the artwork, and returns the result if enough patches agree."""
        if geometry.is_mirrored(guess, np.full(2, 0.5)) != mirrored:
            return None
        found = align(self._template, frame, guess, 12)
        found = found and align(self._template, frame, found.homography, 4)
        least = 0.3 if matches >= 20 else 0.5
        return found if found and len(found.inliers) >= 12 and found.inlier_ratio > least else None

    def _matches(self, seen: Features) -> tuple[Floats, Floats, Floats]:
        """Returns the matches' UVs, their pixels, and their distance ratios for the ratio test."""
        known: Features = getattr(self, seen.kind)
        if min(len(known.points), len(seen.points)) < _MIN_MATCHES:
            return np.zeros((0, 2)), np.zeros((0, 2)), np.zeros(0)
        similarity = seen.descriptors @ known.descriptors.T
        nearest = similarity.argmax(axis=1)
        best = similarity[np.arange(len(nearest)), nearest]
        likely = np.flatnonzero(best > known.min_similarity)
        # The views repeat each feature, so the runner-up is the best match at another place.
        places = known.points.astype(np.float32)
        at = places[nearest[likely]]
        apart = np.abs(at[:, :1] - places[:, 0]) + np.abs(at[:, 1:] - places[:, 1]) > 0.04
        second = (similarity[likely] * apart).max(axis=1, initial=0)
        ratios = (1 - best[likely]) / np.maximum(1 - second, 1e-6)
        return known.points[nearest[likely]], seen.points[likely], ratios


def _hypotheses(uvs: Floats, pixels: Floats, ratios: Floats) -> Iterator[tuple[Floats, int]]:
    """Yields homographies, each with the number of distinct points of the artwork that support it."""
    sure = ratios < 0.8**2
    choices = [sure, ratios < 0.9**2]
    if sure.sum() >= _CROWD:
        # The matches of copies side by side fit one stretched homography, so the matches in each
        # corner are also tried alone.
        for toward in ((1, 1), (-1, -1), (1, -1), (-1, 1)):
            along = pixels @ toward
            choices.append(sure & (along < np.quantile(along[sure], 0.3)))
    for chosen in choices:
        if chosen.sum() < _MIN_MATCHES:
            continue
        source, target = uvs[chosen], pixels[chosen]
        homography, inliers = cv2.findHomography(
            source * 500, target, cv2.USAC_MAGSAC, 4, maxIters=1500
        )
        if homography is None:
            continue
        kept = inliers.ravel() > 0
        distinct = len(np.unique(np.rint(source[kept] * 50), axis=0))
        if distinct >= _MIN_MATCHES:
            centre = source[kept].mean(axis=0)
            yield geometry.normalised(homography @ geometry.scaling(500, 500), centre), distinct
            # Few or bunched matches fix an affine map better than a homography.
            whole = np.column_stack([source[kept], np.ones(kept.sum())])
            yield np.vstack([np.linalg.lstsq(whole, target[kept])[0].T, [0, 0, 1]]), distinct


def _view_features(detect: _Detect, grey: Grey, side: int, squash: Floats, limit: int) -> Features:
    """Returns the features of one scaled and squashed view of the artwork, with points as UVs."""
    scale = min(side / max(grey.shape), 2)
    small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    if np.linalg.det(squash) < 0.9:
        small = cv2.GaussianBlur(small, (0, 0), 0.6)
    view, mask, view_from_uv = squashed(small, squash)
    found = detect(view, limit, mask)
    return found._replace(points=geometry.apply(np.linalg.inv(view_from_uv), found.points))


def squashed(grey: Grey, squash: Floats) -> tuple[Grey, Grey, Floats]:
    """Returns a picture under a linear map, the mask of its pixels, and those pixels from its UVs."""
    size = np.array(grey.shape[::-1])
    corners = (geometry.UNIT_SQUARE * size) @ squash.T
    shift = 8 - corners.min(axis=0)
    # OpenCV's pixel centres are at whole numbers, and ours at halves.
    view_from_artwork = np.column_stack([squash, shift + squash @ [0.5, 0.5] - 0.5])
    canvas = np.ceil(corners.max(axis=0) + shift + 8).astype(int).tolist()
    view = cv2.warpAffine(grey, view_from_artwork, canvas, borderMode=cv2.BORDER_REPLICATE)
    mask = cv2.warpAffine(np.full_like(grey, 255), view_from_artwork, canvas)
    return view, mask, np.vstack([np.column_stack([squash * size, shift]), [0, 0, 1]])
