"""What the editor needs from the program around it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from scene.model.geometry.transforms import Viewpoint
from scene.model.item import Item
from scene.model.picking import AlphaAt, ScreenCamera
from scene.model.project import Project
from scene.model.source.operations import Change
from scene.model.targets import TrackingState
from scene.model.timing.timeline import Origins, SceneState


class Documents(Protocol):
    """The open scene, which the editor reads and edits. `OpenScene` documents the methods."""

    text: str
    project: Project

    @property
    def is_modified(self) -> bool: ...
    @property
    def has_conflict(self) -> bool: ...
    @property
    def is_read_only(self) -> bool: ...
    def say(self, text: str) -> None: ...
    def restore(self) -> None: ...
    def forget_recovered(self) -> None: ...
    def edit(self, change: Change) -> bool: ...
    def relink(self, missing: Path, chosen: Path) -> bool: ...
    def preview(self, project: Project | None) -> None: ...
    def save(self, path: Path | None = None, *, overwrite: bool = False) -> bool: ...
    def load_from_disk(self) -> None: ...


class Transport(Protocol):
    """The playback controls of the scene's clock."""

    def pause(self) -> None: ...
    def seek(self, seconds: float) -> None: ...


@dataclass(frozen=True)
class MenuItem:
    """A command, as a menu or a button shows it."""

    label: str
    hint: str
    shortcut: str
    is_on: bool
    run: Callable[[], object]
    is_enabled: bool


@dataclass(frozen=True)
class StartScreen:
    """The choices on the start screen, each with the function that carries it out."""

    empty: Callable[[], object]
    open: Callable[[], object]
    templates: Mapping[str, Callable[[], object]]
    recent: Mapping[Path, Callable[[], object]]


class RunningJob(Protocol):
    """A render, export or other child command that is under way."""

    title: str
    step: str
    fraction: float

    def cancel(self) -> None: ...


class OpenPage(NamedTuple):
    """The one print of a book that shows."""

    anchor: str
    span: tuple[float, float] | None  # the times between which the simulator shows it


@dataclass(frozen=True)
class View:
    """The frame that is on screen."""

    project: Project
    scene_state: SceneState
    time: float
    eye: ScreenCamera
    viewpoint: Viewpoint
    alpha_at: AlphaAt
    found: set[str]  # the anchors that are in view
    counters: Mapping[str, int]
    menu: Callable[[str], list[MenuItem]]  # the entries of a menu, by its name
    phone_frame: str | None
    set_phone_frame: Callable[[str | None], None]
    set_viewpoint: Callable[[Viewpoint | None], None]  # None is the scene's own camera
    tracking: TrackingState | None
    footage_time: float
    origins: Origins  # each anchor's matrix in the world
    job: RunningJob | None
    shows_help: bool
    page: OpenPage | None
    turn_to: Callable[[str | None], None]  # opens a page, or with None shows all together

    def is_shut(self, anchor: str | None) -> bool:
        """Returns whether an anchor is a page of a book that is open at another."""
        is_a_print = anchor in self.project.targets_by_anchor
        return bool(is_a_print and self.page and anchor != self.page.anchor)

    def start_of(self, item: Item) -> float:
        """Returns the scene's time at which an item's clock is expected to start."""
        page = self.page
        return page.span[0] if page and page.span and item.anchor == page.anchor else 0.0

    @property
    def aspect(self) -> float:
        return self.eye.where.width / self.eye.where.height

    def is_lost(self, item: Item) -> bool:
        """Returns whether an item is placed on a tracked anchor that is not in view."""
        is_placed = bool(item.anchor and not item.screen)
        return is_placed and self.project.is_tracked and item.anchor not in self.found
