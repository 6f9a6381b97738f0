"""The phones' director and timeline give the same state and keyframes as the desktop's."""

import json
import math
from dataclasses import fields

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pydantic.alias_generators import to_camel

from scene.app.load.loader import Loader
from scene.export.bundle import Bundle
from scene.export.director_data import director_literal
from scene.export.media_files import MediaFile, MediaFiles
from scene.model.errors import InputError
from scene.model.schema import Trigger
from scene.model.source.document import parse
from scene.model.timing.actions import ACTIONS, ActionKind
from scene.model.timing.conditions import CONDITIONS, Condition
from scene.model.timing.director import StateMachine
from scene.model.timing.events import Event
from scene.model.timing.keyframes import EASES, Track
from scene.model.timing.motion import DEFAULT_WAVES, offset
from scene.model.timing.state import MAX_COUNT, DirectorState
from scene.system.terminal.progress import silently
from tests.support.filming import artwork
from tests.support.media import barcode, write_clip, write_picture
from tests.support.node import ScriptError, importing, node_function

IMPORTS = "".join(
    importing(name, f"templates/{module}.js")
    for name, module in {
        "ACTIONS": "actions",
        "CONDITIONS": "conditions",
        "StateMachine": "director",
        "Timeline": "timeline",
    }.items()
)
RUN = """
function answer(data, steps) {
  const timeline = new Timeline(eval(`(${data})`));
  const { objects } = timeline.scene;
  return steps.map(([seconds, kind, subject]) => {
    timeline.advance(seconds);
    if (kind) timeline.send(kind, subject);
    const state = JSON.stringify(timeline.machine.state, (_, value) => (value?.has ? [...value] : value));
    return [JSON.parse(state), objects.map(({ clock, sound }, index) => ({
      elapsed: timeline.clocks.elapsed[clock], running: timeline.clocks.running[clock],
      opacity: timeline.opacity(index), time: timeline.clip(index).time,
      position: timeline.placements(index)[`object-${index}`].position,
      grade: timeline.grade(index), gain: sound && timeline.gain(index),
      motion: timeline.placements(index)[`motion-${index}`],
    }))];
  });
}
"""
OUTLINE = """
const answer = () => ({
  actions: Object.keys(ACTIONS),
  conditions: Object.entries(CONDITIONS)
    .map(([name, { accept, wait }]) => [name, accept?.name ?? null, wait?.name ?? null]),
  methods: Object.getOwnPropertyNames(StateMachine.prototype).slice(1),
  state: Object.keys(new StateMachine({ clocks: [], rules: [] }).state),
});
"""
NAMES, ANCHORS = "abcde", ("card", "poster")
COUNTERS = "得分", "__proto__"
COUNTS = st.integers(-1, 3)
TENTHS = st.integers(0, 20).map(lambda count: count / 10)


class Unpacked(MediaFiles):
    """Only the data is compared, so nothing is encoded."""

    def texture_file(self, *_):
        return MediaFile("a.mp4", "opaque", (2, 2), "a.png")

    def sound(self, *_):
        return "a.m4a"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("twin")
    write_clip(folder / "a.mp4", [barcode(number) for number in range(13)], sound=np.zeros(62_400))
    write_picture(folder / "card.png", artwork(1))
    return folder


@pytest.fixture(scope="module")
def node(folder):
    with node_function(folder, IMPORTS, RUN) as call:
        yield call


@pytest.fixture(scope="module")
def bundled(folder):
    loader = Loader()

    def make(data):
        project = loader.load(parse(folder / "s.yaml", json.dumps(data)))
        return Bundle(project, Unpacked(folder, silently))

    return make


def optional(**keys):
    return st.fixed_dictionaries({}, optional=keys)


@st.composite
def triggers(draw, whens, names):
    trigger = {"when": draw(st.sampled_from(whens))} | draw(optional(once=st.booleans()))
    if trigger["when"] == "reached" or draw(st.booleans()):
        low, high = sorted(draw(st.tuples(COUNTS, COUNTS)))
        ends = [{"at_least": low}, {"at_most": high}, {"at_least": low, "at_most": high}]
        trigger["if"] = {"counter": draw(st.sampled_from(COUNTERS))} | draw(st.sampled_from(ends))
    if trigger["when"] == "tap" and not draw(st.integers(0, 3)):
        return trigger | {"do": "open", "url": f"https://{draw(st.sampled_from(names))}.example"}
    choices = [*list(ACTIONS)[:-1], "add", "add", "set"]
    actions = trigger["do"] = draw(st.lists(st.sampled_from(choices), min_size=1, max_size=2))
    keys = {"delay": TENTHS}
    if {*actions} - {"add", "set"}:
        keys["target"] = st.lists(st.sampled_from(names), max_size=3)
    if {*actions} & {"add", "set"}:
        trigger["counter"] = draw(st.sampled_from(COUNTERS))
    if "add" in actions:
        keys["amount"] = COUNTS | st.just(MAX_COUNT)
    if "set" in actions:
        trigger["value"] = draw(COUNTS)
    return trigger | draw(optional(**keys))


@st.composite
def scenes(draw):
    switches = dict.fromkeys(("wait", "replay", "pause_when_lost"), st.booleans())
    anchors = {name: {"image": "card.png"} | draw(optional(**switches)) for name in ANCHORS}
    names = NAMES[: draw(st.integers(1, len(NAMES)))]
    grades = {
        "exposure": st.sampled_from([-2, -0.3, 0, 1.5]),
        "tint": st.sampled_from(["white", "#ff8040", "#10c0e0"]),
        "saturation": TENTHS,
    }
    values = optional(
        **grades,
        opacity=st.floats(0.1, 1),
        position=st.tuples(*[TENTHS] * 3),
        ease=st.sampled_from(list(EASES)),
    )
    keyframes = st.lists(
        st.builds(lambda time, more: {"time": time} | more, TENTHS, values), max_size=3
    )
    common = optional(
        **grades,
        start=TENTHS,
        visible=st.booleans(),
        autoplay=st.booleans(),
        anchor=st.sampled_from(ANCHORS),
        keyframes=keyframes,
        motion=st.lists(st.sampled_from(list(DEFAULT_WAVES))),
    )
    clip = optional(
        loop=st.booleans(),
        hold=st.booleans(),
        speed=st.sampled_from([0.5, 1.7, 3]),
        trim=st.sampled_from([[0.2, 0.9], [0, 0.75]]),
        loop_from=st.sampled_from([0, 0.2, 0.55]),
    )
    entries, roots = [], []
    for name in names:
        entry = {"name": name, "children": []} | draw(common)
        if entry.get("keyframes"):
            entry["repeat"] = draw(st.sampled_from(["once", "loop", "pingpong"]))
        if (kind := draw(st.integers(0, 4))) > 1:
            entry |= {"video": "a.mp4", "alpha": "opaque"} | draw(clip)
        elif kind:
            entry |= (
                {"audio": "a.mp4"} | draw(clip) | draw(optional(fade_in=TENTHS, fade_out=TENTHS))
            )
            entry.pop("hold", None)
        if life := draw(st.none() | TENTHS):
            entry["end"] = entry.get("start", 0) + life
        whens = ["tap", "start", "reached", *["end"] * 2 * bool(kind or life)]
        whens += ["found", "lost"] * ("anchor" in entry)
        entry["triggers"] = draw(st.lists(triggers(whens, names), max_size=4))
        draw(st.sampled_from([roots, *(each["children"] for each in entries)])).append(entry)
        entries.append(entry)
    counters = {name: draw(COUNTS) for name in COUNTERS}
    return {"anchors": anchors, "counters": counters, "objects": roots}


def compare_states(ours, theirs):
    for name in ("paused", "hidden", "present", "ever_found", "spent"):
        assert set(theirs[to_camel(name)]) == getattr(ours, name), name
    assert (dict(theirs["met"]), dict(theirs["counters"])) == (ours.met, ours.counters)
    assert theirs["link"] == ours.link
    for name in ("time", "elapsed", "restarts", "running", "showing"):
        assert theirs[name] == pytest.approx(getattr(ours, name), abs=1e-6), name
    assert [at for at, _ in theirs["delayed"]] == pytest.approx([at for at, _ in ours.delayed])


def compare(node, bundle, steps):
    """A step is the seconds that pass, and then an event or nothing."""
    project, timeline = bundle.project, bundle.timeline
    time, events = 0.0, []
    answers = node(director_literal(bundle), steps)
    for (seconds, kind, subject), (state, theirs) in zip(steps, answers, strict=True):
        time += seconds
        events += [Event(time, kind, subject)] if kind else []
        clock_states = timeline.director.at(time, events)
        compare_states(timeline.director._machine.state, state)
        scene_state = timeline.at(clock_states)
        for number, (item, other) in enumerate(zip(project.items, theirs, strict=True)):
            elapsed = scene_state.elapsed[number]
            assert other["elapsed"] == pytest.approx(elapsed, abs=1e-5), (item.name, time)
            assert other["running"] == clock_states.running[timeline.director.clock_of[number]]
            assert other["opacity"] == pytest.approx(scene_state.opacities[number], abs=1e-4)
            grade = [*other["grade"]["tint"], other["grade"]["gain"]] if other["grade"] else [1] * 5
            assert grade == pytest.approx(scene_state.grades[number], rel=1e-4, abs=1e-4)
            if playback := item.playback:
                begins = min(
                    playback.start, 9 if playback.loop_from is None else playback.loop_from
                )
                in_clip = (playback.locate(elapsed)[1] - begins) / playback.speed
                assert other["time"] == pytest.approx(in_clip, abs=1e-5)
            if track := Track(item.spec.keyframes, "position", item.spec.repeat):
                assert np.allclose(other["position"], track.at(elapsed), atol=1e-4)
            if item.sound and not item.visual and elapsed >= item.delay:
                gain = item.sound.fading(elapsed, np.zeros(1))[0]
                assert other["gain"] == pytest.approx(gain, abs=1e-4)
            if item.waves:
                node = other["motion"]
                assert (
                    node["position"][1],
                    node["rotation"][1],
                    node["scale"][0],
                ) == pytest.approx(offset(item.waves, elapsed - item.delay), abs=1e-3)


@pytest.mark.slow
@settings(max_examples=250)
@given(scenes(), st.data())
def test_generated_scenes_and_events(node, bundled, scene, data):
    try:
        bundle = bundled(scene)
    except InputError as error:
        assume("without end" not in str(error))
        raise
    seconds = st.sampled_from([0, 1 / 60, 0.1, 0.137, 0.65, 1.3, 4.01])
    taps = st.tuples(
        seconds, st.just("tap"), st.sampled_from([i.name for i in bundle.project.items])
    )
    sights = st.tuples(
        seconds, st.sampled_from(["found", "found", "lost"]), st.sampled_from(ANCHORS)
    )
    waits = st.tuples(seconds, st.none(), st.none())
    compare(node, bundle, data.draw(st.lists(taps | sights | waits, min_size=8, max_size=25)))


def test_clips_that_hand_over_lose_no_time(node, bundled):
    def clip(name, other, end):
        handing = [
            {"when": "end", "do": "hide"},
            {"when": "end", "do": ["show", "restart"], "target": other},
        ]
        keys = {"video": "a.mp4", "trim": [0, end], "loop": False, "triggers": handing}
        return {"name": name, "visible": name == "a", **keys}

    bundle = bundled({"objects": [clip("a", "b", 0.31), clip("b", "a", 0.47)]})
    compare(node, bundle, [(1 / 60, None, None)] * 600)


def test_both_come_alike_through_a_loop_that_loading_missed(node, bundled, monkeypatch):
    monkeypatch.setattr("scene.app.load.loader.endless_triggers", lambda _: [])
    again = {"when": "start", "do": ["add", "restart"], "counter": "n"}
    bundle = bundled({"counters": {"n": 0}, "objects": [{"triggers": [again, again]}]})
    compare(node, bundle, [(1.1, None, None), (1, None, None)])
    assert bundle.timeline.director.at(2.1, []).counters["n"] == 2000


def test_a_clip_plays_on_after_another_object_that_shows_it_has_ended(bundled):
    bundle = bundled({"objects": [{"video": "a.mp4", "end": 1}, *[{"video": "a.mp4"}] * 2]})
    assert [node.player for node in bundle.nodes.values()] == [0, 1, 1]


def test_both_have_the_same_tables_methods_and_state_in_the_same_order(tmp_path):
    def camel(name):
        return to_camel(name.lstrip("_"))

    with node_function(tmp_path, IMPORTS, OUTLINE) as outline:
        assert outline() == {
            "actions": list(ACTIONS),
            "conditions": [
                [name, *(each and camel(each.__name__) for each in (row.accept, row.wait))]
                for name, row in CONDITIONS.items()
                if row.is_exported
            ],
            "methods": [camel(name) for name in vars(StateMachine) if not name.startswith("__")],
            "state": [camel(each.name) for each in fields(DirectorState)],
        }


def test_both_refuse_any_other_action_or_condition(node, bundled):
    data = director_literal(bundled({"objects": [{"triggers": [{"when": "tap", "do": "pause"}]}]}))
    for name in ("jump", "constructor"):
        for kind, known in (("action", '"pause"'), ("condition", '"tap"')):
            with pytest.raises(ScriptError, match=f"unknown {kind}: {name}"):
                node(data.replace(known, f'"{name}"'), [])
    with pytest.raises(ValueError, match="jump is unknown"):
        Trigger(when="jump", do="play")
    with pytest.raises(ValueError, match="jump is unknown"):
        Trigger(when="tap", do="jump")


def test_a_new_action_is_one_row_in_each_language_and_gets_its_arguments(
    folder, bundled, monkeypatch
):
    def wind(state, target, arguments):
        for clock in target.clocks:
            state.elapsed[clock] = len(arguments["target"][0])

    monkeypatch.setitem(ACTIONS, "wind", ActionKind(wind, ("target",)))
    row = """ACTIONS.wind = (state, { clocks }, { target }) =>
      clocks.forEach((clock) => { state.elapsed[clock] = target[0].length; });"""
    bundle = bundled(
        {
            "objects": [
                {
                    "name": "seven77",
                    "triggers": [{"when": "tap", "do": "wind", "target": "seven77"}],
                }
            ]
        }
    )
    with node_function(folder, IMPORTS, row, RUN) as node:
        compare(node, bundle, [(1, "tap", "seven77")])
    assert bundle.timeline.director.at(2, [Event(1, "tap", "seven77")]).elapsed == [8]


def test_a_new_condition_on_the_state_is_one_row_in_each_language(folder, bundled, monkeypatch):
    def wait(state, rule):
        return 0 if rule.settings in state.hidden else math.inf

    row = Condition(wait=wait, prepare=lambda source: source.name, is_exported=True)
    monkeypatch.setitem(CONDITIONS, "hidden", row)
    twin = "CONDITIONS.hidden = { wait: (state, rule) => (state.hidden.has(rule.settings) ? 0 : Infinity) };"
    triggers = [{"when": "tap", "do": "switch"}, {"when": "hidden", "do": "restart", "target": "b"}]
    bundle = bundled({"objects": [{"name": "a", "triggers": triggers}, {"name": "b"}]})
    with node_function(folder, IMPORTS, twin, RUN) as node:
        steps = [(1, "tap", "a"), (0.5, None, None)] * 3
        compare(node, bundle, steps)
        ages = [objects[1]["elapsed"] for _, objects in node(director_literal(bundle), steps)]
    assert ages == [0, 0.5, 1.5, 2, 0, 0.5]


def test_the_phones_state_does_not_grow_over_hours(node, bundled):
    triggers = [{"when": when, "do": "restart", "delay": 0.2} for when in ("end", "tap")]
    bundle = bundled({"objects": [{"name": "a", "video": "a.mp4", "triggers": triggers}]})
    answers = node(director_literal(bundle), [(10.01, "tap", "a")] * 1500)
    assert max(len(json.dumps(state)) for state, _ in answers) < 1000
    compare(node, bundle, [(3 * 3600.01, None, None), (0.4, "tap", "a"), (1, None, None)])


def test_triggers_of_objects_that_are_left_out_do_not_fire(node, bundled):
    ends = [{"when": "end", "do": "hide", "target": "kept"}]
    anchors = {"card": {"image": "card.png"}, "code": {"marker": 0, "wait": False}}
    objects = [{"video": "a.mp4", "anchor": "code", "triggers": ends}, {"name": "kept"}]
    bundle = bundled({"anchors": anchors, "objects": objects})
    [(_, [kept])] = node(director_literal(bundle), [(5, None, None)])
    assert kept["opacity"] == 1 and bundle.timeline.director.at(5, []).showing[1] is False
