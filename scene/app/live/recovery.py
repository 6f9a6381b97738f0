"""A copy of the unsaved text, kept as it changes, which outlives a crash or a kill."""

import hashlib
import os
import secrets
from contextlib import ExitStack, suppress
from pathlib import Path

from scene.system.cache.folder import cache_folder, remember
from scene.system.files.locks import try_lock
from scene.system.log import log


class Recovery:
    """One window's recovery copy of a scene, which is locked for as long as the window runs."""

    def __init__(self, scene: Path) -> None:
        self._stem = hashlib.sha256(os.fsencode(os.path.normcase(scene.resolve()))).hexdigest()[:24]
        self._own: Path | None = None
        self._lock = ExitStack()

    def keep(self, text: str | None) -> None:
        """Writes the copy, or removes it if `text` is None. Raises OSError."""
        if text is None:
            self.close()
            if self._own:
                discard(self._own)
            self._own = None
            return
        folder = cache_folder("recovery")
        if not self._own:
            self._own = folder / f"{self._stem}-{secrets.token_hex(4)}.yaml"
            self._lock.enter_context(try_lock(self._own.with_suffix(".lock")))
        remember(self._own, text.encode())

    def abandoned(self, saved: str) -> tuple[Path, str] | None:
        """Returns the path and text of the newest copy whose window has gone.

        A copy that equals `saved`, the file's own text, is removed instead.
        """
        with suppress(OSError, UnicodeError):
            copies = cache_folder("recovery").glob(f"{self._stem}-*.yaml")
            for path in sorted(copies, key=lambda path: -path.stat().st_mtime):
                with try_lock(path.with_suffix(".lock")) as is_abandoned:
                    log.info(
                        "recovery copy %s: %s", path, "abandoned" if is_abandoned else "in use"
                    )
                if is_abandoned and (text := path.read_bytes().decode()) != saved:
                    return path, text
                if is_abandoned:
                    discard(path)
        return None

    def close(self) -> None:
        self._lock.close()


def discard(copy: Path) -> None:
    for path in (copy, copy.with_suffix(".lock")):
        with suppress(OSError):
            path.unlink()
