"""Orbit, pan and zoom with the mouse."""

import math

from scene.model.geometry.transforms import Viewpoint
from scene.render.window.controls import CLICKS, Button

_DEGREES_PER_PIXEL = 0.3
_SLOP_PIXELS = 4
_ZOOM_STEP = 0.88


class Navigation:
    """The view that the mouse has moved to. `viewpoint` is None while it is the scene's own."""

    def __init__(self) -> None:
        self.viewpoint: Viewpoint | None = None
        self._drag: tuple[str, bool] | None = None  # the button, and whether it pans
        self._last = (0.0, 0.0)
        self._has_moved = False

    def press(self, button: Button, pointer: tuple[float, float], home: Viewpoint) -> bool:
        """Handles a mouse button, and returns whether it ends a click: a press that did not move.

        A zoom starts from `home` while the view is the scene's own.
        """
        if button.name in ("wheel_up", "wheel_down") and button.down:
            factor = _ZOOM_STEP if button.name == "wheel_up" else 1 / _ZOOM_STEP
            self.viewpoint = (self.viewpoint or home).zoomed(factor**button.amount)
        elif button.name in CLICKS and button.down:
            self._drag = button.name, button.name == "mouse3" or "shift" in button.held
            self._last, self._has_moved = pointer, False
        elif self._drag and button.name == self._drag[0]:
            self._drag = None
            return not self._has_moved
        return False

    def move(self, pointer: tuple[float, float], height: float, home: Viewpoint) -> None:
        """Continues a drag. `height` is the picture's height, in the pointer's units."""
        if not self._drag or math.dist(pointer, self._last) <= _SLOP_PIXELS * (not self._has_moved):
            return
        self._has_moved = True
        across, down = pointer[0] - self._last[0], pointer[1] - self._last[1]
        self._last = pointer
        viewpoint = self.viewpoint or home
        if self._drag[1]:
            self.viewpoint = viewpoint.panned(-across / height, down / height)
        else:
            self.viewpoint = viewpoint.orbited(
                -across * _DEGREES_PER_PIXEL, down * _DEGREES_PER_PIXEL
            )

    def reset(self) -> None:
        self.viewpoint = None
