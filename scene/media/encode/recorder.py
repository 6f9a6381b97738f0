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

# Given a time on the perf_counter clock, so many samples from then on.
Listen = Callable[[float, int], Samples]

_FRAGMENTED = {"movflags": "hybrid_fragmented+frag_keyframe", "flush_packets": "1"}
_QUEUE_LENGTH = 4


def claim_recording(path: Path) -> None:
    """Creates the file, and refuses to replace one."""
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
    """When drawing is slow, each picture is held for as long as it was on screen."""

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
        """Why the recording stopped. What came before has been made playable."""
        if not self._failure and (error := self._jobs.worker.failure):
            if self._encoder:
                self._encoder.abandon()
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
        return int(self.seconds * self._fps) >= self._next and not self._jobs.is_full

    def add(self, picture: Drawn, drawn_at: float, listen: Listen) -> None:
        self._started = self._started or drawn_at
        number = max(round((drawn_at - self._started) * self._fps), self._next)
        self._next = number + 1
        self._unless_failed(lambda: self._jobs.put((number, picture, listen)))

    def close(self) -> None:
        end = max(round(self.seconds * self._fps), self._next)
        self._unless_failed(lambda: self._jobs.put((end, None, lambda _at, count: silence(count))))
        self._unless_failed(self._jobs.finish)
        self._jobs.close()
        if not self._next:
            self.path.unlink(missing_ok=True)

    def _unless_failed(self, step: Callable[[], None]) -> None:
        """A recording that fails must not end the session, so `failure` tells of it."""
        try:
            step()
        except Exception:
            if not self.failure:
                raise

    def _encode(self, jobs: Iterator[tuple[int, Drawn | None, Listen]]) -> None:
        keyframes = str(max(round(self._fps / 2), 1))
        recipe = h264(preset="ultrafast", tune="zerolatency", crf="19", g=keyframes)
        container = self.path.suffix.lower()[1:]
        recipe = replace(recipe, container=container, container_options=_FRAGMENTED)
        last, picture, listen = next(jobs)
        if picture is None or self._started is None:
            return
        size, heard = even(self.size), 0
        encoder = self._encoder = Encoder(self.path, recipe, size, self._fps, sound=self._sound)
        while picture is not None:
            frame = encoder.converted(to_frame(picture, size))
            number, picture, later = next(jobs)
            # An encoder that cannot keep up writes one long frame instead of repeats.
            stamps = [last] if self._jobs.is_full else range(last, number)
            for stamp in stamps:
                encoder.add_picture(frame, stamp, number - last if len(stamps) == 1 else 1)
            until = round(number / self._fps * RATE)
            encoder.add_sound(listen(self._started + heard / RATE, until - heard))
            heard, last, listen = until, number, later
        encoder.finish()


def _keep_whole_fragments(path: Path) -> bool:
    """Players refuse a file whose last fragment is cut short. False if none was whole."""
    with path.open("r+b") as file:
        size = path.stat().st_size
        boxes = [box for box in top_level_boxes(file) if box.end <= size]
        has_pictures = any(box.kind == b"mdat" for box in boxes)
        file.truncate(max(box.end for box in boxes if box.kind != b"moof") if has_pictures else 0)
    if not has_pictures:
        path.unlink()
    return has_pictures
