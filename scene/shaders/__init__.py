"""GLSL sources, in the subset that GLSL 120 and GLSL ES 100 share, and their loader."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)


@cache
def text(shader: str) -> str:
    """Returns a shader with its includes in place, given the name of its file or its own lines."""
    source = shader if "\n" in shader else files(__name__).joinpath(shader).read_text("utf-8")
    return _INCLUDE.sub(lambda match: text(match[1]), source)


def desktop_source(shader: str, defines: Mapping[str, int]) -> str:
    """Returns a complete shader in GLSL 120, the newest that macOS's default profile takes."""
    lines = [f"#define {key} {int(value)}\n" for key, value in defines.items() if value]
    return "".join(["#version 120\n#define mediump\n", *lines, text(shader)])
