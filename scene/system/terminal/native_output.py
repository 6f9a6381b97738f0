"""Keeps what native libraries print off the user's terminal. `--verbose` still shows it."""

import os
import re
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder
from types import ModuleType

# Each of these wheels has its own FFmpeg, and macOS remarks on whichever is loaded second.
_WITH_FFMPEG = ("cv2", "av._core")
_DEFINED_TWICE = rb"objc\[\d+\]: Class AVF\w+ is implemented in both "
_diverting = threading.RLock()


@contextmanager
def stderr_to_log(pattern: bytes = b"") -> Iterator[None]:
    """Captures standard error during the block, and logs the lines that start with `pattern`.

    The other lines are printed when the block ends.
    """
    import tempfile  # These two take a while to import.

    from scene.system.log import log

    with _diverting, tempfile.TemporaryFile() as printed:
        sys.stderr.flush()
        saved = os.dup(2)
        os.dup2(printed.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)
            printed.seek(0)
            for line in printed:
                if re.match(pattern, line):
                    log.info("a library says: %s", line.decode(errors="replace").rstrip())
                else:
                    os.write(2, line)


def hide_duplicate_class_warning(platform: str = sys.platform) -> None:
    """Hides macOS's warning that OpenCV and PyAV define the same classes.

    This installs an import hook, because OpenCV is loaded late, from many places, and often not at
    all.
    """
    if platform == "darwin" and _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


class _Loader(ExtensionFileLoader):
    """An extension loader that hides the warning about duplicate classes."""

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        with stderr_to_log(_DEFINED_TWICE):
            return super().create_module(spec)


class _Finder:
    """An import hook that gives `_Loader` to the modules that hold an FFmpeg."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _WITH_FFMPEG else None
        if not spec or not isinstance(spec.loader, ExtensionFileLoader):
            return None
        spec.loader = _Loader(name, spec.loader.path)
        return spec
