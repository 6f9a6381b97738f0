"""Refuses effects that would not compile on a phone.

A browser's WebGL 1 is the judge, since XR-Frame runs on that and even a strict driver differs from
it both ways. The driver judges where there is no browser. It also passes plain shaders for the
window, which would otherwise stand still after each edit while a browser starts.
"""

import re
from typing import TYPE_CHECKING, NamedTuple

from scene.effects import webgl
from scene.model.effect import Effect, Program, ShaderDiagnostic
from scene.model.errors import InputError, MachineError, Mistake
from scene.model.project import Project
from scene.shaders import es100
from scene.system.log import log
from scene.system.memory import kept_with_subject

if TYPE_CHECKING:
    from scene.render.host import Host

# Where a strict driver has been seen to take what WebGL 1 refuses.
_BEYOND_A_DRIVER = re.compile(
    r"""\b(for|while|struct|invariant|extension|_?webgl_\w*)\b | __ | \\
    | \[(?!\s*\d+\s*\]) | gl_FragData\s*\[\s*[1-9]
    | \b(int|ivec\d)\b(?!\s*;) | \b(abs|sign|min|max|clamp)\s*\(\s*-?\d+\s*[,)]
    | [};]\s*;""",
    re.VERBOSE,
)
_FLOAT_SUFFIX = re.compile(r"(?<![\w.])(\d+\.\d*|\.\d+)([eE][-+]?\d+)?[fF]\b")


class _Verdict(NamedTuple):
    diagnostic: ShaderDiagnostic | None = None
    doubt: str | None = None  # what could not be checked, and why


# The window loads a scene again on every edit.
_verdicts: dict[Program, _Verdict] = {}


def check_effects(
    project: Project, host: "Host | None" = None, *, live: bool = False
) -> list[Mistake]:
    """Raises InputError at the user's lines. Gives notices of what could not be checked.

    Without a `host`, Panda3D is started only if there is a shader and no browser.
    """
    effects = dict.fromkeys(item.effect for item in project.items if item.effect)
    passes = [
        (each, *prepared)
        for effect in effects
        for each, prepared in zip(effect.passes, _programs(effect), strict=True)
    ]
    if new := list(dict.fromkeys(program for _, program, _ in passes if program not in _verdicts)):
        _verdicts.update(_judged(new, host, live))
    mistakes, notices = [], []
    for each, program, head in passes:
        diagnostic, doubt = _verdicts[program]
        if diagnostic:
            mistakes.append(each.mistake(diagnostic, (head, head), "compile on a phone"))
        elif doubt:
            notices.append(each.fragment.mistake(0, doubt))
    if mistakes:
        raise InputError(*mistakes)
    return list(dict.fromkeys(notices))


@kept_with_subject
def _programs(effect: Effect) -> list[tuple[Program, int]]:
    """For each pass, with the number of lines that were put before the user's first."""
    programs = []
    for each in effect.passes:
        # Comments may be in any language, which not every driver takes.
        (vertex, head), (fragment, _) = (
            es100.for_phone(es100.without_comments(source.text), effect.macros)
            for source in (each.vertex, each.fragment)
        )
        programs.append((Program(vertex, fragment), head))
    return programs


def _judged(programs: list[Program], host: "Host | None", live: bool) -> dict[Program, _Verdict]:
    settled = webgl.remembered(programs)
    if live:
        plain = [each for each in programs if each not in settled and _is_plain(each)]
        settled |= {each: None for each, said in _ask_the_driver(plain, host).items() if not said}
    unsettled = {}
    if rest := [each for each in programs if each not in settled]:
        log.info("GLSL ES: asking a browser about %d shaders", len(rest))
        try:
            settled |= webgl.compile_all(rest)
        except MachineError as error:
            log.info("GLSL ES: asking the driver, since %s", error)
            by_driver = _ask_the_driver(rest, host)
            unsettled = {each: _without_a_browser(each, by_driver, error) for each in rest}
    return unsettled | {program: _Verdict(diagnostic) for program, diagnostic in settled.items()}


def _is_plain(program: Program) -> bool:
    return not _BEYOND_A_DRIVER.search("\n".join(program))


def _without_a_browser(program: Program, by_driver: webgl.Verdicts, why: MachineError) -> _Verdict:
    # Desktop drivers lack these extensions of phones, so their refusal would prove nothing.
    if program not in by_driver or re.search(r"#\s*extension\s+GL_EXT", program.fragment):
        doubt = "this shader was not checked for phones: the OpenGL driver cannot do that"
        return _Verdict(None, f"{doubt}, and {why}")
    doubt = "this shader was only partly checked for phones: the OpenGL driver is laxer"
    return _Verdict(by_driver[program], None if _is_plain(program) else f"{doubt}, and {why}")


def _ask_the_driver(programs: list[Program], host: "Host | None") -> webgl.Verdicts:
    """Empty if there is no driver to trust."""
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
    return {each: es_compiler.compile_program(host, each) or _suffixed(each) for each in programs}


def _suffixed(program: Program) -> ShaderDiagnostic | None:
    """Drivers only warn of `1.0f`."""
    for text in program:
        if found := _FLOAT_SUFFIX.search(code := es100.active_code(text, {})):
            line = code.count("\n", 0, found.start()) + 1
            return ShaderDiagnostic(text is program.vertex, line, f"{found[0]} has a suffix")
    return None
