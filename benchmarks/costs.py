"""Single costs beside their baselines, such as `pack` beside ffmpeg."""

import gzip
import json
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from itertools import product
from pathlib import Path

import numpy as np

from .inputs import Inputs
from .processes import ROOT, Cost, alphastage, run

_FFMPEG = "ffmpeg -v error -y"
_X264 = "-c:v libx264 -preset medium -profile:v high -crf 16 -g 60 -pix_fmt yuv420p"
_STACKED = "split[c][a];[a]alphaextract,format=yuv420p[m];[c]format=yuv420p[p];[p][m]hstack"
_ARTWORK = """
import sys
from tests.support import filming, media
for n in range(19):
    media.write_picture(f"{sys.argv[1]}/{n}.png", filming.artwork(n, (800, 600)))
"""
_SORT = """
let seed = 1;
const random = () => (seed = (seed * 16807) % 2147483647) / 2147483647 - 0.5;
for (const [name, turn, spread] of [["facing one way", 0, 3], ["turned", 2, 3], ["turned, in a pile", 2, 0.3]]) {
  const quads = Array.from({ length: 600 }, () => {
    const [x, y, z, angle] = [spread * random(), spread * random(), random() - 4, turn * random()];
    return [[-1, -1], [1, -1], [1, 1], [-1, 1]].map(([u, v]) =>
      [x + 0.1 * u * Math.cos(angle), y + 0.1 * v, z + 0.1 * u * Math.sin(angle)]);
  });
  const times = Array.from({ length: 61 }, (_, __, start = performance.now()) =>
    drawOrder(quads) && performance.now() - start);
  console.log(`the web's sort of 600 quads, ${name}: ${times.sort((a, b) => a - b)[30].toFixed(2)} ms`);
}
"""
_REPAINT = """
const timeline = new Timeline(scene), textures = new ScoreTextures(timeline.scores, () => 0, () => {});
const start = process.cpuUsage();
for (let value = 10; value < 60; value += 1) timeline.counters.set("n", value) && textures.use(0) && textures.sweep();
const { user, system } = process.cpuUsage(start);
console.log(((user + system) / 50 / 1000).toFixed(1));
"""


def report(folder: Path, parts: tuple[str, ...]) -> Iterator[str]:
    costs = _Costs(folder.absolute() / "costs")
    for part in parts or (
        "pack",
        "gif",
        "anchors",
        "stills",
        "memory",
        "web_sort",
        "scores",
        "mattes",
        "rim",
        "shadows",
        "match",
    ):
        yield from getattr(costs, part)()


def _median(job: Callable[[], Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*(job() for _ in range(3)), strict=True)))


class _Costs:
    def __init__(self, folder: Path) -> None:
        self._folder, self._inputs = folder, Inputs(folder, 3)

    def _scene(self, **keys: object) -> Path:
        (path := self._folder / "scene.yaml").write_text(
            json.dumps(keys, default=str), encoding="utf-8"
        )
        return path

    def _cold(self, *arguments: object) -> Cost:
        alphastage("cache", "--clear")
        return alphastage(*arguments)

    def _beside_ffmpeg(
        self, name: str, suffix: str, ours: list[object], theirs: list[object]
    ) -> str:
        if not shutil.which("ffmpeg"):
            return f"{name}: skipped, since there is no ffmpeg"
        own, peer = self._folder / f"ours{suffix}", self._folder / f"theirs{suffix}"
        first, second = (
            _median(lambda: self._cold(*ours, "-o", own)),
            _median(lambda: run(*_FFMPEG.split(), *theirs, peer)),
        )
        share = first.cpu / second.cpu
        sizes = own.stat().st_size / peer.stat().st_size
        return f"{name}: {first.cpu:.1f} s of CPU, {share:.2f} times ffmpeg's, and {sizes:.2f} times its size"

    def pack(self) -> Iterator[str]:
        webm, green = self._inputs.webm(), self._inputs.green()
        yield self._beside_ffmpeg(
            "pack a WebM",
            ".mp4",
            ["pack", webm],
            ["-c:v", "libvpx-vp9", "-i", webm, "-filter_complex", _STACKED, *_X264.split()],
        )
        keyed = f"chromakey=0x18c040:0.12:0.1,despill,{_STACKED}"
        yield self._beside_ffmpeg(
            "pack a green screen",
            ".mp4",
            ["pack", green, "--from", "chroma"],
            ["-i", green, "-filter_complex", keyed, *_X264.split()],
        )

        corpus = Path(os.environ.get("ALPHASTAGE_CORPUS", ""), "clips")
        if (real := corpus / "native_vp9.webm").exists():
            theirs = ["-c:v", "libvpx-vp9", "-i", real, "-filter_complex", _STACKED, *_X264.split()]
            yield self._beside_ffmpeg("pack a real 400x400 WebM", ".mp4", ["pack", real], theirs)
        if (real := corpus / "chroma_seed_panda.mp4").exists():
            theirs = [
                "-i",
                real,
                "-filter_complex",
                keyed.replace("0x18c040", "0x00ff00"),
                *_X264.split(),
            ]
            ours = ["pack", real, "--from", "chroma"]
            yield self._beside_ffmpeg("pack a real green screen", ".mp4", ours, theirs)

    def mattes(self) -> Iterator[str]:
        mask = [[0.2, 0], [0.8, 0], [0.9, 1], [0.1, 1]]
        for clip, mode in ((self._inputs.packed(), "auto"), (self._inputs.green(), "chroma")):
            costs = []
            for alpha, keys in (({}, {}), ({}, {"mask": mask}), ({"choke": 1, "feather": 2}, {})):
                path = self._scene(
                    objects=[{"video": clip, "alpha": {"mode": mode, **alpha}, **keys}]
                )
                job = partial(alphastage, "render", path, "-o", self._folder / "mattes.mp4")
                costs.append(_median(job).cpu)
            plain, masked, refined = costs
            yield (
                f"{clip.name}: {plain:.1f} s of CPU, {masked / plain:.2f} times that with a mask, "
                f"and {refined / plain:.2f} times with a choke and a feather"
            )

    def match(self) -> Iterator[str]:
        from . import match_cost

        return match_cost.report(self._folder)

    def rim(self) -> Iterator[str]:
        from scene.media.alpha.choose_layout import read_asset
        from scene.media.alpha.keying import apply_key
        from scene.media.alpha.unpack import rect_rgb, unpack
        from scene.media.decode.clips import first_picture, open_clip
        from scene.model.schema import Alpha

        screens, path, found = import_module("tests.support.screens"), self._folder / "rim.mp4", []
        for seed, (screen, is_linear) in enumerate(product(screens.SCREENS, (False, True)), 10):
            truth = screens.filmed(path, screen, is_linear=is_linear, seed=seed)
            asset = read_asset(open_clip(path), Alpha(mode="chroma"))
            assert asset.layout.key
            picture = first_picture(asset.clip)
            plain = apply_key(rect_rgb(asset.clip, picture, asset.layout.colour), asset.layout.key)
            keyed = np.dstack(plain), unpack(asset, picture)
            found.append([np.mean(screens.errors(each, *truth), axis=2) for each in keyed])
        means = np.mean(found, axis=0).T
        for edge, errors in zip(screens.EDGES, means, strict=True):
            pairs = zip(("colour", "alpha", "inside"), errors, strict=True)
            yield f"{edge}: " + ", ".join(f"{name} {a:.1f} to {b:.1f}" for name, (a, b) in pairs)

    def gif(self) -> Iterator[str]:
        for name, clip in (
            ("figures", self._inputs.green()),
            ("a moving camera", self._inputs.desk()),
        ):
            graph = "scale=640:360:flags=area,split[a][b];[a]palettegen[p];[b][p]paletteuse"
            yield self._beside_ffmpeg(
                f"a GIF of {name}",
                ".gif",
                ["render", self._scene(background=clip), "--size", "640x360"],
                ["-i", clip, "-filter_complex", graph],
            )

    def anchors(self) -> Iterator[str]:
        subprocess.run([sys.executable, "-c", _ARTWORK, self._folder], cwd=ROOT, check=True)
        card, others = (
            {"card": {"image": ROOT / "assets/card.jpg"}},
            {f"a{n}": {"image": f"{n}.png"} for n in range(19)},
        )
        out = self._folder / "t.jsonl"

        def cost(anchors: object, *, is_prepared: bool) -> float:
            """Targets are prepared by tracking other footage first."""
            alphastage("cache", "--clear")
            if is_prepared:
                alphastage("track", self._scene(background=other, anchors=anchors), "-o", out)
            scene = self._scene(background=self._inputs.desk(), anchors=anchors)
            return alphastage("track", scene, "-o", out).cpu

        other = Inputs(self._folder.with_name("commands-1"), 1).desk()
        for name, is_prepared in (("new", False), ("prepared before", True)):
            one, many = (cost(each, is_prepared=is_prepared) for each in (card, others | card))
            yield f"20 anchors that are {name}, one in view: {many:.1f} s of CPU, {many / one:.2f} times that of one"

    def shadows(self) -> Iterator[str]:
        keys = [{"time": 0, "position": [0, 0.75, 0]}, {"time": 6, "position": [0.5, 0.75, 0]}]
        figure = {"video": ROOT / "assets/hologram.mp4", "height": 1.5, "keyframes": keys}

        def cost(shadow: bool) -> float:
            scene = self._scene(
                background=ROOT / "assets/wall.jpg",
                output={"size": [1280, 720], "duration": 6},
                camera={"position": [0, 1.5, 3], "look_at": [0, 0.5, 0]},
                objects=[figure | {"shadow": shadow}],
            )
            return _median(lambda: alphastage("render", scene, "-o", self._folder / "o.mp4")).cpu

        yield f"a figure with a shadow: {cost(True) / cost(False):.2f} times the CPU time of one without"

    def stills(self) -> Iterator[str]:
        footage, card = (
            Inputs(self._folder.with_name("commands-10"), 10).desk(),
            {"card": {"image": ROOT / "assets/card.jpg"}},
        )
        costs = []
        for anchors in ({}, card):
            entry = {
                "video": ROOT / "assets/flame.mp4",
                **dict.fromkeys(["anchor"] * bool(anchors), "card"),
            }
            words = (
                "render",
                self._scene(background=footage, anchors=anchors, objects=[entry]),
                "--time",
                9,
                "-o",
                self._folder / "o.png",
            )
            alphastage(*words)
            costs.append(_median(lambda: alphastage(*words)).cpu)  # noqa: B023
        plain, tracked = costs
        yield f"a second still of tracked footage: {tracked:.2f} s of CPU, {tracked / plain:.2f} times an untracked one"

    def memory(self) -> Iterator[str]:
        out, flame = self._folder / "o.png", ROOT / "assets/flame.mp4"
        photo = self._scene(background=self._inputs.photo(), objects=[{"video": flame}])
        for size in ("1080x1440", None):
            cost = alphastage("render", photo, *["--size", size] * bool(size), "-o", out)
            yield f"a 48 MP backdrop at {size or 'its own size'}: {cost.megabytes:.0f} MB, {cost.seconds:.1f} s"
        crowds = {
            name: [
                ([n % 50 * step, n // 50 * step, -n / 1e4], [n % 7 * 5, n % 11 * 5, 0])
                for n in range(2000)
            ]
            for name, step in (("side by side", 0.3), ("overlapping", 0.03), ("in a pile", 0.003))
        }
        for side in (10, 6, 3):
            scatter = np.random.default_rng(side).uniform(-0.5, 0.5, (2000, 2, 3))
            crowds[f"at random in a {side} m cube"] = (scatter * [[side], [160]]).round(2).tolist()
        for name, crowd in crowds.items():
            quads = [
                {"video": flame, "width": 0.25, "position": position, "rotation": rotation}
                for position, rotation in crowd
            ]
            cost = alphastage("render", self._scene(objects=quads), "-o", out)
            yield f"2,000 turned quads, {name}: {cost.megabytes:.0f} MB, {cost.seconds:.1f} s"

    def scores(self) -> Iterator[str]:
        folder, site = (ROOT / "scene/export/templates").as_uri(), self._folder / "scores"
        imports = f'import {{ Timeline }} from "{folder}/timeline.js";'
        imports += f'import {{ ScoreTextures }} from "{folder}/scores.js";'
        for text in ("Stamps {n}/3", "Some words, {n}. " * 58):
            size = {"height": 0.08} if len(text) < 20 else {"size": [0.9, 0.9]}
            scene = self._scene(
                counters={"n": 0}, objects=[{"text": text, "screen": "top", **size}]
            )
            alphastage("export", scene, "--to", "web", "-o", site)
            data = json.loads((site / "scene.json").read_bytes())["scene"]
            script = f"{imports}const scene = {json.dumps(data)};{_REPAINT}"
            times = [
                subprocess.check_output(
                    ["node", flag, "--input-type=module"], input=script.encode()
                )
                for flag in ("--no-jitless", "--jitless")
            ]
            weight = len(gzip.compress(json.dumps(data["scores"]).encode())) / 1000
            yield (
                f"a counter in {len(text)} characters: {weight:.1f} kB gzipped, and "
                f"{float(times[0])} ms of CPU for a change, or {float(times[1])} with no JIT"
            )

    def web_sort(self) -> Iterator[str]:
        module = (ROOT / "scene/export/web/templates/draw-order.js").as_uri()
        script = f"import {{ drawOrder }} from {json.dumps(module)};{_SORT}"
        command = ["node", "--input-type=module"]
        yield from subprocess.run(
            command, input=script, capture_output=True, text=True, check=True
        ).stdout.splitlines()
