"""Cuts a clip, a still or a model down to what shows of it, since anyone can download an export's files."""

import math
from dataclasses import replace
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from scene.media.encode.pack import Cut
from scene.model.geometry.material import Material, TextureImage
from scene.model.geometry.mesh import Model
from scene.model.timing.playback import Playback
from scene.model.video.alpha_layout import Asset, Rect
from scene.model.video.clip import FrameTimes
from scene.model.video.framing import WHOLE, Framing
from scene.system.memory import weak_cache

# Compression and soft mattes leave this much alpha, of 255, over what is meant to be clear.
_FAINT = 3


def cropped(asset: Asset, framing: Framing) -> tuple[Asset, Framing]:
    """Returns the asset with only the pixels whose centres are in the window, and its new framing.

    The new window is within half a pixel of the whole, and keeps the picture exactly in its place.
    """
    if framing.window == WHOLE.window:
        return asset, framing
    left, top, right, bottom = asset.layout.colour.whole()
    size, turn = (right - left, bottom - top), asset.clip.orientation
    start, stop = np.sort([turn.to_stored(*framing.in_picture(end, end)) for end in (0, 1)], axis=0)
    x, y, width, height = Framing(Rect(*start, *stop - start)).pixels(size)
    low, high = np.round((np.array([start, stop]) * size - (x, y)) / (width, height), 6)
    low, high = (low[::-1], high[::-1]) if turn.transpose else (low, high)
    corner = np.where((turn.flip_x, turn.flip_y), 1 - high, low)
    window = Rect(*corner.tolist(), *(high - low).tolist())
    colour = Rect(left + x, top + y, width, height)
    layout = replace(asset.layout, colour=colour, uncropped=asset.layout.colour)
    frames = {
        index: [
            each._replace(target=each.target._replace(x=each.target.x - x, y=each.target.y - y))
            for each in slots
        ]
        for index, slots in asset.slots.frames.items()
    }
    tools = asset.tools and asset.tools._replace(window=window)
    part = replace(asset, layout=layout, slots=replace(asset.slots, frames=frames), tools=tools)
    return part, framing._replace(window=window)


def without_faint(alpha: NDArray[Any]) -> NDArray[Any]:
    """Clears alpha that is too faint to see, since straight colour under it would be stored in full."""
    return cv2.threshold(np.ascontiguousarray(alpha), _FAINT, 255, cv2.THRESH_TOZERO)[1]


class Concealer:
    """Paints over what an asset's round corners hide, with the nearest pixels that show.

    The shader still cuts the arc, so an opaque clip needs no matte and the edge stays smooth.
    """

    def __init__(self, asset: Asset, framing: Framing) -> None:
        self._framing = framing
        # Subsampled chroma carries a hidden colour one pixel further.
        self._margin = 1 + (asset.clip.chroma_step != (1, 1))
        self._moves = cache(self._find_moves)

    def __call__(self, plane: NDArray[Any]) -> NDArray[Any]:
        """Returns a displayed plane or picture of any size, with its corners painted over."""
        if not any(self._framing.corner):
            return plane
        hidden, nearest = self._moves(*plane.shape[:2])
        painted = plane.copy()
        painted[hidden] = plane[nearest]
        return painted

    def _find_moves(self, height: int, width: int) -> tuple[Any, Any]:
        x, y, across, down = self._framing.window
        u, v = (np.arange(width) + 0.5) / width, (np.arange(height)[:, None] + 0.5) / height
        on_quad = np.clip((u - x) / across, 0, 1), np.clip((v - y) / down, 0, 1)
        reach = np.ones((2 * self._margin + 1,) * 2, np.uint8)
        hidden = cv2.dilate((~self._framing.covers(*on_quad)).view(np.uint8), reach)
        return nearest_shown(hidden)


def nearest_shown(hidden: NDArray[Any], reach: float = math.inf) -> tuple[Any, Any]:
    """Returns the hidden pixels within `reach` of any that shows, and the nearest such for each."""
    height, width = hidden.shape
    if hidden.all():
        hidden[height // 2, width // 2] = 0
    distances, labels = cv2.distanceTransformWithLabels(
        hidden, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    places = np.nonzero(hidden & (distances <= reach))
    # The labels count the pixels that show, row by row from 1.
    nearest = np.flatnonzero(hidden == 0)[labels[places].astype(int) - 1]
    return places, np.divmod(nearest, width)


@weak_cache  # Occluders that share a model share its file.
def untextured(model: Model) -> Model:
    """Returns an occluder's model without its pictures, but for the alpha that cuts holes in it."""

    @cache
    def bare(material: Material) -> Material:
        texture = material.textures.get("baseColor")
        if not texture or material.alpha_mode != "MASK":
            return replace(material, textures={})
        holes = TextureImage(texture.picture.rgba * np.array([0, 0, 0, 1], np.uint8))
        return replace(material, textures={"baseColor": texture._replace(picture=holes)})

    parts = {each for node in model.nodes for each in node.primitives}
    made = {each: replace(each, material=bare(each.material), tangents=None) for each in parts}
    nodes = [replace(n, primitives=tuple(made[each] for each in n.primitives)) for n in model.nodes]
    return replace(model, nodes=nodes)


def shipped_cut(playback: Playback) -> Playback:
    """Returns a playback of one pass over all of the clip that is ever played."""
    start = playback.start - playback.lead * playback.speed
    return Playback(playback.times, start, playback.end, None, speed=playback.speed)


def shown_frames(playback: Playback, fastest: float, output_fps: float) -> Cut:
    """Returns the frames that a playback ever shows, and when, at no more than `fastest` a second.

    A faster clip is sampled at a multiple of `output_fps`, so it has each frame that `render` draws.
    """
    cut, fps = shipped_cut(playback), playback.times.fps * playback.speed
    if fps <= fastest * 1.001:
        frames = list(cut.frames)
        starts = [max(cut.times.starts[each] - cut.start, 0) / cut.speed for each in frames]
        return Cut(frames, FrameTimes(starts, cut.first_end, fps))
    fps, lead = output_fps * (fastest // output_fps) or fastest, playback.lead
    steps = range(-math.floor(lead * fps + 1e-6), math.ceil((cut.first_end - lead) * fps - 1e-6))
    starts = [0.0, *(lead + step / fps for step in steps[1:])]
    frames = [cut.position_at(time) for time in starts]
    if playback.loop_from is None:  # The frame that stays has to be the one that the desktop holds.
        frames[-1] = cut.last
    return Cut(frames, FrameTimes(starts, cut.first_end, fps))
