"""Where things are remembered between runs. Anything in it may be deleted at any time."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(name: str = "") -> Path:
    root = os.environ.get("ALPHASTAGE_CACHE") or user_cache_path("alphastage", False, opinion=False)
    folder = Path(root, name)
    folder.mkdir(parents=True, exist_ok=True)
    return folder
