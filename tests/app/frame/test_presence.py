"""A jump in time counts the prints that have come by then, and never the one that showed before it."""

from unittest.mock import Mock

import numpy as np

from scene.app.live.clock import Clock
from scene.app.live.pages import Pages
from scene.app.live.view_modes import ViewModes
from scene.model.timing.events import Event
from tests.app.frame.test_residency import live
from tests.support.book import film_page, write_book
from tests.support.desktop import eventually
from tests.support.media import write_clip


def hunt(folder, pages, **keys):
    """Writes a book whose counter has a digit for each page, which says how often that was found."""
    stamps = [
        {"name": f"stamp {n}", "plane": [0.01, 0.01], "anchor": f"p{n}", "triggers": [
            {"when": "found", "do": "add", "counter": "finds", "amount": 10 ** (n - 1)}]}
        for n in range(1, pages + 1)
    ]  # fmt: skip
    return write_book(folder, pages, texts=0, extra=stamps, counters={"finds": 0}, **keys)


def finds_after_a_jump(step, time, page):
    """Jumps, and waits until the tracker has that page. Returns each value that the counter had."""
    step.advance(time, wait=False, jumped=True)
    values = {step.timeline.director.counters["finds"]}

    def has_found():
        step.advance(time, wait=False)
        values.add(step.timeline.director.counters["finds"])
        seen = step.tracking.tracked.anchors if step.tracking else {}
        placed = step.tracking.poses if step.tracking else {}
        shown = {step.project.items[at].anchor for at in np.flatnonzero(step.scene_state.opacities)}
        assert shown <= placed.keys()
        return [*seen] == [f"p{page}"] and shown == {f"p{page}"}

    eventually(has_found, f"page {page}")
    return values


def test_the_simulator_counts_the_prints_whose_turns_have_come(tmp_path):
    path = hunt(tmp_path, 3, background={"simulator": "table", "prints": "in-turn"})
    with live(path) as step:
        assert max(finds_after_a_jump(step, 1, 1)) == 1
        step.event_log.add(tap := Event(1, "tap", "clip 1"))
        assert finds_after_a_jump(step, 10, 3) == {111}
        assert tap in step.event_log.events
        assert finds_after_a_jump(step, 0, 1) == {1}
        step.event_log.start_afresh(4)  # as when the editor turns to page 2
        assert finds_after_a_jump(step, 4, 2) == {10}
        for time, finds in ((9, 110), (2, 1), (12, 112)):
            step.advance(time, wait=False, jumped=True)
            assert step.timeline.director.counters["finds"] == finds


def test_footage_counts_only_what_is_seen_after_a_jump(tmp_path):
    frames = [film_page(page) for page in (1, 2)]
    footage = write_clip(tmp_path / "footage.mp4", [frames[n // 10] for n in range(20)], fps=10)
    with live(hunt(tmp_path, 2, background=footage)) as step:
        assert max(finds_after_a_jump(step, 0.2, 1)) == 1
        assert finds_after_a_jump(step, 1.9, 2) == {1, 11}
        assert finds_after_a_jump(step, 0, 1) <= {0, 1}


def test_new_pages_open_at_the_one_that_is_selected(tmp_path):
    with live(hunt(tmp_path, 4, background="simulator")) as step:
        clock, editing = Clock(), Mock(anchor="p1", selection=[("anchors", "p1")])
        clock.seek(4.87)
        pages = Pages(clock, step.event_log, Mock())
        pages.update(step.project, ViewModes(), set(), editing)
        assert (pages.open_page.anchor, clock.now()) == ("p1", 0)
