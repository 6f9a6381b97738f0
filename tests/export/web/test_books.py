"""A book on the page holds only what is in view or likely next."""

import numpy as np
import pytest

from scene.cli import run
from tests.support.book import page_colour, write_book
from tests.support.media import read_barcode
from tests.support.reading import HOLDINGS, hold_up, plays, strays
from tests.support.visit import chromium_only

pytestmark = pytest.mark.browser

# As in an iPhone that is saving power, each element plays only once a tap has started it.
SAVING_POWER = """{ const { play } = HTMLMediaElement.prototype; let isTapping = false;
  addEventListener("click", () => { isTapping = true; setTimeout(() => { isTapping = false; }); }, true);
  HTMLMediaElement.prototype.play = function () {
    this.isUnlocked ||= isTapping || Boolean(this.srcObject);
    return this.isUnlocked ? play.call(this) : Promise.reject(new DOMException("no", "NotAllowedError"));
  }; }"""
# A page that was lost is let go at once.
LATER = "{ const now = performance.now.bind(performance); performance.now = () => now() + 3000; }"


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    clip = {"frames": 100, "sound": True}
    camera = {"position": [0, 0, 0.3]}
    return write_book(tmp_path_factory.mktemp("book"), 8, clip=clip, camera=camera)


def open_book(visit, book, *scripts, query=""):
    assert run(["export", str(book), "--to", "web", "--vendor", "-o", str(visit.site)]) == 0
    visit.open(HOLDINGS, *scripts, query=query)
    return visit.page


def fetched(visit, suffix):
    """Returns the page of each request for a clip or a sound."""
    paths = (each.path for each in visit.host.requests(f"site/assets/clip-*.{suffix}"))
    return sorted(int(path.split("-")[-1].split(".")[0]) for path in paths)


def shown(page):
    """Returns the page and the frame that the clip in the middle has written on it."""
    picture = page.picture().astype(int)
    rows, columns = np.nonzero(np.ptp(picture, axis=2) > 100)
    half = np.ptp(rows) // 2
    clip = picture[rows.min() - half : rows.max() + half, columns.min() : columns.max()]
    return read_barcode(clip, 0.1), read_barcode(clip, 0.9)


@chromium_only
def test_a_reader_turns_pages_with_four_videos_open_and_a_flicker_reloads_nothing(visit, book):
    page = open_book(visit, book)
    assert "any picture like these" in visit.reaches("scanning")
    page.until("alphastage.tracker.targets.size == 8 && holdings().videos == 4")
    assert fetched(visit, "mp4") == [1, 2, 3] and len(visit.host.requests("*/target-hint-*")) == 4
    page.value("watchMiddle()")
    for number in (1, 2, 7):
        hold_up(page, visit.studio.folder, number)
        plays(page, number)
        assert shown(page)[0] == number
    page.value(LATER)
    page.until("alphastage.media.clips.filter(({ video }) => video).length == 3")
    page.until("[...alphastage.media.mixer.buffers.keys()].sort().join().match(/^.{12}6.*7.*8/)")
    sources = "alphastage.media.clips.map(({ video }) => video?.src)"
    page.until(f"{sources}.slice(5).every(Boolean)")
    before = page.value(sources), len(visit.host.requests("site/*"))
    hold_up(page, visit.studio.folder, None)
    visit.reaches("scanning")
    hold_up(page, visit.studio.folder, 7)
    plays(page, 7)
    assert (page.value(sources), len(visit.host.requests("site/*"))) == before
    assert (
        page.value("mostVideos") == 4 and not strays(page) and not {4, 5} & {*fetched(visit, "m4a")}
    )


def test_without_a_camera_one_tap_unlocks_every_page_and_going_back_resumes(visit, book):
    page = open_book(visit, book, SAVING_POWER, "refusal = 'NotAllowedError'")
    page.press("without")
    page.until("document.getElementById('start').innerText == 'Tap to play'")
    page.press("start")
    page.value("watchMiddle()")
    page.until("alphastage.stage.timeline.age(0) > 1")
    held = []
    for number in (*range(2, 9), 1):
        page.value("alphastage.plainView.turn(1)")
        if (
            number == 1
        ):  # A clip that has a decoder again starts where it was, and never at its first frame.
            page.value("alphastage.isChanging = true")
            page.until("alphastage.media.clips[0].texture")
            age = page.value("alphastage.stage.timeline.age(0)")
            assert page.value("alphastage.media.clips[0].video.currentTime") >= age - 0.1 > 0.9
            page.value("alphastage.isChanging = false")
        plays(page, number)
        page.value(LATER)
        page.until("alphastage.stage.shapes.filter(Boolean).length == 9")
        held.append(page.value("holdings()"))
    assert shown(page)[0] == 1 and shown(page)[1] >= 10
    assert page.value("mostVideos") == 3 and held[-1]["elements"] == 4 and not strays(page)
    # Three pages have five files each and three textures, and there are four hints.
    assert max(each["blobs"] for each in held) <= 3 * 5 + 4 + 1
    assert max(each["textures"] for each in held) <= held[0]["textures"] + 6


@chromium_only
def test_a_held_time_and_an_edit_open_only_the_first_pages(visit, book):
    page = open_book(visit, book, "refusal = 'NotAllowedError'", query="?t=2.55")
    page.until("document.body?.dataset.ready")
    assert shown(page) == (1, 25) and fetched(visit, "mp4") == [1, 2, 3]
    edited = book.with_name("edited.yaml")
    edited.write_text(book.read_text().replace("clip-1.mp4", "clip-8.mp4"))
    assert run(["export", str(edited), "--to", "web", "--vendor", "-o", str(visit.site)]) == 0
    page.value("alphastage.reload()")
    assert np.abs(page.picture()[350, 195] - np.array(page_colour(8))).max() < 12
    assert shown(page) == (8, 25) and page.value("mostVideos") == 3
