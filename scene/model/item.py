"""Items: the scene's objects once their files are open, each with what it shows and what it sounds."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from .drawing import Counting, Drawing
from .effect import Effect
from .geometry.animation import Animation
from .geometry.mesh import Model
from .geometry.transforms import Floats, Triple, compose, triple
from .schema import PlaneObject, SceneObject
from .schema.traits import Fitted, Rounded, Sized
from .source.document import Location
from .timing.motion import DEFAULT_WAVES, Wave
from .timing.playback import Playback
from .video.alpha_layout import Asset, Rect
from .video.clip import SoundTrack
from .video.framing import Framing, Size, cropped, fitted
from .video.outline import is_inside

SOLID_ENOUGH = 0.1  # the alpha from which a pixel takes a tap


class Visual:
    """What an item shows. Each kind is a subclass, which says all that the program needs to know of it."""

    is_flat: ClassVar[bool] = True  # whether its bounds are a quad rather than a box

    @property
    def drawer(self) -> str:
        """The `Drawer` of this kind, as `module:Class`. It is named, since only drawing may import Panda3D."""
        raise NotImplementedError

    def bounds(self, item: "Item") -> Floats:
        """Returns the matrix from the unit quad or box to the place that it fills in the item's space."""
        width, height = item.size
        depth = 1 if self.is_flat else item.spec.measured((width, height, width))[2]
        return np.diag([width, height, depth, 1])

    def reach(self, item: "Item") -> Floats:
        """Returns bounds that also hold everywhere that its own animation takes it."""
        return self.bounds(item)

    def is_hit(
        self, item: "Item", point: Floats, alpha_at: Callable[[float, float], float]
    ) -> bool:
        """Says whether a tap lands on it, given where the ray meets its unit quad or box.

        `alpha_at` gives the alpha at a UV of the item's current video frame, if it has one.
        """
        return True

    def exported(self, item: "Item") -> "QuadVisual | SolidVisual | None":
        """Returns the quad or model that stands for it on a phone. With None, exports list it as lost."""
        return None


@dataclass(frozen=True, eq=False)
class QuadVisual(Visual):
    """A clip, a still, a text or a plain colour on a rectangle."""

    asset: Asset | None  # None for a clip that is damaged
    playback: Playback | None = None
    holds: bool = True  # whether its last frame stays, instead of vanishing
    blend: str = "normal"
    fills: dict[int, NDArray[np.uint8]] = field(default_factory=dict)  # RGBA, by slot number
    effect: Effect | None = None
    drawing: Drawing | None = None  # a text, of which `asset` is a small picture
    counting: Counting | None = None  # gives `drawing` for other values, if it shows counters

    @property
    def drawer(self) -> str:
        name = "effects:EffectDrawer" if self.effect else "quads:QuadDrawer"
        return f"scene.render.drawers.{name}"

    def is_hit(
        self, item: "Item", point: Floats, alpha_at: Callable[[float, float], float]
    ) -> bool:
        if self.drawing:  # A tap between two letters is meant for the text.
            return True
        framing, uv = item.framing, (point[0] + 0.5, 0.5 - point[1])
        tools = self.asset and self.asset.tools
        if tools and tools.mask and not is_inside(tools.mask, *uv):
            return False
        return bool(framing.covers(*uv) and alpha_at(*framing.in_picture(*uv)) > SOLID_ENOUGH)

    def exported(self, item: "Item") -> Self:
        return self


@dataclass(frozen=True, eq=False)
class SolidVisual(Visual):
    """A model, a box or an occluder."""

    is_flat = False
    drawer = "scene.render.drawers.solids:SolidDrawer"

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

    def bounds(self, item: "Item") -> Floats:
        middle = np.mean(self.model.bounds, axis=0)
        return np.asarray(item.model_matrix @ compose(middle, scale=self.extent))

    def reach(self, item: "Item") -> Floats:
        low, high = self.model.reach(self.animation)
        return np.asarray(item.model_matrix @ compose((low + high) / 2, scale=high - low))

    def exported(self, item: "Item") -> Self:
        return self

    def animation_time(self, elapsed: float) -> float:
        """Returns the time in the animation, so many seconds after it started."""
        length = self.animation.duration if self.animation else 0.0
        time = max(elapsed, 0) * self.speed
        return time % length if self.loops and length else min(time, length)


@dataclass(frozen=True)
class ItemSound:
    """What an item sounds, and when."""

    track: SoundTrack
    playback: Playback
    volume: float
    fade_in: float = 0.0
    fade_out: float = 0.0
    until: float = math.inf  # when it is cut off, on its clock

    def fading(self, elapsed: float, later: Floats) -> Floats:
        """Returns the gain of the fades at `later` seconds after `elapsed`, all within one pass."""
        playback = self.playback
        passes, time = playback.locate(elapsed)
        since = elapsed - playback.delay
        if passes and self.fade_out:
            since = (time - (playback.loop_from or 0)) / playback.speed
        left = min((playback.end - time) / playback.speed, self.until - elapsed)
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
    visual: Visual | None = None
    sound: ItemSound | None = None
    anchor: str | None = None  # its own, or the one that it inherits
    default_width: float = 1.0
    print_size: Size | None = None  # the size of its anchor's print, or of the screen that it fills
    helper: bool = False  # made by the program, such as a grid, so it is not in the document
    delay: float = 0.0  # the sum of its own `start` and its ancestors'
    until: float = math.inf  # when its `end` or an ancestor's comes, on its clock
    screen: str | None = None  # where it is pinned, by its own key or an ancestor's
    is_behind: bool = False  # whether people hide it, by its own key or an ancestor's
    matches: tuple[str, ...] = ()  # what it takes on from the camera, if it is on an anchor
    is_graded: bool = False  # whether it or an ancestor ever has an exposure, tint or saturation
    shadow: float = 0.0  # how dark a shadow it casts, by its own key or its group's
    is_shadow: bool = False  # whether it is its parent's shadow

    @property
    def quad(self) -> QuadVisual | None:
        return self.visual if isinstance(self.visual, QuadVisual) else None

    @property
    def solid(self) -> SolidVisual | None:
        return self.visual if isinstance(self.visual, SolidVisual) else None

    def holds(self, place: Location) -> bool:
        """Says whether `place` in the scene's text is the item's own, or inside it."""
        return place[: len(self.location)] == self.location

    @property
    def is_root(self) -> bool:
        """Whether it is placed from the world, an anchor or the screen, rather than from its parent."""
        return self.parent is None or bool(self.spec.anchor or self.spec.screen)

    @property
    def is_lit(self) -> bool:
        """Whether it takes on the camera's light, which glows do not."""
        is_plain = not self.quad or self.quad.blend == "normal"
        return bool(self.anchor and "light" in self.matches and is_plain)

    @property
    def is_head(self) -> bool:
        """Whether this is the unseen head that comes with a face anchor, to hide what is behind it."""
        return self.helper and bool(self.solid) and not self.is_shadow

    @property
    def asset(self) -> Asset | None:
        return self.quad.asset if self.quad else None

    @property
    def effect(self) -> Effect | None:
        return self.quad.effect if self.quad else None

    @property
    def playback(self) -> Playback | None:
        """The timing of its clip, or else of its sound."""
        return (self.quad and self.quad.playback) or (self.sound.playback if self.sound else None)

    @property
    def source_location(self) -> Location:
        """The place in the scene's text where its file is named."""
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
        """The item's ready-made motions by name, with their defaults settled."""
        waves = {}
        for name, move in self.spec.motion.moves.items():
            amount, period = DEFAULT_WAVES[name]
            if name == "float":
                height = self.shape[1, 1] if self.visual else self.default_width / 4
                amount *= float(height) * abs(self.spec.scale[1])
            waves[name] = Wave(
                amount if move.amount is None else move.amount, move.period or period
            )
        return waves

    @property
    def shape(self) -> Floats:
        """The matrix from the unit quad, or the unit box if it is not flat, to the item's own space."""
        return (self.visual or Visual()).bounds(self)

    @property
    def reach(self) -> Floats:
        """A matrix like `shape`, round everywhere that a model's animation takes it."""
        return (self.visual or Visual()).reach(self)

    @property
    def extent(self) -> Floats:
        """The same as `reach`, but with no thickness for a quad."""
        return self.reach * (1, 1, not self.is_flat, 1)

    @property
    def is_flat(self) -> bool:
        return not self.visual or self.visual.is_flat

    @property
    def model_matrix(self) -> Floats:
        """The matrix from the model's own units to the item's space."""
        assert self.solid
        extent = self.solid.extent
        return np.diag([*(self.spec.measured(triple(extent)) / extent), 1])

    @property
    def lifetime(self) -> tuple[float, float]:
        """The times on the item's clock between which it shows."""
        quad, playback = self.quad, self.playback
        if quad and playback and playback.loop_from is None and not quad.holds:
            return self.delay, min(playback.first_end, self.until)
        return self.delay, self.until

    @property
    def has_an_end(self) -> bool:
        """Whether `when: end` can fire."""
        return bool(self.playback) or self.until < math.inf

    @property
    def end(self) -> float:
        """The time on the item's clock at which its clip, sound or animation has played once, or 0."""
        if self.solid and self.solid.animation and self.solid.animation.duration:
            return min(self.delay + self.solid.animation.duration / self.solid.speed, self.until)
        is_still = self.asset and self.asset.clip.reader == "still"
        return min(self.playback.first_end, self.until) if self.playback and not is_still else 0.0


def helper_spec(size: tuple[float, float], **keys: object) -> SceneObject:
    """Makes the keys of a quad that the program adds. The limits on what users type do not apply."""
    return PlaneObject(plane=(1, 1)).model_copy(update={"plane": size, **keys})
