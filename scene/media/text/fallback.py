"""Chooses a font for each grapheme cluster, which is what a reader takes for one character."""

import difflib
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from string import digits
from typing import Any

import uharfbuzz as hb

from scene.system.terminal.advice import advice

from .accents import stack
from .catalogue import Catalogue, catalogue, normalised
from .faces import Face, Font, built_in_faces, file_faces, nearest, open_file_face, open_installed

_MOST_NAMED = 8
ALPHABETS = ("Latn", "Grek", "Cyrl")  # the scripts whose words stay in one font
_GENERIC = {
    "sansserif": "Roboto",
    "serif": "Georgia, Times New Roman, Noto Serif, Liberation Serif, DejaVu Serif",
    "monospace": "Menlo, Consolas, Noto Sans Mono, Liberation Mono, DejaVu Sans Mono",
}
# These families of macOS, Windows and Linux are tried first, and then any that has the character.
_PREFERRED = {
    "emoji": "Apple Color Emoji, Noto Color Emoji, Segoe UI Emoji",
    "Hani": "PingFang SC, Hiragino Sans GB, Microsoft YaHei, Noto Sans CJK SC, Noto Sans SC,"
    "Source Han Sans SC, WenQuanYi Micro Hei",
    "Kana": "Hiragino Sans, Yu Gothic, Meiryo, Noto Sans CJK JP, Noto Sans JP, IPAexGothic",
    "Hang": "Apple SD Gothic Neo, Malgun Gothic, Noto Sans CJK KR, Noto Sans KR, NanumGothic",
    "Arab": "Geeza Pro, Segoe UI, Noto Sans Arabic, Noto Naskh Arabic",
    "": "Helvetica Neue, Segoe UI, Noto Sans, DejaVu Sans, Arial",
}
_KANA = re.compile("[\u3041-\u30fa]")
_HANGUL = re.compile("[\uac00-\ud7a3]")
# These marks make an emoji: the emoji selector, the keycap, the letters of flags, and skin tones.
_EMOJI_MARK = re.compile("[\ufe0f\u20e3\U0001f1e6-\U0001f1ff\U0001f3fb-\U0001f3ff]")
_SYMBOL = re.compile("[\u231a-\u2328\u232b-\u262f\u2638-\u2689\u2690-\u2b55\U0001f000-\U0001faff]")
_FLAG = re.compile("[\U0001f1e6-\U0001f1ff]{2}")


class TextError(ValueError):
    """A text cannot be drawn. `key` names the scene key on whose line the mistake is reported."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


class FontFallback:
    """Chooses the fonts of one text. Others are searched only if the first lacks something."""

    def __init__(self, text: str, font: Path | str | None, weight: float) -> None:
        self.approximated: list[str] = []  # emoji that have no colour, or came apart
        self._weight = weight
        # The same character has different strokes in each of these languages.
        self._han = "Kana" if _KANA.search(text) else "Hang" if _HANGUL.search(text) else "Hani"
        self._chosen: dict[tuple[str, str], Font] = {}
        self._words: dict[frozenset[str], Font | None] = {}
        self._used: dict[str, list[Font]] = {}
        self._missing: list[str] = []
        self.first = self._first(font)

    def choose(self, cluster: str, script: str, before: Font | None) -> Font:
        """Returns the font for a cluster that is part of a run of `script`.

        A space or a comma stays in the font `before` it, unless that is an emoji font.
        """
        is_shared = not script_of(cluster[0]) and not _is_emoji(cluster) and not cluster.isalnum()
        is_joined = script not in ("Latn", "") and before and not before.has_colour
        is_unseen = unicodedata.category(cluster[0]) == "Cf"
        if (
            is_shared
            and (is_joined or is_unseen)
            and before
            and _glyphs(before, cluster) is not None
        ):
            return before
        if (cluster, script) not in self._chosen:
            self._chosen[cluster, script] = self._search(cluster, script)
        return self._chosen[cluster, script]

    def choose_for_word(self, word: Sequence[str], script: str) -> Font | None:
        """Returns the first font that has every cluster of a word, if there is one."""
        if (letters := frozenset(word)) not in self._words:
            fonts = dict.fromkeys(self.choose(each, script, None) for each in word)
            is_mixed = len(fonts) > 1 and not self._missing
            # Only fonts that a letter has needed are tried, so that no word costs a search.
            tried = [*fonts, *self._used.get(script, [])] if is_mixed else []
            whole = (font for font in tried if all(has(font, each) for each in letters))
            self._words[letters] = next(whole, None)
        return self._words[letters]

    @cached_property
    def digit_fonts(self) -> tuple[Font, ...]:
        """The font of each digit from 0 to 9, any of which a counter may come to show."""
        return tuple(self.choose(each, "", None) for each in digits)

    def check(self) -> None:
        """Raises TextError if a cluster had no font."""
        if self._missing:
            remedy = f"install {_advice(self._missing)}, or name a font that does with `font:`"
            raise TextError("text", f"no font has {_listed(self._missing)}; {remedy}")

    @property
    def notice(self) -> str | None:
        """The warning about emoji that could not be drawn in colour, if there are any."""
        if not self.approximated:
            return None
        shown = _listed(self.approximated)
        return f"no font has {shown} as a colour emoji, so it is drawn plainly; install {_advice(self.approximated)}"

    @cached_property
    def _catalogue(self) -> Catalogue:
        return catalogue()

    def _first(self, font: Path | str | None) -> Font:
        """Opens the font that the scene names, or Roboto. Raises TextError if it is missing."""
        if isinstance(font, Path):
            usual = [normalised(name) for name in _PREFERRED[self._han].split(",")]
            faces = file_faces(font)
            faces = [face for face in faces if normalised(face.family) in usual] or faces
            return open_file_face(nearest(faces, self._weight), self._weight)
        if font is None:
            return next(self._opened([built_in_faces()]))
        generic = _GENERIC.get(normalised(font))
        names = generic.split(",") if generic else [font]
        if found := next(self._opened(map(self._catalogue.named, names)), None):
            return found
        known = {name.lower(): name for name in self._catalogue.families if name[0] != "."}
        near = [known[name] for name in difflib.get_close_matches(font.lower(), known, 3)]
        near = near or [name for lower, name in known.items() if font.lower() in lower][:3]
        remedy = "install it, or name its .ttf, .otf, .ttc, .woff or .woff2 file"
        remedy = f"did you mean {' or '.join(near)}? If not, {remedy}" if near else remedy
        raise TextError("font", f"{font} is not installed; {remedy}")

    def _search(self, cluster: str, script: str) -> Font:
        """Returns the first font that draws the cluster well, or records that none does."""
        is_emoji = _is_emoji(cluster)
        is_wide = script in ("Hani", "Hira", "Kana") or (
            not script_of(cluster[0]) and unicodedata.east_asian_width(cluster[0]) in "WF"
        )
        group = "emoji" if is_emoji else self._han if is_wide else script
        second_best = None
        # Each missing cluster costs a look at every font, so the search stops after a few.
        for font in self._candidates(group) if len(self._missing) <= _MOST_NAMED else ():
            if not has(font, cluster):
                continue
            if not is_emoji or (font.has_colour and _is_whole(font, cluster)):
                if font not in (used := self._used.setdefault(group, [])):
                    used.append(font)
                return font
            if not second_best or font.has_colour > second_best.has_colour:
                second_best = font
        failed = self.approximated if second_best else self._missing
        if cluster not in failed:
            failed.append(cluster)
        return second_best or self.first

    def _candidates(self, group: str) -> Iterator[Font]:
        """Yields the fonts to try for a script or for emoji, from the likeliest to all the rest."""
        yield self.first
        yield from self._opened([built_in_faces()])
        yield from self._used.get(group, [])
        groups = [group, *["Hani"] * (group in ("Kana", "Hang")), ""]
        names = [name for each in groups for name in _PREFERRED.get(each, "").split(",") if name]
        yield from self._opened(map(self._catalogue.named, names))

        def rank(faces: list[Face]) -> tuple[bool, bool, bool]:
            family = faces[0].family
            return faces[0].has_colour != (group == "emoji"), "Sans" not in family, "Mono" in family

        yield from self._opened(sorted(self._catalogue.families.values(), key=rank))

    def _opened(self, families: Iterable[list[Face]]) -> Iterator[Font]:
        for faces in filter(None, families):
            if font := open_installed(nearest(faces, self._weight), self._weight):
                yield font


def is_built_in(family: str) -> bool:
    """Tells whether a font's name means one that comes with the program, and so is on every machine."""
    return bool(Catalogue(built_in_faces()).named(_GENERIC.get(normalised(family), family)))


@cache
def script_of(character: str) -> str:
    """Returns a character's ISO 15924 script code, or "" for a character that scripts share."""
    buffer = hb.Buffer()
    buffer.add_codepoints([ord(character)])
    buffer.guess_segment_properties()
    return str(buffer.script or "")


def has(font: Font, cluster: str) -> bool:
    """Tells whether a font draws a cluster, whole or with its accents stacked."""
    if _glyphs(font, cluster) is not None:
        return True
    return script_of(cluster[0]) in ALPHABETS and stack(font, cluster) is not None


def _is_emoji(cluster: str) -> bool:
    """Tells whether a cluster should be drawn as an emoji.

    Unicode makes a symbol wide if it is an emoji by default. The newest emoji are unknown to
    Python, so an unassigned symbol counts too.
    """
    if "\ufe0e" in cluster:
        return False
    first = cluster[0]
    is_wide = unicodedata.east_asian_width(first) == "W" or unicodedata.category(first) == "Cn"
    return bool(_EMOJI_MARK.search(cluster) or (is_wide and _SYMBOL.match(first)))


def _glyphs(font: Font, cluster: str) -> list[int] | None:
    """Returns the font's glyphs for a cluster, or None if it lacks any.

    The cluster is shaped, since a font may build a letter from its parts.
    """
    buffer = hb.Buffer()
    buffer.add_codepoints([*map(ord, cluster)])
    buffer.guess_segment_properties()
    buffer.flags = hb.BufferFlags.REMOVE_DEFAULT_IGNORABLES
    hb.shape(font.hb, buffer)
    glyphs = [info.codepoint for info in buffer.glyph_infos or ()]
    is_seen = unicodedata.category(cluster[0])[0] in "LNPS" and cluster[0] not in "\u2800\u3164"
    is_blank = is_seen and glyphs and not any(_has_ink(font.hb, glyph) for glyph in glyphs)
    return None if 0 in glyphs or is_blank else glyphs


def _has_ink(font: Any, glyph: int) -> bool:
    extents = font.get_glyph_extents(glyph)
    return bool(extents and extents.width)


def _is_whole(font: Font, cluster: str) -> bool:
    """Tells whether the glyphs draw an emoji sequence as one picture.

    Windows builds a family of people from several glyphs, but has only letters for a flag.
    """
    if len(_glyphs(font, cluster) or ()) <= 1:
        return True
    return not _FLAG.match(cluster) and not font.hb.face.has_color_png


def _listed(clusters: list[str]) -> str:
    """Lists clusters with their code points, since the terminal may not show them either."""
    named = [
        f"{each if each[0].isprintable() else ''} ({' '.join(f'U+{ord(c):04X}' for c in each[:8])})"
        for each in clusters[:_MOST_NAMED]
    ]
    return ", ".join(map(str.strip, named)) + " and more" * (len(clusters) > _MOST_NAMED)


def _advice(clusters: list[str]) -> str:
    """Names the fonts to install for these clusters."""
    if sys.platform != "linux" and {script_of(each[0]) for each in clusters} & {"Hani"}:
        return f"a font for Chinese ({advice('font')})"
    fonts: dict[str, str] = {}
    for cluster in clusters:
        if _is_emoji(cluster):
            fonts["Noto Color Emoji"] = "fonts-noto-color-emoji"
        elif unicodedata.east_asian_width(cluster[0]) in "WF" and cluster[0].isprintable():
            fonts["Noto Sans CJK"] = "fonts-noto-cjk"
        else:
            script = script_of(cluster[0]) and unicodedata.name(cluster[0], "").split(" ")[0]
            fonts[f"Noto Sans {script.title() or 'Symbols'}"] = "fonts-noto-core"
    packages = f" (on Debian, {' '.join(dict.fromkeys(fonts.values()))})"
    return " and ".join(fonts) + packages * (sys.platform == "linux")
