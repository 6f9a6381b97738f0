"""Plays what is behind the objects, and finds where the anchors are in it."""

import time as wall
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from scene.app.load.anchors import given_lens
from scene.app.load.people import lacking_models
from scene.media.alpha.choose_layout import backdrop_asset
from scene.media.decode.webcam import Webcam, device_source
from scene.media.paint.patterns import checker_asset
from scene.model.errors import FileError, Mistake
from scene.model.geometry.transforms import Floats
from scene.model.project import Project
from scene.model.schema import Anchor
from scene.model.targets import Tracked, TrackingState
from scene.model.timing.playback import Playback
from scene.model.video.alpha_layout import Asset
from scene.model.video.clip import Clip, Picture
from scene.model.video.frame import Frame
from scene.render.host import Host
from scene.render.video.feed import VideoSource

from .matching import Neighbour
from .streams import Stream, close_streams, make_feed

if TYPE_CHECKING:
    from scene.app.load.tracked_footage import TrackedFootage
    from scene.tracking.appearance.live import LiveAppearances
    from scene.tracking.live import LiveTracker
    from scene.tracking.locator import PictureRequest, Pixels

    from .solving import Solving


_NOT_FOR_LOCATORS = Anchor.model_fields.keys() - {"width"} | {"movable"}
_CACHE_SECONDS = 2
_NEIGHBOURING_SECONDS = 0.3


class Arrival(NamedTuple):
    """A frame of the backdrop, and when it came."""

    frame: Frame
    captured_at: float


# The tracker is given each arrival with a function that converts its picture for a locator.
_Submitted = tuple[Arrival, Callable[["PictureRequest"], "Pixels"]]


def backdrop_key(project: Project) -> Hashable:
    """Returns what a backdrop is opened from. While that stays the same, it can go on as it is."""
    scene = project.scene
    source = scene.background.model_copy(update={"color": None, "volume": 0, "mute": 0})
    return source, project.backdrop if not source.webcam else None, source.checker and project.size


class Backdrop:
    """A photo, footage or a webcam, with the anchors' poses in each of its frames.

    Offline, `tracked_footage` holds every pose already. Live, they are found as the pictures come.
    The window also solves footage whose room matters, and changes over once that is done.
    """

    def __init__(
        self, host: Host, project: Project, tracked_footage: "TrackedFootage | None"
    ) -> None:
        self.key = backdrop_key(project)
        self.frozen = False
        self.captured_at = 0.0  # when the picture that is showing arrived
        self.time = 0.0  # that picture's time in its footage
        self.number = 0  # that picture's number
        self.neighbours: list[Neighbour] = []  # the frames on either side of it that are known
        self.video: VideoSource | None = None
        self.tracked_footage = tracked_footage
        self._host = host
        self._project = project
        self._stream: Stream | None = None
        self._webcam: Webcam | None = None
        self._tracker: LiveTracker[_Submitted] | None = None
        self._appearances: LiveAppearances | None = None
        self._matched = project.matched
        self._solving: Solving | None = None
        self.solved: TrackedFootage | None = None  # the window's own, once it is done
        self._advice: str | None = None
        self.notices: list[Mistake] = []
        self._doubts: set[tuple[str, str]] = set()  # those that have been told
        self._tracking_key: Hashable = None
        self._arrival: Arrival | None = None
        self._seen: dict[str, tuple[float, Floats]] = {}
        self._shown: Tracked | None = None
        self._problem: str | None = None
        background = project.scene.background
        if background.webcam:
            self._webcam = Webcam(
                background.webcam, device_source(background.webcam), self._prepare
            )
        elif asset := checker_asset(project.size) if background.checker else project.backdrop:
            self._stream = Stream(host, asset.clip, Playback(asset.clip.times))
            self.video = VideoSource(self._stream.feed, asset)
        self.follow(project)

    @property
    def is_webcam(self) -> bool:
        return self._webcam is not None

    @property
    def camera_problem(self) -> str | None:
        return self._webcam.problem if self._webcam else None

    @property
    def problem(self) -> str | None:
        waiting = self.camera_problem and f"{self.camera_problem} Still trying."
        return self._problem or waiting

    @property
    def news(self) -> str | None:
        """What the tracking is busy with, or needs from the user."""
        if self._solving and (share := self._solving.share) is not None:
            if self.solved:
                return f"Matching the footage's light, blur and grain: {share:.0%}."
            return f"Solving the camera's path: {share:.0%}. Until then, this is a rough preview."
        return (self._shown and self._shown.progress) or (self._advice if self._webcam else None)

    def follow(self, project: Project) -> None:
        """Takes on a new version of the scene. Tracking goes on if its anchors are the same."""
        self._project, scene = project, project.scene
        placed = [
            (
                each.model_dump_json(exclude=_NOT_FOR_LOCATORS, exclude_unset=True),
                each.needs_the_room,
            )
            for each in scene.anchors.values()
        ]
        camera = scene.camera
        lens = project.lens or (camera.calibration, camera.position is None and camera.fov)
        key = (
            tuple(project.targets_by_anchor.items()),
            tuple(scene.anchors),
            tuple(placed),
            lens,
            self.video and self.video.asset,
            project.covered,
            bool(lacking_models(project)),
        )
        matched, self._matched = self._matched, project.matched
        if key == self._tracking_key:
            if matched != project.matched:
                self._start_matching()
                if (self.solved or self._solving) and project.matched - matched:
                    self._solve()  # The camera's path comes from the cache.
            return
        self._tracking_key, self._arrival, self._seen, self._problem = key, None, {}, None
        self._stop_tracking()
        is_wanted = project.is_watched and self.video and not self.tracked_footage
        if (
            is_wanted
            and project.footage
            and any(each.needs_the_room for each in scene.anchors.values())
        ):
            self._solve()
            self._collect_solve(_CACHE_SECONDS)
        else:
            self._stop_solving()
        if is_wanted and self.video and not self.solved:
            self._start_tracking(self.video.asset)

    def advance(self, time: float, *, wait: bool, jumped: bool) -> TrackingState | None:
        """Shows the frame for `time`, and returns what was found in that very frame."""
        arrival = self._arrival if self.frozen and self._arrival else self._next(time, wait, jumped)
        if arrival is None or self.video is None:
            return None
        is_new = self._arrival is None or arrival.frame is not self._arrival.frame
        self._arrival, number = arrival, arrival.frame.number
        tracking = self.tracked_footage.state_at(number, time) if self.tracked_footage else None
        self._collect_solve(0)
        if self.solved:
            tracking = self._remember(self.solved.frames[number])
        elif self._tracker:
            if is_new:
                self._tracker.submit((arrival, _converter(self.video.asset, arrival.frame)))
            # Only a picture whose poses are known is shown, so the overlay never trails it.
            if not (newest := self._tracker.newest(wait=wait)):
                return None
            arrival, tracking = newest[0][0], self._remember(newest[1])
        feed = self.video.feed
        feed.show(arrival.frame)
        number, starts = arrival.frame.number, feed.clip.times.starts
        time = starts[number] if self._stream else 0.0
        if whole := self.tracked_footage or self.solved:
            near = (each for each in (number - 1, number + 1) if 0 <= each < len(starts))
            self.neighbours = [Neighbour(starts[at] - time, whole.frames[at]) for at in near]
        elif number != self.number:
            ago = time - self.time if self._stream else arrival.captured_at - self.captured_at
            is_near = 0 < ago < _NEIGHBOURING_SECONDS
            self.neighbours = [Neighbour(-ago, self._shown)] if self._shown and is_near else []
        self.captured_at, self.time, self.number = arrival.captured_at, time, number
        self._shown = tracking.tracked if tracking else None
        return tracking

    def close(self) -> None:
        self._stop_tracking()
        self._stop_solving()
        if self._webcam:
            self._webcam.close()
        if self._stream:
            close_streams([self._stream])
        elif self.video:
            self.video.feed.close()

    def _next(self, time: float, wait: bool, jumped: bool) -> Arrival | None:
        if stream := self._stream:
            stream.request(time, jumped=jumped)
            if not stream.player:
                assert stream.feed.frame
                return Arrival(stream.feed.frame, 0.0)  # A still has no latency.
            frame = stream.player.take(wait=wait)
            return Arrival(frame, wall.monotonic()) if frame else None
        if not self._webcam or not (captured := self._webcam.newest()):
            return None
        if not self.video or self.video.feed.clip is not captured.clip:
            asset = backdrop_asset(captured.clip, self._project.scene.background)
            self.video = VideoSource(make_feed(self._host, captured.clip), asset)
            self.follow(self._project)
        return Arrival(captured.frame, captured.time)

    def _prepare(self, clip: Clip, number: int, picture: Picture) -> Frame:
        """Makes a frame of a webcam's picture, on the webcam's thread."""
        video = self.video
        return (video.feed.prepare if video and video.feed.clip is clip else Frame)(number, picture)

    def _start_tracking(self, asset: Asset) -> None:
        from scene.app.load.tracked_footage import locators_of  # OpenCV is slow to import.
        from scene.tracking.live import LiveTracker

        project = replace(self._project, backdrop=asset, lens=None)
        try:
            project = replace(project, lens=given_lens(project.scene, asset))
        except FileError as error:
            self._problem = f"{error}. The lens is estimated instead."
        if locators := locators_of(project):
            self._tracker = LiveTracker(locators, lambda each, request: each[1](request))
            self._start_matching()

    def _start_matching(self) -> None:
        """Has the live tracker measure the matched anchors' appearances. Its tracking goes on."""
        if not self._tracker or not self.video:
            return
        old, asset, self._appearances = self._appearances, self.video.asset, None
        if self._matched:
            from scene.app.load.tracked_footage import setup_of
            from scene.tracking.appearance.live import LiveAppearances

            setup = setup_of(replace(self._project, backdrop=asset))
            self._appearances = LiveAppearances(setup, self._matched)
        new = self._appearances
        self._tracker.finish_with(partial(_measured, new, asset, not self._webcam) if new else None)
        if old:
            old.close()

    def _stop_tracking(self) -> None:
        for each in (self._tracker, self._appearances):
            if each:
                each.close()
        self._tracker = self._appearances = self.solved = self._advice = None

    def _solve(self) -> None:
        from .solving import Solving

        self._solving = self._solving or Solving()
        self._solving.ask(self._project)

    def _stop_solving(self) -> None:
        if self._solving:
            self._solving.close()
        self._solving = None

    def _collect_solve(self, patience: float) -> None:
        if self._solving and (solved := self._solving.result(patience)):
            self.notices = self.notices if self.solved else solved.notices()
            self._stop_tracking()
            self._stop_solving()
            self.solved = solved

    def _remember(self, tracked: Tracked) -> TrackingState:
        """Adds the last poses of lost anchors, which count as present during their grace."""
        now, anchors = wall.monotonic(), self._project.scene.anchors
        self._seen |= {name: (now, located.pose) for name, located in tracked.anchors.items()}
        present = {name for name, (at, _) in self._seen.items() if now - at <= anchors[name].grace}
        poses, self._advice = {name: pose for name, (_, pose) in self._seen.items()}, tracked.advice
        if not self._solving and (new := set(tracked.doubts) - self._doubts):
            from scene.app.load.tracked_footage import anchor_notice

            self._doubts |= new
            self.notices = [anchor_notice(self._project, *each) for each in sorted(new)]
        return TrackingState(tracked, poses | dict(tracked.carried), present)


def _measured(
    appearances: "LiveAppearances", asset: Asset, is_file: bool, each: _Submitted, known: Tracked
) -> Tracked:
    from scene.media.pictures.sampler import PictureSampler

    frame, captured_at = each[0]
    assert frame.picture
    time = asset.clip.times.starts[frame.number] if is_file else captured_at
    return appearances.measured(PictureSampler(asset, frame.picture), time, known)


def _converter(asset: Asset, frame: Frame) -> Callable[["PictureRequest"], "Pixels"]:
    """Returns a function that converts the frame for a locator, once for those that ask alike."""
    from scene.app.load.tracked_footage import requested

    assert frame.picture
    return cache(partial(requested, asset, frame.picture))
