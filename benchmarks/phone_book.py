"""A book of fifty on the way to a phone: its exports, a visitor who reads it on the page, and 200 small texts."""

import json
import random
import statistics
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from PIL import Image

from . import phone

_PAGES, _PRINT = 50, (800, 600)
_CLIP = {"size": (640, 360), "frames": 60, "fps": 30, "sound": True, "noise": 6}
_SCREEN = (195, 350)  # A small screen keeps software OpenGL's own cost low.
_IDLE = "alphastage.media.loader.tasks.every((task) => task.need == Infinity || task.isLoaded())"


def report(folder: Path) -> Iterator[str]:
    folder = folder.absolute() / "phone-book"
    write_book = import_module("tests.support.book").write_book
    scene = write_book(folder, _PAGES, texts=4, print_size=_PRINT, clip=_CLIP)
    yield from phone.exports(folder, scene)
    files = (folder / "xr-frame").rglob("*.*")
    package = sum(path.stat().st_size for path in files if path.parent.name != "cdn")
    yield f"The mini-program takes {package / 1000:.0f} kB without cdn/"
    yield f"The book's {_text_sizes(folder / 'web', 'words-*')}"
    yield from read(folder)
    yield from texts(folder)


def read(folder: Path) -> Iterator[str]:
    """Turns the pages of the site in `web` before the camera: all forward, ten back, and twenty at random."""
    browser, reading, visit = (_support(name) for name in ("browser", "reading", "visit"))
    turns = {
        "forward": range(1, _PAGES + 1),
        "back": range(_PAGES - 1, _PAGES - 11, -1),
        "at random": random.Random(1).sample(range(1, _PAGES - 11), 20),
    }
    with browser.open_page(folder, None, _SCREEN) as page:
        page.host.scripts = [visit.STAND_IN, reading.HOLDINGS]
        page.go("web/")
        page.until("document.body?.dataset.state == 'scanning'")
        targets = page.value("watchMiddle(); alphastage.tracker.targets.size")
        page.until(f"alphastage.tracker.targets.size == {_PAGES} && holdings().videos == 4")
        clips = len(page.host.requests("web/assets/*.mp4"))
        yield f"Scanning begins with {targets} targets, and {clips} clips are fetched unasked"
        held = []
        for name, numbers in turns.items():
            waits = []
            for number in numbers:
                first = page.value("middles.length")
                reading.hold_up(page, folder, number, print_size=_PRINT)
                reading.plays(page, number)
                waits.append(page.value(f"middles.slice({first}).filter((each) => each[2]).length"))
                page.until(_IDLE)  # A reader stays for a moment.
                held.append(page.value("holdings()"))
            usual = statistics.median(waits)
            yield f"Turning {name}, a page plays {usual:.0f} frames after it is found (at worst {max(waits)})"
        most = {key: max(each[key] for each in held) for key in held[0]}
        yield (
            f"At most {page.value('mostVideos')} videos are open, the camera's included, with "
            f"{most['textureBytes'] / 1e6:.1f} MB of textures and {most['blobBytes'] / 1e6:.1f} MB of files. "
            f"{len(reading.strays(page))} of {page.value('middles.length')} frames show another page's clip"
        )


def texts(folder: Path) -> Iterator[str]:
    """Shows 200 small texts at once, in ten columns."""
    objects = [
        {
            "text": f"Small text {n}",
            "width": 0.15,
            "position": [n % 10 * 0.17, n // 10 * 0.05, 0],
        }
        for n in range(200)
    ]
    (scene := folder / "texts.yaml").write_text(json.dumps({"objects": objects}), encoding="utf-8")
    phone.run("export", scene, "--to", "web", "-o", folder / "texts")
    with _support("browser").open_page(folder, None, _SCREEN) as page:
        page.host.scripts = [_support("reading").HOLDINGS]
        page.visit("texts/")
        held = page.value("holdings().textureBytes") / 1e6
    yield f"All in view, {_text_sizes(folder / 'texts', '*')}. The page has {held:.0f} MB of textures"


def _text_sizes(site: Path, pattern: str) -> str:
    paths = [*site.glob(f"assets/{pattern}.png")]
    pixels = sum(width * height for width, height in (Image.open(path).size for path in paths))
    size = sum(path.stat().st_size for path in paths)
    return f"{len(paths)} texts take {size / 1e6:.2f} MB as files, and {4 * pixels / 1e6:.0f} MB decoded"


def _support(name: str) -> Any:
    return import_module(f"tests.support.{name}")
