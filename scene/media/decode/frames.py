"""Turns PyAV frames into plain arrays that the GPU can take as they are."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from scene.model.video.clip import Clip, FrameTimes, MattePlane, Orientation, Picture
from scene.model.video.colour import BT2020, SRGB, TAGGED_PRIMARIES, TAGGED_TRANSFERS, Encoding

_PLANAR = re.compile(r"(yuv[aj]?4[0-4][0-4]p|gray)((9|10|12|14|16)le)?")
# FFmpeg's codes, from ITU-T H.273.
_MATRICES = {1: "bt709", 4: "bt601", 5: "bt601", 6: "bt601", 7: "bt709", 9: "bt2020", 10: "bt2020"}
_LIMITED, _FULL = 1, 2


def clip_from_frame(frame: av.VideoFrame, path: Path, codec: str) -> Clip:
    """Returns the record of a clip that starts with `frame`, with no timing yet."""
    source = frame.format
    working = av.VideoFormat(_working_format(source), frame.width, frame.height)
    has_alpha = source.has_palette or any(part.is_alpha for part in source.components)
    times = FrameTimes.regular(1, 1)
    clip = Clip(path, "video", codec, source.name, frame.width, frame.height, times)
    transfer = TAGGED_TRANSFERS.get(frame.color_trc)
    primaries = TAGGED_PRIMARIES.get(frame.color_primaries, BT2020 if transfer else SRGB)
    clip = replace(clip, has_alpha=has_alpha, orientation=_orientation(frame), primaries=primaries)
    if working.is_rgb:
        return clip
    depth = working.components[0].bits
    is_grey = working.name.startswith("gray")
    full = frame.color_range == _FULL or (is_grey and frame.color_range != _LIMITED)
    # Players take untagged HD for BT.709, and anything smaller for BT.601.
    guess = "bt709" if frame.width >= 1280 or frame.height > 576 else "bt601"
    guess = "bt2020" if transfer else "bt601" if codec in ("mjpeg", "rawvideo", "vp8") else guess
    encoding = Encoding(
        _MATRICES.get(frame.colorspace, guess),
        full or "yuvj" in working.name,
        depth,
        transfer or "sdr",
        guessed=frame.colorspace not in _MATRICES,
    )
    step = (2, 2) if is_grey else (64 // working.chroma_width(64), 64 // working.chroma_height(64))
    matte = MattePlane(frame.width, frame.height, 0, (1 << depth) - 1) if has_alpha else None
    return replace(clip, encoding=encoding, chroma_step=step, matte_plane=matte)


class FrameConverter:
    """Gives every frame of a clip the size and format of its first, usually without a copy."""

    def __init__(self, clip: Clip) -> None:
        self._clip = clip
        self._format = _working_format(av.VideoFormat(clip.pixel_format))
        self._reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> Picture:
        clip = self._clip
        wanted = clip.width, clip.height, self._format
        if (frame.width, frame.height, frame.format.name) != wanted:
            frame = self._reformatter.reformat(frame, *wanted)
        if clip.encoding is None:
            rows = plane_array(frame.planes[0], 8)
            if rows.shape[1] % 4:
                rows = np.ascontiguousarray(rows[:, : clip.width * 4])
            return Picture((rows.reshape(clip.height, -1, 4),))
        planes = [plane_array(plane, clip.encoding.depth) for plane in frame.planes]
        if len(planes) == 1:
            shape = ((clip.height + 1) // 2, (clip.width + 1) // 2)
            planes += [np.full(shape, 1 << (clip.encoding.depth - 1), planes[0].dtype)] * 2
        return Picture(tuple(planes[:3]), planes[3] if len(planes) > 3 else None)


def plane_array(plane: VideoPlane, depth: int) -> NDArray[Any]:
    """Returns a view of the plane, padding included, that keeps its frame alive."""
    values = np.frombuffer(memoryview(plane), np.uint8 if depth <= 8 else np.uint16)
    return values.reshape(plane.height, -1)


def _working_format(source: av.VideoFormat) -> str:
    """Returns the nearest pixel format that the shaders read: planar YUV, grey or RGBA."""
    if _PLANAR.fullmatch(source.name):
        return source.name
    if source.is_rgb or source.has_palette or len(source.components) != 3:
        return "rgba"
    subsampling = "420" if source.chroma_height(64) < 64 else "422"
    return f"yuv{subsampling}p" + ("10le" if source.components[0].bits > 8 else "")


def _orientation(frame: av.VideoFrame) -> Orientation:
    # Reading side data ties the frame into a reference cycle, so only first frames come here.
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return Orientation()
    a, b, _, c, d = (int(value) for value in np.frombuffer(bytes(matrix), np.int32)[:5])
    if abs(b) > abs(a):
        return Orientation(transpose=True, flip_x=c < 0, flip_y=b < 0)
    return Orientation(flip_x=a < 0, flip_y=d < 0)
