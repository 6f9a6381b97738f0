"""Screenshots and recordings of the live view, at the output's size and without the editor."""

from pathlib import Path

from scene.app.frame.step import FrameStep
from scene.media.audio.mixer import DriftCorrector, Mixer, SoundLibrary
from scene.media.audio.sound import Samples, silence
from scene.media.encode.recorder import Recorder
from scene.media.encode.writer import save_png
from scene.model.errors import FileError, MachineError
from scene.model.project import Project
from scene.system.files.atomic_write import create_numbered_file

from .open_scene import Say

FOLDER = Path("out")


class Capture:
    """The screenshot or recording that is wanted of the stage."""

    def __init__(self, step: FrameStep, sounds: SoundLibrary, say: Say) -> None:
        self.wants_screenshot = False
        self.failure: MachineError | None = None
        self._step = step
        self._sounds = sounds
        self._say = say
        self._path: Path | None = None
        self._recorder: Recorder | None = None
        self._mixer: tuple[Project, Mixer] | None = None
        self._cursor = DriftCorrector()

    @property
    def is_recording(self) -> bool:
        return self._path is not None

    @property
    def seconds(self) -> float:
        return self._recorder.seconds if self._recorder else 0.0

    @property
    def size(self) -> tuple[int, int] | None:
        """The size that the stage has to be drawn at, if any."""
        if self._recorder:
            return self._recorder.size
        return self._step.size if self.wants_screenshot or self._path else None

    def record_to(self, path: Path) -> None:
        """Records into a file that the caller has created, starting with the first whole picture."""
        self._path = path

    def toggle_recording(self) -> None:
        if self.is_recording:
            self.close()
            return
        try:
            self.record_to(create_numbered_file(FOLDER, self._step.project.stem, ".mp4"))
        except OSError as error:
            self._say("saved", f"Cannot record into {FOLDER}: {error.strerror}.", 10)

    def after_draw(self, scene_time: float, drawn_at: float, *, playing: bool) -> None:
        """Saves a pending screenshot, and adds the drawn picture to the recording.

        `drawn_at` is the `perf_counter` time that corresponds to `scene_time`.
        """
        step = self._step
        if self.wants_screenshot and step.stage.size == self.size:
            self.wants_screenshot = False
            self._save_screenshot()
        is_waiting = step.project.scene.background.webcam and not step.backdrop.captured_at
        if not self._path or is_waiting or step.stage.size != self.size:
            return
        if not self._mixer or self._mixer[0] is not step.project:
            self._mixer = step.project, Mixer(step.project, self._sounds)
        mixer, events = self._mixer[1], step.event_log.events
        self._recorder = self._recorder or Recorder(
            self._path, step.size, step.project.fps, sound=mixer.has_sound
        )

        def listen(at: float, count: int) -> Samples:
            if not playing:
                return silence(count)
            start = self._cursor.advance(scene_time + at - drawn_at, count)
            try:
                return mixer.mix(start, count, events)
            except FileError:
                return silence(count)  # The window has reported the clip already.

        if self._recorder.failure:
            self.close()
        elif self._recorder.wants_picture():
            self._recorder.add(step.stage.target.read(), drawn_at, listen)

    def close(self) -> None:
        """Ends any recording, and says how it went."""
        recorder, path, self._recorder, self._path = self._recorder, self._path, None, None
        if recorder:
            recorder.close()
            self.failure = recorder.failure
            self._say("saved", str(self.failure or f"Saved {path}"), 15 if self.failure else 4)
        elif path:
            path.unlink(missing_ok=True)
            self._say("saved", "Nothing was recorded: the camera never gave a picture.", 10)

    def _save_screenshot(self) -> None:
        project, path = self._step.project, None
        try:
            path = create_numbered_file(FOLDER, project.stem, ".png")
            picture = self._step.stage.target.read()
            save_png(path, picture, alpha=project.scene.background.transparent)
            self._say("saved", f"Saved {path}", 4)
        except OSError as error:
            if path:
                path.unlink(missing_ok=True)
            self._say("saved", f"The screenshot was not saved: {error.strerror}.", 10)
