"""GLSL sources, in the subset that GLSL 120 and GLSL ES 100 share, and their loader."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)


@cache
def text(name: str) -> str:
    """Returns a shader file's text, with its includes in place."""
    source = files(__name__).joinpath(name).read_text(encoding="utf-8")
    return _INCLUDE.sub(lambda match: text(match[1]), source)


def desktop_source(name: str, defines: Mapping[str, int]) -> str:
    """Returns a complete shader in GLSL 120, the newest that macOS's default profile takes."""
    lines = [f"#define {key} {int(value)}\n" for key, value in defines.items() if value]
    return "".join(["#version 120\n", *lines, text(name)])
