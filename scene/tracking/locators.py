"""Says which locator finds each kind of anchor, and runs the locators over a whole footage."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pkgutil import resolve_name

from scene.model import schema
from scene.model.targets import Tracked

from .locator import Locator, PictureRequest, Pixels, Setup

# The locators run in this order, because the room takes its scale from the prints. Each is imported
# only when a scene needs it.
LOCATORS: dict[type[schema.Anchor], str] = {
    schema.PictureAnchor: "scene.tracking.planar.locator:PlanarLocator",
    schema.MarkerAnchor: "scene.tracking.planar.locator:PlanarLocator",
    schema.PlaneAnchor: "scene.tracking.world.locator:WorldLocator",
    schema.FaceAnchor: "scene.tracking.people.body.locator:FaceLocator",
    schema.HandAnchor: "scene.tracking.people.body.locator:HandLocator",
}
_COVER = "scene.tracking.people.cover.locator:CoverLocator"
_Anchors = dict[str, schema.Anchor]


def locators_for(setup: Setup) -> list[Locator]:
    """Returns the locators that a scene needs, in running order, each set up with its own anchors."""
    served: dict[str, _Anchors] = {path: {} for path in (*LOCATORS.values(), _COVER)}
    for name, anchor in setup.anchors.items():
        served[LOCATORS[type(anchor)]][name] = anchor
        if anchor.needs_the_room:
            served[LOCATORS[schema.PlaneAnchor]][name] = anchor
    for_people = (LOCATORS[schema.HandAnchor], _COVER) if setup.covered else ()
    anchors_of: dict[type[Locator], _Anchors] = {
        resolve_name(path): own for path, own in served.items() if own or path in for_people
    }
    for locator, anchors in anchors_of.items() if not setup.lens_is_known else ():
        setup = replace(setup, lens=locator.guess_lens(anchors, setup.lens))
    runnable = (locator for locator in anchors_of if locator.can_run())
    return [locator(replace(setup, anchors=anchors_of[locator])) for locator in runnable]


def locate_footage(
    locators: list[Locator], pictures: Callable[[PictureRequest], Iterable[Pixels]], count: int
) -> list[Tracked]:
    """Runs each locator over all the frames in turn, and merges their findings for each frame."""
    frames = [Tracked(locators[0].setup.lens)] * count
    for locator in locators:
        found = locator.locate_all(pictures(locator.request) if locator.request else (), frames)
        frames = [known | own for known, own in zip(frames, found, strict=True)]
    return frames
