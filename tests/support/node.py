"""Runs an export's own scripts in Node."""

import json
import subprocess
from contextlib import contextmanager

from tests.support.programs import need

_LOOP = """
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  try { console.log(JSON.stringify({ value: answer(...JSON.parse(line)) })); }
  catch (error) { console.log(JSON.stringify({ error: String(error) })); }
});
"""


class ScriptError(Exception):
    pass


@contextmanager
def node_function(folder, *sources):
    """The sources define `answer`. One process serves every call, so many cases stay quick."""
    script = folder / "answer.js"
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
