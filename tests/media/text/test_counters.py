"""How a text names its counters, and how their numbers are set."""

import numpy as np
import pytest

from scene.app.load.loader import load_project
from scene.model.errors import InputError
from tests.support.fonts import installed, write_font

COUNTERS = "counters: {stamps: 7, Lives: -20, 得分: 300}\n"


@pytest.fixture
def load(tmp_path):
    def call(row, counters=COUNTERS):
        path = tmp_path / "s.yaml"
        path.write_text(f"objects:\n  - {row}\n{counters}", encoding="utf-8")
        return load_project(path)

    return call


def glyphs(drawing):
    return [(each.number, round(each.x, 9), each.y) for each in drawing.block.glyphs]


@pytest.mark.parametrize(
    ("row", "typed"),
    [
        ("text: Stamps {stamps}/3", "Stamps 7/3"),
        ('{text: "{STAMPS}{lives}, {得分} and {stamps}"}', "7-20, 300 and 7"),
        ('text: "{{stamps}} {} {other} {stamps"', "{7} {} {other} {stamps"),
        ("text: {stamps}", "7"),
        ("{text: {得分}, name: a}", "300"),
        ("text: {other}", "{other}"),
    ],
)
def test_braces_show_a_counter_or_stay_as_typed(load, row, typed):
    project, plain = load(row), load(f'text: "{typed}"', "")
    assert not project.notices and not plain.items[0].quad.counting
    assert glyphs(project.items[0].quad.drawing) == glyphs(plain.items[0].quad.drawing)


@pytest.mark.parametrize(("word", "meant"), [("stamp", "stamps"), (" lives ", "Lives")])
def test_a_near_miss_stays_as_typed_with_a_notice(load, word, meant):
    project = load(f'text: "A {{{word}}}"')
    [notice] = project.notices
    assert notice.line == 2 and f"did you mean {{{meant}}}?" in notice.message
    assert project.items[0].quad.drawing.block.lines == [f"A {{{word}}}"]
    assert not load(f'text: "A {{{word}}}"', "").notices


@pytest.mark.parametrize(
    "row",
    [
        "text: {stamps}/3",
        "text: {得分}，好",
        "text: {stamps} of {lives}\n    height: 1",
        "{text: {stamps}/3}",
        "{name: a, text: Stamps {stamps}/3, height: 1}",
    ],
)
def test_braces_that_break_the_yaml_ask_for_quotes(load, row):
    with pytest.raises(InputError, match=r"s\.yaml:2: .*put all of the text in quotes"):
        load(row)


def test_a_long_text_may_not_show_a_counter(load):
    assert load("text: " + "word " * 300 + "{other}").items[0].quad
    with pytest.raises(InputError, match=r"s\.yaml:2: text: it shows a counter .* keep to 1,000"):
        load("text: " + "word " * 300 + "{stamps}")


def test_a_mapping_is_still_no_text(load):
    with pytest.raises(InputError, match=r"s\.yaml:2: text"):
        load("text: {stamps: 3}")


def test_digits_take_a_fonts_tabular_figures(load):
    path = installed("Inter*.ttf")
    counting = load(f"{{text: 'A {{stamps}}.', font: '{path}', height: 1}}").items[0].quad.counting
    ones, eights = (counting.at({"stamps": each}) for each in (111, 808))
    typed = load(f"{{text: 'A 111.', font: '{path}', height: 1}}").items[0].quad.drawing
    assert ones.size == eights.size and typed.size[0] < 0.9 * ones.size[0]
    assert ones.block.glyphs[1].number != typed.block.glyphs[1].number


def test_digits_of_unlike_widths_are_centred_in_the_widest(load, tmp_path):
    write_font(tmp_path / "ones.ttf", "1")  # Its 1 is an em wide, and Roboto gives the others.
    counting = load("{text: '{stamps}', font: ones.ttf, font_size: 1}").items[0].quad.counting
    drawing = counting.at({"stamps": 102})
    assert drawing.size == counting.at({"stamps": 111}).size
    places = [each.x for each in drawing.block.glyphs]
    assert places == pytest.approx(np.array([0, 1.219, 2.219]), abs=0.001)


@pytest.mark.parametrize("typed", ["\uff5bstamps\uff5d", "{STAMPS\uff5d"])
def test_full_width_braces_get_one_notice(load, typed):
    project = load(f'text: "{typed} {typed}"')
    notices = [each for each in project.notices if "full-width" in each.message]
    assert [(each.line, each.message.endswith("{stamps}?")) for each in notices] == [(2, True)]
    assert not project.items[0].quad.counting
