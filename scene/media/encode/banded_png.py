"""Writes an opaque PNG band by band. Pillow, OpenCV and FFmpeg all want the whole picture at once."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scene.system.atomic_write import staged
from scene.system.worker import JobQueue

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_RGB, _FROM_ABOVE = 2, 2  # the colour type, and each row's filter

Band = NDArray[np.uint8]  # BGRA


def save_bands(output: Path, size: tuple[int, int], bands: Iterator[Band]) -> None:
    """Each band is compressed on a thread, while the next is made."""

    def write(taken: Iterator[Band]) -> None:
        with draft.open("wb") as file:
            file.writelines(_parts(size, taken))

    with staged(output) as draft, closing(JobQueue("write", write, 1)) as queue:
        for band in bands:
            queue.put(band)
        queue.finish()


def _parts(size: tuple[int, int], bands: Iterator[Band]) -> Iterator[bytes]:
    yield _SIGNATURE + _chunk(b"IHDR", struct.pack(">IIBBxxx", *size, 8, _RGB))
    deflate, above = zlib.compressobj(2), np.zeros((1, 3 * size[0]), np.uint8)
    for band in bands:
        rows = np.dstack([band[..., channel] for channel in (2, 1, 0)]).reshape(len(band), -1)
        filtered = np.insert(np.diff(rows, axis=0, prepend=above), 0, _FROM_ABOVE, axis=1)
        yield _chunk(b"IDAT", deflate.compress(filtered.data))
        above = rows[-1:]
    yield _chunk(b"IDAT", deflate.flush()) + _chunk(b"IEND", b"")


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
