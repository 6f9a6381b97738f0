"""Chooses how many pixels a drawing gets, from its size on screen and nothing else."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scene.model.drawing import WHOLE, Drawing, Part, pixels_for
from scene.model.geometry import seen_parts
from scene.model.geometry.transforms import QUAD_CORNERS, Floats

# Sizes are a fifth apart and a little above the screen's, where plain bilinear filtering is sharp.
_STEPS_TO_DOUBLE = 4
_SPARE = 1.04
_SHORTEST_SIDE, _LONGEST_SIDE = 32, 8192
_GREATEST_ZOOM = 2**18  # pixels along the whole, of which only a part is drawn
_SCENE_PIXELS = 128e6
_REACH = 1.2  # A distorting lens sees beyond the screen's own edges.
_GRID = 128  # A part's edges move by this many pixels, so that a slow pan seldom redraws it.


class Raster(NamedTuple):
    """A part of a drawing, and the pixels to paint it with."""

    drawing: Drawing
    pixels: tuple[int, int]
    part: Part = WHOLE


class Need(NamedTuple):
    """The rasters that a drawing needs in one view."""

    whole: Raster  # as large as is needed or allowed
    exact: Raster  # the same, or the part on screen if that is not enough


def needs(
    drawings: Sequence[Drawing], to_clip: Floats, viewport: tuple[int, int]
) -> list[Need | None]:
    """Returns what each drawing needs, or None for one that is off screen."""
    budget = min(max(4e6, 3 * math.prod(viewport)), _SCENE_PIXELS / len(drawings))
    spans = seen_parts.magnifications(to_clip, QUAD_CORNERS, viewport).tolist()
    in_view = seen_parts.are_in_view(to_clip, _REACH).tolist()
    return [
        _need(drawing, span, matrix, viewport, budget) if is_seen else None
        for drawing, span, matrix, is_seen in zip(drawings, spans, to_clip, in_view, strict=True)
    ]


def _need(
    drawing: Drawing, span: list[float], to_clip: Floats, viewport: tuple[int, int], budget: float
) -> Need | None:
    side, most = _side_for(drawing, span), _longest_side(drawing, WHOLE, budget)
    whole = Raster(drawing, pixels_for(drawing, min(side, most)))
    if side <= most:
        return Need(whole, whole)
    if not len(outline := seen_parts.seen_outline(to_clip, _REACH)):
        return None
    part = seen_parts.part_around(outline)
    span = seen_parts.magnifications(to_clip[None], outline, viewport)[0].tolist()
    side = min(_side_for(drawing, span), _longest_side(drawing, part, budget))
    if side <= most:
        return Need(whole, Raster(drawing, pixels_for(drawing, side)))
    full = np.array(pixels_for(drawing, side))
    low = np.clip(np.floor(np.array(part[:2]) * full / _GRID) * _GRID, 0, full - 1)
    high = np.clip(np.ceil(np.array(part[2:]) * full / _GRID) * _GRID, low + 1, full)
    across, down = (high - low).astype(int).tolist()
    return Need(whole, Raster(drawing, (across, down), Part(*(low / full), *(high / full))))


def _side_for(drawing: Drawing, span: list[float]) -> int:
    """Returns the pixels that the drawing's longer side needs, for a quad that spans so many."""
    width, height = drawing.size
    side = _SPARE * max(span[0] / width, span[1] / height) * max(width, height)
    return _step(min(max(side, _SHORTEST_SIDE), _GREATEST_ZOOM), up=True)


def _longest_side(drawing: Drawing, part: Part, budget: float) -> int:
    """Returns the longest side of the whole drawing at which `part` stays within the limits."""
    width, height = (side / max(drawing.size) for side in drawing.size)
    across = max(width * (part.right - part.left), 1e-9)
    down = max(height * (part.bottom - part.top), 1e-9)
    room = _LONGEST_SIDE - 2 * _GRID
    return _step(min(math.sqrt(budget / (across * down)), room / max(across, down)), up=False)


def _step(side: float, *, up: bool) -> int:
    steps = _STEPS_TO_DOUBLE * math.log2(side)
    return int(round(2 ** ((math.ceil(steps) if up else math.floor(steps)) / _STEPS_TO_DOUBLE), 0))
