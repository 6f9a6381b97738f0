"""One frame of a scene. Live and offline differ only in their clock and in whether they wait."""

import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from scene.app.phone_check import check_effects
from scene.media.encode.writer import Drawn
from scene.model.errors import FileError, InputError, Mistake
from scene.model.geometry.transforms import Viewpoint
from scene.model.project import Project
from scene.model.targets import TrackingState
from scene.model.timing.events import Event
from scene.model.timing.timeline import Origins, SceneState, Timeline
from scene.render.effects import compiled
from scene.render.host import Host
from scene.render.stage import Stage

from .backdrop import Backdrop, backdrop_key
from .camera import FrameCamera, frame_camera
from .drawings import Drawings
from .event_log import EventLog
from .object_streams import ObjectStreams
from .repeats import Repeats
from .streams import close_streams
from .tracking_overlay import debug_lines

if TYPE_CHECKING:
    from scene.app.load.tracked_footage import TrackedFootage

_SEEN, _GHOST = 0.02, 0.35


class FrameStep:
    """`live` replaces failing clips by placeholders, and tracks as it goes if there is no `tracked_footage`."""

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
        self.debug = False
        self.resting: Origins = {}  # the places of anchors that are not tracked
        self.ghosts: list[int] = []  # items that show faintly even while they are hidden
        self.tracking: TrackingState | None = None
        self.event_log = EventLog()
        self.object_streams = ObjectStreams(host, live=live, span=span)
        self._drawings = Drawings(host)
        self.stage = Stage(host, size, **_stage_kind(project))
        self._script: tuple[Sequence[Event], Sequence[Event]] | None = None
        self.backdrop = Backdrop(host, project, tracked_footage)
        self._host = host
        self._live = live
        self.load(project)

    @property
    def size(self) -> tuple[int, int]:
        """The output's. A webcam's own size is known only once it runs."""
        look = self.backdrop.look
        has_camera = look and self.project.scene.background.webcam
        return (
            replace(self.project, backdrop=look.asset).size
            if look and has_camera
            else self.project.size
        )

    def load(self, project: Project) -> None:
        """Shows another version of the scene. Clips that it still has keep playing."""
        self._tell_unchecked(_compile_effects(self._host, project, self._live))
        self.project = project
        self.timeline = Timeline(project)
        unused = self.object_streams.load(project, self.timeline.director)
        self._drawings.load(project)
        cycle = 0 if project.footage else self.object_streams.cycle()
        self._repeats = Repeats(self.object_streams.commons.budget, math.ceil(cycle * project.fps))
        self._script = None
        if self.stage.kind != _stage_kind(project):
            self.stage.close()
            self.stage = Stage(self._host, self.stage.size, **_stage_kind(project))
        before = self.backdrop
        if before.key != backdrop_key(project):
            self.stage.set_looks([], None)
            before.close()
            self.backdrop = Backdrop(self._host, project, None)
        self.backdrop.follow(project)
        background = project.scene.background
        self.stage.set_colour(None if background.transparent else background.color)
        self._set_looks()
        self.stage.solids.set_props(
            [
                (item := project.items[number], project.cover_of(item))
                for number in self.object_streams.solids
            ]
        )
        close_streams(unused)

    def events(self, time: float) -> Sequence[Event]:
        tracked_footage = self.backdrop.tracked_footage
        happened = tracked_footage.events(time) if tracked_footage else self.event_log.events
        if self._live or not self.project.scene.taps:
            return happened
        if not self._script or self._script[0] is not happened:
            self._script = (
                happened,
                sorted([*happened, *self.project.scripted_taps()], key=lambda event: event.time),
            )
        return self._script[1]

    def advance(
        self, time: float, *, wait: bool, jumped: bool = False, free: Viewpoint | None = None
    ) -> None:
        """Readies the stage for the picture at `time`."""
        if jumped and self._live:
            self.event_log.rewind(time)
        tracking = self._read_backdrop(time, wait, jumped)
        self.tracking = tracking if self.project.is_tracked else None
        director = self.timeline.director
        clock_states = director.at(time, self.events(time))
        present = self._present()
        if present is not None and self.event_log.update_presence(
            time if self._live else 0, director.present, present
        ):
            clock_states = director.at(time, self.events(time))
        if tracking and present is not None:
            self.event_log.update_gestures(time, tracking.tracked.anchors)
        self.object_streams.request(clock_states, jumped=jumped)
        while not self.object_streams.refresh(wait=wait):
            self.load(self.project)
            self.object_streams.request(clock_states, jumped=jumped)
        width, height = self.stage.size
        camera = self.camera = frame_camera(
            self.timeline, time, width / height, self.tracking, free
        )
        scene_state = self.scene_state = self.timeline.at(
            clock_states, camera.origins or self.resting, camera.viewpoint.camera_to_world()
        )
        if self.ghosts:
            faint = [each for each in self.ghosts if scene_state.opacities[each] < _SEEN]
            scene_state.opacities[faint] = _GHOST
        to_clip = camera.projection @ camera.view
        if self._drawings.update(scene_state.shapes, to_clip, self.stage.size, exact=wait):
            self._set_looks()
        self.stage.set_lens(camera.lens)
        if self.project.covered:
            self._show_people(tracking)
        self.stage.set_lines(
            debug_lines(self.tracking, width / height) if self.debug and self.tracking else None
        )
        solids = self.object_streams.solids
        self.stage.solids.place(
            scene_state.worlds[solids], scene_state.opacities[solids], scene_state.elapsed[solids]
        )
        effects, drawn = self.object_streams.effects, self.object_streams.quads
        self.stage.effects.place(scene_state.shapes[effects], scene_state.opacities[effects], time)
        quads = self._drawings.cut(scene_state.shapes)[drawn]
        self.stage.compose(quads, scene_state.opacities[drawn], camera.view, camera.projection)

    def picture_at(self, time: float) -> Drawn:
        """The same array may be given again, so it must not be changed."""
        self.advance(time, wait=True, jumped=True)
        return self._repeats.picture_of(self.stage)

    def close(self) -> None:
        self.stage.close()
        self.object_streams.close()
        self._drawings.close()
        self.backdrop.close()

    def _show_people(self, tracking: TrackingState | None) -> None:
        from .people import as_drawn  # OpenCV takes a while to import.

        stage, masks = self.stage, {}
        for name in ("people", "over_prints"):
            if tracking and (mask := getattr(tracking.tracked, name)):
                masks[name] = as_drawn(
                    mask, tracking.tracked.lens, stage.size[0] / stage.size[1], stage.warp_zoom
                )
        stage.covers.show(masks, stage.size)

    def _set_looks(self) -> None:
        looks = self._drawings.looks(self.object_streams.looks)
        self.stage.set_looks(looks, self.backdrop.look)
        self._drawings.release()

    def _tell_unchecked(self, notices: list[Mistake]) -> None:
        for notice in (each for each in notices if each not in self._unchecked):
            if self._live:
                self.object_streams.failures.append(notice)
            else:
                print(notice, file=sys.stderr)
        self._unchecked = notices

    def _read_backdrop(self, time: float, wait: bool, jumped: bool) -> TrackingState | None:
        look = self.backdrop.look
        try:
            tracking = self.backdrop.advance(time, wait=wait, jumped=jumped)
        except FileError as error:
            mistake = self.project.document.file_mistake(("background",), error)
            if not self._live:
                raise InputError(mistake) from error
            self.object_streams.failures.append(mistake)
            self.load(replace(self.project, backdrop=None).with_output(size=self.size))
            return None
        if self.backdrop.look is not look:
            self._set_looks()
        return tracking

    def _present(self) -> set[str] | None:
        """The anchors that count as found now, unless tracked footage has that in its events."""
        if not self.project.is_tracked:
            return set(self.project.scene.anchors)
        return self.tracking.present if self.tracking else set()


def _compile_effects(host: Host, project: Project, live: bool) -> list[Mistake]:
    """Before anything changes, so that a shader with a mistake leaves the last picture whole."""
    for item in project.items:
        if item.effect:
            compiled(item.effect, host, item.is_behind)
    return check_effects(project, host, live=live)


def _stage_kind(project: Project) -> dict[str, bool]:
    solids = [item for item in project.items if item.solid or item.effect]
    is_smooth = not all(item.is_head for item in solids)
    return {
        "deep": project.scene.background.transparent,
        "has_solids": bool(solids),
        "is_smooth": is_smooth,
    }
