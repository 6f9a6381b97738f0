"""Loads a project from a path, and finds every mistake in one go. Nothing here draws."""

import difflib
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from scene.media.alpha.choose_layout import backdrop_asset
from scene.media.decode.clips import open_clip
from scene.media.decode.sound_streams import lost_sound
from scene.media.pictures.stills import notices_of, open_still
from scene.model.errors import FileError, InputError, Mistake
from scene.model.project import MAX_OBJECTS, Project, walk
from scene.model.schema import Background, VideoObject
from scene.model.source import document as documents
from scene.model.source.document import Document, Location
from scene.model.source.paths import locate
from scene.model.source.validation import validate
from scene.model.timing.trigger_loops import endless_triggers
from scene.model.video.alpha_layout import Asset

from .anchors import given_lens, grid_items, head_items, load_targets
from .file_cache import FileCache, signature
from .items import load_items
from .missing import missing_files, settings_without
from .objects import start_opening
from .pages import at_page
from .pinned import out_of_sight
from .problems import Problems

if TYPE_CHECKING:
    from scene.tracking.simulator.plan import Photo

    from .mockup import Mockup

_SCENE_SUFFIXES = (".yaml", ".yml", ".json", ".txt")


def read_document(path: Path, *, alpha: str = "auto", fps: float | None = None) -> Document:
    """Returns the scene at `path`, or makes one up to show the clip there with these settings."""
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
    document = documents.parse(path if path.name == found.name else found, text)
    return replace(document, generated=True)


def read_or_start(path: Path | None, *, may_be_new: bool = False) -> Document:
    """Returns the scene at `path`, or an empty one if there is no path or the file may be new.

    With no path, the scene gets its name when it is saved.
    """
    if path is None:
        return replace(documents.parse(Path.cwd() / "untitled.yaml", ""), generated=True)
    if may_be_new and path.suffix.lower() in (".yaml", ".yml") and path.parent.is_dir():
        # A name that is close to another is more likely a slip than a new scene.
        others = [each.name.lower() for each in path.parent.iterdir()]
        if not difflib.get_close_matches(path.name.lower(), others, 1, 0.85):
            return documents.parse(path, "")
    return read_document(path)


def parse_background(text: str) -> Background:
    """Parses a background from the command line, where paths start from the current folder."""
    try:
        return Background.model_validate(text)
    except ValidationError as error:
        reason = str(error.errors()[0].get("ctx", {}).get("error", "this is not a background"))
        raise InputError(Mistake("--background", None, reason)) from error


def load_project(path: Path, background: Background | None = None) -> Project:
    return Loader(background).load(read_document(path))


def refuse_webcam(project: Project, remedy: str) -> None:
    if project.scene.background.webcam:
        message = f"a webcam is live, so it cannot be rendered offline; {remedy}"
        raise InputError(project.document.mistake(("background",), message))


class Loader:
    """A loader of projects, which keeps their files open from one load to the next.

    `background` replaces the scene's own. `placeholders` tolerates damaged clips and missing files.
    `strict` checks artwork even with nothing to track.
    """

    def __init__(
        self,
        background: Background | None = None,
        *,
        placeholders: bool = False,
        strict: bool = False,
    ) -> None:
        self.background = background
        self._placeholders = placeholders
        self._strict = strict
        self._cache = FileCache()
        self._mockup: Mockup | None = None
        self.holds_framing = (
            False  # whether an edit of the objects leaves the simulator's camera be
        )
        self.is_framing_held = False  # whether the last load did so

    def load(self, document: Document) -> Project:
        if document.root is None and not self._placeholders:
            message = "the scene is empty; try `objects: [{video: a.mp4}]`"
            raise InputError(document.mistake((), message))
        absent: dict[Path, str] = {}
        scene, mistakes = validate(
            document,
            skip_background=self.background is not None,
            absent=absent if self._placeholders else None,
        )
        missing = missing_files(document, scene, absent)
        scene = settings_without(scene, missing) if missing else scene
        if self.background:
            scene = scene.model_copy(update={"background": self.background})
        if sum(1 for _ in walk(scene.objects)) > MAX_OBJECTS:
            message = f"there are more than {MAX_OBJECTS} objects; split the scene"
            raise InputError(*mistakes, document.mistake(("objects",), message))
        problems = Problems(document, mistakes, self._placeholders, missing=missing)
        cache, background = self._cache, scene.background
        backdrop = lens = photo = None
        with cache.loading():
            strict = self._strict or background.is_a_place
            start_opening([spec for _, spec in walk(scene.objects)], cache)
            targets = load_targets(scene, cache, problems, strict=strict)
            items = load_items(scene, targets, cache, problems)
            for item in items:
                if item.asset and isinstance(item.spec, VideoObject):
                    _check_sound(item.asset, item.spec, item.source_location, cache, problems)
            items += head_items(scene) + grid_items(scene)
            if file := background.photo:
                from .mockup import load_photo  # OpenCV takes a while to import.

                with problems.at(("background", "photo")):
                    loading = partial(load_photo, file)
                    photo = cache.start(file, ("photo", signature(file)), loading).result()
            elif file := background.file:
                location = ("--background",) if self.background else ("background",)
                with problems.at(location), at_page(problems, location):
                    key = signature(file), background.model_copy(update={"volume": 0, "mute": 0})
                    opening = partial(_open_backdrop, file, background)
                    backdrop = cache.start(file, key, opening).result()
                    _check_sound(backdrop, background, location, cache, problems)
                    for notice in notices_of(backdrop.clip):
                        problems.note_once(str(notice), location, notice)
                # Opening a sequence may have found that some of its frames are missing.
                if file in missing:
                    scene = settings_without(scene, {file})
            if logo := scene.page.logo:
                with problems.at(("page", "logo")):
                    cache.start(logo, ("logo", signature(logo)), partial(open_still, logo)).result()
            with problems.at(("camera", "calibration")):
                lens = given_lens(scene, backdrop)
            if problems.mistakes:
                raise InputError(*problems.mistakes)
        notices = list(dict.fromkeys(problems.notices))
        project = Project(
            document, scene, items, backdrop, notices, targets, lens, None, tuple(missing.values())
        )
        if endless := endless_triggers(project):
            raise InputError(*endless)
        project = self._filmed(project, photo) if background.simulator else project
        project.notices.extend(out_of_sight(project))
        return project

    def _filmed(self, project: Project, photo: "Photo | None") -> Project:
        """Returns the project with the simulator's footage as its backdrop."""
        from .mockup import Mockup  # OpenCV takes a while to import.

        mockup, held = Mockup(project, photo), self._mockup
        self.is_framing_held = bool(self.holds_framing and held and held.stands_for(mockup))
        self._mockup = held if held and self.is_framing_held else mockup
        return self._mockup(replace(project, film=self._mockup))


def _check_sound(
    asset: Asset,
    spec: VideoObject | Background,
    location: Location,
    cache: FileCache,
    problems: Problems,
) -> None:
    """Adds a notice if a clip is meant to be heard, and has only sound that cannot be decoded."""
    clip = asset.clip
    if spec.volume and not spec.mute and not clip.audio:
        with problems.at(location):
            key = "lost sound", clip.path, clip.signature
            if notice := cache.start(
                f"the sound of {clip.path}", key, partial(lost_sound, clip)
            ).result():
                problems.note_once(clip.path, location, notice)


def _open_backdrop(file: Path, background: Background) -> Asset:
    clip = open_still(file, background.page) if background.page else open_clip(file)
    return backdrop_asset(clip, background)
