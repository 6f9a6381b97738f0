"""What cannot be pinned is refused at its line, and what an AR scene leaves unplaced is noted."""

import pytest

from scene.app.load.loader import Loader, parse_background
from scene.model.errors import InputError
from scene.model.source.document import parse
from tests.conftest import ROOT

ANCHORS = "anchors: {tag: {marker: 3, width: 0.1}}\nobjects:\n"


def load(objects):
    return Loader().load(parse(ROOT / "s.yaml", ANCHORS + objects))


@pytest.mark.parametrize(
    ("objects", "line", "words"),
    [
        ("- box: [1, 1, 1]\n  screen: top", 4, "screen: only clips"),
        ("- screen: top\n  children:\n  - {plane: [1, 1], occluder: true}", 5, "pinned parent"),
        ("- screen: top\n  children:\n  - plane: [1, 1]\n    anchor: tag", 6, "anchor: its parent"),
        ("- screen: top\n  plane: [1, 1]\n  billboard: true", 5, "billboard: it has no effect"),
        ("- screen: top\n  plane: [1, 1]\n  shadow: true", 5, "shadow: it has no effect"),
        ("- screen: top\n  plane: [1, 1]\n  behind: people", 5, "behind: it has no effect"),
        (
            "- screen: top\n  children:\n  - {image: assets/card.jpg, fit: cover}",
            5,
            "nothing to fit",
        ),
    ],
)
def test_a_mixture_is_refused_at_its_line(objects, line, words):
    with pytest.raises(InputError) as caught:
        load(objects)
    [mistake] = caught.value.mistakes
    assert mistake.line == line and words in mistake.message


@pytest.mark.parametrize(
    ("objects", "lines"),
    [
        ("- {plane: [1, 1], anchor: tag}\n- {plane: [1, 1], screen: top}\n- {plane: [1, 1]}", [5]),
        ("- children:\n  - {plane: [1, 1]}\n  - {plane: [1, 1]}", [3]),
        ("- children:\n  - {plane: [1, 1], anchor: tag}\n  - {plane: [1, 1]}", [5]),
        ("- plane: [1, 1]\n  children:\n  - {plane: [1, 1], anchor: tag}", [3]),
        ("- children: [{plane: [1, 1], anchor: tag}, {plane: [1, 1], screen: top}]", []),
        ("- {audio: assets/music.mp3}\n- {name: empty}\n- {box: [1, 1, 1], occluder: true}", []),
        ("- {plane: [1, 1]}\n" * 40, [3, 4, 5]),
    ],
)
def test_the_outermost_unplaced_object_gets_a_notice(objects, lines):
    notices = load(objects).notices
    assert [each.line for each in notices] == lines
    assert all("`screen" in each.message and "anchor: tag" in each.message for each in notices)


def test_a_solid_is_not_told_to_pin_itself():
    [notice] = load("- {box: [1, 1, 1]}").notices
    assert "screen" not in notice.message


@pytest.mark.slow
def test_no_example_or_template_leaves_anything_unplaced():
    # A template names its files as a scene in the checkout's root would.
    places = {path: path for path in (ROOT / "examples").glob("*.yaml")}
    places |= dict.fromkeys((ROOT / "scene/app/templates").glob("*.yaml"), ROOT / "s.yaml")
    loader = Loader(parse_background("black"))
    for path, place in places.items():
        if "anchors:" in (text := path.read_text(encoding="utf-8")):
            notices = loader.load(parse(place, text)).notices
            assert not [each for each in notices if "no anchor" in each.message]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("plane: [0.2, 0.1]\n  position: [0, 0.5, 0]", "wholly off"),
        ("plane: [0.2, 0.1]\n  keyframes: [{time: 0, position: [2, 0, 0]}, {time: 1, scale: 2}]", "wholly off"),
        ("children: [{plane: [0.2, 0.1]}, {plane: [0.1, 0.1]}]\n  position: [0, 0.5, 0]", "wholly off"),
        ("image: assets/card.jpg\n  height: 40\n  motion: pop-in", "many times larger"),
        ("plane: [0.2, 0.1]\n  position: [0, 0.13, 0]", None),
        ("plane: [9, 0.1]\n  keyframes: [{time: 0, position: [6, 0, 0]}, {time: 1, position: [-6, 0, 0]}]", None),
        ("plane: [0.2, 0.1]\n  keyframes: [{time: 0, scale: 50}, {time: 1, scale: 1}]", None),
    ],
)  # fmt: skip
def test_what_is_never_on_the_output_or_dwarfs_it_gets_one_notice(keys, words):
    notices = load(f"- screen: top\n  {keys}").notices
    assert [(each.line, words in each.message) for each in notices] == [(5, True)] * bool(words)
