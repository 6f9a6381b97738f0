"""Defines the interface of a locator, which finds one family of anchors in a backdrop."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import cv2
from numpy.typing import NDArray

from scene.model.geometry.lens import Lens
from scene.model.targets import PlanarTarget, Tracked
from scene.model.video.clip import FrameTimes
from scene.system.cache import results
from scene.system.cache.digests import code_digest

Pixels = NDArray[Any]


class PictureRequest(NamedTuple):
    """The form in which a locator wants its pictures."""

    size: tuple[int, int]
    colour: bool = False  # RGB bytes, rather than grey ones


@dataclass(frozen=True)
class Setup:
    """What a locator is told about the scene and its backdrop."""

    anchors: Mapping[str, Any]  # only the anchors that this locator serves
    targets: Mapping[str, PlanarTarget]
    lens: Lens  # at the backdrop's size
    lens_is_known: bool = False
    mirrored: bool = False
    times: FrameTimes | None = None  # the frame times of footage; None for a webcam
    recipe: object = None  # what the pictures are made from; None if results are not to be cached
    covered: frozenset[str | None] = frozenset()  # anchors with objects behind people
    # This reads the footage from its start, for a locator that finds it needs a second pass.
    read_again: Callable[[PictureRequest], Iterable[Pixels]] | None = None
    # If prints are known to come in turn, this has each turn's frame count and prints.
    turns: Sequence[tuple[int, Sequence[str]]] = ()

    def cached(self, name: str, settings: object, make: Callable[[], bytes]) -> bytes:
        """Returns what `make` gives, through the cache if the pictures have a recipe.

        `settings` must hold all that `make` depends on besides the pictures.
        """
        recipe = self.recipe, settings, code_digest(), cv2.__version__
        return results.cached(name, recipe, make) if self.recipe else make()


class LiveLocator(Protocol):
    """A locator's state on a live picture. Only the locator's own worker calls `locate`."""

    def locate(self, picture: Pixels | None, known: Tracked) -> Tracked:
        """Returns what is found in a picture, given what earlier locators found there.

        `picture` is None if the locator requests no pictures, or has asked to look at the last one
        again.
        """

    def close(self) -> None: ...


class Locator(ABC):
    """Finds one family of anchors.

    It is given earlier locators' findings, and returns only its own.
    """

    request: PictureRequest | None = None
    # Whether a live picture waits for this locator. If not, its newest findings are shown with a
    # later picture.
    holds_picture = True

    def __init__(self, setup: Setup) -> None:
        self.setup, self.cached = setup, setup.cached
        self.notices: list[str] = []  # what `locate_all` has to report about all of its anchors
        self.doubts: list[tuple[str, str]] = []  # the anchors that it could only guess, and why

    @classmethod
    def can_run(cls) -> bool:
        """Returns whether this machine has what the locator needs, such as its models."""
        return True

    @classmethod
    def guess_lens(cls, anchors: Mapping[str, Any], guess: Lens) -> Lens:
        """Improves the guess at an unknown lens from the anchors alone, before any picture is seen."""
        return guess

    @abstractmethod
    def locate_all(self, pictures: Iterable[Pixels], known: Sequence[Tracked]) -> list[Tracked]:
        """Returns what is found in each frame of a whole footage."""

    @abstractmethod
    def follow(self, look_again: Callable[[], None]) -> LiveLocator:
        """Starts locating in live pictures.

        Any thread may call `look_again`, to have `locate` run without a new picture.
        """
