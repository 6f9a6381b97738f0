"""What real exporters write, drawn and checked against values worked out here."""

import DracoPy
import numpy as np
import pytest

from tests.support.gltf import CORNER_UVS, Gltf, encoded, pbr, swapped_primaries, unlit
from tests.support.models import SQUARE

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
SHARP = {"magFilter": 9728}
NO_SHEEN = {"extensions": {"KHR_materials_specular": {"specularFactor": 0}}}


@pytest.fixture
def draw(studio):
    """A metre is 100 pixels, and the origin is at (50, 50)."""

    def picture(file, time=0, **keys):
        entry = {"model": file.write(studio.folder / "m.gltf")}
        keys = {"size": (100, 100), "background": "black"} | keys
        return studio.draw([entry], time, **keys)[..., :3].astype(int)

    return picture


def span(picture, row=50):
    lit = np.flatnonzero(picture[row].max(axis=1) > 60)
    return lit[0], lit[-1] + 1


def matt(normal):
    """The level of a white surface with no sheen."""
    x, y, z = normal
    return encoded(0.42 + 0.12 * y + 0.62 * max(0.358 * x + 0.717 * y + 0.598 * z, 0))


@pytest.mark.parametrize(
    ("weights", "shift"),
    [
        ([0.75, 0.75, 0, 0], 1),
        ([0, 0.1, 0, 0.3], 5),
        ([0.2] * 8, 7),
        ([0] * 7 + [1], 14),
        ([0] * 4, 0),
    ],
)
def test_weights_are_divided_by_their_sum_over_every_set(draw, weights, shift):
    file = Gltf()
    file.skinned_square(unlit(), weights, [0.02 * n for n in range(8)])
    assert span(draw(file)) == (25 + shift, 75 + shift)


def test_each_texture_reads_its_own_uv_set_and_transform(draw):
    file = Gltf("KHR_texture_transform")
    strip = file.texture([[RED, GREEN, BLUE, (0, 0, 0)]], sampler=SHARP)
    # A quarter turn takes (0.375, 0.1) to (0.1, -0.375), and the offset takes that to the blue.
    move = {"texCoord": 1, "rotation": np.pi / 2, "offset": [0.5, 0]}
    material = pbr(baseColorTexture=strip | {"extensions": {"KHR_texture_transform": move}})
    material |= {"emissiveTexture": strip | {"texCoord": 1}, "emissiveFactor": [0.25] * 3}
    material["extensions"] = NO_SHEEN["extensions"] | {
        "KHR_materials_emissive_strength": {"emissiveStrength": 2}
    }
    file.square(material, TEXCOORD_0=[[0.1, 0]] * 4, TEXCOORD_1=[[0.375, 0.1]] * 4)
    assert draw(file)[50, 50] == pytest.approx([0, encoded(0.5), matt((0, 0, 1))], abs=1.5)


@pytest.mark.parametrize(("wrap", "colour"), [(10497, RED), (33071, BLUE), (33648, GREEN)])
def test_a_sampler_repeats_clamps_or_mirrors(draw, wrap, colour):
    file = Gltf("EXT_texture_webp")
    sampler = SHARP | {"wrapS": wrap}
    strip = file.texture([[RED, RED, GREEN, BLUE]], "WEBP", sampler, lossless=True)
    file.square(unlit(baseColorTexture=strip), TEXCOORD_0=[[1.375, 0]] * 4)
    assert tuple(draw(file)[50, 50]) == colour


@pytest.mark.parametrize("is_mirrored", [False, True])
@pytest.mark.parametrize("normals", [[[0, 0, 1]] * 4, None])
def test_a_normal_map_has_green_up_and_red_along_u(draw, normals, is_mirrored):
    file = Gltf()
    bumps = file.texture([[np.rint(127.5 + 127.5 * np.array([0.48, 0.6, 0.64]))]])
    uvs = np.multiply(CORNER_UVS, [-1 if is_mirrored else 1, 1])
    file.square(pbr() | NO_SHEEN | {"normalTexture": bumps}, NORMAL=normals, TEXCOORD_0=uvs)
    expected = matt((-0.48 if is_mirrored else 0.48, 0.6, 0.64))
    assert draw(file)[50, 50] == pytest.approx([min(expected, 255)] * 3, abs=1.5)


def test_colour_textures_obey_their_profile_and_data_does_not(draw):
    file = Gltf()
    texture = file.texture([[RED]], icc_profile=swapped_primaries())
    # Had the profile been applied to the occlusion, its red channel would put out the light.
    file.square(pbr(baseColorTexture=texture) | NO_SHEEN | {"occlusionTexture": texture})
    assert draw(file)[50, 50] == pytest.approx([0, matt((0, 0, 1)), 0], abs=3)


def test_the_back_of_a_two_sided_face_is_lit_as_a_front_and_a_mirror_keeps_the_front(draw):
    for node, is_two_sided in (({"rotation": [0, 1, 0, 0]}, True), ({"scale": [-1, 1, 1]}, False)):
        file = Gltf()
        file.square(pbr() | NO_SHEEN | {"doubleSided": is_two_sided}, node=node)
        assert draw(file)[50, 50] == pytest.approx([matt((0, 0, 1))] * 3, abs=1.5)


def test_metal_mirrors_the_room_in_its_own_colour(draw):
    file = Gltf()
    file.ball(pbr((1, 0.75, 0.3, 1), metallic=1, roughness=0.2), radius=0.25)
    picture = draw(file)
    red, green, blue = picture[50, 50]
    assert red > 180 and picture[68, 50, 0] < red - 40 and picture.max() == 255
    linear = ((np.array([red, green, blue]) / 255 + 0.055) / 1.055) ** 2.4
    assert linear / linear[0] == pytest.approx([1, 0.75, 0.3], abs=0.02)


def test_specular_glossiness_keeps_its_paint_and_finds_its_metal(draw):
    def glossy(**keys):
        return {"extensions": {"KHR_materials_pbrSpecularGlossiness": keys}}

    painted = Gltf("KHR_materials_pbrSpecularGlossiness")
    painted.square(glossy(diffuseTexture=painted.texture([[RED]])))
    red, green, blue = draw(painted)[50, 50]
    assert red > 215 and green == blue < 55
    # Gold beside green plastic, in each workflow.
    gold, plastic = (255, 200, 90), (30, 180, 60)
    old, new = Gltf(), Gltf()
    shine = old.texture([[(*gold, 204), (56, 56, 56, 102)]], sampler=SHARP)
    paint = old.texture([[(0, 0, 0), plastic]], sampler=SHARP)
    old.square(glossy(diffuseTexture=paint, specularGlossinessTexture=shine))
    maps = {
        "baseColorTexture": new.texture([[gold, plastic]], sampler=SHARP),
        "metallicRoughnessTexture": new.texture([[(0, 51, 255), (0, 153, 0)]], sampler=SHARP),
    }
    new.square(pbr(metallic=1, **maps))
    assert np.abs(draw(old) - draw(new)).max() <= 2


def test_instances_are_placed_inside_their_node(draw):
    file = Gltf("EXT_mesh_gpu_instancing")
    attributes = {
        "TRANSLATION": file.accessor([[-0.3, 0, 0], [0.2, 0, 0]]),
        "SCALE": file.accessor([[1, 1, 1], [2, 2, 2]]),
    }
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    file.square(unlit(), 0.1, node={"translation": [0.1, 0, 0], "extensions": instancing})
    assert np.flatnonzero(draw(file)[50, :, 0] > 60).tolist() == [*range(25, 35), *range(70, 90)]


def test_draco_and_quantised_attributes(draw):
    file = Gltf("KHR_draco_mesh_compression", "KHR_mesh_quantization")
    colours = np.array([[0, 128, 255, 255]] * 4, "u1")
    extra = {7: colours, 9: np.array(SQUARE * 8 + 1, "u2")}
    packed = DracoPy.encode(SQUARE, np.array([[0, 3, 2], [0, 2, 1]]), generic_attributes=extra)
    columns = {
        "POSITION": file.accessor(np.zeros((4, 3)), "u2"),
        "COLOR_0": file.accessor(0 * colours, "u1", normalized=True),
    }
    mesh = file.mesh(unlit(), [0] * 6, **columns)
    draco = {"bufferView": file.view(packed), "attributes": {"POSITION": 9, "COLOR_0": 7}}
    file.data["meshes"][0]["primitives"][0]["extensions"] = {"KHR_draco_mesh_compression": draco}
    file.add("nodes", {"mesh": mesh, "scale": [0.2] * 3, "translation": [-0.2, -0.2, -0.2]})
    picture = draw(file)
    assert span(picture) == (30, 70)
    assert picture[50, 50] == pytest.approx(encoded([0, 128 / 255, 1]), abs=1)


def test_morph_targets_turn_normals(draw):
    file = Gltf()
    node = file.square(pbr() | NO_SHEEN, targets=[{"NORMAL": [[0, -2, 0]] * 4}])
    file.animate(node, "weights", [0, 1], [0, 1])
    assert draw(file, 0.5)[50, 50, 0] == pytest.approx(matt((0, -(0.5**0.5), 0.5**0.5)), abs=1.5)


def test_see_through_parts_are_drawn_from_back_to_front(draw):
    file = Gltf()
    for colour, z in (((1, 0, 0, 0.5), 0.1), ((0, 1, 0, 0.5), 0)):
        file.square(unlit(colour) | {"alphaMode": "BLEND"}, node={"translation": [0, 0, z]})
    assert draw(file)[50, 50] == pytest.approx([127.5, 64, 0], abs=1.5)


@pytest.mark.parametrize("motion", ["node", "skin", "morph", "swing"])
def test_the_default_camera_frames_the_whole_animation(studio, motion):
    file = Gltf()
    # The far point is a brief one, between the moments of any even sampling.
    times, rises = [0, 1.0, 1.01, 1.02, 2], np.array([0, 0, 1, 0, 0])
    if motion == "morph":
        node = file.square(unlit(), targets=[{"POSITION": [[0, 3, 0]] * 4}])
        file.animate(node, "weights", times, rises)
    elif motion == "swing":
        arm = file.add("nodes", {"children": [file.ball(unlit(), node={"translation": [2, 0, 0]})]})
        file.animate(arm, "rotation", [0, 2], [[0, 0, 0, 1], [0, 0, 0.999, 0.045]])
    else:
        is_node = motion == "node"
        node = (
            file.square(unlit()) if is_node else file.skinned_square(unlit(), [1, 0, 0, 0], [0])[0]
        )
        file.animate(node, "translation", times, np.outer(rises, [0, 3, 0]))
    entry = {"model": file.write(studio.folder / "m.gltf")}
    for picture in studio.frames([entry], [0, 1.01, 1.9], camera=None, background="black"):
        inside = picture[1:-1, 1:-1, 0].sum()
        assert inside > 20 * 255 and inside == picture[..., 0].sum()


def test_width_is_that_of_the_model_at_rest(studio):
    file = Gltf()
    file.animate(file.square(unlit()), "translation", [0, 1], [[0, 0, 0], [3, 0, 0]])
    entry = {"model": file.write(studio.folder / "m.gltf"), "width": 0.2}
    assert span(studio.draw([entry], size=(100, 100), background="black")[..., :3]) == (40, 60)


@pytest.mark.parametrize("fault", ["KHR_texture_basisu", "ACME_fur", "image 0", "Draco", "meshopt"])
def test_what_cannot_be_drawn_is_refused_by_name(studio, cli, fault):
    file = Gltf(*[fault] * ("_" in fault))
    file.square(unlit(baseColorTexture=file.texture([[RED]])))
    junk = file.view(b"\xa0 not what it says")
    if fault == "image 0":
        file.data["images"][0]["bufferView"] = junk
    elif fault == "Draco":
        draco = {"KHR_draco_mesh_compression": {"bufferView": junk, "attributes": {"POSITION": 0}}}
        file.data["meshes"][0]["primitives"][0]["extensions"] = draco
    elif fault == "meshopt":
        packed = file.data["bufferViews"][junk] | {"count": 4, "byteStride": 12}
        extension = {"EXT_meshopt_compression": packed | {"mode": "ATTRIBUTES"}}
        file.data["bufferViews"][1]["extensions"] = extension
    result = cli("check", studio.write([{"model": file.write(studio.folder / "m.gltf")}]))
    assert result.status == 2 and fault in result.err
