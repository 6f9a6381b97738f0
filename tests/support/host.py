"""A web host on the loopback, which a test can make slow, wrong or silent."""

import hashlib
import mimetypes
import re
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

_TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm"}
_PORTAL = b"<!doctype html><title>Sign in</title><p>Sign in to this network."
_DOCTYPE = re.compile(rb"(\s*<!doctype[^>]*>)?", re.IGNORECASE)
_used_ports = set()


@dataclass
class Rule:
    """A rule says how the host answers for the paths that match a shell pattern."""

    pattern: str
    times: float = float("inf")  # The rule applies to this many more requests.
    status: int | None = None  # The answer is an HTML page with this status, even 200.
    hold: bool = False  # The host sends no headers until `release`.
    hold_after: int | None = None  # The host sends this many bytes, and the rest on `release`.
    drop_after: int | None = None
    rate: float | None = None  # All of the rule's connections share these bytes a second.
    released: threading.Event = field(default_factory=threading.Event)
    _busy: threading.Lock = field(default_factory=threading.Lock)
    _free_at: float = 0

    def release(self):
        self.released.set()

    def send(self, body, write):
        body = body[: self.drop_after]
        self._pace(body[: self.hold_after], write)
        if self.hold_after is not None:
            self.released.wait()
            self._pace(body[self.hold_after :], write)

    def _pace(self, body, write):
        step = int(self.rate / 50 if self.rate else len(body)) or 1
        for start in range(0, len(body), step):
            piece = body[start : start + step]
            if self.rate:
                with self._busy:
                    due = max(self._free_at, time.monotonic()) + len(piece) / self.rate
                    self._free_at = due
                time.sleep(max(due - time.monotonic(), 0))
            write(piece)


@dataclass
class Request:
    path: str
    query: str
    range: str | None
    status: int | None = None  # A held request has none yet.


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # Chromium ignores the ETags of HTTP/1.0.

    def do_GET(self):
        address = urlsplit(self.path)
        request = Request(unquote(address.path)[1:], address.query, self.headers["Range"])
        rule = self.server.admit(request)
        if rule.hold:
            rule.released.wait()
        status, headers, body = self._page(rule.status) if rule.status else self._file(request)
        request.status = status
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body), "Connection": "close"}).items():
            self.send_header(name, str(value))
        with suppress(ConnectionError):  # Browsers abandon downloads.
            self.end_headers()
            rule.send(body, self.wfile.write)

    def _page(self, status):
        return status, {"Content-Type": "text/html", "Cache-Control": self.server.cache}, _PORTAL

    def _file(self, request):
        host = self.server
        path = host.folder / request.path
        path = path / "index.html" if path.is_dir() else path
        if ".." in path.parts or not path.is_relative_to(host.folder) or not path.is_file():
            return self._page(404)
        body = path.read_bytes()
        if path.suffix == ".html" and (scripts := [*filter(None, [host.prelude]), *host.scripts]):
            # The scripts would push the page's own charset beyond where a browser looks for it.
            tags = '<meta charset="utf-8">' + "".join(f"<script>{s}</script>" for s in scripts)
            start = _DOCTYPE.match(body).end()
            body = body[:start] + tags.encode() + body[start:]
        kind, packing = mimetypes.guess_type(path.name)
        kind = _TYPES.get(path.suffix, None if packing else kind) or "application/octet-stream"
        headers = {"Content-Type": kind, "Cache-Control": host.cache}
        if host.etags:
            headers["ETag"] = f'"{hashlib.sha256(body).hexdigest()}"'
            if self.headers["If-None-Match"] == headers["ETag"]:
                return 304, headers, b""
        if not host.ranges:
            return 200, headers, body
        headers["Accept-Ranges"] = "bytes"
        if not (asked := re.fullmatch(r"bytes=(\d+)-(\d*)", request.range or "")):
            return 200, headers, body
        first, last = int(asked[1]), min(int(asked[2] or len(body)), len(body) - 1)
        if first > last:
            return 416, headers | {"Content-Range": f"bytes */{len(body)}"}, b""
        headers["Content-Range"] = f"bytes {first}-{last}/{len(body)}"
        return 206, headers, body[first : last + 1]

    def log_message(self, *_):
        pass


class Host(ThreadingHTTPServer):
    """A host serves a folder. A test may change its attributes at any time."""

    request_queue_size = 64

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.address = Path(folder), f"http://127.0.0.1:{self.server_port}"
        self.prelude, self.scripts = "", []  # Each HTML file runs these before its own.
        self.ranges = self.etags = False
        self.cache = "no-store"
        self.rules, self.log = [], []
        self._admitting = threading.Lock()

    def on(self, pattern, **behaviour):
        """Adds and returns a rule. The newest one that matches a request decides its answer."""
        self.rules.append(rule := Rule(pattern, **behaviour))
        return rule

    def requests(self, pattern="*"):
        return [request for request in self.log if fnmatchcase(request.path, pattern)]

    def admit(self, request):
        """Logs a request, and returns the rule for it."""
        with self._admitting:
            self.log.append(request)
            for rule in reversed(self.rules):
                if rule.times > 0 and fnmatchcase(request.path, rule.pattern):
                    rule.times -= 1
                    return rule
        return Rule("*")


def new_host(folder):
    """Returns a host on a port that no earlier one had.

    Tests share browsers, which keep cached pages and storage by origin.
    """
    while (host := Host(folder)).server_port in _used_ports:
        host.server_close()
    _used_ports.add(host.server_port)
    return host


@contextmanager
def hosting(folder):
    with new_host(folder) as host:
        threading.Thread(target=host.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield host
        finally:
            host.shutdown()
            for rule in host.rules:
                rule.release()
