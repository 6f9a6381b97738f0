"""The screen layer, which no post pass or camera reaches: pinned items, and then the overlays."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from panda3d import core

from scene.model.screen import screen_matrices

from .content import drawer_of, set_camera
from .drawer import Drawer, RenderItem
from .drawers.lines import LineDrawer
from .drawers.touches import TouchDrawer
from .frame_state import FrameState
from .host import Host
from .masks import Masks
from .versioned import Versioned

_OVERRIDING = 1  # A state of this priority replaces those of all the nodes below it.


class ScreenLayer(Versioned):
    """Draws pinned items in file order, whatever order and depth test their drawers would choose.

    All nodes get one place in the bin, which leaves them in the scene graph's order. So each run of
    neighbours of one kind has a drawer of its own.
    """

    def __init__(self, host: Host, root: core.NodePath, masks: Masks, *, deep: bool) -> None:
        super().__init__()
        self._host, self._masks, self._deep = host, masks, deep
        self._root = root.attach_new_node("pinned")
        self._root.set_bin("fixed", -1, _OVERRIDING)
        self._root.set_depth_test(False, _OVERRIDING)
        self._drawers: list[Drawer] = []
        self._overlays = LineDrawer(host, root), TouchDrawer(host, root)

    def load(self, items: Sequence[RenderItem]) -> None:
        """Shows these pinned items. Drawers are used again, so that they keep their textures."""
        self._root.node().remove_all_children()
        spare, self._drawers = self._drawers, []
        for kind, run in groupby(items, lambda each: drawer_of(each.item)):
            if drawer := next((each for each in spare if type(each) is kind), None):
                spare.remove(drawer)
            drawer = drawer or kind(self._host, self._masks, deep=self._deep)
            drawer.root.reparent_to(self._root)
            drawer.invalidate()
            drawer.load([*run])
            self._drawers.append(drawer)
        for drawer in spare:
            drawer.load([])
        self.invalidate()

    def update(self, frame: FrameState) -> None:
        if self._drawers:
            view, projection = screen_matrices(frame.size[0] / frame.size[1])
            flat = replace(frame, view=view, projection=projection)
            if self.changed("camera", flat.camera):
                set_camera(self._root, flat)
            for drawer in self._drawers:
                drawer.update(flat)
        for overlay in self._overlays:
            overlay.update(frame)
        self.changed("parts", [each.version for each in (*self._drawers, *self._overlays)])
