"""The live scene's sound, on the sound card."""

from functools import partial

from scene.app.frame.event_log import EventLog
from scene.media.audio.mixer import DriftCorrector, Mixer, SoundLibrary
from scene.media.audio.sound import Samples, silence
from scene.media.audio.speaker import LATENCY, NoSoundCardError, Speaker
from scene.model.errors import FileError
from scene.model.project import Project
from scene.system.threads.worker import Worker

from .clock import Clock


class LiveAudio:
    """The playback of a scene's sound, which follows the clock."""

    def __init__(self, clock: Clock, event_log: EventLog) -> None:
        self.muted = False
        self.notice: str | None = None
        self.sounds = SoundLibrary()
        self._clock = clock
        self._event_log = event_log
        self._cursor = DriftCorrector()
        self._mixer: Mixer | None = None
        self._speaker: Speaker | None = None
        self._has_tried = False
        self._workers: list[Worker] = []

    def load(self, project: Project) -> None:
        """Switches to a project's sounds, each once it is decoded. The first sound opens the sound card."""
        mixer = self._mixer = Mixer(project, self.sounds, waits=False)
        self.sounds.keep_only(mixer.tracks)
        if mixer.has_sound and not self._has_tried:
            self._has_tried = True
            try:
                self._speaker = Speaker(self._fill)
            except NoSoundCardError:
                self.notice = (
                    "There is no sound card, so playback is silent. Recordings still have sound."
                )
        if self._speaker:
            self._workers.append(Worker("sound", partial(self._prepare, mixer)))
            self._workers[-1].start()

    def poll(self) -> None:
        """Raises what went wrong on the sound's threads."""
        for worker in [each for each in self._workers if each.has_ended]:
            worker.check()
            worker.close()
            self._workers.remove(worker)
        if self._speaker:
            self._speaker.check()

    def close(self) -> None:
        if self._speaker:
            self._speaker.close()
        self._mixer = None
        for worker in self._workers:
            worker.close()
        self.sounds.close()

    def _prepare(self, mixer: Mixer) -> None:
        """Decodes a mixer's sounds on a worker. Those that are due go first, since a book has many."""
        left = [each for each in dict.fromkeys(mixer.tracks) if not self.sounds.if_decoded(each)]
        while left and self._mixer is mixer:
            left.remove(track := next((each for each in left if each in mixer.awaited), left[0]))
            try:
                self.sounds.get(track)
            except (FileError, OSError) as error:
                self.notice = f"A sound is left out: {error}"

    def _fill(self, count: int) -> Samples:
        """Returns the next `count` samples. The sound driver calls this on its own thread."""
        mixer = self._mixer
        if self.muted or mixer is None or not self._clock.playing:
            self._cursor.stop()
            return silence(count)
        start = self._cursor.advance(self._clock.now() + LATENCY, count)
        return mixer.mix(start, count, self._event_log.events)
