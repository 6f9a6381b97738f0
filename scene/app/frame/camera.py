"""The matrices of one frame: the scene's camera, or the real one that the backdrop came from."""

from typing import NamedTuple

import numpy as np

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats, Viewpoint
from scene.model.targets import TrackingState
from scene.model.timing.timeline import Origins, Timeline

_NEAR = 0.004


class FrameCamera(NamedTuple):
    viewpoint: Viewpoint
    view: Floats
    projection: Floats
    origins: Origins
    lens: Lens | None = None  # the real camera's, cropped to the output


def frame_camera(
    timeline: Timeline,
    time: float,
    aspect: float,
    tracking: TrackingState | None,
    free: Viewpoint | None,
) -> FrameCamera:
    """Works out the view, the projection and the anchors' places at `time`.

    `free` replaces the scene's camera. It has no effect on objects that are on tracked anchors.
    """
    if tracking is None:
        viewpoint = free or timeline.viewpoint(time, aspect)
        return FrameCamera(viewpoint, viewpoint.view(), viewpoint.projection(aspect), {})
    lens = tracking.tracked.lens.cropped(aspect)
    viewpoint = free or timeline.viewpoint(time, aspect, lens.fov)
    view, camera, projection = viewpoint.view(), viewpoint.camera_to_world(), lens.projection(_NEAR)
    # Objects without an anchor are warped so that they land where the scene's camera puts them.
    warp = np.eye(4)
    rows = np.ix_([0, 1, 3], [0, 1, 2])
    warp[:3, :3] = np.linalg.solve(projection[rows], viewpoint.projection(aspect)[rows])
    origins: dict[str | None, Floats] = {
        name: camera @ pose for name, pose in tracking.poses.items()
    }
    return FrameCamera(viewpoint, view, projection, {None: camera @ warp @ view} | origins, lens)
