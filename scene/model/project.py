"""A scene whose files have been opened and whose defaults have been settled."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .anchors import Target
from .axes import Floats
from .document import Document, Location
from .errors import Mistake
from .layout import Asset
from .lens import Lens
from .playback import Playback
from .schema import Scene, SceneObject

DEFAULT_SIZE = (1280, 720)
DEFAULT_FPS = 30.0
DEFAULT_DURATION = 5.0
MAX_OBJECTS = 2000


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

    @property
    def drawn(self) -> bool:
        return self.asset is not None or self.damaged

    @property
    def is_solid(self) -> bool:
        return False

    @property
    def size(self) -> tuple[float, float]:
        """The quad's width and height in metres."""
        spec = self.spec
        if spec.size:
            return spec.size
        across, down = self.asset.size if self.asset else (16, 9)
        width = spec.width or (spec.height * across / down if spec.height else self.default_width)
        return width, spec.height or width * down / across

    @property
    def shape(self) -> Floats:
        """From the unit quad to the object's own space."""
        return np.diag([*self.size, 1, 1])

    @property
    def lifetime(self) -> tuple[float, float]:
        """Between which times on its clock it shows."""
        playback = self.playback()
        vanishes = playback and not self.spec.loop and not self.spec.hold
        return self.spec.start, playback.first_end if playback and vanishes else math.inf

    def playback(self) -> Playback | None:
        spec = self.spec
        if not self.asset or not spec.video:
            return None
        start, end = spec.trim or (0.0, None)
        loop_from = (start if spec.loop_from is None else spec.loop_from) if spec.loop else None
        return Playback(
            self.asset.clip.times, start, end, loop_from, delay=spec.start, speed=spec.speed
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
        for item in self.items:
            if (playback := item.playback()) and item.asset and item.asset.clip.reader != "still":
                ends.append(playback.first_end)
        return max(ends, default=0) or DEFAULT_DURATION

    def with_output(self, **changes: object) -> "Project":
        """With those of the output's settings that are not None."""
        given = {name: value for name, value in changes.items() if value is not None}
        output = self.scene.output.model_copy(update=given)
        return replace(self, scene=self.scene.model_copy(update={"output": output}))

    def inputs(self) -> list[Path]:
        """Every file that the scene reads, itself included."""
        assets = [self.backdrop, *(item.asset for item in self.items)]
        paths = [path for asset in assets if asset for path in asset.clip.sources()]
        return list(
            dict.fromkeys([self.document.path, *paths, *_paths_in(self.scene.model_dump())])
        )


def walk(
    objects: list[SceneObject], location: Location = ("objects",)
) -> Iterator[tuple[Location, SceneObject]]:
    """Every object with its place in the document, parents first."""
    for index, spec in enumerate(objects):
        yield (*location, index), spec
        yield from walk(spec.children, (*location, index, "children"))


def _paths_in(value: object) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _paths_in(part)
