"""What differs from one phone to another, and what WeChat's upload takes."""

import numpy as np
import pytest

from scene.model.geometry.transforms import Viewpoint
from tests.conftest import ROOT
from tests.export.xr_frame.test_project import export
from tests.export.xr_frame.test_visit import MIDDLE, RED, clip, is_guide
from tests.support import filming
from tests.support.media import gradient, write_picture
from tests.support.models import write_model
from tests.support.sounds import tone, write_samples

# These are in the list of `white_ext_list.js` in miniprogram-ci.
UPLOADED = "wxml wxss wxs png jpg jpeg gif svg js json cer mp3 aac m4a mp4 wav ogg silk wasm br"


def looping(folder, **keys):
    return {"audio": write_samples(folder / "a.wav", tone(8000, 4000), "pcm_s16le", 8000), **keys}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("anchor", "options"), [("print", []), ("face", ["--base-url", "https://a.test"])]
)
def test_everything_in_the_package_has_a_suffix_that_uploads(studio, cli, anchor, options):
    picture = write_picture(studio.folder / "b.webp", gradient())
    objects = [
        clip(studio.folder, shadow=True),
        looping(studio.folder),
        {"image": picture},
        {"image": picture, "effect": ROOT / "examples/ripple.js"},
        {"text": "A"},
        {"box": [1, 1, 1]},
        {"model": write_model(studio.folder / "m.gltf", texture=gradient())},
    ]
    card = {"image": write_picture(studio.folder / "c.png", filming.artwork(0)), "width": 0.2}
    anchors = {"it": card if anchor == "print" else {"face": "nose"}}
    objects = [each | {"anchor": "it"} for each in objects]
    export(cli, studio.write(objects, anchors=anchors, page={"logo": picture}), *options)
    out = studio.folder / "out"
    # project.config.json leaves cdn/ and README.md out of the package.
    packaged = [p for p in out.rglob("*.*") if p.parent.name != "cdn" and p.name != "README.md"]
    assert {each.suffix[1:] for each in packaged} <= set(UPLOADED.split())
    models = [each for each in packaged if each.read_bytes().startswith(b"glTF")]
    assert len(models) == (0 if options else 2)
    markup = (out / "components/scene/index.wxml").read_text("utf-8")
    assert all(f'src="/assets/{each.name}"' in markup for each in models)


@pytest.mark.slow
@pytest.mark.parametrize("count", [6, 7])
def test_more_than_six_prints_get_a_warning(studio, cli, count):
    art = filming.artwork(0)[:120, :120]
    anchors = {
        f"p{n}": {"image": write_picture(studio.folder / f"{n}.png", np.roll(art, 17 * n, 0))}
        for n in range(count)
    }
    result = export(cli, studio.write([{"plane": [1, 1], "anchor": "p0"}], anchors=anchors))
    assert ("less well above 6" in result.err) == (count > 6)


@pytest.mark.parametrize("loop", [True, False])
def test_the_break_in_an_iphones_loops_is_listed(studio, cli, loop):
    result = export(cli, studio.write([looping(studio.folder, loop=loop)]))
    assert ("obeySilentSwitch" in result.err) == loop


@pytest.mark.browser
@pytest.mark.parametrize(("has_only_v1", "units"), [(True, 0.3), (False, 1)])
def test_a_floor_scene_has_its_size_in_metres_whatever_the_unit(phone, studio, has_only_v1, units):
    """The phone is 1.2 m up and looks straight down. Only v1 has to be told its height."""
    square = {"plane": [0.4, 0.4], "color": "red", "rotation": [-90, 0, 0], "anchor": "ground"}
    ground = {"plane": "floor", "camera_height": 1.2 if has_only_v1 else 3}
    path = studio.write([square], anchors={"ground": ground})
    phone.open(phone.export(path), hasOnlyV1=has_only_v1)
    phone.look_from(Viewpoint((0, 0.2 * units, 1e-3), (0, -units, 0), 60).view(), 60)
    phone.do(f"inner().vision.floor = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, {-units}, 0, 1]")
    pixels = 667 / (2 * 1.2 * np.tan(np.radians(30)))  # to a metre
    reticle = np.ptp(np.flatnonzero(is_guide(phone.picture()[333])))
    assert reticle == pytest.approx(0.31 * pixels, abs=3)
    phone.tap(*MIDDLE)
    assert (phone.picture()[333] == RED).all(axis=1).sum() == pytest.approx(0.4 * pixels, abs=3)


@pytest.mark.browser
def test_an_iphone_ignores_its_silent_switch_and_repeats_in_step(phone, studio):
    out = phone.export(studio.write([looping(studio.folder)]))
    # This is all that the first release's settings.js had.
    (out / "settings.js").write_text("module.exports = { markerScale: 1, showOutline: false };")
    phone.open(out)
    assert phone.calls("setInnerAudioOption") == [{"obeyMuteSwitch": False}]
    assert phone.ask("[sounds.length, sounds[0].paused, 'webAudio' in window]") == [1, False, False]
    phone.ask("sounds[0].currentTime = 0.52; frame(520)")
    assert phone.ask("sounds[0].currentTime") == 0
    (out / "settings.js").write_text("module.exports = { obeySilentSwitch: true };")
    phone.open(out)
    assert phone.calls("setInnerAudioOption") == [{"obeyMuteSwitch": True}]
    assert phone.ask("[sounds.length, 'webAudio' in window]") == [0, True]


@pytest.mark.browser
def test_the_player_takes_a_loop_that_web_audio_cannot_decode(phone, studio):
    out = phone.export(studio.write([looping(studio.folder)]))
    phone.open(out, platform="android", decodes=False)
    phone.ask("until(() => sounds.length && !sounds[0].paused)")
    assert not phone.ask("stageScreen.data.problem")


@pytest.mark.browser
def test_two_objects_that_show_one_clip_sound_once(phone, studio):
    phone.open(phone.export(studio.write([clip(studio.folder)] * 2)))
    assert phone.ask("sounds.length") == 1
