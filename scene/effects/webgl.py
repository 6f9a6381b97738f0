"""Compiles shaders as WebGL 1 in the user's Chromium, and remembers its verdicts."""

import json
import re
from importlib.resources import files

from scene.model.effect import Program, ShaderDiagnostic
from scene.model.errors import MachineError
from scene.system.cache import results
from scene.system.log import log

_SECONDS = 60

Verdicts = dict[Program, ShaderDiagnostic | None]


def remembered(programs: list[Program]) -> Verdicts:
    verdicts: Verdicts = {}
    for program in programs:
        if (data := results.recall(_key(program))) is not None:
            verdicts[program] = _complaint(json.loads(data))
    log.info("cache: a browser's verdict on %d of %d shaders", len(verdicts), len(programs))
    return verdicts


def compile_all(programs: list[Program]) -> Verdicts:
    """The shaders reach the page as data. Raises MachineError if no browser can say."""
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
        results.keep(_key(program), json.dumps(answer).encode())
    return {program: _complaint(answer) for program, answer in answers.items()}


def _page() -> bytes:
    return files(__package__).joinpath("webgl.html").read_bytes()


def _key(program: Program) -> str:
    return results.key_of("webgl", (_page(), program))


def _complaint(answer: object) -> ShaderDiagnostic | None:
    match answer:
        case None:
            return None
        case [str(stage), str(text)]:
            if found := re.search(r"ERROR: \d+:(\d+): *(.+)", text):
                return ShaderDiagnostic(
                    stage == "vertex", int(found[1]), found[2].removeprefix("'' : ")
                )
            reason = re.sub(r"^ERROR: (-1:-1: '' : )?", "", text.strip("\0 \n").partition("\n")[0])
            return ShaderDiagnostic(stage == "vertex", None, reason)
    raise ValueError(answer)
