"""Fits the poses of cameras to points that stay fixed."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from scene.model.geometry.transforms import Floats, rotations_by

from .adjust import camera_products, root_weights
from .bundle import Bundle, Projection

_MOST_STEPS = 14


def fit_poses(
    bundle: Bundle, tolerance: float, *, panning: bool, trust: Floats | float = 1.0
) -> tuple[Bundle, Floats]:
    """Returns the bundle with its cameras fitted, and each observation's error in pixels.

    An error counts less along the line on which a point of uncertain depth may slide.
    """
    width = 3 if panning else 6
    variance = bundle.points.variance[bundle.observations.ids]
    # Without near points nothing says where a camera is, so damping keeps it in place.
    damping = np.diag([1, 1, 1, *[20 * bundle.points.usual_inv_depth**2] * 3][:width])
    weights = np.broadcast_to(np.sqrt(trust), variance.shape)
    for _ in range(_MOST_STEPS):
        projection = Projection(bundle)
        jacobians = projection.jacobians()
        rows = np.concatenate([jacobians.camera[:, :width], projection.errors[:, None]], axis=1)
        slide = jacobians.inv_depth
        length = slide[0] ** 2 + slide[1] ** 2 + 1e-12
        discount = (1 - 1 / np.sqrt(1 + variance * length)) / length
        rows -= slide[:, None] * (np.einsum("rn,rmn->mn", slide, rows) * discount)
        squares = rows[0, -1] ** 2 + rows[1, -1] ** 2
        # The tolerance narrows as the errors do.
        spans = pairwise(bundle.spans)
        usual = [_median(squares[start:end], weights[start:end]) for start, end in spans]
        rows *= weights * root_weights(squares, np.maximum(usual, tolerance**2)[bundle.camera_of])
        products = camera_products(rows, bundle.spans)
        moves = np.linalg.solve(products[:, :-1, :-1] + damping, -products[:, :-1, -1:])[..., 0]
        rotations = rotations_by(moves[:, :3]) @ bundle.rotations
        centres = bundle.centres if panning else bundle.centres + moves[:, 3:]
        bundle = replace(bundle, rotations=rotations, centres=centres)
        gains = -(moves * products[:, :-1, -1]).sum(axis=1)
        if (gains <= 0.01 * products[:, -1, -1] + 1e-9).all():
            break
    return bundle, np.sqrt(squares)


def _median(values: Floats, weights: Floats) -> float:
    order = np.argsort(values)
    sums = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(sums, sums[-1] / 2)]]) if len(order) else 0.0
