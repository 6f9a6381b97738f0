"""Where everything is at a given time: a pure function of the project and the time."""

from dataclasses import dataclass

import numpy as np

from .axes import QUAD_CORNERS, Floats, Viewpoint, compose, framing
from .keyframes import Track
from .project import Project

DEFAULT_FOV = 60.0
ANIMATED = ("position", "rotation", "scale", "opacity")


@dataclass(frozen=True)
class Moment:
    """The state of every item, in the project's order."""

    worlds: Floats  # object to world
    quads: Floats  # the unit quad to world
    opacities: Floats


class Timeline:
    def __init__(self, project: Project) -> None:
        self._project = project
        items = project.items
        self._rest = {
            name: np.array([getattr(item.spec, name) for item in items], float).reshape(
                (len(items),) if name == "opacity" else (len(items), 3)
            )
            for name in ANIMATED
        }
        self._tracks = [
            (index, name, track)
            for index, item in enumerate(items)
            for name in ANIMATED
            if (track := Track(item.spec.keyframes, name))
        ]
        self._sizes = np.array([(*item.size, 1, 1) for item in items]).reshape(-1, 1, 4)
        depths = np.array([len(item.location) for item in items])
        parents = np.array([item.parent or 0 for item in items], int)
        generations = [np.flatnonzero(depths == depth) for depth in np.unique(depths)[1:]]
        self._generations = [(children, parents[children]) for children in generations]
        self._still = None if self._tracks else self._evaluate(0)
        self._points = self._extent()

    def at(self, time: float) -> Moment:
        return self._still or self._evaluate(time)

    def viewpoint(self, aspect: float) -> Viewpoint:
        """The scene's camera, or the one that frames everything the objects ever reach."""
        camera = self._project.scene.camera
        fov = camera.fov or DEFAULT_FOV
        if camera.position is None:
            return framing(self._points, fov, aspect, camera.look_at)
        return Viewpoint(camera.position, camera.look_at or (0, 0, 0), fov)

    def _evaluate(self, time: float) -> Moment:
        values = {name: rest.copy() for name, rest in self._rest.items()}
        for index, name, track in self._tracks:
            values[name][index] = track.at(time)
        worlds = compose(values["position"], values["rotation"], values["scale"])
        opacities = values["opacity"]
        for children, parents in self._generations:
            worlds[children] = worlds[parents] @ worlds[children]
            opacities[children] *= opacities[parents]
        return Moment(worlds, worlds * self._sizes, opacities)

    def _extent(self) -> Floats:
        drawn = np.array([item.drawn for item in self._project.items], bool)
        keyed = sorted({time for _, _, track in self._tracks for time in track.times})
        # Between keyframes, a turning quad can reach further than at either of them.
        between = np.linspace(0, keyed[-1], 16).tolist() if keyed else [0.0]
        times = keyed[:: len(keyed) // 64 + 1] + between
        corners = [(self.at(time).quads[drawn] @ QUAD_CORNERS.T).swapaxes(1, 2) for time in times]
        return np.concatenate(corners).reshape(-1, 4)[:, :3]
