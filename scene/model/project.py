"""A scene whose files have been opened and whose defaults have been settled."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from scene.model.geometry.lens import Lens
from scene.model.geometry.mesh import Model
from scene.model.geometry.transforms import Floats, compose
from scene.model.source.document import Document, Location
from scene.model.timing.events import Event
from scene.model.timing.playback import Playback
from scene.model.video.alpha_layout import Asset

from .effect import Effect
from .errors import Mistake
from .schema import Scene, SceneObject
from .targets import Target

DEFAULT_SIZE = (1280, 720)
DEFAULT_FPS = 30.0
DEFAULT_DURATION = 5.0
MAX_OBJECTS = 2000
SHADOW_MARGIN = 1.25
_SHADOW_LENGTH = 0.55


@dataclass(frozen=True, eq=False)
class Item:
    """One object of the scene. Items are listed in file order, so parents come first."""

    name: str
    spec: SceneObject
    location: Location
    parent: int | None
    asset: Asset | None = None
    fills: dict[int, NDArray[np.uint8]] = field(default_factory=dict)  # RGBA, by slot number
    damaged: bool = False
    anchor: str | None = None  # its own, or the one that it inherits
    default_width: float = 1.0
    helper: bool = False  # made by the program, such as a grid, so it is not in the document
    delay: float = 0.0  # its own `start` and those above it
    model: Model | None = None
    effect: Effect | None = None
    is_shadow: bool = False

    @property
    def drawn(self) -> bool:
        return self.asset is not None or self.damaged or self.is_solid

    @property
    def is_solid(self) -> bool:
        return self.model is not None

    @property
    def size(self) -> tuple[float, float]:
        """The quad's width and height in metres."""
        spec = self.spec
        if size := spec.size or spec.plane:
            return size
        across, down = self.asset.size if self.asset else (16, 9)
        width = spec.width or (spec.height * across / down if spec.height else self.default_width)
        return width, spec.height or width * down / across

    @property
    def shape(self) -> Floats:
        """From the unit quad, or for a solid the unit box round it, to the object's own space."""
        if self.model:
            low, high = self.model.bounds
            return np.asarray(
                self.model_matrix @ compose((low + high) / 2, scale=np.maximum(high - low, 1e-9))
            )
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
    def model_matrix(self) -> Floats:
        """From the model's own units to the object's space."""
        spec = self.spec
        assert self.model
        if spec.box or spec.plane:
            return np.diag([*(spec.box or (*self.size, 1e-6)), 1])
        extent = np.maximum(self.model.bounds[1] - self.model.bounds[0], 1e-9)
        width, height = spec.size or (spec.width, spec.height)
        factors = [
            wanted / side for wanted, side in zip((width, height), extent, strict=False) if wanted
        ]
        return np.diag([*[min(factors, default=1.0)] * 3, 1])

    def animation_time(self, elapsed: float) -> float:
        length = self.animation_length
        time = max(elapsed - self.delay, 0) * self.spec.speed
        return time % length if self.spec.loop and length else min(time, length)

    @property
    def animation_length(self) -> float:
        chosen = self.model.animation(self.spec.animation) if self.model else None
        return chosen.duration if chosen else 0.0

    @property
    def lifetime(self) -> tuple[float, float]:
        """Between which times on its clock it shows."""
        playback = self.playback()
        vanishes = playback and not self.spec.loop and not self.spec.hold
        return self.delay, playback.first_end if playback and vanishes else math.inf

    def playback(self) -> Playback | None:
        spec = self.spec
        if not self.asset or not spec.video:
            return None
        start, end = spec.trim or (0.0, None)
        loop_from = (start if spec.loop_from is None else spec.loop_from) if spec.loop else None
        return Playback(
            self.asset.clip.times, start, end, loop_from, delay=self.delay, speed=spec.speed
        )


@dataclass(frozen=True, eq=False)
class Project:
    document: Document
    scene: Scene
    items: list[Item]
    backdrop: Asset | None = None
    notices: list[Mistake] = field(default_factory=list)
    targets_by_anchor: dict[str, Target] = field(default_factory=dict)
    lens: Lens | None = None  # if the scene or a photo's EXIF gives it

    @property
    def is_tracked(self) -> bool:
        """Whether its anchors are looked for in a backdrop, rather than resting at the origin."""
        return bool(self.scene.anchors) and self.scene.background.is_a_place

    def lineage(self, number: int | None) -> Iterator[int]:
        """An item and those above it."""
        while number is not None:
            yield number
            number = self.items[number].parent

    def targets(self, source: Item, name: str | None) -> list[str]:
        """The items that a trigger acts on. Several can have been given one name."""
        if name is None:
            return [source.name]
        return [item.name for item in self.items if name in (item.name, item.spec.name)]

    @property
    def footage(self) -> Asset | None:
        return self.backdrop if self.backdrop and len(self.backdrop.clip.times) > 1 else None

    @property
    def size(self) -> tuple[int, int]:
        return self.scene.output.size or (self.backdrop.size if self.backdrop else DEFAULT_SIZE)

    @property
    def stem(self) -> str:
        """The name that files made from this scene start with."""
        return re.sub(r"%0?\d?d|[#*]", "", self.document.path.stem).strip("._- ") or "frames"

    @property
    def fps(self) -> float:
        return self.scene.output.fps or (
            self.footage.clip.times.fps if self.footage else DEFAULT_FPS
        )

    @property
    def duration(self) -> float:
        if self.scene.output.duration:
            return self.scene.output.duration
        if self.footage:
            return self.footage.clip.times.duration
        ends = [key.time for item in self.items for key in item.spec.keyframes]
        ends += [key.time for key in self.scene.camera.keyframes]
        ends += [
            i.delay + i.animation_length / i.spec.speed for i in self.items if i.animation_length
        ]
        for item in self.items:
            if (playback := item.playback()) and item.asset and item.asset.clip.reader != "still":
                ends.append(playback.first_end)
        return max(ends, default=0) or DEFAULT_DURATION

    def scripted_taps(self) -> list[Event]:
        names = {item.spec.name: item.name for item in reversed(self.items)}
        return sorted(
            Event(tap.time, "tap", names.get(tap.object, tap.object)) for tap in self.scene.taps
        )

    def with_output(self, **changes: object) -> "Project":
        """With those of the output's settings that are not None."""
        given = {name: value for name, value in changes.items() if value is not None}
        output = self.scene.output.model_copy(update=given)
        return replace(self, scene=self.scene.model_copy(update={"output": output}))

    def inputs(self) -> list[Path]:
        """Every file that the scene reads, itself included."""
        assets = [self.backdrop, *(item.asset for item in self.items)]
        paths = [path for asset in assets if asset for path in asset.clip.sources()]
        paths += [path for item in self.items if item.model for path in item.model.files]
        paths += [path for item in self.items if item.effect for path in item.effect.files]
        named = [path for _, path in named_files(self.scene)]
        return list(dict.fromkeys([self.document.path, *paths, *named]))

    @cached_property
    def watched(self) -> list[Path]:
        """The inputs, with each numbered sequence once, by its pattern."""
        assets = [self.backdrop, *(item.asset for item in self.items)]
        frames = {path for asset in assets if asset for path in asset.clip.files}
        return [path for path in self.inputs() if path not in frames]


def numbered(names: Iterable[str]) -> list[str]:
    """Namesakes become `name (2)` and so on, in order."""
    taken: dict[str, None] = {}
    for first in names:
        name, copy = first, 1
        while name in taken:
            copy += 1
            name = f"{first} ({copy})"
        taken[name] = None
    return list(taken)


def walk(
    objects: list[SceneObject], location: Location = ("objects",)
) -> Iterator[tuple[Location, SceneObject]]:
    """Every object with its place in the document, parents first."""
    for index, spec in enumerate(objects):
        yield (*location, index), spec
        yield from walk(spec.children, (*location, index, "children"))


def named_files(value: object, location: Location = ()) -> Iterator[tuple[Location, Path]]:
    """Every path in a section, with its place."""
    if isinstance(value, Path):
        yield location, value
    elif isinstance(value, BaseModel | dict | list):
        parts = (
            value.items()
            if isinstance(value, dict)
            else enumerate(value)
            if isinstance(value, list)
            else value
        )
        for key, part in parts:
            yield from named_files(part, (*location, key))
