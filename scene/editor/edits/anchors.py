"""Adding, renaming and removing anchors."""

from collections.abc import Sequence
from typing import Any

from scene.model.item import Item
from scene.model.project import Project
from scene.model.source.operations import Change, Rename

from . import arranging, changes

USUAL_PRINT_WIDTH = 0.2


def added(
    project: Project, stem: str, entry: dict[str, Any], selection: Sequence[Item]
) -> tuple[Change, str]:
    """What is selected and on no anchor goes onto it, as does a scene's only object."""
    name = changes.free_name(stem, [each.lower() for each in project.scene.anchors])
    items = selection or (project.items[:1] if len(project.scene.objects) == 1 else [])
    change: Change = [(("anchors", name), entry)]
    change += [
        ((*item.location, "anchor"), name) for item in arranging.outermost(items) if not item.anchor
    ]
    if (
        "background" not in project.scene.model_fields_set
    ):  # Or there would be nothing to see it in.
        change.insert(0, (("background",), "simulator"))
    return change, name


def plane_entry(project: Project, plane: str) -> dict[str, Any]:
    # A photo has no motion to find the tilt by.
    is_photo = project.backdrop and not project.footage
    return {"plane": plane, "camera_height": 1.5} | (
        {"tilt": 15} if is_photo and plane == "floor" else {}
    )


def renamed(project: Project, old: str, new: str) -> Change:
    users: Change = [((*item.location, "anchor"), new) for item in _placed_on(project, old)]
    return [*users, (("anchors", old), Rename(new))]


def removed(project: Project, name: str) -> Change:
    """Its objects stay, on no anchor."""
    change = [
        each
        for item in _placed_on(project, name)
        for each in arranging.on_anchor(item, project, None)
    ]
    return [*change, (("anchors", name) if len(project.scene.anchors) > 1 else ("anchors",), None)]


def _placed_on(project: Project, name: str) -> list[Item]:
    return [
        item
        for item in project.items
        if item.spec.anchor and item.anchor == name and not item.helper
    ]
