"""Draws an address as a QR code, for a terminal and for the window."""

import numpy as np
import segno
from numpy.typing import NDArray

# These are in the fixed part of the 256 colours. Themes change the first sixteen, and may swap them.
_BLACK, _WHITE = 16, 231


def modules(address: str) -> NDArray[np.bool_]:
    """Returns the code's squares with their quiet border, as True where one is dark."""
    return np.array([*map(list, segno.make_qr(address, error="L").matrix_iter())], bool)


def as_picture(address: str, scale: int) -> NDArray[np.uint8]:
    """Returns the code as RGBA, with `scale` pixels to a square."""
    colours = np.array([[255, 255, 255, 255], [0, 0, 0, 255]], np.uint8)
    return np.take(colours, modules(address).repeat(scale, 0).repeat(scale, 1), axis=0)


def as_text(address: str, *, coloured: bool) -> str:
    """Returns the code with two rows to a line, in blocks that even Windows' oldest fonts have.

    Without colours the code is right on a dark background, and most phones read the inverse too.
    """
    light = ~modules(address)
    light = np.pad(light, ((0, len(light) % 2), (0, 0)), constant_values=True)
    if not coloured:
        rows = light[::2] + 2 * light[1::2]
        return "\n".join("".join(" ▀▄█"[each] for each in row) for row in rows)
    # A cell of one colour is all background, so that wide line spacing leaves no stripes in it.
    cells = [
        f"\x1b[38;5;{top};48;5;{bottom}m{' ' if top == bottom else '▀'}"
        for bottom in (_BLACK, _WHITE)
        for top in (_BLACK, _WHITE)
    ]
    return "\n".join(
        "".join(cells[each] for each in row) + "\x1b[0m" for row in light[::2] + 2 * light[1::2]
    )
