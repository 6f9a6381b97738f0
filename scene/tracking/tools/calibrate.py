"""Measures a lens from views of a chessboard."""

from typing import NamedTuple

import cv2
import numpy as np

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats
from scene.tracking.planar.geometry import Grey

MIN_VIEWS = 3
_MAX_VIEWS = 40
_SEARCH_SIDE = 1280


class Calibration(NamedTuple):
    lens: Lens
    error: float  # the RMS reprojection error, in pixels
    views: int


def find_board(grey: Grey, board: tuple[int, int]) -> Floats | None:
    """Returns a chessboard's inner corners, in OpenCV's pixel convention, or None if it is not found."""
    scale = min(_SEARCH_SIDE / max(grey.shape), 1)
    small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    flags = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
    found, corners = cv2.findChessboardCorners(small, board, flags=flags)
    if not found:
        return None
    corners = ((corners.reshape(-1, 2) + 0.5) / scale - 0.5).astype(np.float32)
    grid = corners.reshape(board[1], board[0], 2)
    square = min(np.linalg.norm(np.diff(grid, axis=axis), axis=2).min() for axis in (0, 1))
    window = int(np.clip(square * 0.35, 2, 15))
    criteria = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 0.005
    seeds = corners.reshape(-1, 1, 2)
    refined = cv2.cornerSubPix(grey, seeds, (window, window), (-1, -1), criteria)
    return np.asarray(refined, np.float32).reshape(-1, 2)


def calibrate(views: list[Floats], board: tuple[int, int], size: tuple[int, int]) -> Calibration:
    """Fits a lens to the corners of several views.

    Raises ValueError if they cannot determine it.
    """
    views = _most_varied(views, 0.02 * max(size))
    if len(views) < MIN_VIEWS:
        raise ValueError(
            f"only {len(views)} different views show the board, and {MIN_VIEWS} are needed"
        )
    model = np.zeros((board[0] * board[1], 3), np.float32)
    model[:, :2] = np.mgrid[: board[0], : board[1]].T.reshape(-1, 2)
    # The third radial term needs many views, or it goes wild toward the corners.
    flags = cv2.CALIB_FIX_K3 if len(views) < 20 else 0
    error, matrix, distortion, turns, *_ = cv2.calibrateCamera(
        [model] * len(views), views, size, np.eye(3), np.zeros(5), flags=flags
    )
    normals = np.array([cv2.Rodrigues(turn)[0][:, 2] for turn in turns])
    if np.abs(normals @ normals.T).min() > np.cos(np.radians(10)):
        raise ValueError("the board faces the same way in every view; tilt it by 20 to 45 degrees")
    focal, centre = (matrix[0, 0], matrix[1, 1]), (matrix[0, 2] + 0.5, matrix[1, 2] + 0.5)
    lens = Lens(size, focal, centre, tuple(map(float, distortion.ravel())))
    return Calibration(lens, error, len(views))


def storage_text(result: Calibration, suffix: str) -> str:
    """Returns the text of OpenCV's calibration file, as YAML unless the suffix is .json or .xml."""
    suffix = suffix if suffix in (".json", ".xml") else ".yml"
    lens = result.lens
    (fx, fy), (cx, cy) = lens.focal, lens.centre
    storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    storage.write("image_width", int(lens.size[0]))
    storage.write("image_height", int(lens.size[1]))
    storage.write("camera_matrix", np.array([[fx, 0, cx - 0.5], [0, fy, cy - 0.5], [0, 0, 1]]))
    storage.write("distortion_coefficients", np.array([lens.distortion]))
    storage.write("avg_reprojection_error", result.error)
    storage.write("nframes", result.views)
    # Every OpenCV reads this first line, although version 5 writes another.
    return storage.releaseAndGetString().replace("%YAML 1.2", "%YAML:1.0", 1)


def _most_varied(views: list[Floats], apart: float) -> list[Floats]:
    """Picks views that differ from each other by at least `apart` pixels, the most different first."""
    chosen = views[:1]
    distances = np.full(len(views), np.inf)
    while chosen and len(chosen) < _MAX_VIEWS:
        to_last = np.linalg.norm(np.array(views) - chosen[-1], axis=2).mean(axis=1)
        distances = np.minimum(distances, to_last)
        if distances.max() < apart:
            break
        chosen.append(views[int(distances.argmax())])
    return chosen
