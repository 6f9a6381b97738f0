"""Mixes the sound of a scene. Like the picture, it is worked out from the time alone."""

import math
import threading
from collections.abc import Callable, Hashable, Sequence
from functools import cache

import numpy as np

from scene.model.item import ItemSound
from scene.model.project import Project
from scene.model.timing.director import Director
from scene.model.timing.events import Event
from scene.model.video.clip import SoundTrack
from scene.system.log import log

from .sound import RATE, Samples, Sound, silence


class SoundLibrary:
    """Decodes each track once, when it is first heard."""

    def __init__(self) -> None:
        self._sounds: dict[SoundTrack, Sound] = {}
        self._lock = threading.Lock()

    def get(self, track: SoundTrack) -> Sound:
        with self._lock:
            is_known = track in self._sounds
            log.info("cache %s: the sound of %s", "hit" if is_known else "miss", track.path)
            if not is_known:
                self._sounds[track] = Sound(track)
            return self._sounds[track]

    def if_decoded(self, track: SoundTrack) -> Sound | None:
        """Returns a sound without ever waiting, as the sound driver's thread must."""
        return self._sounds.get(track)

    def keep_only(self, tracks: Sequence[SoundTrack]) -> None:
        with self._lock:
            # A dropped sound closes when the last mixer that is reading it lets go.
            self._sounds = {key: sound for key, sound in self._sounds.items() if key in tracks}

    def close(self) -> None:
        self.keep_only([])


class Mixer:
    """Mixes one project's sounds, and must be used from one thread.

    Objects that show one clip in step sound as one, at the loudest of their volumes.
    Unless it `waits`, a sound that is not decoded yet is left out, and noted in `awaited`.
    """

    def __init__(self, project: Project, sounds: SoundLibrary, *, waits: bool = True) -> None:
        self.awaited: set[SoundTrack] = set()
        self._sound: Callable[[SoundTrack], Sound | None] = sounds.if_decoded
        if waits:
            self._sound = cache(sounds.get)
        self._director = Director(project)
        heard = [item.sound for item in project.items] + [project.backdrop_sound]
        # The backdrop has no clock: it runs on the scene's time.
        clocks = [*self._director.clock_of, None]
        voices: dict[Hashable, tuple[ItemSound, int | None]] = {}
        for sound, clock in zip(heard, clocks, strict=True):
            key = sound and (
                sound.track,
                sound.playback.key,
                sound.fade_in,
                sound.fade_out,
                sound.until,
                clock,
            )
            loudest = voices[key][0].volume if key in voices else 0
            if sound and sound.volume > loudest:
                voices[key] = sound, clock
        self._voices = list(voices.values())
        self.tracks = [sound.track for sound, _ in self._voices]
        self.has_sound = bool(self._voices)

    def mix(self, start: float, count: int, events: Sequence[Event]) -> Samples:
        """Returns `count` samples from scene time `start`."""
        mixed = silence(count)
        for begin, end, clock_states in self._director.spans(start, start + count / RATE, events):
            first = round((begin - start) * RATE)
            part = mixed[first : round((end - start) * RATE)]
            # An event falls between two samples.
            later = start + first / RATE - begin
            for voice, clock in self._voices:
                if clock is None or (clock_states.running[clock] and clock_states.showing[clock]):
                    elapsed = begin if clock is None else clock_states.elapsed[clock]
                    if sound := self._sound(voice.track):
                        add_voice(voice, sound, elapsed + later, part)
                    else:
                        self.awaited.add(voice.track)
        return np.clip(mixed, -1, 1)


def add_voice(voice: ItemSound, sound: Sound, elapsed: float, into: Samples) -> None:
    """Adds one voice to `into`, from the moment when its clock reads `elapsed`."""
    playback = voice.playback
    if voice.until < math.inf:
        into = into[: max(math.ceil((voice.until - elapsed) * RATE - 0.01), 0)]
    done = max(math.ceil((playback.delay - elapsed) * RATE - 0.01), 0)
    while done < len(into):
        _, time = playback.locate(elapsed + done / RATE)
        if time >= playback.end:
            return
        until_end = math.ceil((playback.end - time) / playback.speed * RATE - 0.01)
        count = min(max(until_end, 1), len(into) - done)
        samples = voice.volume * sound.play(time, count, playback.speed)
        if voice.fade_in or voice.fade_out:
            samples *= voice.fading(elapsed + done / RATE, np.arange(count) / RATE)[:, None]
        into[done : done + count] += samples
        done += count


class DriftCorrector:
    """Keeps live sound continuous while the clock that it follows jitters."""

    def __init__(self) -> None:
        self._time: float | None = None
        self._drift = 0.0

    def stop(self) -> None:
        self._time = None

    def advance(self, wanted: float, count: int) -> float:
        """Returns the scene time at which the next `count` samples start.

        They follow on from the last ones, unless that strays too far from `wanted`, the clock's
        time.
        """
        error = math.inf if self._time is None else wanted - self._time
        self._drift += 0.1 * (min(max(error, -1), 1) - self._drift)
        if self._time is None or abs(error) > 0.08 or abs(self._drift) > 0.015:
            self._time, self._drift = round(wanted * RATE) / RATE, 0.0
        start, self._time = self._time, self._time + count / RATE
        return start
