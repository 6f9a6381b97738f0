"""Reads values of an expected type from an object literal, or says what is wrong with them."""

from typing import Any, TypeVar

from scene.model.effect import Source
from scene.model.errors import InputError

from .javascript import JsObject, NonConstant

_T = TypeVar("_T")
_KINDS: dict[type, str] = {list: "a list", JsObject: "an object", Source: "text", float: "a number"}


def checked(value: Any, kind: type[_T], fields: JsObject, key: str) -> _T:
    """Returns `value` if it is of this type, or raises InputError at the line of `key`."""
    if isinstance(value, NonConstant):
        raise InputError(value.mistake)
    value = float(value) if kind is float and isinstance(value, int) else value
    if not isinstance(value, kind):
        reason = f"{key} is missing or malformed; it takes {_KINDS[kind]}"
        raise InputError(fields.mistake(key, reason))
    return value


def get(fields: JsObject, key: str, kind: type[_T], default: _T | None = None) -> _T:
    return checked(default if fields.get(key) is None else fields[key], kind, fields, key)


def entries(fields: JsObject, key: str) -> list[JsObject]:
    """Returns the list of objects under `key`, which is empty if the key is left out."""
    return [checked(each, JsObject, fields, key) for each in get(fields, key, list, [])]
