"""The web page's trackers on the corpus, as `--as web` runs them."""

import json
import runpy
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from scene.app.as_web.footage import WebFootage, as_on_the_web
from scene.app.as_web.light import add_light
from scene.app.load.loader import load_project
from scene.app.load.tracked_footage import TrackedFootage, requested
from scene.export.web.light import METERED_SIDE, light_setup
from scene.media.decode.clips import read_pictures
from scene.media.paint.patterns import placeholder_print
from scene.model.targets import Tracked
from scene.tracking.locator import PictureRequest
from scene.tracking.people.network import fit_within

from .tracking import REAL, corner_error, drawn_corners, match_error, project_for
from .world import figures, recut, scene_of, solve_of

_BOOK = 50
_ARTWORK = (*REAL.values(), "art_mindar_card.png", "art_pinball.jpg")


def report(corpus: Path, folder: Path, parts: tuple[str, ...]) -> Iterator[str]:
    every = {"prints": _prints, "real": _real, "book": _book, "floor": _floor, "light": _light}
    for name, part in every.items():
        if name in parts or not parts:
            yield from part(corpus / {"floor": "world", "light": ""}.get(name, "tracking"), folder)


def _tracked(footage: Path, pictures: list[Path], folder: Path) -> WebFootage:
    anchors = {name: {"image": str(each)} for name, each in zip(_names(), pictures, strict=False)}
    path = folder / "as_web.yaml"
    path.write_text(json.dumps({"background": str(footage), "anchors": anchors}))
    return WebFootage(as_on_the_web(load_project(path)))


def _names() -> list[str]:
    return ["a", *(f"page {number}" for number in range(_BOOK))]


def _times(frames: list[Tracked], digits: int = 1) -> str:
    usual, slow = np.percentile([each.milliseconds for each in frames] or [np.nan], (50, 95))
    return f"{usual:.{digits}f} ms, 95% under {slow:.{digits}f}"


def _scored(path: Path, folder: Path) -> tuple[WebFootage, Any, list[Any], list[float]]:
    """Returns a clip's tracking, its truth, and its scored frames' corners and errors."""
    truth = json.loads(path.read_text())
    footage = _tracked(path.with_suffix(".mp4"), [path.parent / truth["target"]], folder)
    pairs = zip(drawn_corners(footage), truth["frames"], strict=True)
    scored = [(corners, frame["corners"]) for corners, frame in pairs if frame["scored"]]
    return footage, truth, [each[0] for each in scored], [corner_error(*each) for each in scored]


def _prints(corpus: Path, folder: Path) -> Iterator[str]:
    every: list[float] = []
    followed: list[Tracked] = []
    for path in sorted((corpus / "synthetic").glob("*.json")):
        footage, truth, corners, errors = _scored(path, folder)
        every, frames = every + errors, footage.frames
        followed += [now for before, now in pairwise(frames) if before.anchors]
        row = f"{path.stem}: {_shares(errors)}, lens {frames[-1].lens.fov - truth['fov']:+.1f} degrees"
        if "still" in path.stem:
            held = [each for each in corners if each is not None]
            row += f", jitter {np.sqrt(np.var(held, axis=0).sum(axis=1).mean()):.3f} px"
        yield row
    yield f"synthetic: {_shares(every)}; a followed frame {_times(followed)}"
    for path in sorted((corpus / "hard").glob("*.json")):
        footage, truth, _, errors = _scored(path, folder)
        pairs = zip(footage.frames, truth["frames"], strict=True)
        locks = sum(bool(found.anchors) and not frame["scored"] for found, frame in pairs)
        yield f"{path.stem}: {_shares(errors)}, {locks} false locks"


def _shares(errors: list[float]) -> str:
    values = np.array(errors)
    within = f"{np.mean(values < 5):.1%} within 5 px, {np.mean(values < 2.5):.1%} within 2.5"
    return f"{within}, median {np.median(values):.2f} px"


def _real(corpus: Path, folder: Path) -> Iterator[str]:
    for clip, target in REAL.items():
        others = [corpus / each for each in _ARTWORK if each != target]
        footage = _tracked(corpus / clip, [corpus / target, *others], folder)
        corners = drawn_corners(footage)
        error = match_error(project_for(corpus / clip, corpus / target, folder), corners)
        locks = sum(len(frame.anchors.keys() - {"a"}) for frame in footage.frames)
        held = np.mean([each is not None for each in corners])
        yield f"{clip}: {held:.1%} held, {error:.2f} px from fresh matches, {locks} false locks"
    for count in (1, len(_ARTWORK)):
        pictures = [corpus / each for each in _ARTWORK[:count]]
        frames = _tracked(corpus / "desk_no_target.mp4", pictures, folder).frames
        locks = sum(len(frame.anchors) for frame in frames)
        yield f"a search for {count}: {_times(frames)}; {locks} false locks"


def _book(corpus: Path, folder: Path) -> Iterator[str]:
    pages = [folder.absolute() / f"page-{number}.png" for number in range(_BOOK - 1)]
    for number, page in enumerate(pages):
        placeholder_print(number).save(page)
    searched = _tracked(
        corpus / "desk_no_target.mp4", [*pages, corpus / _ARTWORK[0]], folder
    ).frames
    yield f"a search among {_BOOK}: {_times(searched)}; {sum(len(each.anchors) for each in searched)} false locks"
    for clip, target in REAL.items():
        # The print is the last that is searched for.
        frames = _tracked(corpus / clip, [*pages, corpus / target], folder).frames
        first = next((number for number, each in enumerate(frames) if each.anchors), None)
        yield f"{clip}, among {_BOOK}: found in frame {first}, and then {_times(frames[first or 0 :])}"


def _floor(corpus: Path, folder: Path) -> Iterator[str]:
    score = runpy.run_path(str(corpus / "score.py"))["score"]

    def row(clip: Path, truth: Any) -> str:
        footage = WebFootage(as_on_the_web(load_project(scene_of(clip, folder))))
        scores = score(truth, solve_of([*map(json.loads, footage.json_lines())]))
        return f"{figures(scores)}; a frame {_times(footage.frames)}"

    for clip in sorted(corpus.glob("*.mp4")):
        if not (path := clip.with_suffix(".json")).exists():
            yield f"{clip.stem}: {_from_the_desktop(scene_of(clip, folder))}"
            continue
        truth = json.loads(path.read_text())
        yield f"{clip.stem}: {row(clip, truth)}"
        # Played backward, a clip has another start and another tap than the tracker was tuned on.
        if truth["fps"] == 30:
            order = range(len(truth["poses"]))[::-1]
            backward = recut(clip, folder / "backward.mp4", order)
            yield f"  backward: {row(backward, truth | {'poses': truth['poses'][::-1]})}"


def _light(corpus: Path, folder: Path) -> Iterator[str]:
    """Compares the page's light with the desktop's, on the desktop's poses."""
    anchors: dict[str, dict[str, str]] = {
        f"tracking/{clip}": {"image": str(corpus / "tracking" / target)}
        for clip, target in REAL.items()
    }
    anchors |= {f"world/{name}.mp4": {"plane": "floor"} for name in ("kitchen_a", "phone_desk")}
    anchors["people/call_seated.mp4"] = {"face": "nose"}
    x = np.array([[64], [128], [192]]) / 255
    greys = np.hstack([(1 - x) ** 3, 3 * x * (1 - x) ** 2, 3 * x * x * (1 - x), x**3])
    for clip, anchor in anchors.items():
        scene = {"background": str(corpus / clip), "anchors": {"a": anchor}, "match": "light"}
        path = folder / "light.yaml"
        path.write_text(json.dumps(scene | {"objects": [{"plane": [1, 1], "anchor": "a"}]}))
        project = load_project(path)
        asset, setup = project.backdrop, light_setup(project, project.items)
        assert asset and setup
        desktop = [replace(each, milliseconds=0) for each in TrackedFootage(project).frames]
        request = PictureRequest(fit_within(asset.size, METERED_SIDE), colour=True)
        pictures = (requested(asset, each, request) for _, each in read_pictures(asset.clip))
        page = [*add_light(desktop, pictures, asset.clip.times.starts, setup)]
        pairs = [
            pair for pair in zip(desktop, page, strict=True) if all(f.appearances for f in pair)
        ]
        curves = [[each.appearances["a"].light for each in pair] for pair in pairs]
        theirs, ours = 255 * np.clip(greys @ np.swapaxes(curves, 0, 1), 0, 1)
        gaps, change = (np.abs(theirs - each).mean() for each in (ours, 255 * x))
        flicker = np.median(np.abs(np.diff(ours, 2, axis=0)).max(axis=(1, 2)))
        yield (
            f"{clip}: greys are {gaps:.1f} levels from the desktop's, which moves them by "
            f"{change:.1f}; flicker {flicker:.2f}; a frame {_times(page, 2)}"
        )


def _from_the_desktop(scene: Path) -> str:
    """Says how far the floor's origin is drawn from the desktop's, while that is in view."""
    project, gaps = load_project(scene), []
    solves = TrackedFootage(project).frames, WebFootage(as_on_the_web(project)).frames
    for pair in zip(*solves, strict=True):
        if all(each.anchors for each in pair):
            due, drawn = (each.lens.project(each.anchors["ground"].pose[:, 3]) for each in pair)
            if ((due > 0) & (due < (size := pair[0].lens.size))).all():
                gaps.append(np.linalg.norm(drawn - due) * 640 / max(size))
    usual, far = np.percentile(gaps, (50, 90))
    return f"the origin is {usual:.1f} px from the desktop's, and 90% under {far:.1f}"
