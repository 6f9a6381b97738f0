"""Closes loops: finds the points of earlier places in a later picture, which ties the visits together."""

import numpy as np

from scene.model.geometry.transforms import Floats
from scene.tracking.world.solve.camera import Flags, Indices, Pose, lengths
from scene.tracking.world.solve.world_map import WorldMap
from scene.tracking.world.working_view import WorkingView

from .flow import homography_of, tracked_into
from .patches import NO_TRACKS, GreyFrame, Tracks
from .places import Place, Places

_MOST, _FEWEST = 120, 8


class LoopCloser:
    def __init__(self, world: WorldMap, places: Places, view: WorkingView) -> None:
        self._world, self._places, self._view = world, places, view

    def likeliest(self, frame: GreyFrame, pose: Pose, known: Indices) -> list[Place]:
        """Returns places by how many of their points should be in view but are not `known`, most first."""
        places, samples = self._places.all, self._places.samples
        due = self._due(samples.ravel(), frame, pose, known)[0].reshape(samples.shape).sum(axis=1)
        # Older places are preferred, because their points undo the most drift.
        ages = np.array([place.keyframe for place in places]) / len(self._world.keyframes)
        return [places[at] for at in np.argsort(due * (ages - 1.5)) if due[at] > 1]

    def found(
        self, place: Place, frame: GreyFrame, pose: Pose, known: Indices
    ) -> tuple[Tracks, float]:
        """Returns the points of a place that are found in a frame, and their gap from prediction in pixels."""
        is_due, guesses = self._due(place.ids, frame, pose, known)
        chosen = np.flatnonzero(is_due)[:: is_due.sum() // _MOST + 1]
        homography = homography_of(place.warps[chosen, :, 2], guesses[chosen], 12)
        if homography is None:
            return NO_TRACKS, 0
        found = tracked_into(place.tracks(chosen), place.grey, frame, homography, guesses[chosen])
        if len(found.ids) < _FEWEST:
            return NO_TRACKS, 0
        gaps = found.pixels - guesses[np.isin(place.ids, found.ids)]
        oddness = lengths(gaps - np.median(gaps, axis=0))
        is_typical = oddness < 1 + 3 * np.median(oddness)
        return found.only(is_typical), float(np.percentile(lengths(gaps[is_typical]), 70))

    def close_all(self) -> None:
        """Looks in each place for the points of other places.

        Used offline, once most drift is gone.
        """
        world = self._world
        for place in self._places.all:
            frame, pose = GreyFrame(place.grey), world.pose(place.keyframe)
            keyframe = world.keyframes[place.keyframe]
            others = self.likeliest(frame, pose, keyframe.observations.ids)
            for other in [each for each in others if abs(each.keyframe - place.keyframe) > 3][:2]:
                found, _ = self.found(other, frame, pose, keyframe.observations.ids)
                world.extend(place.keyframe, found.ids, self._view.centred(found.pixels))

    def _due(
        self, ids: Indices, frame: GreyFrame, pose: Pose, known: Indices
    ) -> tuple[Flags, Floats]:
        """Returns which points should be in view and are not `known`, and the predicted pixels of all."""
        world = self._world
        rays = world.points(ids).seen_from(pose)
        pixels = self._view.uncentred(world.intrinsics.pixels(rays))
        is_wanted = world.usable(ids) & (world.table["views"][ids] > 1) & ~np.isin(ids, known)
        return is_wanted & (rays[:, 2] > 0.4) & frame.holds(pixels), pixels
