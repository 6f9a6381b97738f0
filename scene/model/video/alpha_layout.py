"""How a clip's pixels become colour and alpha, for the player, the packer and the exports."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scene.model.geometry.transforms import Floats, Triple

from .clip import Clip
from .colour import CHANNEL_WEIGHTS, RGB_BYTES

SIDES = ("right", "left", "bottom", "top")

Polygon = tuple[tuple[float, float], ...]


class Rect(NamedTuple):
    """A rectangle in pixels, measured from the top left."""

    x: float
    y: float
    width: float
    height: float

    def whole(self) -> tuple[int, int, int, int]:
        """Returns left, top, right and bottom, rounded to pixels and at least one pixel apart."""
        left, top = int(self.x + 0.5), int(self.y + 0.5)
        right, bottom = int(self.x + self.width + 0.5), int(self.y + self.height + 0.5)
        return left, top, max(right, left + 1), max(bottom, top + 1)

    def in_chroma(self, step: tuple[int, int]) -> tuple["Rect", "Rect"]:
        """Returns two rectangles in a chroma plane that is subsampled by `step`.

        The first holds the samples that are wholly inside this rectangle, since the others mix both
        halves of a packed frame. The second is this rectangle, measured from the first's corner.
        """
        left, top, right, bottom = self.whole()
        across, down = step
        column = min(-(-left // across), (right - 1) // across)
        row = min(-(-top // down), (bottom - 1) // down)
        inner = Rect(column, row, max(right // across - column, 1), max(bottom // down - row, 1))
        size = (right - left) / across, (bottom - top) / down
        return inner, Rect(left / across - column, top / down - row, *size)

    def crop(self, plane: NDArray[Any]) -> NDArray[Any]:
        left, top, right, bottom = self.whole()
        return plane[top:bottom, left:right]

    def within(self, width: int, height: int) -> "Rect | None":
        """Returns the rectangle rounded and clipped to a frame, or None if nothing is left."""
        left, top, right, bottom = self.whole()
        left, top, right, bottom = max(left, 0), max(top, 0), min(right, width), min(bottom, height)
        clipped = Rect(left, top, right - left, bottom - top)
        return clipped if clipped.width > 0 and clipped.height > 0 else None


@dataclass(frozen=True)
class BlackKey:
    """The settings of a key that makes black clear."""

    threshold: float
    softness: float


@dataclass(frozen=True)
class ChromaKey:
    """The settings of a key that makes a coloured screen clear."""

    colour: Triple
    tolerance: float
    softness: float
    spill: float
    own_tint: float = 0.0  # how far toward the key the subject really is, which is not spill


@dataclass(frozen=True)
class Layout:
    """A colour rectangle, and the source of its alpha."""

    mode: str  # the `alpha` mode of a scene file, or "rects" for rectangles given by hand
    colour: Rect
    matte: Rect | None = None
    channel: str = "luma"
    grey_matte: bool = False  # every channel is the same, so the matte's chroma need not be read
    matte_levels: tuple[int, int] | None = None  # clear and solid, if it is the raw luma plane
    native: bool = False  # alpha is the clip's own channel or matte plane
    premultiplied: bool = False
    black_level: float = 0.0  # the grey that premultiplied colour fades to, if not true black
    hides_junk: bool = False  # premultiplied colour is held under `glow_limit`
    key: BlackKey | ChromaKey | None = None
    uncropped: Rect | None = None  # the rectangle that the matte covers, if `colour` is part of it

    @property
    def has_alpha(self) -> bool:
        return bool(self.matte or self.native or self.key)


class MatteTools(NamedTuple):
    """What is done to a picture's matte once it is unpacked. Lengths are in the source's pixels."""

    choke: float = 0.0
    feather: float = 0.0
    mask: Polygon = ()  # in UVs of the quad, so that cropping the source leaves it as it is
    window: Rect = Rect(0, 0, 1, 1)  # of the quad's `Framing`; the tools see nothing outside it
    corner: tuple[float, float] = (0, 0)  # of the same
    ghost: float = 0.0  # the opacity of what the mask cuts off, while that is being edited

    @property
    def reach(self) -> float:
        """How far the tools move an edge."""
        return abs(self.choke) + self.feather


@dataclass(frozen=True)
class SlotInfo:
    """A place in a VAP or YYEVA clip that an app fills."""

    tag: str
    kind: Literal["image", "text"]
    width: int
    height: int
    fit: Literal["stretch", "cover", "contain"] = "stretch"
    colour: str = "#ffffff"
    bold: bool = False
    font_size: int | None = None


class SlotFrame(NamedTuple):
    """The place of one slot on one frame."""

    slot: int
    target: Rect  # in content pixels
    mask: Rect  # in frame pixels
    mask_turned: bool


@dataclass(frozen=True)
class Slots:
    """A clip's slots, and their places by frame number."""

    infos: tuple[SlotInfo, ...] = ()
    frames: dict[int, list[SlotFrame]] = field(default_factory=dict)  # bottom to top


class LayoutNotice(NamedTuple):
    """A notice that the detected layout may be wrong.

    Each {} in `text` stands for the setting that selects one of `modes`.
    """

    text: str
    modes: tuple[str, ...] = ()

    def worded(self, setting: str = "alpha:") -> str:
        """Returns the text, with `setting` as the key or option that the user would type."""
        return self.text.format(*(f"`{setting} {mode}`" for mode in self.modes))


@dataclass(frozen=True, eq=False)
class Asset:
    """A clip together with its alpha layout, and the reasons why that layout was chosen."""

    clip: Clip
    layout: Layout
    slots: Slots = field(default_factory=Slots)
    evidence: tuple[str, ...] = ()  # the reasons for the layout
    suggest: str | None = None  # a key that may suit a clip which is drawn opaque
    notice: LayoutNotice | None = None
    tools: MatteTools | None = None

    @property
    def has_alpha(self) -> bool:
        """Whether any of it can be clear, once its matte tools are applied."""
        return self.layout.has_alpha or bool(self.tools)

    @cached_property
    def is_solid(self) -> bool:
        """Whether the source fills its frame, as a screenshot does even with an alpha channel."""
        clip, mode = self.clip, self.layout.mode
        if mode == "native" and clip.picture and not (clip.encoding or clip.matte_clip):
            return bool(clip.picture.first_plane((1, 1))[..., 3].min() >= 250)
        return mode == "opaque"

    @property
    def awaits_its_matte(self) -> bool:
        """Whether the clip needs a cut-out of its people that has not been made yet."""
        return self.layout.mode == "person" and not self.layout.native

    @property
    def pixels(self) -> tuple[int, int]:
        """The stored pixels of the content, across and down as it is displayed."""
        width, height = (round(side) for side in self.layout.colour[2:])
        return (height, width) if self.clip.orientation.transpose else (width, height)

    @property
    def size(self) -> tuple[int, int]:
        """The size of the content as displayed, in pixels."""
        width, height = self.clip.displayed(self.layout.colour.width, self.layout.colour.height)
        return max(round(width), 1), max(round(height), 1)


def matte_weights(clip: Clip, layout: Layout) -> Floats:
    """Returns the weights whose dot product with a stored pixel of a packed matte is alpha.

    The pixel is (Y, U, V, 1) or (R, G, B, 1).
    """
    if layout.matte_levels:
        clear, solid = layout.matte_levels
        return np.asarray(np.divide([1, 0, 0, -clear], solid - clear))
    encoding = clip.encoding
    to_rgb = encoding.to_rgb() if encoding else RGB_BYTES
    weights: Floats = np.array(CHANNEL_WEIGHTS[layout.channel]) @ to_rgb
    if layout.grey_matte and encoding:
        neutral = 1 << encoding.depth - 1
        return np.array([weights[0], 0, 0, weights[3] + neutral * weights[1:3].sum()])
    return weights


def glow_limit(alpha: Floats) -> Floats:
    """Returns the brightest that premultiplied colour may be at this alpha.

    A glow fades out with its matte, but stray colour under a clear matte does not. Compression
    lifts a clear matte by about a level, which must not let that colour through.
    """
    return np.maximum(3 * alpha, 32 * (alpha - 1.5 / 255))


def whole_frame(clip: Clip) -> Rect:
    return Rect(0, 0, clip.width, clip.height)


def halves(width: int, height: int, side: str) -> tuple[Rect, Rect]:
    """Returns the colour and matte rectangles of a frame whose matte is on `side`."""
    if side in ("right", "left"):
        half = width // 2
        first, second = Rect(0, 0, half, height), Rect(width - half, 0, half, height)
    else:
        half = height // 2
        first, second = Rect(0, 0, width, half), Rect(0, height - half, width, half)
    return (first, second) if side in ("right", "bottom") else (second, first)


def split_layout(clip: Clip, side: str) -> Layout:
    """Returns the layout of a plain packed clip. `side` is as displayed, rectangles as stored."""
    middles = {"right": (1, 0.5), "left": (0, 0.5), "bottom": (0.5, 1), "top": (0.5, 0)}
    stored = clip.orientation.to_stored(*middles[side])
    stored_side = next(name for name, middle in middles.items() if middle == stored)
    colour, matte = halves(clip.width, clip.height, stored_side)
    # The widely copied shaders for these layouts read these channels.
    return Layout(side, colour, matte, "luma" if side in ("right", "left") else "blue")
