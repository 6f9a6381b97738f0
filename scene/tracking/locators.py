"""Which locator finds each kind of anchor, and their run over a whole footage."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from scene.model.schema import Anchor, MarkerAnchor, PictureAnchor, PlaneAnchor
from scene.model.targets import Tracked

from .locator import Locator, PictureRequest, Pixels, Setup
from .planar.locator import PlanarLocator
from .world.locator import WorldLocator

# In the order that they run: the room takes its scale from the prints.
LOCATORS: dict[type[Anchor], type[Locator]] = {
    PictureAnchor: PlanarLocator,
    MarkerAnchor: PlanarLocator,
    PlaneAnchor: WorldLocator,
}


def locators_for(setup: Setup) -> list[Locator]:
    shares = {
        locator: {
            name: each
            for name, each in setup.anchors.items()
            if LOCATORS[type(each)] is locator or locator.also_serves(each)
        }
        for locator in LOCATORS.values()
    }
    for locator, anchors in shares.items() if not setup.lens_is_known else ():
        setup = replace(setup, lens=locator.guess_lens(anchors, setup.lens))
    return [locator(replace(setup, anchors=own)) for locator, own in shares.items() if own]


def locate_footage(
    locators: list[Locator], pictures: Callable[[PictureRequest], Iterable[Pixels]], count: int
) -> list[Tracked]:
    frames = [Tracked(locators[0].setup.lens)] * count
    for locator in locators:
        found = locator.locate_all(pictures(locator.request) if locator.request else (), frames)
        frames = [known | own for known, own in zip(frames, found, strict=True)]
    return frames
