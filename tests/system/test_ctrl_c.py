"""Ctrl-C and the window's Cancel, under the real entry point."""

import json
import subprocess
import sys

import pytest

from tests.support.desktop import PATIENCE, environment

# Runs `command` under the real entry point, and notes what is there when the process would end.
RUNNER = """
import contextlib, io, json, os, pathlib, signal, sys, time, weakref
from scene import __main__, cli
from scene.system.files.atomic_write import staged

output = pathlib.Path("out.txt")

def press():
    signal.raise_signal(signal.SIGINT)

def run(command):
    output.write_text("old")
    ends, said = [], io.StringIO()
    def end(status):
        ends.append([status, sorted(os.listdir()), output.read_text(), said.getvalue().strip()])
        sys.exit(status)
    os._exit, cli.cli.main = end, lambda *_, **__: command()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with contextlib.redirect_stderr(said), contextlib.suppress(SystemExit):
        try:
            __main__.main()
        except SystemExit as ended:
            end(ended.code)
    print(json.dumps(ends[0]))

def wait_for_the_press():
    while True:
        time.sleep(0.01)

def write():
    with staged(output) as draft:
        draft.write_text("new")
"""

UNTOUCHED = [1, ["out.txt"], "old", "Interrupted. No file was replaced."]
REPLACED = [1, ["out.txt"], "new", "Interrupted."]


def outcome(folder, script, **variables):
    result = subprocess.run(
        [sys.executable, "-B", "-c", RUNNER + script],
        cwd=folder,
        env=environment("") | variables,
        capture_output=True,
        encoding="utf-8",
        timeout=6 * PATIENCE,
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_a_press_while_writing_leaves_the_output_and_no_draft(tmp_path):
    script = """
def command():
    with staged(output) as draft:
        draft.write_text("new")
        press()
run(command)
"""
    assert outcome(tmp_path, script) == UNTOUCHED


def test_a_press_after_writing_does_not_say_that_nothing_was_replaced(tmp_path):
    assert outcome(tmp_path, "run(lambda: (write(), press()))") == REPLACED


SWALLOWERS = {
    "finalizer": "type('Held', (), {'__del__': lambda _: press()})()",
    "weak reference": "weakref.ref(held := set(), lambda _: press()), (held := None)",
}


@pytest.mark.parametrize("swallower", SWALLOWERS)
@pytest.mark.parametrize(
    ("then", "expected"), [("press()", UNTOUCHED), ("write()", [0, ["out.txt"], "new", ""])]
)
def test_a_press_that_python_swallows_prints_nothing_and_the_next_counts(
    tmp_path, swallower, then, expected
):
    assert outcome(tmp_path, f"run(lambda: ({SWALLOWERS[swallower]}, {then}))") == expected


CANCELS = {
    "in an import": """
def command():
    try:
        cancel()
    except KeyboardInterrupt:
        raise ImportError("as NumPy does") from None
""",
    "again after a lost one": """
def command():
    type('Held', (), {'__del__': lambda _: cancel()})()
    cancel()
""",
}


@pytest.mark.parametrize("moment", CANCELS)
def test_the_window_cancels_its_child(tmp_path, moment):
    script = f"""
def cancel():
    pathlib.Path("../cancel").touch()
    wait_for_the_press()
{CANCELS[moment]}
run(command)
"""
    (work := tmp_path / "work").mkdir()
    assert outcome(work, script, ALPHASTAGE_CANCEL_FILE=str(tmp_path / "cancel")) == UNTOUCHED
