"""Runs MindAR's own target compiler in the user's Chromium, on a page served from this process."""

import hashlib
import os
import queue
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from scene.export.bundle import template
from scene.model.errors import MachineError
from scene.system.log import log
from scene.system.worker import Worker

from . import npm

_COMPILER = ("mindar-image.prod.js", "controller-mGt1s8dJ.js", "ui-fBadYuor.js")
_BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)
_SECONDS_PER_TARGET = 240
_TYPES = {".js": "text/javascript", ".html": "text/html", ".jpg": "image/jpeg"}


def browser_command(profile: str) -> list[str]:
    """Headless, with WebGL even where there is no GPU, and with nothing of its own on the network."""
    names = (
        [os.environ["ALPHASTAGE_CHROMIUM"]] if "ALPHASTAGE_CHROMIUM" in os.environ else _BROWSERS
    )
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        raise MachineError(
            "no Chromium, Chrome or Edge was found; ALPHASTAGE_CHROMIUM can name one"
        )
    flags = "headless no-first-run enable-unsafe-swiftshader disable-quic disable-sync "
    flags += "disable-background-networking disable-component-update"
    # Chromium refuses to start as root with its sandbox on.
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"
    return [
        program,
        *(f"--{flag}" for flag in flags.split()),
        *as_root,
        only_loopback,
        f"--user-data-dir={profile}",
    ]


def compile_targets(pictures: list[Path], announce: Callable[[str], None]) -> bytes:
    served = {f"{number}.jpg": path.read_bytes() for number, path in enumerate(pictures)}
    digest = hashlib.sha256(b"".join(served.values())).hexdigest()[:32]
    cached = npm.cache_folder() / f"{npm.MINDAR.version}-{digest}.mind"
    log.info("cache %s: %s", "hit" if cached.exists() else "miss", cached)
    if cached.exists():
        return cached.read_bytes()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = browser_command(profile)
        served |= {name: npm.read(npm.MINDAR, f"dist/{name}", announce) for name in _COMPILER}
        served["index.html"] = template("mindar-compile.html", "web").encode()
        announce(
            "Compiling the targets with MindAR in Chromium. Without a GPU this takes a minute."
        )
        data = _run(command, served, len(pictures))
    draft = cached.with_suffix(f".{os.getpid()}")
    draft.write_bytes(data)
    draft.replace(cached)
    return data


def _run(command: list[str], served: dict[str, bytes], count: int) -> bytes:
    secret, results = secrets.token_hex(16), queue.Queue[bytes]()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            name = self.path.partition("?")[0].removeprefix(f"/{secret}/")
            self.send_response(200 if name in served else 404)
            self.send_header("Content-Type", _TYPES.get(Path(name).suffix, "text/plain"))
            self.end_headers()
            self.wfile.write(served.get(name, b""))

        def do_POST(self) -> None:
            if self.path == f"/{secret}/result":
                results.put(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(204)
            self.end_headers()

        def log_message(self, format: str, *arguments: object) -> None:
            return

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        serving = Worker("serve the compiler", server.serve_forever)
        serving.start()
        url = f"http://127.0.0.1:{server.server_port}/{secret}/index.html?{count}"
        # Without a debugging port, a headless browser exits as soon as the page has loaded.
        browser = subprocess.Popen(
            [*command, "--remote-debugging-port=0", url],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        data = None
        try:
            for _ in range(_SECONDS_PER_TARGET * count):
                with suppress(queue.Empty):
                    data = results.get(timeout=1)
                serving.check()
                if data is not None or browser.poll() is not None:
                    break
        finally:
            browser.terminate()
            browser.wait()
            server.shutdown()
            serving.close()
    if not data:
        raise MachineError("MindAR's compiler failed in Chromium")
    return data
