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
    keys: Mapping[str, Any]  # the trigger's


class Condition(NamedTuple):
    """One value of a trigger's `when`. An event of its name fires it, or else its `wait` does.

    If it needs an anchor, the event names one, and reaches every item on it. Otherwise the event
    names an item, and reaches that item and then each of its ancestors.
    """

    anchor: str | None = None
    """The key of the kind of anchor that the object must be on, or ANY_ANCHOR."""
    needs_clip: bool = False
    """Whether the object must have a clip or a sound."""
    accept: Callable[[DirectorState, Plan, str], bool] | None = None
    """Records an event's subject in the state, and returns whether the event is news."""
    wait: Callable[[DirectorState, Rule], float] | None = None
    """Returns the seconds until the condition holds if nothing else changes: 0 if it holds
    already, and infinity for never. The rule fires once each time that it comes to hold."""
    prepare: Callable[[TriggerSource], Any] | None = None
    """Returns the plain values that `wait` finds in `Rule.settings`."""
    is_exported: bool = False
    """Whether conditions.js has the row. An export lists any other as not carried over."""

    def unmet_need(self, anchor_kind: str | None, *, has_clip: bool) -> str | None:
        """Returns a message on what an object on that kind of anchor lacks, or None."""
        if self.anchor and (anchor_kind is None or self.anchor not in (ANY_ANCHOR, anchor_kind)):
            kind = "an" if self.anchor == ANY_ANCHOR else f"a {self.anchor}"
            return f"needs {kind} anchor; put the object on one"
        if self.needs_clip and not has_clip:
            return "needs a clip; put the trigger on the video or audio object"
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


def _clip_ends(source: TriggerSource) -> tuple[float, float | None]:
    """Returns the end of the clip's first pass, and the length of each later one if it loops."""
    playback = source.playback
    assert playback
    return playback.first_end, None if playback.loop_from is None else playback.period


def _until_end(state: DirectorState, rule: Rule) -> float:
    """Returns the seconds until the next end of a pass. One that is just over does not count."""
    first_end, period = rule.settings
    past: float = state.elapsed[rule.clock] - first_end
    if not state.running[rule.clock]:
        return math.inf
    if past + 10 * TIME_EPSILON < 0:
        return -past
    if period is None:
        return math.inf
    return float((math.floor((past + 10 * TIME_EPSILON) / period) + 1) * period - past)


CONDITIONS = {
    "found": Condition(ANY_ANCHOR, accept=_find, is_exported=True),
    "lost": Condition(ANY_ANCHOR, accept=_lose, is_exported=True),
    "tap": Condition(is_exported=True),
    "end": Condition(needs_clip=True, wait=_until_end, prepare=_clip_ends, is_exported=True),
    "mouth-open": Condition("face", is_exported=True),
    "pinch": Condition("hand", is_exported=True),
}
