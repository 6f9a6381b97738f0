"""The table of what can fire a trigger. `export/templates/conditions.js` has the exported rows.

The schema, the checks, the editor, the director and the exports all follow from this table.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from scene.model.video.clip import TIME_EPSILON

from .playback import Playback
from .state import DirectorState, Plan, Rule

ANY_ANCHOR = "any"


class TriggerSource(NamedTuple):
    """A trigger and the item that has it, as plain values, since the schema imports this module."""

    name: str
    playback: Playback | None
    start: float  # when it appears, on its clock
    until: float  # when an `end` makes it vanish, or infinity
    keys: Mapping[str, Any]  # the trigger's


class Condition(NamedTuple):
    """One value of a trigger's `when`. An event of its name fires it, or else its `wait` does.

    If it needs an anchor, the event names one, and reaches every item on it. Otherwise the event
    names an item, and reaches that item and then each of its ancestors.
    """

    anchor: str | None = None
    """The key of the kind of anchor that the object must be on, or ANY_ANCHOR."""
    needs_end: bool = False
    """Whether the object must have a clip, a sound or an `end`."""
    is_guard: bool = False
    """Whether the trigger's `if` is what fires it, rather than a check as it acts."""
    is_once_a_run: bool = False
    """Whether it fires again only after its clock has been rewound. Its `wait` then counts the trigger's
    delay, so that a pause stops a timer, and a restart does not start a second one."""
    accept: Callable[[DirectorState, Plan, str], bool] | None = None
    """Records an event's subject in the state, and returns whether the event is news."""
    wait: Callable[[DirectorState, Rule], float] | None = None
    """Returns the seconds until the condition holds if nothing else changes: 0 if it holds
    already, and infinity for never. The rule fires once each time that it comes to hold."""
    prepare: Callable[[TriggerSource], Any] | None = None
    """Returns the plain values that `wait` finds in `Rule.settings`."""
    is_exported: bool = False
    """Whether conditions.js has the row. An export lists any other as not carried over."""

    def unmet_need(self, anchor_kind: str | None, *, has_end: bool) -> str | None:
        """Returns a message on what an object on that kind of anchor lacks, or None."""
        if self.anchor and (anchor_kind is None or self.anchor not in (ANY_ANCHOR, anchor_kind)):
            kind = "an" if self.anchor == ANY_ANCHOR else f"a {self.anchor}"
            return f"needs {kind} anchor; put the object on one"
        if self.needs_end and not has_end:
            return "needs a clip; put the trigger on the video or audio object, or give this one an end"
        return None


def _find(state: DirectorState, plan: Plan, anchor: str) -> bool:
    if anchor in state.present or anchor not in plan.anchors:
        return False
    if anchor in state.ever_found and plan.anchors[anchor].replay:
        for clock, key in enumerate(plan.clocks):
            if key.anchor == anchor:
                state.rewind(clock)
    state.present.add(anchor)
    state.ever_found.add(anchor)
    return True


def _lose(state: DirectorState, _plan: Plan, anchor: str) -> bool:
    was_present = anchor in state.present
    state.present.discard(anchor)
    return was_present


def _until_start(state: DirectorState, rule: Rule) -> float:
    left: float = rule.settings - state.elapsed[rule.clock]
    return max(left, 0) if state.running[rule.clock] else math.inf


def _ends(source: TriggerSource) -> tuple[float, float | None, float | None]:
    """Returns the first end, the length of each later pass if there are any, and the last end if there is one."""
    playback, last = source.playback, source.until if source.until < math.inf else None
    if not playback or source.until <= playback.first_end:
        return source.until, None, last
    return playback.first_end, None if playback.loop_from is None else playback.period, last


def _until_end(state: DirectorState, rule: Rule) -> float:
    """Returns the seconds until the next end of a pass. One that is just over does not count."""
    first_end, period, last = rule.settings
    past: float = state.elapsed[rule.clock] - first_end
    if not state.running[rule.clock]:
        return math.inf
    if past + 10 * TIME_EPSILON < 0:
        return -past
    left = math.inf if last is None else last - first_end - past
    if period is None or left <= 10 * TIME_EPSILON:
        return math.inf
    return float(min((math.floor((past + 10 * TIME_EPSILON) / period) + 1) * period - past, left))


def _until_reached(state: DirectorState, rule: Rule) -> float:
    return 0 if state.holds(rule.settings) else math.inf


CONDITIONS = {
    "found": Condition(ANY_ANCHOR, accept=_find, is_exported=True),
    "lost": Condition(ANY_ANCHOR, accept=_lose, is_exported=True),
    "tap": Condition(is_exported=True),
    "start": Condition(
        is_once_a_run=True,
        wait=_until_start,
        prepare=lambda source: source.start + source.keys["delay"],
        is_exported=True,
    ),
    "end": Condition(needs_end=True, wait=_until_end, prepare=_ends, is_exported=True),
    "reached": Condition(is_guard=True, wait=_until_reached, is_exported=True),
    "mouth-open": Condition("face", is_exported=True),
    "pinch": Condition("hand", is_exported=True),
}
