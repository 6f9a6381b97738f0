"""Runs the `export` command. A scene that has not changed is not even loaded again.

Once its media are cached, importing the decoders and opening the clips are most of an export. So
the whole result is kept too, with a digest of every file that loading read or might have found.
"""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from scene.export import folder as exporting
from scene.export.report import Built, TooLargeError
from scene.model.errors import FileError
from scene.model.source.versions import FileVersion, file_version
from scene.system.cache import results, store
from scene.system.cache.digests import code_digest, digest
from scene.system.terminal.progress import Progress

if TYPE_CHECKING:
    from scene.model.project import Project

_RECORD = ""  # The record is cached among the files, under a name that no file has.


class _Record(NamedTuple):
    """What is cached with an export's files, to check them and to repeat the export's messages."""

    inputs: list[str]
    font_folders: list[str]
    state: str  # the fingerprint of the inputs and the font folders
    notices: list[str]
    built: list[Any]  # the fields of a `Built`


def export_scene(
    source: Path,
    platform: str,
    folder: Path,
    overrides: dict[str, Any],
    *,
    progress: Progress,
    announce: Callable[[str], None],
) -> exporting.Exported:
    """Exports a scene to `folder`, from the cache if nothing that it depends on has changed.

    `overrides` holds parsed values that take the place of those in the scene's `export` section.
    """

    def deliver(fill: Callable[[Path], Built], inputs: list[Path]) -> exporting.Exported:
        try:
            return exporting.deliver(fill, platform, folder, inputs)
        except TooLargeError as error:
            raise FileError(source, str(error)) from error

    settings = sorted(
        each for each in os.environ.items() if each[0].startswith(("ALPHASTAGE_", "XDG_DATA_"))
    )
    place = str(Path.cwd()), str(source)
    key = results.key_of("export", (code_digest(), place, platform, overrides, settings))
    if earlier := _cached(key):
        record, files = earlier

        def restore(draft: Path) -> Built:
            for name, data in files.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(data)
            return Built(*record.built)

        for notice in record.notices:
            announce(notice)
        return deliver(restore, [*map(Path, record.inputs)])

    from scene.export.building import build

    from .load.for_export import ready_to_export
    from .load.loader import Loader, read_document
    from .phone_check import check_effects

    text = digest(source)
    project = Loader(strict=True).load(read_document(source))
    inputs, fonts = project.inputs(), _font_folders(project)
    state = _fingerprint(inputs, fonts)
    unchecked = check_effects(project)
    notices = [*map(str, [*project.notices, *unchecked])]
    for notice in notices:
        announce(notice)

    def fill(draft: Path) -> Built:
        whole = ready_to_export(project, platform, progress)
        options = project.scene.export.model_copy(update=overrides)
        built = build(whole, platform, draft, options, progress=progress, announce=announce)
        # An export that lacked a browser or a network is not cached, so it is tried again.
        is_steady = text == digest(source) and state == _fingerprint(inputs, fonts)
        if is_steady and not unchecked and not built.remote:
            made = _Record([*map(str, inputs)], [*map(str, fonts)], state, notices, [*built])
            paths = (path for path in draft.rglob("*") if path.is_file())
            parts = {path.relative_to(draft).as_posix(): path.read_bytes() for path in paths}
            store.keep(key, results.joined(parts | {_RECORD: json.dumps(made).encode()}))
        return built

    return deliver(fill, inputs)


def _cached(key: str) -> tuple[_Record, dict[str, bytes]] | None:
    """Returns the record and the files of a cached export, if its inputs have not changed."""
    if (data := store.recall(key)) is None:
        return None
    files = results.split(data)
    record = _Record(*json.loads(files.pop(_RECORD)))
    state = _fingerprint([*map(Path, record.inputs)], [*map(Path, record.font_folders)])
    return (record, files) if state == record.state else None


def _font_folders(project: "Project") -> list[Path]:
    if not any(item.quad and (item.quad.drawing or item.quad.fills) for item in project.items):
        return []
    from scene.media.text.catalogue import font_folders

    return font_folders()


def _fingerprint(inputs: list[Path], font_folders: list[Path]) -> str:
    """Returns a digest of the inputs, and of the versions of fonts and of files beside them.

    A file that appears beside an input may be its matte, its metadata or another frame.
    """
    beside: dict[Path, list[Path]] = {}
    for path in inputs:
        beside.setdefault(path if path.is_dir() else path.parent, []).append(path)
    found = []
    for folder, paths in beside.items():
        stems = tuple(path.stem.casefold() for path in paths)
        suffixes = {".json", *(path.suffix.casefold() for path in paths)}
        is_sequence = not all(path.is_file() for path in paths)
        found += [
            path
            for path in map(folder.joinpath, next(os.walk(folder), ("", [], []))[2])
            if is_sequence
            or path.suffix.casefold() in suffixes
            or path.name.casefold().startswith(stems)
        ]
    for folder in font_folders:
        walk = os.walk(folder, followlinks=True)
        found += [Path(parent, name) for parent, _, names in walk for name in names]
    return digest((inputs, [(str(path), _version(path)) for path in sorted(found)]))


def _version(path: Path) -> FileVersion | None:
    try:
        return file_version(path)
    except OSError:
        return None
