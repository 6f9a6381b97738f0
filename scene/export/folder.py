"""Builds an export aside, then merges it into its folder."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scene.model.errors import FileError
from scene.model.project import Project
from scene.system.atomic_write import staging_folder, uninterrupted
from scene.system.progress import Progress

from .bundle import Bundle, template
from .media_files import MediaFiles
from .merging import MANIFEST, merge
from .web import site
from .xr_frame import project as mini_program


class Exported(NamedTuple):
    left_out: list[str]
    notices: list[str]  # what became of the files that the user had changed
    size: int  # in bytes


def build(
    project: Project,
    platform: str,
    draft: Path,
    *,
    base_url: str | None = None,
    vendor: bool = False,
    progress: Progress,
    announce: Callable[[str], None],
) -> list[str]:
    """Into an empty folder. Returns what it could not carry."""
    is_web = platform == "web"
    bundle = Bundle(project, MediaFiles(draft / "assets", progress, silent_clips=is_web))
    left_out = bundle.left_out + (
        site.write(bundle, draft, vendor=vendor, announce=announce)
        if is_web
        else mini_program.write(bundle, draft, base_url)
    )
    # Indented, so that Markdown shows names from the scene as plain text.
    listed = "".join(f"    {' '.join(line.split())}\n" for line in left_out) or "Nothing.\n"
    readme = template("README.md", platform.replace("-", "_"))
    readme += f"\n## What was not carried over\n\n{listed}"
    (draft / "README.md").write_text(readme, encoding="utf-8", newline="\n")
    return left_out


def export(
    project: Project,
    platform: str,
    folder: Path,
    *,
    base_url: str | None,
    vendor: bool,
    progress: Progress,
    announce: Callable[[str], None],
) -> Exported:
    if folder.exists() and not folder.is_dir():
        raise FileError(folder, "this is a file; name a folder")
    is_new = not folder.exists()
    try:
        with staging_folder(folder / MANIFEST) as draft:
            left_out = build(
                project,
                platform,
                draft,
                base_url=base_url,
                vendor=vendor,
                progress=progress,
                announce=announce,
            )
            size = sum(path.stat().st_size for path in draft.rglob("*") if path.is_file())
            editable = site.EDITABLE if platform == "web" else mini_program.EDITABLE
            with uninterrupted():
                return Exported(left_out, merge(draft, folder, project.inputs(), editable), size)
    except BaseException:
        with suppress(OSError):
            if is_new:
                folder.rmdir()
        raise
