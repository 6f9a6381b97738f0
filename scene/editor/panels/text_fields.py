"""The inspector's fields for those keys of a text object that need a widget of their own."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from scene.editor.context import Context
from scene.editor.edits import changes
from scene.model.item import Item
from scene.model.schema.text import WEIGHTS
from scene.model.source.operations import Change

from . import counters, widgets

_LIMITS = 0, 1e5


def _words(context: Context, item: Item, name: str) -> None:
    def commit(typed: str) -> None:
        if latest := context.item:
            context.edit(changes.reword({latest: typed}, context.project))

    def showing(counter: str) -> Change:
        return changes.reword(
            {item: f"{context.value(name).rstrip()} {{{counter}}}"}, context.project
        )

    widgets.lines(name, context.value(name), commit)
    counters.choose(context, "show a counter", "", showing)


def _font(context: Context, item: Item, name: str) -> None:
    font = context.value(name)
    shown = context.written(font) if isinstance(font, Path) else font or ""
    widgets.text(name, shown, lambda typed: context.set(name, typed.strip() or None))


def _weight(context: Context, item: Item, name: str) -> None:
    weight = context.value(name)
    word = next((word for word, each in WEIGHTS.items() if each == weight), str(weight))
    widgets.choice(name, word, list(WEIGHTS), partial(context.set, name))


def _optional_colour(context: Context, item: Item, name: str, first: str, detail: str) -> None:
    """Draws a colour that can be switched off, and starts as `first` when it is switched on.

    The key `detail` means nothing without the colour, and is removed with it.
    """

    def commit(colour: str | None) -> None:
        keys = {name: colour} if colour else dict.fromkeys([name, detail])
        context.edit(changes.settings(item.location, keys))

    colour = context.value(name)
    widgets.check(f"has {name}", bool(colour), lambda on: commit(first if on else None))
    if colour:
        widgets.colour(name, colour, commit)


def _colour(context: Context, item: Item, name: str) -> None:
    if item.quad and (drawing := item.quad.drawing):
        widgets.colour(name, drawing.settled[name], partial(context.set, name))


def _length(context: Context, item: Item, name: str) -> None:
    """Draws a length, which shows the value in use while its key is left out."""
    if not item.quad or not item.quad.drawing or (name == "radius" and not context.value("fill")):
        return
    given = context.value(name)
    shown = item.quad.drawing.settled[name] if given is None else given
    commit, speed = partial(context.set, name), min(item.size) / 400
    widgets.numbers(name, shown, commit, speed, _LIMITS, room=0 if given is None else 44)
    if given is not None and widgets.button(f"auto##{name}", "Leave it out", beside=True):
        commit(None)


def _outline_width(context: Context, item: Item, name: str) -> None:
    if context.value("outline"):
        commit = partial(context.set, name)
        widgets.numbers("thickness", context.value(name), commit, 0.001, (0.001, 0.5))


def _box(context: Context, item: Item, name: str) -> None:
    """Draws the switch for a fixed box, and the box's size."""
    size = context.value(name)

    def fix(on: bool) -> None:
        width, height = (round(side, 4) for side in item.size)
        keys = {"size": [width, height], "width": None} if on else {"size": None, "width": width}
        context.edit(changes.settings(item.location, {**keys, "height": None}))

    is_fixed = size or (context.value("width") and context.value("height"))
    widgets.check("fixed box", bool(is_fixed), fix)
    if size:
        widgets.numbers(name, size, partial(context.set, name), min(size) / 100, (1e-4, 1e5))


EDITORS: dict[str, Callable[[Context, Item, str], None]] = {
    "text": _words,
    "font": _font,
    "font_size": _length,
    "weight": _weight,
    "color": _colour,
    "outline": partial(_optional_colour, first="#000000", detail="outline_width"),
    "outline_width": _outline_width,
    "fill": partial(_optional_colour, first="#1650e8", detail="radius"),
    "padding": _length,
    "radius": _length,
    "size": _box,
}
