"""Records live pictures at real-time pace, in a form that survives being killed."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import av

from scene.media.audio.sound import RATE, Samples, silence
from scene.media.decode.file_boxes import top_level_boxes
from scene.model.errors import FileError, MachineError
from scene.system.threads.worker import JobQueue

from .encoder import Encoder, h264
from .writer import Drawn, even, to_frame

# A sound source takes a time on the perf_counter clock and a count, and returns those samples.
SoundSource = Callable[[float, int], Samples]

_FRAGMENTED = {"movflags": "hybrid_fragmented+frag_keyframe", "flush_packets": "1"}
_QUEUE_LENGTH = 4


def claim_recording(path: Path) -> None:
    """Creates the recording's empty file, and refuses to replace one that exists."""
    if path.suffix.lower() not in (".mp4", ".mov"):
        raise FileError(path, "a recording is H.264; end the name in .mp4 or .mov")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(exist_ok=False)
    except FileExistsError as error:
        raise FileError(
            path, "this exists, and a recording never replaces a file; choose another name"
        ) from error
    except OSError as error:
        raise FileError(
            path, f"cannot be written ({error.strerror}); choose another place"
        ) from error


class Recorder:
    """Encodes live pictures and sound on a worker.

    When drawing is slow, each picture is held for as long as it was on screen.
    """

    def __init__(self, path: Path, size: tuple[int, int], fps: float, *, sound: bool) -> None:
        self.path = path
        self.size = size
        self._fps = fps
        self._sound = sound
        self._started: float | None = None
        self._next = 0
        self._encoder: Encoder | None = None
        self._failure: MachineError | None = None
        self._jobs = JobQueue("record", self._encode, _QUEUE_LENGTH)

    @property
    def failure(self) -> MachineError | None:
        """The reason why the recording stopped, if it did. What came before is made playable."""
        if not self._failure and (error := self._jobs.worker.failure):
            if self._encoder:
                self._encoder.close()
            kept = "Nothing was recorded."
            with suppress(OSError):
                if _keep_whole_fragments(self.path):
                    kept = f"{self.path} has what came before."
            reason = error.strerror if isinstance(error, OSError | av.FFmpegError) else repr(error)
            self._failure = MachineError(f"The recording stopped ({reason}). {kept}")
        return self._failure

    @property
    def seconds(self) -> float:
        return 0 if self._started is None else time.perf_counter() - self._started

    def wants_picture(self) -> bool:
        """Tells whether the next frame is due, and the encoder has room for it."""
        return int(self.seconds * self._fps) >= self._next and not self._jobs.is_full

    def add(self, picture: Drawn, drawn_at: float, sound: SoundSource) -> None:
        """Queues a picture. `drawn_at` is on the perf_counter clock."""
        self._started = self._started or drawn_at
        number = max(round((drawn_at - self._started) * self._fps), self._next)
        self._next = number + 1
        self._unless_failed(lambda: self._jobs.put((number, picture, sound)))

    def close(self) -> None:
        end = max(round(self.seconds * self._fps), self._next)
        self._unless_failed(lambda: self._jobs.put((end, None, lambda _at, count: silence(count))))
        self._unless_failed(self._jobs.finish)
        self._jobs.close()
        if not self._next:
            self.path.unlink(missing_ok=True)

    def _unless_failed(self, step: Callable[[], None]) -> None:
        """Runs a step, and leaves the worker's error to `failure` so that the session goes on."""
        try:
            step()
        except Exception:
            if not self.failure:
                raise

    def _encode(self, jobs: Iterator[tuple[int, Drawn | None, SoundSource]]) -> None:
        keyframes = str(max(round(self._fps / 2), 1))
        config = h264(preset="ultrafast", tune="zerolatency", crf="19", g=keyframes)
        container = self.path.suffix.lower()[1:]
        config = replace(config, container=container, container_options=_FRAGMENTED)
        last, picture, sound = next(jobs)
        if picture is None or self._started is None:
            return
        size, written = even(self.size), 0
        encoder = self._encoder = Encoder(self.path, config, size, self._fps, sound=self._sound)
        while picture is not None:
            frame = encoder.converted(to_frame(picture, size))
            number, picture, next_sound = next(jobs)
            # An encoder that cannot keep up writes one long frame instead of repeats.
            numbers = [last] if self._jobs.is_full else range(last, number)
            for pts in numbers:
                encoder.add_picture(frame, pts, number - last if len(numbers) == 1 else 1)
            until = round(number / self._fps * RATE)
            encoder.add_sound(sound(self._started + written / RATE, until - written))
            written, last, sound = until, number, next_sound
        encoder.finish()


def _keep_whole_fragments(path: Path) -> bool:
    """Truncates the file after its last whole fragment, since players refuse a partial one.

    If no fragment is whole, this deletes the file and returns False.
    """
    with path.open("r+b") as file:
        size = path.stat().st_size
        boxes = [box for box in top_level_boxes(file) if box.end <= size]
        has_pictures = any(box.kind == b"mdat" for box in boxes)
        file.truncate(max(box.end for box in boxes if box.kind != b"moof") if has_pictures else 0)
    if not has_pictures:
        path.unlink()
    return has_pictures
