"""Times the way to a phone: a second export, the served page's first load, an edit, and a slow phone's frames."""

import gzip
import json
import math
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
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from scene.app.load.loader import load_project
from scene.export.web.tracking import followed_anchors
from scene.system.cache.folder import cache_folder

from .processes import ROOT

_CAMERA = "use-fake-device-for-media-stream", "use-fake-ui-for-media-stream"
# The page notes its own times, so that asking for them adds nothing.
_WATCH = """
window.times = {};
new MutationObserver(() => { times[document.body.dataset.state] ??= performance.now(); })
  .observe(document, { subtree: true, attributeFilter: ["data-state"] });
const { postMessage } = Worker.prototype;
Worker.prototype.postMessage = function (message, transfer) {
  if (message.target) times.target ??= performance.now();
  postMessage.call(this, message, transfer);
};
"""
_ON_RELOAD = """
const reload = alphastage.reload.bind(alphastage);
alphastage.reload = async () => { const told = Date.now(); await reload(); window.edit = [told, Date.now()]; };
"""
# DevTools slows only the page's thread, so the worker spins after each frame for the rest of its time.
_SLOW_WORKER = """
window.answers = [];
window.Worker = class extends Worker {
  constructor(script) {
    super(URL.createObjectURL(new Blob([`importScripts("${script}");
      const post = postMessage.bind(self);
      self.postMessage = (answer, transfer) => {
        for (const end = performance.now() + (${slowness} - 1) * answer.milliseconds; performance.now() < end;);
        post({ ...answer, milliseconds: ${slowness} * answer.milliseconds }, transfer);
      };`])));
    const isFollowed = ({ poses, roomFromCamera }) => "card" in poses || Boolean(roomFromCamera);
    this.addEventListener("message", ({ data }) => answers.push([data.milliseconds, isFollowed(data)]));
  }
};
"""
# This takes software OpenGL's cost away. Nothing is uploaded or drawn, and a read gives the footage's own pixels.
_FREE_GPU = """{
  const gl = WebGL2RenderingContext.prototype, greys = new Map(), reads = [];
  for (const side of [640, 512, 400, 320]) {
    fetch(`${side}.grey`).then((answer) => answer.arrayBuffer()).then((data) => greys.set(side, new Uint8Array(data)));
  }
  gl.texImage2D = gl.texSubImage2D = gl.drawElements = gl.clear = () => {};
  gl.readPixels = (x, y, side) => reads.push([side, Math.round(alphastage.phoneCamera.capturedAt * 0.03) % 60]);
  gl.getBufferSubData = (target, offset, bytes) => {
    const [side, number] = reads.shift(), length = side * side * 9 / 16;
    bytes.set(greys.get(side)?.subarray(number * length, (number + 1) * length) ?? []);
  };
}"""
_SECONDS = 8
_FLOOR = "{anchors: {ground: {plane: floor}}, objects: [{plane: [0.4, 0.8], anchor: ground}]}"
_FOUND = """
if (alphastage.state === "placing") alphastage.tap(alphastage.display.ray({ clientX: 64, clientY: 50 }), false);
Object.values(alphastage.status().anchors).some(Boolean)"""


def card(folder: Path) -> Path:
    shutil.rmtree(folder / "card", ignore_errors=True)
    run("new", "business-card", folder / "card")
    return folder.absolute() / "card" / "scene.yaml"


def exports(folder: Path, scene: Path) -> Iterator[str]:
    """Times both exports, from a cache that holds only the downloaded packages."""
    for platform in ("web", "xr-frame"):
        shutil.rmtree(cache := folder.absolute() / "cache", ignore_errors=True)
        cache.mkdir()
        for package in cache_folder().glob("*.tgz"):
            shutil.copy(package, cache)
        command: tuple[object, ...] = "export", scene, "--to", platform, "-o", folder / platform
        command += ("--base-url", "https://cdn.example.com") if platform == "xr-frame" else ()
        first, second = (run(*command, ALPHASTAGE_CACHE=str(cache)) for _ in range(2))
        for whole in cache.glob("results/export-*"):
            whole.unlink()
        edited = run(*command, ALPHASTAGE_CACHE=str(cache))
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
        page.call("Page.addScriptToEvaluateOnNewDocument", source=_WATCH)
        page.call("Page.navigate", url=server.address)
        times = page.until("window.times?.target && times.scanning && times", 200)
        hint, ready = times["scanning"] / 1000, max(times["scanning"], times["target"]) / 1000
        yield f"At 4 Mbit/s: the hint shows at {hint:.2f} s, and the tracker has its target at {ready:.2f} s"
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


def following(folder: Path, scene: Path) -> Iterator[str]:
    """Weighs the page's code, and follows the card and then a floor."""
    filming, rooms = (import_module(f"tests.support.{name}") for name in ("filming", "rooms"))
    run("export", scene, "--to", "web", "-o", site := folder.absolute() / "followed")
    data = json.loads((site / "scene.json").read_bytes())
    code = ["index.html", "scene.json", "app.js", data["tracker"]["script"], "light.js"]
    code += [
        *(path for paths in data["libraries"].values() for path in paths),
        *data["tracker"]["targets"],
    ]
    weight = sum(len(gzip.compress((site / name).read_bytes(), 6)) for name in code)
    yield f"The card's code and target take {weight / 1000:.0f} kB gzipped"
    [artwork] = followed_anchors(load_project(scene)).prints.values()
    frames = [
        filming.film([(artwork.rgb, 0.2, filming.waving(step * math.tau / 10))], size=(1280, 720))
        for step in range(60)
    ]
    yield from (f"The card. {line}" for line in _slowed(site, frames))
    (floor := site.with_suffix(".yaml")).write_text(_FLOOR, encoding="utf-8")
    run("export", floor, "--to", "web", "-o", site := site.with_name("floor"))
    there = rooms.filmed(rooms.walk(31, frames_a_metre=48), rooms.ReferenceRoom((1280, 720)))
    frames = [np.dstack([grey] * 3) for grey in there + there[-2:0:-1]]
    yield from (f"A floor, with no sensor. {line}" for line in _slowed(site, frames))


def _slowed(site: Path, frames: list[NDArray[Any]]) -> Iterator[str]:
    """Follows a loop of 60 frames as a 720p camera, at full speed and slowed six times."""
    browser, media = (import_module(f"tests.support.{name}") for name in ("browser", "media"))
    camera = media.write_clip(site / "camera.y4m", frames, 30, codec="rawvideo", options={})
    for side in (640, 512, 400, 320):
        greys = (Image.fromarray(each.astype("u1")).convert("L") for each in frames)
        shrunk = (each.resize((side, side * 9 // 16), Image.Resampling.BOX) for each in greys)
        (site / f"{side}.grey").write_bytes(b"".join(each.tobytes() for each in shrunk))
    flags = (f"--{flag}" for flag in (*_CAMERA, f"use-file-for-fake-video-capture={camera}"))
    # A small screen keeps software OpenGL's own cost low.
    with browser.open_page(site, None, (128, 72), *flags) as page:
        for slowness, gpu in ((1, ""), (1, _FREE_GPU), (6, _FREE_GPU)):
            page.host.scripts = [f"slowness = {slowness}", _SLOW_WORKER, gpu]
            page.visit(f"?{slowness}{bool(gpu)}")
            page.until(_FOUND)
            page.call("Emulation.setCPUThrottlingRate", rate=slowness)
            time.sleep(_SECONDS)
            page.call("Performance.enable", timeDomain="threadTicks")
            page.value("answers = []")
            time.sleep(_SECONDS)
            spent = {m["name"]: m["value"] for m in page.call("Performance.getMetrics")["metrics"]}
            answers, status = page.value("[answers, alphastage.status()]")
            page.call("Performance.disable")
            times, found = zip(*answers, strict=True)
            yield (
                f"Slowed {slowness} times, with {'no' if gpu else 'software'} OpenGL: "
                f"{sum(found) / _SECONDS:.1f} of {len(found) / _SECONDS:.1f} "
                f"frames a second are followed, at {status['tracking']['side']} px. A frame takes the "
                f"worker {statistics.median(times):.1f} ms (95%: {statistics.quantiles(times, n=20)[-1]:.1f}). "
                f"The page's scripts take {spent['ScriptDuration'] / _SECONDS:.0%} of its thread, "
                f"at {status['fps']} fps"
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


def run(*arguments: object, **variables: str) -> float:
    started = time.perf_counter()
    command = [sys.executable, str(ROOT / "main.py"), *map(str, arguments)]
    subprocess.run(command, env=os.environ | variables, capture_output=True, check=True)
    return time.perf_counter() - started
