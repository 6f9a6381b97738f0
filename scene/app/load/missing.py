"""Lets the window load a scene whose files are missing, using only the schema's path fields."""

from collections.abc import Callable, Container
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from scene.media.paint.patterns import placeholder_asset
from scene.model.item import Item, QuadVisual
from scene.model.project import Missing, named_files
from scene.model.schema import Scene
from scene.model.schema.traits import Sized
from scene.model.source.document import Document

from .file_cache import FileCache
from .problems import Problems

_S = TypeVar("_S", bound=BaseModel)


def missing_files(document: Document, scene: Scene, absent: dict[Path, str]) -> dict[Path, Missing]:
    """Returns each missing file, with a mistake at the first line that names it."""
    found: dict[Path, Missing] = {}
    for location, path in named_files(scene) if absent else ():
        if path in absent and path not in found:
            found[path] = Missing(path, document.mistake(location, absent[path]), is_named=True)
    return found


def settings_without(scene: Scene, missing: Container[Path]) -> Scene:
    """Returns the scene with the top-level settings that need a missing file at their defaults.

    A missing backdrop leaves the plain colour, and a missing calibration an estimated lens.
    """
    sections = {
        name: _without(each, missing) for name, each in scene if isinstance(each, BaseModel)
    }
    return scene.model_copy(update=sections)


def load_what_is_there(
    load: Callable[[Item, Any, FileCache, Problems], Item],
    item: Item,
    cache: FileCache,
    problems: Problems,
) -> Item:
    """Loads an item without its missing files, or as a placeholder if its main file is missing.

    The item keeps its whole `spec`, since that is what the editor shows and changes.
    """
    spec, missing = item.spec, problems.missing
    source = getattr(spec, spec.key, None)
    if not (isinstance(source, Path) and source in missing):
        item = load(item, _without(spec, missing) if missing else spec, cache, problems)
        # Loading may have met a gap in a sequence, or a model without its buffer.
        if not (missing and isinstance(source, Path)) or (item.visual and source not in missing):
            return item
    if not isinstance(spec, Sized):
        return item  # A sound has nothing to show.
    return replace(item, visual=QuadVisual(placeholder_asset("missing file")))


def _without(section: _S, missing: Container[Path]) -> _S:
    """Resets each key that needs a missing file to its default. A mapping loses only that entry."""

    def is_whole(value: object) -> bool:
        return not any(path in missing for _, path in named_files(value))

    changes = {
        name: {key: each for key, each in value.items() if is_whole(each)}
        if isinstance(value, dict)
        else type(section).model_fields[name].get_default(call_default_factory=True)
        for name, value in section
        if name != "children" and not is_whole(value)
    }
    return section.model_copy(update=changes) if changes else section
