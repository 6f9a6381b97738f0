"""Makes outputs appear by rename, so that a failure leaves what was there."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from scene.model.errors import FileError, MachineError


def refuse_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Compares files, not names, so links and letter case do not get past it."""
    taken = {_identity(path) for path in inputs} - {None}
    for output in outputs:
        if _identity(output) in taken:
            raise FileError(output, "this is one of the command's own inputs; choose another name")


@contextmanager
def staging_folder(output: Path) -> Iterator[Path]:
    """A temporary folder on the same disk as `output`. Write failures in it name `output`."""
    try:
        if output.is_dir():
            raise FileError(output, "this is a folder; name a file to write")
        output.parent.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=".alphastage-", dir=output.parent))
    except OSError as error:
        reason = f"cannot be written ({error.strerror}); choose another place"
        raise FileError(output, reason) from error
    try:
        yield folder
    except OSError as error:
        reason = error.strerror or str(error)
        raise MachineError(f"{output} was not written ({reason}); nothing was replaced") from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def staged(output: Path) -> Iterator[Path]:
    """A path to write to, which becomes `output` if the block succeeds."""
    real = output.resolve() if output.is_symlink() else output
    if real.exists() and not real.is_file() and not real.is_dir():
        raise FileError(output, "this is not an ordinary file; name a file to write")
    with staging_folder(real) as folder:
        draft = folder / f"draft{output.suffix}"
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        if real.exists():
            shutil.copymode(real, draft)
        draft.replace(real)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ignores Ctrl-C, for a last step that is quick and must not be left half done."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def claim_numbered(folder: Path, stem: str, suffix: str) -> Path:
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
