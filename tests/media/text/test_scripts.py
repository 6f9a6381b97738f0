"""Shaping, direction and line breaks, mostly with real fonts."""

import math
import unicodedata

import numpy as np
import pytest
from bidi import get_display
from fontTools.ttLib import TTFont
from hypothesis import given, settings
from hypothesis import strategies as st

from scene.media.text import catalogue
from scene.media.text.direction import embedding_levels, visual_order
from scene.media.text.layout import Typesetter
from tests.support.fonts import bounds, installed, write_font

CHINESE = "你好，世界！这是「一个」很长的句子（真的）。标点、不能在行首？好。"


def numbers(text, font=None):
    return [glyph.number for glyph in Typesetter(text, font).block(math.inf).glyphs]


def test_arabic_is_joined_and_runs_from_the_right():
    path = installed("DejaVuSans.ttf")
    font = TTFont(path)
    forms = [
        "ARABIC LETTER MEEM ISOLATED FORM",
        "ARABIC LIGATURE LAM WITH ALEF FINAL FORM",
        "ARABIC LETTER SEEN INITIAL FORM",
    ]
    meem = "\N{ARABIC LETTER MEEM}"
    shown = ["1", "2", meem, *map(unicodedata.lookup, forms[1:])]
    assert numbers("سلام 12", path) == [font.getGlyphID(font.getBestCmap()[ord(c)]) for c in shown]


@settings(max_examples=600)
@given(st.text("abאבمر12٣ ,.-+%()[]", min_size=1, max_size=14))
def test_the_order_agrees_with_another_implementation(text):
    text = text.strip() or "a"
    levels = embedding_levels(text)
    unmirrored = str.maketrans(")]", "([")
    ours = "".join(text[at] for at in visual_order(levels))
    assert ours.translate(unmirrored) == get_display(text).translate(unmirrored)


def test_wrapped_arabic_starts_on_the_first_line():
    installed("DejaVuSans.ttf")
    assert Typesetter("مرحبا بالعالم").block(3.5).lines == ["مرحبا", "بالعالم"]


@pytest.mark.parametrize("measure", [1, 2, 3, 4, 5, 7, 11])
@pytest.mark.parametrize("align", ["left", "center"])
def test_chinese_wraps_anywhere_but_at_punctuation(tmp_path, measure, align):
    font = write_font(tmp_path / "han.ttf", CHINESE)
    lines = Typesetter(CHINESE, font, align=align).block(measure).lines
    assert "".join(lines) == CHINESE and max(map(len, lines)) <= max(measure, 4)
    assert not [line for line in lines if line[0] in "，！」）。、？" or line[-1] in "「（"]


def test_thai_wraps_between_its_words(tmp_path):
    words = ["สวัสดี", "ครับ", "ยินดี", "ต้อนรับ"]
    font = write_font(tmp_path / "thai.ttf", "".join(words))
    setter = Typesetter("".join(words), font)
    assert setter.block(setter.longest_word).lines == words


def test_words_stay_whole_unless_one_is_longer_than_a_line(tmp_path):
    font = write_font(tmp_path / "blocks.ttf", "AB-\xa0")
    lines = Typesetter("AB AA-BB A\xa0B\n\nAAAAAAAAAA", font, align="left").block(4).lines
    assert lines == ["AB", "AA-", "BB", "A\xa0B", "", "AAAA", "AAAA", "AA"]


@pytest.mark.parametrize("emoji", ["👨‍👩‍👧", "🇯🇵", "👍🏽", "❤️", "1️⃣", "🏳️‍🌈", "⚡", "🫨", "☝🏿"])
def test_an_emoji_sequence_is_one_colour_glyph(emoji):
    installed("NotoColorEmoji.ttf")
    setter = Typesetter(emoji)
    (glyph,) = setter.block(math.inf).glyphs
    assert glyph.font.has_colour and not setter.notice


def test_the_flag_of_japan_is_a_red_disc_on_white(studio):
    installed("NotoColorEmoji.ttf")
    picture = studio.draw([{"text": "🇯🇵", "height": 1}], size=(200, 200), background="black")
    red = (picture[..., 0] > 150) & (picture[..., 1] < 80)
    left, top, right, bottom = bounds(red)
    assert red.sum() == pytest.approx(np.pi / 4 * (right - left) * (bottom - top), rel=0.06)
    assert red[100, 100] and picture[100, 40, :3].min() > 190


def test_installed_families_are_found_by_any_of_their_names():
    path = installed("wqy-microhei.ttc")
    assert numbers("中文", "文泉驿微米黑") == numbers("中文", path) != numbers("文中", path)
    installed("Inter*.ttf")
    thin, black = (Typesetter("Wide", "inter", each).longest_line for each in (100, 900))
    assert black > 1.05 * thin


def test_japanese_and_chinese_each_get_their_own_font(tmp_path, monkeypatch):
    monkeypatch.setenv("ALPHASTAGE_FONTS", str(tmp_path))
    for family in ("Yu Gothic", "Microsoft YaHei", "LastResort"):
        write_font(tmp_path / f"{family}.ttf", "直す" + "த" * (family == "LastResort"), family)
    fonts = [Typesetter(text).block(9).glyphs[0].font.family for text in ("直す", "直")]
    assert fonts == ["Yu Gothic", "Microsoft YaHei"]
    with pytest.raises(ValueError, match="Noto Sans Tamil"):
        Typesetter("த")


def test_a_font_is_opened_once_between_runs_and_a_damaged_index_is_made_again(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("ALPHASTAGE_FONTS", str(tmp_path))
    monkeypatch.setattr(catalogue, "_FRESH_SECONDS", -1)
    opened, read = [], catalogue.read_faces
    monkeypatch.setattr(catalogue, "read_faces", lambda *a: opened.append(a[0].stem) or read(*a))
    (tmp_path / "junk.ttf").write_text("junk")
    for name in "ab":
        write_font(tmp_path / f"{name}.ttf", family=name)
        assert catalogue.catalogue().named(name)
    assert opened == ["a", "junk", "b"]
    catalogue._index_path().write_text('{"x": [[1]]}')
    assert catalogue.catalogue().named("a")
