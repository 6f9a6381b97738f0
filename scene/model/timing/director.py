"""Decides which objects are showing, and how far each one's clock has run.

`StateMachine` moves forward from one change to the next, and `export/templates/director.js` is its
twin, name for name. `Director` makes it a pure function of the time and of the timestamped events
before it, by starting again when it is asked about another past. Objects that nothing tells apart
share one clock, and so one decoder.
"""

import bisect
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from types import MappingProxyType
from typing import NamedTuple

from scene.model.project import Project
from scene.model.video.clip import TIME_EPSILON

from .actions import ACTIONS
from .conditions import CONDITIONS
from .events import Event
from .plan import make_plan
from .state import ClockKey, DirectorState, Plan, Rule

# Loading refuses the loops that it finds. These limits keep any other from hanging a phone.
MOST_ROUNDS = 1000  # of polled rules that fire each other at one moment
MOST_DELAYED = 10_000


class ClockStates(NamedTuple):
    """The clocks and the counters at one moment. Each list has an entry for each clock."""

    elapsed: list[float]
    running: list[bool]
    showing: list[bool]
    counters: Mapping[str, int] = MappingProxyType({})


class StateMachine:
    """Runs a plan forward in time. It keeps no past."""

    def __init__(self, plan: Plan) -> None:
        count = len(plan.clocks)
        self.plan = plan
        self.state = DirectorState(
            [0.0] * count, [0] * count, set(plan.paused), set(plan.hidden), dict(plan.counters)
        )
        self._settle()

    def advance(self, time: float) -> None:
        """Makes each change that is due by `time` at its own moment, so that no time is lost."""
        state, rounds = self.state, 0
        while (change := self.next_change()) <= time + TIME_EPSILON:
            due = [number for at, number in self._due_times() if at <= change + TIME_EPSILON]
            rounds = bool(due) + rounds * (change <= state.time + TIME_EPSILON)
            self._run_clocks(change)
            if due:
                state.met |= {n: state.restarts[self.plan.rules[n].clock] for n in due}
                self._fire(due if rounds <= MOST_ROUNDS else [])
            else:
                self._act(state.delayed.pop(0)[1])
            self._settle()

    def handle(self, event: Event) -> None:
        """Advances to an event, and fires the rules that listen for it."""
        time, kind, subject = event
        self.advance(time)
        self._run_clocks(time)
        self.state.link = None
        accept = CONDITIONS[kind].accept
        if not accept or accept(self.state, self.plan, subject):
            self._fire(self.plan.listeners.get(f"{kind} {subject}", []))
            self._settle()

    def clock_states(self, time: float) -> ClockStates:
        """Returns the clocks at a time that has been advanced to."""
        state = self.state
        passed = max(time - state.time, 0)
        clocks = zip(state.elapsed, state.running, strict=True)
        elapsed = [before + passed * runs for before, runs in clocks]
        return ClockStates(elapsed, state.running, state.showing, dict(state.counters))

    def next_change(self) -> float:
        """Returns when a polled or delayed rule is next due, unless an event comes first."""
        delayed = self.state.delayed[0][0] if self.state.delayed else math.inf
        return min([delayed, *(at for at, _ in self._due_times())])

    def _due_times(self) -> list[tuple[float, int]]:
        """Returns the time and the number of each polled rule that can fire."""
        state = self.state
        return [(state.time + self._wait(n), n) for n in self.plan.polled if n not in state.met]

    def _wait(self, number: int) -> float:
        rule = self.plan.rules[number]
        wait = CONDITIONS[rule.when].wait
        return wait(self.state, rule) if wait else math.inf

    def _run_clocks(self, time: float) -> None:
        self.state.elapsed = self.clock_states(time).elapsed
        self.state.time = max(time, self.state.time)

    def _fire(self, numbers: list[int]) -> None:
        delayed = self.state.delayed
        for rule in (self.plan.rules[number] for number in numbers):
            if not rule.delay:
                self._act(rule)
            elif len(delayed) < MOST_DELAYED:
                due = self.state.time + rule.delay
                place = bisect.bisect(delayed, due + TIME_EPSILON, key=lambda each: each[0])
                delayed.insert(place, (due, rule))

    def _act(self, rule: Rule) -> None:
        state = self.state
        if rule.once in state.spent or not state.holds(rule.guard):
            return
        if rule.once:
            state.spent.add(rule.once)
        for name, target, arguments in rule.actions:
            ACTIONS[name].run(state, target, arguments)

    def _settle(self) -> None:
        """Works out the parts of the state that follow from the rest, after a change."""
        state, clocks = self.state, self.plan.clocks
        state.running = [self._is_running(key, clock) for clock, key in enumerate(clocks)]
        state.showing = [self._is_showing(key) for key in clocks]
        state.met = {n: run for n, run in state.met.items() if self._is_still_met(n, run)}

    def _is_still_met(self, number: int, restarts: int) -> bool:
        rule = self.plan.rules[number]
        if CONDITIONS[rule.when].is_once_a_run:
            return restarts == self.state.restarts[rule.clock]
        return self._wait(number) <= TIME_EPSILON

    def _is_running(self, key: ClockKey, clock: int) -> bool:
        state = self.state
        if clock in state.paused or key.controls & state.hidden:
            return False
        if key.anchor is None or key.anchor in state.present:
            return True
        anchor = self.plan.anchors[key.anchor]
        return not (anchor.pause_when_lost if key.anchor in state.ever_found else anchor.wait)

    def _is_showing(self, key: ClockKey) -> bool:
        state = self.state
        if key.controls & state.hidden:
            return False
        if key.anchor is None or key.anchor in state.present:
            return True
        return key.anchor in state.ever_found and not self.plan.anchors[key.anchor].hide_when_lost


class Director:
    """Gives the clocks at any time, in any order of asking."""

    def __init__(self, project: Project) -> None:
        plan, self.clock_of = make_plan(project)
        self.clocks = plan.clocks
        self._machine = StateMachine(plan)
        self._handled = 0  # the number of events
        self._last_event: Event | None = None

    def at(self, time: float, events: Sequence[Event]) -> ClockStates:
        """Returns the clocks at `time`. `events` are in time order."""
        is_same_past = self._handled <= len(events) and (
            not self._handled or events[self._handled - 1] is self._last_event
        )
        if time + TIME_EPSILON < self._machine.state.time or not is_same_past:
            self._machine, self._handled = StateMachine(self._machine.plan), 0
        while self._next_event_time(events) <= time + TIME_EPSILON:
            self._last_event = events[self._handled]
            self._machine.handle(self._last_event)
            self._handled += 1
        self._machine.advance(time)
        return self._machine.clock_states(time)

    def spans(
        self, start: float, end: float, events: Sequence[Event]
    ) -> Iterator[tuple[float, float, ClockStates]]:
        """Yields each stretch between two changes: its start, its end and the clocks at its start."""
        while start < end:
            clock_states = self.at(start, events)
            until = min(self._machine.next_change(), self._next_event_time(events), end)
            yield start, until, clock_states
            start = until

    @property
    def present(self) -> set[str]:
        """The anchors that counted as found at the last time asked about."""
        return self._machine.state.present

    @property
    def counters(self) -> Mapping[str, int]:
        """The counters at the last time asked about."""
        return self._machine.state.counters

    def link(self, events: Sequence[Event]) -> str | None:
        """Returns the address that the last of the events opens, if it is a tap on a link."""
        self.at(events[-1].time, events)
        return self._machine.state.link

    @property
    def listened(self) -> Iterable[str]:
        """The events that fire any rule, each as "KIND SUBJECT"."""
        return self._machine.plan.listeners

    def fork(self) -> "Director":
        """Returns a copy as of the last time asked about. It is to be given only later times and events."""
        fork, machine = copy(self), copy(self._machine)
        machine.state = DirectorState(**{key: copy(it) for key, it in vars(machine.state).items()})
        fork._machine, fork._handled = machine, 0
        return fork

    def _next_event_time(self, events: Sequence[Event]) -> float:
        return events[self._handled].time if self._handled < len(events) else math.inf
