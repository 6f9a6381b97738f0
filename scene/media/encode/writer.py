"""Takes drawn pictures and writes them out on a thread, in any of `render`'s formats."""

import itertools
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from scene.media.audio.sound import Samples
from scene.model.errors import FileError
from scene.system.files.atomic_write import move_over, staged, staging_folder, uninterrupted
from scene.system.threads.worker import JobQueue

from .encoder import Encoder, config_for

VIDEO_SUFFIXES = (".mp4", ".webm", ".mov", ".gif")
MAX_GIF_FPS = 50
_NUMBER_FIELD = re.compile(r"%0?\d?d|###+")
_QUEUE_LENGTH = 3

Drawn = NDArray[Any]  # premultiplied BGRA, bytes or floats
Write = Callable[[int, Drawn, Samples | None], None]


def is_sequence(output: Path) -> bool:
    """Tells whether the name is a pattern for numbered PNGs, with a field such as %04d or ###."""
    return output.suffix.lower() == ".png" and bool(_NUMBER_FIELD.search(output.name))


def is_single_picture(output: Path) -> bool:
    return output.suffix.lower() == ".png" and not is_sequence(output)


def keeps_alpha(output: Path) -> bool:
    return output.suffix.lower() != ".mp4"


def keeps_sound(output: Path) -> bool:
    return output.suffix.lower() in (".mp4", ".webm", ".mov")


def check_format(output: Path) -> None:
    if output.suffix.lower() not in (*VIDEO_SUFFIXES, ".png"):
        formats = ".mp4, .webm, .mov, .gif, .png or DIR/%04d.png"
        raise FileError(output, f"this format cannot be written; end the name in {formats}")


def output_files(output: Path, count: int) -> Iterator[Path]:
    """Yields the paths that writing `count` frames to `output` creates."""
    for number in range(count if is_sequence(output) else 1):
        yield _numbered(output, number) if is_sequence(output) else output


def stored_size(output: Path, size: tuple[int, int]) -> tuple[int, int]:
    """Returns the frame size in the file.

    H.264 for phones has no odd sizes, so the last row or column is repeated.
    """
    return even(size) if output.suffix.lower() == ".mp4" else size


def even(size: tuple[int, int]) -> tuple[int, int]:
    """Rounds each side up to an even number."""
    return size[0] + size[0] % 2, size[1] + size[1] % 2


def to_rgba(drawn: Drawn, *, alpha: bool) -> NDArray[np.uint8]:
    """Converts a drawn picture to RGBA bytes, which are straight if `alpha` is set."""
    import cv2  # OpenCV takes a while to import.

    return np.asarray(cv2.cvtColor(_bgra(drawn, alpha=alpha), cv2.COLOR_BGRA2RGBA), np.uint8)


def save_png(path: Path, drawn: Drawn, *, alpha: bool) -> None:
    """Writes a drawn picture as a PNG.

    One fixed filter is twice as fast as Pillow's choice among five, and the file is as small.
    """
    import cv2

    pixels: Any = _bgra(drawn, alpha=alpha)
    pixels = pixels if alpha else cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR)
    settings = cv2.IMWRITE_PNG_COMPRESSION, 2, cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_UP
    path.write_bytes(cv2.imencode(".png", pixels, settings)[1].data)


def to_frame(drawn: Drawn, size: tuple[int, int], *, alpha: bool = False) -> av.VideoFrame:
    """Wraps a drawn picture as a BGRA frame, with its edge repeated to fill `size`."""
    # Colour is bled outward, or subsampled chroma would mix the edge with the black beyond it.
    pixels = _bgra(drawn, alpha=alpha, bled=alpha)
    if pixels.shape[1::-1] != size:
        rows, columns = size[1] - pixels.shape[0], size[0] - pixels.shape[1]
        pixels = np.pad(pixels, ((0, rows), (0, columns), (0, 0)), "edge")
    return av.VideoFrame.from_numpy_buffer(pixels, "bgra")


@contextmanager
def open_writer(
    output: Path, size: tuple[int, int], fps: float, *, alpha: bool, sound: bool = False
) -> Iterator[Write]:
    """Gives a function that queues each numbered picture, with its sound, for writing.

    The output appears only if the block succeeds.
    """
    if output.suffix.lower() == ".png":
        threads = min(os.cpu_count() or 1, 6) if is_sequence(output) else 1
        with _png_writer(output, alpha) as write, _on_threads(write, threads) as queued:
            yield queued
        return
    config = config_for(output.suffix.lower(), alpha=alpha)
    size = stored_size(output, size)

    def encode(number: int, drawn: Drawn, samples: Samples | None) -> None:
        encoder.add_picture(to_frame(drawn, size, alpha=alpha), number)
        if samples is not None:
            encoder.add_sound(samples)

    with staged(output) as draft:
        encoder = Encoder(draft, config, size, fps, sound=sound)
        writing = _gif_writer(encoder, alpha) if config.codec == "gif" else nullcontext(encode)
        with closing(encoder):
            with writing as write, _on_threads(write) as queued:
                yield queued
            encoder.finish()


@contextmanager
def _gif_writer(encoder: Encoder, alpha: bool) -> Iterator[Write]:
    from .gif import Quantiser  # OpenCV takes a while to import.

    quantiser, numbers = Quantiser(alpha=alpha), itertools.count()

    def add(frames: list[av.VideoFrame]) -> None:
        for frame in frames:
            encoder.add_picture(frame, next(numbers))

    yield lambda _number, drawn, _sound: add(quantiser.add(_bgra(drawn, alpha=alpha)))
    add(quantiser.flush())


@contextmanager
def _png_writer(output: Path, alpha: bool) -> Iterator[Write]:
    if not is_sequence(output):
        with staged(output) as draft:
            yield lambda _number, drawn, _sound: save_png(draft, drawn, alpha=alpha)
        return
    with staging_folder(output) as folder:
        pattern = folder / output.name
        yield lambda number, drawn, _sound: save_png(_numbered(pattern, number), drawn, alpha=alpha)
        with uninterrupted():
            for draft in sorted(folder.iterdir()):
                move_over(draft, output.parent / draft.name)


@contextmanager
def _on_threads(write: Write, count: int = 1) -> Iterator[Write]:
    """Runs `write` on `count` workers, which take the frames in turn."""

    def work(jobs: Iterator[tuple[int, Drawn, Samples | None]]) -> None:
        for job in jobs:
            write(*job)

    with ExitStack() as stack:
        length = max(_QUEUE_LENGTH // count, 1)
        queues = [
            stack.enter_context(closing(JobQueue("write", work, length))) for _ in range(count)
        ]
        yield lambda *job: queues[job[0] % count].put(job)
        for queue in queues:
            queue.finish()


def _numbered(pattern: Path, number: int) -> Path:
    def filled(field: re.Match[str]) -> str:
        return field[0] % number if "%" in field[0] else str(number).zfill(len(field[0]))

    return pattern.with_name(_NUMBER_FIELD.sub(filled, pattern.name, 1))


def _bgra(drawn: Drawn, *, alpha: bool, bled: bool = False) -> NDArray[np.uint8]:
    if alpha:
        from scene.media.alpha import unpremultiply  # OpenCV takes a while to import.

        straight = unpremultiply.straight_bytes(drawn)
        return unpremultiply.bled_rgba(straight) if bled else straight
    return drawn if drawn.dtype == np.uint8 else (np.minimum(drawn, 1) * 255 + 0.5).astype(np.uint8)
