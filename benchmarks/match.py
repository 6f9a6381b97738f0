"""How well `match` does: drawn objects against footage with known truth, and against real prints."""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import scene
from scene.app.load.loader import load_project
from scene.app.load.tracked_footage import TrackedFootage
from scene.model.geometry.transforms import Floats

from .processes import ROOT
from .tracking import REAL

takes: Any = import_module("tests.support.takes")

_KINDS = "colourful", "fine", "dark", "pale", "one hue", "lettering"
_SIZES = (640, 480), (640, 480), (1280, 720), (640, 480), (1920, 1080)
# The chart's top half has these colours side by side. Its bottom half is one edge, between two greys.
_COLOURS = np.array(
    [(25,) * 3, (128,) * 3, (235,) * 3, (215, 50, 40), (40, 170, 80), (50, 70, 210)]
)
_GREYS = 60, 150
_FLAT = 480, 360
_REAL = {f"tracking/{clip}": f"tracking/{target}" for clip, target in REAL.items()}
# The light is steady in these clips, whatever passes over the print or through the room.
_STEADY: dict[str, Path | dict[str, object]] = {
    "tracking/synthetic/card_still.mp4": Path("tracking/art_mindar_card.png"),
    "people/hand_on_card.mp4": ROOT / "assets/card.jpg",
    "tracking/hard/box_glare.mp4": Path("tracking/box_target.png"),
    "tracking/hard/bookshelf_glare.mp4": Path("tracking/bookshelf_target.jpg"),
    "people/call_waving.mp4": takes.STILL_FLOOR,
}


def report(corpus: Path, folder: Path, count: int, seed: int) -> Iterator[str]:
    (folder := folder.absolute() / "match").mkdir(exist_ok=True)
    for name, measure in (("prints, drawn", _print), ("rooms, as measured", _room)):
        results = {each: measure(_take(each), folder) for each in range(seed, seed + count)}
        seeds = [each for each, result in results.items() if result]
        errors = np.array([results[each] for each in seeds])
        yield f"{name}: the anchor was held in {len(seeds)} of {count} takes"
        limits = {"colour, levels": 6, "blur, %": 25, "grain, %": 25}
        for (what, limit), each in zip(limits.items(), errors.T, strict=True):
            spread = f"median {np.median(each):.1f}, worst {each.max():.1f} (seed {seeds[each.argmax()]})"
            yield f"{name}: {what}: {spread}, within {limit} in {(each <= limit).sum()}"
    for clip, target in _REAL.items():
        yield f"{clip}: {_own_artwork(corpus.absolute() / clip, corpus.absolute() / target, folder)}"
    for clip, own in _STEADY.items():
        anchor = {"image": str(corpus.absolute() / own)} if isinstance(own, Path) else own
        yield f"{clip}: {_steadiness(corpus.absolute() / clip, anchor, folder)}"


def _steadiness(clip: Path, anchor: object, folder: Path) -> str:
    keys = {"background": str(clip), "anchors": {"a": anchor}, "match": True}
    keys["objects"] = [{"text": "A", "anchor": "a"}]
    (path := folder / "steady.yaml").write_text(json.dumps(keys), encoding="utf-8")
    frames = (each for each in TrackedFootage(load_project(path)).frames if each.anchors)
    greys = 255 * np.array([takes.lit(each.appearances["a"], np.full(3, 0.5)) for each in frames])
    step, span = np.abs(np.diff(greys, axis=0)).mean(), np.ptp(greys, axis=0).max()
    return f"mid grey moves by {step:.2f} levels a frame, and by {span:.1f} in all"


def _take(seed: int) -> Any:
    """Returns a take whose light, focus, shutter, noise, compression and view are all random."""
    rng = np.random.default_rng(seed)
    cast, pace = rng.uniform(0.85, 1.1, 3), rng.uniform(0.3, 1.3)
    changes: list[Callable[[int], float]] = [
        lambda _: 1,
        lambda frame: 1 - frame / 50,
        lambda frame: 0.5 if frame > 9 else 1,
        lambda frame: 1 + 0.05 * np.sin(2 * frame),
    ]
    change, level = changes[rng.integers(4)], rng.uniform(0.5, 1.15)
    gain, lift = (takes.linear_gain, 0) if seed % 2 else (takes.encoded_gain, rng.uniform(0, 0.1))
    power, focus, racking = 2 if seed % 2 else 1, rng.uniform(0.7, 3), rng.choice([0, 0, 0.05])
    return takes.Take(
        takes.artwork(_KINDS[seed // 2 % len(_KINDS)], seed),
        light=lambda frame: gain((level * cast * change(frame)) ** power, lift),
        focus=lambda frame: focus + racking * frame,
        shutter=rng.uniform(0.15, 0.9),
        noise=rng.uniform(3, 8),
        grain_size=rng.choice([0, 0, 0.7]),
        frames=20,
        size=_SIZES[seed % len(_SIZES)],
        span=rng.uniform(0.3, 0.55),
        tilt=rng.uniform(0, 50),
        path=lambda frame: (0.06 * pace * np.sin(frame / 3), 0.04 * pace * np.cos(frame / 4)),
        crf=int(rng.integers(14, 24)),
        seed=seed,
    )


def _print(take: Any, folder: Path) -> tuple[float, float, float] | None:
    """Draws a chart over the print, and compares it with the same chart filmed in the print's place.

    The errors are those of the worst colour, the edge's blur and the grain, each a mean over frames.
    """
    cells = np.zeros((2, len(_COLOURS), 3), np.uint8)
    cells[0], cells[1, :3], cells[1, 3:] = _COLOURS, *_GREYS
    chart = cv2.resize(cells, take.picture.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    cv2.imwrite(str(folder / "chart.png"), chart[..., ::-1])
    path = take.write(folder, objects=[{"image": "chart.png", "anchor": "a"}])
    if not all(each.anchors for each in TrackedFootage(load_project(path)).frames):
        return None
    filmed = replace(take, picture=chart)
    sharp = replace(filmed, focus=lambda _: 0, shutter=0)
    rows = []
    # Grain would disturb the other two measures, so it is drawn apart.
    smooth = folder / "smooth.yaml"
    smooth.write_text(json.dumps(json.loads(path.read_text()) | {"match": ["light", "blur"]}))
    frames = range(1, take.frames - 1, 2)
    for frame, drawn, grainy in zip(
        frames, _drawn(smooth, frames), _drawn(path, frames), strict=True
    ):
        pictures = drawn, 255 * filmed.clean(frame), 255 * sharp.clean(frame)
        ours, due, unblurred = (_flattened(each, take.corners(frame)) for each in pictures)
        middles = ours[60:120].reshape(60, len(_COLOURS), -1, 3)[:, :, 32:48].mean(axis=(0, 2))
        colour = np.abs(middles - 255 * take.light(frame)(_COLOURS / 255)).max()
        blur = (_variance(ours) - _variance(unblurred)) / (_variance(due) - _variance(unblurred))
        x, y = np.round((0.04, 0.21, 0.59, 0.16) @ take.corners(frame)).astype(int)
        grain = grainy[y - 8 : y + 8, x - 12 : x + 12].mean(axis=2).std()
        rows.append((colour, abs(np.sqrt(max(blur, 0)) - 1), grain))
    colour, blur, grain = np.mean(rows, axis=0)
    return colour, 100 * blur, 100 * abs(grain / takes.table_noise(folder / "take.mp4") - 1)


def _drawn(path: Path, frames: range, fps: float = takes.FPS) -> list[Floats]:
    with scene.load(path) as shown:
        return [shown.frame(frame / fps)[..., :3].astype(np.float32) for frame in frames]


def _flattened(picture: Floats, corners: Floats) -> Floats:
    own = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * _FLAT
    source, target = (np.array(each - 0.5, np.float32) for each in (corners, own))
    matrix = cv2.getPerspectiveTransform(source, target)
    return np.asarray(cv2.warpPerspective(picture, matrix, _FLAT))


def _variance(flat: Floats) -> float:
    """Returns the variance of the blur of the chart's edge, by the area that its rise leaves."""
    profile = flat[230:310, 170:310].mean(axis=(0, 2))
    rise = (profile - profile[:30].mean()) / (profile[-30:].mean() - profile[:30].mean())
    return float(np.pi * np.sum((rise * (1 - rise))[30:-30]) ** 2)


def _room(take: Any, folder: Path) -> tuple[float, float, float]:
    """Pans along a wall with no print on it, and compares what is measured with the truth."""
    path, first = take.path, take.light(0)
    take = replace(
        take, picture=takes.room(take.seed, (3600, 1350)), span=3, tilt=0, size=(640, 480)
    )
    take.path = lambda frame: np.add(path(frame), (0.3 - frame / 80, 0))
    frames = TrackedFootage(load_project(take.write(folder, takes.STILL_FLOOR))).frames
    rows = []
    for frame, each in enumerate(frames):
        found, colours = each.appearances["a"], _COLOURS / 255 * 0.8
        colour = np.abs(takes.lit(found, first(colours)) - take.light(frame)(colours)).max()
        streak = np.linalg.norm(take.corners(frame + 0.5)[0] - take.corners(frame - 0.5)[0])
        ours = np.hypot(found.focus, streak * found.shutter * takes.FPS / 12**0.5)
        due = np.hypot(take.focus(frame), streak * take.shutter / 12**0.5)
        rows.append((255 * colour, abs(ours / due - 1), 255 * found.noise))
    colour, blur, grain = np.mean(rows, axis=0)
    return colour, 100 * blur, 100 * abs(grain / takes.flat_noise(take, folder / "take.mp4") - 1)


def _own_artwork(clip: Path, target: Path, folder: Path) -> str:
    """Draws a real print's artwork over it, and compares every tenth frame with the footage's."""
    keys = {"background": str(clip), "anchors": {"a": {"image": str(target)}}}
    objects = [{"image": str(target), "anchor": "a"}]
    renders, seconds = [], []
    for more in ({}, {"objects": objects}, {"objects": objects, "match": True}):
        (path := folder / "real.yaml").write_text(json.dumps(keys | more), encoding="utf-8")
        project, started = load_project(path), time.process_time()
        count = len(TrackedFootage(project).frames)
        seconds.append(time.process_time() - started)
        renders.append(_drawn(path, range(0, count, 10), project.fps))
    bare, plain, matched = np.array(renders)
    covered = (plain != bare).any(axis=-1)
    before, after = (np.abs(each - bare)[covered].mean() for each in (plain, matched))
    cost = f"{1000 * seconds[2] / count:.1f} ms a frame to decode and measure"
    return f"{before:.1f} levels off without match, {after:.1f} with ({after / before:.0%}); {cost}"
