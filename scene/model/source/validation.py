"""Checks a document against the schema and words every mistake, with its line and remedy."""

import copy
import re
import typing
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from scene.model.errors import Mistake
from scene.model.schema import Scene
from scene.model.schema.fields import suggestion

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
    "too_long": "has too many entries; give {max_length}",
    "greater_than": "{input} is too small; use more than {gt:g}",
    "greater_than_equal": "{input} is too small; use at least {ge:g}",
    "less_than_equal": "{input} is too large; use at most {le:g}",
    "value_error": "{error}",
}


def validate(document: Document, *, skip_background: bool = False) -> tuple[Scene, list[Mistake]]:
    """The scene without its faulty parts, so that its files can be checked too, and the faults."""
    mistakes = list(document.mistakes)
    data = copy.deepcopy(document.data)
    if skip_background and isinstance(data, dict):
        data = {key: value for key, value in data.items() if key.lower() != "background"}
    context = {"folder": document.path.absolute().parent}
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
        for error in errors:
            removed.add(error["loc"])
            if not _remove(data, error["loc"]):
                return Scene(), mistakes
    return Scene(), mistakes


def _follows_from(error: ErrorDetails, removed: set[Location]) -> bool:
    section = error["loc"][:-1] if error["type"] == "missing" else error["loc"]
    return any(gone[: len(section)] == section for gone in removed)


def _mistake(document: Document, error: ErrorDetails) -> Mistake:
    location = error["loc"]
    words = [part for part in location if isinstance(part, str)]
    if error["type"] == "extra_forbidden":
        remedy = suggestion(words[-1], _keys_of(location[:-1]))
        remedy = remedy if remedy.endswith("?") else f"unknown key; {remedy}"
    elif error["type"] == "literal_error":
        choices = re.findall(r"'([^']+)'", error["ctx"]["expected"])
        remedy = f"{error['input']} is unknown; {suggestion(str(error['input']), choices)}"
    elif template := _REMEDIES.get(error["type"]):
        remedy = template.format(input=str(error["input"])[:60], **error.get("ctx", {}))
    else:
        remedy = error["msg"]
    if words[-2:-1] == ["billboard"]:
        words, remedy = words[:-1], "write true, false or upright"
    short_forms = ["alpha", "mode"], ["background", "file"], ["effect", "file"]
    if words[-2:] in short_forms and error["type"] != "missing":
        words.pop()
    mistake = document.mistake(location, f"{words[-1] if words else 'the scene'}: {remedy}")
    hint = document.typing_hint(mistake.line)
    if "full-width" in hint:
        return Mistake(mistake.file, mistake.line, f"{mistake.message} ({hint})")
    return mistake


def _keys_of(location: Location) -> list[str]:
    section: type[BaseModel] = Scene
    parts = iter(location)
    for part in parts:
        if isinstance(part, str) and part in section.model_fields:
            annotation = section.model_fields[part].annotation
            if typing.get_origin(annotation) is dict:
                next(parts, None)
            section = _section_in(annotation) or section
    return list(section.model_fields)


def _section_in(annotation: Any) -> type[BaseModel] | None:
    if typing.get_origin(annotation) is None:
        is_section = isinstance(annotation, type) and issubclass(annotation, BaseModel)
        return annotation if is_section else None
    return next(filter(None, map(_section_in, typing.get_args(annotation))), None)


def _remove(data: Any, location: Location) -> bool:
    """Drops the value at `location`. Objects are emptied instead, so that none is renumbered."""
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
