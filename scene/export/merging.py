"""Merges a new export into a folder, so that the folder works and nothing of the user's is lost.

A changed file that users are meant to edit, or a changed asset, stays. Any other has to match the
files round it, so it is replaced, and the user's version is set aside.
"""

import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from scene.system.files.atomic_write import move_over, refuse_inputs
from scene.system.files.sharing import retry_if_locked

MANIFEST = ".alphastage-export.json"
# The files that users edit, each with the function that upgrades their version from an older export.
Editable = Mapping[str, Callable[[bytes], bytes] | None]


def merge(
    draft: Path, folder: Path, inputs: list[Path], get_editable: Callable[[], Editable]
) -> list[str]:
    """Moves the files of `draft` into `folder`, and returns what the user has to be told."""
    earlier, notices = _earlier(folder), []
    ours = {name for name, digest in earlier.items() if _digest(folder / name) == digest}
    moves: dict[str, Path] = {}
    asides: dict[str, str] = {}
    written: dict[str, str | None] = {}

    def is_users(name: str, digest: str | None) -> bool:
        return (folder / name).exists() and name not in ours and _digest(folder / name) != digest

    def free(name: str, suffix: str, digest: str | None) -> str:
        name += suffix
        while is_users(name, digest):
            name += suffix
        return name

    for path in sorted(path for path in draft.rglob("*") if path.is_file()):
        name = path.relative_to(draft).as_posix()
        digest = written[name] = _digest(path)
        if not is_users(name, digest):
            moves[name] = path
            continue
        editable = get_editable()
        may_stay = name in editable or name == "README.md" or name.startswith(("assets/", "cdn/"))
        if name in earlier and (_upgraded(folder / name, editable.get(name), path) or not may_stay):
            if not may_stay and earlier[name] == digest and _is_unchanged(draft, earlier):
                continue  # The files round this one have not changed either.
            moves[name], asides[name] = path, free(name, ".yours", _digest(folder / name))
            notices.append(f"Your {name} had to be updated; your version is now {asides[name]}.")
        elif earlier.get(name) == digest:  # There is nothing new to offer.
            written |= {each: earlier[each] for each in ours & {f"{name}.new"}}
        else:
            beside = free(name, ".new", digest)
            moves[beside], written[beside] = path, digest
            notices.append(f"Kept your {name}; the new version is beside it, ending in .new.")
    stale = ours - written.keys()
    refuse_inputs([folder / name for name in (*moves, *stale)], inputs)
    for name, aside in asides.items():
        move_over(folder / name, folder / aside)
    for name, path in moves.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        move_over(path, folder / name)
    for name in stale:
        retry_if_locked((folder / name).unlink)
    (draft / MANIFEST).write_text(json.dumps(written, indent=1) + "\n", encoding="utf-8")
    move_over(draft / MANIFEST, folder / MANIFEST)
    return notices


def _upgraded(theirs: Path, upgrade: Callable[[bytes], bytes] | None, into: Path) -> bool:
    """Writes the upgrade of the user's file over `into`, if it needs one, and returns whether it did."""
    if not upgrade or not theirs.is_file() or (new := upgrade(old := theirs.read_bytes())) == old:
        return False
    into.write_bytes(new)
    return True


def _is_unchanged(draft: Path, earlier: dict[str, str]) -> bool:
    files = (path for path in draft.rglob("*") if path.is_file())
    return all(earlier.get(path.relative_to(draft).as_posix()) == _digest(path) for path in files)


def _digest(path: Path) -> str | None:
    is_plain = path.is_file() and not path.is_symlink()
    return hashlib.sha256(path.read_bytes()).hexdigest() if is_plain else None


def _earlier(folder: Path) -> dict[str, str]:
    """Returns the digests of the files that the last export wrote."""
    with suppress(OSError, ValueError, AttributeError, RecursionError):
        entries = json.loads((folder / MANIFEST).read_bytes())
        return {
            name: digest
            for name, digest in entries.items()
            if isinstance(digest, str) and folder.resolve() in (folder / name).resolve().parents
        }
    return {}
