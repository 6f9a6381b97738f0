"""Checks a document against the schema, and reports every mistake with its line and remedy."""

import copy
import typing
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from scene.model.errors import Mistake
from scene.model.schema import Scene
from scene.model.schema.kinds import Family
from scene.model.spelling import suggestion

from .document import Document, Location

_MAX_PASSES = 8
_REMEDIES = {
    "float_parsing": "{input} is not a number; write one such as 0.5, with no unit",
    "float_type": "needs one number",
    "finite_number": "{input} is not a finite number; write one such as 0.5",
    "int_parsing": "{input} is not a whole number; write one",
    "int_type": "needs one whole number",
    "bool_parsing": "{input} is neither true nor false; write one of those",
    "bool_type": "needs true or false",
    "string_type": "needs text; put it in quotes",
    "list_type": "needs a list; start each entry with `- `",
    "dict_type": "needs `name: value` pairs",
    "model_type": "needs `key: value` pairs",
    "missing": "is missing; add it",
    "too_short": "has too few entries; give {min_length}",
    "string_too_long": "is too long; keep to {max_length} characters",
    "too_long": "has too many entries; give {max_length}",
    "greater_than": "{input} is too small; use more than {gt:g}",
    "greater_than_equal": "{input} is too small; use at least {ge:g}",
    "less_than_equal": "{input} is too large; use at most {le:g}",
    "value_error": "{error}",
}
# People who know other tools write these keys on an object. The values are what to write here.
_INSTEAD = {
    "bold": "weight: bold",
    "background": "fill",
    "url": "triggers: [{when: tap, do: open, url: ...}]",
    "link": "triggers: [{when: tap, do: open, url: ...}]",
    "sound": "an object of its own, {audio: FILE}",
    "choke": "alpha: {choke: PIXELS}",
    "feather": "alpha: {feather: PIXELS}",
    "duration": "end, the time at which it vanishes",
    "brightness": "exposure, in stops",
}


def validate(
    document: Document, *, skip_background: bool = False, absent: dict[Path, str] | None = None
) -> tuple[Scene, list[Mistake]]:
    """Returns the scene without its faulty parts, and the mistakes in those parts.

    The rest of the scene is returned so that its files can be checked too. If `absent` is given, a
    missing file is no mistake, and is put in `absent` with its message.
    """
    mistakes = list(document.mistakes)
    data = document.data
    if skip_background and isinstance(data, dict):
        data = {key: value for key, value in data.items() if key.lower() != "background"}
    context = {"folder": document.path.absolute().parent, "absent": absent}
    removed: set[Location] = set()
    for _ in range(_MAX_PASSES):
        try:
            return Scene.model_validate(data, context=context), mistakes
        except ValidationError as failure:
            errors = failure.errors()
        # A section that lost a faulty key may then look incomplete; that is no second mistake.
        fresh = [error for error in errors if not _follows_from(error, removed)]
        # A value that was refused while reading is left as None, and has been reported.
        fresh = [error for error in fresh if error["input"] is not None or not document.mistakes]
        mistakes += [_mistake(document, error) for error in fresh]
        data = copy.deepcopy(data)
        for error in errors:
            removed.add(error["loc"])
            if not _remove(data, error["loc"]):
                return Scene(), mistakes
    return Scene(), mistakes


def _follows_from(error: ErrorDetails, removed: set[Location]) -> bool:
    """Returns whether an error is only the result of removing a faulty value earlier."""
    section = error["loc"][:-1] if error["type"] == "missing" else error["loc"]
    return any(gone[: len(section)] == section for gone in removed)


def _mistake(document: Document, error: ErrorDetails) -> Mistake:
    location = error["loc"]
    keys = [part for part in location if isinstance(part, str)]
    is_on_an_object = keys[-2:-1] in (["objects"], ["children"])
    if error["type"] == "extra_forbidden" and is_on_an_object and keys[-1] in _INSTEAD:
        remedy = f"unknown key; use {_INSTEAD[keys[-1]]}"
    elif error["type"] == "extra_forbidden":
        remedy = suggestion(keys[-1], list(_keys_in(_type_at(location[:-1]))), "unknown key; ")
    elif error["type"] == "literal_error":
        choices = [str(each) for each in _literals_in(_type_at(location))]
        remedy = f"{error['input']} is unknown; {suggestion(str(error['input']), choices)}"
    elif template := _REMEDIES.get(error["type"]):
        remedy = template.format(input=str(error["input"])[:60], **error.get("ctx", {}))
    else:
        remedy = error["msg"]
    if keys[-1:] == ["crop"] and error["type"] == "less_than_equal":
        remedy += ", since each number is a share of the picture"
    if keys[-1:] == ["period"] and error["type"] == "greater_than_equal":
        remedy += " seconds, or write {amount: N} for how far it moves"
    if keys[-2:-1] == ["billboard"]:
        keys, remedy = keys[:-1], "write true, false or upright"
    short_forms = ["alpha", "mode"], ["background", "file"], ["effect", "file"]
    is_short = keys[-2:] in short_forms or keys[::2] == ["counters", "start"]
    if is_short and error["type"] != "missing":
        keys.pop()
    mistake = document.mistake(location, f"{keys[-1] if keys else 'the scene'}: {remedy}")
    if hint := document.width_hint(mistake.line):
        return Mistake(mistake.file, mistake.line, f"{mistake.message} ({hint})")
    return mistake


def _type_at(location: Location) -> Any:
    """Returns the schema's type annotation for the value at `location`."""
    annotation: Any = Scene
    parts = iter(location)
    for part in parts:
        if field := _keys_in(annotation).get(str(part)):
            annotation = field.annotation
            if typing.get_origin(annotation) is dict:
                next(parts, None)
    return annotation


def _keys_in(annotation: Any) -> dict[str, FieldInfo]:
    """Returns the fields, by key, of the section that an annotation is or contains."""
    if typing.get_origin(annotation) is not None:
        return next(filter(None, map(_keys_in, typing.get_args(annotation))), {})
    if not isinstance(annotation, type) or not issubclass(annotation, BaseModel):
        return {}
    fields = annotation.all_fields() if issubclass(annotation, Family) else annotation.model_fields
    return {field.alias or name: field for name, field in fields.items()}


def _literals_in(annotation: Any) -> tuple[Any, ...]:
    """Returns the values of every `Literal` in an annotation."""
    parts = typing.get_args(annotation)
    is_literal = typing.get_origin(annotation) is typing.Literal
    return parts if is_literal else tuple(word for part in parts for word in _literals_in(part))


def _remove(data: Any, location: Location) -> bool:
    """Drops the value at `location`, and returns whether validation can go on.

    An object is emptied instead, so that none is renumbered.
    """
    trail: list[tuple[Any, str | int]] = []
    for part in location:
        if isinstance(data, dict):
            key = next((key for key in data if key.lower() == str(part).lower()), None)
        else:
            key = part if isinstance(data, list) and isinstance(part, int) else None
        if key is None:
            if isinstance(data, dict) and len(trail) == len(location) - 1 and part != "time":
                return True
            break
        trail.append((data, key))
        data = data[key]
    while trail:
        container, key = trail.pop()
        if isinstance(container, dict):
            del container[key]
            return True
        if trail and str(trail[-1][1]).lower() in ("objects", "children"):
            container[key] = {}
            return True
    return False
