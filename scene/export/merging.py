"""Merges a new export into a folder, so that it plays the new scene and nothing of the user's is lost.

A changed file that users are meant to edit stays. A replaced asset stays for as long as the export
makes the same file that it replaced. Any other has to match the files round it, so it is replaced,
and the user's version is set aside.
"""

import gzip
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from scene.model.errors import FileError
from scene.system.files.atomic_write import is_staging_folder, move_over, refuse_inputs
from scene.system.files.sharing import retry_if_locked

from .web.listing import relist

MANIFEST = ".alphastage-export.json"
# The files that users edit, each with the function that upgrades their version from an older export.
Editable = Mapping[str, Callable[[bytes], bytes] | None]

_MEDIA = ("assets/", "cdn/")
# Every export, of either platform and any version, has one of these.
_MARKS = ("scene.json", "scene-data.js", "components/stage/index.js")
# Hosts and the page itself send such a copy in place of its file.
_PACKED = (".gz", ".br", ".zst")


def check_sources(folder: Path, inputs: list[Path]) -> list[str]:
    """Refuses a folder whose media would be mixed with the scene's own files, before any work is done.

    Returns a notice if they are elsewhere in it. The first of `inputs` is the scene.
    """
    root = folder.resolve()
    places = (path.parent.resolve() / path.name for path in inputs[1:] if path.exists())
    inside = [path.relative_to(root).as_posix() for path in places if path.is_relative_to(root)]
    if mixed := next((name for name in inside if name.casefold().startswith(_MEDIA)), None):
        reason = f"the scene's own {mixed} would be published with it; export to another folder"
        raise FileError(folder, reason)
    return [
        f"The scene's own files, such as {name}, are in this folder too; do not upload them."
        for name in inside[:1]
    ]


def manifest_size(names: Iterable[str]) -> int:
    """Returns the bytes of the manifest that lists these files."""
    return len(_manifest(dict.fromkeys(names, "0" * 64)))


class Merge:
    """Decides what becomes of each file, or refuses, before `apply` changes anything in the folder.

    `notices` is what the user has to be told.
    """

    def __init__(
        self, draft: Path, folder: Path, inputs: list[Path], get_editable: Callable[[], Editable]
    ) -> None:
        self._draft, self._folder, self._inputs = draft, folder, inputs
        self._get_editable = get_editable
        self._found = cache(lambda name: _digest(folder / name))
        paths = sorted(path for path in draft.rglob("*") if path.is_file())
        self._made = {path.relative_to(draft).as_posix(): _digest(path) for path in paths}
        self._earlier = _earlier(folder)
        # These may be replaced or removed, since nothing would be lost.
        self._ours = {name for name, digest in self._earlier.items() if self._found(name) == digest}
        self._ours |= self._listed_by_site()
        self._moves: dict[str, Path] = {}
        self._asides: dict[str, str] = {}
        self._written = dict(self._made)  # the new manifest
        self.notices: list[str] = []
        self._refuse_unrecorded(name for name in _MARKS if name not in self._earlier)
        kept = self._keep_replacements()
        for name in self._made:
            if name not in kept:
                self._place(name)
        self._stale = self._ours - self._written.keys()
        self._retire_copies()
        self.notices += [
            f"Your {name} is no longer used; delete it unless you need it."
            for name in self._earlier
            if name.startswith(_MEDIA)
            and name not in {*self._written, *self._asides}
            and self._is_users(name, None)
        ]
        refuse_inputs([folder / name for name in (*self._moves, *self._stale)], inputs)
        for parent in {each for name in self._moves for each in Path(name).parents}:
            if (folder / parent).is_file():
                raise FileError(folder / parent, "the export needs a folder here; move this away")
        (draft / MANIFEST).write_bytes(_manifest(self._written))

    @property
    def exported(self) -> set[str]:
        """The names of the export's own files, and of the user's that take their places."""
        return {*self._made, MANIFEST}

    def outcome(self, *, is_whole: bool) -> dict[str, Path]:
        """Returns where each of those files is now, by its name. `is_whole` adds all others that will stay."""
        names = self.exported
        for parent, folders, files in os.walk(self._folder) if is_whole else ():
            folders[:] = [each for each in folders if not is_staging_folder(Path(parent, each))]
            names |= {Path(parent, each).relative_to(self._folder).as_posix() for each in files}
        staying = {name: self._folder / name for name in names - self._stale - self._asides.keys()}
        found = staying | self._moves | {MANIFEST: self._draft / MANIFEST}
        return {name: path for name, path in found.items() if path.is_file()}

    def apply(self) -> None:
        folder = self._folder
        for name, aside in self._asides.items():
            move_over(folder / name, folder / aside)
        for name, path in self._moves.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            move_over(path, folder / name)
        for name in self._stale:
            retry_if_locked((folder / name).unlink)
            with suppress(OSError):
                for parent in Path(name).parents[:-1]:
                    (folder / parent).rmdir()
        move_over(self._draft / MANIFEST, folder / MANIFEST)

    def _is_users(self, name: str, digest: str | None) -> bool:
        """Says whether writing a file with this digest there would lose something of the user's."""
        is_there = name not in self._ours and (self._folder / name).exists()
        return is_there and (digest is None or self._found(name) != digest)

    def _free(self, name: str, suffix: str, digest: str | None) -> str:
        name += suffix
        while self._is_users(name, digest):
            name += suffix
        return name

    def _refuse_unrecorded(self, names: Iterable[str]) -> None:
        for name in names:
            if self._is_users(name, self._made.get(name)):
                raise FileError(
                    self._folder,
                    f"it holds {name}, but no {MANIFEST} that tells an export's files from yours; "
                    "copy that hidden file from the original folder, or export to an empty one",
                )

    def _listed_by_site(self) -> set[str]:
        """Returns the untouched files that the folder's scene.json names, which the manifest may lack."""
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            files = json.loads((self._folder / "scene.json").read_bytes())["files"]
            return {
                name
                for name, each in files.items()
                if _is_within(self._folder, name)
                and (self._found(name) or "")[:12] == each.get("digest")
                and self._found(name)
                and not each.get("isReplaced")
            }
        return set()

    def _keep_replacements(self) -> set[str]:
        """Keeps each replaced asset whose original is still made, under the name that that has now.

        Returns the names that need nothing more.
        """
        kept: set[str] = set()
        replaced = {
            name: digest
            for name, digest in self._earlier.items()
            if name.startswith(_MEDIA)
            and not name.endswith((".gz", ".new"))
            and f"{name}.new" not in self._earlier  # It replaced an even earlier one.
            and self._is_users(name, self._made.get(name))
            and (self._folder / name).is_file()
        }
        for name in [name for name in replaced if self._is_source(self._folder / name)]:
            del replaced[name]
            self._ours.add(name)
            self.notices.append(f"Removed your {name}, which was a copy of the scene's own file.")
        # Of two assets with the same content, each keeps its own name.
        for old in sorted(replaced, key=lambda name: self._made.get(name) != replaced[name]):
            names = (name for name in (old, *self._made) if self._made.get(name) == replaced[old])
            if not (new := next((name for name in names if name not in kept), None)):
                continue
            kept.add(new)
            if (packed := f"{new}.gz") in self._made:
                data = gzip.compress((self._folder / old).read_bytes(), 6, mtime=0)
                (self._draft / packed).write_bytes(data)
                self._made[packed] = self._written[packed] = _digest(self._draft / packed)
            shutil.copyfile(self._folder / old, self._draft / new)
            if new != old:
                self._ours.add(old)
                self._moves[new] = self._draft / new
            renamed = f" as {new}" if new != old else ""
            self.notices.append(f"Kept your {old}{renamed}, in place of the export's own.")
        for name in self._moves:
            if self._is_users(name, self._made[name]):
                self._set_aside(name)
        if kept and "scene.json" in self._made:
            relist(self._draft, kept)
            digest = _digest(self._draft / "scene.json")
            self._made["scene.json"] = self._written["scene.json"] = digest
        return kept

    def _is_source(self, path: Path) -> bool:
        size = path.stat().st_size
        alike = (each for each in self._inputs if each.is_file() and each.stat().st_size == size)
        return any(each.read_bytes() == path.read_bytes() for each in alike)

    def _place(self, name: str) -> None:
        path, digest, earlier = self._draft / name, self._made[name], self._earlier
        if not self._is_users(name, digest):
            self._moves[name] = path
            return
        editable = {"README.md": None, **self._get_editable()}
        # Both platforms have an app.js, and neither runs with the other's.
        is_foreign = name == "app.js" and "index.html" in earlier
        if name not in editable and earlier.keys().isdisjoint(self._made):
            self._refuse_unrecorded([name])
        if (
            name not in editable
            or is_foreign
            or (name in earlier and _upgraded(self._folder / name, editable[name], path))
        ):
            self._moves[name] = path
            self._set_aside(name)
        elif earlier.get(name) == digest:  # There is nothing new to offer.
            self._written |= {each: earlier[each] for each in self._ours & {f"{name}.new"}}
        else:
            beside = self._free(name, ".new", digest)
            self._moves[beside], self._written[beside] = path, digest
            self.notices.append(f"Kept your {name}; the new version is beside it, ending in .new.")

    def _set_aside(self, name: str) -> None:
        aside = self._asides[name] = self._free(name, ".yours", self._found(name))
        self.notices.append(f"Your {name} had to be updated; your version is now {aside}.")

    def _retire_copies(self) -> None:
        """Sets aside the user's compressed copies of the files that change or go."""
        changed = [name for name, path in self._moves.items() if _digest(path) != self._found(name)]
        for copy in (name + each for name in (*changed, *self._stale) for each in _PACKED):
            if copy not in self._made and self._is_users(copy, None):
                self._set_aside(copy)


def _manifest(digests: Mapping[str, str | None]) -> bytes:
    return (json.dumps(digests, indent=1) + "\n").encode()


def _upgraded(theirs: Path, upgrade: Callable[[bytes], bytes] | None, into: Path) -> bool:
    """Writes the upgrade of the user's file over `into`, if it needs one, and returns whether it did."""
    if not upgrade or not theirs.is_file() or (new := upgrade(old := theirs.read_bytes())) == old:
        return False
    into.write_bytes(new)
    return True


def _digest(path: Path) -> str | None:
    is_plain = path.is_file() and not path.is_symlink()
    return hashlib.sha256(path.read_bytes()).hexdigest() if is_plain else None


def _is_within(folder: Path, name: str) -> bool:
    return folder.resolve() in (folder / name).resolve().parents


def _earlier(folder: Path) -> dict[str, str]:
    """Returns the digests of the files that the last export wrote."""
    with suppress(OSError, ValueError, AttributeError, RecursionError):
        entries = json.loads((folder / MANIFEST).read_bytes())
        return {
            name: digest
            for name, digest in entries.items()
            if isinstance(digest, str) and _is_within(folder, name)
        }
    return {}
