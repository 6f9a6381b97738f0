"""Texts that show counters, in both exports' real runtimes against `render`."""

import json

import numpy as np
import pytest

import scene
from scene.app.load.loader import load_project
from scene.export.bundle import Bundle
from scene.export.director_data import director_data
from scene.export.media_files import MediaFiles
from scene.export.text_sizes import side_for
from scene.system.terminal.progress import silently
from tests.support.browser import ENGINES
from tests.support.node import importing, node_function
from tests.support.platforms import viewer
from tests.support.scores import SIZE, counting, texts

HELD = """
function answer(data, times) {
  const [timeline, held] = [new Timeline(data), new Set()];
  let made = 0;
  const textures = new ScoreTextures(timeline.scores, () => held.add(++made) && made, (each) => held.delete(each));
  return times.map((time) => {
    timeline.advance(time - timeline.time);
    data.objects.forEach(({ score }, index) => score !== undefined && timeline.opacity(index) && textures.use(score));
    textures.sweep();
    return [...held];
  });
}
"""
SIDES = """
function answer(data) {
  return new ScoreTextures(new Timeline(data).scores, () => 1, () => {}).use(0).sides;
}
"""
SCRIPTS = (
    importing("Timeline", "templates/timeline.js"),
    importing("ScoreTextures", "templates/scores.js"),
)


def worst_cell(theirs, ours):
    """Returns the largest mean error in a square of eight pixels, which a wrong digit would fill."""
    errors = np.abs(theirs[..., :3].astype(int) - ours[..., :3])
    return errors.reshape(SIZE[1] // 8, 8, -1, 8, 3).mean(axis=(1, 3, 4)).max()


def data_of(studio, path):
    return director_data(Bundle(load_project(path), MediaFiles(studio.folder / "out", silently)))


@pytest.mark.browser
@pytest.mark.parametrize(
    ("platform", "engine"), [*(("web", each) for each in ENGINES), ("xr-frame", "chromium")]
)
def test_an_export_looks_like_render_and_takes_taps_where_a_text_has_grown(
    studio, platform, engine
):
    objects = texts()
    tap = {"when": "tap", "do": "set"}
    objects[0]["triggers"] = [
        tap | {"counter": "a", "value": 9},
        tap | {"counter": "b", "value": 0},
    ]
    objects[2]["triggers"] = [
        tap | {"counter": "a", "value": 10},
        tap | {"counter": "b", "value": -7},
    ]
    path = counting(studio, objects)
    with scene.load(path) as renderer:
        nine, ten, longest = (renderer.frame(time) for time in (0, 1, 2))
    with viewer(platform, studio.folder / "phone", SIZE, engine) as picture:
        shown = [picture(path, 2.2)]
        # Each spot is on its text only while the number is long.
        shown += [picture.tapped(*spot) for spot in ((190, 80), (488, 32))]
    errors = [worst_cell(*each) for each in zip(shown, (longest, ten, nine), strict=True)]
    assert max(errors) < 32 < worst_cell(nine, ten) / 4


def test_only_a_text_that_shows_has_a_texture_and_its_shadow_shares_that(studio, tmp_path):
    objects = [
        {"text": "{a}", "shadow": True, "end": 2.5},
        {"text": "{b}", "start": 0.5, "end": 1.5},
    ]
    data = data_of(studio, counting(studio, objects))
    with node_function(tmp_path, *SCRIPTS, HELD) as answer:
        assert answer(data, [0, 0.2, 0.6, 1.2, 1.6, 2.6]) == [[1], [1], [1, 2], [3, 4], [3], []]


def test_a_phone_rounds_a_texture_as_the_export_does(studio, tmp_path):
    data = data_of(studio, counting(studio, [{"text": "{a}", "height": 0.1}]))
    [text] = data["scores"]["texts"]
    with node_function(tmp_path, *SCRIPTS, SIDES) as answer:
        for needed in (33, 36, 37, 64, 294, 295, 1177, 1178, 9000):
            text["pixels"] = [needed, 64]
            assert answer(data) == [side_for(min(needed, 2048)), 64], needed


def test_texts_share_their_glyphs_and_what_never_shows_ships_none(studio):
    pages = [{"text": f"Stamps {{a}}/{number}", "height": 0.1} for number in range(10)]
    hidden = {"text": "Xyz {a}", "visible": False}
    scores = data_of(studio, counting(studio, [*pages, pages[0], hidden]))["scores"]
    assert len(scores["texts"]) == 10 and len(scores["glyphs"]) == len({*"Stamps/-0123456789"})
    assert len(json.dumps(scores["glyphs"])) < 8000
    assert [each.stat().st_size < 100 for each in (studio.folder / "out").iterdir()] == [True]
    assert "scores" not in data_of(studio, counting(studio, [{"text": "{other}"}]))
