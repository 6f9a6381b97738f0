"""The floor or a wall before a fixed camera, from its height and tilt or from four points."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats, compose
from scene.model.schema import PlaneAnchor
from scene.model.targets import Located, Tracked, outline_of
from scene.tracking.planar.geometry import UNIT_SQUARE, Sighting
from scene.tracking.planar.solve.focal import estimate_lens
from scene.tracking.planar.solve.pose import solve_run

from .locator import Following, Locator, Pixels, Setup
from .planar import geometry

_USUAL_DISTANCE, _FARTHEST = 3.0, 6.0
# A floor has Y up, so that figures stand on it unrotated. This lays a print's XY onto it.
FLOOR = compose((0, 0, 0), (-90, 0, 0))


class FixedPlanes(Locator):
    """It needs no picture, only the lens."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._last: Tracked | None = None

    @classmethod
    def guess_lens(cls, anchors: Mapping[str, PlaneAnchor], guess: Lens) -> Lens:
        return next(
            (lens_from_points(each, guess) for each in anchors.values() if each.points), guess
        )

    def locate_all(self, pictures: Iterable[Pixels], known: Sequence[Tracked]) -> list[Tracked]:
        return [self.locate(None, each) for each in known]

    def follow(self, look_again: Callable[[], None]) -> Following:
        return self

    def locate(self, picture: Pixels | None, known: Tracked) -> Tracked:
        if not self._last or self._last.lens != known.lens:
            anchors = self.setup.anchors.items()
            self._last = Tracked(
                known.lens, {name: locate_plane(each, known.lens) for name, each in anchors}
            )
        return self._last

    def close(self) -> None:
        self._last = None


def sighting_of(points: Floats) -> Sighting:
    return Sighting(geometry.through(UNIT_SQUARE, points), UNIT_SQUARE, np.eye(8), points)


def lens_and_aspect(points: Floats, guess: Lens, *, lens_is_known: bool) -> tuple[Lens, float]:
    """The height over width of a photographed rectangle. Its right angles also suggest the lens."""
    homography = geometry.through(UNIT_SQUARE, points - guess.centre)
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
        return estimate_lens([(sighting_of(points), anchor.size)] * 12, guess)
    return lens_and_aspect(points, guess, lens_is_known=False)[0]


def locate_plane(anchor: PlaneAnchor, lens: Lens) -> Located:
    lying = FLOOR if anchor.plane == "floor" else np.eye(4)
    width = anchor.width or 1.0
    if anchor.points:
        points = lens.undistort(np.array(anchor.points))
        size = anchor.size or (width, width * lens_and_aspect(points, lens, lens_is_known=True)[1])
        pose = solve_run([sighting_of(points)], size, lens)[0] @ lying.T
        return Located(pose, outline_of(size) @ lying.T)
    slope = math.tan(math.radians(anchor.tilt))
    distance = anchor.distance or _USUAL_DISTANCE
    if anchor.plane == "floor" and not anchor.distance:
        # A level camera never looks at the floor, so the origin goes just inside the picture.
        lowest = math.tan(math.radians(min(anchor.tilt + 0.35 * lens.fov, 89)))
        nearest_seen = anchor.camera_height / max(lowest, 0.05)
        distance = min(anchor.camera_height / max(slope, 1e-6), max(_FARTHEST, nearest_seen))
    height = anchor.camera_height - distance * slope if anchor.plane == "wall" else 0.0
    camera = compose((0, anchor.camera_height - height, distance), (-anchor.tilt, 0, 0))
    return Located(np.linalg.inv(camera), outline_of((width, width)) @ lying.T)
