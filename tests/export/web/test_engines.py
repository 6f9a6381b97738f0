"""The page's tests rely on these powers of the two browsers, the host and the phone's stand-in."""

import io

import numpy as np
import pytest
from PIL import Image

from tests.support.desktop import eventually
from tests.support.host import hosting, new_host
from tests.support.media import solid, write_clip, write_picture
from tests.support.page import ScriptError
from tests.support.visit import PHONE

pytestmark = pytest.mark.browser

TEXTURE = """(() => {
  const gl = (window.gl ??= document.createElement("canvas").getContext("webgl2"));
  const texture = gl.createTexture(), pixel = new Uint8Array(4);
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, video);
  gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
  gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
  gl.readPixels(5, 5, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
  return [...pixel.slice(0, 3)];
})()"""


def show(visit, html, *scripts):
    visit.site.mkdir()
    (visit.site / "index.html").write_text(f"<!doctype html><body>{html}<p id=end>")
    visit.open(*scripts)
    visit.page.until("document.getElementById('end') !== null")
    return visit.page


def test_errors_sizes_and_the_mouse(visit):
    page = show(visit, "<script>document.body.style.background = early</script>", "early = 'red'")
    for size in (PHONE[::-1], (96, 64), PHONE):
        page.resize(size)
        assert np.array_equal(page.picture(), solid((255, 0, 0), size)[..., :3])
    page.value("""seen = []; onpointerdown = onpointermove = onpointerup = (event) =>
        (event.buttons || event.type == 'pointerup') && event.isTrusted && seen.push([event.x, event.y])""")
    page.drag((10, 20), (300, 600))
    assert page.until("seen.length == 3 && seen") == [[10, 20], [300, 600], [300, 600]]
    with pytest.raises(ScriptError, match="refused"):
        page.value("Promise.reject(new Error('refused'))")
    assert not page.errors
    visit.open(
        "early = 0; console.error('one'); Promise.reject(Error('two')); throw Error('three')"
    )
    eventually(lambda: page.value("1") and len(page.errors) == 3)
    assert all(word in str(page.errors) for word in ("one", "two", "three"))


def test_no_other_name_is_reached(visit):
    page = show(visit, "")
    with hosting(visit.site) as other:
        for name in ("localhost", "127.0.0.1"):
            address = f"http://{name}:{other.server_port}/?{name}"
            page.value(f"fetch('{address}', {{mode: 'no-cors'}}).catch(() => null)")
        assert [request.query for request in other.log] == ["127.0.0.1"]


def test_no_host_has_the_origin_of_an_earlier_one(tmp_path):
    addresses = set()
    # Linux draws from about 7,000 ports, so 600 draws would repeat about 25 of them.
    for _ in range(600):
        with new_host(tmp_path) as host:
            addresses.add(host.address)
    assert len(addresses) == 600


def test_the_host_misbehaves_as_told(visit):
    page, host = show(visit, ""), visit.host
    (visit.site / "a.txt").write_text("0123456789")
    page.value("""get = (headers) => fetch("a.txt?v=1", { headers })
        .then(async (answer) => [answer.status, await answer.text()]).catch(() => "dropped")""")
    host.on("*.txt", drop_after=3, times=1)
    host.on("*.txt", status=200, times=1)
    assert "Sign in" in page.value("get()")[1]
    # WebKit takes the part that came for the whole.
    assert page.value("get()") in ("dropped", [200, "012"])
    for fault in ({"hold": True}, {"hold_after": 3, "rate": 1000}):
        rule = host.on("site/a.txt", times=1, **fault)
        page.value("got = null; void get().then((answer) => { got = answer; })")
        eventually(lambda rule=rule: not rule.times)
        assert page.value("got") is None
        rule.release()
        assert page.until("got") == [200, "0123456789"]
    assert page.value("get({Range: 'bytes=2-4'})") == [200, "0123456789"]
    host.ranges = True
    assert page.value("get({Range: 'bytes=2-4'})") == [206, "234"]
    assert (host.log[-1].query, host.log[-1].range) == ("v=1", "bytes=2-4")
    if visit.engine == "webkit":  # Its automated sessions have no HTTP cache.
        return
    host.log.clear()
    host.etags = True
    for host.cache in ("no-cache", "max-age=9999", "max-age=9999"):
        assert page.value("get()") == [200, "0123456789"]
    assert [request.status for request in host.requests("*.txt")] == [200, 304]


def test_the_camera_reaches_a_texture_and_a_photo_is_kept(visit):
    folder = visit.studio.folder
    write_picture(folder / "a.png", solid((0, 200, 0)))
    write_clip(folder / "a.mp4", [solid((0, 0, 200))] * 5 + [solid((200, 200, 0))] * 5, options={})
    page = show(visit, "<video id=video muted playsinline></video>", "lens.size = [1280, 720]")
    page.value("""lens.hold(); void navigator.mediaDevices.getUserMedia({video: {facingMode: "environment"}})
        .then((stream) => { video.srcObject = stream; video.muted = true; video.play(); })""")
    assert page.value("[lens.asked.length, lens.streams.length]") == [1, 0]
    page.value("lens.answer()")
    page.until("video.videoWidth == 1280 && video.readyState > 1")
    assert page.value("lens.streams[0].track.getSettings().deviceId") == "rear"
    films = [
        ("#c80000", (200, 0, 0)),
        ("a.png", (0, 200, 0)),
        ("a.mp4", (200, 200, 0)),
        ("a.mp4", (0, 0, 200)),
    ]
    for shows, colour in films:
        page.value(f"lens.shows = '{shows}'")
        page.until(f"{TEXTURE}.every((level, at) => Math.abs(level - {list(colour)}[at]) < 20)", 10)
    page.value("lens.size = [240, 320]")
    page.until("video.videoWidth == 240", 10)
    page.value("""canShare = true; new Promise((done) => film.toBlob(done)).then((blob) => {
        onclick = () => navigator.share({ files: [new File([blob], "a.png")] }); })""")
    page.click(5, 5)
    assert Image.open(io.BytesIO(visit.saved().data)).size == (240, 320)
