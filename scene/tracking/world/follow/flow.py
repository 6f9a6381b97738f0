"""Moves tracks from one picture to another, by optical flow and then by aligning their patches."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from scene.model.geometry.transforms import Floats

from .patches import NO_TRACKS, Floats32, GreyFrame, Tracks, aligned

_STOP = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.05


class Features(NamedTuple):
    pixels: Floats32
    descriptors: NDArray[Any] | None


def tracked_into(
    tracks: Tracks,
    source: NDArray[np.uint8],
    frame: GreyFrame,
    homography: Floats,
    guesses: Floats | None = None,
) -> Tracks:
    """Returns the tracks that are found again in `frame`, at their new places.

    `homography` is roughly how the picture has moved since `source`. `guesses` are closer
    predictions of each track's pixel.
    """
    warps = _through(homography, tracks.warps)
    is_inside = frame.holds(warps[:, :, 2] if guesses is None else guesses)
    if not is_inside.any():
        return NO_TRACKS
    tracks, warps = tracks.only(is_inside), warps[is_inside]
    ends = np.array(warps[:, :, 2] if guesses is None else guesses[is_inside], np.float32)
    starts = np.ascontiguousarray(tracks.pixels)
    # Optical flow copes with a shift by itself, but not with a turn or a change of size.
    if np.abs(warps[:, :, :2] - tracks.warps[:, :, :2]).mean() > 0.02:
        size = frame.grey.shape[::-1]
        warped = cv2.warpPerspective(source, homography, size, borderMode=cv2.BORDER_REPLICATE)
        source, starts = np.asarray(warped, np.uint8), np.ascontiguousarray(warps[:, :, 2])
    flags = cv2.OPTFLOW_USE_INITIAL_FLOW
    flowed, _, _ = cv2.calcOpticalFlowPyrLK(
        source, frame.grey, starts, ends, None, None, (13, 13), 3, _STOP, flags, 1e-6
    )
    warps[:, :, 2] = flowed
    tracks, correlation = aligned(tracks._replace(warps=warps), frame, 3)
    # Blur spoils every patch alike, while a passer-by spoils only some.
    limit = np.clip(1 - 4 * (1 - np.percentile(correlation, 65)), 0.7, 0.9)
    shapes = tracks.warps[:, :, :2]
    area = shapes[:, 0, 0] * shapes[:, 1, 1] - shapes[:, 0, 1] * shapes[:, 1, 0]
    is_sound = (area > 0.3) & (area < 4) & ((shapes * shapes).sum(axis=(1, 2)) < 3 * area)
    agrees = np.abs(tracks.pixels - flowed).max(axis=1) < 2.5
    return tracks.only((correlation > limit) & is_sound & agrees & frame.holds(tracks.pixels))


def homography_of(before: NDArray[Any], after: NDArray[Any], limit: float) -> Floats | None:
    """Fits a homography by RANSAC, and returns it only if it is a likely motion of a camera."""
    if len(before) < 8:
        return None
    found, agree = cv2.findHomography(before, after, cv2.RANSAC, limit, maxIters=300)
    if found is None or agree.sum() < 8:
        return None
    is_likely = 0.15 < np.linalg.det(found[:2, :2]) < 7 and np.abs(found[2, :2]).max() < 2e-3
    return np.asarray(found) if is_likely else None


def features_of(grey: NDArray[np.uint8]) -> Features:
    """Returns ORB features, detected at half size, which is quicker and less sensitive to blur."""
    orb = cv2.ORB.create(400, 1.3, 3, 16, fastThreshold=5, patchSize=23)
    found, descriptors = orb.detectAndCompute(cv2.pyrDown(grey), None)
    return Features(2 * np.array([each.pt for each in found], np.float32), descriptors)


def match_homography(before: Features, after: Features) -> Floats | None:
    """Returns the homography between two pictures that are too far apart for optical flow."""
    if before.descriptors is None or after.descriptors is None:
        return None
    matches = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(before.descriptors, after.descriptors, 2)
    pairs = [
        (each[0].queryIdx, each[0].trainIdx)
        for each in matches
        if len(each) == 2 and each[0].distance < 0.85 * each[1].distance
    ]
    own, others = np.array(pairs, np.intp).reshape(-1, 2).T
    return homography_of(before.pixels[own], after.pixels[others], 10)


def warped_points(homography: Floats, pixels: Floats32) -> Floats:
    places = pixels @ homography[:, :2].T + homography[:, 2]
    return np.asarray(places[:, :2] / np.maximum(places[:, 2:], 1e-3))


def _through(homography: Floats, warps: Floats32) -> Floats32:
    """Returns the patches' affine warps after a homography has moved the picture."""
    pixels = warped_points(homography, warps[:, :, 2])
    depths = np.maximum(warps[:, :, 2] @ homography[2, :2] + homography[2, 2], 1e-3)
    local = (homography[:2, :2] - pixels[:, :, None] * homography[2, :2]) / depths[:, None, None]
    return np.concatenate([local @ warps[:, :, :2], pixels[:, :, None]], axis=2, dtype=np.float32)
