"""Four chords on a soft bell, as one seamless loop."""

from pathlib import Path

import av
import numpy as np

from .encode import SAMPLE_RATE
from .paint import TAU

_SECONDS = 8
# Semitones from the A above middle C.
_CHORDS = ((-9, -2, 3, 7), (-12, -5, 0, 3), (-16, -9, -4, 0), (-14, -7, -2, 5))
_PATTERN = (0, 1, 2, 3, 2, 3, 1, 2)


def write_music(path: Path) -> None:
    count, age = _SECONDS * SAMPLE_RATE, np.arange(3 * SAMPLE_RATE) / SAMPLE_RATE
    notes = [chord[step] for chord in _CHORDS for step in _PATTERN]
    sound = np.zeros(count)
    for number, note in enumerate(notes):
        phase = TAU * 440 * 2 ** (note / 12) * age
        bell = np.sin(phase + np.exp(-5 * age) * np.sin(2 * phase))
        # What rings past the end arrives at the start.
        places = (number * count // len(notes) + np.arange(len(age))) % count
        sound[places] += bell * np.exp(-2.5 * age) * np.minimum(age / 0.008, 1)
    samples = (0.5 * sound / np.abs(sound).max())[None].astype(np.float32)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mp3", SAMPLE_RATE, layout="mono")
        stream.bit_rate = 64_000
        frame = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, 0
        container.mux(stream.encode(frame) + stream.encode(None))
