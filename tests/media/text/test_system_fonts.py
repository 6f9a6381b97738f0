"""The one font file that the window's messages and panels take."""

import subprocess
import sys

import pytest

from scene.media.text import system_fonts
from scene.media.text.system_fonts import find_font
from tests.support.fonts import write_font


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ALPHASTAGE_FONTS", str(tmp_path))
    system_fonts._best_font.cache_clear()
    yield tmp_path
    system_fonts._best_font.cache_clear()


def test_the_font_that_lacks_the_fewest_characters_is_chosen(folder):
    write_font(folder / "a.ttf", "中", "A Sans")
    most = write_font(folder / "b.ttf", "中文", "B")
    write_font(folder / "c.ttf", "中文字", "C Sans", kind="sbix")
    assert find_font("中文 字\n") == most
    assert find_font("த") is None


def test_the_systems_usual_font_comes_before_any_other(folder):
    write_font(folder / "a.ttf", "中", "A Sans")
    family = "WenQuanYi Micro Hei" if sys.platform == "linux" else "Microsoft YaHei"
    usual = write_font(folder / "b.ttf", "中", family)
    assert find_font("中") == usual


def test_pillows_font_is_kept_when_it_has_every_character(folder):
    write_font(folder / "a.ttf", "90°", "A Sans")
    assert find_font("90°") is None


def test_ascii_loads_no_shaper():
    code = f"import sys, {system_fonts.__name__} as m; m.find_font('a'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert b"PIL" in loaded and b"uharfbuzz" not in loaded
