"""Writes a sound alone, as the AAC that every phone plays."""

from contextlib import closing
from pathlib import Path

import av
import numpy as np

from scene.media.audio.sound import RATE, Sound
from scene.model.timing.playback import Playback
from scene.model.video.clip import SoundTrack

from .encoder import sound_frame

_BIT_RATE = 128_000


def write_sound(path: Path, track: SoundTrack, trim: Playback, volume: float) -> None:
    """Writes the track as AAC in an MP4, with the trim, speed and volume baked in."""
    length = round((trim.end - trim.start) / trim.speed * RATE)
    options = {"movflags": "+faststart"}
    with (
        closing(Sound(track)) as sound,
        av.open(f"file:{path.absolute()}", "w", "mp4", options=options) as container,
    ):
        stream = container.add_stream("aac", RATE, {"aac_coder": "fast"}, layout="stereo")
        stream.codec_context.bit_rate = _BIT_RATE
        for done in range(0, length, RATE):
            time = trim.start + done / RATE * trim.speed
            samples = sound.play(time, min(length - done, RATE), trim.speed) * volume
            container.mux(stream.encode(sound_frame(np.clip(samples, -1, 1), done)))
        container.mux(stream.encode(None))
