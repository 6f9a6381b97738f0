"""Adding, renaming and removing anchors."""

from collections.abc import Sequence
from typing import Any

from scene.model.item import Item
from scene.model.project import Project
from scene.model.source.operations import Change, Rename

from . import arranging, changes
from .spaces import rescaled

USUAL_PRINT_WIDTH = 0.2


def added(
    project: Project, stem: str, entry: dict[str, Any], selection: Sequence[Item]
) -> tuple[Change, str]:
    """Returns the change that adds an anchor, and the anchor's name.

    The selected objects that are neither anchored nor pinned go onto it, as does a scene's only object.
    """
    name = changes.free_name(stem, [each.lower() for each in project.scene.anchors])
    items = selection or (project.items[:1] if len(project.scene.objects) == 1 else [])
    change: Change = [(("anchors", name), entry)]
    for item in (each for each in arranging.outermost(items) if not (each.anchor or each.screen)):
        change.append(((*item.location, "anchor"), name))
        is_unplaced = not item.spec.position[1] and not item.spec.keyframes
        if entry.get("plane") == "floor" and item.visual and is_unplaced:
            x, _, z = item.spec.position
            lift = changes.height_above_base(item, item.spec.scale)
            change += changes.object_values(item, {"position": (x, lift, z)}, 0)
    # An anchor needs a backdrop to be found in.
    background = project.scene.background
    if entry.keys() & {"face", "hand"} and not (background.file or background.webcam):
        change.insert(0, (("background",), {"webcam": 0, "mirror": True}))
    elif "background" not in project.scene.model_fields_set:
        change.insert(0, (("background",), "simulator"))
    return change, name


def plane_entry(project: Project, plane: str) -> dict[str, Any]:
    """Returns the keys of a new floor or wall."""
    # A photo has no motion to find the tilt by.
    is_photo = project.backdrop and not project.footage
    tilt = {"tilt": 15} if is_photo and plane == "floor" else {}
    return {"plane": plane, "camera_height": 1.5, **tilt}


def resized(project: Project, name: str, width: float) -> Change:
    """Returns the change that sets a print's width and scales its objects with it."""
    factor = width / project.scene.anchors[name].breadth
    change: Change = [(("anchors", name, "width"), width)]
    for item in project.items:
        if item.anchor == name and not (item.helper or item.screen):
            change += rescaled(project, item, factor)
    return change


def renamed(project: Project, old: str, new: str) -> Change:
    users: Change = [((*item.location, "anchor"), new) for item in _placed_on(project, old)]
    return [*users, (("anchors", old), Rename(new))]


def removed(project: Project, name: str) -> Change:
    """Returns the change that removes an anchor. Its objects stay, on no anchor."""
    change: Change = []
    for item in _placed_on(project, name):
        change += arranging.on_anchor(item, project, None)
    return [*change, (("anchors", name) if len(project.scene.anchors) > 1 else ("anchors",), None)]


def _placed_on(project: Project, name: str) -> list[Item]:
    """Returns the objects that name an anchor themselves, rather than inherit it."""
    items = (item for item in project.items if not item.helper)
    return [item for item in items if item.spec.anchor and item.anchor == name]
