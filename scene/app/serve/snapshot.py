"""One version of the web export, in memory. No request ever reaches the disk."""

import gzip
import hashlib
import re
import tempfile
from collections.abc import Callable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from scene.app.load.for_export import ready_to_export
from scene.export.building import build
from scene.model.errors import InputError
from scene.model.project import Project
from scene.model.schema.export import Export
from scene.system.cache.digests import digest
from scene.system.terminal.progress import Progress

# `mimetypes` is not used, since on Windows it reads the registry, where scripts are often plain text.
_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".md": "text/plain; charset=utf-8",
    ".json": "application/json",
    ".svg": "image/svg+xml",
    ".glb": "model/gltf-binary",
}
_PACKED_TYPES = {
    ".gz": "application/gzip",
    ".mp4": "video/mp4",
    ".m4a": "audio/mp4",
    ".jpg": "image/jpeg",
    ".png": "image/png",
}


class ServedFile(NamedTuple):
    """One file, ready to send."""

    data: bytes
    digest: str
    type: str
    gzipped: bytes | None  # None for a format that is compressed already


class Snapshot(NamedTuple):
    """The files of one export, by path, and a version that changes whenever any of them does."""

    files: Mapping[str, ServedFile]
    version: str
    left_out: list[str]


def take_snapshot(
    project: Project, before: Snapshot | None, progress: Progress, announce: Callable[[str], None]
) -> Snapshot:
    """Exports a project into memory. Files that `before` has too are not compressed again."""
    _refuse_placeholders(project)
    with tempfile.TemporaryDirectory(prefix="alphastage-", ignore_cleanup_errors=True) as name:
        draft = Path(name)
        whole = ready_to_export(project, "web", progress)
        built = build(whole, "web", draft, Export(), progress=progress, announce=announce)
        paths = sorted(path for path in draft.rglob("*") if path.is_file())
        made = {path.relative_to(draft).as_posix(): path.read_bytes() for path in paths}
    return snapshot_of(made, before)._replace(left_out=built.left_out)


def snapshot_of(made: Mapping[str, bytes], before: Snapshot | None = None) -> Snapshot:
    """Returns a snapshot of those files, with live.js added to the page."""
    known = before.files if before else {}
    served = {
        name: known[name]
        if name in known and known[name].data == data
        else _served(name, data, made.get(f"{name}.gz"))
        for name, data in made.items()
    }
    version = digest({name: each.digest for name, each in served.items()})[:16]
    served["index.html"] = _served("index.html", _with_live_script(made["index.html"], version))
    return Snapshot(served, version, [])


def _refuse_placeholders(project: Project) -> None:
    """Raises for missing or damaged files. The window draws stand-ins for them, and an export has none."""
    mistakes = [each.notice for each in project.missing] or [
        project.document.mistake(item.source_location, "this file is damaged; copy it again")
        for item in project.items
        if item.quad and not item.asset
    ]
    if mistakes:
        raise InputError(*mistakes)


def _with_live_script(page: bytes, version: str) -> bytes:
    """Returns the page with live.js in it.

    The script comes before any other, so that it sees their errors, and is inline, which saves a
    round trip.
    """
    script = files(__package__).joinpath("live.js").read_bytes()
    tag = b'<script data-version="%s">\n%s</script>\n' % (version.encode(), script)
    at = first.start() if (first := re.search(rb"<script\b", page)) else len(page)
    return page[:at] + tag + page[at:]


def _served(name: str, data: bytes, gzipped: bytes | None = None) -> ServedFile:
    suffix, checksum = Path(name).suffix, hashlib.sha256(data).hexdigest()
    if suffix in _PACKED_TYPES:
        return ServedFile(data, checksum, _PACKED_TYPES[suffix], None)
    kind = _TYPES.get(suffix, "application/octet-stream")
    return ServedFile(data, checksum, kind, gzipped or gzip.compress(data, 6, mtime=0))
