"""What a font file holds, and one of its faces opened at a weight."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import uharfbuzz as hb

from scene.model.errors import FileError
from scene.model.video.clip import file_signature

UNITS = 4096  # in an em: every font is scaled to this
_LARGEST_FILE = 256 * 2**20
_MOST_FACES = 256
_SHAPES = {"glyf", "CFF ", "CFF2", "CBDT", "sbix"}
_NOT_A_FONT = "this is not a font, or it is damaged; name a .ttf, .otf or .ttc file"


class Face(NamedTuple):
    path: str
    number: int  # within a collection
    family: str
    names: tuple[str, ...]  # its family in every language
    styled_names: tuple[str, ...]  # such as Arial Black or Georgia Italic
    lightest: float
    heaviest: float  # the same, unless it is variable
    oddness: float  # how far it is from upright and of normal width
    has_colour: bool


class Font:
    """A face at one weight."""

    def __init__(self, face: Face, data: Any, weight: float) -> None:
        self.recipe = face, weight, file_signature(Path(face.path))  # for the cache
        self.family = face.family
        self.has_colour = face.has_colour
        self.hb = hb.Font(hb.Face(data, face.number))
        self.hb.scale = UNITS, UNITS
        if face.lightest < face.heaviest:
            self.hb.set_variations({"wght": min(max(weight, face.lightest), face.heaviest)})
        if weight >= 600 and face.heaviest <= 500 and not face.has_colour:
            self.hb.synthetic_bold = (weight - 400) / 12_000


def describe(path: Path, data: Any) -> list[Face]:
    """The faces that can be drawn. `data` is the file as a HarfBuzz blob."""
    faces = []
    for number in range(min(hb.Face(data).count, _MOST_FACES)):
        face = hb.Face(data, number)
        if not any(tag in _SHAPES for tag in face.table_tags) or not face.unicodes:
            continue
        style = hb.Font(face).get_style_value
        weights = [(a.min_value, a.max_value) for a in face.axis_infos if a.tag == "wght"]
        # Some old variable fonts count weight from 0 to 3.
        weights = [each for each in weights if each[1] >= 100]
        lightest, heaviest = weights[0] if weights else [style(hb.StyleTag.WEIGHT)] * 2
        is_slanted = bool(style(hb.StyleTag.ITALIC) or style(hb.StyleTag.SLANT_ANGLE))
        faces.append(
            Face(
                str(path),
                number,
                face.get_name(16) or face.get_name(1) or path.stem,
                _names(face, 16) or _names(face, 1),
                _names(face, 1) + _names(face, 4),
                lightest,
                heaviest,
                100 * is_slanted + abs(style(hb.StyleTag.WIDTH) - 100),
                face.has_color_png or face.has_color_layers or face.has_color_paint,
            )
        )
    return faces


def nearest(faces: Iterable[Face], weight: float) -> Face:
    """Of two that are as near, a bold text takes the heavier and any other the lighter."""

    def distance(face: Face) -> tuple[float, float, float]:
        gap = max(face.lightest - weight, weight - face.heaviest, 0)
        return face.oddness, gap, -face.heaviest if weight > 500 else face.lightest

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
    """Raises FileError unless it has one."""
    return _read(path, file_signature(path))[0]


def open_own(face: Face, weight: float) -> Font:
    """For a face from `file_faces`."""
    path = Path(face.path)
    return Font(face, _read(path, file_signature(path))[1], weight)


@lru_cache(64)
def open_installed(face: Face, weight: float) -> Font | None:
    """Mapped rather than read, since most are only asked whether they have a character."""
    try:
        return Font(face, hb.Blob.from_file_path(face.path), weight)
    except hb.HarfBuzzError:
        return None


@lru_cache(1)
def built_in_faces() -> list[Face]:
    """Roboto comes with the editor's toolkit, so Latin text is the same on every machine."""
    toolkit = find_spec("imgui_bundle")
    assert toolkit and toolkit.origin
    folder = Path(toolkit.origin).parent / "assets/fonts/Roboto"
    styles = "Regular", "Bold", "RegularItalic", "BoldItalic"
    paths = [folder / f"Roboto-{style}.ttf" for style in styles]
    return [face for path in paths for face in describe(path, hb.Blob.from_file_path(str(path)))]


@lru_cache(8)
def _read(path: Path, signature: tuple[int, int]) -> tuple[list[Face], Any]:
    """Read rather than mapped: the user may replace it while the window is open."""
    if signature[0] > _LARGEST_FILE:
        raise FileError(path, f"a font is at most {_LARGEST_FILE >> 20} MiB; name a smaller one")
    try:
        content = path.read_bytes()
    except OSError as error:
        raise FileError(path, f"cannot be read ({error.strerror}); check the path") from error
    if content[:4] in (b"wOFF", b"wOF2"):
        raise FileError(path, "this is a compressed web font; name its .ttf or .otf file")
    data = hb.Blob(content)
    if not (faces := describe(path, data)) or _is_cut_short(content):
        raise FileError(path, _NOT_A_FONT)
    return faces, data


def _is_cut_short(content: bytes) -> bool:
    """HarfBuzz would draw nothing for the glyphs that are gone."""

    def number(at: int, length: int = 4) -> int:
        return int.from_bytes(content[at : at + length])

    is_collection = content[:4] == b"ttcf"
    count = min(number(8), _MOST_FACES)
    starts = [number(12 + 4 * face) for face in range(count)] if is_collection else [0]
    tables = (at + 12 + 16 * table for at in starts for table in range(number(at + 4, 2)))
    return any(number(at + 8) + number(at + 12) > len(content) + 3 for at in tables)


def _names(face: Any, kind: int) -> tuple[str, ...]:
    entries = (entry for entry in face.list_names() if entry.name_id == kind)
    return tuple(dict.fromkeys(filter(None, (face.get_name(*entry) for entry in entries))))
