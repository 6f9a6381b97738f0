"""The inspector's fields for what an object is attached to: an anchor, the screen, or both."""

from typing import get_args

from scene.editor.context import Context
from scene.editor.edits import arranging, pinning
from scene.editor.words import tr
from scene.model.item import Item
from scene.model.schema import AudioObject, SceneObject
from scene.model.schema.objects import ScreenSide

from . import fields, widgets

_SIDES: tuple[str, ...] = get_args(get_args(ScreenSide)[0])


def draw(context: Context, item: Item) -> None:
    is_carried = item.screen and not item.spec.screen
    if (anchors := list(context.project.scene.anchors)) and not is_carried:
        none = tr("(none)" if item.parent is None else "(its parent's)")
        own = item.anchor if item.spec.anchor and item.anchor else none
        fields.explain("anchor", SceneObject)
        widgets.choice(
            "anchor",
            own,
            [none, *anchors],
            lambda name: context.set("anchor", None if name == none else name),
            are_names=True,
        )
    if item.is_flat and not isinstance(item.spec, AudioObject):
        _screen(context, item)


def _screen(context: Context, item: Item) -> None:
    def pin(word: str) -> None:
        layout, screen = context.layout, word if word in _SIDES else None
        alike = [each for each in context.items if each.spec.key == item.spec.key]
        changed = [each for each in arranging.outermost(alike) if each.spec.screen != screen]
        context.edit([step for each in changed for step in pinning.pinned(layout, each, screen)])

    is_inside = item.parent is not None and context.project.items[item.parent].screen
    none = "(its parent's)" if is_inside else "(none)"
    fields.explain("screen", SceneObject)
    widgets.choice("on screen", item.spec.screen or none, [none, *_SIDES], pin)
    if item.screen and item.anchor:
        widgets.note(tr("It shows only while its anchor is seen."))
