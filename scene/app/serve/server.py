"""Answers phones over HTTPS, on a thread of its own.

Pages wait for news with ordinary requests. Safari does not extend a certificate that its user has
accepted to WebSockets.
"""

import asyncio
import secrets
import ssl
from collections.abc import Callable
from contextlib import suppress

from aiohttp import web

from scene.system.log import log
from scene.system.threads.worker import Worker

from .network import Listener
from .phones import LARGEST_REPORT, Phones, Tell, TokenBucket
from .snapshot import ServedFile, Snapshot

_WAIT_SECONDS = 10  # live.js gives up soon after this
_REPORT_SECONDS = 5
_MOST_WAITING = 64
_TICK_SECONDS = 0.1
_HEADERS = {
    "Cache-Control": "no-cache",
    # A link that a visitor taps must not learn the secret folder.
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Server": "alphastage",
}


class Server:
    """The HTTPS server, which answers from the newest snapshot, under a secret folder."""

    def __init__(
        self,
        listener: Listener,
        tls: ssl.SSLContext,
        first: Snapshot,
        tell: Tell,
        is_over: Callable[[], bool] = bool,
    ) -> None:
        """Starts serving. `is_over` is polled, and stops the server for an owner that is too busy to."""
        self._is_over = is_over
        self._folder = f"/{secrets.token_urlsafe(16)}/"
        self.address = listener.origin + self._folder
        self._current = self._before = first
        self._phones = Phones(tell)
        self._reports = TokenBucket(50, 100)
        self._waiting: set[asyncio.Event] = set()
        self._loop: asyncio.AbstractEventLoop | None = None
        self.worker = Worker("serve", lambda: asyncio.run(self._run(listener, tls)))
        self.worker.start()
        self.worker.wait_for(lambda: self._loop)

    def publish(self, snapshot: Snapshot) -> None:
        """Serves a new snapshot, and wakes the pages that wait for one. Any thread may call this."""
        self.worker.check()
        self._before, self._current = self._current, snapshot
        assert self._loop
        with suppress(RuntimeError):  # The server has just been stopped.
            self._loop.call_soon_threadsafe(self._wake)

    def _wake(self) -> None:
        for each in self._waiting:
            each.set()

    async def _run(self, listener: Listener, tls: ssl.SSLContext) -> None:
        loop = asyncio.get_running_loop()
        # Every phone drops its first connection, at the sight of the certificate.
        loop.set_exception_handler(lambda _, context: log.info("serve: %s", context))
        server = web.Server(
            self._answer,
            handler_cancellation=True,
            logger=log,
            access_log=None,
            auto_decompress=False,
            keepalive_timeout=75,
        )
        runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await runner.setup()
        try:
            await web.SockSite(runner, listener.socket, ssl_context=tls).start()
            with self.worker.changed:
                self._loop = loop
                self.worker.changed.notify_all()
            while not (self.worker.is_stopping or self._is_over()):
                await asyncio.sleep(_TICK_SECONDS)
                self._phones.forget_silent()
        finally:
            for connection in server.connections:
                if connection.transport:  # A sleeping phone would never finish a polite close.
                    connection.transport.abort()
            await runner.cleanup()

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        response = await self._route(request)
        response.headers.update(_HEADERS)
        return response

    async def _route(self, request: web.BaseRequest) -> web.Response:
        path, length = request.rel_url.raw_path, len(self._folder)
        start = f"{path}/"[:length].encode(errors="replace")
        if not secrets.compare_digest(start, self._folder.encode()):
            return web.Response(status=404)
        if len(path) < length:
            return web.Response(status=307, headers={"Location": self._folder})
        name = path[length:] or "index.html"
        allowed = ["POST"] if name == "live/report" else ["GET", "HEAD"]
        if request.method not in allowed:
            return web.Response(status=405, headers={"Allow": ", ".join(allowed)})
        if name == "live/report":
            return web.Response(status=await self._receive_report(request))
        if name == "live/version":
            return await self._wait_for_version(request.query.get("known"))
        file = self._file(name, request.query_string)
        return _file_response(request, file) if file else web.Response(status=404)

    def _file(self, name: str, digest: str) -> ServedFile | None:
        """Returns a file. A page that an edit has overtaken still gets the version that it asks for."""
        # A packed copy goes by the digest of what it holds.
        before = self._before.files.get(name.removesuffix(".gz"))
        is_overtaken = before and digest and before.digest.startswith(digest)
        return (self._before if is_overtaken else self._current).files.get(name)

    async def _wait_for_version(self, known: str | None) -> web.Response:
        """Answers a long poll with the version, once it differs from `known` or the wait is over."""
        if len(self._waiting) >= _MOST_WAITING:
            return web.Response(status=429)
        self._waiting.add(woken := asyncio.Event())
        try:
            if known == self._current.version:
                with suppress(TimeoutError):
                    await asyncio.wait_for(woken.wait(), _WAIT_SECONDS)
        finally:
            self._waiting.discard(woken)
        return web.Response(text=self._current.version)

    async def _receive_report(self, request: web.BaseRequest) -> int:
        """Takes a page's report, and returns the HTTP status."""
        if not self._reports.take():
            return 429
        if (length := request.content_length) is None:
            return 411
        if length > LARGEST_REPORT:
            return 413
        try:
            body = await asyncio.wait_for(request.content.readexactly(length), _REPORT_SECONDS)
            return 204 if self._phones.receive(body) else 429
        except (ValueError, EOFError, TimeoutError):
            return 400


def _file_response(request: web.BaseRequest, file: ServedFile) -> web.Response:
    tag, size = f'"{file.digest[:32]}"', len(file.data)
    headers = {"Content-Type": file.type, "Accept-Ranges": "bytes", "Vary": "Accept-Encoding"}
    if (span := _span(request, size)) is not None and request.headers.get("If-Range", tag) == tag:
        if not span:
            return web.Response(status=416, headers={"Content-Range": f"bytes */{size}"})
        headers |= {"ETag": tag, "Content-Range": f"bytes {span[0]}-{span[-1]}/{size}"}
        return web.Response(status=206, body=file.data[span.start : span.stop], headers=headers)
    body = file.data
    if file.gzipped and "gzip" in _accepted(request):
        body, tag = file.gzipped, f'{tag[:-1]}-gzip"'
        headers["Content-Encoding"] = "gzip"
    headers["ETag"] = tag
    if tag in request.headers.get("If-None-Match", ""):
        return web.Response(status=304, headers=headers)
    return web.Response(body=body, headers=headers)


def _span(request: web.BaseRequest, size: int) -> range | None:
    """Returns the bytes asked for, or None for the whole file or a range that is not understood."""
    with suppress(ValueError):
        if "Range" in request.headers:
            return range(size)[request.http_range]
    return None


def _accepted(request: web.BaseRequest) -> set[str]:
    """Returns the content codings that the request accepts."""
    offers = request.headers.get("Accept-Encoding", "").lower().replace(" ", "").split(",")
    weighed = (each.partition(";q=") for each in offers)
    return {coding for coding, _, weight in weighed if not weight or weight.strip("0.")}
