"""A widget for any plain key of the schema, chosen by its type and kept within its limits."""

import typing
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal

from pydantic.fields import FieldInfo

from scene.editor.words import field_help
from scene.model.schema.descriptions import description
from scene.model.schema.fields import Section, parse_colour

from . import widgets

_SMALLEST = 1e-4
_UNSET = "auto"


def draw(
    name: str,
    section: type[Section],
    value: Any,
    commit: widgets.Commit,
    speed: float,
    preview: widgets.Commit | None = None,
) -> None:
    """Draws the widget for one key, or nothing if it needs an editor of its own, as a list does."""
    field = section.model_fields[name]
    words, is_colour, _ = _traits(field)
    explain(name, section)
    if is_colour:
        widgets.colour(name, value, commit)
    elif isinstance(value, bool):
        widgets.check(name, value, commit)
    elif words:
        options = [_UNSET] * (field.default is None) + words
        widgets.choice(
            name, value or _UNSET, options, lambda word: commit(word if word in words else None)
        )
    elif isinstance(value, int | float | tuple):
        widgets.numbers(name, value, commit, speed, limits(field), preview)
    elif isinstance(value, str):
        widgets.text(name, value, lambda typed: commit(typed or None))


def explain(name: str, section: type[Section]) -> None:
    """Makes a key's description the next field's tooltip."""
    widgets.explain(field_help(name, description(section, name)))


def limits(field: FieldInfo) -> tuple[float, float]:
    return _traits(field)[2]


@cache
def _traits(field: FieldInfo) -> tuple[list[str], bool, tuple[float, float]]:
    """Returns a field's literal choices, whether it is a colour, and its numeric limits."""
    parts = list(_parts(field.rebuild_annotation()))
    literals = [part for part in parts if typing.get_origin(part) is Literal]
    words = [word for part in literals for word in typing.get_args(part)]
    low, high = -1e6, 1e6
    for part in parts:
        low = part.gt + _SMALLEST if hasattr(part, "gt") else getattr(part, "ge", low)
        high = getattr(part, "le", high)
    return words, any(getattr(part, "func", None) is parse_colour for part in parts), (low, high)


def _parts(annotation: Any) -> Iterator[Any]:
    """Yields a type annotation, and every type and constraint nested in it."""
    yield annotation
    inner = (
        annotation.metadata if isinstance(annotation, FieldInfo) else typing.get_args(annotation)
    )
    for part in inner:
        yield from _parts(part)
