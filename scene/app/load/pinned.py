"""Checks what is pinned to the screen, and notes what an AR scene has neither pinned nor anchored."""

from scene.model.item import Item
from scene.model.schema import Scene

from .problems import Problems

# These keys mean nothing on the screen. Each has the value that turns it off, and the reason.
IDLE_KEYS = {
    "billboard": (False, "always faces the viewer"),
    "shadow": (0, "has no surface for it to fall on"),
    "behind": ("nothing", "is over everything"),
}
_MOST_NOTICES = 3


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
