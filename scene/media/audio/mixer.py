"""The sound of a scene at any time. Like the picture, it is worked out from the time alone."""

import math
import threading
from collections.abc import Hashable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from scene.media.decode.clips import refuse_changed
from scene.model.project import Project
from scene.model.timing.director import Director
from scene.model.timing.events import Event
from scene.model.timing.playback import Playback
from scene.model.video.clip import Clip

from .sound import RATE, Samples, Sound, silence


class SoundLibrary:
    """Decodes each clip's sound once, when it is first heard."""

    def __init__(self) -> None:
        self._sounds: dict[Hashable, Sound] = {}
        self._lock = threading.Lock()

    def get(self, clip: Clip) -> Sound:
        with self._lock:
            if clip.identity not in self._sounds:
                refuse_changed(clip)
                self._sounds[clip.identity] = Sound(clip)
            return self._sounds[clip.identity]

    def keep_only(self, clips: Sequence[Clip]) -> None:
        with self._lock:
            # The others close when the last mixer that is reading them lets go.
            wanted = {clip.identity for clip in clips}
            self._sounds = {key: sound for key, sound in self._sounds.items() if key in wanted}

    def close(self) -> None:
        self.keep_only([])


class _Voice(NamedTuple):
    clip: Clip
    playback: Playback
    clock: int | None  # None for the backdrop, which runs on the scene's time
    volume: float


class Mixer:
    """Use it from one thread. Objects that show one clip in step sound as one, at their loudest."""

    def __init__(self, project: Project, sounds: SoundLibrary) -> None:
        # It holds what it has heard, since it goes on playing while its successor is prepared.
        self._sound = cache(sounds.get)
        self._director = Director(project)
        voices: dict[Hashable, _Voice] = {}
        for item, clock in zip(project.items, self._director.clock_of, strict=True):
            spec, playback = item.spec, item.playback()
            if playback and item.asset and item.asset.clip.audio and not (spec.mute or item.helper):
                key = item.asset.clip.identity, playback.key, clock
                volume = max(spec.volume, voices[key].volume if key in voices else 0)
                voices[key] = _Voice(item.asset.clip, playback, clock, volume)
        background = project.scene.background
        if (footage := project.footage) and footage.clip.audio and not background.mute:
            voices[None] = _Voice(
                footage.clip, Playback(footage.clip.times), None, background.volume
            )
        self._voices = [voice for voice in voices.values() if voice.volume]
        self.clips = [voice.clip for voice in self._voices]
        self.has_sound = bool(self._voices)

    def prepare(self) -> None:
        """Decodes every sound now, so that `mix` never has to."""
        for clip in self.clips:
            self._sound(clip)

    def mix(self, start: float, count: int, events: Sequence[Event]) -> Samples:
        """`count` samples from scene time `start`."""
        mixed = silence(count)
        for begin, end, cues in self._director.spans(start, start + count / RATE, events):
            part = mixed[round((begin - start) * RATE) : round((end - start) * RATE)]
            for voice in self._voices:
                if voice.clock is None:
                    self._add(voice, begin, part)
                elif cues.running[voice.clock] and cues.showing[voice.clock]:
                    self._add(voice, cues.elapsed[voice.clock], part)
        return np.clip(mixed, -1, 1)

    def _add(self, voice: _Voice, elapsed: float, into: Samples) -> None:
        playback, sound = voice.playback, self._sound(voice.clip)
        done = max(math.ceil((playback.delay - elapsed) * RATE - 0.01), 0)
        while done < len(into):
            _, time = playback.locate(elapsed + done / RATE)
            if time >= playback.end:
                return
            count = min(
                max(math.ceil((playback.end - time) / playback.speed * RATE - 0.01), 1),
                len(into) - done,
            )
            into[done : done + count] += voice.volume * sound.play(time, count, playback.speed)
            done += count


class Cursor:
    """Keeps live sound continuous while the clock that it follows jitters."""

    def __init__(self) -> None:
        self._time: float | None = None
        self._drift = 0.0

    def stop(self) -> None:
        self._time = None

    def advance(self, wanted: float, count: int) -> float:
        """Where the next `count` samples start, given where the clock says that they should."""
        error = math.inf if self._time is None else wanted - self._time
        self._drift += 0.1 * (min(max(error, -1), 1) - self._drift)
        if self._time is None or abs(error) > 0.08 or abs(self._drift) > 0.015:
            self._time, self._drift = wanted, 0.0
        start, self._time = self._time, self._time + count / RATE
        return start
