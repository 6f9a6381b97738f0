"""A scene's YAML text as plain data, with the line of every key.

Scalars stay text: the schema knows which of them are numbers, so `name: 007` keeps its zeros and
no YAML constructor ever runs.
"""

import re
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import CollectionEndEvent, CollectionStartEvent
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import Reader

from scene.model.errors import FileError, InputError, Mistake

Location = tuple[str | int, ...]

MAX_BYTES = 512 * 1024
MAX_VALUES = 100_000
MAX_DEPTH = 64

_STANDARD = "tag:yaml.org,2002:"
_PLAIN_TAGS = {"map", "seq", "str", "int", "float", "bool", "null", "timestamp", "value", "merge"}
_COMMENTED_COLOUR = re.compile(r":\s+(#(?:[0-9a-fA-F]{6}|[0-9a-fA-F]{3}))\s*(?:$|[,}#])")
_QUOTED_BACKSLASH = re.compile(r'"[^"]*\\[^"]*"')
_WIDE_PUNCTUATION = "\uff1a\uff0c\u3010\u3011\u201c\u201d\u3000\u00a0"


@dataclass
class Document:
    """The text of a scene and what it says."""

    path: Path
    text: str
    data: Any = None
    mistakes: list[Mistake] = field(default_factory=list)
    lines: dict[Location, int] = field(default_factory=dict)
    generated: bool = False  # made up around a bare clip, so its lines mean nothing to the user

    def mistake(self, location: Location, message: str) -> Mistake:
        """A mistake at `location`, or at the nearest enclosing place that the text has."""
        folded = fold(location)
        while folded and folded not in self.lines:
            folded = folded[:-1]
        line = None if self.generated else self.lines.get(folded, 1)
        return Mistake(self.path, line, message)

    def file_mistake(self, location: Location, error: FileError) -> Mistake:
        """A file's fault, at the line that names the file if there is one."""
        if self.generated or fold(location[:1]) not in self.lines:
            return error.mistakes[0]
        return self.mistake(location, f"{error.path.name}: {error.reason}")

    def typing_hint(self, line: int | None) -> str:
        """The remedy for a common slip of the keyboard on this line, or nothing."""
        rows = self.text.split("\n")
        row = rows[line - 1] if line and line <= len(rows) else ""
        if colour := _COMMENTED_COLOUR.search(row):
            return f'YAML reads # as the start of a comment, so write "{colour[1]}" in quotes'
        if "\t" in row:
            return "YAML does not allow tabs here, so use spaces"
        if wide := next((mark for mark in row.split("#")[0] if mark in _WIDE_PUNCTUATION), None):
            return f"{wide!r} is a full-width or typographic character, so retype it in ASCII"
        if _QUOTED_BACKSLASH.search(row):
            return "a backslash in double quotes is an escape, so use / or single quotes"
        return ""


def fold(location: Location) -> Location:
    """Keys match in any letter case."""
    return tuple(part.lower() if isinstance(part, str) else part for part in location)


def value_at(data: Any, location: Location) -> Any:
    """None if it is not there."""
    for part in location:
        if isinstance(data, dict):
            data = data.get(key_in(data, part))
        else:
            data = (
                data[part]
                if isinstance(data, list) and isinstance(part, int) and part < len(data)
                else None
            )
    return data


def key_in(data: Any, part: str | int) -> Any:
    return (
        next((key for key in data if key.lower() == part.lower()), part)
        if isinstance(part, str)
        else part
    )


def quoted(text: str) -> str:
    """`text` as a YAML string, with quotes only where it needs them."""
    is_plain = re.fullmatch(r"(?:[^\W\d]|\.{1,2}/|/)[\w./%()+-]*(?: [\w./%()+-]+)*", text)
    if is_plain and text.lower() not in ("null", "true", "false", "yes", "no", "on", "off"):
        return text
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in escaped) + '"'


def read_text(path: Path) -> tuple[str, str]:
    """The file's text, with its line ends and BOM intact, and its encoding."""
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
    except (YAMLError, UnicodeError) as error:
        position = getattr(error, "position", getattr(error, "start", 0))
        line = raw.count(b"\n", 0, position) + 1
        raise InputError(Mistake(path, line, "this is not UTF-8 text; save it as UTF-8")) from error


def compose(text: str) -> Node | None:
    """The YAML node graph of `text`, whose marks are character offsets into it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        node: Node | None = YAML(typ="safe", pure=True).compose(text)
    return node


def parse(path: Path, text: str) -> Document:
    """Reads `text`. Broken YAML raises; lesser mistakes are collected in the result."""
    document = Document(path, text)
    try:
        _refuse_deep_nesting(document)
        root = compose(text)
    except YAMLError as error:
        raise InputError(_syntax_mistake(document, error)) from error
    if root is None:
        raise InputError(Mistake(path, 1, "the scene is empty; try `objects: [{video: a.mp4}]`"))
    document.data = _Flattener(document).value(root, ())
    return document


def _refuse_deep_nesting(document: Document) -> None:
    depth = 0
    for event in YAML(typ="safe", pure=True).parse(document.text):
        depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
        if depth > MAX_DEPTH:
            message = f"this is nested more than {MAX_DEPTH} levels deep; flatten it"
            raise InputError(Mistake(document.path, event.start_mark.line + 1, message))


def _syntax_mistake(document: Document, error: YAMLError) -> Mistake:
    marks = [getattr(error, name, None) for name in ("problem_mark", "context_mark")]
    lines = [mark.line + 1 for mark in marks if mark] or [1]
    problem = getattr(error, "problem", None) or "a character that YAML does not allow"
    for line in lines:
        if hint := document.typing_hint(line):
            return Mistake(document.path, line, f"not valid YAML: {hint}")
    # It turns its line into plain text, so the parser stumbles only on a later one.
    for number, row in enumerate(document.text.split("\n")[: lines[0]], 1):
        if re.match(r"[\s-]*\w+:\xa0", row):
            reason = "there is a no-break space after the colon, so retype it as a plain one"
            return Mistake(document.path, number, f"not valid YAML: {reason}")
    at_the_end = "<stream end>" in problem or "end of stream" in problem
    message = f"not valid YAML ({problem}); check the indentation, brackets and quotes"
    return Mistake(document.path, lines[-1] if at_the_end else lines[0], message)


class _Flattener:
    """Expands aliases and merge keys into lists, dicts and strings, within the limits."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._visited = 0

    def value(self, node: Node, location: Location) -> Any:
        self._count(node, len(location))
        self._document.lines.setdefault(fold(location), node.start_mark.line + 1)
        if str(node.tag).removeprefix(_STANDARD) not in _PLAIN_TAGS:
            tag = str(node.tag).replace(_STANDARD, "!!")
            self._report(node, f"the YAML tag {tag} is not allowed in a scene; remove it")
            return None
        if isinstance(node, SequenceNode):
            return [self.value(item, (*location, at)) for at, item in enumerate(node.value)]
        if isinstance(node, MappingNode):
            return self._mapping(node, location)
        return None if node.tag == _STANDARD + "null" else node.value

    def _mapping(self, node: MappingNode, location: Location) -> dict[str, Any]:
        data = {}
        for key, child in self._pairs(node, len(location)).values():
            line = key.start_mark.line + 1
            self._document.lines[fold((*location, key.value))] = line
            value = self.value(child, (*location, key.value))
            if value is not None:
                data[key.value] = value
            elif child.value == "" and "comment" in (hint := self._document.typing_hint(line)):
                self._report(key, f"{key.value} has no value: {hint}")
            elif child.value == "" and key.value.lower() in ("video", "image", "model"):
                self._report(key, f"{key.value} has no value; name a file")
        return data

    def _pairs(self, node: MappingNode, depth: int) -> dict[str, tuple[Node, Node]]:
        own: dict[str, tuple[Node, Node]] = {}
        merged: dict[str, tuple[Node, Node]] = {}
        for key, child in node.value:
            self._count(key, depth)
            if not isinstance(key, ScalarNode):
                self._report(key, "a key must be a plain word; check the brackets")
            elif key.tag == _STANDARD + "merge":
                for source in child.value if isinstance(child, SequenceNode) else [child]:
                    if isinstance(source, MappingNode):
                        merged = self._pairs(source, depth + 1) | merged
                    else:
                        self._report(key, "<< merges mappings only; point it at one")
            elif (name := key.value.lower()) in own:
                first = own[name][0].start_mark.line + 1
                self._report(key, f"duplicate key {key.value}, first on line {first}; keep one")
            else:
                own[name] = (key, child)
        return merged | own

    def _count(self, node: Node, depth: int) -> None:
        self._visited += 1
        if self._visited > MAX_VALUES or depth > MAX_DEPTH:
            message = (
                f"the scene expands to more than {MAX_VALUES} values or {MAX_DEPTH} levels; "
                "look for aliases that repeat or contain themselves"
            )
            raise InputError(Mistake(self._document.path, node.start_mark.line + 1, message))

    def _report(self, node: Node, message: str) -> None:
        line = node.start_mark.line + 1
        self._document.mistakes.append(Mistake(self._document.path, line, message))
