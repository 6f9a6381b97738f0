"""An object whose files are open. What it shows and sounds is all that is left of its kind."""

import math
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .effect import Effect
from .geometry.animation import Animation
from .geometry.mesh import Model
from .geometry.transforms import Floats, Triple, compose, triple
from .schema import PlaneObject, SceneObject
from .source.document import Location
from .timing.playback import Playback
from .video.alpha_layout import Asset
from .video.clip import SoundTrack

SHADOW_MARGIN = 1.25
_SHADOW_LENGTH = 0.55


@dataclass(frozen=True, eq=False)
class QuadVisual:
    asset: Asset | None  # None for a clip that is damaged
    playback: Playback | None = None
    holds: bool = True  # its last frame, instead of vanishing
    blend: str = "normal"  # or "shadow", for the shadow of its parent
    shadow: float = 0.0  # how dark the one that it casts is
    fills: dict[int, NDArray[np.uint8]] = field(default_factory=dict)  # RGBA, by slot number
    effect: Effect | None = None


@dataclass(frozen=True, eq=False)
class SolidVisual:
    model: Model
    source: Path | None = None  # None for the unit box
    colour: Triple = (1, 1, 1)
    is_occluder: bool = False
    animation: Animation | None = None
    speed: float = 1.0
    loops: bool = True

    @property
    def extent(self) -> Floats:
        low, high = self.model.bounds
        return np.asarray(np.maximum(high - low, 1e-9))

    def animation_time(self, elapsed: float) -> float:
        length = self.animation.duration if self.animation else 0.0
        time = max(elapsed, 0) * self.speed
        return time % length if self.loops and length else min(time, length)


@dataclass(frozen=True)
class ItemSound:
    track: SoundTrack
    playback: Playback
    volume: float


@dataclass(frozen=True, eq=False)
class Item:
    """One object of the scene. Items are listed in file order, so parents come first."""

    name: str
    spec: SceneObject
    location: Location
    parent: int | None
    visual: QuadVisual | SolidVisual | None = None
    sound: ItemSound | None = None
    anchor: str | None = None  # its own, or the one that it inherits
    default_width: float = 1.0
    helper: bool = False  # made by the program, such as a grid, so it is not in the document
    delay: float = 0.0  # its own `start` and those above it

    @property
    def quad(self) -> QuadVisual | None:
        return self.visual if isinstance(self.visual, QuadVisual) else None

    @property
    def solid(self) -> SolidVisual | None:
        return self.visual if isinstance(self.visual, SolidVisual) else None

    @property
    def asset(self) -> Asset | None:
        return self.quad.asset if self.quad else None

    @property
    def effect(self) -> Effect | None:
        return self.quad.effect if self.quad else None

    @property
    def playback(self) -> Playback | None:
        """Of its clip, or else of its sound."""
        return (self.quad and self.quad.playback) or (self.sound.playback if self.sound else None)

    @property
    def source_location(self) -> Location:
        """Where its file is named."""
        return *self.location, self.spec.key

    @property
    def size(self) -> tuple[float, float]:
        """The quad's width and height in metres."""
        across, down = self.asset.size if self.asset else (16, 9)
        return self.spec.measured((self.default_width, self.default_width * down / across, 0))[:2]

    @property
    def shape(self) -> Floats:
        """From the unit quad, or for a solid the unit box round it, to the object's own space."""
        if solid := self.solid:
            middle = np.mean(solid.model.bounds, axis=0)
            return np.asarray(self.model_matrix @ compose(middle, scale=solid.extent))
        width, height = self.size
        if not self.quad or self.quad.blend != "shadow":
            return np.diag([width, height, 1, 1])
        # It lies behind the bottom edge, with a margin for its blur.
        length = _SHADOW_LENGTH * height
        return compose(
            (0, -height / 2, -length / 2),
            (-90, 0, 0),
            (SHADOW_MARGIN * width, SHADOW_MARGIN * length, 1),
        )

    @property
    def reach(self) -> Floats:
        """As `shape`, but round everywhere that a model's animation takes it."""
        if not (solid := self.solid):
            return self.shape
        low, high = solid.model.reach(solid.animation)
        return np.asarray(self.model_matrix @ compose((low + high) / 2, scale=high - low))

    @property
    def model_matrix(self) -> Floats:
        """From the model's own units to the object's space."""
        assert self.solid
        extent = self.solid.extent
        return np.diag([*(self.spec.measured(triple(extent)) / extent), 1])

    @property
    def lifetime(self) -> tuple[float, float]:
        """Between which times on its clock it shows."""
        quad, playback = self.quad, self.playback
        if quad and playback and playback.loop_from is None and not quad.holds:
            return self.delay, playback.first_end
        return self.delay, math.inf

    @property
    def end(self) -> float:
        """When, on its clock, its clip, sound or animation has played once. 0 if it has none."""
        if self.solid and self.solid.animation and self.solid.animation.duration:
            return self.delay + self.solid.animation.duration / self.solid.speed
        is_still = self.asset and self.asset.clip.reader == "still"
        return self.playback.first_end if self.playback and not is_still else 0.0


def helper_spec(size: tuple[float, float], **keys: object) -> SceneObject:
    """For a quad that the program adds. The limits on what users type do not apply to it."""
    return PlaneObject(plane=(1, 1)).model_copy(update={"plane": size, **keys})
