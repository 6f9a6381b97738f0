"""What is pinned to the screen, in the real runtime."""

import io

import numpy as np
import pytest
from PIL import Image

from scene.model.geometry.transforms import compose
from tests.conftest import ROOT
from tests.export.xr_frame.test_framing import HIDE_CONTROLS, compare_both_ways
from tests.export.xr_frame.test_visit import CAMERA, clip, show_card
from tests.support.framing import SCREENS, TIME, in_a_room
from tests.support.pins import PLACES, assert_nine_are_placed, box_of, every_kind, nine
from tests.support.wechat import by_column

pytestmark = pytest.mark.browser

CONTROLS = """[...document.querySelectorAll('.button, .caption, .picture')]
    .map((each) => each.getBoundingClientRect())"""
TAPS = """inner().component.stage.timeline.events
    .filter(({kind}) => kind == 'tap').map(({subject}) => subject)"""
ONE_ROW = 68


@pytest.mark.parametrize("seed", range(3))
def test_every_kind_is_drawn_as_on_the_desktop(phone, studio, seed):
    phone.open(phone.export(path := every_kind(studio, seed)), SCREENS[0], TIME)
    compare_both_ways(phone, path)


def check(phone, label, insets):
    phone.picture(f"pins-{label}")
    controls = phone.ask(f"JSON.parse(JSON.stringify({CONTROLS}))")
    phone.do(HIDE_CONTROLS)
    assert_nine_are_placed(phone.picture(), insets, controls)
    phone.do("document.body.className = ''")


def test_nine_places_keep_clear_of_the_notch_the_menu_the_buttons_and_the_hint(phone, studio):
    caption = {"plane": [0.1, 0.1], "color": "white", "screen": "left", "position": [0, -0.2, 0]}
    anchors = {"card": {"image": ROOT / "assets/card.jpg", "width": 0.2}}
    objects = [*nine(), caption | {"anchor": "card"}, clip(studio.folder, anchor="card")]
    export = phone.export(in_a_room(studio, objects, anchors, CAMERA))
    # The navigation bar holds the notch and the menu.
    safe = {"left": 0, "top": 44, "right": 390, "bottom": 88 + 700 - 34}
    phone.open(export, SCREENS[0], window={"safeArea": safe})
    check(phone, "searching", (0, 0, 0, ONE_ROW))
    assert phone.picture()[428, 35].tolist() == CAMERA
    show_card(phone)
    check(phone, "showing", (0, 0, 0, ONE_ROW))
    assert phone.picture()[428, 35].tolist() == [255] * 3
    # A page with no bar reaches under both. This phone gives its upright safe area when it is turned.
    safe = {"left": 0, "top": 44, "right": 390, "bottom": 700 - 90}
    phone.open(export, SCREENS[0], window={"safeArea": safe, "screenTop": 0, "screenHeight": 700})
    check(phone, "no-bar", (0, 82, 0, 90))
    phone.ask("phone.window.screenHeight = 390")
    phone.page.resize(SCREENS[1])
    phone.ask("until(() => inner().scene.width == 700)")
    phone.do("")
    check(phone, "sideways", (44, 82, 44, ONE_ROW))


@pytest.mark.parametrize("anchor", [{"plane": "floor"}, {"face": "nose"}])
def test_it_takes_taps_first_and_stays_put_wherever_the_phone_looks(phone, studio, request, anchor):
    if "face" in anchor:
        request.getfixturevalue("models")
    objects = nine(triggers=[{"when": "tap", "do": "hide"}])
    phone.open(phone.export(in_a_room(studio, objects, {"it": anchor}, CAMERA)), SCREENS[0])
    phone.look_from(compose((1, 2, 3), (30, 40, 50)), 95)
    phone.do(f"inner().vision.floor = {by_column(np.eye(4))}")
    check(phone, next(iter(anchor)), (0, 0, 0, ONE_ROW))
    phone.tap(340, 40)
    assert phone.ask(TAPS) == ["top-right"] and box_of(phone.picture(), PLACES["top-right"]) is None
    if "plane" in anchor:
        assert not phone.ask("inner().component.stage.floor.isPlaced")
        phone.tap(340, 40)
        assert phone.ask("inner().component.stage.floor.isPlaced")


def test_a_drag_on_it_does_not_orbit_and_a_photo_has_it(phone, studio):
    box = {"box": [0.2, 0.2, 0.2], "triggers": [{"when": "tap", "do": "hide"}]}
    phone.open(phone.export(studio.write([box, *nine()])), SCREENS[0])
    for y, orbits in [(40, False), (150, True)]:
        before = phone.ask("inner().component.stage.eye[3]")
        phone.page.drag((195, y), (250, y), (300, y))
        phone.ask("frame(16, 5)")
        assert np.allclose(phone.ask("inner().component.stage.eye[3]"), before) != orbits
    phone.press("photo")
    phone.ask("until(() => calls.some(([name]) => name === 'showToast'))")
    (saved,) = phone.calls("saveImageToPhotosAlbum")
    data = phone.ask(f"[...new Uint8Array(inner().files['{saved['filePath']}'])]")
    assert np.allclose(
        Image.open(io.BytesIO(bytes(data))).getpixel((195, 40)), PLACES["top"], atol=4
    )
    check(phone, "orbited", (0, 0, 0, ONE_ROW))
