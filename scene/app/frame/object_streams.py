"""Gives each item that shows a clip or a still its stream of frames."""

import time
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace

from scene.media.alpha.choose_layout import whole_asset
from scene.media.decode.clips import decoder_threads
from scene.media.decode.frame_cache import FrameCache
from scene.media.decode.scheduler import DecodeScheduler
from scene.media.paint.patterns import placeholder_asset
from scene.model.errors import FileError, InputError, Mistake
from scene.model.item import Item
from scene.model.project import Project
from scene.model.timing.director import ClockStates, Director
from scene.model.timing.playback import Playback
from scene.model.video.clip import Clip
from scene.render.drawer import RenderItem
from scene.render.host import Host
from scene.render.video.feed import VideoSource

from .residency import Residents
from .streams import Stream, close_streams, stream_key

_PICKING_CELLS = 96  # Picking is coarse, so that a thin line or a spark can be hit.
# A tick waits this long for the clips that appear in it, so that a page comes with all its parts.
_PATIENCE_SECONDS = 0.06


@dataclass(eq=False)
class _Shared:
    """A stream, with the items that show it."""

    stream: Stream
    clock: int = 0
    users: list[Item] = field(default_factory=list)
    is_showing: bool = False


class ObjectStreams:
    """The streams of a project's items. When `live`, a clip that fails is replaced and noted in `failures`.

    Only the streams of resident items are open. `span` is the seconds that will be drawn,
    once and in order, if that is all.
    """

    _project: Project

    def __init__(self, host: Host, *, live: bool, span: float | None = None) -> None:
        self.failures: list[Mistake] = []
        self.items: dict[int, RenderItem] = {}  # those with a visual, by their numbers
        self.cache = FrameCache()
        self._host, self._span, self._is_live = host, span, live
        self._scheduler = DecodeScheduler()
        self._streams: dict[Hashable, _Shared] = {}
        self._by_item: dict[int, _Shared] = {}
        self._residents: Residents | None = None
        self._open: dict[_Shared, bool] = {}  # with whether each shows
        self._failed: set[Hashable] = set()

    def load(self, project: Project, director: Director) -> list[Stream]:
        """Takes on a new version of the scene, and returns the streams that are left to close.

        Clips that are still in the scene keep playing.
        """
        if self._failed and project.document is not self._project.document:
            self._failed.clear()  # A clip that was moved away may be back.
        self._project = project
        self._by_item, self._residents = {}, None
        old, self._streams, self.items = self._streams, {}, {}
        for number, item in enumerate(project.items):
            if not (quad := item.quad):
                if item.visual:
                    self.items[number] = RenderItem(number, item, mask=project.mask_of(item))
                continue
            asset, playback, clock = quad.asset, quad.playback, director.clock_of[number]
            # The room round someone must not reach a recording while their cut-out is awaited.
            is_uncut = asset and asset.awaits_its_matte
            if asset is None or is_uncut or asset.clip.identity in self._failed:
                asset = placeholder_asset("not cut out yet") if is_uncut else placeholder_asset()
                playback = None
                item = replace(item, visual=replace(quad, fills={}, effect=None))
            key = stream_key(asset.clip, playback, director.clocks[clock])
            if key not in self._streams:
                shared = old.pop(key) if key in old else self._make(asset.clip, playback)
                self._streams[key], shared.clock, shared.users = shared, clock, []
            shared = self._by_item[number] = self._streams[key]
            shared.users.append(item)
            # An effect unpacks the clip by itself.
            video = VideoSource(
                shared.stream.feed, whole_asset(asset.clip) if item.effect else asset
            )
            self.items[number] = RenderItem(
                number, item, video, item.framing, project.mask_of(item)
            )
        self._open = {
            each: each.is_showing for each in self._streams.values() if each.stream.is_open
        }
        return [each.stream for each in old.values()]

    def advance(
        self, clock_states: ClockStates, residents: Residents, *, jumped: bool, wait: bool
    ) -> bool:
        """Shows each stream's frame. Returns False if a clip failed, and the project must be loaded again."""
        if residents is not self._residents:
            self._keep_only(residents)
        # A frame that is waited for needs nothing of the streams that do not show.
        active = [each for each, shows in self._open.items() if shows or not wait]
        try:
            for shared in active:
                if not shared.stream.is_open:
                    self._start(shared.stream)
                elapsed = clock_states.elapsed[shared.clock]
                if not self._open[shared]:
                    elapsed = residents.rewound.get(shared.clock, elapsed)
                shared.stream.request(elapsed, jumped=jumped)
            deadline = time.monotonic() + _PATIENCE_SECONDS
            for shared in active:
                if self._open[shared] and not (shared.is_showing or wait):
                    shared.stream.catch_up(deadline - time.monotonic())
                shared.is_showing = self._open[shared]
                shared.stream.refresh(wait=wait)
        except FileError as error:
            mistake = self._project.document.file_mistake(shared.users[0].source_location, error)
            if not self._is_live:
                raise InputError(mistake) from error
            self.failures.append(mistake)
            self._failed.add(shared.stream.feed.clip.identity)
            return False
        return True

    def alpha_at(self, number: int, u: float, v: float) -> float:
        """Returns the alpha, or a glow's brightness, at a UV of the frame that item `number` shows."""
        return self.alpha_of(number)(u, v)

    def alpha_of(self, number: int) -> Callable[[float, float], float]:
        """Returns `alpha_at` for one item's current frame, which is unpacked once for many UVs."""
        from scene.media.alpha.unpack import resized, unpack  # OpenCV takes a while to import.

        _, item, video, _, _ = self.items[number]
        if not (item.quad and video and video.feed.frame):
            return lambda _u, _v: 0.0
        feed, asset = video.feed, (item.effect and item.asset) or video.asset
        if reduction := feed.stand_in(asset):
            pixels = resized(feed.reduced(reduction).pixels, (_PICKING_CELLS,) * 2) / 255
        else:
            pixels = unpack(asset, feed.picture(), (_PICKING_CELLS,) * 2)
        is_glow = item.quad.blend != "normal" and not item.effect
        cells = pixels[..., :3].max(axis=2) if is_glow else pixels[..., 3]
        last = _PICKING_CELLS - 1
        return lambda u, v: float(cells[*(min(int(at * _PICKING_CELLS), last) for at in (v, u))])

    def dropped(self) -> int:
        return sum(each.stream.counts()["dropped"] for each in self._streams.values())

    def counts(self) -> dict[str, dict[str, int]]:
        """Returns the frames shown and dropped, by the name of each clip object."""
        return {
            item.name: each.stream.counts()
            for each in self._streams.values()
            for item in each.users
            if (item.playback or not item.asset) and not item.helper
        }

    def close(self) -> None:
        close_streams(each.stream for each in self._streams.values())

    def _keep_only(self, residents: Residents) -> None:
        """Closes the streams that no resident item shows. `advance` opens those that are new."""

        def streams_of(numbers: Iterable[int]) -> list[_Shared]:
            return [self._by_item[number] for number in sorted(numbers)]

        showing = dict.fromkeys(streams_of(residents.showing), True)
        kept = showing | {each: False for each in streams_of(residents.held) if each not in showing}
        for each in self._open.keys() - showing.keys():
            each.is_showing = False
        close_streams(each.stream for each in self._open if each not in kept)
        self._residents, self._open = residents, kept
        clips = {each.stream.feed.clip for each in showing if each.stream.playback}
        self._threads = decoder_threads(len(clips))

    def _make(self, clip: Clip, playback: Playback | None) -> _Shared:
        shared = self._scheduler, self.cache
        return _Shared(
            Stream(self._host, clip, playback, *shared, is_live=self._is_live, is_open=False)
        )

    def _start(self, stream: Stream) -> None:
        stream.open(self._threads)
        if stream.caching and (playback := stream.playback):
            stream.caching.is_enabled = self._span is None or (
                playback.repeats and self._span > 1.2 * playback.period
            )
