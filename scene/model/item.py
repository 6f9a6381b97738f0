"""An object whose files are open. What it shows and sounds is all that is left of its kind."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .drawing import Drawing
from .effect import Effect
from .geometry.animation import Animation
from .geometry.mesh import Model
from .geometry.transforms import Floats, Triple, compose, triple
from .schema import PlaneObject, SceneObject
from .schema.traits import Fitted, Rounded, Sized
from .source.document import Location
from .timing.motion import USUAL, Wave
from .timing.playback import Playback
from .video.alpha_layout import Asset, Rect
from .video.clip import SoundTrack
from .video.framing import Framing, Size, cropped, fitted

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
    drawing: Drawing | None = None  # of which `asset` is a small picture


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
    fade_in: float = 0.0
    fade_out: float = 0.0

    def fading(self, elapsed: float, later: Floats) -> Floats:
        """The share of its volume so many seconds after `elapsed`, all within one pass."""
        playback = self.playback
        passes, time = playback.locate(elapsed)
        since = elapsed - playback.delay
        if passes and self.fade_out:
            since = (time - (playback.loop_from or 0)) / playback.speed
        left = (playback.end - time) / playback.speed
        rising = np.clip((since + later) / self.fade_in, 0, 1) if self.fade_in else 1
        falling = np.clip((left - later) / self.fade_out, 0, 1) if self.fade_out else 1
        return np.ones_like(later) * rising * falling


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
    print_size: Size | None = None  # of its anchor
    helper: bool = False  # made by the program, such as a grid, so it is not in the document
    delay: float = 0.0  # its own `start` and those above it
    is_behind: bool = False  # people, by its own key or one above it

    @property
    def quad(self) -> QuadVisual | None:
        return self.visual if isinstance(self.visual, QuadVisual) else None

    @property
    def solid(self) -> SolidVisual | None:
        return self.visual if isinstance(self.visual, SolidVisual) else None

    @property
    def is_shadow(self) -> bool:
        return bool(self.quad and self.quad.blend == "shadow")

    def holds(self, place: Location) -> bool:
        """Whether that is its own place in the text, or one inside it."""
        return place[: len(self.location)] == self.location

    @property
    def is_head(self) -> bool:
        """The unseen one that comes with a face anchor."""
        return self.helper and bool(self.solid)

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
        return self._fitted[0]

    @property
    def framing(self) -> Framing:
        size, window = self._fitted
        radius = min(self.spec.radius, min(size) / 2) if isinstance(self.spec, Rounded) else 0
        return Framing(window, (radius / size[0], radius / size[1]))

    @cached_property
    def _fitted(self) -> tuple[Size, Rect]:
        spec, width = self.spec, self.default_width
        fit, crop = (spec.fit, spec.crop) if isinstance(spec, Fitted) else (None, None)
        window = cropped(crop)
        if self.quad and self.quad.drawing:
            return spec.measured((*self.quad.drawing.size, 0))[:2], window
        across, down = self.asset.size if self.asset else (16, 9)
        aspect = across * window.width / (down * window.height)
        box = spec.measured((width, width / aspect, 0))[:2]
        if fit and self.print_size and isinstance(spec, Sized) and not spec.has_a_size:
            box = self.print_size
        return fitted(fit, window, aspect, box)

    @cached_property
    def waves(self) -> dict[str, Wave]:
        """Its motions, with their defaults settled."""
        waves = {}
        for name, move in self.spec.motion.moves.items():
            amount, period = USUAL[name]
            if name == "float":
                height = self.shape[1, 1] if self.visual else self.default_width / 4
                amount *= float(height) * abs(self.spec.scale[1])
            waves[name] = Wave(
                amount if move.amount is None else move.amount, move.period or period
            )
        return waves

    @property
    def shape(self) -> Floats:
        """From the unit quad, or for a solid the unit box round it, to the object's own space."""
        if solid := self.solid:
            middle = np.mean(solid.model.bounds, axis=0)
            return np.asarray(self.model_matrix @ compose(middle, scale=solid.extent))
        width, height = self.size
        if not self.is_shadow:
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
