"""Finds faces, hands and the mask of people in footage, with the page's own workers and models."""

import base64
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from scene.export.scripts import classic_script
from scene.export.web import libraries, people
from scene.export.web.tracking import Followed
from scene.model.errors import MachineError
from scene.model.geometry.body import is_gesturing
from scene.model.project import Project
from scene.model.targets import Located, Tracked
from scene.tracking.locator import Pixels
from scene.tracking.people.cover.masks import from_png, to_png

from .node_worker import NodeWorker, node_worker, rgba_bytes


def add_people(
    frames: list[Tracked], pictures: Iterable[Pixels], project: Project, followed: Followed
) -> Iterator[Tracked]:
    """Yields the frames with what the workers find in their RGB pictures."""
    jobs = {
        name: people.job_data(name, followed.bodies)
        for name in people.jobs_for(followed.bodies, project.covered)
    }
    with ExitStack() as stack:
        start = partial(node_worker, classic_script(people.SOURCE))
        workers = {name: _loaded(stack.enter_context(start()), name, jobs[name]) for name in jobs}
        gestures: dict[str, str | None] = {}
        for frame, rgb in zip(frames, pictures, strict=True):
            height, width = rgb.shape[:2]
            size, focal = (
                {"width": width, "height": height},
                frame.lens.resized((width, height)).focal,
            )
            lens = size | {"focal": focal[0], "isMirrored": project.scene.background.mirror}
            picture = size | {"data": rgba_bytes(rgb)}
            began = time.perf_counter()
            for name, worker in workers.items():
                asked = {key: jobs[name][key] for key in ("anchors", "most")}
                worker.send(["look", picture, asked | {"lens": lens}])
            answers = {name: _value(worker) for name, worker in workers.items()}
            anchors, were = dict(frame.anchors), gestures
            gestures = {}
            for name, anchor in followed.bodies.items():
                if found := answers[anchor.key]["found"].get(name):
                    is_made = is_gesturing(anchor.gesture, found["gap"], was=bool(were.get(name)))
                    gestures[name] = anchor.gesture if is_made else None
                    anchors[name] = Located(
                        np.reshape(found["pose"], (4, 4)).T, gesture=gestures[name]
                    )
            masks = {}
            if "mask" in jobs:
                covered = followed.prints.keys() & project.covered
                masks = _masks(workers["mask"], answers["hand"]["joints"], frame, covered)
            spent = frame.milliseconds + 1000 * (time.perf_counter() - began)
            yield replace(frame, anchors=anchors, milliseconds=spent, **masks)


def _loaded(worker: NodeWorker, name: str, job: dict[str, Any]) -> NodeWorker:
    files: dict[str, bytes] = {}
    for library in people.libraries_for([name]):
        files |= people.unpacked(libraries.read(library, lambda _: None))
    script, binary = (files[path] for path in people.RUNTIMES["simd"])
    (path := worker.folder / "runtime.js").write_bytes(script)
    models = {key: files[each["path"]] for key, each in job["models"].items()}
    worker.send(["load", name, str(path), binary, models])
    _value(worker)
    return worker


def _value(worker: NodeWorker) -> Any:
    if "error" in (answer := worker.answer()):
        raise MachineError(f"the page's models failed in Node: {answer['error']}")
    return answer.get("value")


def _masks(worker: NodeWorker, hands: object, frame: Tracked, covered: set[str]) -> dict[str, Any]:
    """Returns the two masks of `Tracked`. The worker counts in the picture's widths."""
    width, height = frame.lens.size
    seen = (
        (name, each.corners(frame.lens)) for name, each in frame.anchors.items() if name in covered
    )
    prints = [[name, (corners / width).tolist()] for name, corners in seen if corners is not None]
    worker.send(["finish", hands, {"$map": prints}, width / height])
    masks = _value(worker)["masks"]
    shape = masks["height"], masks["width"]
    pixels = {
        key: np.frombuffer(base64.b64decode(masks[key]), np.uint8).reshape(shape)
        for key in ("people", "over_prints")
    }
    return {key: partial(from_png, to_png(each)) for key, each in pixels.items()}
