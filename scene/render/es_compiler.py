"""Compiles shaders as real GLSL ES 1.00, on a desktop driver that can."""

from functools import cache

from panda3d import core

from scene.model.effect import Program, ShaderDiagnostic
from scene.system.log import log

from .host import Host
from .programs import compile_log, first_diagnostic

_VERTEX = "#version 100\nuniform float a; varying vec2 b; void main() { b = vec2(a); gl_Position = vec4(a); }"
_GOOD = "precision highp float; uniform float a; varying vec2 b; void main() { gl_FragColor = vec4(a, b, 1.0); }"
# Each is one change that no phone takes. Some drivers accept the version and then overlook these.
_CANARIES = (
    ("(a,", "(a * 2,"),
    ("precision highp float;", ""),
    ("(a,", "(float(3 % 2),"),
    ("(a,", "(round(a),"),
    ("uniform float", "uniform mediump float"),
    (" b", " c"),
)


@cache
def is_strict(host: Host) -> bool:
    """Says whether the driver takes GLSL ES 1.00, and really refuses what a phone does."""

    def takes(fragment: str) -> bool:
        return compile_program(host, Program(_VERTEX, f"#version 100\n{fragment}")) is None

    if not (host.gsg.has_extension("GL_ARB_ES2_compatibility") and takes(_GOOD)):
        log.info("GLSL ES: %s does not compile it", host.renderer)
        return False
    missed = [change for change in _CANARIES if takes(_GOOD.replace(*change))]
    log.info("GLSL ES: %s overlooks %s", host.renderer, missed or "no known mistake")
    return not missed


def compile_program(host: Host, program: Program) -> ShaderDiagnostic | None:
    said = compile_log(host, core.Shader.make(core.Shader.SL_GLSL, *program))
    return None if said is None else first_diagnostic(said)
