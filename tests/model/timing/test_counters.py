"""Counters, conditions, `start` and `end`, against values worked out by hand."""

import numpy as np
import pytest

from scene.app.load.loader import load_project
from scene.media.audio.mixer import Mixer, SoundLibrary
from scene.media.audio.sound import RATE
from scene.model.timing.director import Director
from scene.model.timing.events import Event
from tests.support.media import barcode, write_clip

ADD = {"do": "add", "counter": "n"}
TAPS = [Event(time, "tap", "a") for time in (1, 2, 3, 4)]
TIMES = 0, 1.5, 2.5, 3.5, 4.5


def n_is(low=None, high=None, counter="n"):
    ends = {"at_least": low, "at_most": high}
    return {"if": {"counter": counter} | {k: v for k, v in ends.items() if v is not None}}


def set_to(value, counter="n"):
    return {"do": "set", "counter": counter, "value": value}


def on(when, *keys, **more):
    return {"when": when} | {key: value for each in keys for key, value in each.items()} | more


TIMER = on("start", ADD, do=["add", "restart"], delay=0.7)


@pytest.fixture
def director(studio):
    def make(triggers, counters=None, **keys):
        objects = [{"name": "a", "triggers": triggers, **keys}]
        return Director(load_project(studio.write(objects, counters=counters or {"n": 0, "m": 0})))

    return make


@pytest.mark.parametrize(
    ("triggers", "keys", "expected"),
    [
        ([on("tap", ADD)], {}, [0, 1, 2, 3, 4]),
        ([on("tap", ADD, amount=-2, counter="N", delay=1)], {}, [0, 0, -2, -4, -6]),
        ([on("tap", ADD, once=True, delay=1.2)], {}, [0, 0, 1, 1, 1]),
        ([on("tap", ADD, n_is(high=1))], {}, [0, 1, 2, 2, 2]),
        ([on("tap", ADD), on("tap", ADD, n_is(2), amount=10, once=True)], {}, [0, 1, 12, 13, 14]),
        ([on("tap", ADD), on("reached", n_is(3), set_to(0))], {}, [0, 1, 2, 0, 1]),
        ([on("tap", ADD, do=["add", "hide"], target=["a", "a"])], {}, [0, 1, 2, 3, 4]),
        ([on("tap", ADD, amount=999_999_999)], {}, [0, *[999_999_999] * 4]),
        ([on("tap", ADD), on("start", n_is(2), set_to(50), delay=2.2)], {}, [0, 1, 50, 51, 52]),
        ([on("reached", n_is(high=0), set_to(7))], {}, [7] * 5),
        ([on("start", ADD)], {"start": 2}, [0, 0, 1, 1, 1]),
        ([on("start", ADD), on("tap", do="restart")], {}, [1, 2, 3, 4, 5]),
        ([on("start", ADD, do=["add", "pause"]), on("tap", do="play")], {}, [1] * 5),
        ([on("start", ADD), on("tap", do="switch")], {"visible": False}, [0, 1, 1, 1, 1]),
        ([on("start", ADD, do=["add", "show"], delay=2)], {"visible": False}, [0, 0, 1, 1, 1]),
        ([TIMER, on("tap", do="restart", **n_is(high=1))], {}, [0, 1, 3, 4, 6]),
        ([TIMER, on("tap", do="toggle")], {}, [0, 1, 2, 2, 3]),
        (
            [on("start", do="hide"), on("start", do="show", delay=2), on("end", ADD)],
            {"end": 1},
            [0, 0, 0, 1, 1],
        ),
        ([on("end", ADD, do=["add", "restart"])], {"end": 0.7}, [0, 2, 3, 5, 6]),
    ],
)
def test_a_counter_is_the_same_in_any_order_of_asking(director, triggers, keys, expected):
    made, order = director(triggers, **keys), [4, 0, 2, 3, 1, 4]
    got = [made.at(TIMES[at], TAPS).counters["n"] for at in order]
    assert got == [expected[at] for at in order]


def test_reached_fires_each_time_that_it_becomes_true_and_every_listener_hears_it(director):
    triggers = [on("reached", n_is(2), set_to(0)), on("reached", n_is(2), ADD, counter="m")]
    made = director([on("tap", ADD), *triggers])
    assert [made.at(time, TAPS).counters["m"] for time in TIMES] == [0, 0, 1, 1, 2]


def test_a_link_obeys_its_condition_and_the_nearest_one_opens(director):
    def link(name, *keys):
        return on("tap", *keys, do="open", url=f"https://{name}.example")

    child = {"name": "b", "triggers": [on("tap", ADD), link("b", n_is(2), {"once": True})]}
    made, taps = director([link("a")], children=[child]), [t._replace(subject="b") for t in TAPS]
    assert [made.link(taps[:count])[8] for count in (1, 2, 3)] == ["a", "b", "a"]


def test_end_counts_as_start_does_and_takes_the_children(studio):
    inner = {"plane": [9, 9], "color": "lime", "start": 0.5, "end": 1}
    outer = {"plane": [9, 9], "color": "red", "children": [inner, inner | {"start": 2, "end": 9}]}
    objects = [{"start": 1, "end": 4, "children": [outer]}]
    frames = studio.frames(objects, [0.9, 1, 1.5, 1.99, 2, 3.99, 4], background="blue")
    assert [int(np.argmax(frame[32, 48, :3])) for frame in frames] == [2, 0, 1, 1, 0, 1, 2]


def test_end_silences_a_loop_and_fires_after_its_last_pass(studio):
    clip = write_clip(studio.folder / "a.mp4", [*map(barcode, range(10))], sound=np.ones(RATE) / 2)
    sound = {"audio": clip, "end": 2.5, "triggers": [on("end", ADD)]}
    project = load_project(studio.write([sound], counters={"n": 0}))
    samples = Mixer(project, SoundLibrary()).mix(2, RATE, [])
    assert np.flatnonzero(samples[:, 0])[-1] == RATE / 2 - 1
    counts = [Director(project).at(time, []).counters["n"] for time in (0.9, 1.1, 2.4, 2.5, 9)]
    assert counts == [0, 1, 2, 3, 3]


def checked(cli, folder, *triggers, counters="{n: 0, m: 0}", keys=""):
    """The first trigger is on line 5."""
    rows = "".join(f"    - {{{each}}}\n" for each in triggers)
    text = f"counters: {counters}\nobjects:\n  - {keys or 'name: a'}\n    triggers:\n{rows}"
    (folder / "s.yaml").write_text(text, encoding="utf-8")
    return cli("check", "s.yaml")


def goal(counter, bound, action):
    return f"when: reached, if: {{counter: {counter}, {bound}}}, do: {action}"


UP, DOWN = (
    goal("n", "at_least: 5", "set, counter: n, value: 4"),
    goal("n", "at_most: 4", "add, counter: n, amount: 5"),
)


@pytest.mark.parametrize(
    ("triggers", "lines"),
    [
        ([UP, DOWN], [5, 6]),
        (["when: tap, do: hide", UP + ", delay: 0.001", DOWN], [6, 7]),
        (["when: start, do: restart"], [5]),
        (["when: start, do: restart, delay: 1", "when: start, do: restart, delay: 1.3"], []),
        (
            [
                goal("n", "at_least: 100", "set, counter: m, value: 1"),
                goal("n", "at_least: 100", "set, counter: n, value: 0"),
                goal("m", "at_least: 1", "set, counter: m, value: 0"),
                goal("m", "at_least: 1", "add, counter: n, amount: 100"),
            ],
            [5, 6, 7, 8],
        ),
        ([UP, DOWN + ", delay: 1", DOWN + ", delay: 1"], [5]),
        ([UP + ", once: true", DOWN], []),
        ([UP + ", delay: 0.5", DOWN], []),
        (["when: start, do: [add, restart], counter: n, delay: 0.01"], []),
        (["when: start, do: [hide, restart]"], []),
        (
            [
                goal("n", "at_least: 3", "set, counter: n, value: 0"),
                goal("n", "at_least: 3", "add, counter: m"),
                goal("m", "at_least: 3", "set, counter: m, value: 0"),
                goal("m", "at_least: 3", "add, counter: n"),
            ],
            [],
        ),
    ],
)
def test_only_loops_without_end_are_refused_at_their_lines(cli, tmp_path, triggers, lines):
    result = checked(cli, tmp_path, *triggers)
    told = [int(row.split(":")[1]) for row in result.err.splitlines() if "without end" in row]
    assert (result.status, told) == (2 if lines else 0, lines)


@pytest.mark.parametrize(
    ("trigger", "keys", "message"),
    [
        ("when: tap, do: add", {}, "5: triggers: add needs a counter"),
        ("when: tap, do: add, counter: nn", {}, "5: counter: nn is unknown; use one of: n, m"),
        ("when: tap, do: add, counter: n", {"counters": "{}"}, "add counters: {n: 0}"),
        ("when: tap, do: set, counter: n", {}, "5: triggers: set needs a number"),
        ("when: tap, do: add, counter: n, value: 2", {}, "add takes an amount"),
        ("when: tap, do: add, counter: n, amount: 0.5", {}, "0.5 is not a whole number"),
        ("when: tap, do: add, counter: n, target: a", {}, "not a target"),
        ("when: tap, do: show, counter: n", {}, "write if: {counter"),
        ("when: reached, do: show", {}, "reached needs a goal"),
        ("when: tap, do: show, if: n > 3", {}, "5: if: write {counter: NAME, at_least: 3}"),
        ("when: tap, do: show, if: {counter: n}", {}, "5: if: it tests nothing"),
        (goal("n", "at_least: 2, at_most: 1", "show"), {}, "never holds"),
        (goal("x", "at_least: 2", "show"), {}, "5: counter: x is unknown"),
        ("when: end, do: show", {}, "give this one an end"),
        ("when: end, do: show", {"keys": "end: 0"}, "3: end: it is not after the start"),
        ("when: tap, do: add, counter: n", {"counters": "{n: many}"}, "1: n: many is not a whole"),
        ("when: tap, do: add, counter: n", {"counters": "{n: 0, 'a}': 0}"}, "no braces"),
    ],
)
def test_a_mistake_is_told_once_with_its_cure(cli, tmp_path, trigger, keys, message):
    result = checked(cli, tmp_path, trigger, **keys)
    assert result.status == 2 and message in result.err and result.err.count("s.yaml:") == 1
