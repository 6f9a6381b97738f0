"""Detects ArUco and AprilTag markers with OpenCV, and then aligns them like any artwork."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from scene.model.geometry.transforms import Floats

from . import geometry
from .align import align
from .dim.follow import rechecked
from .geometry import UNIT_SQUARE, Grey, Observation, Pyramid
from .template import Template

_CELL_PIXELS = 32
# This much of the white round a marker, in cells, is aligned too. Prints have at least this much.
_MARGIN = 0.5
_CORNER_NOISE = 0.4


def _dictionary(name: str) -> Any:
    codes = {key.lower(): key for key in dir(cv2.aruco) if key.startswith("DICT_")}
    return cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, codes[f"dict_{name}"]))


def marker_cells(dictionary: str, number: int) -> Grey:
    """Returns a marker's picture with one pixel for each cell, including the black border."""
    codes = _dictionary(dictionary)
    return np.asarray(cv2.aruco.generateImageMarker(codes, number, codes.markerSize + 2))


class Detector:
    """OpenCV's detector for one dictionary, shared by all of that dictionary's markers."""

    def __init__(self, dictionary: str) -> None:
        settings = cv2.aruco.DetectorParameters()
        settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
        settings.minMarkerPerimeterRate = 0.02
        settings.adaptiveThreshWinSizeMin, settings.adaptiveThreshWinSizeMax = 7, 27
        settings.adaptiveThreshWinSizeStep = 20
        self._detector = cv2.aruco.ArucoDetector(_dictionary(dictionary), settings)

    def detect(self, frame: Pyramid, *, mirrored: bool, zoom: int = 1) -> list[tuple[int, Floats]]:
        """Returns the number and corners of each marker in a frame.

        `zoom` enlarges the frame first.
        """
        grey = cv2.flip(frame.level(0), 1) if mirrored else frame.level(0)
        if zoom > 1:
            grey = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        outlines, numbers, _ = self._detector.detectMarkers(grey)
        if numbers is None:
            return []
        corners = (np.array(outlines, float).reshape(-1, 4, 2) + 0.5) / zoom
        if mirrored:
            corners[..., 0] = frame.size[0] - corners[..., 0]
        return list(zip(map(int, np.ravel(numbers)), corners, strict=True))


class Marker:
    """One marker.

    Its template has a white margin, so the template's UVs are not the marker's own.
    """

    def __init__(self, dictionary: str, number: int) -> None:
        self.dictionary = dictionary
        self.number = number
        cells = marker_cells(dictionary, number)
        large = np.kron(cells, np.ones((_CELL_PIXELS, _CELL_PIXELS), np.uint8))
        self.template = Template(np.pad(large, int(_MARGIN * _CELL_PIXELS), constant_values=255))
        self.inset = inset = _MARGIN / (len(cells) + 2 * _MARGIN)  # the margin, in UVs
        self._corner_uvs = inset + UNIT_SQUARE * (1 - 2 * inset)
        self._template_from_marker = geometry.fit_homography(UNIT_SQUARE, self._corner_uvs)

    def observation(self, frame: Pyramid, corners: Floats) -> Observation:
        """Refines detected corners by alignment, or keeps them if the alignment disagrees."""
        guess = geometry.fit_homography(self._corner_uvs, corners)
        found = align(self.template, frame, guess, 2)
        if found and found.inlier_ratio > 0.6:
            moved = np.abs(geometry.apply(found.homography, self._corner_uvs) - corners).max()
            if moved < 1.5 + 0.02 * np.ptp(corners, axis=0).max():
                return found
        found = Observation(guess, self._corner_uvs, np.eye(8) / _CORNER_NOISE**2, corners)
        return rechecked(self.template, frame, found)

    def without_margin(self, observation: Observation) -> Observation:
        """Converts an observation from the template's UVs to the marker's own."""
        uvs = geometry.apply(np.linalg.inv(self._template_from_marker), observation.uvs)
        homography = observation.homography @ self._template_from_marker
        return replace(observation, homography=homography, uvs=uvs)
