"""Finds where a render's scripted taps land, so that they can be marked, and tells of those that miss."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from scene.model.errors import Mistake
from scene.model.geometry.transforms import Floats
from scene.model.picking import ScreenCamera, pick
from scene.model.project import Project
from scene.model.screen import screen_matrices
from scene.model.timing.events import Event
from scene.model.timing.timeline import SceneState
from scene.model.video.alpha_layout import Rect

from .camera import FrameCamera

# A finger comes down before its tap counts, so the mark is seen on a button that the tap then hides.
_PRESS_SECONDS, _FADE_SECONDS = 0.25, 0.45
_CELLS = 13  # A tap is tried at this many spots across an object, and as many down.
_NEIGHBOURS = (1, 0), (-1, 0), (0, 1), (0, -1)

# This gives the alpha of an item's current frame at a UV, by the item's number.
AlphaOf = Callable[[int], Callable[[float, float], float]]


class _Spot(NamedTuple):
    number: int  # the item's
    point: Floats  # in its unit quad or box, so that it moves with the item


class ScriptedTaps:
    """Each tap's spot depends only on the scene at that tap's time, so every range of a render agrees."""

    def __init__(self, project: Project) -> None:
        self._project, self._taps = project, project.scripted_taps()
        self._is_shown = project.scene.output.show_taps
        self._spots: dict[Event, _Spot | None] = {}

    def unplaced(self, time: float) -> list[Event]:
        """Returns the taps that the frame at `time` is near, and that `place` has not been given."""
        lead, lag = _PRESS_SECONDS * self._is_shown, max(_FADE_SECONDS, 1 / self._project.fps)
        near = (tap for tap in self._taps if -lead <= time - tap.time < lag)
        return [tap for tap in near if tap not in self._spots]

    def place(
        self, tap: Event, state: SceneState, camera: FrameCamera, aspect: float, alpha_of: AlphaOf
    ) -> None:
        """Finds a spot at which a real tap would reach its object, given the scene just before it."""
        project, alpha_of = self._project, cache(alpha_of)
        target = next((at for at, it in enumerate(project.items) if it.name == tap.subject), -1)
        eye = ScreenCamera(camera.view, camera.projection, Rect(0, 0, aspect, 1))

        def spots_on(number: int) -> Iterator[tuple[_Spot, bool]]:
            """Yields the spots that take a tap, from the middle out, and whether those round each do."""

            own = eye.seeing(project.items[number])

            def point(x: int, y: int) -> Floats:
                return np.array([x / _CELLS, y / _CELLS, 0, 1])

            @cache
            def is_hit(x: int, y: int) -> bool:
                place = (state.shapes[number] @ point(x, y))[:3]
                across, down = own.to_screen(place)
                if not (own.depth(place) > 0 and 0 < across < aspect and 0 < down < 1):
                    return False
                hit = pick(project, state, eye, (across, down), lambda n, u, v: alpha_of(n)(u, v))
                return target in project.lineage(hit)

            steps = range(-(_CELLS // 2), _CELLS // 2 + 1)
            for _, x, y in sorted((x * x + y * y, x, y) for x in steps for y in steps):
                if is_hit(x, y):
                    is_inside = all(is_hit(x + right, y + up) for right, up in _NEIGHBOURS)
                    yield _Spot(number, point(x, y)), is_inside

        self._spots[tap] = None
        for number, item in enumerate(project.items):
            is_seen = item.visual and not item.helper and state.opacities[number]
            for spot, is_inside in (
                spots_on(number) if is_seen and target in project.lineage(number) else ()
            ):
                if is_inside or not self._spots[tap]:
                    self._spots[tap] = spot
                if is_inside:
                    return

    def marks(
        self, time: float, state: SceneState, camera: FrameCamera, aspect: float
    ) -> Floats | None:
        """Returns the marks at `time`, as `TouchDrawer` takes them."""
        rows = []
        for tap, spot in self._spots.items() if self._is_shown else ():
            since = time - tap.time
            if not spot or not -_PRESS_SECONDS < since < _FADE_SECONDS:
                continue
            view, projection, lens = camera.view, camera.projection, camera.lens
            if self._project.items[spot.number].screen:
                (view, projection), lens = screen_matrices(aspect), None
            seen = view @ state.shapes[spot.number] @ spot.point
            if seen[2] < 0:
                clip = projection @ seen
                share = clip[:2] / clip[3] * (0.5, -0.5) + 0.5
                share = lens.project(seen) / lens.size if lens else share
                rows.append(
                    (*share, min(1 + since / _PRESS_SECONDS, 1), max(since / _FADE_SECONDS, 0))
                )
        return np.array(rows) if rows else None

    def notices(self) -> list[Mistake]:
        """Returns a notice for each tap so far that no visitor could have made."""
        times = [tap.time for tap in self._project.scene.taps]
        message = (
            "at {0.time:g} s, {0.subject} is hidden, covered or out of the picture, so nobody could "
            "tap it; it is tapped all the same, but choose a time at which it shows"
        )
        return [
            self._project.document.mistake(("taps", times.index(tap.time)), message.format(tap))
            for tap, spot in self._spots.items()
            if not spot
        ]
