"""Parses YAML into a tree of nodes that know their offsets in the text."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import yaml

MAX_DEPTH = 64
BOM = "\ufeff"
_NULLS = ("", "~", "null", "Null", "NULL")
_STANDARD = "tag:yaml.org,2002:"


class BrokenYamlError(Exception):
    """A YAML syntax error. `lines` are where its cause may be, the likeliest first."""

    def __init__(self, problem: str, *lines: int) -> None:
        self.problem, self.lines = problem, lines


class TooDeepError(BrokenYamlError):
    """The text is nested more than MAX_DEPTH levels deep."""


@dataclass(eq=False, slots=True)
class Span:
    """A YAML node, with the range of the text that it is written in."""

    kind: Literal["scalar", "alias", "list", "map"]
    start: int
    end: int
    line: int
    anchor: str | None = None
    tag: str | None = None  # its tag, with a standard one spelt !!name
    value: str = ""
    style: str | None = None  # a scalar's quote or block mark
    is_flow: bool = False
    items: list["Span"] = field(default_factory=list)  # for a map: key, value, key, value ...
    target: "Span | None" = None  # what an alias stands for

    @property
    def resolved(self) -> "Span":
        """The node that an alias refers to, or else this node."""
        return self.target or self

    @property
    def is_null(self) -> bool:
        return self.tag == "!!null" or self._is_plain(*_NULLS)

    @property
    def is_merge(self) -> bool:
        return self.tag == "!!merge" or self._is_plain("<<")

    def pairs(self) -> Iterator[tuple["Span", "Span"]]:
        return zip(self.items[::2], self.items[1::2], strict=True)

    def merged(self) -> list["Span"]:
        """Returns the nodes that this one merges, when it is the value of `<<`."""
        own = self.resolved
        return [each.resolved for each in own.items] if own.kind == "list" else [own]

    def walk(self) -> Iterator["Span"]:
        yield self
        for item in self.items:
            yield from item.walk()

    def _is_plain(self, *words: str) -> bool:
        return self.value in words and self.kind == "scalar" and not (self.style or self.tag)


def read_spans(text: str) -> Span | None:
    """Returns the root node of a YAML text, or None if the text holds nothing."""
    try:
        return _tree(text, yaml.parse(text.removeprefix(BOM), yaml.CSafeLoader))
    except yaml.YAMLError:
        # libyaml is twelve times as fast, but stops short of YAML 1.2, as at a Chinese anchor name.
        return read_spans_slowly(text)


def read_spans_slowly(text: str) -> Span | None:
    """Parses as `read_spans` does, but with ruamel.yaml, which takes all of YAML 1.2."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        with warnings.catch_warnings(action="ignore"):
            return _tree(text, YAML(typ="safe", pure=True).parse(text.removeprefix(BOM)))
    except YAMLError as error:
        found = getattr(error, "problem_mark", None), getattr(error, "context_mark", None)
        marks = [mark for mark in found if mark]
        # An open bracket or quote is noticed only at the end, far from where it was opened.
        if marks and marks[0].index >= len(text.removeprefix(BOM).rstrip()):
            marks.reverse()
        problem = getattr(error, "problem", None) or "a character that YAML does not allow"
        raise BrokenYamlError(problem, *[mark.line + 1 for mark in marks] or [1]) from error


def _tree(text: str, events: Iterable[Any]) -> Span | None:
    """Builds the nodes from the events of either parser."""
    shift = int(text.startswith(BOM))
    stack = [Span("list", 0, 0, 0)]
    anchors: dict[str, Span] = {}
    for event in events:
        kind, parent = type(event).__name__, stack[-1]
        start, end = event.start_mark.index + shift, event.end_mark.index + shift
        line = event.start_mark.line + 1
        if kind == "ScalarEvent":
            end = start + len(text[start:end].rstrip())
            if start == end and parent.kind == "map" and len(parent.items) % 2:
                # The marks of an empty value can be anywhere up to the next token.
                key = parent.items[-1]
                start = end = key.end + len(text[key.end : start].partition(":")[0].rstrip("\r\n"))
                start = end = start + text.startswith(":", start)
            span = Span("scalar", start, end, line, value=event.value, style=event.style)
        elif kind in ("MappingStartEvent", "SequenceStartEvent"):
            shape: Literal["map", "list"] = "map" if kind == "MappingStartEvent" else "list"
            stack.append(span := Span(shape, start, end, line, is_flow=bool(event.flow_style)))
            if len(stack) > MAX_DEPTH + 1:
                raise TooDeepError("", line)
        elif kind == "AliasEvent":
            if not (target := anchors.get(event.anchor)):
                raise BrokenYamlError(f"found undefined alias {event.anchor!r}", line)
            parent.items.append(Span("alias", start, end, line, value=event.anchor, target=target))
            continue
        else:
            if kind in ("MappingEndEvent", "SequenceEndEvent"):
                stack.pop().end = end if parent.is_flow else parent.items[-1].end
            elif kind == "DocumentStartEvent" and parent.items:
                raise BrokenYamlError("but found another document", line)
            continue
        parent.items.append(span)
        if event.anchor:
            span.anchor, anchors[event.anchor] = event.anchor, span
        if event.tag not in (None, "!"):
            span.tag = str(event.tag).replace(_STANDARD, "!!")
    return next(iter(stack[0].items), None)
