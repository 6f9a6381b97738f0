"""The pipeline of a frame: the backdrop, the content layer, post passes and the screen layer."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scene.model.project import Project

from .blurred_layer import is_layered
from .content import ContentLayer, drawer_of
from .drawer import RenderItem
from .drawers.backdrop import BackdropDrawer
from .frame_state import FrameState
from .host import Host
from .layer_cache import LayerCache
from .masks import Masks
from .post.chain import PostChain
from .post.lens_warp import LensWarp
from .programs import check_programs
from .screen_layer import ScreenLayer
from .target import RenderTarget, Sort, TargetFormat
from .versioned import Versioned
from .video.feed import VideoSource


def target_format(project: Project) -> TargetFormat:
    """Returns the cheapest format that can draw the project.

    An unseen head needs no smooth edge, and the blurred layer smooths its own.
    """
    with_depth = [each for each in project.items if each.visual and drawer_of(each).needs_depth]
    is_smooth = not all(each.is_head or is_layered(each, project.matched) for each in with_depth)
    return TargetFormat(project.scene.background.transparent, bool(with_depth), is_smooth)


class Stage(Versioned):
    """Draws a scene into `target`. Call `load` when the scene changes, then `compose` and `draw`."""

    def __init__(self, host: Host, size: tuple[int, int], format: TargetFormat) -> None:
        super().__init__()
        self.target = RenderTarget(host, size, Sort.STAGE, format)
        self._host = host
        self._masks = Masks()
        self._backdrop = BackdropDrawer(host, self.target.root, deep=format.deep)
        self._content = ContentLayer(host, self._masks, deep=format.deep)
        self._post = PostChain(host, self._content.root, self.target)
        self._screen = ScreenLayer(host, self.target.add_scene(), self._masks, deep=format.deep)
        self._cache = LayerCache(host, self.target)
        self._pixels: NDArray[Any] | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.target.size

    @property
    def has_changed(self) -> bool:
        """Whether a new picture has been composed since the last draw."""
        return bool(self.target.buffer.is_active())

    def resize(self, size: tuple[int, int]) -> None:
        self.target.resize(size)

    def load(
        self,
        items: Sequence[RenderItem],
        backdrop: VideoSource | None,
        matched: Collection[str] = (),
    ) -> None:
        """Shows these items from the next frame on. Textures that are still in use are kept."""
        self._cache.clear()
        self._content.load([each for each in items if not each.item.screen], matched)
        self._screen.load([each for each in items if each.item.screen])
        self._backdrop.load(backdrop)

    def compose(self, frame: FrameState) -> None:
        """Brings every part up to date, and asks for a draw only if one of them has changed."""
        self._backdrop.update(frame)
        self._post.update(frame, is_tinted=self._content.tints)
        overscan = self._post.overscan
        self._masks.update(frame.masks(overscan) if frame.masks else {}, frame.size)
        self._content.update(_widened(frame, overscan) if self._post.passes else frame)
        self._screen.update(frame)
        background = frame.scene.background
        colour = (0, 0, 0, 0) if background.transparent else (*background.color, 1)
        shared = frame.camera, colour, self._masks.version
        parts = self._backdrop, self._content, self._post, self._screen
        if self.changed("picture", (shared, [part.version for part in parts])):
            layers = [
                *self._backdrop.layers(),
                *(() if self._post.passes else self._content.layers()),
            ]
            self._cache.update(layers, colour, shared)
            self._content.redraw()
            self._post.redraw()
            self.target.redraw()
            self._pixels = None

    def draw(self) -> None:
        self._host.draw()
        check_programs(self._host)

    def pixels(self) -> NDArray[Any]:
        """Draws and reads back the composed picture. While that is unchanged, so is the array."""
        if self._pixels is None:
            self.draw()
            self._pixels = self.target.read()
        return self._pixels

    def close(self) -> None:
        self.load([], None)
        self._post.close()
        self._cache.close()
        self.target.close()


def _widened(frame: FrameState, overscan: float) -> FrameState:
    """Returns the frame as the content layer draws it for post passes."""
    projection = np.diag([1 / overscan, 1 / overscan, 1, 1]) @ frame.projection
    appearances = frame.appearances
    if LensWarp.is_needed(frame):
        appearances = {at: each.before_warping(overscan) for at, each in appearances.items()}
    return replace(frame, projection=projection, appearances=appearances)
