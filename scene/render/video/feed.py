"""One clip's current frame, and the textures that hold its planes."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol
from weakref import WeakSet

from scene.model.video.alpha_layout import Asset
from scene.model.video.clip import Clip, Picture
from scene.model.video.frame import Frame, FrameFormats
from scene.model.video.reduction import Reduced, Reduction

from .uploaders import PlaneUploader


class Reader(Protocol):
    """A surface, which makes textures of its own from a feed's frame."""

    def close(self) -> None: ...


class Feed:
    """A clip's current frame, which every surface that shows the clip at this time reads.

    `reduce` shrinks a picture on the CPU. `decode` makes a frame's picture again, for one that was
    cached only at reduced sizes. Only `prepare` and `weight` may be called from another thread.
    """

    def __init__(
        self,
        clip: Clip,
        uploader: PlaneUploader,
        reduce: Callable[[Picture, Reduction], Reduced],
        decode: Callable[[Clip, int], Picture],
    ) -> None:
        self.clip = clip
        self.may_reduce = False  # whether its surfaces may ask for reduced frames
        self.is_exact = True  # If not, a frame that was cached at another size may stand in.
        self.formats = FrameFormats()  # what its surfaces drew last
        self.frame: Frame | None = None
        self.version = 0  # counts the frames shown
        self.readers = WeakSet[Reader]()
        self._uploader, self._reduce, self._decode = uploader, reduce, decode
        self._needs: dict[object, Reduction | None] = {}  # by surface; None is the planes
        self._was_drawn = False
        self._picture: Picture | None = None
        self._reduced: dict[Reduction, Reduced] = {}
        self._uploaded = 0  # the version that the planes' textures hold

    def prepare(
        self, number: int, picture: Picture, extra: frozenset[Reduction] = frozenset()
    ) -> Frame:
        """Makes a frame in the formats that were last drawn, and at the `extra` sizes too."""
        planes, reductions = self.formats
        staged = self._uploader.stage(picture) if planes else None
        reduced = {each: self._reduce(picture, each) for each in reductions | extra}
        return Frame(number, picture, reduced, staged)

    def weight(self) -> float:
        """Returns the clip's share of the decoders' time: 1 if small on screen, up to 3, and 0 if off it."""
        if not self._was_drawn:  # A weight of 0 for its first frames would set it back for seconds.
            return 1
        planes, reductions = self.formats
        sides = [max(each.size) for each in reductions]
        sides += [max(self.clip.width, self.clip.height)] * planes
        return min(max(max(sides) / 320, 1), 3) if sides else 0

    def show(self, frame: Frame) -> None:
        if frame is not self.frame:
            self.frame, self._picture, self._reduced = frame, frame.picture, dict(frame.reduced)
            self.version += 1

    def clear(self) -> None:
        """Lets go of the frame. Nothing is drawn from it until the next is shown."""
        self.frame, self._picture, self._reduced = None, None, {}
        self.version += 1

    def need(self, surface: object, reduction: Reduction | None) -> None:
        """Notes that `surface` draws it at that reduced size, or with None from its planes."""
        if self._needs.get(surface, ()) != reduction:
            self._needs[surface], self._was_drawn = reduction, True
            self._update_formats()

    def release(self, surface: object) -> None:
        self._needs.pop(surface, None)
        self._update_formats()

    def picture(self) -> Picture:
        """Returns the current frame's planes, and decodes them again if the cache dropped them."""
        assert self.frame
        self._picture = self._picture or self._decode(self.clip, self.frame.number)
        return self._picture

    def reduced(self, reduction: Reduction) -> Reduced:
        if reduction not in self._reduced:
            # Dragging a mask's point makes an asset for each step, and a still keeps its frame.
            drawn = {each.asset for each in self._needs.values() if each}
            for stale in [each for each in self._reduced if each.asset.tools]:
                if stale.asset not in drawn:
                    del self._reduced[stale]
            self._reduced[reduction] = self._reduce(self.picture(), reduction)
        return self._reduced[reduction]

    def stand_in(self, asset: Asset, wanted: Reduction | None = None) -> Reduction | None:
        """Returns the largest size at hand, if making `wanted` would mean decoding the frame again."""
        if self._picture or wanted in self._reduced:
            return None
        sizes = [each for each in self._reduced if each.asset is asset]
        return max(sizes, key=lambda each: each.size, default=None)

    def plane_inputs(self) -> dict[str, Any]:
        """Uploads the current frame's planes, once, and returns them as shader inputs."""
        assert self.frame
        if self._uploaded != self.version:
            self._uploader.upload(self.picture(), self.frame.staged)
            self._uploaded = self.version
        return self._uploader.inputs

    def close(self) -> None:
        """Frees the frame and every texture made from it. A frame that is shown later starts afresh."""
        self.clear()
        self._was_drawn = False
        for reader in self.readers:
            reader.close()
        self._uploader.close()

    def _update_formats(self) -> None:
        needs = self._needs.values()
        self.formats = FrameFormats(None in needs, frozenset(filter(None, needs)))


class VideoSource(NamedTuple):
    """A feed, with the asset that says how its pixels become colour and alpha."""

    feed: Feed
    asset: Asset
