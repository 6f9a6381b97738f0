"""The smallest changes to a scene's text that make it say something new.

The text's nodes are walked once, beside the data as it was and as it should be. An alias is left
alone for as long as it still stands for what is wanted in its place, and is otherwise written out.
"""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from .document import quoted
from .operations import EditedList, Words
from .spans import BOM, Span

_BARE = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?|true|false")
_ANCHOR = re.compile(r"&[^\s,\[\]{}]+ ?")
_DASH = re.compile(r"-(?:\s+#[^\n]*)*\s*\Z")
_LINE_END = re.compile(r"\r?\n|\Z")


class SpliceError(Exception):
    pass


class _Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


class _Entry(NamedTuple):
    """Of a collection. In a list, both nodes are the same."""

    key: Span
    value: Span


def spliced(text: str, root: Span, old: Any, new: Any) -> str:
    return _joined(text, list(_Splicer(text).changes(root, old, new)), 0, len(text))


def respelt(text: str, scalars: dict[Span, str]) -> str:
    """Gives scalars new text where they stand, so the aliases of one follow it."""
    splicer = _Splicer(text)
    splices = [
        splice
        for span, new in scalars.items()
        for splice in splicer.changes(span, span.value, Words(new))
    ]
    return _joined(text, splices, 0, len(text))


def _joined(text: str, splices: list[_Splice], start: int, end: int) -> str:
    parts: list[str] = []
    for splice in sorted(splices, key=lambda each: each[:2]):
        parts += text[start : splice.start], splice.text
        start = splice.end
    return "".join([*parts, text[start:end]])


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(_pair(*each) for each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if value is None:
        return "null"
    return value if not isinstance(value, Words) and _BARE.fullmatch(value) else quoted(value)


def _pair(key: str, value: Any) -> str:
    return f"{quoted(key)}: {_flow(value)}"


def _block_pair(key: str, value: Any) -> list[str]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [f"{quoted(key)}:", *(f"  - {_flow(each)}" for each in value)]
    if isinstance(value, dict) and any(isinstance(each, dict) for each in value.values()):
        return [f"{quoted(key)}:", *(f"  {_pair(*each)}" for each in value.items())]
    return [_pair(key, value)]


def _keys_of(mapping: Span) -> set[str]:
    """In lower case, with those that it merges."""
    keys: set[str] = set()
    for key, value in mapping.pairs():
        if key.is_merge:
            keys.update(*map(_keys_of, value.merged()))
        else:
            keys.add(key.meant.value.lower())
    return keys


class _Splicer:
    def __init__(self, text: str) -> None:
        self._text = text
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._altered: set[Span] = set()  # the anchors that are gone, or mean something else now

    def changes(self, span: Span, old: Any, new: Any) -> Iterator[_Splice]:
        if new is old and not self._altered:
            return
        if span.anchor and new != old:
            self._altered.add(span)
        if span.kind == "map" and isinstance(new, dict):
            yield from self._in_mapping(span, old, new)
        elif span.kind == "list" and isinstance(new, list):
            yield from self._in_list(span, old, new)
        elif span.target in self._altered:
            yield self._replaced(span, _flow(new))
        elif new != old:
            yield self._rewritten(span, old, new)

    def _rewritten(self, span: Span, old: Any, new: Any) -> _Splice:
        if (
            span.target
            and isinstance(old, dict)
            and isinstance(new, dict)
            and old.keys() <= new.keys()
        ):
            own = [_pair(key, value) for key, value in new.items() if old.get(key) != value]
            return self._replaced(span, "{" + ", ".join([f"<<: *{span.value}", *own]) + "}")
        written = _flow(new)
        if isinstance(new, Words) and new.isprintable() and span.style in ("'", '"'):
            plain = (
                new.replace("'", "''") if span.style == "'" else re.sub(r'(["\\])', r"\\\1", new)
            )
            written = span.style + plain + span.style
        return self._replaced(span, f"&{span.anchor} {written}" if span.anchor else written)

    def _in_mapping(
        self, span: Span, old: dict[str, Any], new: dict[str, Any]
    ) -> Iterator[_Splice]:
        entries = [_Entry(*pair) for pair in span.pairs()]
        own = {key.meant.value.lower() for key, _ in entries if not key.is_merge}
        gone = {key.lower() for key in old.keys() - new.keys()}
        kept: list[_Entry] = []
        inner: list[_Splice] = []
        inherits = True
        for entry in entries:
            name = entry.key.meant.value
            if entry.key.is_merge:
                is_stale = any(each.target in self._altered for each in entry.value.walk())
                stays = not is_stale and not any(gone & _keys_of(s) for s in entry.value.merged())
                inherits &= stays
            elif stays := name in new or name not in old:
                inner += self.changes(entry.value, old.get(name), new.get(name))
            if stays:
                kept.append(entry)
            else:
                self._forget(entry.value)
        added = {
            key: value
            for key, value in new.items()
            if key.lower() not in own and not (inherits and old.get(key) == value)
        }
        if not kept:
            yield from [self._replaced(span, _flow(new))] if entries or added else ()
            return
        yield from inner
        if added and span.is_flow:
            yield self._after(entries[-1], "".join(f", {_pair(*each)}" for each in added.items()))
        elif added:
            # Before any children, where a reader would look for it.
            is_nested = len(kept) > 1 and kept[-1].key.value.lower() in ("children", "objects")
            lines = [line for each in added.items() for line in _block_pair(*each)]
            yield self._lines_after(kept[-2 if is_nested else -1], entries[0].key.start, lines)
        yield from self._removals(span, entries, kept)

    def _in_list(self, span: Span, old: list[Any], new: list[Any]) -> Iterator[_Splice]:
        entries = [_Entry(item, item) for item in span.items]
        origins: list[int | None] = (
            [*range(len(new))] if len(new) == len(old) else [None] * len(new)
        )
        places: dict[int | None, list[Any]] = {}
        for origin, value in zip(
            new.origins if isinstance(new, EditedList) else origins, new, strict=True
        ):
            places.setdefault(origin, []).append(value)
        added = places.pop(None, [])
        if not places:
            yield from [self._replaced(span, _flow(new))] if entries or added else ()
            return
        for at, entry in enumerate(entries):
            if at not in places:
                self._forget(entry.value)
                continue
            yield from self.changes(entry.value, old[at], places[at][0])
            yield from (self._copy(span, entry.value, old[at], each) for each in places[at][1:])
        kept = [entry for at, entry in enumerate(entries) if at in places]
        for value in added:
            if span.is_flow:
                yield self._after(entries[-1], f", {_flow(value)}")
                continue
            as_block = isinstance(value, dict) and value and not kept[-1].value.is_flow
            first, *rest = [_pair(*each) for each in value.items()] if as_block else [_flow(value)]
            lines = [f"- {first}", *(f"  {line}" for line in rest)]
            yield self._lines_after(kept[-1], self._dash(kept[-1].key), lines)
        yield from self._removals(span, entries, kept)

    def _copy(self, parent: Span, item: Span, old: Any, new: Any) -> _Splice:
        """The entry's own text again, comments included. The anchors stay with the first."""
        start = item.start if parent.is_flow else self._dash(item)
        end = item.end if parent.is_flow else self._line_end(item.end)
        altered = set(self._altered)
        splices = list(self.changes(item, old, new))
        self._altered = altered
        for span in item.walk():
            is_intact = not any(each.start <= span.start < each.end for each in splices)
            if span.anchor and is_intact and (mark := _ANCHOR.search(self._text, span.start)):
                splices.append(_Splice(*mark.span()))
        joint = ", " if parent.is_flow else self._newline + " " * self._column(start)
        return _Splice(end, end, joint + _joined(self._text, splices, start, end))

    def _removals(
        self, parent: Span, entries: list[_Entry], kept: list[_Entry]
    ) -> Iterator[_Splice]:
        staying = set(kept)
        leading = len(list(takewhile(lambda entry: entry not in staying, entries)))
        if parent.is_flow:
            yield from [_Splice(entries[0].key.start, kept[0].key.start)] if leading else ()
            for before, entry in zip(entries[leading:], entries[leading + 1 :], strict=False):
                yield from [] if entry in staying else [_Splice(before.value.end, entry.value.end)]
            return
        for at, entry in enumerate(entries):
            if entry in staying or 0 < at < leading:
                continue
            start = self._dash(entry.key) if parent.kind == "list" else entry.key.start
            end = self._line_end((entry if at else entries[leading - 1]).value.end)
            line = start - self._column(start)
            if self._text[line:start].strip():  # The next entry takes over the dash on its line.
                yield _Splice(start, len(self._text) - len(self._text[end:].lstrip()))
            else:
                yield _Splice(line, min(self._text.find("\n", end) + 1 or end, end + 2))

    def _forget(self, span: Span) -> None:
        self._altered.update(each for each in span.walk() if each.anchor)

    def _replaced(self, span: Span, new: str) -> _Splice:
        """`new` is on one line. A block collection gives way to it on its key's line."""
        self._forget(span)
        start = span.start
        if span.kind in ("map", "list") and not span.is_flow:
            before = self._text[:start].rstrip()
            if before.endswith(":") and "#" not in before.rsplit("\n", 1)[-1]:
                start = len(before)
            elif span.kind == "list":
                new = "  " + new  # A list may be level with its key, but nothing else may.
        return _Splice(start, span.end, " " * (self._text[start - 1 : start] in (":", "-")) + new)

    def _after(self, entry: _Entry, text: str) -> _Splice:
        return _Splice(entry.value.end, entry.value.end, text)

    def _lines_after(self, entry: _Entry, level_with: int, lines: list[str]) -> _Splice:
        at, indent = self._line_end(entry.value.end), " " * self._column(level_with)
        return _Splice(at, at, "".join(self._newline + indent + line for line in lines))

    def _line_end(self, index: int) -> int:
        found = _LINE_END.search(self._text, index)
        return found.start() if found else index

    def _column(self, index: int) -> int:
        return index - (self._text.rfind("\n", 0, index) + 1 or int(self._text.startswith(BOM)))

    def _dash(self, item: Span) -> int:
        """Where the `-` of a block list's entry is."""
        if not (found := _DASH.search(self._text, max(item.start - 2000, 0), item.start)):
            raise SpliceError
        return found.start()
