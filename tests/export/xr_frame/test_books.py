"""A book in the real runtime: its prints take turns, and its pages' files come and go."""

import numpy as np
import pytest

from tests.export.xr_frame.test_visit import FAILED, middle
from tests.support.book import PAGE_WIDTH, page_colour, write_book
from tests.support.media import read_barcode
from tests.support.models import write_model

pytestmark = pytest.mark.browser

CDN = "--base-url", "https://cdn.test/book"
SOUGHT = (
    "inner().vision.markers.filter(Boolean).map((path) => Number(/target-p(\\d+)/.exec(path)[1]))"
)
# This counts the runtime's own video textures and pictures.
HELD = """(({ _store }) => [Object.keys(_store["video-texture"]).length,
    Object.keys(_store.texture).filter((id) => id.startsWith("words")).length, sounds.length])(inner().scene.assets)"""


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    model = write_model(folder / "m.gltf")
    extra = [
        {"model": model, "anchor": "p12", "width": 0.02, "position": [0.08, 0.06, 0]},
        {"plane": [0.02, 0.02], "anchor": "p12", "position": [-0.08, 0.06, 0.01], "shadow": True},
    ]
    return write_book(folder, 12, clip={"frames": 100, "sound": True}, extra=extra)


def show(phone, number):
    """Holds a page up until it has its turn, and returns the seconds that that took."""
    waited = phone.ask(f"""(async () => {{ let seconds = 0;
        for (; !{SOUGHT}.includes({number}) && seconds < 30; seconds += 0.05) await frame(50);
        return seconds; }})()""")
    placed = np.eye(4)
    placed[2, 3] = -0.4
    phone.find(f"p{number}", placed, PAGE_WIDTH)
    return waited


def read(phone, number):
    waited = show(phone, number)
    phone.ask(f"until(() => inner().component.stage.timeline.present.has('p{number}'))")
    phone.wait(0)
    return waited


def put_down(phone, number):
    phone.do(f"inner().vision.lost('p{number}')")


def shown(phone):
    """Returns the page and the frame that are written on the clip, which is 173 by 115 pixels."""
    clip = phone.picture()[276:391, 101:274]
    return read_barcode(clip, 0.1), read_barcode(clip, 0.9)


@pytest.mark.parametrize("options", [("--max-size", "2MB"), CDN])
def test_every_page_has_its_turn_and_only_its_neighbours_are_held(phone, book, options):
    phone.open(phone.export(book, None, *options))
    assert phone.text[0] == "Point the camera at any picture like these"
    phone.ask(f"until(() => {SOUGHT}.length == 6)")
    assert phone.ask(SOUGHT) == [1, 2, 3, 4, 5, 6]
    for number, longest in ((1, 0), (2, 0), (12, 2), (11, 0), (6, 2), (7, 0)):
        assert read(phone, number) <= longest
        phone.wait(1.25)
        assert shown(phone) == (number, 12) and phone.ask(f"{SOUGHT}.length") == 6
        videos, pictures, sounds = phone.ask(HELD)
        assert videos == 3 and pictures <= 2 * 4 and sounds <= 4
        assert phone.ask(
            "sounds.filter(({ paused }) => !paused).map(({ src }) => src.match(/clip-(\\d+)/)[1])"
        ) == [f"{number}"]
        if number == 12:
            picture = phone.picture("twelfth")  # It has the model and the shadow too.
            assert picture[235:260, 290:315].min() == 255 and picture[265, 60].max() < 70
        put_down(phone, number)
    opened = phone.ask("inner().videos.length")
    assert read(phone, 7) == 0 and phone.ask("inner().videos.length") == opened
    put_down(phone, 7)
    read(phone, 2)  # It was released long ago, and goes on from where it was.
    phone.wait(0.5)
    assert shown(phone) == (2, 17)


def test_a_slow_or_missing_file_costs_only_its_own_page(phone, book):
    export = phone.export(book, None, *CDN)
    next(export.glob("*/words-2-0.*png")).unlink()
    phone.open(export, late=["clip-1.mp4"])
    phone.ask("until(hasSettled)")
    show(phone, 1)
    assert phone.text[0] == "Loading…"
    phone.ask("frame(500, 9)")
    assert (
        np.abs(np.subtract(middle(phone), page_colour(1))).max() < 12
    )  # Its first frame stands in.
    put_down(phone, 1)
    show(phone, 2)
    phone.ask("frame(500, 9)")
    phone.ask("until(() => calls.some(([name]) => name == 'showToast'))")
    assert [each["title"] for each in phone.calls("showToast")] == [FAILED]
    assert shown(phone)[0] == 2 and not phone.ask("stageScreen.data.problem")
    put_down(phone, 2)
    phone.ask("phone.late = []")
    read(phone, 1)
    phone.ask(
        "until(() => inner().component.stage.clips.some((clip) => !clip.index && !clip.isBlank))"
    )
    phone.wait(0.5)
    age = phone.ask("inner().component.stage.timeline.age(0)")
    assert shown(phone) == (1, int(10 * age + 1e-6))
    phone.page.errors.clear()


def test_a_pages_text_shows_the_counter_each_time_that_the_page_is_back(phone, tmp_path):
    count = [{"when": "found", "do": "add", "counter": "n", "amount": 9}]
    score = {"text": "{n}", "fill": "red", "height": 0.03, "position": [0, 0.06, 0]}
    extra = [score | {"anchor": page, "triggers": count} for page in ("p1", "p6")]
    phone.open(phone.export(write_book(tmp_path, 6, extra=extra, counters={"n": -9}), None, *CDN))
    widths = []
    for number in (1, 6, 1):  # They show 0, 9 and 18.
        read(phone, number)
        widths.append((phone.picture()[:270] == (255, 0, 0)).all(axis=2).any(axis=0).sum())
        assert phone.ask("inner().component.stage.scores.painted.size") == 1
        put_down(phone, number)
        phone.wait(3)
        assert phone.ask("inner().component.stage.scores.painted.size") == 0
    assert widths == pytest.approx([48, 48, 59], abs=2)
