"""Records live pictures at real-time pace, in a form that survives being killed."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import av

from scene.media.audio.sound import RATE, Samples, silence
from scene.media.decode.file_boxes import top_level_boxes
from scene.model.errors import FileError, MachineError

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
        self._jobs: queue.Queue[tuple[int, Drawn | None, Listen]] = queue.Queue(_QUEUE_LENGTH)
        self.failure: MachineError | None = None
        self._thread = threading.Thread(target=self._work, name="record", daemon=True)
        self._thread.start()

    @property
    def seconds(self) -> float:
        return 0 if self._started is None else time.perf_counter() - self._started

    def wants_picture(self) -> bool:
        return int(self.seconds * self._fps) >= self._next and not self._jobs.full()

    def add(self, picture: Drawn, drawn_at: float, listen: Listen) -> None:
        self._started = self._started or drawn_at
        number = max(round((drawn_at - self._started) * self._fps), self._next)
        self._next = number + 1
        self._jobs.put((number, picture, listen))

    def close(self) -> None:
        end = max(round(self.seconds * self._fps), self._next)
        self._jobs.put((end, None, lambda _at, count: silence(count)))
        self._thread.join()
        if not self._next:
            self.path.unlink(missing_ok=True)

    def _work(self) -> None:
        keyframes = str(max(round(self._fps / 2), 1))
        recipe = h264(preset="ultrafast", tune="zerolatency", crf="19", g=keyframes)
        container = self.path.suffix.lower()[1:]
        recipe = replace(recipe, container=container, container_options=_FRAGMENTED)
        encoder = held = None
        heard = last = 0
        while True:
            number, picture, listen = self._jobs.get()
            try:
                if held and encoder and self._started and not self.failure:
                    frame, earlier = held
                    # An encoder that cannot keep up writes one long frame instead of repeats.
                    stamps = [last] if self._jobs.full() else range(last, number)
                    for stamp in stamps:
                        encoder.add_picture(frame, stamp, number - last if len(stamps) == 1 else 1)
                    until = round(number / self._fps * RATE)
                    encoder.add_sound(earlier(self._started + heard / RATE, until - heard))
                    heard = until
                    if picture is None:
                        encoder.finish()
                if picture is not None and not self.failure:
                    encoder = encoder or Encoder(
                        self.path, recipe, even(self.size), self._fps, sound=self._sound
                    )
                    held, last = (
                        (encoder.converted(to_frame(picture, even(self.size))), listen),
                        number,
                    )
            except (OSError, av.FFmpegError) as error:
                if encoder:
                    encoder.abandon()
                kept = "Nothing was recorded."
                with suppress(OSError):
                    if _keep_whole_fragments(self.path):
                        kept = f"{self.path} has what came before."
                self.failure = MachineError(f"The recording stopped ({error.strerror}). {kept}")
            if picture is None:
                return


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
