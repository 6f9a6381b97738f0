"""Writes a sound alone, as the AAC that every phone plays."""

from contextlib import closing
from pathlib import Path

import av
import numpy as np

from scene.media.audio.mixer import add_voice
from scene.media.audio.sound import RATE, Sound, silence
from scene.model.item import ItemSound
from scene.model.timing.playback import Playback
from scene.model.video.clip import SoundTrack

from .encoder import sound_frame

# Below this many bits a second, mono sounds better than stereo.
_LEAST_STEREO = 64_000
# A loop's file runs this many seconds into the next pass. The twin is in export/templates/loops.js.
_RUN_ON = 0.2


def write_sound(
    path: Path, track: SoundTrack, playback: Playback, volume: float, bit_rate: int
) -> None:
    """Writes all of the track that is ever played as AAC in an MP4, with speed and volume baked in.

    Decoders disagree by up to 45 ms about where AAC starts and ends. A loop's file therefore runs
    on into its next pass, so that a player can loop over one whole period clear of both ends.
    """
    start = playback.start - playback.lead * playback.speed
    cut = Playback(playback.times, start, playback.end, playback.loop_from, speed=playback.speed)
    voice = ItemSound(track, cut, volume)
    length = round((cut.first_end + (0 if cut.loop_from is None else _RUN_ON)) * RATE)
    options = {"movflags": "+faststart"}
    with (
        closing(Sound(track)) as sound,
        av.open(f"file:{path.absolute()}", "w", "mp4", options=options) as container,
    ):
        stream = container.add_stream("aac", RATE, {"aac_coder": "fast"}, layout="stereo")
        stream.codec_context.bit_rate = bit_rate
        for done in range(0, length, RATE):
            add_voice(voice, sound, done / RATE, samples := silence(min(length - done, RATE)))
            # Two equal channels cost little more than one, whose loudness players disagree on.
            if bit_rate < _LEAST_STEREO:
                samples[:] = samples.mean(axis=1, keepdims=True)
            container.mux(stream.encode(sound_frame(np.clip(samples, -1, 1), done)))
        container.mux(stream.encode(None))
