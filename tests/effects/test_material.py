"""What a file sets on its effect's material is obeyed."""

import numpy as np
import pytest

from tests.effects.test_reader import BEHIND, FRAGMENT, assert_close, line_of, plain
from tests.support.media import disc, gradient, over, solid

EFFECT = plain(states="blendOn: false")
MADE = f"const effect = {EFFECT};\nconst m = scene.createMaterial(effect);\n"
BLENDED = over(gradient(), disc(), BEHIND)
BLENDING = {
    "a variable": f"{MADE} m.alphaMode = 'BLEND';",
    "a state": f"{MADE} m.setRenderState('blendOn', true);",
    "states": f"const states = {{blendOn: true}}; {MADE} m.setRenderStates(states);",
    "the last setting": f"{MADE} m.alphaMode = 'MASK'; m.alphaMode = `BLEND`;",
    "a constant condition": f"const clear = true; {MADE} if (clear) m.alphaMode = 'BLEND'; else m.alphaMode = '';",
    "a helper": f"function clear(it) {{ it.alphaMode = 'BLEND'; }} {MADE} clear(m);",
    "an asset": f"""function make(scene) {{ return {EFFECT}; }}
        xr.registerEffect('x', make);
        const other = scene.createMaterial(scene.assets.getAsset('effect', 'standard'));
        const m = scene.createMaterial(scene.assets.getAsset('effect', 'x'), {{u_clip: texture}});
        m.alphaMode = 'BLEND'; other.alphaMode = 'OPAQUE';""",
    "methods": f"""Component({{methods: {{
        make() {{ return {EFFECT}; }},
        handleReady() {{ this.m = this.scene.createMaterial(this.make()); this.dress(); }},
        dress() {{ if (this.m) {{ this.m.alphaMode = 'BLEND'; }} }},
        handleTap() {{ this.m.alphaMode = 'OPAQUE'; }},
    }}}})""",
    "a reused variable": f"""let m = scene.createMaterial({EFFECT}); m.alphaMode = 'BLEND';
        m = scene.createMaterial(other); m.alphaMode = 'OPAQUE';""",
}
OPAQUE = {
    "opaque": f"scene.createMaterial({plain()}).alphaMode = 'OPAQUE';",
    "a pass that keeps its own": MADE.replace(
        "lightMode", "useMaterialRenderStates: false, lightMode"
    )
    + "m.alphaMode = 'BLEND';",
    "another scope": f"function a() {{ {MADE} }} function b() {{ const m = f(); m.alphaMode = 'BLEND'; }}",
    "a timer": f"{MADE} setTimeout(() => {{ m.alphaMode = 'BLEND'; }}, 900);",
}


@pytest.mark.parametrize("suffix", ["js", "ts"])
@pytest.mark.parametrize("name", BLENDING)
def test_the_material_turns_blending_on(studio, user, name, suffix):
    assert_close(studio.draw([user(BLENDING[name], f"effect.{suffix}")]), BLENDED)


@pytest.mark.parametrize("name", OPAQUE)
def test_blending_is_off(studio, user, name):
    assert_close(studio.draw([user(OPAQUE[name])]), gradient())


def test_factors_culling_and_the_queue(studio, user, cli):
    added = np.minimum(gradient() * disc()[..., None] / 255 + BEHIND, 255)
    source = f"{MADE} m.alphaMode = 'BLEND'; m.setRenderState('blendDstRGB', xr.EBlendFactor.ONE);"
    assert_close(studio.draw([user(source)]), added)
    turned = user(f"{MADE} m.setRenderState('cullOn', false);") | {"rotation": [0, 180, 0]}
    assert_close(studio.draw([turned]), gradient()[:, ::-1])
    source = f"{MADE} m.alphaMode = 'BLEND';\nm.renderQueue = 2000;"
    said = cli("check", studio.write([user(source)])).err
    assert f"effect.js:{line_of(source, 'm.renderQueue')}: queue 2000" in said


@pytest.mark.slow
def test_a_mask_macros_and_uniforms(studio, user):
    fragment = """precision mediump float; uniform float u_alphaCutoff, u_gain; uniform vec3 u_tint;
varying vec2 v_UV;
void main() {
#if defined(WX_USE_ALPHA_CUTOFF) && LEVEL == 2
  if (v_UV.x < u_alphaCutoff) discard;
#endif
  gl_FragColor = vec4(u_tint * u_gain, 0.5);
}"""
    properties = ", ".join(f"{{key: '{key}'}}" for key in ("u_alphaCutoff", "u_gain", "u_tint"))
    source = f"""const m = scene.createMaterial({plain(fragment=fragment, properties=properties)}, {{u_gain: 0.4}});
m.alphaMode = 'MASK'; m.alphaCutOff = 0.25; m.setMacro('LEVEL', 2);
m.setVector('u_tint', xr.Vector3.createFromNumber(1, 0.5, 0));"""
    expected = solid((102, 51, 0), (96, 64))
    expected[:, :24] = BEHIND
    assert_close(studio.draw([user(source)]), expected)
    assert tuple(studio.draw([user(source, uniforms={"u_gain": 0.8})])[9, 50, :3]) == (204, 102, 0)


@pytest.mark.parametrize("setting", ["if (wanted()) m.alphaMode = 'BLEND';", "m.alphaMode = f();"])
def test_a_setting_that_is_not_constant_is_named(studio, user, cli, setting):
    result = cli("check", studio.write([user(source := MADE + setting)]))
    assert (
        result.status == 0 and f"effect.js:{line_of(source, setting)}: only running" in result.err
    )


@pytest.mark.parametrize(
    ("platform", "state"), [("web", '"blendOn": true'), ("xr-frame", "blendOn: true")]
)
def test_exports_carry_the_materials_states(studio, user, cli, platform, state):
    path = studio.write([user(BLENDING["a variable"])])
    assert cli("export", path, "--to", platform, "-o", "out").status == 0
    texts = [each.read_text(encoding="utf-8") for each in (studio.folder / "out").rglob("*.js*")]
    [text] = [each for each in texts if FRAGMENT.splitlines()[-2].strip() in each]
    assert state in text
