"""The program's one log. It is silent until `--verbose` shows it."""

import logging
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from scene import __version__

log = logging.getLogger("alphastage")
log.addHandler(logging.NullHandler())

_FORMAT = "[%(relativeCreated)6.0f ms %(threadName)s] %(message)s"
_LIBRARIES = ("av", "panda3d", "opencv-python-headless", "numpy", "pillow")


def versions() -> str:
    return f"alphastage {__version__}, Python {platform.python_version()}, {platform.platform()}"


@contextmanager
def shown() -> Iterator[None]:
    """Shows the log on standard error during the block, starting with the versions for a bug report."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter(_FORMAT))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.info("%s", versions())
    metadata = import_module("importlib.metadata")  # This module takes a while to import.
    for library in (each for name in _LIBRARIES for each in metadata.distributions(name=name)):
        log.info("%s %s", library.name, library.version)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)
