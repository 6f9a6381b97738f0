"""Finds a system font that has the characters of a text."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from PIL import ImageFont

from scene.system.advice import advice

# Regular and bold files that cover Chinese and Japanese on macOS and Windows.
_KNOWN = {
    False: ("PingFang.ttc", "Hiragino Sans GB.ttc", "STHeiti Light.ttc", "msyh.ttc", "YuGothR.ttc"),
    True: ("STHeiti Medium.ttc", "msyhbd.ttc"),
}
_FALLBACKS = ("Arial Unicode.ttf", "simsun.ttc", "malgun.ttf", "segoeui.ttf")
_FOLDERS = (
    Path("/System/Library/Fonts"),
    Path("/System/Library/Fonts/Supplemental"),
    Path(os.environ.get("WINDIR", "C:/Windows"), "Fonts"),
)
_NO_SUCH_CHARACTER = "\U0010fffd"
INSTALL_HINT = f"install a font that has them (for Chinese: {advice('font')})"


def load_font(path: Path | None, size: float) -> ImageFont.FreeTypeFont:
    """None is the Latin font that comes with Pillow."""
    font = ImageFont.truetype(path, size) if path else ImageFont.load_default(size)
    assert isinstance(font, ImageFont.FreeTypeFont)
    return font


def missing_characters(path: Path | None, text: str) -> str:
    """Those that the font would draw as its empty box."""
    font = load_font(path, 24)
    box = bytes(font.getmask(_NO_SUCH_CHARACTER))
    shown = [mark for mark in dict.fromkeys(text) if mark.isprintable() and not mark.isspace()]
    return "".join(mark for mark in shown if bytes(font.getmask(mark)) == box)


def find_font(text: str, *, bold: bool = False) -> Path | None:
    """The font that lacks the fewest of the characters."""
    if text.isascii():
        return None
    best, fewest = None, len(missing_characters(None, text))
    for path in _candidates("".join(sorted(set(text))), bold) if fewest else ():
        try:
            lacking = len(missing_characters(path, text))
        except OSError:
            continue  # A bitmap font, which cannot be scaled.
        if lacking < fewest:
            best, fewest = path, lacking
        if not fewest:
            break
    return best


def _candidates(characters: str, bold: bool) -> Iterator[Path]:
    yield from _fontconfig(characters, bold)
    for name in (*_KNOWN[bold], *_KNOWN[False], *_FALLBACKS):
        yield from (folder / name for folder in _FOLDERS if (folder / name).is_file())


@cache
def _fontconfig(characters: str, bold: bool) -> list[Path]:
    if not (program := shutil.which("fc-match")):
        return []
    codes = " ".join(f"{ord(mark):x}" for mark in characters if mark.isprintable())
    pattern = f"sans-serif:charset={codes}" + (":bold" if bold else "")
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
