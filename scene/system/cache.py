"""Where things are remembered between runs. Any of it may be deleted at any time."""

import os
import sys
from pathlib import Path


def cache_folder() -> Path:
    usual = {
        "win32": os.environ.get("LOCALAPPDATA"),
        "darwin": Path.home() / "Library" / "Caches",
    }.get(sys.platform, os.environ.get("XDG_CACHE_HOME"))
    folder = Path(
        os.environ.get("ALPHASTAGE_CACHE") or Path(usual or Path.home() / ".cache", "alphastage")
    )
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def remember(path: Path, data: bytes) -> None:
    """By rename, so that another process never reads half of it."""
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_bytes(data)
    draft.replace(path)
