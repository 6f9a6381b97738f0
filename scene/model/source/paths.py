"""Finds the files that a scene names, however the path was typed."""

import difflib
import os
import re
import unicodedata
from pathlib import Path

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_NUMBER_FIELD = re.compile(r"%0?\d?d|#+|\*")
_SEQUENCE_SUFFIXES = (".png", ".tga", ".tif", ".tiff", ".webp", ".jpg", ".jpeg")


def locate(written: str, folder: Path, *, sequences: bool = False) -> Path:
    """The absolute path of an existing file, or of a numbered sequence if those are allowed."""
    if any(unicodedata.category(character) == "Cc" for character in written):
        raise ValueError("a backslash in double quotes is an escape; use / or single quotes")
    text = written.replace("\\", "/")
    # On Windows, merely looking at //host/share connects to that host.
    if _URL.match(text) or text.startswith(("//", "/??/")):
        raise ValueError(f"{written} is on the network; copy it next to the scene and name that")
    try:
        path = _match_case(Path(os.path.abspath(folder / os.path.expanduser(text))))
        if path.is_file() or (sequences and sequence_files(path)):
            return path
        if path.exists():
            raise ValueError(f"{written} is not an ordinary file; name a file")
        near = difflib.get_close_matches(path.name, _names_in(path.parent), 1, 0.75)
    except OSError as error:
        raise ValueError(f"{written} cannot be read ({error.strerror}); check the path") from error
    remedy = f"did you mean {near[0]}?" if near else f"paths are relative to {folder}"
    raise ValueError(f"file not found: {written}; {remedy}")


def sequence_files(path: Path) -> dict[int, Path]:
    """The pictures of a folder, or those that match `%04d`, `####` or `*`, by frame number."""
    if path.is_dir():
        folder = path
        pattern = r".*?(\d+)(?:" + "|".join(map(re.escape, _SEQUENCE_SUFFIXES)) + ")"
    elif not path.exists() and (field := _NUMBER_FIELD.search(path.name)):
        folder = path.parent
        number = r".*?(\d+)" if field[0] == "*" else r"(\d+)"
        pattern = re.escape(path.name[: field.start()]) + number
        pattern += re.escape(path.name[field.end() :])
    else:
        return {}
    frames: dict[int, Path] = {}
    for name in _names_in(folder):
        if not name.startswith(".") and (match := re.fullmatch(pattern, name, re.IGNORECASE)):
            twin = frames.setdefault(int(match[1]), folder / name)
            if twin.name != name:
                raise ValueError(
                    f"{twin.name} and {name} have the same frame number; "
                    "name one sequence with a pattern such as fire_%04d.png"
                )
    return dict(sorted(frames.items()))


def _names_in(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.iterdir()) if folder.is_dir() else []


def _match_case(path: Path) -> Path:
    """Scenes travel from systems that ignore letter case and Unicode composition."""
    if path.exists() or path.parent == path:
        return path
    parent = _match_case(path.parent)
    if (parent / path.name).exists():
        return parent / path.name
    matches = [name for name in _names_in(parent) if _folded(name) == _folded(path.name)]
    if len(matches) > 1:
        raise ValueError(f"{path.name} could be {' or '.join(matches)}; write the exact name")
    return parent / (matches[0] if matches else path.name)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def written_path(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # It is on another Windows drive.
        return path.as_posix()
