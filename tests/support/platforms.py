"""Pictures of an export in the real runtimes: A-Frame, and XR-Frame's WebGL build."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from scene.cli import run

from .browser import open_page
from .programs import need

_TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
_RUNTIME = "ALPHASTAGE_XR_FRAME"


@contextmanager
def viewer(platform, folder, size):
    """Gives a function from a scene file and a time to a picture. One browser serves every call."""
    folder.mkdir(exist_ok=True)
    (folder / "index.html").write_text('<link rel="icon" href="data:,"><body data-ready="true">')
    if platform == "xr-frame":
        if not os.environ.get(_RUNTIME):
            pytest.skip(f"{_RUNTIME} does not name a checkout of dtysky/xr-frame-toolkit")
        for part in ("static/js", "static/wasm/phys", "client/common"):
            source = Path(os.environ[_RUNTIME], "src", part)
            shutil.copytree(source, folder / "runtime" / part, dirs_exist_ok=True)
        shutil.copy(Path(__file__).with_name("xr_frame.html"), folder)
    else:
        need("npm")
    with open_page(folder, "", size) as page:

        def picture(scene, time=0):
            name = f"export-{len(list(folder.iterdir()))}"
            options = ["--vendor"] if platform == "web" else []
            command = ["export", str(scene), "--to", platform, "-o", str(folder / name), *options]
            assert run(command) == 0
            page.errors.clear()
            page.visit(
                f"{name}/?t={time}"
                if platform == "web"
                else f"xr_frame.html?folder={name}&t={time}"
            )
            assert not page.errors
            return page.picture()

        def tapped(x, y):
            page.click(x, y)
            frames = "frame().then(() => frame())" if platform == "xr-frame" else _TWO_FRAMES
            page.call("Runtime.evaluate", expression=frames, awaitPromise=True)
            assert not page.errors
            return page.picture()

        picture.page, picture.tapped = page, tapped
        yield picture
