"""Refuses effects that would not compile on a phone.

A browser's WebGL 1 decides, since XR-Frame runs on that, and even a strict driver differs from it
both ways. The OpenGL driver decides where there is no browser. It also accepts simple shaders for
the window, which would otherwise stand still after each edit while a browser starts.
"""

import re
from typing import TYPE_CHECKING, NamedTuple

from scene.effects import webgl
from scene.model.effect import Effect, Program, ShaderDiagnostic
from scene.model.errors import InputError, MachineError, Mistake
from scene.model.project import Project
from scene.shaders import es100
from scene.system.log import log
from scene.system.memory import weak_cache

if TYPE_CHECKING:
    from scene.render.host import Host

# With these constructs, a strict driver has been seen to accept what WebGL 1 refuses.
_NEEDS_WEBGL = re.compile(
    r"""\b(for|while|struct|invariant|extension|_?webgl_\w*)\b | __ | \\
    | \[(?!\s*\d+\s*\]) | gl_FragData\s*\[\s*[1-9]
    | \b(int|ivec\d)\b(?!\s*;) | \b(abs|sign|min|max|clamp)\s*\(\s*-?\d+\s*[,)]
    | [};]\s*;""",
    re.VERBOSE,
)
_FLOAT_SUFFIX = re.compile(r"(?<![\w.])(\d+\.\d*|\.\d+)([eE][-+]?\d+)?[fF]\b")


class _Result(NamedTuple):
    diagnostic: ShaderDiagnostic | None = None
    notice: str | None = None  # what could not be checked, and why


# Results are kept in memory too, because the window loads a scene again on every edit.
_results: dict[Program, _Result] = {}


def check_effects(
    project: Project, host: "Host | None" = None, *, live: bool = False
) -> list[Mistake]:
    """Compiles a project's effects for phones, and returns notices of what could not be checked.

    A shader that fails raises InputError at the user's line. Without a `host`, Panda3D is started
    only if there is a shader and no browser.
    """
    effects = dict.fromkeys(item.effect for item in project.items if item.effect)
    passes = [
        (each, *prepared)
        for effect in effects
        for each, prepared in zip(effect.passes, _programs(effect), strict=True)
    ]
    if new := list(dict.fromkeys(program for _, program, _ in passes if program not in _results)):
        _results.update(_check_all(new, host, live))
    mistakes, notices = [], []
    for each, program, head in passes:
        diagnostic, notice = _results[program]
        if diagnostic:
            mistakes.append(each.mistake(diagnostic, (head, head), "compile on a phone"))
        elif notice:
            notices.append(each.fragment.mistake(0, notice))
    if mistakes:
        raise InputError(*mistakes)
    return list(dict.fromkeys(notices))


@weak_cache
def _programs(effect: Effect) -> list[tuple[Program, int]]:
    """Returns each pass's program, and the number of lines put before the user's first."""
    programs = []
    for each in effect.passes:
        # Comments may be in any language, which not every driver takes.
        (vertex, head), (fragment, _) = (
            es100.for_phone(es100.without_comments(source.text), effect.macros)
            for source in (each.vertex, each.fragment)
        )
        programs.append((Program(vertex, fragment), head))
    return programs


def _check_all(programs: list[Program], host: "Host | None", live: bool) -> dict[Program, _Result]:
    """Checks each program by the cache, the driver if `live`, a browser, or else the driver."""
    settled = webgl.cached(programs)
    if live:
        simple = [each for each in programs if each not in settled and _is_simple(each)]
        settled |= {each: None for each, error in _ask_driver(simple, host).items() if not error}
    unsettled = {}
    if rest := [each for each in programs if each not in settled]:
        log.info("GLSL ES: asking a browser about %d shaders", len(rest))
        try:
            settled |= webgl.compile_all(rest)
        except MachineError as error:
            log.info("GLSL ES: asking the driver, since %s", error)
            by_driver = _ask_driver(rest, host)
            unsettled = {each: _without_a_browser(each, by_driver, error) for each in rest}
    return unsettled | {program: _Result(diagnostic) for program, diagnostic in settled.items()}


def _is_simple(program: Program) -> bool:
    return not _NEEDS_WEBGL.search("\n".join(program))


def _without_a_browser(program: Program, by_driver: webgl.Errors, why: MachineError) -> _Result:
    """Returns the driver's result for a program, with a notice if that may not hold on a phone."""
    # Desktop drivers lack these extensions of phones, so their refusal would prove nothing.
    if program not in by_driver or re.search(r"#\s*extension\s+GL_EXT", program.fragment):
        notice = "this shader was not checked for phones: the OpenGL driver cannot do that"
        return _Result(None, f"{notice}, and {why}")
    notice = "this shader was only partly checked for phones: the OpenGL driver is laxer"
    return _Result(by_driver[program], None if _is_simple(program) else f"{notice}, and {why}")


def _ask_driver(programs: list[Program], host: "Host | None") -> webgl.Errors:
    """Compiles programs with the OpenGL driver. Returns no results if there is no strict one."""
    if not programs:
        return {}
    from scene.render import es_compiler
    from scene.render.host import headless_host

    try:
        host = host or headless_host()
    except MachineError:
        return {}
    if not es_compiler.is_strict(host):
        return {}
    return {each: es_compiler.compile_program(host, each) or _bad_suffix(each) for each in programs}


def _bad_suffix(program: Program) -> ShaderDiagnostic | None:
    """Returns an error for a literal such as `1.0f`, of which drivers only warn."""
    for text in program:
        if found := _FLOAT_SUFFIX.search(code := es100.active_code(text, {})):
            line = code.count("\n", 0, found.start()) + 1
            return ShaderDiagnostic(text is program.vertex, line, f"{found[0]} has a suffix")
    return None
