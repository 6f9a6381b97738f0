"""Edits a scene's text in place, so that comments, order, quoting and line ends survive."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from scene.model.errors import InputError
from scene.model.project import Project, named_files

from .document import Document, parse, value_at
from .operations import Change, applied
from .paths import written_path
from .splicing import SpliceError, spliced


class EditError(Exception):
    """The text is laid out in a way that this edit cannot keep. Nothing was changed."""


def edited(document: Document, change: Change) -> Document:
    """However long the change, this parses once: to check the new text, which loading needs too."""
    assert document.root
    if (wanted := applied(document.data, change)) == document.data:
        return document
    with suppress(InputError, SpliceError):
        result = parse(document.path, spliced(document.text, document.root, document.data, wanted))
        if result.data == wanted and not result.mistakes:
            return replace(result, generated=document.generated)
    raise EditError("This part of the scene cannot be edited here without disturbing the rest.")


def moved_to(project: Project, folder: Path) -> str:
    """The scene's text, with its paths starting from another folder."""
    document = project.document
    if folder.absolute() == document.path.absolute().parent:
        return document.text
    change: Change = []
    for location, path in named_files(project.scene):
        # A section may be written as the path alone.
        place = location if value_at(document.data, location) else location[:-1]
        written = value_at(document.data, place)
        if isinstance(written, str) and not Path(written).is_absolute():
            change.append((place, written_path(path, folder)))
    return edited(document, change).text
