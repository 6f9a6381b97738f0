"""Chooses the pixels of each text's picture, from how large a phone can show it."""

import math
from collections.abc import Callable

import numpy as np

from scene.model.geometry.transforms import Floats, Viewpoint
from scene.model.item import Item
from scene.model.project import Project
from scene.model.schema import PlaneAnchor
from scene.model.timing.keyframes import last_time
from scene.model.timing.timeline import Timeline

from .screens import WEB_SCREEN, half_of

_FOCAL_PIXELS = 0.8 * max(WEB_SCREEN)
# A phone comes as close as this many of a print's widths, at which two thirds of it span the screen.
_NEAREST_WIDTHS = 0.9
# In metres: no phone focuses closer than the first, and a visitor walks up to even a mural.
_NEAREST, _ARMS_LENGTH = 0.1, 1.0
_NEAREST_FACE = 0.2
# A visitor may orbit and zoom a scene, or enlarge it on a floor.
_ZOOM = 1.5
_SIDES = 32, 2048
# A side is rounded up to a power of two unless it would gain less than this factor.
_TOLERANCE = 1.15
_CAMERA_SAMPLES = 17


def side_for(needed: float) -> int:
    """Returns the side of a texture that has about so many pixels. templates/scores.js has a twin."""
    return 1 << math.ceil(math.log2(max(needed / _TOLERANCE, _SIDES[0])))


class TextSizes:
    """Sides are powers of two, because XR-Frame makes mipmaps only for those."""

    def __init__(
        self,
        project: Project,
        timeline: Timeline,
        tracked: list[str],
        lens_fov: Callable[[float], float | None],
    ) -> None:
        self._project, self._timeline, self._tracked = project, timeline, tracked
        self._lens_fov = lens_fov
        self._views: list[tuple[Viewpoint, int]] = []
        self._extents: dict[str, float] = {}

    def pixels(self, number: int) -> tuple[int, int]:
        """Returns the width and height for an unpinned item, at its largest over its keyframes and motions."""
        item = self._project.items[number]
        if item.is_shadow and item.parent is not None:  # It shares its caster's picture.
            return self.pixels(item.parent)
        corners = self._timeline.corners[:, number]
        metres = np.linalg.norm(corners[:, (1, 3)] - corners[:, :1], axis=2)
        needed = (metres * self._density(item, corners)).max(axis=0)
        # A text that is too long for one picture loses detail evenly.
        needed *= min(_SIDES[1] / max(needed.max(), 1), 1)
        across, down = map(side_for, needed)
        return across, down

    def _density(self, item: Item, corners: Floats) -> Floats | float:
        """Returns the most pixels that a unit of length can span, at each of the times of `corners`."""
        if not item.anchor or item.anchor not in self._tracked:
            return _ZOOM * self._scene_density(corners)
        anchor = self._project.scene.anchors[item.anchor]
        if isinstance(anchor, PlaneAnchor):
            nearest = anchor.camera_height / 2 / (_ZOOM if anchor.movable else 1)
        else:
            nearest = _NEAREST_WIDTHS * item.print_size[0] if item.print_size else _NEAREST_FACE
        closest = _FOCAL_PIXELS / min(max(nearest, _NEAREST), _ARMS_LENGTH)
        # With the camera off, the page shows what the desktop does, or else fills the screen with an anchor's objects.
        if not self._project.is_tracked:
            return np.maximum(closest, self._scene_density(corners))
        return max(closest, min(WEB_SCREEN) / max(self._extent(item.anchor), 1e-9))

    def _scene_density(self, corners: Floats) -> Floats:
        views = [_seen_density(view, rows, corners) for view, rows in self._scene_views()]
        return np.asarray(np.max(views, axis=0)[:, None])

    def _extent(self, anchor: str) -> float:
        """Returns the longest side of the box round an anchor's objects."""
        if anchor not in self._extents:
            points = self._timeline.reach(lambda item: item.anchor == anchor and not item.screen)
            self._extents[anchor] = float(np.ptp(points, axis=0).max())
        return self._extents[anchor]

    def _scene_views(self) -> list[tuple[Viewpoint, int]]:
        """Returns the scene's camera over its keyframes, on a screen held each way, with that screen's height."""
        if not self._views:
            camera = self._project.scene.camera
            times = {key.time for key in camera.keyframes}
            times |= {*np.linspace(0, last_time(camera), _CAMERA_SAMPLES)}
            self._views = [
                (self._timeline.viewpoint(time, width / rows, self._lens_fov(width / rows)), rows)
                for width, rows in (WEB_SCREEN, WEB_SCREEN[::-1])
                for time in times
            ]
        return self._views


def _seen_density(view: Viewpoint, rows: int, corners: Floats) -> Floats:
    """Returns the pixels that a metre spans at a quad's nearest corner, or 0 where all of it is behind the camera."""
    forward = -view.camera_to_world()[:3, 2]
    depths = (corners - view.position) @ forward
    nearest = np.maximum(depths.min(axis=1), 1e-6)
    return np.where(depths.max(axis=1) > 0, rows / (2 * half_of(view.fov) * nearest), 0)
