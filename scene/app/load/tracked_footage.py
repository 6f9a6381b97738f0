"""Tracks a backdrop from start to end before anything is drawn, so that every render agrees."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any, TypeVar

import av
import numpy as np

from scene.media.alpha.unpack import colour_picture, grey_picture
from scene.media.decode.clips import read_pictures
from scene.media.models.write.camera_path import CameraKey
from scene.media.pictures.sampler import PictureSampler
from scene.media.recipes import asset_recipe
from scene.model.errors import FileError, InputError, Mistake
from scene.model.geometry.lens import Lens
from scene.model.project import Project
from scene.model.schema.anchors import body_numbers
from scene.model.targets import Located, Tracked, TrackingState
from scene.model.timing.events import Event
from scene.model.video.alpha_layout import Asset
from scene.model.video.clip import Picture
from scene.system.terminal.progress import Progress, silently
from scene.tracking.locator import Locator, PictureRequest, Pixels, Setup
from scene.tracking.locators import locate_footage, locators_for

from .mockup import Film
from .people import lacking_models

_Read = Callable[[PictureRequest], Iterator[Pixels]]
_T = TypeVar("_T")
_MOST_UNSEEN = 8  # that each get a notice of their own


def locators_of(project: Project, read: _Read | None = None) -> list[Locator]:
    """Returns the locators for a project's anchors."""
    return locators_for(setup_of(project, read))


def setup_of(project: Project, read: _Read | None = None) -> Setup:
    """Returns what the trackers are told. With a way to `read` the footage, they cache results."""
    assert project.backdrop
    scene, lens = project.scene, project.lens or Lens.ideal(project.backdrop.size)
    setup = Setup(
        scene.anchors,
        project.targets_by_anchor,
        lens,
        bool(project.lens),
        scene.background.mirror,
        None if scene.background.webcam else project.backdrop.clip.times,
        (asset_recipe(project.backdrop), av.__version__) if read else None,
        project.covered,
        read,
    )
    film = project.backdrop.clip.generate
    return film.informed(setup) if isinstance(film, Film) else setup


def requested(asset: Asset, picture: Picture, request: PictureRequest) -> Pixels:
    """Converts a decoded picture to the size, and the colour or grey, that a locator asks for."""
    convert = colour_picture if request.colour else grey_picture
    return convert(asset, picture, request.size)


def anchor_notice(project: Project, name: str, text: str) -> Mistake:
    return project.document.mistake(("anchors", name), f"{name}: {text}")


class TrackedFootage:
    """What the locators found in every frame of a backdrop."""

    def __init__(self, project: Project, progress: Progress = silently) -> None:
        asset = project.backdrop
        assert asset
        self._project = project
        self._times, self._anchors = asset.clip.times, setup_of(project).anchors
        count = len(self._times)

        def converted(convert: Callable[[Picture], _T], task: str) -> Iterator[_T]:
            with closing(read_pictures(asset.clip)) as pictures:
                done = 0
                shown = progress(pictures, count, task) if count > 1 else pictures
                for index, picture in shown:
                    yield from [convert(picture)] * (index + 1 - done)
                    done = index + 1

        def every_frame(request: PictureRequest) -> Iterator[Pixels]:
            return converted(partial(requested, asset, request=request), "tracking")

        self._locators: list[Locator] = []
        try:
            self.frames = self._locate(every_frame)
            if project.matched and not project.is_on_the_web:  # The page has a meter of its own.
                from scene.tracking.appearance.footage import with_appearances

                setup = setup_of(project, every_frame if count > 1 else None)
                pictures = converted(partial(PictureSampler, asset), "matching")
                self.frames = with_appearances(setup, project.matched, pictures, self.frames)
        except FileError as error:
            raise InputError(project.document.file_mistake(("background",), error)) from error
        self._seen = {
            name: np.flatnonzero([name in frame.anchors for frame in self.frames])
            for name in project.scene.anchors
        }
        self._events: list[Event] = []
        self._loops = 0

    def notices(self) -> list[Mistake]:
        """Returns a notice for each anchor that was never found, and the locators' own notices."""
        message = "{} was never found in the backdrop, so its objects do not show; check that {}"
        document, doubts = self._project.document, self._doubts_of_the_unseen()
        unseen = [name for name, seen in self._seen.items() if not len(seen) and name in doubts]
        found = [document.mistake(("anchors", it), message.format(it, doubts[it])) for it in unseen]
        if len(unseen) > _MOST_UNSEEN:  # Footage of a book seldom shows all its pages.
            text = "these were never found in the backdrop, so their objects do not show"
            found = [document.mistake(("anchors", unseen[0]), f"{text}: {', '.join(unseen)}")]
        for locator in self._locators:
            name = next(iter(locator.setup.anchors), "")
            found += [anchor_notice(self._project, name, each) for each in locator.notices]
        return found + self.guesses()

    def guesses(self) -> list[Mistake]:
        """Returns a notice for each plane that is only guessed."""
        doubts = (doubt for locator in self._locators for doubt in locator.doubts)
        return [anchor_notice(self._project, *each) for each in doubts]

    def _doubts_of_the_unseen(self) -> dict[str, str]:
        """Returns what to check of each anchor, should it never be found."""
        prints, bodies = self._project.targets_by_anchor, body_numbers(self._project.scene.anchors)
        doubts = dict.fromkeys(prints, "it is the right print")
        return doubts | dict.fromkeys(bodies, "it is in view, and large enough")

    def state_at(self, frame: int, time: float) -> TrackingState:
        """Returns what was found in a frame, with the last known pose of each anchor."""
        poses = {}
        for name, seen in self._seen.items():
            last = int(np.searchsorted(seen, frame, "right")) - 1
            if last >= 0 or (len(seen) and time >= self._times.duration):
                poses[name] = self.frames[seen[last]].anchors[name].pose
        return TrackingState(self.frames[frame], poses | dict(self.frames[frame].carried), None)

    def events(self, until: float) -> list[Event]:
        """Returns the found, lost and gesture events up to at least `until`, as the footage loops."""
        if (needed := math.floor(until / self._times.duration) + 2) > self._loops:
            self._loops = 2 * needed if len(self.frames) > 1 else 10**9
            loops = self._loops if len(self.frames) > 1 else 1
            self._events = sorted(
                event
                for name in self._seen
                for event in (*self._changes(name, loops), *self._gestures(name, loops))
            )
        return self._events

    def json_lines(self) -> Iterator[str]:
        """Yields the output of `track`, one line for each frame."""
        for number, frame in enumerate(self.frames):
            anchors = {name: _as_json(each, frame.lens) for name, each in frame.anchors.items()}
            time = round(self._times.starts[number], 6)
            line = {"frame": number, "time": time, "anchors": anchors}
            line["fov"] = round(frame.lens.fov, 4)
            if frame.lens.centre != (frame.lens.size[0] / 2, frame.lens.size[1] / 2):
                line["center"] = np.round(frame.lens.centre, 3).tolist()
            if frame.lens.distortion and not self._project.lens:
                line["k1"] = round(frame.lens.distortion[0], 6)
            yield json.dumps(line) + "\n"

    def camera_path(self) -> list[CameraKey]:
        """Returns the camera's path in the space of the first anchor that is ever seen."""
        name = next((name for name, seen in self._seen.items() if len(seen)), "")
        poses = [
            each.anchors[name].pose if name in each.anchors else each.carried.get(name)
            for each in self.frames
        ]
        return [
            CameraKey(time, np.linalg.inv(pose), frame.lens)
            for time, pose, frame in zip(self._times.starts, poses, self.frames, strict=True)
            if pose is not None
        ]

    def _locate(self, pictures: _Read) -> list[Tracked]:
        if lacking := lacking_models(self._project):
            raise InputError(*lacking)
        self._locators = locators_of(self._project, pictures if len(self._times) > 1 else None)
        return locate_footage(self._locators, pictures, len(self._times))

    def _gestures(self, name: str, loops: int) -> Iterator[Event]:
        before = None
        for start, frame in zip(self._times.starts, self.frames, strict=True):
            if name in frame.anchors and (gesture := frame.anchors[name].gesture) != before:
                times = (start + loop * self._times.duration for loop in range(loops))
                yield from (Event(time, gesture, name) for time in times if gesture)
                before = gesture

    def _changes(self, name: str, loops: int) -> Iterator[Event]:
        """Yields an anchor's found and lost events. A gap within its grace is not a loss."""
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
                expires = offset + edges[run[-1] + 1] + self._anchors[name].grace


def _as_json(located: Located, lens: Lens) -> dict[str, Any]:
    pose = located.pose.ravel().round(8).tolist()
    if (corners := located.corners(lens)) is None:
        return {"point": lens.project(located.pose[:3, 3]).round(3).tolist(), "pose": pose}
    return {"corners": corners.round(3).tolist(), "pose": pose}
