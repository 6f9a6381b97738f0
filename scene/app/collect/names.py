"""Chooses paths in a collection that every file system can hold and tell apart."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path, PurePosixPath

from scene.model.source.paths import folded

NewPath = PurePosixPath  # a path from the collection's root

# Surrogates stand for bytes that are not UTF-8.
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f-\x9f\ud800-\udfff]|[. ]\Z')
_DEVICE = re.compile(
    r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9\xb9\xb2\xb3]) *(\.|\Z)", re.I
)
_OUTSIDE_FOLDER = "files"


def legal(name: str) -> str:
    """Returns the nearest name that Windows allows."""
    name = _FORBIDDEN.sub("_", unicodedata.normalize("NFC", name))
    return f"_{name}" if _DEVICE.match(name) else name


class NewPaths:
    """The paths that have been given out in a collection.

    Each of the author's folders becomes one folder here, and two never share one. So no clip finds
    another's matte, `vapc.json` or frames, and files with the same name keep it.
    """

    def __init__(self, root: Path, paths: Iterable[Path]) -> None:
        """Takes the scene's folder, and the paths to be placed, whose names new folders avoid."""
        self.files: dict[NewPath, Path] = {}
        self._root, self._real_root = root, root.resolve()
        self._folders: dict[Path, NewPath] = {root: NewPath()}
        self._taken: dict[str, NewPath] = {}
        inside = (own for path in paths if (own := self.within(path)))
        self._own_names = {folded(legal(own.parts[0])) for own in inside if own.parts}

    def within(self, path: Path) -> Path | None:
        """Returns a path relative to the scene's folder, or None if it is outside that.

        A path that goes through a link to that folder counts as inside.
        """
        if path.is_relative_to(self._root):
            return path.relative_to(self._root)
        real = Path(os.path.realpath(path.parent), path.name)
        return real.relative_to(self._real_root) if real.is_relative_to(self._real_root) else None

    def reserve(self, name: str) -> None:
        self._taken[folded(name)] = NewPath(name)

    def folder(self, source: Path, *, keeps_name: bool = False) -> NewPath:
        """Returns the folder of the collection that stands for one of the author's.

        The name of a folder outside the scene's may be private, so it is kept only with
        `keeps_name`.
        """
        own = self.within(source)
        source = source if own is None else self._root / own
        if source not in self._folders:
            if own is not None:
                place = self._new(self.folder(source.parent), legal(source.name))
            elif keeps_name:
                place = self._new(self.folder(source.parent), legal(source.name) or "frames")
            else:
                place = self.new_folder()
            self._folders[source] = place
        return self._folders[source]

    def new_folder(self, inner: str = "") -> NewPath:
        """Returns a new, empty folder, or the folder `inner` inside a new one."""
        names = (name for name in _numbered(_OUTSIDE_FOLDER) if name not in self._own_names)
        place = self._new(NewPath(), next(name for name in names if name not in self._taken))
        return self._new(place, inner) if inner else place

    def put(self, folder: NewPath, files: Mapping[str, Path]) -> bool:
        """Puts files in a folder under these names, and returns whether it could.

        If any name would collide, none of the files is put there.
        """
        places = {folder / name: source for name, source in files.items()}
        keys = {folded(str(place)): place for place in places}
        if len(keys) < len(places) or any(
            key in self._taken and not _is_same(self.files.get(place), places[place])
            for key, place in keys.items()
        ):
            return False
        self._taken |= keys
        self.files |= places
        return True

    def _new(self, parent: NewPath, stem: str) -> NewPath:
        places = (parent / name for name in _numbered(stem))
        place = next(each for each in places if folded(str(each)) not in self._taken)
        self._taken[folded(str(place))] = place
        return place


def _numbered(stem: str) -> Iterator[str]:
    return (stem if number == 1 else f"{stem}-{number}" for number in count(1))


def _is_same(one: Path | None, other: Path) -> bool:
    return one is not None and (one == other or one.samefile(other))
