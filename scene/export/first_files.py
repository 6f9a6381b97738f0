"""Works out which of an export's files a visitor waits for.

That is until the scene starts or, in AR, until scanning does. The twins are `App.load` and
`Residency` in the scripts, and tests compare these lists with what those ask for.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .bundle import Bundle, Node
from .solids import ModelFile
from .web.people import RUNTIMES
from .xr_frame.assets import is_book

# These are `WAKING` in residency.js, and `LARGEST_DOWNLOAD` in clips.js.
_WAKING = {"show", "switch", "play", "toggle", "restart"}
_LARGEST_DOWNLOAD = 6e6


def _due_at_start(bundle: Bundle) -> Iterator[tuple[Node, bool]]:
    """Yields each node that shows or sounds before any anchor is found, and whether its clock runs."""
    director = bundle.timeline.director
    clocks = director.at(0, [])
    showing = bundle.timeline.are_showing(clocks)
    for number, node in bundle.nodes.items():
        if showing[number] and not (bundle.tracked and node.item.anchor):
            yield node, clocks.running[director.clock_of[number]]


def site_downloads(bundle: Bundle, root: Path) -> tuple[list[str], list[str], dict[str, int]]:
    """Returns a site's first files, its later ones, and the bytes of those that are left to a CDN."""
    site = json.loads((root / "scene.json").read_bytes())
    # A phone loads one of the two builds, and all but old ones have SIMD.
    files = {
        name: each
        for name, each in site["files"].items()
        if name not in RUNTIMES["plain"] and not name.endswith("LICENSE")
    }
    targets = site.get("tracker", {}).get("targets", [])
    first = {"index.html", "scene.json", site["page"]["logo"], *site["page"]["hints"], *targets[:1]}
    first |= {name for name in files if not name.startswith("assets/")}
    due = {node.number: runs for node, runs in _due_at_start(bundle)}
    for node, data in zip(bundle.nodes.values(), site["nodes"], strict=True):
        if (shape := data["shape"]) and (
            node.number in due or not _waits_for_a_print(bundle, site, node)
        ):
            first |= {*shape.get("textures", {}).values(), shape.get("model")}
        if due.get(node.number):
            clip = node.player is not None and site["clips"][node.player]
            first.add(node.sound and f"assets/{node.sound}")
            if (
                clip and files[clip]["bytes"] <= _LARGEST_DOWNLOAD
            ):  # A larger one plays as it arrives.
                first.add(clip)
    remote = {name: each["bytes"] for name, each in files.items() if "url" in each}
    return sorted(filter(None, first)), sorted(files.keys() - first), remote


def later_in_wechat(bundle: Bundle, markers: list[str], models: dict[int, ModelFile]) -> set[str]:
    """Returns the names of the media that a mini-program starts without.

    Those are its sounds and, in a book, all that belongs to a page but the first one's picture.
    """

    def files(node: Node) -> set[str | None]:
        own = node.texture_file and {node.texture_file.name, node.texture_file.placeholder}
        model = models.get(node.number)
        return {*(own or ()), *node.textures.values(), model and model.name}

    later = {node.sound for node in bundle.nodes.values()}
    if is_book(bundle):
        later.update(markers[1:], *map(files, bundle.nodes.values()))
        later.difference_update(*(files(node) for node, _ in _due_at_start(bundle)))
    return {name for name in later if name}


def _waits_for_a_print(bundle: Bundle, site: dict[str, Any], node: Node) -> bool:
    """Says whether a node is on a print, or is woken only by the triggers of objects on prints."""
    plan, clock = site["scene"]["plan"], site["scene"]["objects"][node.number]["clock"]
    homes = {
        plan["clocks"][rule["clock"]]["anchor"]
        for rule in plan["rules"]
        for action in rule["actions"]
        if action["name"] in _WAKING and clock in action["target"]["clocks"]
    }
    return node.item.anchor in bundle.targets or (bool(homes) and homes <= {*bundle.targets})
