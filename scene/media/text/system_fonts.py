"""Picks installed fonts for what other libraries draw: the window's messages and panels, and SVG.

Those libraries take a whole file or family, where a scene's text takes a font for each cluster.
The catalogue is imported late, because it loads HarfBuzz and most messages are ASCII.
"""

import sys
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import ImageFont

if TYPE_CHECKING:
    from .faces import Face

if sys.platform == "linux":
    _INTERFACE = "Noto Sans, DejaVu Sans, Noto Sans CJK SC, WenQuanYi Micro Hei"
    _GENERIC = [
        f"Noto {kind}, DejaVu {kind}, Liberation {kind.split()[-1]}"
        for kind in ("Serif", "Sans", "Sans Mono")
    ]
else:
    _INTERFACE = (
        "PingFang SC, Hiragino Sans GB, Heiti TC, Microsoft YaHei, Yu Gothic,"
        "Arial Unicode MS, SimSun, Malgun Gothic, Segoe UI"
    )
    _GENERIC = ["Times New Roman", "Arial", "Courier New"]


def load_font(path: Path | None, size: float) -> ImageFont.FreeTypeFont:
    """Opens a font for Pillow. None stands for the Latin font that comes with Pillow."""
    font = ImageFont.truetype(path, size) if path else ImageFont.load_default(size)
    assert isinstance(font, ImageFont.FreeTypeFont)
    return font


def find_font(text: str) -> Path | None:
    """Returns the font file that lacks the fewest of the characters, or None for Pillow's own."""
    visible = frozenset(each for each in text if each.isprintable() and not each.isspace())
    return None if text.isascii() else _best_font(visible)


def generic_faces() -> list["Face"]:
    """Returns the system's serif, sans-serif and monospace faces, with Roboto for any it lacks."""
    from .catalogue import catalogue

    return [catalogue().regular_faces(f"{names}, Roboto")[0] for names in _GENERIC]


@lru_cache(64)
def _best_font(characters: frozenset[str]) -> Path | None:
    from .catalogue import catalogue
    from .faces import count_missing

    best, fewest = None, count_missing(load_font(None, 24).font_bytes, characters)
    for face in catalogue().regular_faces(_INTERFACE, then_all=True) if fewest else ():
        # Pillow cannot scale a colour font's bitmaps.
        if not face.has_colour and (missing := count_missing(face.path, characters)) < fewest:
            best, fewest = Path(face.path), missing
        if not fewest:
            break
    return best
