"""Shares out the copies of a print among the anchors that name the same picture or marker."""

from collections.abc import Callable, Container, Mapping, Sequence
from functools import cache

import cv2
import numpy as np

from scene.model.geometry.transforms import Floats
from scene.model.targets import Artwork, PlanarTarget

from . import geometry
from .geometry import Grey, Observation

_COMPARED_SIDE = 512
# Compression and resampling change a slightly blurred picture by fewer grey levels than this.
_SAME = 32


def duplicates_of(targets: Mapping[str, PlanarTarget]) -> dict[str, tuple[str, ...]]:
    """Returns, for each anchor, all the anchors with the same design, itself included, in order."""
    groups: list[list[str]] = []
    blurred = cache(_blurred)
    for name, target in targets.items():
        same = (each for each in groups if _is_same(targets[each[0]], target, blurred))
        if group := next(same, None):
            group.append(name)
        else:
            groups.append([name])
    return {name: tuple(group) for group in groups for name in group}


def _is_same(one: PlanarTarget, other: PlanarTarget, blurred: Callable[..., Grey]) -> bool:
    """Returns whether two targets are one design, even if saved at another size or in another format."""
    if isinstance(one, Artwork) and isinstance(other, Artwork):
        shapes = np.array([one.grey.shape[::-1], other.grey.shape[::-1]])
        if np.ptp(np.log(shapes[:, 0] / shapes[:, 1])) > 0.02:
            return False
        least = shapes.min(axis=0)
        size = np.ceil(least * min(_COMPARED_SIDE / least.max(), 1)).astype(int).tolist()
        return bool(cv2.absdiff(blurred(one, *size), blurred(other, *size)).max() < _SAME)
    if isinstance(one, Artwork) or isinstance(other, Artwork):
        return False
    return (one.dictionary, one.number) == (other.dictionary, other.number)


def _blurred(artwork: Artwork, *size: int) -> Grey:
    small = cv2.resize(artwork.grey, size, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.GaussianBlur(small, (0, 0), 1.2), np.uint8)


def centre_of(observation: Observation) -> Floats:
    return geometry.apply(observation.homography, np.full(2, 0.5))


def is_one_print(one: Observation, other: Observation) -> bool:
    """Returns whether two observations are of one print: most inliers of each lie inside the other."""
    return all(
        geometry.encloses(outer.homography, inner.inliers, 0.02).mean() > 0.7
        for inner, outer in ((one, other), (other, one))
    )


def nearest_pairs(
    places: Mapping[str, Floats], centres: Sequence[Floats], reach: float = np.inf
) -> dict[str, int]:
    """Gives each name the index of a centre of its own, the closest pairs first."""
    pairs = sorted(
        (float(np.linalg.norm(centre - place)), index, name)
        for name, place in places.items()
        for index, centre in enumerate(centres)
    )
    taken: dict[str, int] = {}
    for distance, index, name in pairs:
        if distance < reach and name not in taken and index not in taken.values():
            taken[name] = index
    return taken


def assign_copies(
    names: Sequence[str], last_places: Mapping[str, Floats], centres: Sequence[Floats]
) -> dict[str, int]:
    """Assigns copies to anchors, and returns the index of each anchor's copy.

    A copy goes to the anchor that was lost nearest to it, and the rest go from left to right.
    """
    lost = {name: last_places[name] for name in names if name in last_places}
    taken = nearest_pairs(lost, centres)
    free = sorted(set(range(len(centres))) - set(taken.values()), key=lambda at: centres[at][0])
    return taken | dict(zip((name for name in names if name not in taken), free, strict=False))


def with_shared_copies(
    observations: Mapping[str, Observation],
    duplicates: Mapping[str, Sequence[str]],
    owners: Container[str],
) -> dict[str, Observation]:
    """Lets each anchor without a copy of its own share that of the first anchor of its design.

    `owners` are the anchors that have ever had a copy of their own, and so never share.
    """
    sources = {name: name if name in owners else group[0] for name, group in duplicates.items()}
    return {
        name: observations[source] for name, source in sources.items() if source in observations
    }
