"""What the window remembers between runs. Losing it costs nothing but the panels' sizes."""

import json
from contextlib import suppress
from typing import Any

from .folder import cache_folder, remember

_NAME = "preferences.json"


def preferences() -> dict[str, Any]:
    with suppress(OSError, ValueError):
        if isinstance(stored := json.loads((cache_folder() / _NAME).read_bytes()), dict):
            return stored
    return {}


def prefer(**values: object) -> None:
    """Other keys stay as the file has them, since another window may have changed them."""
    with suppress(OSError):
        remember(cache_folder() / _NAME, json.dumps(preferences() | values).encode())
