"""An edit changes the edited value and nothing else, in any YAML style."""

import difflib
import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from scene.app.load.loader import Loader
from scene.editor.edits import changes
from scene.model.source import editing, spans
from scene.model.source.document import parse
from scene.model.source.operations import Copy, remapped
from tests.conftest import ROOT

OBJECTS = [
    "- name: 'a'   # first\n  video: \"火.mp4\"\n  position: [0, 1.50, 0]  # here\n  opacity: 0.5",
    "- {name: b, position: [ 1,2 , 3 ], scale: 2}  # flow",
    "- video: c.mp4\n  # a note\n  position:\n  - 1\n  - 2   # up\n  - 3\n  alpha: {mode: right}",
    "-\n  video: d.mp4\n  children:\n    - {video: e.mp4}\n    - video: f.mp4\n      opacity: 1",
    "- {}",
    "- *base",
    "- <<: *base\n  name: merged",
    "- {<<: *base, position: [5, 5, 5]}",
    "- video: g.mp4\n  position: *place\n  opacity:",
    "- name: twins\n  children: *pair",
    "- {\n    video: h.mp4,\n    opacity: 1,\n  }",
]
HEAD = """\
# A scene
background: '#123456'
objects:
"""
SHARED = """\
- &base
  video: base.mp4   # shared
  position: &place [0, 0, 1]
- children: &pair
  - video: p.mp4
  - {video: q.mp4, position: [1, 1, 1]}"""


def edit(text, change):
    return editing.edited(parse(Path(), text), change).text


def set_value(text, location, value):
    return edit(text, [(location, value)])


@st.composite
def scenes(draw):
    entries = [SHARED, *draw(st.lists(st.sampled_from(OBJECTS), min_size=1, max_size=4))]
    indent = " " * draw(st.sampled_from([0, 2, 4]))
    body = "\n".join(indent + line for entry in entries for line in entry.splitlines())
    text = (
        draw(st.sampled_from(["", "\ufeff"]))
        + HEAD
        + body
        + draw(st.sampled_from(["", "\n", "\n\n# end\n"]))
    )
    return text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


def loaded(text):
    """By ruamel's own constructor, with nothing shared and no empty values."""

    def plain(value):
        if isinstance(value, dict):
            return {key: plain(part) for key, part in value.items() if part is not None}
        return [plain(part) for part in value] if isinstance(value, list) else value

    return plain(YAML(typ="safe", pure=True).load(text))


def object_places(objects, location=("objects",)):
    for number, entry in enumerate(objects):
        yield (*location, number), objects
        yield from object_places(entry.get("children", []), (*location, number, "children"))


NUMBERS = st.integers(-5000, 5000).map(lambda value: value / 1000)
SETTINGS = st.one_of(
    st.tuples(
        st.sampled_from(["position", "rotation", "scale"]),
        st.lists(NUMBERS, min_size=3, max_size=3),
    ),
    st.tuples(st.sampled_from(["opacity", "scale"]), NUMBERS),
    st.tuples(st.just("loop"), st.booleans()),
    st.tuples(
        st.just("name"),
        st.sampled_from(
            ["x", "火 焰", "a: b", "#1", "it's", 'say "hi"', "007", "null", "a\\b", "[x]"]
        ),
    ),
    st.tuples(
        st.just("alpha"), st.sampled_from(["black", {"mode": "left", "premultiplied": True}])
    ),
    st.tuples(st.just("keyframes"), st.just([{"time": 0, "opacity": 0.5}])),
)


@pytest.mark.slow
@settings(max_examples=150)
@given(scenes(), st.data())
def test_any_run_of_edits_changes_only_what_was_edited(text, data):
    for _ in range(3):
        expected = loaded(text)
        places = list(object_places(expected["objects"]))
        location, siblings = data.draw(st.sampled_from(places))
        entry, kind = (
            siblings[location[-1]],
            data.draw(st.sampled_from(["set", "set", "unset", "delete", "copy", "add"])),
        )
        if kind == "set":
            key, entry[key] = data.draw(SETTINGS)
            edited = set_value(text, (*location, key), entry[key])
        elif kind == "unset":
            key = data.draw(st.sampled_from(["position", "opacity", "name", "video"]))
            entry.pop(key, None)
            edited = set_value(text, (*location, key), None)
        elif kind == "delete":
            del siblings[location[-1]]
            edited = set_value(text, location, None)
        elif kind == "copy":
            siblings.insert(location[-1], entry)
            edited = set_value(text, location, Copy({}))
        else:
            siblings.append({"video": "new.mp4", "width": 2})
            edited = set_value(text, (*location[:-1], len(siblings) - 1), siblings[-1])
        assert loaded(edited) == expected
        assert edited.startswith(text[: text.index("objects:")])
        assert edited.count("\r\n") == (edited.count("\n") if "\r" in text else 0)
        if kind in ("copy", "add") or (
            kind == "set" and key in ("position", "opacity", "name", "loop")
        ):
            assert set(re.findall(r"  # [^\r\n]*", text)) <= set(
                re.findall(r"  # [^\r\n]*", edited)
            )
        text = edited


@pytest.mark.slow
@settings(max_examples=200)
@given(scenes(), st.data())
def test_many_operations_at_once_give_what_each_would_alone(text, data):
    expected = loaded(text)
    places = list(object_places(expected["objects"]))
    entries = {location: siblings[location[-1]] for location, siblings in places}
    chosen = data.draw(
        st.lists(st.sampled_from(places), min_size=2, max_size=6, unique_by=lambda p: p[0])
    )
    change = []
    # From the end of the text, where one change cannot move the place of the next.
    for location, siblings in sorted(chosen, key=lambda place: place[0], reverse=True):
        kind = data.draw(st.sampled_from(["set", "unset", "delete", "copy"]))
        entry = siblings[location[-1]]
        if kind == "set":
            for key, value in dict(data.draw(st.lists(SETTINGS, max_size=3))).items():
                entry[key] = value
                change.append(((*location, key), value))
        elif kind == "unset":
            for key in data.draw(
                st.sets(st.sampled_from(["position", "opacity", "name", "video"]))
            ):
                entry.pop(key, None)
                change.append(((*location, key), None))
        elif kind == "delete":
            del siblings[location[-1]]
            change.append((location, None))
        else:
            siblings.insert(location[-1] + 1, entry | {"name": "copy"})
            change.append((location, Copy({"name": "copy"})))
    assert loaded(edit(text, change)) == expected
    remaining = {at: siblings[at[-1]] for at, siblings in object_places(expected["objects"])}
    for location, entry in entries.items():
        if place := remapped(location, change):
            assert remaining[place] is entry
        else:
            assert all(each is not entry for each in remaining.values())


def test_a_change_of_any_length_is_one_parse(monkeypatch):
    document = parse(Path(), "objects:\n" + "- {box: [1, 1, 1]}\n" * 30)
    parses = []
    monkeypatch.setattr(editing, "parse", lambda *given: parses.append(1) or parse(*given))
    change = [(("objects", at, "position"), [at, 0, 0]) for at in range(30)]
    assert editing.edited(document, change).data["objects"][29]["position"] == ["29", "0", "0"]
    assert len(parses) == 1


@given(scenes())
def test_both_yaml_parsers_give_the_same_nodes(text):
    def nodes(root):
        return [(n.kind, n.start, n.end, n.value, n.anchor, n.is_null) for n in root.walk()]

    assert nodes(spans.read_spans(text)) == nodes(spans.read_spans_slowly(text))


def test_chinese_anchor_names_are_read_and_edited():
    text = "objects:\n- &火 {box: [1, 1, 1]}\n- *火\n"
    edited = set_value(text, ("objects", 1, "opacity"), 0.5)
    assert edited == text.replace("- *火", "- {<<: *火, opacity: 0.5}")


def changed_lines(before, after):
    lines = list(difflib.ndiff(before.splitlines(True), after.splitlines(True)))
    return max(sum(line[0] == sign for line in lines) for sign in "+-")


@pytest.mark.parametrize("entry", OBJECTS)
def test_moving_one_object_is_a_one_line_diff(entry):
    text = f"{HEAD}{SHARED}\n{entry}\n"
    position = [*loaded(text)["objects"][2].get("position", [0, 0, 0])[:2], 0.25]
    assert changed_lines(text, set_value(text, ("objects", 2, "position"), position)) == 1


def test_spacing_quotes_and_untouched_numbers_survive():
    text = f"{HEAD}{OBJECTS[0]}\n"
    edited = set_value(
        text,
        ("objects", 0),
        {"name": "it's", "video": "b.mp4", "position": [-0.25, 1.5, 0], "opacity": 0.5},
    )
    assert (
        edited == f"{HEAD}- name: 'it''s'   # first\n  video: \"b.mp4\"\n"
        "  position: [-0.25, 1.50, 0]  # here\n  opacity: 0.5\n"
    )


@pytest.mark.parametrize(
    "text", ["objects: []\n", "objects:\n", "{background: red}", "background: red"]
)
def test_absent_sections_are_created(text):
    text = set_value(text, ("objects", 0), {"video": "a.mp4"})
    data = loaded(set_value(text, ("output", "size"), "phone-portrait"))
    assert (data["objects"], data["output"]) == ([{"video": "a.mp4"}], {"size": "phone-portrait"})


LINKED = """\
objects:
  - name: group
    children:
      - &kid {name: kid, box: [1, 1, 1]}
  - {<<: *kid, name: twin}
  - box: [1, 1, 1]
    triggers: [{when: tap, do: hide, target: kid}]
  - box: [2, 2, 2]
    triggers:
      - {when: tap, do: show, target: kid}
      - {when: tap, do: hide}
      - {when: tap, do: show, target: twin}  # kept
taps:
  - {time: 1, object: kid}
  - {time: 2, object: box (2)}
"""


def project_of(text):
    return Loader().load(parse(Path("scene.yaml"), text))


def after(action, text, name, *arguments):
    project = project_of(text)
    item = next(item for item in project.items if item.name == name)
    return project_of(
        edit(text, action([item] if action is changes.delete else item, project, *arguments))
    )


def references(project):
    targets = [
        changes.one_or_list(each.target) for item in project.items for each in item.spec.triggers
    ]
    return targets, [tap.object for tap in project.scene.taps]


@pytest.mark.parametrize(
    ("old", "new", "targets", "taps"),
    [
        ("kid", "cub", ["cub", "cub", None, "twin"], ["cub", "box (2)"]),
        ("box", "lid", ["kid", "kid", None, "twin"], ["kid", "box"]),
        ("twin", None, ["kid", "kid", None, "box"], ["kid", "box (3)"]),
    ],
)
def test_a_rename_takes_triggers_and_taps_along(old, new, targets, taps):
    assert references(after(changes.rename, LINKED, old, new)) == (targets, taps)


@pytest.mark.parametrize(
    ("name", "targets", "taps"),
    [
        ("group", [None, "twin"], ["box (2)"]),
        ("twin", ["kid", "kid", None], ["kid", "box (2)"]),
        ("box", ["kid", None, "twin"], ["kid", "box"]),
    ],
)
def test_a_delete_removes_the_triggers_and_taps_that_name_it(name, targets, taps):
    assert references(after(changes.delete, LINKED, name)) == (targets, taps)


def test_a_trigger_on_namesakes_outlives_the_delete_of_one():
    text = LINKED.replace("twin", "kid")
    project = after(changes.delete, text, "group")
    assert references(project) == (["kid", "kid", None, "kid"], ["box (2)"])


@pytest.mark.parametrize(
    ("word", "kind"),
    [
        ("b.mp4", {"file": "b.mp4"}),
        ("webcam:1", {"webcam": "1"}),
        ("simulator", {"simulator": True}),
        ("simulator:wall", {"simulator": "wall"}),
        ("#102030", {"color": "#102030"}),
        ("", {}),
    ],
)
def test_a_new_backdrop_keeps_the_other_options(word, kind):
    text = "background: {file: a.mp4, mirror: true, mute: true}\n"
    text = edit(text, changes.backdrop(loaded(text)["background"], word))
    assert loaded(text)["background"] == {**kind, "mirror": True, "mute": True}
    assert changes.backdrop_word(parse(Path(), text).data["background"]) == word


@pytest.mark.parametrize(
    ("before", "mode", "expected"),
    [
        ("{mode: chroma, color: lime, tolerance: 0.2}", "auto", {"mode": "auto"}),
        ("{mode: chroma, spill: 0, softness: 1}", "black", {"mode": "black", "softness": 1}),
        ("chroma", "auto", "auto"),
    ],
)
def test_another_alpha_mode_drops_the_old_keys_settings(before, mode, expected):
    text = f"objects: [{{image: {json.dumps(str(ROOT / 'assets/brazier.png'))}, alpha: {before}}}]"
    project = project_of(text)
    edited = edit(text, changes.alpha_setting(project.items[0], project, "mode", mode))
    assert loaded(edited)["objects"][0]["alpha"] == expected


def test_choosing_a_fit_gives_it_a_box_and_motions_stay_brief():
    text = f"objects: [{{image: {json.dumps(str(ROOT / 'assets/card.jpg'))}, width: 0.3, motion: spin}}]"
    item = project_of(text).items[0]
    fitted = project_of(edit(text, changes.fit(item, "cover"))).items[0].spec
    assert (fitted.fit, fitted.size, fitted.width) == ("cover", (0.3, 0.4), None)
    for name, keys, written in (
        ("pop-in", {}, ["spin", "pop-in"]),
        ("spin", {"period": 2}, {"spin": {"period": 2}}),
        ("spin", None, None),
    ):
        edited = loaded(edit(text, changes.motion(item, name, keys)))
        assert edited["objects"][0].get("motion") == written
