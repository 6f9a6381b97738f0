"""Finds faces or palms anywhere in a picture, with one of MediaPipe's two detectors."""

from typing import NamedTuple

import numpy as np

from scene.model.geometry.transforms import Floats
from scene.tracking.locator import Pixels
from scene.tracking.people.network import Crop, Network, chance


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
        self._places = np.concatenate(
            [
                np.repeat(
                    (np.mgrid[: side // cell, : side // cell][::-1].reshape(2, -1).T + 0.5) * cell,
                    count,
                    axis=0,
                )
                for cell, count in ((8, 2), (16, 6))
            ]
        )

    def __call__(self, rgb: Pixels, window: Crop, least: float = 0.5) -> list[Detection]:
        """Returns what scores above `least` in a window, with overlapping detections averaged into one."""
        values, logits = self._network(rgb, window)
        scores = chance(logits)
        likely = np.flatnonzero(scores > least)
        pairs = values.reshape(len(scores), -1, 2)[likely].astype(float)
        points = window.placed(np.delete(pairs, 1, axis=1) + self._places[likely, None], self._side)
        widths, scores, found = (
            pairs[:, 1].max(axis=1) * window.width / self._side,
            scores[likely],
            [],
        )
        while scores.any():
            best = int(scores.argmax())
            same = scores * (
                np.linalg.norm(points[:, 0] - points[best, 0], axis=1) <= abs(widths[best]) / 2
            )
            mean = np.average(points, 0, same)
            found.append(
                Detection(
                    float(scores[best]), mean[0], float(np.average(widths, 0, same)), mean[1:]
                )
            )
            scores = scores - same
        return found


def windows(size: tuple[int, int], side: float, overlap: float) -> list[Crop]:
    """Returns squares that cover a picture, and share at least `overlap` of their side."""
    middles = [
        np.linspace(
            side / 2, length - side / 2, int(np.ceil((length - side) / (side * (1 - overlap)))) + 1
        )
        if length > side
        else [length / 2]
        for length in size
    ]
    return [Crop(float(x), float(y), side) for y in middles[1] for x in middles[0]]
