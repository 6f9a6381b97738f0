"""Finds keys that can have no effect where they are, and says which key to use instead."""

from collections.abc import Iterator

from scene.model.item import Item
from scene.model.schema import Anchor, Scene, SceneObject, TextObject
from scene.model.schema.kinds import Family
from scene.model.schema.traits import Fitted, Sized
from scene.model.source.document import Document, Location, fold, value_at

from .problems import Problems

_INSTEAD = {
    "loop": "to repeat its keyframes, write repeat: loop",
    "loop_from": "to repeat its keyframes, write repeat: loop",
    "speed": "change the times of its keyframes, or the period of its motion",
    "trim": "`start` says when it appears",
    "fade_in": "give it keyframes of opacity",
    "fade_out": "give it keyframes of opacity",
    "alpha": "`opacity` makes it see-through",
    "volume": "add an `audio` object",
    "fill": "a text's `fill` makes a button, and a `plane` has a `color`",
}
_SIZES = ("width", "height", "size")
_SIZED_BY = {"box": "`box` gives its size", "plane": "`plane` gives its size", "": "use `scale`"}


def report_unused_keys(scene: Scene, items: list[Item], problems: Problems) -> None:
    document = problems.document
    found = [each for item in items for each in _of_object(document, item)]
    for name, anchor in scene.anchors.items():
        found += _foreign(document, ("anchors", name), anchor, Anchor)
    # Scenes with such keys have been saved, so the window opens them and says what to mend.
    for location, why in found:
        problems.tolerate(location, f"{location[-1]}: {why}")


def _of_object(document: Document, item: Item) -> Iterator[tuple[Location, str]]:
    spec, location = item.spec, item.location
    yield from _foreign(document, location, spec, SceneObject)
    if spec.repeat != "once" and not value_at(document.data, (*location, "keyframes")):
        remedy = (
            "a clip repeats by `loop`" if hasattr(spec, "loop") else "add some, or use `motion`"
        )
        yield (*location, "repeat"), f"it has no keyframes to repeat; {remedy}"
    if isinstance(spec, TextObject):
        for key, needed in (("radius", "fill"), ("outline_width", "outline")):
            if key in spec.model_fields_set and not value_at(document.data, (*location, needed)):
                yield (*location, key), f"there is no {needed}; give `{needed}` a colour"
    if isinstance(spec, Fitted) and isinstance(spec, Sized) and spec.fit:
        is_on_a_print = item.anchor and not spec.has_a_size
        if not (spec.size or (spec.width and spec.height) or is_on_a_print):
            yield (*location, "fit"), "it has nothing to fit; give size: [width, height]"


def _foreign(
    document: Document, location: Location, section: Family, family: type[Family]
) -> Iterator[tuple[Location, str]]:
    """Yields the location of each key that belongs to another kind, with the reason and remedy."""
    written = value_at(document.data, location)
    keys = {key.lower() for key in written} if isinstance(written, dict) else set()
    if not (idle := keys - type(section).model_fields.keys()):
        return
    if idle & family.kinds.keys() or idle - family.all_fields().keys():
        return  # The section's kind is unclear, which validation has reported.
    own_line = document.lines.get(fold(location), 0)
    for key in sorted(idle):
        # Defaults that are merged in from above may be meant for other kinds.
        if document.lines.get(fold((*location, key)), own_line) < own_line:
            continue
        # Turning off what never happens misleads nobody, and saved scenes do it.
        if str(value_at(written, (key,))).lower() in ("false", "no", "off"):
            continue
        owners = [name for name, kind in family.kinds.items() if key in kind.model_fields]
        remedy = _SIZED_BY.get(section.key) if key in _SIZES else _INSTEAD.get(key)
        kind = f"`{section.key}`" if section.key else "a group"
        remedy = remedy or f"remove it, as it is for {' or '.join(owners)}"
        yield (*location, key), f"it has no effect on {kind}; {remedy}"
