"""Compiles shaders as WebGL 1 in the user's Chromium, and caches the results."""

import json
import re
from importlib.resources import files

from scene.model.effect import Program, ShaderDiagnostic
from scene.model.errors import MachineError
from scene.system.cache import results, store
from scene.system.log import log

_SECONDS = 60

# The first error in each program, or None for a program that compiles and links.
Errors = dict[Program, ShaderDiagnostic | None]


def cached(programs: list[Program]) -> Errors:
    """Returns the results for those of the programs that a browser has compiled before."""
    found: Errors = {}
    for program in programs:
        if (data := store.recall(_key(program))) is not None:
            found[program] = _diagnostic(json.loads(data))
    log.info("cache: a browser's verdict on %d of %d shaders", len(found), len(programs))
    return found


def compile_all(programs: list[Program]) -> Errors:
    """Compiles programs in a browser, whose page gets them as data, and caches the results.

    Raises MachineError if no browser gives an answer.
    """
    from scene.system.programs.browser import run_page  # Its HTTP server takes a while to import.

    served = {"index.html": _page(), "programs.json": json.dumps(programs).encode()}
    try:
        data = run_page(served, _SECONDS)
    except OSError as error:
        raise MachineError(f"the browser does not start ({error.strerror})") from error
    if not data:
        raise MachineError("the browser gave no answer with WebGL")
    answers = dict(zip(programs, json.loads(data), strict=True))
    for program, answer in answers.items():
        store.keep(_key(program), json.dumps(answer).encode())
    return {program: _diagnostic(answer) for program, answer in answers.items()}


def _page() -> bytes:
    return files(__package__).joinpath("webgl.html").read_bytes()


def _key(program: Program) -> str:
    return results.key_of("webgl", (_page(), program))


def _diagnostic(answer: object) -> ShaderDiagnostic | None:
    """Parses the page's answer for one program, which is null or [stage, compiler's log]."""
    match answer:
        case None:
            return None
        case [str(stage), str(text)]:
            if found := re.search(r"ERROR: \d+:(\d+): *(.+)", text):
                reason = found[2].removeprefix("'' : ")
                return ShaderDiagnostic(stage == "vertex", int(found[1]), reason)
            reason = re.sub(r"^ERROR: (-1:-1: '' : )?", "", text.strip("\0 \n").partition("\n")[0])
            return ShaderDiagnostic(stage == "vertex", None, reason)
    raise ValueError(answer)
