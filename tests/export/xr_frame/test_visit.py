"""A visitor's time with the mini-program, in the real runtime. Its pictures are left in the phone's folder."""

import io

import numpy as np
import pytest
from PIL import Image

from scene.model.geometry.transforms import Viewpoint
from tests.conftest import ROOT
from tests.export.xr_frame.test_markup import HOSTILE
from tests.support import filming
from tests.support.media import barcode, gradient, read_barcode, solid, write_clip, write_picture

pytestmark = pytest.mark.browser

MIDDLE = (187, 333)
RED, GREEN, BLUE, BEHIND, CAMERA = [255, 0, 0], [0, 255, 0], [0, 0, 255], [32, 64, 128], [102] * 3
PAGE = {
    "title": {"en": "Northern Lights", "zh": "北极光", "ja": "オーロラ"},
    "logo": ROOT / "assets/brazier.png",
    "color": "#123a5c",
}
FAILED = "A file did not load. Check the connection, then try again."


def middle(phone):
    return phone.picture()[MIDDLE[::-1]].tolist()


def clip(folder, **keys):
    frames, tone = [barcode(number) for number in range(20)], np.sin(np.arange(96_000) / 20) / 2
    return {"video": write_clip(folder / "a.mp4", frames, sound=tone), "alpha": "opaque", **keys}


def card(phone, folder, objects=(), anchor=None):
    anchored = [each | {"anchor": "card"} for each in objects]
    return phone.export(filming.card_scene(folder, [gradient()], anchored, anchor, page=PAGE))


def show_card(phone, anchor="card"):
    placed = np.eye(4)
    placed[2, 3] = -0.4
    phone.find(anchor, placed, 0.2)


def playing(phone):
    """Whether the clip plays, and whether its sound does."""
    return phone.ask("[inner().component.stage.clips[0].video.state === 2, !sounds[0].paused]")


def shown_frame(phone):
    """Of a clip that is one metre high."""
    return read_barcode(phone.picture()[208:458])


def test_the_hint_shows_until_the_print_is_found_and_again_when_it_is_lost(phone, tmp_path):
    triggers = [{"when": "lost", "do": "hide"}, {"when": "found", "do": "show", "delay": 1}]
    triggers += [{"when": "tap", "do": "hide"}]
    green = {"plane": [0.1, 0.1], "color": "lime", "position": [0, 0, 0.01], "triggers": triggers}
    phone.open(card(phone, tmp_path, [{"plane": [0.2, 0.15], "color": "red"}, green]))
    assert phone.text == ["Point the camera at this picture"]
    assert phone.ask("until(() => document.querySelector('.picture').naturalWidth).then(() => 1)")
    assert phone.picture("hint")[250:350, 100:280].std() > 20
    assert phone.calls("setNavigationBarTitle") == [{"title": "Northern Lights"}]
    show_card(phone)
    assert middle(phone) == GREEN and phone.text == ["Save a photo"]
    phone.do("inner().vision.lost('card')")
    assert phone.text == ["Point the camera at this picture"]
    assert phone.picture()[333, 50].tolist() == CAMERA
    show_card(phone)
    assert middle(phone) == RED
    phone.wait(1.25)
    assert middle(phone) == GREEN
    phone.tap(*MIDDLE)
    assert middle(phone) == RED


@pytest.mark.parametrize("pauses", [True, False])
def test_a_lost_clip_is_silent_and_pauses_if_it_is_meant_to(phone, tmp_path, pauses):
    phone.open(card(phone, tmp_path, [clip(tmp_path)], {"pause_when_lost": pauses}))
    assert playing(phone) == [False, False]
    show_card(phone)
    assert playing(phone) == [True, True]
    phone.picture("found")
    phone.wait(0.5)
    phone.do("inner().vision.lost('card')")
    assert playing(phone) == [not pauses, False]
    phone.wait(1)
    show_card(phone)
    assert playing(phone) == [True, True]
    assert phone.ask("sounds[0].currentTime") == pytest.approx(0.5 if pauses else 1.5)


def test_sound_stops_when_muted_or_away_and_comes_back_in_step(phone, studio):
    phone.open(phone.export(studio.write([clip(studio.folder)])))
    assert playing(phone) == [True, True] and not phone.calls("authorize")
    phone.press("sound")
    assert playing(phone) == [True, False] and "Turn the sound on" in phone.text
    phone.wait(1)
    phone.press("sound")
    assert playing(phone) == [True, True] and phone.ask("sounds[0].currentTime") == 1
    assert phone.ask("pageEvent('hide'); sounds[0].paused")
    phone.do("pageEvent('show'); inner().tick(60000)")
    assert phone.ask("[sounds[0].paused, inner().component.stage.timeline.time]") == [False, 1]


def test_clocks_wait_behind_the_loading_screen_for_a_late_clip(phone, studio):
    ends = [{"when": "end", "do": "hide"}]
    intro = clip(studio.folder, height=1, loop=False, triggers=ends)
    phone.open(phone.export(studio.write([intro], page=PAGE)), late=["a.mp4"], language="zh_CN")
    phone.ask("until(() => inner()?.component?.stage)")
    phone.ask("frame(500, 6)")
    assert phone.text == ["北极光", "加载中…"] and phone.ask("stageScreen.data.percent") == 50
    assert phone.picture("loading")[5, 5].tolist() == [0x12, 0x3A, 0x5C]
    phone.ask("phone.late = []; until(hasSettled)")
    phone.wait(1.75)
    assert playing(phone) == [True, True] and shown_frame(phone) == 17
    phone.wait(0.5)
    assert middle(phone) == BEHIND


def test_a_clip_loops_from_its_middle_and_a_tap_restarts_it(phone, studio):
    entry = clip(studio.folder, height=1, loop_from=1, triggers=[{"when": "tap", "do": "restart"}])
    phone.open(phone.export(studio.write([entry])))
    phone.wait(2.25)
    assert shown_frame(phone) == 12
    phone.tap(*MIDDLE)
    phone.wait(0.35)
    assert shown_frame(phone) == 3 and phone.ask("sounds[0].currentTime") == 0


def test_no_frame_is_white_while_it_starts(phone, studio):
    entry = {"image": write_picture(studio.folder / "a.png", solid(RED)), "height": 1}
    phone.open(phone.export(studio.write([entry])), late=["nothing"])
    colours = phone.ask("""(async () => {
      const [seen, paint] = [new Set(), document.createElement("canvas").getContext("2d")];
      await until(() => inner()?.scene);
      await until(() => {
        inner().tick(0);
        paint.drawImage(inner().document.querySelector("canvas"), -187, -333);
        seen.add(String(paint.getImageData(0, 0, 1, 1).data.slice(0, 3)));
        return seen.has("255,0,0");
      });
      return [...seen];
    })()""")
    assert "255,255,255" not in colours and len(colours) > 1


def test_taps_run_triggers_play_sounds_dial_and_copy(phone, studio):
    def button(x, **trigger):
        return {
            "plane": [0.4, 0.4],
            "position": [x, 0, 0],
            "triggers": [{"when": "tap", **trigger}],
        }

    objects = [
        button(-0.5, do="open", url="tel:+861012345678"),
        button(0, do="play", target="chime"),
        button(0.5, do="open", url="https://example.com/a?b=c"),
        {"name": "chime", "audio": clip(studio.folder)["video"], "autoplay": False},
    ]
    phone.open(phone.export(studio.write(objects)))
    assert phone.ask("sounds[0].paused")
    for x in (62, 187, 312):
        phone.tap(x, 333)
    assert phone.calls("makePhoneCall") == [{"phoneNumber": "+861012345678"}]
    assert phone.calls("setClipboardData") == [{"data": "https://example.com/a?b=c"}]
    assert not phone.ask("sounds[0].paused")


def test_a_drag_orbits_and_is_no_tap(phone, studio):
    square = {"plane": [0.5, 0.5], "color": "red", "triggers": [{"when": "tap", "do": "hide"}]}
    phone.open(phone.export(studio.write([square])))
    before = (phone.picture()[333] == RED).all(axis=1).sum()
    for kind, x in (("mousePressed", 187), ("mouseMoved", 230), ("mouseReleased", 230)):
        phone.page.call("Input.dispatchMouseEvent", type=kind, x=x, y=333, button="left")
        phone.do("")
    assert 0 < (phone.picture()[333] == RED).all(axis=1).sum() < before - 5


def test_a_photo_is_saved_or_says_why_not(phone, studio):
    phone.open(phone.export(studio.write([{"plane": [1, 1], "color": "red"}])))
    phone.press("photo")
    phone.ask("until(() => calls.some(([name]) => name === 'showToast'))")
    (saved,) = phone.calls("saveImageToPhotosAlbum")
    data = phone.ask(f"[...new Uint8Array(inner().files['{saved['filePath']}'])]")
    photo = Image.open(io.BytesIO(bytes(data)))
    assert photo.size == (375, 667) and np.allclose(photo.getpixel(MIDDLE), RED, atol=4)
    assert phone.calls("showToast") == [{"title": "Saved"}]
    phone.do("phone.album = false")
    phone.press("photo")
    phone.ask("until(() => calls.some(([name]) => name === 'showModal'))")
    assert "not saved" in phone.calls("showModal")[0]["content"]


def test_a_floor_scene_is_placed_by_a_tap_facing_the_visitor_and_can_be_moved(phone, studio):
    halves = [
        {"plane": [0.5, 1], "color": colour, "position": [x, 0.5, 0]}
        for colour, x in (("red", -0.25), ("blue", 0.25))
    ]
    figure = {"anchor": "ground", "children": halves, "triggers": [{"when": "tap", "do": "hide"}]}
    path = studio.write([figure], anchors={"ground": {"plane": "floor"}}, page=PAGE)
    phone.open(phone.export(path))
    assert phone.ask("inner().vision.options.track.plane") == {"mode": 1}
    phone.tap(*MIDDLE)  # There is no floor yet.
    for eye, (x, y, z) in (((2, 0, 1), (0.5, -1.4, -1)), ((-1, 0, -3), (0, -1.4, 0))):
        assert phone.text == ["Point at the floor, then tap to place"]
        phone.look_from(Viewpoint(eye, (x, y, z), 60).view(), 60)
        phone.do(f"inner().vision.floor = [0, 0, 1, 0, 0, 1, 0, 0, -1, 0, 0, 0, {x}, {y}, {z}, 1]")
        searching = phone.picture("reticle")
        assert is_guide(searching).sum() > 50 and not (searching == RED).all(axis=2).any()
        phone.tap(*MIDDLE)
        placed = phone.picture("placed")
        assert placed[280, [160, 215]].tolist() == [RED, BLUE] and not is_guide(placed).any()
        assert np.array_equal(
            *[(placed == RED).all(axis=2)[:, 160], (placed == BLUE).all(axis=2)[:, 214]]
        )
        assert placed[336, 160].tolist() == CAMERA and placed[330, 160].tolist() == RED
        phone.press("move")
    phone.tap(*MIDDLE)
    phone.tap(160, 280)
    assert phone.picture()[280, 160].tolist() == CAMERA


def test_each_print_has_its_own_objects_and_the_settings_size_them(phone, studio):
    anchors = {
        name: {
            "image": write_picture(studio.folder / f"{name}.png", filming.artwork(seed)),
            "width": 0.2,
        }
        for seed, name in enumerate("za")
    }
    objects = [
        {"plane": [0.1, 0.1], "color": c, "anchor": n} for c, n in (("red", "a"), ("blue", "z"))
    ]
    export = phone.export(studio.write(objects, anchors=anchors, background="simulator"))
    (export / "settings.js").write_text("module.exports = { markerScale: 0.5, showOutline: true };")
    phone.open(export)
    assert phone.ask("document.querySelectorAll('.picture').length") == 2
    for anchor, colour in (("z", BLUE), ("a", RED)):
        show_card(phone, anchor)
        assert middle(phone) == colour
        # 0.1 m at 0.4 m, on 667 rows that span 60 degrees.
        assert np.ptp(np.flatnonzero(is_guide(phone.picture()[333]))) == pytest.approx(145, abs=3)
        phone.do(f"inner().vision.lost('{anchor}')")


def is_guide(picture):
    return (picture[..., 0] > 200) & (picture[..., 1] > 150) & (picture[..., 2] < 60)


def test_camera_problems_are_explained_and_recover(phone, tmp_path):
    export = card(phone, tmp_path)
    phone.open(export, camera=False, language="ja")
    assert "カメラが許可されていません" in phone.text[1] and not phone.ask("Boolean(inner())")
    phone.picture("denied")
    phone.do("phone.camera = true")
    phone.press("retry")
    phone.ask("until(hasSettled)")
    assert phone.calls("openSetting") and phone.text == ["この画像にカメラを向けてください"]

    phone.open(export, late=["nothing"], status=2003001, language="fr")
    phone.ask("until(hasSettled)")
    assert "not allowed" in phone.text[1]
    phone.page.errors.clear()
    phone.press("retry")
    assert phone.calls("openAppAuthorizeSetting")
    phone.ask("pageEvent('hide'); phone.status = 0; pageEvent('show'); until(hasSettled)")
    assert phone.text == ["Point the camera at this picture"]

    for unable in ({"status": 2000004}, {"SDKVersion": "2.32.3"}, {"isComputer": True}):
        phone.open(export, late=["nothing"], **unable)
        phone.ask("until(hasSettled)")
        assert phone.text[1:] == ["This phone or app cannot show it. Update it, or try another."]
    phone.page.errors.clear()


@pytest.mark.parametrize("pattern", ["b.*", "*.m4a", "a.mp4", "target-card.jpg"])
def test_a_file_that_fails_is_explained_and_can_be_tried_again(phone, tmp_path, pattern):
    still = {"image": write_picture(tmp_path / "b.png", gradient())}
    export = card(phone, tmp_path, [clip(tmp_path), still])
    (file,) = (export / "assets").glob(pattern)
    aside = file.rename(tmp_path / "aside")
    phone.open(export, late=["nothing"])
    if pattern == "a.mp4":  # The runtime says nothing of it, so only time tells.
        phone.ask("until(() => window.stageScreen?.data.percent === 75)")
        phone.do("later = setTimeout; setTimeout = (call, delay) => later(call, delay / 1000)")
        phone.do("stageScreen.wait(); setTimeout = later")
    phone.ask("until(() => window.stageScreen?.data.problem)")
    assert phone.text == ["Northern Lights", FAILED, "Try again"]
    phone.picture("failed")
    aside.rename(file)
    phone.page.errors.clear()
    phone.press("retry")
    phone.ask("until(hasSettled)")
    show_card(phone)
    assert playing(phone) == [True, True] and phone.ask("sounds.length") == 1


def test_the_users_words_stay_text(phone, studio):
    page = {"title": HOSTILE, "loading": "{{words.retry}}"}
    phone.open(phone.export(studio.write([clip(studio.folder)], page=page)), late=["a.mp4"])
    phone.ask("until(() => window.stageScreen)")
    assert phone.text == [HOSTILE, "{{words.retry}}"]
