"""WebKitGTK, which has Safari's JavaScript and layout, driven through WebDriver in its own Xvfb."""

import json
import os
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path

from .page import PATIENCE, Page, ScriptError, direct
from .programs import need

_OPTIONS = [
    "--automation",
    "--enable-webgl=true",
    "--enable-media-stream=true",
    "--enable-mock-capture-devices=true",  # No test may reach a real camera.
    "--enable-page-cache=false",
]
# The browser's own bars would keep its window 447 pixels wide.
_NARROW_BARS = "window > box > :not(notebook), searchbar > * > * { margin-right: -500px; }"
# WebDriver has no console, so the page notes its own errors, where they outlast a reload.
_WATCH = """window.takeErrors ??= ((storage, log) => {
  const noted = () => JSON.parse(storage.testErrors ?? "[]");
  const words = (each) => each?.stack ? `${each}\\n${each.stack}` : String(each);
  const note = (...said) => { storage.testErrors = JSON.stringify([...noted(), said.map(words).join(" ")]); };
  addEventListener("error", ({ error, message }) => note(error ?? message));
  addEventListener("unhandledrejection", ({ reason }) => note(reason));
  // Leaving a page breaks off its downloads.
  console.error = (...said) => { if (!window.isLeft) note(...said); log(...said); };
  return () => { const errors = noted(); delete storage.testErrors; return errors; };
})(location.host ? sessionStorage : {}, console.error);"""
# With GStreamer 1.22 a looping clip sticks at its end, which no Safari does.
_LOOP = """Object.defineProperty(HTMLMediaElement.prototype, "loop", {
  get() { return Boolean(this.loops); },
  set(loops) {
    if (this.loops === undefined) this.addEventListener("ended", (event) => {
      if (!this.loops) return;
      event.stopImmediatePropagation();
      this.play().catch(() => {});
    }, true);
    this.loops = loops;
  },
});"""


def _start(stack, command, **options):
    """Starts a program that ends, with its children, when the stack closes or this process dies."""
    tethered = ["sh", "-c", '"$@" & exec >&-; read _; kill 0', "sh", *command]
    options |= {"stdin": subprocess.PIPE, "stderr": subprocess.DEVNULL, "start_new_session": True}
    return stack.enter_context(subprocess.Popen(tethered, **options))


def _closed_port():
    """Returns a socket that holds a port and refuses every connection to it."""
    (held := socket.socket()).bind(("127.0.0.1", 0))
    return held


class WebKit(Page):
    prelude = _WATCH + _LOOP

    def __init__(self, stack):
        driver = need("WebKitWebDriver")
        home = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        screen = [
            need("Xvfb"),
            "-displayfd",
            "1",
            "-screen",
            "0",
            "2048x2048x24",
            "-nolisten",
            "tcp",
        ]
        display = int(_start(stack, screen, stdout=subprocess.PIPE).stdout.readline())
        variables = {
            "PATH": os.environ["PATH"],
            "HOME": home,
            "DISPLAY": f":{display}",
            "NO_AT_BRIDGE": "1",
        }
        (style := Path(home, ".config/gtk-3.0/gtk.css")).parent.mkdir(parents=True)
        style.write_text(_NARROW_BARS)
        with _closed_port() as free:
            port = free.getsockname()[1]
        _start(stack, [driver, f"--port={port}"], env=variables, stdout=subprocess.DEVNULL)
        self._errors, self._session = [], f"http://127.0.0.1:{port}"
        for _ in range(PATIENCE * 20):
            with suppress(urllib.error.URLError):
                self.call("status", method="GET")
                break
            time.sleep(0.05)
        # Every host but the loopback lies behind a proxy that refuses.
        nowhere = f"127.0.0.1:{stack.enter_context(_closed_port()).getsockname()[1]}"
        proxy = {"httpProxy": nowhere, "sslProxy": nowhere, "noProxy": ["127.0.0.1"]}
        binary = max(Path("/usr/lib").glob("*/webkit2gtk-4.*/MiniBrowser"))
        wanted = {
            "webkitgtk:browserOptions": {"binary": str(binary), "args": _OPTIONS},
            "proxy": {"proxyType": "manual", **proxy},
            "pageLoadStrategy": "none",
            "timeouts": {"script": PATIENCE * 1000},
        }
        session = self.call("session", capabilities={"alwaysMatch": wanted})["sessionId"]
        self._session += f"/session/{session}"
        self._bar = self.until("innerHeight && outerHeight - innerHeight")

    def call(self, command, method="POST", patience=PATIENCE, **params):
        body = json.dumps(params).encode() if method == "POST" else None
        request = urllib.request.Request(f"{self._session}/{command}", body, method=method)
        try:
            with direct.open(request, timeout=patience) as answer:
                return json.load(answer)["value"]
        except urllib.error.HTTPError as error:
            raise ScriptError(json.load(error)["value"]) from None

    @property
    def errors(self):
        with suppress(ScriptError):  # The next document will tell what one that is leaving noted.
            self._errors += self._evaluate("window.takeErrors?.() ?? []")
        return self._errors

    def reset(self):
        self._navigate("about:blank", patience=10)
        self.errors.clear()

    def resize(self, size):
        self.call("window/rect", width=size[0], height=size[1] + self._bar)
        for _ in range(PATIENCE * 5):
            if self.value("[innerWidth, innerHeight]") == list(size):
                return
            time.sleep(0.02)
        raise TimeoutError(f"the window does not take the size {size}")

    def _evaluate(self, promise, patience=PATIENCE):
        return self.call("execute/sync", patience=patience, script=f"return {promise}", args=[])

    def _navigate(self, address, patience=PATIENCE):
        self._errors += self._evaluate(
            "(window.isLeft = true, window.takeErrors?.() ?? [])", patience
        )
        self.call("url", url=address)
        for _ in range(patience * 50):
            with suppress(ScriptError):
                if not self._evaluate("window.isLeft", patience):
                    self.value(_WATCH)  # Another server's page is watched from here on.
                    return
            time.sleep(0.02)
        raise TimeoutError(f"{address} did not open")

    def _drag(self, points):
        first, *moves = (
            {"type": "pointerMove", "x": round(x), "y": round(y), "duration": 0} for x, y in points
        )
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        mouse = {"type": "pointer", "id": "mouse", "parameters": {"pointerType": "mouse"}}
        self.call("actions", actions=[mouse | {"actions": [first, down, *moves, up]}])

    def _shoot(self):
        return self.call("screenshot", method="GET")
