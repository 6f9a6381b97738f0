"""Runs our own JavaScript in Node, and TypeScript's checker on an export."""

import json
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from tests.support.programs import need

_ROOT = Path(__file__).parents[2]
_tools = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
_LOOP = """
import { createInterface } from "node:readline";
createInterface({ input: process.stdin }).on("line", (line) => {
  try { console.log(JSON.stringify({ value: answer(...JSON.parse(line)) })); }
  catch (error) { console.log(JSON.stringify({ error: String(error) })); }
});
"""


class ScriptError(Exception):
    pass


def importing(names, path):
    """Returns a line that imports names from the module at a path under scene/export/."""
    return f"import {{ {names} }} from {json.dumps((_ROOT / 'scene/export' / path).as_uri())};"


@cache
def _typescript():
    """Installs the checker and WeChat's types, at the versions that the lint uses."""
    pins = json.loads((_ROOT / "package.json").read_bytes())["devDependencies"]
    wanted = [f"{name}@{pins[name]}" for name in ("typescript", "miniprogram-api-typings")]
    install = ["install", "--silent", "--ignore-scripts", "--prefer-offline", "--prefix", "."]
    subprocess.run([need("npm"), *install, *wanted], check=True, cwd=_tools.name)
    return Path(_tools.name, "node_modules")


def type_errors(folder, **options):
    """Returns what a strict check finds in the JavaScript and TypeScript under a folder."""
    options |= dict.fromkeys(("checkJs", "noEmit", "strict", "skipLibCheck"), True)
    options |= {"target": "es2022", "typeRoots": [str(_typescript())]}
    (folder / "tsconfig.json").write_text(json.dumps({"compilerOptions": options}))
    command = [need("node"), _typescript() / "typescript/bin/tsc"]
    result = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert bool(result.returncode) == bool(result.stdout), result.stderr
    return result.stdout


@contextmanager
def node_function(folder, *sources):
    """Yields a function that calls the sources' `answer`. One process serves every call."""
    script = folder / "answer.mjs"
    script.write_text("\n".join([*sources, _LOOP]), encoding="utf-8")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([need("node"), script], **pipes) as node:

        def call(*arguments):
            print(json.dumps(arguments), file=node.stdin, flush=True)
            reply = json.loads(node.stdout.readline())
            if "error" in reply:
                raise ScriptError(reply["error"])
            return reply["value"]

        yield call
