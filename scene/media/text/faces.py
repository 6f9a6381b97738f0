"""Reads which faces a font file holds, and opens one of them at a weight."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import uharfbuzz as hb

from scene.model.errors import FileError
from scene.model.video.clip import file_signature
from scene.system.files.sharing import unreadable

from .web_fonts import WebFontError, as_sfnt

UNITS = 4096  # the units in an em, to which every font is scaled
_LARGEST_FILE = 256 * 2**20
_MOST_FACES = 256
_GLYPH_TABLES = {"glyf", "CFF ", "CFF2", "CBDT", "sbix"}
_NOT_A_FONT = "this is not a font, or it is damaged; name a .ttf, .otf, .ttc, .woff or .woff2 file"


class Face(NamedTuple):
    """One face of a font file, with what is needed to choose it without opening the file."""

    path: str
    number: int  # the face's index in a collection
    family: str
    names: tuple[str, ...]  # its family in every language
    styled_names: tuple[str, ...]  # such as Arial Black or Georgia Italic
    min_weight: float
    max_weight: float  # the same as `min_weight`, unless the font is variable
    style_distance: float  # the distance from an upright face of normal width
    has_colour: bool


class Font:
    """A face at one weight."""

    def __init__(self, face: Face, data: Any, weight: float) -> None:
        # The cache's key is one string, since a text's key has it once for each glyph.
        self.recipe = repr((face.path, face.number, weight, file_signature(Path(face.path))))
        self.family = face.family
        self.has_colour = face.has_colour
        self.hb = hb.Font(hb.Face(data, face.number))
        self.hb.scale = UNITS, UNITS
        if face.min_weight < face.max_weight:
            self.hb.set_variations({"wght": min(max(weight, face.min_weight), face.max_weight)})
        if weight >= 600 and face.max_weight <= 500 and not face.has_colour:
            self.hb.synthetic_bold = (weight - 400) / 12_000


def read_faces(path: Path, data: Any) -> list[Face]:
    """Returns the faces of a file that can be drawn. `data` is the file as a HarfBuzz blob."""
    faces = []
    for number in range(min(hb.Face(data).count, _MOST_FACES)):
        face = hb.Face(data, number)
        if not any(tag in _GLYPH_TABLES for tag in face.table_tags) or not face.unicodes:
            continue
        style = hb.Font(face).get_style_value
        weights = [(a.min_value, a.max_value) for a in face.axis_infos if a.tag == "wght"]
        # Some old variable fonts count weight from 0 to 3.
        weights = [each for each in weights if each[1] >= 100]
        min_weight, max_weight = weights[0] if weights else [style(hb.StyleTag.WEIGHT)] * 2
        is_slanted = bool(style(hb.StyleTag.ITALIC) or style(hb.StyleTag.SLANT_ANGLE))
        faces.append(
            Face(
                str(path),
                number,
                face.get_name(16) or face.get_name(1) or path.stem,
                _names(face, 16) or _names(face, 1),
                _names(face, 1) + _names(face, 4),
                min_weight,
                max_weight,
                100 * is_slanted + abs(style(hb.StyleTag.WIDTH) - 100),
                face.has_color_png or face.has_color_layers or face.has_color_paint,
            )
        )
    return faces


def nearest(faces: Iterable[Face], weight: float) -> Face:
    """Returns the most upright face of normal width, and of those the nearest in weight.

    Of two weights that are equally near, a bold text takes the heavier and any other the lighter.
    """

    def distance(face: Face) -> tuple[float, float, float]:
        gap = max(face.min_weight - weight, weight - face.max_weight, 0)
        return face.style_distance, gap, -face.max_weight if weight > 500 else face.min_weight

    return min(faces, key=distance)


def count_missing(font: str | bytes, characters: Collection[str]) -> int:
    """Counts the characters that a font's first face lacks. `font` is a path or the content."""
    try:
        data = hb.Blob(font) if isinstance(font, bytes) else hb.Blob.from_file_path(font)
    except hb.HarfBuzzError:
        return len(characters)
    glyph_of = hb.Font(hb.Face(data)).get_nominal_glyph
    return sum(not glyph_of(ord(character)) for character in characters)


def file_faces(path: Path) -> list[Face]:
    """Returns the faces of a font file that a scene names. Raises FileError if it has none."""
    return _read(path, file_signature(path))[0]


def open_file_face(face: Face, weight: float) -> Font:
    """Opens a face that came from `file_faces`."""
    path = Path(face.path)
    return Font(face, _read(path, file_signature(path))[1], weight)


@lru_cache(64)
def open_installed(face: Face, weight: float) -> Font | None:
    """Opens a face from the catalogue, or returns None if its file cannot be read.

    The file is mapped rather than read, since most fonts are only asked whether they have a
    character.
    """
    try:
        return Font(face, hb.Blob.from_file_path(face.path), weight)
    except hb.HarfBuzzError:
        return None


@lru_cache(1)
def built_in_faces() -> list[Face]:
    """Returns the faces of Roboto, which makes Latin text the same on every machine.

    The files come with the editor's toolkit.
    """
    toolkit = find_spec("imgui_bundle")
    assert toolkit and toolkit.origin
    folder = Path(toolkit.origin).parent / "assets/fonts/Roboto"
    styles = "Regular", "Bold", "RegularItalic", "BoldItalic"
    paths = [folder / f"Roboto-{style}.ttf" for style in styles]
    return [face for path in paths for face in read_faces(path, hb.Blob.from_file_path(str(path)))]


@lru_cache(8)
def _read(path: Path, signature: tuple[int, int]) -> tuple[list[Face], Any]:
    """Returns a font file's faces and its HarfBuzz blob.

    The file is read rather than mapped, since the user may replace it while the window is open.
    """
    if signature[0] > _LARGEST_FILE:
        raise FileError(path, f"a font is at most {_LARGEST_FILE >> 20} MiB; name a smaller one")
    try:
        content = as_sfnt(path.read_bytes())
    except OSError as error:
        raise unreadable(path, error) from error
    except WebFontError as error:
        raise FileError(path, str(error)) from error
    data = hb.Blob(content)
    if not (faces := read_faces(path, data)) or is_truncated(content):
        raise FileError(path, _NOT_A_FONT)
    return faces, data


def is_truncated(content: bytes) -> bool:
    """Tells whether a table runs past the file's end. HarfBuzz would draw its glyphs as nothing."""

    def number(at: int, length: int = 4) -> int:
        return int.from_bytes(content[at : at + length])

    is_collection = content[:4] == b"ttcf"
    count = min(number(8), _MOST_FACES)
    starts = [number(12 + 4 * face) for face in range(count)] if is_collection else [0]
    tables = (at + 12 + 16 * table for at in starts for table in range(number(at + 4, 2)))
    return any(number(at + 8) + number(at + 12) > len(content) + 3 for at in tables)


def _names(face: Any, kind: int) -> tuple[str, ...]:
    """Returns the names that have this OpenType name ID, in every language."""
    entries = (entry for entry in face.list_names() if entry.name_id == kind)
    return tuple(dict.fromkeys(filter(None, (face.get_name(*entry) for entry in entries))))
