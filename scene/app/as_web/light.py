"""Measures the light in footage with the page's own meter. The page has no blur and no grain."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from scene.export.scripts import classic_script
from scene.export.web.light import METER
from scene.model.appearance import Appearance
from scene.model.targets import Tracked
from scene.tracking.locator import Pixels

from .node_worker import node_worker, rgba_bytes


def add_light(
    frames: list[Tracked], pictures: Iterable[Pixels], times: Sequence[float], setup: dict[str, Any]
) -> Iterator[Tracked]:
    """Yields the frames with the light that the meter finds in their RGB pictures."""
    appearances: dict[str, Appearance] = {}
    with node_worker(classic_script(METER)) as worker:
        worker.send({"setup": setup})
        for frame, rgb, time in zip(frames, pictures, times, strict=True):
            spent = 0
            # The page meters only the pictures in which it follows something.
            if frame.anchors or frame.carried or frame.world_from_camera is not None:
                poses = {name: each.pose.ravel().tolist() for name, each in frame.anchors.items()}
                picture = {
                    "pixels": rgba_bytes(rgb),
                    "width": rgb.shape[1],
                    "height": rgb.shape[0],
                    "time": time,
                    "focal": frame.lens.focal[0] / max(frame.lens.size),
                    "poses": {name: poses[name] for name in poses.keys() & setup["prints"]},
                    "shown": [name for name in poses if name not in setup["prints"]],
                }
                worker.send({"picture": picture})
                answer = worker.answer()
                spent, lights = answer["milliseconds"], answer["lights"].items()
                appearances = {name: Appearance(np.reshape(each, (4, 3))) for name, each in lights}
            yield replace(frame, appearances=appearances, milliseconds=frame.milliseconds + spent)
