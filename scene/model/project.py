"""A scene whose files have been opened and whose defaults have been settled."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .document import Document, Location
from .errors import Mistake
from .layout import Asset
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

    @property
    def drawn(self) -> bool:
        return self.asset is not None or self.damaged

    @property
    def size(self) -> tuple[float, float]:
        """The quad's width and height in metres."""
        spec = self.spec
        if spec.size:
            return spec.size
        across, down = self.asset.size if self.asset else (16, 9)
        width = spec.width or (spec.height * across / down if spec.height else 1.0)
        return width, spec.height or width * down / across

    def playback(self) -> Playback | None:
        if not self.asset or not self.spec.video:
            return None
        return Playback(self.asset.clip.times, loop_from=0.0 if self.spec.loop else None)


@dataclass(frozen=True, eq=False)
class Project:
    document: Document
    scene: Scene
    items: list[Item]
    backdrop: Asset | None = None
    notices: list[Mistake] = field(default_factory=list)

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
        for item in self.items:
            if (playback := item.playback()) and item.asset and item.asset.clip.reader != "still":
                ends.append(playback.end - playback.start)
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
