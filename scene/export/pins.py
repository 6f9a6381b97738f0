"""An export's pinned items: the pixels that each needs, their effects, and the data for pins.js."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from scene.model.effect import TRANSPARENT_QUEUE, Effect
from scene.model.project import Project
from scene.model.screen import MARGIN, Pin, fills_screen, fitted_to_screen
from scene.model.timing.timeline import Timeline
from scene.model.video.alpha_layout import Rect

from .screens import WEB_SCREEN, WECHAT_SCREEN


def pinned_effect(effect: Effect) -> Effect:
    """Returns an effect that is drawn in its turn, whatever its own queue and depth test."""
    flat = {"depthTestOn": False, "depthWrite": False}
    passes = tuple(each._replace(states=each.states | flat) for each in effect.passes)
    return replace(effect, name=f"{effect.name}-pinned", queue=TRANSPARENT_QUEUE, passes=passes)


class Pins:
    """What a project has pinned. A `number` is that of an item."""

    def __init__(self, project: Project, timeline: Timeline, *, is_web: bool) -> None:
        self._project, self._timeline = project, timeline
        self._screen = WEB_SCREEN if is_web else WECHAT_SCREEN

    def pixels(self, number: int) -> tuple[int, int]:
        """Returns the most pixels that a phone ever has for all that is shipped of a pinned quad's picture."""
        item, corners = self._project.items[number], self._timeline.corners[:, number, :, :2]
        sides = np.linalg.norm(corners[:, [1, 3]] - corners[:, :1], axis=2)
        growth = float((sides / item.size).max())
        if fills_screen(item):
            shorter, longer = self._screen
            fits = (fitted_to_screen(item, each) for each in (shorter / longer, longer / shorter))
            wholes = [np.divide(each.size, each.framing.window[2:]) for each in fits]
            growth *= float((np.multiply(wholes, item.framing.window[2:]) / item.size).max())
        across, down = (max(round(side * growth * self._screen[0]), 2) for side in item.size)
        return across, down

    def data(self, indices: Mapping[int, int], windows: Mapping[int, Rect]) -> dict[str, Any]:
        """Returns the `PinData`, given each exported item's index, and where its picture is in its texture."""
        project = self._project
        pins = {root: pin for root, pin in project.pins.items() if root in indices}
        shapes = np.array([item.shape for item in project.items])
        origins = {at: pin.point(project.aspect) + pin.offset(shapes) for at, pin in pins.items()}

        def pinned(number: int) -> dict[str, Any]:
            item, reach = project.items[number], None
            root = next(each for each in project.lineage(number) if each in pins)
            if item.visual and not fills_screen(item):
                points = self._timeline.corners[:, number, :, :2].reshape(-1, 2) - origins[root]
                reach = np.transpose([points.min(axis=0), points.max(axis=0)]).round(4).tolist()
            return {"index": indices[number], "root": indices[root], "reach": reach}

        return {
            "margin": MARGIN,
            "roots": [self._root(pin, indices, windows[pin.root]) for pin in pins.values()],
            "objects": [pinned(number) for number in indices if project.items[number].screen],
        }

    def _root(self, pin: Pin, indices: Mapping[int, int], window: Rect) -> dict[str, Any]:
        items = self._project.items
        members = [
            {
                "index": indices[number],
                "size": items[number].size,
                "resting": resting[:2, [0, 1, 3]].round(7).tolist(),
            }
            for number, resting in zip(pin.members, pin.resting, strict=True)
        ]
        root: dict[str, Any] = {"index": indices[pin.root], "side": pin.side, "members": members}
        if pin.fills_screen:
            item = items[pin.root]
            keys = item.spec.model_dump(include={"fit", "radius"})
            root["frame"] = keys | {"size": item.size, "window": None if item.effect else window}
        return root
