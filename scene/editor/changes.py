"""The editor's actions as changes to the scene's text."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from scene.model.geometry.transforms import Viewpoint
from scene.model.project import Item, Project, numbered
from scene.model.schema import Background
from scene.model.source import editing
from scene.model.source.document import Location, parse, value_at
from scene.model.source.paths import written_path
from scene.model.source.splicing import reread
from scene.model.timing.keyframes import Track
from scene.model.timing.timeline import ANIMATED

Change = Callable[[str], str]

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tga", ".tif", ".tiff")
MODEL_SUFFIXES = (".glb", ".gltf")
CLIP_SUFFIXES = (".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".gif", ".apng", ".webp", ".avif")
_BACKDROP_SWITCHES = ("transparent", "checker", "simulator")
_KEY_SETTINGS = {
    "threshold": ("black",),
    "softness": ("black", "chroma"),
    "color": ("chroma",),
    "tolerance": ("chroma",),
    "spill": ("chroma",),
}


def setting(location: Location, value: Any) -> Change:
    """None takes the key away, which brings back its default."""
    if value is None:
        return lambda text: editing.remove(text, location)
    return lambda text: editing.set_value(text, location, value)


def all_of(*changes: Change) -> Change:
    def change(text: str) -> str:
        for each in changes:
            text = each(text)
        return text

    return change


def section_setting(location: Location, key: str, value: Any, short_key: str) -> Change:
    """For a section that may be written as one word, which then stands for `short_key`."""

    def change(text: str) -> str:
        old = value_at(parse(Path(), text).data, location)
        if isinstance(old, dict):
            return setting((*location, key), value)(text)
        if key == short_key or value is None:
            return setting(location, value)(text) if key == short_key else text
        return editing.set_value(
            text, location, {**({short_key: reread(old)} if old else {}), key: value}
        )

    return change


def alpha_mode(item: Item, mode: str) -> Change:
    """Takes away the settings of the key that is no longer used."""
    location = *item.location, "alpha"
    unused = [key for key, modes in _KEY_SETTINGS.items() if mode not in modes]
    return all_of(
        section_setting(location, "mode", mode, "mode"),
        *(setting((*location, key), None) for key in unused),
    )


def backdrop_word(written: Any) -> str:
    """`background` as its one-word form would have it."""
    if not isinstance(written, dict):
        return written if isinstance(written, str) else ""
    if camera := value_at(written, ("webcam",)):
        return "webcam" if camera == "0" else f"webcam:{camera}"
    for kind in _BACKDROP_SWITCHES:
        if str(value_at(written, (kind,))).lower() in ("true", "yes", "on", "1"):
            return kind
    return str(value_at(written, ("file",)) or value_at(written, ("color",)) or "")


def backdrop(word: str) -> Change:
    """Changes what the backdrop is, and keeps the long form's other options."""

    def change(text: str) -> str:
        if not isinstance(value_at(parse(Path(), text).data, ("background",)), dict):
            return setting(("background",), word or None)(text)
        new = Background.expand(word) if word else {"color": None}
        old = [kind for kind in ("file", "webcam", *_BACKDROP_SWITCHES) if kind not in new]
        values = new | dict.fromkeys(old)
        return all_of(*(setting(("background", key), values[key]) for key in values))(text)

    return change


def current(item: Item, name: str, elapsed: float) -> Any:
    track = Track(item.spec.keyframes, name) if name in ANIMATED else None
    return track.at(elapsed).tolist() if track else getattr(item.spec, name)


def key_time(elapsed: float, fps: float) -> float:
    """The start of the frame that is showing, never later."""
    return float(np.floor(int(elapsed * fps + 1e-3) / fps * 1e4 + 1e-6) / 1e4)


def keyframe(location: Location, times: list[float], time: float, values: dict[str, Any]) -> Change:
    """Sets values on the keyframe at `time`, which is made if there is none."""
    place = next((number for number, own in enumerate(times) if abs(own - time) < 1e-3), None)
    if place is None:
        return setting((*location, "keyframes", len(times)), {"time": time, **values})
    return all_of(
        *(setting((*location, "keyframes", place, key), value) for key, value in values.items())
    )


def tidy(name: str, value: Any) -> Any:
    is_uniform = name == "scale" and len(set(value)) == 1
    return np.round(value[0] if is_uniform else value, 4).tolist() if name in ANIMATED else value


def object_value(item: Item, name: str, value: Any, time: float, *, keyed: bool = False) -> Change:
    """A property that has keyframes gets one at `time`, since its plain value is not in use."""
    keys = item.spec.keyframes
    if name in ANIMATED and (keyed or Track(keys, name)):
        return keyframe(item.location, [key.time for key in keys], time, {name: tidy(name, value)})
    return setting((*item.location, name), tidy(name, value))


def previewed(project: Project, item: Item, name: str, value: Any) -> Project:
    """The project as it would look now, made without going through the text."""
    keys = [
        key.model_copy(update={name: None}) if name in ANIMATED else key
        for key in item.spec.keyframes
    ]
    value = tuple(value) if isinstance(value, list | np.ndarray) else value
    spec = item.spec.model_copy(update={name: value, "keyframes": keys})
    return replace(
        project,
        items=[
            replace(each, spec=spec) if each.name == item.name else each for each in project.items
        ],
    )


def fade_in(item: Item) -> Change:
    times, opacity = [key.time for key in item.spec.keyframes], item.spec.opacity
    start, end = item.delay, item.delay + 1
    later = times if any(abs(time - start) < 1e-3 for time in times) else [*times, start]
    return all_of(
        keyframe(item.location, times, start, {"opacity": 0}),
        keyframe(item.location, later, end, {"opacity": opacity}),
    )


def stand_up(item: Item, project: Project, time: float, position: Any, scale: Any) -> Change:
    """Upright on its print or floor, with its bottom edge on the surface."""
    on_paper = item.anchor is not None and project.scene.anchors[item.anchor].plane != "floor"
    lift = float(np.linalg.norm(item.shape[:3, 1])) * scale[1] / 2 - item.shape[1, 3] * scale[1]
    x, y, z = position
    return all_of(
        object_value(item, "rotation", (90, 0, 0) if on_paper else (0, 0, 0), time),
        object_value(item, "position", (x, y, lift) if on_paper else (x, lift, z), time),
    )


def camera_values(viewpoint: Viewpoint) -> dict[str, Any]:
    return {
        key: np.round(getattr(viewpoint, key), 3).tolist() for key in ("position", "look_at", "fov")
    }


def camera_fov(project: Project, fov: float, time: float) -> Change:
    keys = project.scene.camera.keyframes
    if Track(keys, "fov"):
        return keyframe(("camera",), [key.time for key in keys], time, {"fov": fov})
    return setting(("camera", "fov"), fov)


def free_name(stem: str, taken: list[str]) -> str:
    names = (stem if number == 1 else f"{stem}-{number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def add_object(project: Project, entry: dict[str, Any]) -> tuple[Change, Location]:
    location = "objects", len(project.scene.objects)
    anchor = {"anchor": next(iter(project.scene.anchors))} if project.scene.anchors else {}
    return setting(location, entry | anchor), location


def file_entry(path: Path, project: Project) -> dict[str, Any]:
    suffix = path.suffix.lower()
    kind = (
        "model" if suffix in MODEL_SUFFIXES else "image" if suffix in PICTURE_SUFFIXES else "video"
    )
    return {kind: written_path(path, project.document.path.parent)}


def rename(item: Item, project: Project, name: str | None) -> Change:
    wanted = {each: each.spec.name for each in project.items if not each.helper} | {item: name}
    return all_of(_follow_names(project, wanted), setting((*item.location, "name"), name))


def delete(item: Item, project: Project) -> Change:
    depth = len(item.location)
    kept = {
        each: each.spec.name
        for each in project.items
        if not each.helper and each.location[:depth] != item.location
    }
    return all_of(_follow_names(project, kept), setting(item.location, None))


def _follow_names(project: Project, kept: dict[Item, str | None]) -> Change:
    """Keeps triggers and taps on their objects, given those that will remain and their `name`s."""
    # Namesakes are numbered in file order, so one edit can rename other objects too.
    fresh = numbered(given or item.spec.default_name for item, given in kept.items())
    names = {item.name: name for item, name in zip(kept, fresh, strict=True)}
    # A trigger acts on all that were given its target's name, so it stays while one still has it.
    shared = {
        name: name
        for item, name in kept.items()
        if name and name == item.spec.name and name != item.name
    }
    lists = [
        _follow(
            (*item.location, "triggers"),
            "target",
            [trigger.target for trigger in item.spec.triggers],
            names | shared,
        )
        for item in kept
        if item.spec.triggers
    ]
    taps = _follow(("taps",), "object", [tap.object for tap in project.scene.taps], names)
    return all_of(*lists, taps)


def _follow(
    location: Location, key: str, named: Sequence[str | None], names: dict[str, str]
) -> Change:
    """Renames `key` in a list's entries, and removes those that name what `names` lacks."""
    if named and all(name is not None and name not in names for name in named):
        return setting(location, None)
    return all_of(
        *(
            setting((*location, number, key), names[name])
            if name in names
            else setting((*location, number), None)
            for number, name in reversed(list(enumerate(named)))
            if name is not None and names.get(name) != name
        )
    )


def duplicate(item: Item, project: Project) -> tuple[Change, Location]:
    copy = *item.location[:-1], int(item.location[-1]) + 1
    name = free_name(
        item.spec.name or item.spec.default_name, [each.name for each in project.items]
    )
    return all_of(
        lambda text: editing.duplicate(text, item.location), setting((*copy, "name"), name)
    ), copy
