"""Takes values of a known kind from an object literal, or says what is wrong with them."""

from typing import Any, TypeVar

from scene.model.effect import Source
from scene.model.errors import InputError

from .javascript import Computed, Fields

_T = TypeVar("_T")
_KINDS: dict[type, str] = {list: "a list", Fields: "an object", Source: "text", float: "a number"}


def checked(value: Any, kind: type[_T], fields: Fields, key: str) -> _T:
    if isinstance(value, Computed):
        raise InputError(value.mistake)
    value = float(value) if kind is float and isinstance(value, int) else value
    if not isinstance(value, kind):
        raise InputError(
            fields.mistake(key, f"{key} is missing or malformed; it takes {_KINDS[kind]}")
        )
    return value


def get(fields: Fields, key: str, kind: type[_T], default: _T | None = None) -> _T:
    return checked(default if fields.get(key) is None else fields[key], kind, fields, key)


def entries(fields: Fields, key: str) -> list[Fields]:
    return [checked(each, Fields, fields, key) for each in get(fields, key, list, [])]
