"""Gives out places in the collection that every disk can hold and tell apart."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path, PurePosixPath

from scene.model.source.paths import folded

Place = PurePosixPath

# Surrogates stand for bytes that are not UTF-8.
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f-\x9f\ud800-\udfff]|[. ]\Z')
_DEVICE = re.compile(
    r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9\xb9\xb2\xb3]) *(\.|\Z)", re.I
)
_ELSEWHERE = "files"


def legal(name: str) -> str:
    """The nearest name that Windows allows."""
    name = _FORBIDDEN.sub("_", unicodedata.normalize("NFC", name))
    return f"_{name}" if _DEVICE.match(name) else name


class Places:
    """One folder of the author's becomes one folder here, and two never share one.

    So no clip meets a stranger's matte, `vapc.json` or frames, and namesakes keep their names.
    """

    def __init__(self, root: Path, paths: Iterable[Path]) -> None:
        """`paths` are those that will be placed. Folders that are made up keep clear of them."""
        self.files: dict[Place, Path] = {}
        self._root, self._real_root = root, root.resolve()
        self._folders: dict[Path, Place] = {root: Place()}
        self._taken: dict[str, Place] = {}
        inside = (own for path in paths if (own := self.within(path)))
        self._own_names = {folded(legal(own.parts[0])) for own in inside if own.parts}

    def within(self, path: Path) -> Path | None:
        """From the scene's folder, if it is beneath that, also by way of a link to that folder."""
        if path.is_relative_to(self._root):
            return path.relative_to(self._root)
        real = Path(os.path.realpath(path.parent), path.name)
        return real.relative_to(self._real_root) if real.is_relative_to(self._real_root) else None

    def reserve(self, name: str) -> None:
        self._taken[folded(name)] = Place(name)

    def folder(self, source: Path, *, keeps_name: bool = False) -> Place:
        """A name from outside the scene's folder is the author's own, so it is not kept unasked."""
        own = self.within(source)
        source = source if own is None else self._root / own
        if source not in self._folders:
            if own is not None:
                place = self._new(self.folder(source.parent), legal(source.name))
            elif keeps_name:
                place = self._new(self.folder(source.parent), legal(source.name) or "frames")
            else:
                place = self.spare()
            self._folders[source] = place
        return self._folders[source]

    def spare(self, inner: str = "") -> Place:
        """A folder with nothing in it yet."""
        names = (name for name in _numbered(_ELSEWHERE) if name not in self._own_names)
        place = self._new(Place(), next(name for name in names if name not in self._taken))
        return self._new(place, inner) if inner else place

    def put(self, folder: Place, files: Mapping[str, Path]) -> bool:
        """All of them under these names, or none if any would collide."""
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

    def _new(self, parent: Place, stem: str) -> Place:
        places = (parent / name for name in _numbered(stem))
        place = next(each for each in places if folded(str(each)) not in self._taken)
        self._taken[folded(str(place))] = place
        return place


def _numbered(stem: str) -> Iterator[str]:
    return (stem if number == 1 else f"{stem}-{number}" for number in count(1))


def _is_same(one: Path | None, other: Path) -> bool:
    return one is not None and (one == other or one.samefile(other))
