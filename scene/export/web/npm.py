"""The pinned web libraries. Each is downloaded once with the user's npm, and kept in a cache."""

import gzip
import io
import shutil
import subprocess
import tarfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scene.model.errors import MachineError
from scene.system.cache.folder import cache_folder
from scene.system.cache.results import cached
from scene.system.files.atomic_write import move_over, staging_folder
from scene.system.log import log
from scene.system.terminal.advice import advice

_DOWNLOAD_SECONDS = 180


class Library(NamedTuple):
    """One script of an npm package, at a pinned version."""

    name: str
    version: str
    script: str
    size: int = 0  # the script's bytes, for a progress bar

    @property
    def url(self) -> str:
        return f"https://cdn.jsdelivr.net/npm/{self.name}@{self.version}/{self.script}"


AFRAME = Library("aframe", "1.8.0", "dist/aframe-master.min.js", 1_323_403)
MINDAR = Library("mind-ar", "1.2.5", "dist/mindar-image-aframe.prod.js", 1_758_446)
MINDAR_FACE = MINDAR._replace(script="dist/mindar-face-aframe.prod.js", size=2_140_254)


def read(library: Library, member: str, announce: Callable[[str], None]) -> bytes:
    """Returns one file of a package, by its path inside the package."""

    def extract() -> bytes:
        with tarfile.open(fileobj=io.BytesIO(_unzipped(library, announce))) as archive:
            file = archive.extractfile(f"package/{member}")
            assert file
            return file.read()

    return cached("library", (library.name, library.version, member), extract)


def _unzipped(library: Library, announce: Callable[[str], None]) -> bytes:
    """Returns the package's tar archive, and downloads a damaged one again.

    The whole archive is unzipped, since only its end has the checksum.
    """
    path = _archive(library, announce)
    with suppress(EOFError, gzip.BadGzipFile, zlib.error):
        if data := gzip.decompress(path.read_bytes()):
            return data
    path.unlink(missing_ok=True)
    return gzip.decompress(_archive(library, announce).read_bytes())


def _archive(library: Library, announce: Callable[[str], None]) -> Path:
    """Returns the path of the package's `.tgz`, and downloads it if need be.

    `npm pack` only downloads: it installs nothing and runs none of the package's scripts.
    """
    path = cache_folder() / f"{library.name}-{library.version}.tgz"
    log.info("cache %s: %s", "hit" if path.exists() else "miss", path)
    if path.exists():
        return path
    wanted = f"{library.name}@{library.version}"
    if not (program := shutil.which("npm")):
        raise MachineError(f"npm is needed to download {wanted}; {advice('npm')}")
    announce(f"Downloading {wanted} with npm into {path.parent}")
    with staging_folder(path) as folder:
        command = [program, "pack", wanted, "--ignore-scripts", "--silent", "--fetch-retries=0"]
        try:
            subprocess.run(
                command, cwd=folder, capture_output=True, check=True, timeout=_DOWNLOAD_SECONDS
            )
            move_over(folder / path.name, path)
        except (subprocess.SubprocessError, OSError) as error:
            raise MachineError(f"npm could not download {wanted}; check the network") from error
    return path
