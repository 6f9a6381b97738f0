"""Gives a clip or a still the choke, feather and mask that its object asks for."""

from collections.abc import Hashable
from dataclasses import replace
from weakref import WeakValueDictionary

from .item import Item
from .schema.traits import Textured
from .video.alpha_layout import Asset, MatteTools
from .video.framing import Framing

# Equal settings give the very same asset, so objects share a surface, and it outlasts a reload.
_assets = WeakValueDictionary[Hashable, Asset]()


def with_tools(asset: Asset, tools: MatteTools | None) -> Asset:
    """Returns the asset with other matte tools, or with none. Its clip is not analysed again."""
    if tools == asset.tools:
        return asset
    _assets.setdefault((asset.clip, asset.layout, asset.tools), asset)
    return _assets.setdefault((asset.clip, asset.layout, tools), replace(asset, tools=tools))


def tools_of(spec: Textured, framing: Framing, ghost: float = 0) -> MatteTools | None:
    """Returns the matte tools of an object whose quad has this framing, if it uses any."""
    if not (spec.mask or spec.alpha.choke or spec.alpha.feather):
        return None
    mask = tuple(framing.on_quad(u, v) for u, v in spec.mask)
    return MatteTools(spec.alpha.choke, spec.alpha.feather, mask, *framing, ghost)


def refined_item(item: Item, ghost: float = 0) -> Item:
    """Returns the item with the matte tools of its keys. `ghost` shows what its mask cuts off."""
    if not (item.quad and item.asset and isinstance(item.spec, Textured)):
        return item
    asset = with_tools(item.asset, tools_of(item.spec, item.framing, ghost))
    return item if asset is item.asset else replace(item, visual=replace(item.quad, asset=asset))
