"""Gives the folder for what is remembered between runs. Any of it may be deleted at any time."""

import os
import threading
from pathlib import Path

from platformdirs import user_cache_path

from scene.system.files.atomic_write import move_over


def cache_folder(name: str = "") -> Path:
    """Returns the cache's folder, or a folder in it, and creates that if it is missing."""
    root = os.environ.get("ALPHASTAGE_CACHE") or user_cache_path("alphastage", False, opinion=False)
    folder = Path(root, name)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def remember(path: Path, data: bytes) -> None:
    """Writes a file by renaming a draft, so that another process never reads half of it."""
    draft = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
    try:
        draft.write_bytes(data)
        move_over(draft, path)
    finally:
        draft.unlink(missing_ok=True)
