"""What faces, hands and whole bodies have in common."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

from scene.model.geometry.transforms import Floats, Triple
from scene.tracking.locator import Pixels
from scene.tracking.people.network import Crop


class Shape(NamedTuple):
    """One face, hand or body in one picture."""

    points: Floats  # x, y and depth, in pixels
    is_right: float = 0.5  # how likely a hand is to look like a right one
    number: int = 0  # the same for as long as it is followed
    mask: tuple[Crop, Pixels] | None = None  # a body's, from 0 to 1
    is_far: bool = False  # a body that is seen down to its knees


class Stance(NamedTuple):
    turn: Floats  # to the space of a camera that looks straight at it
    scale: float  # pixels a metre
    gap: float  # what its gesture is judged by


class Part(ABC):
    """It holds its networks, so use one from one thread."""

    nearest: ClassVar[float] = 0.2  # crop widths between two that are not the same one
    awaited: ClassVar[int] = 0  # pictures for which a lost one's place is not given to another

    @abstractmethod
    def search(self, rgb: Pixels, attempt: int) -> list[Crop]:
        """Where there may be one, the likeliest first. Not every attempt looks for small ones."""

    @abstractmethod
    def measure(self, rgb: Pixels, crop: Crop, *, is_new: bool) -> Shape | None:
        """A new one has to be surer."""

    @staticmethod
    @abstractmethod
    def crop_of(shape: Shape) -> Crop:
        """In which to measure it next."""

    def followed(self, rgb: Pixels, last: Shape) -> Shape | None:
        return self.measure(rgb, self.crop_of(last), is_new=False)

    def is_near(self, first: Crop, second: Crop) -> bool:
        return math.dist(first[:2], second[:2]) < self.nearest * max(first.width, second.width)

    def is_same(self, first: Shape, second: Shape) -> bool:
        return self.is_near(self.crop_of(first), self.crop_of(second))


class AnchoredPart(Part):
    gesture: ClassVar[str]
    middle: ClassVar[Triple]  # where in its own space its scale is measured
    # Smaller changes are taken for noise: degrees, a share of its scale, and metres.
    tremble: ClassVar[tuple[float, float, float]]

    @staticmethod
    @abstractmethod
    def stance(shape: Shape) -> Stance: ...
