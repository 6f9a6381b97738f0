"""Shadows against rays that are traced here, and the side that solids are lit from."""

import cv2
import numpy as np
import pytest

import scene
from scene.app.load.loader import load_project
from tests.conftest import ROOT
from tests.support.gltf import Gltf, unlit
from tests.support.media import disc, packed, solid, write_clip, write_picture
from tests.support.models import write_model
from tests.support.shadows import SIZE, Table, assert_traced, crowd, darkness, on_it

RED = {"color": "red", "shadow": 0.5}
FIGURE = RED | {"plane": [0.5, 0.8], "position": [0.2, 0.4, 0.2]}
LYING = {"rotation": [-90, 0, 0]}


def hovering(x=0, height=0.6, side=0.6, **keys):
    return RED | LYING | {"plane": [side, side], "position": [x, height, 0]} | keys


def in_disc(x):
    return lambda u, v: disc_matte(u - x, v - 0.5)


def disc_matte(x, y):
    return np.hypot(x, y) < 0.25


def disc_clip(folder):
    """A disc at the left of a square, and then at its right."""
    v, u = (np.indices((128, 128)) + 0.5) / 128
    mattes = (255 * in_disc(x)(u, v) for x in (0.3, 0.7))
    frames = [packed(solid((255, 0, 0), (128, 128)), matte, "right") for matte in mattes]
    return {"video": write_clip(folder / "a.mp4", frames), "alpha": "right", "size": [1, 1]}


@pytest.mark.parametrize("seed", range(8))
def test_generated_scenes_are_as_traced(studio, seed):
    random = np.random.default_rng(seed)
    table = Table(("floor", "wall")[seed % 2], random.uniform(-180, 180), random.uniform(25, 50))
    entries = crowd(random, table)
    assert_traced(studio.draw(on_it(entries), **table.keys), table.traced(entries))


def test_one_that_runs_far_out_of_view_stays_sharp_and_off_another_anchors(studio):
    table, beam = Table(), RED | {"box": [300, 0.1, 0.2], "position": [0, 0.5, -0.3]}
    keys = table.keys | {"anchors": {name: {"plane": "floor"} for name in ("on", "other")}}
    figure = FIGURE | {"position": [0.2, 0.4, 1], "anchor": "other"}
    assert_traced(studio.draw([*on_it([beam]), figure], **keys), table.traced([beam, figure]))


def test_a_print_has_azimuth_0_at_its_bottom_edge(studio):
    table, entries = Table("wall", 0), [RED | {"plane": [0.5, 0.5], "position": [0, 0, 0.6]}]
    keys = table.keys | {"anchors": {"on": {"image": ROOT / "assets/card.jpg"}}}
    assert_traced(studio.draw(on_it(entries), **keys), table.traced(entries))


def test_a_clip_casts_its_current_matte(studio, every_upload):
    table, place = Table(), {"position": [0.3, 0.5, 0.3], "shadow": 0.5}
    pictures = studio.frames(on_it([disc_clip(studio.folder) | place]), [0, 0.1], **table.keys)
    for picture, x in zip(pictures, (0.3, 0.7), strict=True):
        assert_traced(picture, table.traced([place | {"plane": [1, 1], "matte": in_disc(x)}]))


def test_an_effect_casts_its_clips_own_matte(studio):
    table, place = Table(azimuth=-70), {"position": [-0.3, 1, 0], "shadow": 0.5} | LYING
    effect = {"effect": {"file": ROOT / "examples/ripple.js", "uniforms": {"u_ripple": 0}}}
    picture = studio.draw(on_it([disc_clip(studio.folder) | place | effect]), **table.keys)
    assert_traced(picture, table.traced([place | {"plane": [1, 1], "matte": in_disc(0.3)}]))


def test_a_crop_and_round_corners_shape_it(studio):
    alpha = np.repeat([[0, 0, 255, 255]], 32, axis=1).repeat(64, axis=0)
    image = write_picture(
        studio.folder / "a.png", np.dstack([solid((255, 0, 0), (128, 64)), alpha])
    )
    table, place = Table(), {"position": [0.3, 0.5, 0.3], "shadow": 0.5}
    entry = place | {"image": image, "crop": [0.25, 0, 0, 0], "size": [1, 1], "radius": 1}
    shape = {
        "plane": [1, 1],
        "matte": lambda u, v: (u > 1 / 3) & (np.hypot(u - 0.5, v - 0.5) < 0.5),
    }
    assert_traced(studio.draw(on_it([entry]), **table.keys), table.traced([place | shape]))


def test_text_casts_its_letters(studio):
    """Under a light at the eye's own angle, a copy on the surface shows where the shadow must be."""
    table, text = (
        Table(azimuth=90, elevation=45),
        {"text": "HO", "width": 1, "color": "red"} | LYING,
    )
    cast = darkness(
        studio.draw(on_it([text | {"position": [1.2, 1.2, 0], "shadow": 1}]), **table.keys)
    )
    copy = darkness(studio.draw(on_it([text | {"color": "black"}]), **table.keys))
    assert copy.sum() > 500 and np.nansum(np.abs(cast - copy)) < 0.2 * copy.sum()


@pytest.mark.parametrize("motion", ["node", "skin", "morph"])
def test_a_model_casts_its_pose(studio, motion):
    model = write_model(studio.folder / "a.glb", colour=(1, 0, 0, 1), motion=motion)
    table, place = Table(), {"position": [0, 0.5, 0.3], "scale": 2, "shadow": 0.5}
    picture = studio.draw(on_it([place | {"model": model}]), 0.5, **table.keys)
    square = {"plane": [0.25, 0.25], "position": [0.25, 0, 0]}
    assert_traced(picture, table.traced([place | {"children": [square]}]))


def test_a_models_layers_do_not_darken_twice_and_its_holes_let_light_through(studio):
    file = Gltf()
    holes = file.texture(np.dstack([solid((255, 0, 0), (64, 64)), disc((64, 64), edge=0.01)]))
    file.square(unlit(baseColorTexture=holes) | {"alphaMode": "MASK"}, 0.6)
    for z in (0.1, 0.15):
        sheer = unlit((1, 0, 0, 0.5)) | {"alphaMode": "BLEND"}
        file.square(sheer, 0.6, node={"translation": [0.3, 0, z]})
    table, place = Table(), {"position": [0.3, 0.9, 0.4], "shadow": 0.8} | LYING
    entry = place | {"model": file.write(studio.folder / "a.gltf")}
    parts = [
        {"plane": [0.6, 0.6], "matte": lambda u, v: np.hypot(u - 0.5, v - 0.5) < 0.35},
        *({"plane": [0.6, 0.6], "position": [0.3, 0, z], "opacity": 0.5} for z in (0.1, 0.15)),
    ]
    assert_traced(
        studio.draw(on_it([entry]), **table.keys), table.traced([place | {"children": parts}])
    )


def test_a_billboard_casts_as_it_is_turned_and_fades_with_its_group(studio):
    table = Table()
    x, y, z = table.eye
    facing = {
        "rotation": [-np.degrees(np.arctan2(y, np.hypot(x, z))), np.degrees(np.arctan2(x, z)), 0]
    }
    sign = RED | {"plane": [0.6, 0.4], "position": [0.3, 0.7, 0.2]}
    fading = {"keyframes": [{"time": 0, "opacity": 1}, {"time": 1, "opacity": 0}]}
    entries = on_it([fading | {"children": [sign | {"billboard": True}]}])
    half, gone = studio.frames(entries, [0.5, 1], **table.keys)
    assert_traced(half, table.traced([sign | facing]) / 2)
    assert (gone == 255).all()


def edge_width(table, found, x, z):
    """Returns the standard deviation in metres of the blur of an edge that runs along Z, near x."""
    points = table.points()
    near = (
        (np.abs(points[..., 2] - z) < 0.02) & (np.abs(points[..., 0] - x) < 0.25) & ~np.isnan(found)
    )
    share = found[near] / found[near].max()
    return np.mean(share * (1 - share)) * 0.5 * np.sqrt(np.pi)


def test_it_is_sharp_and_dark_at_contact_and_softer_and_lighter_with_height(studio):
    table = Table(azimuth=180, elevation=45, softness=0.5)
    found = darkness(
        studio.draw(on_it([RED | {"plane": [1, 1.4], "position": [0, 0.7, -0.6]}]), **table.keys)
    )
    low, high = (edge_width(table, found, -0.5, z) for z in (-0.54, 0.3))
    # The blur is 0.12 of the distance from the caster at softness 1.
    assert low < 0.015 and high == pytest.approx(0.5 * 0.12 * 0.9 * np.sqrt(2), rel=0.25)
    points = table.points()
    foot, head = (
        found[np.hypot(points[..., 0], points[..., 2] - z) < 0.03].mean() for z in (-0.54, 0.3)
    )
    assert foot > 0.48 and 0.35 < head < 0.45


def test_a_soft_edge_has_no_steps_and_keeps_its_shape_as_it_slides(studio):
    table = Table(azimuth=90, softness=0.6)
    keys = [{"time": time, "position": [0.9 + 0.1 * time, 1, 0]} for time in (0, 1)]
    times, points = np.linspace(0, 1, 9), table.points()
    pictures = studio.frames(on_it([hovering(side=1, keyframes=keys)]), times, **table.keys)
    row = (np.abs(points[..., 2]) < 0.05) & (np.abs(points[..., 0] + 0.4) < 0.3)
    places = np.concatenate([points[row, 0] - 0.1 * time for time in times])
    levels = np.concatenate([255 * darkness(each)[row] for each in pictures])
    smooth = np.polynomial.Polynomial.fit(places, levels, 14)
    assert np.ptp(levels) > 70 and np.abs(levels - smooth(places)).max() < 2


def test_it_keeps_its_blur_as_the_camera_draws_back(studio):
    """The map's texels double on the way."""
    widths = []
    for scale in np.geomspace(1, 2.2, 6):
        table = Table(azimuth=90, elevation=45, softness=0.5, scale=scale)
        found = darkness(studio.draw(on_it([hovering(1.2, 1.2, 1)]), **table.keys))
        widths.append(edge_width(table, found, -0.5, 0))
    assert np.ptp(widths) < 0.1 * np.mean(widths)


def test_soft_shadows_that_overlap_are_no_darker_than_the_darker(studio):
    table = Table(softness=0.5)
    entries = [FIGURE, hovering(0.4, 0.9, shadow=0.7), hovering(0.2, 0.5), hovering(0.3, 0.7)]
    together = darkness(studio.draw(on_it(entries), **table.keys))
    alone = [darkness(studio.draw(on_it([each]), **table.keys)) for each in entries]
    assert np.nanmax(together) == pytest.approx(np.nanmax(alone), abs=0.03)


def test_a_card_and_a_room_look_alike(studio):
    def drawn(scale):
        entries = [{"scale": scale, "children": [FIGURE, hovering(-0.4)]}]
        return studio.draw(on_it(entries), **Table(softness=0.4, scale=scale).keys).astype(int)

    difference = np.abs(drawn(0.03) - drawn(7))
    assert np.percentile(difference, 99.8) < 8


@pytest.mark.parametrize("lift", [0, 0.002])
@pytest.mark.parametrize("kind", ["plane", "effect", "with a box", "slab"])
def test_it_falls_on_what_lies_there_and_not_on_what_stands_or_hovers(studio, lift, kind):
    table, rug = Table(), {"plane": [3, 3], "color": "white", "position": [0, lift, 0]} | LYING
    if kind == "effect":
        frame = packed(solid((255, 255, 255), (32, 32)), np.full((32, 32), 255), "right")
        effect = {
            "file": ROOT / "examples/ripple.js",
            "uniforms": {"u_ripple": 0, "u_tint": [1, 1, 1]},
        }
        clip = {
            "video": write_clip(studio.folder / "a.mp4", [frame]),
            "alpha": "right",
            "effect": effect,
        }
        rug = clip | {"size": [3, 3], "position": rug["position"]} | LYING
    elif kind == "slab":
        white = Gltf()
        white.square(unlit(), 3)
        rug = {"model": white.write(studio.folder / "a.gltf"), "position": rug["position"]} | LYING
    green = {"color": "lime", "shadow": False}
    others = [FIGURE | green | {"plane": [0.2, 0.3], "position": [-0.1, 0.14, -0.1]}]
    others += [hovering(-0.2, 0.1, 0.15) | green]
    others += [green | {"box": [0.1, 0.1, 0.1], "position": [0, 0.05, 0.1]}] * (
        kind == "with a box"
    )
    shaded = studio.draw(on_it([*others, FIGURE, rug]), **table.keys)
    plain = studio.draw(on_it([*others, FIGURE | {"shadow": False}, rug]), **table.keys)
    assert_traced(shaded, table.traced([FIGURE]))
    is_green = (plain[..., :3] == (0, 255, 0)).all(axis=2)
    assert is_green.sum() > 150 and np.abs(shaded.astype(int) - plain)[is_green].max() <= 3


@pytest.mark.parametrize("button", [[1.2, 0.005, 0], [1.2, 0.01, 0], [0.5, 0.01, 0.5]])
def test_a_rug_takes_shadows_though_it_has_its_groups_and_a_caster_is_as_low(studio, button):
    table, rug = Table(), {"plane": [2, 2], "color": "white", "position": [0, 0.01, 0]} | LYING
    entries = [{"shadow": 0.5, "children": [rug, FIGURE, hovering(side=0.1, position=button)]}]
    picture = studio.draw(on_it(entries), **table.keys)
    picture[np.abs(table.points() - button).max(axis=2) < 0.1, :3] = 255, 0, 0
    assert_traced(picture, table.traced([FIGURE]))


@pytest.mark.parametrize("lift", [0, 0.0005, 0.02])
def test_a_caster_that_lies_flat_is_not_darkened_nor_is_its_label(studio, lift):
    label = hovering(0, lift + 0.001, 0.2, color="lime", shadow=False)
    picture = studio.draw(on_it([hovering(0, lift), label]), **Table().keys)
    middle = np.abs(Table().points()).max(axis=2) < 0.27
    assert (picture[middle, :2].astype(int).sum(axis=1) >= 254).all()


def assert_only_the_surface_is_shaded(draw, rug):
    """Sinks solids and pictures into a wall, which may have two rugs at the height `rug`.

    `draw` takes objects and the scene's keys, and returns a picture.
    """
    table, sides = Table("wall", 170, 35), (-0.75, 0.2) if rug is not None else ()
    casters = [
        RED | {"box": [0.5, 0.5, 0.7], "position": [-0.6, 0, 0]},
        RED | {"plane": [0.6, 0.9], "position": [0.1, 0.6, 0], "rotation": [80, 0, 0]},
        RED | {"plane": [0.5, 1.2], "position": [0.7, -0.1, 0.2], "rotation": [90, 0, 0]},
    ]
    others = [{"box": [0.15, 0.15, 0.3], "color": "red", "position": [-0.1, 0.2, -0.1]}]
    others += [{"plane": [0.3, 3], "color": "white", "position": [x, 0, rug]} for x in sides]
    shaded = draw(on_it([*casters, *others]), **table.keys)
    plain = draw(on_it([*(each | {"shadow": 0} for each in casters), *others]), **table.keys)
    is_red = (np.maximum(plain, shaded)[..., 1] < 30).astype("u1")
    for x in sides:  # A rug's shadows reach a little past its edge.
        is_red[np.abs(np.abs(table.points(rug)[..., 0] - x) - 0.175) < 0.025] = 0
    is_red = cv2.erode(is_red, np.ones((3, 3))) > 0
    expected = table.traced(casters)
    assert (expected[is_red] > 0).sum() > 1000
    assert np.abs(shaded.astype(int) - plain)[is_red].max() <= 2
    assert_traced(shaded, expected)


@pytest.mark.parametrize("rug", [None, 0, 0.015])
def test_what_dips_below_the_surface_is_not_darkened(studio, rug):
    assert_only_the_surface_is_shaded(studio.draw, rug)


def test_it_shows_on_a_rug_that_is_a_little_too_low(studio):
    table, rug = Table(), {"plane": [3, 3], "color": "white", "position": [0, -0.03, 0]} | LYING
    assert_traced(studio.draw(on_it([FIGURE, rug]), **table.keys), table.traced([FIGURE]))


def test_an_occluder_hides_it_and_takes_none_from_its_group(studio):
    table, block = Table(), {"box": [0.3, 0.1, 0.3], "position": [-0.1, 0.05, -0.1]}
    figure = {key: value for key, value in FIGURE.items() if key != "shadow"}
    hidden, seen = (
        studio.draw(on_it([{"shadow": 0.5, "children": [figure, block | keys]}]), **table.keys)
        for keys in ({"occluder": True}, {"color": "lime", "shadow": 0})
    )
    expected, is_block = table.traced([FIGURE]), (seen[..., 0] == 0) & (seen[..., 1] > 100)
    inside = cv2.erode(is_block.astype("u1"), np.ones((5, 5))) > 0
    assert (expected[inside] > 0).sum() > 100 and (hidden[inside] == 255).all()
    hidden[cv2.dilate(is_block.astype("u1"), np.ones((3, 3))) > 0, :3] = 255, 0, 0
    assert_traced(hidden, expected)


def test_on_a_transparent_background_it_is_alpha(studio):
    table = Table()
    picture = studio.draw(on_it([FIGURE]), **table.keys | {"background": "transparent"})
    alpha = picture[..., 3:] / 255
    assert_traced(picture[..., :3] * alpha + 255 * (1 - alpha), table.traced([FIGURE]))


def test_it_bends_with_the_lens_as_a_grey_patch_in_its_place_does(studio):
    storage = cv2.FileStorage(str(studio.folder / "lens.yml"), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", SIZE[0]), storage.write("image_height", SIZE[1])
    storage.write("camera_matrix", np.array([[200.0, 0, 120], [0, 200, 120], [0, 0, 1]]))
    storage.write("distortion_coefficients", np.array([[0.3, 0, 0, 0, 0]]))
    storage.release()
    keys = Table(azimuth=90, elevation=45).keys | {
        "background": write_picture(studio.folder / "a.png", solid((255, 255, 255), SIZE)),
        "camera": {"calibration": "lens.yml"},
        "anchors": {"on": {"plane": "floor", "tilt": 50}},
    }
    cast = darkness(studio.draw(on_it([hovering(0, 0.7)]), **keys))
    patch = darkness(studio.draw(on_it([hovering(-0.7, 0, color="grey", shadow=0)]), **keys))
    assert patch.sum() > 500 and np.nansum(np.abs(cast - patch)) < 0.08 * patch.sum()


@pytest.mark.parametrize(
    ("kind", "anchor", "rotation", "azimuth"),
    [
        ("floor", {"plane": "floor"}, 0, 40),
        ("wall", {"plane": "wall"}, 0, 140),
        ("wall", {"image": ROOT / "assets/card.jpg"}, 0, 140),
        ("wall", {"image": ROOT / "assets/card.jpg"}, 90, 140),
    ],
)
def test_the_default_azimuth_depends_only_on_the_kind_of_anchor(
    studio, kind, anchor, rotation, azimuth
):
    table = Table(kind, azimuth, 45)
    entries = [
        RED
        | {
            "plane": [0.6, 0.6],
            "position": (0.5 * table.normal).tolist(),
            "rotation": [rotation, 0, 0],
        }
    ]
    keys = table.keys | {"anchors": {"on": anchor}, "light": {"softness": 0}}
    assert_traced(studio.draw(on_it(entries), **keys), table.traced(entries))


@pytest.mark.parametrize("kind", ["floor", "wall"])
@pytest.mark.parametrize("azimuth", [-100, 20, 135])
def test_a_ball_is_brightest_toward_the_light(studio, kind, azimuth):
    table, file = Table(kind, azimuth, 60), Gltf()
    file.ball(
        {"pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.5, 0.5, 1], "metallicFactor": 0}}, 0.8
    )
    entries = on_it([{"model": file.write(studio.folder / "a.gltf")}])
    picture = studio.draw(entries, **table.keys | {"background": "black"})[..., 0]
    rays = table.points()[picture > 0] - table.eye
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    middles = -rays @ table.eye
    halves = np.sqrt(np.maximum(0.64 - table.eye @ table.eye + middles**2, 0))
    normals = (table.eye + rays * (middles - halves)[:, None]) / 0.8
    # A fit over the lit side finds the peak, which rounding would move among the brightest pixels.
    lit = (halves > 0.2) & (normals @ table.light > 0.2)
    levels = ((picture[picture > 0][lit] / 255 + 0.055) / 1.055) ** 2.4
    normal = np.linalg.lstsq(np.c_[normals[lit], np.ones(lit.sum())], levels)[0][:3]
    normal /= np.linalg.norm(normal)
    # The key light gives 0.62, and the room 0.12 from the side that is above once it is turned to the key.
    above = table.normal - table.light * (table.normal @ table.light)
    brightest = (0.62 + 0.12 * 0.717) * table.light + 0.12 * 0.697 * above / np.linalg.norm(above)
    assert normal @ brightest / np.linalg.norm(brightest) > np.cos(np.radians(2))


def test_a_frame_does_not_depend_on_those_before_it(studio):
    keys = [{"time": 0, "scale": 0.1}, {"time": 1, "scale": 2, "position": [0.5, 1, 0]}]
    entries = on_it([disc_clip(studio.folder) | {"shadow": 0.5, "keyframes": keys}, FIGURE])
    *_, reached = studio.frames(entries, [0, 1, 0.2, 0.5], **Table(softness=0.5).keys)
    with scene.load(studio.folder / "scene.yaml") as renderer:
        assert (renderer.frame(0.5) == reached).all()


def test_a_face_has_no_surface_and_says_so(studio):
    path = studio.write([FIGURE | {"anchor": "me"}], anchors={"me": {"face": "nose"}})
    project = load_project(path)
    assert not any(item.is_shadow for item in project.items)
    assert ["no surface" in str(each) for each in project.notices] == [True]


@pytest.mark.parametrize(
    "light", [{"elevation": 0}, {"softness": 2}, {"azimuth": "left"}, {"height": 1}]
)
def test_a_bad_light_is_refused_at_its_line(cli, studio, light):
    result = cli("check", studio.write([FIGURE], light=light))
    assert result.status == 2 and "scene.yaml:" in result.err and next(iter(light)) in result.err
