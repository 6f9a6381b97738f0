"""Keys and clicks, handed out in order and each where it happened, however long a tick takes."""

import math
import sys
import time
from collections import deque
from itertools import pairwise
from typing import Any, NamedTuple

from panda3d import core

CLICKS = ("mouse1", "mouse2", "mouse3")
# Panda3D's wheel events have no amount, and a trackpad sends a hundred a second. So each counts by
# the time since the last, and is a whole notch only after this long.
_NOTCH_SECONDS = 0.12
_MODIFIERS = ("shift", "control", "alt", "meta")


class Button(NamedTuple):
    """A press or release of a key or mouse button, by Panda3D's name for it."""

    name: str
    down: bool
    held: frozenset[str]
    repeat: bool = False
    amount: float = 1.0  # the fraction of a wheel's notch

    @property
    def chord(self) -> str:
        """The button's name with its modifiers, such as control+shift+z. Command counts as Control."""
        held = {"control": self.held & {"control", "meta"}, "shift": self.held & {"shift"}}
        return "+".join([*(name for name, is_held in held.items() if is_held), self.name])

    @property
    def is_mouse(self) -> bool:
        return self.name.startswith(("mouse", "wheel"))


# A string is a typed character.
InputEvent = Button | str


class _Pointer(NamedTuple):
    """The pointer's position in points, and whether it is inside the window."""

    point: tuple[float, float] = (0, 0)
    is_inside: bool = False


class _QueuedEvent(NamedTuple):
    """An input event, with the pointer and the held buttons at its time."""

    event: InputEvent
    place: _Pointer
    held: frozenset[str]


class Controls:
    """The queue of the window's input.

    `pointer` and `held` are as they were at the events that `take` last returned.
    """

    def __init__(self, device: core.InputDevice) -> None:
        self.held: frozenset[str] = frozenset()
        self._device: Any = device
        self._device.enable_pointer_events()
        self._place = self._latest = _Pointer()
        self._down: frozenset[str] = frozenset()
        self._scrolled_at = -math.inf
        self._waiting: deque[_QueuedEvent] = deque()
        self._clicks: list[tuple[int, int]] = []

    @property
    def pointer(self) -> tuple[float, float]:
        return self._place.point

    @property
    def is_inside(self) -> bool:
        return self._place.is_inside

    def read(self, scale: float = 1) -> None:
        """Moves new input from the device into the queue. `scale` is pixels for each point.

        Call this before Panda3D's own tasks, which would empty the device.
        """
        moves = self._device.get_pointer_events()
        trail = [self._latest]
        for at in range(moves.get_num_events()):
            point = moves.get_xpos(at) / scale, moves.get_ypos(at) / scale
            trail.append(_Pointer(point, moves.get_in_window(at)))
        self._latest = trail[-1]
        noted = [
            (event, self._down)
            for raw in self._device.get_button_events().events
            if (event := self._convert(raw))
        ]
        if sys.platform == "win32":
            marks = [_Pointer((x / scale, y / scale), True) for x, y in self._clicks]
            self._clicks.clear()
        else:
            marks = [place for before, place in pairwise(trail) if place == before]
        places = _pointers_at([event for event, _ in noted], marks, self._latest)
        for (event, held), place in zip(noted, places, strict=True):
            self._waiting.append(_QueuedEvent(event, place, held))

    def note_click(self, x: int, y: int) -> None:
        """Records the pixel of a press or release. Only Windows reports that."""
        self._clicks.append((x, y))

    def release_all(self) -> None:
        """Forgets the held buttons when the focus is lost, since their releases go to another window."""
        self._down = frozenset()

    def take(self, *, is_busy: bool = False) -> list[InputEvent]:
        """Returns the events for one tick.

        They hold one press at most, so that the next meets what this one has changed. While the
        editor `is_busy` with earlier input, there are none.
        """
        if not self._waiting:
            self._place, self.held = self._latest, self._down
            return []
        before, (first, self._place, self.held) = self._place, self._waiting[0]
        if _is_click(first):
            # The pointer arrives a tick ahead, to hover or to finish its drag.
            return [] if is_busy or before != self._place else [self._waiting.popleft().event]
        events: list[InputEvent] = []
        while self._waiting and not is_busy and not _is_click(self._waiting[0].event):
            events.append(self._waiting.popleft().event)
            if _is_key_press(events[-1]):
                break
        return events

    def _convert(self, raw: Any) -> InputEvent | None:
        """Returns our form of one of Panda3D's events, and keeps track of the held buttons."""
        if raw.type == raw.T_keystroke:
            return chr(raw.keycode)
        if raw.type not in (raw.T_down, raw.T_up):
            return None
        name, down = raw.button.name, raw.type == raw.T_down
        repeat = down and name in self._down
        self._down = self._down | {name} if down else self._down - {name}
        amount = 1.0
        if down and name in ("wheel_up", "wheel_down"):
            before, self._scrolled_at = self._scrolled_at, time.perf_counter()
            amount = min((self._scrolled_at - before) / _NOTCH_SECONDS, 1)
        return Button(name, down, self._down, repeat, amount)


def _is_click(event: InputEvent) -> bool:
    return isinstance(event, Button) and event.name in CLICKS


def _is_key_press(event: InputEvent) -> bool:
    if isinstance(event, str) or event.is_mouse or event.name.endswith(_MODIFIERS):
        return False
    return event.down and not event.repeat


def _pointers_at(events: list[InputEvent], marks: list[_Pointer], last: _Pointer) -> list[_Pointer]:
    """Returns where the pointer was at each event.

    Panda3D lists events and moves apart, with no usable times. But on X11 it notes the pointer
    again as it handles an event, so the trail stands still there, which gives a mark. Marks are
    matched from the end: a stray one, as from entering the window, can then only make a place
    later.
    """
    place, places = last, []
    for event in reversed(events):
        for _ in range(min(_marks_left_by(event), len(marks))):
            place = marks.pop()
        places.append(place)
    return places[::-1]


def _marks_left_by(event: InputEvent) -> int:
    """Returns how many marks an event leaves on this system. See `_pointers_at`."""
    system: str = sys.platform
    if isinstance(event, str) or system == "darwin":
        return 0
    if system == "win32":
        return int(_is_click(event))
    if event.name in _MODIFIERS:  # X11 sends a modifier along with its left or right key.
        return 0
    return 2 if event.down and not event.is_mouse else 1
