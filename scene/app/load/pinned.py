"""Checks what is pinned to the screen, and notes what an AR scene has neither pinned nor anchored."""

from collections.abc import Iterator

import numpy as np

from scene.model.errors import Mistake
from scene.model.geometry.transforms import BOX_CORNERS, Floats
from scene.model.item import Item
from scene.model.project import Project
from scene.model.schema import Scene
from scene.model.screen import extent
from scene.model.timing.timeline import Timeline

from .problems import Problems

# These keys mean nothing on the screen. Each has the value that turns it off, and the reason.
IDLE_KEYS = {
    "billboard": (False, "always faces the viewer"),
    "shadow": (0, "has no surface for it to fall on"),
    "behind": ("nothing", "is over everything"),
}
_MOST_NOTICES = 3
# An object is too large at so many times the output both ways, or one way, since a ticker is long.
_TOO_LARGE, _TOO_LONG = 3, 30
_SHARES = "on the screen, 1 is the output's shorter side"
# Each way to be out of sight has the keys that may be to blame, and its message.
_OUT_OF_SIGHT = {
    "large": (("height", "width", "size", "font_size", "plane", "scale"),
              f"is many times larger than the output; {_SHARES}, so try a size such as 0.1"),
    "off": (("position", "keyframes"),
            f"is wholly off the output; `position` is an offset from its pinned place, with +Y up, and {_SHARES}"),
}  # fmt: skip


def check_pinned(items: list[Item], problems: Problems) -> None:
    """Reports the kinds and keys that cannot be on the screen."""
    for item in (each for each in items if each.screen):
        spec, place = item.spec, item.location
        if not item.is_flat:
            key = "occluder" if getattr(spec, "occluder", False) else spec.key
            remedy = "remove `screen`" if spec.screen else "move it out of its pinned parent"
            why = f"only clips, pictures, text and planes can be pinned to the screen; {remedy}"
            blamed = "screen" if spec.screen else key
            problems.add((*place, blamed), f"{blamed}: {why}")
        if spec.anchor and not spec.screen:
            why = (
                "its parent is pinned to the screen; move it out, or give it a `screen` of its own"
            )
            problems.add((*place, "anchor"), f"anchor: {why}")
        for key, (off, reason) in IDLE_KEYS.items():
            if getattr(spec, key, off) != off:
                why = f"it has no effect, since what is pinned to the screen {reason}; remove it"
                problems.tolerate((*place, key), f"{key}: {why}")


def out_of_sight(project: Project) -> Iterator[Mistake]:
    """Yields a notice for each pinned object that never comes onto the output, or that dwarfs it."""
    if not project.pins:
        return
    items, timeline, screen = project.items, Timeline(project), np.array(extent(project.aspect))
    shown = [at for at, item in enumerate(items) if item.screen and item.visual]
    # One moment, after any entrance, clears most objects, and the whole animation is slow to sample.
    late = timeline.worlds_at(1000.0)
    faults = {
        at: _fault((BOX_CORNERS @ (late[at] @ items[at].extent).T)[None], screen)
        and _fault(timeline.corners[:, at], screen)
        for at in shown
    }
    held: dict[int, set[str | None]] = {}  # the faults of all that each item holds
    for number in shown:
        for at in project.lineage(number):
            held.setdefault(at, set()).add(faults[number])
    blamed: dict[int, str] = {}
    for number in shown:
        if fault := faults[number]:
            alike = (
                at for at in project.lineage(number) if items[at].screen and held[at] == {fault}
            )
            blamed.setdefault(min(alike, default=number), fault)
    for number, fault in [*blamed.items()][:_MOST_NOTICES]:
        item, (keys, message) = items[number], _OUT_OF_SIGHT[fault]
        given = [key for key in keys if key in item.spec.model_fields_set]
        yield project.document.mistake((*item.location, *given[:1]), f"{item.name} {message}")


def _fault(corners: Floats, screen: Floats) -> str | None:
    """Returns the key of `_OUT_OF_SIGHT` that fits an object with these corners at several times."""
    points = corners[..., :2] / screen
    size = np.median(np.ptp(points, axis=1), axis=0)
    if size.min() > _TOO_LARGE or size.max() > _TOO_LONG:
        return "large"
    is_off = (points.min(axis=(0, 1)) >= 0.5) | (points.max(axis=(0, 1)) <= -0.5)
    return "off" if is_off.any() else None


def note_unplaced(scene: Scene, items: list[Item], problems: Problems) -> None:
    """Notes the outermost objects of an AR scene that show something, all of it neither anchored nor pinned."""
    if not scene.anchors or problems.mistakes:
        return
    # Each item has True if it shows something unplaced, and False if something placed. A group has its children's.
    shown: list[set[bool]] = [set() for _ in items]
    for number, item in reversed([*enumerate(items)]):
        if item.visual and not (item.solid and item.solid.is_occluder):
            shown[number] = {not (item.anchor or item.screen)}
        if item.parent is not None:
            shown[item.parent] |= shown[number]
    unplaced: list[Item] = []
    for item, own in zip(items, shown, strict=True):
        if own == {True} and not (unplaced and unplaced[-1].holds(item.location)):
            unplaced.append(item)
    for count, item in enumerate(unplaced[:_MOST_NOTICES], 1):
        can_be_pinned = all(each.is_flat for each in items if item.holds(each.location))
        remedy = "pin it with `screen: top` or another side, or " * can_be_pinned
        others = len(unplaced) - count if count == _MOST_NOTICES else 0
        message = (
            f"{item.name} is on no anchor, so it floats before the camera; "
            f"{remedy}give it `anchor: {next(iter(scene.anchors))}`"
        )
        message += f" (and {others} more like it)" * bool(others)
        problems.notices.append(problems.document.mistake(item.location, message))
