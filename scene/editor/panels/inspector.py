"""The selected object's properties."""

import inspect
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, get_args

from imgui_bundle import imgui

from scene.editor.context import Context, ToolChoice
from scene.editor.edits import changes, surfaces
from scene.editor.edits.pinning import WORLD_KEYS
from scene.editor.picture.mask_tool import starting_mask
from scene.editor.theme import ICONS
from scene.editor.words import label_of, tr
from scene.model.item import Item
from scene.model.schema import AudioObject, ImageObject, PictureAnchor, SceneObject
from scene.model.schema.alpha import Alpha, AlphaMode
from scene.model.schema.keyframes import GRADES
from scene.model.schema.objects import SHORTEST_LIFE
from scene.model.schema.traits import Sized
from scene.model.source.document import Location
from scene.model.timing.keyframes import EASES, Track
from scene.model.video.alpha_layout import BlackKey, ChromaKey

from . import attachment, behaviour, fields, text_fields, widgets
from .dialogs import Dialogs

ANY_OBJECT = tuple(suffix for kind in SceneObject.kinds.values() for suffix in kind.suffixes)


def draw(context: Context, dialogs: Dialogs) -> None:
    item, project = context.item, context.project
    if item is None or context.number is None:
        return
    imgui.push_id(str(item.location))
    if len(context.selection) > 1:
        widgets.note(tr("Several are selected. A field changes all of this kind."))
    widgets.text("name", item.spec.name or item.name, context.rename)
    if isinstance(path := getattr(item.spec, item.spec.key, None), Path):
        file_row(
            dialogs,
            path,
            ANY_OBJECT,
            lambda new: context.edit(changes.replace_file(item, project, new)),
        )
    attachment.draw(context, item)
    with widgets.lengths(are_shares=bool(item.screen)):
        _sections(context, item)
    imgui.pop_id()


def _sections(context: Context, item: Item) -> None:
    topics = _topics(type(item.spec))
    editors = _EDITORS | (text_fields.EDITORS if "Text" in topics else {})
    # A key that needs the world shows on a pinned object only if it is there to be turned off.
    idle = {*WORLD_KEYS} - item.spec.model_fields_set if item.screen else set()
    for label, part, is_open in (
        ("Text", None, True),
        ("Placement", _placement, True),
        ("Look", None, True),
        ("Time and sound", None, bool(item.playback and not item.visual)),
        ("Motion", behaviour.motions, False),
        ("Triggers", behaviour.triggers, True),
        ("Keyframes", _keyframes, True),
    ):
        if (part or label in topics) and widgets.section(label, is_open=is_open):
            if part:
                part(context, item)
            for name in topics.get(label, ()):
                if name not in idle:
                    fields.explain(name, type(item.spec))
                    editors.get(name, _field)(context, item, name)


@cache
def _topics(kind: type[SceneObject]) -> dict[str, list[str]]:
    """Returns a kind's keys by section: the `topic` of the class that declares each, or else Look."""
    topics = {"Time and sound": ["start", "end", "visible", "autoplay"]}
    for owner in reversed(kind.__mro__):
        for name in inspect.get_annotations(owner):
            if name in kind.model_fields and name not in SceneObject.model_fields:
                topics.setdefault(getattr(owner, "topic", "Look"), []).append(name)
    topics["Placement"] = [*topics.get("Placement", []), "billboard"]
    seen = () if kind is AudioObject else (*GRADES, "match", "behind")
    topics["Look"] = [*topics.get("Look", []), *seen]
    return topics


def _field(context: Context, item: Item, name: str) -> None:
    value = item.shadow if name == "shadow" else context.value(name)  # It may be its group's.
    is_size = name in _topics(type(item.spec))["Placement"]
    preview = partial(context.preview, name) if is_size else None
    speed = item.default_width / 200 if is_size else 0.005
    shown = _shown_for_default(context.shown or item, name) if value is None else value
    commit: widgets.Commit = partial(context.set, name)
    if name in ("width", "height") and value is None:
        commit, preview = lambda new: context.edit(changes.one_side(item, name, new)), None
    if _applies(item, name):
        fields.draw(name, type(item.spec), shown, commit, speed, preview)


def _shown_for_default(item: Item, name: str) -> Any:
    """Returns the value to show for a key that is left out, or None to hide its field."""
    if name in ("width", "height") and not getattr(item.spec, "size", None):
        return float(item.shape[0, 0] if name == "width" else item.shape[1, 1])
    if name == "crop":
        return 0, 0, 0, 0
    if playback := item.playback:
        whole = 0, round(playback.times.duration, 4)
        return {"trim": whole, "loop_from": playback.start}.get(name)
    return None


def _applies(item: Item, name: str) -> bool:
    """Returns whether a key has any effect on this item, as `volume` has only with sound."""
    loops = bool(item.playback and item.playback.loop_from is not None)
    has_sound = bool(item.asset.clip.audio if item.asset else item.playback)
    applies = {"loop_from": loops, "hold": not loops, "volume": has_sound, "mute": has_sound}
    return applies.get(name, True)


def _placement(context: Context, item: Item) -> None:
    for name in ("position", "rotation", "scale", "opacity"):
        fields.explain(name, SceneObject)
        _animated(context, item, name)
    _surface_buttons(context, item)


def _animated(context: Context, item: Item, name: str) -> None:
    """Draws a property that takes keyframes, with the button that sets one."""
    value, setter, room = context.value(name), partial(context.set, name), widgets.BUTTON_ROOM
    if name == "tint":
        widgets.colour(name, value, lambda typed: setter(typed or "white"), room)
    else:
        speed = {"position": item.default_width / 200, "rotation": 0.5, "exposure": 0.01}
        limits = fields.limits(SceneObject.model_fields[name])
        preview, begin = partial(context.preview, name), partial(context.begin_change, name)
        widgets.numbers(name, value, setter, speed.get(name, 0.005), limits, preview, room, begin)
    if widgets.button(
        f"Keyframe##{name}",
        "Set a keyframe at this time",
        active=bool(Track(item.spec.keyframes, name)),
        beside=True,
        icon=ICONS["Keyframe"],
    ):
        context.add_key(name)


def _match(context: Context, item: Item, name: str) -> None:
    """Draws the switch that leaves an anchored object out of the scene's `match`."""
    project = context.project
    above = project.scene.match if item.parent is None else project.items[item.parent].matches
    if item.anchor and (above or item.matches):
        widgets.check(
            name,
            bool(item.matches),
            lambda on: context.set(name, None if on == bool(above) else on),
        )


def _size(context: Context, item: Item, name: str) -> None:
    """Draws `size`. A picture gets a switch between a fixed box and a width that keeps its shape."""
    if item.quad and isinstance(item.spec, Sized):
        text_fields.EDITORS[name](context, item, name)
    else:
        _field(context, item, name)


def _fit(context: Context, item: Item, name: str) -> None:
    def commit(fit: str | None) -> None:
        context.edit(changes.fit(item, fit))

    fields.draw(name, type(item.spec), context.value(name), commit, 0)


def _end(context: Context, item: Item, name: str) -> None:
    """Draws the switch that makes an object vanish, and the time at which it does."""
    start, end = item.spec.start, item.spec.end
    first = round(start + max(context.key_time(item) - item.delay, 1), 4)
    fields.explain(name, SceneObject)
    widgets.check("vanishes", bool(end), lambda on: context.set(name, first if on else None))
    if end:
        widgets.numbers(
            name, end, partial(context.set, name), 0.01, (start + SHORTEST_LIFE, 86_400)
        )


def _page(context: Context, item: Item, name: str) -> None:
    if isinstance(item.spec, ImageObject) and item.asset and item.asset.clip.codec == "pdf":
        page_field(item.spec, partial(context.set, name))


def page_field(section: ImageObject | PictureAnchor, commit: widgets.Commit) -> None:
    """Draws the number of a PDF's page."""
    fields.draw("page", type(section), section.page or 1, lambda new: commit(round(new)), 0.02)


def _facing(context: Context, item: Item, name: str) -> None:
    kinds = {"off": None, "facing": True, "upright": "upright"}
    kind = next(key for key, value in kinds.items() if value == (item.spec.billboard or None))
    widgets.choice(name, kind, list(kinds), lambda key: context.set(name, kinds[key]))
    if item.visual and widgets.button(
        "Stand up", "Upright, with its bottom edge on its anchor or the ground"
    ):
        position, scale = context.value("position"), context.value("scale")
        context.edit(
            changes.stand_up(item, context.project, context.key_time(item), position, scale)
        )


def tool_button(
    context: Context, label: str, hint: str, choice: ToolChoice, *, beside: bool = False
) -> None:
    """Draws a button that turns a tool of the picture on or off. Turning it on pauses playback."""
    if widgets.button(label, hint, active=context.tool == choice, beside=beside):
        context.tool = None if context.tool == choice else choice
        if context.tool:
            context.transport.pause()


def _surface_buttons(context: Context, item: Item) -> None:
    project, tracking = context.project, context.view.tracking
    planes = surfaces.planes_of(project)
    has_footage = bool(tracking and tracking.tracked.points and not project.scene.background.webcam)
    if tracking and not item.screen and (item.anchor in planes or (has_footage and planes)):
        floor, wall = ToolChoice("floor"), ToolChoice("wall")
        tool_button(context, "Stand on...", "Click a floor or a table in the picture", floor)
        tool_button(context, "Hang on...", "Click a wall in the picture", wall, beside=True)


def _animation(context: Context, item: Item, name: str) -> None:
    if (solid := item.solid) and solid.model.animations:
        names = [*(each.name for each in solid.model.animations), "none"]
        playing = solid.animation.name if solid.animation else "none"
        widgets.choice(name, playing, names, partial(context.set, name), are_names=True)


def _alpha(context: Context, item: Item, name: str) -> None:
    if not item.asset:
        return
    alpha, layout = context.value(name), item.asset.layout

    def setter(key: str) -> widgets.Commit:
        return lambda value: context.edit(changes.alpha_setting(item, context.project, key, value))

    shown = f"auto ({layout.mode})" if alpha.mode == "auto" else alpha.mode
    widgets.choice("alpha", shown, get_args(AlphaMode), setter("mode"))
    if (suggested := item.asset.suggest) and alpha.mode == "auto":
        offer = "Remove the black" if suggested == "black" else "Remove the screen"
        if widgets.button(offer, "It looks made for that"):
            setter("mode")(suggested)
    if layout.matte or layout.native:
        kinds = {"auto": None, "straight": False, "premultiplied": True}
        found = "premultiplied" if layout.premultiplied else "straight"
        shown = f"auto ({found})" if alpha.premultiplied is None else found
        fields.explain("premultiplied", Alpha)
        widgets.choice(
            "colour is", shown, list(kinds), lambda key: setter("premultiplied")(kinds[key])
        )

    def number(setting: str, most: float, speed: float = 0.002) -> None:
        fields.explain(setting, Alpha)
        widgets.numbers(setting, getattr(layout.key, setting), setter(setting), speed, (0, most))

    if isinstance(layout.key, BlackKey):
        number("threshold", 3)
    elif isinstance(layout.key, ChromaKey):
        widgets.colour("key colour", layout.key.colour, setter("color"))
        number("tolerance", 0.9)
        number("spill", 1, 0.005)
    if layout.key:
        number("softness", 3)

    def preview(key: str, value: float) -> None:
        context.preview_each(name, {item: alpha.model_copy(update={key: value})})

    def commit(key: str, value: float) -> None:
        setter(key)(value or None)

    for key in () if item.effect else ("choke", "feather"):
        fields.draw(
            key, Alpha, getattr(alpha, key), partial(commit, key), 0.05, partial(preview, key)
        )


def _mask(context: Context, item: Item, name: str) -> None:
    if not item.asset or item.effect:
        return
    location, choice = (*item.location, name), ToolChoice("mask")
    if context.value(name):
        tool_button(context, "Edit mask", "Move, add and delete its points in the picture", choice)
        if widgets.button("Remove mask", "Show the whole picture again", beside=True):
            context.put(location, None)
    elif widgets.button("Add a mask", "Cut off all that is outside an outline"):
        context.put(location, starting_mask(context.shown or item))
        context.tool = choice
        context.transport.pause()


def _slots(context: Context, item: Item, name: str) -> None:
    given = context.value(name)
    for slot in item.asset.slots.infos if item.asset else ():
        tag = next((own for own in given if own.strip("[]") == slot.tag.strip("[]")), slot.tag)
        filling = given.get(tag)
        shown = filling and (filling.text or (filling.image and context.written(filling.image)))
        widgets.text(
            slot.tag, shown or "", partial(put_text, context, (*item.location, "slots", tag))
        )


def put_text(context: Context, location: Location, typed: str) -> None:
    """Sets a value to what was typed, or removes its key if that is empty."""
    context.put(location, typed or None)


def keyframe_rows(context: Context, location: Location, keys: list[Any]) -> None:
    """Draws the time and ease of an owner's keyframes that are selected on the timeline."""
    for number in sorted(
        key.number for key in context.keys if key.owner == location and key.number < len(keys)
    ):
        imgui.push_id(number)
        key, here = keys[number], (*location, "keyframes", number)
        names = [name for name, value in key if value is not None and name not in ("time", "ease")]
        imgui.separator_text(", ".join(map(label_of, names)))
        widgets.numbers("time", key.time, partial(context.put, (*here, "time")), 0.01, (0, 86_400))
        widgets.choice(
            "ease", key.ease or "linear", list(EASES), partial(context.put, (*here, "ease"))
        )
        imgui.pop_id()


def _keyframes(context: Context, item: Item) -> None:
    keyframe_rows(context, item.location, item.spec.keyframes)
    if item.spec.keyframes or item.spec.repeat != "once":
        _field(context, item, "repeat")
    has_fade = getattr(item.spec, "fade_in", 0) or Track(item.spec.keyframes, "opacity")
    if not has_fade and widgets.button("Fade in", "Over its first second"):
        context.edit(changes.fade_in(item))


def file_row(
    dialogs: Dialogs,
    path: Path | None,
    suffixes: tuple[str, ...],
    chosen: Callable[[Path], object],
    label: str = "file",
) -> None:
    """Draws a file's name, and a button to choose another."""
    widgets.read_only_text(label, path.name if path else "", str(path or ""), widgets.BUTTON_ROOM)
    if widgets.button(
        f"Replace##{label}", "Choose another file", beside=True, icon=ICONS["Replace"]
    ):
        dialogs.ask_for_file("Choose a file", suffixes, chosen)


# These keys need a widget that does not follow from their type.
_EDITORS = {
    **dict.fromkeys(GRADES, _animated),
    "match": _match,
    "end": _end,
    "fit": _fit,
    "page": _page,
    "size": _size,
    "billboard": _facing,
    "animation": _animation,
    "alpha": _alpha,
    "mask": _mask,
    "slots": _slots,
}
