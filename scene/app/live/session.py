"""The window's session. It never waits for a decoder or a camera, except for the first frame."""

import math
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from scene.app.frame.step import FrameStep
from scene.app.load.loader import Loader
from scene.editor.ports import View
from scene.media.text.system_fonts import find_font
from scene.model.errors import InputError
from scene.model.geometry.transforms import Viewpoint
from scene.model.picking import Point, ScreenCamera, pick
from scene.model.project import Project
from scene.model.source.document import Document
from scene.model.timing.events import Event
from scene.model.video.alpha_layout import Rect
from scene.render.window.controls import Button
from scene.render.window.window import Window, letterbox
from scene.system.memory import release_freed_memory

from .audio import LiveAudio
from .capture import Capture
from .clock import Clock
from .command_table import Command, CommandTable
from .file_menu import FileMenu, keep_unsaved_changes, note_recent
from .hud import Hud
from .jobs import JobRunner
from .loop import Loop
from .navigation import Navigation
from .open_scene import OpenScene
from .pages import Pages
from .people import People
from .phone import Phone
from .stats import Stats
from .view_modes import ViewModes

if TYPE_CHECKING:
    from scene.editor.context import Context
    from scene.editor.editor import Editor

_REDRAW_SECONDS = 0.05


class Session:
    """A scene playing in the window, with the parts that its commands act on.

    `commands` gives the keys, menus and buttons. `commands.py` has the table.
    """

    def __init__(
        self, loader: Loader, project: Project, window: Window, commands: Sequence[Command[Self]]
    ) -> None:
        self.window = window
        self.loop = Loop()
        self.clock = Clock()
        self.hud = Hud(window)
        self.navigation = Navigation()
        self.view_modes = ViewModes()
        self.stats = Stats()
        self.jobs = JobRunner(self.hud.say)
        self.people = People(self.hud, self.jobs, self._offer_models)
        self.open_scene = OpenScene(loader, project, self.hud.say)
        self.step = FrameStep(window.host, project, window.pixels, live=True)
        self.audio = LiveAudio(self.clock, self.step.event_log)
        self.pages = Pages(self.clock, self.step.event_log, self.hud)
        self.capture = Capture(self.step, self.audio.sounds, self.hud.say)
        self.phone = Phone(window, self.hud)
        self.editor: Editor | None = None
        self._commands = CommandTable(commands, self)
        self._loaded = project, self.view_modes
        self._audio_project: Project | None = None
        self._time = self._shown_at = 0.0
        self._wants_start_screen, self._is_newly_opened = False, True
        self._recent_path: Path | None = None

    def run(
        self, exit_after: float | None, record: Path | None = None, *, start_screen: bool = False
    ) -> dict[str, Any]:
        """Plays until the window is closed, and returns the statistics of the run."""
        with ExitStack() as stack:
            stack.callback(lambda: self.open_scene.close())  # `open` may have replaced the scene.
            for part in (self.step, self.audio, self.capture, self.phone, self.jobs, self.people):
                stack.callback(part.close)
            self._wants_start_screen = start_screen
            stack.callback(lambda: keep_unsaved_changes(self.open_scene))
            if record:
                self.capture.record_to(record)
            mouse = "Click to tap" if self.step.project.is_tracked else "Drag to orbit"
            self.hud.say(
                "hint", f"{mouse}. Tab opens the editor, and H shows the keys.", 6, echo=False
            )
            return self.loop.run(self._tick, self.clock, self.step, exit_after)

    def _tick(self, is_first: bool) -> None:
        """Reads input, applies changes, advances the frame, and draws it if it has changed."""
        if not is_first:
            self._read_input()
        is_captured = self.capture.is_recording or self.capture.wants_screenshot
        shows_ghosts = self.is_editing and not is_captured
        self.set_modes(masking=self.editing.masking if shows_ghosts else None)
        self._apply_changes()
        step, where = self.step, self._picture_rect()
        size = self.capture.size or (int(where.width), int(where.height))
        step.stage.resize(size)
        step.show_matte = self.view_modes.matte
        # With the timeline showing, the scene plays round and round, as in any editor.
        is_timed = self.is_editing and not step.project.scene.background.webcam
        if is_timed and self.clock.playing and self.clock.now() >= step.project.duration:
            self.clock.seek(0)
        self._time, drawn_at = self.clock.now(), time.perf_counter()
        wait = is_first or self.capture.wants_screenshot
        step.ghosts = self.editing.selected_visuals(step.project) if shows_ghosts else []
        step.advance(
            self._time, wait=wait, jumped=self.clock.take_jump(), free=self.navigation.viewpoint
        )
        self._report()
        if self._is_newly_opened:
            self._after_first_tick()
        is_new = bool(self.editor and self.editor.draw(self._view())) or step.stage.has_changed
        # Clips have fewer frames than there are ticks. The timed redraw keeps messages up to date.
        if is_new or drawn_at - self._shown_at > _REDRAW_SECONDS:
            self._shown_at = drawn_at
            self.window.present(step.stage.target.texture, where, exact=size == where[2:])
            step.stage.draw()
        if is_first:
            self._load_audio()  # The picture does not wait for the sound card to open.
        self.capture.after_draw(self._time, drawn_at, playing=self.clock.playing or is_first)

    def _load_audio(self) -> None:
        self._audio_project = self.open_scene.project
        self.audio.load(self._audio_project)

    def _after_first_tick(self) -> None:
        """Shows whatever a newly opened scene calls for: the start screen, the editor or a recovery."""
        self._is_newly_opened = False
        wants_start_screen, self._wants_start_screen = self._wants_start_screen, False
        if made_at := self.open_scene.recovered_at:  # The start screen would hide what is restored.
            self._offer_recovery(made_at)
        elif wants_start_screen:
            self.file_menu().start_screen()
        elif self.open_scene.project.document.root is None:
            self.show_editor(True)

    def open(self, document: Document) -> None:
        """Replaces the open scene, whose changes have been saved or given up. Raises InputError."""
        loader = Loader(placeholders=True)
        project = loader.load(document)
        self.open_scene.discard_changes()
        self.open_scene.close()
        self.hud.clear()
        self.open_scene, self._is_newly_opened = OpenScene(loader, project, self.hud.say), True
        self.view_modes = ViewModes()
        self.pages = Pages(self.clock, self.step.event_log, self.hud)
        self.navigation.reset()
        self.clock.seek(0)
        self.clock.play()
        self.show_editor(True).use(self.open_scene)

    def _apply_changes(self) -> None:
        """Passes edits, reloads and view modes on to the frame step, the sound and the title."""
        self.open_scene.hold_framing(self.is_editing)
        self.open_scene.poll()
        project, shown = self.open_scene.project, self.open_scene.shown
        found, editing = self.step.timeline.director.present, self.is_editing and self.editing
        self.view_modes = self.pages.update(project, self.view_modes, found, editing or None)
        is_dragging = shown is not project
        if is_dragging and project.scene.camera.position is None:
            # A camera that frames the content would follow the object that is being dragged.
            self.navigation.viewpoint = self.navigation.viewpoint or self.step.camera.viewpoint
        elif self.step.project.is_tracked:
            self.navigation.reset()
        if self._loaded != (wanted := (shown, self.view_modes)):
            self._loaded = wanted
            try:
                self.step.load(self.view_modes.apply(shown))
                self.step.resting = self.view_modes.resting(shown)
                self.step.page = self.view_modes.page
                self.hud.say("shader", None)
                self.phone.show(project)
            except InputError as error:
                self.hud.say("shader", str(error), math.inf)
        if self._audio_project and self._audio_project is not project:
            self._load_audio()
            release_freed_memory()
            self.hud.say("failure", None)
        document = project.document
        self.window.set_title(document.path.name, modified=self.open_scene.is_modified)
        if self.editor and document.path != self._recent_path and not document.generated:
            self._recent_path = document.path
            note_recent(document.path)

    def _report(self) -> None:
        """Polls the background work, and updates the messages over the picture."""
        step, say, status = self.step, self.hud.say, self.hud.status
        if step.object_streams.failures:
            say("failure", "\n".join(map(str, step.object_streams.failures)), math.inf)
            step.object_streams.failures.clear()
        self.phone.poll()
        self.jobs.poll()
        self.people.poll(self.open_scene)
        self.audio.poll()
        if self.audio.notice:
            say("sound", self.audio.notice, 6)
            self.audio.notice = None
        self.stats.tick(step)

        say("camera", step.backdrop.problem)
        say("tracking", step.backdrop.news, echo=False)
        if step.backdrop.notices:
            say("solve", "\n".join(map(str, step.backdrop.notices)), 12)
            step.backdrop.notices = []
        status("readout", self.stats.text, self.stats.is_shown or step.debug)
        status("frozen", "The camera picture is frozen (F).", step.backdrop.frozen)
        status("muted", "The sound is muted (U).", self.audio.muted)
        recording = f"Recording, {self.capture.seconds:.0f} s (C stops)"
        status("recording", recording, self.capture.is_recording)
        help_rows = partial(self._commands.help_rows, is_editing=self.is_editing)
        self.hud.refresh(self._picture_space(), help_rows, step.project, self._picture_rect())

    @property
    def is_editing(self) -> bool:
        return bool(self.editor and self.editor.visible)

    def _picture_space(self) -> Rect:
        """Returns the part of the window that the editor's panels leave free, in points."""
        if self.editor and self.editor.visible:
            return self.editor.picture_space()
        return Rect(0, 0, *self.window.size)

    def _picture_rect(self) -> Rect:
        """Returns the picture's place in the window, in pixels."""
        space = self.window.in_pixels(self._picture_space())
        return letterbox(self.capture.size or self.step.size, space)

    def _eye(self) -> ScreenCamera:
        """Returns the camera that maps the world to the window's points."""
        where = Rect(*(value / self.window.scale for value in self._picture_rect()))
        return ScreenCamera(self.step.camera.view, self.step.camera.projection, where)

    def _view(self) -> View:
        """Returns what the editor needs to know of the frame on screen."""
        step = self.step
        return View(
            step.project,
            step.scene_state,
            self._time,
            self._eye(),
            step.camera.viewpoint,
            step.object_streams.alpha_at,
            set(step.timeline.director.present),
            dict(step.timeline.director.counters),
            self._commands.menu,
            self.view_modes.phone_frame,
            lambda name: self.set_modes(phone_frame=name),
            self._set_viewpoint,
            step.tracking,
            step.backdrop.time,
            step.camera.origins or step.resting,
            self.jobs.current,
            self.hud.shows_help,
            self.pages.open_page,
            self.pages.turn_to,
        )

    def _set_viewpoint(self, viewpoint: Viewpoint | None) -> None:
        self.navigation.viewpoint = viewpoint

    def go_home(self) -> None:
        """Goes back to the scene's camera, and has the simulator frame the design as it is now."""
        self.navigation.reset()
        self.open_scene.hold_framing(False)

    def frame_selection(self) -> None:
        """Moves the view so that the selection fills it."""
        if self.step.project.is_tracked:  # The real camera cannot be moved.
            self.set_modes(free_view=True)
            self._apply_changes()
            self.step.advance(self._time, wait=False)
            self.editing.view = self._view()
        self._set_viewpoint(self.ensure_editor().framing())

    def _read_input(self) -> None:
        """Gives each input event to the editor, or else to the navigation, or else to the commands."""
        self.window.poll()
        editor, viewpoint = self.editor, self.step.camera.viewpoint
        events = self.window.controls.take(is_busy=bool(editor and editor.is_busy))
        pointer = self.window.controls.pointer
        if editor:
            editor.begin(events)
        self.navigation.move(pointer, self._picture_rect().height / self.window.scale, viewpoint)
        for button in (event for event in events if not isinstance(event, str)):
            if editor and editor.handle_button(button, pointer):
                continue
            if self.navigation.press(button, pointer, viewpoint):
                self._click(button, pointer)
            else:
                self._commands.press(button, is_editing=self.is_editing)
        if self.window.dropped:
            self.show_editor(True).context.add_files(list(map(Path, self.window.dropped)))
            self.window.dropped.clear()
        if self.window.take_close_request():
            self.quit()

    def _click(self, button: Button, pointer: Point) -> None:
        """Selects in the editor, or else taps the object under the pointer."""
        step = self.step
        if self.editor and self.is_editing and "alt" not in button.held:
            self.editor.click(button, pointer)
        elif button.name == "mouse1":
            alpha_at = step.object_streams.alpha_at
            number = pick(step.project, step.scene_state, self._eye(), pointer, alpha_at)
            if number is None:
                return
            step.event_log.add(Event(self.clock.now(), "tap", step.project.items[number].name))
            if link := step.timeline.director.link(step.event_log.events):
                self.ensure_editor().dialogs.ask_to_open(link, partial(self._open_link, link))

    def _open_link(self, link: str) -> None:
        import webbrowser

        if not webbrowser.open(link):
            self.hud.say("link", f"No program here opens {link}")

    def set_modes(self, **changes: Any) -> None:
        """Changes the given fields of the view modes."""
        self.view_modes = replace(self.view_modes, **changes)

    def step_frames(self, count: int) -> None:
        self.clock.step(count, self.step.project.fps)

    @property
    def editing(self) -> "Context":
        """The editor's context, for commands that run only while the editor is open."""
        assert self.editor
        return self.editor.context

    def show_editor(self, visible: bool) -> "Editor":
        editor = self.ensure_editor()
        editor.show(visible)
        self.hud.say("hint", None)
        return editor

    def ensure_editor(self) -> "Editor":
        """Returns the editor, which is created on first use."""
        if self.editor is None:
            from scene.editor.editor import Editor  # imgui takes a while to import.

            font = find_font("Aa\u4e2d\u3042")
            self.editor = Editor(self.window, self.open_scene, self.clock, self._view(), font)
        return self.editor

    def file_menu(self) -> FileMenu:
        """Opens the editor, and returns the File menu's actions on the open scene."""
        return FileMenu(self.show_editor(True), self.open_scene, self.clock, self.jobs, self.open)

    def save(self) -> None:
        if self.open_scene.project.document.generated or not self.open_scene.save():
            self.show_editor(True).dialogs.save()

    def quit(self) -> None:
        def leave() -> None:
            self.open_scene.discard_changes()
            self.loop.stop()

        if self.editor:
            self.editor.finish_typing()
        if self.open_scene.is_modified and not self.window.is_gone:
            self.show_editor(True).dialogs.ask_before_closing(leave)
        else:
            self.loop.stop()

    def _offer_models(self) -> None:
        self.ensure_editor().dialogs.offer_models(self.people.get_models)

    def _offer_recovery(self, made_at: float) -> None:
        path = self.open_scene.project.document.path
        question = f"{path.name} has unsaved changes from {time.strftime('%Y-%m-%d %H:%M', time.localtime(made_at))}."
        if path.exists() and path.stat().st_mtime > made_at:
            question += " The file has changed since."
        print(question, "The window offers to restore them.", file=sys.stderr)
        self.show_editor(True).dialogs.offer_recovery(question)
