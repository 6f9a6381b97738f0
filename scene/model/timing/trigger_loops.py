"""Finds triggers that would set each other off without end, by running the director on them.

A graph of which trigger may fire which would also refuse chains that do end, such as a carry from
one counter to the next.
"""

from collections import defaultdict
from collections.abc import Iterator

from scene.model.errors import Mistake
from scene.model.project import Project
from scene.model.schema import Trigger
from scene.model.source.document import Location

from .conditions import CONDITIONS
from .director import StateMachine
from .plan import make_plan
from .state import MAX_COUNT, Plan, Rule

# A clip's own length paces `when: end`, so only these can run away.
_UNPACED = ("start", "reached")
_REARMING = {"add", "set", "restart", "play", "toggle"}
# A loop is followed for this many turns, and refused if the later half came faster than a timer needs.
_TURNS = 60
_SHORTEST_TURN = 0.0099
_MOST_NAMED = 4


class _RunawayError(Exception):
    """Stops a trial, once one rule has had all its turns."""


class _Trial(StateMachine):
    """Runs a plan with every anchor found and everything showing, and notes when each rule acts."""

    def __init__(self, plan: Plan, counters: dict[str, int]) -> None:
        super().__init__(plan._replace(paused=set(), hidden=set()))
        self.state.counters |= counters
        self.state.present |= plan.anchors.keys()
        self._settle()
        self._times: dict[int, list[float]] = defaultdict(list)  # by the rule's identity

    def runaways(self) -> list[int]:
        """Returns the numbers of the rules that keep acting faster than a timer."""
        try:
            while (change := self.next_change()) < float("inf"):
                self.advance(change)
        except _RunawayError:
            pass
        later = [self._times[id(rule)][-_TURNS // 2 :] for rule in self.plan.rules]
        return [
            number
            for number, times in enumerate(later)
            if len(times) == _TURNS // 2
            and times[-1] - times[0] < _SHORTEST_TURN * (len(times) - 1)
            and self.plan.rules[number].when in _UNPACED
        ]

    def _act(self, rule: Rule) -> None:
        self._times[id(rule)].append(self.state.time)
        if len(self._times[id(rule)]) > _TURNS:
            raise _RunawayError
        super()._act(rule)


def endless_triggers(project: Project) -> list[Mistake]:
    """Returns a mistake at each trigger of the first endless loop, if there is one."""
    triggers = (each for item in project.items for each in item.spec.triggers)
    if not any(each.when in _UNPACED and _may_loop(each) for each in triggers):
        return []
    places: list[Location | None] = []

    def is_kept(number: int, trigger: Trigger) -> bool:
        item = project.items[number]
        if is_polled := bool(CONDITIONS[trigger.when].wait and not trigger.once):
            at = next(at for at, each in enumerate(item.spec.triggers) if each is trigger)
            places.append((*item.location, "triggers", at) if _may_loop(trigger) else None)
        return is_polled

    plan, _ = make_plan(project, is_kept)
    for counters in _starts(plan, places):
        runaways = [place for at in _Trial(plan, counters).runaways() if (place := places[at])]
        if runaways:
            message = (
                "this trigger would be set off without end, by itself or by those that it sets off; "
                "add once: true or a delay of at least 0.01, or change what it does"
            )
            return [project.document.mistake(at, message) for at in runaways[:_MOST_NAMED]]
    return []


def _may_loop(trigger: Trigger) -> bool:
    return not trigger.once and not _REARMING.isdisjoint(trigger.do)


def _starts(plan: Plan, places: list[Location | None]) -> Iterator[dict[str, int]]:
    """Yields the counters to try: as they are at first, and with one at each end of each goal."""
    yield {}
    goals = (
        rule.settings
        for rule, place in zip(plan.rules, places, strict=True)
        if place and CONDITIONS[rule.when].is_guard
    )
    ends = {(name, end) for name, *ends in goals for end in ends if abs(end) < MAX_COUNT}
    yield from ({name: end} for name, end in sorted(ends))
