"""Decides where each of a mini-program's media is loaded from: its package, or the user's host."""

import hashlib
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from scene.system.files.atomic_write import move_over

from .package import HOSTED, UPLOADED_SUFFIXES

# XR-Frame knows a model by its content, and WeChat uploads files of this suffix as they are.
_BINARY_SUFFIX = ".wasm"


def _versioned(name: str, data: bytes) -> str:
    """Returns a hosted file's name, with a digest of its content before its suffix.

    A query would get past caches too, but the upload would then replace a file that the released
    version of the mini-program still loads.
    """
    path = PurePosixPath(name)
    digest = hashlib.sha256(data).hexdigest()[:10]
    return str(path.with_name(f"{path.name.partition('.')[0]}.{digest}{path.suffix}"))


class Addresses:
    """Gives the addresses of the files in assets/, and then moves each to where its address says."""

    def __init__(self, root: Path, base_url: str | None) -> None:
        self._root, self._base_url = root, base_url
        self._places: dict[str, str] = {}

    def __call__(self, name: str) -> str:
        """Returns a file's address on the host, or in the package if there is no host."""
        if not self._base_url:
            return self.packaged(name)
        if name not in self._places:
            data = (self._root / "assets" / name).read_bytes()
            self._places[name] = f"{HOSTED}/{_versioned(name, data)}"
        return self._base_url + self._places[name].removeprefix(HOSTED)

    def packaged(self, name: str) -> str:
        """Returns the address of a file that stays in the package."""
        ending = "" if name.endswith(UPLOADED_SUFFIXES) else _BINARY_SUFFIX
        self._places[name] = f"assets/{name}{ending}"
        return f"/{self._places[name]}"

    def split(self, later: Collection[str]) -> tuple[list[str], list[str]]:
        """Returns the paths in the project of the files that are not among these names, and that are."""
        first = [place for name, place in self._places.items() if name not in later]
        return first, [place for name, place in self._places.items() if name in later]

    def move_files(self) -> None:
        for name, place in self._places.items():
            (self._root / place).parent.mkdir(exist_ok=True)
            move_over(self._root / "assets" / name, self._root / place)
