"""What the editor needs from the program around it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from scene.model.geometry.transforms import Viewpoint
from scene.model.picking import AlphaAt, Eye
from scene.model.project import Project
from scene.model.source.operations import Change
from scene.model.targets import Sight
from scene.model.timing.timeline import Moment


class Documents(Protocol):
    text: str
    project: Project

    @property
    def is_modified(self) -> bool: ...
    @property
    def has_conflict(self) -> bool: ...
    @property
    def is_read_only(self) -> bool: ...
    def restore(self) -> None: ...
    def forget_recovered(self) -> None: ...
    def edit(self, change: Change) -> bool: ...
    def relink(self, missing: Path, chosen: Path) -> bool: ...
    def preview(self, project: Project | None) -> None: ...
    def save(self, path: Path | None = None, *, overwrite: bool = False) -> bool: ...
    def take_theirs(self) -> None: ...


class Transport(Protocol):
    def pause(self) -> None: ...
    def seek(self, seconds: float) -> None: ...


@dataclass(frozen=True)
class Offer:
    """A command, as a button shows it."""

    label: str
    hint: str
    is_on: bool
    run: Callable[[], object]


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
    menu: Callable[[str], list[Offer]]
    frame: str | None
    set_frame: Callable[[str | None], None]
    leave_orbit: Callable[[], None]
    sight: Sight | None
    footage_time: float
