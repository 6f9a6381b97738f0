"""Decodes a file's sound as stereo samples. A clip's sample 0 is at its first frame."""

import math
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from numpy.typing import NDArray

from scene.media.decode.containers import open_container, refuse_changed
from scene.model.errors import DamagedError, FileError
from scene.model.video.clip import SoundTrack, file_signature

RATE = 48_000
_LONGEST_SECONDS = 3600
Samples = NDArray[np.float32]  # [sample, channel]

_BYTES_PER_SAMPLE = 8
# Timestamps this far from the running count mean a real gap, not rounding.
_GAP = RATE // 100


def silence(count: int) -> Samples:
    return np.zeros((count, 2), np.float32)


class Sound:
    """A track's samples, decoded once into a temporary file so that a long one takes no memory."""

    def __init__(self, track: SoundTrack) -> None:
        refuse_changed(track.path, track.signature)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - closed by the finalizer
        self.close = weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        with _reporting_damage(track.path):
            for start, samples in _decode(track):
                if start + len(samples) > 0:
                    self._file.seek(max(start, 0) * _BYTES_PER_SAMPLE)
                    self._file.write(samples[max(-start, 0) :].tobytes())

    def read(self, start: int, count: int) -> Samples:
        """Returns `count` samples from number `start`, with silence before and after the sound."""
        samples = silence(count)
        skip = min(max(-start, 0), count)
        with self._lock:
            self._file.seek(max(start, 0) * _BYTES_PER_SAMPLE)
            stored = np.frombuffer(self._file.read((count - skip) * _BYTES_PER_SAMPLE), np.float32)
        samples[skip : skip + len(stored) // 2] = stored.reshape(-1, 2)
        return samples

    def play(self, time: float, count: int, speed: float) -> Samples:
        """Returns `count` samples from `time` in seconds. Speed changes the pitch too."""
        if speed == 1 or not count:
            return self.read(round(time * RATE), count)
        places = time * RATE + np.arange(count) * speed
        first = math.floor(places[0])
        samples = self.read(first, math.floor(places[-1]) - first + 2)
        channels = [np.interp(places - first, np.arange(len(samples)), each) for each in samples.T]
        return np.column_stack(channels).astype(np.float32)


def open_sound(path: Path) -> SoundTrack:
    """Opens a sound file, and measures it by decoding it.

    Headers only estimate a length, and a loop needs it to the sample.
    """
    signature, start, length = file_signature(path), None, 0.0
    with _reporting_damage(path), open_container(path, for_sound=True) as container:
        for frame in _frames(container, _default_stream(path, container)):
            start = frame.time or 0.0 if start is None else start
            if (length := length + frame.samples / frame.rate) > _LONGEST_SECONDS:
                raise FileError(
                    path, f"a sound is at most {_LONGEST_SECONDS // 60} minutes; cut it"
                )
    if start is None or length < 0.002:
        raise FileError(path, "no sound in it decodes; export it again as MP3, AAC or WAV")
    return SoundTrack(path, signature, start, length)


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise DamagedError(path, "its sound does not decode") from error


def _default_stream(path: Path, container: InputContainer) -> av.AudioStream:
    if not (streams := [each for each in container.streams.audio if each.codec_context]):
        raise FileError(path, "this file has no sound in it; name an MP3, AAC, WAV, Ogg or FLAC")
    return max(streams, key=lambda each: bool(each.disposition & Disposition.default))


def _frames(container: InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    """Yields the decoded frames. Like players, it skips a bad packet, such as a tag in an MP3."""
    for packet in container.demux(stream):
        with suppress(av.InvalidDataError):
            yield from packet.decode()


def _decode(track: SoundTrack) -> Iterator[tuple[int, Samples]]:
    """Yields each block of samples with the number of its first sample."""
    with open_container(track.path, for_sound=True) as container:
        stream = _default_stream(track.path, container)
        position, shift = None, 0
        for time, samples in _in_stereo(_frames(container, stream)):
            declared = position or 0
            if time is not None:
                declared = round((time - track.start_time) * RATE) + shift
            # The time runs backward where the next part of a joined file begins.
            if position is not None and declared < position - RATE // 2:
                shift, declared = shift + position - declared, position
            if position is None or abs(declared - position) > _GAP:
                position = declared
            if position > (track.duration + 1) * RATE:
                return
            yield position, samples
            position += len(samples)


def _in_stereo(frames: Iterator[av.AudioFrame]) -> Iterator[tuple[float | None, Samples]]:
    """Yields the frames as timed blocks of stereo at `RATE`.

    Broadcasts and joined files change their channels and their rate as they go.
    """
    formats = groupby(
        frames,
        lambda each: (each.layout.nb_channels, each.layout.name, each.format.name, each.rate),
    )
    for (channels, *_), run in formats:
        # FFmpeg would make mono 3 dB quieter than a phone plays it, and with integer samples it
        # would turn surround down by 8 dB to rule out clipping.
        resampler = av.AudioResampler("flt", "mono" if channels == 1 else "stereo", RATE)
        for block in (block for frame in chain(run, [None]) for block in resampler.resample(frame)):
            samples = np.nan_to_num(block.to_ndarray().reshape(block.samples, -1))
            yield block.time, np.broadcast_to(samples, (block.samples, 2)).astype(np.float32)
