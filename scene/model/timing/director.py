"""Which objects are showing, and how far each one's clock has run, given what has happened.

The answer is a pure function of the time and of the timestamped events before it. Objects that
nothing tells apart share one clock, and so one decoder.
"""

import bisect
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from scene.model.item import Item
from scene.model.project import Project
from scene.model.schema import Trigger
from scene.model.video.clip import TIME_EPSILON

from .actions import ACTIONS, ActionTarget, Controls
from .events import Event


class ClockKey(NamedTuple):
    anchor: str | None
    controls: frozenset[str]  # the items, itself or above it, that triggers can act on


class ClockStates(NamedTuple):
    """By clock."""

    elapsed: list[float]
    running: list[bool]
    showing: list[bool]


class _Delayed(NamedTuple):
    time: float
    source: Item
    trigger: Trigger


@dataclass
class _State(Controls):
    time: float = 0.0  # at which the clocks read `elapsed`
    present: set[str] = field(default_factory=set)
    ever_found: set[str] = field(default_factory=set)
    done: int = 0  # events
    delayed: list[_Delayed] = field(default_factory=list)  # in time order


class Director:
    def __init__(self, project: Project) -> None:
        self._project = project
        items = project.items
        controlled = {item.name for item in items if not (item.spec.visible and item.spec.autoplay)}
        for item in items:
            controlled.update(*(project.targets(item, each.target) for each in item.spec.triggers))
        keys: list[ClockKey] = []
        for item in items:
            above = keys[item.parent].controls if item.parent is not None else frozenset[str]()
            keys.append(ClockKey(item.anchor, above | {item.name} & controlled))
        self.clocks = list(dict.fromkeys(keys))
        numbers = {key: number for number, key in enumerate(self.clocks)}
        self.clock_of = [numbers[key] for key in keys]
        self._sound_ends = {
            item.name: (self.clock_of[number], item.sound.playback.first_end)
            for number, item in enumerate(items)
            if item.sound and not item.visual and item.sound.playback.loop_from is None
        }
        self._end_watchers = [
            (number, playback)
            for number, item in enumerate(items)
            if any(each.when == "end" for each in item.spec.triggers)
            and (playback := item.playback)
        ]
        self._state = self._start()
        self._last_event: Event | None = None

    def at(self, time: float, events: Sequence[Event]) -> ClockStates:
        """`events` are in time order."""
        state = self._state
        is_same_past = state.done <= len(events) and (
            not state.done or events[state.done - 1] is self._last_event
        )
        if time + TIME_EPSILON < state.time or not is_same_past:
            state = self._state = self._start()
        while (change := self._next_change(events)) <= time + TIME_EPSILON:
            self._happen(change, events)
        running = [self._is_running(number) for number in range(len(self.clocks))]
        passed = max(time - state.time, 0)
        elapsed = [
            before + passed * runs for before, runs in zip(state.elapsed, running, strict=True)
        ]
        return ClockStates(elapsed, running, [self._is_showing(key) for key in self.clocks])

    def spans(
        self, start: float, end: float, events: Sequence[Event]
    ) -> Iterator[tuple[float, float, ClockStates]]:
        """The stretches between changes, each with its cues at its start."""
        while start < end:
            clock_states = self.at(start, events)
            until = min(self._next_change(events), end)
            yield start, until, clock_states
            start = until

    @property
    def present(self) -> set[str]:
        """The anchors that counted as found at the last time asked about."""
        return self._state.present

    def _start(self) -> _State:
        items = self._project.items
        waiting = {item.name for item in items if not item.spec.autoplay}
        paused = {number for number, key in enumerate(self.clocks) if key.controls & waiting}
        hidden = {item.name for item in items if not item.spec.visible}
        return _State([0.0] * len(self.clocks), paused, hidden)

    def _is_showing(self, key: ClockKey) -> bool:
        state = self._state
        if key.controls & state.hidden:
            return False
        if key.anchor is None or key.anchor in state.present:
            return True
        return (
            key.anchor in state.ever_found
            and not self._project.scene.anchors[key.anchor].hide_when_lost
        )

    def _is_running(self, number: int) -> bool:
        state, key = self._state, self.clocks[number]
        if number in state.paused or key.controls & state.hidden:
            return False
        if key.anchor is None or key.anchor in state.present:
            return True
        anchor = self._project.scene.anchors[key.anchor]
        return not (anchor.pause_when_lost if key.anchor in state.ever_found else anchor.wait)

    def _ends(self) -> Iterator[tuple[float, int]]:
        """When each clip that is waited for will next reach its end."""
        state = self._state
        for number, playback in self._end_watchers:
            if self._is_running(clock := self.clock_of[number]):
                yield (
                    state.time + playback.next_end(state.elapsed[clock]) - state.elapsed[clock],
                    number,
                )

    def _next_change(self, events: Sequence[Event]) -> float:
        state = self._state
        event = events[state.done].time if state.done < len(events) else math.inf
        delayed = state.delayed[0].time if state.delayed else math.inf
        return min(event, delayed, *(at for at, _ in self._ends()))

    def _happen(self, time: float, events: Sequence[Event]) -> None:
        state, items = self._state, self._project.items
        ended = [number for at, number in self._ends() if at <= time + TIME_EPSILON]
        for number in range(len(self.clocks)):
            state.elapsed[number] += max(time - state.time, 0) * self._is_running(number)
        state.time = max(time, state.time)
        if ended:
            self._trigger("end", ended)
            return
        if state.delayed and state.delayed[0].time <= time + TIME_EPSILON:
            self._act(*state.delayed.pop(0)[1:])
            return
        _, kind, subject = self._last_event = events[state.done]
        state.done += 1
        if kind == "tap":
            tapped = next((at for at, item in enumerate(items) if item.name == subject), None)
            self._trigger("tap", list(self._project.lineage(tapped)))
        elif kind not in ("found", "lost"):
            self._trigger(kind, [at for at, item in enumerate(items) if item.anchor == subject])
        elif subject in self._project.scene.anchors and (kind == "found") != (
            subject in state.present
        ):
            state.present ^= {subject}
            if (
                kind == "found"
                and subject in state.ever_found
                and self._project.scene.anchors[subject].replay
            ):
                for number, key in enumerate(self.clocks):
                    state.elapsed[number] *= key.anchor != subject
            state.ever_found.add(subject)
            self._trigger(kind, [at for at, item in enumerate(items) if item.anchor == subject])

    def _trigger(self, kind: str, sources: list[int]) -> None:
        for item in (self._project.items[number] for number in sources):
            for trigger in (each for each in item.spec.triggers if each.when == kind):
                if not trigger.delay:
                    self._act(item, trigger)
                    continue
                delayed, due = self._state.delayed, self._state.time + trigger.delay
                place = bisect.bisect(delayed, due + TIME_EPSILON, key=lambda each: each.time)
                delayed.insert(place, _Delayed(due, item, trigger))

    def _act(self, source: Item, trigger: Trigger) -> None:
        for name in self._project.targets(source, trigger.target):
            clocks = {at for at, key in enumerate(self.clocks) if name in key.controls}
            clock, end = self._sound_ends.get(name, (0, math.inf))
            for action, arguments in trigger.actions:
                is_spent = self._state.elapsed[clock] + 10 * TIME_EPSILON >= end
                ACTIONS[action].run(self._state, ActionTarget(name, clocks, is_spent), arguments)
