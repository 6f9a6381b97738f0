"""The edits of a trigger. Each also sets the keys that its new value needs, and drops those that it cannot have."""

import re
from typing import Any

from scene.model.project import Project
from scene.model.schema import Trigger
from scene.model.schema.counters import Guard
from scene.model.source.document import Location
from scene.model.source.operations import Change
from scene.model.timing.conditions import CONDITIONS

from . import changes, counters

# These are the forms of an `if`, each with the keys that it has.
COMPARISONS = {
    "at least": ("at_least",),
    "at most": ("at_most",),
    "exactly": ("at_least", "at_most"),
    "between": ("at_least", "at_most"),
}


def whole_address(typed: str | None) -> str | None:
    """Returns a typed address with https:// or mailto: added if it has no scheme."""
    if not typed or re.match(r"\s*[a-zA-Z]+:(?!\d+(/|$))|\s*tel:", typed):
        return typed
    return ("mailto:" if "@" in typed and "/" not in typed else "https://") + typed.strip()


def with_actions(project: Project, here: Location, trigger: Trigger, actions: list[str]) -> Change:
    new = trigger.model_copy(update={"do": actions})
    change: Change = []
    values: dict[str, Any] = {"do": changes.one_or_list(actions), "url": None}
    if "open" in actions:
        values |= {"url": trigger.url or "https://example.com", "when": "tap", "delay": None}
    if not new.changes("counter"):
        values["counter"] = None
    elif not trigger.counter:
        change, values["counter"] = counters.first(project)
    if not new.changes("target"):
        values["target"] = None
    if "add" not in actions:
        values["amount"] = None
    values["value"] = (trigger.value or 0) if "set" in actions else None
    return change + changes.settings(here, values)


def with_condition(project: Project, here: Location, trigger: Trigger, when: str) -> Change:
    change: Change = [((*here, "when"), when)]
    if CONDITIONS[when].is_guard and not trigger.guard:
        change += guarded(project, here, trigger)
    if when == "start" and "restart" in trigger.do and not (trigger.delay or trigger.target):
        change.append(((*here, "delay"), 1))  # It would restart without end.
    return change


def guarded(project: Project, here: Location, trigger: Trigger) -> Change:
    """Returns the change that gives a trigger an `if`, on its own counter or else the first."""
    change, name = counters.first(project)
    return [*change, ((*here, "if"), {"counter": trigger.counter or name, "at_least": 1})]


def comparison(guard: Guard) -> str:
    """Returns the key of COMPARISONS that an `if` has the form of."""
    if guard.at_least is None or guard.at_most is None:
        return "at most" if guard.at_least is None else "at least"
    return "exactly" if guard.at_least == guard.at_most else "between"


def compared(here: Location, form: str, number: int) -> Change:
    """Returns the change that gives an `if` one of the COMPARISONS, to a number."""
    values = dict.fromkeys(("at_least", "at_most")) | dict.fromkeys(COMPARISONS[form], number)
    return changes.settings(
        (*here, "if"), values | ({"at_most": number + 1} if form == "between" else {})
    )
