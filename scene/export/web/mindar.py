"""Runs MindAR's own target compiler in the user's Chromium."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from scene.export.bundle import template
from scene.model.errors import MachineError
from scene.system.browser import browser_command, find_browser, run_page
from scene.system.cache import cache_folder, remember
from scene.system.log import log

from . import npm

__all__ = ["browser_command", "compile_targets"]

_COMPILER = ("mindar-image.prod.js", "controller-mGt1s8dJ.js", "ui-fBadYuor.js")
_SECONDS_PER_TARGET = 240


def compile_targets(pictures: list[Path], announce: Callable[[str], None]) -> bytes:
    served = {f"{number}.jpg": path.read_bytes() for number, path in enumerate(pictures)}
    digest = hashlib.sha256(b"".join(served.values())).hexdigest()[:32]
    cached = cache_folder() / f"{npm.MINDAR.version}-{digest}.mind"
    log.info("cache %s: %s", "hit" if cached.exists() else "miss", cached)
    if cached.exists():
        return cached.read_bytes()
    find_browser()  # Without one, the download would be for nothing.
    served |= {name: npm.read(npm.MINDAR, f"dist/{name}", announce) for name in _COMPILER}
    served["index.html"] = template("mindar-compile.html", "web").encode()
    announce("Compiling the targets with MindAR in Chromium. Without a GPU this takes a minute.")
    if not (data := run_page(served, _SECONDS_PER_TARGET * len(pictures), str(len(pictures)))):
        raise MachineError("MindAR's compiler failed in Chromium")
    remember(cached, data)
    return data
