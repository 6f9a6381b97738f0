"""A change to a scene, as a list of locations and their new values, and what it does to the data.

Every location in a change refers to the scene as it was, so its operations are independent.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .document import Location, fold, key_in

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")

# A value of None removes. Missing keys are created, and an index past a list's end appends.
Operation = tuple[Location, Any]
Change = list[Operation]


@dataclass(frozen=True)
class Copy:
    """An operation that puts a copy of a list's entry right after it, with these keys set."""

    keys: dict[str, Any]


@dataclass(frozen=True)
class Insert:
    """An operation that puts new values before a list's entry. They may be `Raw` values."""

    values: list[Any]


@dataclass(frozen=True)
class Move:
    """An operation that moves entries, with their comments, to just before a list's entry.

    With a `group`, they become the children of a new entry that has those keys.
    """

    sources: list[Location]
    group: dict[str, Any] | None = None
    dissolves: bool = False  # whether an object that is left with no children is removed


@dataclass(frozen=True)
class Rename:
    """An operation that renames a key and leaves it where it is."""

    name: str


@dataclass(frozen=True)
class Raw:
    """A value that is already in a document's form, in which numbers are text."""

    data: Any


class Text(str):
    """A string value, which is quoted even if it looks like a number."""


class EditedList(list[Any]):
    """A list after a change, which knows where each of its entries came from.

    `origins` has the old index of each entry, or None for a new one. A copy repeats an index.
    """

    def __init__(self, entries: Sequence[tuple[int | None, Any]]) -> None:
        super().__init__(value for _, value in entries)
        self.origins = [origin for origin, _ in entries]


def applied(data: Any, change: Change) -> Any:
    """Returns the data after a change, which is what parsing the edited text must give.

    Whatever is not edited stays the same object.
    """
    inner: dict[str | int, Change] = defaultdict(list)
    for location, value in change:
        if location:
            inner[location[0]].append((location[1:], value))
        elif value is None:
            return None
        elif not isinstance(value, Copy | Insert):
            data = _as_read(value, data)
    if not isinstance(data, list | dict) and all(value is None for _, value in change):
        return data  # A scalar holds nothing to remove.
    if not inner:
        return data
    if all(isinstance(part, int) for part in inner):
        return _applied_to_list(data if isinstance(data, list) else [], inner)
    entries = dict(data) if isinstance(data, dict) else {}
    for part, operations in inner.items():
        entries = {key: value for key, value in entries.items() if value is not None}
        key = key_in(entries, part)
        entries[key] = applied(entries.get(key), operations)
    return {key: value for key, value in entries.items() if value is not None}


def remapped(location: Location, change: Change) -> Location | None:
    """Returns where a location is after the change, or None if the change removes it."""
    old, new = fold(location), list(location)
    for place, value in change:
        if (value is None or isinstance(value, Copy | Insert)) and len(place) <= len(old):
            *path, last = fold(place)
            own = old[len(path)]
            if tuple(path) != old[: len(path)]:
                continue
            if last == own and value is None:
                return None
            if isinstance(value, Insert):
                new[len(path)] = int(new[len(path)]) + len(value.values) * (int(last) <= int(own))
            elif isinstance(last, int) and isinstance(own, int) and last < own:
                new[len(path)] = int(new[len(path)]) + (-1 if value is None else 1)
    return tuple(new)


def _applied_to_list(old: list[Any], inner: dict[str | int, Change]) -> EditedList:
    entries: list[tuple[int | None, Any]] = []
    for at in [*range(len(old)), *sorted({int(at) for at in inner if int(at) >= len(old)})]:
        origin, value = (at, old[at]) if at < len(old) else (None, None)
        for place, insert in inner.get(at, ()):
            if isinstance(insert, Insert) and not place:
                entries += [(None, _as_read(each, None)) for each in insert.values]
        if at in inner and (value := applied(value, inner[at])) is None:
            continue
        entries.append((origin, value))
        for place, copy in inner.get(at, ()):
            if isinstance(copy, Copy) and not place:
                keys: Change = [((key,), each) for key, each in copy.keys.items()]
                entries.append((origin, applied(value, keys)))
    return EditedList(entries)


def _as_read(value: Any, old: Any) -> Any:
    """Returns `value` as parsing would give it. Numbers that `old` has keep their spelling."""
    if isinstance(value, Raw):
        return value.data
    if isinstance(value, dict):
        known = old if isinstance(old, dict) else {}
        names = {key_in(known, key): part for key, part in value.items() if part is not None}
        return {key: _as_read(part, known.get(key)) for key, part in names.items()}
    if isinstance(value, list | tuple):
        olds = old if isinstance(old, list) and len(old) == len(value) else [None] * len(value)
        return list(map(_as_read, value, olds))
    if isinstance(value, str):
        return Text(value)
    if isinstance(value, bool):
        return str(value).lower()
    text = f"{round(value, 6) + 0.0:.6f}".rstrip("0").rstrip(".")
    is_same = isinstance(old, str) and _NUMBER.fullmatch(old) and float(old) == float(text)
    return old if is_same else text
