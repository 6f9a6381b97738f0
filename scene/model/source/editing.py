"""Edits a scene's text in place, so that comments, order, quoting and line ends survive."""

from contextlib import suppress
from dataclasses import replace

from scene.model.errors import InputError

from .document import Document, Location, parse
from .operations import Change, applied
from .spans import Span
from .splicing import SpliceError, respelt, spliced


class EditError(Exception):
    """The text is laid out in a way that this edit cannot keep. Nothing was changed."""


def edited(document: Document, change: Change) -> Document:
    """However long the change, this parses once: to check the new text, which loading needs too."""
    assert document.root
    if (wanted := applied(document.data, change)) == document.data:
        return document
    with suppress(InputError, SpliceError):
        result = parse(document.path, spliced(document.text, document.root, document.data, wanted))
        if result.data == wanted and not result.mistakes:
            return replace(result, generated=document.generated)
    raise EditError("This part of the scene cannot be edited here without disturbing the rest.")


def reworded(document: Document, words: dict[Location, str]) -> Document:
    """As `edited`, but an alias stays one if all that share its text get the same new text."""
    assert document.root
    change: Change = list(words.items())
    spans = {span: word for at, word in words.items() if (span := _span_at(document.root, at))}
    with suppress(InputError, SpliceError):
        result = parse(document.path, respelt(document.text, spans))
        if result.data == applied(document.data, change) and not result.mistakes:
            return replace(result, generated=document.generated)
    return edited(document, change)


def _span_at(span: Span, location: Location) -> Span | None:
    """Where the value is written, through any aliases and merges."""
    span = span.meant
    if not location:
        return span
    part, rest = location[0], location[1:]
    if isinstance(part, int):
        return _span_at(span.items[part], rest) if span.kind == "list" else None
    for key, value in span.pairs():
        if not key.is_merge and key.meant.value.lower() == part.lower():
            return _span_at(value, rest)
    sources = [each for key, value in span.pairs() if key.is_merge for each in value.merged()]
    return next(filter(None, (_span_at(each, location) for each in sources)), None)
