"""Tells a packed clip from ordinary video by its pixels.

No single test is enough: black-and-white film has a grey half, and stereo has matching halves. A
matte is grey, is clear somewhere and visible somewhere, and the picture does not run on into it.
Beyond that, it either has the colour's outline or meets the colour at a hard seam.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scene.model.video.alpha_layout import SIDES, Layout, split_layout
from scene.model.video.clip import Clip, Picture
from scene.model.video.colour import LUMA, Pixels

from .samples import CLEAR, VISIBLE, brightest, colours_at, eroded, matte_colours, saturation

# Compression never gives grey this much saturation, and any real colour has more.
_TINTED = 0.09
_MIN_SIDE = 8

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Split:
    """A side on which the frame may hold a matte, and how strongly the pixels say so."""

    side: str
    strength: float  # over 1 is sure, and over 0.5 is likely
    evidence: str
    is_colourful: bool

    def contradicts(self, mode: str) -> bool:
        """Says whether the matte is surely not where `mode` has it. Of two grey halves, either could be the matte."""
        is_opposite = {self.side, mode} in ({*SIDES[:2]}, {*SIDES[2:]})
        return self.strength > 1.6 and self.side != mode and (self.is_colourful or not is_opposite)


def find_split(clip: Clip, pictures: list[Picture]) -> Split | None:
    """Returns the side that most likely holds a matte, or None if no side may."""
    if min(clip.width, clip.height) < _MIN_SIDE:
        return None
    splits = []
    for side, opposite in (SIDES[:2], SIDES[2:]):
        layout = split_layout(clip, side)
        assert layout.matte
        first = matte_colours(clip, pictures, layout.colour)
        second = matte_colours(clip, pictures, layout.matte)
        seam = _Seam(clip, pictures, layout)
        splits.append(_score_side(side, first, second, seam))
        splits.append(_score_side(opposite, second, first, seam))
    return max(filter(None, splits), key=lambda split: split.strength, default=None)


class _Seam:
    """Measures how the picture changes across the middle line, where two packed halves would meet.

    `is_continuous` says that the picture runs on across the line, and `is_hard` that most of the
    line has a sudden step. Both are false if too little of it is bright enough to tell.
    """

    def __init__(self, clip: Clip, pictures: list[Picture], layout: Layout) -> None:
        vertical = layout.colour.width < clip.width
        length, breadth = (clip.height, clip.width) if vertical else (clip.width, clip.height)
        # The inner lines are two pixels out, since a chroma sample or ringing can span the split.
        lines = np.clip(breadth // 2 + np.array([-7, -2, 2, 7]), 0, breadth - 1)
        along = np.arange(0, length, max(length // 256, 1))
        if vertical:
            rgb = colours_at(clip, pictures, lines, along).transpose(2, 0, 1, 3)
        else:
            rgb = colours_at(clip, pictures, along, lines).transpose(1, 0, 2, 3)
        before, across, after = brightest(np.abs(np.diff(rgb, axis=0)))
        broken = across > 2 * np.maximum(before, after) + 0.04
        near, far = rgb[1] @ LUMA, rgb[2] @ LUMA
        lit = np.maximum(brightest(rgb[1]), brightest(rgb[2])) > VISIBLE
        # Where both halves are solid white, they meet without a break by chance.
        telling = lit & (np.minimum(near, far) < 0.92)
        broken_share = float(broken[telling].mean()) if telling.any() else 0.0
        self.is_continuous = telling.mean() > 0.02 and broken_share < 0.15
        self.is_hard = telling.mean() > 0.05 and broken_share > 0.6


def _score_side(side: str, colour: Pixels, matte_rgb: Pixels, seam: _Seam) -> Split | None:
    """Scores the guess that `matte_rgb` is the matte of `colour`. Returns None if it cannot be."""
    matte, luma = matte_rgb @ LUMA, colour @ LUMA
    visible = matte > VISIBLE
    # Colour leaks across the split in compression, so the rim does not count.
    tinted = (saturation(matte_rgb) > _TINTED)[:, 2:-2, 2:-2].sum()
    coloured = saturation(colour) > _TINTED
    if visible.sum() < 12 or tinted > min(0.03 * visible.sum(), 0.1 * coloured.sum() + 8):
        return None
    is_colourful = coloured.sum() > max(0.02 * visible.sum(), 8)
    inside = _inside_bars(colour, matte)
    clear = eroded(matte < CLEAR)
    clear_share = float((matte < CLEAR)[inside].mean())
    fill = np.median(colour[clear][::7], axis=0) if clear.any() else np.zeros(3, np.float32)
    content = brightest(np.abs(colour - fill)) > VISIBLE
    contained = 1 - (content & clear).sum() / max(content.sum(), 1)
    outline = _correlation(content[inside], visible[inside])
    # Mattes are drawn, so they are flat or smooth nearly everywhere. Film has grain and texture.
    smoothness = _smoothness(matte, eroded(visible))
    brighter = (luma > matte + VISIBLE).sum() / max((content | visible).sum(), 1)
    is_copy = np.abs(luma - matte)[visible | (luma > VISIBLE)].mean() < 0.03

    if not clear.any() and _is_desaturated(colour, matte):
        return None
    strength, reason = 0.0, ""
    if clear_share > 0.02 and outline > 0.25 and contained > (0.9 if is_colourful else 0.985):
        strength = 1.5 + outline / 2
        reason = "has the other half's outline"
        # Dark footage beside itself, or beside its own grey copy, has a shared outline too.
        if seam.is_continuous or (clear_share < 0.25 and (is_copy or smoothness < 0.5)):
            strength = 0.4
        # With the same outline and no colour, the matte is the flatter, brighter half.
        elif not is_colourful:
            strength += 0.3 * smoothness - 0.2 * brighter - 0.3
    elif is_colourful and not seam.is_continuous and clear_share > 0.02 and outline > 0.6:
        strength, reason = 1.2, "has nearly the other half's outline"
    elif is_colourful and not seam.is_continuous and outline > 0.2 and _is_halo(content, visible):
        strength, reason = 1.1, "lies within the other half's outline"
    if strength < 1 and seam.is_hard and not is_copy:
        reason = "meets the other half at a hard seam"
        wide_clear = (matte < CLEAR).mean() > 0.02 and clear_share > 0.005
        is_drawn = smoothness > (0.6 if is_colourful else 0.9) or not content.any()
        # A caption on a black panel is sparse, and keeps to a band or keeps still.
        rows = visible.any(axis=(0, 2)).mean()
        keeps_in_place = rows < 0.3 or np.ptp(matte, axis=0).max() < 0.3
        if is_colourful and visible.mean() < 0.08 and keeps_in_place:
            strength = 0.4
        elif wide_clear and (is_drawn or (is_colourful and clear_share > 0.25)):
            strength = 1.1 if is_colourful or not content.any() else 0.7
        elif is_colourful and smoothness > 0.95 and not (matte.mean() > 0.85 and matte.min() < 0.4):
            strength = 0.7
        elif is_colourful:
            strength = 0.4
    covers_smoothly = contained > 0.98 and smoothness > 0.9
    if strength == 0 and is_colourful and not seam.is_continuous and covers_smoothly:
        strength, reason = 0.7, "covers all that the other half shows"
    if (
        strength < 1
        and coloured.sum() > 24
        and not (seam.is_continuous or is_copy)
        and smoothness > 0.6
        and _is_translucent_matte(colour, matte)
    ):
        strength, reason = 1.1, "dims all round the other half's shapes"
    if strength == 0:
        return None
    clear_percent = (matte < CLEAR).mean()
    evidence = f"the {side} half is grey, {clear_percent:.0%} clear and {reason}"
    return Split(side, strength, evidence, bool(is_colourful))


def has_small_matte(rgb: Pixels) -> bool:
    """Tells whether the frame looks like colour beside a half-size matte, as in VAP and YYEVA."""
    peak, tinted = brightest(rgb), saturation(rgb) > _TINTED
    rows, columns = peak.shape[1:]
    for height, width, y, x in (
        (rows, 2 * columns // 3, 0, 2 * columns // 3),
        (2 * rows // 3, columns, 2 * rows // 3, 0),
        (rows, columns // 2, 0, columns // 2),
        (rows // 2, columns, rows // 2, 0),
    ):
        large = np.s_[:, :height:2, :width:2]
        small = np.s_[:, y : y + height // 2, x : x + width // 2]
        matte = peak[small]
        colour = peak[large][:, : matte.shape[1], : matte.shape[2]]
        is_grey = matte.size and tinted[small].mean() < 0.1 * tinted[large].mean()
        if is_grey and _correlation(colour > 0.3, matte > 0.3) > 0.5:
            return True
    return False


def _is_desaturated(colour: Pixels, matte: Pixels) -> bool:
    """Tells whether the grey half is the other half in black and white, by any weights."""
    rgb, greys = colour.reshape(-1, 3)[::11], matte.ravel()[::11]
    return bool(np.abs(rgb @ np.linalg.lstsq(rgb, greys)[0] - greys).mean() < 0.012)


def _is_translucent_matte(colour: Pixels, matte: Pixels) -> bool:
    """Tells whether a grey half that is never clear is still a matte, not a copy or a depth map."""
    luma, solid = colour @ LUMA, matte > 0.96
    floor = np.percentile(matte, 10, axis=(1, 2), keepdims=True)
    ground = np.abs(matte - floor) < CLEAR
    # A copy is white only where the picture is, and a depth map has no plateau.
    has_solid = solid.mean() > 0.001 and (luma[solid] < 0.8).mean() > 0.2
    has_ground = ground.mean() > 0.3 and np.abs(luma - matte)[ground].mean() > 0.1
    if not has_solid and not (has_ground and (luma < matte + VISIBLE).mean() > 0.97):
        return False
    colour_steps, matte_steps = brightest(_steps(colour)), _steps(matte)
    edges = matte_steps > max(0.3 * float(np.percentile(matte_steps, 99.8)), 0.012)
    if edges.sum() < 12:
        return False
    # Where the matte steps, the colour steps too, and more than it does a little to the side.
    shifts = (5, 7), (-7, 5), (-5, -7)
    beside = np.mean([np.roll(colour_steps, shift, (1, 2))[edges].mean() for shift in shifts])
    content = brightest(np.abs(colour - np.median(colour[ground][::7], axis=0))) > VISIBLE
    outline = _correlation(matte > floor + VISIBLE, content)
    return bool(colour_steps[edges].mean() > 1.6 * beside or (has_ground and outline > 0.6))


def _steps(values: Pixels) -> Pixels:
    """Returns how much each sample differs from the one above it plus the one to its left."""
    return np.abs(np.diff(values[:, :, 1:], axis=1)) + np.abs(np.diff(values[:, 1:], axis=2))


def _is_halo(content: Mask, visible: Mask) -> bool:
    """Tells whether the colour covers the matte and stops soon beyond it, as bled colour does."""
    far = ~visible
    for _ in range(max(visible.shape[1:]) // 8):
        far = eroded(far)
    covers = (content & visible).sum() > 0.9 * visible.sum()
    return bool(covers and far.mean() > 0.05 and (content & far).sum() < 0.03 * content.sum())


def _inside_bars(colour: Pixels, matte: Pixels) -> Mask:
    """Returns a mask that leaves out letterbox bars, which would look like a shared outline."""
    lit = np.maximum(brightest(colour), matte).max(axis=0) > CLEAR
    rows, columns = np.flatnonzero(lit.any(axis=1)), np.flatnonzero(lit.any(axis=0))
    inside = np.zeros(matte.shape, bool)
    inside[:, rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] = True
    return inside


def _correlation(first: Mask, second: Mask) -> float:
    a, b, both = first.mean(), second.mean(), (first & second).mean()
    spread = a * (1 - a) * b * (1 - b)
    return float((both - a * b) / spread**0.5) if spread > 0 else 0.0


def _smoothness(matte: Pixels, where: Mask) -> float:
    """Returns the share of the pixels in `where` that are close to the mean of their neighbours."""
    around = matte[:, :-2, 1:-1] + matte[:, 2:, 1:-1] + matte[:, 1:-1, :-2] + matte[:, 1:-1, 2:]
    residual = np.abs(matte[:, 1:-1, 1:-1] - around / 4)[where[:, 1:-1, 1:-1]]
    return float((residual < 0.008).mean()) if residual.size else 1.0
