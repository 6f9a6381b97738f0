"""Writes a static site, with the libraries that its scene needs."""

import gzip
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from scene.export.bundle import Bundle, write_texts
from scene.export.merging import Editable
from scene.export.scripts import classic_script
from scene.export.solids import write_models
from scene.model.errors import MachineError
from scene.system.cache.results import cached

from . import libraries, people
from .index_page import app_script, index_page, upgraded
from .light import METER, METERED_SIDE, light_setup
from .listing import listed
from .site_data import site_data
from .tracking import TRACKER, WORKING_SIDE, tracker_setup

# A smaller file gains too little from a packed copy.
_SMALLEST_PACKED = 20_000
EDITABLE: Editable = {"index.html": upgraded}


def write(
    bundle: Bundle, root: Path, *, vendor: bool, announce: Callable[[str], None]
) -> list[str]:
    """Writes the site into `root`, and returns what was not carried over.

    A library that cannot be had is left to a CDN, unless `vendor` insists on a copy.
    """
    models, notes = write_models(bundle)
    site = site_data(bundle, models)
    needs = {"three": True, "gltf": models}
    needs |= dict.fromkeys(people.people_libraries(bundle), True)
    site["libraries"] = {}
    remote: dict[str, dict[str, Any]] = {}
    for name in (name for name, is_needed in needs.items() if is_needed):
        loaded = [each for each in libraries.pinned(name) if not each.is_licence]
        site["libraries"][name] = [each.path for each in loaded]
        try:
            for path, data in people.unpacked(libraries.read(name, announce)).items():
                _write_with_packed_copy(root / path, data)
        except MachineError as error:
            if vendor:
                raise
            announce(f"The library {name} could not be copied in: {error}")
            remote |= {
                each.path: {"bytes": each.size, "integrity": each.integrity, "url": each.url}
                for each in loaded
            }
    if remote:
        notes.append(
            "visitors load libraries from cdn.jsdelivr.net, which sees their addresses and is "
            "unreliable in mainland China; export again with a network to copy them in"
        )
    if bundle.targets or bundle.floors:
        site["tracker"] = _tracker(bundle, root)
    if bundle.bodies or bundle.covered:
        site["people"] = people.people_data(bundle, remote)
        _write_with_packed_copy(root / people.WORKER, classic_script(people.SOURCE).encode())
    if setup := light_setup(bundle.project, (node.item for node in bundle.nodes.values())):
        site["light"] = {"script": "light.js", "side": METERED_SIDE, "setup": setup}
        _write_with_packed_copy(root / "light.js", classic_script(METER).encode())
    # A packed copy of app.js would hide the changes that its user makes on the host.
    write_texts(root, {"app.js": app_script()})
    paths = (path for path in sorted(root.rglob("*")) if path.is_file() and path.suffix != ".gz")
    site["files"] = remote | {path.relative_to(root).as_posix(): listed(path) for path in paths}
    scene = json.dumps(site, ensure_ascii=False)
    write_texts(root, {"index.html": index_page(site["page"]), "scene.json": scene})
    return notes


def _tracker(bundle: Bundle, root: Path) -> dict[str, Any]:
    """Writes the tracker and the prints' targets, and returns the `TrackerData` of site.js."""
    _write_with_packed_copy(root / (script := "tracker.js"), classic_script(TRACKER).encode())
    targets = [f"assets/{bundle.media.reserve(f'target-{name}')}.bin" for name in bundle.targets]
    for name, path in zip(bundle.targets, targets, strict=True):
        _write_with_packed_copy(root / path, bundle.project.web_targets[name])
    setup = tracker_setup(bundle.project)
    return {"script": script, "side": WORKING_SIDE, "setup": setup, "targets": targets}


def _write_with_packed_copy(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    if len(data) >= _SMALLEST_PACKED:
        packed = cached("gzip", data, partial(gzip.compress, data, 6, mtime=0))
        Path(f"{path}.gz").write_bytes(packed)
