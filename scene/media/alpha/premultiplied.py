"""Tells straight colour from premultiplied by the pixels."""

import numpy as np

from scene.model.video.colour import LUMA, Pixels

from .samples import CLEAR, VISIBLE, brightest, eroded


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
        reason = "its colour stays under a matte that never fades out, as is usual for this layout"
        return True, reason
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
