"""The failures that users are told about in words, without a traceback."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Mistake:
    """Something wrong in the user's input, with its remedy."""

    file: Path | str
    line: int | None
    message: str
    missing: Path | None = None  # the file that was not found, if that is all that is wrong

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else str(self.file)
        return f"{place}: {self.message}"


class InputError(Exception):
    """One or more mistakes in the user's input. Commands exit with status 2."""

    def __init__(self, *mistakes: Mistake) -> None:
        self.mistakes = sorted(dict.fromkeys(mistakes), key=lambda mistake: mistake.line or 0)
        super().__init__("\n".join(map(str, self.mistakes)))


class FileError(InputError):
    """A file that cannot be used. A caller that knows the line that names it may add that line."""

    def __init__(self, path: Path | str, reason: str, missing: Path | None = None) -> None:
        self.path = Path(path)
        self.reason = reason
        super().__init__(Mistake(path, None, reason, missing))


class DamagedError(FileError):
    """A real clip that is cut short or broken. The window shows a placeholder for it."""

    def __init__(self, path: Path, evidence: str) -> None:
        super().__init__(path, f"the clip is damaged ({evidence}); copy or export it again")


class MachineError(Exception):
    """This computer lacks something, such as OpenGL. Commands exit with status 1."""
