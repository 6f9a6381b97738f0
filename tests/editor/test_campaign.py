"""Counters and conditions in the editor, and a stamp hunt that is built there from nothing."""

import shutil

import pytest

from scene.app.load.loader import Loader, load_project
from scene.editor.edits import clipboard, counters, timing, triggers
from scene.model.source.document import parse
from scene.model.source.editing import edited
from scene.model.timing.actions import ACTIONS
from scene.model.timing.director import Director
from scene.model.timing.events import Event
from tests.conftest import ROOT
from tests.editor.test_from_nothing import open_full
from tests.support.desktop import eventually

QUIZ = """\
counters: {score: 0, lives: {start: 3, remember: true}}
objects:
  - {text: "{Score} of {lives} {other}", start: 1, end: 3}
  - name: button
    triggers:
      - {when: tap, do: [add, show], counter: SCORE, amount: 2, target: "{Score} of {lives} {othe"}
      - {when: tap, do: hide, if: {counter: score, at_most: 4}}
"""
FIRST = "objects", 1, "triggers", 0


@pytest.fixture
def quiz(tmp_path):
    return Loader().load(parse(tmp_path / "s.yaml", QUIZ))


def after(project, change):
    return Loader().load(edited(project.document, change))


def test_renaming_a_counter_renames_its_uses_and_what_is_named_after_them(quiz):
    new = after(quiz, counters.renamed(quiz, "score", "得分"))
    text, button = new.items
    assert (list(new.scene.counters), text.spec.text) == (
        ["得分", "lives"],
        "{得分} of {lives} {other}",
    )
    assert button.spec.triggers[0].target == [text.name]
    assert (len(counters.uses(new, "得分")), counters.uses(new, "score")) == (3, [])


@pytest.mark.parametrize("action", ACTIONS)
def test_any_action_can_follow_any_other(quiz, action):
    for actions in ([action], ["set", "hide"], [action]):
        trigger = quiz.items[1].spec.triggers[0]
        quiz = after(quiz, triggers.with_actions(quiz, FIRST, trigger, actions))
        assert quiz.items[1].spec.triggers[0].do == actions


@pytest.mark.parametrize("when", ["start", "reached"])
def test_a_new_trigger_takes_any_condition(tmp_path, when):
    text = "objects: [{}, {triggers: [{when: tap, do: restart}]}]"
    new = Loader().load(parse(tmp_path / "s.yaml", text))
    change = triggers.with_condition(new, FIRST, new.items[1].spec.triggers[0], when)
    assert after(new, change).items[1].spec.triggers[0].when == when


@pytest.mark.parametrize("form", triggers.COMPARISONS)
def test_a_condition_keeps_the_form_that_was_chosen(quiz, form):
    new = after(quiz, triggers.compared((*FIRST[:3], 1), form, 0))
    assert triggers.comparison(new.items[1].spec.triggers[1].guard) == form


def test_copied_objects_take_their_counters_to_another_scene(quiz, tmp_path):
    other = Loader().load(parse(tmp_path / "t.yaml", "counters: {SCORE: 7}\nobjects: []"))
    change, _ = clipboard.pasted_objects(other, clipboard.text_of(quiz, quiz.items))
    starts = {name: each.start for name, each in after(other, change).scene.counters.items()}
    assert starts == {"SCORE": 7, "lives": 3}


def test_an_end_slides_with_its_bar_and_stays_after_its_start(quiz):
    assert after(quiz, timing.slid(quiz, quiz.items[0], 4)).items[0].lifetime == (5, 7)
    assert after(quiz, timing.ended(quiz.items[0], -9)).items[0].lifetime == (1, 1.02)


def test_a_stamp_hunt_from_the_start_screen(desktop, tmp_path):
    def press(*labels):
        for label in labels:
            desktop.press(label)

    def label(words):
        press("Scene")
        desktop.choose("Add", "Screen label")
        press("text")
        desktop.settle()
        desktop.key("ctrl+a")
        desktop.write(words)

    for name in ("stamp-1.jpg", "stamp-2.jpg", "stamp-3.jpg", "flame.mp4"):
        shutil.copy(ROOT / "assets" / name, tmp_path)
    open_full(desktop, height=860).press("Empty scene")
    press("Add a print", "stamp-1.jpg", "Add file", "flame.mp4", "Placement", "Look")
    press("Add a trigger", "when", "found", "do", "add", "once")
    desktop.choose("Edit", "Copy")
    for number in (2, 3):
        press("Add a print", f"stamp-{number}.jpg")
        desktop.choose("Edit", "Paste")
    label("Stamps")
    press("show a counter", "score")
    label("Prize")
    press("Text section", "hide Prize")
    label("Yes")
    press("Text section", "Placement", "Look", "Add a trigger", "do", "switch", "target", "Prize")
    press("Add a trigger", "when", "reached", "do", "show")
    desktop.enter("count", "3")
    press("hide Yes", "Scene", "Backdrop", "remember")
    desktop.choose("File", "Save")
    desktop.widget("Cancel")
    desktop.settle()
    desktop.type("hunt")
    eventually((tmp_path / "hunt.yaml").exists)
    project = load_project(tmp_path / "hunt.yaml")
    found = [Event(at + 1, "found", name) for at, name in enumerate(project.scene.anchors)]
    director, events = Director(project), [*found, Event(5, "tap", "Yes")]
    names = [item.name for item in project.items]
    for time, score, shown in ((2, 2, []), (4, 3, ["Yes"]), (6, 3, ["Prize", "Yes"])):
        clocks = director.at(time, events)
        showing = [n for n in ("Prize", "Yes") if clocks.showing[director.clock_of[names.index(n)]]]
        assert (clocks.counters, showing) == ({"score": score}, shown)
    assert project.scene.counters["score"].remember and "Stamps {score}" in names
