"""One font file for the window's messages and panels. A scene's own text is in `media/text/`."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from PIL import ImageFont

# They cover Chinese and Japanese on macOS and Windows.
_KNOWN = ("PingFang.ttc", "Hiragino Sans GB.ttc", "STHeiti Light.ttc", "msyh.ttc", "YuGothR.ttc")
_FALLBACKS = ("Arial Unicode.ttf", "simsun.ttc", "malgun.ttf", "segoeui.ttf")
_FOLDERS = (
    Path("/System/Library/Fonts"),
    Path("/System/Library/Fonts/Supplemental"),
    Path(os.environ.get("WINDIR", "C:/Windows"), "Fonts"),
)
_NO_SUCH_CHARACTER = "\U0010fffd"


def load_font(path: Path | None, size: float) -> ImageFont.FreeTypeFont:
    """None is the Latin font that comes with Pillow."""
    font = ImageFont.truetype(path, size) if path else ImageFont.load_default(size)
    assert isinstance(font, ImageFont.FreeTypeFont)
    return font


def _missing_characters(path: Path | None, text: str) -> str:
    """Those that the font would draw as its empty box."""
    font = load_font(path, 24)
    box = bytes(font.getmask(_NO_SUCH_CHARACTER))
    shown = [mark for mark in dict.fromkeys(text) if mark.isprintable() and not mark.isspace()]
    return "".join(mark for mark in shown if bytes(font.getmask(mark)) == box)


def find_font(text: str) -> Path | None:
    """The font that lacks the fewest of the characters."""
    if text.isascii():
        return None
    best, fewest = None, len(_missing_characters(None, text))
    for path in _candidates("".join(sorted(set(text)))) if fewest else ():
        try:
            lacking = len(_missing_characters(path, text))
        except OSError:
            continue  # A bitmap font, which cannot be scaled.
        if lacking < fewest:
            best, fewest = path, lacking
        if not fewest:
            break
    return best


def _candidates(characters: str) -> Iterator[Path]:
    yield from _fontconfig(characters)
    for name in (*_KNOWN, *_FALLBACKS):
        yield from (folder / name for folder in _FOLDERS if (folder / name).is_file())


@cache
def _fontconfig(characters: str) -> list[Path]:
    if not (program := shutil.which("fc-match")):
        return []
    codes = " ".join(f"{ord(mark):x}" for mark in characters if mark.isprintable())
    pattern = f"sans-serif:charset={codes}"
    command = [program, "--sort", "--format=%{file}\n", pattern]
    listed = subprocess.run(command, capture_output=True, check=False).stdout
    return [Path(os.fsdecode(line)) for line in listed.splitlines()[:6]]


@cache
def generic_families() -> list[str]:
    """The names of the system's serif, sans-serif and monospace fonts."""
    if not (program := shutil.which("fc-match")):
        return ["Times New Roman", "Arial", "Courier New"]
    commands = (
        [program, "--format=%{family[0]}", name] for name in ("serif", "sans-serif", "monospace")
    )
    return [
        subprocess.run(each, capture_output=True, check=False).stdout.decode() for each in commands
    ]
