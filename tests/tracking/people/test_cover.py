"""`behind: people` and `alpha: person`, by the pixels that are drawn."""

import json

import cv2
import numpy as np
import pytest

from scene.tracking.people.cover.fingers import Fingers
from scene.tracking.people.cover.plate import CleanPlate
from tests.conftest import ROOT
from tests.support.media import read_frames, solid, write_clip, write_picture
from tests.support.people import hand, person, room
from tests.tracking.people.test_anchors import filmed

WALL = {"plane": [9, 9], "color": "lime", "behind": "people"}
CAMERA = {"camera": {"position": [0, 0, 0.5], "fov": 90}}
CARD = ROOT / "assets/card.jpg"
PLACE = np.s_[60:420, 180:450]


def is_green(picture):
    return np.abs(picture[..., :3].astype(int) - (0, 255, 0)).max(axis=2) < 90


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def with_card(picture):
    picture = picture.copy()
    picture[PLACE] = (
        cv2.resize(cv2.imread(str(CARD))[..., ::-1], (270, 360), interpolation=cv2.INTER_AREA) * 0.8
        + 20
    )
    return picture


def test_a_person_covers_the_shadows_of_only_the_casters_that_they_cover(models, studio):
    picture, mask, _ = person(room(), (260, 190))
    # The casters are behind the camera, and their shadows fill the picture.
    caster = {"plane": [9, 9], "position": [0, 0, 2], "anchor": "wall"}
    keys = filmed(studio, [picture]) | {"light": {"elevation": 90, "softness": 0}}
    keys["anchors"] = {"wall": {"plane": "wall", "still": True, "distance": 1}}
    drawn = studio.draw(
        [caster | {"shadow": 1, "behind": "people"}, caster | {"shadow": 0.5}], **keys
    )
    is_lit = drawn[..., :3].max(axis=2) > 8
    assert overlap(is_lit, mask) > 0.9
    assert np.median(drawn[mask, :3] / np.maximum(picture[mask], 1)) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("kind", ["quad", "child", "box", "effect"])
def test_a_person_covers_every_kind_of_object_with_a_soft_edge(models, studio, kind):
    picture, mask, _ = person(room(), (260, 190))
    entry = {
        "quad": WALL,
        "child": {"behind": "people", "children": [{"plane": [9, 9], "color": "lime"}]},
        "box": {"box": [9, 9, 0.01], "color": "lime", "behind": "people"},
        "effect": {
            "image": write_picture(studio.folder / "g.png", solid((0, 255, 0))),
            "width": 9,
            "behind": "people",
        },
    }[kind]
    if kind == "effect":
        (studio.folder / "e.js").write_text(EFFECT)
        entry["effect"] = "e.js"
    front = {"plane": [0.1, 0.1], "color": "blue", "position": [-0.1, 0, 0.05]}
    drawn = studio.draw(
        [entry, front],
        **filmed(studio, [picture]) | CAMERA,
    )
    is_blue = (drawn[..., :3] == (0, 0, 255)).all(axis=2)
    assert is_blue.sum() > 2500 and overlap(~is_green(drawn) & ~is_blue, mask & ~is_blue) > 0.95
    assert (
        2 <= ((drawn[140, :260, 0] > 8) & (drawn[140, :260, 1] > 170)).sum() <= 12 or kind == "box"
    )


EFFECT = """
wx.getXrFrameSystem().registerEffect("e", (scene) => scene.createEffect({
  name: "e", images: [{ key: "u_videoMap", default: "white" }], defaultRenderQueue: 2000,
  passes: [{ renderStates: { cullOn: false }, lightMode: "ForwardBase",
    useMaterialRenderStates: false, shaders: [0, 1] }],
  shaders: [`#version 100
    uniform highp mat4 u_world; uniform highp mat4 u_view; uniform highp mat4 u_projection; attribute vec3 a_position;
    void main() { gl_Position = u_projection * u_view * u_world * vec4(a_position, 1.0); }`, `#version 100
    precision mediump float; uniform sampler2D u_videoMap;
    void main() { gl_FragColor = texture2D(u_videoMap, vec2(0.5)); }`],
}));
"""


def test_the_mask_follows_a_crop_a_mirror_and_a_lens(models, studio):
    picture, mask, _ = person(room(), (260, 190))
    lens = {
        "image_size": [640, 480],
        "camera_matrix": [[500, 0, 320], [0, 500, 240], [0, 0, 1]],
        "distortion": [-0.25, 0, 0, 0, 0],
    }
    (studio.folder / "lens.json").write_text(json.dumps(lens))
    footage = filmed(studio, [picture], mirror=True) | {
        "size": (400, 480),
        "camera": {"calibration": "lens.json"},
    }
    drawn = studio.draw(
        [WALL | {"anchor": "w", "plane": [90, 90]}], anchors={"w": {"plane": "wall"}}, **footage
    )
    assert overlap(~is_green(drawn), mask[:, ::-1][:, 120:520]) > 0.95


@pytest.mark.slow
def test_a_moving_person_is_not_trailed_and_a_still_one_does_not_flicker(models, studio):
    noise = np.random.default_rng(0)
    people = [person(room(), (x, 190), 800)[:2] for x in range(200, 301, 20)]
    people += people[-1:] * 8
    pictures = [
        np.clip(each + noise.normal(0, 3, each.shape), 0, 255).astype(np.uint8)
        for each, _ in people
    ]
    frames = studio.frames([WALL], np.arange(14) / 10, **filmed(studio, pictures) | CAMERA)
    assert (
        min(overlap(~is_green(each), mask) for each, (_, mask) in zip(frames, people, strict=True))
        > 0.93
    )
    assert (is_green(frames[-1]) != is_green(frames[-2])).mean() < 0.001


def test_a_lone_hand_covers(models, studio):
    picture, mask, _ = hand(room(), (300, 400))
    drawn = studio.draw([WALL], **filmed(studio, [picture]) | CAMERA)
    assert overlap(~is_green(drawn)[:400], mask[:400]) > 0.8


@pytest.mark.slow
@pytest.mark.parametrize("mirror", [False, True])
def test_fingers_cover_a_print_with_no_model(no_models, studio, mirror):
    bare = with_card(room())
    held, mask, _ = hand(bare, (260, 440), 1000, 15)
    entry = {"plane": [1, 4 / 3], "color": "lime", "anchor": "card", "behind": "people"}
    frames = studio.frames(
        [entry],
        [0, 0.3],
        anchors={"card": {"image": CARD}},
        **filmed(studio, [bare, bare, held, held], mirror),
    )
    before, after = (
        ~is_green(each[:, ::-1] if mirror else each)[PLACE][3:-3, 3:-3] for each in frames
    )
    assert before.mean() < 0.002 and overlap(after, mask[PLACE][3:-3, 3:-3]) > 0.85


@pytest.mark.slow
def test_whoever_holds_a_print_does_not_cover_what_is_on_it(models, studio):
    picture = with_card(person(room(), (320, 20), 1100)[0])
    entry = {"plane": [1.9, 1.5], "color": "lime", "anchor": "card", "behind": "people"}
    drawn = studio.draw([entry], anchors={"card": {"image": CARD}}, **filmed(studio, [picture]))
    assert is_green(drawn)[40:430, 100:540].mean() > 0.99


def test_shadows_and_glare_are_no_fingers_and_wrong_artwork_turns_it_off():
    artwork, corners = (
        cv2.imread(str(CARD))[..., ::-1],
        np.array([(180, 60), (450, 60), (450, 420), (180, 420)], float),
    )
    lit = with_card(room()).astype(float)
    lit[250:, 200:280] *= 0.6
    lit[:200, 340:420] += (255 - lit[:200, 340:420]) * 0.4
    fingers, wrong = Fingers(artwork), Fingers(artwork[::-1, ::-1])
    for picture in (with_card(room()), lit.astype(np.uint8)):
        assert not fingers(picture, corners, (640, 480)).any() and fingers.fits
        assert not wrong(picture, corners, (640, 480)).any() and not wrong.fits


def test_the_background_adds_a_missed_arm_until_the_camera_moves():
    empty = cv2.resize(cv2.imread(str(CARD)), (320, 240), interpolation=cv2.INTER_AREA) // 2
    seen, rough, plate = empty.copy(), np.zeros((240, 320), np.uint8), CleanPlate((320, 240))
    seen[80:, 140:200], seen[100:112, 200:230], rough[80:, 140:200] = 230, 230, 255
    for _ in range(6):
        plate.refine(empty, 0 * rough)
    assert plate.refine(seen, rough)[103:109, 203:226].min() > 127
    assert not (plate.refine(np.roll(seen, 5, 0), rough) & ~rough).any()


def presenter(folder, turned=False):
    people = [person(room((320, 240)), (x, 95), 400)[:2] for x in range(120, 180, 10)]
    path = write_clip(
        folder / "p.mp4", [np.rot90(each, turned) for each, _ in people], rotation=-90 * turned
    )
    return path, [mask for _, mask in people]


@pytest.mark.slow
@pytest.mark.parametrize("turned", [False, True])
def test_a_cut_out_plays_and_is_made_once(models, cli, studio, turned):
    path, masks = presenter(studio.folder, turned)
    scene = studio.write(
        [{"video": path, "alpha": "person", "height": 1}], (320, 240), "lime", output={"fps": 10}
    )
    first, again = (cli("render", scene, "-o", f"{name}/%d.png") for name in "ab")
    assert "cutting out" in first.err and "cutting out" not in again.err
    for number, mask in enumerate(masks):
        assert (studio.folder / f"a/{number}.png").read_bytes() == (
            studio.folder / f"b/{number}.png"
        ).read_bytes()
        assert overlap(~is_green(read_frames(f"a/{number}.png")[0]), mask) > 0.92


@pytest.mark.slow
def test_a_cut_out_packs_and_exports(models, cli, studio):
    path, masks = presenter(studio.folder)
    assert cli("pack", path, "--from", "person", "-o", "o.mp4").status == 0
    assert (
        cli(
            "export",
            studio.write([{"video": path, "alpha": "person"}]),
            "--to",
            "xr-frame",
            "-o",
            "x",
        ).status
        == 0
    )
    for made in ("o.mp4", *studio.folder.glob("x/assets/*.mp4")):
        drawn = studio.fill(made, 0.3, size=(320, 240), background="lime")
        assert overlap(~is_green(drawn), masks[3]) > 0.92


def test_a_cut_out_of_nobody_is_refused(cli, studio, models):
    result = cli(
        "pack", write_picture(studio.folder / "a.png", room()), "--from", "person", "-o", "o.mp4"
    )
    assert result.status == 2 and "nobody was found" in result.err
