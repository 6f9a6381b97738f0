"""Tracks several flat targets from frame to frame, and searches for those that are missing."""

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import combinations, count

import numpy as np

from scene.model.geometry.transforms import Floats
from scene.model.targets import Artwork, PlanarTarget

from . import geometry
from .copies import centre_of, deal, is_one_print, nearest_pairs, twins_of
from .find import QUICK, THOROUGH, Features, Finder, frame_features, glance_features, mirror_image
from .follow import Lock, follow
from .geometry import Frame, Sighting
from .markers import Detector, Marker
from .series.likeness import unlikeness
from .shortlist import Shortlist
from .template import Template

# A lost target is also looked for at its last place for this many frames.
_LINGER = 10
# A marker that fails to decode is followed only while nearly all of it still matches, since its
# neighbours on a sheet look much the same.
_MARKER_SHARE = 0.7
# Another artwork must fit this much better to take a print over, so that near ties do not flicker.
_HOLD = 0.03
# A new print is rejected at the first dissimilarity, and a tracked one is dropped at the second.
_REFUSE, _LET_GO = 1.0, 1.7
_FEW = 2  # Up to this many missing artworks are quicker to try one by one than to shortlist.


class Tracker:
    """Tracks prints and markers.

    `advance` is quick. `search` is slow, and may run on another thread.
    """

    def __init__(self, targets: Mapping[str, PlanarTarget], *, mirrored: bool = False) -> None:
        self._mirrored = mirrored
        self.locks: dict[str, Lock] = {}
        self.twins = twins_of(targets)
        # The pixel where each anchor last had a print of its own.
        self.places: dict[str, Floats] = {}
        self.templates: dict[str, Template] = {}
        self._lost: dict[str, tuple[Lock, int]] = {}
        self._markers: dict[str, Marker] = {}
        self._finders: dict[str, Finder] = {}
        self._shortlists: dict[int, Shortlist] = {}  # by the length of the descriptors
        self._turns = count()
        for group in self._groups(targets):
            target = targets[group[0]]
            if isinstance(target, Artwork):
                template = Template(target.grey)
                self._finders |= dict.fromkeys(group, Finder(template))
            else:
                marker = Marker(target.dictionary, target.number)
                self._markers |= dict.fromkeys(group, marker)
                template = marker.template
            self.templates |= dict.fromkeys(group, template)
        self._detectors = {
            each.dictionary: Detector(each.dictionary) for each in self._markers.values()
        }

    @property
    def missing(self) -> list[str]:
        return [name for name in self.templates if name not in self.locks]

    def warm_up(self) -> None:
        """Extracts every artwork's features, which the first search would otherwise wait for."""
        for finder in self._finders.values():
            _ = finder.known, finder.known_at_a_glance

    def advance(self, frame: Frame, *, recheck: bool = True) -> None:
        """Moves every track on to a new frame, and starts tracks on the markers that appear in it.

        `recheck` also makes sure that no print has been swapped for another of its series.
        """
        read = self._read_markers(frame, self._markers, mirrored=self._mirrored)
        locks = self._held_markers(frame, read)
        tried = {name: (lock, 0) for name, lock in self.locks.items()} | self._lost
        self._lost = {}
        for name, (lock, age) in tried.items():
            if name in locks or lock.frame.size != frame.size:
                continue
            followed = self.follow(name, lock, frame)
            # After a gap, the old place is only a guess, so the match has to be convincing.
            if followed and (not age or followed.sighting.share > 0.5):
                locks[name] = replace(followed, motion=None) if age else followed
        # When one copy passes over another, both tracks end on the upper one. The track that moved
        # least from its prediction keeps it.
        kept: dict[str, Sighting] = {}
        for name in sorted(locks, key=lambda name: self._jump(name, locks[name])):
            if not self.is_taken(name, locks[name].sighting, kept):
                kept[name] = locks[name].sighting
        confirmed = {
            name: self.confirmed(name, locks[name], kept.values())
            if recheck or name not in self.locks
            else locks[name]
            for name in kept
        }
        self._hold({name: lock for name, lock in confirmed.items() if lock})
        self._lost = {
            name: (replace(lock, motion=None), age + 1)
            for name, (lock, age) in tried.items()
            if not confirmed.get(name) and age < _LINGER and lock.frame.size == frame.size
        }
        self.adopt(self._new_markers(frame, read))

    def follow(self, name: str, lock: Lock, frame: Frame) -> Lock | None:
        followed = follow(self.templates[name], lock, frame)
        if followed and name in self._markers and followed.sighting.share < _MARKER_SHARE:
            return None
        return followed

    def confirmed(self, name: str, lock: Lock, prints: Iterable[Sighting]) -> Lock | None:
        """Returns the track with its dissimilarity, or None if it is on another print of the series.

        Any of the other `prints` may lie over it.
        """
        if name in self._markers:
            return lock
        others = [each for each in prints if not is_one_print(each, lock.sighting)]
        unlike = unlikeness(self.templates[name], lock.frame, lock.sighting, others)
        if unlike >= (_LET_GO if name in self.locks else _REFUSE):
            return None
        return replace(lock, sighting=replace(lock.sighting, unlike=unlike))

    def glance(self, frame: Frame) -> None:
        """Looks quickly for the missing artworks, and starts tracks on those that it finds."""
        if missing := [name for name in self.missing if name in self._finders]:
            seen = glance_features(frame, mirrored=self._mirrored)
            views = {self._mirrored: seen}
            self.adopt(self._find(frame, self._likely(missing, views), views))

    def search(
        self, frame: Frame, names: Iterable[str], *, thorough: bool, is_still: bool = False
    ) -> dict[str, Lock]:
        """Returns tracks on prints that are not tracked yet.

        `add_tracks` then assigns them to anchors.

        A still gets no later search, so every artwork is tried on it.
        """
        names = list(names)
        markers = [name for name in names if name in self._markers]
        found = {}
        if markers and thorough:
            zoom = 2 if max(frame.size) <= THOROUGH else 1
            read = self._read_markers(frame, markers, mirrored=self._mirrored, zoom=zoom)
            found = self._new_markers(frame, read)
        if markers and not found and not self.locks.keys() & self._markers.keys():
            read = self._read_markers(frame, markers, mirrored=not self._mirrored, alone=True)
            found = self._new_markers(frame, read)
            self._mirrored ^= bool(found)
        if pictures := [name for name in names if name in self._finders]:
            seen = frame_features(frame, THOROUGH if thorough else QUICK)
            # Front cameras and meeting software deliver mirrored pictures without saying so.
            views = {False: seen, True: mirror_image(seen)}
            found |= self._find(
                frame,
                pictures if is_still else self._likely(pictures, views, extra=thorough),
                views,
            )
        return found

    def adopt(self, locks: Mapping[str, Lock]) -> None:
        """Assigns newly found prints to the anchors of their design that have none."""
        held = self._held()
        taken: dict[str, Lock] = {}
        for group in self._groups(locks):
            new = [
                locks[name]
                for name in group
                if name in locks and not self.is_taken(name, locks[name].sighting, held)
            ]
            free = [name for name in group if name not in held]
            dealt = deal(free, self.places, [centre_of(lock.sighting) for lock in new])
            taken |= {name: new[index] for name, index in dealt.items()}
        for name in taken:
            self._lost.pop(name, None)
        if taken:
            self._hold(self.locks | taken)

    def sighting(self, name: str, lock: Lock) -> Sighting:
        """Returns a track's observation in the target's own UVs, without a marker's margin."""
        return self._markers[name].own(lock.sighting) if name in self._markers else lock.sighting

    def sightings(self) -> dict[str, Sighting]:
        return {name: self.sighting(name, lock) for name, lock in self.locks.items()}

    def is_taken(self, name: str, sighting: Sighting, held: Mapping[str, Sighting]) -> bool:
        """Returns whether an anchor of the same design is on this print already."""
        return any(is_one_print(sighting, held[twin]) for twin in self.twins[name] if twin in held)

    def beaten(self, sightings: Mapping[str, Sighting], holders: Container[str]) -> set[str]:
        """Returns the anchors that lose their print to an artwork that fits it better.

        Cards of one series share a header, so several may claim one print. `holders` have a slight
        advantage.
        """

        def fit(name: str) -> float:
            own = sightings[name]
            return own.share - own.foreign - own.unlike / 4 + _HOLD * (name in holders)

        ranked = sorted(
            (name for name in sightings if name in self._finders), key=fit, reverse=True
        )
        losers: set[str] = set()
        for better, worse in combinations(ranked, 2):
            if better not in losers and is_one_print(sightings[worse], sightings[better]):
                losers.add(worse)
        return losers

    def _groups(self, names: Iterable[str]) -> Iterable[tuple[str, ...]]:
        return dict.fromkeys(self.twins[name] for name in names)

    def _held(self) -> dict[str, Sighting]:
        return {name: lock.sighting for name, lock in self.locks.items()}

    def _hold(self, locks: dict[str, Lock]) -> None:
        losers = self.beaten({name: lock.sighting for name, lock in locks.items()}, self.locks)
        self.locks = {name: lock for name, lock in locks.items() if name not in losers}
        self.places |= {name: centre_of(lock.sighting) for name, lock in self.locks.items()}

    def _jump(self, name: str, lock: Lock) -> float:
        """Returns how many pixels a track is from where its last motion predicted it."""
        if not (last := self.locks.get(name)):
            return np.inf
        return float(np.linalg.norm(centre_of(lock.sighting) - _expected(last)))

    def _likely(
        self, names: list[str], views: Mapping[bool, Features], *, extra: bool = False
    ) -> list[str]:
        """Returns the anchors whose artworks are worth a full search.

        `extra` adds one more artwork, a different one each time, in case a view is too faint for
        the shortlist.
        """
        groups = list(self._groups(names))
        if len(groups) <= _FEW:
            return names
        designs, chosen = list(self._groups(self._finders)), set[str]()
        for seen in views.values():
            if (kind := seen.descriptors.shape[1]) not in self._shortlists:
                self._shortlists[kind] = Shortlist(
                    [self._finders[each[0]].known_like(seen) for each in designs]
                )
            chosen.update(*(designs[each] for each in self._shortlists[kind].likely(seen)))
        chosen.update(groups[next(self._turns) % len(groups)] if extra else ())
        return [name for name in names if name in chosen]

    def _find(
        self, frame: Frame, names: list[str], views: Mapping[bool, Features]
    ) -> dict[str, Lock]:
        held, found = self._held(), {}
        prints, doubted = list(held.values()), []
        for group in self._groups(names):
            free = [name for name in group if name in names]
            for sighting in self._copies(frame, group, views, held):
                prints.append(sighting)
                if lock := self.confirmed(free[0], Lock(frame, sighting), held.values()):
                    found[free.pop(0)] = lock
                else:
                    doubted.append((free, sighting))
                if not free:
                    break
        # A print that looked like another may only have a neighbour lying over it, so it is checked
        # again.
        for free, sighting in doubted if len(prints) > 1 else ():
            if free and (lock := self.confirmed(free[0], Lock(frame, sighting), prints)):
                found[free.pop(0)] = lock
        return found

    def _copies(
        self,
        frame: Frame,
        group: tuple[str, ...],
        views: Mapping[bool, Features],
        held: Mapping[str, Sighting],
    ) -> Iterator[Sighting]:
        """Yields the untracked copies of one design.

        `views` has the frame's features, by mirroring.
        """
        known = [held[name] for name in group if name in held]
        for mirrored in sorted(views, key=lambda each: each != self._mirrored):
            # A camera does not mirror one copy and leave another.
            if known and known[0].mirrored != mirrored:
                continue
            finder = self._finders[group[0]]
            for sighting in finder.find(frame, views[mirrored], known, mirrored=mirrored):
                if mirrored == self._mirrored or sighting.share > 0.6:
                    known.append(sighting)
                    yield sighting

    def _read_markers(
        self,
        frame: Frame,
        names: Iterable[str],
        *,
        mirrored: bool,
        zoom: int = 1,
        alone: bool = False,
    ) -> dict[tuple[str, ...], list[Floats]]:
        """Returns the corners of each design's copies, largest first.

        With `alone`, nothing counts if the frame also has markers that decode with the opposite
        mirroring.
        """
        markers = {group: self._markers[group[0]] for group in self._groups(names)}
        seen = {}
        for dictionary in {marker.dictionary for marker in markers.values()}:
            detector = self._detectors[dictionary]
            read = detector.detect(frame, mirrored=mirrored, zoom=zoom)
            if alone and read and detector.detect(frame, mirrored=not mirrored):
                read = []
            seen[dictionary] = sorted(read, key=lambda each: -np.ptp(each[1], axis=0).sum())
        return {
            group: [
                corners for number, corners in seen[marker.dictionary] if number == marker.number
            ]
            for group, marker in markers.items()
        }

    def _held_markers(
        self, frame: Frame, read: Mapping[tuple[str, ...], list[Floats]]
    ) -> dict[str, Lock]:
        """Gives each tracked marker the detected copy that is nearest to its predicted place."""
        locks = {}
        for group, copies in read.items():
            places = {name: _expected(self.locks[name]) for name in group if name in self.locks}
            reach = max((np.ptp(corners, axis=0).max() for corners in copies), default=0)
            centres = [corners.mean(axis=0) for corners in copies]
            for name, index in nearest_pairs(places, centres, reach).items():
                sighting = self._markers[name].sighting(frame, copies[index])
                motion = sighting.homography @ np.linalg.inv(self.locks[name].sighting.homography)
                locks[name] = Lock(frame, sighting, motion)
        return locks

    def _new_markers(
        self, frame: Frame, read: Mapping[tuple[str, ...], list[Floats]]
    ) -> dict[str, Lock]:
        held, locks = self._held(), {}
        for group, copies in read.items():
            free = [name for name in group if name not in held]
            for corners in copies if free else ():
                sighting = self._markers[group[0]].sighting(frame, corners)
                if free and not self.is_taken(group[0], sighting, held):
                    locks[free.pop(0)] = Lock(frame, sighting)
        return locks


def _expected(lock: Lock) -> Floats:
    centre = centre_of(lock.sighting)
    return centre if lock.motion is None else geometry.apply(lock.motion, centre)
