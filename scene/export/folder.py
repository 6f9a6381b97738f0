"""Has an export written aside, checks it, and then merges it into its folder.

The writers are imported late, since an export that comes from the cache needs none of them.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from scene.model.errors import FileError
from scene.system.files.atomic_write import staging_folder, uninterrupted

from .merging import MANIFEST, Editable, Merge, check_sources
from .report import Built, Downloads, downloads
from .xr_frame.package import HOSTED, checked_package


class Exported(NamedTuple):
    """The outcome of an export."""

    left_out: list[str]  # a line for each thing that was not carried over
    lowered: list[str]  # a line for each file that was made smaller to fit
    notices: list[str]  # what became of the files that the user had changed
    size: int  # the bytes of its files, less the .gz copies
    downloads: Downloads


def deliver(
    fill: Callable[[Path], Built], platform: str, folder: Path, inputs: list[Path]
) -> Exported:
    """Has `fill` write the export into an empty folder, and merges that into `folder`.

    No file in `inputs` is ever replaced. A mini-program that would not upload changes nothing.
    """
    if folder.exists() and not folder.is_dir():
        raise FileError(folder, "this is a file; name a folder")
    is_new, notices = not folder.exists(), check_sources(folder, inputs)
    is_web = platform == "web"
    try:
        with staging_folder(folder / MANIFEST) as draft:
            built = fill(draft)
            merge = Merge(draft, folder, inputs, partial(_editable, is_web, draft))
            files, ours = merge.outcome(is_whole=not is_web), merge.exported
            package = {} if is_web else checked_package(folder, files, ours)
            counted = (name for name in ours & files.keys() if not name.endswith(".gz"))
            size = sum(files[name].stat().st_size for name in counted)
            loads = downloads(built, files, package)
            with uninterrupted():
                merge.apply()
                return Exported(built.left_out, built.lowered, notices + merge.notices, size, loads)
    except BaseException:
        with suppress(OSError):
            if is_new:
                folder.rmdir()
        raise


def _editable(is_web: bool, draft: Path) -> Editable:
    from .web import site
    from .xr_frame.users_files import EDITABLE, EDITABLE_WITH_HOST

    if is_web:
        return site.EDITABLE
    return EDITABLE_WITH_HOST if (draft / HOSTED).exists() else EDITABLE
