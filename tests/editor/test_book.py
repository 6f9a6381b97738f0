"""A book in the window and the editor: one page at a time, and all its pages added at once."""

import json

import numpy as np
from PIL import Image

from tests.editor.test_editor import saved
from tests.editor.test_from_nothing import open_full
from tests.support.book import page_colour, write_book, write_page_clip
from tests.support.desktop import eventually
from tests.support.filming import artwork

PAGES = range(1, 13)


def pages_in(picture):
    """Returns the pages whose clips are in a picture of the window."""
    pixels = picture[40:500:4, ::4]
    near = {page: np.abs(pixels - page_colour(page)).max(axis=2) < 12 for page in PAGES}
    return [page for page, mask in near.items() if mask.sum() > 150]


def shows_page(desktop, page):
    desktop.shows(lambda picture: pages_in(picture) == [page], f"page {page} alone")


def test_the_window_turns_a_long_book_and_plays_only_the_pages_that_were_open(desktop, tmp_path):
    desktop.open(write_book(tmp_path, 12, texts=0), "--stats", "stats.json")
    shows_page(desktop, 1)
    for key, page in (("Next", 2), ("Prior", 1), ("Prior", 12)):
        desktop.key(key)
        shows_page(desktop, page)
    desktop.key("q")
    assert desktop.finish() == 0
    clips = json.loads((tmp_path / "stats.json").read_text())["clips"]
    opened = [page for page in PAGES if clips[f"clip {page}"]["shown"]]
    assert {1, 2, 12} <= {*opened} <= {1, 2, 3, 11, 12}


def test_the_editor_follows_the_selection_and_adds_to_the_open_page(desktop, tmp_path):
    prize = {"name": "prize", "plane": [0.1, 0.1], "color": "white", "visible": False}
    path = write_book(tmp_path, 5, texts=0, extra=[prize | {"anchor": "p4"}])
    open_full(desktop, path)
    shows_page(desktop, 1)
    assert "clip 1" in desktop.widgets() and "clip 2" not in desktop.widgets()
    desktop.press("Next page")
    shows_page(desktop, 2)
    desktop.press("p4")
    shows_page(desktop, 4)
    lit = desktop.picture()[274, 560].sum()
    desktop.press("prize")
    desktop.shows(lambda picture: picture[290, 540].sum() > lit + 50, "the hidden prize's ghost")
    desktop.key("Escape", "Next", "Escape")
    shows_page(desktop, 5)
    desktop.press("Text")
    assert saved(desktop, path)["objects"][-1]["anchor"] == "p5"


def test_a_pdf_and_a_folder_of_clips_make_a_book_that_the_simulator_turns(desktop, tmp_path):
    sheets = [Image.fromarray(artwork(page)) for page in range(1, 5)]
    sheets.insert(2, Image.new("RGB", (320, 240), "white"))
    sheets[0].save(tmp_path / "book.pdf", save_all=True, append_images=sheets[1:], resolution=50.8)
    (tmp_path / "clips").mkdir()
    for page, name in enumerate((1, 2, 9, 10), 1):
        write_page_clip(tmp_path / "clips" / f"{name}.mp4", page)
    (path := tmp_path / "book.yaml").write_text("output: {size: [480, 270]}\n")
    open_full(desktop, path)
    for label in ("Add a print", "book.pdf", "Add them all", "Add file", "clips/"):
        desktop.press(label)
    desktop.press("All in this folder")
    desktop.press("One on each page")
    eventually(lambda: "1" in desktop.widgets(), "the first page's clip in the list")
    scene = saved(desktop, path)
    pages = {f"page-{n}": {"image": "book.pdf", "page": n, "width": 0.16} for n in (1, 2, 4, 5)}
    assert scene["anchors"] == pages
    assert [(each["video"], each["anchor"]) for each in scene["objects"]] == [
        (f"clips/{name}.mp4", page) for name, page in zip((1, 2, 9, 10), pages, strict=True)
    ]
    desktop.key("space")
    desktop.press("page-5")
    shows_page(desktop, 4)
    desktop.key("t", "Prior")
    shows_page(desktop, 3)
