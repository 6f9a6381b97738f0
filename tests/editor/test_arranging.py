"""The edits of the object list and the timeline, on the scene's text."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scene.app.load.loader import Loader
from scene.editor.edits import anchors, arranging, changes, clipboard, timing, triggers
from scene.model.source.document import parse
from scene.model.source.editing import edited
from scene.model.timing.timeline import Timeline
from tests.conftest import ROOT

SCENE = """\
# A scene
objects:
  # about a
  - name: a   # beside a
    plane: [0.2, 0.1]
    position: [0.5, 0, 0]
    keyframes:
      - {time: 0, rotation: [0, 0, 10]}
      - {time: 2, rotation: [20, 0, 10]}
  - name: b
    rotation: [0, 40, 0]
    scale: 2
    position: [0, 1, 0]
    children:
      - {name: c, plane: [0.4, 0.4], position: [0.1, 0.2, 0.3]}  # beside c
      - name: d
        box: [0.1, 0.1, 0.1]
        rotation: [90, 0, 0]
  - {name: e, plane: [0.6, 0.2], position: [-1, 0.3, 0]}
"""


def load(text, folder=ROOT):
    return Loader(placeholders=True).load(parse(Path(folder, "s.yaml"), text))


def after(project, change):
    return load(edited(project.document, change).text, project.document.path.parent)


def named(project, names):
    return [item for item in project.items if item.name in names]


def layout(project):
    return arranging.SceneSpaces(project, {}, {})


def places(project, time=0):
    timeline = Timeline(project)
    shapes = timeline.at(timeline.director.at(time, [])).shapes
    return {item.name: shapes[at] for at, item in enumerate(project.items) if item.visual}


@pytest.mark.slow
@settings(max_examples=60, suppress_health_check=[HealthCheck.too_slow])
@given(st.sampled_from(["\n", "\r\n"]), st.data())
def test_any_run_of_moves_and_groups_keeps_places_comments_and_line_ends(newline, data):
    project = first = load(SCENE.replace("\n", newline))
    for _ in range(3):
        items = named(project, data.draw(st.sets(st.sampled_from("abcde"), min_size=1, max_size=2)))
        if data.draw(st.booleans()):
            change, place = arranging.grouped(layout(project), items)
            project = after(project, change)
            assert project.items[project.numbers[place]].name.startswith("group")
            continue
        parent = data.draw(
            st.sampled_from([None, *(each for each in project.items if each.name != "a")])
        )
        index = data.draw(
            st.integers(0, len(parent.spec.children if parent else project.scene.objects))
        )
        if any(
            each.parent is not None and project.items[each.parent].name == "a" for each in items
        ):
            continue
        change, new = arranging.moved(layout(project), items, parent, None, index)
        project = after(project, change)
        assert {project.items[project.numbers[each]].name for each in new} <= {
            each.name for each in items
        }
    for time in (0, 2):
        for name, shape in places(first, time).items():
            assert np.allclose(places(project, time)[name], shape, atol=2e-3)
    text = project.document.text
    assert text.startswith("# A scene") and all(
        text.count(each) == 1 for each in ("# about a", "# beside a", "# beside c")
    )
    assert text.count("\r\n") == text.count("\n") * (newline != "\n")


@pytest.mark.parametrize(
    "group",
    [
        "{name: g, children: [{name: h, plane: [1, 1]}]}  # beside g",
        "{name: top, children: [{name: g, children: [{name: h, plane: [1, 1]}]}]}  # beside g",
        "name: g\n    children: [  # beside g\n      {name: h, plane: [1, 1]},\n      ]",
        "name: g  # beside g\n    children: []",
    ],
)
def test_an_object_that_moves_into_brackets_keeps_its_comments(group):
    project = load(f"{SCENE}  - {group}\n")
    [parent] = named(project, "g")
    change, _ = arranging.moved(layout(project), named(project, "a"), parent, None, 0)
    project = after(project, change)
    assert project.items[named(project, "a")[0].parent].name == "g"
    for comment in ("# about a", "# beside a", "# beside g"):
        assert project.document.text.count(comment) == 1


def test_a_group_reads_as_if_typed():
    project = load(
        "objects:\n  - name: a  # first\n    plane: [1, 1]\n  - {name: b, plane: [1, 1], position: [2, 0, 0]}\n"
    )
    assert after(project, arranging.grouped(layout(project), project.items)[0]).document.text == (
        "objects:\n  - name: group\n    position: [1, 0, 0]\n    children:\n      - name: a  # first\n"
        "        plane: [1, 1]\n        position: [-1, 0, 0]\n      - {name: b, plane: [1, 1], position: [1, 0, 0]}\n"
    )


@pytest.mark.parametrize("start", ["", "# Mine\n", "{}\n", "objects: []\n", "objects:\n", "\ufeff"])
def test_an_empty_scene_grows_as_block_yaml(start):
    project = load(start)
    project = after(project, changes.add_objects(project, [{"plane": [1, 1]}], None)[0])
    project = after(project, changes.fade_in(project.items[0]))
    project = after(project, anchors.added(project, "floor", {"plane": "floor"}, [])[0])
    assert project.document.text.removeprefix("\ufeff").removeprefix("# Mine\n") == (
        "background: simulator\nanchors:\n  floor: {plane: floor}\nobjects:\n  - plane: [1, 1]\n    keyframes:\n"
        "      - {time: 0, opacity: 0}\n      - {time: 1, opacity: 1}\n    anchor: floor\n"
    )


def test_aligning_and_distributing_go_by_the_edges():
    project = load(
        "objects: [{plane: [1, 1]}, {plane: [2, 1], position: [2, 1, 0]}, {plane: [1, 3], position: [7, 0, 0]}]"
    )
    items = project.items
    assert [each[1] for each in arranging.aligned(layout(project), items, 1, 1).values()] == [
        1,
        1,
        0,
    ]
    assert [each[0] for each in arranging.distributed(layout(project), items, 0).values()] == [
        0,
        3.5,
        7,
    ]


def test_an_anchor_is_renamed_in_its_place_and_removed_without_its_objects():
    text = "anchors:\n  a: {marker: 1, width: 0.1}  # mine\n  b: {marker: 2}\nobjects:\n  - {image: assets/card.jpg, anchor: a, triggers: [{when: found, do: restart}]}\n"
    project = load(text)
    project = after(project, anchors.renamed(project, "a", "名片"))
    assert project.document.text == text.replace("a: {m", "名片: {m").replace(
        "anchor: a", "anchor: 名片"
    )
    project = after(project, anchors.removed(project, "名片"))
    assert project.document.data["objects"] == [{"image": "assets/card.jpg", "width": "0.1"}]


def test_copies_find_their_files_from_another_folder_and_act_on_each_other(tmp_path):
    text = "objects:\n  - {name: a, image: assets/card.jpg}\n  - {name: b, text: '1.10', triggers: [{when: tap, do: hide, target: a}]}\n"
    source, other = load(text), load("objects:\n  - {name: a, plane: [1, 1]}\n", tmp_path)
    other = after(
        other, clipboard.pasted_objects(other, clipboard.text_of(source, source.items))[0]
    )
    _, picture, words = other.items
    assert (picture.name, picture.spec.image, words.spec.text) == (
        "a-2",
        ROOT / "assets/card.jpg",
        "1.10",
    )
    assert words.spec.triggers[0].target == ["a-2"]


@pytest.mark.parametrize(
    "text",
    ["hello", "objects: 3", "objects: [", "\0", "//host/share/a.png", "https://example.com/a.png"],
)
def test_other_text_pastes_nothing(text):
    assert clipboard.pasted_objects(load(""), text)[1] == 0 and clipboard.copied_files(text) == []


def test_files_are_pasted_by_path_or_by_address():
    card = ROOT / "assets/card.jpg"
    assert clipboard.copied_files(f'copy\n{card.as_uri()}\r\n"{card}"\n') == [card, card]


def test_trimming_the_start_keeps_the_rest_in_time_and_sliding_takes_the_keys_along():
    project = load(
        "objects: [{video: assets/flame.mp4, speed: 2, keyframes: [{time: 1, opacity: 0}]}]"
    )
    before = project.items[0].playback.locate(1)
    project = after(project, timing.trimmed(project.items[0], 0.5, -0.25))
    assert (
        project.items[0].spec.trim == pytest.approx((1, 3.5), abs=1e-3)
        and project.items[0].playback.locate(1) == before
    )
    spec = after(project, timing.slid(project, project.items[0], -2)).items[0].spec
    assert (spec.start, spec.keyframes[0].time) == (0, 0.5)


def test_a_new_file_of_another_kind_drops_the_keys_that_it_cannot_take():
    project = load(
        "objects: [{video: assets/flame.mp4, loop: false, width: 2}, {box: [1, 1, 1], triggers: [{when: tap, do: hide, target: flame}]}]"
    )
    new = after(project, changes.replace_file(project.items[0], project, ROOT / "assets/card.jpg"))
    assert new.document.data["objects"][0] == {
        "width": "2",
        "name": "flame",
        "image": "assets/card.jpg",
    }


PRINTS = """\
anchors:
  a: {image: assets/card.jpg, width: 0.2}
  b: {image: assets/card.jpg, width: 0.2}
  ground: {plane: floor}
objects:
  - {image: assets/floor.jpg, anchor: a, position: [0.05, 0, 0]}
  - image: assets/floor.jpg
    anchor: a
    size: [0.1, 0.04]
    children:
      - {text: Hi, font_size: 0.02, fill: red, padding: 0.01, keyframes: [{time: 0, position: [0, 0.06, 0]}]}
"""


@pytest.mark.parametrize("is_nested", [False, True])
def test_ungrouping_keeps_places_and_comments(is_nested):
    project = first = load(SCENE)
    if is_nested:
        project = after(project, arranging.grouped(layout(project), named(project, "b"))[0])
    change, moved = arranging.ungrouped(layout(project), *named(project, "b"))
    project = after(project, change)
    assert not named(project, "b") and "# beside c" in project.document.text
    assert [project.items[project.numbers[each]].name for each in moved] == ["c", "d"]
    for name, place in places(first).items():
        np.testing.assert_allclose(places(project)[name], place, atol=1e-3)


def test_a_prints_width_scales_its_layout():
    project = load(PRINTS)
    resized = after(project, anchors.resized(project, "a", 0.1))
    for name, place in places(project).items():
        np.testing.assert_allclose(2 * places(resized)[name][:2], place[:2], atol=1e-4)


def test_namesakes_keep_their_names_when_they_are_reordered():
    project = load(PRINTS)
    change, _ = arranging.moved(layout(project), named(project, ["floor (2)"]), None, "a", 0)
    assert [each.name for each in after(project, change).items] == ["floor (2)", "Hi", "floor"]


def test_a_paste_lands_on_the_selected_anchor():
    project = load(PRINTS)
    text = clipboard.text_of(project, project.items[:1])
    assert after(project, clipboard.pasted_objects(project, text, "b")[0]).items[-1].anchor == "b"


@pytest.mark.parametrize(
    ("entry", "anchor", "axis"),
    [({"box": [0.1, 0.2, 0.3]}, "a", 2), ({"image": "assets/card.jpg"}, "ground", 1)],
)
def test_a_new_object_rests_on_its_surface(entry, anchor, axis):
    project = load(PRINTS)
    project = after(project, changes.add_objects(project, [entry], anchor)[0])
    assert layout(project).corners(project.items[-1])[:, axis].min() == pytest.approx(0)


@pytest.mark.parametrize(
    ("typed", "whole"),
    [
        ("studio.example", "https://studio.example"),
        ("studio.example:8080/a", "https://studio.example:8080/a"),
        ("me@studio.example", "mailto:me@studio.example"),
        ("tel:5550100", "tel:5550100"),
        ("javascript:alert(1)", "javascript:alert(1)"),
    ],
)
def test_an_address_gets_its_scheme(typed, whole):
    assert triggers.whole_address(typed) == whole
