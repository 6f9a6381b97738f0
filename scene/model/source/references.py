"""The paths that a scene's text names, and the edits that point them elsewhere."""

import os
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from scene.model.project import Project, named_files, walk

from .document import Document, Location, value_at
from .editing import edited, with_strings
from .operations import Change
from .paths import NUMBER_FIELD, explicit_path, locate, sequence_files, written_path
from .validation import validate


class Reference(NamedTuple):
    """One mention of a file in a scene's text."""

    place: Location  # the location of the string
    written: str
    path: Path
    is_missing: bool


def references(document: Document) -> list[Reference]:
    """Returns every mention of a file in the scene, missing files included."""
    absent: dict[Path, str] = {}
    found = []
    for location, path in named_files(validate(document, absent=absent)[0]):
        # A section may be written as the path alone.
        place = location if value_at(document.data, location) else location[:-1]
        if isinstance(written := value_at(document.data, place), str):
            found.append(Reference(place, written, path, path in absent))
    return found


def moved_to(project: Project, folder: Path) -> str:
    """Returns the scene's text with its relative paths starting from another folder."""
    document = project.document
    if folder.absolute() == document.path.absolute().parent:
        return document.text
    strings = {
        each.place: explicit_path(written_path(each.path, folder))
        for each in references(document)
        if not _is_absolute(each.written)
    }
    return with_strings(document, strings).text


def relinked(document: Document, old: Path, chosen: Path) -> Document:
    """Points the scene at `chosen` for the missing file `old`, and finds others that moved too.

    `chosen` can also be the folder that the file is in, or one frame of a sequence. Raises
    ValueError.
    """
    new, folder = _replacement(old, chosen), document.path.absolute().parent
    strings: dict[Location, str] = {}
    for each in references(document):
        with suppress(ValueError):
            if each.is_missing:
                relative = "./" + os.path.relpath(each.path, old.parent)
                path = new if each.path == old else locate(relative, new.parent, sequences=True)
                strings[each.place] = explicit_path(written_path(path, folder))
    return _with_names_kept(document, with_strings(document, strings))


def _with_names_kept(before: Document, after: Document) -> Document:
    """Writes out the old name of each unnamed object that a trigger or a tap refers to.

    Such an object is named after its file, so a new file would rename it.
    """
    old, new = (validate(each, absent={})[0] for each in (before, after))
    triggers = (each for _, spec in walk(old.objects) for each in spec.triggers)
    used = {tap.object for tap in old.taps} | {name for each in triggers for name in each.target}
    change: Change = [
        ((*location, "name"), was.default_name)
        for (location, was), (_, now) in zip(walk(old.objects), walk(new.objects), strict=False)
        if not was.name and was.default_name in used - {now.default_name}
    ]
    return edited(after, change)


def _replacement(old: Path, chosen: Path) -> Path:
    """Returns the file or sequence that replaces `old`, given what the user chose."""
    chosen = locate(str(chosen), Path.cwd()) if not chosen.is_dir() else chosen
    if chosen.is_dir() or NUMBER_FIELD.search(old.name):
        with suppress(ValueError):
            folder = chosen if chosen.is_dir() else chosen.parent
            found = locate(f"./{old.name}", folder, sequences=True)
            if chosen.is_dir() or chosen in sequence_files(found).values():
                return found
    if chosen.is_dir():
        if old.suffix or not sequence_files(chosen):
            raise ValueError(f"{old.name} is not in {chosen}; choose the file itself")
    elif not old.suffix and chosen in sequence_files(chosen.parent).values():
        return chosen.parent  # What is missing is a folder of frames.
    return chosen


def _is_absolute(written: str) -> bool:
    """Returns whether a path is absolute here or on Windows, where it may have been written."""
    return Path(written).is_absolute() or PureWindowsPath(written).is_absolute()
