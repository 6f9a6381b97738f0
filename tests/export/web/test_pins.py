"""What is pinned to the screen, on the page."""

import io
import json

import numpy as np
import pytest
from PIL import Image

from tests.export.web.test_framing import FRAMES, compare
from tests.export.web.test_page import FLOOR, enter_webxr
from tests.export.web.test_visitor import frames
from tests.support.book import show_pages
from tests.support.desktop import eventually
from tests.support.filming import artwork
from tests.support.media import disc, gradient, write_picture
from tests.support.pins import (
    PLACES,
    SIDES,
    assert_nine_are_placed,
    box_of,
    every_kind,
    expected_box,
    nine,
)
from tests.support.sounds import tone, write_samples
from tests.support.visit import PHONE, chromium_only

pytestmark = pytest.mark.browser

HIDES = [{"when": "tap", "do": "hide"}]
CONTROLS = """[...document.querySelectorAll('#tools :is(button, .pill, img)')]
    .filter((each) => each.offsetWidth).map((each) => each.getBoundingClientRect())"""
TAPS = (
    "alphastage.stage.timeline.events.filter(({kind}) => kind == 'tap').map(({subject}) => subject)"
)
STRIP = 0, 0, 0, 64
# Each is a screen, its notch and home bar, and those with the buttons' strip.
UPRIGHT = PHONE, (0, 47, 0, 34), (0, 47, 0, 34 + 64)
SIDEWAYS = (700, 390), (47, 0, 47, 21), (47, 0, 47 + 48, 21)


def test_every_kind_is_drawn_as_on_the_desktop(studio):
    compare(studio, every_kind(studio, 0))


def bare_picture(page):
    page.value(f"document.getElementById('page').style.visibility = 'hidden'; {FRAMES}")
    picture = page.picture()
    page.value("document.getElementById('page').style.visibility = ''")
    return picture


def check_both_ways(visit, label):
    page = visit.page
    for size, notch, insets in (SIDEWAYS, UPRIGHT):
        page.resize(size)
        page.value(f"""sheet.textContent = written.replace(/env\\(safe-area-inset-(\\w+)\\)/g,
            (_, side) => `${{{json.dumps(dict(zip(SIDES, notch, strict=True)))}[side]}}px`)""")
        page.until(f"alphastage.display.canvas.width == {size[0]} && {FRAMES}")
        visit.shot(f"{label} {size}")
        controls = page.value(CONTROLS)
        assert len(controls) > 1
        assert_nine_are_placed(bare_picture(page), insets, controls)


def test_nine_places_keep_clear_of_the_notch_the_buttons_and_the_hints(visit):
    page, folder = visit.page, visit.studio.folder
    prints = {
        f"p{n}": {"image": write_picture(folder / f"{n}.png", artwork(n + 1)), "width": 0.2}
        for n in range(2)
    }
    write_samples(folder / "a.wav", tone(8000, 8000), "pcm_s16le", 8000)
    caption = {"plane": [0.1, 0.1], "color": "white", "screen": "left", "position": [0, -0.2, 0]}
    objects = [*nine(), {"audio": "a.wav"}, caption | {"anchor": "p1"}]
    visit.export(objects, anchors=prints, camera=None, background="simulator")
    visit.open()
    visit.reaches("scanning")
    page.value("sheet = document.querySelector('style'); written = sheet.textContent")
    check_both_ways(visit, "scanning")
    assert box_of(bare_picture(page)[400:, :80], (255, 255, 255)) is None
    show_pages(visit, 1)
    visit.reaches("playing")
    frames(page)
    assert (page.picture()[415:441, 20:50] == 255).all()
    page.value("alphastage.useCamera(false)")
    page.until("document.getElementById('next').offsetWidth")
    check_both_ways(visit, "no camera")
    assert not (page.picture()[415:441, 20:50] == 255).any()


def test_taps_go_to_it_before_the_floor_and_a_drag_and_photos_and_edits_have_it(visit):
    page = visit.page
    rim = np.dstack([gradient(), 255 - disc()])
    rug = {"name": "rug", "plane": [4, 4], "color": "white", "rotation": [-90, 0, 0]}
    hole = {"image": write_picture(visit.studio.folder / "rim.png", rim), "name": "hole"}
    objects = [
        rug | {"anchor": "ground"},
        *nine(),
        hole | {"screen": "center", "width": 0.4, "position": [0, -0.3, 0], "anchor": "ground"},
    ]
    objects[5]["triggers"] = HIDES
    anchors = {"ground": {"plane": "floor", "tilt": 45, "movable": True}}
    visit.export(objects, anchors=anchors)
    visit.open()
    visit.reaches("placing")
    page.until("alphastage.view.offered")
    visit.shot("placing")
    assert_nine_are_placed(bare_picture(page), STRIP, page.value(CONTROLS))
    page.click(195, 350)
    frames(page)
    assert page.value(f"[{TAPS}, alphastage.state]") == [["center"], "placing"]
    page.click(195, 350)  # It is hidden now.
    visit.reaches("playing")
    frames(page)
    page.click(125, 467)
    page.click(195, 467)
    assert page.value(TAPS) == ["center", "hole", "rug"]
    before = bare_picture(page)
    page.drag((125, 467), (160, 500), (200, 550))
    frames(page)
    assert page.value("alphastage.gestures.floors[0].move.elements.slice(12, 15)") == [0, 0, 0]
    page.drag((195, 467), (200, 490), (250, 550))
    frames(page)
    assert page.value("alphastage.gestures.floors[0].move.elements[12]") > 0.1
    assert (bare_picture(page)[467, 120:130] == before[467, 120:130]).all()
    objects[1]["screen"] = "center"
    visit.export(objects, anchors=anchors)
    page.value("alphastage.reload()")
    frames(page)
    page.press("photo")
    photo = np.asarray(Image.open(io.BytesIO(visit.saved().data)), int)
    for place, colour in [("center", PLACES["top-left"]), ("bottom", PLACES["bottom"])]:
        x, y = expected_box(place, PHONE, STRIP).reshape(2, 2).mean(axis=0).astype(int)
        assert np.abs(photo[y, x] - colour).max() < 12


@chromium_only
def test_it_is_drawn_and_tapped_in_webxr(visit):
    page = visit.page
    visit.export(nine(triggers=HIDES), anchors=FLOOR)
    enter_webxr(visit)
    page.until("alphastage.view.offered")
    assert_nine_are_placed(bare_picture(page), STRIP)
    page.value("""device.controllers.right.position.copy(device.position);
        device.controllers.right.quaternion.copy(device.quaternion)""")
    for pressed in (1, 0):
        page.value(f"device.controllers.right.updateButtonValue('trigger', {pressed})")
        frames(page)
    eventually(lambda: box_of(page.picture(), PLACES["center"]) is None)
    assert page.value(f"[{TAPS}, alphastage.state]") == [["center"], "placing"]
