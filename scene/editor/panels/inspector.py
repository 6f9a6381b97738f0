"""The selected object's properties."""

from functools import partial
from typing import Any, get_args

from imgui_bundle import imgui

from scene.editor import changes
from scene.editor.context import Context
from scene.model.project import Item
from scene.model.schema.alpha import AlphaMode
from scene.model.schema.objects import Action, Blend
from scene.model.source.paths import written_path
from scene.model.timing.keyframes import EASES, Track
from scene.model.video.alpha_layout import BlackKey, ChromaKey

from . import widgets

_NONE = "(none)"
_KEY_ROOM = 30


def draw(context: Context) -> None:
    item = context.item
    if item is None or context.number is None:
        imgui.text_wrapped("Click an object to select it. Drag it, or its handles, to place it.")
        return
    imgui.push_id(str(item.location))
    widgets.text("name", item.spec.name or item.name, context.rename)
    if anchors := list(context.view.project.scene.anchors):
        own = item.anchor if item.spec.anchor and item.anchor else _NONE
        widgets.choice(
            "anchor",
            own,
            [_NONE, *anchors],
            lambda name: context.set("anchor", None if name == _NONE else name),
        )
    for label, part, applies, is_open in (
        ("Placement", _placement, True, True),
        ("Look", _look, item.drawn, True),
        ("Time and sound", _timing, True, False),
        ("Triggers", _triggers, True, True),
        ("Keyframes", _keyframes, True, True),
    ):
        if applies and widgets.section(label, is_open=is_open):
            part(context, item)
    imgui.pop_id()


def _number(
    context: Context, name: str, speed: float, limits: tuple[float, float], shown: Any = None
) -> None:
    value = context.value(name)
    preview = (
        partial(context.preview, name)
        if name in ("width", "height", "size", "box", "plane")
        else None
    )
    widgets.numbers(
        name, shown if value is None else value, partial(context.set, name), speed, limits, preview
    )


def _check(context: Context, name: str) -> None:
    widgets.check(name, context.value(name), partial(context.set, name))


def _placement(context: Context, item: Item) -> None:
    spec, unit = item.spec, item.default_width
    for name, speed in (
        ("position", unit / 200),
        ("rotation", 0.5),
        ("scale", 0.005),
        ("opacity", 0.005),
    ):
        limits = (0, 1) if name == "opacity" else (-1e6, 1e6)
        setter, preview = partial(context.set, name), partial(context.preview, name)
        begin = partial(context.begin_change, name)
        widgets.numbers(name, context.value(name), setter, speed, limits, preview, _KEY_ROOM, begin)
        if widgets.button(
            f"K##{name}",
            "Set a keyframe at this time",
            active=bool(Track(spec.keyframes, name)),
            beside=True,
        ):
            context.add_key(name)
    if item.drawn:
        given = [
            name for name in ("box", "plane", "size", "width", "height") if getattr(spec, name)
        ]
        for name in given or ["width"]:
            _number(context, name, unit / 200, (1e-4, 1e5), float(item.shape[0, 0]))
    kinds = {"off": None, "facing": True, "upright": "upright"}
    kind = next(key for key, value in kinds.items() if value == (spec.billboard or None))
    widgets.choice("billboard", kind, list(kinds), lambda key: context.set("billboard", kinds[key]))
    if item.drawn and widgets.button(
        "Stand up", "Upright, with its bottom edge on its anchor or the ground"
    ):
        position, scale = context.value("position"), context.value("scale")
        context.edit(
            changes.stand_up(item, context.documents.project, context.key_time, position, scale)
        )


def _look(context: Context, item: Item) -> None:
    spec = item.spec
    if spec.box or spec.plane:
        widgets.colour("color", spec.color, partial(context.set, "color"))
    if spec.box or spec.plane or spec.model:
        _check(context, "occluder")
    if item.model and item.model.animations:
        names = [each.name for each in item.model.animations]
        playing = item.model.animation(spec.animation)
        widgets.choice(
            "animation",
            playing.name if playing else "none",
            [*names, "none"],
            partial(context.set, "animation"),
        )
    if item.asset and (spec.video or spec.image):
        _alpha(context, item)
        widgets.choice("blend", spec.blend, get_args(Blend), partial(context.set, "blend"))
        _number(context, "shadow", 0.005, (0, 1))


def _alpha(context: Context, item: Item) -> None:
    assert item.asset
    alpha, layout = item.spec.alpha, item.asset.layout

    def setter(key: str) -> widgets.Commit:
        return lambda value: context.edit(
            changes.section_setting((*item.location, "alpha"), key, value, "mode")
        )

    shown = f"auto ({layout.mode})" if alpha.mode == "auto" else alpha.mode
    widgets.choice(
        "alpha",
        shown,
        get_args(AlphaMode),
        lambda mode: context.edit(changes.alpha_mode(item, mode)),
    )
    if item.asset.suggest:
        imgui.text_disabled(f"It looks made for {item.asset.suggest}.")
    if layout.matte or layout.native:
        kinds = {"auto": None, "straight": False, "premultiplied": True}
        found = "premultiplied" if layout.premultiplied else "straight"
        shown = f"auto ({found})" if alpha.premultiplied is None else found
        widgets.choice(
            "colour is", shown, list(kinds), lambda key: setter("premultiplied")(kinds[key])
        )
    if isinstance(key := layout.key, BlackKey):
        widgets.numbers("threshold", key.threshold, setter("threshold"), 0.002, (0, 3))
    elif isinstance(key, ChromaKey):
        widgets.colour("key colour", key.colour, setter("color"))
        widgets.numbers("tolerance", key.tolerance, setter("tolerance"), 0.002, (0, 0.9))
        widgets.numbers("spill", key.spill, setter("spill"), 0.005, (0, 1))
    if key:
        widgets.numbers("softness", key.softness, setter("softness"), 0.002, (0, 3))
    for slot in item.asset.slots.infos:
        tag = next(
            (own for own in item.spec.slots if own.strip("[]") == slot.tag.strip("[]")), slot.tag
        )
        filling = item.spec.slots.get(tag)
        folder = context.documents.project.document.path.parent
        shown = (
            filling and (filling.text or (filling.image and written_path(filling.image, folder)))
        ) or ""
        widgets.text(slot.tag, shown, partial(_fill_slot, context, (*item.location, "slots", tag)))


def _fill_slot(context: Context, location: tuple[str | int, ...], filling: str) -> None:
    context.put(location, filling or None)


def _timing(context: Context, item: Item) -> None:
    _number(context, "start", 0.01, (0, 86_400))
    _check(context, "visible")
    _check(context, "autoplay")
    if playback := item.playback():
        length = playback.times.duration
        _number(context, "trim", 0.01, (0, length), (0, round(length, 4)))
        _number(context, "speed", 0.005, (0.05, 16))
        _check(context, "loop")
        if item.spec.loop:
            _number(context, "loop_from", 0.01, (0, length), playback.start)
        else:
            _check(context, "hold")
    if item.asset and item.asset.clip.audio:
        _number(context, "volume", 0.005, (0, 4))
        _check(context, "mute")


def keyframe_rows(
    context: Context, location: tuple[str | int, ...], keys: list[Any], offset: float
) -> None:
    """`offset` is the scene's time at which their clock reads zero."""
    for number, key in sorted(enumerate(keys), key=lambda pair: pair[1].time):
        imgui.push_id(number)
        here = *location, "keyframes", number
        names = [name for name, value in key if value is not None and name not in ("time", "ease")]
        if widgets.entry(0, f"{key.time:.2f} s: {', '.join(names)}"):
            context.transport.pause()
            context.transport.seek(offset + key.time + 1e-4)
        widgets.numbers("time", key.time, partial(context.put, (*here, "time")), 0.01, (0, 86_400))
        widgets.choice(
            "ease",
            key.ease or "linear",
            list(EASES),
            partial(context.put, (*here, "ease")),
            _KEY_ROOM,
        )
        if widgets.button("x", "Delete this keyframe", beside=True):
            context.put(here if len(keys) > 1 else here[:-1], None)
        imgui.pop_id()


def _keyframes(context: Context, item: Item) -> None:
    keyframe_rows(context, item.location, item.spec.keyframes, context.view.time - context.elapsed)
    if not Track(item.spec.keyframes, "opacity") and widgets.button(
        "Fade in", "Over its first second"
    ):
        context.edit(changes.fade_in(item))


def _triggers(context: Context, item: Item) -> None:
    triggers = item.spec.triggers
    events = ["tap", *["end"] * bool(item.spec.video), *["found", "lost"] * bool(item.anchor)]
    others = [each.name for each in context.documents.project.items if not each.helper]
    for number, trigger in enumerate(triggers):
        imgui.push_id(f"trigger {number}")
        here = *item.location, "triggers", number
        widgets.choice(
            "when", trigger.when, events, partial(context.put, (*here, "when")), _KEY_ROOM
        )
        if widgets.button("x", "Delete this trigger", beside=True):
            context.put(here if len(triggers) > 1 else here[:-1], None)
        widgets.choice(
            "do", ", ".join(trigger.do), get_args(Action), partial(context.put, (*here, "do"))
        )
        widgets.choice(
            "target", trigger.target or item.name, others, partial(context.put, (*here, "target"))
        )
        imgui.pop_id()
    if widgets.button(
        "Add a trigger", "To try a tap, Alt-click it or close the editor and click it"
    ):
        context.put((*item.location, "triggers", len(triggers)), {"when": "tap", "do": "restart"})
