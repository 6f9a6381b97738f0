"""Locates faces and hands."""

import io
import time
from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar

import numpy as np

from scene.model.schema.anchors import body_numbers
from scene.model.targets import Tracked
from scene.system.cache import model_files
from scene.tracking.locator import LiveLocator, Locator, PictureRequest, Pixels, Setup
from scene.tracking.people.network import fit_within

from .faces import Faces
from .follower import Follower, follow_footage, follow_sparsely
from .hands import Hands
from .live import LiveFollower
from .parts import AnchoredPart, Shape
from .poses import Poses

_SIDE = 1280
# Hands that only add to a mask get this share of a core, and these waits between searches.
_SPARE_SHARE, _SPARE_WAITS = 0.12, (4, 6)


class _BodyLocator(Locator):
    part: ClassVar[type[AnchoredPart]]
    patience: ClassVar[float] = 0

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._size = fit_within(setup.lens.size, _SIDE)
        self.request = PictureRequest(self._size, colour=True)
        self._poses = Poses(self.part, setup, self._size)

    @classmethod
    def can_run(cls) -> bool:
        return model_files.are_there()

    @property
    def most(self) -> int:
        """The number of faces or hands to follow."""
        return max(body_numbers(self.setup.anchors).values())

    def tracked(self, shapes: list[Shape], known: Tracked, seconds: float = 0) -> Tracked:
        return Tracked(known.lens, self._poses(shapes, known.lens), 1000 * seconds)

    def locate_all(self, pictures: Iterable[Pixels], known: Sequence[Tracked]) -> list[Tracked]:
        def make() -> bytes:
            if self.setup.anchors:
                seen = follow_footage(Follower(self.part(), self.most), pictures)
            else:
                seen = follow_sparsely(Follower(self.part(), self.most, _SPARE_WAITS), pictures)
            return _to_bytes(shapes for _, shapes in seen)

        settings = self.most, bool(self.setup.anchors), model_files.paths()
        data = self.cached(self.part.__name__.lower(), settings, make)
        return list(map(self.tracked, _from_bytes(data, len(known)), known))

    def follow(self, look_again: Callable[[], None]) -> LiveLocator:
        share, waits = (1, (1, 12)) if self.setup.anchors else (_SPARE_SHARE, (1, 3))

        def make() -> Follower:
            return Follower(self.part(), self.most, waits)

        return _LiveBody(self, LiveFollower(make, look_again, share, self.patience))


class FaceLocator(_BodyLocator):
    part, patience = Faces, 0.008


class HandLocator(_BodyLocator):
    part = Hands

    @property
    def most(self) -> int:
        # Following twice as many as are asked for keeps idle hands, and those of the other side,
        # from taking every track.
        anchors = self.setup.anchors
        numbers = body_numbers(anchors)
        return 2 * max((numbers[name] for name in numbers if anchors[name].own_side), default=1)

    def tracked(self, shapes: list[Shape], known: Tracked, seconds: float = 0) -> Tracked:
        hands = [each.points[:, :2] / self._size[0] for each in shapes]
        return super().tracked(shapes, known, seconds) | Tracked(known.lens, hands=hands)


class _LiveBody:
    def __init__(self, locator: _BodyLocator, follower: LiveFollower) -> None:
        self._locator, self._follower, self.close = locator, follower, follower.close

    def locate(self, picture: Pixels | None, known: Tracked) -> Tracked:
        started = time.perf_counter()
        shapes = self._follower.shapes(picture)
        return self._locator.tracked(shapes, known, time.perf_counter() - started)


def _to_bytes(frames: Iterable[list[Shape]]) -> bytes:
    rows = [
        np.concatenate([(frame, each.number, each.is_right), each.points.ravel()], dtype=np.float32)
        for frame, shapes in enumerate(frames)
        for each in shapes
    ]
    np.save(file := io.BytesIO(), np.array(rows))
    return file.getvalue()


def _from_bytes(data: bytes, count: int) -> list[list[Shape]]:
    frames: list[list[Shape]] = [[] for _ in range(count)]
    for row in np.load(io.BytesIO(data)):
        frames[int(row[0])].append(Shape(row[3:].reshape(-1, 3), float(row[2]), int(row[1])))
    return frames
