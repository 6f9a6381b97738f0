"""The content layer: the scene's items, each drawn by the drawer that its visual names."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from pkgutil import resolve_name
from typing import cast

from panda3d import core

from scene.model.item import Item

from .blurred_layer import BlurredLayer, is_layered
from .drawer import Drawer, Layer, RenderItem
from .drawers.quads import QuadDrawer
from .drawers.shadows import ShadowDrawer
from .frame_state import TOP_ROW_FIRST, FrameState
from .host import Host
from .masks import Masks
from .programs import matrix_input, set_inputs
from .versioned import Versioned

_QUADS: tuple[type[Drawer], bool] = QuadDrawer, False
_SHADOWS: tuple[type[Drawer], bool] = ShadowDrawer, False
_resolved = cache(resolve_name)


def drawer_of(item: Item) -> type[Drawer]:
    """Returns the drawer that an item's visual names, which is imported only once it is used."""
    assert item.visual
    if item.is_shadow:
        return ShadowDrawer
    return cast(type[Drawer], _resolved(item.visual.drawer))


def set_camera(root: core.NodePath, frame: FrameState) -> None:
    """Sets the inputs that every drawer's nodes inherit."""
    set_inputs(
        root,
        u_view=matrix_input(frame.view),
        u_projection=matrix_input(TOP_ROW_FIRST @ frame.projection),
        u_viewport=frame.size,
    )


class ContentLayer(Versioned):
    """Runs the drawers of a set of items.

    Quads and shadows are sorted first, since every other drawer places its transparent nodes among them.
    """

    def __init__(self, host: Host, masks: Masks, *, deep: bool) -> None:
        super().__init__()
        self.root = core.NodePath("content")
        self._host, self._masks, self._deep = host, masks, deep
        self._quads = QuadDrawer(host, masks, deep=deep)
        self._shadows = ShadowDrawer(host, masks, deep=deep)
        # Each kind has one drawer for what is in the blurred layer, and one for the rest.
        self._others: dict[tuple[type[Drawer], bool], Drawer] = {}
        self._layer: BlurredLayer | None = None

    @property
    def tints(self) -> bool:
        return any(each.tints for each in (self._quads, *self._others.values()))

    def load(self, items: Sequence[RenderItem], matched: Collection[str]) -> None:
        """Hands each drawer its items. `matched` are the anchors whose appearance is measured."""
        layered = {each.number: each.item for each in items if is_layered(each.item, matched)}
        groups = defaultdict(list)
        for each in items:
            groups[drawer_of(each.item), each.number in layered].append(each)
        for key in self._others.keys() - groups.keys():
            self._others.pop(key).load([])
        for key in [each for each in groups if each not in (_QUADS, _SHADOWS, *self._others)]:
            self._others[key] = key[0](self._host, self._masks, deep=self._deep)
        self.root.node().remove_all_children()
        # Of the layer's drawers, only the nodes that tint the picture show through here.
        hidden = self.root.attach_new_node("layered")
        hidden.hide(core.PandaNode.get_all_camera_mask())
        drawers = {_QUADS: self._quads, _SHADOWS: self._shadows, **self._others}
        for key, drawer in drawers.items():
            drawer.root.reparent_to(hidden if key[1] else self.root)
            drawer.invalidate()
            drawer.load(groups[key])
        for flat in (self._quads, self._shadows):
            flat.test_depth(any(kind.needs_depth for kind, _ in groups))
        if layered:
            self._layer = self._layer or BlurredLayer(self._host)
            self._layer.load([(drawer, key[1]) for key, drawer in drawers.items()], layered)
            self._layer.root.reparent_to(self.root)
            self._quads.draw_atop()
        elif self._layer:
            self._layer.close()
            self._layer = None
        self.invalidate()

    def redraw(self) -> None:
        if self._layer:
            self._layer.target.redraw()

    def update(self, frame: FrameState) -> None:
        if self.changed("camera", frame.camera):
            for root in (self.root, *([self._layer.scene] if self._layer else [])):
                set_camera(root, frame)
        if self._layer:
            self._layer.update(frame)
            self.changed("layer", self._layer.version)
        self._shadows.update(frame)
        self._quads.patches = self._shadows.patches
        self._quads.update(frame)
        if self.changed("quads", (self._quads.version, self._shadows.version)):
            self._shadows.arrange(self._quads.patch_places, self._quads.bare_patches)
        for drawer in self._others.values():
            drawer.update(frame)
            # The quads make a new `place_for` each time that they are sorted.
            if self.changed(drawer, (drawer.version, self._quads.place_for)):
                drawer.sort(frame, self._quads.place_for)

    def layers(self) -> Sequence[Layer]:
        """Returns the nodes at its back that may be cached, from back to front."""
        return () if self._others or self._shadows.is_showing else self._quads.layers()
