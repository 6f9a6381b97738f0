"""The served page, in Chromium with a synthetic camera, while its scene is edited."""

import numpy as np
import pytest

from tests.support.browser import open_page
from tests.support.desktop import eventually
from tests.support.media import solid, write_clip
from tests.support.programs import need
from tests.support.serving import serving

PHONE = (240, 400)
FLAGS = (
    "ignore-certificate-errors",
    "use-fake-device-for-media-stream",
    "use-fake-ui-for-media-stream",
)
COUNTING = """
const devices = navigator.mediaDevices, open = devices.getUserMedia.bind(devices);
window.asked = 0;
devices.getUserMedia = (wanted) => (asked++, open(wanted));
performance.setResourceTimingBufferSize(9999);
"""
CLIP_REQUESTS = (
    "performance.getEntriesByType('resource').filter(({name}) => name.includes('.mp4')).length"
)


@pytest.mark.browser
def test_an_edit_moves_the_object_and_keeps_the_camera_and_the_clip(studio):
    need("npm")
    clip = write_clip(studio.folder / "a.mp4", [solid((255, 0, 255), (32, 32))] * 10)

    def write(x, **keys):
        figure = {"video": clip, "alpha": "opaque", "width": 0.2, "anchor": "ground", **keys}
        return studio.write(
            [figure | {"position": [x, 0.1, 0]}], anchors={"ground": {"plane": "floor"}}
        )

    def column(colour=(255, 0, 255)):
        columns = np.nonzero(np.abs(page.picture() - np.array(colour)).max(axis=2) < 30)[1]
        return columns.mean() if len(columns) > 20 else 0

    (studio.folder / "index.html").write_text('<link rel="icon" href="data:,"><body data-ready=1>')
    with (
        serving(write(0)) as served,
        open_page(studio.folder, "", PHONE, *(f"--{flag}" for flag in FLAGS)) as page,
    ):
        page.call("Page.enable")
        page.call("Page.addScriptToEvaluateOnNewDocument", source=COUNTING)
        page.call("Page.navigate", url=served.address)
        page.until("window.alphastage?.status().state === 'placing'")
        page.click(PHONE[0] / 2, PHONE[1] * 0.65)
        before = eventually(column, "the figure")
        page.until(CLIP_REQUESTS)
        write(0.25)
        eventually(lambda: column() > before + 15, "the figure to move")
        write(0.25, tint="blue", match="light")
        page.until("alphastage.lighting.lights.ground")
        eventually(lambda: column((0, 0, 255)), "the figure to turn blue")
        assert page.value("asked") == 1 and page.value(CLIP_REQUESTS) == 1 and not page.errors
        eventually(
            lambda: (
                "playing, ground found, " in served.said() and " fps, tracking " in served.said()
            )
        )
        page.value("setTimeout(() => { throw new Error('oh \\x1b[2J no'); })")
        eventually(lambda: "error: Uncaught Error: oh ?[2J no" in served.said())


def test_a_plain_export_has_nothing_of_the_server(studio, cli):
    assert cli("export", studio.write([{"plane": [1, 1]}]), "--to", "web", "-o", "out").status == 0
    for name in ("index.html", "app.js"):
        assert "live/" not in (studio.folder / "out" / name).read_text(encoding="utf-8")
