"""Times the way to a phone: a second export, the served page's first load, and an edit."""

import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from scene.system.cache.folder import cache_folder

from .processes import ROOT

_CAMERA = "use-fake-device-for-media-stream", "use-fake-ui-for-media-stream"
# The page notes its own times, so that asking for them adds nothing.
_WATCH = """
window.times = {};
new MutationObserver(() => { times[document.body.dataset.state] ??= performance.now(); })
  .observe(document, { subtree: true, attributeFilter: ["data-state"] });
"""
_ON_RELOAD = """
const reload = alphastage.reload.bind(alphastage);
alphastage.reload = async () => { const told = Date.now(); await reload(); window.edit = [told, Date.now()]; };
"""
# Software OpenGL gives MindAR's search the whole machine, which a phone's GPU would spare.
_STOP_TRACKER = """
setInterval(() => {
  if (window.MINDAR?.IMAGE) MINDAR.IMAGE.Controller.prototype.processVideo = () => {};
}, 20);
"""


def card(folder: Path) -> Path:
    shutil.rmtree(folder / "card", ignore_errors=True)
    _run("new", "business-card", folder / "card")
    return folder.absolute() / "card" / "scene.yaml"


def exports(folder: Path, scene: Path) -> Iterator[str]:
    """Times both exports, from a cache that holds only the downloaded packages."""
    for platform in ("web", "xr-frame"):
        shutil.rmtree(cache := folder.absolute() / "cache", ignore_errors=True)
        cache.mkdir()
        for package in cache_folder().glob("*.tgz"):
            shutil.copy(package, cache)
        command = "export", scene, "--to", platform, "-o", folder / platform
        first, second = (_run(*command, ALPHASTAGE_CACHE=str(cache)) for _ in range(2))
        for whole in cache.glob("results/export-*"):
            whole.unlink()
        edited = _run(*command, ALPHASTAGE_CACHE=str(cache))
        yield f"{scene} to {platform}: {first:.1f} s, again {second:.2f} s, with only the media cached {edited:.1f} s"


def served(scene: Path) -> Iterator[str]:
    """Times the served page's first load over a slow network, and then its edits."""
    browser, serving = (import_module(f"tests.support.{name}") for name in ("browser", "serving"))
    scene.with_name("index.html").write_text("<body data-ready=1>", encoding="utf-8")
    flags = (f"--{flag}" for flag in (*_CAMERA, "ignore-certificate-errors"))
    with (
        serving.serving(scene) as server,
        browser.open_page(scene.parent, "", (390, 700), *flags) as page,
    ):
        page.call("Page.enable")
        page.call("Network.enable")
        speeds = {"downloadThroughput": 500_000, "uploadThroughput": 500_000}
        page.call("Network.emulateNetworkConditions", offline=False, latency=20, **speeds)
        page.call("Page.addScriptToEvaluateOnNewDocument", source=_WATCH + _STOP_TRACKER)
        page.call("Page.navigate", url=server.address)
        ready = page.until("window.times?.scanning", 200) / 1000
        needed = (
            "performance.getEntriesByType('resource').filter(({name}) => /\\.gz|\\.png/.test(name))"
        )
        arrived = page.value(f"Math.max(...{needed}.map((each) => each.responseEnd))") / 1000
        yield f"At 4 Mbit/s: what scanning needs has arrived at {arrived:.1f} s, and it scans at {ready:.1f} s"
        page.until("alphastage.downloads.done(alphastage.awaited) === 1")
        page.value(_ON_RELOAD)
        for name, texts in _edits(scene):
            delays = []
            for text in texts:
                time.sleep(1.5)
                page.value("window.edit = null")
                saved = time.time()
                scene.write_text(text, encoding="utf-8")
                delays.append([each / 1000 - saved for each in page.until("window.edit")])
            heard, shown = zip(*delays, strict=True)
            yield (
                f"A {name}: the page is told after {statistics.median(heard):.2f} s, and has swapped "
                f"it in after {statistics.median(shown):.2f} s (at worst {max(shown):.2f} s)"
            )


def told(scene: Path) -> Iterator[str]:
    """Times edits with no browser, whose software OpenGL competes with the server as no phone would."""
    serving = import_module("tests.support.serving")
    with serving.serving(scene) as server:
        version = serving.ask(server.address, "live/version").body.decode()
        for name, texts in _edits(scene):
            delays = []
            for text in texts:
                time.sleep(0.5)
                saved = time.perf_counter()
                scene.write_text(text, encoding="utf-8")
                version = serving.ask(server.address, f"live/version?known={version}").body.decode()
                delays.append(time.perf_counter() - saved)
            usual = statistics.median(delays)
            yield f"A {name}, with no browser: told after {usual:.2f} s (at worst {max(delays):.2f} s)"


def _edits(scene: Path) -> Iterator[tuple[str, list[str]]]:
    """Yields each kind of edit with seven texts of the scene. Each is new, so that none is cached."""
    text = scene.read_text(encoding="utf-8")
    for name, old, new in (("move", "-0.033", "-0.03{}"), ("new text", "Your Name", "Name {}")):
        yield name, [text.replace(old, new.format(n)) for n in random.sample(range(100, 1000), 7)]
    scene.write_text(text, encoding="utf-8")


def _run(*arguments: object, **variables: str) -> float:
    started = time.perf_counter()
    command = [sys.executable, str(ROOT / "main.py"), *map(str, arguments)]
    subprocess.run(command, env=os.environ | variables, capture_output=True, check=True)
    return time.perf_counter() - started
