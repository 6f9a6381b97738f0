"""From a path to a project, with every mistake found in one go. Nothing here draws."""

import os
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from scene.media.assets import opaque_asset, read_asset, with_overrides
from scene.media.clips import open_clip
from scene.media.fills import fill_slots
from scene.media.stills import open_still
from scene.model import document as documents
from scene.model.clip import file_signature
from scene.model.document import Document, Location
from scene.model.errors import DamagedError, FileError, InputError, Mistake
from scene.model.layout import Asset
from scene.model.paths import locate, sequence_files
from scene.model.project import MAX_OBJECTS, Item, Project, walk
from scene.model.schema import Background, Scene, SceneObject
from scene.model.validation import validate

_SCENE_SUFFIXES = (".yaml", ".yml", ".json", ".txt")


def read_document(path: Path, *, alpha: str = "auto", fps: float | None = None) -> Document:
    """The scene at `path`, or one made up to show the clip at `path` with these settings."""
    try:
        found = locate(str(path), Path.cwd(), sequences=True)
    except ValueError as error:
        raise FileError(path, str(error)) from error
    path = path if path.exists() else found
    if path.suffix.lower() in _SCENE_SUFFIXES:
        return documents.parse(path, documents.read_text(path)[0])
    lines = ["background: checker", "objects:", f"  - video: {documents.quoted(found.name)}"]
    lines += [f"    alpha: {alpha}"] * (alpha != "auto") + [f"    fps: {fps}"] * bool(fps)
    text = "".join(f"{line}\n" for line in lines)
    return replace(
        documents.parse(path if path.name == found.name else found, text), generated=True
    )


def parse_background(text: str) -> Background:
    """A background from the command line, where paths are relative to the current folder."""
    try:
        return Background.model_validate(text)
    except ValidationError as error:
        reason = str(error.errors()[0].get("ctx", {}).get("error", "this is not a background"))
        raise InputError(Mistake("--background", None, reason)) from error


def load_project(path: Path, background: Background | None = None) -> Project:
    return Loader(background).load(read_document(path))


@dataclass
class _Findings:
    document: Document
    mistakes: list[Mistake]
    notices: list[Mistake]


class Loader:
    """Remembers the files that it opened, so that loading again reads only what changed."""

    def __init__(self, background: Background | None = None, *, placeholders: bool = False) -> None:
        self.background = background
        self._placeholders = placeholders
        self._known: dict[Hashable, Future[Asset]] = {}
        self._fills: dict[Hashable, dict[int, NDArray[np.uint8]]] = {}

    def load(self, document: Document) -> Project:
        scene, mistakes = validate(document, skip_background=self.background is not None)
        if self.background:
            scene = scene.model_copy(update={"background": self.background})
        objects = list(walk(scene.objects))
        if len(objects) > MAX_OBJECTS:
            message = f"there are more than {MAX_OBJECTS} objects; split the scene"
            raise InputError(*mistakes, document.mistake(("objects",), message))
        findings = _Findings(document, mistakes, [])
        self._open_files(scene, [spec for _, spec in objects])
        items = self._items(objects, findings)
        backdrop = None
        if scene.background.file:
            location = ("--background",) if self.background else ("background",)
            backdrop = self._result(_backdrop_key(scene.background), location, findings)
        if findings.mistakes:
            raise InputError(*findings.mistakes)
        return Project(document, scene, items, backdrop, list(dict.fromkeys(findings.notices)))

    def _open_files(self, scene: Scene, specs: list[SceneObject]) -> None:
        jobs: dict[Hashable, Callable[[], Asset]] = {
            _object_key(spec): partial(_open_object, spec)
            for spec in specs
            if spec.video or spec.image
        }
        if scene.background.file:
            jobs[_backdrop_key(scene.background)] = partial(_open_backdrop, scene.background)
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8), "open")
        try:
            self._known = {
                key: self._known.get(key) or pool.submit(job) for key, job in jobs.items()
            }
            pool.shutdown()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _result(self, key: Hashable, location: Location, findings: _Findings) -> Asset | None:
        try:
            return self._known[key].result()
        except FileError as error:
            tolerated = self._placeholders and isinstance(error, DamagedError)
            found = findings.notices if tolerated else findings.mistakes
            found.append(findings.document.file_mistake(location, error))
            return None

    def _items(
        self, objects: list[tuple[Location, SceneObject]], findings: _Findings
    ) -> list[Item]:
        numbers = {location: number for number, (location, _) in enumerate(objects)}
        names: dict[str, int] = {}
        doubted: set[Asset] = set()
        old_fills, self._fills = self._fills, {}
        items = []
        for location, spec in objects:
            path = spec.video or spec.image
            name = spec.name or (path.stem if path else "group")
            names[name] = names.get(name, 0) + 1
            item = Item(
                name if names[name] == 1 else f"{name} ({names[name]})",
                spec,
                location,
                numbers.get(location[:-2]),
            )
            place = (*location, "video" if spec.video else "image")
            asset = self._result(_object_key(spec), place, findings) if path else None
            if asset and asset.doubt and asset not in doubted:
                doubted.add(asset)
                findings.notices.append(
                    findings.document.file_mistake(place, FileError(path or "", asset.doubt))
                )
            fills = {}
            if asset and spec.slots:
                files = [(slot.image, slot.font) for slot in spec.slots.values()]
                key = asset, tuple(spec.slots.items()), tuple(_signature(*pair) for pair in files)
                fills = self._fills.get(key) or old_fills.get(key) or _fill(asset, item, findings)
                self._fills[key] = fills if not findings.mistakes else {}
            items.append(replace(item, asset=asset, fills=fills, damaged=bool(path and not asset)))
        return items


def _fill(asset: Asset, item: Item, findings: _Findings) -> dict[int, NDArray[np.uint8]]:
    fills: dict[int, NDArray[np.uint8]] = {}
    for tag, slot in item.spec.slots.items():
        location = (*item.location, "slots", tag)
        try:
            fills |= fill_slots(asset, tag, slot)
        except FileError as error:
            findings.mistakes.append(findings.document.file_mistake(location, error))
        except ValueError as error:
            findings.mistakes.append(findings.document.mistake(location, f"{tag}: {error}"))
    return fills


def _signature(*paths: Path | None) -> Hashable:
    files = [file for path in paths if path for file in sequence_files(path).values() or [path]]
    return paths, tuple(map(file_signature, files))


def _object_key(spec: SceneObject) -> Hashable:
    files = _signature(spec.video, spec.image, spec.alpha.matte)
    return files, spec.alpha, spec.matrix, spec.range, spec.fps


def _backdrop_key(background: Background) -> Hashable:
    return _signature(background.file), background.matrix, background.range


def _open_object(spec: SceneObject) -> Asset:
    if spec.image:
        return read_asset(open_still(spec.image), spec.alpha, may_be_packed=False)
    assert spec.video
    return read_asset(with_overrides(open_clip(spec.video, spec.fps), spec), spec.alpha)


def _open_backdrop(background: Background) -> Asset:
    assert background.file
    asset = opaque_asset(with_overrides(open_clip(background.file), background))
    # A see-through backdrop shows the background colour, not whatever lies under its clear pixels.
    return replace(asset, layout=replace(asset.layout, native=asset.clip.has_alpha))
