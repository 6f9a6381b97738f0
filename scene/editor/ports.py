"""What the editor needs from the program around it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from scene.model.geometry.transforms import Viewpoint
from scene.model.picking import AlphaAt, Eye
from scene.model.project import Project
from scene.model.timing.timeline import Moment


class Documents(Protocol):
    text: str
    project: Project

    @property
    def is_modified(self) -> bool: ...
    @property
    def has_conflict(self) -> bool: ...
    def edit(self, change: Callable[[str], str]) -> bool: ...
    def preview(self, project: Project | None) -> None: ...
    def undo(self) -> None: ...
    def redo(self) -> None: ...
    def save(self, path: Path | None = None, *, overwrite: bool = False) -> bool: ...
    def take_theirs(self) -> None: ...


class Transport(Protocol):
    @property
    def playing(self) -> bool: ...
    def toggle(self) -> None: ...
    def pause(self) -> None: ...
    def seek(self, seconds: float) -> None: ...
    def step(self, frames: int, fps: float) -> None: ...


@dataclass(frozen=True)
class Switch:
    """Something in the window that is on or off."""

    is_on: bool
    toggle: Callable[[], object]


@dataclass(frozen=True)
class View:
    """The frame that is on screen."""

    project: Project
    moment: Moment
    time: float
    eye: Eye
    viewpoint: Viewpoint
    alpha_at: AlphaAt
    found: set[str]
    readout: str
    switches: Mapping[str, Switch]
    frame: str | None
    set_frame: Callable[[str | None], None]
    leave_orbit: Callable[[], None]
