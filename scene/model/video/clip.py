"""The records of an opened clip or still, and of one decoded picture."""

import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from scene.model.source.versions import file_version

from .colour import SRGB, Encoding, Primaries

# This absorbs float rounding in n / fps, and is far below any real timestamp's resolution.
TIME_EPSILON = 1e-7
MAX_PICTURE_SIDE = 16_384
_DATE_SHIFT = 64


@dataclass(frozen=True)
class FrameTimes:
    """The timing of a clip: when each frame starts, in seconds from the first, and when the last ends."""

    starts: Sequence[float]
    duration: float
    fps: float

    def __len__(self) -> int:
        return len(self.starts)

    def index_at(self, time: float) -> int:
        """Returns the last frame that starts at or before `time`."""
        return max(bisect.bisect_right(self.starts, time + TIME_EPSILON) - 1, 0)

    @classmethod
    def regular(cls, count: int, fps: float) -> "FrameTimes":
        return cls([index / fps for index in range(count)], count / fps, fps)


@dataclass(frozen=True)
class Orientation:
    """How the stored picture is turned for display: transposed first, then flipped."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    def mirrored(self) -> "Orientation":
        return Orientation(self.transpose, not self.flip_x, self.flip_y)

    def undone(self) -> "Orientation":
        """Returns the orientation that turns a displayed picture back to the stored one."""
        return Orientation(True, self.flip_y, self.flip_x) if self.transpose else self

    def to_stored(self, u: float, v: float) -> tuple[float, float]:
        """Converts a place in the displayed picture to one in the stored picture, both from 0 to 1."""
        u, v = 1 - u if self.flip_x else u, 1 - v if self.flip_y else v
        return (v, u) if self.transpose else (u, v)


class LargeStill(Sequence[NDArray[Any]]):
    """The one plane of a very large still, decoded only when the small `preview` is too coarse."""

    def __init__(self, file: bytes, decode: Callable[[bool], NDArray[Any]]) -> None:
        """`decode(True)` makes the preview from `file`, and `decode(False)` the whole picture."""
        self.recipe, self.decode = file, decode

    @cached_property
    def preview(self) -> NDArray[Any]:
        return self.decode(True)

    def __len__(self) -> int:
        return 1

    def __getitem__(self, index: Any) -> Any:
        return self._planes[index]

    @cached_property
    def _planes(self) -> tuple[NDArray[Any]]:
        return (self.decode(False),)


@dataclass(frozen=True)
class Picture:
    """One frame as it was decoded. Rows may be padded beyond the picture's width."""

    planes: Sequence[NDArray[Any]]  # Y, U and V, or one RGBA array
    matte: NDArray[Any] | None = None

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in (*self.planes, self.matte) if each is not None)

    def first_plane(self, size: tuple[int, int]) -> NDArray[Any]:
        """Returns the luma or RGBA plane, for a caller that will shrink it to `size`.

        A large still gives its preview if that is enough, or else pixels that it does not keep.
        """
        if not isinstance(planes := self.planes, LargeStill):
            return planes[0]
        height, width = planes.preview.shape[:2]
        return planes.preview if size[0] <= width and size[1] <= height else planes.decode(False)


@dataclass(frozen=True)
class MattePlane:
    """The size of a matte that comes as a plane of its own, and its values for clear and solid."""

    width: int
    height: int
    clear: int
    solid: int


@dataclass(frozen=True)
class SoundTrack:
    """The sound of a file, which need not have pictures."""

    path: Path
    signature: tuple[int, int]
    start_time: float  # the timestamp of its sample 0
    duration: float


@dataclass(frozen=True, eq=False)
class Clip:
    """A clip or still that has been opened. It holds no open file."""

    path: Path
    reader: Literal["video", "hevc-layers", "animation", "sequence", "still", "camera", "generated"]
    codec: str
    pixel_format: str
    width: int
    height: int
    times: FrameTimes
    encoding: Encoding | None = None  # None for RGBA pictures
    primaries: Primaries = SRGB
    chroma_step: tuple[int, int] = (1, 1)
    orientation: Orientation = field(default_factory=Orientation)
    sample_aspect: float = 1.0
    has_alpha: bool = False
    matte_plane: MattePlane | None = None
    matte_clip: "Clip | None" = None  # the matte's own track or file
    container: str = ""
    tags: dict[str, str] = field(default_factory=dict)
    audio: bool = False
    start_time: float = 0.0  # the first frame's timestamp, which sound is aligned to
    stream: int = 0
    other_streams: tuple[int, ...] = ()
    timestamps: Sequence[int] = ()
    keyframes: Sequence[int] = (0,)
    reorder_depth: int = 0  # how many frames the decoder holds back to put them in order
    files: Sequence[Path] = ()  # a sequence's frames
    signature: tuple[int, int] = (0, 0)  # the file's, when it was opened
    picture: Picture | None = None  # a still's pixels
    generate: Callable[[int], Picture] | None = None  # makes each frame of a generated clip

    @property
    def identity(self) -> tuple[object, ...]:
        """A key that is equal for two clips that decode to the same pictures at the same times."""
        matte = self.matte_clip and self.matte_clip.identity
        return (
            self.path,
            self.signature,
            self.stream,
            self.times.fps,
            len(self.times),
            matte,
            self.generate,
        )

    @property
    def is_large_still(self) -> bool:
        return bool(self.picture and isinstance(self.picture.planes, LargeStill))

    @property
    def transfer(self) -> str:
        return self.encoding.transfer if self.encoding else "sdr"

    @property
    def sound(self) -> SoundTrack | None:
        track = SoundTrack(self.path, self.signature, self.start_time, self.times.duration)
        return track if self.audio else None

    def keyframe_before(self, index: int) -> int:
        return self.keyframes[bisect.bisect_right(self.keyframes, index) - 1]

    def displayed(self, width: float, height: float) -> tuple[float, float]:
        """Converts a size in stored pixels to the size that it is displayed at."""
        width *= self.sample_aspect
        return (height, width) if self.orientation.transpose else (width, height)

    def sources(self) -> list[Path]:
        """Returns every file that the clip's pictures come from."""
        own = list(dict.fromkeys(self.files)) or [self.path]
        return own + (self.matte_clip.sources() if self.matte_clip else [])


def still_clip(path: Path, pixels: NDArray[np.uint8], *, has_alpha: bool = True) -> Clip:
    """Wraps one RGBA picture as a clip."""
    height, width = pixels.shape[:2]
    clip = Clip(path, "still", "image", "rgba", width, height, FrameTimes.regular(1, 1))
    return replace(clip, has_alpha=has_alpha, picture=Picture((np.ascontiguousarray(pixels),)))


def file_signature(path: Path) -> tuple[int, int]:
    """Returns the file's size and a number for its version, or (0, 0) when it is gone.

    The number's high bits are the file's date. Its low bits tell a replacement of the same size and
    date, but change with permissions and tags too, so they are a reason only to load it again.
    """
    try:
        size, modified, changed, inode = file_version(path)
    except OSError:
        return 0, 0
    return size, modified << _DATE_SHIFT | hash((changed, inode)) % (1 << _DATE_SHIFT)


def size_and_date(signature: tuple[int, int]) -> tuple[int, int]:
    return signature[0], signature[1] >> _DATE_SHIFT
