"""The stamp-hunt template is played through, over several visits, on the page and in XR-Frame's runtime."""

from itertools import groupby

import numpy as np
import pytest
from PIL import Image

import scene
from scene.app.templates.projects import start_project
from scene.cli import run
from tests.export.web.conftest import engine, visit  # noqa: F401
from tests.export.xr_frame.conftest import _browser, phone  # noqa: F401
from tests.export.xr_frame.test_visit import show_card
from tests.support.desktop import eventually
from tests.support.filming import film, pose
from tests.support.media import write_picture
from tests.support.visit import PHONE
from tests.support.wechat import compile_beside

pytestmark = pytest.mark.browser

ANCHORS = "first", "second", "third"
SCORE, ANSWERS, RETRY, PRIZE = (20, 24, 58), (22, 80, 232), (232, 80, 26), (255, 194, 51)
EVENTS = "ar-found", "ar-lost", "ar-tap", "ar-counter"


@pytest.fixture
def hunt(tmp_path):
    return start_project("stamp-hunt", tmp_path / "hunt")


@pytest.fixture
def rendered(hunt):
    """Has `render`'s picture for each score. Over a plain colour all three prints are found at once."""
    text, pictures = hunt.read_text(encoding="utf-8"), {}
    plain = text.replace(
        "{simulator: table, prints: in-turn}", f"grey\noutput: {{size: {[*PHONE]}}}"
    )
    for count in range(4):
        (path := hunt.with_name("plain.yaml")).write_text(
            plain.replace("{remember: true}", str(count - 3)), encoding="utf-8"
        )
        with scene.load(path) as renderer:
            pictures[count], won = renderer.frame(1)[..., :3], renderer.frame(14)[..., :3]
    assert patch(won, PRIZE) and not patch(won, ANSWERS) and not patch(pictures[2], ANSWERS)
    return pictures


def patch(picture, colour):
    """Returns the rows and columns of a button of that colour, or None."""
    mask = np.abs(picture[..., :3].astype(int) - colour).max(axis=2) < 2
    rows = np.flatnonzero(mask.sum(axis=1) > 100)
    if len(rows) < 8:
        return None
    columns = np.flatnonzero(mask[rows].any(axis=0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def difference(theirs, ours, colour):
    """Returns the worst mean error in a strip of a button. A phone's own buttons may move it up or down."""
    mine, other = patch(ours, colour), patch(theirs, colour)
    if not other:
        return 255
    inside = ours[mine][5:-5].astype(int)
    tops = range(other[0].start + 4, other[0].start + 7)
    moved = [theirs[top : top + len(inside), mine[1], :3] for top in tops]
    errors = min((np.abs(each - inside).mean(axis=(0, 2)) for each in moved), key=np.sum)
    return np.convolve(errors, np.ones(8) / 8).max()


def play(rendered, *, open_it, show, picture, tap, told):
    def score():
        shown = picture()
        return [n for n, ours in rendered.items() if difference(shown, ours, SCORE) < 12]

    def press(colour, share):
        rows, columns = eventually(lambda: patch(picture(), colour))
        tap(columns.start + share * (columns.stop - columns.start), (rows.start + rows.stop) / 2)

    def reaches(count):
        eventually(lambda: score() == [count], f"a score of {count}")

    open_it()
    reaches(0)
    for number, count in ((0, 1), (1, 2), (0, 2)):
        show(number)
        reaches(count)
    assert [detail["value"] for name, detail in told() if name == "ar-counter"] == [1, 2]
    found = [detail["anchor"] for name, detail in told() if name == "ar-found"]
    # A busy machine may lose a print for a moment.
    assert [name for name, _ in groupby(found)] == [
        "first",
        "second",
        "first",
    ] and "ar-lost" in dict(told())
    open_it()
    reaches(2)
    show(1)
    assert score() == [2] and not patch(picture(), ANSWERS)
    show(2)
    reaches(3)
    show(None)
    eventually(lambda: difference(picture(), rendered[3], ANSWERS) < 40, "the question")
    press(ANSWERS, 0.9)
    eventually(lambda: patch(picture(), RETRY), "another try")
    press(ANSWERS, 0.1)
    eventually(lambda: patch(picture(), PRIZE), "the prize")
    assert [detail["object"] for name, detail in told() if name == "ar-tap"] == ["wrong", "right"]
    open_it()
    eventually(lambda: patch(picture(), PRIZE), "the prize again")
    assert score() == [3] and not patch(picture(), ANSWERS) and not told()
    return reaches


def test_on_the_page(hunt, rendered, visit):  # noqa: F811
    page, folder = visit.page, visit.studio.folder
    assert run(["export", str(hunt), "--to", "web", "--vendor", "-o", str(visit.site)]) == 0
    for number in range(3):
        art = np.asarray(Image.open(hunt.parent / f"assets/stamp-{number + 1}.jpg"))
        seen = film([(art, 0.1, pose((0, 0, -0.22), (0, 0, 0)))], size=(480, 640), fov=70)
        write_picture(folder / f"{number}.png", seen.mean(axis=2).astype(np.uint8))
    listen = f"told = []; {[*EVENTS]}.forEach((name) => addEventListener(name, (e) => told.push([name, e.detail])))"

    def open_it(query=""):
        visit.open(listen, "lens.size = [480, 640]; lens.shows = 'grey'", query=query)
        visit.reaches("scanning")

    def show(number):
        page.value(f"lens.shows = '{'grey' if number is None else f'{number}.png'}'")
        page.until(
            f"[...alphastage.stage.timeline.present].join() == '{'' if number is None else ANCHORS[number]}'"
        )

    reaches = play(
        rendered,
        open_it=open_it,
        show=show,
        picture=page.picture,
        tap=page.click,
        told=lambda: page.value("told"),
    )
    open_it("?forget")
    reaches(0)
    assert not page.errors


def test_in_xr_frame(hunt, rendered, phone):  # noqa: F811
    export = phone.export(hunt, None, "--base-url", "https://cdn.example")
    for suffix, old, new in (
        ("wxml", "<ar-stage", "<ar-stage" + "".join(f' bind:{n}="{n[3:]}"' for n in EVENTS)),
        (
            "js",
            "Page({",
            "Page({" + "".join(f"{n[3:]}: (e) => calls.push(['{n}', e.detail])," for n in EVENTS),
        ),
    ):
        path = export / f"pages/index/index.{suffix}"
        path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    compile_beside(export)
    shown = []

    def open_it():
        shown.clear()
        phone.open(export, PHONE)

    def show(number):
        if shown:
            phone.do(f"inner().vision.lost('{shown.pop()}')")
        if number is not None:
            show_card(phone, ANCHORS[number])
            shown.append(ANCHORS[number])

    def picture():
        phone.wait(0.2)
        return phone.picture()

    def told():
        return [each for each in phone.ask("calls") if each[0] in EVENTS]

    play(rendered, open_it=open_it, show=show, picture=picture, tap=phone.tap, told=told)
