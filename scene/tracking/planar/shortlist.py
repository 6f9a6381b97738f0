"""Says which of many artworks a frame may hold, at about the cost of looking for one."""

import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

import cv2
import numpy as np

from scene.model.geometry.transforms import Floats

from .find import Features, Finder

FEW = 2  # Up to this many artworks are quicker to try one by one than to shortlist.
MANY, _IN_TURN = 8, 4  # More artworks than the first are too slow to try one by one.
_INDEXING_SHARE = 0.2
_CELLS = 96
_TIE = 0.02  # Artworks of one series share features, so all that match within this get a vote.
_FEWEST_VOTES, _BEST = 8, 30
_SMALLEST_CELL, _STANDS_OUT = 5, 0.5


class Catalogue:
    """The artworks that are searched for, by their anchors' names. Copies share a finder."""

    def __init__(self, finders: Mapping[str, Finder]) -> None:
        self.finders = finders
        self._designs = list(dict.fromkeys(finders.values()))
        self._shortlists: dict[str, Shortlist] = {}
        self._turns = count()

    def likely(self, seen: Features) -> set[str]:
        """Returns the anchors whose artworks a frame with these features may hold."""
        chosen = {self._designs[each] for each in self.shortlist(seen.kind).likely(seen)}
        return {name for name, finder in self.finders.items() if finder in chosen}

    def next_few(self, names: list[str], latest: Sequence[str]) -> list[str]:
        """Returns the anchors to try in a search whose cost grows with their number.

        Of many, these are the neighbours of the `latest` one seen, and a few others in turn.
        """
        if len(self._designs) <= MANY:
            return names
        order = list(self.finders)
        at = next((order.index(name) for name in latest if name in self.finders), 0)
        start = next(self._turns) * _IN_TURN % len(order)
        chosen = {*order[max(at - 2, 0) : at + 3], *(2 * order)[start : start + _IN_TURN]}
        return [name for name in names if name in chosen]

    def shortlist(self, kind: str) -> "Shortlist":
        if kind not in self._shortlists:
            self._shortlists[kind] = Shortlist([getattr(each, kind) for each in self._designs])
        return self._shortlists[kind]


def growing_catalogues(finders: Mapping[str, Finder]) -> Iterator[tuple[int, Catalogue]]:
    """Prepares one artwork at each step, and yields how many are done, and a catalogue with nothing left to work out.

    A book's first pages can then be found long before its last. Each new catalogue is indexed
    afresh, so one comes only when that has become a small share of the work.
    """
    catalogue, done, due = Catalogue({}), dict[str, Finder](), 0.0
    for name, finder in finders.items():
        done[name], _ = finder, (finder.sift, finder.orb)
        if (started := time.thread_time()) >= due or len(done) == len(finders):
            catalogue = Catalogue(dict(done))
            for kind in ("sift", "orb") if len(done) > FEW else ():
                catalogue.shortlist(kind)
            due = started + (time.thread_time() - started) / _INDEXING_SHARE
        yield len(done), catalogue


class Shortlist:
    """An index of every artwork's features, clustered into cells by k-means.

    A frame's feature is compared only with those in its two nearest cells.
    """

    def __init__(self, known: Sequence[Features]) -> None:
        descriptors = np.concatenate([each.descriptors for each in known])
        owners = np.repeat(np.arange(len(known)), [len(each.points) for each in known])
        places = np.concatenate([each.points for each in known])
        self._count = len(known)
        self._centroids = descriptors[:: len(descriptors) // _CELLS + 1]
        for _ in range(2):
            cells = self._cells(descriptors[::4])
            is_member = cells == np.arange(len(self._centroids))[:, None]
            sums = is_member.astype(np.float32) @ descriptors[::4]
            self._centroids = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
        cells = self._cells(descriptors)
        members = (np.flatnonzero(cells == cell) for cell in range(len(self._centroids)))
        self._parts = [(descriptors[each], owners[each], places[each]) for each in members]

    def likely(self, seen: Features) -> list[int]:
        """Returns the indices of the artworks with enough matches that fit one affine view."""
        found = [np.zeros((0, 6))]
        nearest = np.argpartition(-seen.descriptors @ self._centroids.T, 1, axis=1)[:, :2]
        for cell, (descriptors, owners, places) in enumerate(self._parts):
            asked = np.flatnonzero((nearest == cell).any(axis=1))
            if len(owners) >= _SMALLEST_CELL and len(asked):
                gaps = 1 - seen.descriptors[asked] @ descriptors.T
                # A true match stands out from the rest of its cell.
                usual = gaps.mean(axis=1, keepdims=True)
                limits = np.minimum(gaps.min(axis=1, keepdims=True) + _TIE, _STANDS_OUT * usual)
                rows, columns = np.nonzero(gaps <= limits)
                ratios = gaps[rows, columns] / usual[rows, 0]
                pixels = seen.points[asked[rows]]
                found.append(np.column_stack([ratios, owners[columns], places[columns], pixels]))
        matches = np.concatenate(found)
        matches = matches[np.argsort(matches[:, 0])]
        supports = (_support(matches[matches[:, 1] == each, 2:]) for each in range(self._count))
        return [number for number, support in enumerate(supports) if support >= _FEWEST_VOTES]

    def _cells(self, descriptors: Floats) -> Floats:
        return np.asarray((descriptors @ self._centroids.T).argmax(axis=1))


def _support(matches: Floats) -> int:
    """Counts the distinct matches that fit one affine map.

    Rows are a UV and a pixel, best first.
    """
    for columns, grain in ((np.s_[:2], 0.03), (np.s_[2:], 5)):
        _, firsts = np.unique(np.rint(matches[:, columns] / grain) @ (1, 4096), return_index=True)
        matches = matches[np.sort(firsts)]
    if len(matches := matches[:_BEST].astype(np.float32)) < _FEWEST_VOTES:
        return 0
    reach = 0.02 * float(np.ptp(matches[:, 2:], axis=0).max()) + 2
    uvs, pixels = matches[:, :2], matches[:, 2:].copy()
    _, inliers = cv2.estimateAffine2D(uvs * 500, pixels, None, cv2.RANSAC, reach, 150, 0.95, 0)
    return 0 if inliers is None else int(inliers.sum())
