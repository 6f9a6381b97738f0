"""Finds what covers the objects that are `behind: people`."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial

import cv2
import numpy as np

from scene.model.targets import Artwork, Tracked
from scene.system.cache import model_files
from scene.system.cache.results import joined, split
from scene.tracking.locator import LiveLocator, Locator, PictureRequest, Pixels, Setup
from scene.tracking.people.body.follower import Follower, follow_sparsely
from scene.tracking.people.body.live import LiveFollower
from scene.tracking.people.body.parts import Shape
from scene.tracking.people.network import fit_within

from .bodies import Bodies
from .fingers import Fingers
from .masks import dilated, from_png, to_png
from .silhouette import Silhouette, hand_mask

_SIDE = 640
_BODIES_SHARE = 0.1


class CoverLocator(Locator):
    """Makes the masks of people and fingers.

    Without the models, it still finds the fingers on prints.
    """

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._size = fit_within(setup.lens.size, _SIDE)
        self.request = PictureRequest(self._size, colour=True)
        self._has_models, self._is_live = model_files.are_there(), False
        self._silhouette: Silhouette | None = None
        self._prints = {name: each for name, each in setup.targets.items() if name in setup.covered}
        artworks = {name: each for name, each in self._prints.items() if isinstance(each, Artwork)}
        # A book has many pages, and each is prepared only once it is seen.
        self._fingers = cache(
            lambda name: Fingers(artworks[name].rgb) if name in artworks else None
        )
        # How surely each print is in front of the people.
        self._held = dict.fromkeys(self._prints, 1.0)

    def follow(self, look_again: Callable[[], None]) -> LiveLocator:
        make = partial(Follower, waits=(1, 6))
        bodies, self._is_live = None, True
        if self._has_models:
            bodies = LiveFollower(lambda: make(Bodies(only_far=True)), look_again, _BODIES_SHARE)
        return _LiveCover(self, bodies)

    def locate_all(self, pictures: Iterable[Pixels], known: Sequence[Tracked]) -> list[Tracked]:
        def make() -> bytes:
            seen: Iterable[tuple[Pixels, list[Shape]]] = (
                follow_sparsely(Follower(Bodies(only_far=True), waits=(8, 8)), pictures)
                if self._has_models
                else ((each, []) for each in pictures)
            )
            parts = {}
            for frame, (rgb, bodies) in enumerate(seen):
                for kind, mask in self.masks(rgb, bodies, known[frame]).items():
                    parts[f"{kind} {frame}"] = to_png(mask)
            return joined(parts)

        places = [
            [each.anchors[name].corners(each.lens) for name in self._prints if name in each.anchors]
            for each in known
        ]
        hands = [each.hands for each in known]
        models = model_files.paths() if self._has_models else None
        made_from = list(self._prints.values()), places, hands, models
        stored = split(self.cached("cover", made_from, make))
        masks = {key: partial(from_png, data) for key, data in stored.items()}
        return [
            Tracked(
                each.lens, people=masks.get(f"people {n}"), over_prints=masks.get(f"prints {n}")
            )
            for n, each in enumerate(known)
        ]

    def masks(self, rgb: Pixels, bodies: list[Shape], known: Tracked) -> dict[str, Pixels]:
        masks = {}
        if self._has_models:
            self._silhouette = self._silhouette or Silhouette(self._size, is_live=self._is_live)
            masks["people"] = self._silhouette(rgb, bodies, known.hands)
        if self._prints:
            masks["prints"] = self._over_prints(rgb, masks.get("people"), known)
        return masks

    def _over_prints(self, rgb: Pixels, people: Pixels | None, known: Tracked) -> Pixels:
        """Returns the mask of what is in front of the objects on prints.

        On a print, the comparison with its artwork decides. Round it, hands are in front, and so
        are people unless the print is held in front of them.
        """
        size, hands = self._size, hand_mask(known.hands, self._size)
        people = hands if people is None else cv2.resize(people, size)
        on, papers, is_held = np.zeros_like(hands), np.zeros_like(hands), False
        for name in (each for each in self._prints if each in known.anchors):
            corners = known.anchors[name].corners(known.lens)
            assert corners is not None
            corners = np.clip(corners * size[0] / known.lens.size[0], -1e4, 1e4)
            paper = np.zeros(size[::-1], np.uint8)
            cv2.fillConvexPoly(paper, (corners - 0.5).round().astype(np.int32), (255,))
            fingers = self._fingers(name)
            own = fingers(rgb, corners, size) if fingers else None
            own = own if own is not None and fingers and fingers.fits else cv2.min(hands, paper)
            beside = dilated(paper, 12) & ~paper & ~dilated(own, 24)
            self._held[name] += 0.2 * (float(cv2.mean(people, beside)[0] > 25) - self._held[name])
            on = cv2.max(on, own)
            papers = papers | paper
            is_held = is_held or self._held[name] > 0.1
        in_front = cv2.min(hands, people) if is_held else people
        return cv2.max(on, cv2.subtract(in_front, dilated(papers, 1)))


class _LiveCover:
    def __init__(self, locator: CoverLocator, bodies: LiveFollower | None) -> None:
        self._locator, self._bodies = locator, bodies
        self._picture: Pixels | None = None

    def locate(self, picture: Pixels | None, known: Tracked) -> Tracked:
        is_new = picture is not None and picture is not self._picture
        self._picture = self._picture if picture is None else picture
        assert self._picture is not None
        bodies = self._bodies.shapes(picture if is_new else None) if self._bodies else []
        arrays = self._locator.masks(self._picture, bodies, known)
        masks = {kind: mask.view for kind, mask in arrays.items()}
        return Tracked(known.lens, people=masks.get("people"), over_prints=masks.get("prints"))

    def close(self) -> None:
        if self._bodies:
            self._bodies.close()
