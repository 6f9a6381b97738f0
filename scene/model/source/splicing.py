"""The text operations behind `editing`: where each YAML node is, and how to write a new one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events

from .document import Location, parse, quoted, value_at

_BARE = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?|true|false")


class SpliceError(Exception):
    pass


class Read(str):
    """A scalar as it was read, which may be a number or a word."""


def as_read(value: Any) -> Any:
    """What reading `value` back from the text would give."""
    if isinstance(value, dict):
        return {key: as_read(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [as_read(part) for part in value]
    return value if isinstance(value, str) or value is None else flow(value)


def flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{quoted(key)}: {flow(part)}" for key, part in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(flow, value)) + "]"
    if isinstance(value, bool) or value is None:
        return {True: "true", False: "false", None: "null"}[value]
    if isinstance(value, str):
        return value if isinstance(value, Read) and _BARE.fullmatch(value) else quoted(value)
    return f"{round(value, 6) + 0.0:.6f}".rstrip("0").rstrip(".")


def reread(data: Any) -> Any:
    """Data from a document, marked so that its numbers are written back without quotes."""
    if isinstance(data, dict):
        return {key: reread(part) for key, part in data.items()}
    if isinstance(data, list):
        return [reread(part) for part in data]
    return Read(data) if isinstance(data, str) else data


@dataclass
class Span:
    kind: str  # scalar, alias, list or map
    start: int
    end: int
    anchor: str | None = None
    value: str = ""
    style: str | None = None
    is_flow: bool = False
    items: list["Span"] = field(default_factory=list)  # for a map: key, value, key, value ...

    def entry(self, part: str | int) -> int | None:
        """The index in `items` of a key's value or of a list's entry."""
        if self.kind == "list":
            return part if isinstance(part, int) and part < len(self.items) else None
        keys = [key.value.lower() for key in self.items[::2]]
        return (
            2 * keys.index(part.lower()) + 1
            if isinstance(part, str) and part.lower() in keys
            else None
        )

    def walk(self, location: Location = ()) -> Iterator[tuple[Location, "Span"]]:
        yield location, self
        for number, item in enumerate(self.items):
            if self.kind == "list":
                yield from item.walk((*location, number))
            elif number % 2:
                yield from item.walk((*location, self.items[number - 1].value))


class Text:
    def __init__(self, text: str) -> None:
        self.text = text
        self.newline = "\r\n" if "\r\n" in text else "\n"
        stack = [Span("list", 0, 0)]
        for event in YAML(typ="safe", pure=True).parse(text):
            start, end = event.start_mark.index, event.end_mark.index
            if isinstance(event, events.CollectionEndEvent):
                done = stack.pop()
                done.end = end if done.is_flow else done.items[-1].end
            elif isinstance(event, events.CollectionStartEvent):
                kind = "map" if isinstance(event, events.MappingStartEvent) else "list"
                stack[-1].items.append(
                    Span(kind, start, end, event.anchor, is_flow=bool(event.flow_style))
                )
                stack.append(stack[-1].items[-1])
            elif isinstance(event, events.AliasEvent):
                stack[-1].items.append(Span("alias", start, end, value=str(event.anchor)))
            elif isinstance(event, events.ScalarEvent):
                end = start + len(text[start:end].rstrip())
                if start == end and stack[-1].kind == "map" and len(stack[-1].items) % 2:
                    # The marks of an empty value can be anywhere up to the next token.
                    start = end = text.find(":", stack[-1].items[-1].end) + 1
                stack[-1].items.append(
                    Span("scalar", start, end, event.anchor, event.value, event.style)
                )
        self.root = stack[0].items[0]

    def trail(self, location: Location) -> list[Span]:
        """The nodes from the root along `location`, as far as the text has them."""
        nodes = [self.root]
        for part in location:
            if (at := nodes[-1].entry(part)) is None:
                break
            nodes.append(nodes[-1].items[at])
        return nodes

    def replaced(self, span: Span, new: str) -> str:
        """`new` is on one line. A block collection gives way to it on its key's line."""
        start = span.start
        if span.kind in ("map", "list") and not span.is_flow:
            before = self.text[:start].rstrip()
            if before.endswith(":") and "#" not in before.rsplit("\n", 1)[-1]:
                start = len(before)
            elif span.kind == "list":
                new = "  " + new  # A list may be level with its key, but nothing else may.
        gap = " " * (self.text[start - 1 : start] == ":")
        return self.text[:start] + gap + new + self.text[span.end :]

    def set(self, location: Location, value: Any) -> str:
        nodes = self.trail(location)
        last, missing = nodes[-1], location[len(nodes) - 1 :]
        fits = missing and last.kind == ("list" if isinstance(missing[0], int) else "map")
        for part in reversed(missing[1:] if fits else missing):
            value = [value] if isinstance(part, int) else {part: value}
        if fits:
            return self._append(last, missing[0], value)
        new = flow(value)
        if isinstance(value, str) and value.isprintable() and last.style in ("'", '"'):
            plain = (
                value.replace("'", "''")
                if last.style == "'"
                else re.sub(r'(["\\])', r"\\\1", value)
            )
            new = last.style + plain + last.style
        return self.replaced(last, f"&{last.anchor} {new}" if last.anchor else new)

    def remove(self, location: Location) -> str:
        parent, at = self._holder(location)
        step = 2 if parent.kind == "map" else 1
        first, last, items = parent.items[at - step + 1], parent.items[at], parent.items
        if len(items) == step:
            return self.replaced(parent, "{}" if step == 2 else "[]")
        if parent.is_flow:
            cut = (
                (first.start, items[at + 1].start)
                if at + 1 < len(items)
                else (items[at - step].end, last.end)
            )
            return self.text[: cut[0]] + self.text[cut[1] :]
        start = self._dash(first) if step == 1 else first.start
        line = self._line_start(start)
        if self.text[
            line:start
        ].strip():  # It shares its line with a dash, which the next key takes over.
            return self.text[:start] + self.text[self._line_end(last.end) :].lstrip()
        end = self._line_end(last.end)
        return self.text[:line] + self.text[end:].removeprefix("\r").removeprefix("\n")

    def duplicate(self, location: Location) -> str:
        parent, at = self._holder(location)
        item = parent.items[at]
        start, end = (
            (item.start, item.end)
            if parent.is_flow
            else (self._dash(item), self._line_end(item.end))
        )
        copy = self.text[start:end]
        for _, span in reversed(list(item.walk())):
            if span.anchor:
                head, tail = copy[: span.start - start], copy[span.start - start :]
                copy = head + re.sub(r"&\S+ ?", "", tail, count=1)
        joint = ", " if parent.is_flow else self.newline + " " * self._column(start)
        return self.text[:end] + joint + copy + self.text[end:]

    def _holder(self, location: Location) -> tuple[Span, int]:
        nodes = self.trail(location)
        if len(nodes) <= len(location):
            raise SpliceError
        return nodes[-2], nodes[-2].entry(location[-1]) or 0

    def _append(self, parent: Span, part: str | int, value: Any) -> str:
        if parent.is_flow:
            entry = flow(value) if isinstance(part, int) else f"{quoted(part)}: {flow(value)}"
            at = parent.items[-1].end if parent.items else parent.end - 1
            return self.text[:at] + (", " if parent.items else "") + entry + self.text[at:]
        if isinstance(part, int):
            as_block = isinstance(value, dict) and value and not parent.items[-1].is_flow
            lines = (
                [f"{quoted(key)}: {flow(each)}" for key, each in value.items()]
                if as_block
                else [flow(value)]
            )
            lines = [("  " if number else "- ") + line for number, line in enumerate(lines)]
            column, at = self._column(self._dash(parent.items[-1])), parent.end
        else:
            lines = [f"{quoted(part)}: {flow(value)}"]
            if isinstance(value, list) and value and isinstance(value[0], dict):
                lines = [f"{quoted(part)}:", *(f"  - {flow(each)}" for each in value)]
            elif isinstance(value, dict) and any(isinstance(each, dict) for each in value.values()):
                lines = [
                    f"{quoted(part)}:",
                    *(f"  {quoted(key)}: {flow(each)}" for key, each in value.items()),
                ]
            # Before any children, where a reader would look for it.
            keys, values = parent.items[::2], parent.items[1::2]
            is_nested = len(keys) > 1 and keys[-1].value.lower() in ("children", "objects")
            column, at = self._column(keys[0].start), values[-2 if is_nested else -1].end
        at = self._line_end(at)
        return (
            self.text[:at]
            + "".join(self.newline + " " * column + line for line in lines)
            + self.text[at:]
        )

    def _line_start(self, index: int) -> int:
        return self.text.rfind("\n", 0, index) + 1 or int(self.text.startswith("\ufeff"))

    def _line_end(self, index: int) -> int:
        found = re.compile(r"\r?\n|\Z").search(self.text, index)
        return found.start() if found else index

    def _column(self, index: int) -> int:
        return index - self._line_start(index)

    def _dash(self, item: Span) -> int:
        """Where the `-` of a block list's entry is."""
        found = re.search(
            r"-(?:\s+#[^\n]*)*\s*\Z", self.text[max(item.start - 2000, 0) : item.start]
        )
        if not found:
            raise SpliceError
        return max(item.start - 2000, 0) + found.start()


def _written_out(source: Text, alias: Span) -> str:
    """Replaces an alias by the value that it stands for."""
    places = [
        at
        for at, each in source.root.walk()
        if each.anchor == alias.value and each.start < alias.start
    ]
    return source.replaced(alias, flow(_value(source.text, places[-1])))


def _value(text: str, location: Location) -> Any:
    return reread(value_at(parse(Path(), text).data, location))


def own_path(text: str, location: Location) -> str:
    """Gives the way to `location` text of its own, where it runs through an alias or a merge."""
    while True:
        source = Text(text)
        nodes = source.trail(location)
        last, depth = nodes[-1], len(nodes) - 1
        if depth >= len(location):
            return text
        if last.kind == "alias":
            is_mapping = isinstance(location[depth], str)
            text = (
                source.replaced(last, f"{{<<: *{last.value}}}")
                if is_mapping
                else _written_out(source, last)
            )
            continue
        inherited = _value(text, location[: depth + 1])
        if inherited is None or depth + 1 == len(location):
            return text
        text = source.set(location[: depth + 1], inherited)


def without_sharing(text: str, location: Location) -> str:
    """Writes out the aliases of every anchor on the way to `location`, or inside it."""
    while True:
        source = Text(text)
        nodes = source.trail(location)
        inside = [span for _, span in nodes[-1].walk()] if len(nodes) > len(location) else []
        names = {span.anchor for span in [*nodes, *inside]}
        aliases = [
            span for _, span in source.root.walk() if span.kind == "alias" and span.value in names
        ]
        if not aliases:
            return text
        text = _written_out(source, aliases[-1])


def without_merges(text: str, location: Location) -> str:
    """Writes out the mapping that holds `location`: a merged key cannot be removed otherwise."""
    source = Text(text)
    nodes = source.trail(location[:-1])
    if nodes[-1].entry("<<") is None:
        raise SpliceError
    return source.replaced(nodes[-1], flow(_value(text, location[: len(nodes) - 1])))
