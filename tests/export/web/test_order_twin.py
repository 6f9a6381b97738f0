"""Quads that need no cut are drawn in the same order on the web as on the desktop."""

from itertools import combinations

import cv2
import numpy as np
import pytest

from scene.model.geometry.draw_order import draw_order
from scene.model.geometry.transforms import QUAD_CORNERS, Viewpoint, compose
from tests.support.node import importing, node_function


def arrangement(random):
    """Cards on a few shared planes, figures on a floor, and quads turned any way."""
    count = random.integers(2, 9)
    turns = np.array([[0, 0, 0], [0, 0, 30], [-90, 0, 0], random.uniform(-90, 90, 3)])
    positions = random.uniform(-1.2, 1.2, (count, 3)).round(1)
    positions[:, 2] = random.choice([-1, 0, 0, 0.5, 1], count)
    sizes = random.uniform(0.3, 1.6, (count, 3))
    quads = compose(positions, turns[random.integers(0, 4, count)], sizes)
    if random.random() < 0.5:
        quads[random.integers(count)] = compose((0, -2.1, 0), (-90, 0, 0), (30, 30, 1))
    return quads


@pytest.mark.slow
def test_generated_arrangements(tmp_path):
    random, compared = np.random.default_rng(1), 0
    with node_function(
        tmp_path, importing("drawOrder as answer", "web/templates/draw-order.js")
    ) as node:
        for _ in range(1500):
            quads = arrangement(random)
            camera = Viewpoint((0, 0, 5), (0, 0, 0), 50).orbited(
                *random.uniform(-1, 1, 2) * (180, 50)
            )
            ours = draw_order(
                quads, np.array(camera.position), camera.projection(1) @ camera.view()
            )
            if len(ours) > len(quads):
                continue
            seen = (camera.view() @ quads @ QUAD_CORNERS.T).swapaxes(1, 2)[..., :3]
            theirs = node(seen.tolist())
            assert sorted(theirs) == list(range(len(quads)))
            for first, second in combinations([piece.quad for piece in ours], 2):
                if overlap(seen[first], seen[second]):
                    assert theirs.index(first) < theirs.index(second)
                    compared += 1
    assert compared > 1000


def overlap(*quads):
    """On screen, going by the part of each that is in front of the camera."""
    outlines = []
    for corners in quads:
        rim = np.concatenate([np.linspace(corners[at - 1], corners[at], 60) for at in range(4)])
        rim = rim[rim[:, 2] < -0.05]
        outlines.append(cv2.convexHull(np.float32(rim[:, :2] / -rim[:, 2:])))
    return cv2.intersectConvexConvex(*outlines)[0] > 1e-4
