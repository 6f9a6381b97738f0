"""YAML text as a tree of nodes that know where they stand in it."""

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
    """`lines` are where it may have gone wrong, the likeliest first."""

    def __init__(self, problem: str, *lines: int) -> None:
        self.problem, self.lines = problem, lines


class TooDeepError(BrokenYamlError):
    pass


@dataclass(eq=False, slots=True)
class Span:
    kind: Literal["scalar", "alias", "list", "map"]
    start: int
    end: int
    line: int
    anchor: str | None = None
    tag: str | None = None  # a standard one as !!name
    value: str = ""
    style: str | None = None  # a scalar's quote or block mark
    is_flow: bool = False
    items: list["Span"] = field(default_factory=list)  # for a map: key, value, key, value ...
    target: "Span | None" = None  # what an alias stands for

    @property
    def meant(self) -> "Span":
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
        """As the value of `<<`: what it merges."""
        own = self.meant
        return [each.meant for each in own.items] if own.kind == "list" else [own]

    def walk(self) -> Iterator["Span"]:
        yield self
        for item in self.items:
            yield from item.walk()

    def _is_plain(self, *words: str) -> bool:
        return self.value in words and self.kind == "scalar" and not (self.style or self.tag)


def read_spans(text: str) -> Span | None:
    """None if the text holds nothing."""
    try:
        return _tree(text, yaml.parse(text.removeprefix(BOM), yaml.CSafeLoader))
    except yaml.YAMLError:
        # libyaml is twelve times as fast, but stops short of YAML 1.2, as at a Chinese anchor name.
        return read_spans_slowly(text)


def read_spans_slowly(text: str) -> Span | None:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        with warnings.catch_warnings(action="ignore"):
            return _tree(text, YAML(typ="safe", pure=True).parse(text.removeprefix(BOM)))
    except YAMLError as error:
        marks = [
            mark for key in ("problem_mark", "context_mark") if (mark := getattr(error, key, None))
        ]
        # An open bracket or quote is noticed only at the end, far from where it was opened.
        if marks and marks[0].index >= len(text.removeprefix(BOM).rstrip()):
            marks.reverse()
        problem = getattr(error, "problem", None) or "a character that YAML does not allow"
        raise BrokenYamlError(problem, *[mark.line + 1 for mark in marks] or [1]) from error


def _tree(text: str, events: Iterable[Any]) -> Span | None:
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
