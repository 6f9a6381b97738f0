"""The open scene: its text, the project made from it, undo, saving, and changes from outside."""

import os
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from scene.app.load.file_cache import side_files, signature
from scene.app.load.loader import Loader
from scene.model.errors import FileError, InputError, MachineError
from scene.model.project import Project
from scene.model.source.document import Document, parse, read_text
from scene.model.source.editing import EditError, edited
from scene.model.source.operations import Change
from scene.model.source.references import moved_to, relinked
from scene.model.video.clip import file_signature
from scene.system.files.atomic_write import (
    create_numbered_file,
    is_read_only,
    refuse_inputs,
    staged,
)
from scene.system.threads.worker import Worker

from .recovery import Recovery, discard

_POLL_SECONDS = 0.06
# A scene that failed may name a file that is not there yet, so it is tried again every few polls.
_POLLS_PER_RETRY = 4
_UNDO_DEPTH = 500

# Shows a message. The arguments are a topic, the text or None to take it away, and seconds.
Say = Callable[[str, str | None, float], None]


class _Reloaded(NamedTuple):
    """The result of a reload, which the watcher's thread hands to the main one."""

    based_on: str  # the open text when the reload began
    on_disk: str | None  # the file's text, if it was read
    result: Project | InputError | None  # None if there was nothing new to load


class OpenScene:
    """A scene that is being edited and watched for changes on disk.

    `project` is loaded from `text`. `shown` is that project, or a preview of it during a drag, and
    changes identity whenever there is something new to draw.
    """

    def __init__(self, loader: Loader, project: Project, say: Say) -> None:
        self.project = self.shown = project
        self.text = self._saved = project.document.text
        self._on_disk: str | None = self.text
        self._loader = loader
        self._say = say
        self._told_missing: set[Path] = set()
        self._undo: list[str] = []
        self._redo: list[str] = []
        self._loading = threading.Lock()
        self._reloaded: _Reloaded | None = None
        known = self._signatures() | dict.fromkeys(each.path for each in project.missing)
        self._watcher = Worker("watch", partial(self._watch, known))
        self._watcher.start()
        self._tell_notices()
        self._tell_missing()
        self._recovery = Recovery(project.document)
        self._abandoned = self._recovery.abandoned(self.text)

    @property
    def recovered_at(self) -> float | None:
        """The time of the unsaved changes that an earlier window left, if there are any to offer."""
        return self._abandoned.made_at if self._abandoned else None

    @property
    def is_read_only(self) -> bool:
        return is_read_only(self.project.document.path)

    def restore(self) -> None:
        """Applies the recovered text as an edit, so that undo brings back the file's own."""
        if not (found := self._abandoned):
            return
        try:
            # An untitled scene goes back to its own folder, where its paths start.
            document = parse(found.scene, found.text)
        except InputError as error:
            self.say(str(error))
            return
        if self._commit(replace(document, generated=self.project.document.generated)):
            self.forget_recovered()

    def forget_recovered(self) -> None:
        if self._abandoned:
            discard(self._abandoned.copy)
        self._abandoned = None

    def discard_changes(self) -> None:
        """Marks the text as needing no save, and removes its recovery copy."""
        self._saved = self.text
        self._keep_a_copy()

    def _keep_a_copy(self) -> None:
        """Brings the recovery copy up to date."""
        try:
            self._recovery.keep(self.project.document if self.is_modified else None)
        except OSError as error:
            self._say(
                "recovery", f"No recovery copy could be kept ({error.strerror}), so save often.", 8
            )

    @property
    def is_modified(self) -> bool:
        return self.text != self._saved

    @property
    def has_conflict(self) -> bool:
        """Whether there are unsaved edits and another program has changed the file too."""
        return self.is_modified and self._on_disk not in (None, self._saved, self.text)

    def edit(self, change: Change) -> bool:
        """Applies a change as one undo step. Returns False, with a message, if it is refused."""
        self.shown = self.project
        try:
            document = edited(self.project.document, change)
        except EditError as error:
            self.say(str(error))
            return False
        return document.text == self.text or self._commit(document, is_typed=True)

    def relink(self, missing: Path, chosen: Path) -> bool:
        """Points a missing file at `chosen`, and returns whether the scene changed.

        The other files that moved with it are mended in the same undo step.
        """
        before = len(self.project.missing)
        try:
            document = relinked(self.project.document, missing, chosen)
        except (ValueError, OSError, EditError) as error:
            self.say(str(error))
            return False
        if document.text != self.text and self._commit(document):
            self.say(f"Relinked {max(before - len(self.project.missing), 1)} of {before}.", 6)
            return True
        return False

    def reload(self) -> None:
        """Loads the same text again, for when something that it needs has arrived."""
        with suppress(InputError):  # The watcher tells of a file that has gone wrong meanwhile.
            self._adopt(self._load(self.text))

    @property
    def is_framing_held(self) -> bool:
        """Whether the simulator's camera was chosen for an earlier version of the objects."""
        return self._loader.is_framing_held

    def hold_framing(self, is_held: bool) -> None:
        """Says whether edits leave the simulator's camera where it is. If not, it catches up now."""
        self._loader.holds_framing = is_held
        if not is_held and self.is_framing_held:
            self._loader.is_framing_held = False
            self.reload()

    def preview(self, project: Project | None) -> None:
        """Shows a changed project without editing the text. None ends the preview."""
        self.shown = project or self.project

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo)

    def say(self, text: str | None, seconds: float = 8) -> None:
        """Shows a message about an edit, in place of the last one. None only takes that away."""
        self._say("edit", text, seconds)

    def undo(self) -> None:
        if self._undo and self._switch_to(self._undo[-1], self._redo):
            self._undo.pop()

    def redo(self) -> None:
        if self._redo and self._switch_to(self._redo[-1], self._undo):
            self._redo.pop()

    def load_from_disk(self) -> None:
        """Resolves a conflict by taking the file's text, as one undo step."""
        if self._on_disk is not None and self._commit(self._on_disk):
            self.discard_changes()

    def save(self, path: Path | None = None, *, overwrite: bool = False) -> bool:
        """Writes the text to its file, or to a new one at `path`, and returns whether it did.

        Replacing a file that is read-only, was changed from outside, or is at `path` needs
        `overwrite`.
        """
        document, encoding = self.project.document, "utf-8"
        try:
            if path is None:
                self._on_disk, encoding = (
                    read_text(document.path) if document.path.exists() else (None, encoding)
                )
                if self._on_disk not in (None, self._saved, self.text) and not overwrite:
                    if not self.is_modified:
                        self.say("There is nothing to save, and the file has newer changes.", 6)
                    return False
                if self.is_read_only and not overwrite:
                    return False
            elif path.exists() and not overwrite:
                raise FileError(path, "this exists already; choose another name")
            text = moved_to(self.project, path.parent) if path else self.text
            refuse_inputs([path or document.path], self.project.inputs()[1:])
            with staged(path or document.path) as draft:
                draft.write_bytes(text.encode(encoding))
            if path:
                self._adopt(self._load(parse(path, text)))
                if path.parent != document.path.parent:
                    self._undo, self._redo = [], []  # Earlier texts have the old folder's paths.
        except (InputError, MachineError, EditError) as error:
            self.say(str(error), 15)
            return False
        self._saved = self._on_disk = text
        self._keep_a_copy()
        self._recovery = Recovery(self.project.document)
        self.say(f"Saved {path or document.path}", 3)
        return True

    def rescue(self) -> Path:
        """Writes unsaved changes to a new file, for when there is nobody to ask, and returns its path."""
        stem = f"{self.project.stem}-unsaved"
        try:
            path = create_numbered_file(self.project.document.path.parent, stem, ".yaml")
        except OSError:
            path = create_numbered_file(Path("out"), stem, ".yaml")
        try:
            path.write_bytes(moved_to(self.project, path.parent).encode())
        except OSError:
            path.unlink()
            raise
        return path

    def poll(self) -> None:
        """Adopts what the watcher has loaded, unless an edit has overtaken it."""
        self._watcher.check()
        if (reloaded := self._reloaded) is None:
            return
        if reloaded.based_on == self.text:
            was_clean, self._on_disk = not self.is_modified, reloaded.on_disk
            if isinstance(reloaded.result, InputError):
                self._say("reload", str(reloaded.result), float("inf"))
            else:
                self._say("reload", None, 0)
            if isinstance(reloaded.result, Project):
                if reloaded.result.document.text != self.text:
                    self._undo.append(self.text)
                self._adopt(reloaded.result)
                self._saved = self.text if was_clean else self._saved
                self._keep_a_copy()
        self._reloaded = None

    def close(self) -> None:
        self._watcher.close()
        self._recovery.close()

    def _load(self, source: Document | str) -> Project:
        if isinstance(source, str):
            now = self.project.document
            source = replace(parse(now.path, source), generated=now.generated)
        with self._loading:
            return self._loader.load(source)

    def _commit(self, source: Document | str, *, is_typed: bool = False) -> bool:
        """Switches to another text as a new undo step, and returns whether that worked."""
        if has_switched := self._switch_to(source, self._undo, is_typed=is_typed):
            self._redo.clear()
        return has_switched

    def _switch_to(
        self, source: Document | str, history: list[str], *, is_typed: bool = False
    ) -> bool:
        """Loads another text and makes it current. Returns False, with a message, if it has mistakes.

        On success the old text is pushed on `history`, the undo or the redo stack.
        """
        try:
            project = self._load(source)
            # A path that has just been typed is more likely mistyped than moved away.
            if is_typed and project.missing:
                known = set(self.project.inputs())
                if new := [each.notice for each in project.missing if each.path not in known]:
                    raise InputError(*new)
        except InputError as error:
            self.say("\n".join(mistake.message for mistake in error.mistakes))
            return False
        history[:] = [*history[-_UNDO_DEPTH:], self.text]
        self._adopt(project)
        self._keep_a_copy()
        self.say(None)
        return True

    def _adopt(self, project: Project) -> None:
        before = [notice.message for notice in self.project.notices]
        self.project = self.shown = project
        self.text = project.document.text
        if before != [notice.message for notice in project.notices]:
            self._tell_notices()
        self._tell_missing()

    def _tell_missing(self) -> None:
        """Keeps one line on screen about the missing files.

        The line of the scene that names each file is shown only once, since those cover the
        picture.
        """
        missing, told = self.project.missing, self._told_missing
        self._told_missing = {each.path for each in missing}
        names = ", ".join(each.path.name for each in missing[:3]) + " and more" * (len(missing) > 3)
        count = "1 file is" if len(missing) == 1 else f"{len(missing)} files are"
        summary = f"{count} missing: {names}. Press L to relink." if missing else None
        self._say("missing", summary, float("inf"))
        if self._told_missing != told:
            fresh = (str(each.notice) for each in missing if each.path not in told)
            self._say("newly missing", "\n".join(fresh) or None, 6)

    def _tell_notices(self) -> None:
        self._say("notices", "\n".join(map(str, self.project.notices)) or None, 20)

    def _signatures(self) -> dict[Path, Hashable]:
        """Returns a value for each watched file, which changes when the file does."""
        project = self.project
        beside = (path for item in project.items if item.asset for path in side_files(item.asset))
        signatures = {path: signature(path) for path in {*project.watched, *beside}}
        # A missing file may come back in another letter case, or an import with an ending.
        for path in signatures.keys() & {each.path for each in project.missing}:
            signatures[path] = signatures[path], file_signature(_nearest_folder(path))
        return signatures

    def _watch(self, known: dict[Path, Hashable]) -> None:
        """Reloads the scene when one of its files has changed and then stopped changing.

        This runs on the watcher's thread, and polls, since that sees every kind of save.
        """
        previous, is_pending, failed_polls = known, False, 0
        while self._watcher.rest(_POLL_SECONDS):
            now = self._signatures()
            # A missing file may have come back before it was first polled.
            known = dict.fromkeys(each.path for each in self.project.missing) | known
            changed = {path for path in now if known.setdefault(path, now[path]) != now[path]}
            is_steady, previous = now == previous, now
            failed_polls += failed_polls > 0
            is_due = changed or is_pending or failed_polls > _POLLS_PER_RETRY
            if not is_due or not is_steady or self._reloaded:
                continue
            known = now
            is_retry = is_pending or failed_polls > 0
            files_changed = is_retry or bool(changed - {self.project.document.path})
            reloaded = self._reloaded = self._reload(files_changed=files_changed)
            failed_polls = int(isinstance(reloaded.result, InputError))
            while self._reloaded and self._watcher.rest(0.01):
                pass
            loaded = reloaded.result.document.text if isinstance(reloaded.result, Project) else None
            is_pending = self.text not in (reloaded.based_on, loaded)  # An edit overtook the load.

    def _reload(self, *, files_changed: bool) -> _Reloaded:
        # These are taken before the read, or a save during it would make the old text look new.
        text, saved, document, on_disk = self.text, self._saved, self.project.document, None
        try:
            is_new_file = not saved and not document.path.exists()
            on_disk = None if document.generated or is_new_file else read_text(document.path)[0]
            wanted = text if text != saved or on_disk is None else on_disk
            is_new = files_changed or wanted != text or document.generated
            return _Reloaded(text, on_disk, self._load(wanted) if is_new else None)
        except InputError as error:
            return _Reloaded(text, on_disk, error)


def _nearest_folder(path: Path) -> Path:
    return next(filter(os.path.isdir, path.parents), path)
