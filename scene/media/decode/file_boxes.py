"""Reads the outermost structure of a file, which tells exactly whether it was cut short.

Decoders cannot tell: most just end early, with no error.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from scene.system.files.sharing import open_shared

from .containers import MATROSKA_MAGIC, is_mp4

_MAX_BOXES = 200_000


class Box(NamedTuple):
    """A box of an MP4 or MOV file, with its byte offsets."""

    kind: bytes
    start: int  # the offset of the payload, after the header
    end: int


def top_level_boxes(file: BinaryIO) -> Iterator[Box]:
    """Yields the outermost boxes of an MP4 or MOV file. The last may claim to end past the file."""
    size = file.seek(0, os.SEEK_END)
    offset = 0
    for _ in range(_MAX_BOXES):
        if offset + 8 > size:
            return
        file.seek(offset)
        header = file.read(16)
        length, start = int.from_bytes(header[:4]), offset + 8
        if length == 1:
            length, start = int.from_bytes(header[8:]), offset + 16
        end = offset + length if length else size
        if end < start:
            return
        yield Box(header[4:8], start, end)
        offset = end


def is_truncated(path: Path) -> bool:
    """Tells whether an MP4, Matroska, RIFF, GIF or PNG file ends before its structure does."""
    with open_shared(path) as file:
        head = file.read(128)
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 4096, 0))
        tail = file.read()
        if is_mp4(head):
            vital = (b"mdat", b"moov", b"moof")
            return any(box.end > size and box.kind in vital for box in top_level_boxes(file))
    if head.startswith(MATROSKA_MAGIC):
        return _segment_end(head) > size
    if head.startswith(b"RIFF"):
        declared = int.from_bytes(head[4:8], "little")
        return size < declared + 8 and declared != 0xFFFFFFFF
    if head.startswith(b"GIF8"):
        return not tail.rstrip(b"\0\r\n ").endswith(b";")
    return head.startswith(b"\x89PNG") and b"IEND" not in tail


def _segment_end(head: bytes) -> int:
    """Returns where a Matroska file says that it ends, or 0 for a live stream that does not say."""
    start = head.find(b"\x18\x53\x80\x67") + 4
    if start < 4 or start >= len(head) or not head[start]:
        return 0
    width = 9 - head[start].bit_length()
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(head[start : start + width]) & unknown
    return 0 if length == unknown else start + width + length
