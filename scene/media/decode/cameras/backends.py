"""FFmpeg's capture backend on each system, and a way to read what it reports only in its log."""

import threading
from contextlib import suppress

import av
import av.logging

BACKENDS = {"linux": "v4l2", "darwin": "avfoundation", "win32": "dshow"}
# The log's settings belong to the whole process.
log_lock = threading.Lock()


def query_backend(backend: str, address: str, options: dict[str, str]) -> str:
    """Returns what FFmpeg logs in an attempt to open `address`. The attempt is meant to fail."""
    with log_lock, av.logging.Capture() as entries:
        level, skips = av.logging.get_level(), av.logging.get_skip_repeated()
        av.logging.set_level(av.logging.INFO)
        av.logging.set_skip_repeated(False)
        try:
            with suppress(av.FFmpegError):
                av.open(address, format=backend, options=options).close()
        finally:
            av.logging.set_level(level)
            av.logging.set_skip_repeated(skips)
    # One line may come in several pieces.
    return "".join(message for _level, _source, message in entries)
