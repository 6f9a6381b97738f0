"""Runs `serve` in a terminal, and follows the scene's files until it is told to stop."""

import os
import signal
import sys
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from scene.app.live.open_scene import OpenScene
from scene.app.load.loader import Loader, read_document
from scene.app.phone_check import check_effects
from scene.model.errors import InputError
from scene.system.terminal.progress import Progress

from . import qr_code
from .preview import KEPT, Preview

_POLL_SECONDS = 0.02


def serve_scene(source: Path, host: str | None, port: int | None, progress: Progress) -> None:
    loader, said = Loader(strict=True), dict[str, str | None]()

    def say(topic: str, text: str | None, _seconds: float = 0) -> None:
        """Prints a topic's line if it has changed, since every retry meets a mistake again."""
        if text and text != said.get(topic):
            _print(f"{text}\n{KEPT}" if topic in ("reload", "effects") else text)
        said[topic] = text

    project = loader.load(read_document(source))
    say("doubts", "\n".join(map(str, check_effects(project))))
    with ExitStack() as stack:
        scene = stack.enter_context(closing(OpenScene(loader, project, say)))
        preview = stack.enter_context(closing(Preview(project, host, port, progress)))
        stops: list[int] = []
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) != signal.SIG_IGN:
                before = signal.signal(number, lambda number, _: stops.append(number))
                stack.callback(signal.signal, number, before)
        is_shown = False
        while not stops:
            address = preview.address
            for _, text in preview.news():
                if text:
                    _print(text)
            if address and not is_shown:
                is_shown = True
                _show(address, preview.advice)
            scene.poll()
            if scene.project is not project:
                project = scene.project
                try:
                    say("doubts", "\n".join(map(str, check_effects(project))))
                    say("effects", None)
                    preview.show(project)
                except InputError as error:
                    say("effects", str(error))
            time.sleep(_POLL_SECONDS)
    _print("Stopped serving.")


def _show(address: str, advice: list[str]) -> None:
    """Prints the code and the advice. Standard output gets the address alone, for scripts."""
    _print(qr_code.as_text(address, coloured=_takes_colours()))
    _print("Scan this with a phone on the same network, and accept the certificate. Ctrl-C stops.")
    for line in advice:
        _print(line)
    print(address, flush=True)


def _print(text: str) -> None:
    with suppress(OSError):  # Whoever read the address may have closed the pipe.
        print(text, file=sys.stderr, flush=True)


def _takes_colours() -> bool:
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        return False
    if sys.platform == "win32":
        from scene.system.terminal.console import allow_escapes

        return allow_escapes()
    return True
