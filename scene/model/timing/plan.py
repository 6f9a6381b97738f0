"""Works out once what both directors need of a project: its shared clocks and its rules."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from scene.model.item import Item
from scene.model.project import Project
from scene.model.schema import Scene, Trigger

from .actions import ACTIONS
from .conditions import CONDITIONS, TriggerSource
from .state import MAX_COUNT, Action, ActionTarget, AnchorRules, ClockKey, CounterRange, Plan, Rule


def make_plan(
    project: Project, is_kept: Callable[[int, Trigger], bool] = lambda *_: True
) -> tuple[Plan, list[int]]:
    """Returns the plan, and the number of each item's clock.

    `is_kept` is given an item's number and one of its triggers. The clocks do not depend on it.
    """
    items, anchors = project.items, project.scene.anchors
    keys = _clock_keys(project)
    timers = {
        (number, place): _listening_key(project, item, trigger, keys[number])
        for number, item in enumerate(items)
        for place, trigger in enumerate(item.spec.triggers)
    }
    numbers = {key: number for number, key in enumerate(dict.fromkeys([*keys, *timers.values()]))}
    clock_of = [numbers[key] for key in keys]
    targets = _targets(project, list(numbers), clock_of)
    rules: list[Rule] = []
    copies: Counter[str] = Counter()
    owned: dict[str, dict[int, list[int]]] = defaultdict(dict)  # rules, by condition and item
    for number, item in enumerate(items):
        for place, (trigger, once) in enumerate(_with_once_names(item, copies)):
            condition, kind = CONDITIONS[trigger.when], item.anchor and anchors[item.anchor].key
            # The window goes on without a clip that is damaged.
            lacks = condition.unmet_need(kind, has_end=item.has_an_end)
            if lacks or not is_kept(number, trigger):
                continue
            owned[trigger.when].setdefault(number, []).append(len(rules))
            source = TriggerSource(item.name, item.playback, item.delay, item.until, dict(trigger))
            settings = condition.prepare(source) if condition.prepare else None
            guard = _range(project.scene, trigger)
            if condition.is_guard:
                settings, guard = guard, None
            aims = [targets[name] for name in _aims(project, item, trigger)]
            actions, clock = _actions(project.scene, trigger, aims), numbers[timers[number, place]]
            delay = 0 if condition.is_once_a_run else trigger.delay
            rules.append(Rule(trigger.when, clock, settings, delay, actions, guard, once))
    waiting = {item.name for item in items if not item.spec.autoplay}
    return Plan(
        list(numbers),
        {
            name: AnchorRules(each.wait, each.replay, each.pause_when_lost, each.hide_when_lost)
            for name, each in anchors.items()
        },
        {clock for key, clock in numbers.items() if key.controls & waiting},
        {item.name for item in items if not item.spec.visible},
        rules,
        _listeners(project, owned),
        [number for number, rule in enumerate(rules) if CONDITIONS[rule.when].wait],
        [(name, each.start) for name, each in project.scene.counters.items()],
    ), clock_of


def _aims(project: Project, item: Item, trigger: Trigger) -> list[str]:
    """Returns the names of the items that a trigger acts on."""
    return project.targets(item, trigger.target) if trigger.changes("target") else []


def _actions(scene: Scene, trigger: Trigger, aims: list[ActionTarget]) -> list[Action]:
    """Returns a trigger's actions: all of them on each item in turn, and then those on no item."""
    counter = ActionTarget(scene.counter_named(trigger.counter or "") or "", [], None)
    steps = [(name, aim) for aim in aims for name in trigger.changes("target")]
    steps += [(name, counter) for name in trigger.do if ACTIONS[name].changes != "target"]
    return [
        Action(name, aim, {key: getattr(trigger, key) for key in ACTIONS[name].arguments})
        for name, aim in steps
    ]


def _range(scene: Scene, trigger: Trigger) -> CounterRange | None:
    if not (guard := trigger.guard):
        return None
    low = -MAX_COUNT if guard.at_least is None else guard.at_least
    high = MAX_COUNT if guard.at_most is None else guard.at_most
    return CounterRange(scene.counter_named(guard.counter) or "", low, high)


def _with_once_names(item: Item, copies: Counter[str]) -> Iterator[tuple[Trigger, str | None]]:
    """Yields each trigger with its `Rule.once`, which adding other objects and triggers leaves as it is."""
    # A namesake's number depends on the objects before it.
    stem = re.sub(r" \(\d+\)$", "", item.name)
    for trigger in item.spec.triggers:
        owner = "" if CONDITIONS[trigger.when].anchor else stem
        name = f"{owner} {item.anchor or ''} {trigger.when} {(trigger.counter or '').lower()}"
        copies[name] += trigger.once
        yield trigger, f"{name} {copies[name]}" if trigger.once else None


def _listening_key(project: Project, item: Item, trigger: Trigger, own: ClockKey) -> ClockKey:
    """Returns the key of the clock that a trigger watches, which is its item's.

    But a `start` trigger that itself shows or plays its waiting item would never fire by that clock.
    """
    spec, does = item.spec, {*trigger.do}
    wakes = does <= {"show", "play"} or (not spec.visible and does & {"show", "switch"})
    wakes = wakes or (not spec.autoplay and does & {"play", "toggle", "restart"})
    if trigger.when == "start" and wakes and item.name in _aims(project, item, trigger):
        return own._replace(controls=own.controls - {item.name})
    return own


def _clock_keys(project: Project) -> list[ClockKey]:
    """Returns the key of each item's clock."""
    items = project.items
    controlled = {item.name for item in items if not (item.spec.visible and item.spec.autoplay)}
    for item in items:
        controlled.update(*(_aims(project, item, each) for each in item.spec.triggers))
    keys: list[ClockKey] = []
    for item in items:
        above = keys[item.parent].controls if item.parent is not None else frozenset[str]()
        keys.append(ClockKey(item.anchor, above | {item.name} & controlled))
    return keys


def _targets(
    project: Project, clocks: list[ClockKey], clock_of: list[int]
) -> dict[str, ActionTarget]:
    """Returns each item that a trigger can act on, by its name."""
    sound_ends = {
        item.name: (clock, min(item.sound.playback.first_end, item.until))
        for item, clock in zip(project.items, clock_of, strict=True)
        if item.sound and not item.visual and item.sound.playback.loop_from is None
    }
    below = defaultdict(list)
    for clock, key in enumerate(clocks):
        for name in key.controls:
            below[name].append(clock)
    return {name: ActionTarget(name, each, sound_ends.get(name)) for name, each in below.items()}


def _listeners(project: Project, owned: dict[str, dict[int, list[int]]]) -> dict[str, list[int]]:
    """Returns the rules that each event fires, in their order, by "KIND SUBJECT"."""
    items = list(enumerate(project.items))
    on_anchors = [(item.anchor, number) for number, item in items]
    listeners: dict[str, list[int]] = {}
    for kind, rules in owned.items():
        if CONDITIONS[kind].wait:
            continue
        bubbling = ((item.name, each) for number, item in items for each in project.lineage(number))
        for subject, number in on_anchors if CONDITIONS[kind].anchor else bubbling:
            if number in rules:
                listeners.setdefault(f"{kind} {subject}", []).extend(rules[number])
    return listeners
