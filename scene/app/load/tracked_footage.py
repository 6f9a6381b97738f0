"""A backdrop tracked from start to end before anything is drawn, so that every render agrees."""

import json
import math
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from scene.media.alpha.unpack import grey_picture
from scene.media.decode.clips import read_pictures
from scene.model.errors import FileError, InputError, Mistake
from scene.model.project import Project
from scene.model.targets import Sight
from scene.model.timing.events import Event
from scene.system.progress import Progress, silently
from scene.tracking.offline import solve
from scene.tracking.setup import Setup


def tracking_setup(project: Project) -> Setup:
    assert project.backdrop
    scene, size = project.scene, project.backdrop.size
    return Setup(
        scene.anchors,
        project.targets_by_anchor,
        size,
        project.lens,
        mirrored=scene.background.mirror,
    )


class TrackedFootage:
    def __init__(self, project: Project, progress: Progress = silently) -> None:
        asset = project.backdrop
        assert asset
        self._project = project
        self._times = asset.clip.times
        setup, count = tracking_setup(project), len(self._times)

        def greys() -> Iterator[np.ndarray]:
            with closing(read_pictures(asset.clip)) as pictures:
                done = 0
                for index, picture in (
                    progress(pictures, count, "tracking") if count > 1 else pictures
                ):
                    yield from [grey_picture(asset, picture, setup.working_size)] * (
                        index + 1 - done
                    )
                    done = index + 1

        try:
            self.frames = solve(setup, greys(), count)
        except FileError as error:
            raise InputError(project.document.file_mistake(("background",), error)) from error
        self._seen = {
            name: np.flatnonzero([name in frame.anchors for frame in self.frames])
            for name in project.scene.anchors
        }
        self._events: list[Event] = []
        self._loops = 0

    def notices(self) -> list[Mistake]:
        message = "{} was never found in the backdrop, so its objects do not show; check that it is the right print"
        document = self._project.document
        return [
            document.mistake(("anchors", name), message.format(name))
            for name, seen in self._seen.items()
            if not len(seen)
        ]

    def sight(self, frame: int, time: float) -> Sight:
        poses = {}
        for name, seen in self._seen.items():
            last = int(np.searchsorted(seen, frame, "right")) - 1
            if last >= 0 or (len(seen) and time >= self._times.duration):
                poses[name] = self.frames[seen[last]].anchors[name].pose
        return Sight(self.frames[frame], poses, None)

    def events(self, until: float) -> list[Event]:
        """Finding and losing, at least as far as `until`. Footage loops."""
        if (needed := math.floor(until / self._times.duration) + 2) > self._loops:
            self._loops = 2 * needed if len(self.frames) > 1 else 10**9
            loops = self._loops if len(self.frames) > 1 else 1
            self._events = sorted(
                event for name in self._seen for event in self._changes(name, loops)
            )
        return self._events

    def json_lines(self) -> Iterator[str]:
        for number, frame in enumerate(self.frames):
            anchors = {
                name: {
                    "corners": located.corners(frame.lens).round(3).tolist(),
                    "pose": located.pose.ravel().round(8).tolist(),
                }
                for name, located in frame.anchors.items()
            }
            line = {
                "frame": number,
                "time": round(self._times.starts[number], 6),
                "anchors": anchors,
            }
            yield json.dumps(line | {"fov": round(frame.lens.fov, 4)}) + "\n"

    def _changes(self, name: str, loops: int) -> Iterator[Event]:
        seen, times = self._seen[name], self._times
        edges = [*times.starts, times.duration]
        runs = [run for run in np.split(seen, np.flatnonzero(np.diff(seen) > 1) + 1) if len(run)]
        expires = -math.inf
        for offset in (loop * times.duration for loop in range(loops)):
            for run in runs:
                if (start := offset + edges[run[0]]) > expires + 1e-6:
                    if expires > -math.inf:
                        yield Event(expires, "lost", name)
                    yield Event(start, "found", name)
                expires = offset + edges[run[-1] + 1] + self._project.scene.anchors[name].grace
