"""What a phone holds, as the shared script chooses it."""

import random

import pytest

from tests.support.book import write_book
from tests.support.node import importing, node_function

pytestmark = pytest.mark.slow

# Each step is the seconds that pass, the anchors in view, and any object that is tapped.
_SCRIPT = """
function answer(steps) {
  const timeline = new Timeline(scene), residency = new Residency(timeline, scene.anchors);
  const names = (isChosen) => scene.objects.filter(isChosen).map(({ name }) => name);
  return steps.map(([seconds, seen, tapped]) => {
    timeline.advance(seconds);
    scene.anchors.forEach((name) => timeline.setPresent(name, seen.includes(name)));
    if (tapped) timeline.send("tap", tapped);
    residency.update(new Set(seen), timeline.time);
    return {
      held: names((_, index) => residency.ranks[index] < Infinity),
      open: names(({ player }) => residency.videos.has(player)),
      showing: names(({ player }, index) => player !== undefined && timeline.opacity(index) > 0),
    };
  });
}"""


@pytest.fixture
def read(tmp_path, cli):
    def steps(pages, extra, *given):
        path = write_book(tmp_path, pages, texts=0, extra=extra, clip={"frames": 10})
        assert cli("export", path, "--to", "xr-frame", "-o", tmp_path / "out").status == 0
        data = (tmp_path / "out/components/scene/scene-data.js").read_text("utf-8")
        sources = (
            importing("Timeline", "templates/timeline.js"),
            importing("Residency", "templates/residency.js"),
            data.replace("module.exports", "globalThis.scene"),
            _SCRIPT,
        )
        with node_function(tmp_path, *sources) as answer:
            return answer(given)

    return steps


def clip(name, page=1, **keys):
    return {"name": name, "video": f"clip-{page}.mp4", "alpha": "opaque", **keys}


def test_random_readers_have_all_that_shows_and_three_decoders(read):
    captions = [clip(f"caption {n}", visible=False, screen="top") for n in range(1, 11)]
    switches = [
        {"anchor": f"p{n}", "triggers": [{"when": when, "do": do, "target": f"caption {n}"}]}
        for n in range(1, 11)
        for when, do in (("found", "show"), ("lost", "hide"))
    ]
    rng, steps = random.Random(0), []
    for _ in range(300):
        seen = rng.sample(range(1, 11), rng.choice([0, 1, 1, 1, 2]))
        steps += [(rng.choice([0.1, 1, 3]), [f"p{n}" for n in seen])] * rng.randint(1, 2)
    states = read(10, captions + switches, *steps)
    for (_, seen), before, state in zip(steps[1:], states, states[1:], strict=False):
        assert len(state["showing"]) == 2 * len(seen) and {*state["showing"]} <= {*state["open"]}
        if {*state["open"]} - {*before["open"]}:
            assert len(state["open"]) == max(3, len(state["showing"]))
        if not seen:  # A flicker keeps all that showed.
            assert {*before["showing"]} <= {*state["held"]}
    settled = read(10, captions + switches, (0, ["p5"]), (3, ["p5"]))[-1]
    assert [name for name in settled["held"] if name[0] == "c"] == [
        f"{kind} {n}" for kind in ("clip", "caption") for n in (4, 5, 6)
    ]
    assert settled["open"] == ["clip 5", "clip 6", "caption 5"]


def test_the_clip_that_a_trigger_will_show_soonest_has_the_spare_decoder(read):
    def then(name, when):
        return [{"when": when, "do": "hide"}, {"when": when, "do": "show", "target": name}]

    on_page = {"anchor": "p1", "visible": False}
    extra = [
        clip("answer", **on_page),
        clip("third", **on_page, triggers=then("answer", "tap")),
        clip("second", **on_page, triggers=then("third", "end")),
        clip("first", anchor="p1", triggers=then("second", "end")),
    ]
    states = read(2, extra, (0, ["p1"]), (1.1, ["p1"]), (1, ["p1"]), (3, ["p1"], "third"))
    for state, names in zip(
        states, ("first second", "second third", "third answer", "answer"), strict=True
    ):
        assert {"clip 1", *names.split()} <= {*state["open"]} and len(state["open"]) == 3
