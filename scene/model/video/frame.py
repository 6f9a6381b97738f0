"""A clip's frame on its way from the decoder's thread to the drawing thread."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from .clip import Picture
from .reduction import Reduced, Reduction


class FrameFormats(NamedTuple):
    """The formats in which a clip's frames are being drawn. A clip that is off screen has none."""

    planes: bool = False
    reductions: frozenset[Reduction] = frozenset()


@dataclass(eq=False)
class BufferSlot:
    """A place in a mapped pixel buffer, which is taken for as long as this object lives."""

    index: int


@dataclass(frozen=True, eq=False)
class Frame:
    """A numbered picture, with the work that its decoder's thread did ahead of the draw.

    Nothing changes a frame once it is made, so threads and players may share it.
    """

    number: int
    picture: Picture | None  # None in a frame that is cached only at reduced sizes
    reduced: Mapping[Reduction, Reduced] = field(default_factory=dict)
    staged: BufferSlot | None = None  # holds a copy of the planes
