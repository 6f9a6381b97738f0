"""`director.js` gives the same clocks, visibility and keyframes as the desktop."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scene.app.load.loader import Loader
from scene.export.bundle import Bundle, template
from scene.export.director_data import director_literal
from scene.export.media_files import MediaFile, MediaFiles
from scene.model.schema import Trigger
from scene.model.source.document import parse
from scene.model.timing.actions import ACTIONS, ActionKind
from scene.model.timing.events import Event
from scene.model.timing.keyframes import EASES, Track
from scene.model.timing.motion import USUAL, offset
from scene.system.terminal.progress import silently
from tests.support.filming import artwork
from tests.support.media import barcode, write_clip, write_picture
from tests.support.node import ScriptError, node_function

RUN = """
function answer(data, steps) {
  if (!data) return Object.keys(ACTIONS);
  const director = new Director(eval(`(${data})`));
  return steps.map(([seconds, kind, subject]) => {
    director.advance(seconds);
    if (kind) director[kind](subject);
    return director.states.map(({ elapsed }, index) => ({
      elapsed, running: director.isRunning(index), opacity: director.opacity(index),
      time: director.clip(index).time, position: director.value(index, "position"),
      gain: director.scene.objects[index].sound && director.gain(index), link: director.link(index),
      motion: director.placements(index)[`motion-${index}`],
    }));
  });
}
"""
NAMES, ANCHORS = "abcde", ("card", "poster")
TENTHS = st.integers(0, 20).map(lambda count: count / 10)


class Unpacked(MediaFiles):
    """Only the data is compared, so nothing is encoded."""

    def surface(self, item):
        return MediaFile("a.mp4", "opaque", (2, 2), "a.png")

    def sound(self, item):
        return "a.m4a"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("twin")
    write_clip(folder / "a.mp4", [barcode(number) for number in range(13)], sound=np.zeros(62_400))
    write_picture(folder / "card.png", artwork(1))
    return folder


@pytest.fixture(scope="module")
def node(folder):
    with node_function(folder, template("director.js"), RUN) as call:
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
def scenes(draw):
    switches = dict.fromkeys(("wait", "replay", "pause_when_lost"), st.booleans())
    anchors = {name: {"image": "card.png"} | draw(optional(**switches)) for name in ANCHORS}
    names = NAMES[: draw(st.integers(1, len(NAMES)))]
    values = optional(
        opacity=st.floats(0.1, 1),
        position=st.tuples(*[TENTHS] * 3),
        ease=st.sampled_from(list(EASES)),
    )
    keyframes = st.lists(
        st.builds(lambda time, more: {"time": time} | more, TENTHS, values), max_size=3
    )
    common = optional(
        start=TENTHS,
        visible=st.booleans(),
        autoplay=st.booleans(),
        anchor=st.sampled_from(ANCHORS),
        keyframes=keyframes,
        motion=st.lists(st.sampled_from(list(USUAL))),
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
        whens = ["tap", *["end"] * 2 * bool(kind), *["found", "lost"] * ("anchor" in entry)]
        trigger = st.fixed_dictionaries(
            {
                "when": st.sampled_from(whens),
                "do": st.lists(st.sampled_from(list(ACTIONS)[:-1]), min_size=1, max_size=2),
            },
            optional={"target": st.lists(st.sampled_from(names), max_size=3), "delay": TENTHS},
        ) | st.just({"when": "tap", "do": "open", "url": f"https://{name}.example"})
        entry["triggers"] = draw(st.lists(trigger, max_size=3))
        draw(st.sampled_from([roots, *(each["children"] for each in entries)])).append(entry)
        entries.append(entry)
    return {"anchors": anchors, "objects": roots}


def compare(node, bundle, steps):
    """A step is the seconds that pass, and then an event or nothing."""
    project, timeline = bundle.project, bundle.timeline
    names = [item.name for item in project.items]
    for_node = [(dt, kind, names.index(who) if kind == "tap" else who) for dt, kind, who in steps]
    time, events = 0.0, []
    for (seconds, kind, subject), theirs in zip(
        steps, node(director_literal(bundle), for_node), strict=True
    ):
        time += seconds
        events += [Event(time, kind, subject)] if kind else []
        clock_states = timeline.director.at(time, events)
        scene_state = timeline.at(clock_states)
        for number, (item, other) in enumerate(zip(project.items, theirs, strict=True)):
            elapsed = scene_state.elapsed[number]
            assert other["elapsed"] == pytest.approx(elapsed, abs=1e-5), (item.name, time)
            assert other["running"] == clock_states.running[timeline.director.clock_of[number]]
            assert other["opacity"] == pytest.approx(scene_state.opacities[number], abs=1e-4)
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
            assert other.get("link") == project.link(number)


@settings(max_examples=250)
@given(scenes(), st.data())
def test_generated_scenes_and_events(node, bundled, scene, data):
    bundle = bundled(scene)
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


def test_both_know_the_same_actions_and_refuse_any_other(node, bundled):
    assert node(None, []) == list(ACTIONS)
    data = director_literal(bundled({"objects": [{"triggers": [{"when": "tap", "do": "pause"}]}]}))
    for name in ("jump", "constructor"):
        with pytest.raises(ScriptError, match=f"unknown action: {name}"):
            node(data.replace("pause", name), [(0, "tap", 0)])
    with pytest.raises(ValueError, match="jump is unknown"):
        Trigger(when="tap", do="jump")


def test_a_new_action_is_one_row_in_each_language_and_gets_its_arguments(
    folder, bundled, monkeypatch
):
    def wind(controls, target, arguments):
        for clock in target.clocks:
            controls.elapsed[clock] = len(arguments["target"][0])

    monkeypatch.setitem(ACTIONS, "wind", ActionKind(wind, ("target",)))
    row = (
        "ACTIONS.wind = ({ states }, at, { target }) => { states[at].elapsed = target[0].length; };"
    )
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
    with node_function(folder, template("director.js"), row, RUN) as node:
        compare(node, bundle, [(1, "tap", "seven77")])
    assert bundle.timeline.director.at(2, [Event(1, "tap", "seven77")]).elapsed == [8]
