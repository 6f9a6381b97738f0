"""What a visitor sees of a web export, at a phone's size, when things go right and wrong."""

import io

import numpy as np
import pytest
from PIL import Image

from scene.export.web import npm
from tests.support.book import SOUNDING, export_book, pages_shown
from tests.support.desktop import eventually
from tests.support.media import barcode, gradient, solid, write_clip, write_picture
from tests.support.visit import PHONE, QUIET, chromium_only, red

pytestmark = pytest.mark.browser

IWER = "iwer@2.5.0", ["build/iwer.min.js"]
# A floor at y = 0, under a phone that is 1.6 m up and looks 45 degrees down.
WEBXR = """
window.device = new IWER.XRDevice(IWER.metaQuest3, { stereoEnabled: false });
device.installRuntime({ forceInstall: true });
device.installSEM(class {
  environmentCanvas = document.createElement("canvas");
  trackedPlanes = new Set();
  trackedMeshes = new Set();
  render() {}
  computeHitTestResults(ray) {
    const reach = ray[13] / ray[9];
    return reach > 0 ? [[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, ray[12] - reach * ray[8], 0, ray[14] - reach * ray[10], 1]] : [];
  }
});
device.position.set(0, 1.6, 0);
device.quaternion.set(-Math.sin(Math.PI / 8), 0, 0, Math.cos(Math.PI / 8));
"""
NO_AUTOPLAY = """addEventListener("click", () => { window.isTapped = true; }, true);
const play = HTMLMediaElement.prototype.play;
HTMLMediaElement.prototype.play = function () {
  return window.isTapped ? play.call(this) : Promise.reject(new DOMException("no", "NotAllowedError"));
}"""
FLOOR = {"ground": {"plane": "floor", "camera_height": 1.5}}
FIGURE = {"plane": [0.3, 0.6], "color": "red", "position": [0, 0.3, 0], "anchor": "ground"}
PLACE = "alphastage.view.place.elements.slice(12, 15)"


def enter_webxr(visit, *scripts):
    """Opens the site in an emulated WebXR, and starts placing its floor."""
    [emulator] = npm.read(*IWER, print).values()
    visit.open(emulator.decode(), WEBXR, *scripts)
    visit.reaches("start")
    visit.page.press("go")
    visit.reaches("placing")


def hold(visit, alpha, beta):
    """Points the phone so many degrees to the left, and up from straight down."""
    angles = f"{{alpha: {alpha}, beta: {beta}, gamma: 0}}"
    visit.page.value(f"dispatchEvent(new DeviceOrientationEvent('deviceorientation', {angles}))")
    visit.settles()


def test_a_denied_camera_is_explained_in_the_visitors_language_and_recovers(visit):
    logo = write_picture(visit.studio.folder / "logo.png", gradient())
    branding = {"title": {"zh": "<b>画廊</b>", "en": "Gallery"}, "color": "#1650e8", "logo": logo}
    visit.export([FIGURE], anchors=FLOOR, page=branding | {"place": {"zh": "放这里"}})
    visit.open(
        "refusal = 'NotAllowedError'",
        "Object.defineProperty(navigator, 'languages', {value: ['de', 'zh-CN']})",
    )
    words, page = visit.reaches("denied"), visit.page
    assert (
        "<b>画廊</b>" in words
        and "相机权限" in words
        and page.value("document.title") == "<b>画廊</b>"
    )
    assert (
        tuple(page.picture()[5, 5]) == (0x16, 0x50, 0xE8) and page.until("logo.naturalWidth") == 96
    )
    page.value("refusal = 'NotFoundError'")
    page.press("go")
    assert "未找到相机" in visit.reaches("missing")
    page.value("refusal = null")
    page.press("go")
    assert "放这里" in visit.reaches("placing")
    page.value("camera.srcObject.getTracks()[0].onended(); refusal = 'NotReadableError'")
    visit.reaches("missing")
    page.press("without")
    visit.reaches("playing")
    eventually(lambda: len(red(page.picture())) > 1000)


def test_a_figure_is_placed_by_the_sensor_alone_stays_put_and_is_photographed(visit):
    visit.export([FIGURE], anchors=FLOOR)
    visit.open()
    visit.reaches("placing")
    page = visit.page

    hold(visit, 0, 45)
    page.click(PHONE[0] / 2, PHONE[1] / 2)
    visit.reaches("playing")
    assert page.value(PLACE) == pytest.approx([0, 0, -1.5], abs=0.01)
    feet = eventually(lambda: red(page.picture()).tolist())[-1]
    assert feet[1] == pytest.approx(PHONE[1] / 2, abs=2)
    hold(visit, 10, 45)  # To the left, so the figure goes right.
    eventually(lambda: red(page.picture())[:, 0].mean() > PHONE[0] / 2 + 50)
    page.press("photo")
    photo = np.asarray(Image.open(io.BytesIO(visit.saved().data)), int)
    x, y = red(page.picture()).mean(axis=0).astype(int)
    assert np.abs(photo[[y, 5], [x, 5]] - [(255, 0, 0), (0x55,) * 3]).max() < 12
    page.press("move")
    visit.reaches("placing")


@chromium_only
def test_a_figure_is_placed_through_webxr(visit):
    # It keeps its own red there, and drawing its shadow must not lose WebXR's target.
    visit.export([FIGURE | {"shadow": True}], anchors=FLOOR, match=True)
    enter_webxr(visit, "refusal = 'NotAllowedError'")
    page = visit.page
    page.until("alphastage.view.ring.visible && alphastage.view.offered.z < -1")
    for pressed in (1, 0):
        page.value(
            f"device.controllers.right.updateButtonValue('trigger', {pressed}); time = alphastage.stage.timeline.time"
        )
        page.until("alphastage.stage.timeline.time > time + 0.1")
    visit.reaches("playing")
    # A session's space starts at the phone.
    assert page.value(PLACE) == pytest.approx([0, -1.6, -1.6], abs=0.01)
    eventually(lambda: len(red(page.picture())) > 200)


def test_an_intro_waits_for_blocked_autoplay_and_a_paused_clip_goes_on(visit):
    clip = write_clip(visit.studio.folder / "a.mp4", [barcode(number) for number in range(30)])
    visit.export([{"video": clip, "alpha": "opaque", "loop_from": 2}])
    visit.open(NO_AUTOPLAY)
    page = visit.page
    page.until("document.getElementById('start')?.innerText == 'Tap to play'")
    visit.reaches("playing")
    assert page.value("alphastage.stage.timeline.age(0)") == 0
    page.press("start")
    page.until("(video = alphastage.media.clips[0].video).currentTime > 0.2")
    page.value("video.pause()")
    page.until("!video.paused && alphastage.stage.timeline.clip(0).passes > 0")
    # This server has no Range requests.
    assert page.value("video.currentTime") >= 2


def test_the_camera_is_asked_for_in_720p_and_glows_blend_with_it(visit):
    glows = [
        {"plane": [0.2, 0.2], "color": "#0040ff", "blend": "add", "position": [0, 0.2, 0]},
        {"plane": [0.2, 0.2], "color": "#404040", "blend": "screen", "position": [0, -0.2, 0]},
    ]
    sides = np.hstack([solid((192, 90, 138), (120, 320)), solid((0, 0, 0), (120, 320))])
    write_picture(visit.studio.folder / "room.png", sides)
    visit.export(glows, size=PHONE, background={"webcam": "0", "mirror": True})
    visit.open("lens.shows = 'room.png'")
    visit.reaches("playing")
    [asked] = visit.page.value("lens.asked")
    assert asked["video"] == {
        "facingMode": "user",
        "width": {"ideal": 1280},
        "height": {"ideal": 720},
    }
    room = np.array([192, 90, 138])
    due = [(0, 0, 0), room, np.minimum(np.add(room, (0, 64, 255)), 255), 64 + room * (1 - 64 / 255)]
    places = [350, 350, 210, 490], [20, 370, 230, 230]
    eventually(lambda: np.abs(visit.page.picture()[places] - np.array(due)).max() < 6)


def test_a_transparent_scene_is_photographed_as_it_shows_and_clear_in_a_frame(visit):
    visit.export([{"plane": [0.2, 0.2], "color": "red"}], background="transparent")
    visit.open()
    visit.reaches("playing")
    page = visit.page
    eventually(lambda: len(red(page.picture())))
    page.press("photo")
    photo = np.asarray(Image.open(io.BytesIO(visit.saved().data)), int)
    assert np.abs(photo[:600] - page.picture()[:600]).mean() < 1 and not photo[5, 5].any()
    framing = '<body style="margin: 0; background: lime"><iframe src="site/" width=380 height=690>'
    (visit.studio.folder / "outer.html").write_text(framing)
    page.go("outer.html")
    page.until("frames[0].document.body.dataset.ready")
    eventually(lambda: page.picture()[[50, 345], 190].tolist() == [[0, 255, 0], [255, 0, 0]])


def test_trying_again_while_the_prompt_is_open_makes_one_stream(visit):
    visit.export([FIGURE], anchors=FLOOR)
    visit.host.on("site/assets/*", status=404, times=1)
    visit.open(QUIET, "lens.hold()")
    visit.reaches("failed")
    visit.page.press("go")
    assert "Allow the camera" in visit.reaches("allow")
    visit.page.value("lens.answer()")
    visit.reaches("placing")
    assert visit.page.value("[lens.asked.length, lens.streams.length]") == [1, 1]


def test_refused_motion_is_explained_and_the_floor_is_still_placed(visit):
    visit.export([FIGURE], anchors=FLOOR)
    # An iPhone asks only during a tap.
    visit.open(
        """answer = "denied"; addEventListener("click", () => { window.isTapped = true; }, true);
        DeviceOrientationEvent.requestPermission = async () => window.isTapped ? answer : Promise.reject(new Error())"""
    )
    visit.reaches("start")
    # An edit asks again, with no tap.
    visit.page.value("alphastage.reload().then(() => alphastage.report())")
    assert visit.page.value("alphastage.state") == "start"
    visit.page.press("go")
    assert "Without motion access" in visit.reaches("placing")
    visit.page.click(PHONE[0] / 2, PHONE[1] / 2)
    eventually(lambda: len(red(visit.page.picture())) > 1000)


@chromium_only
def test_a_floor_asks_for_a_tap_if_the_camera_may_not_play(visit):
    visit.export([FIGURE], anchors=FLOOR)
    # Chromium has one picture of a camera that does not play. This phone has none.
    visit.open(
        NO_AUTOPLAY,
        """const ask = HTMLVideoElement.prototype.requestVideoFrameCallback;
        HTMLVideoElement.prototype.requestVideoFrameCallback = function (call) {
          return ask.call(this, (...given) => this.paused ? this.requestVideoFrameCallback(call) : call(...given));
        }""",
    )
    visit.reaches("start")
    visit.page.press("go")
    visit.reaches("placing")


def test_an_ipads_floor_is_level(visit):
    visit.export([FIGURE], anchors=FLOOR)
    visit.open(
        "window.orientation = 0; Object.defineProperty(screen, 'orientation', {value: {angle: 90}})"
    )
    visit.reaches("placing")
    hold(visit, 0, 45)
    assert visit.page.value("alphastage.view.roomFromCamera.elements.slice(0, 3)") == pytest.approx(
        [1, 0, 0]
    )


def test_prints_are_met_one_at_a_time_without_the_camera(visit):
    export_book(visit, hide_when_lost=False)
    visit.open("refusal = 'NotAllowedError'")
    visit.reaches("denied")
    page = visit.page
    page.press("without")
    for number, button in ((0, "next"), (1, "next"), (2, "next"), (0, "previous"), (2, "lens")):
        eventually(lambda number=number: pages_shown(page.picture()) == [number])
        if number == 1:  # The first taps have turned the sound on.
            page.until(f"{SOUNDING}.join() == 'assets/page-1.m4a'")
            visit.shot("preview")
        page.value("refusal = null")
        page.press(button)
    assert "Point the camera" in visit.reaches("scanning") and pages_shown(page.picture()) == []


def test_the_tabs_title_follows_edits_unless_the_user_wrote_it(visit):
    visit.export([{"plane": [1, 1]}])
    visit.open()
    visit.reaches("playing")
    assert visit.page.value("document.title") == "AR"
    visit.export([{"plane": [1, 1]}], page={"title": "Sale"})
    assert visit.page.value("alphastage.reload().then(() => document.title)") == "Sale"
    index = visit.site / "index.html"
    index.write_text(index.read_text("utf-8").replace(">Sale<", ">Mine<"), "utf-8")
    visit.open()
    visit.reaches("playing")
    assert visit.page.value("document.title") == "Mine"


def test_a_condition_that_the_page_does_not_know_is_an_error(visit):
    visit.export([{"plane": [1, 1], "triggers": [{"when": "tap", "do": "hide"}]}])
    data = visit.site / "scene.json"
    data.write_text(data.read_text("utf-8").replace('"when": "tap"', '"when": "shake"'), "utf-8")
    visit.open(QUIET)
    visit.reaches("unsupported")
    assert "unknown condition: shake" in visit.page.value("logged.join()")


def test_a_browser_that_cannot_parse_the_code_is_told_so(visit):
    visit.export([{"plane": [1, 1]}])
    (visit.site / "app.js").write_text("class Later { static {{ }\n//# sourceURL=app.js")
    visit.open(
        "addEventListener('error', (event) => { event.preventDefault(); event.stopImmediatePropagation(); }, true)"
    )
    eventually(lambda: visit.page.value("document.body?.dataset.state") == "unsupported")
    assert "cannot show it" in visit.page.value("document.body.innerText")


def test_a_page_that_is_opened_as_a_file_says_so(visit):
    visit.export([{"plane": [1, 1]}])
    visit.page.go((visit.site / "index.html").as_uri())
    assert "web server" in visit.reaches("local")
