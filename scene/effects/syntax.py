"""Helpers that walk and query tree-sitter's syntax nodes."""

from collections.abc import Iterator

from tree_sitter import Node

# These types of node wrap a value and leave it as it is.
WRAPPERS = (
    "parenthesized_expression",
    "as_expression",
    "satisfies_expression",
    "non_null_expression",
)


def descendants(root: Node) -> Iterator[Node]:
    stack = [root]
    while stack:
        yield (node := stack.pop())
        stack += reversed(node.named_children)


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def children(node: Node | None) -> list[Node]:
    """Returns a node's named children, without comments."""
    return [child for child in node.named_children if child.type != "comment"] if node else []


def last_name(node: Node | None) -> str:
    """Returns the last name of a member expression, such as `c` of `a.b.c` or of `c`."""
    return text_of(node.child_by_field_name("property") or node) if node else ""


def callee(node: Node) -> str:
    """Returns the name of the function that a call calls, or an empty string for any other node."""
    return last_name(node.child_by_field_name("function")) if node.type == "call_expression" else ""


def arguments(call: Node) -> list[Node]:
    return children(call.child_by_field_name("arguments"))


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def is_function(node: Node) -> bool:
    return bool(node.child_by_field_name("parameters") or node.type == "arrow_function")


def function_around(node: Node) -> Node | None:
    return next(filter(is_function, ancestors(node)), None)


def function_name(function: Node) -> str:
    """Returns a function's own name, or that of the variable, key or member that holds it."""
    places = [(function, "name"), *((function.parent, key) for key in ("name", "key", "left"))]
    names = (node.child_by_field_name(key) for node, key in places if node)
    return last_name(next(filter(None, names), None))
