"""Finds faces or palms anywhere in a picture, with one of MediaPipe's two detectors."""

from typing import NamedTuple

import numpy as np

from scene.model.geometry.transforms import Floats
from scene.tracking.locator import Pixels
from scene.tracking.people.network import Crop, Network, sigmoid


class Detection(NamedTuple):
    score: float
    middle: Floats
    width: float
    points: Floats


class Detector:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._side = side = network.size[0]
        # Both models have two prior boxes for each cell of 8 pixels, and then six for each of 16.
        priors = []
        for cell, count in ((8, 2), (16, 6)):
            cells = np.mgrid[: side // cell, : side // cell][::-1].reshape(2, -1).T
            priors.append(np.repeat((cells + 0.5) * cell, count, axis=0))
        self._priors = np.concatenate(priors)

    def __call__(self, rgb: Pixels, window: Crop, least: float = 0.5) -> list[Detection]:
        """Returns what scores above `least` in a window, with overlapping detections averaged into one."""
        values, logits = self._network(rgb, window)
        scores = sigmoid(logits)
        likely = np.flatnonzero(scores > least)
        pairs = values.reshape(len(scores), -1, 2)[likely].astype(float)
        offsets = np.delete(pairs, 1, axis=1)  # The second pair is the box's size.
        points = window.map_points(offsets + self._priors[likely, None], self._side)
        widths = pairs[:, 1].max(axis=1) * window.width / self._side
        scores = scores[likely]
        found = []
        while scores.any():
            best = int(scores.argmax())
            distances = np.linalg.norm(points[:, 0] - points[best, 0], axis=1)
            same = scores * (distances <= abs(widths[best]) / 2)
            mean = np.average(points, 0, same)
            width = float(np.average(widths, 0, same))
            found.append(Detection(float(scores[best]), mean[0], width, mean[1:]))
            scores = scores - same
        return found


def windows(size: tuple[int, int], side: float, overlap: float) -> list[Crop]:
    """Returns squares that cover a picture, and share at least `overlap` of their side."""
    middles = []
    for length in size:
        count = int(np.ceil((length - side) / (side * (1 - overlap)))) + 1
        spaced = np.linspace(side / 2, length - side / 2, count) if length > side else [length / 2]
        middles.append(spaced)
    return [Crop(float(x), float(y), side) for y in middles[1] for x in middles[0]]
