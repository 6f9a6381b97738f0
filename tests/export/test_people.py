"""Face and hand anchors in both exports."""

import json

import numpy as np
import pytest

from scene.model.geometry.body import GESTURE_LIMITS, is_gesturing
from scene.tracking.people.body.faces import Faces
from scene.tracking.people.body.follower import Follower
from tests.export.web.test_page import PHONE, browser, red, visit  # noqa: F401
from tests.export.xr_frame.conftest import _browser, phone  # noqa: F401
from tests.export.xr_frame.test_markup import complaints
from tests.support.people import person, room

ANCHORS = {"me": {"face": "nose"}, "other": {"face": "nose"}, "palm": {"hand": "palm"}}
# The model is Google's, and is not fetched. MindAR's own code goes on from these landmarks.
LANDMARKS = """
const begin = setInterval(() => {
  const { prototype } = window.MINDAR?.FACE?.Controller || {};
  if (!prototype) return;
  clearInterval(begin);
  const { setup } = prototype;
  prototype.setup = async function (flips) {
    const detect = async () => ({ faceLandmarks: window.faces || [], faceBlendshapes: [] });
    const helper = { detect, init() {} };
    await setup.call(Object.defineProperty(this, "faceMeshHelper", { get: () => helper, set() {} }), flips);
  };
});
"""


def lamp(anchor, gesture):
    triggers = [{"when": gesture, "do": "hide"}]
    return {
        "plane": [0.04, 0.02],
        "color": "red",
        "anchor": anchor,
        "position": [0.05, 0, 0],
        "triggers": triggers,
    }


@pytest.mark.parametrize(("platform", "lost"), [("web", ["other", "palm"]), ("xr-frame", ["palm"])])
def test_what_is_not_carried_over_is_listed(cli, studio, no_models, platform, lost):
    path = studio.write([lamp("me", "mouth-open") | {"behind": "people"}], anchors=ANCHORS)
    result = cli("export", path, "--to", platform, "-o", "out")
    said = result.out + result.err
    assert result.status == 0 and "do not cover it" in said
    assert [name for name in ANCHORS if f"anchor {name} is a" in said] == lost
    if platform == "xr-frame":
        assert complaints(studio.folder / "out") == ([], [])


@pytest.mark.browser
def test_the_web_follows_a_face_as_the_desktop_does(visit, models):  # noqa: F811
    def show(**keys):
        picture, _, points = person(room((240, 320)), (110, 140), 600, **keys)
        [shape] = Follower(Faces(), 1).step(picture)
        marks = [
            dict(zip("xyz", each, strict=True))
            for each in (shape.points / (240, 320, 240)).tolist()
        ]
        visit.page.value(f"window.faces = [{json.dumps(marks)}]")
        return points["nose"]

    visit.export([lamp("me", "mouth-open")], anchors={"me": {"face": "nose"}})
    visit.open(LANDMARKS)
    assert "Look into the camera" in visit.reaches("scanning")
    nose, zoom = show(angle=25), PHONE[1] / 320
    visit.reaches("playing")
    due = (
        nose + 0.05 * 600 * np.array([np.cos(np.radians(25)), np.sin(np.radians(25))]) - (120, 160)
    ) * zoom
    assert red(visit.page.picture()).mean(axis=0) - np.divide(PHONE, 2) == pytest.approx(
        due, abs=12
    )
    show(mouth=0.04)
    visit.page.until("alphastage.stage.timeline.machine.state.hidden.has('plane')")
    for gesture, limits in GESTURE_LIMITS.items():
        gaps, was, expected = (
            np.random.default_rng(0).uniform(0, 2 * max(limits), 40).tolist(),
            False,
            [],
        )
        for gap in gaps:
            expected.append(was := is_gesturing(gesture, gap, was=was))
        assert expected == visit.page.value(f"""(({{ timeline }}) => {{
            timeline.scene.bodies.gesture = {json.dumps([gesture, *limits])};
            return {gaps}.map((gap) => timeline.measure("x", gap) || timeline.gesturing.has("x"));
        }})(alphastage.stage)""")


@pytest.mark.browser
@pytest.mark.parametrize("kind", ["face", "hand"])
def test_xr_frame_follows_a_face_or_a_hand(phone, studio, kind):  # noqa: F811
    def show(points, count):
        marks = [
            {"x": x / 375, "y": y / 667}
            for x, y in (points.get(each, (180, 300)) for each in range(count))
        ]
        seen = {
            "detectId": 0,
            "points": marks,
            "origin": {"x": 0.3, "y": 0.3},
            "size": {"width": 0.4, "height": 0.3},
        }
        seen["angle"] = {"yaw": 0, "roll": 0, "pitch": 0}
        phone.do(f"inner().vision.listeners.updateAnchors([{json.dumps(seen)}])")

    if kind == "face":  # A metre is 1000 pixels.
        anchor, gesture, count, due = {"face": "eyes"}, "mouth-open", 106, (230, 293)
        points, gesturing = (
            {104: (148.5, 300), 105: (211.5, 300), 98: (180, 370), 102: (180, 371)},
            {102: (180, 400)},
        )
    else:
        anchor, gesture, count, due = {"hand": "wrist"}, "pinch", 21, (230, 400)
        points = {
            0: (180, 400),
            9: (180, 307),
            5: (210, 310),
            17: (150, 320),
            4: (270, 310),
            8: (220, 230),
        }
        gesturing = {4: (230, 240)}
    phone.open(phone.export(studio.write([lamp("a", gesture)], anchors={"a": anchor})))
    assert phone.ask("inner().vision.options") == {
        "cameraPosition": 1,
        "track": {kind: {"mode": 1}},
        "version": "v1",
    }
    assert not len(red(phone.picture()))
    show(points, count)
    seen = red(phone.picture())
    assert seen.mean(axis=0) == pytest.approx(due, abs=4) and np.ptp(seen, axis=0) == pytest.approx(
        (39, 19), abs=3
    )
    show(points | gesturing, count)
    assert not len(red(phone.picture()))
    phone.do("inner().vision.listeners.removeAnchors([])")
    assert phone.ask("stageScreen.data.phase") == "searching"
