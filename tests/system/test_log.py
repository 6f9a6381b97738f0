"""`--verbose`."""

import subprocess
import sys

import pytest

from scene.app.load.loader import Loader, read_document
from scene.system import log
from tests.conftest import ROOT
from tests.support.media import gradient, write_picture


@pytest.mark.slow
@pytest.mark.parametrize("place", [0, 1, 4, None])
def test_it_names_the_driver_the_upload_path_and_the_cache(studio, place):
    path = studio.write([{"image": write_picture(studio.folder / "a.png", gradient())}])
    arguments = ["render", path, "-o", studio.folder / "o.png"]
    if place is not None:
        arguments.insert(place, "--verbose")
    result = subprocess.run(
        [sys.executable, ROOT / "main.py", *arguments], capture_output=True, text=True, check=True
    )
    for words in ("] OpenGL ", "] upload path: ", "] cache miss: ", "] alphastage "):
        assert result.stderr.count(words) == (place is not None), result.stderr


def test_each_cache_decision_of_a_reload_is_logged(studio, capsys):
    a, b = (write_picture(studio.folder / f"{name}.png", gradient()) for name in "ab")
    loader = Loader()
    loader.load(read_document(studio.write([{"image": a}, {"image": b}])))
    with log.shown():
        loader.load(read_document(studio.write([{"image": a}, {"image": a}])))
    lines = [line.partition("] ")[2] for line in capsys.readouterr().err.splitlines()]
    assert lines[-2:] == [f"cache hit: {a}", f"cache forgets: {b}"]
