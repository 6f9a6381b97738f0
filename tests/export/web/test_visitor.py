"""What a visitor can do on the page: record a video, switch camera, and move what is on the floor."""

import io
import json
from itertools import combinations

import av
import numpy as np
import pytest

from tests.export.web.test_page import enter_webxr
from tests.support.book import export_book
from tests.support.desktop import eventually
from tests.support.media import solid, write_picture
from tests.support.sounds import HERTZ, RATE, tone, write_samples
from tests.support.visit import PHONE, chromium_only, red

pytestmark = pytest.mark.browser

SQUARE = {"plane": [0.3, 0.3], "color": "red"}
WEBCAM = {"background": "webcam", "camera": {"position": [0, 0, 2]}}
SHOWN = "[...document.querySelectorAll('#page [id]')].filter((each) => each.offsetWidth).map(({ id }) => id)"
WECHAT = "Object.defineProperty(navigator, 'userAgent', {value: 'MicroMessenger/8.0'})"
# This recorder gives the file that `recorded` names, since WebKitGTK's own gives nothing.
RECORDER = """window.MediaRecorder = class {
  static isTypeSupported = () => true;
  constructor(stream, { mimeType }) { (window.types ??= []).push(mimeType); }
  start() { this.state = "recording"; }
  async stop() {
    this.state = "inactive";
    await new Promise((done) => setTimeout(done));
    this.ondataavailable({ data: recorded ? await (await fetch(recorded)).blob() : new Blob() });
    this.onstop();
  }
}"""
# The camera with the id in `broken` does not open, and `sideless` cameras are a computer's.
CAMERAS = """{
  const open = MediaDevices.prototype.getUserMedia;
  MediaDevices.prototype.getUserMedia = async (wanted) => {
    if (lens.streams.some(({ active }) => active)) throw new Error("a phone opens one camera at a time");
    const stream = await open(wanted), settings = stream.track.getSettings();
    if (settings.deviceId == window.broken) throw (stream.track.stop(), new DOMException("busy", "NotReadableError"));
    if (window.sideless) stream.track.getSettings = () => ({ deviceId: settings.deviceId });
    return stream;
  };
}"""
IN_USE = (
    "lens.streams.filter(({ active }) => active).map(({ track }) => track.getSettings().deviceId)"
)
GREEN, BLUE = [0, 255, 0], [0, 0, 255]
SIDES = ("left", "right", "top", "bottom")
HEIGHT, TILT = 1.5, 45
RUG = {"plane": [0.3, 0.16], "color": "red", "rotation": [-90, 0, 0], "anchor": "ground"}


def shows(visit, part):
    visit.page.until(f"{SHOWN}.includes('{part}')")
    visit.shot(part)
    return set(visit.page.value(SHOWN))


def halves(visit):
    """Has the camera see green on its left and blue on its right."""
    picture = solid((0, 0, 255), (240, 320))
    picture[:, :120, :3] = 0, 255, 0
    write_picture(visit.studio.folder / "halves.png", picture)
    return "lens.shows = 'halves.png'"


def music(visit):
    path = write_samples(visit.studio.folder / "a.wav", tone(RATE, RATE), "pcm_s16le", RATE)
    return {"audio": path}


def frames(page):
    page.value("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def records_for(page, seconds):
    page.value("since = alphastage.recorder.seconds")
    page.until(f"alphastage.recorder.seconds > since + {seconds}")


@chromium_only
def test_a_video_has_the_screen_and_the_tone_through_muting_an_edit_and_a_turn(visit):
    page, sound = visit.page, music(visit)
    page.resize((241, 401))
    visit.export([SQUARE, sound], **WEBCAM)
    visit.open(halves(visit), "canShare = true")
    visit.reaches("playing")
    before = eventually(lambda: (seen := page.picture())[5, 5, 1] > 250 and [seen])[0]
    page.press("record")
    assert "record" not in shows(visit, "stop")
    assert page.value("timer.innerText").endswith(" / 0:30")
    page.press("mute")
    records_for(page, 1)
    visit.export([SQUARE | {"color": "yellow"}, sound], **WEBCAM)
    page.value("alphastage.reload()")
    page.resize((401, 241))
    records_for(page, 1)
    page.press("stop")
    assert {"replay", "share", "save"} <= shows(visit, "shot") and not page.value("saved.length")
    page.press("share")
    file = visit.saved()
    assert (file.how, file.type, file.name[-4:]) == ("share", "video/mp4", ".mp4")
    with av.open(io.BytesIO(file.data)) as video:
        assert video.streams.video[0].codec.name == "h264"
        pictures = [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode(video=0)]
    assert {each.shape for each in pictures} == {(402, 242, 3)}
    # The first has the square, both halves of the camera's picture, and no buttons.
    assert np.abs(pictures[0][:300, :241] - before[:300]).mean() < 4
    assert np.abs(pictures[0][300:, 130:] - (0, 0, 255)).max() < 16
    turned = pictures[-1][[20, 200, 200, 200, 380], [120, 5, 120, 236, 120]]
    assert np.abs(turned - [(0,) * 3, (0, 255, 0), (255, 255, 0), (0, 0, 255), (0,) * 3]).max() < 16
    with av.open(io.BytesIO(file.data)) as video:
        samples = np.hstack([frame.to_ndarray()[0] for frame in video.decode(audio=0)])
    muted = samples[-RATE:]
    assert np.abs(np.fft.rfft(muted)).argmax() == pytest.approx(HERTZ, abs=3)
    assert np.percentile(np.abs(muted), 99) == pytest.approx(0.5, abs=0.05)
    assert not any(each["audio"] for each in page.value("lens.asked"))
    page.press("save")
    assert visit.saved().data == file.data
    page.press("close")
    assert "shot" not in shows(visit, "unmute")


def test_a_recording_ends_by_itself_and_only_a_real_one_is_offered(visit):
    write_samples(visit.studio.folder / "a.mp4", tone(RATE, RATE), "aac", RATE, frames=30)
    write_samples(visit.studio.folder / "blind.mp4", tone(RATE, RATE), "aac", RATE)
    visit.export([SQUARE])
    visit.open(RECORDER)
    page = visit.page
    hide = """Object.defineProperty(document, 'hidden', {value: true, configurable: true});
        document.dispatchEvent(new Event('visibilitychange')); delete document.hidden"""
    outlast = (
        "{ const now = performance.now.bind(performance); performance.now = () => now() + 30000; }"
    )

    def record(file, end):
        page.value(f"recorded = {json.dumps(file)}")
        page.press("record")
        shows(visit, "stop")
        page.value(end)

    visit.reaches("playing")
    for empty in (None, "/blind.mp4"):
        record(empty, hide)
        assert "shot" not in shows(visit, "notice")
        assert "Nothing was recorded" in page.value("notice.innerText")
    record("/a.mp4", outlast)
    assert {"share", "hold"}.isdisjoint(shows(visit, "save"))
    page.press("save")
    file = visit.saved()
    assert (file.how, file.data) == ("download", (visit.studio.folder / "a.mp4").read_bytes())
    assert page.value("[types[0], types[2]]") == ["video/mp4;codecs=avc1", "video/webm;codecs=vp8"]

    if visit.engine == "webkit":  # Its own recorder really gives nothing.
        visit.open()
        visit.reaches("playing")
        record(None, "alphastage.recorder.stop()")
        assert "shot" not in shows(visit, "notice")

    visit.open(RECORDER, WECHAT, "canShare = true; navigator.share = () => Promise.reject(Error())")
    visit.reaches("playing")
    record("/a.mp4", hide)
    page.press("share")
    assert "save" not in shows(visit, "elsewhere")
    for lack in ("delete window.MediaRecorder", WECHAT):
        visit.open(lack)
        assert "record" not in shows(visit, "photo")
    page.press("photo")
    page.until("taken.naturalWidth && taken.decode().then(() => true)")
    assert {"replay", "save"}.isdisjoint(shows(visit, "taken"))
    eventually(lambda: page.picture()[300, 195, 0] > 240)


def sees(page, camera, left):
    """Waits until only that camera is open, and the screen's left has that colour."""
    page.until(f"{IN_USE} == '{camera}' && !alphastage.cameraSwitch.switching")
    eventually(lambda: page.picture()[5, 5].tolist() == left)


def test_the_camera_is_switched_stays_through_an_edit_and_comes_back_if_that_fails(visit):
    page = visit.page
    visit.export([SQUARE], **WEBCAM)
    visit.open(halves(visit), CAMERAS)
    sees(page, "rear", GREEN)
    page.press("flip")
    sees(page, "front", BLUE)
    visit.export([SQUARE, SQUARE], **WEBCAM)
    page.value("alphastage.reload()")
    assert page.value(f"[{IN_USE}, lens.asked.length]") == [["front"], 2]
    page.value("broken = 'rear'")
    page.press("flip")
    shows(visit, "notice")
    sees(page, "front", BLUE)
    # A computer's cameras have no sides, and are taken in turn.
    visit.open(halves(visit), CAMERAS, "sideless = true")
    page.press("flip")
    sees(page, "front", GREEN)
    page.value("""MediaDevices.prototype.enumerateDevices = async () => [{kind: 'videoinput'}, {kind: 'audioinput'}];
        navigator.mediaDevices.dispatchEvent(new Event('devicechange'))""")
    page.until(f"!{SHOWN}.includes('flip')")


def test_prints_are_never_mirrored_and_the_tools_fit_round_a_notch(visit):
    page = visit.page
    export_book(visit, 2)
    visit.open(halves(visit), CAMERAS, RECORDER)
    visit.reaches("scanning")
    page.press("flip")
    sees(page, "front", GREEN)
    page.value("sheet = document.querySelector('style'); written = sheet.textContent")

    def fits(size, insets, icons):
        page.resize(size)
        page.value(f"""sheet.textContent = written.replace(/env\\(safe-area-inset-(\\w+)\\)/g,
            (_, side) => `${{{json.dumps(insets)}[side] || 0}}px`)""")
        frames(page)
        visit.shot(f"{size} {icons}")
        boxes = page.value("""[...document.querySelectorAll('#page :is(button, .pill, img)')]
            .filter((each) => each.offsetWidth).map((each) => [each.matches('.icon'), each.getBoundingClientRect()])""")
        for _, box in boxes:
            room = box | {"right": size[0] - box["right"], "bottom": size[1] - box["bottom"]}
            assert all(room[side] >= insets.get(side, 0) for side in SIDES), box
        for (_, a), (_, b) in combinations(boxes, 2):
            assert any(
                p[end] <= q[start] for p, q in ((a, b), (b, a)) for start, end in (SIDES[:2], SIDES[2:])
            ), (a, b)  # fmt: skip
        row = [box for is_icon, box in boxes if is_icon]
        assert len(row) == icons and len({box["top"] for box in row}) == 1
        assert min(box["width"] for box in row) >= 44

    for icons in (3, 6):
        page.press("record")
        shows(visit, "timer")
        fits((320, 568), {"top": 47, "bottom": 34}, icons)
        fits((700, 390), {"left": 47, "right": 47, "bottom": 21}, icons)
        page.value("recorded = null; alphastage.recorder.finish(); alphastage.useCamera(false)")
        shows(visit, "next")


def touch(visit, *steps):
    """Puts fingers at the points of the first step, moves them through the others, and lifts them."""
    kinds = ["Start", *["Move"] * (len(steps) - 1), "End"]
    for kind, points in zip(kinds, [*steps, steps[-1]], strict=True):
        fingers = [{"id": n, "x": float(x), "y": float(y)} for n, (x, y) in enumerate(points)]
        if visit.engine == "chromium":
            down = [] if kind == "End" else fingers
            visit.page.call("Input.dispatchTouchEvent", type=f"touch{kind}", touchPoints=down)
            continue
        # WebKitGTK's driver has only a mouse.
        name = {"Start": "down", "Move": "move", "End": "up"}[kind]
        visit.page.value(f"""for (const {{ id, x, y }} of {json.dumps(fingers)})
            alphastage.display.canvas.dispatchEvent(new PointerEvent('pointer{name}',
                {{ pointerId: id, isPrimary: !id, clientX: x, clientY: y, bubbles: true }}))""")


def on_the_floor(page, pixels, height):
    """Returns the X and Z at which the rays of pixels meet the floor, from under the camera."""
    focal = PHONE[1] / 2 / page.value("alphastage.display.lens")
    x, y = ((np.asarray(pixels) - np.divide(PHONE, 2)) / focal).T
    sin, cos = np.sin(np.radians(TILT)), np.cos(np.radians(TILT))
    return (np.array([x, y * sin - cos]) * height / (sin + y * cos)).T


def rug(page, height=HEIGHT):
    """Returns the middle of the red on the floor, and how far it reaches along X and Z."""
    frames(page)
    points = on_the_floor(page, red(page.picture()) + 0.5, height)
    return np.array([*(points.min(axis=0) + points.max(axis=0)) / 2, *np.ptp(points, axis=0)])


def floor_scene(visit, movable):
    mark = {"name": "mark", "visible": False, "anchor": "ground"}
    triggers = [{"when": "tap", "do": "switch", "target": "mark"}]
    ground = {"plane": "floor", "camera_height": HEIGHT, "tilt": TILT, "movable": movable}
    visit.export([RUG | {"triggers": triggers}, mark], anchors={"ground": ground})


TAPPED = "alphastage.stage.timeline.opacity(1) > 0"
MIDDLE = (195, 350)


def test_a_rug_is_dragged_turned_and_pinched_within_limits(visit):
    page = visit.page
    floor_scene(visit, True)
    visit.open()
    visit.reaches("placing")
    page.click(*MIDDLE)
    assert "flip" not in shows(visit, "notice")
    placed = pytest.approx([0, -HEIGHT, 0.3, 0.16], abs=0.015)
    assert rug(page) == placed
    page.drag((60, 200), MIDDLE)
    assert rug(page) == placed
    page.drag((215, 355), (200, 300), (250, 250))
    start, end = on_the_floor(page, [(215, 355), (250, 250)], HEIGHT)
    middle = np.add((0, -HEIGHT), end - start)
    assert rug(page) == pytest.approx([*middle, 0.3, 0.16], abs=0.015) and not page.value(TAPPED)
    page.click(235, 247)
    page.until(TAPPED)
    touch(visit, [(150, 450), (250, 450)], [(150, 420), (250, 480)], [(200, 350), (200, 550)])
    assert rug(page) == pytest.approx([*middle, 0.32, 0.6], abs=0.02)
    visit.shot("turned")
    touch(visit, [(170, 450), (220, 450)], [(20, 450), (370, 450)])
    assert rug(page)[2:] == pytest.approx([0.64, 1.2], abs=0.03)
    touch(visit, [(5, 450), (385, 450)], [(190, 450), (200, 450)])
    smallest = pytest.approx([*middle, 0.04, 0.075], abs=0.015)
    assert rug(page) == smallest
    assert page.value(f"[{TAPPED}, visualViewport.scale, scrollY]") == [True, 1, 0]
    page.value("alphastage.reload()")
    assert rug(page) == smallest
    page.press("move")
    visit.reaches("placing")
    page.click(*MIDDLE)
    assert rug(page) == placed
    # An eighth of a turn clockwise brings the right end nearer.
    floor_scene(visit, ["turn"])
    page.value("alphastage.reload()")
    frames(page)
    page.drag(MIDDLE, (250, 250))
    touch(visit, [(150, 450), (250, 450)], [(100, 350), (300, 550)])
    assert rug(page) == pytest.approx([0, -HEIGHT, *[0.46 / 2**0.5] * 2], abs=0.02)
    assert np.corrcoef(red(page.picture()).T)[0, 1] > 0.3
    floor_scene(visit, False)
    page.value("alphastage.reload()")
    frames(page)
    touch(visit, [(150, 450), (250, 450)], [(100, 350), (300, 550)])
    assert rug(page) == placed


@chromium_only
def test_a_figure_that_is_held_above_the_horizon_follows_the_finger(visit):
    page = visit.page
    figure = {"plane": [0.3, 2], "color": "red", "position": [0, 1, 0], "anchor": "ground"}
    visit.export([figure], anchors={"ground": {"plane": "floor", "tilt": 20, "movable": "drag"}})
    visit.open()
    visit.reaches("placing")
    page.click(*MIDDLE)
    shows(visit, "move")
    x, y = eventually(lambda: red(page.picture()).tolist())[0]
    page.drag((x + 10, y + 10), (x + 110, y + 10))
    frames(page)
    assert red(page.picture())[0] == pytest.approx((x + 100, y), abs=10)


@chromium_only
def test_a_drag_in_webxr_moves_the_rug_and_is_no_tap(visit):
    page = visit.page
    floor_scene(visit, True)
    enter_webxr(visit)
    page.until("alphastage.view.offered")
    # The emulator has no overlay, which on a phone lies over all else and takes the touches.
    page.value("""Object.assign(page.style, { pointerEvents: 'auto', zIndex: 2000 });
        device.controllers.right.position.copy(device.position);
        device.controllers.right.quaternion.copy(device.quaternion)""")

    def select():
        for pressed in (1, 0):
            page.value(f"device.controllers.right.updateButtonValue('trigger', {pressed})")
            frames(page)

    select()
    assert "record" not in shows(visit, "move")
    before = rug(page, 1.6)
    touch(visit, [MIDDLE], [(200, 400)], [(212, 350)])
    select()
    start, end = on_the_floor(page, [MIDDLE, (212, 350)], 1.6)
    assert rug(page, 1.6)[:2] - before[:2] == pytest.approx(end - start, abs=0.015)
    assert not page.value(TAPPED)
    touch(visit, [MIDDLE])
    select()
    page.until(TAPPED)
