"""Adds an item for each shadow. It is a child of its caster, so it moves, fades and plays with it."""

from dataclasses import replace

from scene.model.item import Item, Visual
from scene.model.schema import Scene, SceneObject
from scene.model.schema.anchors import BodyAnchor

from .problems import Problems

# A shadow keeps the keys of its caster's kind, which give its shape, and none of those that place it.
_UNPLACED = {name: field.default for name, field in SceneObject.model_fields.items()}


def darkness_of(spec: SceneObject, parent: Item | None) -> float:
    """Returns an object's own `shadow`, or its group's. Glows and occluders take none from a group."""
    if "shadow" in spec.model_fields_set:
        return float(getattr(spec, "shadow", 0))
    stops_light = getattr(spec, "blend", "normal") == "normal" and not getattr(spec, "occluder", 0)
    return parent.shadow if parent and not parent.spec.key and stops_light else 0


def shadow_items(scene: Scene, items: list[Item], problems: Problems) -> list[Item]:
    shadows = []
    for number, item in enumerate(items):
        if isinstance(anchor := scene.anchors.get(item.anchor or ""), BodyAnchor):
            if getattr(item.spec, "shadow", 0):
                why = f"shadow: a {anchor.key} has no surface for it to fall on, so it is not drawn"
                problems.notices.append(problems.document.mistake((*item.location, "shadow"), why))
        elif item.shadow and (visual := _casting(item)):
            shadows.append(
                replace(
                    item,
                    name=f"shadow of {item.name}",
                    spec=item.spec.model_copy(update=_UNPLACED | {"opacity": item.shadow}),
                    parent=number,
                    visual=visual,
                    sound=None,
                    helper=True,
                    is_shadow=True,
                    matches=(),
                    is_graded=False,
                )
            )
    return shadows


def _casting(item: Item) -> Visual | None:
    """Returns the visual whose outline is an item's shadow. An effect's is that of its clip's own alpha."""
    if item.solid:
        return replace(item.solid, is_occluder=False)
    return replace(item.quad, blend="normal", effect=None) if item.quad and item.asset else None
