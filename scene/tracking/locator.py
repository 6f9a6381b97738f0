"""What finds one family of anchors in a backdrop."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from scene.model.geometry.lens import Lens
from scene.model.targets import PlanarTarget, Tracked
from scene.model.video.clip import FrameTimes

Pixels = NDArray[Any]


@dataclass(frozen=True)
class Setup:
    anchors: Mapping[str, Any]  # a locator is given those that it serves
    targets: Mapping[str, PlanarTarget]
    lens: Lens  # at the backdrop's size
    lens_is_known: bool = False
    mirrored: bool = False
    times: FrameTimes | None = None  # of footage. A webcam has none.
    recipe: object = None  # what the pictures are made from, if their results may be cached
    covered: frozenset[str | None] = frozenset()  # anchors with objects behind people


class PictureRequest(NamedTuple):
    size: tuple[int, int]
    colour: bool = False  # RGB bytes, rather than grey ones


class Following(Protocol):
    """A locator's live form. Only its own worker calls `locate`."""

    def locate(self, picture: Pixels | None, known: Tracked) -> Tracked:
        """`picture` is None if it asks for none, or has asked to see the last one again."""

    def close(self) -> None: ...


class Locator(ABC):
    """It is told what the locators before it have found, and answers with its own findings."""

    request: PictureRequest | None = None
    # Whether a live picture waits for it. If not, its newest findings go with a later picture.
    holds_picture = True

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.notices: list[str] = []  # from `locate_all`, about all of its anchors

    @classmethod
    def can_run(cls) -> bool:
        return True

    @classmethod
    def guess_lens(cls, anchors: Mapping[str, Any], guess: Lens) -> Lens:
        """For a lens that is unknown, before any picture is seen."""
        return guess

    @abstractmethod
    def locate_all(self, pictures: Iterable[Pixels], known: Sequence[Tracked]) -> list[Tracked]:
        """For each frame of a whole footage."""

    @abstractmethod
    def follow(self, look_again: Callable[[], None]) -> Following:
        """Any thread may call `look_again`, to have `locate` run without a new picture."""
