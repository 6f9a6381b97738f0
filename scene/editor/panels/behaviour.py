"""The inspector's sections on what an object does: its motions and its triggers."""

from functools import partial

from imgui_bundle import imgui

from scene.editor.context import Context
from scene.editor.edits import changes
from scene.editor.theme import ICONS
from scene.model.item import Item
from scene.model.project import Project
from scene.model.schema import Trigger
from scene.model.source.document import Location
from scene.model.timing.actions import ACTIONS
from scene.model.timing.conditions import CONDITIONS
from scene.model.timing.motion import DEFAULT_WAVES

from . import fields, widgets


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
    def put(key: str) -> widgets.Commit:
        return lambda new: context.put(
            (*here, key), changes.whole_address(new) if key == "url" else new
        )

    def set_actions(actions: list[str]) -> None:
        if actions:
            context.edit(changes.trigger_actions(here, trigger, actions))

    offered = conditions_for(item, context.documents.project)
    widgets.choice("when", trigger.when, offered, put("when"), widgets.BUTTON_ROOM)
    if widgets.button("Remove", beside=True, icon=ICONS["Remove"]):
        context.put(here if len(item.spec.triggers) > 1 else here[:-1], None)
    widgets.choices("do", trigger.do, list(ACTIONS), set_actions)
    for key in dict.fromkeys(key for name in trigger.do for key in ACTIONS[name].arguments):
        fields.draw(key, type(trigger), getattr(trigger, key), put(key), 0.01)
    if trigger.do != ["open"]:
        others = [each.name for each in context.documents.project.items if not each.helper]
        targets = trigger.target or [item.name]
        widgets.choices(
            "target", targets, others, lambda new: put("target")(changes.one_or_list(new))
        )
    if "open" not in trigger.do:
        widgets.numbers(
            "delay", trigger.delay, lambda new: put("delay")(new or None), 0.01, (0, 86_400)
        )
