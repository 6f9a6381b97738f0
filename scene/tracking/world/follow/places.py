"""Keeps some keyframes with their pictures, for closing loops and for relocalising after a loss."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from scene.tracking.world.solve.camera import Flags, Indices

from .flow import Features, features_of
from .patches import Floats32, Tracks, tracks_of

_MOST = 200  # A place takes about 0.4 MB.
_SAMPLES = 32


def thumbnail(grey: NDArray[np.uint8]) -> Floats32:
    """Returns a tiny picture as a unit vector, so that a dot product says how alike two views are."""
    small = cv2.resize(grey[::4, ::4], (16, 16), interpolation=cv2.INTER_AREA).astype(np.float32)
    small = cv2.GaussianBlur(small, (0, 0), 1).ravel() - small.mean()
    return np.asarray(small / (np.linalg.norm(small) + 1e-3), np.float32)


@dataclass(eq=False)
class Place:
    """A keyframe that is kept with its picture and its tracks' patches."""

    keyframe: int
    grey: NDArray[np.uint8]
    ids: Indices
    warps: Floats32
    patches: NDArray[np.float16]
    thumbnail: Floats32
    segments: Floats32 | None = None  # the picture's straight edges, once they have been detected

    @cached_property
    def features(self) -> Features:
        return features_of(self.grey)

    @cached_property
    def samples(self) -> Indices:
        return self.ids[np.linspace(0, len(self.ids) - 1, _SAMPLES).astype(np.intp)]

    def tracks(self, kept: Flags | Indices) -> Tracks:
        return tracks_of(self.ids[kept], self.warps[kept], self.patches[kept].astype(np.float32))


class Places:
    """The places that are kept. The least recently used one makes room for a new one."""

    def __init__(self) -> None:
        self.all: list[Place] = []  # the least recently used first

    @property
    def samples(self) -> Indices:
        """The ids of some points of each place, as [place, sample]."""
        return np.array([place.samples for place in self.all])

    def offer(self, keyframe: int, grey: NDArray[np.uint8], tracks: Tracks) -> None:
        """Keeps a keyframe as a place, unless most of an existing place's points are in it."""
        if self.all:
            shares = np.isin(self.samples, tracks.ids).mean(axis=1)
            best = self.all[int(shares.argmax())]
            if shares.max() > 0.55 and len(best.ids) > len(tracks.ids) / 2:
                return
        patches = tracks.patches.astype(np.float16)
        place = Place(keyframe, grey, tracks.ids, tracks.warps, patches, thumbnail(grey))
        self.all = [*self.all[1 - _MOST :], place]

    def used(self, place: Place) -> None:
        self.all.remove(place)
        self.all.append(place)

    def most_similar(self, grey: NDArray[np.uint8]) -> list[Place]:
        """Returns the places, with the one whose thumbnail is most like this picture first."""
        own = thumbnail(grey)
        return sorted(self.all, key=lambda place: -float(place.thumbnail @ own))
