"""What the stage is told about each frame."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scene.model.appearance import Appearance
from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats
from scene.model.lighting import Lighting
from scene.model.schema import Scene
from scene.model.timing.timeline import SceneState

# Render targets keep their top row first, as every encoder and array expects.
TOP_ROW_FIRST = np.diag([1.0, -1, 1, 1])


@dataclass(frozen=True)
class FrameState:
    """All that drawers and post passes may read about one frame, besides their own feeds."""

    scene: Scene
    lighting: Lighting
    time: float
    items: SceneState
    view: Floats
    projection: Floats
    size: tuple[int, int]
    lens: Lens | None = None  # the real camera's, if the backdrop is tracked
    # This makes the masks of people, by name, for a content layer with the given overscan.
    masks: Callable[[float], Mapping[str, NDArray[np.uint8]]] | None = None
    lines: Floats | None = None  # for the screen layer, as `LineDrawer` takes them
    show_matte: bool = False
    touches: Floats | None = None  # for the screen layer, as `TouchDrawer` takes them
    # What each matched item takes on, by its number, with lengths in the content layer's pixels.
    appearances: Mapping[int, Appearance] = field(default_factory=dict)
    velocities: Floats | None = None  # of `items.shapes`, in a second, if any item has motion blur
    grain_seed: int = 0  # It changes with the backdrop's picture.

    @cached_property
    def camera(self) -> object:
        """A value that stays equal for as long as the world lands on the same pixels."""
        return self.view.tobytes(), self.projection.tobytes(), self.size
