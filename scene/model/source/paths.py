"""Finds the files that a scene names, however the path was typed."""

import difflib
import os
import re
import unicodedata
from pathlib import Path

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
NUMBER_FIELD = re.compile(r"%0?\d?d|#+|\*")
# These formats serve both as stills and as the frames of a sequence.
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tga", ".tif", ".tiff", ".heic")
_SEQUENCE_SUFFIXES = (*PICTURE_SUFFIXES, ".webp", ".avif")


class NotFoundError(ValueError):
    """A well-formed path that leads to no file. `path` is where the file was expected."""

    def __init__(self, path: Path, message: str) -> None:
        self.path = path
        super().__init__(message)


def locate(written: str, folder: Path, *, sequences: bool = False) -> Path:
    """Returns the absolute path of an existing file, or of a numbered sequence if allowed.

    Raises ValueError, with a message for the user, if there is none.
    """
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
        # A folder of frames that has been emptied is missing, like any other clip.
        if path.exists() and not (sequences and path.is_dir() and not _names_in(path)):
            raise ValueError(f"{written} is not an ordinary file; name a file")
        near = difflib.get_close_matches(path.name, _names_in(path.parent), 1, 0.75)
    except OSError as error:
        raise ValueError(f"{written} cannot be read ({error.strerror}); check the path") from error
    remedy = f"did you mean {near[0]}?" if near else f"paths are relative to {folder}"
    raise NotFoundError(path, f"file not found: {written}; {remedy}")


def sequence_files(path: Path) -> dict[int, Path]:
    """Returns the pictures in a folder, or those that match `%04d`, `####` or `*`, by number."""
    if path.is_dir():
        folder = path
        if found := _numbered_within(folder):
            return found
        pattern = r".*?(\d+)(?:" + "|".join(map(re.escape, _SEQUENCE_SUFFIXES)) + ")"
    elif not path.exists() and (field := NUMBER_FIELD.search(path.name)):
        folder = path.parent
        number = r".*?(\d+)\D*?" if field[0] == "*" else r"(\d+)"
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


def _numbered_within(folder: Path) -> dict[int, Path]:
    """Returns a folder's frames if the number is inside their names, as in `fire (1).png`."""
    visible = (name for name in _names_in(folder) if not name.startswith("."))
    names = [name for name in visible if name.lower().endswith(_SEQUENCE_SUFFIXES)]
    series: dict[tuple[str, str], dict[int, str]] = {}
    for name in names:
        for number in re.finditer(r"\d+", name):
            around = name[: number.start()].lower(), name[number.end() :].lower()
            series.setdefault(around, {})[int(number[0])] = name
    ranked = sorted(
        series, key=lambda around: (-len(series[around]), around[1] not in _SEQUENCE_SUFFIXES)
    )
    if not ranked or ranked[0][1] in _SEQUENCE_SUFFIXES:
        return {}
    (before, after), frames = ranked[0], series[ranked[0]]
    if len(frames) > 1 and len(ranked) > 1 and len(rival := series[ranked[1]]) == len(frames):
        first, second = (next(iter(each.values())) for each in (frames, rival))
        raise ValueError(
            f"{first} and {second} start two sequences; name one with a pattern such as fire_%04d.png"
        )
    # Downloads and copies leave the first of a kind without a number.
    if before.endswith("(") and after.startswith(")"):
        unnumbered = before[:-1].rstrip() + after[1:]
        frames |= {min(frames) - 1: name for name in names if name.lower() == unnumbered}
    return {number: folder / frames[number] for number in sorted(frames)}


def _names_in(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.iterdir()) if folder.is_dir() else []


def _match_case(path: Path) -> Path:
    """Finds a path whatever its letter case and Unicode composition, as some systems would."""
    if path.exists() or path.parent == path:
        return path
    parent = _match_case(path.parent)
    if (parent / path.name).exists():
        return parent / path.name
    matches = [name for name in _names_in(parent) if folded(name) == folded(path.name)]
    if len(matches) > 1:
        raise ValueError(f"{path.name} could be {' or '.join(matches)}; write the exact name")
    return parent / (matches[0] if matches else path.name)


def folded(name: str) -> str:
    """Returns a name in the form that compares equal whatever its case and Unicode composition."""
    return unicodedata.normalize("NFC", name).casefold()


def written_path(path: Path, folder: Path) -> str:
    """Returns a path as a scene in `folder` would name it: relative, with forward slashes."""
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # The path is on another Windows drive.
        return path.as_posix()


def explicit_path(written: str) -> str:
    """Returns a path with `./` in front if it could be taken for a colour, a keyword or `~`."""
    is_a_word = "." not in written and "/" not in written
    return f"./{written}" if is_a_word or written.startswith(("~", "#")) else written
