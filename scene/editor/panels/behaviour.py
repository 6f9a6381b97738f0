"""The inspector's sections on what an object does: its motions and its triggers."""

from functools import partial

from imgui_bundle import imgui

from scene.editor.context import Context
from scene.editor.edits import changes
from scene.editor.edits import triggers as edits
from scene.editor.theme import ICONS
from scene.model.item import Item
from scene.model.project import Project
from scene.model.schema import Trigger
from scene.model.schema.counters import Guard
from scene.model.source.document import Location
from scene.model.timing.actions import ACTIONS
from scene.model.timing.conditions import CONDITIONS
from scene.model.timing.motion import DEFAULT_WAVES

from . import counters, fields, widgets


def motions(context: Context, item: Item) -> None:
    """Draws a checkbox for each motion, and the numbers of those that are on."""

    def switch(name: str, is_on: bool) -> None:
        context.edit(changes.motion(item, name, {} if is_on else None))

    def tune(name: str, key: str, value: float) -> None:
        context.edit(changes.motion(item, name, {key: value}))

    for name in DEFAULT_WAVES:
        imgui.push_id(name)
        widgets.check(name, name in item.waves, partial(switch, name))
        if wave := item.waves.get(name):
            speed = max(abs(wave.amount) / 100, 1e-4)
            widgets.numbers("amount", wave.amount, partial(tune, name, "amount"), speed)
            widgets.numbers(
                "seconds", wave.period, partial(tune, name, "period"), 0.02, (0.05, 3600)
            )
        imgui.pop_id()


def triggers(context: Context, item: Item) -> None:
    """Draws each of the item's triggers, and the button that adds one."""
    count = len(item.spec.triggers)
    for number, trigger in enumerate(item.spec.triggers):
        imgui.push_id(f"trigger {number}")
        _trigger(context, item, (*item.location, "triggers", number), trigger)
        imgui.separator()
        imgui.pop_id()
    if widgets.button(
        "Add a trigger", "To try a tap, Alt-click it or close the editor and click it"
    ):
        context.put((*item.location, "triggers", count), {"when": "tap", "do": "restart"})


def conditions_for(item: Item, project: Project) -> list[str]:
    """Returns the conditions whose needs the item meets, with those that need an anchor last."""
    kind, has_end = item.anchor and project.scene.anchors[item.anchor].key, item.has_an_end
    met = [name for name, row in CONDITIONS.items() if not row.unmet_need(kind, has_end=has_end)]
    return sorted(met, key=lambda name: bool(CONDITIONS[name].anchor))


def _trigger(context: Context, item: Item, here: Location, trigger: Trigger) -> None:
    project = context.project

    def put(key: str, default: object = None) -> widgets.Commit:
        return lambda new: context.put((*here, key), None if new == default else new)

    def set_condition(when: str) -> None:
        context.edit(edits.with_condition(project, here, trigger, when))

    def set_actions(actions: list[str]) -> None:
        if actions:
            context.edit(edits.with_actions(project, here, trigger, actions))

    def switch_guard(is_on: bool) -> None:
        context.edit(edits.guarded(project, here, trigger) if is_on else [((*here, "if"), None)])

    offered, is_a_goal = conditions_for(item, project), CONDITIONS[trigger.when].is_guard
    widgets.choice("when", trigger.when, offered, set_condition, widgets.BUTTON_ROOM)
    if widgets.button("Remove", beside=True, icon=ICONS["Remove"]):
        context.put(here if len(item.spec.triggers) > 1 else here[:-1], None)
    if trigger.guard and is_a_goal:
        _guard(context, here, trigger.guard)
    widgets.choices("do", trigger.do, list(ACTIONS), set_actions)
    if trigger.counter:
        counters.choose(
            context, "counter", trigger.counter, lambda new: [((*here, "counter"), new)]
        )
    for key in dict.fromkeys(key for name in trigger.do for key in ACTIONS[name].arguments):
        value = getattr(trigger, key)
        if key == "url":
            fields.draw(key, Trigger, value, lambda new: put("url")(edits.whole_address(new)), 0)
        elif isinstance(value, int):
            commit = put(key, Trigger.model_fields[key].default)
            widgets.whole("add by" if key == "amount" else key, value, commit)
        else:
            fields.draw(key, Trigger, value, put(key), 0.01)
    if trigger.changes("target"):
        others = [each.name for each in project.items if not each.helper]
        targets, commit = trigger.target or [item.name], put("target")
        widgets.choices(
            "target", targets, others, lambda new: commit(changes.one_or_list(new)), are_names=True
        )
    if "open" not in trigger.do:
        widgets.numbers("delay", trigger.delay, put("delay", 0), 0.01, (0, 86_400))
    fields.draw("once", Trigger, trigger.once, put("once", False), 0)
    if not is_a_goal:
        widgets.check("only if", bool(trigger.guard), switch_guard)
        if trigger.guard:
            _guard(context, here, trigger.guard)


def _guard(context: Context, here: Location, guard: Guard) -> None:
    """Draws a trigger's `if` as a counter, a comparison and a number."""
    form, number = edits.comparison(guard), guard.at_most or 0
    number = number if guard.at_least is None else guard.at_least

    def compare(form: str, number: int) -> None:
        context.edit(edits.compared(here, form, number))

    counters.choose(
        context, "by counter", guard.counter, lambda new: [((*here, "if", "counter"), new)]
    )
    widgets.choice("is", form, list(edits.COMPARISONS), lambda new: compare(new, number))
    if form == "between":
        for key in edits.COMPARISONS[form]:
            widgets.whole(key, getattr(guard, key), partial(context.put, (*here, "if", key)))
    else:
        widgets.whole("count", number, partial(compare, form))
