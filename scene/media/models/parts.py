"""Rewrites the URIs of a model's buffers and images, for when their files are copied elsewhere."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from scene.model.source.paths import locate

_ABSOLUTE = re.compile(r"[A-Za-z]:[\\/]|/[^/]+/|~/|\\\\|file:")
# These keys keep their text: a scene chooses an animation by its name, a pointer only looks like a
# path, and a URI is rewritten separately.
_NOT_PATHS = ("animations", "pointer", "uri")


def relinked_model(path: Path, link: Callable[[Path, Path], str]) -> bytes | None:
    """Returns a model's bytes with its links rewritten, or None if nothing changes.

    The model must have been read without error. `link` takes the paths of the model and of a file
    that it links to, and returns the link between their copies.
    """
    raw = path.read_bytes()
    is_binary, end = raw.startswith(b"glTF"), 20 + int.from_bytes(raw[12:16], "little")
    original = json.loads(raw[20:end] if is_binary else raw)
    data = _without_folders(original)
    for part in (*data.get("buffers", ()), *data.get("images", ())):
        if isinstance(uri := part.get("uri"), str) and not uri.startswith("data:"):
            try:
                file = locate(unquote(uri), path.parent)
            except ValueError:  # The file is unused, or the model would have been refused.
                new = _last_name(unquote(uri))
            else:
                new = link(path, file)
            part["uri"] = uri if new == unquote(uri).removeprefix("./") else quote(new)
    if data == original:
        return None
    if not is_binary:
        return json.dumps(data, indent=1).encode() + b"\n"
    text = json.dumps(data, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    body = len(text).to_bytes(4, "little") + b"JSON" + text + raw[end:]
    return raw[:8] + (12 + len(body)).to_bytes(4, "little") + body


def _without_folders(value: Any) -> Any:
    """Cuts each absolute path in the JSON down to its file name.

    Exporters note in names and extras where each thing came from.
    """
    if isinstance(value, dict):
        return {
            key: each if key in _NOT_PATHS else _without_folders(each)
            for key, each in value.items()
        }
    if isinstance(value, list):
        return list(map(_without_folders, value))
    return _last_name(value) if isinstance(value, str) and _ABSOLUTE.match(value) else value


def _last_name(path: str) -> str:
    return re.split(r"[\\/]", path)[-1]
