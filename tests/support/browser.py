"""Headless Chromium on a folder served over loopback, driven through its DevTools socket."""

import base64
import io
import json
import subprocess
import tempfile
import threading
import time
import urllib.request
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
from PIL import Image
from websockets.sync.client import connect

from scene.export.web.mindar import browser_command
from tests.support.programs import need_browser


class _Handler(SimpleHTTPRequestHandler):
    def send_head(self):
        del self.headers[
            "If-Modified-Since"
        ]  # The header's dates miss a change within the same second.
        return super().send_head()


def _described(event):
    thrown = event.get("exceptionDetails", {}).get("exception", {})
    return thrown.get("description") or json.dumps(event)


class Page:
    def __init__(self, socket, address):
        self._address = address
        self._socket = socket
        self.errors = []

    def call(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while "id" not in (message := json.loads(self._socket.recv(timeout=200))):
            if (
                message["method"] == "Runtime.exceptionThrown"
                or message["params"].get("type") == "error"
            ):
                self.errors.append(_described(message["params"])[:900])
        return message["result"]

    def value(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)[
            "result"
        ].get("value")

    def until(self, expression, patience=60):
        deadline = time.monotonic() + patience
        while not (value := self.value(expression)):
            assert not self.errors and time.monotonic() < deadline, (expression, self.errors)
            time.sleep(0.05)
        return value

    def go(self, query):
        self.value("delete document.body.dataset.ready; delete document.body.dataset.state")
        self.call("Page.navigate", url=f"{self._address}/{query}")

    def visit(self, query):
        self.go(query)
        self.until("document.body?.dataset.ready")

    def click(self, x, y):
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def press(self, button):
        """Clicks the button with that id, once it shows."""
        self.click(
            *self.until(f"""(({{x, y, width, height}}) => width && [x + width / 2, y + height / 2])(
                document.getElementById('{button}').getBoundingClientRect())""")
        )

    def resize(self, size):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)

    def picture(self):
        data = base64.b64decode(self.call("Page.captureScreenshot")["data"])
        return np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))


@contextmanager
def open_page(folder, query, size, *flags):
    need_browser()
    with ExitStack() as stack:
        profile = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        handler = partial(_Handler, directory=folder)
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        stack.callback(server.shutdown)
        command = [*browser_command(profile), "--remote-debugging-port=0", *flags, "about:blank"]
        browser = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        stack.callback(browser.terminate)
        port, tabs = Path(profile, "DevToolsActivePort"), []
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        while not tabs:
            assert browser.poll() is None
            time.sleep(0.1)
            if port.exists() and (lines := port.read_text().split()):
                with direct.open(f"http://127.0.0.1:{lines[0]}/json") as listed:
                    tabs = [tab for tab in json.load(listed) if tab["type"] == "page"]
        page = Page(
            stack.enter_context(
                connect(tabs[0]["webSocketDebuggerUrl"], max_size=None, proxy=None)
            ),
            f"http://127.0.0.1:{server.server_port}",
        )
        page.call("Runtime.enable")
        page.resize(size)
        page.visit(query)
        yield page
