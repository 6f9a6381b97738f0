"""Works out a plane, and the lens, from a rectangle's four corners in the picture."""

import numpy as np

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats
from scene.model.schema import PlaneAnchor
from scene.tracking.planar import geometry
from scene.tracking.planar.geometry import UNIT_SQUARE, Observation
from scene.tracking.planar.solve.focal import estimate_lens
from scene.tracking.planar.solve.pose import solve_run


def observation_of(points: Floats) -> Observation:
    return Observation(geometry.fit_homography(UNIT_SQUARE, points), UNIT_SQUARE, np.eye(8), points)


def lens_and_aspect(points: Floats, guess: Lens, *, lens_is_known: bool) -> tuple[Lens, float]:
    """Returns the lens that a photographed rectangle's right angles suggest, and its height over width."""
    homography = geometry.fit_homography(UNIT_SQUARE, points - guess.centre)
    logs = np.zeros(1) if lens_is_known else np.linspace(-1.2, 1.2, 481)
    scales = np.column_stack([np.outer(np.exp(logs), guess.focal), np.ones(len(logs))])
    across, down = homography[:, 0] / scales, homography[:, 1] / scales
    lengths = np.linalg.norm(across, axis=1), np.linalg.norm(down, axis=1)
    skew = (across * down).sum(axis=1) / lengths[0] / lengths[1]
    best = int(np.argmin((skew / 0.01) ** 2 + (logs / 0.35) ** 2))
    lens = guess if lens_is_known else guess.with_focal(float(scales[best, 1]))
    return lens, float(lengths[1][best] / lengths[0][best])


def lens_from_points(anchor: PlaneAnchor, guess: Lens) -> Lens:
    points = np.array(anchor.points)
    if anchor.size:
        return estimate_lens([(observation_of(points), anchor.size)] * 12, guess)
    return lens_and_aspect(points, guess, lens_is_known=False)[0]


def locate_rectangle(anchor: PlaneAnchor, lens: Lens) -> tuple[Floats, tuple[float, float]]:
    """Returns the pose of an anchor's rectangle, with the axes of a print, and its size in metres."""
    points, width = lens.undistort(np.array(anchor.points)), anchor.breadth
    size = anchor.size or (width, width * lens_and_aspect(points, lens, lens_is_known=True)[1])
    return solve_run([observation_of(points)], size, lens)[0], size
