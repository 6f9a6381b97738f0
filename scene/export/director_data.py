"""Builds the `SceneData` of templates/timeline.js: the director's plan, the camera and each object."""

import math
from typing import Any

from pydantic.alias_generators import to_camel

from scene.media.models.write.glb import animation_name
from scene.model.schema.keyframes import GRADES
from scene.model.timing.conditions import CONDITIONS
from scene.model.timing.keyframes import Keyframed, Track, last_time
from scene.model.timing.plan import make_plan
from scene.model.timing.timeline import ANIMATED

from .bodies import bodies_data
from .bundle import Bundle
from .effect_writer import js
from .screens import half_of, screen_track
from .shadows import by_column
from .tap_shapes import tap_shape


def director_literal(bundle: Bundle) -> str:
    """Returns `director_data` as a JavaScript object literal, with one line for each object."""
    head = director_data(bundle)
    objects = "".join(f"    {js(each)},\n" for each in head.pop("objects"))
    fields = "".join(f"  {key}: {js(value)},\n" for key, value in head.items())
    return f"{{\n{fields}  objects: [\n{objects}  ],\n}}"


def director_data(bundle: Bundle) -> dict[str, Any]:
    """Returns what timeline.js runs on."""
    scene = bundle.project.scene
    plan, clock_of = make_plan(
        bundle.project, lambda n, each: n in bundle.nodes and CONDITIONS[each.when].is_exported
    )
    # XR-Frame gives no pose for an anchor that is lost. The page's floor is lost only to be placed again.
    kept = {*bundle.targets, *bundle.bodies} if bundle.is_web else set()
    anchors = {
        name: each if name in kept else each._replace(hide_when_lost=True)
        for name, each in plan.anchors.items()
    }
    is_tapped = any(rule.when == "tap" for rule in plan.rules)
    # A drag begins on an object, and a tap that lands on none places the floor.
    is_tapped |= bool(bundle.floors)
    shadows = bundle.shadows.data(lambda number: bundle.nodes[number].number)
    return {
        "tracked": bool(bundle.tracked),
        "anchors": [name for name in anchors if name in bundle.tracked or not bundle.tracked],
        **({"bodies": bodies_data(scene, bundle.bodies)} if bundle.bodies else {}),
        **({"shadows": shadows} if shadows["grounds"] else {}),
        **({"pins": _pins(bundle)} if bundle.pinned else {}),
        **_scores(bundle),
        "camera": _camera(bundle),
        "plan": _plain(plan._replace(anchors=anchors)),
        "remembered": [name for name, counter in scene.counters.items() if counter.remember],
        "objects": [_object(bundle, n, clock_of[n], is_tapped) for n in bundle.nodes],
    }


def lost_triggers(bundle: Bundle) -> list[str]:
    """Returns a line for each condition of an exported object that phones cannot run."""
    items = (node.item for node in bundle.nodes.values())
    used = dict.fromkeys((item.name, each.when) for item in items for each in item.spec.triggers)
    return [
        f"{name}: its triggers with when: {when} are left out"
        for name, when in used
        if not CONDITIONS[when].is_exported
    ]


def _camera(bundle: Bundle) -> dict[str, Any]:
    """Returns the `CameraData` of timeline.js: the camera over time, and what each screen makes of it."""
    camera, own = bundle.project.scene.camera, bundle.viewpoint

    def on_screen(aspect: float) -> tuple[float, float]:
        seen = bundle.viewpoint_on(aspect)
        # With no position of its own, the camera frames the content from further along Z.
        back = (seen.position[2] - own.position[2]) / (own.distance or 1)
        return max(1 + back, 1e-6), half_of(seen.fov) / half_of(own.fov)

    tracks = {
        name: _track(camera.keyframes, name) or [[0, getattr(own, name)]]
        for name in ("position", "look_at", "fov")
    }
    return tracks | _repeat(camera) | {"distance": own.distance, "screens": screen_track(on_screen)}


def _pins(bundle: Bundle) -> dict[str, Any]:
    indices = {number: node.number for number, node in bundle.nodes.items()}
    return bundle.pins.data(indices, {n: node.framing.window for n, node in bundle.nodes.items()})


def _scores(bundle: Bundle) -> dict[str, Any]:
    if all(node.score is None for node in bundle.nodes.values()):
        return {}
    return {"scores": {"texts": bundle.scores.texts, "glyphs": bundle.scores.glyphs}}


def _plain(value: Any) -> Any:
    """Returns a record as JSON, with its fields' names in camel case and its sets sorted."""
    if hasattr(value, "_asdict"):
        return {to_camel(key): _plain(each) for key, each in value._asdict().items()}
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return sorted(value) if isinstance(value, set | frozenset) else value


def _object(bundle: Bundle, number: int, clock: int, is_tapped: bool) -> dict[str, Any]:
    """Returns the `ObjectData` of the item with that number, without the keys that have no value."""
    node = bundle.nodes[number]
    item, spec = node.item, node.item.spec
    parent = bundle.nodes.get(item.parent) if item.parent is not None else None
    data: dict[str, Any] = {
        "name": item.name,
        "clock": clock,
        "parent": parent and parent.number,
        "anchor": item.anchor,
        "opacity": spec.opacity if spec.opacity != 1 else None,
        "grade": {name: getattr(spec, name) for name in GRADES} if item.is_graded else None,
        "start": item.delay or None,
        "until": item.until if item.until < math.inf else None,
        "keyframes": {name: track for name in ANIMATED if (track := _track(spec.keyframes, name))}
        or None,
        **_repeat(spec),
        "motion": item.waves or None,
        "scale": spec.scale if item.waves else None,
        "billboard": spec.billboard or None,
        "player": node.player,
        "score": node.score,
        "shape": tap_shape(item, is_exact=is_tapped) if item.visual and not item.helper else None,
    }
    timed = bundle.project.items[number]  # What never shows has no files, but has its timing.
    if playback := timed.playback:
        loop_from = (
            None
            if playback.loop_from is None
            else (playback.loop_from - playback.start) / playback.speed
        )
        data["clip"] = {
            "length": playback.first_end - playback.delay,
            "loopFrom": loop_from,
            "hold": not timed.quad or timed.quad.holds,
        } | ({"lead": playback.lead} if playback.lead else {})
    if timed.sound and (node.sound or not item.visual):
        fades = {"fadeIn": timed.sound.fade_in, "fadeOut": timed.sound.fade_out}
        data["sound"] = fades | {"file": node.sound and bundle.address(node.sound)}
        data["sound"] |= {"isAlone": not timed.visual}
    if item.solid and not item.is_shadow and item.anchor in bundle.lighting.turns:
        data["toLight"] = by_column(bundle.lighting.turns[item.anchor])
    if item.solid and (animation := item.solid.animation):
        data["animation"] = {
            "name": animation_name(item.solid.model, animation),
            "length": animation.duration,
            "speed": item.solid.speed,
            "loop": item.solid.loops,
        }
    return {key: value for key, value in data.items() if value is not None}


def _repeat(owner: Keyframed) -> dict[str, Any]:
    return {} if owner.repeat == "once" else {"repeat": [owner.repeat, last_time(owner)]}


def _track(keyframes: list[Any], name: str) -> list[list[Any]]:
    """Returns rows of time, value and, unless it is linear, the ease that arrives there."""
    track = Track(keyframes, name)
    rows = zip(track.times, track.values.tolist(), track.eases, strict=True)
    return [[time, value, *([ease] if ease else [])] for time, value, ease in rows]
