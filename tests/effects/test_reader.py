"""XR-Frame effects: how they are read, drawn and refused."""

import numpy as np
import pytest

from scene.app.load.loader import Loader, read_document
from tests.support import media
from tests.support.media import disc, gradient, over, solid, write_picture

BEHIND = (0x20, 0x40, 0x80)
VERTEX = """#version 100
attribute vec3 a_position;
attribute highp vec2 a_texCoord;
uniform mat4 u_view, u_projection, u_world;
varying highp vec2 v_UV;
void main() { v_UV = a_texCoord; gl_Position = u_projection * u_view * u_world * vec4(a_position, 1.0); }"""
FRAGMENT = """#version 100
precision mediump float;
uniform sampler2D u_clip;
varying highp vec2 v_UV;
void main() {
  vec3 colour = texture2D(u_clip, vec2(0.5 * v_UV.x, v_UV.y)).rgb;
  gl_FragData[0] = vec4(colour, texture2D(u_clip, vec2(0.5 + 0.5 * v_UV.x, v_UV.y)).r);
}"""


def assert_close(actual, expected):
    """As on a phone, chroma crosses the split, so the outer columns are left out."""
    media.assert_close(actual[:, 1:-1], expected[:, 1:-1])


def definition(
    name="mine", queue=2500, states="", fragment=FRAGMENT, shaders=None, images="", properties=""
):
    shaders = shaders or f"`{VERTEX}`, `{fragment}`"
    return f"""{{
  name: '{name}', images: [{{key: 'u_clip', default: 'black', macro: 'HAS_CLIP'}}, {images}],
  properties: [{properties}], defaultRenderQueue: {queue},
  passes: [{{lightMode: 'ForwardBase', shaders: [0, 1], renderStates: {{blendOn: true, {states}}}}}],
  shaders: [{shaders}],
}}"""


def plain(**keys):
    return f"scene.createEffect({definition(**keys)})"


def line_of(source, words):
    return source[: source.index(words)].count("\n") + 1


STRAIGHT = "blendSrc: xr.EBlendFactor.SRC_ALPHA, blendDst: 5,"
FORMS = {
    "unused.js": plain(properties="{key: 'u_turn', type: 6, default: makeMatrix()}"),
    "own-names.js": plain(
        fragment=FRAGMENT.replace(
            "void main", "uniform float u_highlight, u_turn;\nvoid main"
        ).replace("(colour,", "(colour * u_turn / 3.14159 + u_highlight,"),
        properties="{key: 'u_turn', type: 0, default: [Math.PI]}",
    ),
    "bare.js": plain(states=STRAIGHT),
    "registered.js": f"const xr = wx.getXrFrameSystem();\nxr.registerEffect('x', s => s.createEffect({definition()}));",
    "constants.js": f"const vs = /* glsl */`{VERTEX}`;\nconst fs = `{FRAGMENT}`;\n"
    f"const options = {definition(shaders='vs, fs')};\nexport default s => s.createEffect(options)",
    "typed.ts": f"import X from 'XrFrame';\nconst f = (s: X.Scene): any => s.createEffect({definition()} as any);",
    "imported.js": f"import fs from './fragment';\nconst {{ vs }} = require('./vertex.js');\n{plain(shaders='vs, fs')}",
    "特效 CRLF.JS": "\ufeff// 透明视频\r\n" + plain().replace("\n", "\r\n"),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_draws_the_formula(studio, user, name):
    (studio.folder / "fragment.js").write_text(f"export default `{FRAGMENT}`")
    (studio.folder / "vertex.js").write_text(f"module.exports = {{vs: `{VERTEX}`}}")
    assert_close(studio.draw([user(FORMS[name], name)]), over(gradient(), disc(), BEHIND))


@pytest.mark.slow
def test_a_scene_picks_an_effect_and_sets_its_uniforms_and_textures(studio, user, cli):
    fragment = """precision mediump float; uniform vec3 u_tint; uniform float u_gain; varying vec2 v_UV;
#ifdef HAS_EXTRA
uniform sampler2D u_extra;
#endif
void main() { gl_FragColor = vec4(0.0);
#ifdef HAS_EXTRA
gl_FragColor = vec4(texture2D(u_extra, v_UV).rgb * u_tint * u_gain, 1.0);
#endif
}"""
    properties = (
        "{key: 'u_tint', type: 2, default: [1, 1, 1]}, {key: 'u_gain', type: 0, default: [0.5]}"
    )
    second = plain(
        name="b",
        fragment=fragment,
        images="{key: 'u_extra', macro: 'HAS_EXTRA'}",
        properties=properties,
    )
    source = f"{plain(name='a')};\n{second}"
    assert "it defines a, b" in cli("check", studio.write([user(source)])).err
    extra = write_picture(studio.folder / "extra.png", gradient())
    entry = user(source, uniforms={"u_tint": [1, 0, 2]}, textures={"u_extra": extra})
    entry["effect"]["name"] = "b"
    assert_close(studio.draw([entry]), gradient() * (0.5, 0, 1))


def test_opacity_and_blend_states_apply(studio, user):
    assert_close(
        studio.draw([user(plain()) | {"opacity": 0.5}]), over(gradient(), disc() / 2, BEHIND)
    )
    added = np.minimum(gradient() * disc()[..., None] / 255 + BEHIND, 255)
    assert_close(studio.draw([user(plain(states="blendDst: 1"))]), added)
    assert_close(studio.draw([user(plain(states="blendSrcRGB: 4, blendDstRGB: 1"))]), added)


def test_a_far_card_does_not_bring_an_effect_in_front_of_a_near_one(studio, user):
    red = write_picture(studio.folder / "red.png", solid((255, 0, 0)))
    near = {"image": red, "width": 0.2, "position": [0, 0, 0.1]}
    far = {"image": red, "width": 0.1, "position": [1.5, 0, -1]}
    picture = studio.draw([user(plain(states="depthWrite: false")), near, far])
    assert tuple(picture[32, 48, :3]) == (255, 0, 0)


@pytest.mark.slow
def test_many_effects_are_drawn_far_to_near(studio, user):
    fragment = "uniform lowp vec3 u_tint; void main() { gl_FragColor = vec4(u_tint, 1.0); }"
    source = plain(fragment=fragment, states="depthWrite: false")
    far = user(source, uniforms={"u_tint": [1, 0, 0]})
    layers = [far | {"position": [0, 0, -n / 1000]} for n in range(1, 140)]
    picture = studio.draw([user(source, uniforms={"u_tint": [0, 1, 0]}), *layers])
    assert tuple(picture[32, 48, :3]) == (0, 255, 0)


def test_the_default_states_cull_the_back(studio, user):
    assert_close(studio.draw([user(plain()) | {"rotation": [0, 180, 0]}]), solid(BEHIND, (96, 64)))
    turned = user(plain(states="cullOn: false")) | {"rotation": [0, 180, 0]}
    assert_close(studio.draw([turned]), over(gradient(), disc(), BEHIND)[:, ::-1])


@pytest.mark.parametrize(("queue", "corner"), [(2000, BEHIND), (2500, (255, 0, 0))])
def test_the_opaque_queue_cuts_holes_as_on_a_phone(studio, user, queue, corner):
    wall = {
        "image": write_picture(studio.folder / "red.png", solid((255, 0, 0))),
        "width": 9,
        "position": [0, 0, -0.2],
    }
    assert tuple(studio.draw([wall, user(plain(queue=queue))])[2, 2, :3]) == corner


GUARDED = FRAGMENT.replace(
    "uniform sampler2D u_clip;", "#ifdef HAS_CLIP\nuniform sampler2D u_clip;\n#endif"
)


@pytest.mark.parametrize(
    ("source", "place", "cure"),
    [
        (plain(queue=2000), "defaultRenderQueue", "2500"),
        (plain(fragment=GUARDED), "vec3 colour", "without the #ifdef"),
        (
            plain(fragment=FRAGMENT.replace("(colour,", "(pow(colour, vec3(2.2)),")),
            "pow(",
            "remove the pow",
        ),
        (plain(fragment="\n" + FRAGMENT), "#version 100\nprecision", "remove what comes before"),
    ],
    ids=["holes", "macro", "gamma", "version"],
)
def test_check_names_the_known_faults(studio, user, cli, source, place, cure):
    assert "effect.js" not in cli("check", studio.write([user(plain())])).err
    result = cli("check", studio.write([user(source)]))
    assert (
        result.status == 0
        and f"effect.js:{line_of(source, place)}:" in result.err
        and cure in result.err
    )


@pytest.mark.parametrize(
    ("source", "place", "words"),
    [
        (
            plain(fragment=FRAGMENT.replace("vec4(colour", "vec4(color")),
            "vec4(color",
            "does not compile",
        ),
        (
            plain().replace("v_UV = a_texCoord", "v_UV = a_texCoord.q"),
            "a_texCoord.q",
            "does not compile",
        ),
        (plain(fragment="\n@fragment fn main() {}"), "@fragment", "WGSL"),
        (plain(shaders="\nmakeShader(), ''"), "makeShader", "computed"),
        (
            plain(
                fragment="\nuniform vec3 u_mainLightDir;\nvoid main() { gl_FragColor = u_mainLightDir.xyzz; }"
            ),
            "uniform vec3",
            "built-in",
        ),
        (
            f"const more = {{}};\nmore.cullOn = false;\n{plain(states='cullOn: more.cullOn')}",
            "cullOn: more",
            "computed",
        ),
    ],
    ids=["fragment", "vertex", "wgsl", "computed", "built-in", "altered"],
)
def test_a_refusal_points_at_the_users_line(studio, user, cli, source, place, words):
    result = cli("render", studio.write([user(source)]), "-o", "out.png")
    assert result.status == 2 and f"effect.js:{line_of(source, place)}:" in result.err, result.err
    assert words in result.err and not (studio.folder / "out.png").exists()


def test_a_change_to_an_imported_shader_is_read_again(studio, user):
    shader = studio.folder / "fragment.js"
    path, loader = (
        studio.write([user(f"import fs from './fragment';\n{plain(shaders=f'`{VERTEX}`, fs')}")]),
        Loader(),
    )
    for text in (FRAGMENT, FRAGMENT + "// changed"):
        shader.write_text(f"export default `{text}`")
        project = loader.load(read_document(path))
        assert (
            project.items[0].effect.passes[0].fragment.text == text and shader in project.inputs()
        )


def test_an_effect_without_a_file_names_the_missing_key(studio, user, cli):
    entry = user(plain()) | {"effect": {"name": "mine"}}
    assert "file: is missing" in cli("check", studio.write([entry])).err
