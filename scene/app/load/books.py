"""Tells a book from prints that are used together, and finds the pages of a PDF that can be prints."""

from pathlib import Path

import numpy as np

from scene.media.pictures.drawn import DrawingError
from scene.media.pictures.pdf import pdf_thumbnails
from scene.model.errors import FileError
from scene.model.project import Project

_MOST_TOGETHER = 3
_THUMBNAIL_SIDE = 512  # Artwork is judged at half of this.


def is_a_book(project: Project) -> bool:
    """Says whether the prints are seen one at a time: there are many, or some are pages of a PDF."""
    names, anchors = project.targets_by_anchor, project.scene.anchors
    return len(names) > _MOST_TOGETHER or any(getattr(anchors[it], "page", None) for it in names)


def trackable_pages(path: Path) -> dict[int, float]:
    """Returns the width in metres of each page of a PDF, by its number. Blank pages are left out."""
    from scene.tracking.tools.quality import unusable  # OpenCV takes a while to import.

    try:
        pages = enumerate(pdf_thumbnails(path.read_bytes(), _THUMBNAIL_SIDE), 1)
        return {page: width for page, (grey, width) in pages if not unusable(np.asarray(grey))}
    except (DrawingError, OSError) as error:
        raise FileError(path, str(error)) from error
