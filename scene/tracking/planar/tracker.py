"""Tracks several flat targets from frame to frame, and searches for those that are missing."""

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import combinations, count

import numpy as np

from scene.model.geometry.transforms import Floats
from scene.model.targets import Artwork, PlanarTarget

from . import geometry
from .copies import assign_copies, centre_of, duplicates_of, is_one_print, nearest_pairs
from .dim.find import DimFinder, find_dim
from .dim.follow import rechecked
from .dim.light import brightened, is_dim_room, is_dim_throughout
from .find import QUICK, THOROUGH, Features, Finder, frame_orb_features, frame_sift_features
from .follow import Track, follow
from .geometry import Observation, Pyramid
from .markers import Detector, Marker
from .series.dissimilarity import dissimilarity_of
from .shortlist import FEW, Catalogue
from .template import Template

# A lost target is also looked for at its last place for this many frames.
_RETRY_FRAMES = 10
# A marker that fails to decode is followed only while nearly all of it still matches, since its
# neighbours on a sheet look much the same. In dim light, the second is its least correlation.
_MARKER_SHARE, _MARKER_CORRELATION = 0.7, 0.8
# Another artwork must fit this much better to take a print over, so that near ties do not flicker.
_HYSTERESIS = 0.03
# A new print is rejected at the first dissimilarity, and a tracked one is dropped at the second.
_REJECT_NEW, _REJECT_TRACKED = 1.0, 1.7

_Group = tuple[str, ...]  # the anchors that have one design
_Views = Mapping[bool, Features]  # a frame's features, by whether they are mirrored
_Markers = Mapping[_Group, list[Floats]]  # the corners of each copy of each design


class Tracker:
    """Tracks prints and markers.

    `advance` is quick. `search` is slow, and may run on another thread. Only the artworks in
    `catalogue` are searched for, and it may be replaced at any time.
    """

    def __init__(self, targets: Mapping[str, PlanarTarget], *, mirrored: bool = False) -> None:
        self._mirrored = mirrored
        self.is_hurried = False  # whether a long search would leave a live picture waiting
        self.tracks: dict[str, Track] = {}
        self.duplicates = duplicates_of(targets)
        # The pixel where each anchor last had a print of its own, with the latest last.
        self.last_centres: dict[str, Floats] = {}
        self.templates: dict[str, Template] = {}
        self._lost: dict[str, tuple[Track, int]] = {}
        self._markers: dict[str, Marker] = {}
        self.finders: dict[str, Finder] = {}
        self._dim_finders: dict[str, DimFinder] = {}
        self._turns = count()
        for group in self._groups(targets):
            target = targets[group[0]]
            if isinstance(target, Artwork):
                template = Template(target.grey)
                self.finders |= dict.fromkeys(group, Finder(template))
                self._dim_finders[group[0]] = DimFinder(template)
            else:
                marker = Marker(target.dictionary, target.number)
                self._markers |= dict.fromkeys(group, marker)
                template = marker.template
            self.templates |= dict.fromkeys(group, template)
        self.catalogue = Catalogue(self.finders)
        dictionaries = {marker.dictionary for marker in self._markers.values()}
        self._detectors = {each: Detector(each) for each in dictionaries}

    @property
    def missing(self) -> list[str]:
        return [name for name in self.templates if name not in self.tracks]

    def advance(self, frame: Pyramid, *, recheck: bool = True) -> None:
        """Moves every track on to a new frame, and starts tracks on the markers that appear in it.

        `recheck` also makes sure that no print has been swapped for another of its series.
        """
        read = self._read_markers(frame, self._markers, mirrored=self._mirrored)
        tracks = self._held_markers(frame, read)
        tried = {name: (track, 0) for name, track in self.tracks.items()} | self._lost
        self._lost = {}
        for name, (track, age) in tried.items():
            if name in tracks or track.frame.size != frame.size:
                continue
            followed = self.follow(name, track, frame)
            # After a gap, the old place is only a guess, so the match has to be convincing.
            if followed and (not age or followed.observation.inlier_ratio > 0.5):
                tracks[name] = replace(followed, motion=None) if age else followed
        # When one copy passes over another, both tracks end on the upper one. The track that moved
        # least from its prediction keeps it.
        kept: dict[str, Observation] = {}
        for name in sorted(tracks, key=lambda name: self._jump(name, tracks[name])):
            if not self.is_taken(name, tracks[name].observation, kept):
                kept[name] = tracks[name].observation
        verified = {
            name: self.verified(name, tracks[name], kept.values())
            if recheck or name not in self.tracks
            else tracks[name]
            for name in kept
        }
        self._set_tracks({name: track for name, track in verified.items() if track})
        self._lost = {
            name: (replace(track, motion=None), age + 1)
            for name, (track, age) in tried.items()
            if not verified.get(name) and age < _RETRY_FRAMES and track.frame.size == frame.size
        }
        self.add_tracks(self._new_markers(frame, read))

    def follow(self, name: str, track: Track, frame: Pyramid) -> Track | None:
        followed = follow(self.templates[name], track, frame)
        if followed and name in self._markers:
            least = _MARKER_CORRELATION if followed.observation.is_dim else _MARKER_SHARE
            return followed if followed.observation.inlier_ratio >= least else None
        return followed

    def verified(self, name: str, track: Track, prints: Iterable[Observation]) -> Track | None:
        """Returns the track with its dissimilarity, or None if it is on another print of the series.

        Any of the other `prints` may lie over it.
        """
        if name in self._markers:
            return track
        others = [each for each in prints if not is_one_print(each, track.observation)]
        template, seen = self.templates[name], track.observation
        if name not in self.tracks:
            seen = rechecked(template, track.frame, seen)
        dissimilarity = dissimilarity_of(template, track.frame, seen, others)
        # Noise hides differences from the comparison of edges, so a dim print has a second opinion.
        # That one cannot allow for another print that lies over it.
        if not any(geometry.encloses(each.homography, seen.inliers).any() for each in others):
            dissimilarity = max(dissimilarity, seen.dissimilarity)
        if dissimilarity >= (_REJECT_TRACKED if name in self.tracks else _REJECT_NEW):
            return None
        return replace(track, observation=replace(seen, dissimilarity=dissimilarity))

    def search_with_orb(self, frame: Pyramid) -> None:
        """Looks quickly for the missing artworks, and starts tracks on those that it finds."""
        if missing := [name for name in self.missing if name in self.catalogue.finders]:
            seen = frame_orb_features(frame, mirrored=self._mirrored)
            views = {self._mirrored: seen}
            self.add_tracks(self._find(frame, self._likely(missing, views), views))

    def search(
        self, frame: Pyramid, names: Iterable[str], *, thorough: bool, is_still: bool = False
    ) -> dict[str, Track]:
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
        if set(markers) - found.keys() and is_dim_room(frame):
            read = self._read_markers(brightened(frame), markers, mirrored=self._mirrored)
            found = self._new_markers(frame, read) | found
        if markers and not found and not self.tracks.keys() & self._markers.keys():
            read = self._read_markers(frame, markers, mirrored=not self._mirrored, alone=True)
            found = self._new_markers(frame, read)
            self._mirrored ^= bool(found)
        pictures = [name for name in names if name in self.catalogue.finders]
        # A quick search seldom finds anything in a dim frame, and would delay the one that does.
        if pictures and (thorough or is_still or not is_dim_throughout(frame)):
            seen = frame_sift_features(frame, THOROUGH if thorough else QUICK)
            # Front cameras and meeting software deliver mirrored pictures without saying so.
            views = {False: seen, True: seen.mirrored()}
            likely = pictures if is_still else self._likely(pictures, views, extra=thorough)
            found |= self._find(frame, likely, views)
        if (left := [name for name in pictures if name not in found]) and is_dim_room(frame):
            # With a print in view, or no time, the others of a book take turns.
            if not is_still and (self.is_hurried or self.tracks or found or not thorough):
                left = self.catalogue.next_few(left, [*found, *reversed(self.last_centres)])
            found |= self._find_dim(frame, left, found, thorough=thorough)
        return found

    def add_tracks(self, tracks: Mapping[str, Track]) -> None:
        """Assigns newly found prints to the anchors of their design that have none."""
        held = self._held()
        taken: dict[str, Track] = {}
        for group in self._groups(tracks):
            offered = [tracks[name] for name in group if name in tracks]
            new = [each for each in offered if not self.is_taken(group[0], each.observation, held)]
            free = [name for name in group if name not in held]
            centres = [centre_of(track.observation) for track in new]
            assigned = assign_copies(free, self.last_centres, centres)
            taken |= {name: new[index] for name, index in assigned.items()}
        for name in taken:
            self._lost.pop(name, None)
        if taken:
            self._set_tracks(self.tracks | taken)

    def observation(self, name: str, track: Track) -> Observation:
        """Returns a track's observation in the target's own UVs, without a marker's margin."""
        marker = self._markers.get(name)
        return marker.without_margin(track.observation) if marker else track.observation

    def observations(self) -> dict[str, Observation]:
        return {name: self.observation(name, track) for name, track in self.tracks.items()}

    def is_taken(
        self, name: str, observation: Observation, held: Mapping[str, Observation]
    ) -> bool:
        """Returns whether an anchor of the same design is on this print already."""
        others = (held[other] for other in self.duplicates[name] if other in held)
        return any(is_one_print(observation, each) for each in others)

    def suppressed(
        self, observations: Mapping[str, Observation], holders: Container[str]
    ) -> set[str]:
        """Returns the anchors that lose their print to an artwork that fits it better.

        Cards of one series share a header, so several may claim one print. `holders` have a slight
        advantage.
        """

        def fit(name: str) -> float:
            own = observations[name]
            score = own.inlier_ratio - own.mismatch_ratio - own.dissimilarity / 4
            return score + _HYSTERESIS * (name in holders)

        artworks = (name for name in observations if name in self.finders)
        ranked = sorted(artworks, key=fit, reverse=True)
        losers: set[str] = set()
        for better, worse in combinations(ranked, 2):
            if better not in losers and is_one_print(observations[worse], observations[better]):
                losers.add(worse)
        return losers

    def _groups(self, names: Iterable[str]) -> Iterable[_Group]:
        return dict.fromkeys(self.duplicates[name] for name in names)

    def _held(self) -> dict[str, Observation]:
        return {name: track.observation for name, track in self.tracks.items()}

    def _set_tracks(self, tracks: dict[str, Track]) -> None:
        observations = {name: track.observation for name, track in tracks.items()}
        losers = self.suppressed(observations, self.tracks)
        self.tracks = {name: track for name, track in tracks.items() if name not in losers}
        older = {name: at for name, at in self.last_centres.items() if name not in self.tracks}
        self.last_centres = older | {name: centre_of(observations[name]) for name in self.tracks}

    def _jump(self, name: str, track: Track) -> float:
        """Returns how many pixels a track is from where its last motion predicted it."""
        if not (last := self.tracks.get(name)):
            return np.inf
        return float(np.linalg.norm(centre_of(track.observation) - _predicted(last)))

    def _likely(self, names: list[str], views: _Views, *, extra: bool = False) -> list[str]:
        """Returns the anchors whose artworks are worth a full search.

        `extra` adds one more artwork, a different one each time, in case a view is too faint for
        the shortlist.
        """
        groups = list(self._groups(names))
        if len(groups) <= FEW:
            return names
        chosen = set[str]().union(*map(self.catalogue.likely, views.values()))
        chosen.update(groups[next(self._turns) % len(groups)] if extra else ())
        return [name for name in names if name in chosen]

    def _find(self, frame: Pyramid, names: list[str], views: _Views) -> dict[str, Track]:
        held, found = self._held(), {}
        prints, doubted = list(held.values()), []
        for group in self._groups(names):
            free = [name for name in group if name in names]
            for observation in self._copies(frame, group, views, held):
                prints.append(observation)
                if track := self.verified(free[0], Track(frame, observation), held.values()):
                    found[free.pop(0)] = track
                else:
                    doubted.append((free, observation))
                if not free:
                    break
        # A print that looked like another may only have a neighbour lying over it, so it is checked
        # again.
        for free, observation in doubted if len(prints) > 1 else ():
            if free and (track := self.verified(free[0], Track(frame, observation), prints)):
                found[free.pop(0)] = track
        return found

    def _find_dim(
        self, frame: Pyramid, names: list[str], others: Mapping[str, Track], *, thorough: bool
    ) -> dict[str, Track]:
        prints, found = [each.observation for each in (self.tracks | dict(others)).values()], {}
        finders = {group[0]: self._dim_finders[group[0]] for group in self._groups(names)}
        dim = find_dim(finders, frame, prints, mirrored=self._mirrored, thorough=thorough)
        for first, observation in dim:
            free = [name for name in self.duplicates[first] if name in names and name not in found]
            if free and (track := self.verified(free[0], Track(frame, observation), prints)):
                found[free[0]] = track
        return found

    def _copies(
        self, frame: Pyramid, group: _Group, views: _Views, held: Mapping[str, Observation]
    ) -> Iterator[Observation]:
        """Yields the untracked copies of one design."""
        known = [held[name] for name in group if name in held]
        for mirrored in sorted(views, key=lambda each: each != self._mirrored):
            # A camera does not mirror one copy and leave another.
            if known and known[0].mirrored != mirrored:
                continue
            finder = self.finders[group[0]]
            for observation in finder.find(frame, views[mirrored], known, mirrored=mirrored):
                if mirrored == self._mirrored or observation.inlier_ratio > 0.6:
                    known.append(observation)
                    yield observation

    def _read_markers(
        self,
        frame: Pyramid,
        names: Iterable[str],
        *,
        mirrored: bool,
        zoom: int = 1,
        alone: bool = False,
    ) -> _Markers:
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
            group: [corners for number, corners in seen[each.dictionary] if number == each.number]
            for group, each in markers.items()
        }

    def _held_markers(self, frame: Pyramid, read: _Markers) -> dict[str, Track]:
        """Gives each tracked marker the detected copy that is nearest to its predicted place."""
        tracks = {}
        for group, copies in read.items():
            places = {name: _predicted(self.tracks[name]) for name in group if name in self.tracks}
            reach = max((np.ptp(corners, axis=0).max() for corners in copies), default=0)
            centres = [corners.mean(axis=0) for corners in copies]
            for name, index in nearest_pairs(places, centres, reach).items():
                observation = self._markers[name].observation(frame, copies[index])
                before = self.tracks[name].observation
                motion = observation.homography @ np.linalg.inv(before.homography)
                tracks[name] = Track(frame, observation, motion)
        return tracks

    def _new_markers(self, frame: Pyramid, read: _Markers) -> dict[str, Track]:
        held, tracks = self._held(), {}
        for group, copies in read.items():
            free = [name for name in group if name not in held]
            for corners in copies if free else ():
                observation = self._markers[group[0]].observation(frame, corners)
                if free and not self.is_taken(group[0], observation, held):
                    tracks[free.pop(0)] = Track(frame, observation)
        return tracks


def _predicted(track: Track) -> Floats:
    centre = centre_of(track.observation)
    return centre if track.motion is None else geometry.apply(track.motion, centre)
