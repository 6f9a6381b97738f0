"""Opens and reads a clip of any kind."""

import os
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from scene.media.pictures import stills
from scene.model.errors import DamagedError, FileError
from scene.model.source.paths import sequence_files
from scene.model.video.clip import Clip, MattePlane, Picture
from scene.system.files import sharing

from .containers import MATROSKA_MAGIC, is_mp4, read_head, refuse_changed
from .file_boxes import is_truncated
from .video import open_video, read_video

DEFAULT_SEQUENCE_FPS = 30.0
# Windows checks the file only this often, because even a `stat` can make another program's rename
# fail there. That is safe, since a `ReopeningFile` never mixes two versions.
_FRAMES_PER_CHECK = 15


def open_clip(path: Path, fps: float | None = None) -> Clip:
    """Opens a video, still or numbered sequence, going by the file's content and not its name.

    `fps` is the rate of a numbered sequence.
    """
    if frames := sequence_files(path):
        return stills.open_sequence(path, frames, fps or DEFAULT_SEQUENCE_FPS)
    head = read_head(path)
    # Pillow is not asked about videos, since it would load all of its plugins only to refuse them.
    if head.startswith(MATROSKA_MAGIC) or (is_mp4(head) and not stills.is_heif(head)):
        return open_video(path)
    may_move = head[8:12] in (b"WEBP", b"avif", b"avis") or head.startswith((b"GIF8", b"\x89PNG"))
    if may_move and is_truncated(path):
        raise DamagedError(path, "the file is cut short")
    with suppress(stills.NotAPictureError):
        if picture := stills.open_picture(path):
            return picture
    return open_video(path)


def with_matte(clip: Clip, matte: Clip) -> Clip:
    """Returns `clip` with the brightness of `matte` as its alpha."""
    if abs(matte.width * clip.height / (matte.height * clip.width) - 1) > 0.03:
        sizes = f"{matte.width}x{matte.height}, not the shape of {clip.width}x{clip.height}"
        raise FileError(matte.path, f"this matte is {sizes}; export both at one size")
    if matte.reader != "still" and matte.times.duration < clip.times.duration - 2 / clip.times.fps:
        raise FileError(
            matte.path, "this matte is shorter than its clip; export both at one length"
        )
    clear, solid = 0, 255
    if encoding := matte.encoding:
        step = 1 << (encoding.depth - 8)
        clear, solid = (0, 256 * step - 1) if encoding.full_range else (16 * step, 235 * step)
    plane = MattePlane(matte.width, matte.height, clear, solid)
    return replace(clip, matte_clip=matte, matte_plane=plane, has_alpha=True)


def decoder_threads(clips: int) -> int:
    """Returns how many threads each decoder may use when this many clips share the cores."""
    return max(min((os.cpu_count() or 1) // max(clips, 1), 4), 1)


def read_pictures(
    clip: Clip, start: int = 0, threads: int = 1, needed_from: Callable[[], int] = int
) -> Generator[tuple[int, Picture]]:
    """Yields numbered pictures to the end, from frame `start` or the keyframe before it.

    Pictures before frame `needed_from()` may be left out.
    """
    _refuse_changed(clip)
    if still := clip.picture:
        pictures = ((index, still) for index in range(1))
    elif generate := clip.generate:
        pictures = ((index, generate(index)) for index in range(start, len(clip.times)))
    elif clip.reader == "sequence":
        pictures = stills.read_sequence(clip, start)
    elif clip.reader == "animation":
        pictures = stills.read_animation(clip)
    else:
        pictures = read_video(clip, start, threads, needed_from)
    pictures = _while_unchanged(clip, pictures)
    return _with_mattes(clip, clip.matte_clip, pictures, threads) if clip.matte_clip else pictures


def first_picture(clip: Clip) -> Picture:
    return picture_at(clip, 0)


def picture_at(clip: Clip, frame: int, threads: int = 1) -> Picture:
    """Decodes one frame. If the clip ends before it, returns the last that decodes."""
    with closing(read_pictures(clip, frame, threads)) as pictures:
        for index, picture in pictures:
            if index >= frame:
                return picture
    return picture


def _refuse_changed(clip: Clip) -> None:
    if clip.reader in ("video", "hevc-layers", "animation"):
        refuse_changed(clip.path, clip.signature)


def _while_unchanged(
    clip: Clip, pictures: Generator[tuple[int, Picture]]
) -> Generator[tuple[int, Picture]]:
    """Passes the pictures on, and raises ChangedError once the clip's file has changed.

    An open decoder reads on into a file that is written over, and may notice nothing.
    """
    with closing(pictures):
        try:
            for count, entry in enumerate(pictures):
                if not sharing.OPEN_FILES_ARE_LOCKED or count % _FRAMES_PER_CHECK == 0:
                    _refuse_changed(clip)
                yield entry
        except DamagedError:
            _refuse_changed(clip)
            raise


def _with_mattes(
    clip: Clip, matte_clip: Clip, colours: Generator[tuple[int, Picture]], threads: int
) -> Generator[tuple[int, Picture]]:
    """Pairs each picture with the frame of the separate matte clip that shows at the same time."""

    def matte_index(index: int) -> int:
        same_length = len(matte_clip.times) == len(clip.times)
        return index if same_length else matte_clip.times.index_at(clip.times.starts[index])

    mattes = None
    held = -1
    with closing(colours):
        for index, picture in colours:
            mattes = mattes or read_pictures(matte_clip, matte_index(index), threads)
            while held < matte_index(index) and (entry := next(mattes, None)):
                held, plane = entry[0], entry[1].planes[0]
                matte = plane if plane.ndim == 2 else np.ascontiguousarray(plane[..., 1])
            yield index, Picture(picture.planes, matte)
