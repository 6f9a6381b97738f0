"""Collects what loading has to tell the user."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from scene.model.errors import DamagedError, FileError, InputError, Mistake
from scene.model.source.document import Document, Location


@dataclass
class Problems:
    """With `placeholders`, a damaged clip is a notice instead of a mistake."""

    document: Document
    mistakes: list[Mistake]
    placeholders: bool = False
    notices: list[Mistake] = field(default_factory=list)
    _noted: set[Hashable] = field(default_factory=set)

    def note_once(self, subject: Hashable, location: Location, doubt: FileError) -> None:
        if subject not in self._noted:
            self._noted.add(subject)
            self.notices.append(self.document.file_mistake(location, doubt))

    def add(self, location: Location, message: str) -> None:
        self.mistakes.append(self.document.mistake(location, message))

    @contextmanager
    def at(self, location: Location) -> Iterator[None]:
        """Notes a file's fault at the line that names it, and goes on."""
        try:
            yield
        except FileError as error:
            tolerated = self.placeholders and isinstance(error, DamagedError)
            found = self.notices if tolerated else self.mistakes
            found.append(self.document.file_mistake(location, error))
        except InputError as error:
            self.mistakes += error.mistakes
