"""The editor's actions, each as a list of operations on the scene's text."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from scene.editor.words import tr
from scene.model.geometry.transforms import Viewpoint
from scene.model.item import Item
from scene.model.project import Project, numbered
from scene.model.refining import refined_item
from scene.model.schema import Anchor, AudioObject, Background, SceneObject, VideoObject
from scene.model.schema.objects import PAGED_SUFFIXES
from scene.model.schema.scene import SIMULATOR_KEYS
from scene.model.schema.traits import Sized
from scene.model.source.document import Location, value_at
from scene.model.source.operations import Change, Copy, remapped
from scene.model.source.paths import written_path
from scene.model.timing.keyframes import Track
from scene.model.timing.timeline import ANIMATED
from scene.model.video.colour import hex_colour

CAMERA_KEYS = ("position", "look_at", "fov")  # what a keyframe of the camera can hold
_BACKDROP_SWITCHES = ("transparent", "checker", "simulator")
_KEY_SETTINGS = {
    "threshold": ("black",),
    "softness": ("black", "chroma"),
    "color": ("chroma",),
    "tolerance": ("chroma",),
    "spill": ("chroma",),
}


def settings(location: Location, values: dict[str, Any]) -> Change:
    """Returns the change that sets keys at a location. None removes a key, restoring its default."""
    return [((*location, key), value) for key, value in values.items()]


def alpha_setting(item: Item, project: Project, key: str, value: Any) -> Change:
    """Returns the change that sets one key of `alpha`, which may be written as its mode alone.

    A new mode removes the settings that only the old mode used.
    """
    location = *item.location, "alpha"
    if not isinstance(old := value_at(project.document.data, location), dict):
        if key == "mode":
            return [(location, value)]
        return [] if value is None else [(location, {"mode": old, key: value})]
    unused = [name for name, modes in _KEY_SETTINGS.items() if key == "mode" and value not in modes]
    return settings(location, {key: value, **dict.fromkeys(unused)})


def backdrop_word(written: Any) -> str:
    """Returns a `background` value in its one-word form."""
    if not isinstance(written, dict):
        return written if isinstance(written, str) else ""
    if camera := value_at(written, ("webcam",)):
        return "webcam" if camera == "0" else f"webcam:{camera}"
    if (surface := str(value_at(written, ("simulator",))).lower()) in ("table", "wall", "room"):
        return f"simulator:{surface}"
    for kind in _BACKDROP_SWITCHES:
        if str(value_at(written, (kind,))).lower() in ("true", "yes", "on", "1"):
            return kind
    return str(value_at(written, ("file",)) or value_at(written, ("color",)) or "")


def backdrop(written: Any, word: str) -> Change:
    """Returns the change that sets the backdrop from one word, keeping the long form's other options."""
    if not isinstance(written, dict):
        return [(("background",), word or None)]
    new = Background.expand(word) if word else {"color": None}
    old = dict.fromkeys(("file", "webcam", *_BACKDROP_SWITCHES)) | without_page(Path(word))
    if "simulator" not in new:
        old |= dict.fromkeys(SIMULATOR_KEYS)
    elif str(new["simulator"]).lower() == "room":
        old["photo"] = None
    return settings(("background",), old | new)


def simulator_setting(written: Any, place: str, key: str, value: Any) -> Change:
    """Returns the change that sets one key of the simulator, which may be written as one word."""
    if isinstance(written, dict):
        return [(("background", key), value)]
    return [] if value is None else [(("background",), {"simulator": place, key: value})]


def current(item: Item, name: str, elapsed: float) -> Any:
    """Returns a property's value at a time on the item's clock, from its keyframes if it has any."""
    track = Track(item.spec.keyframes, name, item.spec.repeat) if name in ANIMATED else None
    return track.at(elapsed).tolist() if track else getattr(item.spec, name)


def key_time(elapsed: float, fps: float) -> float:
    """Returns the start of the frame that is showing, rounded down so that it is never later."""
    return float(np.floor(int(elapsed * fps + 1e-3) / fps * 1e4 + 1e-6) / 1e4)


def keyframes(
    location: Location, keys: Sequence[Any], values: dict[float, dict[str, Any]]
) -> Change:
    """Returns the change that sets values on the keyframe at each time, adding one if there is none."""
    change: Change = []
    fresh = count(len(keys))
    for time, own in values.items():
        place = next((at for at, key in enumerate(keys) if abs(key.time - time) < 1e-3), None)
        if place is None:
            change.append(((*location, "keyframes", next(fresh)), {"time": time, **own}))
        else:
            change += settings((*location, "keyframes", place), own)
    return change


def tidy(name: str, value: Any) -> Any:
    """Returns a value as it should be written: rounded, and a uniform scale as one number."""
    if name == "tint":
        return value if value is None or isinstance(value, str) else hex_colour(value)
    is_uniform = name == "scale" and len(set(value)) == 1
    return np.round(value[0] if is_uniform else value, 4).tolist() if name in ANIMATED else value


def object_values(
    item: Item, values: dict[str, Any], time: float, *, keyed: bool = False
) -> Change:
    """Returns the change that sets an object's properties.

    A property that has keyframes gets one at `time`, since its plain value is not in use. With
    `keyed`, so does any that can be animated.
    """
    keys, plain = item.spec.keyframes, {name: tidy(name, value) for name, value in values.items()}
    moving = {
        name: plain.pop(name)
        for name in values
        if name in ANIMATED and (keyed or Track(keys, name))
    }
    by_time = {time: moving} if moving else {}
    return settings(item.location, plain) + keyframes(item.location, keys, by_time)


def previewed(project: Project, name: str, values: Mapping[Item, Any]) -> Project:
    """Returns the project with one property changed on some items, without going through the text."""

    def changed(item: Item) -> Item:
        # A shadow has the keys that shape its caster, and follows the rest as a child.
        is_shaped = item.is_shadow and name not in SceneObject.model_fields
        if (source := project.items[item.parent or 0] if is_shaped else item) not in values:
            return item
        keys, value = item.spec.keyframes, values[source]
        update: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list | np.ndarray) else value
        }
        # The value goes where the edit will put it, since a pin is measured without the keyframes.
        if name in ANIMATED and Track(keys, name):
            update = {"keyframes": [key.model_copy(update=update) for key in keys]}
        return refined_item(replace(item, spec=item.spec.model_copy(update=update)))

    return replace(project, items=[*map(changed, project.items)])


def fit(item: Item, how: str | None) -> Change:
    """Returns the change that sets `fit`.

    An object with no box to fit gets its print's or the screen's, or else keeps the size that it has.
    """
    spec, values = item.spec, {"fit": how}
    if not how or not isinstance(spec, Sized) or spec.size or (spec.width and spec.height):
        return settings(item.location, values)
    size = None if item.print_size or spec.screen else np.round(item.size, 4).tolist()
    return settings(item.location, values | {"width": None, "height": None, "size": size})


def one_side(item: Item, name: str, length: float) -> Change:
    """Returns the change that sets the width or the height, and lets the other follow the content."""
    return settings(item.location, {"width": None, "height": None, name: length})


def fade_in(item: Item) -> Change:
    if isinstance(item.spec, AudioObject):
        return settings(item.location, {"fade_in": 1})
    values = {item.delay: {"opacity": 0.0}, item.delay + 1: {"opacity": item.spec.opacity}}
    return keyframes(item.location, item.spec.keyframes, values)


def height_above_base(item: Item, scale: Any) -> float:
    """Returns how far an item's position is above its bottom edge. That is 0 for a group."""
    if not item.visual:
        return 0.0
    return float(np.linalg.norm(item.shape[:3, 1]) / 2 - item.shape[1, 3]) * float(scale[1])


def stand_up(item: Item, project: Project, time: float, position: Any, scale: Any) -> Change:
    """Returns the change that stands an item upright, with its bottom edge on its print or floor."""
    up = project.scene.anchors[item.anchor].up_axis if item.anchor else 1
    lift = height_above_base(item, scale)
    place = [lift if axis == up else value for axis, value in enumerate(position)]
    return object_values(item, {"rotation": (90 * (up == 2), 0, 0), "position": place}, time)


def camera_values(viewpoint: Viewpoint) -> dict[str, Any]:
    return {key: np.round(getattr(viewpoint, key), 3).tolist() for key in CAMERA_KEYS}


def camera_fov(project: Project, fov: float, time: float) -> Change:
    keys = project.scene.camera.keyframes
    if Track(keys, "fov"):
        return keyframes(("camera",), keys, {time: {"fov": fov}})
    return [(("camera", "fov"), fov)]


def free_name(stem: str, taken: Container[str]) -> str:
    """Returns `stem`, or else the first of `stem-2`, `stem-3` and so on that is not taken."""
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)


def add_objects(
    project: Project, entries: list[dict[str, Any]], anchor: str | None
) -> tuple[Change, list[Location]]:
    """Returns the change that appends objects on an anchor, and their locations after it."""
    first, on = len(project.scene.objects), {"anchor": anchor} if anchor else {}
    places: list[Location] = [("objects", first + at) for at in range(len(entries))]
    surface = project.scene.anchors.get(anchor or "")
    entries = [entry | _resting(entry, surface) | on for entry in entries]
    return list(zip(places, entries, strict=True)), places


def _resting(entry: dict[str, Any], anchor: Anchor | None) -> dict[str, Any]:
    """Returns the keys that keep a new object from being half sunk into its surface."""
    if anchor and "box" in entry:
        lift = [each / 2 * (axis == anchor.up_axis) for axis, each in enumerate(entry["box"])]
        return {"position": lift}
    if anchor and anchor.up_axis == 1 and entry.keys() & {"video", "image", "text"}:
        height = entry.get("height", anchor.breadth)
        return {"height": height, "position": [0, height / 2, 0]}
    return {}


def plain_entry(key: str, unit: float) -> dict[str, Any]:
    """Returns the keys of a new text, plane or box, sized in proportion to `unit`."""
    if key == "text":
        return {"text": tr("Text"), "height": unit / 5}
    return {key: [unit * each for each in SceneObject.kinds[key].starter]}


def replace_file(item: Item, project: Project, path: Path) -> Change:
    """Returns the change that gives an object another file.

    The object keeps its name if anything uses that, and loses the keys that its new kind lacks.
    """
    [(key, written)] = file_entry(path, project).items()
    lost = type(item.spec).model_fields.keys() - SceneObject.kinds[key].model_fields.keys()
    triggers = (trigger for each in project.items for trigger in each.spec.triggers)
    used = {tap.object for tap in project.scene.taps}.union(*(each.target for each in triggers))
    name = {"name": item.name} if item.name in used and not item.spec.name else {}
    values = dict.fromkeys([*lost, "trim", "loop_from"]) | without_page(path) | name
    return settings(item.location, values | {key: written})


def without_page(path: Path) -> dict[str, Any]:
    """Returns the values that remove `page`, unless the file that takes over has pages too."""
    return {} if path.suffix.lower() in PAGED_SUFFIXES else {"page": None}


def file_entry(path: Path, project: Project) -> dict[str, Any]:
    """Returns the keys of a new object for a file, whose suffix chooses the kind."""
    kinds = (kind for kind in SceneObject.kinds.values() if path.suffix.lower() in kind.suffixes)
    return {next(kinds, VideoObject).key: written_path(path, project.document.path.parent)}


def rename(item: Item, project: Project, name: str | None) -> Change:
    """Returns the change that renames an object, and the triggers and taps that name it."""
    wanted = {each: each.spec.name for each in project.items if not each.helper} | {item: name}
    return [*follow_names(project, wanted), ((*item.location, "name"), name)]


def reword(texts: Mapping[Item, str], project: Project) -> Change:
    """Returns the change that sets the words of some texts.

    A text with no name is known by its words, so triggers on it have to follow them.
    """
    wanted = {each: each.spec.name for each in project.items if not each.helper}
    for item, words in texts.items():
        wanted[item] = item.spec.name or item.spec.model_copy(update={"text": words}).default_name
    change: Change = [((*item.location, "text"), words) for item, words in texts.items()]
    return [*follow_names(project, wanted), *change]


def delete(items: Sequence[Item], project: Project) -> Change:
    """Returns the change that removes objects, and the triggers and taps that name only them."""
    gone = set(items)
    kept = {
        each: each.spec.name
        for number, each in enumerate(project.items)
        if not each.helper and not any(project.items[at] in gone for at in project.lineage(number))
    }
    return [*follow_names(project, kept), *((item.location, None) for item in items)]


def duplicate(items: Sequence[Item], project: Project) -> tuple[Change, list[Location]]:
    """Returns the change that copies objects, and the locations of the copies after it."""
    taken = {each.name for each in project.items}
    change: Change = []
    for item in items:
        taken.add(name := free_name(item.spec.name or item.spec.default_name, taken))
        change.append((item.location, Copy({"name": name})))
    places = filter(None, (remapped(item.location, change) for item in items))
    return change, [(*place[:-1], int(place[-1]) + 1) for place in places]


def follow_names(project: Project, kept: dict[Item, str | None]) -> Change:
    """Returns the change that keeps triggers and taps on their objects through an edit.

    `kept` maps each object that will remain to the `name` key that it will have.
    """
    # Namesakes are numbered in file order, so one edit can rename other objects too.
    fresh = numbered(given or item.spec.default_name for item, given in kept.items())
    names = {item.name: name for item, name in zip(kept, fresh, strict=True)}
    change = _follow(("taps",), "object", [[tap.object] for tap in project.scene.taps], names)
    # A trigger acts on all that were given its target's name, so it stays while one still has it.
    names |= {
        name: name
        for item, name in kept.items()
        if name and name == item.spec.name and name != item.name
    }
    for item in kept:
        targets = [trigger.target for trigger in item.spec.triggers]
        change += _follow((*item.location, "triggers"), "target", targets, names)
    return change


def _follow(
    location: Location, key: str, named: Sequence[list[str]], names: dict[str, str]
) -> Change:
    """Renames `key` in a list's entries, and removes those that name only what `names` lacks."""
    kept = [[names[name] for name in each if name in names] for each in named]
    if named and all(named) and not any(kept):
        return [(location, None)]
    return [
        ((*location, number, key), one_or_list(new)) if new else ((*location, number), None)
        for number, (old, new) in enumerate(zip(named, kept, strict=True))
        if new != old
    ]


def one_or_list(values: list[str]) -> str | list[str] | None:
    """Returns a list as it is best written: a single value alone, and an empty one as None."""
    return values[0] if len(values) == 1 else values or None


def motion(item: Item, name: str, given: dict[str, float] | None) -> Change:
    """Returns the change that turns a motion on with the `given` settings, or off if that is None.

    `motion` is written as briefly as it can be.
    """
    moves = {
        key: move.model_dump(exclude_none=True) for key, move in item.spec.motion.moves.items()
    }
    if given is None:
        del moves[name]
    else:
        moves[name] = moves.get(name, {}) | given
    written = moves if any(moves.values()) else one_or_list(list(moves))
    return settings(item.location, {"motion": written})
