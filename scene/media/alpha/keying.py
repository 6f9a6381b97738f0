"""Applies black and chroma keys, and finds their settings.

`shaders/keys.glsl` holds the same formulas for the GPU.
"""

import numpy as np

from scene.model.geometry.transforms import Triple, triple
from scene.model.video.alpha_layout import BlackKey, ChromaKey
from scene.model.video.colour import LUMA, Pixels, hex_colour

from .samples import brightest, eroded, saturation

_SKIN = np.array([0.85, 0.65, 0.5], np.float32)
CHROMA = np.array([[-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]], np.float32)


def screen_share(rgb: Pixels, key: Triple) -> Pixels:
    """Measures how much of the screen's colour each pixel has.

    The result is 1 on the key colour, 0 on grey, and below 0 for hues over 45 degrees from the key.
    """
    along = CHROMA @ np.array(key, np.float32)
    along /= max(float(along @ along), 1e-6)
    across = np.array([-along[1], along[0]])
    share: Pixels = rgb @ (along @ CHROMA) - np.abs(rgb @ (across @ CHROMA))
    return share


def apply_key(rgb: Pixels, key: BlackKey | ChromaKey) -> tuple[Pixels, Pixels]:
    """Keys the pixels, and returns their premultiplied colour and their alpha."""
    if isinstance(key, BlackKey):
        total = np.rint(rgb * 255).sum(axis=-1) / 255
        ramp = (total - key.threshold) / key.softness if key.softness else total >= key.threshold
        alpha = np.clip(ramp, 0, 1).astype(np.float32)
        return rgb * alpha[..., None], alpha
    screen = np.array(key.colour, np.float32)
    share = screen_share(rgb, key.colour)
    alpha = np.clip((1 - key.tolerance - share) / key.softness, 0, 1)
    # Take out the screen that shows through, then whatever tint of it is left.
    through = np.clip(share - key.own_tint, 0, 1 - alpha)
    gain = alpha / np.maximum(1 - through, 1e-4)
    colour = (rgb - through[..., None] * screen) * gain[..., None]
    tint = np.maximum(screen_share(colour, key.colour) - key.own_tint * alpha, 0) * key.spill
    colour -= tint[..., None] * (screen - screen @ LUMA)
    return np.clip(colour, 0, alpha[..., None]), alpha


def find_screen_colour(rgb: Pixels) -> Triple | None:
    """Returns the commonest saturated colour of the frame's border, or else of the whole frame."""
    for pixels in (_border(rgb), rgb.reshape(-1, 3)[::5]):
        vivid = pixels[saturation(pixels) > 0.12]
        if len(vivid) < 0.1 * len(pixels):
            continue
        chroma = vivid @ CHROMA.T
        hues = np.arctan2(chroma[:, 1], chroma[:, 0])
        counts, edges = np.histogram(hues, 36, (-np.pi, np.pi))
        smoothed = counts + (np.roll(counts, 1) + np.roll(counts, -1)) / 2
        peak = edges[np.argmax(smoothed)] + np.pi / 36
        return triple(np.median(vivid[np.cos(hues - peak) > np.cos(np.radians(15))], axis=0))
    return None


def fit_chroma_key(
    rgb: Pixels, colour: Triple, tolerance: float | None, softness: float | None, spill: float
) -> ChromaKey:
    """Returns a key that just clears the screen's unevenness, and just leaves the subject solid."""
    share = screen_share(rgb, colour)
    screen, subject = (share[eroded(eroded(part))] for part in (share > 0.5, share <= 0.5))
    if tolerance is None:
        dullest = float(np.percentile(screen, 0.5)) if screen.size else 0.8
        tolerance = float(np.clip(1.05 - dullest, 0.08, 0.55))
    most_tinted = np.percentile(subject, 99) if subject.size else 0
    solid_below = float(np.clip(most_tinted + 0.04, 0.04, 0.35))
    if softness is None:
        softness = 1 - tolerance - solid_below
    # On a yellow or red screen, skin itself leans toward the key.
    own_tint = solid_below if screen_share(_SKIN, colour) > -0.05 else 0.0
    return ChromaKey(colour, tolerance, max(softness, 0.005), spill, own_tint)


def suggest_key(rgb: Pixels) -> tuple[str, str] | None:
    """Returns the key that an ordinary-looking clip seems to be made for, and the reason."""
    dark = rgb.sum(axis=-1) < 0.1
    lit = ~dark.all(axis=0)
    if not lit.any():
        return None
    rows, columns = np.flatnonzero(lit.any(axis=1)), np.flatnonzero(lit.any(axis=0))
    box = np.s_[:, rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    # Letterbox bars are black too, but they leave a full rectangle of picture.
    is_glow = dark[box].mean() > 0.15 and dark.mean() > 0.3 and _border(dark).mean() > 0.6
    if is_glow and (brightest(rgb)[~dark] > 0.4).mean() > 0.1:
        return "black", f"{dark.mean():.0%} of it is pure black, around something bright"
    colour = find_screen_colour(rgb[box])
    if colour is None or max(colour) - min(colour) < 0.3:
        return None
    share = screen_share(rgb[box], colour)
    even = np.abs(rgb[box] @ LUMA - np.array(colour) @ LUMA) < 0.2
    screen = (np.abs(share - 1) < 0.3) & even
    subject = (share < 0.3).mean()
    in_between = 1 - screen.mean() - subject
    surrounds = _border(screen).mean() > 0.55 and screen.mean() > 0.25
    if surrounds and subject > 0.003 and in_between < 0.15:
        reason = f"{screen.mean():.0%} of it is an even {hex_colour(colour)} around a subject"
        return "chroma", reason
    return None


def _border(grid: np.ndarray) -> np.ndarray:
    """Returns the outer tenth at the top, left and right. Subjects often touch the bottom."""
    rows, columns = (max(side // 10, 1) for side in grid.shape[1:3])
    parts = grid[:, :rows], grid[:, rows:, :columns], grid[:, rows:, -columns:]
    return np.concatenate([part.reshape(-1, *grid.shape[3:]) for part in parts])
