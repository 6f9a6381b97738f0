"""Decodes a file's sound as stereo samples. A clip's sample 0 is at its first frame."""

import math
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from scene.media.decode.containers import refuse_changed
from scene.media.decode.sound_streams import read_sound
from scene.model.errors import DamagedError, FileError
from scene.model.video.clip import SoundTrack, file_signature

from .padding import is_lossy, measure
from .prediction import HISTORY, continued

RATE = 48_000
_LONGEST_SECONDS = 3600
Samples = NDArray[np.float32]  # [sample, channel]

_BYTES_PER_SAMPLE = 8
# Timestamps this many seconds from the running count mean a real gap, not rounding.
_GAP = 0.01
# No common encoder delays its sound by more seconds than this.
_LONGEST_DELAY = 0.07
# Reading between two samples takes this many on each side.
_TAPS = 16
# A sound is continued by this many seconds, which covers the resampler's reach at any usual rate.
_MARGIN = 0.003


def silence(count: int) -> Samples:
    return np.zeros((count, 2), np.float32)


class _SampleFile:
    """Samples in a temporary file, so that a long sound takes no memory. It starts at -1 s."""

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self.end = -rate  # the number after the last sample that has been written
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - closed by the finalizer
        self.close = weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()

    def write(self, start: int, samples: NDArray[np.number]) -> None:
        skip = max(-self.rate - start, 0)
        self._file.seek((start + skip + self.rate) * _BYTES_PER_SAMPLE)
        self._file.write(samples[skip:].astype(np.float32).tobytes())
        self.end = max(self.end, start + len(samples))

    def read(self, start: int, count: int) -> Samples:
        """Returns `count` samples from number `start`, with silence where none were written."""
        samples = silence(count)
        skip = min(max(-self.rate - start, 0), count)
        with self._lock:
            self._file.seek(max(start + self.rate, 0) * _BYTES_PER_SAMPLE)
            stored = np.frombuffer(self._file.read((count - skip) * _BYTES_PER_SAMPLE), np.float32)
        samples[skip : skip + len(stored) // 2] = stored.reshape(-1, 2)
        return samples


class Sound:
    """A track's samples at `RATE`, decoded once."""

    def __init__(self, track: SoundTrack) -> None:
        refuse_changed(track.path, track.signature)
        with _reporting_damage(track.path):
            samples = _decode(track)
            samples = samples if samples.rate == RATE else _resampled(samples)
        self.read, self.close = samples.read, samples.close

    def play(self, time: float, count: int, speed: float) -> Samples:
        """Returns `count` samples from `time` in seconds. Speed changes the pitch too."""
        start, read = time * RATE, self.read
        first = math.floor(start)
        if not count or (speed == 1 and abs(start - round(start)) < 0.01):
            return read(round(start), count)
        if speed == 1:
            # A loop's period is seldom a whole number of samples, and rounding would click.
            offsets = np.arange(_TAPS, -_TAPS, -1) - (start - first)
            kernel = np.sinc(offsets) * np.cos(offsets * np.pi / (2 * _TAPS)) ** 2
            samples = read(first - _TAPS + 1, count + 2 * _TAPS - 1)
            channels = [np.convolve(each, kernel, "valid") for each in samples.T]
        else:
            places = start - first + np.arange(count) * speed
            samples = read(first, math.floor(places[-1]) + 2)
            channels = [np.interp(places, np.arange(len(samples)), each) for each in samples.T]
        return np.column_stack(channels).astype(np.float32)


def open_sound(path: Path) -> SoundTrack:
    """Opens a sound file, and measures it by decoding it.

    Headers only estimate a length, and a loop needs it to the sample.
    """
    signature = file_signature(path)
    with _reporting_damage(path), closing(read_sound(path)) as packets:
        start, length = measure(packets, _LONGEST_SECONDS)
    if length > _LONGEST_SECONDS:
        raise FileError(path, f"a sound is at most {_LONGEST_SECONDS // 60} minutes; cut it")
    if length < 0.002:
        raise FileError(path, "no sound in it decodes; export it again as MP3, AAC or WAV")
    return SoundTrack(path, signature, start, length)


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise DamagedError(path, "its sound does not decode") from error


def _decode(track: SoundTrack) -> _SampleFile:
    """Returns a track at its own rate, continued past both ends."""
    with closing(read_sound(track.path)) as packets:
        packet, opening = next(each for each in packets if each[1])
        blurred = _TAPS * is_lossy(packet.stream.codec_context.codec)
        stored = _SampleFile(rate := opening[0].rate)
        origin = _origin(track, opening[0].time or 0.0)
        first = round(((opening[0].time or 0.0) - origin) * rate)
        position, shift, end = first, 0, math.floor(track.duration * rate + 0.01)
        frames = chain(opening, (frame for _, decoded in packets for frame in decoded))
        for time, samples in _in_stereo(frames, rate):
            declared = position if time is None else round((time - origin) * rate) + shift
            # The time runs backward where the next part of a joined file begins.
            if declared < position - rate // 2:
                shift, declared = shift + position - declared, position
            if abs(declared - position) > _GAP * rate:
                position = declared
            if position >= end:
                break
            stored.write(position, samples)
            position += len(samples)
    _continue_past(stored, max(first, 0), min(stored.end, end), blurred)
    return stored


def _origin(track: SoundTrack, first_time: float) -> float:
    """Returns the timestamp of sample 0, given that of the first decoded sample.

    Muxers round times to milliseconds, and some shift the picture by the sound's delay twice.
    Either would leave a gap in each pass of a short clip whose sound is as long as its picture.
    """
    if not 0 < abs(first_time - track.start_time) < _LONGEST_DELAY or track.duration > 60:
        return track.start_time
    with closing(read_sound(track.path)) as packets:
        start, length = measure(packets, track.duration + 1)
    slack = _LONGEST_DELAY if abs(length - track.duration) < 0.002 else 0.001
    return start if abs(start - track.start_time) < slack else track.start_time


def _continue_past(stored: _SampleFile, start: int, end: int, blurred: int) -> None:
    """Continues the sound a little before `start` and after `end`.

    Resampling reads on both sides of a sample, so silence there would dent every loop point. So would
    the `blurred` samples at each end, which a lossy encoder mixed with its padding.
    """
    if (known := min(end - start, HISTORY)) > 2 * blurred:
        count = max(round(_MARGIN * stored.rate), 4 * _TAPS)
        before, after = (
            np.column_stack([continued(channel, count, blurred) for channel in samples.T])
            for samples in (stored.read(start, known)[::-1], stored.read(end - known, known))
        )
        stored.write(start - count, before[::-1])
        stored.write(end - blurred, after)


def _resampler(layout: str, rate: int) -> av.AudioResampler:
    # Left to itself, each would hold an idle thread for every core until it is collected.
    return av.AudioResampler("flt", layout, rate, threads=1)


def _resampled(source: _SampleFile) -> _SampleFile:
    """Returns the samples at `RATE`, and closes the source."""
    result, resampler = _SampleFile(RATE), _resampler("stereo", RATE)
    with closing(source):
        for start in range(-source.rate, source.end + 4 * _TAPS, source.rate):
            samples = source.read(start, source.rate).reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(samples, "flt", "stereo")
            frame.sample_rate = source.rate
            for block in resampler.resample(frame):
                result.write(result.end, block.to_ndarray().reshape(-1, 2))
    return result


def _in_stereo(
    frames: Iterator[av.AudioFrame], rate: int
) -> Iterator[tuple[float | None, Samples]]:
    """Yields the frames as timed blocks of stereo at `rate`.

    Broadcasts and joined files change their channels and their rate as they go.
    """
    formats = groupby(
        frames,
        lambda each: (each.layout.nb_channels, each.layout.name, each.format.name, each.rate),
    )
    for (channels, *_), run in formats:
        # FFmpeg would make mono 3 dB quieter than a phone plays it, and with integer samples it
        # would turn surround down by 8 dB to rule out clipping.
        resampler = _resampler("mono" if channels == 1 else "stereo", rate)
        for block in (block for frame in chain(run, [None]) for block in resampler.resample(frame)):
            samples: Samples = np.asarray(block.to_ndarray(), np.float32).reshape(block.samples, -1)
            samples = samples if np.isfinite(samples).all() else np.nan_to_num(samples)
            yield block.time, samples if channels > 1 else samples.repeat(2, axis=1)
