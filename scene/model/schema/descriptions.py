"""Reads the description of each key from the docstring under its field.

pydantic can read these too, but only at import, which makes every command start 40 ms later.
"""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise


def description(section: type, key: str) -> str | None:
    owner = next(each for each in section.__mro__ if key in inspect.get_annotations(each))
    return _docstrings(owner.__module__).get((owner.__name__, key))


@cache
def _docstrings(module: str) -> dict[tuple[str, str], str]:
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    found = {}
    for section in (each for each in ast.walk(tree) if isinstance(each, ast.ClassDef)):
        for pair in pairwise(section.body):
            match pair:
                case ast.AnnAssign(ast.Name(key)), ast.Expr(ast.Constant(str(text))):
                    found[section.name, key] = inspect.cleandoc(text)
    return found
