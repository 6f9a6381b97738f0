"""The timeline's edits: keyframes, and when an object starts and what of its clip it plays."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from scene.model.item import Item
from scene.model.project import Project
from scene.model.source.document import Location
from scene.model.source.operations import Change
from scene.model.timing.keyframes import Keyframed
from scene.model.timing.timeline import ANIMATED

from . import changes

CAMERA: Location = ("camera",)
_SHORTEST = 0.02


class Key(NamedTuple):
    """A keyframe, by the location of its object or the camera, and its index there."""

    owner: Location
    number: int

    @property
    def location(self) -> Location:
        return *self.owner, "keyframes", self.number


def owner_at(project: Project, owner: Location) -> Keyframed:
    return project.scene.camera if owner == CAMERA else project.items[project.numbers[owner]].spec


def keyframe(project: Project, key: Key) -> Any:
    return owner_at(project, key.owner).keyframes[key.number]


def shifted(project: Project, keys: Collection[Key], by: float) -> Change:
    """Returns the change that moves keyframes together by some seconds, but not before the start."""
    by = max([by, *(-keyframe(project, key).time for key in keys)])
    return [((*key.location, "time"), round(keyframe(project, key).time + by, 4)) for key in keys]


def eased(keys: Collection[Key], ease: str) -> Change:
    return [((*key.location, "ease"), None if ease == "linear" else ease) for key in keys]


def deleted(project: Project, keys: Collection[Key]) -> Change:
    """Returns the change that removes keyframes, and `repeat` with an owner's last one."""
    change: Change = [(key.location, None) for key in keys]
    for owner in {key.owner for key in keys}:
        if sum(key.owner == owner for key in keys) == len(owner_at(project, owner).keyframes):
            change += changes.settings(owner, {"keyframes": None, "repeat": None})
    return change


def values_of(project: Project, keys: Collection[Key]) -> list[dict[str, Any]]:
    """Returns the keyframes' values in order of time, as a scene would write them."""
    dumped = (keyframe(project, key).model_dump(exclude_none=True) for key in keys)
    tidied = ({name: changes.tidy(name, value) for name, value in each.items()} for each in dumped)
    return sorted(tidied, key=lambda each: each["time"])


def pasted(
    project: Project, owner: Location, values: Sequence[dict[str, Any]], time: float
) -> Change:
    """Returns the change that sets copied keyframes on `owner`, with the first at `time`.

    Values that the owner does not have, such as a camera's `fov` on an object, are left out.
    """
    known = changes.CAMERA_KEYS if owner == CAMERA else ANIMATED
    by_time = {
        round(each["time"] - values[0]["time"] + time, 4): {
            name: each[name] for name in (*known, "ease") if name in each
        }
        for each in values
        if each.keys() & known
    }
    return changes.keyframes(owner, owner_at(project, owner).keyframes, by_time)


def slid(project: Project, item: Item, by: float) -> Change:
    """Returns the change that moves an object's start, with its keyframes and its children's."""
    by = max(by, -item.spec.start)
    family = (each for each in project.items if item.holds(each.location))
    change: Change = [((*item.location, "start"), round(item.spec.start + by, 4) or None)]
    if item.spec.end:
        change.append(((*item.location, "end"), round(item.spec.end + by, 4)))
    for each in family:
        for number, key in enumerate(() if each.helper else each.spec.keyframes):
            time = round(max(key.time + by, 0), 4)
            change.append(((*Key(each.location, number).location, "time"), time))
    return change


def ended(item: Item, by: float) -> Change:
    """Returns the change that moves an object's `end`."""
    end = max((item.spec.end or 0) + by, item.spec.start + _SHORTEST)
    return [((*item.location, "end"), round(end, 4))]


def trimmed(item: Item, start_by: float, end_by: float) -> Change:
    """Returns the change that moves the ends of a clip's trim, by seconds of the scene.

    The object's start moves too, so that what is left of the clip plays when it did.
    """
    playback = item.playback
    assert playback
    speed, whole = playback.speed, playback.times.duration
    earliest = max(playback.start - item.spec.start * speed, 0)
    start = min(max(playback.start + start_by * speed, earliest), playback.end - _SHORTEST)
    end = max(min(playback.end + end_by * speed, whole), start + _SHORTEST)
    is_whole = start < 1e-4 and end > whole - 1e-4
    values = {
        "trim": None if is_whole else [round(start, 4), round(end - 5e-5, 4)],
        "start": round(item.spec.start + (start - playback.start) / speed, 4) or None,
    }
    if (getattr(item.spec, "loop_from", None) or 0) >= end - _SHORTEST:
        values["loop_from"] = None
    return changes.settings(item.location, values)
