"""What the File menu and the start screen do."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from scene.app.load.loader import read_or_start
from scene.app.templates import TEMPLATES
from scene.app.templates.projects import start_project
from scene.editor.ports import StartScreen
from scene.model.errors import InputError
from scene.model.schema import VideoObject
from scene.model.source.document import Document
from scene.system.cache.preferences import prefer, preferences

from .clock import Clock
from .jobs import JobRunner
from .open_scene import OpenScene

if TYPE_CHECKING:
    from scene.editor.editor import Editor

_MOST_RECENT = 8
_RENDERS = (".mp4", ".webm", ".mov", ".gif", ".png")


def recent_scenes() -> list[Path]:
    listed = preferences().get("recent")
    if not isinstance(listed, list):
        return []
    return [Path(each) for each in listed if isinstance(each, str)]


def note_recent(path: Path) -> None:
    """Moves a scene to the top of the recent ones."""
    paths = dict.fromkeys([path.absolute(), *recent_scenes()])
    prefer(recent=list(map(str, paths))[:_MOST_RECENT])


def keep_unsaved_changes(scene: OpenScene) -> None:
    """Writes unsaved changes to a new file on exit, or prints them if that fails."""
    if scene.is_modified:
        try:
            message = f"Unsaved changes were kept in {scene.rescue()}"
        except OSError as error:
            message = f"Unsaved changes could not be kept ({error.strerror}), so here they are:"
            message += f"\n{scene.text}"
        with suppress(OSError):  # The terminal may be what was closed.
            print(message, file=sys.stderr)


@dataclass(frozen=True)
class FileMenu:
    """The File menu's actions on the open scene. They ask their questions in the editor."""

    editor: "Editor"
    scene: OpenScene
    clock: Clock
    jobs: JobRunner
    open_document: Callable[[Document], None]  # replaces the open scene, or raises InputError

    def start_screen(self) -> None:
        templates = {name: partial(self._from_template, name) for name in TEMPLATES}
        recent = {path: partial(self._open, path) for path in recent_scenes() if path.is_file()}
        start = StartScreen(lambda: self._open(None), self._ask_for_scene, templates, recent)
        self._after_closing(lambda: setattr(self.editor, "start", start))

    def open(self) -> None:
        self._after_closing(self._ask_for_scene)

    def collect(self) -> None:
        self._run("Collect", "-copy", lambda _: ["collect"])

    def render(self) -> None:
        def command(path: Path) -> list[str]:
            is_one_picture = path.suffix.lower() == ".png" and "%" not in path.name
            return ["render", "--time", str(self.clock.now())] if is_one_picture else ["render"]

        self._run("Render", ".mp4", command, _RENDERS)

    def export(self, platform: str) -> None:
        self._run("Export", f"-{platform}", lambda _: ["export", "--to", platform])

    def _after_closing(self, then: Callable[[], object]) -> None:
        """Calls `then`, after asking about any unsaved changes.

        Changes that are given up stay until another scene has really been opened.
        """
        if self.scene.is_modified:
            self.editor.dialogs.ask_before_closing(then)
        else:
            then()

    def _ask_for_scene(self) -> None:
        suffixes = (".yaml", ".yml", *VideoObject.suffixes)
        self.editor.dialogs.ask_for_file("Open a scene or a clip", suffixes, self._open)

    def _open(self, path: Path | None) -> None:
        try:
            self.open_document(read_or_start(path))
        except InputError as error:
            self.editor.dialogs.tell(str(error))

    def _from_template(self, name: str) -> None:
        def start(folder: Path) -> None:
            try:
                self._open(start_project(name, folder))
            except (InputError, OSError) as error:
                self.editor.dialogs.tell(str(error))

        self.editor.dialogs.ask_for_name("Name a new folder for the project", name, (), start)

    def _run(
        self,
        title: str,
        ending: str,
        command: Callable[[Path], list[str]],
        suffixes: tuple[str, ...] = (),
    ) -> None:
        """Asks for an output's name, and starts a child command that writes it.

        The command reads the scene's file, so that has to be saved first. The suggested name is the
        scene's with `ending`, and `command` gives the command and its options for the chosen path.
        """
        scene = self.scene

        def start(path: Path) -> None:
            source = scene.project.document.path.absolute()
            self.jobs.start(title, [*command(path), "-o", str(path), "--", str(source)])

        def ask() -> None:
            self.editor.dialogs.ask_for_name(title, scene.project.stem + ending, suffixes, start)

        if self.jobs.current:
            self.editor.dialogs.tell("Wait for the work under way, or stop it.")
        elif scene.is_modified or scene.project.document.generated:
            self.editor.dialogs.ask_to_save_first(ask)
        else:
            ask()
