"""What `picking.js` needs to know of an object: its box, and where its frames are clear."""

import json
import math
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np

from scene.media.alpha.unpack import resized, unpack
from scene.media.decode.clips import read_pictures
from scene.media.recipes import asset_recipe
from scene.model.item import SOLID_ENOUGH, Item
from scene.model.video.alpha_layout import Asset
from scene.model.video.framing import Framing
from scene.model.video.outline import is_inside
from scene.system.cache.results import cached
from scene.system.memory import weak_cache

from .masked_source import SourceMask
from .shown import Concealer, cropped, shipped_cut
from .tools import tools

_CELLS = 48  # TAP_CELLS in picking.js
_SHORTEST_STEP = 0.1
_MOST_MASKS = 60


def tap_shape(item: Item, *, is_exact: bool = True) -> dict[str, Any]:
    """Returns an item's box and, where parts of it are clear, coarse masks of its frames.

    The box alone serves where only the client's analytics hear of taps.
    """
    box = item.shape
    size = box.diagonal()[:3] * (1, 1, not item.is_flat)
    shape: dict[str, Any] = {"centre": box[:3, 3].tolist(), "size": size.tolist()}
    if not is_exact or not (quad := item.quad) or not (asset := quad.asset) or quad.drawing:
        return shape
    is_light = quad.blend != "normal"
    if not (asset.has_alpha or is_light or any(item.framing.corner)):
        return shape
    frames = [0]
    if quad.playback:
        cut = shipped_cut(quad.playback)
        length = cut.first_end
        step = shape["step"] = max(_SHORTEST_STEP, length / _MOST_MASKS)
        times = (np.arange(math.ceil(length / step - 1e-6)) + 0.5) * step
        frames = [cut.position_at(time) for time in times]
    masks = _masks(asset, tuple(frames), item.framing, is_light)
    before = [None, *masks]
    return shape | {"masks": [None if a == b else a for a, b in zip(masks, before, strict=False)]}


@weak_cache  # A crowd often shows one clip.
def _masks(asset: Asset, frames: tuple[int, ...], framing: Framing, is_light: bool) -> list[str]:
    def find() -> bytes:
        return json.dumps(_find_masks(asset, frames, framing, is_light)).encode()

    recipe = tools(), asset_recipe(asset), frames, framing, is_light
    return list(json.loads(cached("taps", recipe, find)))


def _find_masks(
    asset: Asset, frames: tuple[int, ...], framing: Framing, is_light: bool
) -> list[str]:
    found: dict[int, str] = {}
    asset, framing = cropped(asset, framing)
    conceal, mask = Concealer(asset, framing), SourceMask(asset, framing)
    own = asset.size if any(framing.corner) else (_CELLS, _CELLS)
    places = np.meshgrid(*[(np.arange(_CELLS) + 0.5) / _CELLS] * 2)
    u, v = (np.clip(each * _CELLS, 0, _CELLS - 1) for each in framing.in_picture(*places))
    cells, covered = (v.astype(int), u.astype(int)), framing.covers(*places)
    if asset.tools and asset.tools.mask:
        covered &= np.vectorize(partial(is_inside, asset.tools.mask))(*places)
    with closing(read_pictures(asset.clip, frames[0])) as pictures:
        for index, picture in pictures:
            if index in frames:
                whole = conceal(unpack(asset, mask(picture), own))
                pixels = resized(whole, (_CELLS, _CELLS))[cells]
                alpha = pixels[..., :3].max(axis=2) if is_light else pixels[..., 3]
                found[index] = np.packbits(covered & (alpha > SOLID_ENOUGH)).tobytes().hex()
            if index >= frames[-1]:
                break
    return [found[index] for index in frames if index in found]
