"""Starts a project from a template."""

import re
from pathlib import Path

from scene.model.errors import FileError
from scene.system.files.atomic_write import move_over, staging_folder, uninterrupted

_HERE = Path(__file__).parent
_CLUTTER = {".DS_Store", "desktop.ini", "Thumbs.db", ".git"}


def bundled_asset(name: str) -> Path:
    """Returns the path of a file in `assets/`, which is inside a wheel and beside a checkout."""
    in_wheel = _HERE.parents[1] / "assets"
    return (in_wheel if in_wheel.is_dir() else _HERE.parents[2] / "assets") / name


def start_project(template: str, folder: Path) -> Path:
    """Writes a template's scene and files into an empty folder, and returns the scene's path."""
    if folder.exists() and (not folder.is_dir() or {p.name for p in folder.iterdir()} - _CLUTTER):
        raise FileError(folder, "there is other work here; name a new or empty folder")
    text = (_HERE / f"{template}.yaml").read_text(encoding="utf-8")
    with staging_folder(path := folder / "scene.yaml") as draft:
        (draft / "assets").mkdir()
        for name in set(re.findall(r"assets/([\w.-]+)", text)):
            # Copying the file would keep an installed file's read-only mode.
            (draft / "assets" / name).write_bytes(bundled_asset(name).read_bytes())
        (draft / path.name).write_text(text, encoding="utf-8")
        with uninterrupted():
            for name in ("assets", path.name):
                move_over(draft / name, folder / name)
    return path
