"""Runs `render`, `export` or `collect` for the menus, in a process of its own so that the window goes on."""

import os
import subprocess
import sys
import tempfile
from collections import deque
from contextlib import suppress
from pathlib import Path

import scene
from scene.system.interruption import AFTER_WRITING
from scene.system.programs.child import CANCEL, PROGRESS
from scene.system.threads.worker import Worker

from .open_scene import Say

_EXIT_SECONDS = 5


class ChildCommand:
    """One run of the command line in a child process, with its progress and last output."""

    def __init__(self, title: str, arguments: list[str]) -> None:
        self.title, self.step, self.fraction = title, "", 0.0
        self._output: deque[str] = deque(maxlen=12)
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._cancel = Path(self._folder.name, "cancel")
        self._was_cancelled = False
        paths = [str(Path(scene.__file__).parent.parent), os.environ.get("PYTHONPATH")]
        variables = {
            CANCEL: str(self._cancel),
            "PYTHONPATH": os.pathsep.join(filter(None, paths)),
            "PYTHONIOENCODING": "utf-8",
        }
        self._process = subprocess.Popen(
            # -P keeps a folder named scene, beside the user's work, from being imported.
            [sys.executable, "-P", "-m", "scene", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            env=os.environ | variables,
        )
        self._reader = Worker("job", self._read)
        self._reader.start()

    def outcome(self) -> str | None:
        """Returns the message to show once the command has ended, and None until then."""
        self._reader.check()
        if not self._reader.has_ended or (status := self._process.poll()) is None:
            return None
        is_too_late = AFTER_WRITING in self._output
        if status and self._was_cancelled and not is_too_late:
            return "Cancelled. No file was replaced."
        return "\n".join(self._output) or f"{self.title} ended with status {status}."

    def cancel(self) -> None:
        self._was_cancelled = True
        with suppress(PermissionError):  # On Windows, the child may be removing the last request.
            self._cancel.touch()

    def close(self) -> None:
        """Cancels the command if it is still running, and kills it if it does not end in time."""
        self.cancel()
        try:
            self._process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
        self._reader.close()
        self._folder.cleanup()

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                if line.startswith(PROGRESS):
                    self.step, fraction = line.removeprefix(PROGRESS).strip().rsplit(" ", 1)
                    self.fraction = float(fraction)
                elif line.strip():
                    self._output.append(line.strip())


class JobRunner:
    """Runs one child command at a time, and reports how each one ended."""

    def __init__(self, say: Say) -> None:
        self.current: ChildCommand | None = None
        self._say = say

    def start(self, title: str, arguments: list[str]) -> None:
        """Starts a command, unless one is running."""
        self.current = self.current or ChildCommand(title, arguments)

    def poll(self) -> None:
        if self.current and (outcome := self.current.outcome()):
            self._say("job", outcome, 20)
            self.close()

    def close(self) -> None:
        if self.current:
            self.current.close()
        self.current = None
