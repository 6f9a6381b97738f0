"""Makes one frame of a scene. Live and offline differ only in their clock and in whether they wait."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from scene.app.phone_check import check_effects
from scene.media.encode.writer import Drawn
from scene.model.errors import FileError, InputError, Mistake
from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Viewpoint
from scene.model.lighting import Lighting
from scene.model.project import Project
from scene.model.targets import Tracked, TrackingState
from scene.model.timing.director import ClockStates
from scene.model.timing.events import Event
from scene.model.timing.timeline import Origins, SceneState, Timeline
from scene.render.drawers.effects import compiled
from scene.render.frame_state import FrameState
from scene.render.host import Host
from scene.render.stage import Stage, target_format

from .backdrop import Backdrop, backdrop_key
from .camera import FrameCamera, frame_camera
from .counted_texts import with_counters
from .drawings import Drawings
from .event_log import EventLog
from .matching import appearances, velocities
from .object_streams import ObjectStreams
from .presence import Presence, unplaced
from .residency import Residency, Residents
from .streams import Stream, close_streams
from .taps import ScriptedTaps
from .tracking_overlay import debug_lines

if TYPE_CHECKING:
    from scene.app.load.tracked_footage import TrackedFootage

_SEEN, _GHOST = 0.02, 0.35


class FrameStep:
    """Gathers the backdrop, the clocks and the clips' frames for a time, and hands them to the stage.

    `live` replaces failing clips by placeholders, and tracks as it goes if there is no `tracked_footage`.
    """

    scene_state: SceneState
    camera: FrameCamera

    def __init__(
        self,
        host: Host,
        project: Project,
        size: tuple[int, int],
        *,
        live: bool = False,
        tracked_footage: "TrackedFootage | None" = None,
        span: float | None = None,
    ) -> None:
        _compile_effects(host, project, live)
        self._unchecked: list[Mistake] = []
        self.debug = self.show_matte = False
        self.resting: Origins = {}  # the places of anchors that are not tracked
        self.page: str | None = None  # the only print that counts as found, if none is tracked
        self.ghosts: list[int] = []  # items that show faintly even while they are hidden
        self.tracking: TrackingState | None = None
        self.event_log = EventLog()
        self._presence = Presence()
        self.object_streams = ObjectStreams(host, live=live, span=span)
        self._drawings = Drawings(host)
        self._residency = Residency(looks_ahead=live)
        self.stage = Stage(host, size, target_format(project))
        self._script: tuple[Sequence[Event], Sequence[Event]] | None = None
        self._untapped: Event | None = None  # a tap that is left out, to see what it will land on
        self.backdrop = Backdrop(host, project, tracked_footage)
        self._host = host
        self._live = live
        self._counters: Mapping[str, int] = {}  # as in the last frame
        self._showing: frozenset[int] = frozenset()
        self.load(project)

    @property
    def size(self) -> tuple[int, int]:
        """The size of the output. A webcam's own size is known only once it runs."""
        video = self.backdrop.video
        if video and self.project.scene.background.webcam:
            return replace(self.project, backdrop=video.asset).size
        return self.project.size

    @property
    def _aspect(self) -> float:
        return self.stage.size[0] / self.stage.size[1]

    def load(self, project: Project) -> None:
        """Shows another version of the scene. Clips that it still has keep playing."""
        self._tell_unchecked(_compile_effects(self._host, project, self._live))
        project = self.project = project.with_frames_fitted(self._aspect)
        self.timeline = Timeline(project)
        self._lighting = Lighting(project)
        unused = self._load_pictures(with_counters(project, self._counters, self._showing))
        self._residency.load(project, self.timeline)
        self._script, self.taps = None, ScriptedTaps(project)
        if self.stage.target.format != (format := target_format(project)):
            self.stage.close()
            self.stage = Stage(self._host, self.stage.size, format)
        if self.backdrop.key != backdrop_key(project):
            self.stage.load([], None)
            self.backdrop.close()
            self.backdrop = Backdrop(self._host, project, None)
        self.backdrop.follow(project)
        self._load_stage()
        close_streams(unused)

    def events(self, time: float) -> Sequence[Event]:
        """Returns what has happened by `time`, in order. Offline, that includes the scripted taps."""
        tracked_footage = self.backdrop.tracked_footage
        happened = tracked_footage.events(time) if tracked_footage else self.event_log.events
        if self._live or not self.project.scene.taps:
            return happened
        if not self._script or self._script[0] is not happened:
            self._script = (
                happened,
                sorted([*happened, *self.project.scripted_taps()], key=lambda event: event.time),
            )
        script = self._script[1]
        return [each for each in script if each != self._untapped] if self._untapped else script

    def advance(
        self, time: float, *, wait: bool, jumped: bool = False, free: Viewpoint | None = None
    ) -> None:
        """Readies the stage for the picture at `time`."""
        aspect = self._aspect
        if self.project.pins and self.project.with_frames_fitted(aspect) is not self.project:
            self.load(self.project)
        if jumped and self._live:
            known = self._presence.jump(time, self.backdrop) if self.project.is_tracked else None
            self.event_log.jump(time, known)
        tracking = self._read_backdrop(time, wait, jumped)
        self.tracking = tracking if self.project.is_tracked else None
        director = self.timeline.director
        clock_states = director.at(time, self.events(time))
        present = self._present(time, director.present)
        if present is not None and self.event_log.update_presence(
            time if self._live else 0, director.present, present
        ):
            clock_states = director.at(time, self.events(time))
        if tracking and present is not None and not self._presence.is_behind:
            self.event_log.update_gestures(time, tracking.tracked.anchors)
        if self._drawings.keep_only(self._play(time, clock_states, wait, jumped)):
            self._load_stage()
        camera = self.camera = frame_camera(self.timeline, time, aspect, self.tracking, free)
        scene_state = self.scene_state = self.timeline.at(
            clock_states, camera.origins or self.resting, camera.viewpoint.camera_to_world(), aspect
        )
        if present and self.project.is_tracked:
            self._hide(unplaced(present, tracking, self.project.scene.anchors))
        if self.ghosts:
            faint = [each for each in self.ghosts if scene_state.opacities[each] < _SEEN]
            scene_state.opacities[faint] = _GHOST
        clip_from_world = camera.projection @ camera.view
        if self._drawings.update(scene_state.shapes, clip_from_world, self.stage.size, exact=wait):
            self._load_stage()
        frame = FrameState(
            self.project.scene,
            self._lighting,
            time,
            replace(scene_state, shapes=self._drawings.cut(scene_state.shapes)),
            camera.view,
            camera.projection,
            self.stage.size,
            camera.lens,
            partial(self._masks, tracking.tracked) if tracking and self.project.covered else None,
            debug_lines(self.tracking, aspect) if self.debug and self.tracking else None,
            self.show_matte,
            self.taps.marks(time, scene_state, camera, aspect),
        )
        if tracking and camera.lens and self.project.matched:
            scale = self.stage.size[1] / camera.lens.size[1]
            frame = self._matched(frame, clock_states, tracking.tracked, scale)
        self.stage.compose(frame)

    def picture_at(self, time: float) -> Drawn:
        """Returns the exact picture at `time`. The array may be given again, so it must not be changed."""
        for tap in self.taps.unplaced(time):
            self._untapped = tap
            self.advance(tap.time, wait=True, jumped=True)
            self._untapped, alpha_of = None, self.object_streams.alpha_of
            self.taps.place(tap, self.scene_state, self.camera, self._aspect, alpha_of)
        self.advance(time, wait=True, jumped=True)
        return self.stage.pixels()

    def close(self) -> None:
        self.stage.close()
        self.object_streams.close()
        self._drawings.close()
        self.backdrop.close()

    def _play(self, time: float, clocks: ClockStates, wait: bool, jumped: bool) -> Residents:
        """Has the clips show their frames, and loads the scene again without each that fails."""
        while True:
            residents = self._residency.at(time, clocks, self.ghosts)
            self._counters, self._showing = clocks.counters, residents.showing
            counted = with_counters(self._counted, self._counters, self._showing)
            if counted is not self._counted:
                unused = self._load_pictures(counted)
                self._load_stage()
                close_streams(unused)
            if self.object_streams.advance(clocks, residents, jumped=jumped, wait=wait):
                return residents
            self.load(self.project)
            self.timeline.director.at(time, self.events(time))

    def _load_pictures(self, counted: Project) -> list[Stream]:
        """Takes on the project with its texts at the counters' values, and returns the streams to close.

        Framing and the grounds of shadows go by the first values, so they do not jump as a number grows.
        """
        self._counted = counted
        self._drawings.load(counted)
        if counted.counting:
            self._lighting.resize(counted.items)
        return self.object_streams.load(counted, self.timeline.director)

    def _matched(
        self, frame: FrameState, clocks: ClockStates, tracked: Tracked, scale: float
    ) -> FrameState:
        """Adds what the items take on from the camera."""
        shown, speeds = appearances(self.project, tracked, scale), None
        if any(each.shutter for each in shown.values()):
            shapes, neighbours = self.scene_state.shapes, self.backdrop.neighbours
            speeds = velocities(self.timeline, clocks, self.camera, shapes, tracked, neighbours)
            speeds = self._drawings.cut(speeds)
        return replace(frame, appearances=shown, velocities=speeds, grain_seed=self.backdrop.number)

    def _masks(self, tracked: Tracked, overscan: float) -> dict[str, NDArray[np.uint8]]:
        """Returns the masks of people, in the pixels of the content layer."""
        from .people import as_drawn  # OpenCV takes a while to import.

        is_warped = self.camera.lens and self.camera.lens.distortion
        lens = tracked.lens if is_warped else Lens.ideal(tracked.lens.size)
        masks = {"people": tracked.people, "over_prints": tracked.over_prints}
        return {
            name: as_drawn(mask, lens, self._aspect, overscan)
            for name, mask in masks.items()
            if mask
        }

    def _load_stage(self) -> None:
        items = self._drawings.sharpened(self.object_streams.items)
        self.stage.load(items, self.backdrop.video, self.project.matched)
        self._drawings.release()

    def _tell_unchecked(self, notices: list[Mistake]) -> None:
        for notice in (each for each in notices if each not in self._unchecked):
            if self._live:
                self.object_streams.failures.append(notice)
            else:
                print(notice, file=sys.stderr)
        self._unchecked = notices

    def _read_backdrop(self, time: float, wait: bool, jumped: bool) -> TrackingState | None:
        video = self.backdrop.video
        try:
            tracking = self.backdrop.advance(time, wait=wait, jumped=jumped)
        except FileError as error:
            mistake = self.project.document.file_mistake(("background",), error)
            if not self._live:
                raise InputError(mistake) from error
            self.object_streams.failures.append(mistake)
            self.load(replace(self.project, backdrop=None).with_output(size=self.size))
            return None
        if self.backdrop.video is not video:
            self._load_stage()
        return tracking

    def _hide(self, anchors: set[str]) -> None:
        """Leaves what stands on these anchors out of this frame."""
        for number, item in enumerate(self.project.items if anchors else ()):
            if item.anchor in anchors and not item.screen:
                self.scene_state.opacities[number] = 0

    def _present(self, time: float, believed: set[str]) -> set[str] | None:
        """Returns the anchors that count as found now, unless tracked footage has that in its events."""
        if not self.project.is_tracked:
            others = self.project.targets_by_anchor.keys() - {self.page} if self.page else set()
            return self.project.scene.anchors.keys() - others
        if self.backdrop.tracked_footage:
            return None
        return self._presence.present(time, self.backdrop, self.tracking, believed)


def _compile_effects(host: Host, project: Project, live: bool) -> list[Mistake]:
    """Compiles the users' effects, and returns notices about those that could not be checked for phones.

    This comes before anything changes, so that a shader with a mistake leaves the last picture whole.
    """
    for item in project.items:
        if item.effect:
            compiled(item.effect, host, item.is_behind, item.is_graded, item.is_lit)
    return check_effects(project, host, live=live)
