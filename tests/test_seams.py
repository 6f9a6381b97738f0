"""A new object, visual, post pass, anchor or trigger condition takes only what the architecture page says."""

import json
import math
import threading
from contextlib import closing
from dataclasses import replace

import av
import numpy as np
import pytest

from scene.app.frame.step import FrameStep
from scene.app.load.loader import load_project
from scene.app.load.objects import LOADERS
from scene.app.load.tracked_footage import TrackedFootage, locators_of
from scene.editor.edits import arranging
from scene.editor.panels.behaviour import conditions_for
from scene.export.bundle import Bundle
from scene.export.media_files import MediaFiles
from scene.media.paint.patterns import colour_asset
from scene.model.geometry.transforms import compose
from scene.model.item import ItemSound, QuadVisual, Visual
from scene.model.picking import ScreenCamera, pick
from scene.model.schema import Anchor, Scene, SceneObject
from scene.model.schema.fields import Colour, File
from scene.model.source.editing import edited
from scene.model.targets import Located, Tracked
from scene.model.timing.conditions import CONDITIONS, Condition
from scene.model.timing.playback import Playback
from scene.model.video.alpha_layout import Rect
from scene.model.video.clip import FrameTimes, SoundTrack, file_signature
from scene.render.drawer import Drawer
from scene.render.host import headless_host
from scene.render.post import chain
from scene.render.post.post_pass import PostPass
from scene.render.programs import attach_quad, blend_state, matrix_input, program, set_inputs
from scene.system.terminal.progress import silently
from scene.tracking.live import LiveTracker
from scene.tracking.locator import Locator, PictureRequest
from scene.tracking.locators import LOCATORS
from tests.support.desktop import eventually
from tests.support.media import read_frames, read_sound, solid, write_clip, write_picture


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


BACK, RED, LIME = (32, 64, 128), (255, 0, 0), (0, 255, 0)
RING_SHADERS = (
    """
    uniform mat4 u_world, u_view, u_projection;
    attribute vec3 a_position;
    varying vec2 v_place;
    void main() {
        v_place = a_position.xy;
        gl_Position = u_projection * u_view * u_world * vec4(a_position, 1.0);
    }""",
    """
#include "cover.glsl"
    uniform float u_opacity;
    varying vec2 v_place;
    void main() {
        gl_FragColor = vec4(0.0, 1.0, 0.0, u_opacity * step(abs(length(v_place) - 0.375), 0.125));
#ifdef BEHIND
        gl_FragColor.a *= uncovered();
#endif
    }""",
)


class RingDrawer(Drawer):
    """The third file of a new visual: its own, in render/drawers/."""

    def load(self, items):
        self.root.node().remove_all_children()
        self.root.set_attrib(blend_state("straight"))
        self.nodes = {each.number: attach_quad(self.root) for each in items}
        for each in items:
            node = self.nodes[each.number]
            node.set_shader(program(self.host, *RING_SHADERS, {"BEHIND": bool(each.mask)}))
            set_inputs(node, **self.masks.inputs(each.mask))

    def update(self, frame):
        for number, node in self.nodes.items():
            shape, opacity = frame.items.shapes[number], float(frame.items.opacities[number])
            if self.changed(number, (shape.tobytes(), opacity)):
                set_inputs(node, u_world=matrix_input(shape), u_opacity=opacity)

    def sort(self, frame, place_among_quads):
        for number, node in self.nodes.items():
            shape = frame.items.shapes[number]
            depth = -frame.view[2] @ shape[:, 3]
            node.set_bin("fixed", place_among_quads(depth, shape * (1, 1, 0, 1)))


@pytest.fixture
def ring_visual(own_kinds, monkeypatch):
    """Adds `ring: DIAMETER`, a green ring whose hole is half as wide."""

    # The first file is model/schema/objects.py.
    class RingObject(SceneObject):
        key = "ring"
        ring: float

        def measured(self, natural):
            return self.ring, self.ring, self.ring / 8

    # The second is app/load/objects.py.
    class RingVisual(Visual):
        drawer = f"{__name__}:RingDrawer"

        def is_hit(self, item, point, alpha_at):
            return 0.25 <= math.hypot(*point[:2]) <= 0.5

    monkeypatch.setitem(LOADERS, RingObject, lambda item, *_: replace(item, visual=RingVisual()))
    return RingVisual


def ring_radii(centre_x=48):
    """Each pixel's distance from a ring's centre, at 64 pixels to the metre."""
    rows, columns = np.indices((64, 96)) + 0.5
    return np.hypot(columns - centre_x, rows - 32) / 64


def test_a_new_visual_is_drawn_moved_and_faded(ring_visual, studio):
    keys = [
        {"time": 1, "position": [0, 0, 0], "opacity": 1},
        {"time": 2, "position": [0.25, 0, 0], "opacity": 0.5},
    ]
    frames = studio.frames([{"ring": 0.8, "keyframes": keys}], np.arange(21) / 10)
    for frame, centre, opacity in ((frames[0], 48, 1), (frames[20], 64, 0.5)):
        reach = np.abs(ring_radii(centre) - 0.3)
        assert np.allclose(
            frame[reach < 0.09, :3], np.average([LIME, BACK], 0, [opacity, 1 - opacity]), atol=1
        )
        assert (frame[reach > 0.11, :3] == BACK).all()


def test_a_new_visual_is_sorted_among_quads_that_stand_still(ring_visual, studio):
    """Unchanging quads are cached, and must not take the ring's place in the order with them."""
    keys = [{"time": 0, "position": [0, 0, 0.02]}, {"time": 4, "position": [0, 0, -0.02]}]
    objects = [{"ring": 0.8, "keyframes": keys}, {"plane": [2, 0.1], "color": "red"}]
    frames = studio.frames(objects, np.arange(40) / 10)
    assert [tuple(frames[at][32, 67, :3]) for at in (0, 19, 21, 39)] == [LIME, LIME, RED, RED]
    assert tuple(frames[39][13, 48, :3]) == LIME


def test_a_new_visual_can_have_depth(ring_visual, monkeypatch, studio):
    monkeypatch.setattr(ring_visual, "is_flat", False)
    monkeypatch.setattr(RingDrawer, "needs_depth", True)
    objects = [{"ring": 0.8}, {"box": [0.2, 0.2, 0.01], "position": [0.25, 0, 0.05]}]
    assert np.allclose(
        load_project(studio.write(objects)).items[0].shape.diagonal(), (0.8, 0.8, 0.1, 1)
    )
    frame = studio.draw(objects)
    assert tuple(frame[32, 29, :3]) == LIME and frame[32, 67, 0] > 100


def test_a_new_visual_is_framed_and_takes_taps_by_its_own_shape(ring_visual, studio):
    objects = [{"ring": 30}, {"plane": [1, 1], "color": "red", "position": [0, 0, -1]}]
    project = load_project(studio.write(objects, camera=None))
    with closing(FrameStep(headless_host(), project, project.size)) as step:
        rows = np.flatnonzero((step.picture_at(0)[:, 48, :3] == LIME).all(axis=1))
        assert 0 < rows.min() < 12 and 52 < rows.max() < 63
        eye = ScreenCamera(step.camera.view, step.camera.projection, Rect(0, 0, 96, 64))
        points = (48, rows.min() + 3), (48, 32), (48, 26), (26, 10)
        hits = [pick(project, step.scene_state, eye, at, lambda *_: 1) for at in points]
    assert hits == [0, 1, None, None]


@pytest.mark.parametrize("platform", ["web", "xr-frame"])
def test_an_export_lists_a_visual_that_has_no_hook(ring_visual, monkeypatch, studio, cli, platform):
    path = studio.write([{"name": "halo", "ring": 0.8}])
    lost = cli("export", path, "--to", platform, "-o", "lost")
    assert lost.status == 0 and "Not carried over: halo: a phone cannot draw" in lost.err
    assert not list(studio.folder.glob("lost/**/halo*"))

    monkeypatch.setattr(ring_visual, "exported", lambda *_: QuadVisual(colour_asset((0, 1, 0))))
    path = studio.write([{"name": "halo", "ring": 0.9}])
    carried = cli("export", path, "--to", platform, "-o", "carried")
    assert carried.status == 0 and "halo" not in carried.err
    (picture,) = studio.folder.glob("carried/assets/*")
    assert np.allclose(read_frames(picture)[0], LIME, atol=2)


def post_pass(monkeypatch, glsl, since):
    """Adds a pass in two files: its own, and the one with `POST_PASSES`. A key for it is the third."""
    source = "uniform sampler2D u_picture; uniform float u_time; varying vec2 v_UV;\n"
    source += f"void main() {{ vec4 c = texture2D(u_picture, v_UV); gl_FragColor = {glsl}; }}"

    class Pass(PostPass):
        fragment = source

        @staticmethod
        def is_needed(frame):
            return since <= frame.time < 9

        def update(self, frame):
            if self.changed("time", frame.time):
                set_inputs(self.root, u_time=float(frame.time))

    monkeypatch.setattr(chain, "POST_PASSES", [*chain.POST_PASSES, Pass])


@pytest.mark.parametrize("kind", [{"plane": [0.5, 0.5]}, {"box": [0.5, 0.5, 0.001]}])
def test_post_passes_change_the_content_in_order_and_not_the_backdrop(monkeypatch, studio, kind):
    post_pass(monkeypatch, "vec4(c.rgb / u_time, c.a)", since=2)
    post_pass(monkeypatch, "vec4(c.a - c.rgb, c.a)", since=4)
    photo = write_picture(studio.folder / "photo.png", solid(BACK, (96, 64)))
    entry = kind | {"color": "#c86400", "opacity": 0.5, "position": [0, 0.2, 0]}
    frames = studio.frames([entry], [0, 2, 3, 4, 9], background=photo)
    plain = 2.0 * frames[0][20, 48, :3] - BACK
    colours = plain, plain / 2, plain / 3, 255 - plain / 4, plain
    assert plain[0] > 100
    for frame, colour in zip(frames, colours, strict=True):
        assert np.allclose(frame[20, 48, :3], (colour + BACK) / 2, atol=2)
        assert (frame[40:, :, :3] == BACK).all()


def test_a_post_pass_costs_a_target_only_while_it_is_needed(monkeypatch, studio):
    post_pass(monkeypatch, "c", since=2)
    host, project = headless_host(), load_project(studio.write([{"box": [0.2, 0.2, 0.2]}]))
    before, targets = host.engine.get_num_windows(), []
    with closing(FrameStep(host, project, project.size)) as step:
        for time in (0, 2, 9):
            step.picture_at(time)
            targets.append(host.engine.get_num_windows() - before)
    assert targets == [1, 2, 1]


def test_an_export_lists_a_key_that_it_does_not_know(studio, tmp_path):
    class GrainyScene(Scene):
        grain: float = 0

    project = replace(load_project(studio.write([{"plane": [1, 1]}])), scene=GrainyScene(grain=1))
    assert Bundle(project, MediaFiles(tmp_path, silently)).left_out == [
        "grain has no effect on a phone"
    ]


def test_the_screen_layer_is_drawn_after_the_post_passes(monkeypatch, spot_scene, cli):
    RedSpot.gate.set()
    post_pass(monkeypatch, "vec4(0.0, 0.0, 0.0, 1.0)", since=0)
    assert cli("render", spot_scene, "-o", "plain.png").status == 0
    assert cli("render", spot_scene, "-o", "lines.png", "--debug").status == 0
    assert read_frames("plain.png")[0].max() == 0 and read_frames("lines.png")[0].max() == 255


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

    def middle(source):
        return (source.playback.delay + source.playback.first_end) / 2

    row = Condition(needs_end=True, wait=wait, prepare=middle)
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
    assert conditions_for(project.items[0], project) == [
        "tap",
        "start",
        "end",
        "reached",
        "halfway",
        "found",
        "lost",
    ]
    assert conditions_for(project.items[1], project) == ["tap", "start", "reached"]
    change, _ = arranging.moved(
        arranging.SceneSpaces(project, {}, {}), project.items[:1], None, None, 0
    )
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
