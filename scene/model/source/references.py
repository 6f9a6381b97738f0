"""The paths that a scene's text names, and the edits that point them elsewhere."""

import os
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from scene.model.project import Project, named_files, walk

from .document import Document, Location, value_at
from .editing import edited, reworded
from .operations import Change
from .paths import NUMBER_FIELD, locate, sequence_files, unmistakable, written_path
from .validation import validate


class Reference(NamedTuple):
    place: Location  # of the text
    written: str
    path: Path
    is_missing: bool


def references(document: Document) -> list[Reference]:
    absent: dict[Path, str] = {}
    found = []
    for location, path in named_files(validate(document, absent=absent)[0]):
        # A section may be written as the path alone.
        place = location if value_at(document.data, location) else location[:-1]
        if isinstance(written := value_at(document.data, place), str):
            found.append(Reference(place, written, path, path in absent))
    return found


def moved_to(project: Project, folder: Path) -> str:
    """The scene's text, with its paths starting from another folder."""
    document = project.document
    if folder.absolute() == document.path.absolute().parent:
        return document.text
    words = {
        each.place: unmistakable(written_path(each.path, folder))
        for each in references(document)
        if not _is_absolute(each.written)
    }
    return reworded(document, words).text


def relinked(document: Document, old: Path, chosen: Path) -> Document:
    """With `chosen` for the missing file `old`, and the other missing files that moved with it.

    `chosen` can also be the folder that it is in, or one frame of a sequence. Raises ValueError.
    """
    new, folder = _meant(old, chosen), document.path.absolute().parent
    words: dict[Location, str] = {}
    for each in references(document):
        with suppress(ValueError):
            if each.is_missing:
                way = "./" + os.path.relpath(each.path, old.parent)
                path = new if each.path == old else locate(way, new.parent, sequences=True)
                words[each.place] = unmistakable(written_path(path, folder))
    return _with_names_kept(document, reworded(document, words))


def _with_names_kept(before: Document, after: Document) -> Document:
    """An object with no name is known by its file's, and triggers and taps may use that."""
    old, new = (validate(each, absent={})[0] for each in (before, after))
    used = {tap.object for tap in old.taps}
    used |= {
        name for _, spec in walk(old.objects) for each in spec.triggers for name in each.target
    }
    change: Change = [
        ((*location, "name"), was.default_name)
        for (location, was), (_, now) in zip(walk(old.objects), walk(new.objects), strict=False)
        if not was.name and was.default_name in used - {now.default_name}
    ]
    return edited(after, change)


def _meant(old: Path, chosen: Path) -> Path:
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
    """On the machine where it was written, which may have been of another kind."""
    return Path(written).is_absolute() or PureWindowsPath(written).is_absolute()
