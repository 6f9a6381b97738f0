"""Ctrl-C can land on any line, so these tests press it on each one in turn."""

import json
import subprocess
import sys

import pytest

from tests.support.desktop import PATIENCE, environment

# Runs `command` under the real entry point, and notes what is there when the process would end.
RUNNER = """
import contextlib, io, json, os, pathlib, signal, sys, time, weakref
import filelock  # Now, since a press would wait for its import.
from scene import __main__, cli
from scene.system.files import atomic_write
from scene.system.files.atomic_write import staged, uninterrupted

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
    atomic_write._has_written = False
    with contextlib.redirect_stderr(said), contextlib.suppress(SystemExit):
        try:
            __main__.main()
        except SystemExit as ended:
            end(ended.code)
    print(json.dumps(ends[0]))

def wait_for_the_press():
    for _ in range(500):
        time.sleep(0.01)

def write():
    with staged(output) as draft:
        draft.write_text("new")
"""

ON_EVERY_LINE = """
import itertools
for line in itertools.count():
    lines, presses = itertools.count(), []
    def trace(frame, event, _):
        if frame.f_code.co_filename not in (atomic_write.__file__, contextlib.__file__):
            return None
        if next(lines) == line:
            presses.append(line)
            press()
        return trace
    def command():
        sys.settrace(trace)
        try:
            write()
        finally:
            sys.settrace(None)
        if presses:  # A finalizer swallowed it, and it must not come back in the next run.
            wait_for_the_press()
    run(command)
    if not presses:
        break
"""

UNTOUCHED = [1, ["out.txt"], "old", "Interrupted. No file was replaced."]


def outcomes(folder, script, **variables):
    result = subprocess.run(
        [sys.executable, "-B", "-c", RUNNER + script],
        cwd=folder,
        env=environment("") | variables,
        capture_output=True,
        encoding="utf-8",
        timeout=6 * PATIENCE,
    )
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_no_line_leaves_a_draft_or_an_untrue_message(tmp_path):
    *ends, unpressed = outcomes(tmp_path, ON_EVERY_LINE)
    too_late = [[1, ["out.txt"], text, "Interrupted."] for text in ("old", "new")]
    assert [end for end in ends if end not in (UNTOUCHED, *too_late)] == []
    assert ends.count(UNTOUCHED) > 30 and too_late[1] in ends
    assert unpressed == [0, ["out.txt"], "new", ""]


def test_a_second_press_does_not_save_the_draft_from_being_cleared(tmp_path):
    script = """
import shutil
def remove(*arguments, **keywords):
    shutil.rmtree = real
    press()
def command():
    with staged(output):
        press()
real, shutil.rmtree = shutil.rmtree, remove
run(command)
"""
    assert outcomes(tmp_path, script) == [UNTOUCHED]


SWALLOWERS = {
    "finalizer": "type('Held', (), {'__del__': lambda _: press()})()",
    "weak reference": "weakref.ref(held := set(), lambda _: press()), (held := None)",
}


@pytest.mark.parametrize("swallower", SWALLOWERS)
def test_a_press_is_not_lost_where_python_swallows_exceptions(tmp_path, swallower):
    script = f"""
def command():
    {SWALLOWERS[swallower]}
    wait_for_the_press()
    write()
run(command)
"""
    assert outcomes(tmp_path, script) == [UNTOUCHED]


def test_a_press_that_was_put_off_does_not_break_into_a_last_step(tmp_path):
    script = """
def _find_and_load():
    press()
    step.__enter__()
def command():
    _find_and_load()
    time.sleep(1)
    output.write_text("new")
    step.__exit__(None, None, None)
step = uninterrupted()
run(command)
"""
    assert outcomes(tmp_path, script) == [[0, ["out.txt"], "new", ""]]


def test_cancelling_from_the_window_waits_for_an_import_to_end(tmp_path):
    script = """
def _find_and_load():
    pathlib.Path("../cancel").touch()
    try:
        for _ in range(50):
            time.sleep(0.01)
    except KeyboardInterrupt:
        raise ImportError("as NumPy does") from None
def command():
    _find_and_load()
    wait_for_the_press()
run(command)
"""
    (work := tmp_path / "work").mkdir()
    assert outcomes(work, script, ALPHASTAGE_CANCEL_FILE=str(tmp_path / "cancel")) == [UNTOUCHED]
