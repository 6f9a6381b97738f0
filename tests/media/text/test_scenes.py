"""What a scene may say about text, and what it is told when it is wrong."""

import subprocess
import sys
import time

import pytest

from scene.app.load.loader import Loader, load_project, read_document
from scene.media.text import catalogue
from tests.conftest import ROOT
from tests.support.fonts import write_font


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setenv("ALPHASTAGE_FONTS", str(tmp_path / "installed"))
    write_font(tmp_path / "installed/blocks.ttf", "AB😀")

    def call(*rows):
        path = tmp_path / "s.yaml"
        path.write_text("objects:\n  - " + "\n    ".join(rows) + "\n", encoding="utf-8")
        return path

    return call


@pytest.mark.parametrize("typed", ["2024", "010-1234", "1.10", "yes", "null", "~", "12:30", "1e3"])
def test_text_is_what_was_typed(write, typed):
    (item,) = load_project(write(f"text: {typed}")).items
    assert item.quad.drawing.block.lines == [typed] == [item.name]


@pytest.mark.parametrize(
    ("rows", "line", "words"),
    [
        (["text:"], 2, "it is empty"),
        (["text: #1 fan"], 2, "in quotes"),
        (['text: " \\n"'], 2, "it is empty"),
        (['text: "\\u200b"'], 2, "can be seen"),
        (['text: "C:\\apps"'], 2, "U+0007"),
        (["text: [a, b]"], 2, "put it in quotes"),
        (["text: " + "x" * 400_000], 2, "keep to 5,000"),
        (["width: 1", "text: Hi 中文"], 3, "中 (U+4E2D), 文 (U+6587); install"),
        (["text: سلام"], 2, "Noto Sans Arabic"),
        (["text: 🎉"], 2, "🎉 (U+1F389); install Noto Color Emoji"),
        (["text: " + "".join(map(chr, range(0x4E00, 0x6000)))], 2, "and more"),
        (["text: A", "font: Blocs"], 3, "did you mean Blocks?"),
        (["text: A", "font: Zzyzx"], 3, "install it, or name its .ttf"),
        (["text: A", "font: gone.ttf"], 3, "file not found"),
        (["text: A", "font: junk.ttf"], 3, "not a font"),
        (["text: A", "font: empty.ttf"], 3, "not a font"),
        (["text: A", "font: half.ttf"], 3, "damaged"),
        (["text: A", "font: web.woff2"], 3, "web font"),
        (["text: A", "weight: bolt"], 3, "did you mean bold?"),
        (["text: A", "align: rihgt"], 3, "did you mean right?"),
        (["text: A", "radius: 0.1"], 3, "give `fill` a colour"),
        (["text: A", "height: 0.02", "padding: 8"], 4, "make it smaller"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_mistake_gets_its_line_and_remedy(write, cli, tmp_path, rows, line, words):
    whole = (tmp_path / "installed/blocks.ttf").read_bytes()
    files = {"junk.ttf": b"x" * 99, "empty.ttf": b"", "half.ttf": whole[:-40], "web.woff2": b"wOF2"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    result = cli("check", write(*rows))
    assert result.status == 2 and result.err.count("s.yaml:") == 1
    assert f"s.yaml:{line}: " in result.err and words in result.err and len(result.err) < 600


@pytest.mark.parametrize(
    "text",
    ["A" * 5000, "A\n" * 2500, "A" + " " * 4998 + "B", "A" + "\u0301" * 4999, "ب" + "()" * 2499],
    ids=["word", "lines", "spaces", "accents", "brackets"],
)
def test_the_most_awkward_text_loads_quickly(studio, text):
    font = write_font(studio.folder / "own.ttf", "AB\u0301ب()")

    def cost(words):
        began = time.process_time()
        (item,) = load_project(studio.write([{"text": words, "font": font, "size": [1, 1]}])).items
        assert item.size == (1, 1)
        return time.process_time() - began

    cost("A")  # The first text pays for the imports.
    # Ordinary words of the same length take about as long, on a machine of any speed.
    assert cost(text) < 20 * cost("AB " * 1666)


@pytest.mark.parametrize(
    "keys", [{"size": [1e5, 1e-4]}, {"size": [1, 1], "font_size": 1e-7}, {"height": 1e5}]
)
def test_absurd_sizes_still_draw(studio, keys):
    font = write_font(studio.folder / "own.ttf", "A😀", kind="sbix")
    objects = [
        {"text": text, "font": each, "outline": "red", **keys}
        for text, each in (("A", None), ("😀", font))
    ]
    assert studio.draw(objects).shape == (64, 96, 4)


def test_an_emoji_without_colour_is_drawn_and_noted(write):
    (notice,) = load_project(write("text: A😀")).notices
    assert notice.line == 2 and "Noto Color Emoji" in notice.message


def test_a_default_name_is_short_and_on_one_line(write):
    (item,) = load_project(write('text: "One\\ntwo\\u202e three four five six seven"')).items
    assert item.name == "One two three four five"


def test_with_no_size_it_is_as_wide_as_its_anchor(studio):
    anchors = {"tag": {"marker": 1, "width": 0.05}}
    project = load_project(studio.write([{"text": "Hi", "anchor": "tag"}], anchors=anchors))
    assert project.items[0].size[0] == pytest.approx(0.05)


def test_a_reload_keeps_the_picture_until_the_text_or_its_font_file_changes(write, tmp_path):
    font, loader = write_font(tmp_path / "own.ttf"), Loader()

    def drawing(*rows):
        project = loader.load(read_document(write("text: A", "font: own.ttf", *rows)))
        assert font in project.watched
        return project.items[0].quad.drawing

    first = drawing()
    assert drawing("position: [1, 0, 0]") is first
    write_font(font, ink=(0, 0, 1000, 700), family="Another")
    assert drawing().draw((50, 60)).sum() > first.draw((50, 60)).sum()


def test_a_font_that_is_installed_meanwhile_mends_the_next_load(write, tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "_FRESH_SECONDS", -1)
    loader, document = Loader(), read_document(write("text: 中"))
    with pytest.raises(Exception, match="no font has"):
        loader.load(document)
    write_font(tmp_path / "installed/han.ttf", "中", "Han")
    assert loader.load(document).items[0].quad.drawing.block.glyphs[0].font.family == "Han"


@pytest.mark.slow
def test_a_scene_without_text_imports_no_shaper(studio):
    script = (
        "import sys, scene; scene.load(sys.argv[1]).frame();"
        "print([m for m in sys.modules if m.startswith(('uharf', 'icu4py', 'bidi', 'scene.media.text'))])"
    )
    command = [sys.executable, "-c", script, studio.write([{"plane": [1, 1]}])]
    assert subprocess.check_output(command, cwd=ROOT, text=True).strip() == "[]"
