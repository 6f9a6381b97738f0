"""What a phone remembers between visits, and what it tells the client's own code."""

import json

import pytest

from scene.export.director_data import director_literal
from tests.export.test_director_twin import bundled, folder  # noqa: F401
from tests.support.node import importing, node_function

IMPORTS = importing("Timeline", "templates/timeline.js") + importing("Visit", "templates/visit.js")
IMPORTS += importing("withoutStamps", "templates/visit.js")
# A step is a tab's number and what happens in it. A number that is new opens a tab.
RUN = """
function answer(data, steps, text) {
  const tabs = [];
  const read = () => { if (text === "broken") throw new Error(text); return text; };
  const store = { read, write: (next) => { read(); text = next; } };
  console.warn = () => {};
  return steps.map(([number, kind, subject]) => {
    const told = [];
    const tab = tabs[number] ||= { timeline: new Timeline(eval(`(${data})`)), visit: new Visit(store) };
    tab.visit.emit = (...each) => told.push(each);
    if (kind === "leaf") tab.timeline = new Timeline(withoutStamps(tab.timeline.scene));
    if (kind === "edit") {
      const earlier = tab.timeline;
      (tab.timeline = new Timeline(earlier.scene)).replay(earlier);
    }
    tab.visit.recall(tab.timeline);
    tab.timeline.advance(0.1);
    if (subject) tab.timeline.send(kind, subject);
    tab.visit.follow(tab.timeline);
    const { objects } = tab.timeline.scene;
    const shown = objects.filter((_, index) => tab.timeline.opacity(index)).map(({ name }) => name);
    return { counters: Object.fromEntries(tab.timeline.counters), shown, told, link: tab.timeline.machine.state.link };
  });
}
"""
KEPT = {"remember": True}
GOAL = {"counter": "stamps", "at_least": 2}


def stamp(name):
    collect = {"when": "found", "do": ["add", "show"], "counter": "stamps", "once": True}
    return {"name": f"on {name}", "anchor": name, "triggers": [collect | {"target": name}]}


HUNT = {
    "anchors": {"a": {"image": "card.png"}, "b": {"image": "card.png"}},
    "counters": {"stamps": KEPT, "prizes": KEPT, "visits": KEPT, "taps": 0},
    "objects": [
        *map(stamp, "ab"),
        *({"name": name, "visible": False} for name in "ab"),
        {
            "name": "prize",
            "visible": False,
            "triggers": [
                {"when": "reached", "if": GOAL, "do": ["show", "add"], "counter": "prizes"},
                {"when": "tap", "if": GOAL, "do": "open", "url": "https://a.example", "once": True},
            ],
        },
        {
            "name": "door",
            "triggers": [
                {"when": "start", "do": "add", "counter": "visits"},
                {"when": "tap", "do": "add", "counter": "taps", "once": True},
                {"when": "reached", "if": {"counter": "taps", "at_least": 1}}
                | {"do": "set", "counter": "taps", "value": 0},
            ],
        },
    ],
}


@pytest.fixture(scope="module")
def visits(folder, bundled):  # noqa: F811
    with node_function(folder, IMPORTS, RUN) as call:
        yield lambda *steps, stored="", scene=HUNT: call(
            director_literal(bundled(scene)), steps, stored
        )


def counts(answers, name):
    return [each["counters"][name] for each in answers]


def test_a_hunt_goes_on_over_visits_and_nothing_counts_twice(visits):
    answers = visits((0, "found", "a"), (1, "found", "a"), (2, "found", "b"), (3, "found", "b"))
    assert counts(answers, "stamps") == [1, 1, 2, 2]
    assert counts(answers, "prizes") == [0, 0, 1, 1]
    assert counts(answers, "visits") == [1, 2, 3, 4]
    assert answers[3]["shown"] == ["on b", "a", "b", "prize", "door"]


def test_only_the_once_triggers_of_remembered_counters_stay_spent(visits):
    steps = [(0, "found", "a"), (0, "found", "b")]
    answers = visits(*steps, *((tab, "tap", name) for tab in (0, 1) for name in ("prize", "door")))
    assert [each["link"] for each in answers[2::2]] == ["https://a.example", None]
    assert answers[3]["told"] == answers[5]["told"] and len(answers[5]["told"]) == 3


def test_tabs_that_stay_open_lose_none_of_each_others_stamps(visits):
    answers = visits((0,), (1, "found", "a"), (0, "found", "b"), (0, "edit"), (1,), (2,))
    assert counts(answers, "stamps") == [0, 1, 2, 2, 2, 2]
    assert counts(answers, "prizes") == [0, 0, 1, 1, 1, 1]


def test_leafing_through_the_prints_collects_no_stamp(visits):
    answers = visits((0, "leaf"), (0, "found", "a"), (0, "found", "b"))
    assert counts(answers, "stamps") == [0, 0, 0] and "prize" not in answers[2]["shown"]


def test_each_thing_is_told_once_and_in_order(visits):
    answers = visits((0, "found", "a"), (0, "edit"), (0, "tap", "door"), (0, "lost", "a"))
    assert [each["told"] for each in answers] == [
        [
            ["ar-counter", {"counter": "visits", "value": 1}],
            ["ar-found", {"anchor": "a"}],
            ["ar-counter", {"counter": "stamps", "value": 1}],
        ],
        [],
        [
            ["ar-tap", {"object": "door"}],
            ["ar-counter", {"counter": "taps", "value": 1}],
            ["ar-counter", {"counter": "taps", "value": 0}],
        ],
        [["ar-lost", {"anchor": "a"}]],
    ]


@pytest.mark.parametrize(
    "stored",
    [
        "broken",
        "{",
        "null",
        '{"counters": 3}',
        json.dumps({"counters": [["stamps", 0.5], ["taps", 7], ["gone", 1]], "spent": ["x"]}),
    ],
)
def test_a_store_that_fails_or_holds_something_else_stops_nothing(visits, stored):
    [answer] = visits((0, "found", "a"), stored=stored)
    assert answer["counters"] == {"stamps": 1, "prizes": 0, "visits": 1, "taps": 0}


def test_a_later_version_of_the_scene_knows_the_same_triggers(bundled):  # noqa: F811
    def names(objects):
        data = director_literal(bundled(HUNT | {"objects": objects}))
        return {part.split('"')[0] for part in data.replace(" ", "").split('"once":"')[1:]}

    unnamed = [{key: each[key] for key in ("anchor", "triggers")} for each in HUNT["objects"][:2]]
    before = [*unnamed, *HUNT["objects"][2:]]
    assert len(names(before)) == 4 and names(before) == names([{}, *HUNT["objects"][::-1]])
