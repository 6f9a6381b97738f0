"""A scene's YAML text as plain data, with the line of every key.

Scalars stay text: the schema knows which of them are numbers, so `name: 007` keeps its zeros and
no YAML constructor ever runs.
"""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from yaml.reader import Reader, ReaderError

from scene.model.errors import FileError, InputError, Mistake

from .spans import MAX_DEPTH, BrokenYamlError, Span, TooDeepError, read_spans

Location = tuple[str | int, ...]

MAX_BYTES = 512 * 1024
MAX_VALUES = 100_000

_PLAIN_TAGS = {"map", "seq", "str", "int", "float", "bool", "null", "timestamp", "value", "merge"}
_COMMENTED_COLOUR = re.compile(r":\s+(#(?:[0-9a-fA-F]{6}|[0-9a-fA-F]{3}))\s*(?:$|[,}#])")
_QUOTED_BACKSLASH = re.compile(r'"[^"]*\\[^"]*"')
# A value in braces with no colon is a counter's name, which YAML takes for a mapping.
_BARE_COUNTER = re.compile(r"""\{[^{}:,#"'\n]+\}""")
_UNQUOTED_COUNTER = re.compile(
    rf"""(?:\btext:\s+|\{{(?:.*,)?\s*text:\s+[^"'][^:]*){_BARE_COUNTER.pattern}""", re.IGNORECASE
)
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"}
_TEXT_KEYS = {"text", "url", "title", "scan", "place", "loading", "sound", "en", "zh", "ja"}
_WIDE_PUNCTUATION = "\uff1a\uff0c\u3010\u3011\u201c\u201d\u3000\u00a0"


@dataclass
class Document:
    """The text of a scene, with its parsed data and the line of each value."""

    path: Path
    text: str
    data: Any = None
    mistakes: list[Mistake] = field(default_factory=list)
    lines: dict[Location, int] = field(default_factory=dict)
    root: Span | None = None
    generated: bool = False  # whether the text was made up, so its lines mean nothing to the user

    def mistake(self, location: Location, message: str) -> Mistake:
        """Returns a mistake at `location`, or at the nearest enclosing value that the text has."""
        folded = fold(location)
        while folded and folded not in self.lines:
            folded = folded[:-1]
        line = None if self.generated else self.lines.get(folded, 1)
        return Mistake(self.path, line, message)

    def file_mistake(self, location: Location, error: FileError) -> Mistake:
        """Returns a file's error as a mistake at the line that names the file, if there is one."""
        if self.generated or fold(location[:1]) not in self.lines:
            return error.mistakes[0]
        mistake = self.mistake(location, f"{error.path.name}: {error.reason}")
        return replace(mistake, missing=error.mistakes[0].missing)

    def typing_hint(self, line: int | None) -> str:
        """Returns the remedy for a common typing slip on this line, or an empty string."""
        row = self._row(line)
        tabs = "\t" in row and "YAML does not allow tabs here, so use spaces"
        escape = "a backslash in double quotes is an escape, so use / or single quotes"
        slip = self.colour_hint(line) or tabs or self.width_hint(line)
        return slip or (escape if _QUOTED_BACKSLASH.search(row) else "")

    def colour_hint(self, line: int | None) -> str:
        """Returns the remedy for an unquoted `#rrggbb` on this line, or an empty string."""
        if colour := _COMMENTED_COLOUR.search(self._row(line)):
            return f'YAML reads # as the start of a comment, so write "{colour[1]}" in quotes'
        return ""

    def brace_hint(self, line: int | None) -> str:
        """Returns the remedy for a counter's braces in an unquoted text on this line, or an empty string."""
        remedy = "YAML reads { as the start of a mapping, so put all of the text in quotes"
        return remedy if _UNQUOTED_COUNTER.search(self._row(line)) else ""

    def width_hint(self, line: int | None) -> str:
        """Returns the remedy for full-width punctuation on this line, or an empty string."""
        code = self._row(line).split("#")[0]
        wide = next((mark for mark in code if mark in _WIDE_PUNCTUATION), "")
        return wide and f"{wide!r} is a full-width or typographic character, so retype it in ASCII"

    @cached_property
    def _rows(self) -> list[str]:
        return self.text.split("\n")

    def _row(self, line: int | None) -> str:
        return self._rows[line - 1] if line and line <= len(self._rows) else ""


def fold(location: Location) -> Location:
    """Returns the location in lower case, since keys match in any letter case."""
    return tuple(part.lower() if isinstance(part, str) else part for part in location)


def value_at(data: Any, location: Location) -> Any:
    """Returns the value at `location`, or None if there is none."""
    for part in location:
        if isinstance(data, dict):
            data = data.get(key_in(data, part))
        elif isinstance(data, list) and isinstance(part, int) and part < len(data):
            data = data[part]
        else:
            return None
    return data


def key_in(data: Any, part: str | int) -> Any:
    """Returns a key as `data` spells it, or unchanged if `data` lacks it."""
    if isinstance(part, int):
        return part
    return next((key for key in data if key.lower() == part.lower()), part)


def quoted(text: str) -> str:
    """Returns `text` as a YAML string, with quotes only if it needs them."""
    is_plain = re.fullmatch(r"(?:[^\W\d]|\.{1,2}/|/)[\w./%()+-]*(?: [\w./%()+-]+)*", text)
    if is_plain and text.lower() not in ("null", "true", "false", "yes", "no", "on", "off"):
        return text
    escaped = "".join(_ESCAPES.get(c, c) for c in text)
    return '"' + "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in escaped) + '"'


def read_text(path: Path) -> tuple[str, str]:
    """Returns a file's text, with its line ends and BOM intact, and its encoding."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise FileError(path, f"cannot be read ({error.strerror}); check the path") from error
    if len(raw) > MAX_BYTES:
        raise InputError(Mistake(path, 1, f"a scene is at most {MAX_BYTES // 1024} KiB; split it"))
    try:
        encoding = str(Reader(raw).encoding)
        return raw.decode(encoding), encoding
    except (ReaderError, UnicodeError) as error:
        position = getattr(error, "position", getattr(error, "start", 0))
        line = raw.count(b"\n", 0, position) + 1
        raise InputError(Mistake(path, line, "this is not UTF-8 text; save it as UTF-8")) from error


def parse(path: Path, text: str) -> Document:
    """Parses a scene's text. Broken YAML raises InputError; lesser mistakes are in the result."""
    document = Document(path, text)
    try:
        document.root = read_spans(text)
    except TooDeepError as error:
        message = f"this is nested more than {MAX_DEPTH} levels deep; flatten it"
        raise InputError(Mistake(path, error.lines[0], message)) from error
    except BrokenYamlError as error:
        raise InputError(_syntax_mistake(document, error)) from error
    document.data = _Flattener(document).value(document.root, ()) if document.root else {}
    return document


def _syntax_mistake(document: Document, error: BrokenYamlError) -> Mistake:
    for line in error.lines:
        if hint := document.brace_hint(line) or document.typing_hint(line):
            return Mistake(document.path, line, f"not valid YAML: {hint}")
    # A no-break space turns its line into plain text, so the parser fails only on a later line.
    for number, row in enumerate(document.text.split("\n")[: max(error.lines)], 1):
        if re.match(r"[\s-]*\w+:\xa0", row):
            reason = "there is a no-break space after the colon, so retype it as a plain one"
            return Mistake(document.path, number, f"not valid YAML: {reason}")
    message = f"not valid YAML ({error.problem}); check the indentation, brackets and quotes"
    return Mistake(document.path, error.lines[0], message)


class _Flattener:
    """Expands aliases and merge keys into lists, dicts and strings, within the limits."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._visited = 0

    def value(self, span: Span, folded: Location) -> Any:
        span = span.resolved
        self._count(span, len(folded))
        self._document.lines.setdefault(folded, span.line)
        if span.tag and span.tag.removeprefix("!!") not in _PLAIN_TAGS:
            self._report(span, f"the YAML tag {span.tag} is not allowed in a scene; remove it")
            return None
        if span.kind == "list":
            return [self.value(item, (*folded, at)) for at, item in enumerate(span.items)]
        if span.kind == "map":
            return self._mapping(span, folded)
        return None if span.is_null else span.value

    def _mapping(self, span: Span, folded: Location) -> dict[str, Any]:
        data = {}
        for name, (key, child) in self._pairs(span, len(folded)).items():
            self._document.lines[*folded, name] = key.line
            is_empty = child.kind == "scalar" and child.value == ""
            is_text = name == "text" and folded and isinstance(folded[-1], int) and not child.tag
            if is_text and (counter := self._bare_counter(child.resolved)):
                data[key.value] = counter
            elif (value := self.value(child, (*folded, name))) is not None:
                data[key.value] = value
            elif is_text:
                data[key.value] = child.resolved.value  # A text object may show the word `null`.
            elif is_empty and (hint := self._document.colour_hint(key.line)):
                self._report(key, f"{key.value} has no value: {hint}")
            elif is_empty and name in ("video", "image", "model", "audio"):
                self._report(key, f"{key.value} has no value; name a file")
        if span.is_flow:
            self._report_cut_text(span)
        return data

    def _bare_counter(self, span: Span) -> str | None:
        """Returns a mapping as it is typed, if it is only a name in braces, as in `text: {stamps}`."""
        typed = span.kind == "map" and _BARE_COUNTER.fullmatch(
            self._document.text, span.start, span.end
        )
        return typed[0] if typed else None

    def _report_cut_text(self, span: Span) -> None:
        """Reports text that an unquoted comma cuts short, as in `{text: Mei Lin, Designer}`."""
        for (before, words), (key, child) in pairwise(span.pairs()):
            is_bare = child.is_null and ":" not in self._document.text[key.end : child.end]
            if is_bare and before.value.lower() in _TEXT_KEYS and not words.style:
                self._report(key, f"{before.value} ends at its comma; put all of it in quotes")

    def _pairs(self, span: Span, depth: int) -> dict[str, tuple[Span, Span]]:
        """Returns a mapping's keys and values, merged ones included, by lower-case name."""
        own: dict[str, tuple[Span, Span]] = {}
        merged: dict[str, tuple[Span, Span]] = {}
        for written, child in span.pairs():
            self._count(key := written.resolved, depth)
            if key.kind != "scalar":
                self._report(key, "a key must be a plain word; check the brackets")
            elif key.is_merge:
                for source in child.merged():
                    if source.kind == "map":
                        merged = self._pairs(source, depth + 1) | merged
                    else:
                        self._report(key, "<< merges mappings only; point it at one")
            elif (name := key.value.lower()) in own:
                first = own[name][0].line
                self._report(key, f"duplicate key {key.value}, first on line {first}; keep one")
            else:
                own[name] = key, child
        return merged | own

    def _count(self, span: Span, depth: int) -> None:
        self._visited += 1
        if self._visited > MAX_VALUES or depth > MAX_DEPTH:
            message = (
                f"the scene expands to more than {MAX_VALUES} values or {MAX_DEPTH} levels; "
                "look for aliases that repeat or contain themselves"
            )
            raise InputError(Mistake(self._document.path, span.line, message))

    def _report(self, span: Span, message: str) -> None:
        self._document.mistakes.append(Mistake(self._document.path, span.line, message))
