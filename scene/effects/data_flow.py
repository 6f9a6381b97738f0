"""Follows an effect or a material through one file, back to the call that made it."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from tree_sitter import Node

from scene.model.effect import Source

from .javascript import Script
from .syntax import (
    WRAPPERS,
    ancestors,
    arguments,
    callee,
    children,
    descendants,
    function_around,
    function_name,
    is_function,
    last_name,
    text_of,
)

_CREATORS = ("createEffect", "createMaterial")
_REGISTERS = {"registerEffect": "effect", "registerMaterial": "material"}
_SCOPES = ("program", "statement_block")


class DataFlow:
    """A data-flow analysis of one file, which ignores the order in which its code runs.

    Values are followed through variables, members, parameters, results and asset names.
    """

    def __init__(self, script: Script) -> None:
        self._script = script
        nodes = list(descendants(script.root))
        self._declared: set[tuple[Node | None, str]] = set()
        for node in nodes:
            if node.type == "variable_declarator":
                scope = next((each for each in ancestors(node) if each.type in _SCOPES), None)
                self._declared.add((scope, text_of(node.child_by_field_name("name"))))
            elif is_function(node):
                self._declared |= {(node, text_of(name)) for name in _parameters(node)}
        self._functions: dict[str, list[Node]] = defaultdict(list)
        for function in filter(is_function, nodes):
            self._functions[function_name(function)].append(function)
        self._functions.pop("", None)
        self._given: dict[Hashable, list[Node]] = defaultdict(list)
        for node in nodes:
            for place, value in self._stores(node):
                self._given[place] += filter(None, [value])

    def origins(self, node: Node | None) -> set[Node]:
        """Returns the `createEffect` and `createMaterial` calls whose result `node` can be."""
        waiting, seen = [node], set[Node]()
        while waiting:
            if (each := waiting.pop()) and each not in seen:
                seen.add(each)
                waiting += () if callee(each) in _CREATORS else self._sources(each)
        return {each for each in seen if callee(each) in _CREATORS}

    def _stores(self, node: Node) -> Iterator[tuple[Hashable, Node | None]]:
        """Yields each place that a node stores a value in, with the expression that it stores."""
        field, name = node.child_by_field_name, callee(node)
        given = arguments(node)
        if node.type == "variable_declarator":
            yield self._place(field("name")), field("value")
        elif node.type == "assignment_expression":
            yield self._place(field("left")), field("right")
        elif node.type in ("field_definition", "public_field_definition"):
            yield f"this.{text_of(field('property') or field('name'))}", field("value")
        elif node.type == "return_statement":
            yield function_around(node), next(iter(children(node)), None)
        elif node.type == "arrow_function":
            yield node, field("body")
        elif name in _REGISTERS and len(given) > 1:
            yield (_REGISTERS[name], self._text(given[0])), given[1]
        elif name == "addAsset" and len(given) > 2:
            yield (self._text(given[0]), self._text(given[1])), given[2]
        else:
            for function in self._functions.get(name, ()):
                yield from zip(map(self._place, _parameters(function)), given, strict=False)

    def _sources(self, node: Node) -> list[Node]:
        """Returns the expressions that a node's value can come from directly.

        A function stands for its result, since assets are registered as functions.
        """
        if node.type in (*WRAPPERS, "await_expression"):
            return children(node)[:1]
        if node.type in ("ternary_expression", "binary_expression", "assignment_expression"):
            return children(node)[-2:]
        if is_function(node):
            return self._given[node]
        if callee(node) == "getAsset":
            return self._given[tuple(map(self._text, arguments(node)[:2]))]
        if callee(node):
            return self._functions.get(callee(node), [])
        return self._given[self._place(node)] or self._functions.get(last_name(node), [])

    def _place(self, node: Node | None) -> Hashable:
        """Returns a key for a variable, from its scope and name, or for a member, from its text."""
        name = text_of(node)
        if node and node.type == "identifier":
            scopes = (each for each in ancestors(node) if (each, name) in self._declared)
            return next(scopes, None), name
        return name.replace("?.", ".").replace("!", "")

    def _text(self, node: Node) -> str:
        value = self._script.value(node)
        return value.text if isinstance(value, Source) else text_of(node)


def _parameters(function: Node) -> list[Node]:
    field = function.child_by_field_name
    given = children(field("parameters")) or filter(None, [field("parameter")])
    return [
        each.child_by_field_name("pattern") or each.child_by_field_name("left") or each
        for each in given
    ]
