"""Works out once what both directors need of a project: its shared clocks and its rules."""

from collections import defaultdict
from collections.abc import Callable

from scene.model.project import Project
from scene.model.schema import Trigger

from .conditions import CONDITIONS, TriggerSource
from .state import ActionTarget, AnchorRules, ClockKey, Plan, Rule


def make_plan(
    project: Project, is_kept: Callable[[int, Trigger], bool] = lambda *_: True
) -> tuple[Plan, list[int]]:
    """Returns the plan, and the number of each item's clock.

    `is_kept` is given an item's number and one of its triggers. The clocks do not depend on it.
    """
    items, anchors = project.items, project.scene.anchors
    keys = _clock_keys(project)
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    clock_of = [numbers[key] for key in keys]
    targets = _targets(project, list(numbers), clock_of)
    rules: list[Rule] = []
    owned: dict[str, dict[int, list[int]]] = defaultdict(dict)  # rules, by condition and item
    for number, item in enumerate(items):
        for trigger in item.spec.triggers:
            condition, kind = CONDITIONS[trigger.when], item.anchor and anchors[item.anchor].key
            # The window goes on without a clip that is damaged.
            lacks = condition.unmet_need(kind, has_clip=bool(item.playback))
            if lacks or not is_kept(number, trigger):
                continue
            owned[trigger.when].setdefault(number, []).append(len(rules))
            source = TriggerSource(item.name, item.playback, dict(trigger))
            settings = condition.prepare(source) if condition.prepare else None
            aims = [targets[name] for name in project.targets(item, trigger.target)]
            rules.append(
                Rule(trigger.when, clock_of[number], settings, trigger.delay, trigger.actions, aims)
            )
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
    ), clock_of


def _clock_keys(project: Project) -> list[ClockKey]:
    """Returns the key of each item's clock."""
    items = project.items
    controlled = {item.name for item in items if not (item.spec.visible and item.spec.autoplay)}
    for item in items:
        controlled.update(*(project.targets(item, each.target) for each in item.spec.triggers))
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
        item.name: (clock, item.sound.playback.first_end)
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
