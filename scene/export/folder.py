"""Builds an export aside, then merges it into its folder without destroying anything of the user's."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from scene.model.errors import FileError
from scene.model.project import Project
from scene.system.atomic_write import move_over, refuse_inputs, staging_folder, uninterrupted
from scene.system.progress import Progress
from scene.system.sharing import patiently

from .bundle import Bundle, template
from .media_files import MediaFiles
from .web import site
from .xr_frame import project as mini_program

_MANIFEST = ".alphastage-export.json"


class Exported(NamedTuple):
    left_out: list[str]
    kept: list[str]  # the user's versions of files that would have been replaced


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
        with staging_folder(folder / _MANIFEST) as draft:
            bundle = Bundle(project, MediaFiles(draft / "assets", progress))
            if platform == "web":
                left_out = bundle.left_out + site.write(
                    bundle, draft, vendor=vendor, announce=announce
                )
            else:
                left_out = bundle.left_out + mini_program.write(bundle, draft, base_url)
            # Indented, so that Markdown shows names from the scene as plain text.
            listed = "".join(f"    {' '.join(line.split())}\n" for line in left_out) or "Nothing.\n"
            readme = (
                template("README.md", platform.replace("-", "_"))
                + f"\n## What was not carried over\n\n{listed}"
            )
            (draft / "README.md").write_text(readme, encoding="utf-8", newline="\n")
            with uninterrupted():
                return Exported(left_out, _merge(draft, folder, project.inputs()))
    except BaseException:
        with suppress(OSError):
            if is_new:
                folder.rmdir()
        raise


def _digest(path: Path) -> str | None:
    return (
        hashlib.sha256(path.read_bytes()).hexdigest()
        if path.is_file() and not path.is_symlink()
        else None
    )


def _earlier(folder: Path) -> dict[str, str]:
    """The digests of the files that the last export wrote."""
    with suppress(OSError, ValueError):
        entries = (
            TypeAdapter(dict[str, str]).validate_json((folder / _MANIFEST).read_bytes()).items()
        )
        return {
            name: digest
            for name, digest in entries
            if folder.resolve() in (folder / name).resolve().parents
        }
    return {}


def _merge(draft: Path, folder: Path, inputs: list[Path]) -> list[str]:
    earlier, kept = _earlier(folder), []
    ours = {name for name, digest in earlier.items() if _digest(folder / name) == digest}
    moves: dict[str, Path] = {}
    written: dict[str, str | None] = {}
    for path in sorted(path for path in draft.rglob("*") if path.is_file()):
        name, digest = path.relative_to(draft).as_posix(), _digest(path)
        is_users = (
            (folder / name).exists() and name not in ours and _digest(folder / name) != digest
        )
        if is_users and earlier.get(name) == digest:
            written[name] = digest  # They changed it, and there is nothing new to offer.
            written |= {each: earlier[each] for each in ours & {f"{name}.new"}}
            continue
        kept += [name] * is_users
        written[name] = digest
        while (folder / name).exists() and name not in ours and _digest(folder / name) != digest:
            name += ".new"
        moves[name], written[name] = path, digest
    stale = ours - written.keys()
    refuse_inputs([folder / name for name in (*moves, *stale)], inputs)
    for name, path in moves.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        move_over(path, folder / name)
    for name in stale:
        patiently((folder / name).unlink)
    (draft / _MANIFEST).write_text(json.dumps(written, indent=1) + "\n", encoding="utf-8")
    move_over(draft / _MANIFEST, folder / _MANIFEST)
    return kept
