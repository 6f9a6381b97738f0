"""Writes a WeChat mini-program."""

import json
from collections.abc import Iterator
from pathlib import Path

from scene.export.bundle import Bundle, template, write_texts
from scene.export.director_data import director_literal
from scene.export.effect_writer import js, xr_frame_module
from scene.export.first_files import later_in_wechat
from scene.export.page import page_data
from scene.export.scripts import commonjs
from scene.export.solids import write_models

from .addresses import Addresses
from .assets import book_data, marker_side, turn_limits
from .markup import Markup
from .solids import LIMITS, Solids
from .users_files import SCREEN, users_files

# A longer loop is streamed. The twin is in templates/scene/voices.js.
_LONGEST_LOOP = 120
_SCENE = "components/scene"
_SCRIPTS = (
    "anchors",
    "bodies",
    "book",
    "index",
    "pinned",
    "playback",
    "retries",
    "score-meshes",
    "shadows",
    "solids",
    "space",
    "stage",
    "turns",
    "view",
    "voices",
)
_SHARED_SCRIPTS = (
    "actions",
    "conditions",
    "director",
    "keyframes",
    "loops",
    "picking",
    "pins",
    "scores",
    "residency",
    "shadow-map",
    "state",
    "text-layout",
    "text-painting",
    "timeline",
    "visit",
)


def write(
    bundle: Bundle, root: Path, base_url: str | None
) -> tuple[list[str], list[str], list[str]]:
    """Writes the mini-program into `root`.

    Returns what was not carried over, the media that a visitor waits for, and the others.
    """
    markers = [
        bundle.media.target(name, artwork, 480, marker_side(bundle))
        for name, artwork in bundle.targets.items()
    ]
    models, losses = write_models(bundle, LIMITS)
    solids = [node for node in bundle.nodes.values() if node.item.solid]
    bundle.address = addresses = Addresses(root, base_url)
    shading = Solids()
    looks = "".join(f"  {n.number}: {js(shading.data(n, models[n.number]))},\n" for n in solids)
    effects = bundle.effects | shading.effects
    requires = "".join(f"require({js(f'./{name}.js')});\n" for name in effects)
    floor = {"cameraHeight": bundle.floors[bundle.ground].camera_height if bundle.floors else 1}
    scene = {
        **{f"{name}.js": commonjs(f"xr_frame/templates/scene/{name}.js") for name in _SCRIPTS},
        **{f"{name}.js": commonjs(f"templates/{name}.js") for name in _SHARED_SCRIPTS},
        "index.json": _json({"component": True, "renderer": "xr-frame", "usingComponents": {}}),
        "index.wxml": Markup(bundle, markers, models).scene(),
        "scene-data.js": _data('import("./timeline.js").SceneData', director_literal(bundle)),
        "solid-data.js": _data('Record<number, import("./solids.js").SolidData>', f"{{\n{looks}}}"),
        "book-data.js": _data(
            'import("./book.js").BookData | null', js(book_data(bundle, markers, models))
        ),
        "floor-data.js": _data('import("./anchors.js").FloorData', js(floor)),
        "effects/index.js": requires + "\nmodule.exports = {};\n",
        **{f"effects/{name}.js": xr_frame_module(each) for name, each in effects.items()},
    }
    write_texts(root, users_files())
    write_texts(root / _SCENE, scene)
    write_texts(root / SCREEN, _screen(bundle, addresses))
    addresses.move_files()
    return [*losses, *_limits(bundle)], *addresses.split(later_in_wechat(bundle, markers, models))


def _screen(bundle: Bundle, addresses: Addresses) -> dict[str, str]:
    """Returns the files of the component round the scene. The user's words reach it only as data."""
    page = page_data(bundle, addresses.packaged) | {
        "hasTitle": any(text for _, text in bundle.project.scene.page.title),
        "hasCamera": bool(bundle.tracked),
        "hasFloor": bool(bundle.floors),
        "hasPins": bool(bundle.pinned),
        "hasSound": any(node.sound for node in bundle.nodes.values()),
    }
    uses = {"ar-scene": f"/{_SCENE}/index"}
    names = ("index.wxml", "index.wxss")
    return {name: template(f"screen/{name}", "xr_frame") for name in names} | {
        "index.json": _json({"component": True, "usingComponents": uses}),
        **{
            name: commonjs(f"xr_frame/templates/screen/{name}")
            for name in ("index.js", "insets.js")
        },
        "page-data.js": _data('import("./index.js").PageData', js(page)),
    }


def _data(type_name: str, literal: str) -> str:
    """Returns a module that exports one value of a JSDoc type."""
    return f"/** @type {{{type_name}}} */\nconst data = {literal};\nmodule.exports = data;\n"


def _json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"


def _limits(bundle: Bundle) -> Iterator[str]:
    """Yields a line for each thing that the web carries and a mini-program does not."""
    for item in (node.item for node in bundle.nodes.values()):
        if any(each.url and not each.url.startswith("tel:") for each in item.spec.triggers):
            yield f"{item.name}: a mini-program may not open its address, so a tap copies it"
        if item.solid and item.solid.model.has_clear_vertices:
            yield f"{item.name}: the alpha of its vertex colours is left out"
    for name in (name for name, floor in bundle.floors.items() if floor.movable):
        yield f"anchor {name}: `movable` is for the web, so a visitor can only place it again"
    yield from _broken_loops(bundle)
    yield from turn_limits(bundle)
    if bundle.project.scene.background.transparent and not bundle.tracked:
        yield "the transparent background is replaced by a plain colour"


def _broken_loops(bundle: Bundle) -> Iterator[str]:
    """Yields a line for the sounds that WeChat's player repeats, since only Web Audio has no gap."""
    loops = [
        (node.item.name, playback.first_end - playback.delay + playback.lead)
        for node in bundle.nodes.values()
        if node.sound and (playback := node.item.playback) and playback.loop_from is not None
    ]
    for name in (name for name, seconds in loops if seconds > _LONGEST_LOOP):
        yield f"{name}: its sound is over {_LONGEST_LOOP} s long, so it repeats with a short break"
    if any(seconds <= _LONGEST_LOOP for _, seconds in loops):
        yield (
            "on an iPhone, sounds repeat with a short break, so that the silent switch does not "
            "mute them; obeySilentSwitch in settings.js chooses the other way"
        )
