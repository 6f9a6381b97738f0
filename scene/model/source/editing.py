"""Edits a scene's text in place, so that comments, order, quoting and line ends survive.

An edit splices at the parser's marks and is then read back. If anything but the edited value
changed, which only aliases can cause, those aliases are written out in full and it is tried again.
"""

import copy
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from scene.model.errors import InputError
from scene.model.project import Project, named_files

from . import splicing
from .document import Location, key_in, parse, value_at
from .paths import written_path
from .splicing import Text, as_read


class EditError(Exception):
    """The text is laid out in a way that this edit cannot keep. Nothing was changed."""


def set_value(text: str, location: Location, value: Any) -> str:
    """Creates the keys on the way. One past the end of a list appends to it."""
    old = value_at(_data(text), location)
    if isinstance(old, list) and isinstance(value, list | tuple) and len(old) == len(value):
        for number, part in enumerate(value):
            text = set_value(text, (*location, number), part)
        return text
    if isinstance(old, dict) and isinstance(value, dict):
        for key in [key for key in old if key.lower() not in value]:
            text = remove(text, (*location, key))
        for key, part in value.items():
            text = set_value(text, (*location, key), part)
        return text
    if _is_same(old, as_read(value)):
        return text
    expected = _with(_data(text), location, as_read(value))
    return _checked(text, location, expected, lambda source: source.set(location, value))


def remove(text: str, location: Location) -> str:
    expected = copy.deepcopy(_data(text))
    if value_at(expected, location) is None:
        return text
    parent = value_at(expected, location[:-1])
    del parent[key_in(parent, location[-1])]
    return _checked(text, location, expected, lambda source: source.remove(location))


def duplicate(text: str, location: Location) -> str:
    """Puts a copy of a list's entry right after it."""
    expected = copy.deepcopy(_data(text))
    value_at(expected, location[:-1]).insert(int(location[-1]) + 1, value_at(expected, location))
    return _checked(text, location, expected, lambda source: source.duplicate(location))


def moved_to(project: Project, folder: Path) -> str:
    """The scene's text, with its paths starting from another folder."""
    text, document = project.document.text, project.document
    if folder.absolute() == document.path.absolute().parent:
        return text
    for location, path in named_files(project.scene):
        # A section may be written as the path alone.
        place = location if value_at(document.data, location) else location[:-1]
        if (
            isinstance(value_at(document.data, place), str)
            and not Path(value_at(document.data, place)).is_absolute()
        ):
            text = set_value(text, place, written_path(path, folder))
    return text


def _data(text: str) -> Any:
    return parse(Path(), text).data


def _is_same(old: Any, new: Any) -> bool:
    with suppress(TypeError, ValueError):
        return float(old) == float(new)
    return bool(old == new)


def _with(data: Any, location: Location, value: Any) -> Any:
    if not location:
        return value
    part, rest = location[0], location[1:]
    if isinstance(part, int):
        items = list(data) if isinstance(data, list) else []
        return [
            *items[:part],
            _with(items[part] if part < len(items) else None, rest, value),
            *items[part + 1 :],
        ]
    entries = dict(data) if isinstance(data, dict) else {}
    key = key_in(entries, part)
    return entries | {key: _with(entries.get(key), rest, value)}


def _checked(text: str, location: Location, expected: Any, splice: Callable[[Text], str]) -> str:
    for loosen in (splicing.own_path, splicing.without_sharing, splicing.without_merges):
        with suppress(InputError, splicing.SpliceError):
            text = loosen(text, location)
            edited = splice(Text(text))
            result = parse(Path(), edited)
            if result.data == expected and not result.mistakes:
                return edited
    raise EditError("This part of the scene cannot be edited here without disturbing the rest.")
