"""Finds keys that can have no effect where they are, and says which key to use instead."""

import re
from collections.abc import Iterator

import numpy as np

from scene.model.effect import Effect
from scene.model.item import Item
from scene.model.schema import Anchor, PlaneAnchor, Scene, SceneObject, TextObject
from scene.model.schema.kinds import Family
from scene.model.schema.traits import Fitted, Sized, Textured
from scene.model.source.document import Document, Location, fold, value_at
from scene.shaders import es100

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
_PACK_IT = (
    "remove the effect, or write a packed clip with `alphastage pack` and unpack that in the shader"
)
# The last argument of a colour is a constant, or the colour is a texture's own.
_SOLID_OUTPUT = re.compile(
    r"\s*=\s*(vec4\s*\(.*,\s*[\d.]+|texture2D\s*\(([^()]|\([^()]*\))*)\s*\)\s*", re.S
)


def report_unused_keys(scene: Scene, items: list[Item], problems: Problems) -> None:
    document = problems.document
    found = [each for item in items for each in _of_object(document, item)]
    for name, anchor in scene.anchors.items():
        found += _foreign(document, ("anchors", name), anchor, Anchor)
        if isinstance(anchor, PlaneAnchor) and anchor.plane == "wall" and anchor.movable:
            why = "it has no effect on a wall, which no phone follows; remove it, as it is for a floor"
            found.append((("anchors", name, "movable"), why))
    # Scenes with such keys have been saved, so the window opens them and says what to mend.
    for location, why in found:
        problems.tolerate(location, f"{location[-1]}: {why}")


def report_empty_mask(item: Item, problems: Problems) -> None:
    """Notes a mask that lies wholly outside the part of a loaded item's picture that shows."""
    if item.asset and isinstance(item.spec, Textured) and item.spec.mask:
        window, points = item.framing.window, np.array(item.spec.mask)
        low, high = np.array(window[:2]), np.add(window[:2], window[2:])
        if (points.max(axis=0) <= low).any() or (points.min(axis=0) >= high).any():
            why = "it is outside the part that shows, so nothing is left; its points count from the uncropped picture"
            problems.notices.append(
                problems.document.mistake((*item.location, "mask"), f"mask: {why}")
            )


def report_lost_alpha(item: Item, problems: Problems) -> None:
    """Reports transparency that a loaded item's effect does not get, since its shader reads the stored frame."""
    if not (item.effect and item.asset and isinstance(item.spec, Textured)):
        return
    alpha, location = item.spec.alpha, (*item.location, "alpha")
    if alpha.mode == "person" or alpha.matte:
        lost = "matte file" if alpha.matte else "cut-out"
        # The window refuses this too, since it can record and serve what the matte should hide.
        problems.add(
            location, f"alpha: an effect gets the whole frame without its {lost}; {_PACK_IT}"
        )
    elif item.asset.layout.key and not _may_key(item.effect):
        why = "an effect gets the frame unkeyed, and this one makes nothing clear"
        problems.tolerate(location, f"alpha: {why}; {_PACK_IT}")
    elif item.asset.layout.key:
        why = "it gives only the shadow and what can be clicked, since an effect gets the frame unkeyed"
        problems.notices.append(problems.document.mistake(location, f"alpha: {why}"))
    elif item.asset.layout.native and len(item.asset.clip.times) > 1:
        why = "it gets this clip without its alpha channel, as on a phone"
        place = (*item.location, "effect")
        problems.notices.append(problems.document.mistake(place, f"effect: {why}; {_PACK_IT}"))


def _may_key(effect: Effect) -> bool:
    """Returns whether an effect can make a part of an opaque frame clear."""
    for each in effect.passes:
        code = es100.active_code(each.fragment.text, effect.macros)
        outputs = re.findall(r"\bgl_Frag(?:Color|Data\s*\[[^]]*\])([^;]*);", code)
        is_solid = outputs and all(_SOLID_OUTPUT.fullmatch(output) for output in outputs)
        is_plain = is_solid and each.states["blendDst"] in ("ONE_MINUS_SRC_ALPHA", "ZERO")
        if re.search(r"\bdiscard\b", code) or (each.states["blendOn"] and not is_plain):
            return True
    return False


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
        has_a_box = (spec.screen if item.screen else item.anchor) and not spec.has_a_size
        if not (spec.size or (spec.width and spec.height) or has_a_box):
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
        owners = [
            name or "a group" for name, kind in family.kinds.items() if key in kind.model_fields
        ]
        remedy = _SIZED_BY.get(section.key) if key in _SIZES else _INSTEAD.get(key)
        kind = f"`{section.key}`" if section.key else "a group"
        remedy = remedy or f"remove it, as it is for {' or '.join(owners)}"
        yield (*location, key), f"it has no effect on {kind}; {remedy}"
