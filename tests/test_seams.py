"""A new kind of object, anchor or trigger condition takes only what the architecture page says."""

import json
import math
import threading
from contextlib import closing
from dataclasses import replace

import av
import numpy as np
import pytest

from scene.app.live import commands
from scene.app.load.loader import load_project
from scene.app.load.objects import LOADERS
from scene.app.load.tracked_footage import TrackedFootage, locators_of
from scene.editor.edits import arranging
from scene.editor.panels.behaviour import conditions_for
from scene.media.paint.patterns import colour_asset
from scene.model.geometry.transforms import compose
from scene.model.item import ItemSound, QuadVisual
from scene.model.schema import Anchor, SceneObject
from scene.model.schema.fields import Colour, File
from scene.model.source.editing import edited
from scene.model.targets import Located, Tracked
from scene.model.timing.conditions import CONDITIONS, Condition
from scene.model.timing.playback import Playback
from scene.model.video.clip import FrameTimes, SoundTrack, file_signature
from scene.tracking.live import LiveTracker
from scene.tracking.locator import Locator, PictureRequest
from scene.tracking.locators import LOCATORS
from tests.conftest import ROOT
from tests.support.desktop import eventually
from tests.support.media import read_frames, read_sound, solid, write_clip


@pytest.fixture
def own_kinds(monkeypatch):
    for family in (SceneObject, Anchor):
        monkeypatch.setattr(family, "kinds", dict(family.kinds))


def test_an_object_kind_is_a_class_and_a_loader(own_kinds, monkeypatch, studio, cli):
    class Bell(SceneObject):
        key = "bell"
        bell: File
        paint: Colour

    def load_bell(item, spec, _cache, _problems):
        track = SoundTrack(spec.bell, file_signature(spec.bell), 0, 1)
        sound = ItemSound(track, Playback(FrameTimes([0], 1, 1)), 1)
        return replace(item, visual=QuadVisual(colour_asset(spec.paint)), sound=sound)

    monkeypatch.setitem(LOADERS, Bell, load_bell)
    with av.open(str(studio.folder / "a.ogg"), "w") as container:
        stream = container.add_stream("libopus", 48_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(
            np.float32([np.sin(np.arange(48_000) / 9) / 2]), "flt", "mono"
        )
        frame.sample_rate = 48_000
        container.mux([*stream.encode(frame), *stream.encode(None)])
    path = studio.write([{"bell": "a.ogg", "paint": "lime"}])
    assert cli("render", path, "-o", "o.mp4").status == 0
    assert np.allclose(read_frames("o.mp4")[0][32, 48], (0, 255, 0), atol=4)
    assert read_sound("o.mp4").std() == pytest.approx(0.354, abs=0.03)
    assert cli("export", path, "--to", "xr-frame", "-o", "out").status == 0


class RedSpot(Locator):
    """Finds the reddest pixel, once it is let."""

    request = PictureRequest((24, 16), colour=True)
    holds_picture = False
    gate = threading.Event()

    def locate(self, picture, known):
        assert self.gate.wait(20)
        redness = picture[..., 0].astype(int) - picture[..., 1]
        x = (redness.max(axis=0).argmax() + 0.5) * 4
        pose = compose(((x - 48) / known.lens.focal[0], 0, -1))
        anchors = dict.fromkeys(self.setup.anchors, Located(pose))
        return Tracked(known.lens, anchors, 0, compose((x, 0, 0)), np.uint8(redness > 99).view)

    def locate_all(self, pictures, known):
        return list(map(self.locate, pictures, known))

    def follow(self, look_again):
        return self

    def close(self):
        pass


def spotted(column):
    picture = solid((85, 85, 85), (96, 64))
    picture[28:36, column : column + 4] = 255, 0, 60
    return picture


@pytest.fixture
def spot_scene(own_kinds, monkeypatch, studio):
    class SpotAnchor(Anchor):
        key = "spot"
        spot: str

    monkeypatch.setitem(LOCATORS, SpotAnchor, f"{__name__}:RedSpot")
    monkeypatch.setattr(RedSpot, "gate", threading.Event())
    footage = write_clip(studio.folder / "a.mp4", [spotted(20), spotted(60)])
    anchors = {"dot": {"spot": "red"}, "ground": {"plane": "floor", "still": True}}
    entry = {"plane": [0.1, 0.1], "color": "lime", "anchor": "dot"}
    return studio.write([entry], background=footage, anchors=anchors, camera=None)


def test_an_anchor_kind_is_a_class_and_a_locator(spot_scene, cli):
    RedSpot.gate.set()
    footage = TrackedFootage(load_project(spot_scene))
    lines = [json.loads(line)["anchors"] for line in footage.json_lines()]
    assert [line["dot"]["point"] for line in lines] == [[22, 32], [62, 32]]
    assert all("corners" in line["ground"] for line in lines)
    assert footage.frames[1].world_from_camera[0, 3] == 62 and footage.frames[1].people()[8, 15]
    assert cli("render", spot_scene, "-o", "o.mov", "--debug").status == 0
    assert np.allclose(read_frames("o.mov")[1][35, 59], (0, 255, 0), atol=70)


def test_a_slow_locator_does_not_hold_up_the_picture(spot_scene):
    locators = locators_of(load_project(spot_scene))
    with closing(LiveTracker(locators, lambda column, _: spotted(column)[2::4, 2::4])) as live:
        for column in (20, 60):
            live.submit(column)
            eventually(lambda: (newest := live.newest()) and newest[0] == column)  # noqa: B023
            assert list(live.newest()[1].anchors) == ["ground"]
        RedSpot.gate.set()
        eventually(
            lambda: (
                len(live.newest()[1].anchors) == 2
                and live.newest()[1].world_from_camera[0, 3] == 62
            )
        )


@pytest.fixture
def halfway(monkeypatch, studio):
    """Adds `when: halfway` as one row, and returns a red clip of 2 s whose trigger shows a square."""

    def wait(state, rule):
        left = max(rule.settings - state.elapsed[rule.clock], 0)
        return left if state.running[rule.clock] or not left else math.inf

    def middle(item, _trigger):
        return (item.delay + item.playback.first_end) / 2

    row = Condition(needs_clip=True, wait=wait, prepare=middle)
    monkeypatch.setitem(CONDITIONS, "halfway", row)
    clip = write_clip(studio.folder / "a.mp4", [solid((255, 0, 0))] * 20)
    triggers = [
        {"when": "halfway", "do": "switch", "target": "square"},
        {"when": "tap", "do": "restart"},
    ]
    square = {"name": "square", "plane": [0.5, 0.5], "color": "lime", "visible": False}
    return [{"video": clip, "alpha": "opaque", "loop": False, "triggers": triggers}, square]


def test_a_trigger_condition_is_one_row_and_fires_each_time_it_comes_to_hold(halfway, studio):
    is_green = {0.95: False, 1: True, 2.9: True, 3.95: True, 4: False, 1.5: True, 0: False}
    frames = studio.frames(halfway, is_green, taps=[{"time": 3, "object": "a"}])
    for frame, expected in zip(frames, is_green.values(), strict=True):
        assert np.allclose(frame[32, 48, :3], (0, 255, 0) if expected else (255, 0, 0), atol=4)


def test_a_new_condition_is_checked_offered_and_kept_by_the_editor(halfway, studio, cli):
    clip, square = halfway
    result = cli("check", studio.write([square | {"triggers": clip["triggers"]}]))
    assert result.status == 2 and "when: halfway needs a clip" in result.err
    clip["triggers"].append({"when": "found", "do": "play"})
    path = studio.write([clip | {"anchor": "m"}, square], anchors={"m": {"marker": 0}})
    project = load_project(path)
    assert conditions_for(project.items[0], project) == ["tap", "end", "halfway", "found", "lost"]
    assert conditions_for(project.items[1], project) == ["tap"]
    change, _ = arranging.moved(arranging.Layout(project, {}, {}), project.items[:1], None, None, 0)
    triggers = edited(project.document, change).data["objects"][0]["triggers"]
    assert [each["when"] for each in triggers] == ["halfway", "tap"]


@pytest.mark.parametrize(
    ("platform", "data"), [("web", "scene.json"), ("xr-frame", "components/scene/scene-data.js")]
)
def test_an_export_lists_a_condition_that_phones_lack(halfway, studio, cli, platform, data):
    result = cli("export", studio.write(halfway), "--to", platform, "-o", "out")
    assert result.status == 0
    assert "Not carried over: a: its triggers with when: halfway are left out" in result.err
    shipped = (studio.folder / "out" / data).read_text(encoding="utf-8")
    assert '"tap"' in shipped and "halfway" not in shipped


def test_no_two_commands_share_a_key_and_the_manual_names_each():
    manual = (ROOT / "docs" / "editor.md").read_text(encoding="utf-8")
    cells = " ".join(row.split("|")[1] for row in manual.splitlines() if row.startswith("|"))
    named = set(cells.replace(",", " ").replace(";", " ").split())
    assert {key for each in commands.COMMANDS for key in each.shortcuts} <= named
    keys = [(chord, each.needs_editor) for each in commands.COMMANDS for chord in each.keys.split()]
    assert len(keys) == len(set(keys))
