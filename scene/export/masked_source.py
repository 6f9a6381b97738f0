"""Paints over what a mask hides in a decoded picture, before anything is worked out from it.

Subsampled chroma, a small matte and a key's rim all read a pixel's neighbours, and would carry a
trace of the hidden part into what is shipped.
"""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from scene.media.alpha.unpack import oriented
from scene.model.video.alpha_layout import Asset, ChromaKey, MatteTools, Rect
from scene.model.video.clip import Picture
from scene.model.video.colour import Pixels
from scene.model.video.framing import Framing
from scene.model.video.outline import coverage

from .shown import nearest_shown

_REACH = 32  # No filter before the mask reads further than this.


def needs_masking(asset: Asset, framing: Framing) -> bool:
    """Returns whether a hidden pixel could reach further than `Concealer` paints."""
    reads_far = asset.tools or isinstance(asset.layout.key, ChromaKey)
    return bool((asset.tools and asset.tools.mask) or (reads_far and any(framing.corner)))


class SourceMask:
    """Replaces each stored sample that is hidden, even in part, with the nearest that shows."""

    def __init__(self, asset: Asset, framing: Framing) -> None:
        self._moves: list[tuple[int, Rect, Any, Any]] = []
        self._displayed: tuple[Any, Any] | None = None
        if needs_masking(asset, framing):
            tools = (asset.tools or MatteTools())._replace(corner=framing.corner)
            covered = coverage(tools._replace(window=framing.window), asset.pixels, is_rounded=True)
            self._displayed = nearest_shown((covered < 1).view(np.uint8), 2)
            hidden = oriented(covered, asset.clip.orientation.undone()) < 1
            for plane, rect, part in _regions(asset, hidden):
                self._moves.append((plane, rect, *nearest_shown(part, _REACH)))

    def __call__(self, picture: Picture) -> Picture:
        if not self._moves:
            return picture
        planes = [each.copy() for each in (*picture.planes, picture.matte) if each is not None]
        for plane, rect, hidden, nearest in self._moves:
            part = rect.crop(planes[plane])
            part[hidden] = part[nearest]
        return Picture(planes) if picture.matte is None else Picture(planes[:-1], planes[-1])

    def over_slots(self, frame: Pixels) -> Pixels:
        """Does the same, in place, for the edge of an unpacked frame whose slots have been filled."""
        if self._displayed:
            frame[self._displayed[0]] = frame[self._displayed[1]]
        return frame


def _regions(asset: Asset, hidden: NDArray[Any]) -> Iterator[tuple[int, Rect, NDArray[np.uint8]]]:
    """Yields each plane's rectangles of colour and matte, and which of their samples are hidden."""
    clip, layout = asset.clip, asset.layout
    x, y, width, height = layout.uncropped or layout.colour
    in_matte = np.ones((round(height), round(width)), np.float32)
    layout.colour._replace(x=layout.colour.x - x, y=layout.colour.y - y).crop(in_matte)[:] = hidden
    if layout.native and clip.matte_plane:
        rect = Rect(0, 0, clip.matte_plane.width, clip.matte_plane.height)
        yield -1, rect, _touched(in_matte, rect)
    for area, part in ((layout.colour, hidden), (layout.matte, in_matte)):
        if not area:
            continue
        yield 0, area, (own := _touched(part, area))
        if clip.encoding:
            (across, down), (inner, place) = clip.chroma_step, area.in_chroma(clip.chroma_step)
            corner = max(-place.x * across, 0), max(-place.y * down, 0)
            under = Rect(*corner, inner.width * across, inner.height * down).crop(own)
            yield from ((plane, inner, _touched(under, inner)) for plane in (1, 2))


def _touched(hidden: NDArray[Any], rect: Rect) -> NDArray[np.uint8]:
    """Returns which of the rectangle's samples lie over any hidden pixel."""
    size = round(rect.width), round(rect.height)
    shares = cv2.resize(hidden.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    return (shares > 0).view(np.uint8)
