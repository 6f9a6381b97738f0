"""Reads GLSL ES 1.00 far enough to know its inputs, and rewrites it as GLSL 120 line for line."""

import re
from collections.abc import Mapping
from operator import eq, ge, gt, le, lt, ne
from typing import NamedTuple

from . import text as shader_text

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_DIRECTIVE = re.compile(r"\s*#\s*(\w+)\s*(.*)")
_DEFINED = re.compile(r"defined\s*(?:\(\s*(\w+)\s*\)|(\w+))")
_VERSION = re.compile(r"(?m)^[ \t]*#[ \t]*version[ \t]+100\b")
_DECLARATION = re.compile(r"\b(uniform|attribute)\s+(?:(?:high|medium|low)p\s+)?(\w+)\s+([^;{]+);")
_COMPARISONS = {"<": lt, "<=": le, ">": gt, ">=": ge, "==": eq}
_PREDEFINED = (
    "GL_ES",
    "GL_FRAGMENT_PRECISION_HIGH",
    "GL_OES_standard_derivatives",
    "GL_EXT_shader_texture_lod",
)
# These names are free in ES 1.00, but desktop GLSL has taken them.
_TAKEN = (
    "texture textureSize textureLod transpose inverse determinant outerProduct round trunc modf "
    "sinh cosh tanh noise1 noise2 noise3 noise4 centroid smooth sample filter common partition "
    "active patch"
)
_RENAMED = {
    **{name: f"{name}_es" for name in _TAKEN.split()},
    **{name: f"ES_{name}" for name in _PREDEFINED},
    **dict.fromkeys(("highp", "mediump", "lowp"), ""),
    "texture2DLodEXT": "texture2DLod",
    "texture2DGradEXT": "texture2DGradARB",
    "gl_FragDepthEXT": "gl_FragDepth",
    "gl_FragCoord": "es_FragCoord",
    "dFdy": "es_dFdy",
}
# Render targets are drawn top row first, so Y is turned over on the way out and back on the way in.
_FRAGMENT_HEAD = """\
#extension GL_ARB_shader_texture_lod : enable
uniform vec2 u_viewport;
#define es_FragCoord vec4(gl_FragCoord.x, u_viewport.y - gl_FragCoord.y, gl_FragCoord.zw)
#define es_dFdy(x) (-dFdy(x))
"""
# These names of `grade.glsl` may be an effect's own.
_GRADE_NAMES = re.compile(r"\b(GRADED|LIT|objectColour|objectGrade|cameraLight)\b")
_TOP_ROW_FIRST = "vec2(gl_FragCoord.x, 1.0 / u_coverTexel.y - gl_FragCoord.y)"
FADE_UNIFORM = "u_objectOpacity"


class Input(NamedTuple):
    """A uniform or an attribute that a shader declares."""

    kind: str  # uniform or attribute
    type: str
    is_array: bool
    line: int
    is_used: bool


def without_comments(text: str) -> str:
    """Returns the text with its comments removed and its line numbers unchanged."""
    return _COMMENT.sub(lambda match: " " + "\n" * match[0].count("\n"), text.replace("\r", ""))


def active_code(text: str, macros: Mapping[str, str]) -> str:
    """Returns the text with comments, and the branches that the preprocessor drops, made blank."""
    values = {**dict.fromkeys(_PREDEFINED, "1"), **macros}
    branches: list[tuple[bool, bool]] = []  # for each open #if: is active, has taken a branch
    lines = []
    for line in without_comments(text).split("\n"):
        word, rest = match.groups() if (match := _DIRECTIVE.match(line)) else ("", "")
        conditions = {"ifdef": f"defined {rest}", "ifndef": f"!defined {rest}", "else": "1"}
        is_choice = word in ("if", "ifdef", "ifndef", "elif", "else", "endif")
        was_taken = word in ("elif", "else", "endif") and bool(branches) and branches.pop()[1]
        if is_choice and word != "endif":
            is_taken = not was_taken and _is_true(conditions.get(word, rest), values)
            branches.append((is_taken, is_taken or was_taken))
        is_active = all(active for active, _ in branches)
        if is_active and word in ("define", "undef") and (name := re.match(r"(\w+)\s*(.*)", rest)):
            values.pop(name[1], None)
            values |= {name[1]: name[2].strip() or "1"} if word == "define" else {}
        lines.append(line if is_active and not is_choice else "")
    return "\n".join(lines)


def _is_true(condition: str, values: dict[str, str]) -> bool:
    """Evaluates the condition of an `#if`.

    It handles `defined`, `!`, comparisons, `&&`, `||` and brackets, which is all that effects use.
    """
    numbers = {name: value for name, value in values.items() if value.isdigit()}
    text = _DEFINED.sub(lambda m: str(int((m[1] or m[2]) in values)), condition[:2000])
    text = re.sub(r"[A-Za-z_]\w*", lambda m: numbers.get(m[0], "0"), text)

    def compare(term: str) -> bool:
        parts = re.fullmatch(r"(!*)(\d+)(?:([<>=!]=?)(\d+))?", "".join(term.split()))
        if not parts:
            return False
        left = int(not int(parts[2])) if len(parts[1]) % 2 else int(parts[2])
        return bool(_COMPARISONS.get(parts[3], ne)(left, int(parts[4] or 0)))

    def flat(part: str) -> bool:
        return any(all(map(compare, option.split("&&"))) for option in part.split("||"))

    while (inner := re.sub(r"\(([^()]*)\)", lambda m: str(int(flat(m[1]))), text)) != text:
        text = inner
    return flat(text)


def inputs(code: str) -> dict[str, Input]:
    """Returns the uniforms and attributes that code without comments declares, by name."""
    body, found = _DECLARATION.sub("", code), {}
    for match in _DECLARATION.finditer(code):
        line = code.count("\n", 0, match.start())
        for name, brackets in re.findall(r"(\w+)\s*(\[[^\]]*\])?", match[3]):
            is_used = bool(re.search(rf"\b{name}\b", body))
            found[name] = Input(match[1], match[2], bool(brackets), line, is_used)
    return found


def desktop_name(name: str) -> str:
    """Returns the name that an ES 1.00 identifier has in the desktop's shader."""
    return _RENAMED.get(name, name)


def _wrapped(text: str, after: str) -> str:
    """Renames the shader's `main` to `effect_main`, and appends `after`, which calls it."""
    return re.sub(r"\bmain\b", "effect_main", text) + f"\n{after}\n"


def with_fade(
    fragment: str,
    *,
    premultiplied: bool,
    is_behind: bool = False,
    is_graded: bool = False,
    is_lit: bool = False,
) -> str:
    """Returns an ES 1.00 fragment shader that also applies the object's opacity, grade and so on.

    An effect knows nothing of these, so they are applied to its output.
    """
    output = "gl_FragColor" if "gl_FragColor" in without_comments(fragment) else "gl_FragData[0]"
    steps = {}  # each statement, with the GLSL that declares what it uses
    if is_graded or is_lit:
        defines = "#define GRADED\n" * is_graded + "#define LIT\n" * is_lit
        grade = _GRADE_NAMES.sub(r"effect_\g<0>", defines + shader_text("grade.glsl"))
        straight = f"{output}.rgb = effect_objectColour(clamp({output}.rgb, 0.0, 1.0), 0.0);"
        steps[f"{output} = effect_objectColour({output});" if premultiplied else straight] = grade
    faded = output if premultiplied else f"{output}.a"
    if is_behind:
        cover = shader_text("cover.glsl").replace("gl_FragCoord.xy", _TOP_ROW_FIRST)
        steps[f"{faded} *= uncovered();"] = cover
    if FADE_UNIFORM not in fragment:  # An exported effect has its own.
        steps[f"{faded} *= {FADE_UNIFORM};"] = f"uniform mediump float {FADE_UNIFORM};\n"
    main = f"void main() {{ effect_main(); {' '.join(steps)} }}"
    return _wrapped(fragment, "".join(steps.values()) + main) if steps else fragment


def for_phone(text: str, macros: Mapping[str, str]) -> tuple[str, int]:
    """Returns a shader as XR-Frame compiles it, and the number of lines put before its first.

    XR-Frame adds only the version and the macros.
    """
    head = "#version 100\n" + "".join(f"#define {name} {value}\n" for name, value in macros.items())
    return head + _VERSION.sub("", text), head.count("\n")


def for_desktop(text: str, macros: Mapping[str, str], *, is_vertex: bool) -> tuple[str, int]:
    """Returns a shader as GLSL 120, and the number of lines put before its first."""
    code = without_comments(text)
    code = re.sub(r"(?m)^[ \t]*#[ \t]*(version|extension)\b.*$", "", code)
    code = re.sub(r"\bprecision[ \t]+\w+[ \t]+\w+[ \t]*;", "", code)
    code = re.sub(r"\b[A-Za-z_]\w*", lambda match: desktop_name(match[0]), code)
    head = "#version 120\n" + ("" if is_vertex else _FRAGMENT_HEAD)
    for name, value in {**dict.fromkeys(_PREDEFINED, "1"), **macros}.items():
        head += f"#define {desktop_name(name)} {value}\n"
    if is_vertex:
        code = _wrapped(code, "void main() { effect_main(); gl_Position.y = -gl_Position.y; }")
    return head + code, head.count("\n")
