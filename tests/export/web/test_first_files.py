"""The figures that an export prints are those of the files that its page asks for."""

import numpy as np
import pytest

import scene
from scene.export import folder
from tests.support.book import write_book
from tests.support.media import gradient, write_clip, write_picture
from tests.support.visit import QUIET, chromium_only

pytestmark = pytest.mark.browser


def plain(studio):
    def clip(stem, **keys):
        frames, sound = [gradient()] * (2 + len(stem)), np.zeros(9600)
        return {"video": write_clip(studio.folder / f"{stem}.mp4", frames, sound=sound), **keys}

    tap = {"when": "tap", "do": "show", "target": "hidden"}
    objects = [clip("a", triggers=[tap]), clip("late", start=50), {"box": [1, 1, 1]}]
    page = {"logo": write_picture(studio.folder / "logo.png", gradient())}
    return studio.write([*objects, clip("hidden", name="hidden", visible=False)], page=page)


def book(studio):
    tap = {"when": "tap", "do": "show", "target": "prize"}
    extra = [
        {"text": "Score {n}", "screen": "top"},
        {"text": "A prize", "name": "prize", "screen": "center", "visible": False},
        {"plane": [0.1, 0.1], "anchor": "p3", "triggers": [tap]},
    ]
    return write_book(studio.folder, 3, texts=1, extra=extra, counters={"n": 0})


@chromium_only
@pytest.mark.parametrize(("write", "state"), [(plain, "playing"), (book, "scanning")])
def test_the_page_starts_on_the_first_files_and_needs_each(
    write, state, visit, studio, monkeypatch
):
    built, count = [], folder.downloads
    monkeypatch.setattr(folder, "downloads", lambda *given: built.append(given[0]) or count(*given))
    figures = scene.export_to("web", write(studio), visit.site).downloads
    held = [visit.host.on(f"site/{name}*", hold=True) for name in built[0].later]
    visit.open(QUIET)
    visit.reaches(state)
    visit.page.until("alphastage.stage.timeline.time > 0.1 && document.body.dataset.ready")

    def sent():
        paths = {each.path for each in visit.host.requests("site/*") if each.status == 200}
        files = ("site/index.html" if path == "site/" else path for path in paths)
        return sum((studio.folder / each).stat().st_size for each in files)

    assert sent() == figures.first < figures.total and len(held) > 3
    for rule in held:
        rule.release()
    visit.page.until("alphastage.media.loader.tasks.every((task) => task.isLoaded())")
    assert sent() == figures.total
