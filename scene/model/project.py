"""A scene whose files have been opened and whose defaults have been settled."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel

from scene.model.geometry.lens import Lens
from scene.model.geometry.transforms import Floats
from scene.model.source.document import Document, Location
from scene.model.timing.events import Event
from scene.model.timing.keyframes import Keyframed, cycle_length
from scene.model.timing.playback import Playback
from scene.model.video.alpha_layout import Asset

from .drawing import Counting
from .errors import Mistake
from .item import Item, ItemSound
from .schema import Scene, SceneObject
from .screen import Pin, fitted_to_screen, pins_of
from .targets import PlanarTarget

DEFAULT_SIZE = (1280, 720)
DEFAULT_FPS = 30.0
DEFAULT_DURATION = 5.0
MAX_OBJECTS = 2000


@dataclass(frozen=True)
class Missing:
    """A file that the window does without."""

    path: Path
    notice: Mistake
    is_named: (
        bool  # whether the scene itself names it, rather than a part of a model, effect or sequence
    )


@dataclass(frozen=True, eq=False)
class Project:
    """What every command on a scene starts from."""

    document: Document
    scene: Scene
    items: list[Item]
    backdrop: Asset | None = None
    notices: list[Mistake] = field(default_factory=list)
    targets_by_anchor: dict[str, PlanarTarget] = field(default_factory=dict)
    lens: Lens | None = None  # known if the scene or a photo's EXIF gives it
    film: Callable[["Project"], "Project"] | None = None  # has the simulator film it for its output
    missing: tuple[Missing, ...] = ()
    designed_aspect: float | None = None  # the scene's own, while it is shown on a phone's screen
    is_on_the_web: bool = False  # whether the web page's own trackers find its anchors
    floor_poses: dict[str, Floats] = field(default_factory=dict)  # for exports, in camera space
    film_view: tuple[float, float] = (1, 90)  # the `distance` and `angle` that the simulator took
    web_targets: dict[str, bytes] = field(default_factory=dict)  # what the page finds prints by

    @property
    def is_tracked(self) -> bool:
        """Whether the anchors are looked for in a backdrop, rather than resting at the origin."""
        return bool(self.scene.anchors) and self.scene.background.is_a_place

    @cached_property
    def covered(self) -> frozenset[str | None]:
        """The anchors of the objects that are behind people."""
        return frozenset(item.anchor for item in self.items if item.is_behind and item.visual)

    @cached_property
    def matched(self) -> frozenset[str]:
        """The tracked anchors whose objects take on the camera's light, blur or grain."""
        items = self.items if self.is_tracked else []
        return frozenset(it.anchor for it in items if it.anchor and it.matches and it.visual)

    @cached_property
    def counting(self) -> dict[int, Counting]:
        """The texts that show counters, and their shadows, by the number of the item."""
        quads = enumerate(item.quad for item in self.items)
        return {number: quad.counting for number, quad in quads if quad and quad.counting}

    @property
    def is_watched(self) -> bool:
        """Whether anything is looked for in the backdrop: anchors, or people."""
        return self.is_tracked or (bool(self.covered) and self.scene.background.is_a_place)

    def mask_of(self, item: Item) -> str | None:
        """Returns the name of the mask in `Tracked` that hides an item, if it is behind people."""
        if not item.is_behind:
            return None
        return "over_prints" if item.anchor in self.targets_by_anchor else "people"

    @cached_property
    def numbers(self) -> dict[Location | None, int]:
        """The number of each item that is in the document, by its place there."""
        return {item.location: at for at, item in enumerate(self.items) if not item.helper}

    @cached_property
    def pins(self) -> dict[int, Pin]:
        """The pin of each object that has a `screen` of its own, by its number."""
        return {pin.root: pin for pin in pins_of(self.items)}

    def lineage(self, number: int | None) -> Iterator[int]:
        """Yields the numbers of an item and of its ancestors."""
        while number is not None:
            yield number
            number = self.items[number].parent

    def targets(self, source: Item, names: list[str]) -> list[str]:
        """Returns the names of the items that a trigger of `source` acts on. Several may share a name."""
        found = (each for name in names for each in self._namesakes.get(name, []))
        return list(dict.fromkeys(found)) if names else [source.name]

    @cached_property
    def _namesakes(self) -> dict[str | None, list[str]]:
        found: dict[str | None, list[str]] = {}
        for item in self.items:
            for name in {item.name, item.spec.name}:
                found.setdefault(name, []).append(item.name)
        return found

    @property
    def footage(self) -> Asset | None:
        return self.backdrop if self.backdrop and len(self.backdrop.clip.times) > 1 else None

    @property
    def backdrop_sound(self) -> ItemSound | None:
        footage, background = self.footage, self.scene.background
        if not footage or not footage.clip.sound or background.mute or not background.volume:
            return None
        return ItemSound(footage.clip.sound, Playback(footage.clip.times), background.volume)

    @property
    def size(self) -> tuple[int, int]:
        return self.scene.output.size or (self.backdrop.size if self.backdrop else DEFAULT_SIZE)

    @property
    def aspect(self) -> float:
        return self.size[0] / self.size[1]

    @property
    def backdrop_lens(self) -> Lens:
        """The backdrop's lens if it is known, and otherwise the one that tracking starts from."""
        camera = self.scene.camera
        size = self.backdrop.size if self.backdrop else DEFAULT_SIZE
        return self.lens or Lens.ideal(size, None if camera.position else camera.fov)

    @property
    def stem(self) -> str:
        """The name that files made from this scene start with."""
        return re.sub(r"%0?\d?d|[#*]", "", self.document.path.stem).strip("._- ") or "frames"

    @property
    def fps(self) -> float:
        return self.scene.output.fps or (
            self.footage.clip.times.fps if self.footage else DEFAULT_FPS
        )

    @cached_property
    def duration(self) -> float:
        if self.scene.output.duration:
            return self.scene.output.duration
        if self.footage:
            return self.footage.clip.times.duration
        keyed: list[Keyframed] = [self.scene.camera, *(item.spec for item in self.items)]
        ends = [*map(cycle_length, keyed), *(item.end for item in self.items)]
        ends += [
            item.delay + wave.period
            for item in self.items
            for name, wave in item.waves.items()
            if name != "pop-in"
        ]
        return max(ends, default=0) or DEFAULT_DURATION

    def scripted_taps(self) -> list[Event]:
        names = {item.spec.name: item.name for item in reversed(self.items)}
        return sorted(
            Event(tap.time, "tap", names.get(tap.object, tap.object)) for tap in self.scene.taps
        )

    def with_output(self, **changes: object) -> "Project":
        """Returns a copy with these settings of the output. Those that are None stay as they are."""
        given = {name: value for name, value in changes.items() if value is not None}
        output = self.scene.output.model_copy(update=given)
        scene = self.scene.model_copy(update={"output": output})
        changed, is_filmed = (
            replace(self, scene=scene),
            self.backdrop and scene.background.simulator,
        )
        return self.film(changed) if self.film and is_filmed else changed

    def on_a_phone(self, size: tuple[int, int] | None = None) -> "Project":
        """Returns the project as a phone frames it, on a screen of this size or else of its own."""
        designed = replace(self, designed_aspect=self.aspect)
        return designed.with_output(size=size) if size else designed

    def with_frames_fitted(self, aspect: float) -> "Project":
        """Returns the project with what fills the screen fitted to one of this aspect ratio, or itself."""
        items = list(self.items)
        for root in (root for root, pin in self.pins.items() if pin.fills_screen):
            items[root] = fitted_to_screen(items[root], aspect)
        return self if items == self.items else replace(self, items=items)

    def inputs(self) -> list[Path]:
        """Returns every file that the scene reads, itself included."""
        assets = [self.backdrop, *(item.asset for item in self.items)]
        paths = [path for asset in assets if asset for path in asset.clip.sources()]
        paths += [path for item in self.items if item.solid for path in item.solid.model.files]
        paths += [path for item in self.items if item.effect for path in item.effect.files]
        paths += [item.sound.track.path for item in self.items if item.sound]
        named = [path for _, path in named_files(self.scene)]
        named += [each.path for each in self.missing]
        return list(dict.fromkeys([self.document.path, *paths, *named]))

    @cached_property
    def watched(self) -> list[Path]:
        """The files to poll for changes: the inputs, with each numbered sequence once, by its pattern."""
        assets = [self.backdrop, *(item.asset for item in self.items)]
        frames = {path for asset in assets if asset for path in asset.clip.files}
        return [path for path in self.inputs() if path not in frames]


def numbered(names: Iterable[str]) -> list[str]:
    """Makes names unique. Later namesakes become `name (2)` and so on."""
    taken: dict[str, None] = {}
    copies: dict[str, int] = {}
    for first in names:
        name = first
        while name in taken:
            copies[first] = copies.get(first, 1) + 1
            name = f"{first} ({copies[first]})"
        taken[name] = None
    return list(taken)


def walk(
    objects: list[SceneObject], location: Location = ("objects",)
) -> Iterator[tuple[Location, SceneObject]]:
    """Yields every object with its place in the document, parents first."""
    for index, spec in enumerate(objects):
        yield (*location, index), spec
        yield from walk(spec.children, (*location, index, "children"))


def named_files(value: object, location: Location = ()) -> Iterator[tuple[Location, Path]]:
    """Yields every path in a section of the scene, with its place."""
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
