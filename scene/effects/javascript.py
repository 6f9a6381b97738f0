"""Evaluates constant JavaScript and TypeScript values from the syntax tree. Nothing is executed."""

import json
import math
import operator
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from scene.model.effect import ENUMS, Source
from scene.model.errors import InputError, Mistake
from scene.model.source.document import read_text
from scene.model.source.paths import locate
from scene.model.video.clip import file_signature

from .syntax import WRAPPERS, ancestors, children, descendants, text_of

_T = TypeVar("_T")
_MAX_STEPS, _MAX_DEPTH, _MAX_TEXT = 200_000, 80, 1_000_000
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
IMPORT_ENDINGS = ("", ".js", ".ts", "/index.js", "/index.ts")


@dataclass(frozen=True)
class NonConstant:
    """A value that only running the code would give. It is a mistake only if it is needed."""

    mistake: Mistake
    is_missing_file: bool = False


class JsObject(dict[str, Any]):
    """An object literal, with the line of each key."""

    def __init__(self, path: Path, line: int) -> None:
        self.path, self.line = path, line
        self.lines: dict[str, int] = {}

    def mistake(self, key: str, message: str) -> Mistake:
        return Mistake(self.path, self.lines.get(key, self.line), message)


def imported_file(written: str, folder: Path) -> Path | None:
    """Returns the file that an import names, trying the endings that may be left out."""
    for ending in IMPORT_ENDINGS:
        with suppress(ValueError):
            return locate(written + ending, folder)
    return None


class Script:
    """One parsed JavaScript or TypeScript file, whose constant expressions can be evaluated.

    `opened` holds this file and the files that it takes values from. The method `_TYPE` evaluates a
    node of tree-sitter's type TYPE, and raises ValueError if the node is not a constant.
    """

    def __init__(self, path: Path, importer: "Script | None" = None) -> None:
        self.path = path
        self.opened: dict[Path, Script] = importer.opened if importer else {}
        self._work: list[int] = importer._work if importer else [0, 0]  # steps taken, and depth
        self.opened[path], self.signature = self, file_signature(path)
        if path.suffix.lower() == ".ts":
            grammar = tree_sitter_typescript.language_typescript()
        else:
            grammar = tree_sitter_javascript.language()
        text = read_text(path)[0].lstrip("\ufeff").replace("\r\n", "\n")
        self.root = Parser(Language(grammar)).parse(text.encode()).root_node

    def mistake(self, node: Node, message: str) -> Mistake:
        return Mistake(self.path, node.start_point[0] + 1, message)

    def value(self, node: Node | None) -> Any:
        """Returns the value of an expression, or a `NonConstant` if it is not a constant.

        A string comes as a `Source`, which knows where each of its lines was written.
        """
        if node is None:
            return None
        self._work[:] = self._work[0] + 1, self._work[1] + 1
        try:
            if self._work[0] > _MAX_STEPS or self._work[1] > _MAX_DEPTH:
                reason = "this value is too deeply nested, or refers to itself; simplify it"
                raise InputError(self.mistake(node, reason))
            rule = getattr(self, f"_{'inner' if node.type in WRAPPERS else node.type}", None)
            with suppress(ValueError, LookupError, ArithmeticError):
                if rule:
                    return rule(node)
            quoted = " ".join(text_of(node).split())
            quoted = quoted[:50] + "..." * (len(quoted) > 50)
            message = f"`{quoted}` is computed when the code runs, and it is never run here"
            return NonConstant(self.mistake(node, f"{message}; write the value out"))
        finally:
            self._work[1] -= 1

    def _field(self, node: Node, name: str) -> Any:
        return self.value(node.child_by_field_name(name))

    def _inner(self, node: Node) -> Any:
        return self.value(children(node)[0])

    def _number(self, node: Node) -> float:
        text = text_of(node).replace("_", "")
        return int(text, 0) if text[:2].lower() in ("0x", "0b", "0o") else float(text)

    def _true(self, node: Node) -> bool | None:
        return {"true": True, "false": False}.get(node.type)

    _false = _null = _undefined = _true

    def _string(self, node: Node) -> Any:
        pieces: list[Any] = [Source("", ((self.path, node.start_point[0] + 1),))]
        for child in node.named_children:
            text, row = text_of(child), child.start_point[0] + 1
            if child.type == "template_substitution":
                pieces.append(self._inner(child))
            elif child.type == "escape_sequence":
                is_json = re.fullmatch(r"\\([nrtbf]|u[0-9a-fA-F]{4})", text)
                text = json.loads(f'"{text}"') if is_json else text[1:].strip("\n")
                pieces.append(Source(text, ((self.path, row),) * (text.count("\n") + 1)))
            else:
                origins = tuple((self.path, row + n) for n in range(text.count("\n") + 1))
                pieces.append(Source(text, origins))
        return _joined(pieces)

    _template_string = _string

    def _array(self, node: Node) -> Any:
        items = []
        for child in children(node):
            is_spread = child.type == "spread_element"
            items += _as(list, self._inner(child)) if is_spread else [self.value(child)]
        return items

    def _object(self, node: Node) -> Any:
        fields = JsObject(self.path, node.start_point[0] + 1)
        for child in children(node):
            entries: dict[str, Any] = {}
            if child.type == "spread_element":
                entries = _as(dict, self._inner(child))
            elif child.type == "pair":
                key = child.child_by_field_name("key")
                assert key
                name = text_of(key).strip("'\"")
                if key.type == "computed_property_name":
                    name = _as(Source, self._inner(key)).text
                entries = {name: self._field(child, "value")}
            elif child.type == "shorthand_property_identifier":
                entries = {text_of(child): self.value(child)}
            fields.update(entries)
            fields.lines |= dict.fromkeys(entries, child.start_point[0] + 1)
        return fields

    def _unary_expression(self, node: Node) -> Any:
        sign = text_of(node.child_by_field_name("operator"))
        value = _numeric(self._field(node, "argument"))
        return {"-": -value, "+": +value, "!": not value}[sign]

    def _binary_expression(self, node: Node) -> Any:
        sign = text_of(node.child_by_field_name("operator"))
        sides = [self._field(node, key) for key in ("left", "right")]
        if sign == "+" and any(isinstance(side, Source) for side in sides):
            return _joined(sides)
        return _ARITHMETIC[sign](_numeric(sides[0]), _numeric(sides[1]))

    def _ternary_expression(self, node: Node) -> Any:
        holds = _numeric(self._field(node, "condition"))
        return self._field(node, "consequence" if holds else "alternative")

    def _member_expression(self, node: Node) -> Any:
        if text_of(node) == "Math.PI":
            return math.pi
        name = text_of(node.child_by_field_name("property"))
        return ENUMS[name] if name in ENUMS else _member(self._field(node, "object"), name)

    def _subscript_expression(self, node: Node) -> Any:
        index = self._field(node, "index")
        owner = self._field(node, "object")
        return _member(owner, index.text if isinstance(index, Source) else int(_numeric(index)))

    def _new_expression(self, node: Node) -> Any:
        if not text_of(node.child_by_field_name("constructor")).endswith("Array"):
            raise ValueError
        given = self.value(children(node.child_by_field_name("arguments"))[0])
        return [0.0] * min(int(given), 1024) if isinstance(given, float) else _as(list, given)

    def _call_expression(self, node: Node) -> Any:
        function = node.child_by_field_name("function")
        given = node.child_by_field_name("arguments")
        assert function and given
        if given.type == "template_string" and text_of(function) in ("glsl", "String.raw"):
            return self.value(given)
        arguments = [self.value(each) for each in children(given)]
        if text_of(function) == "require":
            return self._imported(node, arguments[0])
        if text_of(function) == "Object.freeze":
            return arguments[0]
        method = text_of(function.child_by_field_name("property"))
        owner = self._field(function, "object")
        if method == "join":
            joint = Source(_as(Source, arguments[0]).text if arguments else ",")
            return _joined([piece for item in _as(list, owner) for piece in (joint, item)][1:])
        if method == "toFixed":
            return Source(f"{_numeric(owner):.{min(int(_numeric(arguments[0])), 20)}f}")
        if method in ("createFromNumber", "createFromArray"):  # XR-Frame's vectors and matrices
            return arguments if method == "createFromNumber" else _as(list, arguments[0])
        if method != "trim":
            raise ValueError
        if not isinstance(owner, Source):
            return owner
        blank = owner.text[: len(owner.text) - len(owner.text.lstrip())]
        return Source(owner.text.strip(), owner.origins[blank.count("\n") :])

    def _identifier(self, node: Node) -> Any:
        name = text_of(node)
        for scope in ancestors(node):
            field = scope.child_by_field_name
            parameters = field("parameters") or field("parameter")
            if parameters and name in map(text_of, descendants(parameters)):
                break
            if scope.type in ("program", "statement_block", "ERROR"):
                for statement in scope.named_children:
                    for found in self._declared(statement, name):
                        return found
        return ENUMS[name]

    _shorthand_property_identifier = _identifier

    def _declared(self, statement: Node, name: str) -> Iterator[Any]:
        """Yields the value of `name` if this statement declares or imports it."""
        statement = statement.child_by_field_name("declaration") or statement
        if statement.type == "import_statement" and name not in ENUMS:
            for each in descendants(children(statement)[0]):
                if each.type == "identifier" and text_of(each) == name and each.parent:
                    module = self._imported(statement, self._field(statement, "source"))
                    key = text_of(each.parent.child_by_field_name("name")) or "default"
                    is_whole = each.parent.type == "namespace_import" or (
                        key == "default" and not (isinstance(module, dict) and key in module)
                    )
                    yield module if is_whole else _member(module, key)
        if statement.type not in ("lexical_declaration", "variable_declaration"):
            return
        for declarator in children(statement):
            target = declarator.child_by_field_name("name")
            if text_of(target) == name:
                is_const = text_of(statement).startswith("const")
                if name in self._mutated or (name in self._assigned and not is_const):
                    raise ValueError
                yield self._field(declarator, "value")
            for entry in children(target) if target and target.type == "object_pattern" else ():
                if text_of(entry.child_by_field_name("value") or entry) == name:
                    key = text_of(entry.child_by_field_name("key") or entry)
                    yield ENUMS.get(key) or _member(self._field(declarator, "value"), key)

    @cached_property
    def _assigned(self) -> set[str]:
        """The text of everything that the file assigns to."""
        nodes = descendants(self.root)
        assignments = (each for each in nodes if each.type.endswith("assignment_expression"))
        return {text_of(each.child_by_field_name("left")) for each in assignments}

    @cached_property
    def _mutated(self) -> set[str]:
        """The names of the objects that have a member assigned after they were written out."""
        return {match[1] for each in self._assigned if (match := re.match(r"(\w+)[.\[]", each))}

    def _imported(self, node: Node, specifier: Any) -> Any:
        """Returns the exports of the file that a relative import names."""
        written = _as(Source, specifier).text
        if not written.startswith("."):
            raise ValueError
        if not (path := imported_file(written, self.path.parent)):
            mistake = self.mistake(node, f"{written} was not found; put it beside this file")
            expected = Path(os.path.abspath(self.path.parent / written))
            return NonConstant(replace(mistake, missing=expected), True)
        return (self.opened.get(path) or Script(path, self))._exports()

    def _exports(self) -> Any:
        exports: Any = {}
        for statement in children(self.root):
            inner = (children(statement) or [statement])[0]
            target = text_of(inner.child_by_field_name("left"))
            if statement.type == "export_statement" and statement.child_by_field_name("value"):
                _as(dict, exports)["default"] = self._field(statement, "value")
            elif statement.type == "export_statement":
                for each in children(inner):
                    if each.type in ("variable_declarator", "export_specifier"):
                        name = each.child_by_field_name("alias") or each.child_by_field_name("name")
                        _as(dict, exports)[text_of(name)] = self._field(each, "name")
            elif target == "module.exports":
                exports = self._field(inner, "right")
            elif match := re.fullmatch(r"(?:module\.)?exports\.(\w+)", target):
                _as(dict, exports)[match[1]] = self._field(inner, "right")
        return exports


def _as(kind: type[_T], value: Any) -> _T:
    """Returns `value` if it is of this type, and otherwise raises ValueError."""
    if not isinstance(value, kind):
        raise ValueError
    return value


def _numeric(value: Any) -> float:
    return float(value if isinstance(value, int) else _as(float, value))


def _member(owner: Any, key: str | int) -> Any:
    if isinstance(owner, NonConstant) and owner.is_missing_file:
        return owner
    return owner[key] if isinstance(owner, list) and isinstance(key, int) else _as(dict, owner)[key]


def _joined(pieces: list[Any]) -> Source | NonConstant:
    """Concatenates values as text, and keeps the origin of each line."""
    text: str = ""
    origins: list[tuple[Path, int]] = []
    for piece in pieces:
        if isinstance(piece, NonConstant):
            return piece
        if isinstance(piece, bool):
            piece = Source(str(piece).lower())
        elif not isinstance(piece, Source):
            piece = Source(f"{_numeric(piece):.15g}")
        own = piece.origins or tuple(origins[-1:]) * (piece.text.count("\n") + 1)
        # A line belongs to the first piece that puts code on it.
        is_blank_so_far = not text.rpartition("\n")[2].strip()
        origins[-1:] = own if is_blank_so_far and own else (*origins[-1:], *own[1:])
        text += piece.text
        if len(text) > _MAX_TEXT:
            raise ValueError
    return Source(text, tuple(origins))
