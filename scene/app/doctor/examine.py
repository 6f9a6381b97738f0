"""Runs the checks side by side, each in a process of its own, since drivers crash and hang."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import scene

from .finding import CHECKS, Check, Finding, failure
from .privacy import redact

# -P is needed because the user's folder may hold a `scene.py` of their own.
RUN_CHECK = (sys.executable, "-P", "-m", "scene.app.doctor")
_SECONDS = 30


def examine(checks: Sequence[Check] = CHECKS) -> Iterator[tuple[Check, Finding]]:
    """Yields each check with its finding, from which the user's name has been removed."""
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        processes = [_start(check, root / check.name) for check in checks]
        for process in processes:
            stack.callback(process.wait)
            stack.callback(process.kill)
        deadline = time.monotonic() + _SECONDS
        for check, process in zip(checks, processes, strict=True):
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(deadline - time.monotonic(), 0))
            detail, cure, works = _finding(root / check.name, process.poll())
            yield check, Finding(redact(detail), "" if works else cure or check.cure, works)


def _start(check: Check, folder: Path) -> subprocess.Popen[bytes]:
    folder.mkdir()
    paths = filter(None, [str(Path(scene.__file__).parent.parent), os.environ.get("PYTHONPATH")])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths), "PYTHONIOENCODING": "utf-8"}
    # Output goes to a file, since any program that the check starts would keep a pipe open.
    with (folder / "printed").open("wb") as printed:
        return subprocess.Popen(
            [*RUN_CHECK, check.name, folder, folder / "answer"],
            stdin=subprocess.DEVNULL,
            stdout=printed,
            stderr=printed,
            env=environment,
        )


def _finding(folder: Path, status: int | None) -> Finding:
    """Reads a check's answer, or describes how it failed. `status` is None while it still runs."""
    with suppress(OSError, ValueError):
        return Finding(*json.loads((folder / "answer").read_bytes()))
    if status is None:
        return failure(f"the check gave no answer in {_SECONDS} seconds")
    last = (folder / "printed").read_bytes().decode(errors="replace").strip().splitlines()[-1:]
    return failure(": ".join([f"the check ended with status {status}", *last]))
