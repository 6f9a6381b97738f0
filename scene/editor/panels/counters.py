"""The inspector's section on the scene's counters, and the field that chooses one."""

from collections.abc import Callable
from functools import partial

from imgui_bundle import imgui

from scene.editor.context import Context
from scene.editor.edits import counters
from scene.editor.theme import ICONS
from scene.editor.words import tr
from scene.model.schema.counters import Counter
from scene.model.source.operations import Change

from . import fields, widgets


def draw(context: Context) -> None:
    for name, counter in context.project.scene.counters.items():
        imgui.push_id(name)
        _counter(context, name, counter)
        imgui.separator()
        imgui.pop_id()
    if widgets.button("Add a counter", "A whole number that triggers change and texts show"):
        context.edit(counters.added(context.project)[0])


def choose(context: Context, label: str, value: str, using: Callable[[str], Change]) -> None:
    """Draws a list of the counters, whose last entry adds one. `using` gives the change that uses one."""
    project, new = context.project, tr("(a new counter)")

    def commit(chosen: str) -> None:
        change, name = counters.added(project) if chosen == new else ([], chosen)
        context.edit([*change, *using(name)])

    widgets.choice(label, value, [*project.scene.counters, new], commit, are_names=True)


def _counter(context: Context, name: str, counter: Counter) -> None:
    def rename(typed: str) -> None:
        if (new := typed.strip()) and new != name:
            if context.project.scene.counter_named(new) in (name, None):
                context.edit(counters.renamed(context.project, name, new))
            else:
                context.documents.say(tr("Another counter has that name."))

    def put(key: str, value: object) -> None:
        context.put(("counters", name), counters.written(counter.model_copy(update={key: value})))

    widgets.text("counter", name, rename, widgets.BUTTON_ROOM)
    if widgets.button("Remove##counter", beside=True, icon=ICONS["Remove"]):
        if uses := counters.uses(context.project, name):
            owners = (each for each in context.project.items if each.holds(uses[0]))
            context.documents.say(tr("This object still uses that counter."))
            context.select(max((each.location for each in owners), key=len))
        else:
            context.edit(counters.removed(context.project, name))
    widgets.whole("at first", counter.start, partial(put, "start"))
    fields.draw("remember", Counter, counter.remember, partial(put, "remember"), 0)
    widgets.note(f"{tr('Now')}: {context.view.counters.get(name, counter.start)}")
