"""The order in which a picture is drawn, and what the stage asks of everything but its quads."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple, Protocol

from panda3d import core

from scene.model.geometry.transforms import Floats


class Order(IntEnum):
    """The first place of each pass in Panda3D's fixed bin."""

    UNDERLAY = -1
    BACKDROP = 0
    WARPED_LAYER = 1
    OCCLUDERS = 2
    OPAQUE = 3
    EARLY_EFFECTS = 4
    SEE_THROUGH = 2000
    LATE_EFFECTS = 100_000_000
    LINES = 200_000_000


class Arrangement(NamedTuple):
    view: Floats
    projection: Floats  # top row first
    # The place among the see-through quads for something at that depth, within that unit box.
    place_for: Callable[[float, Floats], int]


class Pass(Protocol):
    root: core.NodePath
    version: int  # changes whenever it would draw other pixels

    def arrange(self, arrangement: Arrangement) -> None:
        """Called when it, the camera or a quad has changed."""
