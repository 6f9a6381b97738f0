"""The scripts that lay out and paint a counter's text on a phone, against the desktop's own."""

import base64
import random

import numpy as np
import pytest

from scene.export.scores import Scores
from scene.media.text.counting import CountingLabel
from scene.model.schema.text import TextStyle
from tests.support.fonts import installed, write_font
from tests.support.node import importing, node_function

ANSWER = """
function answer(text, glyphs, cases, sides) {
  return cases.map((counters) => {
    const label = layOutText(text, glyphs, new Map(Object.entries(counters)));
    return sides ? Buffer.from(paintText(label, text.colours, glyphs, sides)).toString("base64") : label;
  });
}
"""
LATIN = ["", " ", "/", "Stamps ", " of ", "\n", "\n\n", " (", ") ", "-", "." * 12]
LATIN += ["sea\xadside\xadhouse ", "e\u0323\u0301 "]
OTHERS = ["得分", "。", "نقاط ", " لا ", " שלום ", "⭐"]


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    imports = (
        importing("layOutText", "templates/text-layout.js"),
        importing("paintText", "templates/text-painting.js"),
    )
    with node_function(tmp_path_factory.mktemp("node"), *imports, ANSWER) as call:
        yield call


def counting(pieces, names, font=None, **keys):
    look = TextStyle(text="{n}".join(pieces), **keys).model_copy(update={"font": font})
    return CountingLabel(look, 1.0, pieces, names, [0] * len(names))


def random_label(rng, words):
    names = rng.choices("abc", k=rng.randint(1, 4))
    pieces = ["".join(rng.choices(words, k=rng.randint(0, 3))) for _ in range(len(names) + 1)]
    choices = {
        "width": rng.uniform(0.2, 1),
        "height": rng.uniform(0.1, 0.6),
        "font_size": rng.uniform(0.03, 0.15),
        "align": rng.choice(["left", "right"]),
        "line_height": rng.uniform(0.5, 2),
        "fill": "blue",
        "padding": [0.02, 0.01],
    }
    return counting(pieces, names, **{k: v for k, v in choices.items() if rng.random() < 0.5})


@pytest.mark.parametrize("has_others", [False, True])
def test_generated_texts_have_every_glyph_in_the_same_place(script, has_others):
    if has_others:
        installed("NotoColorEmoji.ttf")
    rng, scores, wrapped = random.Random(has_others), Scores(), 0
    for _ in range(80):
        label = random_label(rng, LATIN + OTHERS * has_others)
        text = scores.texts[scores.add(label, (1, 1))]
        cases = [
            {name: rng.choice((1, -1)) * rng.randrange(10 ** rng.randint(1, 9)) for name in "abc"}
            for _ in range(4)
        ]
        boxes = [{"box": each["box"]} for each in scores.glyphs]
        for counters, theirs in zip(cases, script(text, boxes, cases), strict=True):
            ours, told = label.at(counters), (label.look, label.pieces, counters)
            places = np.array([each[2:] for each in ours.block.glyphs]) * ours.em + ours.corner
            lengths = [*ours.size, ours.em, ours.radius]
            assert [*theirs["size"], theirs["em"], theirs["radius"]] == pytest.approx(
                lengths, 1e-3
            ), told
            assert np.abs(np.array(theirs["glyphs"])[:, 1:] - places).max() < 0.005 * ours.em, told
            wrapped += len(ours.block.lines) > len(text["paragraphs"])
    assert wrapped > 60


@pytest.mark.parametrize(
    "keys",
    [
        {"color": "#ff8000"},
        {"fill": "#1650e8", "outline": "black", "radius": 1, "weight": "bold"},
        {"outline": "red", "outline_width": 0.2, "font": "Roboto Italic"},
        {"font": "colr1", "fill": "white"},
        {"font": "sbix"},
    ],
    ids=str,
)
def test_the_pictures_are_the_same(script, tmp_path, keys):
    if keys.get("font") in ("colr1", "sbix"):
        keys = keys | {"font": write_font(tmp_path / "colours.ttf", "B", kind=keys["font"])}
    label, scores = counting(["Bg ", "/", ""], ["a", "b"], **keys), Scores()
    scores.add(label, (1, 1))
    counters, sides = {"a": -12345, "b": 67890}, (1024, 128)
    [encoded] = script(scores.texts[0], scores.glyphs, [counters], sides)
    theirs = np.frombuffer(base64.b64decode(encoded), np.uint8).reshape(128, 1024, 4)
    ours = label.at(counters).draw(sides)

    def premultiplied(rgba):
        return np.dstack([rgba[..., :3] * (rgba[..., 3:] / 255), rgba[..., 3]])

    errors = np.abs(premultiplied(theirs) - premultiplied(ours))
    assert errors.mean() < 1 and errors.max() < 90
