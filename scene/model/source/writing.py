"""Writes data as the YAML that a person would type."""

import re
from typing import Any

from .document import quoted
from .operations import Text

_BARE = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?|true|false")
OBJECT_LISTS = ("objects", "children")
# These keys come after the plain keys, where a reader would look for them.
_LAST = ("keyframes", "triggers", *OBJECT_LISTS)


def flow(value: Any) -> str:
    """Returns a value as one line of flow-style YAML."""
    if isinstance(value, dict):
        return "{" + ", ".join(pair(*each) for each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if value is None:
        return "null"
    return value if not isinstance(value, Text) and _BARE.fullmatch(value) else quoted(value)


def pair(key: str, value: Any) -> str:
    return f"{quoted(key)}: {flow(value)}"


def block_pair(key: str, value: Any) -> list[str]:
    """Returns the lines of a key and its value in block style.

    An object gets a line for each key, and a keyframe, a trigger or an anchor gets one line.
    """
    if isinstance(value, list) and value and isinstance(value[0], dict):
        lines = block_list(value, as_block=key.lower() in OBJECT_LISTS)
    elif isinstance(value, dict) and any(map(_is_nested, value.values())):
        lines = block(value)
    else:
        return [pair(key, value)]
    return [f"{quoted(key)}:", *(f"  {line}" for line in lines)]


def block(mapping: dict[str, Any]) -> list[str]:
    """Returns the lines of a mapping in block style."""
    keys = sorted(mapping, key=lambda key: _LAST.index(key) if key in _LAST else -1)
    return [line for key in keys for line in block_pair(key, mapping[key])]


def block_list(values: list[Any], *, as_block: bool) -> list[str]:
    """Returns the lines of a block list. With `as_block`, a mapping gets a line for each key."""
    return [line for each in values for line in _entry(each, as_block)]


def _entry(value: Any, as_block: bool) -> list[str]:
    first, *rest = block(value) if as_block and isinstance(value, dict) and value else [flow(value)]
    return [f"- {first}", *(f"  {line}" for line in rest)]


def _is_nested(value: Any) -> bool:
    parts = value if isinstance(value, list) else [value]
    return any(isinstance(each, dict) for each in parts)
