"""Runs one of the page's worker scripts in Node, and exchanges messages with it."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from scene.model.errors import MachineError
from scene.system.terminal.advice import advice
from scene.tracking.locator import Pixels


class NodeWorker:
    """The two pipes of a worker. `folder` takes any further script that it has to import."""

    def __init__(self, messages: IO[bytes], answers: IO[bytes], folder: Path) -> None:
        self._messages, self._answers = messages, answers
        self.folder = folder

    def send(self, message: object) -> None:
        """Posts a message, in which bytes arrive as a Uint8Array."""
        parts: list[bytes] = []

        def placeholder(data: bytes) -> dict[str, int]:
            parts.append(data)
            return {"$bytes": len(data)}

        text = json.dumps(message, default=placeholder).encode()
        # A worker that has stopped is met when its answer is read.
        with suppress(OSError):
            self._messages.writelines([len(text).to_bytes(4, "little"), text, *parts])
            self._messages.flush()

    def answer(self) -> Any:
        """Waits for the next answer, in which a Uint8Array is Base64."""
        if not (line := self._answers.readline()):
            raise MachineError(
                "the page's tracker stopped in Node, which has to be version 16 or later"
            )
        return json.loads(line)


def rgba_bytes(rgb: Pixels) -> bytes:
    """Returns a picture as the page reads it back."""
    return np.dstack([rgb, np.full_like(rgb[..., 0], 255)]).tobytes()


def find_node() -> str:
    if not (program := shutil.which("node")):
        raise MachineError(f"--as web runs the page's trackers in Node; {advice('npm')}")
    return program


@contextmanager
def node_worker(script: str) -> Iterator[NodeWorker]:
    """Starts a worker from the text that a site ships."""
    host = Path(__file__).with_name("worker_host.cjs")
    with tempfile.TemporaryDirectory(prefix="alphastage-", ignore_cleanup_errors=True) as folder:
        (path := Path(folder, "worker.js")).write_text(script, encoding="utf-8")
        node = subprocess.Popen(
            [find_node(), host, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert node.stdin and node.stdout
        try:
            yield NodeWorker(node.stdin, node.stdout, Path(folder))
        finally:
            node.kill()
            with suppress(OSError):
                node.communicate()
