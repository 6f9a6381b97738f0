"""Which locator finds each kind of anchor, and their run over a whole footage."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from scene.model.schema import (
    Anchor,
    FaceAnchor,
    HandAnchor,
    MarkerAnchor,
    PictureAnchor,
    PlaneAnchor,
)
from scene.model.targets import Tracked

from .locator import Locator, PictureRequest, Pixels, Setup
from .people.body.locator import FaceLocator, HandLocator
from .people.cover.locator import CoverLocator
from .planar.locator import PlanarLocator
from .world.locator import WorldLocator

# In the order that they run: the room takes its scale from the prints.
LOCATORS: dict[type[Anchor], type[Locator]] = {
    PictureAnchor: PlanarLocator,
    MarkerAnchor: PlanarLocator,
    PlaneAnchor: WorldLocator,
    FaceAnchor: FaceLocator,
    HandAnchor: HandLocator,
}


def locators_for(setup: Setup) -> list[Locator]:
    kinds: list[type[Locator]] = [*LOCATORS.values(), CoverLocator]
    shares = {
        locator: {
            name: each
            for name, each in setup.anchors.items()
            if LOCATORS[type(each)] is locator or locator.also_serves(each)
        }
        for locator in kinds
    }
    for locator, anchors in shares.items() if not setup.lens_is_known else ():
        setup = replace(setup, lens=locator.guess_lens(anchors, setup.lens))
    setups = {locator: replace(setup, anchors=own) for locator, own in shares.items()}
    return [locator(own) for locator, own in setups.items() if locator.is_needed(own)]


def locate_footage(
    locators: list[Locator], pictures: Callable[[PictureRequest], Iterable[Pixels]], count: int
) -> list[Tracked]:
    frames = [Tracked(locators[0].setup.lens)] * count
    for locator in locators:
        found = locator.locate_all(pictures(locator.request) if locator.request else (), frames)
        frames = [known | own for known, own in zip(frames, found, strict=True)]
    return frames
