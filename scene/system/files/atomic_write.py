"""Makes outputs appear by rename, so that a failure leaves what was there."""

import os
import re
import secrets
import shutil
import signal
import stat
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from scene.model.errors import FileError, MachineError
from scene.system.interruption import note_writing
from scene.system.log import log

from .locks import try_lock
from .sharing import OPEN_FILES_ARE_LOCKED, patiently

_STAGING_PREFIX = ".alphastage-"
_STAGING_NAME = re.compile(rf"{re.escape(_STAGING_PREFIX)}(\w{{8}}|\w{{12}})")
_LOCK_WITHIN_SECONDS = 60


def is_read_only(path: Path) -> bool:
    """A rename would replace it all the same, and so would the superuser."""
    return path.exists() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK))


def refuse_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Compares files, not names, so links and letter case do not get past it."""
    taken = {_identity(path) for path in inputs} - {None}
    for output in outputs:
        if _identity(output) in taken:
            raise FileError(output, "this is one of the command's own inputs; choose another name")


@contextmanager
def staging_folder(output: Path) -> Iterator[Path]:
    """A temporary folder on the same disk as `output`. Write failures in it name `output`."""
    # Not mkdtemp: on Windows its files stay private when moved, and a forbidden folder hangs it.
    folder = output.parent / f"{_STAGING_PREFIX}{secrets.token_hex(6)}"
    try:
        if output.is_dir():
            raise FileError(output, "this is a folder; name a file to write")
        _clear_abandoned(output.parent)
        (folder / "draft").mkdir(parents=True)
    except OSError as error:
        reason = f"cannot be written ({error.strerror}); choose another place"
        raise FileError(output, reason) from error
    try:
        with try_lock(folder / "lock"):
            (folder / "claimed").touch()
            yield folder / "draft"
    except OSError as error:
        reason = error.strerror or str(error)
        raise MachineError(f"{output} was not written ({reason}); nothing was replaced") from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def is_drafts(path: Path) -> bool:
    """Whether it is the temporary folder of some command."""
    return bool(_STAGING_NAME.fullmatch(path.name)) and path.is_dir()


def _clear_abandoned(parent: Path) -> None:
    """Removes the drafts of commands that were killed."""
    for folder in parent.glob(f"{_STAGING_PREFIX}*"):
        with suppress(OSError):
            if (
                not _STAGING_NAME.fullmatch(folder.name)
                or folder.is_symlink()
                or not folder.is_dir()
            ):
                continue
            # One that has only just been made is about to be claimed.
            if (
                folder / "claimed"
            ).exists() or time.time() - folder.stat().st_mtime > _LOCK_WITHIN_SECONDS:
                with try_lock(folder / "lock") as is_abandoned:
                    log.info("drafts in %s: %s", folder, "abandoned" if is_abandoned else "in use")
                if is_abandoned:
                    shutil.rmtree(folder)


@contextmanager
def staged(output: Path) -> Iterator[Path]:
    """A path to write to, which becomes `output` if the block succeeds."""
    real = output.resolve() if output.is_symlink() else output
    if real.exists() and not real.is_file() and not real.is_dir():
        raise FileError(output, "this is not an ordinary file; name a file to write")
    with staging_folder(real) as folder:
        draft = folder / f"draft{output.suffix}"
        yield draft
        with patiently(lambda: draft.open("r+b")) as file:
            os.fsync(file.fileno())
        if real.exists():
            shutil.copymode(real, draft)
        note_writing()
        move_over(draft, real)


def move_over(draft: Path, target: Path) -> None:
    """Renames, waiting for any watcher or virus scanner that has either file open."""
    is_protected = OPEN_FILES_ARE_LOCKED and is_read_only(target)
    if is_protected:  # Windows renames nothing over such a file.
        target.chmod(stat.S_IWRITE)
    try:
        patiently(lambda: draft.replace(target))
    except PermissionError as error:
        if is_protected:
            target.chmod(stat.S_IREAD)
            draft.chmod(stat.S_IWRITE)  # Or it could not be cleared away.
        if not OPEN_FILES_ARE_LOCKED:
            raise
        reason = f"another program has {target.name} open, or it is protected"
        raise PermissionError(error.errno, reason) from error


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ignores Ctrl-C, for a last step that is quick and must not be left half done."""
    note_writing()
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def create_numbered_file(folder: Path, stem: str, suffix: str) -> Path:
    """Creates an empty file with the next free number, so that nothing is ever overwritten."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        path = folder / f"{stem}-{number:03d}{suffix}"
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            continue
        return path
    raise AssertionError


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
