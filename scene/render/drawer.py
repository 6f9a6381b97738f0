"""What the stage asks of the drawer of each kind of visual, and the order that they draw in."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import ClassVar, NamedTuple, Protocol

from panda3d import core

from scene.model.geometry.transforms import Floats
from scene.model.item import Item
from scene.model.video.framing import WHOLE, Framing

from .frame_state import FrameState
from .host import Host
from .masks import Masks
from .versioned import Versioned
from .video.feed import VideoSource


class Order(IntEnum):
    """Where each group of nodes begins in Panda3D's fixed bin."""

    LAYER_CACHE = -1
    BACKDROP = 0
    BACKDROP_TINT = 1
    POST_PASS = 2
    OCCLUDERS = 3
    SHADOWS = 4
    OPAQUE = 5
    EARLY_EFFECTS = 6
    TRANSPARENT = 2000
    LATE_EFFECTS = 100_000_000
    END = 200_000_000


# A node that multiplies what is behind it, or hides such a node, shows through this camera mask.
TINT_MASK = core.BitMask32.bit(1)
# A node that writes premultiplied colour gives the kind of its `blend_state` under this tag.
BLEND_TAG = "blend"

# Takes a depth and a box (the unit box to the world), and gives a place among the quads.
PlaceAmongQuads = Callable[[float, Floats], int]


class RenderItem(NamedTuple):
    """An item as its drawer gets it."""

    number: int  # its index in the arrays of `FrameState.items`
    item: Item
    video: VideoSource | None = None  # for a quad
    framing: Framing = WHOLE
    mask: str | None = None  # the name of the mask of people that hides it


class Layer(Protocol):
    """A node that is drawn in one piece, so that the `LayerCache` may keep its picture."""

    root: core.NodePath
    version: int


class Drawer(Versioned):
    """Draws every item of one kind of visual, with nodes under `root`.

    The nodes inherit `u_view`, `u_projection` and `u_viewport`. `deep` says that the target holds floats.
    """

    needs_depth: ClassVar[bool] = False  # whether its nodes test depth, and may write it
    tints = False  # whether any of its nodes multiplies what is behind it

    def __init__(self, host: Host, masks: Masks, *, deep: bool) -> None:
        super().__init__()
        self.host, self.masks, self.deep = host, masks, deep
        self.root = core.NodePath(type(self).__name__)
        self.root.set_depth_test(self.needs_depth)
        self.setup()

    def setup(self) -> None:
        """Makes what it keeps from one `load` to the next."""

    def load(self, items: Sequence[RenderItem]) -> None:
        """Builds the nodes of these items, in place of those that it had. No items frees them all.

        The nodes must stand under `root` in the items' order, which is how the screen layer draws them.
        """
        raise NotImplementedError

    def test_depth(self, is_on: bool) -> None:
        """Lets solids hide its nodes. The offset shows a clip that lies on a box's face."""
        tests = core.RenderAttrib
        self.root.set_attrib(
            core.DepthTestAttrib.make(tests.M_less_equal if is_on else tests.M_none)
        )
        self.root.set_depth_offset(2 * is_on)

    def update(self, frame: FrameState) -> None:
        """Brings its nodes up to date, and passes all that they depend on to `changed`."""
        raise NotImplementedError

    def sort(self, frame: FrameState, place_among_quads: PlaceAmongQuads) -> None:
        """Puts its transparent nodes in order. It is called once it, the camera or a quad has moved."""
