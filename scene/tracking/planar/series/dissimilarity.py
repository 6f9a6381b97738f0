"""Tells another print of a series from ours with something in front of it.

A shadow leaves the detail under it, a hand reaches in across the rim, and glare or a fingertip is
smooth within. Another name, number or portrait is none of these: it has new edges inside it.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from scene.tracking.planar import geometry
from scene.tracking.planar.geometry import Grey, Observation, Pyramid
from scene.tracking.planar.template import Template

from .comparison import FAINT, PADDING, RIM, Comparison, dilated, eroded, rectify

# The comparison has at most this area in pixels, and tells nothing below this side.
_AREA, _MIN_SIDE = 110_000, 40
# Most edges correlate this well in a view that can be judged, and an area that has only shifted
# correlates this well with the artwork.
_SHARP, _SHIFTED = 0.9, 0.8
_SHIFT = 5
# Artwork counts as washed out beside its print below this ratio of contrasts.
_WASHED_OUT = 0.55
# New edges of this length in pixels mean another print.
_ENOUGH = 8


class _Area(NamedTuple):
    """A connected region of the rectified print. Its masks cover only `box`."""

    box: tuple[slice, slice]  # the bounding box, with a margin
    filled: Grey
    hull: Grey


def dissimilarity_of(
    template: Template, frame: Pyramid, observation: Observation, others: Sequence[Observation] = ()
) -> float:
    """Returns how much a print differs from the artwork. From 1 up, it is another print.

    `others` are prints that may lie over this one.
    """
    homography = observation.homography
    extent = np.linalg.norm(geometry.jacobian(homography, observation.uvs.mean(axis=0)), axis=0)
    finest = max(math.sqrt(extent.prod() / _AREA), 1, *(extent / template.size))
    # Curl and noise spoil the fine detail everywhere, so the scale coarsens until most of it
    # agrees.
    for step in (finest, 1.6 * finest, 2.6 * finest):
        if extent.min() / step < _MIN_SIDE:
            break
        view = template.view(*(extent / step / 1.19))
        flat = rectify(frame, homography, view.shape, min(extent / view.shape[::-1]), others)
        pair = Comparison(flat, cv2.GaussianBlur(np.pad(view, PADDING, mode="edge"), (3, 3), 0.6))
        if pair.quality and np.count_nonzero(pair.new) >= _ENOUGH / 2:
            pair = pair.blur_matched()
        if pair.quality > _SHARP:
            count = _unexplained(pair)
            # Dewarping is slow, so it is tried only on a print that might be rejected.
            if count >= _ENOUGH / 2 and (dewarped := pair.dewarped()).quality:
                count = min(count, _unexplained(dewarped.blur_matched()))
            return count / _ENOUGH
    return 0.0


def _unexplained(pair: Comparison) -> float:
    """Returns the greatest length of new edges in any one area, discounted by how poorly the rest agrees."""
    if np.count_nonzero(pair.new) < _ENOUGH / 2:
        return 0
    broad = dilated(eroded(pair.other_tones(), 2), 2)
    hidden, covered = _hidden(pair, broad)
    changed = pair.differs & (pair.detail | (pair.flat.edges.energy > FAINT**2 * pair.strong))
    suspects = []
    rest = ~hidden
    # Parts of a hand have the tone of the print behind them, and show only by their edges.
    joined = eroded(dilated((changed & ~hidden) | covered, 3), 3)
    for area in _areas(pair, joined & pair.flat.valid):
        if _reaches_in(pair, area):
            hidden[area.box] |= dilated(area.hull, 3)
        # Writing on the bare paper changes nothing of the artwork, so it is not suspect.
        elif pair.detail[area.box].any():
            suspects.append(area)
        if area.hull.sum() > 25 * _ENOUGH:
            rest[area.box] &= ~dilated(area.hull, 2)
    # Faint detail that shows more clearly than in the artwork is not another print's.
    new = pair.new & ~hidden & (dilated(pair.detail & pair.differs, 4) | pair.bare)
    most = 0.0
    for area in suspects:
        edges = _inner(new[area.box] & area.hull)
        count = _crossing(pair, area, edges)
        if _swaps_ink_and_paper(pair, area, (broad & ~hidden)[area.box] & area.hull):
            count = float(np.count_nonzero(edges))
        if count > most and not _is_poorly_copied(pair, area):
            most = count
    # The worse the rest of the print agrees, the less one more difference means.
    doubt = ((1 - pair.quality) / 0.03) ** 2 + (pair.looseness(rest) / 0.08) ** 2
    return most / (1 + doubt + min(float(covered.mean()) / 0.04, 2))


def _hidden(pair: Comparison, broad: Grey) -> tuple[Grey, Grey]:
    """Returns masks of what broad areas of another tone explain, and of the opaque part of that."""
    lost = pair.detail & pair.differs
    hidden, covered = np.zeros((2, *broad.shape), bool)
    for area in _areas(pair, broad):
        box, inner = area.box, eroded(area.filled & broad[area.box], 2)
        detail = np.count_nonzero(pair.detail[box] & inner)
        if np.count_nonzero(lost[box] & inner) < 0.3 * detail:
            hidden[box] |= dilated(area.filled, 4) & ~eroded(area.filled & broad[box], 4)
        elif _reaches_in(pair, area) or _is_spot(pair, area):
            covered[box] |= dilated(area.hull, 4)
    return hidden | covered, covered


def _areas(pair: Comparison, mask: Grey) -> Iterator[_Area]:
    # A blurred background differs all along the rim, which must not join the areas into one.
    core = (mask & eroded(pair.flat.valid, RIM)).astype(np.uint8)
    contours, _ = cv2.findContours(core, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for contour in contours:
        if cv2.contourArea(hull := cv2.convexHull(contour)) < _ENOUGH:
            continue
        x, y, width, height = cv2.boundingRect(hull)
        box = np.s_[y - _SHIFT : y + height + _SHIFT, x - _SHIFT : x + width + _SHIFT]
        blank, offset = np.zeros(mask[box].shape, np.uint8), (_SHIFT - x, _SHIFT - y)
        filled = cv2.fillPoly(blank.copy(), [contour], 1, offset=offset) > 0
        whole = cv2.fillPoly(blank, [hull], 1, offset=offset) > 0
        beyond = dilated(filled, RIM) & mask[box] & (core[box] == 0)
        yield _Area(box, filled | beyond, whole | beyond)


def _inner(edges: Grey) -> Grey:
    """Returns the edges inside their own convex hull, leaving out what is only one thing's outline."""
    if not edges.any():
        return edges
    hull = cv2.convexHull(np.argwhere(edges)[:, ::-1].astype(np.int32))
    breadth = min(1 + int(math.sqrt(cv2.contourArea(hull)) / 14), 4)
    outline = cv2.polylines(np.zeros(edges.shape, np.uint8), [hull], True, 1, breadth)
    return np.asarray(edges & (outline == 0))


def _crossing(pair: Comparison, area: _Area, edges: Grey) -> float:
    """Returns the length of the edges, counting them only as far as they run in two directions.

    A crease, a wire or a finger runs in one direction.
    """
    x, y, energy = (each[area.box][edges] for each in pair.flat.edges)
    return float(len(x) - np.hypot(((x * x - y * y) / energy).sum(), (2 * x * y / energy).sum()))


def _is_spot(pair: Comparison, area: _Area) -> bool:
    """Returns whether an area is a smooth thing on the print, such as a fingertip.

    The broad stroke of another figure is smooth too, but has the tone of the print's own ink or
    paper.
    """
    if area.filled.sum() < 15 * _ENOUGH or not _is_smooth(pair, area):
        return False
    if area.filled.sum() > max(0.93 * area.hull.sum(), 0.015 * pair.expected.size):
        return True
    seen = pair.flat.grey[area.box]
    dark, light = np.quantile(seen[~dilated(area.filled, 2)], (0.05, 0.95))
    within = np.quantile(seen[area.filled], (0.3, 0.7))
    return all(np.abs(within - tone).max() > 0.08 * (light - dark) for tone in (dark, light))


def _swaps_ink_and_paper(pair: Comparison, area: _Area, broad: Grey) -> bool:
    """Returns whether ink and paper have changed places, as when one bold figure replaces another."""
    if np.count_nonzero(broad) < 8 * _ENOUGH:
        return False
    expected, seen = (
        (each[area.box][broad] - each[area.box].min()) / max(np.ptp(each[area.box]), 1)
        for each in (pair.expected, pair.flat.grey)
    )
    return bool((np.abs(expected - seen) > 0.8).mean() > 0.5)


def _is_smooth(pair: Comparison, area: _Area) -> bool:
    inner = eroded(area.hull, 3)
    return bool(np.count_nonzero(pair.new[area.box] & inner) <= 0.015 * inner.sum())


def _reaches_in(pair: Comparison, area: _Area) -> bool:
    """Returns whether an area reaches in from beyond the rim.

    A picture printed up to the rim does not.
    """
    box = area.box
    if not len(_rim(pair, area)):
        return False
    detail = pair.detail[box] & area.hull
    lost = np.count_nonzero(detail & pair.differs[box])
    is_replaced = lost > max(0.5 * detail.sum(), 8 * _ENOUGH) and not _is_smooth(pair, area)
    return not (is_replaced and _is_edge_in_sight(pair, area))


def _rim(pair: Comparison, area: _Area) -> Grey:
    """Returns the rows and columns at which an area meets the end of what can be compared."""
    valid = pair.flat.valid[area.box]
    corner = [each.start for each in area.box]
    return np.asarray(np.argwhere(area.hull & valid & ~eroded(valid, 2)) + corner)


def _is_edge_in_sight(pair: Comparison, area: _Area) -> bool:
    """Returns whether the paper's edge shows beside an area, which means that nothing crosses it."""
    flat, rim, shown = pair.flat, _rim(pair, area), 0
    for axis, across in enumerate((flat.edges.y, flat.edges.x)):
        for edge, inward in ((PADDING, 1), (flat.grey.shape[axis] - 1 - PADDING, -1)):
            along = rim[np.abs(rim[:, axis] - edge) <= RIM + 1, 1 - axis]
            steps, energy, in_view = (
                np.moveaxis(each, axis, 0)[np.ix_([edge - inward, edge], along)]
                for each in (across, flat.edges.energy, flat.in_view)
            )
            is_step = steps**2 > np.maximum(0.85 * energy, FAINT**2 * pair.strong)
            shown += int((is_step & in_view).any(axis=0).sum())
    return shown > 0.7 * len(rim)


def _is_poorly_copied(pair: Comparison, area: _Area) -> bool:
    """Returns whether the artwork is washed out or shifted here, as a photographed artwork can be."""
    if pair.contrast(area.box, dilated(area.hull, 3)) < _WASHED_OUT:
        return True
    expected, seen = (np.dstack(each[:2])[area.box] for each in (pair.edges, pair.flat.edges))
    expected = expected[_SHIFT:-_SHIFT, _SHIFT:-_SHIFT]
    matches = cv2.matchTemplate(seen, expected, cv2.TM_CCORR_NORMED)
    return bool(matches.max() > max(_SHIFTED, matches[_SHIFT, _SHIFT] + 0.1))
