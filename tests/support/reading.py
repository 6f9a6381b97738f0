"""A visitor who reads a book of `write_book` on the web page, watched by holdings.js."""

from pathlib import Path

import numpy as np

from .book import CAMERA, film_page, page_colour, show_in_grey

HOLDINGS = Path(__file__).with_name("holdings.js").read_text("utf-8")


def hold_up(page, folder, number, **book):
    """Holds a page before the camera, or none for None."""
    path = folder / f"seen-{number}.png"
    show_in_grey(page, path, lambda: film_page(number, size=CAMERA, fov=75, **book))


def plays(page, number):
    """Waits until that page alone is found, and its clip runs."""
    page.until(f"""(({{ stage, media }}, {{ video, texture }} = media.clips[{number - 1}]) =>
        [...stage.timeline.present].join() == 'p{number}'
        && texture && !video.paused && !alphastage.isWaiting)(alphastage)""")


def strays(page):
    """Returns the frames since `watchMiddle` whose middle has a colour, other than that of a page that is found."""
    return [
        (found, pixel)
        for found, pixel, _ in page.value("middles")
        if np.ptp(pixel) > 60
        and all(np.abs(np.subtract(pixel, page_colour(int(name[1:])))).max() > 25 for name in found)
    ]
