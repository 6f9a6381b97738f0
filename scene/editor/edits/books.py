"""Adding many prints at once, and a file on each of them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from scene.model.item import Item
from scene.model.project import Project
from scene.model.source.operations import Change
from scene.model.source.paths import written_path

from . import anchors, changes


class NewPrint(NamedTuple):
    """Artwork that is to be an anchor."""

    path: Path
    page: int | None = None
    width: float = anchors.USUAL_PRINT_WIDTH


def in_order(paths: Iterable[Path]) -> list[Path]:
    """Sorts files as a person numbers them, so that 2 comes before 10."""
    return sorted(
        paths, key=lambda path: re.sub(r"\d+", lambda it: it[0].zfill(20), path.name.lower())
    )


def added(
    project: Project, prints: Sequence[NewPrint], selection: Sequence[Item]
) -> tuple[Change, str]:
    """Returns the change that adds prints, and the name of the first, which takes the selection."""
    folder, stems, entries = project.document.path.parent, [], []
    for path, page, width in prints:
        stems.append(f"page-{page}" if page else path.stem)
        paged = {"page": page} if page else {}
        entries.append({"image": written_path(path, folder), **paged, "width": round(width, 4)})
    change, first = anchors.added(project, stems[0], entries[0], selection)
    taken = {name.lower() for name in (*project.scene.anchors, first)}
    for stem, entry in zip(stems[1:], entries[1:], strict=True):
        name = stem + changes.free_name(stem.lower(), taken).removeprefix(stem.lower())
        taken.add(name.lower())
        change.append((("anchors", name), entry))
    return change, first


def one_a_page(project: Project, entries: Sequence[dict[str, Any]], first: str) -> Change:
    """Returns the change that adds an object on each page from `first` on. Any left over go on the last."""
    pages, count = list(project.targets_by_anchor), len(project.scene.objects)
    pages = pages[pages.index(first) :] if first in pages else pages
    return [
        (("objects", count + at), entry | {"anchor": pages[min(at, len(pages) - 1)]})
        for at, entry in enumerate(entries)
    ]
