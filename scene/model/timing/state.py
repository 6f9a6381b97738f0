"""The records that the director runs on: a plan that is fixed, and a state that changes.

The plan is plain data, so an export ships it to `director.js`, which declares the same records.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

MAX_COUNT = 999_999_999  # A counter stops here, either way.


class ClockKey(NamedTuple):
    """The things that can stop or rewind a clock. Items with equal keys share one clock."""

    anchor: str | None
    controls: frozenset[str]  # the names of the items, itself or above it, that triggers can act on


class AnchorRules(NamedTuple):
    """The settings of an anchor that affect the clocks on it."""

    wait: bool
    replay: bool
    pause_when_lost: bool
    hide_when_lost: bool


class ActionTarget(NamedTuple):
    """The item or the counter that an action changes."""

    name: str
    clocks: list[int]  # an item's own clock, and those of the items below it
    sound_end: tuple[int, float] | None  # the clock and the end of a lone sound that plays once


class Action(NamedTuple):
    """One entry of a trigger's `do`, on one target."""

    name: str  # a key of ACTIONS
    target: ActionTarget
    arguments: Mapping[str, Any]


class CounterRange(NamedTuple):
    """A trigger's `if`."""

    counter: str
    low: int
    high: int


class Rule(NamedTuple):
    """One trigger of one item, with its names resolved."""

    when: str  # a key of CONDITIONS
    clock: int  # the clock of the item that has the trigger
    settings: Any  # the result of its condition's `prepare`
    delay: float
    actions: list[Action]
    guard: CounterRange | None
    once: str | None  # If it acts only once, this names it alike in each version of the scene.


class Plan(NamedTuple):
    """All that the director needs to know of a scene."""

    clocks: list[ClockKey]
    anchors: dict[str, AnchorRules]
    paused: set[int]  # the clocks that start paused
    hidden: set[str]  # the items that start hidden
    rules: list[Rule]
    listeners: dict[str, list[int]]  # the rules that an event fires, by "KIND SUBJECT"
    polled: list[int]  # the rules whose conditions have a `wait`
    counters: list[tuple[str, int]]  # the name of each, and its value at first


@dataclass
class DirectorState:
    """The director's state at its latest change. Each list but `delayed` has an entry for each clock."""

    elapsed: list[float]
    restarts: list[int]
    paused: set[int]  # clocks
    hidden: set[str]  # items' names
    counters: dict[str, int]
    time: float = 0.0  # the scene's time at which the clocks read `elapsed`
    running: list[bool] = field(default_factory=list)
    showing: list[bool] = field(default_factory=list)
    present: set[str] = field(default_factory=set)  # anchors' names
    ever_found: set[str] = field(default_factory=set)
    delayed: list[tuple[float, Rule]] = field(default_factory=list)  # sorted by their due times
    # The polled rules that have fired and still hold, each with the restarts of its clock by then.
    met: dict[int, int] = field(default_factory=dict)
    spent: set[str] = field(default_factory=set)  # the `once` of each rule that has acted
    link: str | None = None  # the address that the last event opens

    def rewind(self, clock: int) -> None:
        self.elapsed[clock] = 0.0
        self.restarts[clock] += 1

    def holds(self, guard: CounterRange | None) -> bool:
        return not guard or guard.low <= self.counters[guard.counter] <= guard.high
