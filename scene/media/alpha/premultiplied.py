"""Tells straight colour from premultiplied by the pixels."""

import numpy as np

from scene.model.video.alpha_layout import Rect
from scene.model.video.clip import Clip, Picture
from scene.model.video.colour import LUMA, Pixels

from .samples import CLEAR, VISIBLE, as_matte, brightest, colours, colours_at, eroded


def packed_alphas(clip: Clip, pictures: list[Picture], colour: Rect, matte: Rect) -> Pixels:
    """Samples a packed matte, on the grid that `colours` lays over the colour rectangle."""
    rows, columns = colours(clip, pictures[:1], colour).shape[1:3]
    left, top, right, bottom = matte.whole()
    across = left + ((np.arange(columns) + 0.5) / columns * (right - left)).astype(int)
    down = top + ((np.arange(rows) + 0.5) / rows * (bottom - top)).astype(int)
    return colours_at(*as_matte(clip, pictures, matte), across, down) @ LUMA


def filled_share(colour: Pixels, alpha: Pixels) -> float:
    """Returns the share of the clear pixels just outside the matte that have visible colour.

    Junk further out says nothing about the matte's edge.
    """
    clear = eroded(alpha < CLEAR)
    rim = clear & ~eroded(eroded(clear))
    return float((brightest(colour)[rim] > VISIBLE).mean()) if rim.any() else 0.0


def is_premultiplied(
    colour: Pixels, alpha: Pixels, *, usually: bool = False, min_brightness: float = 0
) -> tuple[bool, str]:
    """Tells whether the colour is premultiplied, and gives the reason in words.

    Premultiplied colour fades out with its matte. Without a sign of that, it is straight, unless
    `usually` says that the layout is mostly premultiplied and the matte has no faint part to test.
    """
    luma, peak = colour @ LUMA, brightest(colour)
    if filled_share(colour, alpha) > 0.2:
        return False, "there is colour under the clear pixels"
    soft = (alpha > CLEAR) & (alpha < 0.85) & (peak > CLEAR)
    if soft.sum() < 12:
        return False, "there are too few soft pixels to tell, and then it hardly matters"
    # A saturated premultiplied glow can exceed its matte in one channel, but not in luma.
    if (luma > alpha + 0.06)[soft].mean() > 0.1 or (peak > alpha + 0.15)[soft].mean() > 0.4:
        return False, "soft pixels are brighter than their matte"
    faint = (alpha > CLEAR) & (alpha < 0.2)
    if usually and faint.mean() < 0.001:
        return (
            True,
            "its colour stays under a matte that never fades out, as is usual for this layout",
        )
    if faint.sum() < 6 or (peak > alpha + 0.06)[faint].mean() > 0.5:
        return False, "the colour does not fade out with the matte"
    if np.median(peak[soft] / alpha[soft]) < min_brightness:
        return False, "its soft pixels are too dark to tell"
    return True, "the colour fades out with the matte"


def black_level(colour: Pixels, alpha: Pixels) -> float:
    """Returns the dark grey under a premultiplied clip's clear pixels, or 0 if they are black."""
    under = (colour @ LUMA)[alpha < 0.004]
    level = float(np.median(under)) if under.size else 0.0
    return level if 0.006 < level < VISIBLE else 0.0
